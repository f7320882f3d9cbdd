import pytest

from tests.support.real_agents import real_agent_toml

pytestmark = pytest.mark.heavy


@pytest.mark.parametrize("variable", ["OPENAI_API_KEY", "CODEX_API_KEY"])
async def test_codex_is_logged_in_by_a_key_in_its_environment(machine, model, variable):
    config = real_agent_toml("codex", model, machine.home).replace("MOCK_KEY", variable)
    settings = machine.home / ".codex/config.toml"
    # As with OpenAI's own service, which takes no request without a login.
    settings.write_text(
        settings.read_text().replace('env_key = "MOCK_KEY"', "requires_openai_auth = true")
    )
    await machine.serve(config)
    assert (await machine.run("doctor")).code == 0
    assert "Heard: hello" in (await (await machine.admin.new_session()).run("«hello»"))["reply"]
