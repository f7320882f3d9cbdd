"""Only receivers on loopback are ever connected to. Other addresses are only submitted."""

import re
import ssl
import time
from datetime import UTC, datetime

import pytest
import trustme
from standardwebhooks import Webhook, WebhookVerificationError

from tests.support.receiver import Receiver
from tests.support.wire import DONE, eventually, permission, refused

pytestmark = pytest.mark.usefixtures("harness")
NEVER = {"cron": "@yearly"}


async def attempts_made(wire, count):
    async def probe():
        [delivery, *_] = (await wire.call("webhook.deliveries"))["deliveries"]
        return delivery["attempts"] == count and delivery

    return await eventually(probe)


async def test_an_ending_is_posted_and_signed_with_its_owners_secret(server, harness, receiver):
    server.clock.advance(ms=int(time.time() * 1000) - server.clock.now())
    alice = await server.sign_in("alice")
    secret = (await alice.call("webhook.secret"))["secret"]
    task = await alice.new_task(
        "<!channel>", webhook=f"http://me:pw@hooks.test:{receiver.port}/a?b=c"
    )
    await harness.play(DONE)
    posted, run = await receiver.next(), await task.ending()
    assert (posted.path, posted.headers["host"]) == ("/a?b=c", f"hooks.test:{receiver.port}")
    assert posted.headers["authorization"] == "Basic bWU6cHc="
    assert Webhook(secret).verify(posted.body, posted.headers) == {
        "type": "task.done",
        "text": "Task &lt;!channel&gt;: done",
        "content": "Task \\<!channel\\>: done",
        "timestamp": run["endedAt"],
        "key": "<!channel>",
        "status": "done",
        "result": "done",
        "error": None,
        "attempts": 1,
        "blockedResumes": 0,
        "finishedAt": run["endedAt"],
        "executionId": run["id"],
        "agentSessionId": run["sessionId"],
    }

    rotated = (await alice.call("webhook.rotate"))["secret"]
    await task.do("rerun", force=True)
    await task.do("stop")
    posted = await receiver.next()
    assert Webhook(rotated).verify(posted.body, posted.headers)["type"] == "task.stopped"
    admins = (await server.admin.call("webhook.secret"))["secret"]
    with pytest.raises(WebhookVerificationError):
        Webhook(admins).verify(posted.body, posted.headers)
    assert (await (await server.sign_in("bob")).call("webhook.deliveries"))["deliveries"] == []


async def test_it_is_retried_under_one_id_through_a_restart(server, admin, harness, receiver):
    receiver.status = 302
    await admin.new_task(webhook=receiver.url)
    await harness.play(DONE)
    assert "redirects" in (await attempts_made(admin, 1))["error"]
    await server.restart()
    receiver.status = 204
    server.clock.advance(seconds=5)
    delivery = await attempts_made(server.admin, 2)
    assert delivery["state"] == "delivered"
    assert [(each.path, each.headers["webhook-id"]) for each in receiver.posts] == [
        ("/hook", delivery["id"])
    ] * 2


async def test_it_is_given_up_after_a_day(server, admin, harness, receiver):
    receiver.status, started, attempts = 500, server.clock.now(), 1
    await admin.new_task(webhook=receiver.url)
    await harness.play(DONE)
    while (delivery := await attempts_made(admin, attempts))["state"] == "pending":
        due = datetime.fromisoformat(delivery["nextAttemptAt"]).astimezone(UTC).timestamp() * 1000
        server.clock.advance(ms=int(due) - server.clock.now())
        attempts += 1
    assert (delivery["state"], (server.clock.now() - started) // 3_600_000) == ("failed", 24)
    assert [each["kind"] for each in (await admin.call("digest.get"))["attention"]] == ["webhook"]


async def test_a_receiver_that_hangs_holds_up_no_other(admin, harness, receiver):
    async with Receiver() as hanging:
        hanging.status = None
        for key, url in [("a", hanging.url), ("b", receiver.url)]:
            await admin.new_task(key, webhook=url)
            await harness.play(DONE)
        await hanging.next()
        assert (await attempts_made(admin, 1))["state"] == "delivered"


async def test_the_global_webhook_hears_of_runs_and_sessions(admin, harness, session, receiver):
    await admin.call("config.set", webhook=receiver.url)
    await session.prompt("alone, so no queue")
    await harness.play("fine")
    first, _, _ = await session.prompts("one", "two", "three")
    await harness.begin("turn.ask", actionId=first, question=permission(title="two\nlines"))
    await harness.play(error="boom")
    await session.call("queue.resume")
    await harness.play("ok")
    await harness.play("ok")
    await admin.new_task()
    await harness.play(DONE)
    events = [(await receiver.next()).event for _ in range(4)]
    assert [each["type"] for each in events] == [
        "session.question",
        "session.paused",
        "session.drained",
        "task.done",
    ]
    assert events[0]["text"].endswith("asks: two lines")
    assert "boom" in events[1]["text"]
    assert len((await admin.call("webhook.deliveries"))["deliveries"]) == 4


async def test_a_host_that_is_not_public_is_refused_when_submitted(server, admin):
    server.addresses |= {
        "inside.test": ["10.1.2.3"],
        "both.test": ["8.8.8.8", "::1"],
        "outside.test": ["8.8.8.8"],
    }
    literals = "127.0.0.2 0.0.0.0 169.254.0.1 100.64.0.1 224.0.0.1"
    literals += " [::1] [fd00::1] [::ffff:10.0.0.1] [64:ff9b::a00:1]"
    for host in ("inside.test", "both.test", "hooks.test@inside.test", *literals.split()):
        with refused("invalid_params", "webhook_allowed_hosts"):
            await admin.new_task(webhook=f"http://{host}/", **NEVER)
    for host in ("outside.test", "unresolved.test"):
        await admin.new_task(host, webhook=f"https://{host}/", **NEVER)


async def test_and_again_when_connecting(server, admin, harness, receiver):
    await admin.new_task(webhook=f"http://turncoat.test:{receiver.port}/")
    server.addresses["turncoat.test"] = ["127.0.0.1"]
    await harness.play(DONE)
    assert "not public" in (await attempts_made(admin, 1))["error"]
    assert receiver.posts == []


async def test_a_url_that_parsers_disagree_on_does_not_keep_a_run_from_ending(
    admin, harness, receiver
):
    task = await admin.new_task(webhook=f"http://bob:pa[ss@hooks.test:{receiver.port}/")
    await harness.play(DONE)
    assert (await task.ending())["result"] == (await receiver.next()).event["result"] == "done"


@pytest.mark.parametrize("certified", ["hooks.test", "other.test"])
async def test_tls_is_checked_against_the_name(admin, harness, tmp_path, monkeypatch, certified):
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert(certified).configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    async with Receiver(tls) as receiver:
        await admin.new_task(webhook=f"https://hooks.test:{receiver.port}/")
        await harness.play(DONE)
        delivery = await attempts_made(admin, 1)
    is_right = certified == "hooks.test"
    assert (len(receiver.posts), "mismatch" in delivery.get("error", "")) == (
        is_right,
        not is_right,
    )


async def test_an_agents_words_mention_nobody_and_suit_discord(admin, harness, receiver):
    await admin.new_task(webhook=receiver.url, maxBlockedResumes=0)
    await harness.play(f"GOAL: blocked @everyone <@&1> [see](http://a.test) {'*' * 3000}.x")
    event = (await receiver.next()).event
    assert not [each for each in ("text", "content") if re.search(r"@[\w&]", event[each])]
    # Discord takes a message only if it has `content` of 1 to 2,000 characters.
    assert 0 < len(event["content"]) <= 2000
    assert "\\[see\\]" in event["content"]


async def end_a_task(admin, harness, key, url):
    await admin.new_task(key, webhook=url)
    await harness.play(DONE)


async def states(admin, *expected):
    async def probe():
        deliveries = (await admin.call("webhook.deliveries"))["deliveries"]
        settled = [(each["state"], "error" in each) for each in reversed(deliveries)]
        return settled == [(each, each != "delivered") for each in expected]

    await eventually(probe)


async def test_an_address_that_is_gone_gets_nothing_more(admin, harness, receiver):
    receiver.status = 410
    await end_a_task(admin, harness, "first", receiver.url)
    await states(admin, "failed")
    receiver.status = 200
    await end_a_task(admin, harness, "second", receiver.url)
    await end_a_task(admin, harness, "elsewhere", f"{receiver.url}/other")
    await states(admin, "failed", "failed", "delivered")
    [item] = (await admin.call("digest.get"))["attention"]
    await admin.call("digest.dismiss", id=item["id"])
    await end_a_task(admin, harness, "again", receiver.url)
    await states(admin, "failed", "failed", "delivered", "delivered")
    assert [each.event["key"] for each in receiver.posts] == ["first", "elsewhere", "again"]


@pytest.mark.parametrize("retry_after", ["600", "Fri, 01 Jan 2027 00:10:00 GMT"])
async def test_retry_after_holds_all_that_goes_there(server, admin, harness, receiver, retry_after):
    receiver.status, receiver.headers["retry-after"] = 429, retry_after
    await end_a_task(admin, harness, "first", receiver.url)
    await end_a_task(admin, harness, "second", receiver.url)
    await states(admin, "pending", "pending")
    deliveries = (await admin.call("webhook.deliveries"))["deliveries"]
    assert [each["nextAttemptAt"] for each in deliveries] == ["2027-01-01T00:10:00.000Z"] * 2
    receiver.status = 200
    server.clock.advance(minutes=10)
    await states(admin, "delivered", "delivered")
    assert len(receiver.posts) == 3


async def test_an_old_secret_signs_too_for_a_day(server, admin, harness, receiver):
    old, new = [(await admin.call(f"webhook.{each}"))["secret"] for each in ("secret", "rotate")]
    for key, signers in [("at once", {old, new}), ("later", {new})]:
        await end_a_task(admin, harness, key, receiver.url)
        posted = await receiver.next()
        sent_at = datetime.fromtimestamp(int(posted.headers["webhook-timestamp"]), UTC)
        signed = posted.headers["webhook-id"], sent_at, posted.body.decode()
        expected = {Webhook(each).sign(*signed) for each in signers}
        assert set(posted.headers["webhook-signature"].split()) == expected
        await attempts_made(admin, 1)
        server.clock.advance(minutes=24 * 60)
