"""Real `turnkeeper` processes, with an empty environment and a scratch home."""

import asyncio
import json
import re
import shutil
import signal
import sys
from asyncio.subprocess import DEVNULL, PIPE
from contextlib import suppress
from dataclasses import dataclass
from itertools import count, filterfalse
from pathlib import Path

import psutil
import pytest

from tests.support.local_server import Connections
from tests.support.wire import PATIENCE, eventually

TURNKEEPER = str(Path(sys.executable).with_name("turnkeeper"))
SCRIPTED_AGENT = [sys.executable, "-S", str(Path(__file__).with_name("scripted_agent.py"))]


def is_running(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def is_writer(process):
    """Whether it is the process in which a server writes to SQLite."""
    with suppress(psutil.NoSuchProcess):
        return any("db.writer_process" in word for word in process.cmdline())
    return False


def harness_processes():
    """What a harness in this process runs: all that is below us, but the tests' databases."""
    found = []
    for child in psutil.Process().children():
        with suppress(psutil.NoSuchProcess):
            if child.name() != "postgres" and not is_writer(child):
                found += [child, *child.children(recursive=True)]
    return [each for each in found if is_running(each)]


def confined_process(pid):
    """The newest of our own that has this id inside its sandbox, where ids count from 1 again."""

    def inner_id(process):
        with suppress(OSError):
            status = Path(f"/proc/{process.pid}/status").read_text()
            return int(re.search(r"NSpid:.*?(\d+)\n", status)[1])
        return process.pid

    matching = (each for each in harness_processes() if inner_id(each) == int(pid))
    return max(matching, key=lambda each: (each.create_time(), each.pid))


async def all_end(processes):
    assert processes
    await eventually(lambda: not any(map(is_running, processes)))


def agent_toml(name, command, **env):
    variables = ", ".join(f"{key} = {json.dumps(str(value))}" for key, value in env.items())
    return f"[agents.{name}]\ncommand = {json.dumps(command)}\nenv = {{ {variables} }}\n"


@dataclass
class Finished:
    """The exit code and the output of a command that has ended."""

    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)


class Background:
    """A process whose output, both streams together, goes to a file."""

    def __init__(self, process, file):
        self.process, self._file = process, file

    @property
    def output(self):
        return self._file.read_text()

    async def shows(self, pattern):
        def probe():
            ended = self.process.returncode is not None
            found = re.search(pattern, self.output)
            assert found or not ended, self.output
            return found

        return await eventually(probe)

    def descendants(self):
        """Of a server or a harness: all that runs agents."""
        return [*filterfalse(is_writer, psutil.Process(self.process.pid).children(recursive=True))]

    @property
    def built_in_harness(self):
        """Of a server."""
        [harness] = filterfalse(is_writer, psutil.Process(self.process.pid).children())
        return harness

    @property
    def writer(self):
        """Of a server on SQLite."""
        [writer] = filter(is_writer, psutil.Process(self.process.pid).children())
        return writer

    async def end(self, how=signal.SIGTERM):
        if self.process.returncode is None:
            self.process.send_signal(how)
        return await self.exit_code()

    async def exit_code(self):
        return await asyncio.wait_for(self.process.wait(), PATIENCE)


class Machine(Connections):
    """A scratch home, data folder and project, and the `turnkeeper` processes that run there."""

    def __init__(self, root):
        super().__init__()
        self.root = root = root.resolve()
        self.home, self.data, self.folder = root / "home", root / "data", root / "project"
        for each in (self.home, self.data, self.folder, root / "bin"):
            each.mkdir()
        # No agent of the real machine is on this PATH.
        self.env = {
            "HOME": str(self.home),
            "PATH": str(root / "bin"),
            "LANG": "C.UTF-8",
            "TZ": "UTC",
        }
        self.program = TURNKEEPER
        # What runs `serve` and `harness`.
        self.launcher, self.before_serving = (), lambda: None
        self.port = 0
        self._started, self._numbers = [], count()

    def install(self, *programs):
        """Put these programs of the real machine on its PATH."""
        for name in programs:
            found = shutil.which(name) or pytest.skip(f"needs {name}")
            (self.root / "bin" / name).symlink_to(found)

    async def run(self, *arguments, stdin=None, cwd=None, patience=PATIENCE, **env):
        process = await asyncio.create_subprocess_exec(
            self.program,
            *arguments,
            stdin=DEVNULL if stdin is None else PIPE,
            stdout=PIPE,
            stderr=PIPE,
            cwd=cwd or self.folder,
            env=self.env | env,
        )
        self._started.append(Background(process, None))
        out, err = await asyncio.wait_for(process.communicate(stdin), patience)
        assert b"Traceback" not in err, err.decode()
        return Finished(process.returncode, out.decode(), err.decode())

    async def start(self, *arguments, program=None, terminal=None, **env):
        file = self.root / f"output-{next(self._numbers)}.txt"
        with file.open("wb") as output:
            process = await asyncio.create_subprocess_exec(
                program or self.program,
                *arguments,
                stdin=terminal or DEVNULL,
                stdout=terminal or output,
                stderr=terminal or output,
                cwd=self.folder,
                env=self.env | env,
            )
        self._started.append(background := Background(process, file))
        return background

    async def _host(self, *arguments, launcher=(), **env):
        self.before_serving()
        program, *words = launcher or self.launcher or [None]
        return await self.start(*words, *arguments, program=program, **env)

    async def serve(self, config=None, launcher=(), options=(), **env):
        """Start the server, on the same port as before if there was one."""
        if config is not None:
            (self.data / "turnkeeper.toml").write_text(config)
        self.server = await self._host(
            "serve",
            "--data",
            self.data,
            "--port",
            str(self.port),
            *options,
            launcher=launcher,
            **env,
        )
        found = await self.server.shows(r"listening on (ws://127.0.0.1:(\d+)/rpc)")
        self.url, self.port = found[1], int(found[2])
        self.admin_token = (self.data / "admin.token").read_text().strip()
        self.admin = await self.connect(self.admin_token)
        return self.server

    async def dial_in(self, config, name="remote"):
        file = self.root / f"{name}.toml"
        file.write_text(config)
        token = await self.token(name, "harness")
        harness = await self._host(
            "harness", "--config", file, TURNKEEPER_URL=self.url, TURNKEEPER_TOKEN=token
        )
        await harness.shows("Taking turns")
        return harness

    async def shut_down(self):
        await self.close_sockets()
        for each in reversed(self._started):
            await each.end(signal.SIGKILL)
        for file in self.root.glob("output-*.txt"):
            assert "Traceback" not in file.read_text(), file.read_text()
