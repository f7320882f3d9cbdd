"""Sends each session's jobs to its harness, again after a reconnect, and takes in the answers."""

from functools import partial

import msgspec
from msgspec import Raw
from msgspec.structs import replace

from turnkeeper_protocol import methods
from turnkeeper_protocol.changes import Undoing
from turnkeeper_protocol.harness import JobCancel, JobResult, JobStart
from turnkeeper_protocol.limits import KIB, LIMITS
from turnkeeper_protocol.wire import encode
from turnkeeper_server.engine.committer import Committer
from turnkeeper_server.engine.notices import Notice, NoticesMissed
from turnkeeper_server.engine.transaction import Transaction
from turnkeeper_server.features.changes import views
from turnkeeper_server.features.changes.service.waits import JobSettled, settled_by_deletion
from turnkeeper_server.features.changes.store import JobStore
from turnkeeper_server.features.harnesses.service.connections import HarnessConnections, told
from turnkeeper_server.features.harnesses.store import HarnessStore
from turnkeeper_server.features.sessions.model import Job, Session
from turnkeeper_server.features.sessions.rules import commands, events
from turnkeeper_server.features.sessions.service.sessions import SessionService
from turnkeeper_server.features.sessions.store.sessions import SessionStore

_OUTPUT_CHARACTERS = 32 * KIB
_REMARK_CHARACTERS = 2000
_NAMES_BYTES = 16 * KIB
_RESULT_BYTES = 2 * LIMITS.patch_bytes


class JobOffered(Notice, frozen=True):
    """The node that has this harness's connection is to send it `job.start`."""

    harness: str
    start: JobStart


class JobService:
    """It observes sessions, whose rules say when a job starts and what its result means."""

    def __init__(
        self, committer: Committer, sessions: SessionService, connections: HarnessConnections
    ) -> None:
        self._committer = committer
        self._sessions = sessions
        self._connections = connections
        # Jobs whose answers are yet to be stored. A commit before that may offer them again.
        self._answered: set[str] = set()
        committer.notices.on(JobOffered, self._send)
        committer.notices.on(NoticesMissed, lambda _: committer.submit_until_stored(self._resend))

    def session_changed(
        self, tx: Transaction, before: Session, after: Session | None, happened: list[events.Event]
    ) -> None:
        if after is None:
            for job in before.jobs:
                tx.announce(told(before.harness, methods.JOB_CANCEL, JobCancel(job.id)))
                tx.announce(settled_by_deletion(job.id, before.id))
        elif before.jobs or after.jobs:
            for event in happened:
                self._act_on(tx, after, event)

    def harness_changed(self, tx: Transaction, name: str, _: bool) -> None:
        # Last, so that the jobs of runs that this change ends have been cancelled.
        tx.follow_up(partial(self._resend, tx, name), last=True)

    async def cancel_all(self, tx: Transaction) -> None:
        for session in await tx[JobStore].sessions_on():
            for job in reversed(session.jobs):
                await self._sessions.apply_if_present(session.id, commands.CancelJob(job.id), tx)

    def _act_on(self, tx: Transaction, session: Session, event: events.Event) -> None:
        match event:
            case events.JobAdded(job):
                tx[JobStore].open(job.id, session)
            case events.JobOffered(job):
                tx.follow_up(partial(_offer, tx, session, job))
            case events.JobCancelled(job):
                tx.announce(told(session.harness, methods.JOB_CANCEL, JobCancel(job.id)))
            case events.JobEnded(job, result):
                outcome = views.job_outcome(job, result) if job.is_a_callers else None
                tx[JobStore].end(job.id, session, outcome)
                if outcome:
                    tx.announce(JobSettled(job.id, outcome))
            case events.Applied(action_id, undoes=Undoing() as undoing):
                tx.follow_up(partial(_mark_turn, tx, action_id, undoing))

    async def _resend(self, tx: Transaction, name: str | None = None) -> None:
        sessions = await tx[JobStore].sessions_on(name)
        for session in sessions:
            await self._sessions.apply_if_present(session.id, commands.ResendJob(), tx)
        if name:
            wanted = {job.id for each in sessions for job in each.jobs if not job.cancelled}
            tx.after_commit(partial(self._connections.cancel_jobs_other_than, name, wanted))

    def _send(self, offer: JobOffered) -> None:
        start = offer.start

        def on_reply(reply: Raw | str) -> None:
            ending = commands.EndJob(start.job_id, _job_result(reply))
            self._answered.add(start.job_id)
            self._committer.submit_until_stored(
                partial(self._sessions.apply_if_present, start.agent_session_id, ending)
            ).add_done_callback(lambda _: self._answered.discard(start.job_id))

        if start.job_id not in self._answered:
            self._connections.request(
                offer.harness, methods.JOB_START, start.job_id, start, on_reply
            )


async def _offer(tx: Transaction, session: Session, job: Job) -> None:
    """As it stands by now: what follows from the same call may have cancelled it."""
    record = await tx[SessionStore].get(session.id)
    if record and record.session.jobs and (latest := record.session.jobs[0]).id == job.id:
        harness = (await tx[HarnessStore].all())[session.harness]
        tx.announce(JobOffered(harness.name, views.job_start(record.session, harness, latest)))


async def _mark_turn(tx: Transaction, undo_id: str, undoing: Undoing) -> None:
    if turn := await tx[SessionStore].action(undoing.turn_id):
        tx[SessionStore].amend(replace(turn, undone_by=None if undoing.redo else undo_id))


def _job_result(reply: Raw | str) -> JobResult | str:
    if isinstance(reply, str):
        return reply
    if len(reply) > _RESULT_BYTES:
        return f"its answer is over the limit of {_RESULT_BYTES} bytes"
    try:
        result = methods.JOB_START.decode_result(reply)
    except msgspec.DecodeError as error:
        return f"its answer is malformed: {error}"
    if len(encode((result.worktree, result.commit, result.landed))) > _NAMES_BYTES:
        return f"its answer is malformed: its commits and branches take over {_NAMES_BYTES} bytes"
    result.unprotected = result.unprotected and result.unprotected[:_REMARK_CHARACTERS]
    result.output = result.output[-_OUTPUT_CHARACTERS:]
    if second := result.second_check:
        second.output = second.output[-_OUTPUT_CHARACTERS:]
        second.paths = second.paths[: LIMITS.listed_files]
    if refused := result.refused:
        refused.message = refused.message[:_REMARK_CHARACTERS]
        refused.paths = refused.paths[: LIMITS.listed_files]
    result.changes = result.changes and result.changes.cut(LIMITS.listed_files)
    result.total_changes = result.total_changes and result.total_changes.cut(LIMITS.listed_files)
    return result
