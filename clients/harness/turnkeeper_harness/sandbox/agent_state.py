"""Where an agent keeps its own state, and which parts of that it would later execute."""

import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from turnkeeper_harness.sandbox.layers import Layer, Layers


@dataclass(frozen=True)
class StateFolder:
    """One folder, by its path from the home folder. In its parts, a folder's name ends in `/`."""

    path: str
    # The variable that moves it, and the way from that variable's value to the folder.
    moved_by: tuple[str, str] | None = None
    # Settings, hooks, plugins and programs, which the person's own agent would run unconfined.
    read_only: tuple[str, ...] = ()
    # Folders that it fills with scripts as it runs, so each process gets empty ones.
    temporary: tuple[str, ...] = ()
    # A file of settings that it must write, so it gets a copy. It is beside the usual folder, or
    # inside a moved one.
    copied: str | None = None

    def place(self, env: Mapping[str, str]) -> Path:
        return self._moved(env) or Path(env.get("HOME") or Path.home(), self.path)

    def paths(self, env: Mapping[str, str]) -> list[Path]:
        folder = self.place(env)
        beside = self._moved(env) or folder.parent
        return [folder, beside / self.copied] if self.copied else [folder]

    def open_in(self, layers: Layers, env: Mapping[str, str], copies: Path | None) -> None:
        """Only what exists can be guarded, so missing parts are made, empty."""
        folder, *copied = self.paths(env)
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        layers.add("write", [folder])
        layers.narrow("read", [_made(folder, each) for each in self.read_only])
        layers.narrow("temporary", [_made(folder, each) for each in self.temporary])
        for file in copied:
            _made(file.parent, file.name)
            if file.is_symlink() and file.parent == folder:
                continue  # An agent could have pointed it anywhere.
            layers.add("read", [file])
            if copies:
                layers[file.resolve()] = Layer("write", Path(shutil.copy(file, copies)))

    def _moved(self, env: Mapping[str, str]) -> Path | None:
        variable, below = self.moved_by or ("", "")
        return Path(env[variable], below) if env.get(variable) else None


def _made(folder: Path, name: str) -> Path:
    path = folder / name
    if not (path.exists() or path.is_symlink()):
        if name.endswith("/"):
            path.mkdir(mode=0o700, parents=True, exist_ok=True)
        else:
            path.touch(mode=0o600)
            path.write_text("{}" if name.endswith(".json") else "")
    return path
