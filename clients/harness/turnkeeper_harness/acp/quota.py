"""What an agent has said of how much of its subscription is used."""

from collections.abc import Callable, Iterator
from datetime import datetime

import msgspec
from msgspec import Raw

from turnkeeper_harness.acp.reset_times import time_in_field
from turnkeeper_harness.agents.traits import AgentSpec
from turnkeeper_protocol.quotas import QuotaWindow
from turnkeeper_protocol.wire import JsonObject, dig, epoch_ms, timestamp

QUOTA_STATUS = "quota/status"
QUOTA_UPDATE = "quota/status_update"

_WINDOWS_KEPT = 16
_PERIODS = {"PT5H": "5 hours", "P1D": "day", "P7D": "week", "P1M": "month"}
_PERIODS_IN_META = {"five_hour": "PT5H", "seven_day": "P7D"}


class QuotaMeters:
    """The latest reading of each meter. `on_change` is called when one has moved noticeably."""

    def __init__(self, spec: AgentSpec) -> None:
        self.on_change: Callable[[], None] = lambda: None
        self._spec = spec
        self._windows: dict[str, QuotaWindow] = {}

    @property
    def windows(self) -> tuple[QuotaWindow, ...]:
        return (*self._windows.values(),)

    def resets_of_full(self, now: datetime) -> list[datetime]:
        full = (time_in_field(each.resets_at) for each in self.windows if each.used_percent >= 100)
        return [each for each in full if each and each > now]

    async def take_notification(self, _: Raw, status: JsonObject) -> None:
        self.note_status(status)

    def note_status(self, status: JsonObject) -> None:
        """From ACP's quota status. One without pools follows a change of account."""
        pools = _objects_in(status.get("pools"))
        self._note(self._windows if pools else {}, self._windows_in(pools))

    def note_update(self, update: JsonObject) -> None:
        if self._spec.quota_path and (found := dig(update, *self._spec.quota_path)):
            self._note(self._windows, _windows_in_meta(found))

    def _windows_in(self, pools: list[JsonObject]) -> Iterator[QuotaWindow]:
        for pool in pools:
            is_main = pool.get("poolId") == (self._spec.main_pool or pools[0].get("poolId"))
            prefix = "" if is_main else f"{pool.get('label') or pool.get('poolId')}: "
            for meter in _objects_in(pool.get("meters")):
                period = _PERIODS.get(str(meter.get("window")))
                name = period or meter.get("label") or meter.get("meterId")
                yield from _window(f"{prefix}{name}", _percent_of(meter), meter.get("resetsAt"))

    def _note(self, kept: dict[str, QuotaWindow], news: Iterator[QuotaWindow]) -> None:
        before = self._rounded()
        merged = kept | {each.name: each for each in news}
        self._windows = dict([*merged.items()][:_WINDOWS_KEPT])
        if self._rounded() != before:
            self.on_change()

    def _rounded(self) -> list[tuple[str, int, str]]:
        """To whole percents and minutes."""
        return [(it.name, int(it.used_percent), (it.resets_at or "")[:16]) for it in self.windows]


def _windows_in_meta(found: object) -> Iterator[QuotaWindow]:
    for key, period in _PERIODS_IN_META.items():
        if isinstance(share := dig(found, key, "utilization"), int | float):
            yield from _window(_PERIODS[period], round(share * 100, 1), dig(found, key, "resetsAt"))


def _percent_of(meter: JsonObject) -> object:
    match meter:
        case {"status": "exceeded"}:
            return 100
        case {"usedPercent": int(percent) | float(percent)}:
            return percent
        case {"used": int(used) | float(used), "limit": int(limit) | float(limit)} if limit > 0:
            return round(100 * used / limit, 1)
    return None


def _window(name: str, percent: object, reset: object) -> list[QuotaWindow]:
    """None if the server would refuse it, as it would the whole report for its sake."""
    moment = time_in_field(reset)
    resets_at = moment and timestamp(epoch_ms(moment))
    try:
        fields = {"name": name, "usedPercent": percent, "resetsAt": resets_at}
        return [msgspec.json.decode(msgspec.json.encode(fields), type=QuotaWindow)]
    except msgspec.ValidationError:
        return []


def _objects_in(listed: object) -> list[JsonObject]:
    return [each for each in listed if isinstance(each, dict)] if isinstance(listed, list) else []
