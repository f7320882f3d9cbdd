"""What is known of the programs that run other programs, and of git's options."""

import re
from collections.abc import Iterator

from turnkeeper_protocol.questions import RULE_WORDS

Words = tuple[str, ...]

# In a word, it stands for a part that is known only as the command runs.
UNKNOWN = "\0"
SHELLS = {"bash", "sh", "dash", "zsh", "ksh"}

_WRAPPERS = {
    *("builtin", "busybox", "bunx", "caffeinate", "command", "doas", "env", "exec", "ionice"),
    *("nice", "nohup", "npx", "setsid", "stdbuf", "sudo", "time", "timeout", "uvx", "watch"),
    *("xargs", "xvfb-run", "source", ".", *SHELLS),
}
_RUNNERS = {"bundle", "conda", "hatch", "npm", "pdm", "pipenv", "pixi", "pnpm", "poetry", "uv"}
_INTERPRETER = re.compile(r"(python|node|ruby|perl|php)[\d.]*|deno|eval|find")
_OPTION_OR_SETTING = re.compile(r"[-+].*|\w+=.*|[\d.]+[smhd]?", re.DOTALL)
_FIND_ACTIONS = ("-exec", "-execdir", "-ok", "-okdir")
_GIT_OPTIONS_WITH_A_VALUE = (
    *("-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env", "--attr-source"),
)
# How many of a command's words are searched for another command, or for git's verb.
WORDS_READ = 64


def name_of(program: str) -> str:
    return program.rpartition("/")[2]


def runs_anything(program: str) -> bool:
    return name_of(program) in _WRAPPERS or bool(_INTERPRETER.fullmatch(name_of(program)))


def prefixes_of(words: Words) -> Iterator[Words]:
    """Those that a rule could be, from the empty one up."""
    return (words[:length] for length in range(min(len(words), RULE_WORDS) + 1))


def commands_in(words: Words) -> Iterator[Words]:
    """The command itself, and each that it may run as a wrapper. Programs lose their paths."""
    if len(words) > WORDS_READ:
        words = (*words[:WORDS_READ], UNKNOWN)
    starts = {0}
    for start in range(len(words)):
        if start in starts:
            command = (name_of(words[start]), *words[start + 1 :])
            yield command
            starts.update(start + offset for offset in _wrapped_at(command))
            if command[0] == "git":
                yield from _without_git_options(command)
            if command[0] == "xargs":
                words = (*words, UNKNOWN)  # It adds words from its input.


def _wrapped_at(words: Words) -> Iterator[int]:
    if words[0] == "find":
        yield from (index + 1 for index, word in enumerate(words) if word in _FIND_ACTIONS)
    is_runner = words[0] in _RUNNERS and words[1:2] in (("run",), ("exec",))
    only_looks_up = words[:2] in (("command", "-v"), ("command", "-V"))
    if only_looks_up or not (is_runner or words[0] in _WRAPPERS):
        return
    for index in range(1 + is_runner, len(words)):
        if not _OPTION_OR_SETTING.fullmatch(words[index]):
            if words[0] in SHELLS and is_script_option(words[index - 1]):
                return
            yield index
            # After an option it may be that option's value, and then the command is still to come.
            if not re.fullmatch(r"-[A-Za-z]+|--[\w-]+", words[index - 1]):
                return


def is_script_option(word: str) -> bool:
    return bool(re.fullmatch(r"-[A-Za-z]*c[A-Za-z]*", word))


def _without_git_options(words: Words) -> Iterator[Words]:
    index = 1
    while index < len(words) and words[index].startswith("-"):
        index += 2 if words[index] in _GIT_OPTIONS_WITH_A_VALUE else 1
    yield "git", *words[index:]
    # An alias that is made on the spot can stand for any verb.
    if any(UNKNOWN in word or "alias." in word.lower() for word in words[1:index]):
        yield "git", UNKNOWN
