"""Runs a task's check on a merge commit, in a temporary worktree."""

from dataclasses import replace
from pathlib import Path

from turnkeeper_harness.processes.supervised import run_in_bash
from turnkeeper_harness.worktrees.errors import Refusal
from turnkeeper_harness.worktrees.preparing import add_worktree, remove_worktree, run_setup
from turnkeeper_harness.worktrees.repository import Repository
from turnkeeper_protocol.harness import JobResult
from turnkeeper_protocol.jobs import Check


async def check_merge(
    repository: Repository, top: Path, check: Check, setup: str | None, old: str, new: str
) -> JobResult:
    """Return the check's result if `new` passes, and refuse if not. `old` is the target."""
    await remove_worktree(repository, top)
    await add_worktree(repository, top, new)
    if (prepared := await run_setup(repository, top, setup)).exit_code:
        raise Refusal("check_failed", "`setup` fails on the merged work", ran=prepared)
    launcher = replace(repository.worker.launcher, folder=top / repository.prefix)
    if (result := await run_in_bash(launcher, check.command)).exit_code:
        raise Refusal("check_failed", "the check fails on the merged work", ran=result)
    return result
