"""What one person can do to a server. Each load sets itself up, and returns its step."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from itertools import count

from benchmarks.fixtures import PROMPT, in_parallel, paused_session, signed_in, viewer
from benchmarks.runner import Server
from benchmarks.sockets import Socket, frame
from turnkeeper_client import Client, Session, Turn, connect
from turnkeeper_protocol import methods
from turnkeeper_protocol.access import TokenRevoke
from turnkeeper_protocol.attachments import AttachmentGet, AttachmentUpload
from turnkeeper_protocol.jsonrpc import request
from turnkeeper_protocol.limits import KIB, LIMITS, MIB
from turnkeeper_protocol.tasks import SchedulePreview, TaskArchive, TaskCreate, TaskGet
from turnkeeper_protocol.tidying import MOST_AT_ONCE, SessionDeleteMany
from turnkeeper_protocol.wire import SessionParams

Step = Callable[[], Awaitable[object]]
"""One that returns `ONCE` isn't repeated."""

ONCE = object()


async def play(turn: Turn) -> None:
    """The bot's part in these loads."""
    if turn.prompt == "long":
        for _ in range(300_000):
            await turn.say("a few words ")
    elif turn.prompt == "tool":
        call = {"toolCallId": "1", "rawInput": "x" * 800 * KIB}
        await turn.update({"sessionUpdate": "tool_call", **call})
        for number in range(2000):
            await turn.update(
                {"sessionUpdate": "tool_call_update", "toolCallId": "1", "title": str(number)}
            )


async def nothing(_: Server, __: Client) -> Step:
    return partial(asyncio.sleep, 0.1)


async def full_queue(server: Server, client: Client) -> Step:
    """Each change is made as soon as all 100 viewers have the last."""
    session = await paused_session(client, ["x" * LIMITS.prompt_bytes] * 4)
    sockets = await in_parallel(lambda _: viewer(server, session.id), range(100), width=4)

    async def change() -> None:
        await session.move((await session.snapshot()).entries[0].action_id)
        for each in sockets:
            await each.early.get()

    return change


async def large_tasks(_: Server, client: Client) -> Step:
    keys, content = map(str, count()), "x" * LIMITS.task_bytes

    async def make_and_run() -> None:
        await client.call(
            methods.TASK_CREATE,
            TaskCreate(key := next(keys), content, agent_preset="bench", max_goal_rounds=1),
        )
        while (await client.call(methods.TASK_GET, TaskGet(key))).task.status != "failed":
            await asyncio.sleep(0.01)

    return make_and_run


async def deaf_downloads(server: Server, client: Client) -> Step:
    session = await paused_session(client)
    file = await client.call(
        methods.ATTACHMENT_UPLOAD, AttachmentUpload(session.id, "a", bytes(LIMITS.file_bytes))
    )
    asking = frame(request(1, "attachment.get", AttachmentGet(session.id, file.uri)))
    sockets = await in_parallel(lambda _: Socket.open(server), range(130), width=4)

    async def ask() -> object:
        for each in sockets:
            each.transport.pause_reading()
            each.write(asking)
        await asyncio.sleep(0.1)
        await client.call(methods.ATTACHMENT_GET, AttachmentGet(session.id, file.uri))
        return ONCE

    return ask


async def unfinished_frames(server: Server, _: Client) -> Step:
    sockets = await in_parallel(lambda _: Socket.open(server), range(60), width=4)
    most_of_one = memoryview(frame(bytes(LIMITS.frame_bytes)))[:-1]

    async def send() -> object:
        for each in sockets:
            each.write(most_of_one)
        while any(each.transport.get_write_buffer_size() for each in sockets):
            await asyncio.sleep(0.05)
        return ONCE

    return send


async def large_tool_call(_: Server, client: Client) -> Step:
    return (await _after_a_turn(client, "tool")).messages


async def revoking(server: Server, client: Client) -> Step:
    await _many_tasks(await signed_in(server, "leaver"))

    async def revoke() -> object:
        await client.call(methods.TOKEN_REVOKE, TokenRevoke("leaver"))
        return ONCE

    return revoke


async def deleting(_: Server, client: Client) -> Step:
    session = await _after_a_turn(client, "long")

    async def delete() -> object:
        await client.call(methods.SESSION_DELETE, SessionParams(session.id))
        # Nothing says when the last row has gone, which takes less than this.
        await asyncio.sleep(2)
        return ONCE

    return delete


async def tidying_tasks(server: Server, client: Client) -> Step:
    await _many_tasks(server, 1000)
    keys = TaskArchive(keys=(*map(str, range(1000)),))

    async def tidy() -> object:
        await client.call(methods.TASK_ARCHIVE, keys)
        await client.call(methods.TASK_RESTORE, keys)
        await client.call(methods.TASK_DELETE, keys)
        return ONCE

    return tidy


async def tidying_sessions(_: Server, client: Client) -> Step:
    sessions = await in_parallel(lambda _: _after_a_turn(client, PROMPT), range(500), width=4)
    ids = tuple(each.id for each in sessions)

    async def delete() -> object:
        for start in range(0, len(ids), MOST_AT_ONCE):
            some = SessionDeleteMany(ids[start : start + MOST_AT_ONCE])
            await client.call(methods.SESSION_DELETE_MANY, some)
        return ONCE

    return delete


async def previews(server: Server, _: Client) -> Step:
    socket, preview = await Socket.open(server), SchedulePreview("0 9 * * 1-5", count=20)
    batch = b"[%s]" % b",".join([request(1, "schedule.preview", preview)] * LIMITS.batch_length)

    async def ask() -> None:
        socket.write(frame(batch))
        await socket.early.get()

    return ask


async def event_streams(server: Server, _: Client) -> Step:
    await _many_tasks(server)
    get = f"GET /api/queue/events HTTP/1.0\r\nAuthorization: Bearer {server.token}\r\n\r\n"

    async def read() -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", server.port)
        writer.write(get.encode())
        try:
            while await reader.read(MIB):
                pass
        finally:
            writer.close()

    async def read_all() -> object:
        with suppress(TimeoutError):
            await asyncio.wait_for(
                asyncio.gather(*(read() for _ in range(LIMITS.person_event_streams))), 4
            )
        return ONCE

    return read_all


async def many_sockets(server: Server, _: Client) -> Step:
    async def open_all() -> object:
        await in_parallel(lambda _: Socket.open(server), range(4070), width=20)
        return ONCE

    return open_all


async def backlog(server: Server, _: Client) -> Step:
    await _many_tasks(server, are_due=True)
    return partial(asyncio.sleep, 0.1)


async def _after_a_turn(client: Client, prompt: str) -> Session:
    session = await client.create_session("bench")
    await session.wait((await session.prompt(prompt)).action_id)
    return session


async def _many_tasks(server: Server, number: int = 10_000, *, are_due: bool = False) -> None:
    when = {"max_goal_rounds": 1} if are_due else {"cron": "0 0 29 2 *"}
    async with connect(server.url, server.token) as client:
        await in_parallel(
            lambda key: client.call(
                methods.TASK_CREATE, TaskCreate(str(key), PROMPT, agent_preset="bench", **when)
            ),
            range(number),
        )
