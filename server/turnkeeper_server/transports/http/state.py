"""All of a caller's tasks as one JSON object, made a page at a time so that it can be any size."""

from collections.abc import AsyncIterator

from turnkeeper_protocol import methods
from turnkeeper_protocol.tasks import TaskList, TaskPage
from turnkeeper_protocol.wire import NoParams, encode
from turnkeeper_server.transports.http import shapes
from turnkeeper_server.transports.http.routes import Exchange
from turnkeeper_server.transports.http.shapes import shaped


async def state_in_pieces(exchange: Exchange) -> AsyncIterator[bytes]:
    """A refusal comes from this call, before the first piece. `revision` is the first page's."""
    compact = exchange.flag("compact")
    wanted = TaskList(archived=exchange.flag("archived"), bodies=not compact, limit=200)
    row = shapes.CompactTaskRow if compact else shapes.TaskRow
    config = shaped(shapes.StateConfig, await exchange.call(methods.CONFIG_GET, NoParams()))

    async def pieces(page: TaskPage) -> AsyncIterator[bytes]:
        pending, comma = b'{"revision":%d,"tasks":[' % page.revision, b""
        while True:
            if page.tasks:
                pending += comma + b",".join(encode(shaped(row, each)) for each in page.tasks)
                comma = b","
            if page.next_cursor is None:
                yield pending + b'],"config":' + encode(config) + b"}"
                return
            yield pending
            pending, wanted.cursor = b"", page.next_cursor
            page = await exchange.call(methods.TASK_LIST, wanted)

    return pieces(await exchange.call(methods.TASK_LIST, wanted))
