import shutil
import sys
from pathlib import Path

import pytest
from playwright.async_api import async_playwright

from tests.support.browser import Browsers
from tests.support.processes import agent_toml
from tests.support.project import Project

# No real name resolves, so that nothing can leave this machine.
_ONLY_LOOPBACK = "--host-resolver-rules=MAP *.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"


@pytest.fixture
async def browsers(tmp_path):
    """Chromium. A test fails if a page throws, breaks the CSP or asks another host for anything."""
    program = shutil.which("chromium") or pytest.skip("needs chromium")
    async with async_playwright() as playwright:
        chromium = await playwright.chromium.launch(
            executable_path=program, args=[_ONLY_LOOPBACK], env={"HOME": str(tmp_path)}
        )
        yield (browsers := Browsers(chromium))
        await chromium.close()
    assert browsers.faults == []


@pytest.fixture
async def page(browsers, server, session):
    """The admin's browser, on a session."""
    return await browsers.open(server, f"sessions/{session.id}")


@pytest.fixture
async def turn(session, harness):
    """A running turn, with `a`, `b` and `c` waiting behind it."""
    await session.prompts("first", "a", "b", "c")
    return await harness.take()


@pytest.fixture
async def asker(machine):
    """A session of a real server, with the ACP agent in `asking_agent.py`."""
    command = [sys.executable, "-S", str(Path(__file__).with_name("asking_agent.py"))]
    await machine.serve("keep_awake = false\n" + agent_toml("asker", command))
    return await machine.admin.new_session(agentPreset="asker", title="Deploy")


@pytest.fixture
async def project(server, tmp_path):
    """A real repository on the real harness, whose agent runs a prompt that starts with `sh`."""
    files = {"a.py": "def a():\n    return 1\n", "tests/a.sh": "grep -q 'return 1' a.py\n"}
    publish = "echo 'See https://example.com/pull/7.'"
    mend = "sh git merge main; sed -i '/^[<=>]/d' a.py; git commit -qam merged"
    async with Project(tmp_path / "real", files, publish=publish).serving(
        server, MEND=mend
    ) as real:
        yield real
