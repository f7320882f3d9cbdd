"""How each agent's own service answers when a subscription is spent, and when credit has run out.

Each function takes the time of the reset, and returns the headers and the body of an HTTP 429.
"""

import math
import time


def _seconds_until(moment):
    return max(1, math.ceil(moment - time.time()))


def claude(resets_at):
    limit = {"status": "rejected", "reset": resets_at, "representative-claim": "five_hour"}
    limit |= {"5h-status": "rejected", "5h-reset": resets_at, "5h-utilization": 1}
    headers = {f"anthropic-ratelimit-unified-{name}": value for name, value in limit.items()}
    message = "This request would exceed your account's rate limit. Please try again later."
    body = {"type": "error", "error": {"type": "rate_limit_error", "message": message}}
    return headers | {"retry-after": _seconds_until(resets_at)}, body


def codex(resets_at):
    window = {"used-percent": 100, "window-minutes": 300, "reset-at": resets_at}
    error = {"type": "usage_limit_reached", "message": "The usage limit has been reached"}
    error |= {"plan_type": "plus", "resets_at": resets_at}
    return {f"x-codex-primary-{name}": value for name, value in window.items()}, {"error": error}


def opencode(resets_at):
    error = {"type": "GoUsageLimitError", "message": "5-hour usage limit reached."}
    body = {"type": "error", "error": error, "metadata": {"workspace": "w", "limitName": "5 hour"}}
    return {"retry-after": _seconds_until(resets_at)}, body


def qwen(resets_at):
    when = time.strftime("%m-%d %H:%M:%S UTC", time.gmtime(resets_at))
    message = f"Your token-plan 5-hour quota has been exhausted. The quota will reset at {when}."
    error = {"message": message, "type": "insufficient_quota", "code": "insufficient_quota"}
    return {}, {"error": error}


def vibe(_):
    return {}, {"object": "error", "message": "Rate limit exceeded", "type": "rate_limited"}


def no_credit(_):
    """OpenAI's, which has the same status as a limit."""
    message = "You exceeded your current quota, please check your plan and billing details."
    error = {"message": message, "type": "insufficient_quota", "code": "insufficient_quota"}
    return {}, {"error": error}
