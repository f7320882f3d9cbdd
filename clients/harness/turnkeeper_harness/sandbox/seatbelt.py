"""Confinement on macOS, by `sandbox-exec`."""

from pathlib import Path

from turnkeeper_harness.sandbox.view import FileSystemView


class Seatbelt:
    name = "sandbox-exec"
    caveats: tuple[str, ...] = (
        "sudo and other setuid programs don't start",
        "a program can't start a sandbox of its own, so Codex is left to its own instead",
    )
    replaces_files = lists_files = False

    def prefix(self, view: FileSystemView, scratch: Path) -> list[str]:
        # The last rule that matches wins.
        rules = [("deny file-write-unlink", "literal", each) for each in sorted(view.above_hidden)]
        rules += [("deny file-read-data file-write*", "subpath", each) for each in view.hidden]
        rules += [("deny network-outbound", "subpath", each) for each in view.hidden]
        rules += [("allow file-read-data file-write*", "subpath", each) for each in view.shown]
        # Paths go in as parameters, so that none is ever read as part of the profile.
        words, profile = ["/usr/bin/sandbox-exec"], "(version 1) (allow default)"
        for number, (verdict, match, path) in enumerate(rules):
            words += ["-D", f"P{number}={path}"]
            profile += f' ({verdict} ({match} (param "P{number}")))'
        return [*words, "-p", profile]
