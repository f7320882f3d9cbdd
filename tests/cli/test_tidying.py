"""`workspace`, `prune`, and the commands that take several sessions or tasks."""

import pytest

pytestmark = pytest.mark.heavy


@pytest.fixture
async def cli(machine, server):
    await server.built_in_harness(workspaces=[{"id": "fixed", "path": "/fixed"}])
    machine.env |= {"TURNKEEPER_URL": server.url, "TURNKEEPER_TOKEN": server.admin_token}
    return machine.run


async def test_a_workspace_is_added_listed_and_removed(cli, machine):
    assert (await cli("workspace", "add", "--id", "here")).code == 0
    listed = (await cli("workspace", "list")).out.splitlines()
    assert listed == [f"here\tlocal\tadded\t{machine.folder}", "fixed\tlocal\tconfig\t/fixed"]
    assert (await cli("workspace", "remove", "here")).code == 0
    assert machine.folder.is_dir()


async def test_several_are_deleted_and_each_has_its_line(cli, admin):
    ids = [(await admin.new_session()).id[:8] for _ in range(2)]
    assert (await cli("session", "delete", "--yes", *ids, "mistyped")).code == 1
    deleted = await cli("session", "delete", "--yes", *ids)
    assert deleted.out.splitlines() == [f"Deleted {each}." for each in ids]
    for key in "ab":
        await admin.new_task(key, cron="@daily")
    deleted = await cli("task", "delete", "--yes", "a", "absent", "b", "a")
    assert (deleted.code, deleted.out) == (1, "Deleted a.\nDeleted b.\n")
    assert "absent" in deleted.err


async def test_prune_shows_first_and_removes_only_with_yes(cli, server, admin):
    await admin.new_session(workspace="fixed", title="Old \x1b[2J")
    scratch = await admin.new_session(title="Notes")
    server.clock.advance(minutes=48 * 60)
    shown = await cli("prune", "--older-than", "1d")
    assert all(words in shown.out for words in ("sessions\tserver", "Old \\x1b[2J", "Notes"))
    assert (shown.code, "Add --yes" in shown.err) == (0, True)
    assert "Removed 1 item" in (await cli("prune", "--older-than", "1d", "--yes")).out
    [left] = (await admin.call("session.list"))["sessions"]
    assert left["agentSessionId"] == scratch.id
