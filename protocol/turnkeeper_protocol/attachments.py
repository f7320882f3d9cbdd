"""Files that are stored with a session, for its prompts to attach."""

from typing import Annotated

from msgspec import Meta

from turnkeeper_protocol.wire import SessionParams, Wire

SCHEME = "turnkeeper-file:"
"""What the `uri` of a stored file starts with. Its id follows."""


class AttachmentUpload(SessionParams):
    """A file to store with a session."""

    name: Annotated[str, Meta(min_length=1, max_length=512)]
    """The file's name."""
    data: bytes
    """The file's bytes, in base64."""
    mime_type: Annotated[str, Meta(max_length=256)] | None = None
    """The file's media type, such as `image/png`."""


class AttachmentGet(SessionParams):
    uri: Annotated[str, Meta(max_length=4096)]
    """The `uri` that `attachment.upload` gave for this session."""


class FileContent(Wire):
    """A stored file."""

    data: bytes
    """The file's bytes, in base64."""
