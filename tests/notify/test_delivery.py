"""A message arrives at least once, whatever happens to the service or the server."""

import signal
import sys
import threading
import traceback

import pytest

from tests.support.chat_services import NTFY, SECRET, ChatServices, target_of, text_of
from tests.support.local_server import LocalServer
from tests.support.wire import eventually, permission
from turnkeeper_server.features.notifications.service import messenger


async def ask(server, harness, title="may I", name="bench"):
    session = await server.admin.new_session(harness=name, agentPreset="fake")
    turn = await session.prompt("go")
    await harness.begin("turn.ask", actionId=turn, question=permission(title=title))
    await session.question()


async def fails_with(wire, words):
    async def probe():
        return words in (await target_of(wire)).get("error", "")

    await eventually(probe)


def is_in_apprise(thread):
    frame = sys._current_frames().get(thread.ident)
    return frame and any("/apprise/" in each.filename for each in traceback.extract_stack(frame))


async def test_a_failing_service_is_shown_and_tried_again(server, admin, harness, services, heard):
    await admin.call("notify.add", url=NTFY)
    await ask(server, harness)
    for services.status, seconds in [(500, 30), (502, 5), (503, 30)]:
        server.clock.advance(seconds=seconds)
        await services.next()
        await fails_with(admin, str(services.status))
    assert (await target_of(admin))["failingSince"] == "2027-01-01T00:00:30.000Z"
    need = (await admin.call("digest.get"))["attention"][-1]
    assert (need["kind"], "through ntfy keep failing" in need["text"]) == ("notify", True)

    await server.restart()
    services.status = 200
    assert "may I" in await heard(minutes=2)
    assert "error" not in await target_of(server.admin)
    assert SECRET not in "".join(admin.frames)


async def test_a_hanging_service_holds_up_nothing(server, admin, harness, services, monkeypatch):
    monkeypatch.setattr(messenger, "ATTEMPT_TIMEOUT_S", 2)
    async with ChatServices() as hanging:
        hanging.status = None
        added = await admin.call("notify.add", url=hanging.own_ntfy, delayMs=0)
        await admin.call("notify.add", url=NTFY, delayMs=0)
        testing = await admin.begin("notify.test", **added)
        await ask(server, harness)
        assert "may I" in text_of(await services.next())
        assert "no answer" in (await testing)["answer"]
        stuck = [each for each in threading.enumerate() if is_in_apprise(each)]
        assert {each.daemon for each in stuck} == {True}, "Python's exit would wait for it"
        await fails_with(admin, "no answer")


async def test_what_does_not_fit_is_counted(server, admin, harness, heard):
    await admin.call("notify.add", url=NTFY)
    await harness.register(capacity=30)
    for _ in range(26):
        turn = await (await admin.new_session()).prompt("go")
        for _ in range(8):
            await harness.begin("turn.ask", actionId=turn, question=permission(title="é" * 999))
    await harness.barrier()
    heading, *shown, rest = (message := await heard(seconds=30)).splitlines()
    assert (heading, rest.split()[1]) == ("200 things need you.", str(208 - len(shown)))
    assert len(message) <= 1000


async def test_a_restore_sends_nothing_until_a_test(server, harness, machine, services, tmp_path):
    added = await server.admin.call("notify.add", url=NTFY)
    await ask(server, harness, "old")
    url = server.settings.get("database_url")
    await machine.run(
        "backup", "b.db", "--data", server.data, *(("--database", url) if url else ())
    )
    copy = LocalServer(tmp_path / "copy")
    assert (await machine.run("restore", "b.db", "--data", copy.data)).code == 0
    await copy.start()
    try:
        copy.clock.advance(minutes=60)
        assert (await target_of(copy.admin))["paused"]
        assert (await copy.admin.call("digest.get"))["attention"][-1]["kind"] == "notify"
        await copy.admin.call("notify.test", **added)
        assert "This is a test" in text_of(await services.next())
        await ask(copy, await copy.harness("another"), "new", "another")
        copy.clock.advance(seconds=30)
        assert text_of(await services.next()) == "Session fake asks: new"
    finally:
        await copy.stop()


@pytest.mark.heavy
async def test_the_command_and_a_server_that_is_killed_in_mid_attempt(machine, services):
    await machine.serve()
    url = services.own_ntfy.encode()
    added = await machine.run("notify", "add", "--delay", "0", "--digest-at", "07:00", stdin=url)
    assert added.code == 0, added.err
    services.status = 503
    failed = await machine.run("notify", "test")
    assert (failed.code, "503" in failed.err) == (1, True)
    await services.next()

    services.status = None
    await ask(machine, await machine.harness())
    first, said = text_of(await services.next()), ""
    for how in (signal.SIGKILL, signal.SIGTERM):
        await machine.server.end(how)
        said += machine.server.output
        services.status = 200 if how == signal.SIGTERM else None
        await machine.serve()
        assert text_of(await services.next()) == first

    assert "took the message" in (await machine.run("notify", "test", added.out.strip())).out
    listed = (await machine.run("notify", "list")).out
    assert "ntfy at 127.0.0.1\tquestion, attention, digest at 07:00 UTC\tlast sent" in listed
    assert SECRET not in said + listed + failed.err
    assert (await machine.run("notify", "remove", "nonsense")).code == 2
    assert (await machine.run("notify", "remove", added.out.strip())).code == 0
    assert (await machine.run("notify", "list")).out == ""
