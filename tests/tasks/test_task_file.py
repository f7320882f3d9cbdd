import json
import textwrap

import pytest

from turnkeeper_protocol.task_files.fields import TaskFileError
from turnkeeper_protocol.task_files.reader import read_task

BODY = "# 日报\n\nWrite it.\n\n---\n\nThanks."
CLEAN = f'---\ncron: "*/5 * * * *"\npriority: 8\nautoArchive: true\n---\n{BODY}\n'
EXPECTED = {"cron": "*/5 * * * *", "priority": 8, "autoArchive": True, "content": BODY}

AS_PEOPLE_SAVE_IT = {
    "clean": CLEAN.encode(),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "CRLF": CLEAN.replace("\n", "\r\n").encode(),
    "blank lines above": f"\n  \n{CLEAN}".encode(),
    "spaces after the fences": CLEAN.replace("---\n", "--- \n", 2).encode(),
    "as typed": (
        f"---\nCron: */5 * * * *  # often\nPriority:8\nauto_archive: Yes\nwebhook:\n---\n\n{BODY}"
    ).encode(),
    "comments": (
        f"<!-- cron: */5 * * * * -->\n\n<!--PRIORITY\uff1a8-->\n<!-- auto-archive: 'on' -->\n{BODY}"
    ).encode(),
    "indented": CLEAN.replace("cron", "  cron")
    .replace("\npri", "\n  pri")
    .replace("\nauto", "\n  auto")
    .encode(),
    "a blank line at the end": f"{CLEAN}   \n".encode(),
    "both, with more dashes": (
        "<!--- priority: 8 --->\n" + CLEAN.replace("priority: 8\n", "")
    ).encode(),
    "no dashes": f"cron: */5 * * * *\nPriority: 8\nautoArchive: yes\n\n{BODY}".encode(),
    "with labels": CLEAN.replace(
        "cron", "name: sweep\ndescription: Sorts: all\n  of it, & more\ntags:\n- a\ntitle: *x\ncron"
    ).encode(),
    "JSON": json.dumps(EXPECTED | {"description": {"a": [1]}}, indent=2).encode("utf-8-sig"),
    "YAML": (CLEAN.split("---\n")[1] + f"prompt: |\n{textwrap.indent(BODY, '  ')}\n").encode(),
    "one comment": f"<!--\ncron: */5 * * * *\npriority: 8\nautoArchive: true\n-->\n{BODY}".encode(),
}


@pytest.mark.parametrize("name", AS_PEOPLE_SAVE_IT)
def test_the_same_task(name):
    assert read_task(AS_PEOPLE_SAVE_IT[name]) == EXPECTED


@pytest.mark.parametrize(
    ("line", "value"),
    [
        ("schedule: 2027-01-05 08:00", "2027-01-05 08:00"),
        ("cron: @daily", "@daily"),
        ("workspace: 007", "007"),
        ("workspace: no", "no"),
        ('workspace: "\\ud83d\\ude00"', "😀"),
        ("maxCostUsd: 2.5", 2.5),
        ("missed: Skip", "skip"),
        ("permissions: Allow", "allow"),
        ("permissions: read, edit", {"allow": ("read", "edit")}),
        ("permissions: [read]", {"allow": ("read",)}),
        ("permissions:\n  allow: [read]", {"allow": ("read",)}),
        ("check: ! grep -r 'TODO: #1' .", "! grep -r 'TODO: #1' ."),
        ("check: [ -f a ] && [ -f b ]", "[ -f a ] && [ -f b ]"),
        ('check: "make test"  # all', "make test"),
        ('check: "./my tool" --name "x"', '"./my tool" --name "x"'),
        ("check: |\n  make\n  make test", "make\nmake test\n"),
    ],
)
def test_values_as_people_type_them(line, value):
    assert read_task(f"---\n{line}\n---\nGo.".encode()) == {
        line.partition(":")[0]: value,
        "content": "Go.",
    }


def test_other_comments_stay_in_the_content():
    task = read_task(
        b"<!-- see https://example.com -->\n<!-- priority: 1 -->\nGo. <!-- cron: x -->"
    )
    assert task == {
        "priority": 1,
        "content": "<!-- see https://example.com -->\nGo. <!-- cron: x -->",
    }


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (CLEAN.encode("utf-16"), "UTF-8"),
        ("Go.".encode("utf-16-le"), "UTF-8"),
        (CLEAN.encode("gbk"), "UTF-8"),
        (b"---\ncorn: @daily\n---\nGo.", "'corn' is not a field"),
        (b"Go.\n\n<!-- cron: 0 8 * * * -->", "fields go at the top"),
        (b"# Sweep\n---\ncron: '@daily'\n---\nGo.", "seems to set `cron`"),
        (b'+++\ncron = "0 8 * * *"\n+++\nGo.', "seems to set `cron`"),
        (b"Go.\n- **Schedule:** 2027-01-05 08:00", "seems to set `schedule`"),
        (b"Go.\n| cron | */5 * * * * |", "seems to set `cron`"),
        (b"Go.\n\nmaxCostUsd: 2", "seems to set `maxCostUsd`"),
        (b"---\nprompt: One.\n---\nTwo.", "both"),
        (b'{"prompt": "Go.", "cron": "@daily",}', "not JSON.*line 1"),
        (b'{"prompt": "Go.", "cron": "@daily", "cron": "@hourly"}', "twice"),
        (b'{"prompt": "\\ud83d"}', "not JSON"),
        (b'{"prompt": "Go.", "when": "@daily"}', "'when' is not a field"),
        (b"---\npriority: high\n---\nGo.", "`priority` must be a whole number, and is 'high'"),
        (b"---\npriority: 1\nPriority: 2\n---\nGo.", "twice"),
        (b"---\ncron: @daily\nGo.", "closing"),
        (b"---\njust words\n---\nGo.", "name: value"),
        (b"\n---\npriority: 1\ncron: 'open\n---\nGo.", "line 4"),
        (b"---\npermissions: [[[[read]]]]\n---\nGo.", "line 2"),
        (b"---\ncheck:\n  ! grep TODO\n---\nGo.", "line 3 is unclear"),
        (b"---\ncheck:\n  make lint\n  make test\n---\nGo.", "several lines"),
        (b'---\nworkspace: "\\ud83d"\n---\nGo.', "surrogate"),
        (b'---\nworkspace: "\\UFFFFFFFF"\n---\nGo.', "not YAML"),
        (b"<!--\ncheck: make lint\n  && make test\n-->\nGo.", "&& make test"),
        (b"<!-- cron = 0 8 * * * -->\nGo.", "cron = 0 8"),
        (b"<!-- cron: 0 8 * * * ->\nGo.", "closing"),
        (b"---\npermissions: " + b"[" * 60_000 + b"\n---\nGo.", "more than any task"),
        (b"x" * 2**22, "limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_rejection_names_its_cause(data, cause):
    with pytest.raises(TaskFileError, match=cause):
        read_task(data)


@pytest.mark.parametrize(
    ("suffix", "text"),
    [
        (".md", "# Sweep\n\n<!-- cron: 0 3 1 6 * -->\nSort: it #1"),
        (".md", "# Sweep\n\ncron: 0 3 1 6 *\n\nSort: it #1"),
        (".YML", '---\nprompt: Sort: it #1\ncron: "0 3 1 6 *"\n...\n'),
        (".yaml", "---\ncron: 0 3 1 6 *\n---\nSort: it #1"),
        (".json", '{"Prompt": "Sort: it #1", "cron": "0 3 1 6 *", "check": null}'),
    ],
)
def test_a_schedule_is_read_in_each_form(suffix, text):
    task = read_task(text.encode(), suffix)
    assert task.keys() == {"cron", "content"}
    assert (task["cron"], task["content"].removeprefix("# Sweep").strip()) == (
        "0 3 1 6 *",
        "Sort: it #1",
    )


@pytest.mark.parametrize(
    "text",
    [
        "Check: the logs for errors\nPriority: the login",
        "Schedule: a meeting with the team",
        "Prompt: say hello",
        "# Plan\n<!-- TODO: tidy -->\nGo.\nDeadline: 2027-03-01",
        "Add this to the workflow:\n```yaml\ncron: 0 3 * * *\n```\n    cron: @daily",
        '{"a": 1} is the shape to parse',
    ],
)
def test_a_sentence_that_starts_like_a_field_stays_text(text):
    assert read_task(text.encode()) == {"content": text}
