"""Everyone on this node who waits to hear of a session: subscribers, watchers and waiting calls."""

from collections.abc import Set

from anyio.abc import TaskGroup

from turnkeeper_protocol.harness import Answered
from turnkeeper_protocol.limits import LIMITS
from turnkeeper_server.db.database import Reads
from turnkeeper_server.engine.committer import Committer
from turnkeeper_server.features.sessions import views
from turnkeeper_server.features.sessions.model import Session, action_record
from turnkeeper_server.features.sessions.rules import events
from turnkeeper_server.features.sessions.service.subscriptions import Subscriptions
from turnkeeper_server.features.sessions.service.waits import Subject, Waits
from turnkeeper_server.features.sessions.service.watchers import Watchers
from turnkeeper_server.features.sessions.store import action_queries, queries
from turnkeeper_server.features.sessions.store.cache import SessionsChanged


class SessionFanout:
    """It is told of this node's commits as they land, and reads up on those of other nodes."""

    def __init__(self, committer: Committer, tasks: TaskGroup) -> None:
        committer.notices.on(SessionsChanged, self._note_changes_elsewhere)
        committer.after_catch_up.append(self._resend_all)
        self._changed_elsewhere: dict[str, set[str] | None] = {}
        self.subscriptions = Subscriptions(committer, tasks)
        self.watchers = Watchers()
        self.waits = Waits()

    def session_changed(
        self, before: Session, after: Session, happened: list[events.Event]
    ) -> None:
        if not after.is_shared_as(before):
            self._end_without_access(after.id, after)
        self.subscriptions.send_snapshot(after)
        if self.watchers:
            self.watchers.send_state(after.id, after, before.readers | after.readers)
        for event in happened if after.id in self.waits else ():
            match event:
                case events.QuestionClosed(request_id=request_id, answer=answer):
                    self.waits.resolve(after.id, ("question", request_id), Answered(answer))
                case events.InjectionEnded(entry, into):
                    ending = views.injection_outcome(after, entry.action_id, into is not None)
                    self.waits.resolve(after.id, ("injection", entry.action_id), ending)
                case events.Settled(entry, outcome):
                    info = views.action_info(
                        after, action_record(after.id, entry, outcome), entry.content
                    )
                    self.waits.resolve(after.id, ("action", entry.action_id), info)

    def session_deleted(self, session_id: str, readers: Set[str]) -> None:
        self._end_without_access(session_id, None)
        self.watchers.send_state(session_id, None, readers)

    def _note_changes_elsewhere(self, changed: SessionsChanged) -> None:
        for session_id, readers in changed.readers.items():
            earlier = self._changed_elsewhere.get(session_id)
            self._changed_elsewhere[session_id] = {*(earlier or ()), *(readers or ())} or None

    async def _resend_all(self, database: Reads) -> None:
        for session_id, readers in list(self._changed_elsewhere.items()):
            await self._resend_state(database, session_id, readers)
            del self._changed_elsewhere[session_id]

    async def _resend_state(
        self, database: Reads, session_id: str, readers: Set[str] | None
    ) -> None:
        """Tell of other nodes' changes, from what they stored. `readers` is None for only a log."""
        sent_through = self.subscriptions.last_seq(session_id)
        subjects = self.waits.subjects(session_id) if readers else set()
        if sent_through is None and not subjects and not (readers and self.watchers):
            return
        if not (record := await database.read(queries.session, session_id)):
            self.session_deleted(session_id, readers or set())
            return
        session = record.session
        self._end_without_access(session_id, session)
        if sent_through is not None and sent_through < record.last_seq:
            unsent = queries.LogRange(
                session_id, sent_through, record.last_seq + 1, LIMITS.page_length
            )
            bodies = await database.read(queries.log_page, unsent, LIMITS.page_bytes)
            self.subscriptions.send_log(session_id, bodies, record.last_seq)
        self.subscriptions.send_snapshot(session)
        if readers:
            self.watchers.send_state(session_id, session, readers)
        for subject in subjects:
            if outcome := await _outcome_of(subject, session, database):
                self.waits.resolve(session_id, subject, outcome)

    def _end_without_access(self, session_id: str, session: Session | None) -> None:
        self.subscriptions.end_without_access(session_id, session)
        self.waits.end_without_access(session_id, session)


async def _outcome_of(subject: Subject, session: Session, database: Reads) -> object:
    kind, id = subject
    if kind == "question":
        answer = await database.read(queries.answer, session.id, id)
        return answer and Answered(answer)
    record = None if id in session.entries else await database.read(action_queries.action, id)
    if kind == "injection":
        return views.injection_outcome(session, id, bool(record and record.injected))
    return record and views.action_info(
        session, record, await database.read(action_queries.content, id)
    )
