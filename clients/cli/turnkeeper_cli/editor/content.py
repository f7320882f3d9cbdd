"""Between ACP's content blocks and updates, and Turnkeeper's prompts and messages."""

import mimetypes
from collections.abc import Iterator
from typing import assert_never

import msgspec

from turnkeeper_cli.output.wording import CUT_OFF
from turnkeeper_client import Session
from turnkeeper_protocol import log
from turnkeeper_protocol.actions import ActionInfo
from turnkeeper_protocol.queue import Attachment
from turnkeeper_protocol.wire import JsonObject


async def prompt_of(session: Session, blocks: list[JsonObject]) -> tuple[str, list[Attachment]]:
    """Bytes that came with it are uploaded, since the agent may be on another machine."""
    texts, attachments = [], []

    async def upload(name: str, data: str, mime_type: str | None) -> None:
        attachments.append(await session.upload(name, msgspec.convert(data, bytes), mime_type))

    for block in blocks:
        match block:
            case {"type": "text", "text": str(text)}:
                texts.append(text)
            case {"type": "resource_link", "uri": str(uri), "name": str(name)}:
                attachments.append(Attachment(uri, name, block.get("mimeType")))
                # An editor puts a mention in the middle of a sentence.
                texts.append(f"@{name}")
            case {"type": "resource", "resource": {"uri": str(uri), "text": str(text)}}:
                texts.append(f'\n<context ref="{uri}">\n{text}\n</context>\n')
            case {"type": "resource", "resource": {"uri": str(uri), "blob": str(data)} as file}:
                await upload(uri.rpartition("/")[2] or "file", data, file.get("mimeType"))
            case {"type": str(kind), "data": str(data), "mimeType": str(mime_type)}:
                await upload(kind + (mimetypes.guess_extension(mime_type) or ""), data, mime_type)
            case _:
                raise msgspec.ValidationError(f"a malformed block of type {block.get('type')!r}")
    prompt = "".join(texts)
    return "See the attachment." if attachments and not prompt.strip() else prompt, attachments


def chunk(kind: str, text: str) -> JsonObject:
    return {"sessionUpdate": f"{kind}_chunk", "content": {"type": "text", "text": text}}


def updates_of_prompt(turn: ActionInfo | log.Message) -> Iterator[JsonObject]:
    if turn.continues:
        yield chunk("agent_thought", f"The last turn was {CUT_OFF}.\n")
    text = turn.prompt if isinstance(turn, ActionInfo) else turn.text
    yield chunk("user_message", text or "/compact")
    for each in turn.attachments:
        link = {"type": "resource_link"} | msgspec.to_builtins(each)
        yield {"sessionUpdate": "user_message_chunk", "content": link}


def updates_of(message: log.Message) -> Iterator[JsonObject]:
    if message.role == "user":
        yield from updates_of_prompt(message)
    for part in message.parts:
        match part:
            case log.TextPart(text):
                yield chunk("agent_message", text)
            case log.ThoughtPart(text):
                yield chunk("agent_thought", text)
            case log.ToolCallPart(call):
                yield {"title": "A tool call"} | call | {"sessionUpdate": "tool_call"}
            case log.PlanPart(plan):
                yield plan
            case log.ContentPart(content):
                yield {"sessionUpdate": "agent_message_chunk", "content": content}
            case _:
                assert_never(part)
