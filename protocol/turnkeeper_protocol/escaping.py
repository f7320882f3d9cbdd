"""Spells out the characters with which a user's or an agent's text could drive a terminal."""

import re

from turnkeeper_protocol.wire import encode

# Control characters other than tab and newline, and those that reorder the text around them.
_CONTROLS = "\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069"
_UNSAFE = re.compile(f"[{_CONTROLS}]")
_UNSAFE_IN_JSON = re.compile("[\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
# Prose needs the marks of direction and the separators, but in code they would mislead.
_UNSAFE_IN_CODE = re.compile(f"[{_CONTROLS}\u061c\u200e\u200f\u2028\u2029]")


def escaped(text: str) -> str:
    return _UNSAFE.sub(_spelled, text.replace("\r\n", "\n"))


def escaped_code(text: str) -> str:
    """Nothing is left out, not even the carriage return at a line's end."""
    return _UNSAFE_IN_CODE.sub(_spelled, text)


def literal(name: str) -> str:
    """A file's name in full, on one line."""
    return escaped_code(name).replace("\n", "\\n").replace("\t", "\\t")


def escaped_json(value: object) -> str:
    """On one line. It decodes to exactly the value."""
    return _UNSAFE_IN_JSON.sub(lambda found: f"\\u{ord(found[0]):04x}", encode(value).decode())


def _spelled(found: re.Match[str]) -> str:
    return ascii(found[0])[1:-1]
