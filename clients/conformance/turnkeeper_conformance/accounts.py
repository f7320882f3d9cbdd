"""The temporary names that cases run under, and the removal of what they made."""

import secrets
from itertools import count, product

from turnkeeper_conformance.case import Case, Json
from turnkeeper_conformance.patterns import Mismatch, brief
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
        self._numbers = count(1)
        self._choose_names()

    def _choose_names(self) -> None:
        self._prefix = f"conformance-{secrets.token_hex(4)}"
        self._names = {player: f"{self._prefix}-{player}" for player in (*_ROLES, *_UNMADE)}
        self._tokens = {"admin": self._target.token}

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
                    self._tokens[player] = await _field(admin, "token.create", params, "token")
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
                search = {"search": self._prefix, "archived": True}
                tasks = await _field(admin, "task.list", search, "tasks")
                keys = [task["key"] for task in tasks if self._prefix in task.get("key", "")]
                for method, key in product(("task.pause", "task.stop", "task.delete"), keys):
                    await admin.call(method, {"key": key})
            for name in (self._names[p] for p in self._tokens if _ROLES.get(p) == "harness"):
                for session in await _field(admin, "session.list", {"harness": name}, "sessions"):
                    if session.get("harness") == name:
                        params = {"agentSessionId": session.get("agentSessionId")}
                        await admin.call("session.delete", params)

    async def revoke(self) -> None:
        """The next case gets new names."""
        if made := [player for player in _ROLES if player in self._tokens]:
            admin = await self._admin()
            async with admin.socket:
                for player in (*made, *_UNMADE):
                    await admin.call("token.revoke", {"name": self._names[player]})
            self._choose_names()

    async def _admin(self) -> Player:
        """It is for the cases to find fault with frames. Here that would end the whole run."""
        admin = await Player.open("admin", self._target, bearer(self._target.token), Transcript(()))
        admin.is_strict = False
        return admin


async def _field(admin: Player, method: str, params: Json, name: str) -> Json:
    match await admin.call(method, params):
        case {"result": dict(result)} if name in result:
            return result[name]
        case {"error": {"message": message}}:
            raise Mismatch(f"{method} was refused: {brief(message)}")
    raise Mismatch(f"the result of {method} has no `{name}`")
