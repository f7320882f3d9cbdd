"""`turnkeeper`, killed with SIGKILL just before or just after one step.

python crashing_server.py before|after claim|take|send ARGUMENTS...
"""

import os
import signal
import sys

from turnkeeper_cli.main import main
from turnkeeper_server.engine.commit_log import LocalCommitLog
from turnkeeper_server.features.notifications.service import sender
from turnkeeper_server.features.tasks.store.tasks import TaskStore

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


def commits_the_step(_, tx):
    changes = tx[TaskStore]._changes
    return changes.runs if STEP == "claim" else changes.bodies


if STEP == "send":
    sender._post = deadly(sender._post, lambda *_: True)
else:
    LocalCommitLog.commit = deadly(LocalCommitLog.commit, commits_the_step)
main()
