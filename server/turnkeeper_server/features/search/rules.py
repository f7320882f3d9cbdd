"""Turns texts and queries into words, the same way for both databases, and cuts snippets."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterator

from turnkeeper_protocol.limits import KIB
from turnkeeper_protocol.wording import end_of, start_of

# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul, where no space need come between two words.
_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff"
    "\uac00-\ud7af\uf900-\ufaff\U00020000-\U0003ffff"
)
_SPACED_WORD = re.compile(f"[^\\W_{_UNSPACED}]{{1,64}}")
_UNSPACED_RUN = re.compile(f"[{_UNSPACED}]+")
_ACCENTS = re.compile("[\u0300-\u036f]")

_PIECE_CHARACTERS = 16 * KIB
_OVERLAP_CHARACTERS = 200
_QUERY_CHARACTERS = 1000
_TERMS = 16
# A shorter start would match too many words to be quick.
_SHORTEST_PREFIX = 3
_BEFORE_CHARACTERS, _AFTER_CHARACTERS = 60, 140


def pieces_of(text: str) -> Iterator[str]:
    """They overlap, so that no word is lost at a cut."""
    step = _PIECE_CHARACTERS - _OVERLAP_CHARACTERS
    for start in range(0, max(len(text) - _OVERLAP_CHARACTERS, 1), step):
        yield text[start : start + _PIECE_CHARACTERS]


def words_of(text: str) -> set[str]:
    """A script without spaces is indexed by each character together with the next."""
    words = set(_SPACED_WORD.findall(folded := _folded(text)))
    for run in _UNSPACED_RUN.findall(folded):
        words.update(run[at : at + 2] for at in range(len(run)))
    return words


def terms_of(query: str) -> list[tuple[str, bool]]:
    """Each word that a match must have, and whether one that starts with it will do."""
    folded = _folded(query[:_QUERY_CHARACTERS])
    terms = {word: len(word) >= _SHORTEST_PREFIX for word in _SPACED_WORD.findall(folded)}
    for run in _UNSPACED_RUN.findall(folded):
        terms |= {run[at : at + 2]: len(run) == 1 for at in range(max(len(run) - 1, 1))}
    return [*terms.items()][:_TERMS]


def snippet(text: str, query: str) -> str:
    """Around the query as it was typed, or else around its longest word."""
    folded, whole = _folded(text), _folded(query[:_QUERY_CHARACTERS]).strip()
    longest = max((word for word, _ in terms_of(query)), key=len)
    at = next((at for each in (whole, longest) if (at := _place_of(each, folded)) >= 0), 0)
    if len(folded) != len(text):
        at = bisect_left(range(len(text)), at, key=lambda length: len(_folded(text[:length])))
    before, after = end_of(text[:at], _BEFORE_CHARACTERS), start_of(text[at:], _AFTER_CHARACTERS)
    return " ".join(f"{before}{after}".split())


def _place_of(words: str, text: str) -> int:
    """Where they come, other than in the middle of a word."""
    at = text.find(words)
    while at > 0 and _SPACED_WORD.match(words) and _SPACED_WORD.match(text[at - 1]):
        at = text.find(words, at + 1)
    return at


def _folded(text: str) -> str:
    """Without case, accents, or the difference between a letter's wide and narrow forms."""
    if text.isascii():
        return text.lower()
    apart = unicodedata.normalize("NFKD", text).casefold()
    return unicodedata.normalize("NFC", _ACCENTS.sub("", apart))
