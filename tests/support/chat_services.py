"""One receiver on loopback that answers as ntfy, Slack, Discord and others document."""

import json
import re
from urllib.parse import parse_qs

from tests.support.receiver import Receiver
from tests.support.wire import eventually
from turnkeeper_protocol.wire import timestamp

SECRET = "s3cr3tT0k3n"
NTFY = f"https://ntfy.sh/{SECRET}"
SLACK = f"https://hooks.slack.com/services/T0001/B0002/{SECRET}"
DISCORD = f"https://discord.com/api/webhooks/4242/{SECRET}"
TELEGRAM = f"tgram://123456:{SECRET}/77"
PUSHOVER = f"pover://someone@{SECRET}"


class ChatServices(Receiver):
    """A `status` other than 200 stands for an outage, whose page quotes the request."""

    def stand_in(self, monkeypatch):
        """Point every plugin that has an address of its own here."""
        for name, path in {
            "ntfy.NotifyNtfy.cloud_notify_url": "/",
            "slack.NotifySlack.webhook_url": "/services",
            "discord.NotifyDiscord.notify_url": "/api/webhooks",
            "telegram.NotifyTelegram.notify_url": "/bot",
            "pushover.NotifyPushover.notify_url": "/1/messages.json",
        }.items():
            monkeypatch.setattr(f"apprise.plugins.{name}", f"http://127.0.0.1:{self.port}{path}")

    @property
    def own_ntfy(self):
        return f"ntfy://127.0.0.1:{self.port}/{SECRET}"

    def answer_to(self, posted):
        if self.status != 200:
            return self.status, b"no luck with " + posted.path.encode()
        if posted.path == "/":
            is_sound = re.fullmatch(r"[\w-]{1,64}", posted.event["topic"])
            if not is_sound or len(text_of(posted).encode()) > 4096:
                return 400, b'{"code": 40009, "http": 400, "error": "invalid request"}'
            return 200, json.dumps({"id": "a", "event": "message", **posted.event}).encode()
        if posted.path.startswith("/services/"):
            if posted.path != f"/services/T0001/B0002/{SECRET}":
                return 403, b"invalid_token"
            return (200, b"ok") if text_of(posted) else (400, b"no_text")
        if posted.path.startswith("/api/webhooks/"):
            if not posted.path.startswith(f"/api/webhooks/4242/{SECRET}"):
                return 401, b'{"message": "Invalid Webhook Token", "code": 50027}'
            if not 0 < len(text_of(posted)) <= 2000:
                return 400, b'{"message": "Invalid Form Body", "code": 50035}'
            return 204, b""
        return 200, b'{"ok": true, "status": 1}'


def text_of(posted):
    if posted.path == "/1/messages.json":
        return parse_qs(posted.body.decode())["message"][0]
    fields = posted.event.get("attachments", [posted.event])[0]
    return fields.get("message") or fields.get("content") or fields.get("text") or ""


async def target_of(wire):
    return (await wire.call("notify.list"))["targets"][0]


async def heard(services, server, wire=None, **delay):
    """Move the clock, and return the next message once the server knows that it arrived."""
    server.clock.advance(**delay)
    posted, now = await services.next(), timestamp(server.clock.now())

    async def is_recorded():
        return (await target_of(wire or server.admin)).get("lastSentAt") == now

    await eventually(is_recorded)
    return text_of(posted)
