"""Fills a private repository. This runs confined, since an agent may have put links in there."""

import json
import shutil
from pathlib import Path

from turnkeeper_harness.worktrees.worker import files

# Without these a worktree's state is a repository of its own. Submodules are mounted into it.
_LEFT_OUT = ("commondir", "gitdir", "locked", "modules", "config.worktree", "reftable", "*.lock")


def start_afresh(private: str, git_dir: str, common_dir: str, head: str, hashes: str) -> None:
    """Make it a copy of the worktree's state, which borrows the repository's objects."""
    own, common = Path(private), Path(common_dir)
    files.remove(*(str(each) for each in own.iterdir() if each.name != "modules"))
    for name in ("hooks", "info"):
        if (common / name).is_dir():
            shutil.copytree(common / name, own / name, ignore_dangling_symlinks=True)
    if (common / "shallow").exists():
        shutil.copy(common / "shallow", own)
    shutil.copytree(git_dir, own, ignore=shutil.ignore_patterns(*_LEFT_OUT), dirs_exist_ok=True)
    (own / "objects/info").mkdir(parents=True)
    (own / "objects/info/alternates").write_bytes(bytes(common / "objects") + b"\n")
    (own / "HEAD").write_text(f"{head}\n", errors="surrogateescape")
    included = (common / "config", Path(git_dir, "config.worktree"))
    settings = [
        *(f"[include]\npath = {json.dumps(str(each), ensure_ascii=False)}" for each in included),
        f"[core]\nbare = false\nrepositoryformatversion = {int(hashes != 'sha1')}",
        "[gc]\nauto = 0\n[maintenance]\nauto = false",
        "" if hashes == "sha1" else f"[extensions]\nobjectformat = {hashes}\n",
    ]
    (own / "config").write_text("\n".join(settings), errors="surrogateescape")
    (own / "refs").mkdir(exist_ok=True)


def set_refs(private: str, refs: dict[str, str]) -> None:
    own = Path(private)
    lines = "".join(f"{commit} {name}\n" for name, commit in refs.items())
    (draft := own / "packed-refs.draft").write_text(lines, errors="surrogateescape")
    draft.replace(own / "packed-refs")
    files.remove(*(str(each) for each in (own / "refs").iterdir()))


def remove_locks(private: str) -> None:
    own = Path(private)
    files.remove(*map(str, (*own.glob("*.lock"), *own.glob("refs/**/*.lock"))))
