"""The pages of `/api/queue/state` that have been made. A task's change outdates only its own."""

from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from turnkeeper_protocol.limits import KIB, MIB
from turnkeeper_protocol.tasks import TaskState
from turnkeeper_protocol.wire import epoch_ms
from turnkeeper_server.api.paging import position_of

_TASKS_A_PAGE = 250
_KEPT_BYTES = 32 * MIB
_PAGE_OVERHEAD = 32 * KIB


class Place(NamedTuple):
    """All that a page depends on, apart from the tasks."""

    reader: str | None
    archived: bool
    compact: bool
    cursor: str | None = None


@dataclass(slots=True)
class Page:
    """It shows the tasks as of `revision`. `keys` follows them as they come and go."""

    revision: int
    rows: bytes
    next_cursor: str | None
    keys: set[str]
    is_outdated: bool = False

    @property
    def size(self) -> int:
        return len(self.rows) + _PAGE_OVERHEAD


class PageCache:
    def __init__(self) -> None:
        # The oldest is first.
        self._pages: dict[Place, Page] = {}
        self._room = _KEPT_BYTES
        # Every change up to this revision has been noted.
        self._revision = 0
        self.changes = 0

    def get(self, place: Place, revision: int) -> Page | None:
        page = self._pages.get(place)
        is_unchanged = page and not page.is_outdated and self._revision >= revision
        return page if page and (is_unchanged or page.revision >= revision) else None

    def length_for(self, place: Place) -> int:
        """A page that ends where it did before leaves those after it as they are."""
        page = self._pages.get(place)
        length = len(page.keys) if page and page.next_cursor else 0
        return length if _TASKS_A_PAGE // 2 <= length <= _TASKS_A_PAGE * 2 else _TASKS_A_PAGE

    def put(self, place: Place, page: Page) -> None:
        self._drop(place)
        self._pages[place] = page
        self._room -= page.size
        while self._room < 0:
            self._drop(next(iter(self._pages)))

    def note_change(self, reader: str | None, state: TaskState) -> None:
        self.changes += 1
        self._revision = max(self._revision, state.revision)
        for place, page in self._pages.items():
            if place.reader == reader:
                _note_on(page, place, state)

    def note_all_changed(self) -> None:
        self.changes += 1
        self._pages, self._room, self._revision = {}, _KEPT_BYTES, 0

    def _drop(self, place: Place) -> None:
        if page := self._pages.pop(place, None):
            self._room += page.size


def _note_on(page: Page, place: Place, state: TaskState) -> None:
    page.is_outdated |= state.key in page.keys
    if not (task := state.task) or (task.archived_at and not place.archived):
        page.keys.discard(state.key)
        return
    created_at = epoch_ms(datetime.fromisoformat(task.created_at))
    newest, _ = position_of(place.cursor)
    oldest, _ = position_of(page.next_cursor) if page.next_cursor else (-1, "")
    page.is_outdated |= oldest <= created_at <= newest
    if oldest < created_at < newest:
        page.keys.add(state.key)
