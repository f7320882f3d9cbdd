"""What the rules for commands decide, as a table."""

from itertools import combinations, product

import msgspec
import pytest

from tests.support.wire import permission
from turnkeeper_protocol.questions import AllowKinds, CommandRules, PermissionQuestion
from turnkeeper_server.features.sessions.rules import policy
from turnkeeper_server.features.sessions.rules.shell.reading import UNREADABLE, read

RULES = CommandRules(("pytest", "git status", "git commit", "cat", "echo"), ("git push", "rm"))

ALLOWED = [
    "pytest",
    "pytest -q 'tests/a b.py' -k \"x or y\" tests/*.py",
    "'git' \"status\" --short",
    "git status && pytest || echo failed; echo done &",
    "pytest 2>&1 | cat",
    "pytest >/dev/null 2>&1",
    "pytest \\\n  -q",
    "(pytest; { git status; })",
    "if pytest; then echo ok; fi",
    'echo $(git status) `pytest` <(cat a) $HOME "${A:-b}"',
    "bash -lc 'pytest && git status'",
    '/bin/sh -c "bash -c pytest"',
    "echo rm; echo 'a; git push' # rm",
    ":\npytest 2>&1",
    "git commit -m \"$(cat <<'EOF'\nDon't `rm`\n\ngit push $(rm)\nEOF\n)\"",
    "echo naïve 日本語",
]
# These can be read, so `execute` in the list allows them.
NOT_MATCHED = [
    "pytests",
    "git",
    "git statusx",
    "git -c core.pager=x status",
    "./pytest",
    "pytest; make",
    "echo $(make)",
    "CI=1 pytest",
    "PATH=.; pytest",
    "export A=1; pytest",
    "for PATH in .; do pytest; done",
    "pytest() { make; }; pytest",
    "pytest > out",
    "pytest >> out",
    "pytest >& out",
    "pytest >/dev/null.txt",
    "echo {PATH}>/dev/null",
    "> out",
    "cat <<'EOF' > notes\nrm is dangerous\nEOF",
    "sudo pytest",
    "bash -c make",
    "./bash -c pytest",
    "bash --rcfile x -ic pytest",
    "git rm a",
    "git pushed",
    "git log push",
    "timeout 5 git rm a",
    "command -v rm",
    "[ -f a ] && make $TARGET",
]
UNCERTAIN = [
    "$CMD",
    "$(echo rm) a",
    "git $VERB",
    "git pu?h",
    "git {push,origin}",
    "git -c alias.p=push p",
    "echo push | xargs git",
    "echo cm0= | base64 -d | sh",
    'bash -c "echo $A"',
    'eval "$A"',
    "echo ${A@P} $((A))",
    "pytest 'unclosed",
    "pytest\n\\make",
    "pytest\\\nx",
    "pytest\rmake",
    "pytest\r",
    "cat <<EOF\n`make`\nEOF",
    "echo `echo \\`make\\``",
    "pytest " + "a" * 20_000,
    "(" * 3000 + "pytest" + ")" * 3000,
    "echo $(" * 200 + ")" * 200,
    "cat |" * 2000 + "cat",
    "cat <<" + "E" * 1015 + "\n",
    "cat <<E " * 300,
    ":!}$(a)${\U0010ffff" * 3,
    None,
]
DENIED = [
    "rm -rf build",
    "git push",
    "git   push --force origin",
    "pytest && git push",
    "pytest | rm a",
    "pytest\nrm a",
    "echo $(rm a)",
    'echo "`git push`"',
    "cat <(rm a)",
    "A=$(rm a)",
    "for f in *; do rm $f; done",
    "f() { rm a; }",
    "/bin/rm a",
    "$HOME/bin/rm a",
    "\\rm a",
    "r''m a",
    "$'rm' a",
    "git 'pu'\"sh\"",
    "A=1 B=2 git push",
    "env -i A=1 rm a",
    "env -S 'rm a'",
    "sudo -u root nice -n 5 /usr/bin/git push",
    "timeout -s KILL 5s git push",
    "time command exec rm a",
    "ls | xargs -0 -I {} rm {}",
    "find . -name a -exec rm {} \\;",
    "uv run git push",
    "git -C /a -c b=c --no-pager --git-dir=d push",
    'git -C "$DIR" push',
    "git 2>/dev/null push",
    ">/dev/null git push",
    "bash -c 'git push'",
    "sudo bash -euo pipefail -c 'sh -c \"rm a\"'",
    'bash -c "cd $DIR && git push"',
    "eval 'git' push",
    "trap 'rm a' EXIT",
    "bash <<'EOF'\ngit push\nEOF",
    "cat <<EOF\n`rm a`\nEOF",
    "pytest\n\\rm a",
    "r\\\nm a",
    "echo `echo \\`rm a\\``",
    "echo " + "a" * 50_000 + "; git push",
]


def asked(command, kind="execute", **fields):
    question = msgspec.convert(permission(kind) | {"command": command} | fields, PermissionQuestion)
    return question, read(command) if command else UNREADABLE


def outcome(permissions, question, reading):
    verdict = policy.verdict_on(permissions, question, reading)
    return {"ok": "allow", "nope": "reject"}[verdict.answer.option_id] if verdict else "ask"


@pytest.mark.parametrize(
    ("commands", "expected"),
    [
        (ALLOWED, ["allow", "allow", "allow"]),
        (NOT_MATCHED, ["ask", "allow", "allow"]),
        (UNCERTAIN, ["ask", "ask", "allow"]),
        (DENIED, ["reject", "reject", "reject"]),
    ],
    ids=["allowed", "not matched", "uncertain", "denied"],
)
def test_the_table(commands, expected):
    """The columns are for a list without `execute`, a list with it, and `all`."""
    policies = [AllowKinds(kinds, RULES) for kinds in (("edit",), ("execute",), "all")]
    found = {each: [outcome(one, *asked(each)) for one in policies] for each in commands}
    assert {str(each)[:80]: got for each, got in found.items() if got != expected} == {}


def test_without_a_deny_rule_the_kinds_decide_on_what_cannot_be_read():
    assert outcome(AllowKinds(("execute",), CommandRules(("pytest",))), *asked("$CMD")) == "allow"


@pytest.mark.parametrize("fields", [{"caution": "it asks for the network"}, {"kind": "other"}])
def test_what_is_more_than_a_command_can_be_denied_but_not_allowed(fields):
    assert outcome(AllowKinds((), RULES), *asked("pytest", **fields)) == "ask"
    assert outcome(AllowKinds("all", RULES), *asked("git push", **fields)) == "reject"


@pytest.mark.parametrize(
    ("command", "rules"),
    [
        ("mypy src", ["mypy"]),
        ("git diff --stat && pytest && ls -l", ["git diff", "ls"]),
        ("npm run test:unit -- -u", ["npm run test:unit"]),
        ("uv run ruff check", ["uv run ruff check"]),
        ("python3 -m unittest -v", ["python3 -m unittest"]),
        ("python3 tool.py --fast", ["python3 tool.py --fast"]),
        ("mv a b", ["mv a b"]),
        ("git -C a log", ["git -C a log"]),
        ("python3 -c 'print(1)'", []),
        ("touch 'a b'", []),
        ("touch *.py", []),
        ("python3", []),
        ("git", []),
        ("mypy > out", []),
        ("mypy; rm a", []),
    ],
)
def test_a_suggested_rule_is_narrow(command, rules):
    assert list(policy.as_offered(AllowKinds((), RULES), *asked(command)).suggested_rules) == rules


@pytest.mark.parametrize(
    "rule", ["", " ", "git push*", "a && b", "A=1 b", "'a b'", "a, b", "a " * 13]
)
def test_a_rule_that_could_match_nothing_is_refused(rule):
    with pytest.raises(msgspec.ValidationError, match="is not a rule"):
        msgspec.convert({"deny": [rule]}, CommandRules)


def test_loosens_says_exactly_whether_some_request_fares_better():
    lists = [(), *combinations(("git", "git push", "/bin/git"), 1), ("git push", "rm")]
    policies = ["deny", "ask", "allow"] + [
        AllowKinds(kinds, CommandRules(allow, deny))
        for kinds, allow, deny in product([(), ("edit",), ("execute",), "all"], lists, lists)
    ]
    commands = ["git log", "git push", "/bin/git log", "/bin/git push", "rm", "ls", "git $A", "$A"]
    requests = [*map(asked, commands), asked(None, "edit"), asked(None, "fetch")]
    rank = ["reject", "ask", "allow"].index
    fares = [(each, [rank(outcome(each, *one)) for one in requests]) for each in policies]
    for (old, before), (new, after) in product(fares, repeat=2):
        is_looser = any(now > then for then, now in zip(before, after, strict=True))
        assert policy.loosens(old, new) == is_looser, (old, new)
