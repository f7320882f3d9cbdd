"""Seeing, undoing and landing work from the command line, with the demo agent and real git."""

import signal

import pytest

from tests.support.repository import git
from tests.support.terminal import Terminal
from tests.support.wire import SessionOnWire, TaskOnWire, eventually

heavy = pytest.mark.heavy
DEMO = ("-a", "demo", "--permissions", "allow")
PUBLISH = r"printf 'pull request \\033[2J7'"


@pytest.fixture
async def cli(machine):
    """Runs a command in a demo project, and holds it to an exit code."""

    async def run(*arguments, code=0, **options):
        finished = await machine.run(*arguments, **options)
        assert finished.code == code, finished
        return finished

    machine.install("git", "bash", "sleep")
    await run("demo", ".")
    await machine.serve(f'[workspaces.project]\npath = "{machine.folder}"\npublish = "{PUBLISH}"\n')
    return run


async def session_after(machine, *prompts, **fields):
    session = await machine.admin.new_session(
        agentPreset="demo", workspace="project", permissions="allow", **fields
    )
    for prompt in prompts:
        await session.run(prompt)
    return session


async def ended_task(machine, key, content, **fields):
    terms = {"agentPreset": "demo", "workspace": "project", "permissions": "allow"}
    task = await machine.admin.new_task(key, content, isolation="worktree", **terms | fields)
    await task.ending()
    return task


def notes(machine):
    return {each.name: each.read_text() for each in machine.folder.glob("*.txt")}


async def test_undo_steps_back_and_redo_steps_forward(cli, machine):
    session = await session_after(machine, "write a.txt one", "append a.txt two", "hello")
    assert "turn 2" in (await cli("undo")).out
    assert "turn 1" in (await cli("undo")).out
    assert notes(machine) == {}
    assert "left to undo" in (await cli("undo", code=1)).err
    assert "Redid turn 1" in (await cli("redo")).out
    assert notes(machine) == {"a.txt": "one\n"}
    rows = [line.split("\t") for line in (await cli("turns")).out.splitlines()]
    assert [(row[0], *row[2:]) for row in rows] == [
        ("1", "completed", "1 file, +1 -0", "write a.txt one"),
        ("2", "undone", "1 file, +1 -0", "append a.txt two"),
        ("3", "completed", "no changes", "hello"),
    ]
    assert (await session.run("append a.txt three"))["reply"] == "I edited a.txt."
    refused = await cli("undo", rows[0][1], code=1)
    assert "\n  a.txt\nNo file was changed" in refused.err


@heavy
async def test_a_turn_is_named_by_number_by_id_or_as_the_last(cli, machine):
    session = await session_after(machine, "write a.txt one")
    second = await session.run("write b.txt two")
    await session.run("hello")
    for choice in (["2"], ["last"], [second["actionId"][:18]], ["--path", "b.txt"]):
        assert (await cli("diff", "--stat", *choice)).out == "added\t+1\t-0\tb.txt\n"
    assert len((await cli("diff", "--json")).json["files"]) == 2
    unchanged = await cli("diff", "3")
    assert (unchanged.out, "No changes in turn 3" in unchanged.err) == ("", True)
    for arguments, cause in [
        (("diff", "4"), "has 3 ended turns"),
        (("undo", "0"), "there is no turn 0"),
        (("undo", ""), "no ended turn starts with"),
        (("undo", "3"), "changed no file"),
        (("redo", "1"), "isn't undone"),
        (("land",), "no session with a worktree"),
    ]:
        assert cause in (await cli(*arguments, code=1)).err


async def test_a_piped_diff_applies_and_none_drives_a_terminal(cli, machine):
    session = await session_after(machine)
    turn = await session.prompt("sleep 600")
    await eventually(lambda: session.reply_to(turn))
    name, content = (
        "\x1b[2Jé\n\u202e.txt",
        "\x1b]0;title\x07\r\n\u202eright\u200f\tto\rleft\x9b".encode(),
    )
    (machine.folder / name).write_bytes(content)
    await session.control("stop")
    await session.ending(turn)

    (machine.root / "patch").write_bytes((await cli("diff")).out.encode())
    (machine.folder / name).unlink()
    git(machine.folder, "apply", machine.root / "patch")
    assert (machine.folder / name).read_bytes() == content

    screen = Terminal()
    for arguments in (["diff"], ["diff", "--stat"], ["session", "messages"]):
        assert await (await machine.start(*arguments, terminal=screen.theirs)).exit_code() == 0
    await screen.shows(r"Changed 1 file, +2 -0: \x1b[2Jé\n\u202e.txt")
    screen.close()
    assert b"\x1b[32m+\\x1b]0;title\\x07\\r\r\n" in screen.raw
    assert b"\x1b[2J" not in screen.raw
    assert all(each.isprintable() for each in screen.text.replace("\r\n", "").replace("\t", ""))


@pytest.mark.parametrize("isolation", ["none", pytest.param("worktree", marks=heavy)])
async def test_a_piped_diff_fails_if_it_would_change_text(cli, machine, isolation):
    session = await session_after(machine, "write a.txt one", isolation=isolation)
    turn = await session.prompt("sleep 600")
    await eventually(lambda: session.reply_to(turn))
    [written] = machine.root.rglob("a.txt")
    written.with_name("latin.txt").write_bytes(b"caf\xe9\n")
    await session.control("stop")
    await session.ending(turn)
    for choice in ([], ["2"]):
        piped = await cli("diff", *choice, code=1)
        assert ("+caf\\xe9\n" in piped.out, "isn't UTF-8" in piped.err) == (True, True)
    assert "+one" in (await cli("diff", "--path", "a.txt")).out
    assert "absolute" in (await cli("diff", "--path", str(written), code=2)).err


@heavy
async def test_what_a_diff_lacks_is_said_on_stderr(cli, machine):
    session = await session_after(machine)
    turn = await session.prompt("sleep 600")
    await eventually(lambda: session.reply_to(turn))
    await session_after(machine, "hello")
    (machine.folder / "a.bin").write_bytes(b"\0\1")
    (machine.folder / "long.txt").write_text("a line of text\n" * 200_000)
    with (machine.folder / "huge").open("wb") as file:
        file.truncate(2**30)
    await session.control("stop")
    await session.ending(turn)
    cut = await cli("diff", "-s", session.id, code=1)
    assert all(
        each in cut.err for each in ("truncated", "Skipped huge", "Another session", "a.bin")
    )
    assert "long.txt" in (await cli("diff", "--stat", "-s", session.id)).out


@heavy
async def test_send_watch_and_the_digest_sum_up_changes(cli, machine):
    summary = "Changed 1 file, +1 -0: a.txt"
    sent = await cli("send", *DEMO, "--wait", stdin=b"write a.txt one")
    assert (sent.out, summary in sent.err) == ("I edited a.txt.\n", True)
    watch = await machine.start("watch")
    await watch.shows("Nothing is running")
    await cli("undo")
    await watch.shows(r"(?s)\+1 -0: a.txt.*admin undid the turn: write a.txt one\n.*\+0 -1: a.txt")
    assert summary in (await cli("digest")).out
    assert "Changes: kept with git 2." in (await cli("doctor")).out


@heavy
async def test_plain_commands_find_the_session_that_was_last_prompted(cli, machine):
    await cli("send", *DEMO, "--wait", "write here.txt one")
    await cli("send", *DEMO, "--wait", "--worktree", "write there.txt one")
    await cli("send", *DEMO, "--wait", "--worktree", "append there.txt two")
    assert (await cli("diff", "--stat")).out == "added\t+2\t-0\tthere.txt\n"
    await cli("undo")
    assert "add --worktree" in (await cli("send", *DEMO, "--wait", "append here.txt two")).err
    assert (await cli("diff", "--stat")).out == "added\t+2\t-0\there.txt\n"
    [there, _] = (await cli("session", "list", "--json")).json
    assert "there.txt" in (await cli("diff", "--stat", cwd=there["worktree"])).out
    assert (await cli("publish")).out == "pull request \\x1b[2J7\n"

    await SessionOnWire(machine.admin, there["agentSessionId"]).run("hello")
    await cli("land", "-m", "Add there")
    assert git(machine.folder, "log", "-1", "--format=%s") == "Add there\n"
    assert "has landed" in (await cli("undo", code=1)).err
    assert notes(machine) == {"here.txt": "one\ntwo\n", "there.txt": "one\n"}


@heavy
async def test_nothing_is_taken_back_or_landed_on_a_guess(cli, machine):
    await session_after(machine, "write here.txt one")
    await ended_task(machine, "night", "write night.txt one")
    listed = (await cli("undo", code=2)).err
    assert all(each in listed for each in ("in the folder itself", "task night"))
    assert "task night" in (await cli("discard", code=1)).err

    first = await session_after(machine, "write a.txt one", isolation="worktree")
    await session_after(machine, "write b.txt one", isolation="worktree")
    for verb in ("land", "discard"):
        assert (await cli(verb, code=2)).err.count("--session") == 2
    restore = (await cli("discard", "-s", first.id)).out.splitlines()[-1].split()
    git(machine.folder, *restore[1:])
    assert git(machine.folder, "show", f"{restore[2]}:a.txt") == "one\n"
    await cli("discard")
    assert "Started session" in (await cli("send", *DEMO, "--worktree", "hello")).err
    assert notes(machine) == {"here.txt": "one\n"}


@heavy
async def test_a_worktree_starts_from_its_base_and_lands_where_it_is_told(cli, machine):
    git(machine.folder, "branch", "next")
    git(machine.folder, "branch", "other")
    assert "--worktree" in (await cli("send", "--base", "next", "hello", code=2)).err
    made = (await cli("session", "create", *DEMO, "--worktree", "--base", "next", "--json")).json
    sent = await cli("send", *DEMO, "--worktree", "--base", "next", "-w", "--json", "write a.txt 1")
    assert sent.json["agentSessionId"] == made["agentSessionId"]
    assert (await cli("session", "show", "--json")).json["landing"]["into"] == "next"
    assert "Landed in other" in (await cli("land", "--into", "other")).out
    assert "landed in other" in (await cli("session", "list")).out


@heavy
async def test_a_run_in_review_is_shown_answered_and_accepted(cli, machine):
    await ended_task(machine, "cheat", "delete test_greet.sh", check="bash check.sh")
    shown = await cli("task", "show", "cheat")
    facts = ("cheat: review, not landed", "changed: test_greet.sh", "got 'Helo, Ada!'")
    assert all(each in shown.out for each in facts), shown.out
    assert "task accept cheat" in shown.err
    assert "task diff cheat" in (await cli("digest")).out
    assert "review, not landed" in (await cli("task", "list")).out
    await cli("task", "logs", "-f", "cheat", code=5)
    again = await cli("task", "reply", "cheat", "--wait", "--json", "write a.txt one", code=5)
    assert '"rounds":4' in again.out
    assert "task land cheat" in (await cli("task", "accept", "cheat")).err
    fixed = await cli("task", "reply", "cheat", "-w", "replace greet.sh Helo Hello")
    assert "cheat: done (5 rounds" in fixed.out


@heavy
async def test_following_a_run_waits_while_it_is_checked_again(cli, machine):
    go_on = machine.folder / "go-on"
    check = f"[ ! -e b.txt ] || {{ until [ -e {go_on} ]; do sleep 0.05; done; exit 1; }}"
    task = await ended_task(machine, "fix", "write a.txt one", check=check)
    await (await task.session()).run("write b.txt two")
    following = await machine.start("task", "logs", "--follow", "fix")
    await following.shows("I edited b.txt")
    assert "fix: done, rechecking" in (await cli("task", "show", "fix")).out
    go_on.touch()
    assert (await following.exit_code(), "fix: failed" in following.output) == (5, True)


@heavy
async def test_without_a_usable_git_each_command_says_what_is_missing(machine):
    assert "git: No such file" in (await machine.run("demo", "new")).err
    assert not (machine.folder / "new").exists()
    (too_old := machine.root / "bin/git").write_text("#!/bin/sh\necho git version 1.9.0\n")
    too_old.chmod(0o755)
    await machine.serve()
    assert (await machine.run("send", *DEMO, "--wait", "hello")).code == 0
    assert "No diffs, undo or landing: " in (await machine.run("doctor")).out
    assert "turnkeeper doctor" in (await machine.run("undo")).err


@heavy
async def test_a_reply_that_is_stopped_while_it_waits_is_no_success(cli, machine):
    task = await ended_task(machine, "early", "write a.txt one")
    await machine.admin.call("config.set", maxConcurrent=1)
    await machine.admin.new_task("busy", "sleep 600", agentPreset="demo")
    replying = await machine.start("task", "reply", "early", "--wait", "write b.txt two")
    await task.until(lambda now: now.get("rerunWaiting"))
    await task.do("stop")
    assert (await replying.exit_code(), "before it took up" in replying.output) == (5, True)


@heavy
async def test_a_reply_is_sent_by_someone_who_cannot_wait_for_its_result(cli, machine):
    task = await ended_task(machine, "fix", "write a.txt one")
    bob = {"TURNKEEPER_URL": machine.url, "TURNKEEPER_TOKEN": await machine.token("bob")}
    reply = ("task", "reply", "fix", "--wait", "write b.txt two")
    assert "there is no task" in (await cli(*reply, code=1, **bob)).err
    await (await task.session()).call("session.grant", name="bob", level="edit")
    assert "the reply was sent" in (await cli(*reply, code=4, **bob)).err
    await cli("task", "wait", "fix")
    assert "+two" in (await cli("task", "diff", "fix")).out


@heavy
async def test_add_sets_what_is_protected_and_lands_by_itself(cli, machine):
    add = ("task", "add", *DEMO, "--worktree", "--check", "bash check.sh", "--wait")
    await cli(*add, "--protect", "x", "--no-protect", "hello", code=2)
    await cli(*add, "--protect", "x", "--protect", "greet.*", "replace greet.sh Helo Hello", code=5)
    run = await cli(*add, "--no-protect", "--land", "auto", "--json", "delete test_greet.sh")
    assert run.json["landing"]["state"] == "landed"
    assert not (machine.folder / "test_greet.sh").exists()


@heavy
async def test_a_landing_says_why_it_failed_and_outlives_ctrl_c(cli, machine):
    go_on = machine.folder / "go-on"
    check = f"while [ -e hold ] && [ ! -e {go_on} ]; do sleep 0.05; done; "
    check += r"[ ! -e bad ] || { printf 'no \033[2J'; exit 1; }"
    await ended_task(machine, "fix", "write a.txt one", check=check)

    def commit(*names):
        for name in names:
            (machine.folder / name).write_text("mine\n")
        git(machine.folder, "add", "-A")
        git(machine.folder, "commit", "-m", "mine")

    commit("a.txt")
    assert "\n  a.txt\nNothing has landed" in (await cli("task", "land", "fix", code=1)).err
    (machine.folder / "a.txt").unlink()
    commit("bad")
    assert "It printed:\nno \\x1b[2J" in (await cli("task", "land", "fix", code=1)).err
    (machine.folder / "bad").unlink()
    commit("hold")

    task = TaskOnWire(machine.admin, "fix")
    session, landing = await task.session(), await machine.start("task", "land", "fix")

    async def is_landing():
        return (await session.call("session.get")).get("job") == "land"

    await eventually(is_landing)
    assert (await landing.end(signal.SIGINT), "goes on without you" in landing.output) == (
        130,
        True,
    )
    go_on.touch()
    await task.until(lambda now: now["executions"][-1]["landing"]["state"] == "landed")


async def test_the_demo_agent_edits_nothing_but_a_demo_projects_own_files(cli, machine):
    (outside := machine.root / "outside.txt").write_text("secret")
    (machine.folder / "soft.txt").symlink_to(outside)
    (machine.folder / "hard.txt").hardlink_to(outside)
    (machine.folder / "up").symlink_to(machine.root)
    session = await session_after(machine)
    names = ("../outside.txt", outside, "up/outside.txt", "soft.txt", "hard.txt", ".git/config")
    for verb in ("write", "append", "delete"):
        for name in names:
            assert (await session.run(f"{verb} {name} x"))["changes"]["totalFiles"] == 0
    assert (outside.read_text(), "[core]" in (machine.folder / ".git/config").read_text()) == (
        "secret",
        True,
    )

    await session.call("session.update", permissions="deny")
    assert (await session.run("write a.txt x"))["reply"] == "Not allowed."
    await session.call("session.update", permissions="allow")
    (machine.folder / ".turnkeeper-demo").unlink()
    assert "turnkeeper demo DIR" in (await session.run("write a.txt x"))["reply"]
    assert not (machine.folder / "a.txt").exists()
    assert "isn't empty" in (await cli("demo", ".", code=1)).err
