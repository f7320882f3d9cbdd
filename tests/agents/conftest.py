import os

import pytest

from tests.support.mock_model import MockModel
from tests.support.real_agents import real_agent_toml


def pytest_generate_tests(metafunc):
    if "agent" in metafunc.fixturenames:
        metafunc.parametrize(
            "agent", os.environ.get("TEST_AGENTS", "claude codex opencode").split()
        )


@pytest.fixture
def model():
    with MockModel() as model:
        yield model


@pytest.fixture
def config(agent, model, machine):
    workspace = f'[workspaces.project]\npath = "{machine.folder}"\n'
    return f"keep_awake = false\n{real_agent_toml(agent, model, machine.home)}{workspace}"


@pytest.fixture
async def session(machine, config):
    await machine.serve(config)
    return await machine.admin.new_session(workspace="project")
