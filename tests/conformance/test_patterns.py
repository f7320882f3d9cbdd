"""Each kind of pattern matches something, and refuses something."""

import pytest

from turnkeeper_conformance.patterns import Mismatch, Variables

KNOWN = {"two": 2, "name": "ann", "noon": "2030-01-01T12:00:00.000Z"}


@pytest.mark.parametrize(
    ("pattern", "good", "bad"),
    [
        (1, 1.0, True),
        ({"a": 1}, {"a": 1, "b": 2}, {"b": 1}),
        ([1], [1], [1, 1]),
        ({"a": "$any"}, {"a": None}, {}),
        ({"a": "$absent"}, {}, {"a": None}),
        ({"$name": 1}, {"ann": 1}, {"$name": 1}),
        (["$x", "$x"], [1, 1], [1, 2]),
        (["$take:two", "$two"], [3, 3], [3, 2]),
        ("${name}-1", "ann-1", "bob-1"),
        ("$like:^a", "ab", "ba"),
        ("$above:two", 3, 2),
        ("$above:after:noon:1.5", "2030-01-01T12:00:01.501Z", "2030-01-01T12:00:01.499Z"),
        ({"$length": 2}, [1, 1], [1]),
        ({"$has": {"a": "$x", "b": 2}}, [{"a": 1, "b": 1}, {"a": 2, "b": 2}], [{"a": 1, "b": 1}]),
        ({"$only": 1}, [1, 2], [1, 1]),
        ({"$all": ["$like:a", "$like:b"]}, "ab", "a"),
        ({"$either": [1, 2]}, 2, 3),
        ({"$either": [{"a": 1}]}, {"a": 1}, {"a": 2}),
        ({"$not": "$two"}, 3, 2),
        ({"$hides": "$name"}, {"a": ["bob"]}, {"a": ["joanna"]}),
    ],
)
def test_a_pattern_tells_good_from_bad(pattern, good, bad):
    Variables(KNOWN).match(pattern, good, "it")
    with pytest.raises(Mismatch):
        Variables(KNOWN).match(pattern, bad, "it")


def test_a_wide_text_has_more_bytes_than_characters():
    text = Variables({}).fill("$wide:7")
    assert (len(text.encode()), len(text)) == (7, 4)
