"""Reads whether an agent says that its task is complete or blocked, from its reply's last line.

A wrong "complete" ends unfinished work as done, and a missed one only costs a round. So whatever
is unclear counts as no verdict.
"""

import re
from typing import Literal

_LINE_LENGTH = 2000
_COLOURS = re.compile(r"\x1b\[[\d;]*m")
# A cross, an empty box, an hourglass, a strike-through and their like take a verdict back.
_NO = r"(?:[❌❎✗✘☐⏳⌛⛔🚧🚫]|\[ \]|~~|<(?:del|s)>)"
# Such as a line that closes a code block, draws a rule or is only an emoji.
_NO_WORDS = re.compile(rf"(?:</\w+>|~~~+|(?!{_NO})[\W_])*+")
# Headings, bullets, ticks, emphasis, brackets and emoji.
_DRESS = rf"(?:(?!{_NO})(?:\[x\]|\d+[.)]|</?\w+>|[\W_]))*+"
_MARKS = r"(?:[*_`\s\"'\u201c\u201d]|</?\w+>)*+"
_MARKER = re.compile(
    rf"(?:{_DRESS}(?:result|status|verdict){_MARKS}:)?{_DRESS}(?P<goal>goal)(?: status)?{_MARKS}"
    rf"(?P<sign>[:\uff1a=|\u2013\u2014-]?)(?!!=){_DRESS}"
    r"(?P<verdict>completed?(?: successfully)?|blocked)(?![^\W_]|-\w)(?P<rest>.*)",
    re.IGNORECASE,
)
_EARLIER_SENTENCES = re.compile(r".*\w[.!]\s*+(?=[*_]*+GOAL\W)")
_MENTION = re.compile(r"[`\"\u201d].*[^\W\d_]|[\W_]*\?")
# A remark is set off from the verdict, as the rest of a sentence isn't.
_REMARK = re.compile(rf"{_MARKS}(?:$|[^\w\s/&+=#\[.]|[.#](?!\w))")
_CAUSE = re.compile(r"\s+(?:by|on|because|due|since|until|no|waiting|missing|needs?)\b")

_CONTRAST = re.compile(
    rf"{_NO}|\?|\b(?:except|but|unless|however|although|though|still|yet|assuming|provided"
    r"|apart from|other than|goal)\b|(?:^|[,;(])[\W_]*(?:once|if|when|until|after)\b",
    re.IGNORECASE,
)
_BAD_NEWS = re.compile(
    r"n['\u2019]t\b|^[\W_]*no[\W_]*$|\b(?:not|never|cannot|false|fail\w*|broken|pending|todo"
    r"|partial\w*|partly|mostly|almost|nearly|remain\w*|blocked|incomplete|unfinished|untested"
    r"|in progress|retrying)\b",
    re.IGNORECASE,
)
# Bad news that is denied, or that names what the agent has mended.
_GOOD_NEWS = re.compile(
    r"\b(?:0|zero|no|nothing|without)(?: \w+){0,2} (?:fail|pending|remain|broken)\w*"
    r"|(?:n['\u2019]t|\bnot) (?:need|require)"
    r"|\b(?:fixed|resolved|removed|repaired|replaced|added|handled)\b[^,;.(]*",
    re.IGNORECASE,
)
_FRACTION = re.compile(r"\b(\d{1,9})(?:/| of )(\d{1,9})\b")


def verdict_of(reply: str) -> tuple[Literal["complete", "blocked", "neither"], str]:
    """Return the verdict, and the reason for a block."""
    lines = (_COLOURS.sub("", each) for each in reversed(reply.split("\n")))
    last = next((each for each in lines if not _NO_WORDS.fullmatch(each)), "")[:_LINE_LENGTH]
    earlier = _EARLIER_SENTENCES.match(last)
    marker = _MARKER.match(last) or (earlier and _MARKER.match(last, earlier.end()))
    if not marker or _MENTION.match(rest := marker["rest"]):
        return "neither", ""
    # "Goal: complete, test and ship it" restates a task, where the marker would be in capitals.
    may_be_a_sentence = marker["goal"] == "Goal"
    is_set_off = _REMARK.match(rest) and not (may_be_a_sentence and rest.startswith(","))
    if marker["verdict"].lower() != "blocked":
        return ("complete", "") if is_set_off and not _casts_doubt(rest) else ("neither", "")
    if is_set_off or (marker["sign"] and (_CAUSE.match(rest) or not may_be_a_sentence)):
        return "blocked", rest.strip("*_`~ \t\r:.,\u2013\u2014-") or "no reason given"
    return "neither", ""


def _casts_doubt(remark: str) -> bool:
    is_partial = any(int(done) < int(of) for done, of in _FRACTION.findall(remark))
    return bool(
        is_partial or _CONTRAST.search(remark) or _BAD_NEWS.search(_GOOD_NEWS.sub("", remark))
    )
