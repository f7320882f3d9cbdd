"""Fetches a prompt's stored attachments, so that the agent gets files on its own machine."""

import re
import shutil
from collections.abc import Iterable
from pathlib import Path

import anyio
from msgspec.structs import replace

from turnkeeper_client import RpcError, Turn, TurnFailed
from turnkeeper_protocol.attachments import SCHEME
from turnkeeper_protocol.queue import Attachment
from turnkeeper_protocol.wire import as_uuid

_NAME_CHARACTERS = 60  # Of up to four bytes, where a file's name may have 255.


class AttachmentFiles:
    """Local copies of attachments, kept outside the workspace so that nobody commits them."""

    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch
        self._root = scratch / "attachments"

    async def fetch(self, turn: Turn, attachments: Iterable[Attachment]) -> list[Attachment]:
        return [
            await self._local(turn, each) if each.uri.startswith(SCHEME) else each
            for each in attachments
        ]

    async def remove(self, session_id: str) -> None:
        if as_uuid(session_id):
            await anyio.to_thread.run_sync(shutil.rmtree, self._root / session_id, True)

    async def _local(self, turn: Turn, attachment: Attachment) -> Attachment:
        session_id, file_id = (
            as_uuid(turn.start.agent_session_id),
            as_uuid(attachment.uri.removeprefix(SCHEME)),
        )
        if not (session_id and file_id):
            raise TurnFailed(f"{attachment.uri!r} names no stored file")
        try:
            data = await turn.download(attachment.uri)
        except RpcError as error:
            raise TurnFailed(
                f"the attachment {attachment.name!r} can't be fetched: {error}"
            ) from None
        # The end of a name has its extension.
        name = re.sub(r"[^\w.-]+", "_", attachment.name)[-_NAME_CHARACTERS:].lstrip(".-") or "file"
        file = anyio.Path(self._root, session_id, file_id, name)
        # Both, since a configured scratch folder may exist already, and be open to others.
        for folder in (self._scratch, self._root):
            await anyio.Path(folder).mkdir(mode=0o700, parents=True, exist_ok=True)
        await file.parent.mkdir(parents=True, exist_ok=True)
        await file.write_bytes(data)
        return replace(attachment, uri=file.as_uri())
