"""The connections on which harnesses take turns."""

import asyncio
from collections.abc import Callable, Iterable, Set
from typing import TypeVar

from msgspec import Raw

from turnkeeper_protocol.errors import CloseCode
from turnkeeper_protocol.harness import JobCancel
from turnkeeper_protocol.methods import JOB_CANCEL, Method, Notification
from turnkeeper_protocol.wire import encode
from turnkeeper_server.api.remote import Message, Remote
from turnkeeper_server.engine.notices import Notice, NoticeBus

P = TypeVar("P")
R = TypeVar("R")

OnReply = Callable[[Raw | str], None]
"""Gets the result, or the message of the harness's error."""


class HarnessTold(Notice, frozen=True):
    """A notification, for whichever node has the harness's connection."""

    harness: str
    method: str
    params: bytes


class HarnessMoved(Notice, frozen=True):
    """Its turns now go to this connection, or to none."""

    harness: str
    connection: str | None


def told(harness: str, message: Notification[P], params: P) -> HarnessTold:
    return HarnessTold(harness, message.name, encode(params))


class HarnessConnections:
    """Those on this node. A message that no node can send is dropped: the harness's next
    registration puts things right."""

    def __init__(self, notices: NoticeBus) -> None:
        self._connections: dict[str, _Connection] = {}
        notices.on(HarnessTold, self._tell)
        notices.on(HarnessMoved, self._close_if_moved)

    def attach(self, name: str, remote: Remote) -> None:
        """Make this the harness's connection."""
        old = self._connections.get(name)
        if old and old.remote is remote:
            return
        self._connections[name] = connection = _Connection(remote)
        remote.when_gone(
            lambda: self._connections.get(name) is connection and self._connections.pop(name)
        )

    def has(self, name: str) -> bool:
        return name in self._connections

    def request(
        self, name: str, method: Method[P, R], request_id: str, params: P, on_reply: OnReply
    ) -> None:
        """Unless the same request is already unanswered on this connection."""
        if (connection := self._connections.get(name)) and request_id not in connection.unanswered:
            connection.unanswered[request_id] = on_reply
            _soon(connection.remote.channel.request, request_id, method, params)

    def note_jobs(self, name: str, job_ids: Iterable[str]) -> None:
        if connection := self._connections.get(name):
            connection.listed_jobs = set(job_ids)

    def cancel_jobs_other_than(self, name: str, wanted: Set[str]) -> None:
        """Of those that the harness listed when it registered."""
        if connection := self._connections.get(name):
            for job_id in connection.listed_jobs - wanted:
                self._tell(told(name, JOB_CANCEL, JobCancel(job_id)))
            connection.listed_jobs = set()

    def give_up_on(self, name: str, action_id: str) -> None:
        """Take a request that is still unanswered as refused."""
        if (connection := self._connections.get(name)) and (
            on_reply := connection.unanswered.pop(action_id, None)
        ):
            on_reply("no answer")

    def _tell(self, notice: HarnessTold) -> None:
        if connection := self._connections.get(notice.harness):
            message = Message(notice.method, lambda: Raw(notice.params))
            _soon(connection.remote.channel.send, message)

    def _close_if_moved(self, moved: HarnessMoved) -> None:
        connection = self._connections.get(moved.harness)
        if connection and moved.connection is None:
            connection.remote.dismiss(CloseCode.RESTARTING, "other nodes took this one for dead")
        elif connection and moved.connection != connection.remote.id:
            connection.remote.dismiss(
                CloseCode.REPLACED, "this harness has connected from elsewhere"
            )


class _Connection:
    """One harness's socket, with the requests that it has yet to answer."""

    def __init__(self, remote: Remote) -> None:
        self.remote = remote
        self.unanswered: dict[str, OnReply] = {}
        self.listed_jobs: set[str] = set()
        remote.on_response = self._take_response

    def _take_response(self, request_id: str, outcome: Raw | str) -> None:
        if not self.remote.gone and (on_reply := self.unanswered.pop(request_id.lower(), None)):
            on_reply(outcome)


def _soon(send: Callable[..., None], *arguments: object) -> None:
    # Behind the replies of the same commit, so that a harness hears that it is registered,
    # or that its finish was stored, before it is given the next turn.
    asyncio.get_running_loop().call_soon(send, *arguments)
