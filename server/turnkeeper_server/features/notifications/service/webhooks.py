"""Stores a webhook in the same commit as the change that it tells of."""

import html
from collections.abc import Iterator
from functools import partial
from typing import Any

from msgspec.structs import replace
from uuid_utils import uuid7

from turnkeeper_protocol.console import run_link, session_link
from turnkeeper_protocol.questions import question_title
from turnkeeper_protocol.webhooks import RunEnded, SessionNews
from turnkeeper_protocol.wire import encode, timestamp
from turnkeeper_server.engine.transaction import Transaction
from turnkeeper_server.features.access.store.secrets import SecretStore
from turnkeeper_server.features.notifications.model.deliveries import GLOBAL, DeliveryRecord
from turnkeeper_server.features.notifications.rules.wording import one_quiet_line, without_markdown
from turnkeeper_server.features.notifications.service.address_guard import parse_url
from turnkeeper_server.features.notifications.store.deliveries import DeliveryStore
from turnkeeper_server.features.sessions.model import Session
from turnkeeper_server.features.sessions.rules import events
from turnkeeper_server.features.tasks.model import Run
from turnkeeper_server.features.tasks.store.tasks import TaskStore

_TEXT_LENGTH = 400
_DISCORD_LENGTH = 2000


class WebhookService:
    """Observes sessions and runs, and words what people should hear of them."""

    def __init__(self, public_url: str | None) -> None:
        self._public_url = public_url

    async def run_ended(self, tx: Transaction, run: Run) -> None:
        assert run.result, "only for a run that has ended"
        event_type: Any = f"task.{run.result}"
        landing = run.landing
        unlanded = landing and landing.reason and f"not landed: {landing.reason}"
        landed = landing and landing.state == "landed" and f"landed in {landing.into}"
        why = run.error or unlanded or run.warning or landed
        event = RunEnded(
            type=event_type,
            text=f"Task {run.key}: {run.result}{f' ({why})' if why else ''}",
            warning=run.warning,
            changes=run.changes,
            landing=landing,
            review=run.review,
            key=run.key,
            status=run.result,
            result=run.result,
            error=run.error,
            attempts=run.attempts,
            blocked_resumes=run.blocked_resumes,
            finished_at=timestamp(tx.now),
            execution_id=run.id,
            agent_session_id=run.session_id,
        )
        if run.terms.webhook:
            await self._post(tx, run.owner, run.terms.webhook, event)
        else:
            await self._post_globally(tx, event)

    def session_changed(
        self, tx: Transaction, before: Session, after: Session | None, happened: list[events.Event]
    ) -> None:
        # All news is of a turn.
        for event in _news(before, after, happened, tx.now) if after and before.turn else ():
            tx.follow_up(partial(self._post_globally, tx, event))

    async def _post_globally(self, tx: Transaction, event: RunEnded | SessionNews) -> None:
        if url := (await tx[TaskStore].queue()).config.webhook:
            await self._post(tx, GLOBAL, url, event)

    async def _post(
        self, tx: Transaction, owner: str, url: str, event: RunEnded | SessionNews
    ) -> None:
        await tx[SecretStore].get(owner)  # So that there is one to sign with.
        line = one_quiet_line(event.text, _TEXT_LENGTH)
        text, content = html.escape(line, quote=False), without_markdown(line)
        event = replace(event, text=text, content=content, timestamp=timestamp(tx.now))
        if base := self._public_url:
            page = (
                run_link(base, event.key, event.execution_id)
                if isinstance(event, RunEnded)
                else session_link(base, event.agent_session_id)
            )
            event = replace(
                event,
                url=page,
                text=f"{text} {page}",
                content=f"{content} <{page}>"[:_DISCORD_LENGTH],
            )
        delivery = DeliveryRecord(
            id=f"msg_{uuid7().hex}",
            owner=owner,
            url=url,
            host=parse_url(url).netloc.decode(),
            type=event.type,
            text=event.text,
            body=encode(event).decode(),
            created_at=tx.now,
            next_attempt_at=tx.now,
        )
        tx[DeliveryStore].save(delivery)


def _news(
    before: Session, after: Session, happened: list[events.Event], now: int
) -> Iterator[SessionNews]:
    def news(kind: Any, action_id: str, what: str) -> SessionNews:
        name = after.title or after.workspace or after.agent_preset
        text = f"Session {after.id[:8]} ({name}) {what}"
        return SessionNews(
            type=kind,
            text=text,
            agent_session_id=after.id,
            action_id=action_id,
            created_at=timestamp(now),
        )

    halt = after.halt
    for event in happened:
        match event:
            case events.Asked(action_id, question) if (
                after.turn and question in after.turn.questions
            ):
                yield news("session.question", action_id, f"asks: {question_title(question)}")
            case events.Settled(entry, outcome, injected=False) if (
                halt and not before.halt and halt.reason != "stopped"
            ):
                why = outcome.error or outcome.stop_reason
                what = f"paused with {len(after.queue)} waiting: a turn is {outcome.state} ({why})"
                yield news("session.paused", entry.action_id, what)
            case events.Drained(outcome) if not after.run:
                what = f"has worked off its queue. The last turn is {outcome.state}."
                yield news("session.drained", outcome.action_id, what)
