"""The queue as its viewers and editors see it."""

import json
from uuid import UUID

import pytest

from tests.support.wire import new_id, refused, texts

MIB = 1024 * 1024
SPEC = {"uri": "file:///spec.pdf", "name": "spec.pdf", "mimeType": "application/pdf", "size": 5}


async def test_an_empty_queue_is_an_empty_list(session):
    assert await session.snapshot() == {"agentSessionId": session.id, "revision": 0, "entries": []}


async def test_a_prompt_to_an_idle_session_is_sent_and_the_next_is_queued(session):
    first = await session.control("prompt", prompt="one")
    second = await session.control("prompt", prompt="two")
    assert (first["status"], first["state"], first["revision"]) == ("sent", "running", 1)
    assert (second["status"], second["state"], second["revision"]) == ("queued", "queued", 2)
    assert UUID(first["actionId"]).version == 7


async def test_entries_have_their_fields_and_omit_the_absent_ones(server, session):
    bot = (await server.sign_in("cron", "bot")).on(session)
    await session.call("session.grant", name="cron", level="edit")
    running = await session.prompt("one")
    server.clock.advance(ms=1900)
    prompt = await session.prompt(
        "读\0我", attachments=[SPEC, {"uri": "u", "name": "n", "size": None}]
    )
    compact = (await bot.control("compact"))["actionId"]
    start, later = "2027-01-01T00:00:00.000Z", "2027-01-01T00:00:01.900Z"
    assert await session.snapshot() == {
        "agentSessionId": session.id,
        "revision": 3,
        "entries": [
            {
                "actionId": prompt,
                "kind": "prompt",
                "prompt": "读\0我",
                "attachments": [SPEC, {"uri": "u", "name": "n"}],
                "actorUserId": "admin",
                "createdAt": later,
            },
            {"actionId": compact, "kind": "compact", "createdAt": later},
        ],
        "running": {
            "actionId": running,
            "kind": "prompt",
            "prompt": "one",
            "actorUserId": "admin",
            "createdAt": start,
            "startedAt": start,
        },
    }


async def test_turns_run_one_at_a_time_oldest_first(session, harness):
    ids = await session.prompts("one", "two", "three")
    for done, action_id in enumerate(ids):
        assert await harness.started() == ids[: done + 1]
        assert (await harness.complete())["id"] == action_id
    assert [await session.state(each) for each in ids] == ["completed"] * 3


async def test_one_id_names_the_entry_the_request_and_the_messages(session, harness):
    await session.prompt("first")
    action_id = new_id()
    assert (await session.control("prompt", action_id.upper(), prompt="hi"))[
        "actionId"
    ] == action_id
    assert (await session.snapshot())["entries"][0]["actionId"] == action_id
    await harness.complete()
    assert (await harness.complete("hello"))["id"] == action_id
    messages = (await session.messages())[1:]
    assert [(each["role"], each["requestId"]) for each in messages] == [
        ("user", action_id),
        ("agent", action_id),
    ]


async def test_action_id_wins_over_the_request_id(session):
    chosen = new_id()
    assert (await session.control("compact", new_id(), actionId=chosen.upper()))[
        "actionId"
    ] == chosen


async def test_only_prompt_and_compact_wait_for_a_turn(session):
    await session.prompts("one", "two")
    for type, fields in [
        ("setModel", {"model": "m"}),
        ("setConfigOption", {"configId": "mode", "value": "plan"}),
        ("stop", {}),
    ]:
        result = await session.control(type, **fields)
        assert (result["status"], result["state"]) == ("sent", "completed")
        assert await session.state(result["actionId"]) == "completed"
    assert texts(await session.snapshot()) == ["two"]


async def test_every_change_sends_the_whole_snapshot_even_within_one_commit(server, session):
    viewer = await server.connect(server.admin_token)
    await viewer.on(session).call("session.subscribe")
    pending = [
        await session.begin("session.control", type="prompt", prompt=str(n)) for n in range(20)
    ]
    assert [(await each)["revision"] for each in pending] == list(range(1, 21))
    await viewer.until(lambda: len(viewer.snapshots) == 21)
    assert [each["revision"] for each in viewer.snapshots] == list(range(21))
    assert texts(viewer.snapshots[-1]) == [str(n) for n in range(1, 20)]


async def test_the_broadcast_and_the_reply_are_the_same_bytes(admin, session):
    await session.call("session.subscribe")
    await session.prompts("one", 'é"\n')
    await session.snapshot()
    broadcast = [frame for frame in admin.frames if '"agent_session_queue"' in frame][-1]
    assert admin.frames[-1].partition('"result":')[2] == broadcast.partition('"params":')[2] != ""
    assert texts(json.loads(broadcast)["params"]) == ['é"\n']


async def test_unsubscribing_ends_the_snapshots(admin, session):
    await session.call("session.subscribe")
    await session.call("session.unsubscribe")
    await session.prompt("one")
    await admin.settle()
    assert len(admin.snapshots) == 1


async def test_an_edit_replaces_only_the_text_and_the_author(server, session, harness):
    bob = (await server.sign_in("bob")).on(session)
    await session.call("session.grant", name="bob", level="edit")
    await session.prompt("running")
    edited = await session.prompt("old", attachments=[SPEC])
    await session.prompt("last")
    before = (await session.snapshot())["entries"]
    server.clock.advance(seconds=5)

    assert await bob.call("queue.edit", actionId=edited, prompt="new") == {"revision": 4}
    changed = before[0] | {"prompt": "new", "actorUserId": "bob", "version": 1}
    assert (await session.snapshot())["entries"] == [changed, before[1]]
    await harness.complete()
    turn = await harness.take()
    assert (turn["prompt"], turn["actorUserId"], turn["attachments"]) == ("new", "bob", [SPEC])
    history = [
        each for each in await session.log() if each["requestId"] == edited and "prompt" in each
    ]
    assert [(each["actorUserId"], each["prompt"]) for each in history] == [
        ("admin", "old"),
        ("bob", "new"),
    ]


async def test_a_stale_edit_is_refused(session):
    _, entry = await session.prompts("running", "old")
    await session.call("queue.edit", actionId=entry, prompt="first", expectedVersion=0)
    with refused("version_conflict", version=1):
        await session.call("queue.edit", actionId=entry, prompt="second", expectedVersion=0)
    assert texts(await session.snapshot()) == ["first"]


async def test_compact_has_no_text_to_edit(session):
    await session.prompt("running")
    compact = (await session.control("compact"))["actionId"]
    with refused("not_editable"):
        await session.call("queue.edit", actionId=compact, prompt="text")


@pytest.mark.parametrize("blank", ["", " \n\t", "\u3000"])
async def test_blank_text_is_neither_a_prompt_nor_a_removal(session, blank):
    _, entry = await session.prompts("running", "kept")
    before = await session.snapshot()
    with refused("empty_prompt"):
        await session.prompt(blank)
    with refused("empty_prompt"):
        await session.call("queue.edit", actionId=entry, prompt=blank)
    assert await session.snapshot() == before


@pytest.mark.parametrize("method", ["queue.edit", "queue.remove", "queue.steer", "queue.move"])
async def test_an_entry_that_is_not_waiting_says_what_became_of_it(admin, session, harness, method):
    done, running, removed = await session.prompts("done", "running", "removed")
    await harness.complete()
    await session.call("queue.remove", actionId=removed)
    text = {"prompt": "new"} if method == "queue.edit" else {}
    for action_id, state in [(done, "completed"), (running, "running"), (removed, "removed")]:
        with refused("not_queued", state=state):
            await session.call(method, actionId=action_id.upper(), **text)
    for action_id in (new_id(), await (await admin.new_session()).prompt("elsewhere")):
        with refused("not_queued", "has no entry"):
            await session.call(method, actionId=action_id, **text)


async def test_a_removed_entry_never_runs(session, harness):
    first, removed, last = await session.prompts("one", "two", "three")
    await session.call("queue.remove", actionId=removed)
    await harness.complete()
    await harness.complete()
    assert await harness.started() == [first, last]


async def test_move_and_clear(session):
    _, a, b, c = await session.prompts("running", "a", "b", "c")
    for params, order in [
        ({"actionId": c, "beforeActionId": a.upper()}, "cab"),
        ({"actionId": c, "beforeActionId": b}, "acb"),
        ({"actionId": a}, "cba"),
        ({"actionId": b, "beforeActionId": b}, "cba"),
    ]:
        await session.call("queue.move", **params)
        assert texts(await session.snapshot()) == list(order)
    with refused("not_queued"):
        await session.call("queue.move", actionId=a, beforeActionId=new_id())

    await session.call("queue.clear")
    snapshot = await session.snapshot()
    assert (texts(snapshot), snapshot["running"]["prompt"]) == ([], "running")
    assert [await session.state(each) for each in (a, b, c)] == ["removed"] * 3


async def test_fifty_entries_may_wait(session):
    ids = await session.prompts(*map(str, range(51)))
    with refused("queue_full", "50"):
        await session.control("compact")
    assert len((await session.snapshot())["entries"]) == 50
    await session.call("queue.remove", actionId=ids[1])
    await session.control("compact")


async def test_a_prompt_is_limited_in_bytes(session):
    await session.prompt("x" * MIB)
    with refused("too_large", str(MIB)):
        await session.prompt("é" * (MIB // 2) + "x")
    with refused("too_large", "32"):
        await session.prompt("x", attachments=[SPEC] * 33)


async def test_the_queue_is_limited_in_bytes_for_edits_too(session):
    *_, small, _ = await session.prompts("running", *["x" * MIB] * 3, "x" * (MIB - 1), "x")
    with refused("queue_full", str(4 * MIB)):
        await session.prompt("x")
    with refused("queue_full"):
        await session.call("queue.edit", actionId=small, prompt="x" * MIB)
    await session.call("queue.edit", actionId=small, prompt="shorter")


async def test_a_snapshot_of_control_characters_still_fits_a_frame(admin, session):
    await session.prompts("\1" * MIB, "\1" * MIB)
    with refused("queue_full"):
        await session.prompt("\1" * MIB)
    await session.prompt("\1" * (MIB // 3 - 1))
    await session.snapshot()
    assert len(admin.frames[-1]) < 16 * MIB


async def test_an_edit_keeps_attachments_unless_it_names_others(session):
    await session.call("queue.pause")
    files = [{"uri": f"file:///{name}", "name": name} for name in "ab"]
    entry = await session.prompt("look", attachments=files)
    for fields, left in [({}, files), ({"attachments": files[1:]}, files[1:])]:
        await session.call("queue.edit", actionId=entry, prompt="look again", **fields)
        assert (await session.snapshot())["entries"][0]["attachments"] == left
