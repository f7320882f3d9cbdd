"""What went wrong, what to do next, and the exit code that says which kind it was."""

from enum import IntEnum

from turnkeeper_protocol.errors import Reason, RpcError


class Exit(IntEnum):
    REFUSED = 1
    USAGE = 2
    NO_SERVER = 3
    NO_ACCESS = 4
    TURN_ENDED_BADLY = 5


class Failure(Exception):
    """An error for the person at the terminal, with advice and the command's exit code."""

    def __init__(self, message: str, advice: str = "", exit_code: Exit = Exit.REFUSED) -> None:
        super().__init__(message)
        self.advice = advice
        self.exit_code = exit_code


_ADVICE = {
    Reason.UNAUTHENTICATED: (
        "Set TURNKEEPER_TOKEN to a token from `turnkeeper token create`. For a new admin token, "
        "delete the server's admin.token and restart it."
    ),
    Reason.NOT_QUEUED: "See what is waiting with `turnkeeper queue`.",
    Reason.QUEUE_FULL: "Let a turn finish, or make room with `turnkeeper queue remove`.",
    Reason.NOT_PENDING: "See what is open with `turnkeeper answer`.",
    Reason.TASK_EXISTS: "Choose another with --key, or see it with `turnkeeper task show`.",
    Reason.AMBIGUOUS: "Name one with --harness.",
    Reason.EMPTY_PROMPT: "Give some text. To drop an entry, use `turnkeeper queue remove`.",
    Reason.UNAVAILABLE: "See the server's output, and try again.",
}
_EXIT = {
    Reason.UNAUTHENTICATED: Exit.NO_ACCESS,
    Reason.FORBIDDEN: Exit.NO_ACCESS,
    Reason.UNAVAILABLE: Exit.NO_SERVER,
}


def as_failure(error: Exception) -> Failure | None:
    """None for a fault of ours, which deserves its traceback."""
    match error:
        case Failure():
            return error
        case RpcError(data={"unknown": "agent", "harnesses": _}):
            advice = "Choose that harness with --harness, and a folder of its with --workspace."
            return Failure(error.message, advice)
        case RpcError(data={"unknown": "agent"}):
            advice = "Name an agent with --agent. `turnkeeper doctor` shows which were found."
            return Failure(error.message, advice)
        case RpcError(data={"existingFiles": _}):
            return Failure(error.message, "To run them all, add --take-existing-files.")
        case RpcError(reason=Reason.NOT_FOUND, data={"key": _}):
            return Failure(error.message, "See them with `turnkeeper task list --archived`.")
        case RpcError(reason=Reason() as reason):
            return Failure(error.message, _ADVICE.get(reason, ""), _EXIT.get(reason, Exit.REFUSED))
        case RpcError():
            return Failure(error.message)
        case ConnectionError() if not isinstance(error, BrokenPipeError):
            advice = "Start it with `turnkeeper serve`, or check TURNKEEPER_URL."
            return Failure(str(error), advice, Exit.NO_SERVER)
        case FileNotFoundError(filename=None):
            return Failure("the current folder no longer exists", "Change to one that does.")
    return None
