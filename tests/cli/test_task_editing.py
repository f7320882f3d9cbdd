"""`task update`, `task edit` and `task show --file`."""

import os
import re
import shlex
from pathlib import Path

import pytest

from tests.support.jobs import OFFER
from tests.support.terminal import Terminal
from tests.support.wire import DONE, eventually, refused

pytestmark = pytest.mark.heavy

FIELDS = {"cron": "0 3 * * *", "check": "make test", "priority": 2, "workspace": "repo"}


@pytest.fixture
async def harness(server):
    return await server.harness(**OFFER)


@pytest.fixture
async def task(admin, harness):
    return await admin.new_task("nightly", "Sort the imports.", **FIELDS)


@pytest.fixture
def cli(machine, server, task):
    machine.env |= {"TURNKEEPER_URL": server.url, "TURNKEEPER_TOKEN": server.admin_token}
    machine.env["TMPDIR"] = str(machine.home)
    return lambda *words, **options: machine.run("task", *words, **options)


async def stored(task):
    detail = await task.do("get")
    return detail["fields"] | {"content": detail["task"]["body"]}


async def test_update_changes_only_what_is_given(cli, task):
    await task.do("update", permissions={"allow": ["read"], "commands": {"deny": ["rm"]}})
    options = ("--timeout", "2h", "--clear", "Priority", "--deny-command", "git push", "--scratch")
    updated = await cli("update", "nightly", "Tidy", "up.", *options)
    assert "priority (cleared)" in updated.out
    expected = {
        "cron": "0 3 * * *",
        "check": "make test",
        "permissions": {"allow": ["read"], "commands": {"deny": ["rm", "git push"]}},
        "timeoutMs": 7_200_000,
        "scratch": True,
        "content": "Tidy up.",
    }
    assert await stored(task) == expected
    for words, code, cause in [
        ([], 2, "Give a file"),
        (["--set", "check="], 2, "use --clear"),
        (["--clear", "chek"], 2, "can't be cleared"),
        (["--clear", "cron", "--cron", "@daily"], 2, "both set and cleared"),
        (["--replace", "--cron", "@daily"], 2, "goes with a file"),
        (["key: other\n\nDo it."], 2, "key can't change"),
        (["typo.md"], 2, "can't read"),
        (["--cron", "often"], 1, "`cron`"),
    ]:
        failed = await cli("update", "nightly", *words)
        assert (failed.code, cause in failed.err) == (code, True), failed.err
    assert await stored(task) == expected


async def test_update_waits_for_the_next_run_and_not_an_earlier_one(cli, admin, harness, machine):
    once = await admin.new_task("once")
    await harness.play(DONE)
    await once.ending()
    words = ("update", "once", "--set", "schedule=2020-01-01", "--set", "maxGoalRounds=1", "--wait")
    waiting = await machine.start("task", *words)
    await waiting.shows("Updated once")
    await harness.play("Not yet.")
    assert await waiting.exit_code() == 5


async def test_a_task_is_kept_in_a_file(cli, task, machine):
    await task.do("update", content=" cron: @daily\r\n\x1b[2J", webhook="http://hooks.test/secret")
    before, file = await stored(task), machine.folder / "copy.md"
    shown = await cli("show", "nightly", "--file")
    assert ("\x1b" in shown.out, "webhook" in shown.err) == (False, True)
    file.write_text(shown.out)
    await task.do("delete")
    await cli("add", "copy.md")
    assert await stored(task) == before
    assert "Nothing in nightly has changed" in (await cli("update", "nightly", "copy.md")).out

    file.write_text("cron: @daily\n\nSweep.")
    kept = await cli("update", "nightly", "copy.md")
    assert "Kept what the file doesn't set: priority, webhook, check" in kept.err
    await cli("update", "nightly", "copy.md", "--replace")
    assert await stored(task) == {"cron": "@daily", "workspace": "repo", "content": "Sweep."}


async def test_only_the_owner_sees_the_webhook_or_may_edit(cli, server, task):
    await task.do("update", webhook="http://hooks.test/secret")
    token = await server.token("bob")
    await task.do("grant", name="bob", level="edit")
    shown = await cli("show", "nightly", "--file", TURNKEEPER_TOKEN=token)
    assert ("check: make test" in shown.out, "secret" in shown.out) == (True, False)
    assert (await cli("edit", "nightly", TURNKEEPER_TOKEN=token)).code == 4


async def test_a_version_is_not_that_of_a_later_task_with_the_same_key(admin, task):
    version = (await task.do("get"))["version"]
    await task.do("delete")
    await admin.new_task("nightly", cron="@daily")
    with refused("version_conflict"):
        await task.do("update", content="Late.", expectedVersion=version)


class Editor:
    """Stands in for a person's editor. It stays open until the test closes it."""

    def __init__(self, folder):
        self._opened, self._closed = folder / "opened", folder / "closed"
        os.mkfifo(self._closed)
        script = f'echo "$1" > {self._opened}; read code < {self._closed}; exit $code'
        self.command = shlex.join(["/bin/sh", "-c", script, "editor"])

    async def opened(self):
        name = await eventually(lambda: self._opened.exists() and self._opened.read_text())
        self._opened.unlink()
        self.file = Path(name.strip())

    def save(self, old, new, exit_code=0):
        self.file.write_text(self.file.read_text().replace(old, new))
        self._closed.write_text(f"{exit_code}\n")


@pytest.fixture
def editor(cli, machine):
    editor = Editor(machine.root)
    machine.env["EDITOR"] = editor.command
    return editor


async def test_an_edit_keeps_what_someone_changed_meanwhile(editor, machine, task):
    editing = await machine.start("task", "edit", "nightly")
    await editor.opened()
    await task.do("update", priority=9)
    editor.save("check: make test\n---\nSort", "---\nRemove")
    assert await editing.exit_code() == 0
    assert "Someone changed priority meanwhile" in editing.output
    expected = {"cron": "0 3 * * *", "priority": 9, "workspace": "repo"}
    assert await stored(task) == expected | {"content": "Remove the imports."}
    assert not editor.file.exists()


@pytest.mark.parametrize("mishap", ["someone changed content", "is running", "Editing failed"])
async def test_an_edit_that_is_not_saved_is_not_lost(editor, machine, task, harness, mishap):
    editing = await machine.start("task", "edit", "nightly")
    await editor.opened()
    if mishap == "someone changed content":
        await task.do("update", content="Theirs.")
    if mishap == "is running":
        await task.do("rerun")
        turn = await harness.take()
    before = await stored(task)
    editor.save("Sort", "Remove", exit_code=int(mishap == "Editing failed"))
    assert await editing.exit_code() == 1
    assert (mishap in editing.output, await stored(task)) == (True, before)
    assert editor.file.stat().st_mode & 0o077 == 0

    if mishap == "is running":
        await task.do("stop")
        await harness.finish(turn["id"], "cancelled")
        await task.ending()
    await machine.run(*shlex.split(re.search(r"  turnkeeper (.*)", editing.output)[1]))
    assert await stored(task) == FIELDS | {"content": "Remove the imports."}


async def test_on_a_terminal_a_bad_edit_is_opened_again(editor, machine, task):
    terminal = Terminal()
    editing = await machine.start("task", "edit", "nightly", terminal=terminal.theirs)
    await editor.opened()
    editor.save("priority: 2", "priority: 77")
    await terminal.shows("must be at most 10")
    terminal.type("")
    await editor.opened()
    editor.save("77", "7")
    assert await editing.exit_code() == 0
    terminal.close()
    assert (await stored(task))["priority"] == 7
