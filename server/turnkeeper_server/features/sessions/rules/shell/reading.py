"""From a command's text to all that rules need to know of it."""

import re
from collections.abc import Iterator
from itertools import dropwhile, takewhile

from msgspec import Struct

from turnkeeper_protocol.limits import KIB
from turnkeeper_server.features.sessions.rules.shell import programs
from turnkeeper_server.features.sessions.rules.shell.programs import UNKNOWN, Words
from turnkeeper_server.features.sessions.rules.shell.syntax import Syntax

# These count a command together with the scripts inside it, as in `bash -c`.
_PARSED_BYTES = 16 * KIB
_SCRIPTS = 16
_ALLOWABLE_COMMANDS = 100

_SYSTEM_SHELL = re.compile(r"((/usr)?/bin/)?(bash|sh|zsh)")
_REDEFINES_COMMANDS = ("alias", "enable", "hash")
_REDIRECTION = re.compile(r"(?<!\d)\d*+&?[<>]{1,3}&? ?[^\s;&|()`<>]*")
_QUOTING = re.compile(r"""\\\n|\$?["']|\\""")
_LEADS_UP_TO_A_COMMAND = re.compile(
    r"[!{]|coproc|do|elif|else|eval|if|then|until|while|-\w+|\w+=.*"
)


class Reading(Struct, frozen=True):
    """What a command would run."""

    # Its simple commands, if it does nothing but run them and all could be read. Otherwise none.
    allowable: tuple[Words, ...]
    # The first words of each command that it may run, also through a wrapper.
    prefixes: frozenset[Words]
    # Those after which a word can't be read. With the empty one, it could run anything.
    open_ends: frozenset[Words]


UNREADABLE = Reading((), frozenset(), frozenset({()}))


def read(command: str) -> Reading:
    """It is pure, and bounded whatever the text is."""
    reader = _Reader()
    reader.read(command)
    is_plain = reader.only_runs and () not in reader.open_ends
    is_allowable = is_plain and len(reader.commands) <= _ALLOWABLE_COMMANDS
    allowable = tuple(reader.commands) if is_allowable else ()
    return Reading(allowable, frozenset(reader.prefixes), frozenset(reader.open_ends))


class _Reader:
    """Gathers the commands of a text, and of the scripts that it hands to a shell."""

    def __init__(self) -> None:
        self.commands: list[Words] = []
        self.prefixes: set[Words] = set()
        self.open_ends: set[Words] = set()
        self.only_runs = True
        self._bytes_left, self._scripts_left = _PARSED_BYTES, _SCRIPTS

    def read(self, text: str) -> None:
        self._bytes_left -= len(text.encode(errors="replace"))
        self._scripts_left -= 1
        if min(self._bytes_left, self._scripts_left) < 0:
            self._skim(text)
            return
        syntax = Syntax(text)
        self.only_runs &= syntax.only_runs
        is_certain = syntax.is_certain
        for words in syntax.commands:
            if not _is_only_a_shell(words) and words != (":",):
                self.commands.append(words)
            scripts = [each for command in self._note(words) for each in _scripts_of(command)]
            for script in dict.fromkeys(scripts):
                is_certain &= script != UNKNOWN
                self.read(script)
        if not is_certain:
            self._skim(text)

    def _skim(self, text: str) -> None:
        """What can't be parsed is still searched, so that odd syntax doesn't hide a command."""
        self.open_ends.add(())
        bare = _REDIRECTION.sub(" ", _QUOTING.sub("", text))
        for piece in set(re.split(r"[\n;&|()`]|\s-l?c\s", bare)):
            self._note(tuple(dropwhile(_LEADS_UP_TO_A_COMMAND.fullmatch, piece.split())))

    def _note(self, words: Words) -> list[Words]:
        commands = list(programs.commands_in(words))
        for command in commands:
            known = tuple(takewhile(lambda word: UNKNOWN not in word, command))
            self.prefixes.update(programs.prefixes_of(known))
            if known != command:
                self.open_ends.add(known)
        if words and UNKNOWN in words[0]:
            self.open_ends.add(())
        return commands


def _is_only_a_shell(words: Words) -> bool:
    """As `bash -c SCRIPT` is, which needs no rule beside those for its script."""
    return len(words) == 3 and words[1] in ("-c", "-lc") and bool(_SYSTEM_SHELL.fullmatch(words[0]))


def _scripts_of(command: Words) -> Iterator[str]:
    """The texts that it has a shell run."""
    program, *arguments = command
    operands = [each for each in arguments if not each.startswith(("-", "+"))]
    if program in programs.SHELLS:
        script = [*dropwhile(lambda word: not programs.is_script_option(word), arguments)]
        if script:
            yield next((each for each in script if each in operands), UNKNOWN)
        elif "-s" in arguments or not (operands or "--version" in arguments):
            yield UNKNOWN  # It reads its input.
    elif program == "eval":
        yield " ".join(arguments)
    elif program == "trap":
        yield from operands[:1]
    elif program == "env" and any(re.match(r"-\w*S|--split", each) for each in arguments):
        yield from (UNKNOWN, " ".join(operands))
    elif program in _REDEFINES_COMMANDS:
        yield UNKNOWN
