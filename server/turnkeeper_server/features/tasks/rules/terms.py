"""From the fields that people set, and the defaults, to the terms that a task runs on."""

import re
from functools import cache
from typing import Any, TypeVar
from zoneinfo import ZoneInfo, available_timezones

from msgspec import UNSET, Struct
from msgspec.structs import asdict

from turnkeeper_protocol.errors import Reason, refusal
from turnkeeper_protocol.tasks import Config, ConfigFields, TaskTerms
from turnkeeper_server.features.tasks.model import Task
from turnkeeper_server.features.tasks.rules import cron

S = TypeVar("S", bound=Struct)

_DATE = re.compile(r"\s*\d{4}-\d")
_FOLLOW_THE_CONFIG = {
    "priority": 5,
    "max_goal_rounds": 40,
    "max_blocked_resumes": 3,
    "auto_archive": False,
    "stall_threshold": 10,
    "unknown_threshold": 3,
    "max_attempts": 3,
}
_CONFIG_DEFAULTS: dict[str, Any] = {"max_concurrent": 2, **_FOLLOW_THE_CONFIG}
_TASK_DEFAULTS: dict[str, Any] = {
    "missed": "once",
    "isolation": "none",
    "timeout_ms": 90 * 60_000,
    "question_timeout_ms": 10 * 60_000,
}


def set_fields(fields: Struct) -> dict[str, Any]:
    given = asdict(fields).items()
    return {name: value for name, value in given if value is not UNSET and value is not None}


def patched(old: S, patch: Struct) -> S:
    """Absent fields stay as they are, and null clears one."""
    given = {name: getattr(patch, name) for name in old.__struct_fields__}
    merged = set_fields(old) | {name: value for name, value in given.items() if value is not UNSET}
    return type(old)(**{name: value for name, value in merged.items() if value is not None})


def config_of(chosen: ConfigFields) -> Config:
    return Config(**_CONFIG_DEFAULTS | set_fields(chosen))


def terms_of(task: Task, config: Config) -> TaskTerms:
    defaults = {name: getattr(config, name) for name in _FOLLOW_THE_CONFIG}
    defaults["deadline"] = config.default_deadline
    fixed = {
        name: getattr(task, name) for name in ("harness", "workspace", "permissions", "timezone")
    }
    return TaskTerms(**_TASK_DEFAULTS | defaults | set_fields(task.chosen) | fixed)


def checked_cron(field: str, expression: str) -> cron.Cron:
    try:
        return cron.parse(expression)
    except cron.CronError as error:
        is_a_time = field == "cron" and _DATE.match(expression)
        why = "that is a single time, which goes in `schedule`" if is_a_time else error
        raise refusal(Reason.INVALID_PARAMS, f"`{field}` {expression!r}: {why}") from None


def checked_zone(name: str) -> ZoneInfo:
    """In any letter case."""
    if (exact := _zone_names().get(name.casefold())) is None:
        message = f"`timezone` {name!r} is unknown; give an IANA name such as Europe/Paris"
        raise refusal(Reason.INVALID_PARAMS, message)
    return ZoneInfo(exact)


@cache
def _zone_names() -> dict[str, str]:
    return {name.casefold(): name for name in available_timezones()}
