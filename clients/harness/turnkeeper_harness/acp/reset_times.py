"""Reads when a usage limit resets, from an agent's field or from its error's words."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_SECONDS_IN = {"d": 86_400, "h": 3600, "m": 60, "s": 1}
# A time that has only just passed is a difference of clocks, and doesn't mean tomorrow.
_CLOCK_SKEW = timedelta(minutes=10)

_LEAD = r"\b(?:resets?|try again|retry)"
_AMOUNT = re.compile(
    r"(\d{1,6}(?:\.\d+)?) ?(d(?:ays?)?|h(?:ours?|rs?)?|m(?:inutes?|ins?)?|s(?:econds?|ecs?)?)"
    r"(?![a-z])",
    re.IGNORECASE,
)
_DELAY = re.compile(rf"{_LEAD} (?:in|after) (?:{_AMOUNT.pattern},? ?(?:and )?)+", re.IGNORECASE)
_CLOCK = re.compile(
    rf"{_LEAD} (?:at |on |after )?"
    rf"(?:(?P<month_name>{'|'.join(_MONTHS)})[a-z]* (?P<day_of_name>\d\d?)(?:st|nd|rd|th)?,? "
    r"(?:\d{4},? )?(?:at )?|(?:\d{4}-)?(?P<month>\d\d)-(?P<day>\d\d)[ T])?"
    r"(?P<hour>\d\d?)(?=:\d\d| ?[ap]m)(?::(?P<minute>\d\d)(?::(?P<second>\d\d)(?:\.\d+)?)?)?"
    r"(?: ?(?P<half>[ap])m)?"
    r"(?: ?\(?(?:(?:UTC|GMT)?(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>\d\d)?"
    r"|(?P<zone>(?-i:[A-Z][a-z]+(?:/[\w+-]+)+|(?![AP]M)[A-Z]{2,4}|Z))\b))?",
    re.IGNORECASE,
)


def time_in_field(value: object) -> datetime | None:
    """RFC 3339, or seconds since 1970."""
    with suppress(ValueError, OverflowError, OSError):
        if isinstance(value, str) and (moment := datetime.fromisoformat(value)).tzinfo:
            return moment.astimezone(UTC)
        if isinstance(value, int | float):
            return datetime.fromtimestamp(value, UTC)
    return None


def time_in_words(text: str, now: datetime, own_zone: str | None = None) -> datetime | None:
    """A time without a zone is in `own_zone`, by default this machine's. In doubt it is None."""
    if delay := _DELAY.search(text):
        amounts = _AMOUNT.findall(delay[0])
        seconds = sum(float(number) * _SECONDS_IN[unit[0].lower()] for number, unit in amounts)
        with suppress(OverflowError):
            return now + timedelta(seconds=seconds)
    if clock := _CLOCK.search(text):
        with suppress(ValueError, OSError, ZoneInfoNotFoundError):
            return _next_such_time(clock, now, _zone_of(clock, own_zone))
    return None


def _zone_of(clock: re.Match[str], own_zone: str | None) -> tzinfo | None:
    if clock["sign"]:
        offset = timedelta(hours=int(clock["hours"]), minutes=int(clock["minutes"] or 0))
        return timezone(-offset if clock["sign"] == "-" else offset)
    name = clock["zone"] or own_zone
    return UTC if name in ("Z", "UTC", "GMT") else ZoneInfo(name) if name else None


def _next_such_time(clock: re.Match[str], now: datetime, zone: tzinfo | None) -> datetime | None:
    hour = int(clock["hour"])
    if clock["half"]:
        hour = hour % 12 + 12 * (clock["half"].lower() == "p")
    minute, second = int(clock["minute"] or 0), int(clock["second"] or 0)
    today = now.astimezone(zone).replace(
        hour=hour, minute=minute, second=second, microsecond=0, tzinfo=zone
    )
    days = [today + timedelta(days=each) for each in (-1, 0, 1)]
    if day := clock["day"] or clock["day_of_name"]:
        month = int(clock["month"] or _MONTHS.index(clock["month_name"].lower()) + 1)
        year = today.year + (today.month - month > 6)
        days = [today.replace(year=year, month=month, day=int(day))]
    # Agents cut the seconds off, so the limit may hold until that minute is over.
    margin = timedelta(minutes=0 if clock["second"] else 1)
    moments = (each.astimezone(UTC) + margin for each in days)
    return next((each for each in moments if each > now - _CLOCK_SKEW), None)
