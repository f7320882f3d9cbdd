"""A bot's jobs: each runs once, and its result is kept for a server that asks again."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from functools import partial

import anyio
from msgspec import Raw

from turnkeeper_client.errors import describe, ungrouped
from turnkeeper_client.link import Link
from turnkeeper_client.peer import Peer
from turnkeeper_protocol import methods
from turnkeeper_protocol.errors import Reason, RpcError, refusal
from turnkeeper_protocol.harness import JobResult, JobStart
from turnkeeper_protocol.jsonrpc import Envelope

_RESULTS_KEPT = 1000


@dataclass
class _Job:
    """A running job, and the `job.start` requests that wait for its result."""

    scope: anyio.CancelScope = field(default_factory=anyio.CancelScope)
    requests: list[tuple[Peer, Raw]] = field(default_factory=list)


class Jobs:
    """Handles `job.start` and `job.cancel` for a bot."""

    def __init__(
        self,
        link: Link,
        run: Callable[[JobStart], Awaitable[JobResult]],
        start_soon: Callable[[Callable[[], Awaitable[object]]], None],
    ) -> None:
        self.running: dict[str, _Job] = {}
        self._results: dict[str, JobResult | RpcError] = {}
        self._run = run
        self._start_soon = start_soon
        link.handlers[methods.JOB_START.name] = self._on_start
        link.handlers[methods.JOB_CANCEL.name] = self._on_cancel

    def _on_start(self, peer: Peer, message: Envelope) -> None:
        start = methods.JOB_START.decode_params(message.params)
        if start.job_id in self._results:
            self._start_soon(partial(peer.respond, message.id, self._results[start.job_id]))
            return
        if start.job_id not in self.running:
            self.running[start.job_id] = _Job()
            self._start_soon(partial(self._run_and_reply, start))
        self.running[start.job_id].requests.append((peer, message.id.copy()))

    def _on_cancel(self, _: Peer, message: Envelope) -> None:
        if job := self.running.get(methods.JOB_CANCEL.decode_params(message.params).job_id):
            job.scope.cancel()

    async def _run_and_reply(self, start: JobStart) -> None:
        outcome: JobResult | RpcError = refusal(Reason.INVALID_STATE, "it was cancelled")
        try:
            with ungrouped(), self.running[start.job_id].scope:
                outcome = await self._run(start)
        except Exception as error:
            outcome = refusal(Reason.INVALID_STATE, describe(error))
        self._results[start.job_id] = outcome
        if len(self._results) > _RESULTS_KEPT:
            del self._results[next(iter(self._results))]
        for peer, request_id in self.running.pop(start.job_id).requests:
            await peer.respond(request_id, outcome)
