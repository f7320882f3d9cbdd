"""Which URLs are taken, what each service is sent, and that the URL stays a secret."""

import asyncio
import io
import logging
import sys
from email import message_from_bytes, policy

import httpx

from tests.support.chat_services import (
    DISCORD,
    NTFY,
    PUSHOVER,
    SECRET,
    SLACK,
    TELEGRAM,
    target_of,
    text_of,
)
from tests.support.wire import new_id, permission, refused

RUDE = "@everyone <!channel> <@U1> *b* `c` [x](y)\n# h & <b>i</b>"
PLAIN = "@\u200beveryone <!channel> <@\u200bU1> *b* `c` [x](y) # h & <b>i</b>"
ESCAPED = PLAIN.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


async def try_out(wire, url):
    return await wire.call("notify.test", **await wire.call("notify.add", url=url))


async def test_an_agents_text_mentions_nobody_and_formats_nothing(
    admin, session, harness, services
):
    gotify = f"gotify://127.0.0.1:{services.port}/{SECRET}"
    for url in (NTFY, SLACK, f"{DISCORD}?thread=9", TELEGRAM, PUSHOVER, gotify):
        await admin.call("notify.add", url=url, delayMs=0)
    turn = await session.prompt("go")
    await harness.begin("turn.ask", actionId=turn, question=permission(title=RUDE))
    posts = {(each := await services.next()).path.split("/")[1]: each for _ in range(6)}
    link = f"https://tk.test/#/sessions/{session.id}"

    ntfy, slack, discord = posts[""], posts["services"], posts["api"]
    assert ntfy.event == {"topic": SECRET, "message": f"Session fake asks: {PLAIN} {link}"}
    assert "x-markdown" not in ntfy.headers
    assert text_of(slack) == f"Session fake asks: {ESCAPED} {link}"
    assert (slack.event["mrkdwn"], "mrkdwn_in" in slack.event["attachments"][0]) == (False, False)
    assert discord.event["content"] == (
        "Session fake asks: @\u200beveryone \\<!channel\\> \\<@\u200bU1\\> \\*b\\* \\`c\\` "
        f"\\[x\\](y) # h & \\<b\\>i\\</b\\> <{link}>"
    )
    assert text_of(posts[f"bot123456:{SECRET}"]) == f"Session fake asks: {ESCAPED} {link}"
    assert (text_of(posts["1"]), b"html" in posts["1"].body) == (text_of(ntfy), False)
    assert (text_of(posts["message"]), "extras" in posts["message"].event) == (text_of(ntfy), False)


async def test_an_e_mail_is_plain_text(admin):
    mails = []

    async def take_mail(reader, writer):
        writer.write(b"220 hello\r\n")
        while line := await reader.readline():
            if line.upper().startswith(b"DATA"):
                writer.write(b"354 go on\r\n")
                mails.append(await reader.readuntil(b"\r\n.\r\n"))
            writer.write(b"250 ok\r\n")
        writer.close()

    async with await asyncio.start_server(take_mail, "127.0.0.1", 0) as smtp:
        port = smtp.sockets[0].getsockname()[1]
        tested = await try_out(admin, f"mailto://127.0.0.1:{port}?from=a@b.test&to=me@b.test")
    assert tested["delivered"], tested
    mail = message_from_bytes(mails[0], policy=policy.default)
    assert (mail["to"], mail.get_content_type()) == ("me@b.test", "text/plain")
    assert mail["subject"] == "Turnkeeper: This is a test. Turnkeeper can reach you here."


async def test_a_url_that_could_do_more_than_send_is_refused(admin):
    for url, why in {
        f"json://127.0.0.1/{SECRET}": "one of the schemes",
        f"https://hooks.test/{SECRET}": "one of the schemes",
        f"http://ntfy.sh/{SECRET}": "one of the schemes",
        SECRET: "one of the schemes",
        f"tgram://{SECRET}": "the form",
        f"discord://{SECRET}": "lacks a part",
        "ntfy://hooks.test": "lacks a part",
        f"{NTFY}/a/b/c/d/e/f/g/h/i/j": "recipients",
        f"{SLACK}?template=/nowhere.json": "only the options",
        f"{SLACK}?blocks=yes;format=markdown": "only the options",
        f"{DISCORD}?ping=@everyone": "only the options",
        f"{DISCORD}?%54emplate=/nowhere.json": "only the options",
        f"{TELEGRAM}?format=markdown": "only the options",
        f"{NTFY}?attach=http://hooks.test/a": "only the options",
        f"{NTFY}?redirect=yes": "only the options",
        f"ntfy://hooks.test/{SECRET}?port=22": "only the options",
        f"mailto://me:{SECRET}@hooks.test?pgpprv=/nowhere.asc": "only the options",
        f"mailto://me:{SECRET}@hooks.test?+Bcc=a@b.test": "only the options",
    }.items():
        with refused("invalid_params", why, field="url"):
            await admin.call("notify.add", url=url)
    for wrong in ({"events": []}, {"digestAt": "24:00"}, {"timezone": "Mars"}):
        with refused("invalid_params"):
            await admin.call("notify.add", url=NTFY, **wrong)
    assert await admin.call("notify.list") == {"targets": []}
    assert SECRET not in "".join(admin.frames)


async def test_only_an_admin_names_a_host_that_is_not_listed(server, admin):
    await server.restart(webhook_allowed_hosts=("hooks.test:8080",))
    alice = await server.sign_in("alice")
    for url in (
        "ntfy://other.test/topic",
        "ntfy://hooks.test:22/topic",
        "ntfy://other.test?mode=private&to=topic",
        "ntfys://ntfy.sh.other.test/topic",
        "ntfys://ntfy.sh:8443/topic",
        "gotifys://other.test/token",
        "mailto://me:pw@hooks.test:8080?smtp=other.test",
    ):
        with refused("forbidden", "webhook_allowed_hosts"):
            await alice.call("notify.add", url=url)
        await server.admin.call("notify.add", url=url)
    for url in (NTFY, "ntfy://topic", "ntfys://tk_a@ntfy.sh/t", SLACK, "ntfy://hooks.test:8080/t"):
        await alice.call("notify.add", url=url)
    targets = (await alice.call("notify.list"))["targets"]
    assert [each.get("host") for each in targets] == [None] * 4 + ["hooks.test"]


async def test_the_rule_for_hosts_is_kept_when_sending(server, services):
    added = await (await server.sign_in("alice")).call("notify.add", url=services.own_ntfy)
    await server.restart(webhook_allowed_hosts=())
    tested = await (await server.sign_in("alice")).call("notify.test", **added)
    assert (tested["delivered"], "only an admin" in tested["answer"]) == (False, True)
    assert services.posts == []


async def test_a_redirect_is_not_followed(admin, services):
    services.status = 307
    assert "307" in (await try_out(admin, NTFY))["answer"]
    assert len(services.posts) == 1


async def test_a_test_says_what_the_service_said_but_never_the_url(
    admin, services, caplog, monkeypatch
):
    caplog.set_level(logging.DEBUG)
    caplog.set_level(logging.INFO, "websockets")  # This test's own client would log its frames.
    # Not pytest's handler, which also listens to loggers that don't propagate.
    monkeypatch.setattr(logging.root, "handlers", [logging.StreamHandler(log := io.StringIO())])
    assert (await try_out(admin, SLACK))["delivered"]
    assert "invalid_token" in (await try_out(admin, f"{SLACK}X"))["answer"]
    assert "Invalid Webhook Token" in (await try_out(admin, DISCORD.replace("42", "1")))["answer"]
    services.status = 503
    for url in (NTFY, SLACK, DISCORD, TELEGRAM):
        assert "503" in (await try_out(admin, url))["answer"]
    await services.__aexit__()
    assert "Connection refused" in (await try_out(admin, DISCORD))["answer"]
    for method in ("notify.list", "audit.list", "digest.get"):
        await admin.call(method)
    assert SECRET not in "".join(admin.frames) + log.getvalue()


async def test_the_list_is_bounded_and_a_repeat_adds_nothing(admin):
    first = await admin.call("notify.add", call_id := new_id(), url=NTFY)
    assert await admin.call("notify.add", call_id, url=NTFY) == first
    for _ in range(9):
        await admin.call("notify.add", url=NTFY)
    with refused("too_large", limit=10):
        await admin.call("notify.add", url=NTFY)
    await admin.call("notify.remove", **first)
    await admin.call("notify.add", url=NTFY)


async def test_revoking_a_name_removes_its_targets(server, admin):
    await (await server.sign_in("alice")).call("notify.add", url=NTFY)
    await admin.call("token.revoke", name="alice")
    del server.tokens["alice"]
    assert (await (await server.sign_in("alice")).call("notify.list"))["targets"] == []


async def test_without_the_extra_it_says_how_to_install_it(admin, monkeypatch):
    added = await admin.call("notify.add", url=NTFY)
    monkeypatch.setitem(sys.modules, "apprise", None)
    with refused("invalid_state", "turnkeeper[notify]"):
        await admin.call("notify.add", url=NTFY)
    assert "turnkeeper[notify]" in (await admin.call("notify.list"))["unavailable"]
    assert "turnkeeper[notify]" in (await admin.call("notify.test", **added))["answer"]


async def test_over_http(server, admin):
    base = f"http://127.0.0.1:{server.port}/notify-targets"
    headers = {"authorization": f"Bearer {server.admin_token}"}
    async with httpx.AsyncClient(headers=headers, trust_env=False, timeout=30) as http:
        added = (await http.post(base, json={"url": NTFY, "events": ["finished"]})).json()
        assert (await http.post(f"{base}/{added['id']}/test")).json()["delivered"]
        assert (await http.get(base)).json() == {"targets": [await target_of(admin)]}
        statuses = [(await http.delete(f"{base}/{added['id']}")).status_code for _ in "ab"]
        assert statuses == [204, 404]
