"""`turnkeeper demo` makes the one kind of project in which the demo agent edits files."""

import os
import subprocess
from pathlib import Path

import click

from turnkeeper_cli import terminal
from turnkeeper_cli.failures import Failure
from turnkeeper_harness.demo_project import FILES

_GIT_STEPS = (
    ("init", "--quiet", "--initial-branch=main"),
    ("add", "--force", "."),
    ("-c", "user.name=Demo", "-c", "user.email=demo@localhost", "commit", "-m", "Greet people"),
)


@click.command("demo")
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
def command(folder: Path) -> None:
    """Make a project to practise in, where the demo agent may edit files.

    DIR must be new or empty. It becomes a git repository with a tiny program, a test that fails,
    and a check that runs the tests.
    """
    try:
        if folder.exists() and any(folder.iterdir()):
            raise Failure(f"{folder} isn't empty", "Name a folder that doesn't exist yet.")
        _git(Path(), "--version")
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in FILES.items():
            (folder / name).write_text(text)
    except OSError as error:
        raise Failure(f"can't make the project: {error.filename}: {error.strerror}") from None
    for step in _GIT_STEPS:
        _git(folder, *step)
    terminal.say(f"Made {folder}. Its greet.sh has a typo, so `bash check.sh` fails there.")


def _git(folder: Path, *arguments: str) -> None:
    # Without the person's configuration, which may sign commits or run hooks.
    env = {"PATH": os.environ.get("PATH", os.defpath), "GIT_CONFIG_NOSYSTEM": "1"}
    ran = subprocess.run(["git", *arguments], cwd=folder, env=env, capture_output=True, check=False)
    if ran.returncode:
        raise Failure(f"git failed: {ran.stderr.decode(errors='replace').strip()}")
