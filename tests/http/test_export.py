"""A session's export, over HTTP and from the command line."""

import json
import tracemalloc

import httpx
import pytest
from markdown_it import MarkdownIt

from tests.support.jobs import changed
from tests.support.wire import TOOL, chunk, eventually, permission
from turnkeeper_protocol.limits import KIB, MIB

AWKWARD = "```\n# Mine\n````\r~~~\n<img src=x> [a](b) \x1b[2J\x9b\u202e " + "`" * 300 + "\n# Too"


def path_of(session, format="markdown"):
    return f"/agent-sessions/{session.id}/export?format={format}"


@pytest.fixture
async def talk(session, harness):
    """A turn with one of everything, in which each text is awkward."""
    await session.call("session.update", title=AWKWARD)
    first, joining, removed = await session.prompts(AWKWARD, "draft", "never sent")
    await session.call("queue.edit", actionId=joining, prompt="and the docs")
    await session.call("queue.remove", actionId=removed)
    await harness.take(canInject=True)
    thought = chunk(AWKWARD) | {"sessionUpdate": "agent_thought_chunk"}
    updates = [thought, *map(chunk, AWKWARD), TOOL | {"title": AWKWARD, "rawInput": AWKWARD}]
    await harness.call("turn.update", actionId=first, seq=1, updates=updates)
    question = permission(title=AWKWARD) | {"command": AWKWARD}
    await harness.begin("turn.ask", actionId=first, question=question)
    await session.choose(await session.question(), "ok")
    injecting = await session.begin("queue.inject", actionId=joining)
    await harness.answer_injection(True)
    await injecting
    output = [{"type": "content", "content": {"type": "text", "text": AWKWARD}}]
    ended = {"sessionUpdate": "tool_call_update", "toolCallId": "1", "status": "completed"}
    rest = [ended | {"content": output}, chunk("Both are done.")]
    await harness.call("turn.update", actionId=first, seq=1 + len(updates), updates=rest)
    await harness.finish(first, error=AWKWARD, changes=changed("a.py", AWKWARD))
    return first


async def test_json_has_all_of_a_turn_in_order(http, session, talk):
    response = await http.get(path_of(session, "json"))
    assert not set(response.text) & set("\x1b\x9b\u202e")
    items = response.json()["items"]
    kinds = ["prompt", "reply", "question", "answer", "prompt", "reply", "finished"]
    assert [each["kind"] for each in items] == kinds
    prompt, before, _, answer, injected, after, ending = items
    assert (prompt["text"], prompt["actorUserId"]) == (AWKWARD, "admin")
    assert (injected["text"], injected["injectedInto"]) == ("and the docs", talk)
    [reply] = (each for each in await session.messages() if each["role"] == "agent")
    assert before["parts"] + after["parts"] == reply["parts"]
    assert before["parts"][2]["toolCall"]["status"] == "completed"
    assert (answer["answer"]["optionId"], answer["actorUserId"]) == ("ok", "admin")
    assert ending["changes"] == changed("a.py", AWKWARD)


async def test_in_markdown_what_anyone_wrote_stays_text(http, session, talk):
    response = await http.get(path_of(session))
    assert response.headers["content-disposition"].endswith(f'{session.id}.md"')
    assert not set(response.text) & set("\r\x1b\x9b\u202e")
    blocks = MarkdownIt().parse(response.text)
    spans = [span for block in blocks for span in block.children or ()]
    assert {each.type for each in spans} == {"text", "code_inline", "strong_open", "strong_close"}
    outside_code = "".join(each.content for each in spans if each.type == "text")
    assert not any(word in outside_code for word in ("Mine", "Too ", "img", "`"))
    whole = [each for each in blocks if each.info == "text" and each.content.endswith("# Too\n")]
    assert len(whole) == len(["prompt", "thought", "text", "output", "command", "error"])
    assert all(each.content.startswith("```\n# Mine\n") for each in whole)
    for words in ("Injected prompt from `admin`", "`admin`: `Allow`", "`a.py`: modified, +1 -0"):
        assert words in response.text
    assert "never sent" not in response.text


@pytest.mark.heavy
async def test_the_command_prints_the_same_document(server, http, machine, session, talk):
    machine.env |= {"TURNKEEPER_URL": server.url, "TURNKEEPER_TOKEN": server.admin_token}
    for format, options in (
        ("markdown", ()),
        ("json", ("--format", "json")),
        ("json", ("--json",)),
    ):
        printed = await machine.run("session", "export", session.id, *options)
        assert printed.out == (await http.get(path_of(session, format))).text


async def long_reply(session, harness, mebibytes):
    turn = await session.prompt("Go on.")
    await harness.take()
    pieces = [f"{number} ".ljust(256 * KIB, "x") for number in range(4 * mebibytes)]
    for seq, piece in enumerate(pieces, 1):
        await harness.call("turn.update", actionId=turn, seq=seq, updates=[chunk(piece)])
    await harness.finish(turn)
    return "".join(pieces)


@pytest.mark.heavy
async def test_a_reply_that_messages_cut_is_whole_and_is_never_held_at_once(http, session, harness):
    said = await long_reply(session, harness, 64)
    assert (await session.messages())[-1]["truncated"]
    tracemalloc.start()
    async with http.stream("GET", path_of(session)) as response:
        size = sum([len(piece) async for piece in response.aiter_raw()])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 32 * MIB < len(said) < size
    _, *replies, _ = json.loads((await http.get(path_of(session, "json"))).content)["items"]
    assert said == "".join(part["text"] for each in replies for part in each["parts"])
    assert [each.get("resumes") for each in replies[:3]] == [None, True, True]


@pytest.mark.heavy
async def test_exports_are_few_at_once_and_one_that_loses_its_session_is_broken_off(
    http, session, harness
):
    await long_reply(session, harness, 24)
    request = http.build_request("GET", path_of(session))
    first, *others = [await http.send(request, stream=True) for _ in range(8)]
    assert "limit of 8 exports" in (await http.send(request)).text
    for each in others:
        await each.aclose()

    async def is_served():
        return (await http.send(request)).is_success

    await eventually(is_served)
    await session.call("session.delete")
    with pytest.raises(httpx.RemoteProtocolError):
        await first.aread()
