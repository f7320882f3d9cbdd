"""Turns the inbox's files into tasks, once each."""

import asyncio
import hashlib
import logging
import os
import unicodedata
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NoReturn
from uuid import UUID

from anyio.to_thread import run_sync

from turnkeeper_protocol import methods
from turnkeeper_protocol.errors import Reason, RpcError, refusal
from turnkeeper_protocol.inbox import Ignored, InboxInfo, Rejection, ScanCounts
from turnkeeper_protocol.task_files.fields import TaskFileError
from turnkeeper_protocol.task_files.reader import NotATask, read_task
from turnkeeper_protocol.wire import Empty, NoParams
from turnkeeper_server.api.call import Call
from turnkeeper_server.api.identity import FIRST_ADMIN
from turnkeeper_server.api.remote import Remote
from turnkeeper_server.api.router import Router
from turnkeeper_server.db.errors import StorageError
from turnkeeper_server.engine.clock import sleep
from turnkeeper_server.engine.committer import Committer
from turnkeeper_server.engine.transaction import Transaction
from turnkeeper_server.features.access.store.identities import IdentityStore
from turnkeeper_server.features.tasks.store.tasks import TaskStore
from turnkeeper_server.transports.inbox import folder
from turnkeeper_server.transports.inbox.folder import Mark

logger = logging.getLogger(__name__)

STEADY_MS = 2000
# Looking costs one directory listing, and unlike change events it works on shared folders.
_LOOK_EVERY_MS = 1000
_FILES_NAMED = 5
_IGNORED_SHOWN = 200
_NEED_TRUST = ("check", "precheck", "permissions", "land", "protect")


class Scanner:
    """Looks in the inbox once a second, and submits each steady file as the first admin."""

    def __init__(self, committer: Committer, default_folder: Path, *, trusted: bool) -> None:
        self._committer = committer
        self._clock = committer.clock
        self._default_folder = default_folder
        self._trusted = trusted
        self._scanning = asyncio.Lock()
        # How each file last looked, and since when.
        self._seen: dict[Path, tuple[Mark, int]] = {}
        # Other programs' JSON and YAML, so that it isn't read again, and all that is left and why.
        self._foreign: dict[Path, tuple[Mark, str]] = {}
        self._left: dict[Path, str] = {}
        self._accepted = self._rejected = 0
        self.problem: str | None = None

    def add_routes(self, router: Router) -> None:
        self._router = router
        router.changes(methods.INBOX_SCAN, _counts, prepare=self._scan_now)
        router.reads(methods.INBOX_GET, lambda _, __: self.info())

    async def info(self) -> InboxInfo:
        path = await self._folder()
        return InboxInfo(
            str(path), self._trusted, await _rejections(path), self.problem, self.ignored
        )

    @property
    def ignored(self) -> tuple[Ignored, ...]:
        listed = islice(self._left.items(), _IGNORED_SHOWN)
        return tuple(Ignored(folder.shown_name(file), why) for file, why in listed)

    async def unmended_rejections(self) -> list[Rejection]:
        return await _rejections(await self._folder(), unmended=True)

    async def dismiss(self, name: str) -> Empty:
        try:
            await run_sync(folder.dismiss, await self._folder(), name, dict(self._left))
        except OSError as error:
            raise refusal(Reason.INVALID_STATE, f"can't move {name}: {error.strerror}") from None
        await self._scan()
        return Empty()

    async def vet_folder(self, chosen: str | None, takes_files: bool) -> None:
        """Refuse a `queueDir` that can't serve, or whose files nobody has said yes to."""
        if not (path := self._path_of(chosen)).is_absolute():
            raise refusal(Reason.INVALID_PARAMS, f"`queueDir` must be absolute, unlike {chosen!r}")
        is_current = path == await self._folder()

        def look() -> None:
            if why := folder.why_no_inbox(path):
                raise refusal(Reason.INVALID_PARAMS, f"`queueDir` can't be {chosen!r}: {why}")
            if not (takes_files or (is_current and folder.is_inbox(path))):
                _refuse_files_in(path)

        await run_sync(look)

    async def open_folder(self, chosen: str | None) -> None:
        with suppress(OSError):  # The next scan reports it.
            await run_sync(folder.make_inbox, self._path_of(chosen))

    async def run(self) -> NoReturn:
        while True:
            await self._scan()
            await sleep(self._clock, _LOOK_EVERY_MS)

    async def _scan_now(self, *_: object) -> ScanCounts:
        """It waits for files that have only just arrived to prove steady."""
        accepted, rejected = self._accepted, self._rejected
        await self._scan()
        if self._seen:
            newest = max(since for _, since in self._seen.values())
            # A little longer, since the timer and the clock needn't agree to the millisecond.
            await sleep(self._clock, newest + STEADY_MS + 10 - self._clock.now())
            await self._scan()
        if self.problem:
            raise refusal(Reason.INVALID_STATE, self.problem)
        return ScanCounts(self._accepted - accepted, self._rejected - rejected, len(self._seen))

    async def _scan(self) -> None:
        async with self._scanning:
            problem = None
            try:
                files, left = await run_sync(self._look, await self._folder())
                self._foreign = {k: v for k, v in self._foreign.items() if files.get(k) == v[0]}
                self._left = left | {file: why for file, (_, why) in self._foreign.items()}
                files = {file: mark for file, mark in files.items() if file not in self._foreign}
                self._seen = {file: self._sighting(file, mark) for file, mark in files.items()}
                for file, (mark, since) in list(self._seen.items()):
                    if self._clock.now() >= since + STEADY_MS and await self._take(file, mark):
                        del self._seen[file]
            except (OSError, RpcError, StorageError) as error:
                problem = f"the inbox is stuck, and its files are left as they are: {error}"
            if problem and problem != self.problem:
                logger.error("%s", problem)
            self.problem = problem

    def _look(self, path: Path) -> tuple[dict[Path, Mark], dict[Path, str]]:
        if not folder.is_inbox(path):
            # As on another node, or after a restore elsewhere, where the path is a new folder.
            if path != self._default_folder:
                _refuse_files_in(path)
            folder.make_inbox(path)
        return folder.look(path)

    def _sighting(self, file: Path, mark: Mark) -> tuple[Mark, int]:
        earlier = self._seen.get(file)
        since = earlier[1] if earlier and earlier[0] == mark else self._clock.now()
        return mark, min(since, self._clock.now())

    async def _take(self, file: Path, mark: Mark) -> bool:
        """Return whether the file is out of the way."""
        reason = None
        try:
            if (data := await run_sync(folder.read_if_steady, file, mark)) is None:
                return False
            await self._create_task(file, mark, data)
        except FileNotFoundError:
            return True
        except PermissionError:
            reason = "the server isn't allowed to read it"
        except NotATask as error:
            self._foreign[file], self._left[file] = (mark, str(error)), str(error)
            return True
        except TaskFileError as error:
            reason = str(error)
        except RpcError as error:
            if error.retryable or error.reason is Reason.UNAUTHENTICATED:
                raise
            reason = error.message
        except (OSError, StorageError):
            raise
        except Exception:
            # Left in the inbox, it would fail again every second.
            logger.exception("an inbox file couldn't be read")
            reason = "it caused a fault in the server, whose log has the details"
        with suppress(FileNotFoundError):  # Another node may share the folder.
            await run_sync(folder.put_away, file, mark, reason)
        self._accepted += reason is None
        self._rejected += reason is not None
        return True

    async def _create_task(self, file: Path, mark: Mark, data: bytes) -> None:
        params = await run_sync(read_task, data, file.suffix)
        if not self._trusted and (field := next((f for f in _NEED_TRUST if f in params), None)):
            raise TaskFileError(f"`{field}` needs `inbox_trusted = true` in turnkeeper.toml")
        try:
            params.setdefault("key", unicodedata.normalize("NFC", os.fsencode(file.stem).decode()))
        except UnicodeDecodeError:
            raise TaskFileError("its name is not UTF-8") from None
        # The same id after a crash before the move, but another if someone moves the file back.
        identity = hashlib.sha256(repr((file.name, mark.changed_ns)).encode() + data).digest()
        call_id = str(UUID(bytes=identity[:16], version=5))
        await self._router.call(methods.TASK_CREATE, await self._first_admin(), params, call_id)

    async def _first_admin(self) -> Remote:
        remote = Remote()
        admin = await self._committer.read(lambda tx: tx[IdentityStore].get(FIRST_ADMIN))
        if not admin or admin.revoked_at is not None:
            raise refusal(Reason.UNAUTHENTICATED, f"its owner, {FIRST_ADMIN!r}, is revoked")
        remote.identity = admin
        return remote

    async def _folder(self) -> Path:
        queue = await self._committer.read(lambda tx: tx[TaskStore].queue())
        return self._path_of(queue.config.queue_dir)

    def _path_of(self, chosen: str | None) -> Path:
        return Path(chosen) if chosen else self._default_folder


def _refuse_files_in(path: Path) -> None:
    if names := [*map(folder.shown_name, folder.look(path)[0])]:
        shown = names[:_FILES_NAMED]
        more = f" and {len(names) - len(shown)} more" if names != shown else ""
        message = (
            f"{path} already holds {', '.join(shown)}{more}. Each would be moved and run as a "
            "task. Choose an empty folder, or set `queueDir` with `takeExistingFiles`."
        )
        raise refusal(Reason.INVALID_STATE, message, existingFiles=shown)


async def _rejections(path: Path, *, unmended: bool = False) -> list[Rejection]:
    try:
        return await run_sync(lambda: folder.rejections(path, unmended=unmended))
    except OSError:
        return []


async def _counts(_: Transaction, call: Call, __: NoParams) -> ScanCounts:
    """The scan is over by now. This only lets a repeat of the call get the same counts."""
    counts: ScanCounts = call.prepared
    return counts
