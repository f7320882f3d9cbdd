"""An agent's options and its mode: what it reports of them, and setting them."""

from typing import NamedTuple

import anyio

from turnkeeper_client import TurnFailed
from turnkeeper_harness.acp.agent_errors import explain
from turnkeeper_harness.acp.connection import AcpConnection
from turnkeeper_harness.agents.launch import MODE
from turnkeeper_harness.agents.traits import AgentSpec
from turnkeeper_protocol.actions import ConfigValue
from turnkeeper_protocol.agent_options import choices_of, find_option
from turnkeeper_protocol.errors import RpcError
from turnkeeper_protocol.sessions import AgentSettings
from turnkeeper_protocol.wire import JsonObject, dig


class _OlderForm(NamedTuple):
    """Before ACP had options, models and modes each had a list and a method of their own."""

    id_field: str
    method: str


_OLDER_FORMS = {
    "model": _OlderForm("modelId", "session/set_model"),
    MODE: _OlderForm("id", "session/set_mode"),
}


class SettingRejected(TurnFailed):
    """The agent refused a model or an option. `rejected` says which."""

    def __init__(self, message: str, rejected: AgentSettings) -> None:
        super().__init__(message)
        self.rejected = rejected


class ModeNotSet(TurnFailed):
    """The agent can't be put in a mode in which it asks, so it is given no prompt."""


class AgentOptions:
    """Tracks the options that one agent process reports, and applies the wanted settings."""

    def __init__(self, spec: AgentSpec) -> None:
        self.reported: list[JsonObject] = []
        self.mode: object = None
        # By id, with None for the model.
        self.applied: dict[str | None, ConfigValue] = {}
        self._in_older_form: set[str] = set()
        self._spec = spec
        self._lock = anyio.Lock()

    def note(self, message: JsonObject) -> None:
        """Take in a reply or an update that may tell of them."""
        self.mode = (
            message.get("currentModeId") or dig(message, "modes", "currentModeId") or self.mode
        )
        if isinstance(options := message.get("configOptions"), list):
            self.reported = [each for each in options if isinstance(each, dict)]
            self.mode = dig(self._mode_option, "currentValue") or self.mode
        for category, older in _OLDER_FORMS.items():
            listed = dig(message, f"{category}s", f"available{category.title()}s")
            if isinstance(listed, list) and all(
                e.get("category") != category for e in self.reported
            ):
                current = dig(message, f"{category}s", f"current{category.title()}Id")
                choices = [
                    {"value": dig(each, older.id_field), "name": dig(each, "name")}
                    for each in listed
                ]
                self._in_older_form.add(category)
                option = {
                    "id": category,
                    "name": category.title(),
                    "category": category,
                    "type": "select",
                }
                self.reported = [
                    *self.reported,
                    option | {"currentValue": current, "options": choices},
                ]

    async def apply(self, acp: AcpConnection, session_id: str, settings: AgentSettings) -> None:
        """The model goes first, since the other options may depend on it, and the mode last."""
        wanted: dict[str | None, ConfigValue] = {None: settings.model} if settings.model else {}
        model_id = dig(find_option(self.reported, None), "id") if settings.model else None
        wanted |= {key: value for key, value in settings.options.items() if key != model_id}
        async with self._lock:
            for config_id, value in wanted.items():
                if self.applied.get(config_id) != value:
                    await self._apply_one(acp, session_id, config_id, value)
                    self.applied[config_id] = value
            modes = self._spec.ask_modes
            # Before every turn, since a resume, a tool or an "always" may have changed it.
            if modes and self.mode not in modes:
                mode = settings.options.get(dig(self._mode_option, "id"), modes[0])
                if mode in modes:
                    await self._make_it_ask(acp, session_id, mode)

    @property
    def _mode_option(self) -> JsonObject | None:
        by_category = (each for each in self.reported if each.get("category") == MODE)
        return find_option(self.reported, MODE) or next(by_category, None)

    async def _apply_one(
        self, acp: AcpConnection, session_id: str, config_id: str | None, value: ConfigValue
    ) -> None:
        why, cause = "it has no such option", None
        if option := find_option(self.reported, config_id):
            try:
                await self._set(acp, session_id, option, value)
                return
            except RpcError as error:
                why = f"{explain(error)}; on offer: {', '.join(map(str, choices_of(option)))}"
                cause = error
        raise SettingRejected(
            f"{self._spec.id} rejected {value!r} for {config_id or 'the model'}, so that setting "
            f"was dropped and this prompt was not sent: {why}",
            AgentSettings(options={config_id: value}) if config_id else AgentSettings(str(value)),
        ) from cause

    async def _make_it_ask(self, acp: AcpConnection, session_id: str, mode: ConfigValue) -> None:
        try:
            if option := self._mode_option:
                await self._set(acp, session_id, option, mode)
            else:
                await acp.call("session/set_mode", {"sessionId": session_id, "modeId": mode})
                self.mode = mode
        except RpcError as error:
            why = explain(error)
        else:
            if self.mode == mode:
                return
            why = f"it stayed in {self.mode!r:.100}"
        raise ModeNotSet(
            f"{self._spec.id} can't be put in the mode {mode!r}, in which it asks before it "
            f"changes anything, so it is given no prompt: {why}"
        )

    async def _set(
        self, acp: AcpConnection, session_id: str, option: JsonObject, value: ConfigValue
    ) -> None:
        if (category := str(option.get("id"))) in self._in_older_form:
            await acp.call(
                _OLDER_FORMS[category].method, {"sessionId": session_id, f"{category}Id": value}
            )
            changed = (
                each | {"currentValue": value} if each is option else each for each in self.reported
            )
            self.note({"configOptions": list(changed)})
            return
        params = {"sessionId": session_id, "configId": option.get("id"), "value": value}
        kind = {"type": "boolean"} if isinstance(value, bool) else {}
        self.note(await acp.call("session/set_config_option", params | kind))
