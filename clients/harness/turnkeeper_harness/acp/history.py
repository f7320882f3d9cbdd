"""What a harness has learned of its agents, which outlasts their processes."""

from collections import Counter

from turnkeeper_harness.agents.traits import AgentSpec

QUIET_S = 0.15
"""How long an agent that may speak after a turn's end must be silent before that counts."""

_TURNS_OBSERVED = 3


class LateOutput:
    """Learns whether an agent sends text after it has ended a turn.

    The harness waits for such text in an agent's first turns, and later only if some ever came.
    """

    def __init__(self, *, known_to_be_absent: bool = False) -> None:
        self._turns_to_observe = 0 if known_to_be_absent else _TURNS_OBSERVED
        self._has_come_late = False

    @property
    def is_expected(self) -> bool:
        return self._has_come_late or self._turns_to_observe > 0

    def note(self, *, came_late: bool) -> None:
        self._turns_to_observe -= 1
        self._has_come_late |= came_late


class AgentHistory:
    """Each agent's late output, and each session's failed attempts to resume."""

    def __init__(self) -> None:
        self._late_output: dict[str, LateOutput] = {}
        self._failed_resumes: Counter[str] = Counter()

    def late_output(self, spec: AgentSpec) -> LateOutput:
        return self._late_output.setdefault(
            spec.id, LateOutput(known_to_be_absent=spec.is_harmless)
        )

    def count_failed_resume(self, session_id: str) -> int:
        """Count one more, and return how many there have been in a row."""
        self._failed_resumes[session_id] += 1
        return self._failed_resumes[session_id]

    def forget(self, session_id: str) -> None:
        del self._failed_resumes[session_id]
