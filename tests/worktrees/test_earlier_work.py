"""A worktree that starts from the work of earlier tasks."""

import pytest

from tests.support.project import Work, commit, files_in, paths, rev, write
from turnkeeper_harness.checks.protection import Protection
from turnkeeper_protocol.jobs import InFolder

TESTED = {"value": "1\n", "tests/expected": "1\n", "a.txt": "a\n"}
CHECK = "cmp value tests/expected"


async def finished(project, files):
    work = await project.start(files)
    await work.commit()
    return work


async def test_setup_sees_the_earlier_work_and_a_repeat_changes_nothing(new_project):
    project = new_project(setup="cat c.txt d.txt || true")
    earlier = [await finished(project, {f"{name}.txt": name}) for name in "cd"]
    work, merge = Work(project, "turnkeeper/later"), (earlier[0].branch, rev(earlier[1].folder))
    made = await work.make(merge=merge)
    write(work.folder, {"own.txt": "own"})
    head = rev(work.folder)
    await earlier[0].land()
    assert (await work.make(merge=merge), made.output) == (made, "cd")
    assert (rev(work.folder), files_in(work.folder)["own.txt"]) == (head, "own")


async def test_a_conflict_names_the_files_and_leaves_nothing(project):
    earlier = [await finished(project, {"a.txt": each, "b.txt": each}) for each in "xy"]
    made = await Work(project, "turnkeeper/later").make(merge=[each.branch for each in earlier])
    assert (made.refused.reason, made.refused.paths) == ("conflict", ("a.txt", "b.txt"))
    assert "It conflicts in a.txt, b.txt" in made.refused.message
    assert not project.git("branch", "--list", "*/later")
    assert not [*project.scratch.rglob("later*")]


@pytest.mark.parametrize("earlier_lands_first", [True, False])
async def test_it_lands_whether_the_earlier_work_has_or_not(new_project, earlier_lands_first):
    project = new_project(TESTED)
    earlier = await finished(project, {"value": "2\n", "tests/expected": "2\n", "a.txt": "A\n"})
    commit(project.top, {"theirs.txt": "theirs"})
    later = await project.start({"a.txt": "B\n"}, merge=(earlier.branch,))
    if earlier_lands_first:
        assert (await earlier.land()).landed
    landed = await later.land(CHECK)
    assert landed.landed, landed.refused
    brought = [] if earlier_lands_first else ["tests/expected", "value"]
    assert paths(landed.total_changes) == ["a.txt", *brought]
    if not earlier_lands_first:
        assert (await earlier.land()).refused is None
    expected = {"value": "2\n", "tests/expected": "2\n", "a.txt": "B\n", "theirs.txt": "theirs"}
    assert files_in(project.top) == expected


async def test_the_earlier_works_tests_are_protected(new_project):
    project = new_project(TESTED)
    earlier = await finished(project, {"value": "2\n", "tests/expected": "2\n"})
    later = await project.start(TESTED | {"a.txt": "B\n"}, merge=(earlier.branch,))
    assert (await later.land(CHECK)).refused.paths == ("tests/expected",)


async def test_what_the_target_brings_later_is_not_the_agents_change(new_project):
    project = new_project(TESTED)
    earlier = await finished(project, {"tests/expected": "2\n"})
    later = await project.start(merge=(earlier.branch,))
    commit(project.top, {"tests/new": "new"})
    later.git("merge", "--no-edit", "main")
    protection = Protection(CHECK, None, later.folder)
    prepared = await project.harness.worktrees.prepare_check(InFolder(**later.place), protection)
    assert [*prepared.originals] == ["tests/new"]
