"""Starts contenders on loopback, runs them in turn, and prints their medians."""

import asyncio
import re
import resource
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import psutil

from tests.support.postgres import free_port
from tests.support.processes import SCRIPTED_AGENT, agent_toml, is_writer

PEERS = Path(__file__).parents[1] / ".tools/peers"
PEER_CODE = Path(__file__).with_name("peers")
TURNKEEPER = (sys.executable, "-m", "turnkeeper_cli")
_SCRIPTED = agent_toml("scripted", SCRIPTED_AGENT)

Figures = dict[str, float]


@dataclass
class Server:
    """A running contender's process, and how to reach it."""

    port: int
    process: psutil.Process
    token: str = ""
    startup_s: float = 0

    @property
    def url(self) -> str:
        return f"ws://127.0.0.1:{self.port}/rpc"

    @cached_property
    def processes(self) -> list[psutil.Process]:
        """Its CPU time and its memory include those of any writer."""
        return [self.process, *filter(is_writer, self.process.children())]

    @property
    def cpu_s(self) -> float:
        return sum(sum(each.cpu_times()[:2]) for each in self.processes)

    @property
    def memory(self) -> int:
        return sum(each.memory_info().rss for each in self.processes)

    @property
    def peak_memory(self) -> int:
        statuses = "".join(Path(f"/proc/{each.pid}/status").read_text() for each in self.processes)
        return sum(map(int, re.findall(r"VmHWM:\s*(\d+)", statuses))) * 1024


class Runner:
    """Starts servers in temporary folders, and runs each contender `runs` times."""

    def __init__(self, folder: str, runs: int) -> None:
        self._folder, self.runs = folder, runs
        _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 32_768), most))

    @contextmanager
    def folder(self) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(dir=self._folder, prefix="bench-") as name:
            yield Path(name).resolve()

    @asynccontextmanager
    async def turnkeeper(
        self, *options: str, home: Path | None = None, config: str = _SCRIPTED
    ) -> AsyncIterator[Server]:
        """In `home`, it carries on with the data of an earlier one."""
        with self.folder() as new_home:
            home, started = home or new_home, time.perf_counter()
            (home / "data").mkdir(exist_ok=True)
            (home / "data/turnkeeper.toml").write_text(config)
            command = [*TURNKEEPER, "serve", "--port", "0", "--data", home / "data", *options]
            with _running(command, home, stdout=subprocess.PIPE) as process:
                [port] = re.findall(
                    rb":(\d+)/rpc", await asyncio.to_thread(process.stdout.readline)
                )
                token_file = home / "data/admin.token"
                token = token_file.read_text().strip() if token_file.exists() else ""
                yield Server(
                    int(port), psutil.Process(process.pid), token, time.perf_counter() - started
                )

    @asynccontextmanager
    async def peer(self, *command: object, **env: str) -> AsyncIterator[Server]:
        """Its port is its last argument."""
        port = free_port()
        with (
            self.folder() as home,
            _running([*command, port], home, env, stdout=subprocess.DEVNULL) as process,
        ):
            while process.poll() is None:
                with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                await asyncio.sleep(0.05)
            yield Server(port, psutil.Process(process.pid))

    async def compare(
        self, contenders: dict[str, Callable[["Runner"], Awaitable[Figures]]]
    ) -> dict[str, Figures]:
        """In turn, so that a slow minute of the machine falls on all of them."""
        results: dict[str, list[Figures]] = {name: [] for name in contenders}
        for _ in range(self.runs):
            for name, measure in contenders.items():
                results[name].append(await measure(self))
        medians = {
            name: {figure: statistics.median(run[figure] for run in runs) for figure in runs[0]}
            for name, runs in results.items()
        }
        for name, figures in medians.items():
            report(name, figures)
        return medians


def report(name: str, figures: Figures) -> None:
    shown = (
        f"{value:,.{0 if value >= 100 else 1 if value >= 10 else 2}f} {unit}"
        for unit, value in figures.items()
    )
    print(f"{name:32} {' | '.join(shown)}", flush=True)


def report_target(
    medians: dict[str, Figures],
    figure: str,
    peer: str,
    at_least: float = 0,
    at_most: float = 0,
    of: str = "",
) -> None:
    """The contender `of`, or else the first, against its target."""
    whose = f"{of}: " if of else ""
    ratio = medians[of or next(iter(medians))][figure] / medians[peer][figure]
    is_met = ratio >= at_least if at_least else ratio <= at_most
    target = f"{at_least:g} or more" if at_least else f"{at_most:g} or less"
    verdict = "met" if is_met else "MISSED"
    print(f"→ {whose}{ratio:.2f} times {peer}'s {figure}; the target is {target}: {verdict}")


class Stopwatch:
    """Measures wall time, and the processor time of the servers and of the load generator."""

    def __init__(self, *servers: Server) -> None:
        self._servers = servers
        self._start = self._readings()

    def figures(self, operations: int) -> Figures:
        wall, server, own = (b - a for a, b in zip(self._start, self._readings(), strict=True))
        return {
            "a second": operations / wall,
            "µs of server CPU each": server / operations * 1e6,
            "% of a core for the load": own / wall * 100,
        }

    def _readings(self) -> tuple[float, float, float]:
        return time.perf_counter(), sum(each.cpu_s for each in self._servers), time.process_time()


async def median_ms(times: int, operation: Callable[[], Awaitable[object]]) -> float:
    durations = []
    for _ in range(times):
        started = time.perf_counter()
        await operation()
        durations.append(time.perf_counter() - started)
    return statistics.median(durations) * 1000


@contextmanager
def _running(
    command: list[object], home: Path, env: dict[str, str] | None = None, **streams: int
) -> Iterator[subprocess.Popen]:
    environment = {"HOME": str(home), "PATH": "/nonexistent", **(env or {})}
    with (
        (home / "stderr").open("ab") as errors,
        subprocess.Popen(
            [*map(str, command)], cwd=home, env=environment, stderr=errors, **streams
        ) as process,
    ):
        try:
            yield process
        except Exception:
            print((home / "stderr").read_text()[-3000:], file=sys.stderr)
            raise
        finally:
            process.kill()
