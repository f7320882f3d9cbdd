"""`turnkeeper answer` answers a running turn's question."""

import click

from turnkeeper_cli import terminal
from turnkeeper_cli.connection.lookup import only_match, short_id
from turnkeeper_cli.failures import Exit, Failure
from turnkeeper_cli.inputs import answers, options
from turnkeeper_cli.output.wording import question_lines
from turnkeeper_client import Client, Session
from turnkeeper_protocol.questions import Answer, Elicitation, Elicited, Question


@click.command("answer")
@click.argument("words", metavar="[ANSWER]...", nargs=-1)
@click.option("-q", "--question", "prefix", metavar="ID", help="Which, if several are open.")
@options.in_session
async def command(
    _: Client, session: Session, words: tuple[str, ...], prefix: str | None, as_json: bool
) -> None:
    """Show the agent's open questions, or answer one.

    For a permission, ANSWER is yes, no, or an option's number. If the question offers it,
    `always` also adds a rule for the command to the session. For a form, ANSWER is FIELD=VALUE for
    each field, or no.
    """
    running = (await session.snapshot()).running
    questions = {each.request_id: each for each in (running.questions if running else ())}
    if not words:
        _show(list(questions.values()), as_json)
        return
    if not questions:
        raise Failure("no question is open")
    if prefix is None and len(questions) > 1:
        advice = "See them with `turnkeeper answer`, and name one with --question."
        raise Failure(f"{len(questions)} questions are open", advice, Exit.USAGE)
    advice = "See them with `turnkeeper answer`."
    chosen = (
        only_match("open question", prefix, questions, advice) if prefix else next(iter(questions))
    )
    if isinstance(question := questions[chosen], Elicitation):
        accepted = await session.answer(chosen, _answer_from(question, words))
    else:
        accepted = await answers.answer_permission(session, question, " ".join(words))
    terminal.report(as_json, accepted, "Answered.")


def _show(questions: list[Question], as_json: bool) -> None:
    if as_json:
        terminal.say_json(questions)
        return
    for question in questions:
        terminal.say(f"Question {short_id(question.request_id)}", "dim")
        for text, color in question_lines(question):
            terminal.say(text, color)
        if isinstance(question, Elicitation):
            for name, schema in answers.form_fields(question).items():
                terminal.say(f"  {answers.field_label(name, schema)}")
    if not questions:
        terminal.note("No question is open.")


def _answer_from(question: Elicitation, words: tuple[str, ...]) -> Answer:
    if words in (("yes",), ("no",)):
        return Elicited("accept" if words == ("yes",) else "decline")
    fields, content = answers.form_fields(question), {}
    for word in words:
        name, equals, typed = word.partition("=")
        if not equals or name not in fields:
            advice = f"Give FIELD=VALUE for {', '.join(fields) or 'no field'}, or yes or no."
            raise Failure(f"{word!r} fills no field", advice, Exit.USAGE)
        content[name] = answers.field_value(name, fields[name], typed)
    return Elicited("accept", content)
