"""Does a `check` job."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path

import anyio

from turnkeeper_harness.changes.checkpoints import Checkpoints
from turnkeeper_harness.changes.store import FAULTS
from turnkeeper_harness.changes.turns import why_failed
from turnkeeper_harness.checks import originals
from turnkeeper_harness.checks.protection import Originals, Protection
from turnkeeper_harness.checks.second_check import run_second_check
from turnkeeper_harness.processes.launcher import Launcher
from turnkeeper_harness.processes.supervised import run_in_bash
from turnkeeper_protocol.harness import JobResult
from turnkeeper_protocol.jobs import CheckJob


@dataclass
class InWorktree:
    """What a check needs from a worktree's repository."""

    command: str
    originals: Originals


async def run_check(
    job: CheckJob,
    launcher: Launcher,
    checkpoints: Checkpoints | None,
    prepare: Callable[[Protection], Awaitable[InWorktree]] | None = None,
) -> JobResult:
    folder = Path(await anyio.Path(launcher.folder).resolve())
    protection = await anyio.to_thread.run_sync(Protection, job.command, job.protect, folder)
    prepared = await prepare(protection) if prepare else InWorktree(job.command, {})
    if not protection.is_on or checkpoints is None:
        return await run_in_bash(launcher, prepared.command)
    # Looked at before the check runs, so that what the check itself writes isn't counted, and so
    # that a rigged file can't remove itself.
    try:
        found = await checkpoints.work(
            lambda store: originals.find(store, job, folder, protection, prepared.originals)
        )
    except FAULTS as error:
        found = originals.Found({}, why_failed(error))
    result = await run_in_bash(launcher, prepared.command)
    if result.exit_code == 0:
        result.unprotected = found.unprotected
        if found.to_restore:
            result.second_check = await run_second_check(
                launcher, prepared.command, found.to_restore, checkpoints.private
            )
    return result
