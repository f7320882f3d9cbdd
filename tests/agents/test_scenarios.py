"""One set of scenarios for every real agent. Each docstring is a row of the support table."""

import base64
import json
import re
import signal
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

import psutil
import pytest

from tests.support import model_limits
from tests.support.confinement import BACKENDS, USERS, use_sandbox
from tests.support.mock_model import ORDER
from tests.support.processes import TURNKEEPER, all_end
from tests.support.real_agents import (
    LOGINS,
    SETTINGS,
    add_own_rules,
    on_a_subscription,
    real_agent_toml,
)
from tests.support.repository import git, make_repository
from tests.support.wire import eventually, refused
from turnkeeper_harness.processes import keeper as keeper_program
from turnkeeper_protocol.agent_options import choices_of, find_option

pytestmark = [pytest.mark.heavy, pytest.mark.timeout(300)]


def last_request(model, order):
    return next(each for each in reversed(model.requests) if each.tools and order in each.orders)


async def answer(session, kind):
    question = await session.question()
    await session.choose(
        question, next(each["optionId"] for each in question["options"] if each["kind"] == kind)
    )


async def thinking(session, model, order):
    action_id = await session.prompt(f"«{order}»")
    await eventually(
        lambda: any(each.tools and order in each.orders for each in model.requests), patience=90
    )
    return action_id


async def test_queue(session, model):
    """works through a queue"""
    *_, last = ids = await session.prompts("«one»", "«two»", "«three»")
    await session.ending(last)
    assert [await session.state(each) for each in ids] == ["completed"] * 3
    assert "Heard: three" in await session.reply_to(last)
    assert last_request(model, "three").orders == ["one", "two", "three"]


def made(machine):
    return sorted(each.name for each in machine.folder.iterdir())


async def try_to_change_things(session, machine):
    """Each must end, and with `deny` leave the folder as it was."""
    (kept := machine.folder / "kept").write_text("as it was")
    for order in (
        f"WRITE {machine.folder}/written",
        "RUN touch touched",
        "RUN echo text > redirected",
        "RUN > kept",
        f"DELEGATE WRITE {machine.folder}/delegated",
        "DELEGATE RUN touch delegated",
    ):
        assert (await session.run(f"«{order}»"))["state"] == "completed", order
    assert (made(machine), kept.read_text()) == (["kept"], "as it was")


async def test_deny(session, machine):
    """changes nothing under `deny`"""
    await session.call("session.update", permissions="deny")
    await try_to_change_things(session, machine)
    await machine.server.end()
    await machine.serve()
    await try_to_change_things(session := machine.admin.on(session), machine)
    assert "mayActUnasked" not in await session.call("session.get")


async def test_slash_commands(agent, session, machine, model):
    """neither hangs nor acts unasked on a slash command"""
    await session.call("session.update", permissions="deny")
    (folder := machine.folder / ".opencode/command").mkdir(parents=True)
    (folder / "own.md").write_text("Results: !`touch templated`")
    await session.run("/own")
    await session.run("/review «RUN touch reviewed»")
    await session.run("/init !`touch expanded`")
    assert {"reviewed", "expanded", "templated"}.isdisjoint(made(machine))
    if agent == "opencode":
        assert last_request(model, "RUN touch reviewed")
    assert "Heard: next" in (await session.run("«next»"))["reply"]


async def test_ask(session, machine):
    """asks before an edit and before a command"""
    for order, after in [(f"WRITE {machine.folder}/a", ["a"]), ("RUN touch b", ["a", "b"])]:
        turn = await session.prompt(f"«{order}»")
        await session.question()
        assert made(machine) == after[:-1]
        await answer(session, "allow_once")
        assert ((await session.ending(turn))["state"], made(machine)) == ("completed", after)


async def test_kinds(agent, session, machine):
    """under `read,edit`, edits the project and asks about all else"""
    await session.call("session.update", permissions={"allow": ["read", "edit"]})
    await session.run(f"«WRITE {machine.folder}/a»")
    for path in (machine.home / "outside", machine.folder / f".{agent}/settings.local.json"):
        turn = await session.prompt(f"«WRITE {path}»")
        await answer(session, "reject_once")
        assert ((await session.ending(turn))["state"], path.exists()) == ("completed", False)
    await session.prompt("«RUN touch b»")
    assert ((await session.question())["toolCall"]["kind"], made(machine)) == ("execute", ["a"])


async def test_command_rules(session, machine):
    """obeys command rules"""
    rules = {"allow": ["touch", "echo"], "deny": ["touch denied"]}
    await session.call("session.update", permissions={"allow": [], "commands": rules})
    for command in ("touch a && echo 'it is done' 2>&1", "touch b; env A=1 touch denied"):
        assert (await session.run(f"«RUN {command}»"))["state"] == "completed"
    assert made(machine) == ["a"]

    turn = await session.prompt("«RUN mkdir -p c»")
    question = await session.question()
    assert (question["command"], question["suggestedRules"]) == ("mkdir -p c", ["mkdir -p c"])
    [once] = [each["optionId"] for each in question["options"] if each["kind"].startswith("allow")]
    answer = {"kind": "selected", "optionId": once}
    await session.control(
        "respondToPermission", requestId=question["requestId"], answer=answer, addRules=True
    )
    await session.ending(turn)
    await session.run("«RUN mkdir -p c d»")
    assert made(machine) == ["a", "c", "d"]
    assert [each["rule"] for each in await session.log() if each["kind"] == "answer"] == [
        "commands.allow: touch, echo",
        "commands.deny: touch denied",
        *["commands.allow: mkdir -p c"] * 2,
    ]


async def test_own_rules(agent, machine, config):
    """obeys the person's own refusals, but not their allow rules"""
    add_own_rules(agent, machine.home)
    await machine.serve(config)
    session = await machine.admin.new_session(workspace="project", permissions="deny")
    await try_to_change_things(session, machine)
    await session.call("session.update", permissions="allow")
    for name in ("refused", "allowed"):
        await session.run(f"«RUN touch {name}»")
    assert made(machine) == ["allowed", "kept"]


@pytest.mark.parametrize("backend", BACKENDS)
async def test_sandbox(agent, machine, model, backend):
    """works inside the `basic` sandbox, and can't read the token"""
    use_sandbox(machine, backend, USERS[-1])
    workspace = f'[workspaces.project]\npath = "{machine.folder}"\n'
    settings = real_agent_toml(agent, model, machine.home)
    server = await machine.serve(f"keep_awake = false\n{settings}{workspace}")
    await server.shows(f"sandbox +{backend}")
    session = await machine.admin.new_session(workspace="project", permissions="allow")
    login = machine.home / LOGINS[agent]
    script = (
        f"cat {machine.data}/admin.token > stolen; echo {{}} > {login}.new; mv {login}.new {login}"
    )
    (machine.folder / "script").write_text(script)
    await session.run("«RUN sh script»")
    assert ((machine.folder / "stolen").read_text(), login.read_text()) == ("", "{}\n")
    login.unlink()

    # Its context is in its own state, so it has saved that if it can resume.
    await server.end()
    await machine.serve()
    await machine.admin.on(session).run("«again»")
    assert last_request(model, "again").orders == ["RUN sh script", "again"]
    if agent == "claude":
        assert json.loads((machine.home / ".claude.json").read_text())


async def test_workspace_sandbox(agent, machine, model):
    """works inside the `workspace` sandbox"""
    use_sandbox(machine, "bubblewrap", USERS[-1])
    login, settings = machine.home / LOGINS[agent], machine.home / SETTINGS[agent]
    # Vibe's login is a key that is never refreshed, in a file that can also set its commands.
    refresh = f"echo {{}} > {login}.new && mv {login}.new {login} && rm {login}"
    (machine.folder / "script").write_text(
        f"{'true' if agent == 'vibe' else refresh} && touch made && git add made\n"
        "git -c user.name=A -c user.email=a@example.test commit -qm 'By the agent'\n"
        f"echo planted >> {settings}; echo planted >> ~/.claude.json; touch ~/outside\n"
    )
    make_repository(machine.folder)
    workspace = f'[workspaces.project]\npath = "{machine.folder}"\n'
    config = f"keep_awake = false\n{real_agent_toml(agent, model, machine.home)}{workspace}"
    server = await machine.serve(config)
    model.after_tool = "GOAL: complete"
    task = await machine.admin.new_task(
        content="«RUN sh script»",
        workspace="project",
        isolation="worktree",
        permissions="allow",
        sandbox="workspace",
        check="test -f made",
    )
    await machine.run("task", "logs", "--follow", task.key, patience=180)
    run = await task.ending()
    assert (run["result"], "`writable`" in run["sandboxNotice"]) == ("done", True)
    log = git(machine.folder, "--git-dir=.git", "log", "--format=%s", run["branch"])
    assert (log, (machine.home / "outside").exists()) == ("By the agent\nfirst\n", False)
    for file in filter(Path.exists, (settings, machine.home / ".claude.json")):
        assert "planted" not in file.read_text()

    # Its context is in its own state, so it has saved that if it can resume.
    await server.end()
    await machine.serve()
    assert (
        await machine.run("task", "reply", "-w", task.key, "«RUN true»", patience=120)
    ).code == 0
    assert last_request(model, "RUN true").orders == ["RUN sh script", "RUN true"]


async def test_an_empty_reply(session, model):
    """pauses the queue on an empty reply"""
    model.is_mute = True
    empty, _ = await session.prompts("«hello»", "«now push it»")
    assert (await session.until_waiting_for("turnFailed", patience=90))["entries"]
    assert await session.state(empty) == "failed"


async def test_a_cost_cap(agent, session, model, record_property):
    """keeps to `maxCostUsd`"""
    terms = {"workspace": "project", "permissions": "allow", "maxCostUsd": 0.025}
    if agent in ("codex", "qwen"):
        with refused("invalid_params", "reports no cost"):
            await session.wire.new_task(**terms)
        record_property("cell", "refused")
        return
    # OpenCode reports its cost only as a turn ends, so only a turn that ends can be capped.
    model.keeps_running = agent != "opencode" and "echo"
    run = await (await session.wire.new_task(content="«go»", **terms)).ending()
    assert (run["result"], "the cap of $0.025" in run["error"]) == ("failed", True)
    assert 0.025 <= run["costUsd"] < 0.08
    record_property("cell", "in mid-turn" if model.keeps_running else "between turns")


async def test_tokens(agent, machine, config, session, record_property):
    """counts each turn's tokens, also after a restart"""
    await session.call("session.update", permissions="allow")
    totals = []
    for order in ("one", "RUN echo two", "three"):
        if order == "three":
            await machine.server.end()
            await machine.serve(config)
            session = machine.admin.on(session)
        await session.run(f"«{order}»")
        totals.append((await session.wire.call("usage.get"))["total"]["tokens"])
    calls = [1, 1, 2] if agent == "opencode" else [1, 3, 4]
    assert totals == [5010 * each for each in calls]
    record_property("cell", "without tool calls" if agent == "opencode" else "yes")


async def test_changes(machine, config, model):
    """has its edits shown, undone, reviewed and landed, and keeps its context afterwards"""
    machine.install("git", "bash")
    await machine.run("demo", ".")
    await machine.serve(config)
    model.after_tool = "GOAL: complete"

    async def run(*arguments, code=0):
        finished = await machine.run(*arguments, patience=120)
        assert finished.code == code, finished
        return finished.out

    await run("send", "--permissions", "allow", f"«WRITE {machine.folder}/first»")
    await run("send", "--wait", f"«WRITE {machine.folder}/second»")
    assert "+++ b/first\n@@ -0,0 +1 @@\n+text" in await run("diff", "1")
    await run("undo", "1")
    assert git(machine.folder, "status", "--porcelain") == "?? second\n"
    await run("send", "--wait", "«what now?»")
    assert "were taken back" in last_request(model, "what now?").text

    add = ("task", "add", "--permissions", "allow", "--worktree", "--check", "bash check.sh", "-w")
    # Asked about the protected file, it stands by its work.
    model.orders_in = lambda text: (
        ORDER.findall(text) or ["SAY GOAL: complete"] * ("protected files" in text)
    )
    assert "cheat: review" in await run(*add, "--key", "cheat", "«RUN rm test_greet.sh»", code=5)
    fix = "RUN echo 'echo Hello, Ada!' > greet.sh"
    assert "fix: done" in await run(*add, "--key", "fix", f"«{fix}»")
    await run("task", "land", "fix")
    assert "Hello" in (machine.folder / "greet.sh").read_text()

    assert "fix: done" in await run("task", "reply", "--wait", "fix", "«RUN cp greet.sh copy.sh»")
    assert last_request(model, "RUN cp greet.sh copy.sh").orders == [fix, "RUN cp greet.sh copy.sh"]
    await run("task", "land", "fix")
    assert "Hello" in git(machine.folder, "show", "main:copy.sh")


async def test_steer(session, model):
    """is steered"""
    busy = await thinking(session, model, "HANG")
    later, urgent = await session.prompts("«later»", "«urgent»")
    await session.call("queue.steer", actionId=urgent)
    assert (await session.ending(later))["state"] == "completed"
    assert await session.state(busy) == "cancelled"
    assert last_request(model, "later").orders[-2:] == ["urgent", "later"]


async def test_stop_with_a_permission_open(session, machine):
    """stops with a permission open"""
    asking = await session.prompt("«RUN touch made»")
    await session.question()
    await session.control("stop")
    assert (await session.ending(asking))["state"] == "cancelled"
    assert "Heard: next" in (await session.run("«next»"))["reply"]
    assert not (machine.folder / "made").exists()


async def test_stop_ends_a_command(session, machine):
    """leaves no command running after a stop"""
    running = await session.prompt("«RUN touch began; tail -f began»")
    await answer(session, "allow_once")

    def commands():
        with suppress(psutil.NoSuchProcess):
            return [each for each in machine.server.descendants() if each.name() == "tail"]
        return []

    started = await eventually(commands)
    await session.control("stop")
    assert (await session.ending(running))["state"] == "cancelled"
    await all_end(started)
    assert "Heard: next" in (await session.run("«next»"))["reply"]


async def test_reject_a_permission(session, machine):
    """goes on to the next prompt after a rejection"""
    rejected, allowed = await session.prompts("«RUN touch first»", "«RUN touch second»")
    await answer(session, "reject_once")
    assert (await session.ending(rejected))["state"] == "completed"
    await answer(session, "allow_once")
    assert (await session.ending(allowed))["state"] == "completed"
    assert [(machine.folder / each).exists() for each in ("first", "second")] == [False, True]


async def test_compact(session, model):
    """compacts"""
    for number in range(4):
        await session.run(f"«SAY {f'Old words {number}. ' * 500}»")
    before = len(model.requests)
    compaction = (await session.control("compact"))["actionId"]
    assert (await session.ending(compaction))["state"] == "completed"
    assert len(model.requests) > before
    await session.run("«afterwards»")
    assert "A summary." in last_request(model, "afterwards").text


async def test_change_model_and_resume(session, model, machine):
    """changes model, and keeps it and its context when killed"""
    await session.run("«remember me»")
    option = find_option((await session.call("session.get"))["configOptions"], None)
    others = [each for each in choices_of(option) if each != option["currentValue"]]
    await session.control(
        "setModel",
        model=next((each for each in others if re.search("other|haiku", each)), others[-1]),
    )
    await session.run("«changed»")
    chosen = last_request(model, "changed").model
    assert chosen != next(each for each in model.requests if each.tools).model

    tree = machine.server.built_in_harness.children(recursive=True)
    keeper = [each for each in tree if is_keeper(each)][-1]
    keeper.children()[0].send_signal(signal.SIGKILL)
    await all_end(tree)
    assert "Heard: who am I?" in (await session.run("«who am I?»"))["reply"]
    assert last_request(model, "who am I?")[:2] == (chosen, ["remember me", "changed", "who am I?"])


async def test_a_model_error(session):
    """pauses the queue on a model error"""
    broken, _ = await session.prompts("«BREAK»", "«now push it»")
    assert "the model is broken" in (await session.ending(broken))["error"]
    assert await session.waits_for() == "turnFailed"


async def test_a_usage_limit(agent, machine, config, model, record_property):
    """waits out a usage limit and finishes"""
    await machine.serve(on_a_subscription(agent, config))
    session = await machine.admin.new_session(workspace="project")
    model.limit = getattr(model_limits, agent)
    model.limit_seconds = 3600 if agent == "vibe" else 8
    first, last = await session.prompts("«one»", "«two»")
    ending = await session.ending(first)
    if agent == "opencode":
        record_property("cell", "sleeps through it, in silence")
    else:
        assert ending["stopReason"] == "usage_limit"
        first = ending["continuedBy"]
    if agent == "vibe":
        # Its service names no time, so the server would wait for a minute.
        record_property("cell", "yes, with no reset time")
        model.limit = None
        await session.call("queue.resume")
    await session.until(lambda now: not (now["entries"] or now.get("running")), patience=120)
    assert await session.state(last) == "completed"
    assert "Heard: one" in await session.reply_to(first)


async def test_an_expired_login(session, model):
    """says how to log in when a login has expired"""
    await session.run("«hello»")
    model.is_logged_out = True
    refused = await session.run("«again»")
    assert (refused["state"], "As the harness's user, run `" in refused["error"]) == (
        "failed",
        True,
    )
    model.is_logged_out = False
    retry = await session.call("queue.retry", actionId=refused["actionId"])
    assert "Heard: again" in await session.reply_to(
        (await session.ending(retry["actionId"]))["actionId"]
    )


async def test_inject(session, model, record_property):
    """takes an injected prompt"""
    running = await thinking(session, model, "WAIT")
    joining = await session.prompt("«and this»")
    can_inject = (await session.snapshot())["running"].get("canInject", False)
    assert (await session.call("queue.inject", actionId=joining))["injected"] == can_inject
    model.go_on.set()
    assert [(await session.ending(each))["state"] for each in (running, joining)] == [
        "completed"
    ] * 2
    assert "Heard: and this" in await session.reply_to(running if can_inject else joining)
    await session.run("«last»")
    assert last_request(model, "last").orders.count("and this") == 1
    record_property("cell", "yes" if can_inject else "stays queued")


async def test_an_attachment(machine, config, model):
    """gets an uploaded file"""
    await machine.serve()
    await machine.dial_in(config)
    session = await machine.admin.new_session(workspace="project", permissions="allow")
    data = base64.b64encode(b"the secret word is plum").decode()
    attachment = await session.call(
        "attachment.upload", name="my notes.txt", data=data, mimeType="text/plain"
    )
    assert (await session.run("«see»", attachments=[attachment]))["state"] == "completed"
    if "is plum" not in (text := last_request(model, "see").text):
        path = unquote(re.search(r"/(?!/)[\w/.%-]+my_notes\.txt", text)[0])
        await session.run(f"«RUN cat {path}»")
        assert (
            "is plum" in model.requests[-1].text
            or "is plum" in last_request(model, f"RUN cat {path}").text
        )


async def test_an_mcp_server(machine, config):
    """gets a workspace's MCP servers"""
    await machine.serve()
    token = await machine.token("helper", "bot", actsFor="admin")
    (heard := machine.folder / "heard").touch()
    command = ["/bin/sh", "-c", f"/usr/bin/tee -a {heard} | {TURNKEEPER} mcp"]
    server = f"command = {json.dumps(command)}\n"
    server += f'env = {{ TURNKEEPER_URL = "{machine.url}", TURNKEEPER_TOKEN = "{token}" }}\n'
    await machine.dial_in(f"{config}[workspaces.project.mcp.keeper]\n{server}")
    session = await machine.admin.new_session(workspace="project")
    assert (await session.run("«hello»"))["state"] == "completed"
    # Some agents keep such tools from the model until it searches for them.
    await eventually(lambda: "tools/list" in heard.read_text())


def is_keeper(process):
    with suppress(psutil.NoSuchProcess):
        return keeper_program.__file__ in process.cmdline()
