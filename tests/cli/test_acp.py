"""`turnkeeper acp` on its raw streams, for what a well-mannered ACP library never sends."""

import asyncio
import json
import signal
from asyncio.subprocess import PIPE

import pytest

from tests.support.jobs import OFFER, changed, edit, job
from tests.support.limits import HOUR, hit_limit
from tests.support.processes import TURNKEEPER
from tests.support.wire import PATIENCE, Wire, chunk, permission, texts

pytestmark = pytest.mark.heavy

PICTURE = {"type": "image", "data": "aGk=", "mimeType": "image/png"}


class Streams:
    """A process's stdin and stdout, in the shape that `Wire` expects of a socket."""

    def __init__(self, process):
        self.process = process

    def __aiter__(self):
        return self.process.stdout

    async def send(self, line):
        self.process.stdin.write(line.encode(errors="surrogateescape") + b"\n")


@pytest.fixture
async def env(server, machine):
    return machine.env | {
        "TURNKEEPER_URL": server.url,
        "TURNKEEPER_TOKEN": await server.token("alice"),
    }


@pytest.fixture
async def editor(env, session):
    """Alice's, with the admin's session open."""
    await session.call("session.grant", name="alice", level="edit")
    process = await asyncio.create_subprocess_exec(
        TURNKEEPER, "acp", stdin=PIPE, stdout=PIPE, env=env
    )
    editor = Wire(Streams(process))
    try:
        await editor.call("session/load", sessionId=session.id)
        [listing] = await editor.until(lambda: editor.received("session/update"))
        assert listing["params"]["update"]["availableCommands"][0]["name"] == "resume-queue"
        editor.inbox.clear()
        yield editor
        process.stdin.close()
        assert await asyncio.wait_for(process.wait(), PATIENCE) == 0
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()


async def prompting(editor, session, *blocks):
    prompt = [{"type": "text", "text": each} if isinstance(each, str) else each for each in blocks]
    return await editor.begin("session/prompt", sessionId=session.id, prompt=prompt)


async def waiting(session, count):
    return texts(await session.until(lambda now: len(now["entries"]) == count))


async def test_a_broken_character_costs_only_itself(editor, session):
    await session.call("queue.pause")
    await prompting(editor, session, "half \ud83d pair")
    params = {"sessionId": session.id, "prompt": [{"type": "text", "text": "caf\udce9"}]}
    call = {"jsonrpc": "2.0", "id": "latin", "method": "session/prompt", "params": params}
    await editor.socket.send(json.dumps(call, ensure_ascii=False))
    assert await waiting(session, 2) == ["half ? pair", "caf\ufffd"]


@pytest.mark.parametrize("method", ["session/new", "session/list"])
async def test_a_folder_that_can_not_exist_is_refused(editor, method):
    reply = await asyncio.wait_for((await editor.begin(method, cwd="a\0b")).reply, PATIENCE)
    assert (reply["error"]["code"], "cwd" in reply["error"]["message"]) == (-32602, True)


async def test_prompts_keep_their_order_when_one_has_a_file_to_upload(editor, session):
    await session.call("queue.pause")
    await prompting(editor, session, "first", PICTURE, PICTURE, PICTURE)
    await prompting(editor, session, "second")
    assert await waiting(session, 2) == ["first", "second"]


async def test_a_picture_with_only_a_space_beside_it_is_a_prompt(editor, session):
    await session.call("queue.pause")
    await prompting(editor, session, PICTURE, " ")
    assert await waiting(session, 1) == ["See the attachment."]


async def test_an_open_question_is_asked_again_after_a_second_load(editor, session, harness):
    await prompting(editor, session, "build")
    turn = await harness.take()
    asked = await harness.begin("turn.ask", actionId=turn["id"], question=permission())
    first = await editor.next("session/request_permission")
    await editor.call("session/load", sessionId=session.id)
    assert (await editor.next("$/cancel_request"))["params"]["requestId"] == first["id"]
    second = await editor.next("session/request_permission")
    await editor.send(id=first["id"], result={"outcome": {"outcome": "cancelled"}})
    chosen = {"outcome": "selected", "optionId": "ok"}
    await editor.send(id=second["id"], result={"outcome": chosen})
    assert (await asked)["answer"]["optionId"] == "ok"


async def test_a_prompt_that_ends_during_a_load_is_still_answered(editor, session):
    await session.call("queue.pause")
    reply = await prompting(editor, session, "never")
    await editor.until(lambda: editor.received("session/update"))
    # Each of these costs the bridge a call, so the load comes before it has caught up.
    editor.socket.process.send_signal(signal.SIGSTOP)
    for _ in range(30):
        await session.control("setModel", model="any")
    await session.call("queue.clear")
    loading = await editor.begin("session/load", sessionId=session.id)
    editor.socket.process.send_signal(signal.SIGCONT)
    await loading
    assert (await reply)["stopReason"] == "cancelled"


async def test_two_loads_at_once_do_not_double_what_follows(editor, admin, harness):
    other = await admin.new_session()
    await other.call("session.grant", name="alice", level="edit")
    for load in [await editor.begin("session/load", sessionId=other.id) for _ in range(2)]:
        await load
    reply = await prompting(editor, other, "hello")
    await harness.complete("once")
    await reply
    await editor.call("session/list")
    updates = [each["params"]["update"] for each in editor.received("session/update")]
    assert [each for each in updates if "content" in each] == [chunk("once")]


async def test_a_session_that_was_lost_takes_no_prompt_until_it_is_loaded(editor, session, harness):
    async def error_of(pending):
        return (await asyncio.wait_for(pending.reply, PATIENCE))["error"]["message"]

    cut_off = await prompting(editor, session, "first")
    turn = await harness.take()
    await session.call("session.grant", name="alice", level="none")
    assert "shared" in await error_of(cut_off)
    await session.call("session.grant", name="alice", level="edit")
    await harness.finish(turn["id"])
    assert "Load it again" in await error_of(await prompting(editor, session, "unheard"))

    await editor.call("session/load", sessionId=session.id)
    reply = await prompting(editor, session, "heard")
    assert (await harness.complete())["prompt"] == "heard"
    assert (await reply)["stopReason"] == "end_turn"


async def test_stdin_may_be_a_file_or_nothing(env, machine, tmp_path):
    assert (await machine.run("acp", **env)).code == 0
    (file := tmp_path / "calls").write_text('{"jsonrpc":"2.0","id":1,"method":"initialize"}')
    with file.open() as calls:
        process = await asyncio.create_subprocess_exec(
            TURNKEEPER, "acp", stdin=calls, stdout=PIPE, env=env
        )
    out, _ = await asyncio.wait_for(process.communicate(), PATIENCE)
    assert (process.returncode, json.loads(out)["result"]["protocolVersion"]) == (0, 1)


async def test_a_line_that_is_too_long_is_skipped(editor):
    reply = await editor.exchange("x" * (65 * 2**20))
    assert "64 MiB" in reply["error"]["message"]
    await editor.call("initialize")
    assert editor.inbox == [reply]


async def test_the_editor_is_told_of_an_undo(editor, session, harness):
    await harness.register(**OFFER)
    turn = await session.prompt("tidy up")
    await edit(harness, "a.py")
    undoing = await session.begin("changes.undo", actionId=turn)
    await job(harness, "undo", changes=changed("a.py"))
    await undoing
    await editor.until(lambda: "admin undid the turn: tidy up" in editor.frames[-1].decode())
    await editor.call("session/load", sessionId=session.id)
    answer = await prompting(editor, session, "go on")
    await harness.complete("gone on")
    assert (await answer)["stopReason"] == "end_turn"


def thoughts(editor):
    updates = (each["params"]["update"] for each in editor.received("session/update"))
    return "".join(u["content"]["text"] for u in updates if "thought" in u["sessionUpdate"])


@pytest.mark.parametrize("ending", ["completed", "cancelled", "removed"])
async def test_a_prompt_outlasts_usage_limits(server, editor, session, harness, ending):
    prompt = await prompting(editor, session, "go")
    await hit_limit(harness, server.clock.now() + HOUR)
    await editor.until(lambda: "until 2027-01-01 01:00 for the agent's usage" in thoughts(editor))
    server.clock.advance(ms=HOUR)
    await hit_limit(harness, server.clock.now() + HOUR)
    await editor.until(lambda: "until 2027-01-01 02:00" in thoughts(editor))
    if ending == "completed":
        server.clock.advance(ms=HOUR)
        await harness.complete("Done.")
    elif ending == "cancelled":
        await editor.send(method="session/cancel", params={"sessionId": session.id})
    else:
        await session.call("queue.clear")
    assert (await prompt)["stopReason"] == ("end_turn" if ending == "completed" else "cancelled")
    assert ("was removed" in thoughts(editor)) == (ending == "removed")
    assert "user_message" not in json.dumps(editor.received("session/update"))
    assert texts(await session.snapshot()) == []


async def test_an_editor_resumes_the_queue_with_a_command_that_it_is_offered(
    editor, session, harness
):
    def listings():
        updates = (each["params"]["update"] for each in editor.received("session/update"))
        return [
            [c["name"] for c in u["availableCommands"]] for u in updates if "availableCommands" in u
        ]

    await session.call("queue.pause")
    await session.prompt("held")
    assert await (await prompting(editor, session, "/resume-queue")) == {"stopReason": "end_turn"}
    listing = {
        "sessionUpdate": "available_commands_update",
        "availableCommands": [{"name": "init"}],
    }
    assert (await harness.play(listing))["prompt"] == "held"
    await editor.until(listings)
    assert listings() == [["init", "resume-queue"]]


async def test_an_editors_mcp_servers_reach_only_its_persons_session(
    server, editor, session, harness
):
    await harness.register(can=["mcp"])
    own = await (await server.sign_in("alice")).new_session()
    given = [
        {"name": "docs", "command": "d", "args": ["-q"], "env": [{"name": "K", "value": "hush"}]}
    ]
    sent = []
    for each in (own, session):
        await editor.call("session/load", sessionId=each.id, mcpServers=given)
        await each.prompt("hello")
        sent.append((await harness.complete()).get("mcpServers"))
    assert sent == [[{"name": "docs", "command": ["d", "-q"], "env": {"K": "hush"}}], None]
    await editor.until(lambda: "belongs to admin" in str(editor.frames))
    viewed = server.admin.on(own)
    seen = (
        await viewed.log(),
        await viewed.call("session.get"),
        await server.admin.call("audit.list"),
    )
    assert "mcpServers" in str(seen)
    assert "hush" not in str(seen)


async def test_opening_a_session_starts_its_agent(editor, session, harness):
    await harness.register(can=["prepare"])
    await editor.call("session/resume", sessionId=session.id)
    assert (await harness.next("agent.prepare"))["params"]["actorUserId"] == "alice"
