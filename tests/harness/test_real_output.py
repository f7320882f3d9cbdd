"""What agents really print and do, beside what ACP says that they should."""

import json
import signal

import anyio
import pytest

from tests.support.confinement import BACKENDS, use_sandbox
from tests.support.processes import SCRIPTED_AGENT, agent_toml, all_end, harness_processes
from tests.support.wire import eventually
from turnkeeper_harness.acp.agent_errors import explain, says_session_is_gone
from turnkeeper_harness.acp.decoding import Decoder
from turnkeeper_harness.acp.late_output import LateOutput
from turnkeeper_harness.agents.catalog import find_agents
from turnkeeper_harness.config import AgentConfig, HarnessConfig
from turnkeeper_protocol.errors import RpcError
from turnkeeper_protocol.limits import MIB

# Far longer than the agent is late by, so that a busy machine changes nothing.
PATIENT = {"late_output_seconds": 2}


def update(inside):
    return f'{{"jsonrpc":"2.0","method":"session/update","params":{{"update":{inside}}}}}'


def words(text):
    chunk = {"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": text}}
    return update(json.dumps(chunk))


async def prints(session, *lines):
    return await session.run(f"raw {chr(10).join(lines).encode().hex()}")


async def test_junk_around_a_message_loses_nothing(with_agent):
    ending = await prints(
        await with_agent(),
        f"\x1b]0;a {{title}}\x07{words('1 ')}",
        f'Progress: 100%\r{{"id": 3}} {{"id": {words("2 ")}\x1b[0m',
        words("3 ") + words("4 "),
    )
    assert ending["reply"] == "1 2 3 4 end"


JUNK = [
    "junk",
    '{"id": abc} \r' * 25,
    '{"id": 1, "params": [' * 5000,
    '{"error": "cut',
    '"\\',
    '{"jsonrpc":"2.0","id": \r' * 100,
    '{"jsonrpc":"2.0","id": abc}' * 100,
]


async def test_no_junk_hides_the_end_of_a_turn(with_agent):
    session = await with_agent()
    for junk in JUNK:
        assert (await session.run(f"end_after {junk[:5000].encode().hex()}"))["reply"] == "said"


def read(line):
    return [json.loads(each) for each in Decoder().messages_in(line.encode())]


@pytest.mark.parametrize("junk", JUNK, ids=range(len(JUNK)))
@pytest.mark.parametrize("order", [list, reversed])
def test_a_message_is_read_whole_whatever_the_order_of_its_keys(junk, order):
    inner = {"jsonrpc": "2.0", "id": 1, "result": ['}\\"{', "\\", '"jsonrpc":']}
    message = dict(order([("jsonrpc", "2.0"), ("method", "m"), ("params", inner), ("_meta", {})]))
    assert read((junk + json.dumps(message)) * 2 + "]}") == [message] * 2


@pytest.mark.parametrize(
    "unit", ['{"', "[", '{"jsonrpc":"2.0","a":', '"jsonrpc":"', '{"jsonrpc":x}', '\\"']
)
def test_a_hostile_line_is_read_to_its_end(unit):
    """If the time were quadratic, this would take hours."""
    ending = {"jsonrpc": "2.0", "id": 1, "result": {}}
    assert read(unit * (8 * MIB // len(unit)) + json.dumps(ending)) == [ending]


async def test_text_that_is_badly_escaped_is_kept(with_agent):
    texts = ["a\tb ", "\x1b[0m ", r"C:\Users\me\ui ", r"\\x\n "]
    ending = await prints(await with_agent(), *(words("@").replace("@", each) for each in texts))
    assert ending["reply"] == "a\tb \x1b[0m C:\\Users\\me\\ui \\x\n end"


async def test_an_update_beyond_repair_leaves_its_marker(with_agent):
    session = await with_agent()
    broken = [words("@").replace("@", each) for each in ('a "quote"', 'one " quote', "C:\\")]
    lines = [*broken, words("cut short")[:-8] + words("kept "), update('"no object"')]
    assert (await prints(session, *lines))["reply"].startswith("kept ")
    updates = [each["update"] for each in await session.log() if each["kind"] == "update"]
    markers = [each["was"] for each in updates if each["sessionUpdate"] == "_turnkeeper_omitted"]
    assert markers == ["agent_message_chunk"] * 4 + ["unknown"]


async def test_half_an_emoji_stays_out_of_the_next_turn(with_agent):
    session = await with_agent()
    assert [(await session.run(each))["reply"] for each in ("half", "next")] == ["a", "next"]


def test_half_an_emoji_stays_out_of_a_thought():
    thought = words("hm").replace("message", "thought")
    messages = read(words("a\ud83d") + thought + words("\ude00"))
    assert [each["params"]["update"]["content"]["text"] for each in messages] == ["a", "hm", "😀"]


async def test_an_emoji_may_be_split_over_two_chunks(with_agent):
    ending = await prints(await with_agent(), *map(words, ["a\ud83d", "\ude00b\ud83d", "c"]))
    assert ending["reply"] == "a😀b\ufffdcend"


@pytest.mark.parametrize(
    "value", ["1e999", "9" * 5000, "[" * 50_000 + "]" * 50_000], ids=["float", "int", "nesting"]
)
async def test_an_update_that_can_not_be_decoded_leaves_its_marker(with_agent, value):
    session = await with_agent()
    await prints(session, update(f'{{"sessionUpdate":"tool_call","rawOutput":{value}}}'))
    marker = next(each["update"] for each in await session.log() if each["kind"] == "update")
    assert (marker["sessionUpdate"], marker["was"]) == ("_turnkeeper_omitted", "tool_call")


@pytest.mark.parametrize(
    ("data", "said"),
    [
        ({"details": {"error": {"message": "no credit", "type": "x"}}}, "Failed: no credit"),
        ({"errorKind": "rate_limit", "retry": True}, "Failed: errorKind: rate_limit, retry: true"),
        ([{"message": "a"}, "b"], "Failed: a; b"),
        ({}, "Failed"),
    ],
)
def test_an_error_is_shown_in_words(data, said):
    assert explain(RpcError(1, "Failed", data)) == said


async def test_an_error_of_any_shape_is_shown_in_words(with_agent):
    session = await with_agent()
    for sent, said in [
        ({"code": "E_FAIL", "message": "boom"}, "boom (E_FAIL)"),
        ({"code": 1, "message": {"detail": "boom"}}, "boom"),
        ({"message": "boom", "data": {"details": "x" * 600}}, "boom: " + "x" * 600),
        ({"error": {"message": "boom"}}, "boom"),
        ({"reason": "boom"}, "reason: boom"),
        ({"code": 1, "message": None, "data": "boom"}, "Error: boom"),
        (["a", "b"], "a; b"),
        ("boom", "boom"),
        ({}, "Error"),
    ]:
        assert (await session.run(f"error_as {json.dumps(sent)}"))["error"] == f"agent: {said}"
        await session.call("queue.resume")


@pytest.mark.parametrize(
    ("message", "data"),
    [
        # Claude, Codex, Qwen and Vibe.
        ("Resource not found", {"sessionId": "our.id"}),
        ("Internal error", {"details": "no rollout found for thread id our.id"}),
        ("Resource not found: session:our.id", {"uri": "session:our.id"}),
        ("Session not found: our.id", {"session_id": "our.id"}),
        ("Session abc does not exist", None),
        ("Session 'our.id' not found", None),
        ("Invalid params", "Unknown session: our.id"),
        ("Internal error: No conversation found with session ID: our.id", None),
        ("Failed to load session: no such session", None),
        ("The thread with id t_42 was deleted.", None),
    ],
)
def test_an_error_may_say_that_the_session_is_gone(message, data):
    assert says_session_is_gone(RpcError(-32603, message, data), "our.id")


@pytest.mark.parametrize("code", [-32603, -32602, -32002])
@pytest.mark.parametrize(
    "message",
    [
        "dial tcp: lookup api.example: no such host",
        "getaddrinfo ENOTFOUND api.example: host not found",
        "MCP server docs: command not found",
        "MCP server docs: session not found",
        "ENOENT: no such file or directory, open /tmp/x.lock",
        "Resource not found: /sessions/our.id.lock",
        "Failed to load session our.id: model not found",
        "Session store not found",
        "Unknown session error",
        "Unknown session our.id failure",
        "Internal error: OpenCode service failure",
        "Invalid params",
    ],
)
def test_any_other_error_on_resuming_may_pass(code, message):
    assert not says_session_is_gone(RpcError(code, message), "our.id")


async def test_late_text_is_part_of_its_own_turn_however_many_had_none(with_agent):
    session = await with_agent(agent=PATIENT)
    ids = await session.prompts("a", "b", "c", "trailing 1", "trailing 2")
    replies = [(await session.ending(each)) and await session.reply_to(each) for each in ids]
    assert replies == ["a", "b", "c", "Early1. Late1.", "Early2. Late2."]


async def test_late_text_is_part_of_what_send_prints_and_of_the_verdict(machine):
    await machine.serve(agent_toml("agent", SCRIPTED_AGENT) + "late_output_seconds = 2\n")
    assert (await machine.run("send", "--wait", "trailing")).out == "Early. Late.\n"
    task = await machine.admin.new_task(content="trailing", maxGoalRounds=1)
    assert (await task.ending())["result"] == "done"


async def test_late_work_of_any_kind_extends_the_wait(with_agent):
    ending = await (await with_agent(agent=PATIENT)).run("dawdling")
    assert ending["reply"].endswith("Late.")


@pytest.mark.parametrize(
    ("quiet", "is_likely", "more_at", "waited"),
    [(0, False, None, 0), (0, True, None, 0.5), (0.1, False, None, 0.1), (0.1, False, 0.04, 0.54)],
)
async def test_how_long_late_output_is_waited_for(monkeypatch, quiet, is_likely, more_at, waited):
    late_output, slept = LateOutput(quiet), []

    async def sleep(seconds):
        slept.append(seconds)
        if sum(slept) == pytest.approx(more_at):
            late_output.expect_more()

    late_output.expect_more()
    monkeypatch.setattr(anyio, "sleep", sleep)
    await late_output.wait(is_likely=is_likely)
    assert sum(slept) == pytest.approx(waited, rel=0.21)


def test_only_agents_that_may_send_late_text_are_waited_for():
    prompt = ("demo", "claude", "codex", "opencode", "qwen", "vibe")
    entries = {each: AgentConfig() for each in (*prompt, "gemini")}
    entries["own"] = AgentConfig(("own",))
    entries["told"] = AgentConfig(("own",), late_output_seconds=0)
    agents = find_agents(HarnessConfig(agents=entries))
    waits = {each: agents[each].late_output_seconds for each in entries}
    assert waits == dict.fromkeys((*prompt, "told"), 0) | {"gemini": 0.1, "own": 0.1}


@pytest.mark.parametrize("backend", BACKENDS)
async def test_an_agent_that_closes_its_output_fails_the_turn(machine, backend):
    use_sandbox(machine, backend)
    await machine.serve(agent_toml("agent", SCRIPTED_AGENT))
    ending = await (await machine.admin.new_session()).run("hang_up")
    assert ending["error"] == "agent closed its output"


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("depth", [0, 1])
async def test_killing_a_keeper_leaves_no_child_of_the_agents(machine, backend, depth):
    use_sandbox(machine, backend)
    server = await machine.serve("keep_awake = false\n" + agent_toml("agent", SCRIPTED_AGENT))
    session = await machine.admin.new_session()
    action_id = await session.prompt("orphan")
    await eventually(lambda: session.reply_to(action_id))
    tree = server.built_in_harness.children(recursive=True)
    assert "sleep" in [each.name() for each in tree]
    tree[depth].send_signal(signal.SIGKILL)
    await all_end(tree)
    assert (await session.ending(action_id))["state"] == "failed"


async def test_a_check_may_write_to_its_outputs_by_name(machine):
    await machine.serve()
    check = "echo one > /dev/stdout && echo two > /dev/stderr && exit 7"
    task = await machine.admin.new_task(agentPreset="demo", check=check, maxGoalRounds=1)
    assert (await task.ending())["error"].endswith("status 7: one\ntwo")


async def test_a_passing_error_on_resuming_keeps_the_context(with_agent, tmp_path):
    session = await with_agent()
    before = json.loads((await session.run("whoami"))["reply"])["sessionId"]
    processes = harness_processes()
    await session.run("crash")
    await all_end(processes)
    (busy := tmp_path / "busy").touch()
    action_id = await session.prompt("whoami")
    waiting = (await session.until_waiting_for("dispatchFailed"))["waiting"]
    assert "no such host" in waiting["error"]
    busy.unlink()
    await session.call("queue.resume")
    await session.ending(action_id)
    assert json.loads(await session.reply_to(action_id))["sessionId"] == before


async def test_a_model_is_chosen_on_an_agent_that_has_no_options(with_agent):
    session = await with_agent("older")
    await session.control("setModel", model="large")
    assert json.loads((await session.run("whoami"))["reply"])["brain"] == "large"
    [option] = (await session.call("session.get"))["configOptions"]
    assert (option["category"], option["currentValue"], len(option["options"])) == (
        "model",
        "large",
        2,
    )
