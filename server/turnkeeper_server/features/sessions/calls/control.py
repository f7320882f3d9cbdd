"""`session.control`: the seven actions."""

from typing import assert_never

from turnkeeper_protocol import actions, methods
from turnkeeper_protocol.actions import Accepted, ActionState, ConfigValue
from turnkeeper_protocol.agent_options import choices_of, find_option
from turnkeeper_protocol.errors import Reason, refusal
from turnkeeper_protocol.questions import Elicited
from turnkeeper_protocol.wire import JsonObject
from turnkeeper_server.api.call import Call
from turnkeeper_server.api.identity import require_person
from turnkeeper_server.api.router import Router
from turnkeeper_server.engine.transaction import Transaction
from turnkeeper_server.features.sessions import views
from turnkeeper_server.features.sessions.calls.access_check import record_of
from turnkeeper_server.features.sessions.calls.attachments import require_stored
from turnkeeper_server.features.sessions.model import Content, Session, prompt_content
from turnkeeper_server.features.sessions.rules import access, commands
from turnkeeper_server.features.sessions.service.binding import require_served
from turnkeeper_server.features.sessions.service.sessions import SessionService
from turnkeeper_server.features.sessions.store.sessions import SessionStore


class ControlCalls:
    def __init__(self, service: SessionService) -> None:
        self._service = service

    def add_routes(self, router: Router) -> None:
        router.changes(methods.SESSION_CONTROL, self._control, makes_action=True, refresh=_refresh)

    async def _control(self, tx: Transaction, call: Call, action: actions.Control) -> Accepted:
        session, action_id = record_of(call).session, call.action_id
        command = await _command_for(tx, call, session, action)
        if isinstance(command, commands.Enqueue):
            await require_served(tx, call.caller, session)
        session = await self._service.apply(tx, session, command, call.caller.actor)
        state = views.open_state(session, action_id) or "completed"
        return _accepted(session, action_id, state)


async def _refresh(
    tx: Transaction, call: Call, action: actions.Control, first: Accepted
) -> Accepted:
    record = await tx[SessionStore].get(action.agent_session_id)
    stored = await tx[SessionStore].action(first.action_id)
    if record and stored and access.level_of(call.caller, record.session):
        return _accepted(
            record.session, first.action_id, views.action_state(record.session, stored)
        )
    return first


def _accepted(session: Session, action_id: str, state: ActionState) -> Accepted:
    return Accepted(action_id, "queued" if state == "queued" else "sent", state, session.revision)


async def _command_for(
    tx: Transaction, call: Call, session: Session, action: actions.Control
) -> commands.Command:
    action_id = call.action_id
    match action:
        case actions.Prompt():
            content = prompt_content(action.prompt, action.attachments)
            if action.attachments:
                await require_stored(tx, session.id, action.attachments)
            enqueue = commands.EnqueueOrHold if action.hold_after_failure else commands.Enqueue
            return enqueue(action_id, "prompt", content)
        case actions.Compact():
            return commands.Enqueue(action_id, "compact", Content())
        case actions.Stop():
            return commands.Stop(action_id, action.expected_action_id, action.then)
        case actions.SetModel():
            _check_choice(
                find_option(await tx[SessionStore].config_options(session.id), None), action.model
            )
            return commands.SetModel(action_id, action.model)
        case actions.SetConfigOption():
            access.require_owner_in_person(call.caller, session, "set the agent's options")
            option = find_option(
                await tx[SessionStore].config_options(session.id), action.config_id
            )
            _check_choice(option, action.value)
            if option and option.get("category") == "model":
                # Stored as an option, it would undo a later `setModel` at each restart.
                return commands.SetModel(action_id, str(action.value))
            return commands.SetOption(action_id, action.config_id, action.value)
        case actions.RespondToPermission():
            require_person(call.caller, "answer a question")
            if action.add_rules:
                access.require_owner_in_person(call.caller, session, "add a rule to `permissions`")
            return commands.Respond(action_id, action.request_id, action.answer, action.add_rules)
        case actions.RespondElicitation():
            require_person(call.caller, "answer a question")
            answer = Elicited(action.action, action.content)
            return commands.Respond(action_id, action.request_id, answer)
        case _:
            assert_never(action)


def _check_choice(option: JsonObject | None, value: ConfigValue) -> None:
    """Until the agent has listed its choices, only the agent can judge a value."""
    if option and (choices := choices_of(option)) and value not in choices:
        offered = ", ".join(map(str, choices))
        raise refusal(Reason.NOT_FOUND, f"the agent doesn't offer {value!r}; on offer: {offered}")
