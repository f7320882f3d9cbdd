"""Confinement by Landlock, which is part of Linux and needs nothing installed.

Landlock can only allow, so each hidden path is left out by allowing all that stands beside it and
beside its parents. Nothing can be made directly in one of those parents.
"""

import json
import shutil
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from turnkeeper_harness.errors import LaunchError
from turnkeeper_harness.sandbox import landlock_exec
from turnkeeper_harness.sandbox.view import CAPABILITIES_KEPT, FileSystemView

# Where tools expect to be able to make their first folder.
_USUAL_IN_HOME = (".cache", ".config", ".npm", ".local/bin", ".local/lib", ".local/state")
# The checkpoints close the scratch folder, and the harness fills these after an agent has started.
_IN_SCRATCH = ("attachments", "generated", "worktrees")
_FOR_PROGRAMS = {
    "bun": ".bun",
    "bundle": ".bundle",
    "cargo": ".cargo",
    "composer": ".composer",
    "conda": ".conda",
    "deno": ".deno",
    "dotnet": ".nuget",
    "gem": ".gem",
    "go": "go",
    "java": ".gradle",
    "mvn": ".m2",
    "pipenv": ".local/share/virtualenvs",
    "pnpm": ".local/share/pnpm",
    "ssh": ".ssh",
    "uv": ".local/share/uv",
    "yarn": ".yarn",
}


class Landlock:
    name = "Landlock"
    caveats: tuple[str, ...] = (
        "sudo and other setuid programs gain no rights, and nothing can be mounted",
        "nothing can be made directly in a folder above the data folder, such as the home folder",
        "a file that you make or replace there can be read only from the agent's next turn on",
        "the names and modes of hidden files can be seen, and their modes changed",
        "Codex's own sandbox doesn't work, so it must ask even to run a command that only reads",
    )
    replaces_files = takes_layers = False
    lists_files = True

    def prefix(self, view: FileSystemView, scratch: Path) -> list[str]:
        closed = view.above_hidden
        if view.folder in closed:
            raise LaunchError(
                f"{view.folder} has Turnkeeper's own data in it, and Landlock would let nothing be "
                "made there. Install bubblewrap, move the data folder, or work in a subfolder."
            )
        temporary = scratch / "tmp"
        of_tools = (folder for program, folder in _FOR_PROGRAMS.items() if shutil.which(program))
        usual = (
            Path.home() / each
            for each in (*_USUAL_IN_HOME, *of_tools)
            if Path.home().resolve() in closed
        )
        shared = (scratch / each for each in _IN_SCRATCH)
        for path in (temporary, *shared, *usual, *view.wanted):
            _make_if_closed(path, closed)
        policy: landlock_exec.Policy = {
            "closed": [*map(str, closed)],
            "hidden": [*map(str, view.hidden)],
            "shown": [*map(str, view.shown)],
            "capabilities": sum(1 << each for each in CAPABILITIES_KEPT.values()),
            "env": {},
        }
        if Path(tempfile.gettempdir()).resolve() in closed:
            temporary.mkdir(mode=0o700, parents=True, exist_ok=True)
            policy["env"]["TMPDIR"] = str(temporary)
        return [sys.executable, "-IS", landlock_exec.__file__, json.dumps(policy)]


def _make_if_closed(path: Path, closed: set[Path]) -> None:
    nearest = next(each for each in (path, *path.parents) if each.exists())
    if nearest != path and nearest.resolve() in closed:
        with suppress(OSError):  # Then the agent couldn't have made it either.
            if path.suffix == ".json":
                path.touch(mode=0o600)
                path.write_text("{}")
            else:
                path.mkdir(mode=0o700, parents=True)
