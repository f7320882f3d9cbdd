"""Whatever our own parsers are given, they return a sound result or their own error.

Random text almost never parses. So each test draws valid inputs, damages some of them, and fails
unless the parser both accepts and refuses a fair share.
"""

import json
from collections import Counter
from datetime import datetime
from zoneinfo import ZoneInfo

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from turnkeeper_protocol.errors import RpcError
from turnkeeper_protocol.task_files.fields import TaskFileError
from turnkeeper_protocol.task_files.reader import read_task
from turnkeeper_protocol.wire import encode
from turnkeeper_server.api.moments import moment_of
from turnkeeper_server.features.notifications.service.address_guard import parse_url
from turnkeeper_server.features.tasks.rules import cron
from turnkeeper_server.transports.websocket import frames

ZONE = ZoneInfo("America/New_York")
EXAMPLES = 250
ENOUGH = EXAMPLES // 10


def fuzz(inputs, check, refusal):
    """`check` parses one input and asserts on the result. It raises `refusal` for a bad input."""
    outcomes = Counter()

    @settings(
        derandomize=True,
        max_examples=EXAMPLES,
        deadline=None,
        database=None,
        suppress_health_check=[HealthCheck.too_slow],
    )
    @given(inputs)
    def run(text):
        try:
            check(text)
        except refusal:
            outcomes["refused"] += 1
        else:
            outcomes["accepted"] += 1

    run()
    assert min(outcomes["accepted"], outcomes["refused"]) >= ENOUGH, outcomes


def words(text, *more):
    return st.sampled_from([*text.split(), *more])


def joined(*parts, by=""):
    return st.tuples(*parts).map(by.join)


@st.composite
def damaged(draw, valid, pieces):
    """A valid text, in which up to three places are overwritten by the grammar's own pieces."""
    text = draw(valid)
    for _ in range(draw(st.sampled_from([0, 1, 1, 3]))):
        start = draw(st.integers(0, len(text)))
        end = start + draw(st.integers(0, 3))
        text = text[:start] + draw(pieces | st.text(max_size=1)) + text[end:]
    return text


def test_frames():
    ids = st.integers() | st.text(max_size=4) | st.none()
    values = st.recursive(ids, lambda inner: st.lists(inner, max_size=2), max_leaves=3)
    message = st.fixed_dictionaries(
        {"jsonrpc": st.just("2.0"), "method": words("hello queue.get é")},
        optional={"id": ids, "params": st.dictionaries(words("a b"), values)},
    )
    valid = (message | st.lists(message, min_size=1, max_size=3)).map(json.dumps)
    pieces = words(r'{ } [ ] , : " \ "id": "params": "result": 1 null 1e999 "\ud800"')
    envelopes = []

    def check(text):
        frame = frames.parse(text.encode())
        if not frame.is_batch and (error := getattr(frame.members[0], "error", None)):
            raise error
        sent = json.loads(text)
        assert frame.is_batch == isinstance(sent, list)
        for member, original in zip(frame.members, sent if frame.is_batch else [sent], strict=True):
            id = json.loads(member.id or b"null")
            if isinstance(member, frames.Asked) and not member.error:
                assert (member.method, id) == (original["method"], original.get("id"))
                assert json.loads(bytes(member.params)) == (original.get("params") or {})
                envelopes.append(member)

    fuzz(damaged(valid, pieces), check, RpcError)
    # A frame also parses if all its members are malformed.
    assert len(envelopes) >= ENOUGH


def test_cron():
    def field(low, high, *names):
        number = st.integers(low, high)
        span = st.tuples(number, number).map(lambda ends: f"{min(ends)}-{max(ends)}")
        term = words("* */2", *names) | number.map(str) | joined(span, words("/1 /3", ""))
        return st.lists(term, min_size=1, max_size=2).map(",".join)

    days, months, weekdays = field(1, 31), field(1, 12, "feb", "JAN-mar"), field(0, 7, "mon-sun")
    valid = joined(field(0, 59), field(0, 23), days, months, weekdays, by=" ")

    def check(text):
        parsed = cron.parse(text)
        first = parsed.next_after(10**12, ZONE)
        assert 10**12 < first < parsed.next_after(first, ZONE)
        assert first % 60_000 == 0
        assert parsed.next_after(first - 1, ZONE) == first

    pieces = words("* / - , 0 1 2 7 12 29 31 59 feb sun", " ")
    fuzz(damaged(valid, pieces), check, cron.CronError)


def test_task_files():
    lines = ["cron: '0 2 * * *'", "check: make test", "permissions: allow", "maxCostUsd: 2.5"]
    header = st.lists(st.sampled_from(lines), min_size=1, unique=True).map("\n".join)
    forms = ["---\n{}\n---\nGo.", "<!-- {} -->Go.", "{}\n\nGo.", "{}\nprompt: Go."]
    valid = st.builds(str.format, st.sampled_from(forms), header)
    pieces = words(r"""cron: check: nan * ! & [ ] { } | > " ' \ud83d ? - #""", " ", "\n")
    with_fields = []

    def check(text):
        task = json.loads(encode(read_task(text.encode())))
        assert isinstance(task.pop("content"), str)
        assert None not in task.values()
        if task:
            with_fields.append(text)

    fuzz(damaged(valid, pieces), check, TaskFileError)
    # Any prose is a task too, with no field to parse.
    assert len(with_fields) >= ENOUGH


def test_times():
    walls = st.datetimes(datetime(1970, 1, 1), datetime(2999, 12, 31))  # noqa: DTZ001
    forms = st.sampled_from(["%Y-%m-%d", "%Y-%m-%d %H:%M", "%Y-%m-%dT%H:%M:%S.%f", "%G-W%V-%u"])
    offsets = words("Z +05:30 -23:59", "")
    valid = st.builds(datetime.strftime, walls, forms) | joined(
        walls.map(datetime.isoformat), offsets
    )

    def check(text):
        moment = moment_of("schedule", text, ZONE)
        read = datetime.fromtimestamp(moment / 1000, ZONE)
        # An offset can move a time into the year before or after.
        assert abs(read.year - int(text.strip()[:4])) <= 1
        assert moment_of("schedule", text.lower(), ZONE) == moment

    pieces = words("0001 1970 2027 9999 - 01 1 31 T : 00 24 + Z . W", " ")
    fuzz(damaged(valid, pieces), check, RpcError)


def test_webhook_addresses():
    valid = joined(
        words("http:// https:// https://me:secret@"),
        words("a.test é.test xn--9ca.test 192.0.2.1 [::1]"),
        words(":1 :65535", ""),
        words("/ /a%20b?c=d#e", ""),
    )

    def check(text):
        url = parse_url(text)
        assert url.scheme in ("http", "https")
        assert url.netloc.decode()
        assert parse_url(str(url)).netloc.lower() == url.netloc.lower()

    fuzz(damaged(valid, words("[ ] : @ . / % xn-- a é 0 65536 ::1 ? #")), check, RpcError)
