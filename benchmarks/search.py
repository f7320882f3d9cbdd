"""A search of 100,000 turns in 1,000 sessions, by their owner and by someone who sees one session.

Words are drawn from 30,000 by Zipf's law, 20 for a prompt and 100 for a reply.
"""

import asyncio
import random
import string
import time
from functools import partial
from itertools import accumulate

from benchmarks.fixtures import BenchBot, in_parallel, with_bot
from benchmarks.runner import Runner, median_ms, report
from turnkeeper_client import Client, Turn, connect
from turnkeeper_protocol import methods
from turnkeeper_protocol.access import TokenCreate
from turnkeeper_protocol.search import SessionSearch
from turnkeeper_protocol.sessions import SessionGrant

SESSIONS, TURNS_EACH = 1000, 100

_TARGET_MS = 50
_RANDOM = random.Random(1)
_WORDS = [
    "".join(_RANDOM.choices(string.ascii_lowercase, k=_RANDOM.randint(3, 9))) for _ in range(30_000)
]
_WEIGHTS = [*accumulate(1 / rank for rank in range(1, len(_WORDS) + 1))]
COMMONEST_WORD = _WORDS[0]
_QUERIES = {
    "the commonest word": COMMONEST_WORD,
    "a rare word": _WORDS[-1],
    "five common words": " ".join(_WORDS[:5]),
    "a common and a rare word": f"{_WORDS[0]} {_WORDS[-1]}",
    "no match": "0000",
}


def text_of(words: int) -> str:
    return " ".join(_RANDOM.choices(_WORDS, cum_weights=_WEIGHTS, k=words))


async def _reply(turn: Turn) -> None:
    await turn.say(text_of(100))


async def _converse(client: Client, _: int) -> str:
    session = await client.create_session("bench")
    for _ in range(TURNS_EACH // 25):
        accepted = await asyncio.gather(*(session.prompt(text_of(20)) for _ in range(25)))
        await session.wait(accepted[-1].action_id)
    return session.id


async def until_indexed(client: Client) -> None:
    while (await client.call(methods.SESSION_SEARCH, SessionSearch("a"))).incomplete:
        pass


async def run(runner: Runner) -> None:
    async with runner.turnkeeper() as server, with_bot(server, BenchBot(_reply)) as client:
        oldest, *_ = await in_parallel(partial(_converse, client), range(SESSIONS), width=32)
        started = time.perf_counter()
        await until_indexed(client)
        report("indexing", {"s to catch up after the last turn": time.perf_counter() - started})
        guest = await client.call(methods.TOKEN_CREATE, TokenCreate("guest", "user"))
        await client.call(methods.SESSION_GRANT, SessionGrant(oldest, "guest", "view"))
        slowest = 0.0
        async with connect(server.url, guest.token) as guest_client:
            for name, query in _QUERIES.items():
                figures = {
                    who: await median_ms(
                        11, partial(caller.call, methods.SESSION_SEARCH, SessionSearch(query))
                    )
                    for who, caller in (
                        ("ms for the owner", client),
                        ("ms for the guest", guest_client),
                    )
                }
                report(name, figures)
                slowest = max(slowest, *figures.values())
    print(f"→ the target is under {_TARGET_MS} ms: {'met' if slowest < _TARGET_MS else 'MISSED'}")
