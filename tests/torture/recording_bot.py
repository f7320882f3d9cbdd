"""A harness process that writes down each turn before and after it runs it.

python -m tests.torture.recording_bot URL TOKEN FILE SEED [duplicate]
"""

import asyncio
import json
import logging
import os
import random
import sys
import time

import uvloop

from tests.torture.history import WORDS_A_TURN
from turnkeeper_client import Bot

URL, TOKEN, FILE, SEED, *PLANTED = sys.argv[1:]
RECORD = os.open(FILE, os.O_WRONLY | os.O_APPEND | os.O_CREAT)
rng = random.Random(SEED)


def note(*facts):
    os.write(RECORD, json.dumps([time.monotonic(), *facts]).encode() + b"\n")


class Recorder(Bot):
    async def prepare(self, turn):
        if rng.random() < 0.002:
            raise OSError("a launch that fails")

    async def run(self, turn):
        for _ in range(2 if PLANTED and PLANTED.pop() else 1):
            note(turn.start.action_id, turn.start.agent_session_id, turn.prompt)
        try:
            for number in range(WORDS_A_TURN):
                await turn.say(str(number))
                if rng.random() < 0.1:
                    await asyncio.sleep(rng.random() / 10)
        finally:
            note(turn.start.action_id)
        return "end_turn"


logging.disable(logging.WARNING)
uvloop.run(Recorder(["recorder"], capacity=16).serve(URL, TOKEN))
