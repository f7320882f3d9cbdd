"""What a caller is told of a call that has failed."""

import logging

from turnkeeper_protocol.errors import RpcError
from turnkeeper_server.db.errors import StorageError
from turnkeeper_server.engine.committer import internal_error, storage_unavailable
from turnkeeper_server.engine.job_queue import without_frames

logger = logging.getLogger(__name__)


def as_refusal(error: Exception, method: str) -> RpcError:
    """No text of a fault reaches the caller."""
    if isinstance(error, RpcError):
        return without_frames(error)
    if isinstance(error, StorageError):
        logger.error("storage is failing: %s", error)
        return storage_unavailable()
    logger.error("%s failed", method, exc_info=error)
    return internal_error()
