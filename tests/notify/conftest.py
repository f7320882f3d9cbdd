from functools import partial

import pytest

from tests.support import chat_services
from tests.support.local_server import LocalServer


@pytest.fixture(autouse=True)
async def services(monkeypatch):
    async with chat_services.ChatServices() as services:
        services.stand_in(monkeypatch)
        yield services


@pytest.fixture
async def server(tmp_path, store_settings):
    server = LocalServer(tmp_path / "server", public_url="https://tk.test", **store_settings)
    await server.start()
    yield server
    await server.stop()


@pytest.fixture
def heard(services, server):
    return partial(chat_services.heard, services, server)
