"""Starts and kills the recording harnesses, and reads what they wrote down."""

import json
import math
import os
import signal
import sys
import time
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from tests.support.processes import Background
from tests.torture.history import Injection, Turn

ROOT = Path(__file__).parents[2]


@dataclass
class _Process:
    background: Background
    record: Path
    killed_at: float = math.inf


class Recorders:
    """One harness for each name in `urls`, which dials that address."""

    def __init__(self, machine, urls, seed, plant):
        self.names = list(urls)
        self._machine, self._urls, self._seed = machine, urls, seed
        self._planted = ["duplicate"] * (plant == "duplicate")
        self._running, self._killed, self._generations = {}, [], count()

    async def start(self, name):
        generation = next(self._generations)
        (record := self._machine.root / f"record-{generation}.jsonl").touch()
        token = await self._machine.token(name, "harness")
        arguments = [self._urls[name], token, record, f"{self._seed}/{generation}", *self._planted]
        background = await self._machine.start(
            "-m",
            "tests.torture.recording_bot",
            *arguments,
            program=sys.executable,
            PYTHONPATH=str(ROOT),
        )
        self._running[name] = _Process(background, record)

    async def kill_and_restart(self, name):
        self._killed.append(process := self._running[name])
        await process.background.end(signal.SIGKILL)
        process.killed_at = time.monotonic()
        await self.start(name)

    def move_records_to(self, history):
        for process in [*self._killed, *self._running.values()]:
            _read(process, history)
            os.truncate(process.record, 0)
        self._killed.clear()


def _read(process, history):
    turns = {}
    # A kill can cut the last line short. The harness hadn't acted on that one yet.
    for line in process.record.read_text().split("\n")[:-1]:
        moment, *facts = json.loads(line)
        match facts:
            case ["start", action_id, session, text]:
                turns[action_id] = Turn(action_id, session, text, moment, process.killed_at)
                history.turns.append(turns[action_id])
            case ["end", action_id] if action_id in turns:
                turns[action_id].end = moment
            case ["limit", action_id] if action_id in turns:
                turns[action_id].met_limit = True
            case ["injection", *fields]:
                history.injections.append(Injection(*fields))
            case ["read", uri, digest] if uri in history.uploads:
                history.uploads[uri].reads.append(digest)
            case ["step", session, step]:
                history.last_steps[session] = step
