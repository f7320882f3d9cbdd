"""What was changed, and what has become of it, in plain words."""

from collections.abc import Iterable, Iterator

from turnkeeper_cli.output.wording import Line
from turnkeeper_cli.terminal import literal, one_line
from turnkeeper_protocol.actions import ActionInfo
from turnkeeper_protocol.changes import Changes, Landing
from turnkeeper_protocol.log import ActionLogged
from turnkeeper_protocol.wording import counted

_NAMES_SHOWN = 3
_COMMIT_LENGTH = 10
_OVERLAPPED = "Another session worked in the folder at the same time, and its edits are here too."


def short_commit(commit: str) -> str:
    return commit[:_COMMIT_LENGTH]


def size_of(files: int, additions: int, deletions: int) -> str:
    return f"{counted(files, 'file')}, +{additions} -{deletions}"


def changes_in_brief(changes: Changes) -> str:
    if changes.error:
        return "no checkpoint"
    size = size_of(changes.total_files, changes.additions, changes.deletions)
    return size if changes.total_files else "no changes" + " kept" * bool(changes.skipped)


def summary_of(changes: Changes | None) -> Iterator[Line]:
    """Nothing, if nothing changed."""
    if changes and changes.total_files:
        names = listed([each.path for each in changes.files], changes.total_files)
        yield f"Changed {changes_in_brief(changes)}: {names}", "dim"
    yield from caveats_of([changes])


def caveats_of(summaries: Iterable[Changes | None]) -> Iterator[Line]:
    """What a diff of these changes leaves out, or has in it that isn't theirs."""
    known = [each for each in summaries if each]
    for error in {each.error: None for each in known if each.error}:
        yield f"No checkpoint, so files may have changed unseen: {one_line(error, 600)}", "yellow"
    for path, why in {file.path: file.reason for each in known for file in each.skipped}.items():
        yield f"Skipped {literal(path)}: {one_line(why, 300)}", "yellow"
    if any(each.overlapped for each in known):
        yield _OVERLAPPED, "yellow"


def undo_in_words(undo: ActionLogged, turn: ActionInfo) -> str:
    verb = "redid" if undo.undoes and undo.undoes.redo else "undid"
    return f"{one_line(undo.actor_user_id or 'a bot')} {verb} the turn: {prompt_in_brief(turn)}"


def prompt_in_brief(turn: ActionInfo) -> str:
    return one_line(turn.prompt or f"[{turn.kind}]", 50)


def listed(paths: list[str], total: int) -> str:
    shown = paths[:_NAMES_SHOWN]
    more = f" and {total - len(shown)} more" if total > len(shown) else ""
    return ", ".join(map(literal, shown)) + more


def landing_in_brief(landing: Landing) -> str:
    match landing.state:
        case "landed":
            return f"landed in {landing.into} as {short_commit(landing.commit or '')}"
        case "open":
            return "not landed"
        case "empty":
            return "nothing to land"
    return landing.state


def landing_in_full(landing: Landing) -> str:
    return landing_in_brief(landing) + (
        f": {one_line(landing.reason, 600)}" if landing.reason else ""
    )
