"""What is stored of a harness, whether or not it is connected."""

from typing import Self

from msgspec import Struct, field
from msgspec.structs import replace

from turnkeeper_protocol.harness import USUAL_ABILITIES, AgentOffer, WorkspaceOffer

START_TIMEOUT_MS = 120_000
"""How long a harness may take to start an agent."""


class HarnessRecord(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """`epoch` rises with each registration, and `connection` is the one that made the last."""

    name: str
    version: int
    epoch: int
    connection: str | None
    # Which node has that connection, and when it signed in.
    node: str | None = None
    connected_at: int = 0
    instance_id: str
    capacity: int
    agents: tuple[AgentOffer, ...]
    workspaces: tuple[WorkspaceOffer, ...] = ()
    users: tuple[str, ...] = ()
    can: tuple[str, ...] = USUAL_ABILITIES
    added_workspaces: tuple[WorkspaceOffer, ...] = ()
    # The folders of those that were added and then removed, by id. Their sessions still need them.
    removed_workspaces: dict[str, str] = field(default_factory=dict)
    # By id: when each workspace was first offered, and when that offer last changed.
    workspace_times: dict[str, tuple[int, int]] = field(default_factory=dict)
    # Since it last registered. It is told of them again then, in case it missed the news.
    deleted_sessions: tuple[str, ...] = ()

    @property
    def online(self) -> bool:
        return self.connection is not None

    @property
    def all_workspaces(self) -> dict[str, WorkspaceOffer]:
        """By id. One that the harness offers itself hides one that was added."""
        return {each.id: each for each in (*self.added_workspaces, *self.workspaces)}

    def lists_bot(self, name: str, workspace: str | None) -> bool:
        offer = self.all_workspaces.get(workspace or "")
        return offer is not None and name in offer.bots

    def as_offered_to_bot(self, name: str) -> Self:
        """With only the workspaces that list it."""
        listing = [each for each in self.all_workspaces.values() if name in each.bots]
        return replace(
            self,
            workspaces=tuple(each for each in self.workspaces if each in listing),
            added_workspaces=tuple(each for each in self.added_workspaces if each in listing),
        )

    def added_folder(self, workspace: str | None) -> str | None:
        """The folder of a workspace that the harness itself doesn't know."""
        offer = self.all_workspaces.get(workspace or "")
        if offer is None:
            return self.removed_workspaces.get(workspace or "")
        return None if offer in self.workspaces else offer.path

    def agent(self, agent_id: str) -> AgentOffer:
        """One that is no longer on offer promises nothing."""
        return next((each for each in self.agents if each.id == agent_id), AgentOffer(agent_id))

    def with_workspace_times(self, old: Self | None, now: int) -> Self:
        offers, old_times = (old.all_workspaces, old.workspace_times) if old else ({}, {})
        times = {}
        for name, offer in self.all_workspaces.items():
            created, updated = old_times.get(name, (now, now))
            times[name] = created, updated if offers.get(name) == offer else now
        return replace(self, workspace_times=times)
