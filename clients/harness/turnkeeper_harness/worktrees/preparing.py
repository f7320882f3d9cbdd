"""Makes a worktree ready for work, and removes one. A session's and a landing's are alike."""

from dataclasses import replace
from pathlib import Path

import anyio

from turnkeeper_harness.checks.editable_installs import importing_from
from turnkeeper_harness.processes.supervised import run_in_bash
from turnkeeper_harness.sandbox.workspace import CONFINED
from turnkeeper_harness.worktrees.confined_work import confined_work
from turnkeeper_harness.worktrees.repository import SUBMODULE, Repository
from turnkeeper_harness.worktrees.sandboxed import Git
from turnkeeper_harness.worktrees.worker import files
from turnkeeper_protocol.harness import JobResult

FILLED_REFS = "refs/turnkeeper/filled/"
"""In a submodule, the commits that came from elsewhere, and so aren't lost with a worktree."""

_INCLUDE_FILE = ".worktreeinclude"


async def add_worktree(repository: Repository, top: Path, start: str) -> list[str]:
    """On a branch, or detached at a commit. Return the files that were copied in."""
    async with repository.worktree_list_lock():
        # The lock keeps `git worktree prune` from dropping it while its disk is away.
        options = ("--no-checkout", "--lock", "--reason", "Turnkeeper works here")
        await repository.git.run("worktree", "add", *options, "--", str(top), start)
    git = repository.git.at(top)
    await git.run("-c", "checkout.workers=0", "read-tree", "--reset", "-u", "HEAD")
    await fill_submodules(git, repository.top)
    await repository.worker.call(files.make_folder, str(top / repository.prefix))
    paths = await included_files(repository)
    return await repository.worker.call(files.copy_missing, str(repository.top), str(top), paths)


async def remove_worktree(repository: Repository, top: Path) -> None:
    """Whatever is left of it. `git worktree remove` refuses one that is half made or half gone."""
    confined = repository.launcher.scratch / CONFINED / top.name
    await repository.worker.call(files.remove, str(top), str(confined))
    async with repository.worktree_list_lock():
        # One that was cut off as it was added doesn't say yet where it is.
        nameless = repository.common_dir / "worktrees" / top.name
        known = await repository.git_dirs()
        if (git_dir := known.get(top)) or (git_dir := nameless) not in known.values():
            await repository.worker.call(files.remove, str(git_dir))


async def run_setup(
    repository: Repository, top: Path, setup: str | None, branch: str | None = None
) -> JobResult:
    if not setup:
        return JobResult(0)
    launcher = replace(repository.launcher, folder=top / repository.prefix)
    env = {"TURNKEEPER_WORKSPACE": str(repository.workspace)}
    async with confined_work(launcher, branch):
        return await run_in_bash(launcher, setup, env)


async def command_in(repository: Repository, top: Path, check: str) -> str:
    """A check as it must run in the worktree at `top`, so that it tests the code that is there."""
    folder = top / repository.prefix
    return await anyio.to_thread.run_sync(importing_from, top, repository.top, check, folder)


async def fill_submodules(git: Git, source: Path) -> None:
    """Check out each submodule. One that the checkout at `source` has is cloned from there."""
    if not await anyio.Path(git.folder / ".gitmodules").is_file():
        return
    entries = (each.split("\t", 1) for each in await git.fields("ls-files", "-z", "--stage"))
    commits = {path: facts.split()[1] for facts, path in entries if facts.startswith(SUBMODULE)}
    query = ("config", "-z", "--file", ".gitmodules", "--get-regexp", r"^submodule\..*\.path$")
    for setting in (await git.run(*query, ok=(0, 1))).output.split("\0")[:-1]:
        key, _, path = setting.partition("\n")
        if path not in commits:
            continue
        section, commit = key.removesuffix(".path"), commits[path]
        if not await _fill_from(source / path, git, section, path, commit):
            await git.run("submodule", "update", "--init", "--checkout", "--", f":(literal){path}")
        if await is_checkout(git.folder / path):
            inner = git.at(git.folder / path)
            await inner.run("update-ref", FILLED_REFS + commit, commit)
            await fill_submodules(inner, source / path)


async def is_checkout(folder: Path) -> bool:
    return await anyio.Path(folder / ".git").exists()


async def _fill_from(source: Path, git: Git, section: str, path: str, commit: str) -> bool:
    if not await is_checkout(source):
        return False
    # For these commands only, since all worktrees share the repository's settings.
    local = {f"{section}.url": str(source), f"{section}.active": "true"}
    local["protocol.file.allow"] = "always"
    inner = git.at(git.folder / path)
    is_new = not await is_checkout(inner.folder)
    if not is_new:
        await inner.configured(local).attempt(
            "fetch", "--no-recurse-submodules", str(source), commit
        )
    update = ("submodule", "update", "--checkout", "--", f":(literal){path}")
    updated = await git.configured(local).attempt(*update)
    origin = await git.at(source).attempt("remote", "get-url", "origin")
    if is_new and not origin.code and await is_checkout(inner.folder):
        await inner.run("remote", "set-url", "--", "origin", origin.output.removesuffix("\n"))
    return not updated.code


async def included_files(repository: Repository) -> list[str]:
    """The checkout's untracked files that a `.worktreeinclude` lists."""
    lists = {repository.top / _INCLUDE_FILE, repository.workspace / _INCLUDE_FILE}
    if not [each for each in lists if await anyio.Path(each).is_file()]:
        return []
    options = ("-z", "--others", "--ignored", f"--exclude-per-directory={_INCLUDE_FILE}")
    listed = await repository.git.fields("ls-files", *options)
    # A name that ends in a slash is another repository.
    return [each for each in listed if not each.endswith("/")]
