"""Runs one agent, and ends its whole process tree when the agent or the harness ends.

This is a program of its own, because a harness that is killed can clean up nothing. It holds
one end of a pipe, the lifeline, which closes however the harness dies. The keeper may be killed
too, so it is two processes, and either ends the tree if the other goes.

    python keeper.py LIFELINE_FD OUTPUT_FD FILE_LIMIT COMMAND...
"""

import ctypes
import json
import os
import resource
import select
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

EXTRA_ENV = "TURNKEEPER_KEEPER_ENV"
"""Holds the agent's own variables as JSON, since some, such as PYTHONHOME, would break us."""

# A busy server hands down a number that is too high for `select`.
_LIFELINE = 3
_GRACE_S = 1.0
_KILLING_S = 5.0
_PR_SET_PDEATHSIG = 1
_PR_SET_CHILD_SUBREAPER = 36


def main(lifeline: int, output: int, file_limit: int, command: list[str]) -> int:
    # Any other copy of the output would hide that the agent has closed it.
    os.dup2(output, sys.stdout.fileno())
    os.dup2(lifeline, _LIFELINE)
    os.closerange(_LIFELINE + 1, max(int(each.name) for each in Path("/dev/fd").iterdir()) + 1)
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (file_limit, hard))
    # Orphans become our children, so one that leaves the agent's process group is still found.
    _prctl(_PR_SET_CHILD_SUBREAPER, 1)
    # As process 1 it needs no second, since the kernel ends all the rest with it.
    if os.getpid() != 1 and (inner := os.fork()):
        return _supervise(inner, _signals_as_bytes(), is_outer=True)
    _prctl(_PR_SET_CHILD_SUBREAPER, 1)
    signals = _signals_as_bytes()
    extra_env = json.loads(os.environ.pop(EXTRA_ENV))
    try:
        agent = subprocess.Popen(
            command,
            env=os.environ | extra_env,
            start_new_session=True,
            preexec_fn=lambda: _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL),
        )
    except (OSError, ValueError) as error:
        print(f"can't run {command[0]}: {error}", file=sys.stderr)
        return 127
    return _supervise(agent.pid, signals)


def _supervise(child: int, signals: int, *, is_outer: bool = False) -> int:
    """Until it ends, a signal comes or the lifeline closes. Return its status, as a shell would."""
    # Only the agent may hold these pipes open.
    os.close(sys.stdin.fileno())
    os.close(sys.stdout.fileno())
    statuses = _reap()
    while child not in statuses:
        # The inner one minds the lifeline, so that the agent is told to end only once.
        readable, _, _ = select.select([signals] if is_outer else [_LIFELINE, signals], [], [])
        if _LIFELINE in readable or set(os.read(signals, 256)) != {signal.SIGCHLD}:
            break
        statuses = _reap()
    _end_tree(child, statuses)
    code = os.waitstatus_to_exitcode(statuses.get(child, 0))
    return code if code >= 0 else 128 - code


def _end_tree(group: int, statuses: dict[int, int]) -> None:
    started = time.monotonic()
    _signal_tree(group, signal.SIGTERM)
    while psutil.Process().children() and (elapsed := time.monotonic() - started) < _KILLING_S:
        if elapsed > _GRACE_S:
            _signal_tree(group, signal.SIGKILL)
        time.sleep(0.01)
        statuses.update(_reap())
    if sys.platform != "linux":
        # Without a subreaper, orphans are known only by their group.
        _signal_tree(group, signal.SIGKILL)


def _signal_tree(group: int, number: signal.Signals) -> None:
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            process.send_signal(number)
    if sys.platform != "linux":
        with suppress(OSError):
            os.killpg(group, number)


def _reap() -> dict[int, int]:
    statuses = {}
    with suppress(ChildProcessError):
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            statuses[ended[0]] = ended[1]
    return statuses


def _signals_as_bytes() -> int:
    """Return a descriptor from which each signal that arrives can be read as one byte."""
    read_end, write_end = os.pipe()
    os.set_blocking(write_end, False)
    signal.set_wakeup_fd(write_end, warn_on_full_buffer=False)
    for number in (signal.SIGCHLD, signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda *_: None)
    return read_end


def _prctl(option: int, value: int) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(option, ctypes.c_ulong(value), 0, 0, 0)


if __name__ == "__main__":
    # Not `sys.exit`, which would flush the standard output that we closed.
    status = main(int(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]), sys.argv[4:])
    sys.stderr.flush()
    os._exit(status)
