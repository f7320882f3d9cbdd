"""Links into the web console. What follows the `#` reaches no server, and so no proxy's log."""

from urllib.parse import quote


def sign_in_link(base: str, code: str) -> str:
    return f"{base}/#/sign-in/{code}"


def digest_link(base: str) -> str:
    return f"{base}/#/"


def session_link(base: str, session_id: str) -> str:
    return f"{base}/#/sessions/{session_id}"


def task_link(base: str, key: str) -> str:
    return f"{base}/#/tasks/{quote(key, safe='')}"


def run_link(base: str, key: str, run_id: str) -> str:
    return f"{task_link(base, key)}/runs/{run_id}"
