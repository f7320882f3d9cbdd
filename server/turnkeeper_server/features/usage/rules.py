"""Finds usage in what has happened to a session, and the day that a moment is in. Pure."""

from collections.abc import Iterator
from datetime import datetime, time, timedelta
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from turnkeeper_protocol.wire import epoch_ms
from turnkeeper_server.features.sessions.model import Session, Turn
from turnkeeper_server.features.sessions.rules import events
from turnkeeper_server.features.usage.model import TurnUsage


class Day(NamedTuple):
    """A day on the calendar of some zone. It isn't always 24 hours long."""

    date: str
    start: int
    end: int


def day_of(moment: int, zone: ZoneInfo) -> Day:
    date = datetime.fromtimestamp(moment // 1000, zone).date()
    start, end = (datetime.combine(each, time(), zone) for each in (date, date + timedelta(days=1)))
    # Where clocks once went back across midnight, the date's last minutes came after its end.
    return Day(date.isoformat(), epoch_ms(start), max(epoch_ms(end), moment + 1))


def usage_in(
    before: Session, after: Session | None, happened: list[events.Event], now: int
) -> Iterator[TurnUsage]:
    turn = before.turn
    if after is None and turn and turn.delivered:
        yield _ending(before, turn, now)
    for event in happened:
        match event:
            case events.Spent(usd, str(action_id)) if usd or _knows_it_is_free(before):
                yield _usage(before, action_id, now, cost_usd=usd)
            case events.Counted(tokens, action_id):
                yield _usage(before, action_id, now, tokens=tokens)
            case events.Settled(entry, outcome) if turn and entry.action_id == turn.action_id:
                kinds = {*map(type, happened)}
                reached_the_agent = turn.delivered or events.Started in kinds
                has_reported = (
                    events.Counted in kinds or (turn.cost_usd, turn.tokens) != (None,) * 2
                )
                # One usage limit can turn dozens of tries away.
                if reached_the_agent and (has_reported or not outcome.continued_by):
                    yield _ending(before, turn, now)


def _knows_it_is_free(session: Session) -> bool:
    """A total repeated between turns says nothing, and one of 0 may mean an unknown price."""
    return bool(session.turn and session.turn.delivered and session.reported_cost_usd)


def _ending(session: Session, turn: Turn, now: int) -> TurnUsage:
    return _usage(session, turn.action_id, now, turns=1, duration_ms=max(now - turn.started_at, 0))


def _usage(session: Session, action_id: str, now: int, **amounts: Any) -> TurnUsage:
    entry, run = session.entries.get(action_id), session.run
    return TurnUsage(
        action_id=action_id,
        session_id=session.id,
        run_id=run.id if run and action_id == session.round_id else None,
        person=(entry and (entry.actor.user or entry.actor.bot)) or session.owner,
        owner=session.owner,
        task=run.task_key if run else None,
        workspace=session.workspace,
        agent=session.agent_preset,
        used_at=now,
        **amounts,
    )
