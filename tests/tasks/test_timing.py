"""When tasks run. The clock starts at 2027-01-01T00:00Z, a Friday."""

from datetime import datetime

import pytest

from tests.support.wire import DONE, TaskOnWire, refused
from turnkeeper_protocol.wire import epoch_ms

pytestmark = pytest.mark.usefixtures("harness")


async def downtime(server, task, *, minutes):
    await server.stop()
    server.clock.advance(minutes=minutes)
    await server.start()
    return TaskOnWire(server.admin, task.key), await server.harness()


def skips(detail):
    return [
        (each["first"][5:16], each["count"], each["reason"]) for each in detail.get("skipped", [])
    ]


@pytest.mark.parametrize("fields", [{}, {"schedule": "2020-01-01T00:00:00Z", "missed": "skip"}])
async def test_no_schedule_or_a_past_one_means_now(admin, fields):
    assert (await (await admin.new_task(**fields)).get())["status"] == "running"


async def test_a_time_without_an_offset_is_in_the_tasks_zone(server, admin, harness):
    task = await admin.new_task(schedule="2027-1-1 9:30", timezone="Asia/Tokyo")
    assert (await task.get())["nextRunAt"] == "2027-01-01T00:30:00.000Z"
    server.clock.advance(minutes=30, ms=-1)
    assert await harness.started() == []
    server.clock.advance(ms=1)
    await harness.play(DONE)
    assert (await task.ending())["startedAt"] == "2027-01-01T00:30:00.000Z"
    await task.do("update", timezone="UTC")
    assert "nextRunAt" not in await task.get()


async def test_the_servers_zone_is_stored_with_the_task(server):
    await server.restart(timezone="Asia/Tokyo")
    await server.admin.new_task(cron="0 12 * * *")
    await server.restart(timezone="UTC")
    await (task := TaskOnWire(server.admin, "task")).do("update", priority=1)
    detail = await task.get()
    assert (detail["timezone"], detail["nextRunAt"]) == ("Asia/Tokyo", "2027-01-01T03:00:00.000Z")


async def test_with_cron_a_schedule_is_the_earliest_time(admin):
    task = await admin.new_task(cron="0 8 * * *", schedule="2027-01-05T08:00:00Z")
    assert (await task.get())["nextRunAt"] == "2027-01-05T08:00:00.000Z"


@pytest.mark.parametrize(
    ("expression", "eve", "expected"),
    [
        ("30 2 * * *", "2027-03-14T04:00Z", "2027-03-14T07:00:00.000Z"),
        ("30 1 * * *", "2027-11-07T04:00Z", "2027-11-07T05:30:00.000Z"),
    ],
)
async def test_it_runs_once_on_the_night_that_the_clocks_change(
    server, admin, harness, expression, eve, expected
):
    server.clock.advance(ms=epoch_ms(datetime.fromisoformat(eve)) - server.clock.now())
    task = await admin.new_task(cron=expression, timezone="America/New_York")
    for _ in range(10):
        server.clock.advance(minutes=30)
        now = server.clock.now()
        detail = await task.until(
            lambda t, now=now: epoch_ms(datetime.fromisoformat(t["nextRunAt"])) > now
        )
        if detail["status"] == "running":
            await harness.play(DONE)
    assert [each["startedAt"] for each in (await task.get())["executions"]] == [expected]


async def test_a_recurring_task_survives_a_failed_run_and_is_not_archived(server, admin, harness):
    task = await admin.new_task(cron="@hourly", autoArchive=True, maxBlockedResumes=0)
    for reply, status, upcoming in [("GOAL: blocked no", "failed", "T02"), (DONE, "done", "T03")]:
        server.clock.advance(minutes=60)
        await harness.play(reply)
        detail = await task.get()
        assert (detail["status"], upcoming in detail["nextRunAt"], "archivedAt" in detail) == (
            status,
            True,
            False,
        )
    first, second = detail["executions"]
    assert first["sessionId"] != second["sessionId"]
    assert "blocked" in (await task.do("get", executionId=first["id"]))["task"]["reports"]["report"]
    assert (await task.do("runs", limit=1))["executions"] == [second]


async def test_runs_never_overlap_and_the_skipped_time_is_on_record(server, admin, harness):
    task = await admin.new_task(cron="*/10 * * * *")
    server.clock.advance(minutes=10)
    await harness.take()
    server.clock.advance(minutes=10)
    detail = await task.until(skips)
    assert (skips(detail), len(detail["executions"])) == ([("01-01T00:20", 1, "overlap")], 1)


async def test_a_clock_that_goes_back_repeats_no_run(server, admin, harness):
    task = await admin.new_task(cron="@hourly")
    server.clock.advance(minutes=60)
    await harness.play(DONE)
    server.clock.advance(minutes=-30)
    await task.do("pause")
    await task.do("resume")
    assert (await task.get())["nextRunAt"] == "2027-01-01T02:00:00.000Z"


@pytest.mark.parametrize("away", ["down", "asleep"])
@pytest.mark.parametrize(
    ("fields", "last_skip"),
    [({}, None), ({"missed": "skip"}, "missed"), ({"deadline": "15 * * * *"}, "deadline")],
)
async def test_missed_runs(server, admin, away, fields, last_skip):
    task = await admin.new_task(cron="@hourly", **fields)
    if away == "down":
        task, _ = await downtime(server, task, minutes=200)
    else:
        server.clock.advance(minutes=200)
    detail = await task.until(lambda now: now["nextRunAt"] == "2027-01-01T04:00:00.000Z")
    older = [("01-01T01:00", 1, "missed"), ("01-01T02:00", 1, "missed")]
    assert skips(detail) == older + ([("01-01T03:00", 1, last_skip)] if last_skip else [])
    made_up = [each["dueAt"] for each in detail["executions"]]
    assert made_up == ([] if last_skip else ["2027-01-01T03:00:00.000Z"])


async def test_many_missed_runs_are_counted(server, admin):
    task, _ = await downtime(server, await admin.new_task(cron="* * * * *"), minutes=365 * 24 * 60)
    detail = await task.until(skips)
    assert (skips(detail), detail["skippedCount"]) == (
        [("01-01T00:01", 525_599, "missed")],
        525_599,
    )


async def test_skip_counts_even_a_short_downtime_and_applies_to_a_one_off(server, admin):
    task = await admin.new_task(schedule="2027-01-01T00:00:30Z", missed="skip")
    task, _ = await downtime(server, task, minutes=1)
    detail = await task.until(skips)
    assert (detail["status"], detail["executions"]) == ("stopped", [])


async def test_a_run_that_waits_past_its_deadline_does_not_start(server, admin, harness):
    await harness.close()
    task = await admin.new_task(cron="0 2 * * *", deadline="0 7 * * *")
    server.clock.advance(minutes=120)
    await task.until(lambda now: now.get("waiting") == "harnessOffline")
    server.clock.advance(minutes=300)
    assert skips(await task.until(skips)) == [("01-01T02:00", 1, "deadline")]
    assert await (await server.harness()).started() == []


async def test_paused_and_archived_tasks_never_run(server, admin, harness):
    later = "2027-01-01T00:30:00Z"
    tasks = [
        await admin.new_task(key, **when)
        for key, when in [
            ("a", {"cron": "@hourly"}),
            ("b", {"schedule": later, "missed": "skip"}),
            ("c", {"cron": "@hourly"}),
        ]
    ]
    for task, verb in zip(tasks, ["stop", "pause", "archive"], strict=True):
        await task.do(verb)
        with refused("invalid_state"):
            await task.do("rerun")
    server.clock.advance(minutes=90)
    assert await harness.started() == []
    assert not any(["nextRunAt" in await task.get() for task in tasks])

    for task, verb in zip(tasks, ["resume", "resume", "restore"], strict=True):
        await task.do(verb)
    details = [await task.get() for task in tasks]
    assert [each.get("nextRunAt", each["status"])[-13:] for each in details] == [
        "02:00:00.000Z",
        "running",
        "02:00:00.000Z",
    ]


async def test_a_clock_that_was_set_ahead_and_corrected_stalls_nothing(server, admin, harness):
    task, year = await admin.new_task(cron="@hourly"), 365 * 24 * 60
    server.clock.advance(minutes=year)
    await harness.play(DONE)
    server.clock.advance(minutes=-year)
    server.clock.advance(seconds=15)
    await task.until(lambda now: now["nextRunAt"] == "2027-01-01T01:00:00.000Z")


async def test_no_cron_time_runs_twice_however_far_the_clock_goes_back(server, admin, harness):
    task = await admin.new_task(cron="* * * * *")
    for _ in range(22):
        server.clock.advance(minutes=1)
        await harness.play(DONE)
    server.clock.advance(minutes=-22)
    server.clock.advance(seconds=15)
    await task.until(lambda now: now["nextRunAt"] == "2027-01-01T00:01:00.000Z")
    server.clock.advance(seconds=45)
    await task.until(lambda now: now["nextRunAt"] == "2027-01-01T00:02:00.000Z")
    assert len(await harness.started()) == 22


async def test_the_newest_time_replaces_one_that_still_waits(server, admin, harness):
    await harness.close()
    task = await admin.new_task(cron="@hourly")
    for hour in (1, 2):
        server.clock.advance(minutes=60)
        detail = await task.until(
            lambda now, h=hour: now.get("waiting") and f"T0{h}" in now["nextRunAt"]
        )
    assert skips(detail) == [("01-01T01:00", 1, "missed")]
    [item, _] = sorted(
        (await admin.call("digest.get"))["attention"], key=lambda each: "due" in each["text"]
    )
    assert ("was skipped" in item["text"], item["at"][11:16]) == (True, "01:00")


async def test_a_deadline_is_looked_at_again_just_before_the_start(server, admin, harness):
    await harness.close()
    task = await admin.new_task(cron="0 1 * * *")
    server.clock.advance(minutes=60)
    await task.until(lambda now: now.get("waiting"))
    await admin.call("config.set", defaultDeadline="0 6 * * *")
    server.clock.advance(minutes=480)
    assert await (await server.harness()).started() == []
    assert skips(await task.get()) == [("01-01T01:00", 1, "deadline")]
