"""What a target holds, when that becomes a message, and what an attempt does to it."""

from collections.abc import Collection
from zoneinfo import ZoneInfo

from msgspec.structs import replace

from turnkeeper_server.features.notifications.model.deliveries import TRIED_FOR_MS, pause_after
from turnkeeper_server.features.notifications.model.targets import Item, Target, Wait
from turnkeeper_server.features.tasks.rules import cron

LONG_WAIT_MS = 10 * 60_000

_ITEMS = 200
_WAITS_REMEMBERED = 50
_RECONNECT_MS = 60_000
_BURST_MS = 60_000
_BETWEEN_MESSAGES_MS = 30_000
_LONGEST_PAUSE_MS = 10 * 60_000


def add(target: Target, item: Item, now: int) -> Target:
    """A question waits for its delay, and other news for the rest of its burst."""
    if item.event == "question":
        return _keep(target, item, now + target.delay_ms, now + target.delay_ms)
    return _keep(target, item, now, now + _BURST_MS)


def add_wait(target: Target, wait: Wait, since: int, now: int) -> Target:
    """It is told of once, however many join it, unless its end moves far back."""
    key = f"wait\n{wait.harness}\n{wait.agent}\n{wait.epoch}"
    told_until = target.told.get(key, 0)
    is_long = wait.is_known and wait.until > max(now, told_until) + LONG_WAIT_MS
    if now < told_until + LONG_WAIT_MS and not is_long:
        return _remember(target, key, max(wait.until, told_until))
    due_at = now if is_long else since + LONG_WAIT_MS
    return _keep(target, Item(key=key, event="attention", wait=wait), due_at, due_at)


def withdraw(target: Target, keys: Collection[str]) -> Target:
    left = tuple(each for each in target.pending if each.key not in keys)
    return replace(target, pending=left, overflow=target.overflow if left else 0)


def with_time_to_reconnect(target: Target, awake_since: int) -> Target:
    """Every harness is offline when the server has just started, which is no news."""

    def put_off(item: Item) -> Item:
        if not item.wait or item.wait.agent is not None:
            return item
        due_at = max(item.due_at, awake_since + _RECONNECT_MS)
        return replace(item, ripe_at=due_at, due_at=due_at)

    return replace(target, pending=tuple(map(put_off, target.pending)))


def with_next_digest(target: Target, now: int) -> Target:
    if "digest" not in target.events:
        return target
    hour, minute = map(int, target.digest_at.split(":"))
    daily = cron.parse(f"{minute} {hour} * * *")
    return replace(target, next_digest_at=daily.next_after(now, ZoneInfo(target.timezone)))


def with_digest_if_due(target: Target, now: int) -> Target:
    """Days that the server slept through make one digest."""
    if target.next_digest_at is None or now < target.next_digest_at:
        return target
    return with_next_digest(_keep(target, Item(key="digest", event="digest"), now, now), now)


def ripe_items(target: Target, now: int) -> list[Item]:
    """The digest goes by itself, so that it crowds nothing out."""
    ripe = [each for each in target.pending if each.ripe_at <= now]
    return [each for each in ripe if each.event == "digest"] or ripe


def after_a_message(target: Target, items: list[Item], overflow: int, now: int) -> Target:
    for item in items:
        target = _remember(target, item.key, item.wait.until) if item.wait else target
    sent = {(each.key, each.version) for each in items}
    done = [each.key for each in target.pending if (each.key, each.version) in sent]
    return replace(
        mended(withdraw(target, done), now),
        overflow=max(target.overflow - overflow, 0),
        quiet_until=now + _BETWEEN_MESSAGES_MS,
    )


def after_a_failure(target: Target, error: str, now: int) -> Target:
    too_old = [each.key for each in target.pending if each.due_at + TRIED_FOR_MS <= now]
    return replace(
        withdraw(target, too_old),
        error=error,
        failures=target.failures + 1,
        failing_since=target.failing_since or now,
        quiet_until=now + min(pause_after(target.failures), _LONGEST_PAUSE_MS),
    )


def mended(target: Target, now: int) -> Target:
    """The service has taken a message."""
    if target.paused:
        target = with_next_digest(replace(target, paused=False), now)
    return replace(target, last_sent_at=now, failures=0, failing_since=None, error=None)


def paused(target: Target) -> Target:
    """What it held may have been sent since the backup was made."""
    return replace(target, paused=True, pending=(), overflow=0, quiet_until=0)


def _keep(target: Target, item: Item, ripe_at: int, due_at: int) -> Target:
    if item.event not in target.events or target.paused:
        return target
    if old := next((each for each in target.pending if each.key == item.key), None):
        # Or something that keeps happening would be put off for ever.
        ripe_at, due_at = min(ripe_at, old.ripe_at), min(due_at, old.due_at)
    elif len(target.pending) >= _ITEMS and item.event != "digest":
        return replace(target, overflow=target.overflow + 1)
    timed = replace(item, ripe_at=ripe_at, due_at=due_at)
    return replace(target, pending=(*withdraw(target, [item.key]).pending, timed))


def _remember(target: Target, key: str, until: int) -> Target:
    others = [each for each in target.told.items() if each[0] != key]
    return replace(target, told=dict([*others, (key, until)][-_WAITS_REMEMBERED:]))
