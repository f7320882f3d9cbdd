"""Times as people type them: 45m, 03:00, or a date."""

import re
from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import click

_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days"}


def span_of(text: str) -> timedelta | None:
    span = re.fullmatch(r"(\d{1,4})([smhd])", text)
    return timedelta(**{_UNITS[span[2]]: int(span[1])}) if span else None


def milliseconds(_: click.Context, __: click.Parameter, text: str | None) -> int | None:
    if text is None:
        return None
    if span := span_of(text):
        return span // timedelta(milliseconds=1)
    raise click.BadParameter("use a length such as 90s, 45m or 2h")


def future(_: click.Context, __: click.Parameter, text: str | None) -> datetime | None:
    return None if text is None else future_in(text, None)


def future_in(text: str, zone_name: str | None) -> datetime:
    """Without a zone's name, in this machine's."""
    try:
        moment = _moment(text, +1, ZoneInfo(zone_name) if zone_name else None)
    except (ZoneInfoNotFoundError, ValueError):
        raise click.BadParameter(f"{zone_name!r} is not a time zone") from None
    if moment <= datetime.now(UTC):
        raise click.BadParameter(f"{text} has already passed")
    return moment


def past(_: click.Context, __: click.Parameter, text: str | None) -> datetime | None:
    return None if text is None else _moment(text, -1, None)


def _moment(text: str, direction: int, zone: ZoneInfo | None) -> datetime:
    """A span counts from now, and a time of day is the nearest in that direction."""
    now = datetime.now(UTC)
    try:
        if (span := span_of(text)) is not None:
            return now + direction * span
        if clock := re.fullmatch(r"(\d{1,2}):(\d\d)", text):
            wall = time(int(clock[1]), int(clock[2]), tzinfo=zone)
            today = datetime.combine(now.astimezone(zone).date(), wall)
            wrong_side = (today.astimezone() <= now) == (direction > 0)
            return (today + timedelta(days=direction * wrong_side)).astimezone()
        moment = datetime.fromisoformat(text)
        return moment.replace(tzinfo=moment.tzinfo or zone).astimezone()
    except (ValueError, OverflowError):
        raise click.BadParameter("use 45m, 2h, 03:00 or 2027-01-05T08:00") from None
