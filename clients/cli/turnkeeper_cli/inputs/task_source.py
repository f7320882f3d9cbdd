"""Reads a task from what was typed after a command: a file's name, a text, or `-` for stdin."""

import os
import re
import sys
import unicodedata
from pathlib import Path

import click

from turnkeeper_cli import terminal
from turnkeeper_cli.failures import Exit, Failure
from turnkeeper_protocol.task_files.fields import TaskFileError
from turnkeeper_protocol.task_files.reader import FILE_BYTES, SUFFIXES, read_task
from turnkeeper_protocol.wire import JsonObject

_SUFFIX = re.compile(r"\.[A-Za-z][A-Za-z0-9]{0,8}$")
_WORDS_IN_A_NAME = 3


def read_source(words: tuple[str, ...]) -> tuple[JsonObject, str | None]:
    """Return the content with any fields in it, and the key that a file's name gives."""
    text = " ".join(words)
    if len(words) > 1 and all(map(_names_a_file, words)):
        raise click.UsageError("Give one file at a time.")
    name = "stdin" if text in ("", "-") else text if _names_a_file(text) else "the text"
    if name == "stdin" and sys.stdin.isatty():
        terminal.note("Type the task, then Ctrl-D on a line of its own.")
    try:
        if name == "the text":
            return read_task(os.fsencode(text)), None
        with click.open_file(text or "-", "rb") as file:
            key = None if name == "stdin" else Path(text).stem
            return read_task(file.read(FILE_BYTES + 1), Path(text).suffix), key
    except OSError as error:
        advice = "If that is the prompt and no file's name, give it on stdin."
        raise Failure(f"can't read {name}: {error.strerror}", advice, Exit.USAGE) from None
    except TaskFileError as error:
        raise Failure(f"{name}: {error}") from None


def _names_a_file(text: str) -> bool:
    """A mistyped file's name mustn't become the whole of a night's task."""
    if "://" in text or "\n" in text or not (words := text.split()):
        return False
    if os.path.isfile(text):  # noqa: PTH113
        return True
    # `/review` is a command for the agent, and no folder.
    folder = text.rpartition("/")[0]
    is_in_a_folder = os.path.isdir(folder)  # noqa: PTH112
    if len(words) == 1:
        # In Chinese or Japanese, a whole sentence is one word.
        may_be_a_sentence = any(unicodedata.east_asian_width(each) == "W" for each in text)
        return bool(_SUFFIX.search(text) or is_in_a_folder or (folder and not may_be_a_sentence))
    if is_in_a_folder:
        return bool(_SUFFIX.search(text))
    is_about_a_file = os.path.exists(words[-1])  # noqa: PTH110
    is_short = len(words) <= _WORDS_IN_A_NAME or "/" in words[0][1:]
    return text.lower().endswith(SUFFIXES) and is_short and not is_about_a_file
