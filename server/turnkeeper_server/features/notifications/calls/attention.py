"""What needs a person. Each item stays until it is mended, archived or dismissed."""

from collections.abc import Iterator

from turnkeeper_protocol import methods
from turnkeeper_protocol.digest import Attention, DigestDismiss
from turnkeeper_protocol.errors import Reason, refusal
from turnkeeper_protocol.methods import Needs
from turnkeeper_protocol.questions import question_title
from turnkeeper_protocol.queue import WAIT_MEANINGS
from turnkeeper_protocol.tasks import SKIP_MEANINGS
from turnkeeper_protocol.wire import Empty, timestamp
from turnkeeper_server.api.call import Call, Later, result_after_commit
from turnkeeper_server.api.identity import Identity, require_role
from turnkeeper_server.api.router import Router
from turnkeeper_server.db.sql import NEWEST
from turnkeeper_server.engine.committer import Committer
from turnkeeper_server.engine.transaction import Transaction
from turnkeeper_server.features.harnesses.store import HarnessStore
from turnkeeper_server.features.notifications.model.targets import Target
from turnkeeper_server.features.notifications.rules.wording import failure_in_words, with_cause
from turnkeeper_server.features.notifications.store import digest_queries
from turnkeeper_server.features.notifications.store.deliveries import DeliveryStore
from turnkeeper_server.features.notifications.store.digest_queries import FailingHost
from turnkeeper_server.features.notifications.store.targets import targets_of
from turnkeeper_server.features.sessions.model import Session
from turnkeeper_server.features.sessions.rules import access, commands
from turnkeeper_server.features.sessions.service.sessions import SessionService
from turnkeeper_server.features.sessions.store import queries
from turnkeeper_server.features.sessions.store.sessions import SessionStore
from turnkeeper_server.features.tasks.assembly import Tasks
from turnkeeper_server.features.tasks.calls.access_check import task_for
from turnkeeper_server.features.tasks.model import Task, trouble_with
from turnkeeper_server.features.tasks.rules import timetable
from turnkeeper_server.features.tasks.store.tasks import TaskStore

_WEBHOOK_PATIENCE_MS = 3600 * 1000
_FAULT = "due, but starting it caused a fault in the server, whose log has the details"


class AttentionList:
    """An item's id is a kind of subject and its name, as in `task:nightly`."""

    def __init__(self, committer: Committer, sessions: SessionService, tasks: Tasks) -> None:
        self._committer = committer
        self._sessions = sessions
        self._scheduler = tasks.scheduler
        self._starter = tasks.starter
        self._inbox = tasks.inbox

    def add_routes(self, router: Router) -> None:
        router.changes(methods.DIGEST_DISMISS, self._dismiss)

    async def by_kind(self, caller: Identity, since: int, limit: int) -> list[list[Attention]]:
        """Each kind has the limit to itself, so that many of one can't push out another."""
        read, reader = self._committer.database.read, caller.reader
        in_need = queries.SessionFilter(reader=reader, in_need=True)
        sessions = await read(queries.session_page, in_need, NEWEST, limit)
        tasks = await read(digest_queries.tasks_in_need, reader, limit)
        # A skip in the period is shown even if the task has run again.
        recent = await read(digest_queries.skipped_since, reader, since, limit)
        skipping = {each.key: each for each in (*tasks, *recent) if each.has_new_skip}
        overdue = self._committer.clock.now() - _WEBHOOK_PATIENCE_MS
        hosts = await read(digest_queries.failing_hosts, reader, overdue, limit)
        return [
            [item for session in sessions for item in _needs_of(session)],
            [item for task in tasks for item in _failure_of(task)],
            [item for task in tasks for item in _stuck_behind(task)],
            await self._committer.read(lambda tx: _due_but_offline(tx, caller, limit)),
            [
                Attention("task", _FAULT, key=task.key)
                for task in self._starter.faulty.values()
                if reader in (None, task.owner)
            ],
            [*map(_last_skip, skipping.values())],
            [*map(_failing_webhook, hosts)],
            [item for each in await read(targets_of, caller.name) for item in _unreached(each)],
            await self._inbox_items() if caller.role == "admin" else [],
        ]

    async def waits(self, caller: Identity, limit: int) -> tuple[Attention, ...]:
        limited = queries.SessionFilter(reader=caller.reader, limited=True)
        sessions = await self._committer.database.read(queries.session_page, limited, NEWEST, limit)
        return tuple(
            Attention(
                "run" if each.run else "queue",
                WAIT_MEANINGS["usageLimit"],
                each.id,
                each.run.task_key if each.run else None,
                at=each.waiting.until if each.waiting else None,
            )
            for each in sessions
        )

    async def _inbox_items(self) -> list[Attention]:
        problem = [Attention("inbox", self._inbox.problem)] if self._inbox.problem else []
        ignored = [
            Attention(
                "inbox", f"the file {each.file} isn't taken: {each.reason}", id=f"inbox:{each.file}"
            )
            for each in self._inbox.ignored
        ]
        return (
            problem
            + ignored
            + [
                Attention(
                    "inbox",
                    f"the file {each.file} was rejected: {each.reason}",
                    id=f"inbox:{each.file}",
                    at=each.rejected_at,
                )
                for each in await self._inbox.unmended_rejections()
            ]
        )

    async def _dismiss(
        self, tx: Transaction, call: Call, params: DigestDismiss
    ) -> Empty | Later[Empty]:
        caller = call.caller
        match params.id.partition(":"):
            case "task", _, key:
                task = await task_for(tx, caller, key, methods.Needs.OWNER)
                await self._scheduler.change(tx, task, lambda copy, _: timetable.dismiss(copy))
            case "session", _, session_id:
                if not (record := await tx[SessionStore].get(session_id)):
                    raise access.unseen(session_id)
                access.require_level(caller, record.session, Needs.EDIT)
                if failure := record.session.failure:
                    seen = commands.See(failure.action_id)
                    await self._sessions.apply(tx, record.session, seen, caller.actor)
            case "webhook", _, host:
                overdue = tx.now - _WEBHOOK_PATIENCE_MS
                query = digest_queries.undelivered_to
                if ids := await tx.database.read(query, host, caller.reader, overdue):
                    tx[DeliveryStore].dismiss(ids)
            case "inbox", _, name:
                require_role(caller, Needs.ADMIN)
                return result_after_commit(tx, lambda: self._inbox.dismiss(name))
            case _:
                message = f"{params.id!r} is not the id of an item in the digest"
                raise refusal(Reason.NOT_FOUND, message)
        return Empty()


def _needs_of(session: Session) -> Iterator[Attention]:
    key = session.run.task_key if session.run else None
    for question in session.turn.questions if session.turn else ():
        yield Attention("question", f"the agent asks: {question_title(question)}", session.id, key)
    if session.queue and (waiting := session.waiting) and not session.is_limited:
        text = f"{len(session.queue)} queued, but {WAIT_MEANINGS[waiting.reason]}"
        yield Attention("queue", with_cause(text, waiting.error), session.id, key)
    elif (failure := session.failure) and not failure.seen_by:
        yield Attention(
            "queue", failure_in_words(failure), session.id, key, f"session:{session.id}"
        )


def _failure_of(task: Task) -> Iterator[Attention]:
    if run := task.failure:
        text, id = str(trouble_with(run)), f"task:{task.key}"
        yield Attention("run", text, run.session_id, task.key, id, run.ended_at, run.result)


def _stuck_behind(task: Task) -> Iterator[Attention]:
    for each in task.waits_for:
        if each.problem:
            yield Attention("task", f"waits for {each.key}, which {each.problem}", key=task.key)


def _last_skip(task: Task) -> Attention:
    skip = next((each for each in task.skipped[::-1] if each.reason != "precheck"), task.skipped[0])
    text = f"a run was skipped: {SKIP_MEANINGS[skip.reason]}"
    return Attention("task", text, key=task.key, id=f"task:{task.key}", at=skip.last)


def _failing_webhook(host: FailingHost) -> Attention:
    name, many = host.latest.host, host.undelivered > 1
    subject = f"{host.undelivered} webhooks to {name}" if many else f"a webhook to {name}"
    if host.lost == host.undelivered:
        text = f"{subject} {'were' if many else 'was'} never delivered"
    else:
        text = f"{subject} {'have' if many else 'has'} been failing for over an hour"
    return Attention("webhook", with_cause(text, host.latest.error), id=f"webhook:{name}")


def _unreached(target: Target) -> Iterator[Attention]:
    subject = f"your notifications through {target.service}"
    if target.paused:
        yield Attention("notify", f"{subject} are paused by a restore, until a test succeeds")
    elif target.keeps_failing:
        since = timestamp(target.failing_since or 0)
        yield Attention("notify", with_cause(f"{subject} keep failing", target.error), at=since)


async def _due_but_offline(tx: Transaction, caller: Identity, limit: int) -> list[Attention]:
    items: list[Attention] = []
    harnesses = await tx[HarnessStore].all()
    for key in (await tx[TaskStore].queue()).due_on(
        {n for n, h in harnesses.items() if not h.online}
    ):
        task = await tx[TaskStore].get(key)
        if task and caller.reader in (None, task.owner):
            items.append(Attention("task", f"due, but {task.harness} is offline", key=key))
        if len(items) == limit:
            break
    return items
