"""Which errors are usage limits, when those reset, and the quota that an agent reports."""

import json
from datetime import datetime

import pytest

from tests.support.limits import HOUR
from tests.support.wire import eventually
from turnkeeper_harness.acp.quota import QuotaMeters
from turnkeeper_harness.acp.reset_times import time_in_words
from turnkeeper_harness.acp.usage_limits import limit_in
from turnkeeper_harness.agents.traits import WELL_KNOWN
from turnkeeper_protocol.errors import RpcError
from turnkeeper_protocol.wire import timestamp

SPECS = {each.id: each for each in WELL_KNOWN}
NOW = datetime.fromisoformat("2026-12-31T08:46:30Z")


def status(*percents, **fields):
    meters = [
        {"meterId": "m", "window": window, "usedPercent": percent, **fields}
        for window, percent in zip(("PT5H", "P7D"), percents, strict=False)
    ]
    return {"pools": [{"poolId": "plan", "meters": meters}]}


def spent(resets_at):
    return {"code": -32003, "message": "Quota exceeded", "data": {"resetsAt": resets_at}}


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("resets 9am (UTC)", "2026-12-31T09:01Z"),
        ("resets 12am (America/Port-au-Prince)", "2027-01-01T05:01Z"),
        ("resets 6:46pm (Asia/Tokyo)", "2026-12-31T09:47Z"),
        ("resets Jan 3, 12pm (Europe/Paris)", "2027-01-03T11:01Z"),
        ("or try again at 4:54 AM.", "2026-12-31T19:55Z"),
        ("or try again at 5:46 PM.", "2026-12-31T08:47Z"),
        ("or try again at 5:44 PM.", "2026-12-31T08:45Z"),
        ("try again at Jan 2nd, 2027 4:54 AM.", "2027-01-01T19:55Z"),
        ("will reset at 01-02 09:46:58 UTC.", "2027-01-02T09:46:58Z"),
        ("will reset at 2026-12-31T18:00:00.5+08:00", "2026-12-31T10:00Z"),
        ("resets 9am (UTC-3)", "2026-12-31T12:01Z"),
        ("It will reset in 2 hours 5 minutes.", "2026-12-31T10:51:30Z"),
        ("Please retry in 1m30s", "2026-12-31T08:48Z"),
        ("try again in 20ms", None),
        ("resets 9am (Mars/Olympus)", None),
        ("resets at 25:00", None),
        ("resets Dec 1, 9am", None),
        ("retry 3 times, or try again later", None),
    ],
)
def test_a_time_in_words_is_the_next_such_time(words, expected):
    found = time_in_words(words, NOW, "Asia/Tokyo")
    assert found == (expected and datetime.fromisoformat(expected))


@pytest.mark.parametrize(
    ("agent", "code", "words", "data", "is_limit"),
    [
        ("goose", -32003, "Quota exceeded", {"resetsAt": "soon"}, True),
        ("goose", -32004, "Busy", None, True),
        ("claude", -32603, "Request rejected", {"errorKind": "rate_limit"}, True),
        ("claude", -32603, "529 Overloaded", {"errorKind": "server_error"}, True),
        ("codex", -32603, "exceeded retry limit, last status: 429", None, True),
        ("opencode", -32603, "Internal error", {"details": "5-hour usage limit reached"}, True),
        ("qwen", 429, "Later", None, True),
        ("vibe", -31001, "Later", None, True),
        ("gemini", -32603, "Quota exceeded. Check your billing. Retry in 20s.", None, True),
        ("goose", -31001, "Later", None, False),
        ("codex", -32003, "Quota exceeded. Check your plan and billing details.", None, False),
        ("claude", -32603, "Usage limit of $0", {"errorKind": "billing_error"}, False),
        ("goose", -32603, "Request too large for this rate limit", None, False),
        ("goose", -32603, "401: invalid API key. See your rate limits.", None, False),
        ("goose", -32603, "EDQUOT: disk quota exceeded at line 429", None, False),
    ],
)
def test_only_what_waiting_mends_is_a_limit(agent, code, words, data, is_limit):
    limit = limit_in(RpcError(code, words, data), SPECS[agent], QuotaMeters(SPECS[agent]))
    assert (limit is not None) == is_limit


def test_a_full_meter_gives_the_reset_only_of_a_spent_quota():
    meters = QuotaMeters(spec := SPECS["claude"])
    meters.note_status(status(100, resetsAt="2999-01-01T00:00:00Z"))
    assert limit_in(RpcError(-32003, "Spent"), spec, meters).resets_at.year == 2999
    assert limit_in(RpcError(-32603, "Too many requests"), spec, meters).resets_at is None


def test_only_a_noticeable_change_of_quota_is_news():
    meters, news = QuotaMeters(SPECS["claude"]), []
    meters.on_change = lambda: news.append({it.name: it.used_percent for it in meters.windows})
    for percent in (10.1, 10.9, -1, "all", 11):
        meters.note_status(status(percent))
    week = {"unifiedWindows": {"seven_day": {"utilization": 0.5}}}
    meters.note_update({"_meta": {"_claude/rateLimit": week}})
    meter = {"meterId": "cap", "used": 1, "limit": 4}
    meters.note_status({"pools": [7, {"poolId": "x", "label": "Extra", "meters": [meter]}]})
    meters.note_status({"pools": []})
    both = {"5 hours": 11, "week": 50}
    assert news == [{"5 hours": 10.1}, {"5 hours": 11}, both, both | {"Extra: cap": 25}, {}]


async def test_a_limit_is_waited_out_and_talk_of_one_is_not(with_agent, server):
    session = await with_agent()
    talk = await session.run("You've hit your usage limit. 429. Try again at 4:54 AM.")
    reset = timestamp(server.clock.now() + HOUR)
    ending = await session.run(f"error_as {json.dumps(spent(reset))}")
    assert (talk["state"], ending["stopReason"]) == ("completed", "usage_limit")
    assert (await session.snapshot())["waiting"]["until"] == reset
    server.clock.advance(ms=HOUR)
    assert (await session.ending(ending["continuedBy"]))["state"] == "completed"


@pytest.mark.parametrize("method", ["session/new", "session/resume", "session/set_config_option"])
async def test_a_limit_before_the_prompt_loses_no_context_or_setting(
    with_agent, server, recording, method
):
    session = await with_agent()
    await session.control("setModel", model="large")
    if method != "session/new":
        await session.run("crash now")
    reset = timestamp(server.clock.now() + HOUR)
    (refusals := recording.file.with_name("refusals.json")).write_text(
        json.dumps({method: spent(reset)})
    )
    ending = await session.run("hello")
    assert (await session.snapshot())["waiting"]["until"] == reset
    refusals.unlink()
    server.clock.advance(ms=HOUR)
    assert (await session.ending(ending["continuedBy"]))["state"] == "completed"
    assert json.loads((await session.run("whoami"))["reply"])["brain"] == "large"
    assert len(recording.of("session/new")) == 1 + (method == "session/new")


async def test_the_quota_reaches_the_server_and_only_a_checkup_asks(with_agent, server, recording):
    session = await with_agent(env={"QUOTA": json.dumps(status(7))})
    statuses = [status(each, 40, resetsAt="2999-01-01T01:00:00+01:00") for each in range(30)]
    await session.run(f"quota {json.dumps(statuses)}")
    expected = [
        {"name": name, "usedPercent": percent, "resetsAt": "2999-01-01T00:00:00.000Z"}
        for name, percent in (("5 hours", 29), ("week", 40))
    ]

    async def has_arrived():
        agents = (await server.admin.call("quota.list"))["agents"]
        return [each["quota"] for each in agents] == [expected]

    await eventually(has_arrived)
    assert not recording.of("quota/status")
    checked = (await server.admin.call("harness.check", harness="real"))["agents"]
    assert checked[0]["quota"] == [{"name": "5 hours", "usedPercent": 7}]
