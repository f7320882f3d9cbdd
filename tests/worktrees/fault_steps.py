"""Counts the steps that change the disk, in a harness and its workers, and spoils one of them.

As a program, this is the harness's worker with that counting added.
"""

import errno
import json
import mmap
import os
import runpy
import signal
import sys
from contextlib import suppress
from pathlib import Path

_WRITING_EVENTS = {"os.rename", "os.remove", "os.rmdir", "os.mkdir", "os.symlink", "shutil.rmtree"}
_WRITING_COMMANDS = {"write-tree", "commit-tree", "merge-tree", "read-tree", "checkout-index"}
_WRITING_COMMANDS |= {"update-index", "update-ref", "reset", "add"}


def spoil(fault, step, root, harness):
    """The file `count` beside `root` has the steps so far, and `spoiled` gets the one that was."""
    root = Path(root)
    with (root.parent / "count").open("r+b") as file:
        count = mmap.mmap(file.fileno(), 0)

    def on_event(event, arguments):
        if event == "subprocess.Popen":
            is_step = not _WRITING_COMMANDS.isdisjoint(arguments[1])
        else:
            is_step = event in _WRITING_EVENTS and str(arguments[0]).startswith(str(root))
            is_step &= not (event == "os.mkdir" and os.path.lexists(arguments[0]))
        if not is_step:
            return
        count[0] += 1
        if count[0] != step:
            return
        what = " ".join(arguments[1][-6:]) if event == "subprocess.Popen" else arguments[0]
        (root.parent / "spoiled").write_text(f"{event} {what}")
        if fault == "kill":
            if "turnkeeper: land" in str(what):  # As if git itself had been killed.
                for lock in ("HEAD.lock", "refs/heads/main.lock"):
                    (root / "project/.git" / lock).touch()
            os.kill(harness, signal.SIGKILL)
            os.kill(os.getpid(), signal.SIGKILL)
        with suppress(OSError), (root / "ballast").open("wb", buffering=0) as ballast:
            while ballast.write(bytes(1 << 20)):
                pass
        # These need room on most file systems, though not on the one that we use.
        if event in ("os.mkdir", "os.rename", "os.symlink"):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    sys.addaudithook(on_event)


if __name__ == "__main__":
    spoil(*json.loads(sys.argv[1]))
    runpy.run_module("turnkeeper_harness.worktrees.worker", run_name="__main__")
