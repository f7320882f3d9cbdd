"""Sessions get titles by themselves, and are found by what was said and changed in them."""

import asyncio
import random

import pytest

from tests.support.wire import TOOL, chunk, eventually, refused

CHANGES = {
    "files": [{"path": "src/billing_rules.py", "status": "renamed", "from": "old/tariff.py"}],
    "totalFiles": 1,
    "additions": 0,
    "deletions": 0,
}


async def results(wire, query, **params):
    page = await wire.call("session.search", query=query, **params)
    assert not page.get("incomplete")
    return page["results"]


async def snippets(wire, query):
    return [each["snippet"] for each in await results(wire, query)]


async def listed(wire):
    [info] = (await wire.call("session.list"))["sessions"]
    return info.get("title"), info.get("lastReply")


async def test_a_title_is_the_given_one_or_the_agents_or_the_first_prompts(admin, session, harness):
    assert await listed(admin) == (None, None)
    await session.call("queue.pause")
    typo, _ = await session.prompts("  Fxi\n it", "Fix the\tlogin " + "page " * 30)
    assert await listed(admin) == ("Fxi it", None)
    await session.call("queue.remove", actionId=typo)
    await session.call("queue.resume")
    await harness.play("\n", "I will ", "look.", TOOL, "Done.")
    title, reply = await listed(admin)
    assert (title[:18], title[-5:], len(title) <= 80, reply) == (
        "Fix the login page",
        "page…",
        True,
        "I will look.",
    )

    await session.prompt("more")
    turn = await harness.take()
    for seq, update in enumerate(
        [
            chunk("a " * 50),
            chunk("b " * 50),
            {"sessionUpdate": "session_info_update", "title": "Login"},
        ],
        1,
    ):
        await harness.call("turn.update", actionId=turn["id"], seq=seq, updates=[update])
    title, reply = await listed(admin)
    assert (title, reply[:3], reply[-2:]) == ("Login", "a a", "b…")
    await session.call("session.update", title="Mine")
    assert ((await listed(admin))[0], await snippets(admin, "mine")) == ("Mine", ["Mine"])
    await session.call("session.update", title="")
    assert ((await listed(admin))[0], await snippets(admin, "mine")) == ("Login", [])


async def test_prompts_replies_and_paths_are_found_where_they_are(admin, session, harness):
    await session.prompt("Repair the Café's CHECKOUT")
    said = ["The migra", "tion failed: 数据", "库连接超时, user_id=7", TOOL, "Größe"]
    await harness.play(*said, stopReason="end_turn", changes=CHANGES)
    prompt, reply = [each["seq"] for each in await session.messages()]
    finish = (await session.log())[-1]["seq"]
    for query, seq in {
        "checkout cafe": prompt,
        "ＲＥＰＡＩＲ": prompt,  # noqa: RUF001
        "Migration": reply,
        "migr FAILED": reply,
        "连接": reply,
        "数据库": reply,
        "时": reply,
        "user_id": reply,
        "GRÖSSE": reply,
        "src/billing_rules.py": finish,
        "tariff": finish,
    }.items():
        [found] = await results(admin, query)
        assert (found["agentSessionId"], found["seq"], found["title"][:6]) == (
            session.id,
            seq,
            "Repair",
        ), query
    for query in ("gration", "库数", "checkout nowhere", "ls"):
        assert await results(admin, query) == [], query


async def test_a_snippet_is_around_the_match_in_a_text_of_any_length(admin, session):
    filler = "Straße " * 2340
    await session.prompt(f"{filler}needlework {filler * 5}unstacked stacked {filler}")
    assert [each.count("needlework") for each in await snippets(admin, "NEEDLEWORK")] == [1]
    [found] = await snippets(admin, "stacked")
    assert (found[0], found[-1], " stacked " in found, len(found) <= 200) == ("…", "…", True, True)
    assert len(await results(admin, "strasse")) == 1


async def test_what_is_edited_removed_or_deleted_is_not_found(server, admin, session):
    await session.call("queue.pause")
    edited, removed, _ = await session.prompts("alpha", "beta", "gamma")
    assert [await snippets(admin, each) for each in ("alpha", "beta")] == [["alpha"], ["beta"]]
    await session.call("queue.edit", actionId=edited, prompt="delta")
    await session.call("queue.remove", actionId=removed)
    await server.restart()
    found = [await snippets(server.admin, each) for each in ("alpha", "beta", "gamma", "delta")]
    assert found == [[], [], ["gamma"], ["delta"]]
    await server.admin.on(session).call("session.delete")
    assert await snippets(server.admin, "gamma") == []
    await server.until_empty("sessions")


async def test_only_what_the_caller_can_see_is_found_a_page_at_a_time(server, admin, harness):
    ann, shared = await server.sign_in("ann"), await admin.new_session()
    await (await admin.new_session()).prompt("word hidden")
    await shared.prompts(*(f"word {number}" for number in range(3)))
    assert await results(ann, "word") == []
    await shared.call("session.grant", name="ann", level="view")
    first = await ann.call("session.search", query="word", limit=2)
    rest = await results(ann, "word", cursor=first["nextCursor"])
    assert [each["snippet"] for each in first["results"] + rest] == ["word 2", "word 1", "word 0"]
    with refused("invalid_params", "cursor"):
        await results(ann, "word", cursor="x")


@pytest.mark.heavy
async def test_someone_who_sees_many_sessions_finds_only_those(server, admin, harness):
    ann = await server.sign_in("ann")
    sessions = [await admin.new_session(title=f"word {number}") for number in range(202)]
    for each in sessions[:-1]:
        await each.call("session.grant", name="ann", level="view")

    async def is_indexed():
        return not (await admin.call("session.search", query="word")).get("incomplete")

    await eventually(is_indexed)
    found = [each["snippet"] for each in await results(ann, "word", limit=1000)]
    assert sorted(found) == sorted(f"word {number}" for number in range(201))


async def test_the_start_of_a_word_finds_it_however_many_words_start_so(admin, session):
    few, many = ["abc", "abcd", "abcé0", "abcя"], [f"xyz{number}" for number in range(40)]
    await session.prompts(*few, "abd", *many)
    assert await snippets(admin, "abc") == few[::-1]
    assert len(await results(admin, "xyz", limit=50)) == len(many)
    assert await snippets(admin, session.id.replace("-", "")) == []


async def test_any_text_is_a_query_and_finds_itself(admin, session):
    rng = random.Random(1)
    parts = [
        *"\"'*:()&|!^-+\\%_\0\n²İßǅ🙂\u0301\u200d中ก가",
        " ",
        " AND ",
        "NOT",
        "NEAR(",
        "a",
        "x" * 70,
    ]
    texts = ["z" + "".join(rng.choices(parts, k=12)) for _ in range(40)]
    await session.prompts(*texts)
    for text in texts:
        assert await results(admin, text, limit=50), ascii(text)
    for query in ("", " ", "*", '"', "\0", "y " * 100_000):
        assert await results(admin, query) == []


async def test_a_session_with_much_to_index_does_not_keep_others_waiting(admin, session):
    await session.call("queue.pause")
    await asyncio.gather(*(session.control("stop") for _ in range(600)))
    await session.prompt("word long")
    await (await admin.new_session()).prompt("word short")
    await eventually(lambda: _is_indexed(admin))
    # The one that was indexed last comes first.
    assert await snippets(admin, "word") == ["word long", "word short"]


async def _is_indexed(wire):
    return not (await wire.call("session.search", query="word")).get("incomplete")
