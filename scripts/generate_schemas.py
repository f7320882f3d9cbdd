"""Writes `schemas/`, the TypeScript types and the method reference. Run by `make schemas`."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import msgspec

from scripts.http_descriptions import described
from scripts.typescript_types import typescript
from turnkeeper_protocol import schemas
from turnkeeper_protocol.errors import Reason
from turnkeeper_protocol.methods import METHODS, SERVER_MESSAGES, Notification
from turnkeeper_server.transports.http.openapi import openapi

ROOT = Path(__file__).parent.parent

_INTRODUCTION = """\
This page lists every call, every message from the server and every error. `make schemas` generates
it from the method table. A `?` marks an optional field.
[protocol.schema.json](../schemas/protocol.schema.json) describes each field of the params and the
results, and [the protocol page](protocol.md) explains how the calls fit together."""

_COLUMNS = """\
The column "needs" gives the least [role or level of access](security.md) that the caller must have.
The column "effect" tells you whether you can safely [repeat the call](protocol.md#ids-and-retries).
Besides the errors in its row, any call can get `invalid_params`, `unauthenticated`, `forbidden`,
`too_large` or `unavailable`."""


def generated_files() -> dict[str, str]:
    return {
        "schemas/openrpc.json": json.dumps(schemas.openrpc(), indent=2) + "\n",
        "schemas/protocol.schema.json": json.dumps(schemas.json_schema(), indent=2) + "\n",
        "schemas/openapi.json": json.dumps(described(openapi()), indent=2) + "\n",
        "clients/typescript/src/protocol.ts": typescript(schemas.openrpc()),
        "docs/methods.md": reference(),
    }


def reference() -> str:
    calls = [
        [
            f"`{each.name}`",
            _fields(each),
            f"`{getattr(each.result, '__name__', 'object')}`".replace("`dict`", "an object"),
            each.needs.value,
            f"{each.summary} {_errors(schemas.own_errors(each))}".strip(),
            each.effect.value,
        ]
        for each in METHODS.values()
    ]
    sent = [[f"`{each.name}`", _fields(each), each.summary] for each in SERVER_MESSAGES]
    errors = [[f"`{r.label}`", str(r.code), str(r.http_status), r.meaning] for r in Reason]
    return "\n\n".join(
        [
            "# Methods",
            _INTRODUCTION,
            "## Calls",
            _COLUMNS,
            _table(["method", "params", "result", "needs", "what it does", "effect"], calls),
            "## From the server",
            _table(["method", "params", "meaning"], sent),
            "## Errors",
            _table(["`data.reason`", "code", "HTTP status", "meaning"], errors) + "\n",
        ]
    )


def _fields(message: Notification[Any]) -> str:
    info = msgspec.inspect.type_info(message.params)
    if not isinstance(info, msgspec.inspect.StructType):
        return "`agentSessionId`, `type`, [its fields](protocol.md#actions), `actionId?`"
    return ", ".join(f"`{f.encode_name}{'' if f.required else '?'}`" for f in info.fields)


def _errors(reasons: tuple[Reason, ...]) -> str:
    return f"Errors: {', '.join(f'`{each.label}`' for each in reasons)}." if reasons else ""


def _table(header: list[str], rows: Iterable[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


if __name__ == "__main__":
    for name, text in generated_files().items():
        (ROOT / name).write_text(text, "utf-8")
