"""What a run does when a round ends: it judges the reply, or tries again after a failure."""

import hashlib

from turnkeeper_protocol.harness import CAP_REACHED, CONTEXT_LOST, SILENCE
from turnkeeper_server.features.sessions.rules.replies import LastReply
from turnkeeper_server.features.tasks.rules import (
    prompts,
    run_events,
)
from turnkeeper_server.features.tasks.rules.run_editor import RunEditor, why_no_more_spending
from turnkeeper_server.features.tasks.rules.verdict import verdict_of

_FIRST_PAUSE_MS = 5_000
_LONGEST_PAUSE_MS = 30 * 60_000


def round_ended(editor: RunEditor, ended: run_events.RoundEnded) -> None:
    run, outcome, reply = editor.run, ended.outcome, ended.reply
    run.last_round, run.over_cap_since = outcome.action_id, None
    if outcome.state == "removed":
        editor.end("stopped", "its next round was removed from the queue")
        return
    if reply is None:
        editor.next_round(prompts.CONTINUE)
        return
    if outcome.stop_reason in (SILENCE, CONTEXT_LOST) and not ended.displaced:
        # The agent may have slept through a usage limit, or never had the turn. It costs only time.
        run.briefed |= bool(reply.text or reply.used_tools)
        editor.next_round(prompts.carry_on(outcome.error or "it fell silent"))
        return
    run.rounds += 1
    run.failed_launches = 0
    run.changed_nothing = bool(outcome.changes and outcome.changes.is_empty)
    # A turn can fail before the agent is given it, as when its context can't be restored.
    run.briefed |= outcome.state == "completed" or bool(reply.text or reply.used_tools)
    run.sandbox_notice = reply.blocked or run.sandbox_notice
    if reply.text.strip():
        run.reply_seq = ended.seq
    if reply.used_tools:
        run.rounds_without_tools = run.identical_replies = 0
        run.last_reply_digest = ""

    run.rounds_without_cost += outcome.state == "completed" and run.cost_usd is None
    run.rounds_without_tokens += outcome.state == "completed" and run.counted_turn != run.last_round

    if outcome.state == "interrupted" and run.terms.on_interrupt == "stop":
        editor.end("interrupted", outcome.error)
    elif outcome.state == "interrupted":
        _turn_failed(editor, f"it was cut off, and may be partly done: {outcome.error}")
    elif outcome.stop_reason == CAP_REACHED:
        # The agent ends so even when its last words were the report of finished work.
        if verdict_of(reply.text)[0] == "complete":
            _judge(editor, reply)
        else:
            editor.conclude(
                "failed", why_no_more_spending(run) or "the agent stopped at the cost cap"
            )
    elif outcome.state == "failed" and not ended.displaced:
        _turn_failed(editor, outcome.error or f"the agent stopped with {outcome.stop_reason}")
    else:
        run.failed_turns = 0
        if outcome.state == "cancelled" or ended.displaced:
            editor.next_round(prompts.CONTINUE)
        else:
            _judge(editor, reply)


def _turn_failed(editor: RunEditor, error: str) -> None:
    run = editor.run
    run.failed_turns += 1
    if run.failed_turns >= run.terms.max_attempts:
        turns = f"{run.failed_turns} turns in a row" if run.failed_turns > 1 else "a turn"
        editor.conclude("failed", f"{turns} failed: {error}")
    elif not editor.can_go_on:
        editor.next_round(None, error)
    else:
        run.attempts += 1
        pause = min(_FIRST_PAUSE_MS * 3 ** (run.failed_turns - 1), _LONGEST_PAUSE_MS)
        run.carry_on = editor.now + pause, error
        editor.orders.append(run_events.HoldSession(held=run.is_waiting))


def _judge(editor: RunEditor, reply: LastReply) -> None:
    run = editor.run
    verdict, reason = verdict_of(reply.text)
    if not reply.used_tools:
        digest = hashlib.sha256(reply.text.strip().encode()).hexdigest()
        run.identical_replies = run.identical_replies + 1 if digest == run.last_reply_digest else 1
        run.last_reply_digest = digest
        run.rounds_without_tools += 1

    if verdict == "complete" and not run.terms.check:
        editor.conclude("done")
    elif verdict == "complete" or run.unrunnable_checks:
        run.trying_check = verdict != "complete"
        run.job = editor.new_job("check")
    elif verdict == "blocked":
        editor.go_on("", reason, blocked_by=reason)
    else:
        editor.go_on(prompts.CONTINUE)
