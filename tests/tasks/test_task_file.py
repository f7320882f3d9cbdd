import contextlib
import json
import textwrap
import time

import pytest
import yaml

from turnkeeper_protocol.task_files.fields import TaskFileError
from turnkeeper_protocol.task_files.reader import NotATask, read_task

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

ALL_BUT_TWO = {"allow": "all", "commands": {"deny": ("git push", "rm")}}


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
        ("maxTokens: 2000000", 2_000_000),
        ("missed: Skip", "skip"),
        ("permissions: Allow", "allow"),
        ("permissions: read, edit", {"allow": ("read", "edit")}),
        ("permissions: [read]", {"allow": ("read",)}),
        ("permissions:\n  allow: [read]", {"allow": ("read",)}),
        ("permissions: allow\ndeny-commands:\n  git push\n  rm", ALL_BUT_TWO),
        ('permissions: allow\ndeny-commands: "git push", "rm"', ALL_BUT_TWO),
        ("permissions: all", {"allow": "all"}),
        ("permissions: {allow: all, commands: {deny: [git push, rm]}}", ALL_BUT_TWO),
        ("permissions:\n  Allow: all\n  commands:\n    deny: git push, rm", ALL_BUT_TWO),
        (
            "permissions:\n  allow: all\n  commands:\n    deny:\n    - git push\n    - rm",
            ALL_BUT_TWO,
        ),
        ("permissions: allow\ndeny-command: `git push`, rm  # never", ALL_BUT_TWO),
        ("permissions: allow\nDenied commands:\n  - git push\n  - rm", ALL_BUT_TWO),
        ("permissions:\n  commands: {allow: ls}", {"allow": (), "commands": {"allow": ("ls",)}}),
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
        (b"Sort the imports. <!-- cron: 0 3 * * * -->", "seems to set `cron`"),
        (b"# Sweep <!-- cron: 0 3 * * * -->\n\nGo.", "seems to set `cron`"),
        (b"<!-- Note: cron: 0 3 * * * -->\nGo.", "seems to set `cron`"),
        (b"Go (schedule: tomorrow 9am).", "seems to set `schedule`"),
        (b"# Sweep\n<!-- cron 0 3 * * * -->\nGo.", "seems to set `cron`"),
        (b"cron: @daily\nGo.\ntimezone: Asia/Tokyo", "seems to set `timezone`"),
        (b"cron: @daily\n\ntimezon: Asia/Tokyo\n\nGo.", "'timezon' is not a field"),
        (b"// cron: 0 3 * * *\n\nGo.", "seems to set `cron`"),
        (b"1. cron: 0 3 ? * MON\n\nGo.", "seems to set `cron`"),
        (b"Go.\n\nSchedule:\ntomorrow 9am", "seems to set `schedule`"),
        (b"Go.\n\ncheck: make test", "seems to set `check`"),
        (b"Go.\n\nprecheck: ./new-issues", "seems to set `precheck`"),
        (b"Go.\n- **Pre-check:** `grep -q TODO a`", "seems to set `precheck`"),
        (b"Go.\n\nafter: build, lint", "seems to set `after`"),
        (b"Go.\n<!-- After: build -->", "seems to set `after`"),
        (b"after:\n- build\n\nGo.", "no value"),
        (b"precheck:\n./new-issues\n\nGo.", "no value"),
        (b"prechek: ./new-issues\n\nGo.", "'prechek' is not a field"),
        (b"afer: build\n\nGo.", "'afer' is not a field"),
        (b"after: build", "blank"),
        (b"cron:\n0 3 * * *\n\nGo.", "no value"),
        (b"cron: @daily\nmodel: opus\ntimezone: Asia/Tokyo\n\nGo.", "'model' is not a field"),
        (b"cron: @daily\nworktree: true\ntimeout: 30m\n\nGo.", "'worktree' is not a field"),
        (b"cron: @daily\ntimezon: Asia/Tokyo\n\nGo.", "'timezon' is not a field"),
        (b"cron: @daily\n\ncron: @hourly\n\nGo.", "twice"),
        (b"corn: 0 3 * * *\n\nGo.", "'corn' is not a field"),
        (b"Shedule: 2027-01-05\n\nGo.", "'Shedule' is not a field"),
        (b"chek: make test\n\nGo.", "'chek' is not a field"),
        (b"priority: high\n\nGo.", "whole number"),
        (b"<!-- When: soon -->\nGo.", "'When' is not a field"),
        (b"<!-- Check make test -->\nGo.", "name: value"),
        (b"check: make lint\n  make test\n\nGo.", "several lines"),
        (b"prompt: Go.\n  cron: 0 3 * * *", "not YAML"),
        (b"check: make test", "blank"),
        (b"---\ncron: @daily\n---\n", "blank"),
        (b"", "blank"),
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
        (b"permissions:\n  commands:\n    deny:\n      git push\n      rm\n\nGo.", "line 4"),
        (b"permissions: allow\ndeny-commands:\n- rm\n\nGo.", "has no value"),
        (b"Go on.\n\ndeny-command: git push", "seems to set `denyCommands`"),
        (b"deny-commands: git push*\n\nGo.", "is not a rule"),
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
        (".md", "# Sweep\n\n---\ncron: 0 3 1 6 *\n---\nSort: it #1"),
        (".md", "cron: 0 3 1 6 * # nightly\n\nSort: it #1"),
        (".md", "<!-- cron: 0 3 1 6 * # nightly -->\nSort: it #1"),
        (".md", "cron:\n  0 3 1 6 *\n\nSort: it #1"),
        (".md", "cron:\u00a00\t3\t1\t6\t*\n\nSort: it #1"),
        (".md", "cron: \u201c0 3 1 6 *\u201d\n\nSort: it #1"),
        (".md", "    cron: 0 3 1 6 *\n\n    Sort: it #1"),
        (".yaml", "{cron: '0 3 1 6 *', prompt: 'Sort: it #1'}"),
        (".yaml", 'cron: 0 3 1 6 *\nprompt: "Sort:\n  it #1"'),
        (".yaml", "cron: 0 3 1 6 *\nprompt: |2\n  Sort: it #1"),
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
        "Check: that the login works\n\nThen report.",
        "After: the release is out, tidy the changelog.",
        "After: running tests commit everything\n\nThen push.",
        "After: merging, tidy up.\n\nThen push.",
        "After:\n- run the tests",
        "Change it.\n\n**After:**\n```python\nx = 1\n```",
        "Before: slow\nAfter: fast\n\nExplain why.",
        "Rename it.\n\nbefore: get_x\nafter: x",
        "<!-- After merging this, tidy up -->\nGo.",
        "Precheck: that the disk has room\n\nThen go.",
        "Check:\n- logs\n- disk",
        "Deadline: 2027-03-01\n\nFinish the report.",
        "Title: Login\nPriority: 1\nOwner: Bob\n\nFix it.",
        "Priority: high\n\nFix it.",
        "Agent: you are a reviewer\n\nReview it.",
        "Key: PROJ-12\n\nFix it.",
        "Call run(check=True) and retry(max_attempts=3).\n| check | none |",
        "webhook: add retries",
        "scheduler: fix the race\n\nIt is in the loop.",
        "<!-- TODO: tidy -->\nGo.",
        "<!-- Check with Bob first -->\nGo.",
        "# Plan\n\n---\nNote: be brief\n\n---\nGo.",
        "Plan the launch.\n\nSchedule: we ship when it is ready\nCheck: run the tests",
        "Document `<!-- cron: 0 3 * * * -->` in the guide.",
        "Prompt: say hello",
        "# Plan\n<!-- TODO: tidy -->\nGo.\nDeadline: 2027-03-01",
        "Add this to the workflow:\n```yaml\ncron: 0 3 * * *\n```\n    cron: @daily",
        '{"a": 1} is the shape to parse',
    ],
)
def test_a_sentence_that_starts_like_a_field_stays_text(text):
    assert read_task(text.encode()) == {"content": text}


@pytest.mark.parametrize(
    "line",
    [
        "cron: 0 0 3 * * *",
        "cron: 0 3 ? * MON",
        "cron: 0 3 * * * UTC",
        "cron: 0 3 * *",
        "cron: daily",
        "cron: @Daily",
        "cron: @every 1h",
        "Schedule: 02:00",
        "schedule: tomorrow 9am",
        "Schedule: Jan 5, 2027 08:00",
        "Schedule: a meeting with the team",
        "check: make test",
        "Check: make test",
        "Precheck: grep -q TODO notes.txt",
        "Timezone: Asia/Tokyo",
    ],
)
def test_a_leading_line_is_read_for_the_server_to_judge(line):
    name, _, value = line.partition(": ")
    assert read_task(f"{line}\n\nGo.".encode()) == {name.lower(): value, "content": "Go."}


@pytest.mark.parametrize("header", ["agent: demo\npriority: 8", "Agent: demo\n\nPriority: 8"])
def test_plain_lines_need_no_schedule_among_them(header):
    task = read_task(f"{header}\n\nGo.".encode())
    assert task == {"agentPreset": "demo", "priority": 8, "content": "Go."}


def test_the_text_may_describe_its_header():
    task = read_task(b"---\ncron: @daily\n---\nSchedule: every night\n\nGo.")
    assert task == {"cron": "@daily", "content": "Schedule: every night\n\nGo."}


@pytest.mark.parametrize("style", [None, '"', "'", "|", ">"])
@pytest.mark.parametrize("flow", [False, True])
@pytest.mark.parametrize("prompt", ["Sort it. " * 30 + "Go.", "Note: 日报 #1\n\n  it's\nname: x"])
def test_what_a_program_writes_as_yaml_is_read(style, flow, prompt):
    task = {"check": "make lint && " * 20 + "true", "cron": "*/5 * * * *", "content": prompt}
    written = yaml.safe_dump(task, default_style=style, default_flow_style=flow)
    assert read_task(written.encode(), ".yaml") == task


@pytest.mark.parametrize(
    ("suffix", "text"),
    [
        (".yml", "on:\n  schedule:\n    - cron: '0 3 * * *'\njobs:\n  a:\n    prompt: Go."),
        (".yaml", "---\nkind: CronJob\nspec:\n  schedule: '@daily'\n---\nkind: Service"),
        (".json", '{"extends": [], "schedule": ["at night"]}'),
        (".json", '{"messages": [{"content": "Hello"}]}'),
    ],
)
def test_another_programs_file_is_no_task(suffix, text):
    with pytest.raises(NotATask):
        read_task(text.encode(), suffix)


@pytest.mark.parametrize("suffix", [".md", ".yaml"])
@pytest.mark.parametrize(
    "piece", [" ", "\n", "# ", "<!--", "<!---->", "a: b\n", "key: b\n\n", ". cron: x", "{", "\n "]
)
def test_hostile_text_is_read_quickly(piece, suffix):
    started = time.process_time()
    with contextlib.suppress(TaskFileError):
        read_task((piece * (2**21 // len(piece)) + "x").encode(), suffix)
    assert time.process_time() - started < 5


@pytest.mark.parametrize(
    "typed",
    [
        "*.spec.ts, tests/**",
        "*.spec.ts tests/**  # ours",
        "[*.spec.ts, tests/**]",
        """["*.spec.ts", 'tests/**']""",
        "\n  - *.spec.ts\n  # and\n  - 'tests/**'",
        "\n- *.spec.ts\n- tests/**",
        "|\n  *.spec.ts\n  tests/**",
    ],
)
def test_globs_however_they_are_listed(typed):
    task = read_task(f"---\nprotect: {typed}\nLand: Auto\n---\nGo.".encode())
    assert task == {"protect": ("*.spec.ts", "tests/**"), "land": "auto", "content": "Go."}


@pytest.mark.parametrize(("typed", "globs"), [("[]", ()), ("Off", ()), ("", None), ("yes", None)])
def test_protection_can_be_turned_off(typed, globs):
    assert read_task(f"---\nprotect: {typed}\n---\nGo.".encode()).get("protect") == globs


@pytest.mark.parametrize(
    "header",
    [
        "after: build, fix-the-login",
        "After: build, fix-the-login",
        "# Plan\n\nAFTER: `build`, `fix-the-login`",
        "After: [build, fix-the-login]",
        "after:\n  - build\n  - fix-the-login",
        "<!-- after: [build, 'fix-the-login'] -->",
    ],
)
def test_the_tasks_before_it_however_they_are_listed(header):
    assert read_task(f"{header}\n\nGo.".encode())["after"] == ("build", "fix-the-login")
