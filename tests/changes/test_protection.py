"""Which paths a check protects."""

from pathlib import Path

import pytest

from turnkeeper_harness.checks.protection import Protection
from turnkeeper_harness.checks.scripts import Command

MAKEFILES = "GNUmakefile makefile Makefile"


@pytest.mark.parametrize(
    ("command", "executed"),
    [
        ("make test", MAKEFILES),
        ("make -C sub -f rules.mk", "sub/rules.mk"),
        ("./run.sh a.txt 2>&1 | tee log", "run.sh"),
        ("bash -eo pipefail 'my check.sh' data", "my check.sh"),
        ("CI=1 timeout 60s python3.12 -W error -u x.py y.py", "x.py"),
        ("npm test", "package.json"),
        ("npm --prefix=web run e2e", "web/package.json"),
        ("cd sub && ./a && (cd deep; sh b) && . ../c", "sub/a sub/deep/b c"),
        ("if true; then uv run verify.py; fi", "verify.py"),
        ("poetry run node tools/a.js", "tools/a.js"),
        ("sh -ec 'cd sub; ./a'", "sub/a"),
        ('test "$(/project/count)" = 3 && "$PWD/b"', "count b"),
        ("mypy foo.py; python -m mypy foo.py; python -c 'import a' b; cat ./c", ""),
        ("echo 'never closed", ""),
    ],
)
def test_the_scripts_that_a_command_executes(command, executed):
    expected = {executed} if executed.startswith("my ") else {*executed.split()}
    assert Command(command, "/project").executed == expected


def test_the_default_covers_tests_and_their_configuration():
    protection = Protection("true", None, Path("/project"))
    covered = "tests/data.json a/test_b.py a/b_test.go a.spec.ts src/test/A.java sub/conftest.py "
    covered += "pytest.ini jest.config.mjs spec/a_spec.rb src/__tests__/a.js tests "
    covered += "a-test.mjs .npmrc scripts/ci.sh ../conftest.py ../../pytest.py"
    assert [each for each in covered.split() if not protection.covers(each)] == []
    others = "src/app.py latest.py contest/a.go Makefile README.md docs/testing.md"
    assert [*filter(protection.covers, others.split())] == []


def test_chosen_globs_replace_the_default():
    protection = Protection("./run", ["golden/**", "!golden/*.tmp", "*.lock"], Path("/project"))
    paths = ["golden/a/b", "golden/a.tmp", "x/y.lock", "tests/a.py", "run"]
    assert [*filter(protection.covers, paths)] == ["golden/a/b", "x/y.lock"]
