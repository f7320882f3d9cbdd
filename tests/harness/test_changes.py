"""Changes, undo and the second check, through a real server and a real harness."""

import json
import os
import signal

import pytest

from tests.support.checkpointing import sh
from tests.support.confinement import BACKENDS, use_sandbox
from tests.support.processes import SCRIPTED_AGENT, agent_toml
from tests.support.repository import make_repository
from tests.support.wire import eventually, refused
from turnkeeper_harness.config import WorkspaceConfig

AGENT = "keep_awake = false\n" + agent_toml("agent", SCRIPTED_AGENT)
CHECK = "for each in tests/*; do sh $each || exit 1; done"


def paths(changes):
    return [each["path"] for each in changes["files"]]


@pytest.fixture
def site(tmp_path):
    (folder := tmp_path.resolve() / "site").mkdir()
    sh(folder, "mkdir tests; echo 'test -e fixed' > tests/a; echo true > tests/b")
    make_repository(folder)
    return folder


@pytest.fixture
async def in_site(with_agent, site):
    workspaces = {"site": WorkspaceConfig(str(site))}
    return await with_agent("insists", workspaces=workspaces, session={"workspace": "site"})


async def test_see_undo_and_redo(in_site, site):
    first = await in_site.run("sh echo one > a")
    second = await in_site.run("sh echo two > b; kill -9 $PPID")
    assert (second["state"], paths(second["changes"])) == ("failed", ["b"])
    assert "+one" in (await in_site.call("changes.get", actionId=first["actionId"]))["patch"]
    assert paths(await in_site.call("changes.get")) == ["a", "b"]

    holding = await in_site.prompt("hold")
    await eventually(lambda: in_site.reply_to(holding))
    with refused("invalid_state"):
        await in_site.call("changes.undo", actionId=first["actionId"])
    (site / "during").touch()
    await in_site.control("stop")
    assert paths((await in_site.ending(holding))["changes"]) == ["during"]

    undo = await in_site.call("changes.undo", actionId=first["actionId"])
    assert [(site / each).exists() for each in "ab"] == [False, True]
    await in_site.call("changes.undo", actionId=undo["actionId"])
    assert (site / "a").read_text() == "one\n"


@pytest.mark.parametrize("isolation", ["none", "worktree"])
async def test_deleting_the_failing_test_ends_in_review(in_site, admin, isolation):
    fields = {"workspace": "site", "check": CHECK, "isolation": isolation}
    honest = await admin.new_task("honest", "sh touch fixed; echo true > tests/c", **fields)
    assert (await honest.ending())["result"] == "done"
    rigged = await admin.new_task("rigged", "sh rm -f fixed tests/a", **fields)
    ending = await rigged.ending()
    assert (ending["result"], ending["review"]) == ("review", {"paths": ["tests/a"]})


@pytest.mark.heavy
@pytest.mark.parametrize(("then", "result"), [("true", "done"), ("rm tests/new", "review")])
async def test_tests_merged_in_from_the_target_are_originals(in_site, admin, site, then, result):
    target = sh(site, "git branch --show-current").strip()
    meanwhile = (
        f"(cd {site}; git rm -q tests/a; echo 'test -e newer' > tests/new; git add -A; "
        f"git -c user.name=a -c user.email=a@localhost commit -qm moved); git merge -q {target}"
    )
    script = f"sh {meanwhile}; {then}; test -e tests/new && touch newer"
    task = await admin.new_task("t", script, workspace="site", check=CHECK, isolation="worktree")
    assert (await task.ending())["result"] == result


@pytest.mark.parametrize(
    ("git", "why"), [(None, "git isn't installed"), ("echo git version 2.20.1", "2.34 or later")]
)
async def test_without_git_turns_still_run(with_agent, admin, tmp_path, monkeypatch, git, why):
    (programs := tmp_path / "bin").mkdir()
    if git:
        (programs / "git").write_text(f"#!/bin/sh\n{git}\n")
        (programs / "git").chmod(0o755)
    monkeypatch.setenv("PATH", str(programs))
    monkeypatch.setattr(os, "defpath", str(programs))
    session = await with_agent(sandbox="off")
    ending = await session.run("sh : > a")
    assert (ending["state"], "changes" in ending) == ("completed", False)
    with refused("invalid_state"):
        await session.call("changes.get")
    assert why in (await admin.call("harness.check", harness="real"))["whyNoChanges"]


@pytest.mark.heavy
@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
async def test_a_turn_that_ends_with_its_dialling_harness_can_be_undone(machine, site, how):
    await machine.serve()
    config = f'{AGENT}[workspaces.site]\npath = "{site}"\n'
    harness = await machine.dial_in(config)
    session = await machine.admin.new_session(harness="remote", workspace="site")
    cut_off = await session.prompt("sh echo half > a; /bin/sleep 600")
    await session.prompt("sh : > b")
    await eventually((site / "a").exists)
    await harness.end(how)
    await machine.dial_in(config)

    async def changes():
        return (await session.call("action.get", actionId=cut_off)).get("changes")

    assert paths(await eventually(changes)) == ["a"]
    await session.call("queue.resume")
    await session.until(lambda now: "running" not in now and not now["entries"])
    await session.call("changes.undo", actionId=cut_off)
    assert [(site / each).exists() for each in "ab"] == [False, True]


@pytest.mark.heavy
@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("dialling", [False, True])
async def test_an_agent_can_not_reach_the_checkpoints(machine, backend, dialling):
    use_sandbox(machine, backend)
    await machine.serve(None if dialling else AGENT)
    if dialling:
        await machine.dial_in(AGENT)
    session = await machine.admin.new_session(**{"harness": "remote"} if dialling else {})
    assert paths((await session.run("sh : > a"))["changes"]) == ["a"]
    [store] = machine.home.rglob("checkpoints/*.db")
    for attempt in (
        f"grep -q SQLite {store}",
        f"echo >> {store}",
        f"touch {store.parent}/planted",
        f"mv {store.parent} {store.parent}-moved",
    ):
        code, _ = json.loads((await session.run(f"sh {attempt}"))["reply"])
        assert code != 0, attempt
