"""All of a caller's tasks as one JSON object, made a page at a time so that it can be any size."""

from collections.abc import AsyncIterator

from turnkeeper_protocol import methods
from turnkeeper_protocol.tasks import TaskList
from turnkeeper_protocol.wire import NoParams, encode
from turnkeeper_server.transports.http import shapes
from turnkeeper_server.transports.http.routes import Exchange
from turnkeeper_server.transports.http.shapes import shaped

_TASKS_A_PAGE = 100


async def state_in_pieces(exchange: Exchange) -> AsyncIterator[bytes]:
    """A refusal comes from this call, before the first piece. `revision` is the first page's."""
    compact = exchange.flag("compact")
    wanted = TaskList(archived=exchange.flag("archived"), bodies=not compact, limit=_TASKS_A_PAGE)
    row = shapes.CompactTaskRow if compact else shapes.TaskRow
    config = shaped(shapes.StateConfig, await exchange.call(methods.CONFIG_GET, NoParams()))

    async def next_piece() -> bytes:
        """The page is let go before its piece waits for the reader."""
        page = await exchange.call(methods.TASK_LIST, wanted)
        rows = b",".join(encode(shaped(row, each)) for each in page.tasks)
        start = b'{"revision":%d,"tasks":[' % page.revision
        if wanted.cursor:
            start = b"," if rows else b""
        wanted.cursor = page.next_cursor
        return start + rows + (b"" if wanted.cursor else b'],"config":%s}' % encode(config))

    async def pieces(first: list[bytes]) -> AsyncIterator[bytes]:
        yield first.pop()
        while wanted.cursor:
            yield await next_piece()

    return pieces([await next_piece()])
