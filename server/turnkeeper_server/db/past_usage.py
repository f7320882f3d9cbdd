"""The step to format 5 that fills the table `usage` from the turns and runs stored before it."""

from datetime import datetime
from typing import Any

from turnkeeper_protocol.wire import JsonObject, epoch_ms
from turnkeeper_server.db.sql import Sql, decode, every, insert, one

_GOAL_LOOP = "local"
_STARTED_TURNS = (
    "SELECT log.document, actions.document FROM log JOIN actions ON actions.id = action_id"
    " WHERE log.session_id = ? AND kind = 'started' ORDER BY seq"
)


async def record_past_usage(db: Sql) -> None:
    for [session_id] in await db.rows("SELECT id FROM sessions ORDER BY created_at"):
        [session] = await every(
            db, JsonObject, "SELECT document FROM sessions WHERE id = ?", session_id
        )
        await insert(db, "usage", await _turns_of(db, session))
    for [run_id] in await db.rows("SELECT id FROM runs"):
        [run] = await every(db, JsonObject, "SELECT document FROM runs WHERE id = ?", run_id)
        has_session = await db.rows("SELECT 1 FROM sessions WHERE id = ?", run["session_id"])
        if not has_session and (run.get("rounds") or run.get("cost_usd")):
            await insert(db, "usage", [await _whole_run(db, run)])


async def _turns_of(db: Sql, session: JsonObject) -> list[dict[str, Any]]:
    run, rows = session.get("run", {}), {}
    for start, stored in await db.rows(_STARTED_TURNS, session["id"]):
        action, started_at = decode(stored, JsonObject), decode(start, JsonObject)["createdAt"]
        actor, outcome = action["actor"], action.get("outcome")
        used_at = _ms(outcome["finishedAt"] if outcome else started_at)
        usd = outcome.get("costUsd") if outcome else session.get("turn", {}).get("cost_usd")
        rows[action["action_id"]] = {
            "action_id": action["action_id"],
            "session_id": session["id"],
            "run_id": run.get("id") if actor.get("bot") == _GOAL_LOOP else None,
            "person": actor.get("user") or actor.get("bot") or session["owner"],
            "owner": session["owner"],
            "task": run.get("task_key"),
            "workspace": session.get("workspace"),
            "agent": session["agent_preset"],
            "used_at": used_at,
            "turns": int(bool(outcome)),
            "duration_ms": max(used_at - _ms(started_at), 0),
            "cost_usd": usd if session.get("reported_cost_usd") else None,
        }
    turns = [*rows.values()]
    # A cost that came after its turn's end is only in the totals of the session and its run.
    its_run = await one(db, JsonObject, "SELECT document FROM runs WHERE id = ?", run.get("id", ""))
    total = max(session.get("reported_cost_usd", 0), (its_run or {}).get("cost_usd", 0))
    if turns and (late := round(total - sum(each["cost_usd"] or 0 for each in turns), 9)) > 0:
        turns[-1]["cost_usd"] = (turns[-1]["cost_usd"] or 0) + late
    return turns


async def _whole_run(db: Sql, run: JsonObject) -> dict[str, Any]:
    """One row stands for all the rounds of a run whose session was deleted."""
    task = await one(db, JsonObject, "SELECT document FROM tasks WHERE id = ?", run["task_id"])
    ended_at = run.get("ended_at", run["started_at"])
    return {
        "action_id": run["id"],
        "session_id": run["session_id"],
        "run_id": run["id"],
        "person": run["owner"],
        "owner": run["owner"],
        "task": run["key"],
        "workspace": run["terms"].get("workspace"),
        "agent": run["terms"].get("agentPreset") or (task or {}).get("agent", "unknown"),
        "used_at": ended_at,
        "turns": run.get("rounds", 1),
        "duration_ms": ended_at - run["started_at"],
        "cost_usd": run.get("cost_usd") or None,
    }


def _ms(stamp: str) -> int:
    return epoch_ms(datetime.fromisoformat(stamp))
