"""A repository and a real harness, to which a test gives the jobs that a server would."""

from contextlib import asynccontextmanager
from pathlib import Path
from uuid import uuid4

from tests.support.bots import serving_turns
from tests.support.processes import SCRIPTED_AGENT
from tests.support.repository import git, make_repository
from turnkeeper_harness.config import AgentConfig, HarnessConfig, WorkspaceConfig
from turnkeeper_harness.harness import Harness
from turnkeeper_protocol import jobs


def write(folder, files):
    """A text of None deletes the file."""
    for name, content in files.items():
        file = Path(folder, name)
        if content is None:
            file.unlink()
            continue
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())


def commit(folder, files, message="by hand"):
    write(folder, files)
    git(folder, "add", "-f", "--", *files)
    git(folder, "commit", "-m", message, "--", *files)
    return rev(folder)


def rev(folder, name="HEAD"):
    return git(folder, "rev-parse", name).strip()


def files_in(folder):
    """The text of every file but git's own."""
    found = ((each.relative_to(folder), each) for each in folder.rglob("*") if each.is_file())
    return {str(name): each.read_text() for name, each in found if ".git" not in name.parts}


def paths(changes):
    return [each.path for each in changes.files]


class Project:
    """The person's checkout is `top`, on the branch `main`."""

    def __init__(self, root, files=None, *, inside="", sandbox="basic", **settings):
        self.root, self.top = root, root / "project"
        self.scratch = root / "scratch"
        # For what a test's commands leave. Landlock lets nothing be made beside `scratch`.
        self.marks = root / "marks"
        if not self.top.exists():
            self.marks.mkdir(parents=True)
            (self.top / inside).mkdir(parents=True)
            write(self.top, {"a.txt": "a\n", "b.txt": "b\n"} if files is None else files)
            make_repository(self.top)
            git(self.top, "branch", "-M", "main")
        workspace = WorkspaceConfig(str(self.top / inside), **settings)
        self.config = HarnessConfig(
            scratch=str(self.scratch),
            keep_awake=False,
            sandbox=sandbox,
            workspaces={"project": workspace},
        )
        self.restart()

    def restart(self):
        self.harness = Harness(self.config)

    @asynccontextmanager
    async def serving(self, server, **env):
        """Its harness dials the server, and offers the scripted agent."""
        self.config.default_agent = "agent"
        self.config.agents = {"agent": AgentConfig((*SCRIPTED_AGENT,), env, late_output_seconds=0)}
        self.restart()
        async with serving_turns(self.harness, server.url, await server.token("real", "harness")):
            yield self

    def git(self, *arguments):
        return git(self.top, *arguments)

    async def start(self, files=None, name=None, base=None, merge=()):
        """A session in a new worktree, whose agent has written those files."""
        work = Work(self, f"turnkeeper/{name or uuid4().hex[:8]}")
        made = await work.make(base, merge)
        assert (made.exit_code, made.refused) == (0, None), made.output
        write(work.folder, files or {})
        return work

    def leftovers(self):
        """What only a job that is under way may have."""
        patterns = ("*.lock", ".turnkeeper-*", "*.index")
        found = [each for pattern in patterns for each in self.top.rglob(pattern)]
        found += self.scratch.glob("landings/*")
        found += self.scratch.glob("*/worktrees/pending-jobs/*.json")
        listed = self.git("worktree", "list", "--porcelain").splitlines()
        return found + [each for each in listed if "/landings/" in each or "prunable" in each]


class Work:
    """One session with a worktree."""

    def __init__(self, project, branch):
        self.project, self.branch = project, branch
        self.ids = {"agent_session_id": str(uuid4()), "workspace": "project"}

    async def make(self, base=None, merge=()):
        wanted = {"branch": self.branch, "base": base, "merge": merge}
        job = jobs.WorktreeJob(job_id=str(uuid4()), **wanted, **self.ids)
        made = await self.run(job)
        self.folder, self.worktree = made.folder and Path(made.folder), made.worktree
        return made

    @property
    def place(self):
        return self.ids | {"workspace_path": str(self.folder), "worktree": self.worktree}

    def job(self, kind, **fields):
        return kind(job_id=f"../{uuid4()}", **{"title": "the work"} | self.place | fields)

    async def run(self, job):
        return await self.project.harness.run_job(job)

    def git(self, *arguments):
        return git(self.folder, *arguments)

    async def commit(self):
        result = await self.run(self.job(jobs.CommitJob))
        assert result.refused is None
        return result

    async def land(self, check=None, protect=None, **fields):
        check = check and jobs.Check(command=check, protect=protect)
        return await self.run(self.job(jobs.LandJob, check=check, **fields))

    async def discard(self):
        return await self.run(self.job(jobs.DiscardJob))

    async def diff(self, **fields):
        return await self.project.harness.read_diff(jobs.DiffRead(**self.place, **fields))
