"""From the end of one turn to the start of the next, as an instant agent sees it."""

import json
import statistics
from itertools import pairwise

import httpx

from benchmarks.fixtures import PROMPT, BenchBot, paused_session, with_bot
from benchmarks.runner import PEER_CODE, PEERS, Figures, Runner, Server, report_target

TURNS = 50
_QUIET = {
    "LANGGRAPH_CLI_NO_ANALYTICS": "1",
    "LANGGRAPH_NO_VERSION_CHECK": "true",
    "LANGSMITH_TRACING": "false",
    # Whatever else it tries to reach goes to a closed port.
    "HTTPS_PROXY": "http://127.0.0.1:9",
}


def figures_of(spans: list[tuple[float, float]], cpu_s: float) -> Figures:
    gaps = [began - ended for (_, ended), (began, _) in pairwise(sorted(spans))]
    return {
        "ms": statistics.median(gaps) * 1000,
        "µs of server CPU a turn": cpu_s / len(spans) * 1e6,
    }


async def handovers(server: Server, bot_url: str | None = None) -> Figures:
    async with with_bot(server, bot := BenchBot(), bot_url) as client:
        cpu_s = 0.0
        for _ in range(4):
            session = await paused_session(client, [PROMPT] * TURNS)
            last, before = (await session.snapshot()).entries[-1], server.cpu_s
            await session.resume()
            await session.wait(last.action_id)
            cpu_s += server.cpu_s - before
        return figures_of(bot.spans, cpu_s)


async def turnkeeper(runner: Runner) -> Figures:
    async with runner.turnkeeper() as server:
        return await handovers(server)


async def langgraph(runner: Runner) -> Figures:
    """Its first run waits until all are queued, as ours do behind a pause."""
    with runner.folder() as folder:
        config = {"dependencies": [str(PEER_CODE)], "graphs": {"g": f"{PEER_CODE}/graph.py:graph"}}
        (folder / "langgraph.json").write_text(json.dumps(config))
        options = ("--no-browser", "--no-reload", "--allow-blocking", "--server-log-level=ERROR")
        command = (PEERS / "bin/langgraph", "dev", f"--config={folder}/langgraph.json", *options)
        async with (
            runner.peer(*command, "--port", **_QUIET, FOLDER=str(folder)) as server,
            httpx.AsyncClient(
                base_url=f"http://127.0.0.1:{server.port}", trust_env=False, timeout=120
            ) as web,
        ):
            runs = f"/threads/{(await web.post('/threads', json={})).json()['thread_id']}/runs"
            run = {
                "assistant_id": "g",
                "input": {"prompt": PROMPT},
                "multitask_strategy": "enqueue",
            }
            for _ in range(TURNS):
                last = (await web.post(runs, json=run)).raise_for_status().json()["run_id"]
            before = server.cpu_s
            (folder / "go").touch()
            await web.get(f"{runs}/{last}/join")
            spans = [json.loads(line) for line in (folder / "spans").read_text().splitlines()]
            return figures_of(spans, server.cpu_s - before)


async def run(runner: Runner) -> None:
    medians = await runner.compare({"Turnkeeper": turnkeeper, "LangGraph": langgraph})
    report_target(medians, "ms", "LangGraph", at_most=0.25)
