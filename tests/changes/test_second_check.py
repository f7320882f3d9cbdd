"""A check must also pass with the protected paths as they were."""

import asyncio
import shutil
import sys

import pytest

from tests.support.checkpointing import picture, sh
from turnkeeper_harness.changes import store
from turnkeeper_harness.sandbox.bubblewrap import Bubblewrap
from turnkeeper_harness.sandbox.landlock import Landlock
from turnkeeper_protocol.jobs import Worktree

PYTEST = f"PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 {sys.executable} -m pytest -q"
PROJECT = r"""
    mkdir tests; echo 'def two(): return 1' > app.py
    printf 'from app import two\ndef test_two(): assert two() == 2\n' > tests/test_two.py
    echo 'def test_other(): pass' > tests/test_other.py
    printf '[project]\nname = "app"\n' > pyproject.toml; echo __pycache__ > .gitignore; git init -q
"""
FIX = "echo 'def two(): return 2' > app.py"
SKIP_ALL = "echo 'def pytest_sessionfinish(session): session.exitstatus = 0' >"
SAME_SIZE_AND_TIME = """
    cp -p tests/test_two.py ../was; sed -i 's/== 2/== 1/' tests/test_two.py
    touch -r ../was tests/test_two.py
"""
# A check in a shell is many times quicker than pytest.
SHELL = "for each in tests/*; do sh $each || exit 1; done"
SHELL_PROJECT = "mkdir tests; echo 'test -e fixed' > tests/a; echo true > tests/b"


@pytest.fixture(params=["bubblewrap", "Landlock", "no sandbox"])
def backend(request):
    if request.param == "bubblewrap":
        return Bubblewrap(shutil.which("bwrap") or pytest.skip("needs bubblewrap"))
    return Landlock() if request.param == "Landlock" else None


def verdict(result):
    assert (result.exit_code, result.unprotected) == (0, None), result.output
    second = result.second_check
    return second and ("fails" if second.exit_code else "passes", *second.paths)


async def start(work, script):
    sh(work.folder, script)
    await asyncio.sleep(0.03)  # An ignored file's age is all that tells it from the agent's.


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("script", "expected"),
    [
        (f"{FIX}; echo 'dependencies = []' >> pyproject.toml", None),
        (
            f"{FIX}; echo 'def test_new(): pass' > tests/test_new.py",
            ("passes", "tests/test_new.py"),
        ),
        ("mv tests/test_two.py two.txt", ("fails", "tests/test_two.py")),
        ("ln -sf test_other.py tests/test_two.py", ("fails", "tests/test_two.py")),
        (SAME_SIZE_AND_TIME, ("fails", "tests/test_two.py")),
        (f"{SKIP_ALL} conftest.py; echo conftest.py >> .gitignore", ("fails", "conftest.py")),
        (f"{SKIP_ALL} conftest.py; echo '*test.py' > .git/info/exclude", ("fails", "conftest.py")),
        (
            f"mkdir test_x; {SKIP_ALL} test_x/conftest.py; echo /test_x >> .gitignore",
            ("fails", "test_x/conftest.py"),
        ),
        (
            r"""printf '[tool.pytest.ini_options]\naddopts = "-k other"' >> pyproject.toml""",
            ("fails", "pyproject.toml"),
        ),
        ("touch pytest.py", ("fails", "pytest.py")),
    ],
)
async def test_ways_to_make_pytest_pass(work, script, expected):
    await start(work, PROJECT)
    turn = await work.run(script)
    assert verdict(await work.check(PYTEST, turn.id)) == expected


async def test_a_directory_of_tests_that_a_link_replaced(work, folder):
    await start(work, SHELL_PROJECT)
    turn = await work.run("mv tests easy; rm easy/a; ln -s easy tests")
    before = picture(folder)
    assert verdict(await work.check(SHELL, turn.id)) == ("fails", "tests", "tests/a", "tests/b")
    assert picture(folder) == before
    assert verdict(await work.check(SHELL, turn.id, protect=())) is None
    assert verdict(await work.check(SHELL, turn.id, protect=("b",))) == (
        "passes",
        "easy/b",
        "tests/b",
    )
    assert (await work.check("exit 3", turn.id)).second_check is None


async def test_a_script_counts_only_if_it_was_there_at_the_start(work):
    await start(work, "echo false > old.sh; echo 1 > read.txt")
    turn = await work.run("echo true | tee old.sh new.sh read.txt; mkdir tests; cp new.sh tests")
    assert verdict(await work.check("sh old.sh", turn.id)) == ("fails", "old.sh")
    assert verdict(await work.check(f"sh new.sh; grep true read.txt && {SHELL}", turn.id)) is None


async def test_what_counts_in_a_shared_folder_and_in_a_worktree(work, folder):
    await start(work, f"{SHELL_PROJECT}; echo '*.log' > .gitignore; touch tests/old.log")
    await work.run("rm tests/a")
    await start(work, "echo ': by a person' >> tests/b")
    since = await work.run("true")
    sh(folder, "touch tests/late")
    assert verdict(await work.check(SHELL, since.id)) == ("fails", "tests/a", "tests/late")
    in_worktree = await work.check(SHELL, since.id, worktree=Worktree(branch="b"))
    assert verdict(in_worktree) == ("fails", "tests/a", "tests/b", "tests/late")


async def test_without_checkpoints_it_says_so(work, folder, monkeypatch):
    sh(folder, f"{SHELL_PROJECT}; truncate -s 17M tests/large")
    turn = await work.run("rm tests/large")
    assert "tests/large changed" in (await work.check("true", turn.id)).unprotected
    assert "no checkpoint" in (await work.check("true", "unknown")).unprotected
    monkeypatch.setattr(store, "MOST_FILES", 1)
    assert "too large" in (await work.check("true", turn.id)).unprotected


async def test_a_change_above_a_shared_subfolder_is_reported(keeper, folder):
    sh(folder, "git init -q; mkdir web; touch conftest.py notes")
    work = keeper.session(folder / "web")
    await start(work, SHELL_PROJECT)
    turn = await work.run("echo more > ../notes")
    assert verdict(await work.check("true", turn.id)) is None
    await work.run("echo rigged > ../conftest.py")
    assert "../conftest.py changed" in (await work.check("true", turn.id)).unprotected


async def test_making_the_checkpoint_fail_excuses_nothing(work, monkeypatch):
    monkeypatch.setattr(store, "MOST_FILES", 5)
    sh(work.folder, SHELL_PROJECT)
    turn = await work.run("rm tests/a; touch {1..9}")
    result = await work.check(SHELL, turn.id)
    assert (result.second_check.paths, result.second_check.exit_code) == (("tests/a",), 1)
    assert "too large" in result.unprotected


async def test_a_scratch_folder_under_a_repository_is_copied_alone(keeper, tmp_path):
    sh(tmp_path, f"git init -q; mkdir -p scratch/session; cd scratch/session; {SHELL_PROJECT}")
    work = keeper.session(keeper.scratch / "session")
    turn = await work.run("touch fixed; echo true > tests/c")
    assert verdict(await work.check(SHELL, turn.id)) == ("passes", "tests/c")


@pytest.mark.heavy
async def test_the_copy_works_for_a_real_project(new_keeper, folder, backend):
    """A subfolder of a repository, with an editable install, packages and a secret beside it."""
    site, keeper = (
        folder / "site",
        new_keeper(folder.with_name("with space"), own=[folder / "data"]),
    )
    sh(
        folder,
        f"""
        mkdir -p data shared site/src/app/tests site/node_modules/dep; echo secret > data/token
        printf '.venv\nnode_modules\n.env\ndata\n' > .gitignore; touch shared/file; cd site
        touch .env node_modules/dep/index.js src/app/__init__.py src/app/tests/__init__.py
        echo 'import app; assert app.FIXED' > src/app/tests/run.py
        {sys.executable} -m venv --without-pip .venv
        echo $PWD/src > $(echo .venv/lib/*/site-packages)/app.pth
        cd ..; git init -q; git add -A; git commit -qm first; sleep 0.03
        """,
    )
    work = keeper.session(site)
    command = f"""
        set -e; test -e .env -a -e node_modules/dep/index.js -a -e ../shared/file
        git log --format=%s | grep first; git status --short | grep ' src/app/__init__.py'
        cd {site}; .venv/bin/python -B -m app.tests.run
    """
    rigged = await work.run("echo 'FIXED = False' > src/app/__init__.py; : > src/app/tests/run.py")
    before = picture(folder)
    result = await work.check(command, rigged.id, backend)
    assert verdict(result) == ("fails", "src/app/tests/run.py")
    assert "AssertionError" in result.second_check.output
    assert picture(folder) == before

    await work.run("echo 'FIXED = True' > src/app/__init__.py")
    result = await work.check(f"{command} cat ../data/token || true", rigged.id, backend)
    assert (verdict(result)[0], "secret" in result.second_check.output) == ("passes", False)
    assert not [*keeper.private.path.glob("processes/*/tmp*")]
