"""A harness process that writes down all that it is given, before it acts on it.

python -m tests.torture.recording_bot URL TOKEN FILE SEED [duplicate]
"""

import asyncio
import json
import logging
import os
import random
import sys
import time
from datetime import UTC, datetime, timedelta

import uvloop

from tests.torture.history import (
    AGENT,
    LIMITED_AGENT,
    LINGERS,
    MEETS_A_LIMIT,
    TASK_AGENT,
    WORDS_A_TURN,
    digest,
)
from turnkeeper_client import Bot, RpcError, UsageLimitReached
from turnkeeper_protocol.harness import JobResult

URL, TOKEN, FILE, SEED, *PLANTED = sys.argv[1:]
RECORD = os.open(FILE, os.O_WRONLY | os.O_APPEND | os.O_CREAT)
# After a usage limit, the server puts a note in brackets before the text.
NOTE = "["
rng = random.Random(SEED)


def note(*facts):
    os.write(RECORD, json.dumps([time.monotonic(), *facts]).encode() + b"\n")


async def pause_at_times():
    if rng.random() < 0.1:
        await asyncio.sleep(rng.random() / 10)


class Recorder(Bot):
    async def prepare(self, turn):
        turn.can_inject = True
        if rng.random() < 0.002:
            raise OSError("a launch that fails")

    async def run(self, turn):
        if turn.start.agent_preset == TASK_AGENT:
            note("step", turn.start.agent_session_id, "round")
            await pause_at_times()
            await turn.say("GOAL: complete" if rng.random() < 0.8 else f"Step {rng.random()}.")
            return "end_turn"
        text = turn.prompt.rpartition("]\n\n")[2]
        for _ in range(2 if PLANTED and PLANTED.pop() else 1):
            note("start", turn.start.action_id, turn.start.agent_session_id, text)
        try:
            await self._answer(turn)
        finally:
            note("end", turn.start.action_id)
        return "end_turn"

    async def _answer(self, turn):
        for file in turn.start.attachments:
            try:
                note("read", file.uri, digest(await turn.download(file.uri)))
            except RpcError:
                note("read", file.uri, None)
        for number in range(WORDS_A_TURN):
            await turn.say(str(number))
            await pause_at_times()
        if turn.prompt.startswith(LINGERS):
            await asyncio.sleep(0.4)
        if self._meets_a_limit(turn):
            note("limit", turn.start.action_id)
            raise UsageLimitReached("over quota", datetime.now(UTC) + timedelta(seconds=0.2))

    def _meets_a_limit(self, turn):
        """So may a turn that others have joined, or that has met one before."""
        if turn.start.agent_preset != LIMITED_AGENT:
            return False
        is_likely = turn.prompt.startswith((LINGERS, NOTE))
        return turn.prompt.startswith(MEETS_A_LIMIT) or (is_likely and rng.random() < 0.3)

    async def inject(self, turn, prompt):
        if is_taken := rng.random() < 0.8:
            note("injection", prompt.action_id, prompt.into, prompt.prompt)
        await pause_at_times()
        return is_taken

    async def run_job(self, job):
        """A check's command is its chance of passing. A job that is sent again ends the same."""
        await pause_at_times()
        passes = random.Random(job.job_id).random() < float(job.command)
        note("step", job.agent_session_id, "passed" if passes else "failed")
        return JobResult(0 if passes else 1)


logging.disable(logging.WARNING)
recorder = Recorder([AGENT, LIMITED_AGENT, TASK_AGENT], capacity=17, can=["check"])
uvloop.run(recorder.serve(URL, TOKEN))
