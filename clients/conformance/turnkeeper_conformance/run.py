"""Runs cases side by side under names of their own, and removes what they made."""

import time
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass

import anyio
import httpx
from websockets.exceptions import WebSocketException

from turnkeeper_conformance.accounts import Accounts
from turnkeeper_conformance.case import Case, Step
from turnkeeper_conformance.patterns import Mismatch
from turnkeeper_conformance.receiver import Receiver
from turnkeeper_conformance.steps import StepRunner
from turnkeeper_conformance.target import Target
from turnkeeper_conformance.transcript import Transcript

_FAILURES = (Mismatch, OSError, WebSocketException, httpx.HTTPError)


class CannotRun(Exception):
    """The kit couldn't set itself up, or clean up."""


@dataclass(frozen=True)
class Verdict:
    """How one case went. `failure` is None if it passed."""

    case: Case
    seconds: float
    failure: str | None = None
    transcript: Sequence[str] = ()
    """The steps and frames that led to the failure."""


async def run_cases(
    target: Target, cases: Sequence[Case], on_verdict: Callable[[Verdict], None]
) -> None:
    alone = [case for case in cases if case.restarts or case.disposable]
    together = [case for case in cases if case not in alone]
    # The server's slots for runs are shared by everyone, and the receiver is shared by all cases.
    in_turn = [case for case in together if case.makes_tasks or case.listens]
    waiting = [case for case in together if case.slow and case not in in_turn]
    others = iter([case for case in together if case not in in_turn and not case.slow])
    try:
        async with _Lanes.open(target, on_verdict) as lanes:
            async with anyio.create_task_group() as group:
                for lane in (in_turn, *([case] for case in waiting), *[others] * target.jobs):
                    group.start_soon(lanes.run, lane)
            await lanes.run(alone)
    except* CannotRun as errors:
        raise errors.exceptions[0] from None


@dataclass(frozen=True)
class _Lanes:
    """A lane runs cases one after another. This is what all lanes share."""

    target: Target
    client: httpx.AsyncClient
    receiver: Receiver
    on_verdict: Callable[[Verdict], None]

    @staticmethod
    @asynccontextmanager
    async def open(target: Target, show: Callable[[Verdict], None]) -> AsyncIterator["_Lanes"]:
        client = httpx.AsyncClient(
            base_url=target.http_url,
            timeout=None,
            # A connection that the server closes as idle would fail the request that reuses it.
            limits=httpx.Limits(max_keepalive_connections=0),
            mounts={"all://": None, "http://": None, "https://": None} if target.is_local else None,
        )
        receiver = Receiver()
        async with client, AsyncExitStack() as stack:
            try:
                address = target.listen or ("127.0.0.1", 0)
                await stack.enter_async_context(receiver.listening(*address))
            except OSError as error:
                raise CannotRun(f"The kit can't listen for webhooks: {error}") from None
            yield _Lanes(target, client, receiver, show)

    async def run(self, cases: Iterable[Case]) -> None:
        usual, own = Accounts(self.target), Accounts(self.target)
        try:
            for case in cases:
                accounts = own if case.fresh else usual
                verdict = await self._run_case(case, accounts)
                # What a failure has left half done mustn't fail the next case too.
                if case.fresh or verdict.failure:
                    await self._revoke(accounts)
        finally:
            await self._revoke(usual, own)

    async def _run_case(self, case: Case, accounts: Accounts) -> Verdict:
        async with self._housekeeping():
            known = await accounts.prepare(case)
        runner = StepRunner(self.target, known, self.client, self.receiver)
        try:
            self.on_verdict(verdict := await _verdict(case, runner))
            return verdict
        finally:
            async with self._housekeeping():
                await runner.close()
                await accounts.remove_work(case)

    async def _revoke(self, *all_accounts: Accounts) -> None:
        async with self._housekeeping():
            for accounts in all_accounts:
                await accounts.revoke()

    @asynccontextmanager
    async def _housekeeping(self) -> AsyncIterator[None]:
        """Goes on through an interrupt, so that nothing is left half made or half removed."""
        try:
            with anyio.fail_after(self.target.timeout + 30, shield=True):
                yield
        except _FAILURES as error:
            why = Transcript([self.target.token]).printable(str(error) or "no answer")
            raise CannotRun(f"as the admin on {self.target.url}: {why}") from error


async def _verdict(case: Case, runner: StepRunner) -> Verdict:
    started, transcript = time.monotonic(), runner.transcript
    for number, step in enumerate(case.steps, start=1):
        transcript.step(where := f"step {number}, {_in_words(step)}")
        try:
            await runner.run(step)
        except _FAILURES as error:
            failure = transcript.printable(f"{where}: {str(error) or repr(error)}")
            return Verdict(case, time.monotonic() - started, failure, transcript.lines())
    return Verdict(case, time.monotonic() - started)


def _in_words(step: Step) -> str:
    doing = {
        "calls": step.call,
        "requests": step.http or step.stream,
        "expects": step.expect or (step.log and "the log"),
        "expects no": step.quiet,
        "expects the close code": step.closed,
        "collects": step.collect,
        "drops": step.drop and "its socket",
        "restarts": step.restart and "the server",
    }
    return next((f"{step.by} {verb} {what}" for verb, what in doing.items() if what), step.by)
