"""Writes an export in pieces. Neither format holds a character that could drive a terminal."""

from collections.abc import AsyncIterator

from turnkeeper_protocol.escaping import escaped_json
from turnkeeper_protocol.export import markdown
from turnkeeper_protocol.export.items import ExportFormat
from turnkeeper_protocol.export.reading import Caller, items_of
from turnkeeper_protocol.sessions import SessionDetail


def exported(call: Caller, session: SessionDetail, format: ExportFormat) -> AsyncIterator[str]:
    return (_as_json if format == "json" else _as_markdown)(call, session)


async def _as_markdown(call: Caller, session: SessionDetail) -> AsyncIterator[str]:
    yield markdown.heading(session)
    page = markdown.Page()
    async for items in items_of(call, session):
        yield "".join(f"\n{block}\n" for item in items for block in page.blocks(item))


async def _as_json(call: Caller, session: SessionDetail) -> AsyncIterator[str]:
    """An `Export`, with each item on a line of its own."""
    yield f'{{"session":{escaped_json(session)},"items":['
    separator = "\n"
    async for items in items_of(call, session):
        if items:
            yield separator + ",\n".join(map(escaped_json, items))
            separator = ",\n"
    yield "\n]}\n"
