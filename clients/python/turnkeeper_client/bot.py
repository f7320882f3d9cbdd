"""A program that runs turns. Subclass `Bot`, write `run`, and await `serve`."""

import asyncio
import logging
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from ssl import SSLContext
from typing import NoReturn, TypeVar
from uuid import uuid4

import anyio
from anyio.abc import TaskGroup
from msgspec import Raw
from msgspec.structs import replace

from turnkeeper_client.errors import Replaced, Unreachable, describe, ungrouped
from turnkeeper_client.injections import Injections
from turnkeeper_client.jobs import Jobs
from turnkeeper_client.link import Link
from turnkeeper_client.peer import Peer
from turnkeeper_client.turn import Turn
from turnkeeper_protocol import methods
from turnkeeper_protocol.changes import Diff
from turnkeeper_protocol.checkup import AgentCheckup, Checkup
from turnkeeper_protocol.errors import Reason, RpcError, refusal
from turnkeeper_protocol.harness import (
    USAGE_LIMIT,
    USUAL_ABILITIES,
    Ability,
    AgentOffer,
    AgentPrepare,
    HarnessRegister,
    InjectResult,
    JobResult,
    JobStart,
    SessionConfigure,
    TurnFinish,
    TurnInject,
    TurnTaken,
    WorkspaceOffer,
)
from turnkeeper_protocol.jobs import DiffRead, RepositoryCheck, RepositoryChecked
from turnkeeper_protocol.jsonrpc import Envelope

logger = logging.getLogger(__name__)

P = TypeVar("P")
R = TypeVar("R")

_FINISHED_TURNS_REMEMBERED = 1000


class TurnFailed(Exception):
    """Raise this to end a turn as `failed`, with its message shown to the user."""

    stop_reason: str | None = None


class UsageLimitReached(TurnFailed):
    """Raise this to have the server wait out a usage limit, and then take the turn up again."""

    stop_reason = USAGE_LIMIT

    def __init__(self, message: str, resets_at: datetime | None = None) -> None:
        super().__init__(message)
        self.resets_at = resets_at


@dataclass
class _ActiveTurn:
    """A turn from `turn.start` until its finish is acknowledged."""

    turn: Turn
    # The `turn.start` requests to answer. None once the turn has been taken.
    requests: list[tuple[Peer, Raw]] | None = field(default_factory=list)
    refused: asyncio.Event = field(default_factory=asyncio.Event)
    injections: Injections = field(default_factory=Injections)
    on_cancel: Callable[[], None] = lambda: None

    def cancel(self) -> None:
        self.turn.cancelled.set()
        self.on_cancel()


class Bot(ABC):
    """Registers as a harness, takes the server's turns, and reports how each one ends."""

    stops_by_itself = False
    """If true, `run` isn't cancelled by a stop, and must watch `turn.cancelled`."""

    link: Link
    tasks: TaskGroup

    def __init__(
        self,
        agents: Iterable[AgentOffer | str],
        *,
        capacity: int = 8,
        workspaces: Iterable[WorkspaceOffer] = (),
        users: Iterable[str] = (),
        can: Iterable[Ability] | None = None,
    ) -> None:
        """By default, a bot `can` run checks and make worktrees if it has its own `run_job`."""
        if can is None:
            can = () if type(self).run_job is Bot.run_job else USUAL_ABILITIES
        offers = tuple(AgentOffer(each) if isinstance(each, str) else each for each in agents)
        self.offer = HarnessRegister(
            str(uuid4()), capacity, offers, (*workspaces,), (*users,), can=(*can,)
        )
        self._active: dict[str, _ActiveTurn] = {}
        self._finished: dict[str, TurnFinish] = {}

    @abstractmethod
    async def run(self, turn: Turn) -> str:
        """Do the turn and return an ACP stop reason: `end_turn` if all went well."""

    async def recover(self) -> None:  # noqa: B027
        """Called once as `serve` begins, beside the first turns. The server may not be there."""

    async def prepare(self, turn: Turn) -> None:  # noqa: B027
        """Get ready without acting on the prompt. If this raises, the server tries again later."""

    async def prepare_agent(self, hint: AgentPrepare) -> None:  # noqa: B027
        """For a bot that can `prepare`. A turn may come at any moment, or never."""

    async def inject(self, turn: Turn, prompt: TurnInject) -> bool:
        """For a turn with `can_inject`. Return False only if it certainly lacks the prompt."""
        return False

    def release(self, turn: Turn) -> None:  # noqa: B027
        """Called once for each turn, after `run`, or after `prepare` if there is no run."""

    async def configure(self, change: SessionConfigure) -> None:  # noqa: B027
        """A session's settings changed. Each turn carries them too."""

    async def close_session(self, session_id: str) -> None:  # noqa: B027
        """A session was deleted."""

    async def run_job(self, job: JobStart) -> JobResult:
        """Run a task's `check`, make its worktree, or do another job that the bot `can`."""
        raise NotImplementedError("this harness runs only turns")

    async def read_diff(self, wanted: DiffRead) -> Diff:
        """For a bot that can do `changes`."""
        raise NotImplementedError("this harness keeps no checkpoints")

    async def check_repository(self, wanted: RepositoryCheck) -> RepositoryChecked:
        """For a bot that can `land`."""
        return RepositoryChecked()

    async def check_agents(self) -> Checkup:
        """Try each agent out for `turnkeeper doctor`, without giving it any work."""
        return Checkup([AgentCheckup(each.id, None, "ready") for each in self.offer.agents])

    async def serve(
        self,
        url: str,
        token: str,
        on_ready: Callable[[], object] = lambda: None,
        tls: SSLContext | None = None,
    ) -> NoReturn:
        """Take turns until cancelled, revoked or replaced. Outages are ridden out."""
        self.link = link = Link(url, token, patience=None, tls=tls)
        self._jobs = Jobs(link, self.run_job, self.start_soon)
        link.on_connect.append(self._register)
        link.handlers[methods.TURN_START.name] = self._on_start
        link.handlers[methods.TURN_INJECT.name] = self._on_inject
        link.handlers[methods.TURN_CANCEL.name] = self._on_cancel
        link.handlers[methods.SESSION_CONFIGURE.name] = self._on_configure
        link.handlers[methods.AGENT_PREPARE.name] = self._on_hint
        link.handlers[methods.SESSION_CLOSE.name] = self._on_close
        self._answer_requests()
        with ungrouped():
            async with anyio.create_task_group() as self.tasks:
                self.tasks.start_soon(partial(link.run, wait_for_server=True))
                self.start_soon(self.recover)
                await link.ready()
                on_ready()
                await link.failed()
        raise AssertionError("`failed` always raises")

    def start_soon(self, work: Callable[[], Awaitable[object]]) -> None:
        """Run work beside the turns. Its failure is logged, and harms nothing else."""

        async def guarded() -> None:
            try:
                with ungrouped():
                    await work()
            except (RpcError, Unreachable, Replaced) as error:
                if not self.link.failure:
                    logger.warning("%s", error)
            except Exception:
                logger.exception("a background task failed")

        self.tasks.start_soon(guarded)

    async def _register(self, peer: Peer) -> None:
        # A turn that is listed can't be refused any more, so those not yet taken are given back.
        untaken = [each for each in self._active.values() if each.requests is not None]
        for active in untaken:
            active.cancel()
        for active in untaken:
            await active.refused.wait()
        offer = replace(self.offer, turns=(*self._active,), jobs=(*self._jobs.running,))
        reply = await peer.call(methods.HARNESS_REGISTER.name, offer)
        patience_ms = methods.HARNESS_REGISTER.decode_result(reply).patience_ms
        self.link.silence_timeout = patience_ms / 1000 if patience_ms else None

    def _on_start(self, peer: Peer, message: Envelope) -> None:
        start = methods.TURN_START.decode_params(message.params)
        active = self._active.get(start.action_id)
        if finish := self._finished.get(start.action_id):
            self.start_soon(partial(self._finish_again, peer, message.id, finish))
            return
        if active is None:
            active = self._active[start.action_id] = _ActiveTurn(Turn(self.link, start))
            self.start_soon(partial(self._handle_turn, active))
        if active.requests is not None:
            active.requests.append((peer, message.id.copy()))
        else:
            self.start_soon(partial(peer.respond, message.id, TurnTaken(active.turn.can_inject)))

    async def _finish_again(self, peer: Peer, request_id: Raw, finish: TurnFinish) -> None:
        """A server that went back to a backup has forgotten how the turn ended."""
        await peer.respond(request_id, TurnTaken())
        await self.link.call(methods.TURN_FINISH, finish)

    def _on_inject(self, peer: Peer, message: Envelope) -> None:
        prompt = methods.TURN_INJECT.decode_params(message.params)

        async def answer() -> None:
            if active := self._active.get(prompt.into):
                deliver = partial(self.inject, active.turn, prompt)
                taken = await active.injections.answer(bytes(message.id), prompt.action_id, deliver)
            else:
                finish = self._finished.get(prompt.into)
                taken = bool(finish and prompt.action_id in finish.injected)
            await peer.respond(message.id, InjectResult(taken))

        self.start_soon(answer)

    def _on_cancel(self, _: Peer, message: Envelope) -> None:
        cancel = methods.TURN_CANCEL.decode_params(message.params)
        if active := self._active.get(cancel.action_id):
            active.cancel()

    def _on_configure(self, _: Peer, message: Envelope) -> None:
        change = methods.SESSION_CONFIGURE.decode_params(message.params)
        self.start_soon(partial(self.configure, change))

    def _on_hint(self, _: Peer, message: Envelope) -> None:
        hint = methods.AGENT_PREPARE.decode_params(message.params)
        self.start_soon(partial(self.prepare_agent, hint))

    def _on_close(self, _: Peer, message: Envelope) -> None:
        close = methods.SESSION_CLOSE.decode_params(message.params)
        self.start_soon(partial(self.close_session, close.agent_session_id))

    def _answer_requests(self) -> None:
        self._answer_with(methods.AGENT_CHECK, lambda _: self.check_agents())
        self._answer_with(methods.DIFF_READ, self.read_diff)
        self._answer_with(methods.REPOSITORY_CHECK, self.check_repository)

    def _answer_with(self, method: methods.Method[P, R], work: Callable[[P], Awaitable[R]]) -> None:
        async def answer(peer: Peer, message: Envelope) -> None:
            try:
                with ungrouped():
                    outcome: R | RpcError = await work(method.decode_params(message.params))
            except Exception as error:
                outcome = refusal(Reason.INVALID_STATE, describe(error))
            await peer.respond(message.id, outcome)

        self.link.handlers[method.name] = lambda *request: self.start_soon(
            partial(answer, *request)
        )

    async def _handle_turn(self, active: _ActiveTurn) -> None:
        turn, finish = active.turn, None
        action_id = turn.start.action_id
        try:
            await self._unless_cancelled(active, self.prepare, interruptible=True)
        except Exception as error:
            finish = _failure(action_id, error)
            if not isinstance(error, TurnFailed):
                await self._refuse(active, str(finish.error))
                return
        if turn.cancelled.is_set():
            await self._refuse(active, "cancelled before it began")
            return

        await _answer(active, TurnTaken(turn.can_inject))
        try:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(turn.send_updates)
                finish = finish or await self._run_turn(active)
                finish.changes, finish.total_changes = turn.changes, turn.total_changes
                self._remember(finish)
                self.release(turn)
                await self.link.call(methods.TURN_FINISH, finish)
                tasks.cancel_scope.cancel()
        finally:
            del self._active[action_id]

    def _remember(self, finish: TurnFinish) -> None:
        self._finished[finish.action_id] = finish
        if len(self._finished) > _FINISHED_TURNS_REMEMBERED:
            del self._finished[next(iter(self._finished))]

    async def _refuse(self, active: _ActiveTurn, why: str) -> None:
        # Forgotten before the reply, so that the next attempt isn't taken for a repeat.
        del self._active[active.turn.start.action_id]
        self.release(active.turn)
        active.refused.set()
        await _answer(active, refusal(Reason.UNAVAILABLE, why))

    async def _run_turn(self, active: _ActiveTurn) -> TurnFinish:
        turn = active.turn
        try:
            reason = await self._unless_cancelled(active, self.run, not self.stops_by_itself)
            finish = TurnFinish(turn.start.action_id, _stop_reason(reason))
        except Exception as error:
            finish = _failure(turn.start.action_id, error)
        await active.injections.close()
        finish.injected, finish.tokens = active.injections.taken, turn.tokens
        if active.injections.is_unsure and not finish.error:
            finish.error = "it isn't known whether the agent got an injected prompt"
        await turn.flush()
        return finish

    async def _unless_cancelled(
        self,
        active: _ActiveTurn,
        step: Callable[[Turn], Awaitable[str | None]],
        interruptible: bool,
    ) -> str | None:
        if not active.turn.cancelled.is_set():
            with ungrouped(), anyio.CancelScope() as scope:
                active.on_cancel = scope.cancel if interruptible else lambda: None
                return await step(active.turn)
        return "cancelled"


async def _answer(active: _ActiveTurn, outcome: TurnTaken | RpcError) -> None:
    requests, active.requests = active.requests or [], None
    for peer, request_id in requests:
        await peer.respond(request_id, outcome)


def _failure(action_id: str, error: Exception) -> TurnFinish:
    finish = TurnFinish(action_id, error=describe(error))
    if isinstance(error, TurnFailed):
        finish.stop_reason = error.stop_reason
    if isinstance(error, UsageLimitReached):
        finish.resets_at = error.resets_at and error.resets_at.astimezone()
    return finish


def _stop_reason(reason: object) -> str:
    """The server would refuse anything else, and the turn would never end."""
    if isinstance(reason, str) and reason.isprintable() and 0 < len(reason) <= 200:
        return reason
    raise TurnFailed(f"the turn ended with {reason!r:.200}, which is not a stop reason")
