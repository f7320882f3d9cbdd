"""Runs the scenarios on every agent, and writes the support table in docs/agents.md.

python -m tests.agents NAME=PACKAGE@VERSION...
"""

import re
import sys
from pathlib import Path

import pytest

from tests.agents import test_scenarios

PAGE = Path(__file__).parents[2] / "docs/agents.md"
VERSIONS = {each.partition("=")[0]: re.search(r"[\d.]+$", each)[0] for each in sys.argv[1:]}


class Table:
    def __init__(self):
        self.cells = {}

    def pytest_runtest_logreport(self, report):
        key = re.search(r"::(\w+)\[(\w+)", report.nodeid).groups()
        if not report.passed:
            self.cells[key] = "**no**"
        elif report.when == "call":
            self.cells.setdefault(key, dict(report.user_properties).get("cell", "yes"))

    def lines(self):
        yield ["", *(f"`{name}` {version}" for name, version in VERSIONS.items())]
        yield ["---"] * (len(VERSIONS) + 1)
        for name, test in vars(test_scenarios).items():
            if name.startswith("test_"):
                yield [test.__doc__, *(self.cells[name, agent] for agent in VERSIONS)]


table = Table()
code = pytest.main(["-q", "-n", "2", "--no-skips", test_scenarios.__file__], plugins=[table])
text = "".join(f"| {' | '.join(cells)} |\n" for cells in table.lines())
PAGE.write_text(re.sub(r"(?<=<!-- make test-agents -->\n)(\|.*\n)*", text, PAGE.read_text()))
sys.exit(code)
