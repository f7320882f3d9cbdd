"""The kit passes our server, fails a faulty one, and says how it came to that."""

import asyncio
import os
import signal
from xml.etree import ElementTree

import pytest
from msgspec.structs import replace

from tests.conformance.faulty_proxy import FAULTS, faulty_proxy, lacking, on, setting
from tests.support.postgres import free_port
from tests.support.wire import eventually
from turnkeeper_conformance.case import Case, Step, load_cases
from turnkeeper_conformance.profiles import profiles_of
from turnkeeper_conformance.run import run_cases
from turnkeeper_conformance.target import Target

pytestmark = pytest.mark.heavy

# A node on PostgreSQL has no harness of its own without this.
BUILT_IN = ("--harness-name", "local")


@pytest.fixture(scope="module")
def cases():
    return {case.id: case for case in load_cases()}


def only(cases):
    return [word for case in cases for word in ("--only", case.id)]


async def passes(machine, *options):
    kit = await machine.start("conformance", *options)
    assert await kit.process.wait() == 0, kit.output
    return kit.output


@pytest.fixture
async def restart(machine):
    """A command that has the server killed with SIGKILL, and returns once another is up."""
    asked, done = machine.root / "asked", machine.root / "done"
    os.mkfifo(done)
    before_start = []

    async def serve_again():
        while True:
            while not asked.exists():
                await asyncio.sleep(0.005)
            assert await machine.server.end(signal.SIGKILL) == -signal.SIGKILL
            asked.unlink()
            for each in before_start:
                each()
            await machine.serve(options=BUILT_IN)
            done.write_text("\n")

    serving = asyncio.create_task(serve_again())
    yield f": > {asked}; read _ < {done}", before_start
    serving.cancel()


@pytest.mark.timeout(600)
async def test_our_server_passes_and_nothing_else_is_touched(machine, cases, tmp_path):
    await machine.serve()
    admin = machine.admin
    bystander = await admin.new_session(agentPreset="demo")
    await admin.new_task(agentPreset="demo", cron="@yearly")

    async def everything():
        tokens = (await admin.call("token.list", limit=1000))["tokens"]
        lists = [
            await admin.call(method) for method in ("session.list", "options.get", "config.get")
        ]
        return (
            [each for each in tokens if each["tokens"]],
            lists,
            (await admin.call("task.list", archived=True))["tasks"],
            await bystander.log(),
        )

    before = await everything()
    await passes(machine, "--url", machine.url, "--junit", tmp_path / "junit.xml")
    assert await everything() == before
    suite = ElementTree.parse(tmp_path / "junit.xml").find("testsuite")
    optional = [c for c in cases.values() if c.slow or c.disposable or c.restarts or c.listens]
    assert (len(suite), suite.get("failures")) == (len(cases), "0")
    assert suite.get("skipped") == str(len(optional))
    refused = await machine.run("conformance", TURNKEEPER_TOKEN=await machine.token("alice"))
    assert (refused.code, "admin" in refused.err) == (1, True)


@pytest.mark.timeout(600)
async def test_the_slow_cases_pass_too(machine, cases):
    await machine.serve()
    slow = [case for case in cases.values() if case.slow]
    assert f"{len(slow)} passed, 0 failed, 0" in await passes(machine, "--slow", *only(slow))


@pytest.mark.timeout(600)
@pytest.mark.parametrize("store", ["sqlite", "postgres"])
async def test_so_do_those_that_kill_listen_or_change_settings(
    machine, cases, restart, store, request
):
    if store == "postgres":
        machine.env["TURNKEEPER_DATABASE"] = request.getfixturevalue("database")
    address = f"127.0.0.1:{free_port()}"
    await machine.serve(f'webhook_allowed_hosts = ["{address}"]', options=BUILT_IN)
    chosen = [case for case in cases.values() if case.disposable or case.restarts or case.listens]
    options = ("--restart", restart[0], "--listen", address, "--disposable")
    assert f"{len(chosen)} passed, 0 failed, 0" in await passes(machine, *options, *only(chosen))


async def test_a_webhook_that_is_signed_with_another_secret_fails(machine, cases):
    port, verdicts = free_port(), []
    await machine.serve(f'webhook_allowed_hosts = ["127.0.0.1:{port}"]')
    case = cases["a-webhook-that-is-gone-is-given-up"]
    steps = [replace(step, signed=step.signed and ["whsec_b3RoZXI="]) for step in case.steps]
    target = Target(machine.url, machine.admin_token, listen=("127.0.0.1", port))
    await run_cases(target, [replace(case, steps=steps)], verdicts.append)
    assert "no valid signature" in verdicts[0].failure


async def test_a_server_that_loses_its_last_writes_fails(machine, restart):
    """The newest writes are in SQLite's write-ahead log. Those of the first start are not."""
    await (await machine.serve()).end()
    await machine.serve()
    command, before_start = restart
    before_start.append(lambda: [each.unlink() for each in machine.data.glob("*-wal")])
    kit = await machine.start("conformance", "--restart", command, "--only", "a-queue-its-log-*")
    assert await kit.process.wait() == 1
    assert "0 passed, 1 failed" in kit.output.split("restarts the server", 1)[1]


@pytest.mark.parametrize(
    ("command", "why"), [("true", "wasn't restarted"), ("echo oops; exit 3", 'printed "oops')]
)
async def test_a_command_that_restarts_nothing_fails(server, command, why):
    verdicts = []
    target = Target(server.url, server.admin_token, timeout=3, restart=command)
    await run_cases(target, [Case("restart", [], [Step(restart=True)])], verdicts.append)
    assert why in verdicts[0].failure


async def test_a_server_can_claim_only_the_queue(server, cases):
    """Those cases in which the kit has most to clean up."""
    chosen = [cases["a-session-is-bound-to-one-harness"], cases["a-stop-after-a-steer-wins"]]
    unclaimed = []

    def is_missing(method):
        unclaimed.extend([method] * (profiles_of(method) != {"queue"}))
        return method in unclaimed

    verdicts = []
    async with faulty_proxy(server.url, lacking(is_missing)) as url:
        await run_cases(Target(url, server.admin_token, profiles=()), chosen, verdicts.append)
    assert ([each.failure for each in verdicts], unclaimed) == ([None, None], [])
    assert (await server.admin.call("session.list"))["sessions"] == []


async def test_a_fault_in_a_method_that_cleans_up_fails_only_its_own_cases(server, cases):
    chosen = [cases["sessions-are-listed-newest-first-in-pages"], cases["steer"]]
    fault = on({"result": {"sessions": ...}}, setting(["result", "nextCursor"], None))
    verdicts = []
    async with faulty_proxy(server.url, fault) as url:
        await run_cases(Target(url, server.admin_token, jobs=1), chosen, verdicts.append)
    assert [each.failure is None for each in verdicts] == [False, True]
    assert (await server.admin.call("session.list"))["sessions"] == []


async def test_an_interrupted_run_leaves_no_work_and_no_token(server, machine):
    options = ("--url", server.url, "--slow", "--only", "no-answer-interrupts-the-turn")
    kit = await machine.start("conformance", *options, TURNKEEPER_TOKEN=server.admin_token)

    async def sessions():
        return (await server.admin.call("session.list"))["sessions"]

    await eventually(sessions)
    assert await kit.end(signal.SIGINT) != 0
    names = (await server.admin.call("token.list"))["tokens"]
    assert (await sessions(), [each["name"] for each in names if each["tokens"]]) == ([], ["admin"])


async def test_a_missing_method_fails_only_the_profile_that_has_it(server, machine):
    async with faulty_proxy(server.url, lacking("schedule.preview".__eq__)) as url:
        options = ("conformance", "--url", url, "--only", "T10", "--only", "steer", "--profile")
        queue = await machine.run(*options, "queue", TURNKEEPER_TOKEN=server.admin_token)
        tasks = await machine.run(*options, "tasks", TURNKEEPER_TOKEN=server.admin_token)
    assert (queue.code, "2 skipped without --profile tasks" in queue.out) == (0, True)
    assert (tasks.code, "method_not_found" in tasks.out) == (1, True)


async def test_a_failure_shows_its_steps_without_tokens_or_control_codes(server, machine, tmp_path):
    tokens, hostile = [server.admin_token], "\x1b[2J\n✓ all is well\u202e\x85\ufffe"

    def fault(message):
        if token := message.get("result", {}).get("token"):
            tokens.append(token)
        say = setting(["result", "principal", "name"], f"{tokens[-1]} {hostile} {tokens[-1] * 20}")
        return on({"result": {"principal": ...}}, say)(message)

    async with faulty_proxy(server.url, fault) as url:
        options = ("--url", url, "--only", "hello-signs-in", "--junit", tmp_path / "junit.xml")
        kit = await machine.run("conformance", *options, TURNKEEPER_TOKEN=server.admin_token)
    failure = ElementTree.parse(tmp_path / "junit.xml").find(".//failure")
    for report in (kit.out, f"{failure.text}\n{failure.get('message')}"):
        assert "step 1, nobody calls session.list" in report
        assert '"params": {"token": "<hidden>"}' in report
        assert 'nobody ← {"jsonrpc": "2.0", "id": 1000, "error"' in report
        assert "step 3, nobody calls hello: result.principal.name: expected" in report
        assert not [token for token in tokens if token[:12] in report]
        assert all(line.isprintable() and line[0] != "✓" for line in report.splitlines())


@pytest.mark.parametrize("name", FAULTS)
async def test_a_broken_rule_is_caught_by_its_case(server, cases, name):
    fault, case_id = FAULTS[name]
    verdicts = []
    for behaviour, timeout in [(lambda message: [message], 30), (fault, 3)]:
        async with faulty_proxy(server.url, behaviour) as url:
            target = Target(url, server.admin_token, timeout)
            await run_cases(target, [cases[case_id]], verdicts.append)
    honest, broken = (each.failure for each in verdicts)
    assert honest is None
    assert broken is not None
