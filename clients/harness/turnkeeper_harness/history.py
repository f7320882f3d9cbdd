"""What a harness has learned of its agents, which outlasts their processes."""

from collections import Counter

from turnkeeper_harness.traits import AgentSpec

QUIET_S = 0.15
"""How long an agent that may speak after a turn's end must be silent before that counts."""

_TURNS_ON_TRIAL = 3


class Lateness:
    """Whether an agent speaks after it has ended a turn. Only one that does keeps the wait."""

    def __init__(self, *, known_to_be_prompt: bool = False) -> None:
        self._trials_left = 0 if known_to_be_prompt else _TURNS_ON_TRIAL
        self._has_spoken_late = False

    @property
    def may_speak_late(self) -> bool:
        return self._has_spoken_late or self._trials_left > 0

    def note(self, *, spoke_late: bool) -> None:
        self._trials_left -= 1
        self._has_spoken_late |= spoke_late


class History:
    def __init__(self) -> None:
        self._lateness: dict[str, Lateness] = {}
        self._failed_resumes: Counter[str] = Counter()

    def lateness(self, spec: AgentSpec) -> Lateness:
        return self._lateness.setdefault(spec.id, Lateness(known_to_be_prompt=spec.is_harmless))

    def fails_to_resume(self, session_id: str) -> int:
        """Count one more, and return how many there have been in a row."""
        self._failed_resumes[session_id] += 1
        return self._failed_resumes[session_id]

    def forget(self, session_id: str) -> None:
        del self._failed_resumes[session_id]
