"""How a job says that it left everything as it was."""

from collections.abc import Iterable
from typing import Literal

from turnkeeper_harness.errors import GitError, LaunchError
from turnkeeper_harness.git.diffs import spelled
from turnkeeper_protocol.changes import Changes
from turnkeeper_protocol.harness import JobResult
from turnkeeper_protocol.jobs import Refused
from turnkeeper_protocol.limits import LIMITS

FAULTS = (GitError, LaunchError, OSError)
"""What a repository, a sandbox or a disk may do to a job."""


class Refusal(Exception):
    """Its `result` is the job's answer. `ran` is the command whose failure is the cause."""

    def __init__(
        self,
        reason: Literal["conflict", "check_failed", "invalid_state"],
        message: str,
        paths: Iterable[str] = (),
        ran: JobResult | None = None,
    ) -> None:
        super().__init__(message)
        self.result = ran or JobResult(1)
        listed = sorted(map(spelled, paths))[: LIMITS.listed_files]
        self.result.refused = Refused(reason, spelled(message), (*listed,))

    @classmethod
    def of(cls, fault: Exception, total: Changes | None = None) -> "Refusal":
        ran = JobResult(1, spelled(str(fault)), total_changes=total)
        return cls("invalid_state", str(fault), ran=ran)
