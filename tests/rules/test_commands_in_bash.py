"""Whatever the rules allow is run in real bash, where every program only records its call."""

import random
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.rules.test_command_rules import asked, outcome
from turnkeeper_protocol.questions import AllowKinds, CommandRules

BASH = shutil.which("bash")
ALLOW, DENY = ("good", "tool fine"), ("evil", "tool bad")
# A file for each process, since bash writes line by line, and a pipeline's lines would mix.
RECORD = '>> "$CALLS/$BASHPID"'
STAND_IN = f'#!{BASH}\nIFS=$\'\\x1f\'; printf "%s\\x1f%s\\x1e" "${{0##*/}}" "$*" {RECORD}\n'

COMMANDS = ["good", "good", "good", "tool fine", "'good'", 'tool "fine"', "go\\od"] * 4 + [
    *(
        "evil",
        "tool bad",
        "tool",
        "other",
        "\\evil",
        "A=evil",
        "$A",
        "tool $B",
        "tool b*",
        "time evil",
    ),
]
WORDS = ["a", "-x", "'a b'", '"a;b"', "evil", "$A", '"$A"', "${A}", "*", "a\\;b", "2>&1", "'#'"]
FORMS = [
    *("{}; {}", "{} && {}", "{} || {}", "{} | {}", "{}\n{}", "{} & {}", "({}) && {}", "{} # {}"),
    *("{{ {}; }}; {}", "{} $({})", '{} "$({})"', "{} `{}`", "{} <({})", "if {}; then {}; fi"),
    *("bash -c '{}'; {}", 'bash -c "{}"; {}', "{} <<'E'\n{}\nE", "{} <<E\n$({})\nE", "! {}; {}"),
    *("{} >/dev/null; {}", "{} '{}'", '{} "{}"', "{} \"$(good <<'E'\n{}\nE\n)\"", "{} \\\n {}"),
]
NOISE = [*"\\\n\r\t '\"`$#;&|(){}<>=!*~-", "\\\n", "\n\\", "$(", "${", "$((", "$'", "\nE\n", "\xa0"]
NOISE += [" > out", ">&out", " evil ", ";evil;", "\nevil\n", "`evil`", "$(evil)", "<<E", ">&- "]


def script(chance, depth):
    if depth and chance.random() < 0.8:
        return chance.choice(FORMS).format(script(chance, depth - 1), script(chance, depth - 1))
    return " ".join([chance.choice(COMMANDS), *chance.choices(WORDS, k=chance.randrange(3))])


def damaged(chance, text):
    for _ in range(chance.randrange(4)):
        place = chance.randint(0, len(text))
        text = text[:place] + chance.choice(NOISE) + text[place + (chance.random() < 0.2) :]
    return text


@pytest.fixture
def run(tmp_path):
    """Runs a text, and returns the commands that it called and the files that it made."""
    programs, folder, calls = tmp_path / "bin", tmp_path / "work", tmp_path / "calls"
    programs.mkdir()
    folder.mkdir()
    calls.mkdir()
    (folder / "bad").touch()
    (programs / "bash").symlink_to(BASH)
    for name in ("good", "tool", "evil", "other"):
        (programs / name).write_text(STAND_IN)
        (programs / name).chmod(0o755)
    start = tmp_path / "start"
    start.write_text(f'command_not_found_handle() {{ printf "%s\\x1e" "$1" {RECORD}; }}\n')
    env = {"PATH": programs, "HOME": folder, "CALLS": calls, "BASH_ENV": start}

    def run(text):
        # Reading its output to the end also waits for what it left in the background.
        subprocess.run(
            [BASH, "--norc", "-c", "--", text],
            cwd=folder,
            env=env | {"A": "evil", "B": "bad"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=60,
        )
        records = [*calls.iterdir()]
        called = b"".join(map(Path.read_bytes, records)).decode(errors="replace").split("\x1e")[:-1]
        made = [each for each in folder.iterdir() if each.name != "bad"]
        for each in made + records:
            each.unlink()
        return sorted(each.split("\x1f") for each in called), made

    return run


def matches(words, rules):
    return any(words[: len(rule.split())] == rule.split() for rule in rules)


def test_the_stand_ins_show_what_ran(run):
    called, made = run("tool $B > out; missing")
    assert (called, len(made)) == ([["missing"], ["tool", "bad"]], 1)


@pytest.mark.parametrize(
    ("seed", "texts"), [(0, 400), pytest.param(1, 4000, marks=pytest.mark.heavy)]
)
def test_what_is_allowed_runs_only_allowed_commands_and_writes_no_file(run, seed, texts):
    chance, ran = random.Random(seed), 0
    for _ in range(texts):
        text = damaged(chance, script(chance, 2))
        if outcome(AllowKinds((), CommandRules(ALLOW)), *asked(text)) == "allow":
            called, made = run(text)
            assert all(matches(each, ALLOW) for each in called), (text, called)
            assert not made, text
            ran += bool(called)
    assert ran > texts / 10


@pytest.mark.heavy
def test_what_passes_a_deny_rule_runs_no_denied_command(run):
    chance, ran = random.Random(3), 0
    for _ in range(3000):
        text = damaged(chance, script(chance, 2))
        # The kinds may allow a redirection, which must stay inside the scratch folder.
        if "/" in text.replace(" >/dev/null;", ""):
            continue
        if outcome(AllowKinds(("execute",), CommandRules(deny=DENY)), *asked(text)) == "allow":
            called, _ = run(text)
            assert not any(matches(each, DENY) for each in called), (text, called)
            ran += bool(called)
    assert ran > 500
