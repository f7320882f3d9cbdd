"""All use of Apprise. It blocks, and so does importing it, so this is for worker threads only."""

import logging
import re
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, NamedTuple
from urllib.parse import unquote

from apprise import Apprise, AppriseAsset, NotifyFormat, plugins

from turnkeeper_protocol.errors import Reason, RpcError, refusal
from turnkeeper_protocol.wording import start_of

_RECIPIENTS = 10
_ANSWER_LENGTH = 300
_SOCKET_TIMEOUT_S = 10
_SOCKET_CAUSE = re.compile(
    r"(?<=\d\] )[\w ]+|timed out|certificate verify failed|Connection aborted|\(5\d\d, .*"
)

HostAndPort = tuple[str, int]


def _web_host(plugin: Any) -> HostAndPort:
    return plugin.host, plugin.port or (443 if plugin.secure else 80)


def _ntfy_host(plugin: Any) -> HostAndPort | None:
    is_public = plugin.mode == "cloud" or _web_host(plugin) == ("ntfy.sh", 443)
    return None if is_public else _web_host(plugin)


class _Service(NamedTuple):
    """`options` are those that read no file, fetch no URL, format nothing and mention nobody."""

    name: str
    schemes: str
    options: str
    # The host that the plugin connects to, if the URL chooses it.
    host_of: Callable[[Any], HostAndPort | None] = lambda _: None
    reads_markdown: bool = False


# Read a plugin's source before adding it or one of its options here.
_SERVICES = (
    _Service("ntfy", "ntfy ntfys", "auth mode priority to token xtags", _ntfy_host),
    _Service("Slack", "slack", "mode to"),
    _Service("Discord", "discord", "botname thread", reads_markdown=True),
    _Service("Telegram", "tgram", "silent thread to topic"),
    _Service("Pushover", "pover", "priority sound to"),
    _Service("Gotify", "gotify gotifys", "priority", _web_host),
    _Service(
        "e-mail",
        "mailto mailtos",
        "from mode name pass smtp to user",
        lambda plugin: (plugin.smtp_host, plugin.port),
    ),
)
_BY_SCHEME = {scheme: each for each in _SERVICES for scheme in each.schemes.split()}

_records: ContextVar[list[str]] = ContextVar("records")


class _Recorder(logging.Handler):
    """Apprise says only in its log why a message failed."""

    def emit(self, record: logging.LogRecord) -> None:
        text = record.getMessage()
        if text.startswith("Socket Exception"):
            # The rest quotes the request.
            _records.get([]).extend(_SOCKET_CAUSE.findall(text)[:1])
        elif text.startswith("Response Details") or record.levelno >= logging.WARNING:
            _records.get([]).append(re.sub(r"^Response Details:\s*b", "It said ", text))


# Both libraries log the URL, so nothing of theirs may reach the server's log.
for _name in ("apprise", "urllib3"):
    logging.getLogger(_name).propagate = False
logging.getLogger("apprise").setLevel(logging.DEBUG)
logging.getLogger("apprise").addHandler(_Recorder())


class Plugin:
    """Apprise's plugin for one URL. Making it refuses a URL that we don't take."""

    def __init__(self, url: str) -> None:
        self._url = url
        service, fields = _parsed(url)
        # Discord's `thread` would turn the message into an embed, which looks for mentions.
        fields.pop("format", None)
        fields |= {"redirect": False, "cto": _SOCKET_TIMEOUT_S, "rto": _SOCKET_TIMEOUT_S}
        asset = AppriseAsset(
            app_id="Turnkeeper",
            app_desc="Turnkeeper",
            image_url_mask="",
            image_url_logo="",
            interpret_emojis=False,
            # With either of these, Apprise would use threads that hold up the server's exit.
            async_mode=False,
            service_timeout=0,
        )
        plugin: Any = Apprise.instantiate(fields, asset=asset)
        if plugin is None or getattr(plugin, "topics", None) == []:
            raise _bad(f"it lacks a part that {service.name} needs, or has a wrong one")
        if len(plugin) > _RECIPIENTS:
            raise _bad(f"it names over {_RECIPIENTS} recipients")
        # Called directly, Telegram's plugin would take the text for HTML.
        self._apprise = Apprise(plugin, asset=asset)
        self.service, self.reads_markdown = service.name, service.reads_markdown
        host = service.host_of(plugin)
        self.host = (host[0].lower(), host[1]) if host else None

    def send(self, text: str) -> str | None:
        """Return why it failed, if it did."""
        records: list[str] = []
        _records.set(records)
        # An e-mail needs a subject. Elsewhere the sender's name says as much.
        subject = f"Turnkeeper: {start_of(text.splitlines()[0].split(' http')[0], 100)}"
        title = subject if self.service == "e-mail" else ""
        if self._apprise.notify(text, title, body_format=NotifyFormat.TEXT):
            return None
        answer = " ".join(" ".join(dict.fromkeys(records)).split()).replace(" It said ''", "")
        return start_of(self._without_secrets(answer), _ANSWER_LENGTH) or "It was not taken."

    def _without_secrets(self, text: str) -> str:
        rest = self._url.partition("://")[2]
        parts = {*re.split(r"[/:@?&=,#]", rest), *re.split(r"[/:@?&=,#]", unquote(rest))}
        for part in sorted(parts - {"", self.host and self.host[0]}, key=len, reverse=True):
            # A short one is also found inside ordinary words.
            edge = r"\b" if len(part) < 6 else ""
            text = re.sub(f"{edge}{re.escape(part)}{edge}", "…", text, flags=re.IGNORECASE)
        return text


def _parsed(url: str) -> tuple[_Service, dict[str, Any]]:
    scheme = url.partition("://")[0].lower()
    is_known = scheme in _BY_SCHEME or scheme == "https"
    parse: Any = plugins.url_to_dict
    fields = parse(url) if is_known else None
    if scheme in _BY_SCHEME and not fields:
        raise _bad(f"it isn't in the form that Apprise has for {_BY_SCHEME[scheme].name}")
    if not fields or not (service := _BY_SCHEME.get(fields["schema"])):
        raise _bad(
            "give the https address of a topic on ntfy.sh or of a Slack or Discord webhook, "
            f"or a URL with one of the schemes {', '.join(_BY_SCHEME)}"
        )
    if fields["qsd"].keys() - {*service.options.split()}:
        raise _bad(f"{service.name} takes only the options {service.options.replace(' ', ', ')}")
    return service, fields


def _bad(why: str) -> RpcError:
    return refusal(Reason.INVALID_PARAMS, f"`url`: {why}")
