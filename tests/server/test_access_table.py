"""Every method, called by every kind of caller. A method that isn't in `CASES` fails the test."""

import asyncio
from functools import partial

import pytest

from tests.support.bots import serving_turns
from tests.support.jobs import DONE, OFFER, changed, do_every_job
from tests.support.wire import HarnessOnWire, Refused, chunk, new_id, permission
from turnkeeper_client import Bot
from turnkeeper_protocol.methods import METHODS

ADMINS = {"admin"}
OWNERS = ADMINS | {"owner", "owner's bot"}
EDITORS = OWNERS | {"editor", "editor's bot", "bot with edit", "bound harness"}
VIEWERS = EDITORS | {"viewer"}
HARNESSES = {"bound harness", "other harness"}
SIGNED_IN = VIEWERS | HARNESSES | {"stranger", "admin's bot"}
CLIENTS = SIGNED_IN - HARNESSES
PEOPLE = {"admin", "owner", "editor", "viewer", "stranger"}
BOUND = {"bound harness"}
IN_PERSON = {"admin", "owner"}
PEOPLE_WITH_EDIT = IN_PERSON | {"editor"}
TASK_EDITORS = EDITORS - HARNESSES
TASK_VIEWERS = VIEWERS - HARNESSES
GRANTS = [("editor", "edit"), ("bot with edit", "edit"), ("viewer", "view")]

# Who may call it, and its params. A value in angle brackets is filled in from the scene.
IN_SESSION = {"agentSessionId": "<session>"}
ON_ENTRY = IN_SESSION | {"actionId": "<queued>"}
IN_REVIEW = {"agentSessionId": "<session in review>"}
ON_TASK = {"key": "<task>"}
CASES = {
    "hello": (SIGNED_IN, {}),
    "rpc.discover": (SIGNED_IN, {}),
    "options.get": (CLIENTS, {}),
    "harness.check": (CLIENTS, {"harness": "checked harness"}),
    "workspace.add": (ADMINS, {"path": "<folder>"}),
    "workspace.remove": (ADMINS, {"id": "<added workspace>"}),
    "prune.plan": (ADMINS, {}),
    "prune.apply": (ADMINS, {"before": "2000-01-01T00:00:00Z", "items": []}),
    "token.create": (ADMINS, {"name": "new", "role": "admin"}),
    "token.list": (ADMINS, {}),
    "token.revoke": (ADMINS, {"name": "spare"}),
    "token.reinstate": (ADMINS, {"all": True}),
    "token.discard": (SIGNED_IN, {"token": "tk_unknown"}),
    "signin.create": (PEOPLE, {}),
    "signin.redeem": (SIGNED_IN | {"nobody"}, {"code": "<code>"}),
    "audit.list": (ADMINS, {}),
    "session.create": (CLIENTS, {"harness": "bound harness"}),
    "session.list": (SIGNED_IN, {}),
    "session.search": (SIGNED_IN, {"query": "a"}),
    "session.watch": (SIGNED_IN, {}),
    "session.get": (VIEWERS, IN_SESSION),
    "session.update": (EDITORS, IN_SESSION | {"title": "new"}),
    "session.grant": (OWNERS, IN_SESSION | {"name": "spare", "level": "edit"}),
    "session.delete": (OWNERS, IN_SESSION),
    "session.deleteMany": (CLIENTS, {"agentSessionIds": []}),
    "session.control": (EDITORS, IN_SESSION | {"type": "prompt", "prompt": "hi"}),
    "session.prepare": (EDITORS, IN_SESSION),
    "session.subscribe": (VIEWERS, IN_SESSION),
    "session.unsubscribe": (SIGNED_IN, IN_SESSION),
    "session.log": (VIEWERS, IN_SESSION),
    "session.messages": (VIEWERS, IN_SESSION),
    "queue.get": (VIEWERS, IN_SESSION),
    "queue.edit": (EDITORS, ON_ENTRY | {"prompt": "new"}),
    "queue.remove": (EDITORS, ON_ENTRY),
    "queue.steer": (EDITORS, ON_ENTRY),
    "queue.inject": (EDITORS, ON_ENTRY),
    "attachment.upload": (EDITORS, IN_SESSION | {"name": "a", "data": ""}),
    "attachment.get": (VIEWERS, IN_SESSION | {"uri": "<file>"}),
    "queue.hold": (EDITORS, ON_ENTRY),
    "queue.release": (EDITORS, ON_ENTRY),
    "quota.list": (CLIENTS, {}),
    "queue.move": (EDITORS, ON_ENTRY),
    "queue.retry": (EDITORS, IN_SESSION | {"actionId": "<failed>"}),
    "queue.pause": (EDITORS, IN_SESSION),
    "queue.resume": (EDITORS, IN_SESSION),
    "queue.clear": (EDITORS, IN_SESSION),
    "action.get": (VIEWERS, ON_ENTRY),
    "action.wait": (VIEWERS, IN_SESSION | {"actionId": "<failed>"}),
    "action.seen": (EDITORS, IN_SESSION | {"actionId": "<failed>"}),
    "action.list": (VIEWERS, IN_SESSION),
    "changes.get": (VIEWERS, IN_REVIEW),
    "changes.undo": (EDITORS, IN_REVIEW | {"actionId": "<round>"}),
    "changes.land": (IN_PERSON, IN_REVIEW),
    "changes.publish": (IN_PERSON, IN_REVIEW),
    "changes.discard": (IN_PERSON, IN_REVIEW),
    "task.reply": (PEOPLE_WITH_EDIT, {"key": "<task in review>", "prompt": "Why?"}),
    "task.accept": (IN_PERSON, {"key": "<task in review>"}),
    "task.create": (
        CLIENTS,
        {"key": "<new key>", "content": "x", "harness": "bound harness", "cron": "@yearly"},
    ),
    "task.list": (CLIENTS, {}),
    "task.subscribe": (CLIENTS, {}),
    "task.get": (TASK_VIEWERS, ON_TASK),
    "task.wait": (TASK_VIEWERS, ON_TASK | {"timeoutMs": 0}),
    "task.runs": (TASK_VIEWERS, ON_TASK),
    "task.grant": (OWNERS, ON_TASK | {"name": "spare", "level": "view"}),
    "task.update": (OWNERS, ON_TASK | {"priority": 1}),
    "task.stop": (TASK_EDITORS, ON_TASK),
    "task.rerun": (TASK_EDITORS, ON_TASK),
    "task.pause": (TASK_EDITORS, ON_TASK),
    "task.resume": (TASK_EDITORS, ON_TASK),
    "task.archive": (OWNERS, ON_TASK),
    "task.restore": (OWNERS, {"key": "<archived task>"}),
    "task.delete": (OWNERS, ON_TASK),
    "schedule.preview": (CLIENTS, {"cron": "@daily"}),
    "config.get": (CLIENTS, {}),
    "config.set": (ADMINS, {"priority": 1}),
    "digest.get": (CLIENTS, {}),
    "usage.get": (CLIENTS, {}),
    "digest.dismiss": ({"admin", "owner"}, {"id": "<task item>"}),
    "events.ticket": (CLIENTS, {}),
    "inbox.scan": (ADMINS, {}),
    "inbox.get": (ADMINS, {}),
    "webhook.secret": (PEOPLE | {"bot with edit"}, {}),
    "webhook.rotate": (PEOPLE | {"bot with edit"}, {}),
    "webhook.deliveries": (CLIENTS, {}),
    "notify.add": (PEOPLE, {"url": "<receiver>"}),
    "notify.list": (PEOPLE, {}),
    "notify.remove": ({"owner"}, {"id": "<target>"}),
    "notify.test": ({"owner"}, {"id": "<target>"}),
    "harness.register": (
        HARNESSES,
        {"instanceId": "one", "capacity": 99, "agents": [{"id": "fake"}], "users": ["*"]},
    ),
    "turn.update": (BOUND, {"actionId": "<running>", "seq": 1, "updates": [{}]}),
    "turn.ask": (BOUND, {"actionId": "<running>", "question": permission("read")}),
    "turn.finish": (BOUND, {"actionId": "<running>", "stopReason": "end_turn"}),
    "turn.changes": (BOUND, {"actionId": "<failed>", "changes": changed("a")}),
    "agent.report": (BOUND, IN_SESSION | {"resumeId": "x"}),
    "agent.update": (BOUND, IN_SESSION | {"updates": [{}]}),
}

CANCELLED = {"kind": "cancelled"}
# Calls whose access depends on what they ask for.
SPECIAL_CASES = [
    ("session.control", EDITORS, {"type": "compact"}),
    ("session.control", EDITORS, {"type": "stop"}),
    ("session.control", EDITORS, {"type": "setModel", "model": "m"}),
    ("session.control", IN_PERSON, {"type": "setConfigOption", "configId": "c", "value": True}),
    (
        "session.control",
        PEOPLE_WITH_EDIT,
        {"type": "respondToPermission", "requestId": "<permission>", "answer": CANCELLED},
    ),
    (
        "session.control",
        PEOPLE_WITH_EDIT,
        {"type": "respondElicitation", "requestId": "<form>", "action": "accept"},
    ),
    (
        "session.control",
        IN_PERSON,
        {"type": "respondToPermission", "requestId": "<permission>", "addRules": True}
        | {"answer": {"kind": "selected", "optionId": "ok"}},
    ),
    ("session.update", IN_PERSON, {"permissions": {"allow": [], "commands": {"allow": ["ls"]}}}),
    ("session.update", EDITORS, {"permissions": {"allow": [], "commands": {"deny": ["rm"]}}}),
    ("session.update", IN_PERSON, {"permissions": "allow"}),
    ("session.update", IN_PERSON, {"permissions": {"allow": ["execute"]}}),
    ("session.update", EDITORS, {"permissions": "deny"}),
    ("session.update", IN_PERSON, {"mcpServers": []}),
]


class Idler(Bot):
    async def run(self, turn):
        return "end_turn"


@pytest.fixture
async def callers(server):
    await server.built_in_harness()
    callers = {"nobody": await server.connect(), "admin": server.admin}
    for name in ("owner", "editor", "viewer", "stranger", "spare"):
        callers[name] = await server.sign_in(name)
    for person in ("owner", "editor", "admin"):
        callers[f"{person}'s bot"] = await server.sign_in(f"{person}'s bot", "bot", actsFor=person)
    callers["bot with edit"] = await server.sign_in("bot with edit", "bot")
    for name in HARNESSES:
        callers[name] = await server.harness(name, capacity=99, **OFFER)
    obliging = asyncio.create_task(do_every_job(callers["bound harness"]))
    del callers["spare"]
    assert callers.keys() == SIGNED_IN | {"nobody"}
    token = await server.token("checked harness", "harness")
    async with serving_turns(Idler(["idle"], users=["*"]), server.url, token):
        yield callers
    obliging.cancel()


async def set_scene(callers, folder):
    harness: HarnessOnWire = callers["bound harness"]
    session = await callers["owner"].new_session(
        harness="bound harness", permissions={"allow": ["read"]}
    )
    await share(session)
    await harness.finish(failed := await session.prompt("fails"), error="boom")
    running, queued = await session.prompts("running", "queued")
    asked = permission() | {"command": "make test"}
    form = {"kind": "elicitation", "requestId": new_id(), "message": "?"}
    for question in (asked, form):
        await harness.begin("turn.ask", actionId=running, question=question)
    await harness.barrier()
    tasks = [
        await callers["owner"].new_task(new_id(), harness="bound harness", cron="@yearly")
        for _ in "ab"
    ]
    await tasks[1].do("archive")
    for task in tasks:
        for name, level in GRANTS:
            await task.do("grant", name=name, level=level)
    return session, {
        "<task>": tasks[0].key,
        "<task item>": f"task:{tasks[0].key}",
        "<archived task>": tasks[1].key,
        "<new key>": new_id(),
        "<session>": session.id,
        "<failed>": failed,
        "<running>": running,
        "<queued>": queued,
        "<permission>": asked["requestId"],
        "<form>": form["requestId"],
        "<file>": (await session.call("attachment.upload", name="a", data=""))["uri"],
        "<folder>": str(folder),
        "<code>": (await callers["owner"].call("signin.create"))["code"],
    }


async def set_review_scene(callers, _):
    harness = callers["bound harness"]
    terms = {"isolation": "worktree", "workspace": "repo", "check": "test", "maxGoalRounds": 1}
    await callers["admin"].call("config.set", maxConcurrent=99)
    task = await callers["owner"].new_task(new_id(), harness="bound harness", **terms)
    session = await task.session()
    round_id = (await session.until(lambda now: "running" in now))["running"]["actionId"]
    await harness.call("turn.update", actionId=round_id, seq=1, updates=[chunk(DONE)])
    await harness.finish(round_id, stopReason="end_turn", changes=changed("test_a.py"))
    assert (await task.ending())["result"] == "review"
    await share(session)
    return session, {
        "<session in review>": session.id,
        "<round>": round_id,
        "<task in review>": task.key,
    }


async def set_notify_scene(receiver, callers, _):
    url = f"ntfy://127.0.0.1:{receiver.port}/topic"
    target = await callers["owner"].call("notify.add", url=url)
    session = await callers["owner"].new_session(harness="bound harness")
    return session, {"<receiver>": url, "<target>": target["id"]}


async def set_workspace_scene(callers, folder):
    added = await callers["admin"].call("workspace.add", path=str(folder))
    session = await callers["owner"].new_session(harness="bound harness")
    return session, {"<added workspace>": added["id"]}


async def share(session):
    for name, level in GRANTS:
        await session.call("session.grant", name=name, level=level)


async def check(callers, folder, method, allowed, params, set_up=set_scene):
    in_review = "in review>" in str(params)
    set_up = set_review_scene if in_review else set_up
    session, scene = await set_up(callers, folder)
    for name, caller in callers.items():
        before = await session.call("session.get")
        filled = {key: scene.get(str(value), value) for key, value in params.items()}
        try:
            await caller.call(method, **filled)
            outcome = "allowed"
        except Refused as refusal:
            outcome = refusal.data["reason"]
            assert await session.call("session.get") == before
        refusal = "unauthenticated" if name == "nobody" else "forbidden"
        if name in CLIENTS - VIEWERS and params.get("key") in ("<task>", "<archived task>"):
            refusal = "not_found"
        if name in PEOPLE - VIEWERS and method == "digest.dismiss":
            refusal = "not_found"
        if name in PEOPLE - VIEWERS and method == "task.reply":
            refusal = "not_found"
        if name in PEOPLE and method in ("task.accept", "notify.remove", "notify.test"):
            refusal = "not_found"
        assert outcome == ("allowed" if name in allowed else refusal), name
        if outcome == "allowed" and METHODS[method].effect.name != "READS":
            session, scene = await set_up(callers, folder)


@pytest.mark.parametrize("method", METHODS)
async def test_method(callers, tmp_path, receiver, method):
    set_up = partial(set_notify_scene, receiver) if method.startswith("notify.") else set_scene
    set_up = set_workspace_scene if method == "workspace.remove" else set_up
    await check(callers, tmp_path, method, *CASES[method], set_up)


@pytest.mark.parametrize(("method", "allowed", "params"), SPECIAL_CASES)
async def test_special_case(callers, tmp_path, method, allowed, params):
    await check(callers, tmp_path, method, allowed, IN_SESSION | params)


async def test_only_a_person_creates_a_session_looser_than_its_default(callers, tmp_path):
    params = {"harness": "bound harness", "permissions": "allow"}
    await check(callers, tmp_path, "session.create", PEOPLE, params)


@pytest.mark.parametrize(
    "privilege",
    [
        {"permissions": "allow"},
        {"permissions": {"allow": [], "commands": {"allow": ["make"]}}},
        {"check": "true"},
        {"precheck": "true"},
        {"protect": []},
        {"land": "manual"},
    ],
)
async def test_only_a_person_gives_a_task_a_privilege(callers, tmp_path, privilege):
    await check(callers, tmp_path, "task.create", PEOPLE, CASES["task.create"][1] | privilege)
    await check(callers, tmp_path, "task.update", IN_PERSON, ON_TASK | privilege)


async def test_only_a_person_gives_edit_access_to_a_task(callers, tmp_path):
    params = ON_TASK | {"name": "spare", "level": "edit"}
    await check(callers, tmp_path, "task.grant", IN_PERSON, params)


async def test_the_global_secret_is_for_admins(callers, tmp_path):
    await check(callers, tmp_path, "webhook.secret", ADMINS, {"scope": "global"})
