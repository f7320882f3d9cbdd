"""`turnkeeper`, killed with SIGKILL just before or just after one step.

python crashing_server.py before|after claim|take|send ARGUMENTS...
"""

import os
import signal
import sys

from turnkeeper_cli.main import main
from turnkeeper_server.db.sqlite import Sqlite
from turnkeeper_server.features.notifications.service import sender
from turnkeeper_server.features.sessions.store import writes

MOMENT, STEP = sys.argv.pop(1), sys.argv.pop(1)


def deadly(function, applies):
    async def wrapped(*arguments):
        if MOMENT == "before" and applies(*arguments):
            os.kill(os.getpid(), signal.SIGKILL)
        result = await function(*arguments)
        if applies(*arguments):
            os.kill(os.getpid(), signal.SIGKILL)
        return result

    return wrapped


def commits_the_step(_, change, *arguments):
    if change is not writes.commit:
        return False
    return arguments[0].tasks.runs if STEP == "claim" else arguments[0].tasks.bodies


if STEP == "send":
    sender._post = deadly(sender._post, lambda *_: True)
else:
    Sqlite.write = deadly(Sqlite.write, commits_the_step)
main()
