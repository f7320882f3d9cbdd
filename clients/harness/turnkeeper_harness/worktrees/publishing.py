"""Runs a workspace's `publish` command on a session's work."""

import json
import os
from dataclasses import replace

from turnkeeper_harness.processes.supervised import run_in_bash
from turnkeeper_harness.worktrees.committing import commit_work
from turnkeeper_harness.worktrees.errors import Refusal
from turnkeeper_harness.worktrees.journal import Journal
from turnkeeper_harness.worktrees.worktree import SessionWorktree
from turnkeeper_protocol.harness import JobResult
from turnkeeper_protocol.jobs import PublishJob
from turnkeeper_protocol.limits import KIB

# All the variables reach the keeper as one, in JSON, and Linux allows a variable 128 KiB.
_TITLE_BYTES = 8 * KIB
_REPORT_BYTES = 96 * KIB


async def publish(
    job: PublishJob, worktree: SessionWorktree, journal: Journal, command: str | None
) -> JobResult:
    if not command:
        raise Refusal(
            "invalid_state",
            f"the workspace {job.workspace!r} has no `publish` command. "
            "Add one to its table in the harness's configuration.",
        )
    if not await worktree.git():
        raise Refusal("invalid_state", f"the worktree at {worktree.top} is gone")
    commit, total = await commit_work(worktree, job.title)
    variables = {
        "TURNKEEPER_BRANCH": worktree.branch,
        "TURNKEEPER_TARGET": await worktree.default_target() or "",
        "TURNKEEPER_TITLE": _as_variable(job.title, _TITLE_BYTES),
        "TURNKEEPER_REPORT": _as_variable(job.report, _REPORT_BYTES),
        "TURNKEEPER_WORKSPACE": str(worktree.repository.workspace),
    }
    cut_off = "`publish` was cut off, and it may have run. Look before you publish again."
    journal.entry.result = Refusal("invalid_state", cut_off).result
    await journal.save()
    launcher = worktree.repository.launcher
    if launcher.limits:
        variables |= _without_hooks(launcher.environment)
    launcher = replace(launcher.at_most_basic(), folder=worktree.folder)
    result = journal.entry.result = await run_in_bash(launcher, command, variables)
    result.commit, result.total_changes = commit, total
    return result


def _without_hooks(env: dict[str, str]) -> dict[str, str]:
    """A hook often runs the project's own scripts, which a confined agent could have written."""
    settings = f"'core.hooksPath={os.devnull}' 'core.fsmonitor=false'"
    return {"GIT_CONFIG_PARAMETERS": f"{env.get('GIT_CONFIG_PARAMETERS', '')} {settings}".strip()}


def _as_variable(text: str, limit: int) -> str:
    kept = text = text.replace("\0", "")
    while (size := len(json.dumps(kept))) > limit:
        kept = kept[: len(kept) * limit // size]
    return kept if kept == text else f"{kept}…"
