"""Sessions, viewers and bots for benchmarks to set up with."""

import asyncio
import sqlite3
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import asynccontextmanager, closing
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from benchmarks.runner import Server
from benchmarks.sockets import Socket, frame
from turnkeeper_client import Bot, Client, Session, Turn, connect
from turnkeeper_protocol import jsonrpc, methods
from turnkeeper_protocol.access import TokenCreate
from turnkeeper_protocol.sessions import SessionSubscribe

T = TypeVar("T")
R = TypeVar("R")

PROMPT = "x" * 200


class BenchBot(Bot):
    """A bot that offers the agent `bench`, and notes when each turn began and ended."""

    def __init__(self, reply: Callable[[Turn], Awaitable[object]] | None = None) -> None:
        super().__init__(["bench"], capacity=64)
        self.spans: list[tuple[float, float]] = []
        self._reply = reply

    async def run(self, turn: Turn) -> str:
        began = time.time()
        if self._reply:
            await self._reply(turn)
        self.spans.append((began, time.time()))
        return "end_turn"


@asynccontextmanager
async def with_bot(server: Server, bot: Bot, url: str | None = None) -> AsyncIterator[Client]:
    """Gives the admin's client. The bot dials `url`, if not the same server."""
    async with connect(server.url, server.token) as client:
        token = await client.call(methods.TOKEN_CREATE, TokenCreate("bench", "harness"))
        ready = asyncio.Event()
        serving = asyncio.create_task(bot.serve(url or server.url, token.token, ready.set))
        await ready.wait()
        try:
            yield client
        finally:
            serving.cancel()
            await asyncio.wait([serving])


async def signed_in(server: Server, name: str) -> Server:
    """The same server, with the token of another admin."""
    async with connect(server.url, server.token) as client:
        created = await client.call(methods.TOKEN_CREATE, TokenCreate(name, "admin"))
    return replace(server, token=created.token)


async def paused_session(client: Client, prompts: Iterable[str] = ()) -> Session:
    session = await client.create_session("bench")
    await session.pause()
    for each in prompts:
        await session.prompt(each)
    return session


async def viewer(server: Server, session_id: str, after_seq: int | None = None) -> Socket:
    socket = await Socket.open(server)
    socket.write(
        frame(jsonrpc.request(1, "session.subscribe", SessionSubscribe(session_id, after_seq)))
    )
    await socket.until(b'"result"')
    return socket


async def until_folded(home: Path, turns: int) -> None:
    """Wait until the server in `home` has stored the folds of so many turns."""
    with closing(sqlite3.connect(home / "data/turnkeeper.db")) as db:
        while db.execute("SELECT count(*) FROM folds").fetchall()[0][0] < turns:
            await asyncio.sleep(0.2)


async def in_parallel(
    work: Callable[[T], Awaitable[R]], items: Iterable[T], width: int = 200
) -> list[R]:
    remaining, results = iter(items), []

    async def worker() -> None:
        for item in remaining:
            results.append(await work(item))

    await asyncio.gather(*(worker() for _ in range(width)))
    return results
