"""Commands on a terminal, with a person typing."""

import shutil

import pytest

from tests.support.terminal import Terminal
from tests.support.wire import chunk, new_id, permission, texts


@pytest.fixture
async def on_terminal(machine, server, session):
    terminal = Terminal()

    async def start(*arguments, **env):
        env |= {
            "TURNKEEPER_URL": server.url,
            "TURNKEEPER_TOKEN": server.admin_token,
            "TERM": "xterm",
        }
        terminal.process = await machine.start(
            *arguments, "--session", session.id, terminal=terminal.theirs, **env
        )
        return terminal

    yield start
    terminal.close()


async def test_watch_shows_the_transcript_and_queue_and_takes_answers(
    on_terminal, session, harness
):
    await session.prompt("earlier")
    await harness.complete("an old reply")
    terminal = await on_terminal("watch")
    await terminal.shows("an old reply")
    await terminal.shows("Nothing is running")
    terminal.type("y")
    turn, _ = await session.prompts("now", "[bold]next[/bold]")
    await harness.take()
    await terminal.shows("admin> now")
    await terminal.shows("[bold]next[/bold]")
    await harness.call("turn.update", actionId=turn, seq=1, updates=[chunk("half a li")])
    await terminal.shows("half a li")

    asking = await harness.begin("turn.ask", actionId=turn, question=permission())
    await terminal.shows("Your answer")
    terminal.type("7")
    await terminal.shows("is no answer")
    terminal.type("n")
    assert (await asking)["answer"]["optionId"] == "nope", "the early `y` must not count"

    await harness.begin("turn.ask", actionId=turn, question=permission())
    await terminal.shows("Your answer", times=3)
    await session.choose(await session.question(), "ok")
    schema = {"properties": {"city": {"type": "string"}}}
    form = {
        "kind": "elicitation",
        "requestId": new_id(),
        "message": "Where?",
        "requestedSchema": schema,
    }
    asking = await harness.begin("turn.ask", actionId=turn, question=form)
    await terminal.shows("city (string)")
    terminal.type("Zürich\ny")
    assert (await asking)["answer"]["content"] == {"city": "Zürich"}

    await harness.finish(turn, error="out of quota")
    await terminal.shows("Paused because a turn failed")
    await session.call("session.delete")
    assert await terminal.process.exit_code() == 4


async def test_send_asks_the_person_who_is_waiting(on_terminal, harness):
    terminal = await on_terminal("send", "--wait", "go")
    turn = (await harness.take())["id"]
    asking = await harness.begin("turn.ask", actionId=turn, question=permission())
    await terminal.shows("Your answer")
    terminal.type("2")
    assert (await asking)["answer"]["optionId"] == "ok"
    await harness.finish(turn)
    assert await terminal.process.exit_code() == 0
    assert "unattended" not in terminal.text


async def test_a_long_digest_opens_at_its_first_screen(machine, server, session, harness):
    for number in range(12):
        await session.prompt(f"prompt {number}")
        await harness.complete("a reply")
    terminal = Terminal()
    env = {"TURNKEEPER_URL": server.url, "TURNKEEPER_TOKEN": server.admin_token, "LINES": "24"}
    pager = f"{shutil.which('sed')} s/^/paged:/"
    terminal.process = await machine.start("digest", terminal=terminal.theirs, PAGER=pager, **env)
    await terminal.shows("paged:12 of 12 prompts completed.")
    assert await terminal.process.exit_code() == 0
    terminal.close()


@pytest.mark.parametrize("too_late", [None, "edit", "remove"])
async def test_editing_in_an_editor_never_loses_the_text(
    on_terminal, session, harness, tmp_path, too_late
):
    _, entry = await session.prompts("running", "draft")
    editor = tmp_path / "editor"
    editor.write_text(
        '#!/bin/sh\necho editing; read words; read old < "$1"; echo "$old $words" > "$1"\n'
    )
    editor.chmod(0o755)
    terminal = await on_terminal("queue", "edit", "1", EDITOR=str(editor))
    await terminal.shows("editing")
    await harness.complete()
    assert await session.waits_for() == "editing"
    theirs = {"prompt": "someone else's"} if too_late == "edit" else {}
    if too_late:
        await session.call("queue.pause")
        await session.call(f"queue.{too_late}", actionId=entry, **theirs)
    terminal.type("improved")
    assert await terminal.process.exit_code() == bool(too_late)
    if too_late:
        await terminal.shows("draft improved")
        assert texts(await session.snapshot()) == [*theirs.values()]
    else:
        assert (await harness.take())["prompt"] == "draft improved"
