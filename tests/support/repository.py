"""Git repositories for tests to work in."""

import shutil
import subprocess

import pytest


def git(folder, *arguments):
    identity = ("-c", "user.name=test", "-c", "user.email=test@localhost")
    command = ["git", *identity, *arguments]
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout


def make_repository(folder):
    """With one commit, of whatever the folder holds."""
    if not shutil.which("git"):
        pytest.skip("needs git")
    git(folder, "init")
    git(folder, "add", ".")
    git(folder, "commit", "--allow-empty", "-m", "first")
