"""Installed as users install it, away from the checkout."""

import asyncio
import os
import shutil
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from tests.support.repository import make_repository

pytestmark = [pytest.mark.heavy, pytest.mark.timeout(600)]

ROOT = Path(__file__).parents[2]


def run(*command, cwd=None, env=None):
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def wheel(folder):
    run(sys.executable, "-m", "build", "--outdir", folder, ROOT)
    [built] = folder.glob("*.whl")
    return built


def git_url(folder):
    """A repository of the files as they are now, committed or not."""
    for name in run("git", "ls-files", "-z", "-co", "--exclude-standard", cwd=ROOT).split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    make_repository(folder)
    return f"git+{folder.as_uri()}"


async def install_and_serve(machine, source, **env):
    """On a PATH without Node. Returns the replies for the console's page and its script."""
    venv, tools = machine.root / "venv", machine.root / "tools"
    tools.mkdir()
    for name in ("git", "sh", "uname"):
        (tools / name).symlink_to(shutil.which(name))
    run(sys.executable, "-m", "venv", venv)
    install = (venv / "bin/python", "-m", "pip", "install", source(machine.root / "source"))
    await asyncio.to_thread(run, *install, env=os.environ | {"PATH": str(tools), **env})
    shutil.rmtree(machine.root / "source")
    machine.program = str(venv / "bin/turnkeeper")
    await machine.serve()
    async with httpx.AsyncClient(
        base_url=f"http://127.0.0.1:{machine.port}", trust_env=False
    ) as web:
        return await web.get("/"), await web.get("/assets/console.js")


async def test_without_the_npm_registry_it_installs_and_says_why_it_has_no_console(
    machine, receiver
):
    receiver.status = 404
    npm = {"npm_config_registry": receiver.url, "npm_config_cache": str(machine.root / "cache")}
    page, _ = await install_and_serve(machine, git_url, **npm)
    assert (page.status_code, "npm registry" in page.text) == (503, True)
    await machine.server.shows("no web console")


@pytest.mark.parametrize("source", [wheel, git_url])
async def test_it_serves_the_console_and_runs_a_prompt_through_demo(machine, source):
    page, script = await install_and_serve(machine, source)
    assert "assets/console.js" in page.text
    assert "default-src 'none'" in page.headers["content-security-policy"]
    assert "Add a prompt to the queue" in script.text
    sent = await machine.run("send", "--agent", "demo", "--wait", "hello")
    assert (sent.code, sent.out) == (0, "You said: hello\n")
    assert (await machine.run("conformance", "--only", "steer")).code == 0
    without_extra = await machine.run("mcp")
    assert (without_extra.code, "turnkeeper[mcp]" in without_extra.err) == (1, True)
    commands = [" ".join(each.cmdline()) for each in machine.server.descendants()]
    assert any("turnkeeper_harness.demo" in each for each in commands)
    assert not [each for each in commands if str(ROOT) in each]
