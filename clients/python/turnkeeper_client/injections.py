"""The prompts that the server offers to one running turn."""

import asyncio
from collections.abc import Awaitable, Callable

_WAIT_AT_THE_END_S = 5


class Injections:
    """Remembers the answer to each offer, so that a repeated offer gets the same one."""

    def __init__(self) -> None:
        self._answers: dict[bytes, asyncio.Future[bool]] = {}
        self._action_ids: dict[bytes, str] = {}
        self._is_closed = False
        self.is_unsure = False

    @property
    def taken(self) -> tuple[str, ...]:
        return tuple(self._action_ids[key] for key, each in self._answers.items() if each.result())

    async def answer(
        self, offer_id: bytes, action_id: str, deliver: Callable[[], Awaitable[bool]]
    ) -> bool:
        if offer_id in self._answers:
            return await asyncio.shield(self._answers[offer_id])
        if self._is_closed:
            return False
        answer = self._answers[offer_id] = asyncio.Future[bool]()
        self._action_ids[offer_id] = action_id
        try:
            self._settle(answer, await deliver())
        except Exception:
            self._settle(answer, None)
        return answer.result()

    async def close(self) -> None:
        """The turn has ended. An offer that is being handed over may still have got in."""
        self._is_closed = True
        if self._answers:
            await asyncio.wait(self._answers.values(), timeout=_WAIT_AT_THE_END_S)
        for answer in self._answers.values():
            self._settle(answer, None)

    def _settle(self, answer: asyncio.Future[bool], taken: bool | None) -> None:
        """If it isn't known, it counts as taken, so that it never runs twice."""
        if not answer.done():
            self.is_unsure |= taken is None
            answer.set_result(taken is not False)
