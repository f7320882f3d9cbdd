"""What goes before and after a turn or a command under the `workspace` sandbox."""

import os
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from uuid import uuid4

import anyio

from turnkeeper_harness.changes.private_folder import remove_tree
from turnkeeper_harness.processes.launcher import Launcher
from turnkeeper_harness.worktrees.errors import FAULTS
from turnkeeper_harness.worktrees.private_git import synchronize

_CACHES_KEPT_S = 3 * 24 * 60 * 60


@asynccontextmanager
async def confined_work(launcher: Launcher, branch: str | None) -> AsyncIterator[list[str]]:
    """Afterwards the list says what the sandbox has kept back. At other levels it does nothing."""
    notices: list[str] = []
    if not (limits := launcher.limits):
        yield notices
        return
    await anyio.to_thread.run_sync(_expire_caches, limits.own_folder(launcher.folder))
    dot_git = launcher.folder / ".git"
    may_have_git = os.path.lexists(dot_git) or launcher.folder.parent == limits.scratch
    with suppress(*FAULTS):  # Git itself then tells the agent what is wrong.
        await synchronize(launcher, branch)
    try:
        yield notices
    finally:
        # What doesn't exist can't be made read-only, and the person's git would obey this one.
        if not may_have_git and os.path.lexists(dot_git):
            aside = dot_git.rename(dot_git.with_name(f".git-blocked-{uuid4().hex[:8]}"))
            notices.append(f"The sandbox allows no new `.git` here, so it is now `{aside.name}`.")
    try:
        notices += filter(None, [await synchronize(launcher, branch)])
    except FAULTS as error:
        notices.append(f"Its commits are still in the sandbox: {error}")


def _expire_caches(own: Path) -> None:
    """Those of other sessions that have long been idle."""
    with suppress(FileNotFoundError):
        os.utime(own)
    for cache in own.parent.glob("*/cache"):
        with suppress(FileNotFoundError):
            if cache.parent.stat().st_mtime < time.time() - _CACHES_KEPT_S:
                remove_tree(cache)
