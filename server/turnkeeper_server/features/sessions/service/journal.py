"""Turns what the rules decided into log entries and rows."""

from typing import Any, assert_never, get_args

from msgspec import Raw
from msgspec.structs import replace

from turnkeeper_protocol import log
from turnkeeper_protocol.actions import Outcome
from turnkeeper_protocol.wire import encode, timestamp
from turnkeeper_server.api.identity import NOBODY, Actor
from turnkeeper_server.features.sessions.model import (
    ActionRecord,
    Entry,
    LoggedEdit,
    LogRow,
    action_record,
)
from turnkeeper_server.features.sessions.rules import events
from turnkeeper_server.features.sessions.store.sessions import SessionStore

_TAGS = {kind: str(kind.__struct_config__.tag) for kind in get_args(log.LogEntry)}


class Journal:
    """One step of one session. `close` adds its entries to the log, and returns them."""

    def __init__(self, store: SessionStore, session_id: str) -> None:
        self._store = store.edit()
        self._changes = store.changes
        self._session_id = session_id
        record = store.loaded(session_id)
        self._seq, self._bytes = record.last_seq, record.log_bytes
        self._now = timestamp(store.tx.now)
        self._rows: list[LogRow] = []

    def record(self, event: events.Event) -> None:
        match event:
            case events.Queued(entry, retry_of):
                if entry.continues:
                    self._save(entry)
                self._store.note_queued(self._session_id, entry, self._seq + 1)
                content = entry.content
                self._log(
                    log.ActionLogged,
                    entry.action_id,
                    entry.actor,
                    type=entry.kind,
                    prompt=content.prompt,
                    attachments=content.attachments,
                    retry_of=retry_of,
                    continues=entry.continues and entry.continues.action_id,
                )
            case events.Edited(entry, attachments):
                self._save(entry)
                self._note_edit(entry, has_attachments=attachments is not None)
                text = {"prompt": entry.content.prompt, "version": entry.version}
                self._log(
                    log.EditLogged, entry.action_id, entry.actor, attachments=attachments, **text
                )
            case events.Rearranged(change, actor, action_id):
                self._log(log.QueueLogged, action_id, actor, change=change)
            case events.Applied():
                self._record_applied(event)
            case events.Returned(entry, error, is_news):
                self._save(entry)
                if is_news:
                    self._log(log.DispatchFailureLogged, entry.action_id, NOBODY, error=error)
            case events.Started(entry):
                self._log(log.StartLogged, entry.action_id, entry.actor)
            case events.InjectionEnded(entry, into):
                if into:
                    self._log(log.InjectionLogged, entry.action_id, entry.actor, into=into)
            case events.Asked(action_id, question):
                self._log(log.QuestionLogged, action_id, NOBODY, question=question)
            case events.QuestionClosed(action_id, request_id, answer, actor, rule):
                self._changes.answers[self._session_id, request_id] = answer
                self._log(
                    log.AnswerLogged,
                    action_id,
                    actor,
                    question_id=request_id,
                    answer=answer,
                    rule=rule,
                )
            case events.Settled(entry, outcome, actor, injected):
                record = replace(action_record(self._session_id, entry), injected=injected)
                self._record_outcome(record, outcome, actor)
            case events.Amended(action_id, changes):
                self._log(log.ChangesLogged, action_id, NOBODY, changes=changes)
            case (
                events.JobAdded() | events.JobOffered() | events.JobCancelled() | events.JobEnded()
            ):
                pass  # The feature `changes` keeps track of jobs.
            case events.Dispatched() | events.CancelRequested() | events.InjectionOffered():
                pass  # The session's own row holds these.
            case (
                events.Spent()
                | events.Counted()
                | events.ContextLost()
                | events.Drained()
                | events.FilesChanged()
                | events.Totalled()
            ):
                pass  # These follow from other entries.
            case _:
                assert_never(event)

    def record_update(self, action_id: str | None, number: int | None, update: bytes) -> None:
        """`update` is JSON already."""
        self._seq += 1
        raw: Any = Raw(update)
        entry = log.UpdateLogged(
            seq=self._seq, created_at=self._now, request_id=action_id, update=raw
        )
        self._add_row("update", action_id, number, encode(entry))

    def close(self) -> list[LogRow]:
        if self._rows:
            self._store.append_log(self._rows)
        return self._rows

    def _record_applied(self, event: events.Applied) -> None:
        setting = {"model": event.model, "config_id": event.config_id, "value": event.value}
        action_id, actor, undoes = event.action_id, event.actor, event.undoes
        self._log(log.ActionLogged, action_id, actor, type=event.kind, undoes=undoes, **setting)
        self._record_outcome(
            ActionRecord(
                action_id, self._session_id, event.kind, actor, self._store.tx.now, undoes=undoes
            ),
            Outcome(
                action_id=action_id, state="completed", finished_at=self._now, changes=event.changes
            ),
            NOBODY,
        )

    def _record_outcome(self, record: ActionRecord, outcome: Outcome, actor: Actor) -> None:
        ending = {
            "stop_reason": outcome.stop_reason,
            "error": outcome.error,
            "changes": outcome.changes,
            "continued_by": outcome.continued_by,
        }
        self._log(log.FinishLogged, record.action_id, actor, state=outcome.state, **ending)
        finished = replace(record, outcome=outcome, finished_seq=self._seq)
        self._changes.actions[record.action_id] = finished

    def _note_edit(self, entry: Entry, *, has_attachments: bool) -> None:
        """The entry that is logged next holds it."""
        seq, earlier = self._seq + 1, self._changes.edits.get(entry.action_id)
        kept = earlier.attachments_seq if earlier else None
        edit = LoggedEdit(entry.content, seq, seq if has_attachments else kept)
        self._changes.edits[entry.action_id] = edit

    def _save(self, entry: Entry) -> None:
        """For an entry that is no longer just what the log entry that queued it says."""
        self._changes.actions[entry.action_id] = action_record(self._session_id, entry)

    def _log(
        self, kind: type[log.LogEntry], action_id: str | None, actor: Actor, **fields: Any
    ) -> None:
        self._seq += 1
        entry = kind(
            seq=self._seq,
            created_at=self._now,
            request_id=action_id,
            actor_user_id=actor.user,
            bot=actor.bot,
            **fields,
        )
        self._add_row(_TAGS[kind], action_id, None, encode(entry))

    def _add_row(self, kind: str, action_id: str | None, number: int | None, body: bytes) -> None:
        self._bytes += len(body)
        row = LogRow(self._session_id, self._seq, kind, action_id, number, body, self._bytes)
        self._rows.append(row)
