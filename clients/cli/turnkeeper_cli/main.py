"""The entry point. It sets up the interpreter before anything large is imported."""

import gc
import os
import sys
from pathlib import Path


def main() -> None:
    # What is imported never dies, so collecting waits until the command group has loaded it all.
    gc.disable()
    from turnkeeper_cli.command_group import turnkeeper

    # A terminal that can't show a character mustn't end a command that has already acted.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    sys.stdin = sys.stdin or Path(os.devnull).open()  # noqa: SIM115
    turnkeeper(prog_name="turnkeeper")
