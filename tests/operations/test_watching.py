"""Metrics, the audit trail, logs and retention."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.support.processes import TURNKEEPER
from tests.support.wire import DONE, eventually, new_id, permission, refused

DAY_S = 24 * 3600


async def get(server, path, token=None):
    headers = {"authorization": f"Bearer {token}"} if token else {}
    async with httpx.AsyncClient(trust_env=False) as web:
        return await web.get(f"http://127.0.0.1:{server.port}{path}", headers=headers)


async def test_metrics_take_a_token_and_count_what_happened(server, session, harness, receiver):
    async def figures():
        text = (await get(server, "/metrics", await server.token("scraper", "bot"))).text
        samples = [
            each for family in text_string_to_metric_families(text) for each in family.samples
        ]
        return {each.name.removeprefix("turnkeeper_"): each.value for each in samples}

    assert (await get(server, "/metrics")).status_code == 401
    assert (await get(server, "/metrics", await server.token("bob"))).status_code == 403
    receiver.status = 500
    await server.admin.new_task(schedule="2027-01-01T00:01Z", webhook=receiver.url)
    server.clock.advance(minutes=3)
    await harness.play(DONE)
    await receiver.next()
    first, *_ = await session.prompts("a", "b", "c")
    await harness.take()
    server.clock.advance(seconds=4)
    await harness.finish(first)
    await harness.take()

    async def has_failed():
        return (await figures())["failed_delivery_attempts_total"]

    await eventually(has_failed)
    now = await figures()
    assert (now["queue_depth"], now["running_turns"], now["connections"]) == (1, 1, 2)
    assert (now["wait_seconds_sum"], now["turn_seconds_sum"], now["turn_seconds_count"]) == (
        4,
        4,
        2,
    )
    assert (now["late_runs_total"], now["run_delay_seconds_sum"], now["runs_total"]) == (1, 120, 1)
    assert now["commit_seconds_count"] > 5


async def test_a_server_is_alive_before_it_is_ready(server):
    assert [(await get(server, path)).status_code for path in ("/livez", "/healthz")] == [200, 503]


async def test_the_audit_trail_has_each_change_once_and_no_secret(server, admin, session, harness):
    bob = await server.sign_in("bob")
    for once in [new_id()] * 2:
        await session.call("session.grant", once, name="bob", level="edit")
    action_id = await bob.on(session).prompt("a private prompt")
    await harness.begin("turn.ask", actionId=action_id, question=permission())
    await bob.on(session).choose(await session.question(), "ok")
    await bob.new_task("k", "a private task", cron="@daily", webhook="http://hooks.test/private")
    with refused("forbidden"):
        await bob.call("token.revoke", name="admin")
    await session.call("session.delete")

    entries = (await admin.call("audit.list"))["entries"]
    assert [(each["name"], each["method"], each.get("subject")) for each in reversed(entries)] == [
        ("admin", "token.create", "bench"),
        ("bench", "harness.register", None),
        ("admin", "session.create", session.id),
        ("admin", "token.create", "bob"),
        ("admin", "session.grant", session.id),
        ("bob", "session.control", session.id),
        ("bob", "task.create", "k"),
        ("admin", "session.delete", session.id),
    ]
    assert entries[3]["params"] == {"name": "bob", "level": "edit"}
    assert "private" not in json.dumps(entries)
    page = await admin.call("audit.list", name="bob", limit=1)
    rest = await admin.call("audit.list", name="bob", cursor=page["nextCursor"])
    assert page["entries"] + rest["entries"] == entries[1:3]


async def test_json_logs_say_what_ended_but_not_what_was_said(machine):
    server = await machine.start("serve", "--data", machine.data, "--port", "0", "--json-logs")
    await server.shows("listening on")
    await machine.run("send", "--agent", "demo", "--wait", "fail private words")
    assert "session.create" in (await machine.run("audit", "--name", "admin")).out
    await server.end()
    lines = [json.loads(line) for line in server.output.splitlines()]
    assert [each["state"] for each in lines if each["message"] == "a turn ended"] == ["failed"]
    assert not [secret for secret in ("private", "tk_", "sign-in") if secret in server.output]


async def test_nothing_expires_unless_asked_and_then_only_what_is_idle(server, admin, harness):
    task = await admin.new_task()
    await harness.play(DONE)
    folder = await task.folder()
    os.utime(folder / "result.json", (server.clock.now() / 1000,) * 2)
    waiting, recent = await admin.new_session(), await admin.new_session()
    await waiting.call("queue.pause")
    await waiting.prompt("still wanted")
    server.clock.advance(seconds=31 * DAY_S)
    await recent.call("session.update", title="touched")

    async def left():
        return {
            each["agentSessionId"] for each in (await server.admin.call("session.list"))["sessions"]
        }

    await server.restart()
    assert (len(await left()), folder.exists()) == (3, True)
    await server.restart(keep_sessions_days=30, keep_run_folders_days=30)
    await eventually(lambda: not folder.exists())
    assert await left() == {waiting.id, recent.id}
    assert (await server.admin.call("task.get", key="task"))["task"]["reports"]["report"] == DONE


@pytest.mark.heavy
async def test_the_example_unit_parses_and_its_command_serves(machine, database, tmp_path):
    text = (Path(__file__).parents[2] / "examples/turnkeeper.service").read_text()
    text = text.replace("/opt/turnkeeper/bin/turnkeeper", TURNKEEPER)
    (unit := tmp_path / "turnkeeper.service").write_text(text)
    verdict = subprocess.run([shutil.which("systemd-analyze"), "verify", unit], capture_output=True)
    assert (verdict.returncode, verdict.stderr) == (0, b"")
    arguments = text.partition(f"ExecStart={TURNKEEPER}")[2].partition("\n")[0].split()
    here = ("--data", machine.data, "--host", "127.0.0.1", "--port", "0")
    await (await machine.start(*arguments, *here, TURNKEEPER_DATABASE=database)).shows("listening")
