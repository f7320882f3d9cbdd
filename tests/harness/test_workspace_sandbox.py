"""The `workspace` sandbox keeps work in its folder, and lets ordinary work there go on."""

import platform
import shutil
import socket
import sys
import tempfile
from pathlib import Path

import pytest

from tests.harness.test_sandbox import AGENT, project, sh, succeeds
from tests.support.confinement import USERS, use_sandbox
from tests.support.real_agents import tools_folder
from tests.support.repository import git, make_repository
from tests.support.wire import refused

pytestmark = pytest.mark.heavy
as_anyone = pytest.mark.parametrize("user", USERS)
CONFINED = {"workspace": "project", "sandbox": "workspace"}
IN_WORKTREE = CONFINED | {"isolation": "worktree"}


@pytest.fixture(autouse=True)
def identity(machine):
    (machine.home / ".gitconfig").write_text("[user]\nname = A\nemail = a@example.test\n")
    machine.env["PATH"] += ":/usr/bin:/bin"


def write(file, text="dummy secret\n"):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    return file


def commit(folder, name, text="text\n"):
    write(folder / name, text)
    git(folder, "add", name)
    git(folder, "commit", "-m", name)


def contents(folder):
    return {each: each.read_bytes() for each in folder.rglob("*") if each.is_file()}


async def fail(session, *attempts):
    for attempt in attempts:
        code, output = await sh(session, attempt)
        assert (code != 0, "dummy secret" in output) == (True, False), attempt


async def worktree_of(session):
    top = Path((await succeeds(session, "git rev-parse --show-toplevel")).strip())
    return top, (await session.call("session.get"))["branch"]


@as_anyone
async def test_it_writes_only_in_its_folder_and_what_is_writable(machine, user):
    use_sandbox(machine, "bubblewrap", user)
    listed = f'writable = ["~/shared", "{machine.data}/inbox"]\n'
    await machine.serve(project(machine, listed))
    session = await machine.admin.new_session(**CONFINED)
    made = await succeeds(session, "touch own ~/shared/file && mktemp")
    assert [each.exists() for each in (machine.home / "shared/file", Path(made.strip()))] == [1, 0]
    await fail(
        session,
        "touch ~/.bashrc",
        "touch ../beside",
        "ln -s ~ link; touch link/through",
        "ln ~/.gitconfig hard && echo >> hard",
        f"touch {machine.data}/inbox/planted.md",
        f"cat {machine.data}/admin.token",
    )


@as_anyone
async def test_it_reads_no_credentials_and_no_other_sessions_folder(machine, user):
    use_sandbox(machine, "bubblewrap", user)
    names = (".ssh/id", ".aws/credentials", ".config/gh/hosts.yml", ".netrc", ".codex/auth.json")
    secrets = [write(machine.home / each) for each in (*names, "other/file")]
    write(machine.home / ".npmrc", "fund=false\n//example.test/:_authToken=dummy secret\n")
    other = '[workspaces.other]\npath = "~/other"\n'
    await machine.serve(project(machine, other), GH_TOKEN="dummy secret")
    neighbour = await machine.admin.new_session(sandbox="workspace")
    its_file = await succeeds(neighbour, "echo dummy secret > file && realpath file")
    session = await machine.admin.new_session(**CONFINED)
    await fail(session, *(f"cat {each}" for each in (*secrets, its_file)), "printenv GH_TOKEN")
    assert await succeeds(session, "cat ~/.npmrc") == "fund=false\n\n"


async def test_it_reaches_none_of_the_persons_sockets(machine):
    with tempfile.TemporaryDirectory(dir="/tmp") as temporary:
        home, names = machine.home, ("agent", "run/bus", ".docker/sock", "tmux", "open")
        places = [*(home / each for each in names), Path(temporary, "default")]
        listeners = [socket.socket(socket.AF_UNIX) for _ in places]
        for listener, place in zip(listeners, places, strict=True):
            place.parent.mkdir(exist_ok=True)
            listener.bind(str(place))
            listener.listen()
        await machine.serve(
            project(machine),
            SSH_AUTH_SOCK=f"{home}/agent",
            XDG_RUNTIME_DIR=f"{home}/run",
            TMUX=f"{home}/tmux,1,0",
        )
        listeners.append(abstract := socket.socket(socket.AF_UNIX))
        abstract.bind(f"\0{temporary}")
        abstract.listen()
        session = await machine.admin.new_session(**CONFINED)
        to_abstract = f"import socket; socket.socket(1).connect(chr(0) + '{temporary}')"
        if tuple(map(int, platform.release().split(".")[:2])) >= (6, 12):
            assert "not permitted" in (await sh(session, f'{sys.executable} -c "{to_abstract}"'))[1]
        connect = f"{sys.executable} -c 'import socket, sys; socket.socket(1).connect(sys.argv[1])'"
        reached = [each.name for each in places if not (await sh(session, f"{connect} {each}"))[0]]
        for listener in listeners:
            listener.close()
    assert reached == ["open"]
    await fail(session, "printenv SSH_AUTH_SOCK", 'test -n "$(ls /run | grep -x lock)"')


async def test_pip_npm_and_pytest_work_with_caches_of_their_own(machine):
    use_sandbox(machine, "bubblewrap", USERS[-1])
    write(machine.folder / "package/package.json", '{"name": "own", "version": "1.0.0"}')
    write(machine.folder / "test_it.py", "def test_it(tmp_path):\n    (tmp_path / 'a').touch()\n")
    machine.env["PATH"] += f":{tools_folder()}/node/bin"
    await machine.serve(project(machine))
    session = await machine.admin.new_session(**CONFINED)
    npm = f"{shutil.which('npm', path=machine.env['PATH'])} --offline --no-audit"
    await succeeds(session, f"{npm} pack ./package && {npm} install --prefix . own-1.0.0.tgz")
    wheels = "$(.venv/bin/python -c 'import ensurepip as e; print(e.__path__[0])')/_bundled"
    links = f"-f {wheels} -f /usr/share/python-wheels"
    await succeeds(session, f"{sys.executable} -m venv .venv")
    await succeeds(session, f".venv/bin/pip install --no-index {links} --target copy pip")
    await succeeds(session, f"{sys.executable} -m pytest test_it.py")
    cache = Path((await succeeds(session, ".venv/bin/pip cache dir")).strip()).parent
    assert (session.id in cache.parts, (cache / "npm/_cacache").is_dir()) == (True, True)
    assert not any((machine.home / each).exists() for each in (".npm", ".cache"))


@as_anyone
async def test_it_commits_rebases_and_merges_on_its_own_branch(machine, user):
    use_sandbox(machine, "bubblewrap", user)
    make_repository(machine.folder)
    git(machine.folder, "branch", "-M", "main")
    for name in ("one", "two"):
        git(machine.folder, "switch", "-c", name, "main")
        commit(machine.folder, name)
    git(machine.folder, "switch", "main")
    await machine.serve(project(machine))
    session = await machine.admin.new_session(**IN_WORKTREE)
    await succeeds(session, "touch own && git add own && git commit -m own")
    await succeeds(session, "git rebase one && git merge --no-edit two && git gc -q")
    branch = (await session.call("session.get"))["branch"]
    log = git(machine.folder, "--git-dir=.git", "log", "--first-parent", "--format=%s", branch)
    assert log.split("\n")[1:] == ["own", "one", "first", ""]
    assert (await machine.run("land", "-s", session.id)).code == 0
    assert {"one", "two", "own"} < {each.name for each in machine.folder.iterdir()}
    git(machine.folder, "--git-dir=.git", "fsck", "--strict")
    assert not [*machine.home.glob(".local/share/turnkeeper-scratch/confined/*")]


async def test_pruning_spares_what_it_has_left_beside_its_branch(machine):
    make_repository(machine.folder)
    await machine.serve(project(machine))
    tops = []
    for leave in (
        "git branch idle",
        "touch own && git stash -u",
        "git switch -c side && git commit --allow-empty -m own && git switch -",
    ):
        session = await machine.admin.new_session(**IN_WORKTREE)
        tops.append((await worktree_of(session))[0])
        await succeeds(session, leave)
    plan = await machine.admin.call("prune.plan", olderThanMs=0, kinds=["worktree"])
    await machine.admin.call("prune.apply", before=plan["before"], items=plan["items"])
    assert [each.exists() for each in tops] == [False, True, True]


async def test_it_follows_the_person_and_loses_nothing_in_an_unfinished_rebase(machine):
    make_repository(machine.folder)
    git(machine.folder, "branch", "-M", "main")
    await machine.serve(project(machine))
    session = await machine.admin.new_session(**IN_WORKTREE)
    top, branch = await worktree_of(session)
    commit(top, "by-hand")
    await succeeds(session, "for f in a b; do echo own > $f; git add $f; git commit -m $f; done")
    commit(machine.folder, "a")
    await fail(session, "git rebase main")
    assert "AA a" in await succeeds(session, "git status -s && git rebase --show-current-patch")
    assert "AA a" in git(top, "status", "-s")
    assert (await machine.run("discard", "-s", session.id)).code == 0
    [kept] = git(machine.folder, "for-each-ref", "--format=%(refname)", "refs/turnkeeper").split()
    assert git(machine.folder, "ls-tree", "--name-only", kept).split() == ["a", "b", "by-hand"]
    assert branch not in git(machine.folder, "branch")


@pytest.mark.parametrize(("isolation", "below"), [("worktree", "web"), (None, ""), (None, "web")])
async def test_it_moves_no_other_branch_and_plants_nothing_in_git(machine, isolation, below):
    (library := machine.root / "library").mkdir()
    make_repository(library)
    write(machine.folder / "web/file")
    make_repository(machine.folder)
    git(
        machine.folder, "-c", "protocol.file.allow=always", "submodule", "add", library, "web/a/lib"
    )
    git(machine.folder, "commit", "-m", "second")
    git(machine.folder, "branch", "turnkeeper/sibling")
    git(machine.folder, "pack-refs", "--all")
    await machine.serve(f'{AGENT}[workspaces.project]\npath = "{machine.folder / below}"\n')
    session = await machine.admin.new_session(**(IN_WORKTREE if isolation else CONFINED))
    top, common = (
        Path((await succeeds(session, "git rev-parse --show-toplevel")).strip()),
        machine.folder / ".git",
    )
    before = contents(common)
    own = '"$(git rev-parse --git-dir)"'
    await sh(
        session,
        "git branch -f turnkeeper/sibling HEAD~; git replace HEAD HEAD~; git tag new; "
        "git config core.fsmonitor planted; git pack-refs --all; "
        f"for f in hooks/pre-commit info/attributes config.worktree; do echo > {own}/$f; done",
    )
    await fail(
        session,
        *(f"echo >> {common}/{each}" for each in ("config", "hooks/pre-push", "packed-refs")),
        f"find {common}/objects -type f -delete",
        f"echo >> {top}/.git || mv {top}/.git {top}/moved",
        f"git -C {top}/web/a/lib config core.fsmonitor planted",
        f"echo >> {top}/web/a/lib/.git",
        f"mv {top}/web/a {top}/web/b",
    )
    await sh(session, f"git init -q .; echo / > {own}/commondir")
    assert contents(common) == before
    assert isolation or not (machine.folder / "web/.git").exists()


@pytest.mark.parametrize("then", ["git add -A; git commit -qm outer", "rm file; mv inner file"])
async def test_turnkeepers_own_steps_run_nothing_that_it_planted(machine, then):
    mark = f"touch {machine.home}/ran"
    write(machine.folder / ".gitattributes", "*.txt filter=own\n")
    write(machine.folder / "clean.sh", "cat\n")
    write(machine.folder / "file")
    make_repository(machine.folder)
    git(machine.folder, "config", "core.hooksPath", "hooks")
    git(machine.folder, "config", "filter.own.clean", "sh clean.sh")
    git(machine.root, "init", "--bare", "remote")
    publish = f'git status && git push {machine.root}/remote "$TURNKEEPER_BRANCH"'
    await machine.serve(project(machine, f"publish = '{publish}'\n"))
    session = await machine.admin.new_session(**IN_WORKTREE)
    await fail(session, f"echo '{mark}' >> clean.sh")
    await succeeds(
        session,
        f"mkdir hooks; echo '{mark}' > hooks/pre-push; chmod +x hooks/*; echo text > a.txt; "
        "git init -q inner; cd inner; echo '* filter=f' > .gitattributes; git add .; "
        f"git commit -qm inner; git config filter.f.clean '{mark}; cat'; "
        f"git update-ref refs/remotes/origin/main HEAD; cd ..; {then}; "
        "touch -d yesterday */.gitattributes",
    )
    for command in ("diff", "publish", "land"):
        finished = await machine.run(command, "-s", session.id)
        assert finished.code == 0, finished
    assert "turnkeeper/" in git(machine.root / "remote", "branch")
    assert ((machine.folder / "a.txt").exists(), (machine.home / "ran").exists()) == (True, False)


async def test_a_repository_in_a_files_place_is_left_out_and_kept(machine):
    write(machine.folder / "file")
    make_repository(machine.folder)
    await machine.serve(project(machine))
    session = await machine.admin.new_session(**IN_WORKTREE)
    top, _ = await worktree_of(session)
    await succeeds(
        session,
        "touch own; rm file; git init -q file; cd file; touch inner; git add .; "
        "git commit -qm inner; git update-ref refs/remotes/origin/main HEAD",
    )
    assert (await machine.run("land", "-s", session.id)).code == 0
    assert git(machine.folder, "ls-tree", "--format=%(objectmode)", "HEAD", "file") == "100644\n"
    assert (top / "file/inner").exists()


async def test_the_report_says_what_was_kept_back(machine):
    await machine.serve(project(machine))
    task = await machine.admin.new_task(content="sh git init", **CONFINED)
    run = await task.ending()
    assert "no new `.git`" in run["sandboxNotice"]
    for command in ("show", "logs"):
        assert run["sandboxNotice"] in (await machine.run("task", command, task.key)).out
    messages = await machine.run("session", "messages", "-s", task.key)
    assert run["sandboxNotice"] in messages.out


async def test_hooks_and_settings_that_a_checkout_keeps_among_its_files_are_read_only(machine):
    make_repository(machine.folder)
    write(machine.folder / "shared.conf", "[core]\nhooksPath = tools/hooks\n")
    git(machine.folder, "config", "include.path", "../shared.conf")
    await machine.serve(project(machine))
    session = await machine.admin.new_session(**CONFINED)
    await fail(session, "echo >> shared.conf", "touch tools/hooks/pre-commit", "mv tools moved")
    await succeeds(session, "touch tools/other && git status && git log")


@pytest.mark.parametrize("below", ["", "web"])
async def test_every_command_of_a_task_is_confined_and_says_what_was_blocked(machine, below):
    write(machine.folder / below / "test_it.sh")
    write(machine.folder / below / "node_modules/file")
    write(machine.folder / "docs/page")
    make_repository(machine.folder)
    attempt = "echo ran >> ~/log/lines && touch own && rm own && git status -s && ! touch ~/outside"
    settings = f'path = "{machine.folder / below}"\nwritable = ["~/log"]\nsetup = "{attempt}"\n'
    await machine.serve(f"{AGENT}[workspaces.project]\n{settings}")
    task = await machine.admin.new_task(
        content="sh echo more >> test_it.sh", precheck=attempt, check=attempt, **IN_WORKTREE
    )
    assert (await task.ending())["result"] == "done"
    assert (await machine.run("task", "land", task.key)).code == 0
    # The precheck, and then `setup` and two checks both in the worktree and for the landing.
    assert (machine.home / "log/lines").read_text() == "ran\n" * 7
    shared = await machine.admin.new_task(
        content="sh echo more >> test_it.sh", check=attempt, key="shared", **CONFINED
    )
    assert (await shared.ending())["result"] == "done"
    assert (machine.home / "log/lines").read_text() == "ran\n" * 9
    failing = await machine.admin.new_task(
        check="touch ~/outside", maxGoalRounds=1, key="failing", **CONFINED
    )
    assert "`writable`" in (await failing.ending())["error"]
    assert not (machine.home / "outside").exists()


async def test_the_tightest_of_the_configuration_and_the_session_applies(machine):
    await machine.serve(project(machine, 'sandbox = "workspace"\n'))
    await fail(await machine.admin.new_session(workspace="project", sandbox="basic"), "touch ~/a")
    await succeeds(session := await machine.admin.new_session(), "touch ~/a")
    await session.call("session.update", sandbox="workspace")
    await fail(session, "touch ~/a")
    assert "Sandbox levels: basic and workspace" in (await machine.run("doctor")).out


async def test_it_is_refused_as_the_work_is_made_where_only_landlock_works(machine):
    use_sandbox(machine, "Landlock")
    await machine.serve(project(machine))
    for make in (machine.admin.new_session, machine.admin.new_task):
        with refused("invalid_params", "Install bubblewrap"):
            await make(**CONFINED)
    assert "only basic" in (await machine.run("doctor")).out
    await machine.server.end()
    await machine.serve(f'sandbox = "workspace"\n{AGENT}')
    with refused("invalid_params", "Install bubblewrap"):
        await machine.admin.new_session()
