"""Puts itself under Landlock, and becomes a command. It needs only the standard library.

python landlock_exec.py POLICY COMMAND...

With the policy `null`, it only shuts off the abstract sockets outside, which no mount can hide.
"""

import ctypes
import json
import os
import stat
import struct
import sys
from contextlib import suppress
from pathlib import Path
from typing import TypedDict

# These have the same numbers on every architecture.
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_PR_SET_NO_NEW_PRIVS = 38
_CAPABILITY_VERSION = 0x20080522

_EXECUTE, _WRITE_FILE, _READ_FILE, _TRUNCATE, _RESOLVE_UNIX = 1, 2, 4, 1 << 14, 1 << 16
_ON_FILES = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE | _RESOLVE_UNIX
# Making, removing and moving. Listing stays free, or no parent of a hidden path could be listed.
_ON_FOLDERS = 0b11_1111_1111 << 4
_SCOPE_ABSTRACT_SOCKETS, _SCOPE_SIGNALS = 1, 2
# The versions that brought each. Before the first, any file could be emptied.
_TRUNCATE_VERSION, _SIGNALS_VERSION, _SOCKETS_VERSION = 3, 6, 9


class Policy(TypedDict):
    """All that is in a `closed` folder is allowed, unless it is closed too, or `hidden`."""

    closed: list[str]
    hidden: list[str]
    shown: list[str]
    capabilities: int
    env: dict[str, str]


def restrict(policy: Policy) -> None:
    version = _call("syscall", _CREATE_RULESET, None, 0, 1)
    if version < _TRUNCATE_VERSION:
        raise OSError("it takes Linux 6.2 or later")
    rights = _ON_FOLDERS | _ON_FILES & ~(_RESOLVE_UNIX if version < _SOCKETS_VERSION else 0)
    handled = struct.pack("QQQ", rights, 0, _SCOPE_SIGNALS if version >= _SIGNALS_VERSION else 0)
    ruleset = _call("syscall", _CREATE_RULESET, handled, len(handled), 0)
    left_out = {*policy["closed"], *policy["hidden"]}
    beside = [str(each) for folder in policy["closed"] or ["/"] for each in Path(folder).iterdir()]
    for path in {*beside} - left_out | {*policy["shown"]}:
        with suppress(FileNotFoundError, PermissionError):
            _allow(ruleset, path, rights)
    _enforce(ruleset)
    _keep_only(policy["capabilities"])


def restrict_abstract_sockets() -> None:
    """Before Linux 6.12 nothing can, short of taking the network away."""
    handled = struct.pack("QQQ", 0, 0, _SCOPE_ABSTRACT_SOCKETS)
    with suppress(OSError):
        _enforce(_call("syscall", _CREATE_RULESET, handled, len(handled), 0))


def _enforce(ruleset: int) -> None:
    _call("prctl", _PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    _call("syscall", _RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)


def _allow(ruleset: int, path: str, rights: int) -> None:
    """A link is skipped, since it may lead to what is hidden. Its target has a rule of its own."""
    descriptor = os.open(path, os.O_PATH | os.O_NOFOLLOW)
    try:
        mode = os.fstat(descriptor).st_mode
        if not stat.S_ISLNK(mode):
            rule = struct.pack(
                "=Qi", rights & (rights if stat.S_ISDIR(mode) else _ON_FILES), descriptor
            )
            _call("syscall", _ADD_RULE, ruleset, 1, rule, 0)
    finally:
        os.close(descriptor)


def _keep_only(capabilities: int) -> None:
    """Without new privileges, no later program gets the others back."""
    header, sets = (ctypes.c_uint32 * 2)(_CAPABILITY_VERSION, 0), (ctypes.c_uint32 * 6)()
    _call("capget", header, sets)
    for index in range(len(sets)):
        sets[index] &= capabilities >> 32 * (index // 3)
    _call("capset", header, sets)


def _call(function: str, *arguments: object) -> int:
    widened = (ctypes.c_long(each) if isinstance(each, int) else each for each in arguments)
    result: int = getattr(_libc, function)(*widened)
    if result < 0:
        raise OSError(number := ctypes.get_errno(), os.strerror(number))
    return result


if __name__ == "__main__":
    _libc = ctypes.CDLL(None, use_errno=True)
    given: Policy | None = json.loads(sys.argv[1])
    try:
        restrict(given) if given else restrict_abstract_sockets()
    except OSError as error:
        sys.exit(f"Landlock can't be used: {error.strerror or error}")
    os.execve(sys.argv[2], sys.argv[2:], os.environ | (given["env"] if given else {}))
