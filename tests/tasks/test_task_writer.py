"""A task that is written as a file reads back as the same task."""

import random
from contextlib import suppress
from typing import Annotated

import msgspec
import pytest
from msgspec import inspect

from turnkeeper_protocol.escaping import escaped
from turnkeeper_protocol.limits import LIMITS
from turnkeeper_protocol.task_files.fields import TaskFileError
from turnkeeper_protocol.task_files.reader import read_task
from turnkeeper_protocol.task_files.writer import write_task
from turnkeeper_protocol.tasks import TaskCreate

WORDS = ("make", "git push", "test", "夜", "🚪", "0 3 * * *", "null", "~", "no", "all", "8", "none")
AWKWARD = (
    *" \t\n\r\0\x1b\x7f\x85\xa0\u2028\u202e\ufeff\uffff\"'`\u201c\\#,\uff0c:\uff1a|>!&*%@[]{}-",
    *("\r\n", "\n\n", "\n  ", " #", ": ", "\n---\n", "\n...\n", "---\n", "\n# ", "<!--", "-->"),
    *("\ncron: @daily\n", "check: make test\n", "\nverbatim: true\n", '{"prompt": "x"}', "```"),
)


def some_text(chance):
    pieces = WORDS if chance.random() < 0.4 else WORDS + AWKWARD
    return "".join(chance.choices(pieces, k=chance.choice([0, 1, 1, 2, 3, 8, 30])))


def some_value(chance, kind):
    """A new type of field fails here, so that none goes untested."""
    match kind:
        case inspect.UnionType(types=types):
            return valid_value(chance, chance.choice([t for t in types if t != inspect.NoneType()]))
        case inspect.StructType(fields=fields):
            share = chance.choice([0.1, 0.5, 1])
            given = (each for each in fields if each.required or chance.random() < share)
            return {each.encode_name: valid_value(chance, each.type) for each in given}
        case inspect.VarTupleType(item_type=item, max_length=most):
            length = most if chance.random() < 0.03 else chance.randrange(4)
            return [valid_value(chance, item) for _ in range(length)]
        case inspect.LiteralType(values=values):
            return chance.choice(values)
        case inspect.BoolType():
            return chance.random() < 0.5
        case inspect.IntType(ge=least, le=most):
            return chance.choice([least, most, chance.randint(least, most)])
        case inspect.FloatType(le=most):
            return most / chance.uniform(1, 10) ** chance.randrange(30)
        case inspect.StrType():
            return some_text(chance)
    raise NotImplementedError(kind)


def valid_value(chance, kind):
    while True:
        value = some_value(chance, kind)
        with suppress(msgspec.ValidationError):
            if isinstance(kind, inspect.StructType):
                msgspec.convert(value, kind.cls)
            elif isinstance(kind, inspect.StrType):
                limits = msgspec.Meta(pattern=kind.pattern, max_length=kind.max_length)
                msgspec.convert(value, Annotated[str, limits])
            return value


def assert_reads_back(task):
    text = write_task(task)
    assert escaped(text) == text
    for saved in (text, "\ufeff" + text.replace("\n", "\r\n")):
        read = read_task(saved.encode(), ".md")
        assert msgspec.convert(read, TaskCreate) == msgspec.convert(task, TaskCreate)
    return text


@pytest.mark.parametrize(
    ("seed", "count"), [(1, 60), pytest.param(2, 400, marks=pytest.mark.heavy)]
)
def test_any_task_reads_back_the_same(seed, count):
    chance, kind = random.Random(seed), inspect.type_info(TaskCreate)
    tasks = [valid_value(chance, kind) for _ in range(count)]
    tasks = [each for each in tasks if each["content"].strip()]
    forms = {assert_reads_back(each).startswith("---\nverbatim") for each in tasks}
    assert forms == {True, False}
    assert set().union(*tasks) == set(TaskCreate.__struct_encode_fields__)


@pytest.mark.heavy
@pytest.mark.parametrize("filler", ["\x01", "x\r\n", "x\n"])
def test_the_largest_task_reads_back_the_same(filler):
    content = filler * (LIMITS.task_bytes // len(filler))
    command = (filler * 16_384)[:16_384]
    globs = ["🚪" * 200] * 200
    task = {"key": "k", "content": content, "check": command, "precheck": command, "protect": globs}
    assert_reads_back(task)


def test_an_ordinary_task_is_written_as_a_person_would():
    task = {
        "key": "sweep",
        "cron": "0 3 * * *",
        "permissions": {"allow": ["read", "edit"]},
        "check": "make lint\nmake test",
        "after": ["build", "the docs"],
        "scratch": True,
        "content": "# Sweep\n\nSort the imports.",
    }
    assert assert_reads_back(task) == (
        "---\nkey: sweep\ncron: 0 3 * * *\npermissions: read, edit\n"
        "check: |-\n  make lint\n  make test\nafter: build, the docs\nscratch: true\n"
        "---\n# Sweep\n\nSort the imports.\n"
    )


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ('priority: "high"', "`priority` must be a whole number"),
        ('check: "a"\ncheck: b', "given twice"),
        ('content: "Another."', "both a `prompt` field and a text"),
        ('crn: "@daily"', "not a field"),
    ],
)
def test_a_wrong_verbatim_file_is_told_the_cause(lines, cause):
    with pytest.raises(TaskFileError, match=cause):
        read_task(f"---\nverbatim: true\n{lines}\n---\nDo it.\n".encode())
