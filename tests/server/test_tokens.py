"""Signing in, and losing access."""

import json

import pytest
from websockets.exceptions import InvalidStatus

from tests.support.wire import Refused, new_id, refused
from turnkeeper_server.transports.websocket.origins import origin_is_welcome


async def upgrade_status(server, token=None, **options):
    try:
        await server.connect(token, **options)
    except InvalidStatus as denial:
        return denial.response.status_code
    return 101


async def test_hello_signs_in_and_later_calls_need_not_wait_for_it(server, session):
    wire = await server.connect()
    with refused("unauthenticated"):
        await wire.call("hello", token="tk_wrong")
    hello = await wire.begin("hello", token=server.admin_token)
    await wire.on(session).prompt("x" * 500_000)
    welcome = await hello
    assert (welcome["protocolVersion"], welcome["principal"]) == (
        1,
        {"name": "admin", "role": "admin"},
    )
    assert welcome["limits"]["queueEntries"] == 50
    with refused("forbidden"):
        await wire.call("hello", token=await server.token("alice"))


async def test_a_stranger_has_ten_seconds(server):
    stranger, friend = await server.connect(), await server.connect()
    server.clock.advance(ms=9999)
    await friend.call("hello", token=server.admin_token)
    server.clock.advance(ms=1)
    assert await stranger.closed() == 4401
    await friend.call("hello")


async def test_a_bad_token_is_refused_at_the_upgrade(server):
    assert await upgrade_status(server, "tk_wrong") == 401


async def test_foreign_origins_are_refused_at_the_upgrade(server, caplog):
    await server.restart(allowed_origins=("http://localhost:5173",))
    for origin, status in [
        (f"http://127.0.0.1:{server.port}", 101),
        (f"http://localhost:{server.port}", 101),
        ("http://localhost:5173", 101),
        ("http://localhost:5174", 403),
        ("https://evil.example", 403),
        ("null", 403),
    ]:
        assert await upgrade_status(server, server.admin_token, origin=origin) == status, origin
    await upgrade_status(server, server.admin_token, origin="https://evil.example")
    [logged] = [each for each in caplog.messages if "https://evil.example" in each]
    assert "`allowed_origins`" in logged


@pytest.mark.parametrize(
    ("host", "welcome"),
    [
        ("192.0.2.7:7420", True),
        ("box.example:7420", True),
        ("rebound.example:7420", False),
        ("[:x", False),
    ],
)
def test_an_origin_that_matches_the_host_header_is_ours_only_under_our_name(host, welcome):
    assert origin_is_welcome(f"http://{host}", host, "box.example", (), False) == welcome


@pytest.mark.sqlite_only
async def test_tokens_are_stored_hashed(server):
    tokens = [await server.token("alice"), server.admin_token, server.running.built_in_token]
    stored = b"".join(file.read_bytes() for file in server.data.glob("turnkeeper.db*"))
    assert b"alice" in stored
    assert not any(token.encode() in stored for token in tokens)


async def test_a_name_keeps_its_role_for_ever(server, admin):
    await server.token("alice")
    await server.token("helper", "bot", actsFor="alice")
    await admin.call("token.revoke", name="alice")
    for params in ({"name": "alice", "role": "admin"}, {"name": "helper", "role": "bot"}):
        with refused("id_conflict"):
            await admin.call("token.create", **params)


@pytest.mark.parametrize(
    ("params", "reason"),
    [
        ({"name": "local", "role": "harness"}, "invalid_params"),
        ({"name": "", "role": "user"}, "invalid_params"),
        ({"name": "a\n", "role": "user"}, "invalid_params"),
        ({"name": "*", "role": "user"}, "invalid_params"),
        ({"name": "a", "role": "root"}, "invalid_params"),
        ({"name": "a", "role": "user", "actsFor": "admin"}, "invalid_params"),
        ({"name": "a", "role": "bot", "actsFor": "local"}, "invalid_params"),
        ({"name": "a", "role": "bot", "actsFor": "nobody"}, "not_found"),
    ],
)
async def test_bad_tokens_are_not_made(admin, params, reason):
    with refused(reason):
        await admin.call("token.create", **params)
    assert [each["name"] for each in (await admin.call("token.list"))["tokens"]] == ["admin"]


async def test_revoking_ends_a_persons_sockets_tokens_and_bots(server, admin):
    alice, bob = await server.sign_in("alice"), await server.sign_in("bob")
    second = (await admin.call("token.create", name="alice", role="user"))["token"]
    bot = await server.sign_in("helper", "bot", actsFor="alice")
    listed = {each["name"]: each["tokens"] for each in (await admin.call("token.list"))["tokens"]}
    assert listed == {"admin": 1, "alice": 2, "bob": 1, "helper": 1}

    await admin.call("token.revoke", name="alice")
    assert (await alice.closed(), await bot.closed()) == (4401, 4401)
    await bob.call("hello")
    fresh = (await admin.call("token.create", name="alice", role="user"))["token"]
    tokens = (server.tokens["alice"], second, server.tokens["helper"], fresh)
    assert [await upgrade_status(server, each) for each in tokens] == [401, 401, 401, 101]


async def test_a_call_in_line_behind_the_revocation_is_refused(server, session):
    root = await server.sign_in("root", "admin")
    revoke = {"jsonrpc": "2.0", "id": 1, "method": "token.revoke", "params": {"name": "root"}}
    pause = revoke | {"id": 2, "method": "queue.pause", "params": {"agentSessionId": session.id}}
    done, late = await root.exchange(json.dumps([revoke, pause]))
    assert ("result" in done, late["error"]["data"]["reason"]) == (True, "unauthenticated")
    assert await session.waits_for() is None


async def test_withdrawing_a_grant_takes_effect_at_once(server, session):
    alice = await server.sign_in("alice")
    bot = await server.sign_in("helper", "bot", actsFor="alice")
    await session.call("session.grant", name="alice", level="view")
    running = await session.prompt("seen")
    for viewer in (alice, bot):
        await viewer.on(session).call("session.subscribe", afterSeq=1)
    waiting = await alice.on(session).begin("action.wait", actionId=running)
    await alice.settle()

    await session.call("session.grant", name="alice", level="none")
    await session.prompt("secret")
    with refused("forbidden"):
        await waiting
    for viewer in (alice, bot):
        await viewer.next("subscription_ended")
        await viewer.settle()
        assert "secret" not in "".join(viewer.frames)


async def test_an_unseen_session_looks_like_one_that_does_not_exist(server, session):
    alice, answers = await server.sign_in("alice"), []
    for session_id in (session.id, new_id()):
        with pytest.raises(Refused) as caught:
            await alice.call("queue.get", agentSessionId=session_id)
        answers.append(str(caught.value).replace(session_id, "ID"))
    assert answers[0] == answers[1]


async def test_grants_that_would_mean_nothing_are_refused(server, session):
    await server.token("helper", "bot", actsFor="admin")
    for name, reason in [
        ("typo", "not_found"),
        ("admin", "invalid_params"),
        ("bench", "invalid_params"),
        ("helper", "invalid_params"),
    ]:
        with refused(reason, name):
            await session.call("session.grant", name=name, level="view")
