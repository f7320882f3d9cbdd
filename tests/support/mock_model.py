"""A model on loopback, behind the streaming APIs of OpenAI (chat, responses) and Anthropic.

Agents make side calls, for titles say, so a reply follows from the request and not from its turn.
A prompt is an order between « and », which finds it among all that an agent adds.
"""

import json
import re
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from tests.support import model_apis

ORDER = re.compile(r"«(.*?)»", re.DOTALL)


class Request(NamedTuple):
    model: str
    orders: list[str]
    tools: list[str]
    text: str


class MockModel(ThreadingHTTPServer):
    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.orders_in = ORDER.findall
        self.after_tool = "The tool has run."
        self.is_logged_out = self.is_mute = False
        # A command that it runs again and again, whatever it is told.
        self.keeps_running = None
        # One of `model_limits`, and how long it holds from the first call that it stops.
        self.limit, self.limit_seconds = None, 0
        self.resets_at = None
        # Ends what `WAIT` began.
        self.go_on = threading.Event()
        self.closing = threading.Event()

    def is_limited(self):
        if self.limit and not self.resets_at:
            self.resets_at = int(time.time()) + self.limit_seconds
        return self.limit and time.time() < self.resets_at

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.go_on.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        api = model_apis.BY_PATH.get(self.path.partition("?")[0].rpartition("/v1")[2])
        with suppress(ConnectionError):
            if api is None:
                self._fail(404, "no such route")
            elif self.server.is_logged_out:
                self._fail(401, "Invalid API key", "authentication_error")
            elif self.server.is_limited():
                headers, refusal = self.server.limit(self.server.resets_at)
                self._begin(429, "application/json", headers)
                self.wfile.write(json.dumps(refusal).encode())
            else:
                self._answer(api(json.loads(body)), body.decode())

    def do_GET(self):
        self._fail(404, "no such route")

    def _answer(self, api, text):
        server = self.server
        said = [(role, server.orders_in(words)) for role, words in api.messages()]
        orders = [order for role, found in said if role == "user" for order in found]
        server.requests.append(Request(api.request["model"], orders, api.tools(), text))
        # What came since the model last spoke.
        spoke = max((n for n, (role, _) in enumerate(said) if role == "assistant"), default=-1)
        news = [order for role, found in said[spoke + 1 :] if role == "user" for order in found]
        word, _, rest = (news or [""])[-1].partition(" ")
        if api.tools() and server.keeps_running:
            self._send(api, api.run(f"{server.keeps_running} {len(server.requests)}"))
        elif api.tools() and server.is_mute:
            self._send(api, api.say(""))
        elif not api.tools() or not news:
            is_after_tool = api.tools() and "tool" in dict(said[spoke + 1 :])
            self._send(api, api.say(server.after_tool if is_after_tool else model_apis.SUMMARY))
        elif word == "RUN":
            self._send(api, api.run(rest))
        elif word == "WRITE":
            self._send(api, api.write(rest))
        elif word == "DELEGATE":
            self._send(api, api.delegate(rest))
        elif word == "BREAK":
            self._fail(400, "the model is broken", "invalid_request_error")
        elif word in ("HANG", "WAIT"):
            self._send(
                api,
                api.say("Thinking it over.\n\n"),
                server.closing if word == "HANG" else server.go_on,
            )
        else:
            self._send(api, api.say(rest if word == "SAY" else f"Heard: {news[-1]}"))

    def _send(self, api, reply, pause=None):
        opening, ending, whole = reply
        if not api.request.get("stream"):
            self._begin(200, "application/json")
            self.wfile.write(json.dumps(whole).encode())
            return
        self._begin(200, "text/event-stream")
        self.wfile.write(api.events(opening))
        if pause:
            pause.wait()
        self.wfile.write(api.events(ending))

    def _fail(self, status, message, kind="error"):
        self._begin(status, "application/json")
        self.wfile.write(
            json.dumps({"type": "error", "error": {"type": kind, "message": message}}).encode()
        )

    def _begin(self, status, content_type, headers=None):
        self.send_response(status)
        for name, value in (headers or {}).items():
            self.send_header(name, str(value))
        self.send_header("Content-Type", content_type)
        self.send_header("x-should-retry", "false")
        self.end_headers()

    def log_message(self, *_):
        pass
