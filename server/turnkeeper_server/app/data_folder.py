"""The data folder: its lock, its database and the first admin's token."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from turnkeeper_server.db.database import locate
from turnkeeper_server.db.drafts import remove_abandoned
from turnkeeper_server.errors import StartupError

# The writer of a server that was killed may be finishing a commit.
_LAST_WRITE_S = 2
_STOP_IT = "Stop it, or choose another with --data."
_OR_WAIT = " If it has just been killed, its last write is waiting for the disk, so try again."


class DataFolder:
    def __init__(self, path: Path, database_url: str | None = None) -> None:
        self.path = path
        self.admin_token_file = path / "admin.token"
        self.database = locate(database_url) if database_url else path / "turnkeeper.db"

    @contextmanager
    def claimed(self) -> Iterator[list[int]]:
        """Make the folder if need be, and keep any other server out of it and its database.

        It gives the descriptor of any lock on the database, for the process that writes to that.
        """
        # Clients are told where a run's files are, and JSON can't spell such a name.
        if str(self.path).encode(errors="replace").decode() != str(self.path):
            raise StartupError(f"can't use {str(self.path)!a} for data: its name isn't UTF-8")
        try:
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            # It may have been made by hand. One that holds anything else isn't ours to close.
            if all(each.name == "turnkeeper.toml" for each in self.path.iterdir()):
                self.path.chmod(0o700)
        except OSError as error:
            raise StartupError(f"can't use {self.path} for data: {error.strerror}") from error
        with ExitStack() as locks:
            locks.enter_context(_locked(self.path / "server.lock", self.path, _STOP_IT))
            remove_abandoned(self.path)
            held = []
            if isinstance(file := self.database, Path):
                lock = _locked(Path(f"{file}.lock"), file, _STOP_IT + _OR_WAIT, _LAST_WRITE_S)
                held = [locks.enter_context(lock)]
                self._refuse_emptied(file)
            yield held

    def _refuse_emptied(self, file: Path) -> None:
        """SQLite would take an empty file for a new database, and everything would look fine."""
        if self.admin_token_file.exists() and file.exists() and file.stat().st_size == 0:
            raise StartupError(f"{file} is empty. Restore a backup, or delete it to start afresh.")
        if not file.exists() and _retired(file).exists():
            raise StartupError(
                f"{file} was moved to PostgreSQL, so give its URL as --database. "
                f"To go back instead, rename {_retired(file).name} and the files beside it."
            )

    def retire_database(self) -> Path:
        """After a move to PostgreSQL. Serving it by mistake would run its waiting prompts again."""
        retired = _retired(file := Path(self.database))
        for suffix in ("-wal", "-shm", ""):
            with suppress(FileNotFoundError):
                Path(f"{file}{suffix}").rename(f"{retired}{suffix}")
        return retired

    def read_admin_token(self) -> str | None:
        if not self.admin_token_file.exists():
            return None
        return self.admin_token_file.read_text(errors="replace").strip()

    def write_admin_token(self, token: str) -> None:
        """All or nothing, and never readable by others."""
        draft = self.admin_token_file.with_suffix(".new")
        with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w") as file:
            print(token, file=file, flush=True)
            os.fsync(file.fileno())
        draft.replace(self.admin_token_file)


def _retired(file: Path) -> Path:
    return file.with_name(f"migrated-{file.name}")


@contextmanager
def _locked(lock_file: Path, resource: Path, advice: str, patience_s: float = 0) -> Iterator[int]:
    try:
        descriptor = os.open(lock_file, os.O_RDWR | os.O_CREAT, 0o600)
    except OSError as error:
        raise StartupError(f"can't use {resource}: {error.strerror}") from error
    with os.fdopen(descriptor):
        deadline = time.monotonic() + patience_s
        while not _takes_lock(descriptor):
            if time.monotonic() >= deadline:
                raise StartupError(f"another server is using {resource}. {advice}")
            time.sleep(0.01)
        yield descriptor


def _takes_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
