"""Does one piece of work in a process that is killed, or whose disk fills, at a chosen step.

Each line of input is a request, and gets a process of its own. A step is a statement of SQL, the
start of a program, or a call that changes a file. The disk is full in that the kernel lets neither
the process nor its children write a byte to any file.
"""

import asyncio
import itertools
import json
import os
import resource
import signal
import sqlite3
import sys
from pathlib import Path

import msgspec

from tests.support.checkpointing import Keeper

CHANGES_A_FILE = {"os.rename", "os.remove", "os.rmdir", "os.mkdir", "os.chmod", "os.symlink"}


class Fault:
    def __init__(self, kind, at_step):
        self.kind, self.at_step, self.steps, self.has_come = kind, at_step, itertools.count(), False
        connect = sqlite3.connect

        def traced(*arguments, **options):
            (connection := connect(*arguments, **options)).set_trace_callback(self.on_statement)
            return connection

        sqlite3.connect = traced
        sys.addaudithook(self.on_event)

    def on_statement(self, statement):
        if statement.startswith(("BEGIN", "COMMIT", "UPDATE", "INSERT OR IGNORE")):
            self.step()

    def on_event(self, event, arguments):
        creates = event == "open" and arguments[2] & os.O_EXCL
        if creates or event in CHANGES_A_FILE or event == "subprocess.Popen":
            self.step()

    def step(self):
        if next(self.steps) == self.at_step:
            self.has_come = True
            if self.kind == "kill":
                os.kill(os.getpid(), signal.SIGKILL)
            self.limit_files_to(0)

    def limit_files_to(self, size):
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


async def work(request):
    session = Keeper(Path(request["scratch"])).session(Path(request["folder"]), request["session"])
    fault = Fault(request["fault"], request["step"])
    try:
        if request["work"] == "turn":
            async with session.turn(request["id"]) as turn:
                (session.folder / "old").rename(session.folder / "new")
            outcome = turn.changes
        elif request["work"] == "undo":
            _, outcome = await session.undo(request["turn"], request["id"])
        else:
            outcome = await session.check(request["command"], request["turn"])
    except Exception as error:
        outcome = {"raised": str(error)}
    fault.at_step = None
    fault.limit_files_to(resource.RLIM_INFINITY)
    # With room on the disk again, the same process must be able to go on.
    later = await session.run("true")
    return {"struck": fault.has_come, "outcome": outcome, "later": later.changes}


for line in sys.stdin:
    if not (child := os.fork()):
        print(msgspec.json.encode(asyncio.run(work(json.loads(line)))).decode(), flush=True)
        os._exit(0)
    if os.waitpid(child, 0)[1]:
        print(json.dumps({"struck": True}), flush=True)
