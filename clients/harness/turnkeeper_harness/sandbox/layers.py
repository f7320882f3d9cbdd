"""What the `workspace` level allows at each path. The deepest layer above a path decides."""

from collections.abc import Iterable
from os.path import realpath
from pathlib import Path
from typing import Literal, NamedTuple

Access = Literal["hidden", "read", "write", "temporary"]
"""`temporary` is an empty folder of the process's own, in place of the real one."""


class Layer(NamedTuple):
    access: Access
    # What is seen at the path instead, where the backend can mount.
    source: Path | None = None


class Layers(dict[Path, Layer]):
    """A path below none of them can be read, and not written."""

    def add(self, access: Access, paths: Iterable[Path]) -> None:
        """Those that exist, with their links resolved."""
        for path in paths:
            try:
                self[path.resolve(strict=True)] = Layer(access)
            except (OSError, RuntimeError):
                continue

    def narrow(self, access: Access, paths: Iterable[Path]) -> None:
        """Only where it can write, so that a link that an agent has made uncovers nothing."""
        self.add(access, [e for e in paths if self.access_at(Path(realpath(e))) == "write"])

    def access_at(self, path: Path) -> Access:
        return next((self[each].access for each in (path, *path.parents) if each in self), "read")

    def in_order(self) -> list[tuple[Path, Layer]]:
        """Outermost first, and without those that hide what is out of sight already."""
        return [
            (path, layer)
            for path, layer in sorted(self.items())
            if layer.access != "hidden" or self.access_at(path.parent) in ("read", "write")
        ]

    def pinned(self) -> list[Path]:
        """Folders that mustn't be renamed, which would take a layer away from its path."""
        above = {parent for path in self for parent in path.parents} - {*self}
        return sorted(each for each in above if self.access_at(each) == "write")
