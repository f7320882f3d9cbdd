"""Reads a bash command, to find the files that it executes."""

import os
import posixpath
import re
import shlex
from collections.abc import Iterator
from itertools import pairwise

from tree_sitter import Node

from turnkeeper_protocol import bash

_SHELLS = {"bash", "sh", "dash", "zsh", "ksh", "source", "."}
_INTERPRETER = re.compile(
    r"(python|pypy|node|ruby|perl|php|lua)[\d.]*|deno|bun|tsx|ts-node|Rscript|julia|pwsh|elixir"
)
# With these, an interpreter's other words are only arguments.
_RUNS_NO_FILE = {"-c", "-m", "-e", "-p", "--eval", "--check"}
_TAKES_A_VALUE = {"-W", "-X", "-I", "-r", "--require", "--import", "--loader"}
_WRAPPERS = {"env", "time", "timeout", "nice", "nohup", "exec", "command", "sudo", "xvfb-run"}
_WRAPPERS |= {"npx", "bunx", "uvx", "stdbuf"}
_RUNNERS = {"uv", "poetry", "pipenv", "pdm", "hatch", "pixi", "conda", "bundle"}
_PYTHON_RUNNERS = {"uv", "pipenv", "pdm", "hatch", "coverage"}
_DIRECTORY_OPTIONS = ("-C", "--directory", "--prefix", "--cwd", "--dir")
_FILE_OPTIONS = ("-f", "--file", "--makefile", "--justfile", "--taskfile")
_RECIPES = {
    **dict.fromkeys(("make", "gmake"), ("GNUmakefile", "makefile", "Makefile")),
    **dict.fromkeys(("npm", "pnpm", "yarn", "bun"), ("package.json",)),
    "just": ("justfile", "Justfile", ".justfile"),
    "task": ("Taskfile.yml", "Taskfile.yaml"),
    "rake": ("Rakefile",),
    "composer": ("composer.json",),
}


class Command:
    """The paths that a command names, from the folder in which it starts.

    A word that is known only as the command runs, such as `$SCRIPT`, names nothing.
    """

    def __init__(self, text: str, folder: str) -> None:
        self.executed: set[str] = set()
        self.mentioned: set[str] = set()
        self._folder = folder
        self._read(text, ".")

    def _read(self, text: str, directory: str) -> None:
        source = text.encode(errors="replace")
        self._visit(bash.parse(source), source, directory)

    def _visit(self, node: Node, source: bytes, directory: str) -> str:
        """Returns the directory in which the next command runs."""
        inner = directory
        for child in node.named_children:
            inner = self._visit(child, source, inner)
        if node.type in ("subshell", "command_substitution", "pipeline"):
            return directory
        if node.type != "command":
            return inner
        parts = [*node.children_by_field_name("name"), *node.children_by_field_name("argument")]
        words = [_literal(source[each.start_byte : each.end_byte]) for each in parts]
        if words[:1] in (["cd"], ["pushd"]):
            return self._path(directory, words[-1])
        self.mentioned |= {self._path(directory, each.partition("::")[0]) for each in words[1:]}
        self.executed |= {self._path(directory, each) for each in self._scripts(words, directory)}
        return directory

    def _scripts(self, words: list[str], directory: str) -> Iterator[str]:
        if not words:
            return
        program, arguments = posixpath.basename(words[0]), words[1:]
        if "/" in words[0]:
            yield words[0]
        if program in _WRAPPERS:
            yield from self._scripts(_wrapped(arguments), directory)
        elif program in _RUNNERS | _PYTHON_RUNNERS and arguments[:1] in (["run"], ["exec"]):
            inner = _wrapped(arguments[1:])
            yield from (each for each in inner[:1] if each.endswith(".py"))
            yield from self._scripts(inner, directory)
        elif program in _SHELLS:
            for option, text in pairwise(arguments):
                if re.fullmatch(r"-[a-z]*c", option):
                    self._read(text, directory)
                    return
            yield from _script_among(arguments, skipping=r"[-+][a-z]*o")
        elif _INTERPRETER.fullmatch(program):
            yield from _script_among([each for each in arguments if each != "run"])
        if program in _RECIPES:
            inside = _value_of(_DIRECTORY_OPTIONS, arguments) or "."
            named = _value_of(_FILE_OPTIONS, arguments)
            yield from (f"{inside}/{each}" for each in ([named] if named else _RECIPES[program]))

    def _path(self, directory: str, word: str) -> str:
        word = re.sub(r"^\$(PWD|\{PWD\})/", "", word)
        return posixpath.relpath(posixpath.join(self._folder, directory, word), self._folder)


def with_folder_replaced(command: str, old: str, new: str) -> str:
    """The same command, with each full path that is in one folder leading into another."""
    text = os.fsencode(command)
    root = bash.parse(text)

    def replacement(found: re.Match[bytes]) -> bytes:
        node = root.descendant_for_byte_range(*found.span())
        return os.fsencode(shlex.quote(new) if node and node.type == "word" else new)

    pattern = rb"(?<![\w./-])%s(?![\w.-])" % re.escape(os.fsencode(old))
    return os.fsdecode(re.sub(pattern, replacement, text))


def _literal(word: bytes) -> str:
    text = word.decode(errors="replace")
    try:
        return " ".join(shlex.split(text))
    except ValueError:
        return text


def _wrapped(arguments: list[str]) -> list[str]:
    """The command that follows a wrapper's options, variables and numbers."""
    for index, word in enumerate(arguments):
        if not re.fullmatch(r"-.*|\w+=.*|[\d.]+[smhd]?", word):
            return arguments[index:]
    return []


def _script_among(arguments: list[str], skipping: str | None = None) -> Iterator[str]:
    """A shell has options of its own, and `skipping` matches those that take a value."""
    words = iter(arguments)
    for word in words:
        if re.fullmatch(skipping, word) if skipping else word in _TAKES_A_VALUE:
            next(words, None)
        elif not skipping and word in _RUNS_NO_FILE:
            return
        elif not word.startswith(("-", "+")):
            yield word
            return


def _value_of(options: tuple[str, ...], arguments: list[str]) -> str | None:
    words = [part for each in arguments for part in each.split("=", 1)]
    return next((value for option, value in pairwise(words) if option in options), None)
