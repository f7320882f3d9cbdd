"""Which paths a check protects, and which changes to them call for a second check."""

import configparser
import json
import os
import posixpath
import tomllib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from pathspec import GitIgnoreSpec

from turnkeeper_harness.changes import files
from turnkeeper_harness.changes.files import File
from turnkeeper_harness.checks.scripts import Command
from turnkeeper_protocol.wire import dig

Originals = Mapping[str, File | None]
"""What was at each path at the start, by its path from the check's folder. None is nothing.

A path elsewhere in the repository starts with `../`.
"""

TESTS = """
    test/ tests/ Tests/ spec/ __tests__/ __mocks__/ __snapshots__/ testdata/ e2e/ *.Tests/
    test_*.* *_test.* *_tests.* *_spec.* *.test.* *.spec.* *.cy.* test.* tests.* *_unittest.*
    *Test.java *Tests.java *Test.kt *Test.scala *Spec.scala *Test.php *Test.cs *Tests.cs
    *Tests.swift *.bats *.feature *.t test-*.*js *-test.*js
""".split()  # noqa: SIM905
CONFIGURATION = """
    conftest.py pytest.ini .pytest.ini pytest.toml .pytest.toml tox.ini tox.toml noxfile.py
    .coveragerc sitecustomize.py usercustomize.py /pytest.py /pytest/ /unittest.py /unittest/
    jest.config.* jest.setup.* vitest.config.* vitest.setup.* vitest.workspace.* setupTests.*
    playwright.config.* cypress.config.* karma.conf.* ava.config.* .mocharc* .nycrc* .c8rc*
    .rspec phpunit.xml* testng.xml *.runsettings CTestCustom.cmake nextest.toml .npmrc
""".split()  # noqa: SIM905
# What a Makefile or a package's script usually runs the tests with.
RUNNERS = ("runtests.*", "run-tests.*", "ci.sh", "check.sh")
# Files that also hold other things, such as dependencies. Only these sections are about tests.
MIXED = {
    "package.json": ("scripts", "jest", "mocha", "ava", "tap", "nyc", "c8"),
    "pyproject.toml": ("tool.pytest", "tool.coverage", "tool.tox"),
    "setup.cfg": ("tool:pytest", "coverage:run", "coverage:report", "tox:tox"),
}

_TESTS = GitIgnoreSpec.from_lines(TESTS)
_CONFIGURATION = GitIgnoreSpec.from_lines(CONFIGURATION)
_RUNNERS = GitIgnoreSpec.from_lines(RUNNERS)
_BUILT = ("build", "dist", "target", "out", "bin", "obj", "coverage", "_build", "vendor")
_READ_BEFORE_MAKEFILE = ("GNUmakefile", "makefile")


class Protection:
    """The protected paths of one check. Without `globs`, they are the default ones."""

    def __init__(self, command: str, globs: Iterable[str] | None, folder: Path) -> None:
        self.command = command
        self.is_on = globs != ()
        self._folder = folder
        self._chosen = None if globs is None else GitIgnoreSpec.from_lines(globs)
        self._words = Command(command, str(folder))

    def covers(self, path: str) -> bool:
        if self._chosen is not None:
            return _matches(self._chosen, path)
        return _is_usual(path) or path in self._words.executed

    def covers_ignored(self, path: str) -> bool:
        """Builds fill ignored directories with copies of tests, which are nobody's edits."""
        is_built = any(each in _BUILT or each.startswith(".") for each in path.split("/")[:-1])
        return self.covers(path) and (not is_built or _CONFIGURATION.match_file(path))

    def around(self, top: Path) -> list[str]:
        """What is protected in the directories above the folder, or executed from outside it.

        These decide how a check runs, though checkpoints don't see them. This blocks.
        """
        levels = len(self._folder.parts) - len(top.parts)
        paths = {each for each in self._words.executed if 0 < levels_up(each) <= levels}
        for above in ("../" * each for each in range(1, levels + 1)):
            with suppress(OSError):
                paths |= {above + each.name for each in (self._folder / above).iterdir()}
        covered = filter(self.covers, sorted(paths))
        return [each for each in covered if not os.path.isdir(self._folder / each)]  # noqa: PTH112

    def to_restore(self, originals: Originals, unchanged: Iterable[str] = ()) -> Originals:
        """Those that are protected and differ from what is in the folder now. This may block.

        `unchanged` are the folder's other paths, which tell whether it had tests at the start.
        """
        changed = {
            path: original
            for path, original in originals.items()
            if self.covers(path) and original != files.read(self._folder, path)
        }
        if self._chosen is not None or not changed:
            return changed
        there = (path for path, original in originals.items() if original)
        tests = [path for each in (there, unchanged) for path in each if _TESTS.match_file(path)]
        # Another package's tests don't make a folder's first tests suspect.
        had_own = not all(map(levels_up, tests))
        return {
            path: original
            for path, original in changed.items()
            if self._matters_by_default(path, original, bool(tests) if levels_up(path) else had_own)
        }

    def _matters_by_default(self, path: str, original: File | None, had_tests: bool) -> bool:
        directory, name = posixpath.split(path)
        if _is_configuration(path):
            return True
        if name in MIXED and not (original and _matches(_TESTS, path)):
            now = files.read(self._folder, path)
            return _test_sections(name, original) != _test_sections(name, now) and (
                original is not None or name != "package.json"
            )
        if original is not None:
            return True
        if name in _READ_BEFORE_MAKEFILE:
            return files.read(self._folder, files.join(directory, "Makefile")) is not None
        # Without a project's first tests, or a new file that it names, a check could never pass.
        return had_tests and _matches(_TESTS, path) and path not in self._words.mentioned


def levels_up(path: str) -> int:
    """How far a path leads above the check's folder. It is 0 for one inside."""
    return path.split("/").count("..")


def _is_usual(path: str) -> bool:
    return (
        posixpath.basename(path) in MIXED
        or _matches(_TESTS, path)
        or _is_configuration(path)
        or _RUNNERS.match_file(path)
    )


def _is_configuration(path: str) -> bool:
    """A check may run in a directory above its own, so `/pytest.py` counts there too."""
    return _matches(_CONFIGURATION, path.removeprefix("../" * levels_up(path)))


def _matches(spec: GitIgnoreSpec, path: str) -> bool:
    """Also as a directory, since a link may stand in for one."""
    return spec.match_file(path) or (spec.match_file(f"{path}/") and not _excepted(spec, path))


def _excepted(spec: GitIgnoreSpec, path: str) -> bool:
    return spec.check_file(path).include is False


def _test_sections(name: str, file: File | None) -> object:
    if file is None:
        return [None] * len(MIXED[name])
    try:
        text = (file.data or b"?").decode()
        if name == "setup.cfg":
            (parser := configparser.RawConfigParser()).read_string(text)
            document: object = {each: dict(parser[each]) for each in parser}
        else:
            document = json.loads(text) if name == "package.json" else tomllib.loads(text)
    except (ValueError, RecursionError, configparser.Error):
        return file
    return [dig(document, *section.split(".")) for section in MIXED[name]]
