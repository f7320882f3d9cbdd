"""The usual places of a person's credentials and sockets, which the `workspace` level hides."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_IN_HOME = (
    *(".ssh", ".gnupg", ".netrc", ".git-credentials", ".git-credential-cache", ".cache/git"),
    *(".aws", ".azure", ".kube", ".oci", ".terraform.d", ".vault-token", ".pulumi", ".fly"),
    *(".pypirc", ".gem/credentials", ".cargo/credentials", ".cargo/credentials.toml", ".pgpass"),
    *(".m2/settings.xml", ".gradle/gradle.properties", ".cache/huggingface/token", ".my.cnf"),
    *(".password-store", ".1password", ".local/share/keyrings", ".local/share/kwalletd", ".pki"),
    *(".bash_history", ".zsh_history", ".local/share/fish", ".mozilla", ".thunderbird", "snap"),
    *("Library/Keychains", "Library/Cookies", "Library/Application Support/Google/Chrome"),
    *("Library/Application Support/Firefox", ".var/app"),
    # These hold the sockets of services that run commands.
    *(".docker", ".colima", ".lima", ".orbstack", ".rd", ".local/share/containers", ".screen"),
    *(".Xauthority", ".ICEauthority", ".dbus", ".emacs.d/server"),
)
_IN_CONFIG = (
    *("gh", "hub", "glab-cli", "git/credentials", "gcloud", "doctl", "op", "rclone", "sops"),
    *("containers/auth.json", "github-copilot", "google-chrome", "chromium", "BraveSoftware"),
)
# Each names a file, a socket or a folder of them.
_PLACES = (
    *("SSH_AUTH_SOCK", "DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR", "XAUTHORITY", "TMUX"),
    *("DOCKER_HOST", "CONTAINER_HOST", "DOCKER_CONFIG", "SCREENDIR", "NVIM", "VSCODE_IPC_HOOK_CLI"),
    *("GNUPGHOME", "GH_CONFIG_DIR", "KUBECONFIG", "AWS_SHARED_CREDENTIALS_FILE"),
    "GOOGLE_APPLICATION_CREDENTIALS",
)
WITHHELD_VARIABLES = frozenset(
    (
        *_PLACES,
        *("SSH_AGENT_PID", "SSH_ASKPASS", "GIT_ASKPASS", "DISPLAY", "WAYLAND_DISPLAY", "STY"),
        *("GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITLAB_TOKEN", "VAULT_TOKEN"),
        *("NPM_TOKEN", "NODE_AUTH_TOKEN", "TWINE_PASSWORD", "CARGO_REGISTRY_TOKEN"),
        *("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"),
    )
)
_PATH_IN_VALUE = re.compile(r"(?:^|^unix://|^unix:path=|:(?!//))(/[^:,;]+)")
_NPM_LOGIN = re.compile(rb"^.*(_auth|_password).*$", re.MULTILINE | re.IGNORECASE)


def credential_stores() -> Iterator[Path]:
    """They needn't exist."""
    home = Path.home()
    yield from (home / each for each in _IN_HOME)
    for folder in {home / ".config", Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config")}:
        yield from (folder / each for each in _IN_CONFIG)
    for name in _PLACES:
        named = _PATH_IN_VALUE.findall(os.environ.get(name, ""))
        yield from (Path(each) for each in named if each != os.devnull)
    if folder_of_tmux := os.environ.get("TMUX_TMPDIR"):
        yield Path(folder_of_tmux, f"tmux-{os.getuid()}")


def without_logins() -> dict[Path, bytes]:
    """Settings that a build needs, such as its registry, in files that also hold a login."""
    with suppress(OSError):
        text = (file := Path.home() / ".npmrc").read_bytes()
        if _NPM_LOGIN.search(text):
            return {file.resolve(): _NPM_LOGIN.sub(b"", text)}
    return {}
