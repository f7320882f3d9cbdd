"""`attachment.*`: files that are stored with a session. No HTTP route serves them."""

from base64 import b64encode
from collections.abc import Iterable

from uuid_utils import uuid7

from turnkeeper_protocol import methods
from turnkeeper_protocol.attachments import SCHEME, AttachmentGet, AttachmentUpload
from turnkeeper_protocol.errors import Reason, RpcError, check_limit, refusal
from turnkeeper_protocol.limits import KIB, LIMITS
from turnkeeper_protocol.queue import Attachment
from turnkeeper_server.api.call import Call, InPieces
from turnkeeper_server.api.router import Router
from turnkeeper_server.db.database import Database
from turnkeeper_server.engine.transaction import Transaction
from turnkeeper_server.features.sessions.calls.access_check import record_of
from turnkeeper_server.features.sessions.model import FileRow
from turnkeeper_server.features.sessions.store import queries
from turnkeeper_server.features.sessions.store.sessions import SessionStore

# So that the limit on bytes is also one on files.
_LEAST_WEIGHT = 64 * KIB
# A multiple of 3, so that only the last piece is padded.
_PIECE_BYTES = 192 * KIB


class AttachmentCalls:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add_routes(self, router: Router) -> None:
        router.changes(methods.ATTACHMENT_UPLOAD, _upload)
        router.reads(methods.ATTACHMENT_GET, self._get)

    async def _get(self, call: Call, params: AttachmentGet) -> InPieces:
        data = await self._database.read(queries.file, record_of(call).session.id, params.uri)
        if data is None:
            raise _unknown(params.uri)
        pieces = [b'{"data":"']
        for start in range(0, len(data), _PIECE_BYTES):
            pieces.append(b64encode(data[start : start + _PIECE_BYTES]))
            await call.pace()
        return InPieces([*pieces, b'"}'])


async def require_stored(
    tx: Transaction, session_id: str, attachments: Iterable[Attachment]
) -> None:
    if wanted := [each.uri for each in attachments if each.uri.startswith(SCHEME)]:
        stored = await tx[SessionStore].file_weights(session_id)
        if missing := next((uri for uri in wanted if uri not in stored), None):
            raise _unknown(missing)


async def _upload(tx: Transaction, call: Call, params: AttachmentUpload) -> Attachment:
    session_id, size = record_of(call).session.id, len(params.data)
    check_limit("the file", size, LIMITS.file_bytes)
    row = FileRow(session_id, f"{SCHEME}{uuid7()}", max(size, _LEAST_WEIGHT), params.data)
    total = row.weight + sum((await tx[SessionStore].file_weights(session_id)).values())
    check_limit("the session", total, LIMITS.session_file_bytes, "bytes of files")
    tx[SessionStore].add_file(record_of(call).session, row)
    return Attachment(row.uri, params.name, params.mime_type, size)


def _unknown(uri: str) -> RpcError:
    return refusal(Reason.NOT_FOUND, f"this session has no file {uri!r}")
