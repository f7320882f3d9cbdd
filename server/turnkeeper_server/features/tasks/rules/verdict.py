"""Reads whether an agent says that its task is complete or blocked, from its reply's last line."""

import re
from typing import Literal

_LINE_LENGTH = 2000
# Lines that only close a code block or draw a rule.
_NO_WORDS = re.compile(r"[\s`~*_=-]*")
# Headings, bullets, ticks, emphasis, brackets and emoji. Not a quotation, an empty box or a
# strike-through, with which the agent doesn't mean it.
_DRESS = r"(?:\[x\]|\d+[.)]|</?\w+>|(?!\[ \]|~~|>)[\W_])*?"
_MARKS = r"(?:[*_`\s\"'\u201c\u201d]|</?\w+>)*+"
_MARKER = re.compile(
    rf"{_DRESS}goal(?: status)?{_MARKS}(?P<sign>[:\uff1a=|\u2013\u2014-]?){_DRESS}"
    r"(?P<verdict>completed?|blocked)(?![^\W_]|-\w)(?P<rest>.*)",
    re.IGNORECASE,
)
# A remark is set off from the verdict, as the rest of a sentence isn't.
_REMARK = re.compile(rf"{_MARKS}(?:[^\w\s?/]|$)")
_DOUBT = re.compile(
    r"\?|\u274c|n['\u2019]t\b|^[\W_]*(?:no|false)[\W_]*$|\b(?:not|never|cannot|except|but|unless|apart"
    r"|however|although|though|pending|partial|partially|partly|mostly|almost|nearly|once|if|when"
    r"|until|yet|todo|remains?|goal|blocked|incomplete|unfinished)\b",
    re.IGNORECASE,
)


def verdict_of(reply: str) -> tuple[Literal["complete", "blocked", "neither"], str]:
    """Return the verdict, and the reason for a block. Doubt costs a round, so it counts as no."""
    lines = reversed(reply.split("\n"))
    last = next((each for each in lines if not _NO_WORDS.fullmatch(each)), "")
    if not (marker := _MARKER.match(last[:_LINE_LENGTH])):
        return "neither", ""
    rest = marker["rest"]
    if marker["verdict"].lower() == "blocked" and (marker["sign"] or _REMARK.match(rest)):
        return "blocked", rest.strip("*_`~ \t:.,\u2013\u2014-") or "no reason given"
    is_plain = _REMARK.match(rest) and not _DOUBT.search(rest)
    return ("complete", "") if is_plain else ("neither", "")
