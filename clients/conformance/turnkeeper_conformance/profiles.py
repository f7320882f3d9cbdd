"""The parts of the protocol that a server can claim one by one."""

from fnmatch import fnmatchcase
from typing import Literal, get_args

Profile = Literal[
    "queue",
    "accounts",
    "tasks",
    "changes",
    "search",
    "usage",
    "tidying",
    "webhooks",
    "notifications",
    "http",
]
PROFILES: tuple[Profile, ...] = get_args(Profile)

_METHODS_AND_ROUTES: dict[Profile, tuple[str, ...]] = {
    "accounts": (
        *("token.list", "token.discard", "token.reinstate"),
        *("signin.*", "audit.*", "workspace.*", "* /workspaces"),
    ),
    "tasks": ("task.*", "schedule.*", "config.*", "digest.*", "inbox.*", "events.*", "* /api/*"),
    "changes": ("changes.*", "turn.changes", "* /agent-sessions/*/changes*"),
    "search": ("session.search", "GET /agent-sessions/search"),
    "tidying": (
        *("session.deleteMany", "workspace.remove", "prune.*"),
        *("POST /agent-sessions/delete", "* /prune/*", "DELETE /workspaces"),
    ),
    "usage": ("usage.get", "GET /usage"),
    "webhooks": ("webhook.*",),
    "notifications": ("notify.*", "* /notify-targets*"),
    "http": (
        *("events.*", "* /api/*", "* /agent-sessions/*", "* /notify-targets*"),
        *("* /workspaces", "* /prune/*"),
        *("GET /livez", "GET /metrics"),
    ),
}


def profiles_of(method_or_route: str) -> set[Profile]:
    """What a server must claim in order to have it. Every profile builds on `queue`."""
    found: set[Profile] = {"queue"}
    for profile, patterns in _METHODS_AND_ROUTES.items():
        if any(fnmatchcase(method_or_route, pattern) for pattern in patterns):
            found.add(profile)
    return found
