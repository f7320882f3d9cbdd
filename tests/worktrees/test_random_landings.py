"""Agents and a person edit at random, also while a check runs, and a model says what results."""

import random
import shlex

import pytest

from tests.support.project import commit, files_in, rev, write

NAMES = ["a", "b", "c", "in/d", "in/e", "in/deep/f", "x.ignored"]
STEPS = 40


def changed(old, new):
    return {name: new.get(name) for name in {*old, *new} if old.get(name) != new.get(name)}


def applied(files, changes):
    return {name: text for name, text in (files | changes).items() if text is not None}


class Play:
    """Each edit replaces a whole file with a new text, so two edits of one file conflict."""

    def __init__(self, project, seed):
        self.project, self.random = project, random.Random(seed)
        self.main = files_in(project.top)
        self.checkout = dict(self.main)
        # Each open session's work, with the files that it started from and those that it has now.
        self.sessions = {}
        self.outcomes = set()

    def edit_of(self, files, names=NAMES):
        name = self.random.choice(names)
        deletes = name in files and self.random.random() < 0.25
        return {name: None if deletes else f"{self.random.getrandbits(128):x}\n"}

    def person_edits(self):
        edit = self.edit_of(self.checkout)
        self.checkout = applied(self.checkout, edit)
        return edit

    def person_commits(self):
        if edits := changed(self.main, self.checkout):
            self.project.git("add", "-f", "-A")
            self.project.git("commit", "-m", "by the person")
            self.main = applied(self.main, edits)

    async def agent_edits(self):
        if len(self.sessions) < 2:
            self.sessions[await self.project.start()] = self.main, self.main
        work = self.random.choice([*self.sessions])
        base, files = self.sessions[work]
        edit = self.edit_of(files)
        # An ignored file is part of the work only if the agent adds it.
        if any(edit.values()) and ("x.ignored" in edit or self.random.random() < 0.3):
            commit(work.folder, edit)
        else:
            write(work.folder, edit)
        self.sessions[work] = base, applied(files, edit)

    async def land(self):
        work = self.random.choice([*self.sessions])
        base, files = self.sessions[work]
        ours, theirs = changed(base, files), changed(base, self.main)
        conflicts = sorted(name for name in ours if theirs.get(name, ours[name]) != ours[name])
        coming = changed(self.main, applied(self.main, ours))
        passes, check = self.random.random() < 0.8, "true"
        expected = None
        if conflicts:
            expected = ("conflict", *conflicts)
        elif coming and not self.in_the_way(coming):
            check = self.as_command(self.person_edits())
            expected = None if passes else ("check_failed",)
        if not expected and (in_the_way := self.in_the_way(coming)):
            expected = ("invalid_state", *in_the_way)

        old = rev(self.project.top)
        result = await work.land(f"{check}; {str(passes).lower()}")
        assert (result.refused and (result.refused.reason, *result.refused.paths)) == expected
        assert bool(result.landed) == bool(coming and not expected)
        assert rev(self.project.top, "main^" if result.landed else "main") == old
        self.outcomes.add(expected[0] if expected else bool(result.landed))
        if result.landed:
            self.main, self.checkout = applied(self.main, coming), applied(self.checkout, coming)
        else:
            assert files_in(work.folder) == files
        if result.landed or conflicts:
            del self.sessions[work]

    def in_the_way(self, coming):
        return sorted(coming.keys() & changed(self.main, self.checkout).keys())

    def as_command(self, edit):
        [(name, text)] = edit.items()
        file = self.project.top / name
        return (
            f"mkdir -p {file.parent}; printf {shlex.quote(text)} > {file}" if text else f"rm {file}"
        )

    async def step(self):
        match self.random.choice(["person", "commit", "agent", "agent", "agent", "land", "land"]):
            case "person":
                write(self.project.top, self.person_edits())
            case "commit":
                self.person_commits()
            case "land" if self.sessions:
                await self.land()
            case _:
                await self.agent_edits()
        assert files_in(self.project.top) == self.checkout
        assert self.project.git("diff", "--cached", "--name-only") == ""
        assert self.project.leftovers() == []


@pytest.mark.heavy
@pytest.mark.parametrize("seed", range(3))
async def test_landings_lose_nothing_that_a_person_wrote(new_project, seed):
    files = {"a": "first a\n", "in/d": "first d\n", ".gitignore": "*.ignored\n"}
    play = Play(new_project(files), seed)
    for _ in range(STEPS):
        await play.step()
    assert (True in play.outcomes, len(play.outcomes) > 1) == (True, True)
