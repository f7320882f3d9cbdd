"""How much of each kind of work and fault a run has, and how that is split into batches."""

from dataclasses import astuple, dataclass
from math import ceil

BATCH_ACTIONS = 20_000


@dataclass(frozen=True)
class Plan:
    """The work that is counted out beforehand. Callers choose the rest at random."""

    actions: int
    kills: int
    full_disks: int = 0
    tasks: int = 0
    undos: int = 0
    landing_pairs: int = 0

    @classmethod
    def mixed(cls, actions, kills):
        """Real agents and git cost a thousand times what a prompt does, so their share is small."""
        return cls(
            actions,
            kills,
            full_disks=ceil(kills / 20),
            tasks=max(actions // 250, 12),
            undos=max(actions // 1000, 4),
            landing_pairs=ceil(actions / 8000),
        )

    def batches(self, actions_in_each):
        """Plans that add up to this one. What is rare comes in the first."""
        count = ceil(self.actions / actions_in_each)
        for n in range(count):
            shares = (ceil(x * (n + 1) / count) - ceil(x * n / count) for x in astuple(self))
            yield Plan(*shares)
