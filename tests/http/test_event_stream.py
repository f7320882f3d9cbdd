import asyncio
import json
import random
from contextlib import AsyncExitStack, suppress

import pytest

from tests.support.wire import Refused
from turnkeeper_server.transports.http.state import StatePages

pytestmark = pytest.mark.usefixtures("harness")


async def events_of(response):
    async for line in response.aiter_lines():
        if line.startswith("data: "):
            yield [each["key"] for each in json.loads(line[6:])["tasks"]]
        elif line:
            yield line


async def test_snapshots_and_heartbeats_keep_their_rhythm(server, admin, http):
    async with http.stream("GET", "/api/queue/events") as response:
        assert response.headers["content-type"].startswith("text/event-stream")
        events = events_of(response)
        assert await anext(events) == []
        for key in "ab":
            await admin.new_task(key, cron="@yearly")
            server.clock.advance(ms=499)
        await admin.new_task("c", cron="@yearly")
        server.clock.advance(ms=2)
        assert await anext(events) == ["c", "b", "a"]
        for seconds, expected in [(10, ["c", "b", "a"]), (10, ["c", "b", "a"]), (4, ": heartbeat")]:
            await admin.settle()
            server.clock.advance(seconds=seconds)
            assert await anext(events) == expected


async def test_a_ticket_opens_only_the_stream_and_only_for_a_minute(server, admin, http):
    await admin.new_task("not alice's", cron="@yearly")
    alice = {"authorization": f"Bearer {await server.token('alice')}"}
    ticket = (await http.post("/api/queue/events/ticket", headers=alice)).json()["ticket"]
    del http.headers["authorization"]
    forged = ticket.replace(b"alice".hex(), b"admin".hex())
    for route, params in [("state", ticket), ("events", forged), ("events", "é")]:
        assert (await http.get(f"/api/queue/{route}", params={"ticket": params})).status_code == 401
    assert (
        await http.get("/api/queue/state", headers={"authorization": f"Bearer {ticket}"})
    ).status_code == 401

    async with http.stream("GET", "/api/queue/events", params={"ticket": ticket}) as response:
        events = events_of(response)
        assert await anext(events) == []
        server.clock.advance(seconds=60)
        assert (await http.get("/api/queue/events", params={"ticket": ticket})).status_code == 401
        await admin.call("token.revoke", name="alice")
        assert ["not alice's"] not in [each async for each in events]


async def test_a_stream_ends_when_the_server_stops(server, http):
    async with http.stream("GET", "/api/queue/events") as response:
        events = events_of(response)
        await anext(events)
        await server.stop()
        assert [each async for each in events] == []


async def test_an_allowed_origin_may_read_the_answers(server, http):
    await server.restart(allowed_origins=("http://localhost:5173",))
    for origin, granted in [("http://localhost:5173", True), ("http://evil.test", False)]:
        response = await http.get("/api/queue/config", headers={"origin": origin})
        assert ("access-control-allow-origin" in response.headers) == granted


async def test_a_shared_state_follows_every_change_and_shows_nobody_too_much(server, admin, http):
    async def state(token, query=""):
        headers = {"authorization": f"Bearer {token}"}
        response = await http.get(f"/api/queue/state{query}", headers=headers)
        return [(t["priority"], t["webhook"], "body" in t) for t in response.json()["tasks"]]

    owner, alice, hook = server.admin_token, await server.token("alice"), "http://hooks.test/secret"
    task = await admin.new_task(cron="@yearly", webhook=hook)
    assert await state(owner) == await state(owner) == [(5, hook, True)]
    assert (await state(owner, "?compact=1"), await state(alice)) == ([(5, hook, False)], [])
    await task.do("grant", name="alice", level="view")
    assert (await state(owner), await state(alice)) == ([(5, hook, True)], [(5, None, True)])
    await admin.call("config.set", priority=7)
    assert await state(alice) == [(7, None, True)]
    await task.do("archive")
    assert (await state(owner), await state(owner, "?archived=1")) == ([], [(7, hook, True)])


@pytest.mark.heavy
async def test_many_readers_at_once_each_get_every_page(admin, http):
    keys = [f"task {number}" for number in range(500)]
    await asyncio.gather(*(admin.new_task(key, cron="@yearly") for key in keys))
    for response in await asyncio.gather(*(http.get("/api/queue/state") for _ in range(5))):
        assert sorted(each["key"] for each in response.json()["tasks"]) == sorted(keys)


@pytest.mark.heavy
async def test_kept_pages_follow_tasks_as_they_change_come_and_go(server, admin, http):
    async def listed(wire, archived):
        page = await wire.call("task.list", archived=archived, limit=1000)
        return page["revision"], [(each["key"], each["priority"]) for each in page["tasks"]]

    async def state(token, archived):
        headers = {"authorization": f"Bearer {token}"}
        found = (await http.get(f"/api/queue/state?archived={archived:d}", headers=headers)).json()
        return found["revision"], [(each["key"], each["priority"]) for each in found["tasks"]]

    async def create(key):
        # Many are made in the same millisecond, also at the ends of pages.
        server.clock.advance(ms=rng.choice([0, 0, 1, -1, 2]))
        await admin.new_task(key, cron="@yearly")

    async def change(key):
        verb, params = rng.choice(changes)
        with suppress(Refused):
            await (create(key) if verb == "create" else admin.call(verb, **params(key)))

    rng, alice = random.Random(1), await server.sign_in("alice")
    keys = [str(number) for number in range(700)]
    for key in keys[:600]:
        await create(key)
    changes = [
        ("create", None),
        ("task.update", lambda key: {"key": key, "priority": rng.randint(1, 9)}),
        (
            "task.grant",
            lambda key: {"key": key, "name": "alice", "level": rng.choice(["view", None])},
        ),
        *(
            (f"task.{verb}", lambda key: {"keys": [key]})
            for verb in ("archive", "restore", "delete")
        ),
    ]
    readers = [(admin, server.admin_token, False), (admin, server.admin_token, True)]
    readers.append((alice, server.tokens["alice"], False))
    for step in range(40):
        # Some changes come while pages are being made.
        touched = rng.choices(keys[::25] + keys[345:355], k=4)
        await asyncio.gather(state(server.admin_token, False), *map(change, touched))
        if step % 10 == 9:
            await admin.call("config.set", priority=step // 10 + 1)
        for wire, token, archived in readers:
            assert await state(token, archived) == await listed(wire, archived)
    assert (await listed(alice, True))[1]
    assert len((await listed(admin, True))[1]) > len((await listed(admin, False))[1])


@pytest.mark.heavy
async def test_a_task_that_is_made_again_during_a_request_is_listed_once(
    server, admin, http, monkeypatch
):
    async def page_after_a_wait(*arguments):
        monkeypatch.undo()
        await admin.call("task.delete", keys=["0"])
        await admin.new_task("0", cron="@yearly")
        return await StatePages._page(*arguments)

    for number in range(260):
        await admin.new_task(str(number), cron="@yearly")
        server.clock.advance(ms=1)
    await http.get("/api/queue/state")
    # The last page is now as new as the next request, and the first is older.
    await admin.call("task.update", key="1", priority=3)
    await http.get("/api/queue/state")
    monkeypatch.setattr(StatePages, "_page", page_after_a_wait)
    keys = [each["key"] for each in (await http.get("/api/queue/state")).json()["tasks"]]
    assert (keys[0], len(keys)) == ("0", 260)


@pytest.mark.heavy
async def test_streams_of_many_tasks_fall_into_step(server, admin, http):
    await asyncio.gather(*(admin.new_task(str(each), cron="@yearly") for each in range(300)))
    async with AsyncExitStack() as stack:
        streams = []
        for _ in range(2):
            server.clock.advance(ms=300)
            response = await stack.enter_async_context(http.stream("GET", "/api/queue/events"))
            await anext(events := events_of(response))
            streams.append(events)
        for key, ms in [("a", 1399), ("b", 1)]:
            await admin.new_task(key, cron="@yearly")
            server.clock.advance(ms=ms)
        assert [(await anext(events))[:2] for events in streams] == [["b", "a"]] * 2
