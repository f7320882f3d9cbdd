"""What every wire struct shares: naming, ids and timestamps."""

import re
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import Annotated, Any

import msgspec
from msgspec import Meta

_UUID = r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
_match_uuid = re.compile(_UUID).fullmatch
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)

Uuid = Annotated[str, Meta(pattern=f"^{_UUID}$", max_length=36)]
Id = Annotated[str, Meta(max_length=200)]
# The lookahead is `$` without Python's allowance for a final newline.
Name = Annotated[str, Meta(pattern=r"^[^\x00-\x1f\x7f-\x9f]+(?![\s\S])", max_length=200)]
FolderPath = Annotated[str, Meta(pattern=r"^[^\x00]+$", max_length=4096)]
Timestamp = Annotated[str, Meta(extra_json_schema={"format": "date-time"})]
Count = Annotated[int, Meta(ge=0, le=2**53 - 1)]
JsonObject = dict[str, Any]

encode = msgspec.json.Encoder().encode


class Wire(msgspec.Struct, rename="camel", omit_defaults=True):
    """A struct whose unknown fields are ignored, so that a newer peer may add some."""


class Params(Wire, forbid_unknown_fields=True):
    """A call's params, where an unknown field is a mistake worth reporting."""


class Empty(Wire):
    """A result with nothing to say."""


class NoParams(Params):
    """Params of a method that takes none."""


class SessionParams(Params):
    """Params that name a session."""

    agent_session_id: Id

    def __post_init__(self) -> None:
        self.agent_session_id = self.agent_session_id.lower()


class ActionParams(SessionParams):
    """Params that name one action of a session."""

    action_id: Id
    """The action's id."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self.action_id = self.action_id.lower()


def dig(value: Any, *path: str) -> Any:
    """A nested field of JSON whose shape can't be trusted, or None."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def as_uuid(value: object) -> str | None:
    """The lower-case form of a UUID, or None for anything else."""
    return value.lower() if isinstance(value, str) and _match_uuid(value) else None


@lru_cache(maxsize=64)
def timestamp(epoch_ms: int) -> str:
    """RFC 3339 in UTC with exactly three decimals, which msgspec's own format doesn't give."""
    moment = _EPOCH + epoch_ms * _MILLISECOND
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def epoch_ms(moment: datetime) -> int:
    return (moment - _EPOCH) // _MILLISECOND
