"""Where the harness finds the command that a request is for."""

import pytest

from turnkeeper_harness.acp.questions import PERMISSION, ToolCalls, question_from
from turnkeeper_protocol.limits import LIMITS
from turnkeeper_protocol.wire import encode


def question(earlier, **request):
    calls = ToolCalls()
    calls.note({"toolCallId": "t", "kind": "execute", "title": "ls"} | earlier)
    params = {"toolCall": {"toolCallId": "t", **request}, "options": [], "command": "ls"}
    return question_from(PERMISSION, params, calls)


@pytest.mark.parametrize(
    ("earlier", "request_", "command"),
    [
        ({"rawInput": {"command": "rm a"}}, {}, "rm a"),
        ({"rawInput": {"command": "rm"}}, {"rawInput": {"command": "rm a"}}, "rm a"),
        ({}, {"rawInput": {"command": ["bash", "-lc", "rm a"]}}, "bash -lc 'rm a'"),
        ({}, {"rawInput": {"command": [1]}}, None),
        ({}, {"kind": "edit", "rawInput": {"command": "create"}}, None),
        ({}, {}, None),
    ],
)
def test_it_comes_from_the_input_and_never_from_the_title(earlier, request_, command):
    assert question(earlier, **request_).command == command


@pytest.mark.parametrize("more", [{"url": "https://a.test"}, {"additionalPermissions": {"a": 1}}])
def test_a_request_for_more_than_the_command_has_a_caution(more):
    assert question({}, rawInput={"command": "ls"} | more).caution


def test_a_long_command_is_kept_whole_and_the_question_still_fits():
    asked = question({}, title="a" * 90_000, rawInput={"command": (long := "a" * 80_000)})
    assert (asked.command, len(encode(asked)) < LIMITS.question_bytes) == (long, True)
