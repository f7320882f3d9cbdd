import random
from datetime import UTC, datetime
from itertools import islice
from zoneinfo import ZoneInfo

import pytest
from cronsim import CronSim, CronSimError

from tests.support.wire import refused
from turnkeeper_protocol.wire import epoch_ms, timestamp
from turnkeeper_server.features.tasks.rules import cron

NEW_YORK = "America/New_York"


def times(expression, after, count, zone="UTC"):
    start = epoch_ms(datetime.fromisoformat(after))
    found = cron.parse(expression).times_after(start, ZoneInfo(zone))
    return [timestamp(each)[5:16] for each in islice(found, count)]


@pytest.mark.parametrize(
    ("expression", "after", "expected"),
    [
        ("30 2 * * *", "2027-03-13T12:00Z", ["03-14T07:00", "03-15T06:30"]),
        ("15,45 2 * * *", "2027-03-13T12:00Z", ["03-14T07:00", "03-15T06:15"]),
        ("30 1 * * *", "2027-11-06T12:00Z", ["11-07T05:30", "11-08T06:30"]),
        ("30 1 * * *", "2027-11-07T05:30Z", ["11-08T06:30"]),
        ("0 */2 * * *", "2027-03-14T04:00Z", ["03-14T05:00", "03-14T08:00"]),
        ("30 * * * *", "2027-11-07T05:00Z", ["11-07T05:30", "11-07T06:30", "11-07T07:30"]),
        # Here cronsim fires in both 1 o'clock hours, since the minute starts with `*`.
        ("*/30 1 * * *", "2027-11-07T04:00Z", ["11-07T05:00", "11-07T05:30", "11-08T06:00"]),
    ],
)
def test_the_nights_when_the_clocks_change(expression, after, expected):
    assert times(expression, after, len(expected), NEW_YORK) == expected


@pytest.mark.parametrize(
    ("expression", "days"),
    [
        ("0 0 1,15 * 5", [1, 7, 14, 15, 21, 28]),
        ("0 0 */2 * mon", [3, 17, 31]),
        ("0 0 1-31/10 * fri", [1, 7, 11, 14, 21, 28, 31]),
        ("0 0 1-7 * */6", [1, 2]),
        ("0 0 9-9 * *", [9]),
        ("0 0 * AUG 7", [2, 9, 16, 23, 30]),
        ("0 0 * * sat-sun", [1, 2, 8, 9, 15, 16, 22, 23, 29, 30]),
        ("0 0 25/3 * *", [25, 28, 31]),
        (" @Weekly ", [2, 9, 16, 23, 30]),
    ],
)
def test_days_of_august_2026(expression, days):
    *august, next_one = times(expression, "2026-07-31T12:00Z", len(days) + 1)
    assert august == [f"08-{day:02}T00:00" for day in days]
    assert not august[-1] < next_one < "09"


def test_a_leap_day_comes_in_the_end():
    moment = cron.parse("0 0 29 2 *").next_after(
        epoch_ms(datetime(2097, 1, 1, tzinfo=UTC)), ZoneInfo("UTC")
    )
    assert timestamp(moment).startswith("2104-02-29")


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        ("", "five fields.*not 0"),
        ("* * * * * *", "five fields.*not 6"),
        ("@reboot", "@daily"),
        ("R * * * *", "'r'"),
        ("60 * * * *", "0 to 59"),
        ("*/0 * * * *", "step"),
        ("*/90 * * * *", "wider than the minute"),
        ("0 0-23/36 * * *", "wider than the hour"),
        ("0 0 * * */14", "wider than the day of week"),
        ("0 9 * * Monday", "sun, mon"),
        ("2027-03-01", "must be a cron expression"),
        ("0 0 L * *", "'l'"),
        ("0 0 * * 5#2", "5#2"),
        ("0 22-2 * * *", "backwards"),
        ("1,,2 * * * *", "''"),
        ("\u0663 * * * *", "minute"),
        ("0 0 30,31 2 *", "never"),
    ],
)
def test_what_is_refused(expression, cause):
    with pytest.raises(cron.CronError, match=cause):
        cron.parse(expression)


def test_it_agrees_with_cronsim_apart_from_the_intended_differences():
    chance = random.Random(2027)
    # Each starts shortly before its zone's clocks change.
    starts = [
        (NEW_YORK, "2027-03-13"),
        (NEW_YORK, "2027-11-06"),
        ("Europe/London", "2027-03-27"),
        ("Europe/Berlin", "2027-10-30"),
        ("Australia/Sydney", "2027-04-02"),
        ("America/Santiago", "2027-09-04"),
        ("America/Havana", "2027-11-06"),
        ("Asia/Kolkata", "2027-02-26"),
    ]

    def field(low, high, *, stars):
        a, b = sorted(chance.sample(range(low, high + 1), 2))
        fixed = [f"{a}", f"{a},{b}", f"{a}-{b}", f"{a}-{b}/2", f"{low}-{min(low + 3, high)}"]
        return chance.choice(fixed + stars)

    compared = 0
    for _ in range(600):
        hour = field(0, 23, stars=["*", "*/2", "*/5"])
        minute = field(0, 59, stars=["*/20"] if hour.startswith("*") else [])
        day, month, weekday = (
            field(*bounds, stars=["*"] * 8 + ["*/2", "*/3"])
            for bounds in ((1, 31), (1, 12), (0, 7))
        )
        expression = f"{minute} {hour} {day} {month} {weekday}"
        name, day = chance.choice(starts)
        start = datetime.fromisoformat(f"{day}T12:00Z").astimezone(zone := ZoneInfo(name))
        try:
            expected = [epoch_ms(each) for each in islice(CronSim(expression, start), 40)]
        except CronSimError:
            continue
        if hour.startswith("*/"):
            # Where the clocks skip midnight, cronsim fires at 01:00 though that hour isn't named.
            step = int(hour[2:])
            expected = [
                t for t in expected if datetime.fromtimestamp(t / 1000, zone).hour % step == 0
            ]
        ours = cron.parse(expression).times_after(epoch_ms(start), zone)
        assert list(islice(ours, len(expected))) == expected, (expression, name)
        compared += 1
    assert compared > 550


async def test_preview(admin):
    preview = await admin.call(
        "schedule.preview",
        cron="30 2 * * *",
        timezone="america/new_york",
        after="2027-03-13 12:00",
        count=2,
    )
    assert preview == {"times": ["2027-03-14T07:00:00.000Z", "2027-03-15T06:30:00.000Z"]}
    assert (await admin.call("schedule.preview", cron="@daily"))["times"][
        0
    ] == "2027-01-02T00:00:00.000Z"
    with refused("invalid_params", "never"):
        await admin.call("schedule.preview", cron="0 0 31 4 *")
