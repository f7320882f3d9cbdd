"""Confinement on macOS, by `sandbox-exec`."""

from collections.abc import Iterator
from pathlib import Path

from turnkeeper_harness.sandbox.layers import Layers
from turnkeeper_harness.sandbox.view import FileSystemView

_Rule = tuple[str, str, Path]

# No writes, no local sockets but the resolver's, and none of the ways to have a program started.
_WORKSPACE = """
(deny file-write*)
(allow file-write* (regex #"^/dev/(null|zero|tty.*|ptmx|dtracehelper|fd/.*|std(out|err))$"))
(deny network-outbound (remote unix-socket))
(allow network-outbound (literal "/private/var/run/mDNSResponder"))
(deny appleevent-send lsopen job-creation user-preference-write)
(deny signal) (allow signal (target same-sandbox))
"""
_VERDICTS = {
    "hidden": ("deny file-read-data file-write* network-outbound",),
    "read": ("allow file-read-data", "deny file-write*"),
    "write": ("allow file-read-data file-write* network-outbound",),
    # Nothing can be mounted here, so the agent uses the real folder.
    "temporary": ("allow file-read-data file-write*",),
}


class Seatbelt:
    name = "sandbox-exec"
    caveats: tuple[str, ...] = (
        "sudo and other setuid programs don't start",
        "a program can't start a sandbox of its own, so Codex is left to its own instead",
    )
    replaces_files = lists_files = False
    takes_layers = True

    def prefix(self, view: FileSystemView, scratch: Path) -> list[str]:
        words, profile = ["/usr/bin/sandbox-exec"], "(version 1) (allow default)"
        rules = _basic_rules(view)
        if view.layers is not None:
            profile, rules = profile + _WORKSPACE, _layered_rules(view.layers)
        # The last rule that matches wins. Paths go in as parameters, so that none is ever read as
        # part of the profile.
        for number, (verdict, match, path) in enumerate(rules):
            words += ["-D", f"P{number}={path}"]
            profile += f' ({verdict} ({match} (param "P{number}")))'
        return [*words, "-p", profile]


def _basic_rules(view: FileSystemView) -> Iterator[_Rule]:
    yield from (("deny file-write-unlink", "literal", each) for each in sorted(view.above_hidden))
    yield from (("deny file-read-data file-write*", "subpath", each) for each in view.hidden)
    yield from (("deny network-outbound", "subpath", each) for each in view.hidden)
    yield from (("allow file-read-data file-write*", "subpath", each) for each in view.shown)


def _layered_rules(layers: Layers) -> Iterator[_Rule]:
    for path, layer in layers.in_order():
        yield from ((verdict, "subpath", path) for verdict in _VERDICTS[layer.access])
    yield from (("deny file-write-unlink", "literal", each) for each in (*layers, *layers.pinned()))
