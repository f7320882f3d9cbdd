"""Compares `allow` and `deny` rules with what a command was read to run, and with other rules."""

import re
from collections.abc import Iterable

from turnkeeper_protocol.questions import CommandRules, is_rule
from turnkeeper_server.features.sessions.rules.shell import programs
from turnkeeper_server.features.sessions.rules.shell.programs import Words, prefixes_of
from turnkeeper_server.features.sessions.rules.shell.reading import Reading

_SUGGESTIONS = 5
# Whatever their arguments are, these only read the project or check it.
_SAFE_BY_NAME = {
    *("cat", "cd", "diff", "echo", "grep", "head", "ls", "pwd", "tail", "true", "wc", "which"),
    *("eslint", "jest", "mypy", "pytest", "tsc", "vitest"),
}
_HAS_VERBS = {
    *("bun", "cargo", "dotnet", "git", "go", "gradle", "gradlew", "just", "make", "mvn", "npm"),
    *("pip", "pnpm", "poetry", "ruff", "uv", "yarn"),
}
_VERB = re.compile(r"[a-z][\w:-]*")
_LEADS_TO_A_NAME = {"run", "exec", "-m", *_HAS_VERBS}


def denying(rules: CommandRules, reading: Reading) -> str | None:
    """The first `deny` rule that matches."""
    return next((rule for rule in rules.deny if _as_denied(rule) in reading.prefixes), None)


def may_deny(rules: CommandRules, reading: Reading) -> bool:
    """Whether what can't be read could turn out to match a `deny` rule."""
    open_ends = reading.open_ends
    return any(not open_ends.isdisjoint(prefixes_of(_as_denied(rule)[:-1])) for rule in rules.deny)


def allowing(rules: CommandRules, reading: Reading) -> tuple[str, ...]:
    """The `allow` rules that between them match every command, or none."""
    known = _words_of(rules.allow)
    matched = [_match(words, known) for words in reading.allowable]
    return tuple(dict.fromkeys(map(" ".join, matched))) if all(matched) else ()


def suggested(rules: CommandRules, reading: Reading) -> tuple[str, ...]:
    """A narrow rule for each command that has none yet."""
    known = _words_of(rules.allow)
    lacking = (words for words in reading.allowable if not _match(words, known))
    found = tuple(dict.fromkeys(map(_rule_for, lacking)))
    return found if len(found) <= _SUGGESTIONS and all(map(is_rule, found)) else ()


def denies_less(old: CommandRules, new: CommandRules) -> bool:
    denied = set(map(_as_denied, new.deny))
    return not all(_match(_as_denied(rule), denied) for rule in old.deny)


def allows_more(old: CommandRules, new: CommandRules) -> bool:
    allowed, denied = _words_of(old.allow), set(map(_as_denied, new.deny))
    return not all(
        _match(tuple(rule.split()), allowed) or _match(_as_denied(rule), denied)
        for rule in new.allow
    )


def _rule_for(words: Words) -> str:
    """A program and its verb where that is known to say what it does, or else the whole command."""
    name = programs.name_of(words[0])
    if name in _SAFE_BY_NAME:
        return words[0]
    if name in _HAS_VERBS or (name.startswith("python") and words[1:2] == ("-m",)):
        end = next((n for n, word in enumerate(words) if n and word not in _LEADS_TO_A_NAME), 0)
        if end and _VERB.fullmatch(words[end]) and not programs.runs_anything(words[end]):
            words = words[: end + 1]
    is_too_wide = programs.runs_anything(words[-1]) or words[-1] in _LEADS_TO_A_NAME
    rule = " ".join(words)
    return rule if tuple(rule.split()) == words and not is_too_wide else ""


def _match(words: Words, rules: set[Words]) -> Words:
    return next((prefix for prefix in prefixes_of(words) if prefix in rules), ())


def _words_of(rules: Iterable[str]) -> set[Words]:
    return {tuple(rule.split()) for rule in rules}


def _as_denied(rule: str) -> Words:
    program, *arguments = rule.split()
    return programs.name_of(program), *arguments
