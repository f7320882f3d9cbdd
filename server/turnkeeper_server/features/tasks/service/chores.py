"""Does changes to many tasks or runs a piece in each commit, so that others get in between.

The first piece is part of the commit that asks for the change, and is usually all there is.
"""

import asyncio
from collections.abc import Sequence
from functools import partial
from typing import Any, NoReturn, TypeVar

from msgspec.structs import replace

from turnkeeper_protocol.access import TokenRevoke
from turnkeeper_protocol.errors import RpcError
from turnkeeper_protocol.tasks import TaskGrant, TaskKeys
from turnkeeper_server.api.call import Call, Later
from turnkeeper_server.api.parts import Part
from turnkeeper_server.engine.clock import sleep
from turnkeeper_server.engine.committer import Committer
from turnkeeper_server.engine.transaction import Transaction
from turnkeeper_server.features.sessions.rules import commands
from turnkeeper_server.features.sessions.service.sessions import SessionService
from turnkeeper_server.features.tasks.model import Chore, PauseTasks, ShareRuns, Task
from turnkeeper_server.features.tasks.rules import timetable
from turnkeeper_server.features.tasks.service.scheduler import Scheduler
from turnkeeper_server.features.tasks.store.tasks import TaskStore

R = TypeVar("R")
_Asked = TokenRevoke | TaskGrant | TaskKeys

_CHANGES_A_PIECE = 20
_LOOK_EVERY_MS = 15_000


class Chores:
    def __init__(
        self, committer: Committer, sessions: SessionService, scheduler: Scheduler
    ) -> None:
        self._committer = committer
        self._sessions = sessions
        self._scheduler = scheduler
        self._woken = asyncio.Event()
        # The calls whose chore isn't done, each with its params and its result.
        self._waiting: dict[Later[Any], tuple[_Asked, object]] = {}

    async def begin(self, tx: Transaction, chore: Chore) -> None:
        await self._do_piece(tx, chore, await _others_than(tx, chore))

    async def put_off(self, tx: Transaction, chores: Sequence[Chore]) -> None:
        """Like `begin`, for a commit that has so many that it does no piece of any."""
        await tx[TaskStore].save_chores((*await _others_than(tx, *chores), *chores))

    async def reply_when_done(
        self, tx: Transaction, call: Call, params: _Asked, result: R
    ) -> R | Later[R]:
        """The `refresh` of a call that may begin a chore. It waits for no chore but its own."""
        chores = (await tx[TaskStore].queue()).settings.chores
        if isinstance(call, Part) or not _is_among(chores, params):
            return result
        later: Later[R] = asyncio.get_running_loop().create_future()

        def wait() -> None:
            self._waiting[later] = params, result
            later.add_done_callback(self._waiting.pop)
            self._woken.set()

        tx.after_commit(wait)
        return later

    async def run(self) -> NoReturn:
        """It also takes up what a crash of any node has left."""
        while True:
            try:
                while await self._committer.submit(self._do_next_piece):
                    pass
            except RpcError as error:
                for later in self._waiting:
                    if not later.done():
                        later.set_exception(error)
            await sleep(self._committer.clock, _LOOK_EVERY_MS, or_until=self._woken)

    async def _do_next_piece(self, tx: Transaction) -> bool:
        queue = await tx[TaskStore].queue()
        if chores := queue.settings.chores:
            await self._do_piece(tx, chores[0], [*chores[1:]])
        tx.after_commit(partial(self._reply_to_the_done, queue.settings.chores))
        return bool(chores)

    def _reply_to_the_done(self, left: tuple[Chore, ...]) -> None:
        for later, (params, result) in self._waiting.items():
            if not (later.done() or _is_among(left, params)):
                later.set_result(result)

    async def _do_piece(self, tx: Transaction, chore: Chore, others: list[Chore]) -> None:
        rest = await (
            self._pause(tx, chore) if isinstance(chore, PauseTasks) else self._share(tx, chore)
        )
        await tx[TaskStore].save_chores((*others, rest) if rest else (*others,))
        if not rest:
            self._scheduler.on_due(tx)

    async def _pause(self, tx: Transaction, chore: PauseTasks) -> Chore | None:
        def pause(task: Task, _: object) -> None:
            if task.waiting_reply and task.waiting_reply.author in chore.names:
                timetable.call_off(task)
            timetable.pause(task)

        tasks, last = await tx[TaskStore].written_by(chore.names, chore.after, _CHANGES_A_PIECE)
        for task in tasks:
            await self._scheduler.change(tx, task, pause)
        return replace(chore, after=last) if last else None

    async def _share(self, tx: Transaction, chore: ShareRuns) -> Chore | None:
        runs = await tx[TaskStore].runs_of(chore.task_id, chore.before, _CHANGES_A_PIECE)
        for run in runs:
            await self._sessions.apply_if_present(
                run.session_id, commands.ShareRun(chore.readers), tx
            )
            if chore.deletes and run.slot is None:
                await tx[TaskStore].delete_run(run)
        if len(runs) < _CHANGES_A_PIECE:
            return None
        return replace(chore, before=(runs[-1].started_at, runs[-1].id))


async def _others_than(tx: Transaction, *chores: Chore) -> list[Chore]:
    """A new chore for a task's runs takes the place of an older one."""
    ids = {each.task_id for each in chores if isinstance(each, ShareRuns)}
    stored = (await tx[TaskStore].queue()).settings.chores
    return [each for each in stored if not (isinstance(each, ShareRuns) and each.task_id in ids)]


def _is_among(chores: tuple[Chore, ...], asked: _Asked) -> bool:
    if isinstance(asked, TokenRevoke):
        return any(isinstance(each, PauseTasks) and asked.name in each.names for each in chores)
    keys = {asked.key, *(asked.keys or ())} if isinstance(asked, TaskKeys) else {asked.key}
    return any(isinstance(each, ShareRuns) and each.key in keys for each in chores)
