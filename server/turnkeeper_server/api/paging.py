"""Cursors for lists that go from new to old."""

import re

from turnkeeper_protocol.errors import Reason, refusal
from turnkeeper_server.db.sql import NEWEST, Position

_CURSOR = re.compile(r"([0-9]{1,15})/(.+)")


def position_of(cursor: str | None) -> Position:
    if cursor is None:
        return NEWEST
    if match := _CURSOR.fullmatch(cursor):
        return int(match[1]), match[2]
    raise refusal(Reason.INVALID_PARAMS, "`cursor` must be the `nextCursor` of an earlier page")


def next_cursor(page: list[Position], limit: int) -> str | None:
    return "{}/{}".format(*page[-1]) if len(page) == limit else None
