"""What people are shown of a refused value, and of a long text."""

import pytest

from tests.support.wire import refused
from turnkeeper_protocol.wording import end_of, start_of


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"timeoutMs": 0}, "`timeoutMs` must be at least 1"),
        ({"maxCostUsd": 0}, "`maxCostUsd` must be more than 0"),
        ({"priority": "high"}, "`priority` must be a whole number"),
        ({"isolation": "box"}, "`isolation` can't be 'box'"),
        ({"harness": "a\nb"}, "`harness` can't be empty or hold control characters"),
        ({"cheque": "make"}, "`cheque` is not a known field"),
    ],
)
async def test_a_refusal_names_the_field(admin, harness, fields, words):
    with refused("invalid_params", words, field=next(iter(fields))):
        await admin.new_task(**fields)


def test_a_text_is_cut_between_words():
    text = "The migration has finished without errors"
    assert (start_of(text, 20), end_of(text, 20)) == ("The migration has…", "…without errors")
    assert start_of(text, len(text)) == end_of(text, len(text)) == text
    assert (start_of("夜" * 99, 4), end_of("夜" * 99, 4)) == ("夜夜夜…", "…夜夜夜")
