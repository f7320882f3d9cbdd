"""The `workspace` level: where one session's processes may write, and what they can't see."""

import os
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from turnkeeper_harness.sandbox.agent_state import StateFolder
from turnkeeper_harness.sandbox.credentials import WITHHELD_VARIABLES, credential_stores
from turnkeeper_harness.sandbox.git_paths import Checkout
from turnkeeper_harness.sandbox.layers import Layer, Layers
from turnkeeper_harness.sandbox.view import FileSystemView

CONFINED = "confined"
"""The folder, in the scratch folder, that holds each session's caches and private repository."""

_TEMPORARY = (Path("/tmp"), Path("/var/tmp"))
# Unlike /tmp itself, it has nothing in it that was kept in sight.
_OWN_TEMPORARY = Path("/tmp/turnkeeper-sandbox")
# A socket can be used even where nothing can be written.
_SOCKETS = (Path("/run"), Path("/var/snap"), Path("/mnt/wslg"))
_CACHES = {
    "XDG_CACHE_HOME": "",
    "PIP_CACHE_DIR": "pip",
    "UV_CACHE_DIR": "uv",
    "npm_config_cache": "npm",
    "YARN_CACHE_FOLDER": "yarn",
    "BUN_INSTALL_CACHE_DIR": "bun",
    "CARGO_HOME": "cargo",
    "GOCACHE": "go-build",
    "GOMODCACHE": "go-mod",
    "GRADLE_USER_HOME": "gradle",
}


@dataclass(frozen=True)
class WorkspaceLimits:
    """What the level needs to know of a session. Methods that take a view may block."""

    scratch: Path
    session_id: str
    writable: tuple[Path, ...] = ()
    other_workspaces: tuple[Path, ...] = ()
    # The state of every known agent, which is hidden unless it is in `state`.
    logins: tuple[Path, ...] = ()
    state: tuple[StateFolder, ...] = ()
    # The agent's command and variables, which say where it is installed and keeps its state.
    programs: tuple[Path, ...] = ()
    agent_env: Mapping[str, str] = field(default_factory=dict)
    # Whether a worktree's git is the private repository. It isn't while that is being filled.
    uses_private_git: bool = True

    def worktree_around(self, folder: Path) -> Path | None:
        """The top of a session's or a landing's worktree."""
        tops = (self.scratch / "worktrees", self.scratch / "landings")
        return next((each for each in (folder, *folder.parents) if each.parent in tops), None)

    def own_folder(self, folder: Path) -> Path:
        """The process can write in the folders inside it, but not in the folder itself."""
        top = self.worktree_around(folder)
        return self.scratch / CONFINED / (top.name if top else self.session_id)

    def environment(self, given: Mapping[str, str], folder: Path, mounts: bool) -> dict[str, str]:
        own = self.own_folder(folder)
        # In any case of letters, since npm reads its variables so.
        replaced = {each.upper() for each in (*WITHHELD_VARIABLES, *_CACHES, "TMP", "TEMP")}
        env = {name: value for name, value in given.items() if name.upper() not in replaced}
        env |= {name: str(own / "cache" / below) for name, below in _CACHES.items()}
        env["TMPDIR"] = str(_OWN_TEMPORARY if mounts else own / "cache/tmp")
        if not mounts and self.state and (top := self.worktree_around(folder)):
            env |= {"GIT_DIR": str(own / "git"), "GIT_WORK_TREE": str(top)}
        return env

    def layers(self, view: FileSystemView, mounts: bool) -> Layers:
        """`mounts` says whether the backend can show one path at another."""
        own, worktree = self.own_folder(view.folder), self.worktree_around(view.folder)
        top, env = worktree or view.folder, os.environ | dict(self.agent_env)
        attachments = self.scratch / "attachments" / self.session_id
        given = (attachments, self.scratch / "generated")
        for each in (self.scratch, own.parent, attachments.parent, own / "git", *given):
            each.mkdir(mode=0o700, parents=True, exist_ok=True)
        for each in (own / "cache/tmp", *(each for each in self.writable if not each.exists())):
            each.mkdir(parents=True, exist_ok=True)
        checkout = self._checkout(top, worktree)
        repository = (checkout.top, checkout.common_dir) if checkout else ()

        layers = Layers()
        project = (top, *_homes_of(repository))
        needed = [top, *repository, *self._installed(project, env)]
        unneeded = (each for each in self.other_workspaces if not _holds_any(each, needed))
        apart = (each for each in unneeded if not _is_in_any(each, project))
        layers.add("hidden", [*apart, *self.logins, *credential_stores(), *_SOCKETS])
        if mounts:
            layers.add("temporary", _TEMPORARY)
            layers[_OWN_TEMPORARY] = Layer("temporary")
        _keep_in_sight(layers, needed)
        layers.add("hidden", [self.scratch])
        layers.add("read", [*given, *view.shown])
        layers.add("write", [top, own / "cache", own / "git", *self.writable])
        for folder in self.state:
            folder.open_in(layers, env, own if mounts else None)
        if checkout:
            layers.narrow("read", [top / ".git", *checkout.guarded(with_hooks=not worktree)])
        # Nothing that `writable` lists uncovers one of Turnkeeper's own secrets.
        for path in (each for each in self.writable if _is_in_any(each, view.hidden)):
            layers.pop(path, None)
        layers.add("hidden", view.hidden)
        _mount_copy(layers, view.mounts)
        if mounts and worktree and checkout and self.uses_private_git:
            layers[checkout.git_dir] = Layer("write", own / "git")
            layers.add("read", [checkout.git_dir / "modules"])
        return layers

    def _checkout(self, top: Path, worktree: Path | None) -> Checkout | None:
        if worktree:
            return Checkout.at(worktree)
        # In a scratch folder, any repository is the agent's own.
        return None if top.is_relative_to(self.scratch) else Checkout.around(top)

    def _installed(self, project: tuple[Path, ...], env: Mapping[str, str]) -> list[Path]:
        """What must stay in sight for the keeper, the agent and their commands to start."""
        searched = f"{os.environ.get('PATH', '')}:{env.get('PATH', '')}".split(":")
        named = (sys.prefix, sys.base_prefix, __file__, "/etc/resolv.conf", *searched)
        paths = [Path.home(), *self.programs, *(Path(each) for each in named if each[:1] == "/")]
        # In these an agent could have made a link to what is hidden.
        changeable = (*project, *self.writable, *self.other_workspaces, *self.logins)
        followed = [each.resolve() for each in paths if not _is_in_any(each, changeable)]
        return [*filter(os.path.exists, (*paths, *followed))]


def _keep_in_sight(layers: Layers, needed: list[Path]) -> None:
    """A program in a temporary folder gets all of its tree there, since it may need any of it."""
    for path in needed:
        if layers.access_at(path) == "temporary":
            layers.add("read", [e for e in (path, *path.parents) if e.parent in _TEMPORARY])
        elif layers.access_at(path) == "hidden" and path not in layers:
            layers[path] = Layer("read")


def _mount_copy(layers: Layers, mounts: tuple[tuple[Path, Path], ...]) -> None:
    """A copy is thrown away, so it can all be written. What it shares keeps its access."""
    shared = {path: Layer(layers.access_at(path)) for source, path in mounts if source == path}
    for source, top in (each for each in mounts if each[0] != each[1]):
        for path, layer in [*layers.items()]:
            if top in path.parents and layer.access != "hidden" and not _is_in_any(path, shared):
                del layers[path]
        layers[top] = Layer("write", source)
    layers.update(shared)


def _homes_of(repository: Iterable[Path]) -> list[Path]:
    return [each.parent if each.name == ".git" else each for each in repository]


def _is_in_any(path: Path, folders: Iterable[Path]) -> bool:
    return any(path.is_relative_to(each) for each in folders)


def _holds_any(folder: Path, paths: Iterable[Path]) -> bool:
    return any(each.is_relative_to(folder) for each in paths)
