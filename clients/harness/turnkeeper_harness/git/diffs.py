"""Compares two trees, and gives the result as `Changes` or as a `Diff`."""

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

import anyio

from turnkeeper_harness.errors import GitError
from turnkeeper_protocol.changes import ChangedFile, Changes, Diff, FileStatus
from turnkeeper_protocol.limits import LIMITS, MIB
from turnkeeper_protocol.wire import encode

_LISTING_BYTES = 64 * MIB
_NAMES_BYTES = MIB
_PATHSPECS = 200
_STATUSES: dict[bytes, FileStatus] = {b"A": "added", b"D": "deleted", b"R": "renamed"}


class RunGit(Protocol):
    """Runs git in some repository and returns its standard output, or raises if it fails.

    Once it has `limit` bytes or more, it may end git and return what it has.
    """

    async def __call__(self, *args: str, limit: int) -> bytes: ...


class _Entry(NamedTuple):
    file: ChangedFile
    # As the file system has them. A renamed file has two.
    names: tuple[bytes, ...]


def spelled(path: str | bytes) -> str:
    """A path as the wire has it, where a byte that isn't UTF-8 reads like `\\xe9`."""
    return os.fsencode(path).decode(errors="backslashreplace")


async def summarize(git: RunGit, old: str, new: str, *, prefix: str = "") -> Changes:
    """With a `prefix` such as `web/`, only that folder counts, and paths start from it."""
    return summary_of(await list_files(git, old, new, prefix=prefix))


async def list_files(git: RunGit, old: str, new: str, *, prefix: str = "") -> list[ChangedFile]:
    return [each.file for each in await _list(git, old, new, prefix)]


def summary_of(files: Sequence[ChangedFile]) -> Changes:
    additions = sum(each.additions or 0 for each in files)
    deletions = sum(each.deletions or 0 for each in files)
    return Changes((*files,), len(files), additions, deletions).cut(LIMITS.listed_files)


async def read_diff(
    git: RunGit, old: str, new: str, *, path: str | None = None, prefix: str = ""
) -> Diff:
    """`path` is a file or a folder, spelled as in a listing. It is never read as a pattern."""
    entries = await _list(git, old, new, prefix)
    names = [b""]
    if wanted := [part for part in (path or "").split("/") if part not in ("", ".")]:
        entries, names = await anyio.to_thread.run_sync(_select, entries, wanted)
    if not entries:
        return Diff((), "")
    pathspecs = [f":(top,literal){prefix}{os.fsdecode(each)}" for each in names if prefix or each]
    options = ["-p", "--src-prefix=a/", "--dst-prefix=b/", old, new, "--", *pathspecs]
    output = await git(*_diff_tree(prefix), *options, limit=LIMITS.patch_bytes + 1)
    return await anyio.to_thread.run_sync(_within_limits, entries, output)


def _diff_tree(prefix: str) -> list[str]:
    words = ["-c", "core.quotePath=false", "diff-tree", "-r", "-M", "-l1000", "--no-color"]
    return [*words, "--no-ext-diff", "--no-textconv", *[f"--relative={prefix}"] * bool(prefix)]


async def _list(git: RunGit, old: str, new: str, prefix: str) -> list[_Entry]:
    if old == new:
        return []
    options = ["-z", "--raw", "--numstat", old, new, "--"]
    output = await git(*_diff_tree(prefix), *options, limit=_LISTING_BYTES)
    if len(output) >= _LISTING_BYTES:
        raise GitError("too many files changed to list them")
    return await anyio.to_thread.run_sync(lambda: [*_parse(output)])


def _parse(output: bytes) -> Iterator[_Entry]:
    """Git prints a raw record for each file, and then the line counts in the same order."""
    fields = iter(output.split(b"\0"))
    records = []
    while (field := next(fields)).startswith(b":"):
        status = _STATUSES.get(field.rpartition(b" ")[2][:1], "modified")
        names = (next(fields), next(fields)) if status == "renamed" else (next(fields),)
        records.append((status, names))
    for status, names in records:
        added, deleted, _ = field.split(b"\t", 2)
        file = ChangedFile(spelled(names[-1]), status)
        if added != b"-":
            file.additions, file.deletions = int(added), int(deleted)
        if status == "renamed":
            file.from_ = spelled(names[0])
            next(fields), next(fields)
        yield _Entry(file, names)
        field = next(fields)


def _select(entries: Sequence[_Entry], wanted: list[str]) -> tuple[list[_Entry], list[bytes]]:
    """The entries at or under a path, and the names that make git show just those."""
    chosen, roots = [], set()
    other_halves: list[bytes] = []
    for entry in entries:
        starts = {name: b"/".join(name.split(b"/")[: len(wanted)]) for name in entry.names}
        inside = {name for name, start in starts.items() if spelled(start) == "/".join(wanted)}
        if inside:
            chosen.append(entry)
            roots |= {starts[name] for name in inside}
            other_halves += starts.keys() - inside
    return chosen, [*roots, *other_halves[:_PATHSPECS]]


def _within_limits(entries: Sequence[_Entry], output: bytes) -> Diff:
    files, size = [], 0
    for entry in entries[: LIMITS.diff_files]:
        size += sum(map(len, entry.names))
        if size > _NAMES_BYTES:
            break
        files.append(entry.file)
    kept = output
    # Measured as JSON, in which a control character takes six bytes.
    while (
        size := len(encode(patch := kept.decode(errors="backslashreplace")))
    ) > LIMITS.patch_bytes:
        kept = kept[: len(kept) * LIMITS.patch_bytes // size]
        kept = kept[: kept.rfind(b"\n") + 1]
    is_cut = len(kept) < len(output) or len(files) < len(entries)
    return Diff((*files,), patch, is_cut, escaped=patch.encode() != kept)
