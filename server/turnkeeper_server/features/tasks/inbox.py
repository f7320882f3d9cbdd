"""What the config and the digest need of the inbox, which is a transport and so lies above them."""

from typing import Protocol

from turnkeeper_protocol.inbox import Ignored, Rejection
from turnkeeper_protocol.wire import Empty


class Inbox(Protocol):
    problem: str | None

    @property
    def ignored(self) -> tuple[Ignored, ...]: ...

    async def unmended_rejections(self) -> list[Rejection]: ...

    async def dismiss(self, name: str) -> Empty: ...

    async def vet_folder(self, chosen: str | None, takes_files: bool) -> None: ...

    async def open_folder(self, chosen: str | None) -> None: ...
