"""How a command is started: in which folder, with which environment, and under which sandbox."""

import os
import resource
import stat
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from turnkeeper_harness.errors import LaunchError
from turnkeeper_harness.sandbox.credentials import without_logins
from turnkeeper_harness.sandbox.view import FileSystemView, SandboxBackend
from turnkeeper_harness.sandbox.workspace import WorkspaceLimits
from turnkeeper_protocol.questions import Sandbox

# A shorter secret, such as a password, may be part of a variable by chance.
_UNMISTAKABLE_LENGTH = 16


def own_file_limit() -> int:
    return resource.getrlimit(resource.RLIMIT_NOFILE)[0]


@dataclass(frozen=True)
class Secrets:
    """What no agent may have: files and folders, and texts such as a token or a database's URL."""

    paths: Callable[[], list[Path]] = list
    texts: tuple[str, ...] = ()

    def including(self, paths: Callable[[], list[Path]]) -> "Secrets":
        return Secrets(lambda: [*self.paths(), *paths()], self.texts)

    def paths_and(self, scratch: Path) -> set[Path]:
        return {each.resolve() for each in (scratch, *self.paths())}

    def are_in(self, value: str) -> bool:
        return any(
            each == value or (len(each) >= _UNMISTAKABLE_LENGTH and each in value)
            for each in self.texts
        )


@dataclass(frozen=True)
class Launcher:
    """The folder, environment and sandbox for a command. With no `backend`, it has no sandbox."""

    folder: Path
    scratch: Path
    secrets: Secrets
    backend: SandboxBackend | None
    # The programs that the configuration names, which may stand beside it in the data folder.
    programs: tuple[Path, ...] = ()
    wanted: tuple[Path, ...] = ()
    replaced: Mapping[Path, bytes] = field(default_factory=dict)
    # Hidden folders that this command needs all the same.
    shown: tuple[Path, ...] = ()
    # Only for a backend that `replaces_files`. See `FileSystemView.mounts`.
    mounts: tuple[tuple[Path, Path], ...] = ()
    # Present at the `workspace` level.
    limits: WorkspaceLimits | None = None
    # How many files it may have open.
    file_limit: int = field(default_factory=own_file_limit)

    @property
    def level(self) -> Sandbox:
        return "workspace" if self.limits else "basic" if self.backend else "off"

    @property
    def environment(self) -> dict[str, str]:
        env = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith("TURNKEEPER_") and not self.secrets.are_in(value)
        }
        if self.limits and self.backend:
            return self.limits.environment(env, self.folder.resolve(), self.backend.replaces_files)
        return env

    def at_most_basic(self) -> "Launcher":
        """For Turnkeeper's own git steps and `publish`, which must reach the real repository."""
        return replace(self, limits=None)

    def own_paths(self) -> set[Path]:
        """Turnkeeper's own files and folders, which are no part of any project. This may block."""
        return self.secrets.paths_and(self.scratch)

    def files_allowed(self) -> set[tuple[str, int]]:
        """Those in the home folder, if a new process could use no others. This may block."""
        if not (self.backend and self.backend.lists_files):
            return set()
        home = Path.home().resolve()
        if not any(
            each.exists() and home in each.resolve().parents for each in self.secrets.paths()
        ):
            return set()
        with os.scandir(home) as entries:
            return {(each.name, each.inode()) for each in entries}

    def prefix(self) -> list[str]:
        """The words that go before a command. This may block."""
        if self.backend is None:
            return []
        named = {each.resolve() for each in self.secrets.paths() if each.exists()}
        outermost = (each for each in named if named.isdisjoint(each.parents))
        hidden = (*sorted(outermost), *_readable_disks())
        if (folder := self.folder.resolve()) in named:
            raise LaunchError(f"{folder} holds Turnkeeper's own data, so no agent can work there")
        needed = {folder, *self.shown, *(each.resolve() for each in self.programs if each.exists())}
        shown = tuple(each for each in sorted(needed) if not named.isdisjoint(each.parents))
        view = FileSystemView(folder, hidden, shown, self.wanted, self.replaced, self.mounts)
        if self.limits:
            layers = self.limits.layers(view, self.backend.replaces_files)
            settings = without_logins()
            if not self.backend.replaces_files:
                layers.add("hidden", settings)
                layers.add("write", self.shown)
            view = replace(view, layers=layers, replaced={**self.replaced, **settings})
        return self.backend.prefix(view, self.scratch)


def _readable_disks() -> Iterator[Path]:
    """Root could read any file straight from one."""
    for device in Path("/dev").iterdir():
        with suppress(OSError):
            if stat.S_ISBLK(device.lstat().st_mode) and os.access(device, os.R_OK):
                yield device
