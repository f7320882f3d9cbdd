"""The project that `turnkeeper demo` makes, and the edits that the demo agent may make in it.

That agent runs outside the sandbox, for anyone. So it edits only where the marker file is, and
only plain files at the top of that folder: none that is hidden, and none that is a link.
"""

import os
import re
import stat
from pathlib import Path
from uuid import uuid4

MARKER = ".turnkeeper-demo"
FILES = {
    MARKER: "While this file is here, Turnkeeper's demo agent may edit the files beside it.\n",
    "greet.sh": 'echo "Helo, $1!"\n',
    "test_greet.sh": """\
greeting=$(. ./greet.sh Ada)
[ "$greeting" = "Hello, Ada!" ] || { echo "Expected 'Hello, Ada!', got '$greeting'"; exit 1; }
""",
    "check.sh": """\
shopt -s nullglob
for test in test_*.sh; do
    "$BASH" "$test" || exit 1
done
echo "No test failed."
""",
}
VERBS = ("write", "append", "replace", "delete")

_PLAIN_NAME = re.compile(r"\w[\w.-]{0,99}")
_LARGEST_FILE = 4 * 1024 * 1024


class EditRefused(Exception):
    """Its message is the agent's reply."""


def require_editable(name: str) -> None:
    if not Path(MARKER).is_file():
        raise EditRefused("I edit files only in a project that `turnkeeper demo DIR` has made.")
    if not _PLAIN_NAME.fullmatch(name):
        raise EditRefused("I edit only plain files at the top of the project, such as notes.txt.")


def edit(verb: str, name: str, text: str) -> None:
    """In the working folder."""
    require_editable(name)
    file = Path(name)
    try:
        old = _read(file)
        if verb == "delete":
            file.unlink()
        else:
            _put(file, _edited(verb, old, text.encode()))
    except OSError as error:
        raise EditRefused(f"I couldn't {verb} {name}: {error.strerror}.") from None


def _read(file: Path) -> bytes:
    """It looks at what it has opened, since the name may come to mean something else."""
    try:
        descriptor = os.open(file, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    except FileNotFoundError:
        return b""
    try:
        found = os.fstat(descriptor)
        if not stat.S_ISREG(found.st_mode) or found.st_nlink > 1 or found.st_size > _LARGEST_FILE:
            raise EditRefused(f"I leave {file} alone: it is a link, a folder or too large.")
        return os.read(descriptor, found.st_size)
    finally:
        os.close(descriptor)


def _edited(verb: str, old: bytes, text: bytes) -> bytes:
    if verb != "replace":
        return (old if verb == "append" else b"") + text + b"\n"
    word, _, replacement = text.partition(b" ")
    if not word or word not in old:
        raise EditRefused(
            "I can't find that. Say `replace FILE WORD NEW`, with a word of the file."
        )
    return old.replace(word, replacement, 1)


def _put(file: Path, content: bytes) -> None:
    """A rename never writes through a link, even one that was put there just now."""
    with (draft := Path(f".{uuid4()}")).open("xb") as output:
        output.write(content)
    draft.replace(file)
