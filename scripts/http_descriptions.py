"""Describes the fields of the OpenAPI document, most of which are the protocol's own."""

from turnkeeper_protocol import schemas
from turnkeeper_protocol.descriptions import field_descriptions
from turnkeeper_protocol.export.items import Export, ExportedPrompt, ExportedReply
from turnkeeper_protocol.wire import JsonObject

# The protocol struct whose fields each HTTP body repeats, where the two differ in name.
_REPEATS = {
    "AcceptAction": "TaskAccept",
    "ArchiveAction": "TaskArchive",
    "CompactTaskRow": "TaskInfo",
    "ConfigSaved": "Config",
    "ConfigValues": "Config",
    "CreateBody": "TaskCreate",
    "Created": "TaskCreated",
    "DeleteAction": "TaskKeys",
    "Detail": "TaskDetail",
    "Done": "ScanCounts",
    "EditBody": "QueueEdit",
    "ExecutionRow": "Execution",
    "Existing": "TaskInfo",
    "GrantAction": "TaskGrant",
    "LandBody": "ChangesLand",
    "OptionLists": "Options",
    "PauseAction": "TaskKey",
    "ReplyAction": "TaskReply",
    "ReportTexts": "Reports",
    "RerunAction": "TaskRerun",
    "RestoreAction": "TaskKeys",
    "ResumeAction": "TaskKey",
    "SetConcurrency": "Config",
    "State": "TaskPage",
    "StateConfig": "Config",
    "StopAction": "TaskKey",
    "TaskRow": "TaskInfo",
    "TaskWithReports": "TaskInfo",
    "UndoBody": "ActionParams",
    "UpdateAction": "TaskUpdate",
    "Waited": "TaskDetail",
}
_ONLY_OVER_HTTP = {
    **{
        f"{struct.__name__}.{field}": text
        for struct in (Export, ExportedPrompt, ExportedReply)
        for field, text in field_descriptions(struct).items()
    },
    "ok": "Whether the request was carried out.",
    "kind": "Says which action this is.",
    "Waited.ended": "False if the time was up first.",
    "requestId": "Any text that you choose. A repeat with the same text gets the first answer.",
    "ActionBody.action": "What to do.",
    "Done.results": "The result for each task, after an action with `keys`.",
    "ErrorObject.code": "The JSON-RPC error code.",
    "ErrorObject.message": "What went wrong, in words.",
    "ErrorObject.data": "Holds `reason` and `retryable`, and any details of this error.",
    "NotOk.error": "Why the request was refused, in words.",
    "NotOk.existing": "The task that already has the key, if the caller can see it.",
    "NotOk.key": "The key that is already taken.",
    "SessionError.error": "Why the request was refused.",
    "State.config": "The main settings for tasks.",
    "State.tasks": "The tasks that the caller can see.",
}


def described(openapi: JsonObject) -> JsonObject:
    """Give each field its description. One for which none is found stays as it is."""
    protocol = schemas.json_schema()["$defs"]
    for name, struct in openapi["components"]["schemas"].items():
        originals = protocol.get(_REPEATS.get(name, name), {}).get("properties", {})
        for field, schema in struct.get("properties", {}).items():
            if text := (
                _ONLY_OVER_HTTP.get(f"{name}.{field}")
                or originals.get(field, {}).get("description")
                or _ONLY_OVER_HTTP.get(field)
            ):
                schema["description"] = text
    return openapi
