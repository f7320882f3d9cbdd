"""Runs a check in a copy of its project, in which the protected paths are as they were."""

from dataclasses import replace
from pathlib import Path

import anyio

from turnkeeper_harness.changes.private_folder import PrivateFolder
from turnkeeper_harness.checks.editable_installs import importing_from
from turnkeeper_harness.checks.project_copy import ProjectCopy
from turnkeeper_harness.checks.protection import Originals
from turnkeeper_harness.checks.scripts import with_folder_replaced
from turnkeeper_harness.git.diffs import spelled
from turnkeeper_harness.processes.launcher import Launcher
from turnkeeper_harness.processes.supervised import run_in_bash
from turnkeeper_protocol.jobs import SecondCheck
from turnkeeper_protocol.limits import LIMITS


async def run_second_check(
    launcher: Launcher, command: str, originals: Originals, private: PrivateFolder
) -> SecondCheck:
    """`originals` are what `Protection.to_restore` gave. The launcher's folder isn't changed."""
    async with private.temporary_folder() as place:
        in_copy, command = await anyio.to_thread.run_sync(
            _prepare, launcher, command, originals, place
        )
        result = await run_in_bash(in_copy, command)
    paths = [*map(spelled, sorted(originals)[: LIMITS.listed_files])]
    return SecondCheck((*paths,), result.exit_code, result.output)


def _prepare(
    launcher: Launcher, command: str, originals: Originals, place: Path
) -> tuple[Launcher, str]:
    mounted = bool(launcher.backend and launcher.backend.replaces_files)
    folder = launcher.folder.resolve()
    copy = ProjectCopy(folder, originals, place, launcher.own_paths(), mounted=mounted)
    copy.make()
    if mounted:
        return replace(launcher, mounts=copy.mounts), command
    # A command that names the project by its full path would otherwise leave the copy.
    command = with_folder_replaced(command, str(copy.top), str(copy.copy))
    command = importing_from(copy.copy, copy.top, command, copy.folder, copy.shared)
    return replace(launcher, folder=copy.folder, shown=(*launcher.shown, copy.copy)), command
