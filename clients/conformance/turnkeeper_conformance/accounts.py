"""The temporary names that cases run under, and the removal of what they made."""

import secrets
from itertools import count

from turnkeeper_conformance.case import Case, Json
from turnkeeper_conformance.player import Player, bearer
from turnkeeper_conformance.target import Target
from turnkeeper_conformance.transcript import Transcript

_ROLES = {
    "owner": "user",
    "editor": "user",
    "viewer": "user",
    "stranger": "user",
    "bot": "bot",
    "harness": "harness",
    "rival": "harness",
}
_UNMADE = ("passer", "helper")
"""Names for which a case makes tokens itself."""


class Accounts:
    """A name for each player. Cases that use the same names run one after another."""

    def __init__(self, target: Target) -> None:
        self._target = target
        self._prefix = f"conformance-{secrets.token_hex(4)}"
        self._names = {player: f"{self._prefix}-{player}" for player in (*_ROLES, *_UNMADE)}
        self._tokens = {"admin": target.token}
        self._numbers = count(1)

    async def prepare(self, case: Case) -> dict[str, Json]:
        """Make the names that the case mentions, and give the variables that it starts with."""
        steps = repr(case.steps)
        wanted = [p for p in _ROLES if p not in self._tokens and (p == "owner" or p in steps)]
        if wanted:
            admin = await self._admin()
            async with admin.socket:
                for player in wanted:
                    acts_for = {"actsFor": self._names["owner"]} if player == "bot" else {}
                    params = {"name": self._names[player], "role": _ROLES[player], **acts_for}
                    self._tokens[player] = (await admin.result_of("token.create", params))["token"]
        own = f"{self._prefix}-{next(self._numbers)}"
        return {
            **self._names,
            **{f"token.{player}": token for player, token in self._tokens.items()},
            **{name: f"{own}-{name}" for name in ("agent", "site", "task")},
        }

    async def remove_work(self, case: Case) -> None:
        """A faulty server may ignore a filter, so each item is checked before it is deleted."""
        admin = await self._admin()
        async with admin.socket:
            if case.makes_tasks:
                found = await admin.result_of(
                    "task.list", {"search": self._prefix, "archived": True}
                )
                keys = [{"key": t["key"]} for t in found["tasks"] if self._prefix in t["key"]]
                for method in ("task.pause", "task.stop", "task.delete"):
                    for key in keys:
                        await admin.call(method, key)
            for name in (self._names[p] for p in self._tokens if _ROLES.get(p) == "harness"):
                found = await admin.result_of("session.list", {"harness": name, "limit": 1000})
                for session in found["sessions"]:
                    if session["harness"] == name:
                        params = {"agentSessionId": session["agentSessionId"]}
                        await admin.call("session.delete", params)

    async def revoke(self) -> None:
        if made := [player for player in _ROLES if player in self._tokens]:
            admin = await self._admin()
            async with admin.socket:
                for player in (*made, *_UNMADE):
                    await admin.call("token.revoke", {"name": self._names[player]})

    async def _admin(self) -> Player:
        return await Player.open("admin", self._target, bearer(self._target.token), Transcript(()))
