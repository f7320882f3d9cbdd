"""The live session list: tells each watcher of the sessions that it can see."""

from collections import defaultdict
from collections.abc import Set
from functools import cache

from turnkeeper_protocol.access import Level
from turnkeeper_protocol.methods import SESSION_STATE
from turnkeeper_protocol.sessions import SessionState
from turnkeeper_server.api.identity import Identity
from turnkeeper_server.api.remote import Message, Remote
from turnkeeper_server.features.sessions import views
from turnkeeper_server.features.sessions.model import Session
from turnkeeper_server.features.sessions.rules.access import level_of

_ADMINS = None


class Watchers:
    def __init__(self) -> None:
        self._by_grantee: defaultdict[str | None, dict[Remote, Identity]] = defaultdict(dict)

    def add(self, remote: Remote, caller: Identity) -> None:
        watchers = self._by_grantee[caller.reader]
        if remote not in watchers:
            watchers[remote] = caller
            remote.when_gone(lambda: watchers.pop(remote))

    def __bool__(self) -> bool:
        return bool(self._by_grantee)

    def send_state(self, session_id: str, after: Session | None, readers: Set[str]) -> None:
        """`readers` are those who could see it before the change, or can after."""

        @cache
        def message(level: Level | None) -> Message[SessionState]:
            info = views.session_info(after, level) if after and level else None
            return Message(SESSION_STATE, lambda: SessionState(session_id, info))

        for name in (_ADMINS, *readers):
            for remote, caller in self._by_grantee.get(name, {}).items():
                level = level_of(caller, after) if after else None
                remote.channel.send_latest((SESSION_STATE.name, session_id), message(level))
