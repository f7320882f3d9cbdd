"""The lists of files that a run keeps. They are short, since a task shows many runs at once."""

from collections.abc import Callable
from typing import TypeVar

from turnkeeper_protocol.changes import Changes
from turnkeeper_protocol.limits import KIB
from turnkeeper_protocol.wire import encode

T = TypeVar("T")

_ITEMS = 20
_BYTES = 4 * KIB


def brief_changes(changes: Changes) -> Changes:
    return _longest_that_fits(changes.cut)


def brief_paths(paths: tuple[str, ...]) -> tuple[str, ...]:
    return _longest_that_fits(lambda length: paths[:length])


def _longest_that_fits(cut: Callable[[int], T]) -> T:
    cuts = map(cut, range(_ITEMS, 0, -1))
    return next((each for each in cuts if len(encode(each)) <= _BYTES), cut(0))
