"""Checks a person's URL and sends one message to it, on threads that nothing waits for."""

import asyncio
import threading
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from importlib.util import find_spec
from typing import TYPE_CHECKING, TypeVar

import anyio

from turnkeeper_protocol.errors import Reason, RpcError, refusal
from turnkeeper_server.api.identity import Identity
from turnkeeper_server.features.notifications.model.targets import Target
from turnkeeper_server.features.notifications.rules.wording import Message
from turnkeeper_server.features.notifications.service.address_guard import AddressGuard

if TYPE_CHECKING:
    from turnkeeper_server.features.notifications.service.apprise_plugins import Plugin

T = TypeVar("T")

ATTEMPT_TIMEOUT_S = 30

_THREADS = 128
_NOT_INSTALLED = (
    "notifications need an extra on the server: install `turnkeeper[notify]`, "
    "or run `make install` in a checkout"
)


def why_unavailable() -> str | None:
    return None if find_spec("apprise") else _NOT_INSTALLED


class Messenger:
    """Apprise makes its own connections, so the rule for hosts is kept before it is called."""

    def __init__(self, guard: AddressGuard, public_url: str | None) -> None:
        self._guard = guard
        self._public_url = public_url
        # A thread can't be ended, so a service that hangs gets no second one.
        self._running: set[Hashable] = set()

    async def vet(self, person: Identity, url: str) -> "Plugin":
        plugin = await anyio.to_thread.run_sync(_plugin_for, url)
        if plugin.host and person.role != "admin" and not self._guard.lists(*plugin.host):
            message = (
                f"only an admin may use the host {plugin.host[0]}, "
                "unless it is listed in `webhook_allowed_hosts`"
            )
            raise refusal(Reason.FORBIDDEN, message)
        return plugin

    async def send(
        self, person: Identity, target: Target, message: Message, *, is_test: bool = False
    ) -> str | None:
        """Return why it failed, if it did. The URL is checked anew, as the config may change."""
        try:
            plugin = await self.vet(person, target.url)
        except RpcError as error:
            return error.message
        if (lane := (target.id, is_test)) in self._running or len(self._running) >= _THREADS:
            return "An earlier attempt is still waiting for an answer."
        text = message.written(self._public_url, as_markdown=plugin.reads_markdown)
        with anyio.move_on_after(ATTEMPT_TIMEOUT_S):
            return await self._in_a_daemon_thread(lane, lambda: plugin.send(text))
        return f"There was no answer in {ATTEMPT_TIMEOUT_S} seconds."

    def _in_a_daemon_thread(self, lane: Hashable, work: Callable[[], T]) -> asyncio.Future[T]:
        """Python would wait for a pool's thread before it exits."""
        future: Future[T] = Future()
        future.set_running_or_notify_cancel()

        def run() -> None:
            try:
                result = work()
            finally:
                # Before anyone hears of the result, and so tries again.
                self._running.remove(lane)
            future.set_result(result)

        self._running.add(lane)
        threading.Thread(target=run, name="notify", daemon=True).start()
        return asyncio.wrap_future(future)


def _plugin_for(url: str) -> "Plugin":
    if why := why_unavailable():
        raise refusal(Reason.INVALID_STATE, why)
    from turnkeeper_server.features.notifications.service.apprise_plugins import Plugin

    return Plugin(url)
