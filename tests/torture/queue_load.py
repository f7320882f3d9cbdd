"""The bulk of the load: callers who queue prompts and change them, under the eyes of viewers."""

import asyncio
from contextlib import contextmanager, suppress
from datetime import UTC, datetime

from tests.support.wire import SessionOnWire, eventually
from tests.torture.history import (
    AGENT,
    LIMITED_AGENT,
    LINGERS,
    MEETS_A_LIMIT,
    Action,
    Upload,
    digest,
)
from tests.torture.viewer import Viewer
from turnkeeper_client import Reason, RpcError
from turnkeeper_protocol import methods
from turnkeeper_protocol.wire import SessionParams, epoch_ms, timestamp

SESSIONS, LIMITED_SESSIONS, VIEWERS = 32, 4, 8
# Of 100 prompts, how many come with each kind of work.
KINDS = {"edits": 4, "removals": 4, "steers": 4, "moves": 4, "stops": 4}
KINDS |= {"inject": 1.5, "upload": 1, "limit": 1}
KINDS[None] = 100 - sum(KINDS.values())
SETTLING_SECONDS = 180


class QueueLoad:
    """One batch's sessions, and all that is done in them."""

    def __init__(self, client, history):
        self._client, self._history = client, history

    async def set_up(self, harnesses):
        self.sessions = []
        for n in range(SESSIONS):
            session = await self._client.create_session(
                LIMITED_AGENT if n < LIMITED_SESSIONS else AGENT,
                harness=harnesses[n % len(harnesses)],
                on_failure="continue",
            )
            self.sessions.append(session.id)
        self._limited = self.sessions[:LIMITED_SESSIONS]
        # Every session has two viewers.
        self.viewers = [
            Viewer(n, self.sessions[n // 2 :: VIEWERS // 2], self._history) for n in range(VIEWERS)
        ]

    async def make_calls(self, client, rng, is_enough):
        """Each caller changes only its own last prompt, so it knows which text must run."""
        while not is_enough():
            [kind] = rng.choices([*KINDS], KINDS.values())
            session = client.session(
                rng.choice(self._limited if kind == "limit" else self.sessions)
            )
            try:
                with _unless_it_has_started():
                    await self._change(session, await self._prompt(session, kind, rng), kind, rng)
            except RpcError as error:
                if error.reason is Reason.QUEUE_FULL:
                    await asyncio.sleep(0.1)
                else:
                    self._history.refusals.append(f"{kind or 'prompt'}: {error}")

    def note_upload(self, session_id, uri, data):
        self._history.uploads[uri] = Upload(session_id, digest(data), self._history.is_disk_full)

    def _note_action(self, session, accepted, text):
        action = Action(session.id, text, on_full_disk=self._history.is_disk_full)
        self._history.actions[accepted.action_id] = action
        return accepted.action_id

    async def _prompt(self, session, kind, rng):
        text, files = f"{MEETS_A_LIMIT * (kind == 'limit')}{rng.getrandbits(64):x}", []
        if kind == "inject":
            lingering = await session.prompt(LINGERS + text)
            with _unless_it_has_started():
                await session.steer(self._note_action(session, lingering, LINGERS + text))
        elif kind == "upload":
            data = rng.randbytes(int(2 ** rng.uniform(0, 18)))
            files.append(await session.upload("file", data))
            self.note_upload(session.id, files[0].uri, data)
        return self._note_action(session, await session.prompt(text, files), text)

    async def _change(self, session, action_id, kind, rng):
        action = self._history.actions[action_id]
        match kind:
            case "edits":
                await session.edit(action_id, text := f"{action.text} edited")
                action.text = text
            case "removals":
                await session.remove(action_id)
                action.removed = True
            case "steers":
                await session.steer(action_id)
            case "moves":
                await session.move(action_id)
            case "stops":
                self._note_action(session, await session.stop(then="continue"), None)
            case "inject":
                await self._inject(session, action_id, action, tries=rng.choice([1, 6, 6]))
                return
            case _:
                return
        self._history.events[kind] += 1

    async def _inject(self, session, action_id, action, tries):
        """The turn before it may not have begun yet, so it usually takes a few tries."""
        for _ in range(tries):
            action.injected = (await session.inject(action_id)).injected
            if action.injected:
                return
            await asyncio.sleep(0.05)

    async def cut_long_waits_short(self):
        """A limit's reset may have passed when the server hears of it. It then waits a minute."""
        while True:
            await asyncio.sleep(1)
            for session in map(self._client.session, self._limited):
                waiting = (await session.snapshot()).waiting
                soon = timestamp(epoch_ms(datetime.now(UTC)) + 2000)
                if waiting and waiting.reason == "usageLimit" and waiting.until > soon:
                    await session.resume()

    async def collect(self, wire):
        """With no more faults, every queue must empty by itself."""
        history = self._history
        sessions = [SessionOnWire(wire, each) for each in self.sessions]
        # A queue that never empties, or a viewer that never catches up, is the checker's to report.
        with suppress(TimeoutError):
            for session in sessions:
                await session.until(_is_idle, SETTLING_SECONDS)
        for session in sessions:
            history.final_snapshots[session.id] = await session.snapshot()
            history.logs[session.id] = await session.log()
            wire.frames.clear()
        for uri, upload in history.uploads.items():
            try:
                upload.reads.append(
                    digest(await self._client.session(upload.session).download(uri))
                )
            except RpcError:
                upload.reads.append(None)
        with suppress(TimeoutError):
            await eventually(self._have_viewers_caught_up)

    def _have_viewers_caught_up(self):
        history = self._history
        return all(
            view.refusals
            or (
                view.last_snapshot == history.final_snapshots[session]
                and len(view.seqs) >= len(history.logs[session])
            )
            for (_, session), view in history.views.items()
        )

    async def clean_up(self):
        for session in self.sessions:
            await self._client.call(methods.SESSION_DELETE, SessionParams(session))


@contextmanager
def _unless_it_has_started():
    try:
        yield
    except RpcError as error:
        if error.reason is not Reason.NOT_QUEUED:
            raise


def _is_idle(snapshot):
    return not snapshot["entries"] and "running" not in snapshot
