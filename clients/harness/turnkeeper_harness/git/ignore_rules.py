"""Asks git which paths it ignores."""

import os
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path, PurePosixPath

from turnkeeper_harness.errors import GitError
from turnkeeper_harness.git.runner import Git


class IgnoreRules:
    """The rules of one work tree. Where it has no usable `.git`, an empty repository stands in."""

    def __init__(self, git: Git, top: Path, empty_repository: Path) -> None:
        self.top = top
        self._git = git
        self._empty_repository = empty_repository
        git_dir = _follow(top / ".git", "gitdir: ") or top / ".git"
        common = _follow(git_dir / "commondir") or git_dir
        settings = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "git")
        # Besides the `.gitignore` files, these are where the rules usually come from.
        self.sources = (common / "info/exclude", common / "config", settings / "ignore")
        self.index = git_dir / "index"

    def ignored(self, paths: Collection[str]) -> set[str]:
        """Those that a rule matches and that aren't tracked. They are relative to the top."""
        # Without `./`, a name that starts with a colon would be read as a pattern.
        names = b"".join(b"./%s\0" % os.fsencode(each) for each in paths)
        # With the index, this command takes time in the square of the number of files.
        answer = self._ask("check-ignore", "--no-index", "-z", "--stdin", stdin=names)
        matched = {each.removeprefix("./") for each in answer}
        return matched and matched - self._tracked_though_matched

    @cached_property
    def _tracked_though_matched(self) -> set[str]:
        listed = self._ask("ls-files", "-z", "--cached", "--ignored", "--exclude-standard")
        return {str(part) for each in map(PurePosixPath, listed) for part in (each, *each.parents)}

    def _ask(self, *args: str, stdin: bytes = b"") -> Iterable[str]:
        try:
            git_dir = self.top / ".git" if (self.top / ".git").exists() else self._empty_repository
            output = self._git.ask(git_dir, self.top, *args, stdin=stdin)
        except GitError:
            # An agent may have broken the repository, and that must be possible to undo.
            output = self._git.ask(self._empty_repository, self.top, *args, stdin=stdin)
        return os.fsdecode(output).split("\0")[:-1]


def _follow(file: Path, prefix: str = "") -> Path | None:
    """The path that a file of git's holds."""
    with suppress(OSError):
        if file.is_file():
            with file.open("rb") as stream:
                text = os.fsdecode(stream.readline(4096)).rstrip("\r\n")
            return None if "\0" in text else file.parent / text.removeprefix(prefix)
    return None
