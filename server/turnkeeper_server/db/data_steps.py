"""The parts of migrations that SQL can't express. Each runs right after its format's script.

They work on stored documents as plain JSON, because the structs move on and a migration mustn't.
"""

import re
from collections.abc import Callable, Coroutine
from typing import Any

import msgspec

from turnkeeper_protocol.wire import JsonObject, encode
from turnkeeper_server.db.sql import Sql

_CRON_SPANS = (60, 24, 31, 12, 7)
_DAY_RANGES = {2: "1-31", 4: "0-7"}


async def _keep_cron_times(db: Sql) -> None:
    """Format 5 reads cron as crontab(5) does, and refuses a step that is wider than its field."""
    for table, key, part, fields in [
        ("tasks", "id", "chosen", ("cron", "deadline")),
        ("task_book", "only_row", "config", ("defaultDeadline",)),
    ]:
        for [row_id] in await db.rows(f"SELECT {key} FROM {table}"):
            [[stored]] = await db.rows(f"SELECT document FROM {table} WHERE {key} = ?", row_id)
            document = msgspec.json.decode(stored, type=JsonObject)
            old = document.get(part, {})
            new = old | {name: _same_times(old[name]) for name in fields if old.get(name)}
            if new != old:
                change = f"UPDATE {table} SET document = ? WHERE {key} = ?"
                await db.run(change, encode(document | {part: new}), row_id)


def _same_times(expression: str) -> str:
    if len(old := expression.split()) != len(_CRON_SPANS):
        return expression
    new = [_within(span, text) for span, text in zip(_CRON_SPANS, old, strict=True)]
    if all(old[index] not in ("*", "*/1") for index in _DAY_RANGES):
        # Either day field could match, which now takes two that don't start with a star.
        for index, whole_range in _DAY_RANGES.items():
            new[index] = re.sub(r"^\*", whole_range, new[index])
    return expression if new == old else " ".join(new)


def _within(span: int, field: str) -> str:
    """A step as wide as the field also gives only the first value."""
    return re.sub(r"(?<=/)\d+", lambda step: str(span) if int(step[0]) > span else step[0], field)


DATA_STEPS: dict[int, Callable[[Sql], Coroutine[Any, Any, None]]] = {5: _keep_cron_times}
