"""Changes, undo and worktrees of sessions, with a harness that is played by hand."""

import pytest

from tests.support.jobs import DISCARDED, LANDED, MADE, OFFER, changed, edit, job, with_repository
from tests.support.limits import hit_limit
from tests.support.wire import SessionOnWire, new_id, refused

pytestmark = pytest.mark.usefixtures("harness")


@pytest.fixture
async def harness(server):
    return await server.harness(**OFFER)


@pytest.fixture
async def isolated(admin, harness):
    """A session with a worktree, in which one turn has changed a file."""
    creating = admin.begin("session.create", workspace="repo", isolation="worktree")
    session = SessionOnWire(admin, (await with_repository(harness, creating))["agentSessionId"])
    await session.prompt("Add a thing.\nAnd mind the docs.")
    await job(harness, "worktree", **MADE)
    await edit(harness, "a")
    return session


async def edited(session, harness, *paths):
    action_id = await session.prompt("Edit.")
    await edit(harness, *paths)
    return action_id


async def undo(session, harness, action_id, *paths):
    undoing = await session.begin("changes.undo", actionId=action_id)
    await job(harness, "undo", changes=changed(*paths))
    return (await undoing)["actionId"]


async def come_back(server, harness, **offer):
    await harness.close()
    return await server.harness(**OFFER | offer)


async def landing_of(session):
    return (await session.call("session.get"))["landing"]


async def test_a_turns_changes_are_wherever_the_turn_is_shown(admin, session, harness):
    action_id = await session.prompt("Edit.")
    waiting = await session.begin("action.wait", actionId=action_id)
    await edit(harness, "a", "b")

    shown = [
        await waiting,
        await session.call("action.get", actionId=action_id),
        (await session.log())[-1],
        *await session.messages(),
        *(await admin.call("digest.get"))["prompts"],
    ]
    assert [each["changes"] for each in shown] == [changed("a", "b")] * 6


async def test_a_long_list_is_cut_and_not_refused(session, harness):
    action_id = await edited(session, harness, *map(str, range(5000)))
    changes = (await session.ending(action_id))["changes"]
    assert (len(changes["files"]), changes["totalFiles"]) == (100, 5000)


async def test_a_turn_follows_another_only_if_it_was_waiting_as_that_ended(session, harness):
    first, _ = await session.prompts("one", "two")
    turns = [await edit(harness), await edit(harness)]
    await session.prompt("three")
    turns.append(await edit(harness))
    assert [each.get("follows") for each in turns] == [None, first, None]


async def test_a_diff_holds_up_no_other_call(session, harness):
    action_id = await edited(session, harness, "a")
    getting = await session.begin("changes.get", actionId=action_id, path="a")
    asked = await harness.next("diff.read")
    assert (asked["params"]["actionId"], asked["params"]["path"]) == (action_id, "a")
    await session.prompt("Meanwhile.")
    await harness.send(id=asked["id"], result={"files": [], "patch": "+x"})
    assert (await getting)["patch"] == "+x"


async def test_a_diff_that_cannot_be_had_says_why(admin, session, harness):
    action_id = await edited(session, harness, "a")
    with refused("not_found"):
        await (await admin.new_session()).call("changes.get", actionId=action_id)
    failed = await session.prompt("Edit.")
    with refused("invalid_state", "hasn't ended"):
        await session.call("changes.get", actionId=failed)
    await harness.play(stopReason="end_turn", changes=changed() | {"error": "it is too large"})
    for method in ("changes.get", "changes.undo"):
        with refused("invalid_state", "it is too large"):
            await session.call(method, actionId=failed)
    getting = await session.begin("changes.get")
    await harness.next("diff.read")
    await harness.close()
    with refused("invalid_state", "connection ended"):
        await getting
    with refused("invalid_state", "offline"):
        await session.call("changes.get")


async def test_a_harness_without_checkpoints_has_no_changes(admin, server):
    plain = await server.harness("plain", workspaces=[{"id": "other"}])
    session = await admin.new_session(harness="plain")
    action_id = await session.prompt("Edit.")
    await plain.complete()
    assert "changes" not in await session.ending(action_id)
    for method in ("changes.get", "changes.undo"):
        with refused("invalid_state", "keeps no checkpoints"):
            await session.call(method, actionId=action_id)
    with refused("invalid_params", "can't land", field="isolation"):
        await admin.new_session(workspace="other", isolation="worktree")


async def test_an_undo_is_an_action_and_undoing_it_is_redo(session, harness):
    turn = await edited(session, harness, "a")
    undone = await undo(session, harness, turn, "a")
    action = await session.call("action.get", actionId=undone)
    assert (action["kind"], action["state"]) == ("undo", "completed")
    assert (action["changes"], action["undoes"]) == (
        changed("a"),
        {"actionId": turn, "turnId": turn},
    )
    assert {each["undoneBy"] for each in await session.messages()} == {undone}
    with refused("invalid_state", f"undo {undone}"):
        await session.call("changes.undo", actionId=turn)

    redone = await undo(session, harness, undone, "a")
    assert "undoneBy" not in await session.call("action.get", actionId=turn)
    with refused("invalid_state", "redone already"):
        await session.call("changes.undo", actionId=undone)
    again = await undo(session, harness, redone, "a")
    assert (await session.call("action.get", actionId=turn))["undoneBy"] == again


async def test_the_next_prompt_tells_the_agent_once_what_was_taken_back(session, harness):
    await undo(session, harness, await edited(session, harness, "a"), "a", 'b"\n]')
    await session.prompts("/review", "Go on.", "And on.")
    command, told, later = [(await edit(harness))["prompt"] for _ in range(3)]
    note, _, prompt = told.partition("\n\n")
    assert (command, prompt, later) == ("/review", "Go on.", "And on.")
    assert 'taken back: "a", "b\\"\\n]".' in note
    assert [each["text"] for each in await session.messages()][-4] == "Go on."


async def test_an_undo_and_a_turn_never_overlap(session, harness):
    turn = await edited(session, harness, "a")
    await session.prompt("Runs.")
    with refused("invalid_state", "a turn is running"):
        await session.call("changes.undo", actionId=turn)
    await edit(harness)

    undoing = await session.begin("changes.undo", actionId=turn)
    await session.prompt("Waits.")
    assert await session.waits_for() == "harnessBusy"
    assert (await session.call("session.get"))["job"] == "undo"
    conflict = {"reason": "conflict", "message": "later edits are in the way", "paths": ["a"]}
    await job(harness, "undo", 1, refused=conflict)
    with refused("conflict", "in the way", paths=["a"]):
        await undoing
    assert (await harness.take())["prompt"] == "Waits."
    assert "undo" not in {each.get("type") for each in await session.log()}


async def test_an_undo_happens_once_through_restarts_and_repeats(server, session, harness):
    turn, call_id = await edited(session, harness, "a"), new_id()
    await session.begin("changes.undo", call_id, actionId=turn)
    first = await harness.next("job.start")
    await server.restart()
    session = server.admin.on(session)
    repeat = await session.begin("changes.undo", call_id, actionId=turn)
    harness = await come_back(server, harness, instanceId="two")

    assert await job(harness, "undo", changes=changed("a")) == first["params"]
    assert (
        await repeat
        == await session.call("changes.undo", call_id, actionId=turn)
        == {"actionId": call_id}
    )
    assert len(harness.received("job.start")) == 1


async def test_deleting_a_session_ends_its_job_and_the_wait_for_it(session, harness):
    undoing = await session.begin("changes.undo", actionId=await edited(session, harness, "a"))
    started = await harness.next("job.start")
    await session.call("session.delete")
    with refused("forbidden"):
        await undoing
    assert (await harness.next("job.cancel"))["params"]["jobId"] == started["id"]


async def test_what_an_interrupted_turn_changed_may_come_later(server, session, harness):
    action_id = await session.prompt("Edit.")
    await harness.take()
    with refused("invalid_state", "is running"):
        await harness.call("turn.changes", actionId=action_id, changes=changed("a"))
    harness = await come_back(server, harness, instanceId="two")
    for paths in ("a", "b"):
        await harness.call("turn.changes", actionId=action_id, changes=changed(paths))
    ending = await session.ending(action_id)
    assert (ending["state"], ending["changes"]) == ("interrupted", changed("a"))
    assert [each["changes"] for each in await session.log() if each["kind"] == "changes"] == [
        changed("a")
    ]


async def test_a_harness_cannot_speak_of_anothers_turn(server, session, harness):
    action_id = await session.prompt("Edit.")
    await harness.take()
    await come_back(server, harness, instanceId="two")
    other = await server.harness("other", turns=[action_id])
    await other.finish(action_id, stopReason="end_turn", changes=changed("a"))
    assert "changes" not in await session.ending(action_id)


async def test_a_folder_without_a_repository_gets_no_worktree(admin, harness):
    for method, params in [("session.create", {}), ("task.create", {"key": "k", "content": "x"})]:
        call = admin.begin(method, workspace="repo", isolation="worktree", base="dev", **params)
        with refused("invalid_params", "it has no commit", field="isolation"):
            await with_repository(harness, call, "it has no commit")
    assert harness.received("repository.check")[0]["params"] == {"workspace": "repo", "base": "dev"}
    with refused("invalid_params", "needs `isolation`", field="base"):
        await admin.new_session(workspace="repo", base="dev")
    with refused("invalid_params", "base"):
        await admin.new_session(workspace="repo", isolation="worktree", base="--force")


async def test_a_failed_setup_is_tried_again_like_a_failed_launch(server, admin, harness):
    creating = admin.begin("session.create", workspace="repo", isolation="worktree")
    session = SessionOnWire(admin, (await with_repository(harness, creating))["agentSessionId"])
    await session.prompt("Go.")
    first = await job(harness, "worktree", 1, output="npm: not found", **MADE)
    assert (
        "npm: not found" in (await session.until_waiting_for("dispatchFailed"))["waiting"]["error"]
    )
    server.clock.advance(seconds=1)
    second = await job(harness, "worktree", **MADE)
    assert first["branch"] == second["branch"]
    assert first["jobId"] != second["jobId"]
    assert (await harness.take())["workspacePath"] == MADE["folder"]


async def test_after_a_landing_the_next_turn_gets_a_new_worktree(admin, isolated, harness):
    assert await landing_of(isolated) == {"state": "open", "into": "main"}
    assert len((await admin.call("session.list", landing="open"))["sessions"]) == 1
    landing, twice = [await isolated.begin("changes.land", into="dev") for _ in range(2)]
    order = await job(harness, "land", landed=LANDED | {"into": "dev"})
    assert (order["title"], order["worktree"], "check" in order) == (
        "Add a thing.",
        MADE["worktree"],
        False,
    )
    assert await landing == {"commit": "c1", "into": "dev"}
    with refused("invalid_state", "has landed"):
        await twice
    assert await landing_of(isolated) == {"state": "landed", "commit": "c1", "into": "dev"}
    assert not (await admin.call("session.list", landing="open"))["sessions"]
    assert "branch" not in await isolated.call("session.get")

    await isolated.prompt("More.")
    assert (await job(harness, "worktree", **MADE))["base"] == "dev"
    await edit(harness)
    assert (await landing_of(isolated))["state"] == "empty"


async def test_a_refused_landing_leaves_the_work_open(isolated, harness):
    landing = await isolated.begin("changes.land")
    await job(
        harness, "land", 1, output="2 failed", refused={"reason": "check_failed", "message": "no"}
    )
    with refused("check_failed", output="2 failed"):
        await landing
    assert await landing_of(isolated) == {"state": "open", "into": "main"}


async def test_publishing_and_discarding(isolated, harness):
    publishing = await isolated.begin("changes.publish")
    await job(harness, "publish", 3, output="no remote")
    with refused("invalid_state", "status 3: no remote"):
        await publishing
    publishing = await isolated.begin("changes.publish")
    order = await job(harness, "publish", output="pull/7", commit="p1")
    assert order["report"].startswith("Did it.")
    assert await publishing == {"output": "pull/7"}
    assert (await landing_of(isolated))["state"] == "published"
    await edited(isolated, harness, "b")
    assert (await landing_of(isolated))["state"] == "open"

    discarding = await isolated.begin("changes.discard")
    await job(harness, "discard", discarded=DISCARDED)
    assert await discarding == DISCARDED
    await isolated.begin("changes.get")
    assert (await harness.next("diff.read"))["params"]["discarded"] == "d1"


async def test_a_session_without_a_worktree_has_nothing_to_land(session):
    for method in ("changes.land", "changes.publish", "changes.discard"):
        with refused("invalid_state", "has no worktree"):
            await session.call(method)


@pytest.mark.parametrize("by", ["a stop", "the clock"])
async def test_a_landing_that_hangs_is_cancelled_and_then_given_up(server, isolated, harness, by):
    landing = await isolated.begin("changes.land")
    await harness.next("job.start")
    await isolated.control("stop") if by == "a stop" else server.clock.advance(minutes=90)
    await harness.next("job.cancel")
    await isolated.call("action.seen", actionId="barrier")
    server.clock.advance(minutes=1)
    with refused("invalid_state", "cancelled"):
        await landing
    await isolated.prompt("Next.")
    await harness.take()


async def test_a_stop_that_names_a_job_cancels_no_other(isolated, harness):
    await isolated.begin("changes.publish")
    earlier = await job(harness, "publish")
    await isolated.begin("changes.land")
    started = await harness.next("job.start")
    await isolated.control("stop", expectedActionId=earlier["jobId"])
    await harness.settle()
    assert not harness.received("job.cancel")
    await isolated.control("stop", expectedActionId=(await isolated.call("session.get"))["jobId"])
    assert (await harness.next("job.cancel"))["params"]["jobId"] == started["id"]


async def test_a_cancelled_landing_that_did_happen_is_recorded(server, isolated, harness):
    landing = await isolated.begin("changes.land")
    await harness.next("job.start")
    await isolated.control("stop")
    harness = await come_back(server, harness, instanceId="two")
    assert (await job(harness, "land", landed=LANDED))["settleOnly"]
    assert await landing == LANDED


async def test_a_turn_that_a_limit_cuts_off_leaves_the_word_of_an_undo(session, harness):
    await undo(session, harness, await edited(session, harness, "a"), "a")
    await session.prompts("one", "two")
    await hit_limit(harness)
    await session.call("queue.resume")
    assert "taken back" in (await edit(harness))["prompt"]
    assert (await harness.take())["prompt"] == "two"


async def test_a_stop_during_a_worktrees_setup_pauses_the_queue(server, admin, harness):
    creating = admin.begin("session.create", workspace="repo", isolation="worktree")
    session = SessionOnWire(admin, (await with_repository(harness, creating))["agentSessionId"])
    await session.prompt("Go.")
    await session.control("stop")
    await job(harness, "worktree", 130, **MADE)
    assert await session.waits_for() == "stopped"


async def test_an_answered_job_is_not_sent_again_while_its_answer_is_stored(isolated, harness):
    [ended] = await harness.started()
    publishing = await isolated.begin("changes.publish")
    order = await harness.next("job.start")
    repeat = await harness.begin("turn.finish", actionId=ended, stopReason="end_turn")
    await harness.send(id=order["id"], result={"exitCode": 0})
    await repeat
    await publishing
    await harness.settle()
    assert [each["id"] for each in harness.received("job.start")].count(order["id"]) == 1


async def test_a_jobs_answer_cannot_bloat_its_session(isolated, harness):
    landing = await isolated.begin("changes.land", new_id().upper())
    await job(harness, "land", landed=LANDED | {"into": "x" * 100_000})
    with refused("invalid_state", "malformed"):
        await landing
