"""What became of each of several things that one command acted on."""

from collections.abc import Iterable, Sequence

from turnkeeper_cli import terminal
from turnkeeper_cli.failures import Failure


def report_each(
    as_json: bool, results: Sequence[object], lines: Iterable[tuple[str, str | None]]
) -> None:
    """Each line comes with the error that takes its place, if any. One error fails the command."""
    if as_json:
        terminal.say_json(results)
    errors = []
    for line, error in lines:
        if error:
            errors.append(error)
        elif not as_json:
            terminal.say(line)
    if errors:
        raise Failure("; ".join(errors))
