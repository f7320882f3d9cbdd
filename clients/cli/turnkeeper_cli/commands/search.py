"""`turnkeeper search` finds sessions by what was said or changed in them."""

import click

from turnkeeper_cli import terminal
from turnkeeper_cli.connection.lookup import short_id
from turnkeeper_cli.inputs import options
from turnkeeper_client import Client
from turnkeeper_protocol import methods
from turnkeeper_protocol.limits import LIMITS
from turnkeeper_protocol.search import SessionSearch


@click.command("search")
@click.argument("words", nargs=-1, required=True)
@click.option(
    "-n", "--limit", default=20, show_default=True, type=click.IntRange(1, LIMITS.page_length)
)
@options.connected
async def command(client: Client, words: tuple[str, ...], limit: int, as_json: bool) -> None:
    """Search the titles, prompts, replies and changed paths of your sessions, newest first."""
    query = " ".join(words).encode(errors="replace").decode()
    page = await client.call(methods.SESSION_SEARCH, SessionSearch(query, limit=limit))
    if as_json:
        terminal.say_json(page.results)
    elif page.results:
        rows = [
            [short_id(each.agent_session_id), terminal.one_line(each.title, 40), each.snippet]
            for each in page.results
        ]
        terminal.say_table(["SESSION", "TITLE", "MATCH"], rows)
    else:
        terminal.note("No title, prompt, reply or changed path has all those words.")
    if page.next_cursor:
        terminal.note("There may be older matches. --limit shows more.")
    if page.incomplete:
        terminal.note("The server is still indexing, so more may turn up later.", "yellow")
