"""The command without its optional packages."""

import sys

import pytest

WITHOUT_MCP = "import sys; sys.modules['mcp'] = None; from turnkeeper_cli.main import main; main()"


@pytest.fixture
def without_mcp(machine):
    machine.program = sys.executable
    return lambda *arguments: machine.run("-c", WITHOUT_MCP, *arguments)


async def test_mcp_without_its_extra_says_how_to_install_it(without_mcp):
    refused = await without_mcp("mcp")
    assert (refused.code, refused.out) == (1, "")
    assert "turnkeeper[mcp]" in refused.err


async def test_every_command_loads_without_the_extra(without_mcp):
    listed = await without_mcp("--help")
    assert (listed.code, "Be an MCP server" in listed.out) == (0, True)
