"""Runs the named benchmarks, or all of them."""

import argparse
from importlib import import_module

import uvloop

import benchmarks
from benchmarks.runner import Runner

NAMES = (
    "enqueue",
    "updates",
    "handover",
    "viewers",
    "growth",
    "messages",
    "command",
    "streams",
    "features",
    "search",
    "neighbours",
    "noisy_agents",
    "early_start",
    "nodes",
    "checkpoints",
    "console",
)

parser = argparse.ArgumentParser(prog="make bench ARGS=", description=benchmarks.__doc__)
parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(NAMES)}")
parser.add_argument("--runs", type=int, default=5, help="of each contender, in turn")
parser.add_argument("--folder", default=".", help="on a real disk, since /tmp may be memory")
options = parser.parse_args()
if unknown := set(options.names) - set(NAMES):
    parser.error(f"there is no benchmark {unknown.pop()!r}")

for name in options.names or NAMES:
    module = import_module(f"benchmarks.{name}")
    print(f"\n## {name}\n{module.__doc__.strip()}\n", flush=True)
    uvloop.run(module.run(Runner(options.folder, options.runs)))
