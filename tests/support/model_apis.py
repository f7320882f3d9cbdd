"""How three model APIs spell a conversation and a reply.

A reply is its events up to and after its content, and the whole of it for a call without streaming.
"""

import json
from uuid import uuid4

SUMMARY = "<state_snapshot><summary>A summary.</summary></state_snapshot>"
_SHELL_TOOLS = ("bash", "Bash", "run_shell_command", "exec_command", "shell_command")
_WRITING_TOOLS = ("Write", "write", "write_file")
_SUBAGENT_TOOLS = {"Agent": "general-purpose", "agent": "general-purpose", "task": "general"}


def _text(content):
    return (
        content
        if isinstance(content, str)
        else "".join(each.get("text", "") for each in content or ())
    )


class _Api:
    def __init__(self, request):
        self.request, self.id = request, uuid4().hex

    def tools(self):
        return [each.get("function", each).get("name") for each in self.request.get("tools") or ()]

    def events(self, events):
        return "".join(
            f"event: {each['type']}\ndata: {json.dumps(each)}\n\n" for each in events
        ).encode()

    def run(self, command):
        arguments = {"command": command, "cmd": command, "description": "As asked"}
        arguments |= {"sandbox_permissions": "require_escalated", "justification": "As asked"}
        return self._use(_SHELL_TOOLS, arguments)

    def write(self, path):
        patch = (
            f"apply_patch <<'END'\n*** Begin Patch\n*** Add File: {path}\n+text\n*** End Patch\nEND"
        )
        arguments = dict.fromkeys(("file_path", "filePath", "path"), path) | {"content": "text"}
        return self._use(_WRITING_TOOLS, arguments) or self._use(_SHELL_TOOLS, {"cmd": patch})

    def delegate(self, order):
        """To a subagent, if the agent offers one."""
        arguments = {"description": "Help", "prompt": f"«{order}»", "run_in_background": False}
        for name, kind in _SUBAGENT_TOOLS.items():
            if reply := self._use([name], arguments | {"subagent_type": kind}):
                return reply
        return self.say("There is nobody to delegate to.")

    def _use(self, names, arguments):
        """Call the agent's tool of one of these names, with the arguments that it knows."""
        for tool in (each.get("function", each) for each in self.request["tools"]):
            if tool.get("name") in names:
                known = tool.get("parameters", tool.get("input_schema"))["properties"]
                return self.call(tool["name"], {k: v for k, v in arguments.items() if k in known})
        return None


class Chat(_Api):
    """OpenAI's Chat Completions API."""

    def messages(self):
        return [(each["role"], _text(each.get("content"))) for each in self.request["messages"]]

    def events(self, events):
        lines = (each if each == "[DONE]" else json.dumps(each) for each in events)
        return "".join(f"data: {line}\n\n" for line in lines).encode()

    def say(self, text):
        return self._reply({"content": text}, "stop")

    def call(self, name, arguments):
        function = {"name": name, "arguments": json.dumps(arguments)}
        return self._reply(
            {
                "tool_calls": [
                    {"index": 0, "id": self.id[:9], "type": "function", "function": function}
                ]
            },
            "tool_calls",
        )

    def _reply(self, content, reason):
        usage = {"prompt_tokens": 5000, "completion_tokens": 10, "total_tokens": 5010}

        def body(kind, **choice):
            header = {"id": self.id, "object": kind, "created": 0, "model": self.request["model"]}
            return header | {"choices": [{"index": 0, "finish_reason": None, **choice}]}

        message = {"role": "assistant", **content}
        end = body("chat.completion.chunk", delta={}, finish_reason=reason) | {"usage": usage}
        whole = body("chat.completion", message=message, finish_reason=reason) | {"usage": usage}
        return [body("chat.completion.chunk", delta=message)], [end, "[DONE]"], whole


class Messages(_Api):
    """Anthropic's Messages API."""

    def messages(self):
        for each in self.request["messages"]:
            if '"tool_result"' in json.dumps(each["content"]):
                yield "tool", ""
            yield each["role"], _text(each["content"])

    def say(self, text):
        return self._reply(
            {"type": "text", "text": text},
            {"text": ""},
            {"type": "text_delta", "text": text},
            "end_turn",
        )

    def call(self, name, arguments):
        block = {"type": "tool_use", "id": f"toolu_{self.id}", "name": name, "input": arguments}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(arguments)}
        return self._reply(block, {"input": {}}, delta, "tool_use")

    def _reply(self, block, at_first, delta, reason):
        usage = {"input_tokens": 5000, "output_tokens": 10}
        message = {"id": f"msg_{self.id}", "type": "message", "role": "assistant"}
        message |= {"model": self.request["model"], "content": [], "usage": usage}
        opening = [
            {"type": "message_start", "message": message},
            {"type": "content_block_start", "index": 0, "content_block": block | at_first},
            {"type": "content_block_delta", "index": 0, "delta": delta},
        ]
        ending = [
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage},
            {"type": "message_stop"},
        ]
        return opening, ending, message | {"content": [block], "stop_reason": reason}


class Responses(_Api):
    """OpenAI's Responses API."""

    def messages(self):
        roles = {"function_call": "assistant", "function_call_output": "tool"}
        return [
            (each.get("role") or roles.get(each["type"]), _text(each.get("content")))
            for each in self.request["input"]
        ]

    def say(self, text):
        item = {"type": "message", "role": "assistant", "id": f"msg_{self.id}", "content": []}
        opening = [
            {"type": "response.output_item.added", "item": item},
            {"type": "response.output_text.delta", "item_id": item["id"], "delta": text},
        ]
        return self._reply(opening, item | {"content": [{"type": "output_text", "text": text}]})

    def call(self, name, arguments):
        return self._reply(
            [],
            {
                "type": "function_call",
                "call_id": self.id,
                "name": name,
                "arguments": json.dumps(arguments),
            },
        )

    def _reply(self, opening, item):
        usage = {"input_tokens": 5000, "output_tokens": 10, "total_tokens": 5010}
        response = {"id": f"resp_{self.id}", "usage": usage}
        ending = [
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": response},
        ]
        return (
            [{"type": "response.created", "response": response}, *opening],
            ending,
            response | {"output": [item]},
        )


BY_PATH = {"/chat/completions": Chat, "/messages": Messages, "/responses": Responses}
