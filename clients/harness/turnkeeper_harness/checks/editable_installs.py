"""Makes a check import the Python code that it is meant to check. All of it blocks.

An editable install names the project by its full path. So a check in a worktree or in a copy that
uses such an environment would run its own tests against the code of another folder.
"""

import os
import re
import shlex
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from turnkeeper_harness.checks.scripts import Command


def importing_from(
    copy: Path, project: Path, command: str, folder: Path, environments: Iterable[Path] = ()
) -> str:
    """The command, with what is installed from `project` imported from `copy` instead.

    `folder` is where it runs, inside `copy`. `environments` add to those that are found anyway.
    """
    candidates = dict.fromkeys((*environments, *_environments(copy, project, command, folder)))
    found = (source for each in candidates for source in _sources(each, project))
    if not (sources := os.pathsep.join(dict.fromkeys(str(copy / each) for each in found))):
        return command
    return f"export PYTHONPATH={shlex.quote(sources)}${{PYTHONPATH:+:$PYTHONPATH}}; {command}"


def _environments(copy: Path, project: Path, command: str, folder: Path) -> Iterator[Path]:
    """Folders that may be an environment that the command uses."""
    words = Command(command, str(folder))
    yield from ((folder / each).parent.parent for each in sorted(words.executed))
    inside = folder.relative_to(copy)
    for top in (copy, project):
        for directory in (inside, *inside.parents):
            yield from (each.parent for each in (top / directory).glob("*/pyvenv.cfg"))
    yield from map(Path, filter(None, map(os.environ.get, ("VIRTUAL_ENV", "CONDA_PREFIX"))))
    yield from (Path(each).parent for each in os.get_exec_path())


def _sources(environment: Path, project: Path) -> Iterator[Path]:
    """The project's directories from which the environment imports, from the project's top."""
    top = re.escape(str(project))
    mention = re.compile(rf"^{top}(?:/(.*))?$|'{top}/(.*?)'", re.M)
    for pattern in ("*.pth", "__editable__*.py"):
        for file in filter(Path.is_file, environment.glob(f"lib/*/site-packages/{pattern}")):
            with suppress(OSError):
                for line, package in mention.findall(file.read_text(errors="replace")):
                    # Setuptools names each package, and the others its directory.
                    yield Path(package).parent if package else Path(line)
