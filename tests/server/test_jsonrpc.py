"""JSON-RPC 2.0 as such, and frames that are bad or too big."""

import asyncio
import json
from contextlib import suppress

import pytest
from msgspec.structs import replace
from websockets.exceptions import ConnectionClosed, InvalidStatus

from tests.support.wire import refused, texts
from turnkeeper_protocol.limits import LIMITS
from turnkeeper_server.transports.websocket import frames


def request(id, method="hello", **params):
    return {"jsonrpc": "2.0", "id": id, "method": method, "params": params}


def hello_with(token_json):
    return '{"jsonrpc":"2.0","id":"x","method":"hello","params":{"token":' + token_json + "}}"


BAD_FRAMES = {
    "not JSON": ('{"jsonrpc": "2.0", "method": "foo, "params": "bar", "baz]', -32700, None),
    "a wrong type, then not JSON": ('{"jsonrpc": 2, "method', -32700, None),
    "a broken batch": (
        '[{"jsonrpc": "2.0", "method": "hello", "id": "1"}, {"jsonrpc"]',
        -32700,
        None,
    ),
    "nothing": ("", -32700, None),
    "a lone surrogate": (hello_with('"\\ud800"'), -32700, None),
    "binary": (b"{}", -32600, None),
    "a bare value": ("7", -32600, None),
    "an empty batch": ("[]", -32600, None),
    "a number as method": ('{"jsonrpc": "2.0", "method": 1, "params": "bar"}', -32600, None),
    "no version": ('{"id": "x", "method": "hello"}', -32600, "x"),
    "another version": ('{"jsonrpc": "1.0", "id": "x", "method": "hello"}', -32600, "x"),
    "no method": ('{"jsonrpc": "2.0", "id": "x"}', -32600, "x"),
    "an object as id": ('{"jsonrpc": "2.0", "id": {}, "method": "hello"}', -32600, None),
    "true as id": ('{"jsonrpc": "2.0", "id": true, "method": "hello"}', -32600, None),
    "text as params": (
        '{"jsonrpc": "2.0", "id": "x", "method": "hello", "params": "a"}',
        -32600,
        "x",
    ),
    "an unknown method": (json.dumps(request("x", "nope" * 10_000)), -32601, "x"),
    "a server's method": (json.dumps(request("x", "turn.start")), -32601, "x"),
    "params by position": (json.dumps(request("x") | {"params": ["a"]}), -32602, "x"),
    "a huge number": (hello_with("9" * 100_000), -32602, "x"),
    "deep nesting": (hello_with("[" * 100 + "]" * 100), 1012, None),
    "very deep nesting": ("[" * 500_000, 1012, None),
    "too many values": (hello_with("[" + "0," * 1_000_001 + "0]"), 1012, None),
    "a long batch": (json.dumps([request(n) for n in range(257)]), 1012, None),
}


async def test_a_bad_frame_gets_its_error_and_the_connection_goes_on(admin):
    for name, (frame, code, id) in BAD_FRAMES.items():
        reply = await admin.exchange(frame)
        assert (reply["error"]["code"], reply["id"]) == (code, id), name
        assert len(json.dumps(reply)) < 3000, name
        assert (await admin.call("hello"))["principal"]["name"] == "admin"


@pytest.mark.parametrize(
    "id", ['"é"', '""', "0", "-1.50", "null", "123456789012345678901234567890"]
)
async def test_an_id_comes_back_as_it_was_sent(admin, id):
    await admin.exchange('{"jsonrpc":"2.0","method":"session.watch","params":[],"id":' + id + "}")
    assert admin.frames[-1] == '{"jsonrpc":"2.0","id":' + id + ',"result":{}}'


async def test_wrong_params_are_named(session):
    for fields, mentions in [
        ({"type": "prompt", "prompt": "hi", "promt": "typo"}, "promt"),
        ({"type": "prompt"}, "prompt"),
        ({"type": "prompt", "prompt": 5}, "`prompt` must be text"),
        ({"type": "prompt", "prompt": "hi", "attachments": [{"uri": "u"}]}, "name"),
        ({"type": "compact", "actionId": "mine"}, "actionId"),
        ({"type": "dance"}, "dance"),
    ]:
        with refused("invalid_params", mentions):
            await session.call("session.control", **fields)
    assert (await session.snapshot())["revision"] == 0


async def test_each_member_of_a_batch_stands_alone_and_in_order(admin, session):
    def prompt(id, text):
        return request(id, "session.control", agentSessionId=session.id, type="prompt", prompt=text)

    notification = prompt(None, "unanswered")
    del notification["id"]
    look = request("get", "queue.get", agentSessionId=session.id)
    batch = [
        prompt("a", "one"),
        1,
        prompt("b", " "),
        notification,
        {"foo": "boo"},
        look,
        prompt("c", "late"),
    ]
    replies = await admin.exchange(json.dumps(batch))
    assert [(each["id"], each.get("error", {}).get("code")) for each in replies] == [
        ("a", None),
        (None, -32600),
        ("b", 1006),
        (None, -32600),
        ("get", None),
        ("c", None),
    ]
    assert texts(replies[4]["result"]) == ["unanswered"]


async def test_notifications_and_stray_responses_get_no_reply(admin):
    await admin.send(method="nope")
    await admin.send(method="hello", params={"wrong": 1})
    await admin.send(id="never asked", result={})
    await admin.socket.send(json.dumps([{"jsonrpc": "2.0", "method": "hello"}] * 2))
    await admin.settle()
    assert admin.inbox == []


async def test_more_calls_than_may_be_in_flight_are_slowed_but_not_refused(session):
    pending = [await session.begin("session.update", title=str(n)) for n in range(1000)]
    assert (await session.call("session.get"))["title"] == "999"
    assert [(await each)["title"] for each in pending] == [str(n) for n in range(1000)]


async def test_a_batchs_replies_fit_a_frame(admin, session):
    await session.prompts(*["x" * 2**20] * 5)
    batch = [request(n, "queue.get", agentSessionId=session.id) for n in range(4)]
    replies = await admin.exchange(json.dumps([*batch, request(9)]))
    assert [each.get("error", {}).get("code") for each in replies] == [None, None, 1012, 1012, None]


async def test_a_frame_over_the_limit_closes_the_connection(server, admin):
    with suppress(ConnectionClosed):
        await admin.socket.send(" " * (LIMITS.frame_bytes + 1))
    assert await admin.closed() == 1009
    await (await server.connect(server.admin_token)).call("hello")


async def test_waiting_calls_are_limited(admin, session):
    action_id = await session.prompt("slow")
    for _ in range(LIMITS.waits_in_flight):
        await session.begin("action.wait", actionId=action_id)
    with refused("too_large", "4096"):
        await session.ending(action_id)


async def test_subscriptions_are_limited(admin, harness):
    made = [await admin.begin("session.create") for _ in range(LIMITS.subscriptions + 1)]
    *ids, extra = [(await each)["agentSessionId"] for each in made]
    for each in [
        await admin.begin("session.subscribe", agentSessionId=id) for id in [*ids, ids[0]]
    ]:
        await each
    with refused("too_large", "1024"):
        await admin.call("session.subscribe", agentSessionId=extra)


async def test_connections_are_limited_and_strangers_can_not_crowd_out_others(server):
    await server.restart(limits=replace(LIMITS, connections=3, unauthenticated_connections=2))
    oldest, _, newest = [await server.connect() for _ in range(3)]
    assert await oldest.closed() == 1006
    await newest.call("hello", token=server.admin_token)
    await server.connect(server.admin_token)
    with pytest.raises(InvalidStatus, match="503"):
        await server.connect(server.admin_token)


async def test_batches_that_wait_can_not_hoard_replies(admin, session):
    running, *_ = await session.prompts(*["x" * 2**20] * 5)
    wait = request("wait", "action.wait", agentSessionId=session.id, actionId=running)
    batch = json.dumps([wait, *[request("get", "queue.get", agentSessionId=session.id)] * 2])
    await admin.socket.send(batch)
    await admin.socket.send(batch)
    assert (await admin.exchange(batch))[0]["error"]["data"]["reason"] == "too_large"


async def test_connections_that_send_no_request_are_limited_in_number_and_time(server):
    await server.restart(limits=replace(LIMITS, unauthenticated_connections=2))
    idlers = [await asyncio.open_connection("127.0.0.1", server.port) for _ in range(3)]
    assert await idlers[0][0].read() == b""
    server.clock.advance(seconds=10)
    assert [await reader.read() for reader, _ in idlers] == [b""] * 3
    await server.admin.call("hello")


async def test_a_fault_in_decoding_one_frame_affects_no_other(server, admin, monkeypatch, caplog):
    decode = frames.decode_envelope
    monkeypatch.setattr(frames, "decode_envelope", lambda data: decode(data or 1 / 0))
    other = await server.connect(server.admin_token)
    failed, _ = await asyncio.gather(admin.exchange(""), other.call("config.get"))
    assert (failed["id"], failed["error"]["data"]["reason"]) == (None, "internal_error")
    await admin.call("config.get")
    faults = caplog.get_records("call")
    assert [each.getMessage() for each in faults if each.exc_info] == ["decoding a frame failed"]
    faults.clear()
