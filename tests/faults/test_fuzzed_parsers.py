"""Whatever our own parsers are given, they return a result or their own error."""

import json
from contextlib import suppress
from zoneinfo import ZoneInfo

from hypothesis import given, settings
from hypothesis import strategies as st

from turnkeeper_protocol import jsonrpc
from turnkeeper_protocol.errors import RpcError
from turnkeeper_protocol.wire import encode
from turnkeeper_server.inbox.fields import TaskFileError
from turnkeeper_server.inbox.task_file import read_task
from turnkeeper_server.rpc import frames
from turnkeeper_server.tasks import cron, terms
from turnkeeper_server.webhooks.guard import parse_url

seeded = settings(derandomize=True, max_examples=250, deadline=None, database=None)
ZONE = ZoneInfo("America/New_York")


def made_of(words, *more, size=14):
    """Text from a grammar's own pieces, which gets deeper than random characters do."""
    pieces = st.sampled_from([*words.split(), *more]) | st.text(max_size=1)
    return st.lists(pieces, max_size=size).map("".join)


@seeded
@given(
    made_of(
        r'{ } [ ] , : " \ "jsonrpc":"2.0" "id": "method":"hello" '
        r'"params": "result": 1 null 1e999 "\ud800"'
    )
)
def test_frames(text):
    with suppress(RpcError):
        members, _ = frames.parse(text.encode())
        json.loads(text)
        for member in members:
            json.loads(jsonrpc.response(member.id or jsonrpc.NULL, {}))


@seeded
@given(st.lists(made_of("* / - , 0 1 2 7 12 29 31 59 feb sun", size=3), min_size=5, max_size=5))
def test_cron(fields):
    with suppress(cron.CronError):
        assert cron.parse(" ".join(fields)).next_after(10**12, ZONE) > 10**12


@seeded
@given(
    st.sampled_from(["---\n", "<!-- ", ""]),
    made_of(
        r"""cron: check: permissions: maxCostUsd: nan * ! & [ ] { } | > " ' \ud83d ? - #""",
        " ",
        "\n",
    ),
    st.sampled_from(["\n---\nGo.", " -->Go.", ""]),
)
def test_task_files(opening, header, closing):
    with suppress(TaskFileError):
        assert b'"content":' in encode(read_task(f"{opening}{header}{closing}".encode()))


@seeded
@given(made_of("0001 1970 2027 9999 - 01 1 31 T : 00 24 + Z . W", " "))
def test_times(text):
    with suppress(RpcError):
        assert abs(terms.moment_of("schedule", text, ZONE)) < 10**14


@seeded
@given(made_of("[ ] : @ . / % xn-- a é 0 65536 ::1 ? #"))
def test_webhook_addresses(text):
    with suppress(RpcError):
        assert parse_url(f"http://{text}").netloc.decode()
