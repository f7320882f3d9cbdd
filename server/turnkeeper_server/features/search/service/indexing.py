"""Brings one session's part of the index up to date with its log, a few entries at a time."""

from secrets import randbits

import msgspec
from msgspec.structs import replace

from turnkeeper_protocol import log
from turnkeeper_protocol.changes import Changes
from turnkeeper_protocol.fold import Reply
from turnkeeper_protocol.limits import KIB, MIB
from turnkeeper_server.db.database import Database
from turnkeeper_server.engine.pacing import Lane
from turnkeeper_server.features.search import store
from turnkeeper_server.features.search.rules import pieces_of, words_of
from turnkeeper_server.features.search.store import Piece, Progress
from turnkeeper_server.features.sessions.store.queries import LogRange, log_page, turn_starts

_ENTRIES_A_STEP = 100
_BYTES_A_STEP = 256 * KIB
_BYTES_A_WRITE = 32 * KIB
_REPLY_CHARACTERS = 4 * MIB

_decode_entry = msgspec.json.Decoder(log.LogEntry).decode


class IndexingStep:
    """Use one for each step. A step that is cut short is done again from its start."""

    def __init__(self, database: Database, lane: Lane, session_id: str) -> None:
        self._database = database
        self._lane = lane
        self._session_id = session_id
        # By source, each new text with its place in the log, and the places of texts that stay.
        self._texts: dict[str, tuple[int, str]] = {}
        self._moved: dict[str, int] = {}

    async def take(self) -> bool:
        """Return whether there may be more to do."""
        found = await self._database.read(store.indexed_and_wanted, self._session_id)
        if not found or found[0].version == found[1].version:
            return False
        indexed, wanted = found
        within = LogRange(self._session_id, indexed.seq, wanted.seq + 1, _ENTRIES_A_STEP)
        page = await self._database.read(log_page, within, _BYTES_A_STEP, without_updates=True)
        entries = [*map(_decode_entry, page)]
        for entry in entries:
            await self._note(entry)
        if wanted.title != indexed.title:
            self._texts["title"] = 0, wanted.title.decode()
        is_last = not entries or entries[-1].seq == wanted.seq
        await self._write(
            indexed, wanted if is_last else Progress(0, entries[-1].seq, wanted.title)
        )
        return not is_last

    async def _note(self, entry: log.LogEntry) -> None:
        prompt = f"prompt {entry.request_id}"
        match entry:
            case log.ActionLogged(prompt=str(text)) | log.EditLogged(prompt=str(text)):
                self._texts[prompt] = entry.seq, text
            case log.StartLogged() | log.InjectionLogged() if prompt in self._texts:
                self._texts[prompt] = entry.seq, self._texts[prompt][1]
            case log.StartLogged() | log.InjectionLogged():
                self._moved[prompt] = entry.seq
            case log.FinishLogged(state="removed"):
                self._texts[prompt] = entry.seq, ""
            case log.FinishLogged():
                await self._note_turn(entry)
            case log.ChangesLogged():
                self._note_paths(entry, entry.changes)

    def _note_paths(self, entry: log.LogEntry, changes: Changes | None) -> None:
        if changes and changes.files:
            paths = filter(
                None, (path for each in changes.files for path in (each.from_, each.path))
            )
            self._texts[f"paths {entry.request_id}"] = entry.seq, "\n".join(paths)

    async def _note_turn(self, finish: log.FinishLogged) -> None:
        before = LogRange(self._session_id, 0, finish.seq, 1, newest_first=True)
        starts = [*map(_decode_entry, await self._database.read(turn_starts, before))]
        if not starts or starts[0].request_id != finish.request_id:
            return  # It had no turn of its own. An undo's paths are found at the undone turn.
        self._note_paths(finish, finish.changes)
        reply, seq, length = Reply(), 0, 0
        within = LogRange(self._session_id, starts[0].seq, finish.seq, 500)
        while within.after + 1 < within.before and length < _REPLY_CHARACTERS:
            page = await self._database.read(log_page, within, _BYTES_A_STEP)
            await self._lane.pace()
            for entry in map(_decode_entry, page):
                if isinstance(entry, log.UpdateLogged) and entry.request_id == finish.request_id:
                    is_said = entry.update.get("sessionUpdate") == "agent_message_chunk"
                    # Of anything else, it matters only that it came between two texts.
                    length += len(reply.add(entry.update if is_said else {}))
                    seq = seq or (entry.seq if length else 0)
            within = replace(within, after=within.after + len(page) if page else within.before)
        self._texts[f"reply {finish.request_id}"] = seq, reply.text()

    async def _write(self, old: Progress, new: Progress) -> None:
        outdated, pieces, size = [*self._texts], list[Piece](), 0
        for source, (seq, text) in self._texts.items():
            for number, piece in enumerate(pieces_of(text)):
                await self._lane.pace()
                if words := words_of(piece):
                    pieces.append(Piece(source, number, seq, piece.encode(), " ".join(words)))
                if (size := size + len(piece)) >= _BYTES_A_WRITE:
                    # No session has such a version. If another node steps in, we will notice.
                    ours = old._replace(version=-1 - randbits(62))
                    await self._database.write(
                        store.write, self._session_id, (old, ours), outdated, {}, pieces
                    )
                    old, outdated, pieces, size = ours, [], [], 0
        await self._database.write(
            store.write, self._session_id, (old, new), outdated, self._moved, pieces
        )
