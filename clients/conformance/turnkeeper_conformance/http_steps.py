"""The steps that speak HTTP: requests, event streams and what the server posts."""

import asyncio
import json
from collections.abc import AsyncIterator

import httpx
from msgspec import UNSET

from turnkeeper_conformance.case import Json, Step
from turnkeeper_conformance.patterns import Mismatch, Variables
from turnkeeper_conformance.player import bearer, parsed
from turnkeeper_conformance.receiver import Receiver
from turnkeeper_conformance.transcript import Transcript


class HttpSteps:
    """Holds the open requests of one case."""

    def __init__(
        self,
        client: httpx.AsyncClient,
        receiver: Receiver,
        variables: Variables,
        transcript: Transcript,
    ) -> None:
        self._client = client
        self._receiver = receiver
        self._variables = variables
        self._transcript = transcript
        self.pending: dict[str, asyncio.Task[httpx.Response]] = {}
        self._streams: list[httpx.Response] = []
        self._lines: dict[str, AsyncIterator[str]] = {}

    async def close(self) -> None:
        for task in self.pending.values():
            task.cancel()
        await asyncio.gather(*self.pending.values(), return_exceptions=True)
        for response in self._streams:
            await response.aclose()
        self._receiver.dismiss(self._variables.known["task"])

    async def request(self, route: str, step: Step) -> None:
        sending = self._client.send(self._request(route, step))
        if step.later:
            self.pending[step.later] = asyncio.create_task(sending)
        else:
            self.check(await sending, step)

    def check(self, response: httpx.Response, step: Step) -> None:
        self._transcript.received(step.by, f"{response.status_code} {response.text}")
        self._variables.match(step.status or 200, response.status_code, "the status")
        if step.error or step.result != "$any":
            refusal = {"error": {"code": "$any", "data": {"reason": step.error}}}
            pattern = refusal if step.error else step.result
            self._variables.match(pattern, parsed(response.text), "the body")

    async def open_stream(self, route: str, step: Step) -> None:
        response = await self._client.send(self._request(route, step), stream=True)
        self._streams.append(response)
        self._transcript.received(step.by, str(response.status_code))
        self._variables.match(step.status or 200, response.status_code, "the status")
        if response.is_success:
            kind = response.headers.get("content-type")
            self._variables.match("$like:^text/event-stream", kind, "the content type")
            self._lines[step.by] = response.aiter_lines()

    async def next_event(self, player: str) -> Json:
        """None if the server has ended the stream."""
        data: list[str] = []
        async for line in self._lines[player]:
            if line.startswith("data:"):
                data.append(line.removeprefix("data:"))
            elif data and not line:
                self._transcript.received(player, text := "\n".join(data))
                return parsed(text)
        return None

    async def take_post(self, step: Step) -> None:
        # A notification service may be sent its topic in the body, with no path.
        key = self._variables.known["task"] if step.signed else ""
        post = await self._receiver.posts[key].get()
        post.answer(step.status or 200)
        self._transcript.received("the receiver", text := post.body.decode(errors="replace"))
        self._variables.match(step.posted, parsed(text), "the body")
        if step.id is not UNSET:
            self._variables.match(step.id, post.headers["webhook-id"], "webhook-id")
        for secret in step.signed:
            if not post.is_signed_with(self._variables.fill(secret)):
                raise Mismatch(f"it has no valid signature by {secret}")

    def _request(self, route: str, step: Step) -> httpx.Request:
        verb, path = self._variables.fill(route).split(" ", 1)
        headers = bearer(self._variables.known.get(f"token.{step.by.partition('#')[0]}"))
        body = "" if step.body is UNSET else self._variables.fill(step.body)
        text = body if isinstance(body, str) else json.dumps(body, ensure_ascii=False)
        if text:
            headers["Content-Type"] = "application/json"
        self._transcript.sent(step.by, f"{verb} {path} {text}".rstrip())
        return self._client.build_request(verb, path, headers=headers, content=text)
