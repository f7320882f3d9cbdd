"""Five-field cron expressions, and the moments that they name in a time zone.

croniter finds the days. The grammar and the times of day are ours, because it accepts too much
(`R`, six fields, `9-9` as every value) and gets the nights when the clocks change wrong.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from functools import lru_cache
from typing import NamedTuple
from zoneinfo import ZoneInfo

from croniter import croniter

from turnkeeper_protocol.wire import epoch_ms

_NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
_TERM = re.compile(r"(?:\*|(?P<first>\w+)(?:-(?P<last>\w+))?)(?:/(?P<step>[0-9]{1,9}))?", re.ASCII)
_LONGEST_MONTH = (31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31)
_MINUTE = timedelta(minutes=1)


class CronError(ValueError):
    """Its message says what is wrong with the expression."""


class _Field(NamedTuple):
    name: str
    low: int
    high: int
    names: tuple[str, ...] = ()

    @property
    def span(self) -> int:
        return len(self.names) or self.high - self.low + 1


_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WEEKDAY = _Field("day of week", 0, 7, ("sun", "mon", "tue", "wed", "thu", "fri", "sat"))
_FIELDS = (
    _Field("minute", 0, 59),
    _Field("hour", 0, 23),
    _Field("day of month", 1, 31),
    _Field("month", 1, 12, _MONTHS),
    _WEEKDAY,
)


@dataclass(frozen=True)
class Cron:
    minutes_of_day: tuple[int, ...]
    # An expression for croniter, for midnight of each day.
    days: str
    either_day_field: bool
    follows_the_clock: bool

    def times_after(self, after: int, zone: ZoneInfo) -> Iterator[int]:
        for moments in self.by_day(after, zone):
            yield from moments

    def next_after(self, after: int, zone: ZoneInfo) -> int:
        return next(self.times_after(after, zone))

    def by_day(self, after: int, zone: ZoneInfo) -> Iterator[list[int]]:
        """The moments later than `after`, a day at a time, so that many can be counted quickly."""
        # From the day before: a time that the clocks skip may be moved past midnight.
        start = datetime.fromtimestamp(after // 1000, zone).date() - timedelta(days=1)
        days = croniter(
            self.days, datetime.combine(start, time.min) - _MINUTE, day_or=self.either_day_field
        )
        for midnight in days.all_next(datetime):
            if moments := [
                each for each in self._moments_on(midnight.date(), zone) if each > after
            ]:
                after = moments[-1]
                yield moments

    def _moments_on(self, day: date, zone: ZoneInfo) -> list[int]:
        midnight = datetime.combine(day, time.min, zone)
        ends = (midnight, datetime.combine(day, time.max, zone))
        if len({end.replace(fold=fold).utcoffset() for end in ends for fold in (0, 1)}) == 1:
            start = epoch_ms(midnight)
            return [start + minute * 60_000 for minute in self.minutes_of_day]
        walls = (midnight + minute * _MINUTE for minute in self.minutes_of_day)
        return sorted({moment for wall in walls for moment in self._moments_at(wall)})

    def _moments_at(self, wall: datetime) -> list[int]:
        if self.follows_the_clock:
            return _occurrences(wall)
        while not (occurrences := _occurrences(wall)):
            wall += _MINUTE
        return occurrences[:1]


def _occurrences(wall: datetime) -> list[int]:
    """None if the clocks skip this time of day, and two if they repeat it."""
    first, second = (epoch_ms(wall.replace(fold=fold)) for fold in (0, 1))
    return [] if first > second else sorted({first, second})


@lru_cache(maxsize=1024)
def parse(expression: str) -> Cron:
    text = expression.strip().lower()
    texts = _NICKNAMES.get(text, text).split()
    if len(texts) != len(_FIELDS):
        raise CronError(
            "it must be a cron expression, which has five fields (minute, hour, day of month, "
            f"month, day of week) and not {len(texts)}, or one of {', '.join(_NICKNAMES)}"
        )
    minutes, hours, days, months, weekdays = map(_values, texts, _FIELDS)
    # As crontab(5) has it: a day must match both fields if either starts with `*`.
    either = not (texts[2].startswith("*") or texts[4].startswith("*"))
    if not either and days[0] > max(_LONGEST_MONTH[each - 1] for each in months):
        raise CronError(f"it can never fire, since none of its months has a day {days[0]}")
    midnights = (
        f"0 0 {_listed(days)} {_listed(months)} {_listed(sorted({d % 7 for d in weekdays}))}"
    )
    minutes_of_day = tuple(hour * 60 + minute for hour in hours for minute in minutes)
    return Cron(minutes_of_day, midnights, either, follows_the_clock=texts[1].startswith("*"))


def _values(text: str, field: _Field) -> list[int]:
    values: set[int] = set()
    for term in text.split(","):
        if not (parts := _TERM.fullmatch(term)) or int(parts["step"] or 1) == 0:
            raise CronError(f"{term!r} is no value, range or step of the {field.name}")
        if int(parts["step"] or 1) > field.span:
            raise CronError(
                f"the step in {term!r} is wider than the {field.name}, which starts again after "
                f"{field.span}. Use the next larger field, or list the times"
            )
        first = _number(parts["first"], field) if parts["first"] else field.low
        last = first if parts["first"] and not parts["step"] else field.high
        if parts["last"]:
            last = _number(parts["last"], field)
            if field is _WEEKDAY and first > last == 0:
                last = 7  # As in `mon-sun`.
        if first > last:
            raise CronError(f"the {field.name} range {term!r} runs backwards")
        values.update(range(first, last + 1, int(parts["step"] or 1)))
    return sorted(values)


def _number(word: str, field: _Field) -> int:
    if word in field.names:
        return field.low + field.names.index(word)
    if word.isdigit() and field.low <= int(word) <= field.high:
        return int(word)
    names = f" or one of {', '.join(field.names)}" if field.names else ""
    raise CronError(
        f"the {field.name} must be from {field.low} to {field.high}{names}, not {word!r}"
    )


def _listed(values: list[int]) -> str:
    return ",".join(map(str, values))
