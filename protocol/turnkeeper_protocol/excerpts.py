"""Shortens a text between words, and shows where with an ellipsis."""

import re

# Past this it is no word, or a script that has no spaces.
_WORD_AT_START = re.compile(r"\A\S{0,40}\s+")


def end_of(text: str, characters: int) -> str:
    if len(text) <= characters:
        return text
    tail = text[-characters:]
    return "…" + (_WORD_AT_START.sub("", tail) if _WORD_AT_START.match(tail) else tail[1:])


def start_of(text: str, characters: int) -> str:
    return text if len(text) <= characters else end_of(text[characters::-1], characters)[::-1]
