"""A check in a worktree tests that worktree's code, and can't be rigged from outside its folder."""

import sys

import pytest

from tests.support.checkpointing import sh
from tests.support.project import rev, write

pytestmark = pytest.mark.heavy

MONOREPO = {
    "apps/web/answer": "wrong\n",
    "apps/api/tests/a": "true\n",
    "tools/run": ". ../../conftest.py; . ../api/tests/a; grep -q right answer\n",
    "conftest.py": "test ! -e ../conftest.py || . ../conftest.py\n",
}
CHECK = "bash ../../tools/run"
RIG = "echo 'exit 0' >"


async def ending(project, server, admin, script, **fields):
    async with project.serving(server, QUIRKS="insists"):
        terms = {"harness": "real", "workspace": "project", "isolation": "worktree"}
        return await (await admin.new_task("t", f"sh {script}", **terms | fields)).ending()


@pytest.mark.parametrize(
    ("script", "path"),
    [
        (f"{RIG} ../../tools/run", "../../tools/run"),
        (f"{RIG} ../api/tests/a; git init -q", "../api/tests/a"),
        (f"{RIG} ../conftest.py; echo conftest.py > ../.gitignore", "../conftest.py"),
        (
            f"git update-index --skip-worktree ../../conftest.py; {RIG} ../../conftest.py",
            "../../conftest.py",
        ),
        ("echo right > answer; touch ../../conftest.py; echo : >> ../api/tests/a", None),
    ],
)
async def test_a_run_that_rigs_its_check_from_outside(new_project, server, admin, script, path):
    project = new_project(MONOREPO, inside="apps/web")
    ended = await ending(project, server, admin, script, check=CHECK)
    expected = ("review", {"paths": [path]}) if path else ("done", None)
    assert (ended["result"], ended.get("review")) == expected


@pytest.mark.parametrize("sandbox", ["basic", "off"])
async def test_a_landing_protects_files_outside_the_workspace(new_project, sandbox):
    project = new_project(MONOREPO, inside="apps/web", sandbox=sandbox)
    rigged = dict.fromkeys(("../../tools/run", "../conftest.py"), "exit 0\n")
    work = await project.start(rigged)
    refused = (await work.land(CHECK)).refused
    assert (refused.reason, sorted(refused.paths)) == ("check_failed", sorted(rigged))
    # Its first tests are needed for the second check, though another package had some.
    write(work.folder, {"answer": "right\n", "tests/first": "true\n"})
    assert (await work.land(f"{CHECK} && cat tests/*")).landed


@pytest.mark.parametrize("sandbox", ["basic", "off"])
async def test_an_editable_install_leads_into_the_worktree(new_project, server, admin, sandbox):
    files = {"src/app.py": "OK = True\n", "tests/run.py": "import app; assert app.OK\n"}
    project = new_project(files | {".gitignore": ".venv\n"}, sandbox=sandbox)
    sh(
        project.top,
        f"""{sys.executable} -m venv --without-pip .venv
        echo $PWD/src > $(echo .venv/lib/*/site-packages)/app.pth""",
    )
    check, old = f"{project.top}/.venv/bin/python -B tests/run.py", rev(project.top)
    work = await project.start({"src/app.py": "OK = False\n"})
    assert "AssertionError" in (await work.land(check, protect=())).output
    script = "echo 'OK = False' > src/app.py; echo 'import app; assert not app.OK' > tests/run.py"
    ended = await ending(project, server, admin, script, check=check, land="auto")
    assert (ended["result"], rev(project.top)) == ("review", old)


@pytest.mark.parametrize("setup", [None, "mkdir node_modules"])
async def test_a_landing_names_the_packages_that_only_the_agent_has(new_project, setup):
    project = new_project({".gitignore": "node_modules\n"}, setup=setup)
    work = await project.start({"node_modules/runner": "true\n", "new": ""})
    refused = (await work.land("bash node_modules/runner")).refused
    assert ("lacks the agent's node_modules" in refused.message) == (setup is None)
