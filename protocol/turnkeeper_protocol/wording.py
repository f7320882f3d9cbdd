"""For text that people read: a count with its noun, and a text cut short between words."""

import re

# Past this it is no word, or a script that has no spaces.
_WORD_AT_START = re.compile(r"\A\S{0,40}\s+")


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def end_of(text: str, characters: int) -> str:
    if len(text) <= characters:
        return text
    tail = text[-characters:]
    return "…" + (_WORD_AT_START.sub("", tail) if _WORD_AT_START.match(tail) else tail[1:])


def first_words(text: str, characters: int) -> str:
    """On one line, however the text is laid out."""
    return start_of(" ".join(text[: 20 * characters].split()), characters)


def start_of(text: str, characters: int) -> str:
    return text if len(text) <= characters else end_of(text[characters::-1], characters)[::-1]
