"""The Python client, through a proxy that cuts its connection."""

import asyncio
import json

import pytest

from tests.support.jobs import DISCARDED, LANDED, MADE, OFFER, changed, edit, job
from tests.support.limits import HOUR, hit_limit
from tests.support.proxy import Proxy
from tests.support.wire import chunk, eventually, new_id, texts
from turnkeeper_client import Reason, RpcError, Unreachable, connect, holds
from turnkeeper_protocol import methods
from turnkeeper_protocol.access import TokenCreate, TokenList
from turnkeeper_protocol.log import FinishLogged
from turnkeeper_protocol.questions import Elicited
from turnkeeper_protocol.queue import Snapshot
from turnkeeper_protocol.wire import encode, timestamp


@pytest.fixture
async def proxy(server):
    async with Proxy(server.port) as proxy:
        yield proxy


async def log_until_finished(events):
    entries = []
    async for event in events:
        if not isinstance(event, Snapshot):
            entries.append(event.seq)
        if isinstance(event, FinishLogged):
            return entries
    raise AssertionError


async def test_a_call_whose_reply_was_lost_is_resent_and_happens_once(server, session, proxy):
    await session.call("queue.pause")
    async with connect(proxy.url, server.admin_token) as client:
        proxy.cut_instead_of(b'"queued"')
        prompts = [str(number) for number in range(20)]
        accepted = await asyncio.gather(*map(client.session(session.id).prompt, prompts))
    snapshot = await session.snapshot()
    assert (proxy.cuts, texts(snapshot)) == (1, prompts)
    assert [each["actionId"] for each in snapshot["entries"]] == [a.action_id for a in accepted]


@pytest.mark.parametrize(
    ("kind", "result", "lost"),
    [
        ("undo", {"changes": changed("a")}, b'"actionId"'),
        ("land", {"landed": LANDED}, b'"into"'),
        ("publish", {"output": "a pull request"}, b"a pull request"),
        ("discard", {"discarded": DISCARDED}, b'"restore"'),
    ],
)
async def test_a_call_that_moves_files_is_resent_and_happens_once(
    server, proxy, kind, result, lost
):
    harness = await server.harness(**OFFER)
    async with connect(proxy.url, server.admin_token) as client:
        creating = asyncio.create_task(
            client.create_session(workspace="repo", isolation="worktree", base="next")
        )
        asked = await harness.next("repository.check")
        await harness.send(id=asked["id"], result={})
        session = await creating
        turn = (await session.prompt("edit")).action_id
        assert (await job(harness, "worktree", **MADE))["base"] == "next"
        await edit(harness, "a")

        proxy.cut_instead_of(lost)
        calling = asyncio.create_task(
            session.undo(turn) if kind == "undo" else getattr(session, kind)()
        )
        await job(harness, kind, **result)
        assert lost in encode(await calling)
        await harness.settle()
    assert (proxy.cuts, len(harness.received("job.start"))) == (1, 2)


async def test_a_call_without_a_receipt_is_not_resent(server, admin, proxy):
    async with connect(proxy.url, server.admin_token) as client:
        proxy.cut_instead_of(b"tk_")
        with pytest.raises(Unreachable):
            await client.call(methods.TOKEN_CREATE, TokenCreate("alice", "user"))
        holders = (await client.call(methods.TOKEN_LIST, TokenList())).tokens
    assert [(each.name, each.tokens) for each in holders] == [("admin", 1), ("alice", 1)]


@pytest.mark.sqlite_only
async def test_a_retryable_error_is_retried(server, session, caplog):
    async with connect(server.url, server.admin_token) as client:
        with server.database() as db:
            db.execute("BEGIN IMMEDIATE")
            sending = asyncio.create_task(client.session(session.id).prompt("patient"))
            await eventually(lambda: "storage is failing" in caplog.text)
        assert (await sending).state == "running"


async def test_a_subscription_resumes_from_its_cursor(server, session, harness, proxy):
    action_id = await session.prompt("stream")
    async with connect(proxy.url, server.admin_token) as client:
        own = client.session(session.id)
        async with own.subscribe(0) as events, own.subscribe(1) as twin:
            reading = asyncio.gather(log_until_finished(events), log_until_finished(twin))
            waiting = asyncio.create_task(own.wait(action_id))
            for seq in range(1, 31):
                if seq % 10 == 1:
                    await own.snapshot()
                    proxy.cut()
                await harness.call("turn.update", actionId=action_id, seq=seq, updates=[chunk("x")])
            await harness.finish(action_id)
            assert await reading == [list(range(1, 34)), list(range(2, 34))]
            assert (await waiting).state == "completed"


async def test_a_consumer_that_falls_far_behind_misses_nothing(server, session, harness):
    await session.prompt("a lot")
    async with connect(server.url, server.admin_token) as client:
        own = client.session(session.id)
        async with own.subscribe(0) as events:
            await harness.complete(*["x" * 2**20] * 14)
            await eventually(lambda: events.stale)
            assert await log_until_finished(events) == list(range(1, 18))


async def test_the_live_list_catches_up_after_an_outage(server, admin, session, proxy):
    async with connect(proxy.url, server.admin_token) as client:
        with client.watch_sessions() as states:
            assert (await anext(states)).agent_session_id == session.id
            await session.call("session.update", title="live")
            assert (await anext(states)).session.title == "live"
            proxy.refusing = True
            proxy.cut()
            await session.call("session.delete")
            newer = await admin.new_session()
            proxy.refusing = False
            seen = [await anext(states), await anext(states)]
    exists = {each.agent_session_id: each.session is not None for each in seen}
    assert exists == {session.id: False, newer.id: True}


async def test_losing_access_ends_a_subscription_or_the_client(server, admin, session):
    token = await server.token("alice")
    await session.call("session.grant", name="alice", level="view")
    async with connect(server.url, token) as client:
        async with client.session(session.id).subscribe() as events:
            await anext(events)
            await session.call("session.grant", name="alice", level="none")
            with pytest.raises(RpcError, match="no longer shared"):
                await anext(events)
        await admin.call("token.revoke", name="alice")
        with pytest.raises(RpcError) as caught:
            await client.create_session()
    assert caught.value.reason is Reason.UNAUTHENTICATED


async def test_connect_fails_at_once_without_a_server_or_a_token(server, proxy):
    with pytest.raises(RpcError, match="unknown or revoked"):
        async with connect(server.url, "tk_wrong"):
            pass
    proxy.refusing = True
    with pytest.raises(Unreachable):
        async with connect(proxy.url, server.admin_token):
            pass


async def test_patience_runs_out(server, session, proxy):
    async with connect(proxy.url, server.admin_token, patience=0.1) as client:
        proxy.refusing = True
        proxy.cut()
        with pytest.raises(Unreachable):
            await client.session(session.id).snapshot()


async def test_what_would_fail_a_whole_frame_is_never_sent(server, session):
    deep = json.loads('{"a":' * 70 + "1" + "}" * 70)
    async with connect(server.url, server.admin_token) as client:
        own = client.session(session.id)
        for call, message in [
            (own.prompt("\ud800"), "surrogate"),
            (own.prompt("x" * 2**24), "limit"),
            (own.answer(new_id(), Elicited("accept", deep)), "nested"),
        ]:
            with pytest.raises(RpcError, match=message):
                await call
        assert (await own.prompt("fine")).revision == 1


async def test_a_proxy_setting_is_not_used_for_loopback(server, proxy, monkeypatch):
    proxy.refusing = True
    for name in ("http_proxy", "https_proxy", "ws_proxy"):
        monkeypatch.setenv(name, proxy.url.replace("ws:", "http:").removesuffix("/rpc"))
    monkeypatch.setenv("no_proxy", "")
    async with connect(server.url, server.admin_token) as client:
        assert client.principal.name == "admin"


async def test_a_wait_follows_usage_limits_only_if_asked(server, session, harness):
    async with connect(server.url, server.admin_token) as client:
        ours = client.session(session.id)
        first = (await ours.prompt("go")).action_id
        following = asyncio.create_task(ours.follow(first))
        for _ in range(2):
            await hit_limit(harness, reset := server.clock.now() + HOUR)
            assert (await ours.wait(first, 0, follow=True)).state == "queued"
            assert [each.limited_until for each in await client.quotas()] == [timestamp(reset)]
            server.clock.advance(ms=HOUR)
        await harness.complete("Done.")
        assert [each.state for each in await following] == ["failed", "failed", "completed"]
        assert (await ours.wait(first)).stop_reason == "usage_limit"
        assert [await ours.reply_to(first, follow=each) for each in (False, True)] == ["", "Done."]


async def test_a_hold_is_renewed_and_outlasts_a_cut(server, session, harness, proxy, monkeypatch):
    # So that the entry isn't sent in a moment without a hold.
    draft = await session.prompt("draft")
    await harness.refuse()
    await harness.close()
    await session.until_waiting_for("harnessOffline")
    async with connect(proxy.url, server.admin_token) as client:
        ours = client.session(session.id)
        async with ours.hold(draft):
            assert await session.waits_for() == "editing"
            proxy.refusing = True
            proxy.cut()
            await session.until_waiting_for("harnessOffline")
            proxy.refusing = False
            await session.until_waiting_for("editing")
        await session.until_waiting_for("harnessOffline")

        monkeypatch.setattr(holds, "RENEWAL_S", 0.02)
        async with ours.hold(draft):
            await ours.release(draft)
            await session.until_waiting_for("editing")
            await ours.remove(draft)
