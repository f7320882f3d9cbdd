"""Finds the parts of a checkout through which its git could be made to run something."""

import os
import re
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from turnkeeper_harness.errors import LaunchError
from turnkeeper_harness.sandbox.probe import system_program

_PATIENCE_S = 60
_RUNS_A_COMMAND = re.compile(r"(filter|merge|diff)\..+\..+|core\.fsmonitor")


@dataclass(frozen=True)
class Checkout:
    """Git only reads here, and runs nothing of the project's. All of it blocks."""

    top: Path
    git_dir: Path
    common_dir: Path

    @classmethod
    def at(cls, top: Path) -> "Checkout | None":
        found = _ask(top, "rev-parse", "--path-format=absolute", "--git-dir", "--git-common-dir")
        folders = found.splitlines()
        return cls(top, Path(folders[0]), Path(folders[1])) if len(folders) == 2 else None

    @classmethod
    def around(cls, folder: Path) -> "Checkout | None":
        tops = (each for each in (folder, *folder.parents) if os.path.lexists(each / ".git"))
        return next(filter(None, map(cls.at, tops)), None)

    def guarded(self, *, with_hooks: bool) -> Iterator[Path]:
        """Git's own folders, and the project's files that its settings name, in submodules too."""
        yield from (self.top / ".git", self.git_dir, self.common_dir)
        fields = _ask(self.top, "config", "--list", "--show-origin", "-z").split("\0")[:-1]
        for origin, setting in zip(fields[::2], fields[1::2], strict=True):
            key, _, value = setting.partition("\n")
            if origin.startswith("file:"):
                yield self.top / origin.removeprefix("file:")
            if _RUNS_A_COMMAND.fullmatch(key):
                named = (self.top / word.strip("\"'") for word in value.split())
                yield from filter(os.path.isfile, named)
        if with_hooks:
            yield from self._hooks()
        for path in self._submodules():
            inner = Checkout.at(path)
            yield from inner.guarded(with_hooks=with_hooks) if inner else [path]

    def _hooks(self) -> Iterator[Path]:
        found = _ask(self.top, "rev-parse", "--git-path", "hooks").removesuffix("\n")
        hooks = self._made(Path(os.path.normpath(self.top / found)))
        # Husky's hooks run the scripts in the folder above them.
        yield hooks.parent if hooks.name == "_" else hooks
        yield from hooks.glob("*")  # A hook may be a link into the project.

    def _submodules(self) -> Iterator[Path]:
        entries = _ask(self.top, "ls-files", "-z", "--stage").split("\0")
        for name in {each.partition("\t")[2] for each in entries if each.startswith("160000")}:
            if (path := self.top / name).resolve() == path and self.top in path.parents:
                yield self._made(path)

    def _made(self, folder: Path) -> Path:
        """Only what exists can be guarded, and git takes no notice of an empty folder."""
        if folder.resolve().is_relative_to(self.top):
            with suppress(OSError):
                folder.mkdir(parents=True)
        return folder


def _ask(top: Path, *args: str) -> str:
    if not (program := system_program("git")):
        return ""
    env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    env |= {"GIT_ALLOW_PROTOCOL": "", "GIT_NO_LAZY_FETCH": "1"}
    command = [program, "-c", "core.fsmonitor=", f"--git-dir={top / '.git'}", *args]
    try:
        ran = subprocess.run(command, cwd=top, env=env, capture_output=True, timeout=_PATIENCE_S)
    except subprocess.TimeoutExpired:
        raise LaunchError(f"git didn't answer in {top}") from None
    return "" if ran.returncode else os.fsdecode(ran.stdout)
