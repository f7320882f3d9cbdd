import re
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.conformance.faulty_proxy import FAULTS, faulty_proxy
from turnkeeper_conformance.case import load_cases
from turnkeeper_conformance.run import run_cases

CASES = {case.id: case for case in load_cases()}


def test_every_rule_in_the_protocol_page_has_a_case():
    page = (Path(__file__).parents[2] / "docs/protocol.md").read_text()
    rules = re.findall(r"\*\*([A-Z]\d+)\*\*", page)
    assert sorted(rules) == sorted({rule for case in CASES.values() for rule in case.rules})
    assert len(CASES) == len(load_cases())


@pytest.mark.heavy
async def test_our_server_passes_and_nothing_else_is_touched(machine, tmp_path):
    await machine.serve()
    admin = machine.admin
    bystander = await admin.new_session(agentPreset="demo")
    await admin.new_task(agentPreset="demo", cron="@yearly")

    async def everything():
        tokens = [each for each in (await admin.call("token.list"))["tokens"] if each["tokens"]]
        lists = [
            await admin.call(method) for method in ("session.list", "options.get", "config.get")
        ]
        return (
            tokens,
            lists,
            (await admin.call("task.list", archived=True))["tasks"],
            await bystander.log(),
        )

    before = await everything()
    kit = await machine.start(
        "conformance", "--url", machine.url, "--junit", tmp_path / "junit.xml"
    )
    assert await kit.process.wait() == 0, kit.output
    assert await everything() == before
    suite = ElementTree.parse(tmp_path / "junit.xml").find("testsuite")
    assert (len(suite), suite.get("failures"), suite.get("skipped")) == (len(CASES), "0", "3")
    refused = await machine.run("conformance", TURNKEEPER_TOKEN=await machine.token("alice"))
    assert (refused.code, "admin" in refused.err) == (1, True)


@pytest.mark.heavy
@pytest.mark.timeout(300)
@pytest.mark.parametrize("case_id", [case.id for case in CASES.values() if case.slow])
async def test_the_slow_cases_pass_too(machine, case_id):
    await machine.serve()
    kit = await machine.start("conformance", "--slow", "--only", case_id)
    assert (await kit.process.wait(), "1 passed" in kit.output) == (0, True), kit.output


@pytest.mark.heavy
@pytest.mark.parametrize("name", FAULTS)
async def test_a_broken_rule_is_caught_by_its_case(server, name):
    fault, case_id = FAULTS[name]
    verdicts = []
    for behaviour, timeout in [(lambda message: [message], 30), (fault, 3)]:
        async with faulty_proxy(server.url, behaviour) as url:
            await run_cases(url, server.admin_token, [CASES[case_id]], timeout, verdicts.append)
    honest, broken = (each.failure for each in verdicts)
    assert honest is None
    assert broken is not None
