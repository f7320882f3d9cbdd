"""Lint keeps the TypeScript client's imports free of circles."""

import subprocess
from pathlib import Path

import pytest

pytestmark = [pytest.mark.heavy, pytest.mark.timeout(300)]

CLIENTS = Path(__file__).parents[2] / "clients"


def test_an_import_that_closes_a_circle_fails_lint():
    eslint = CLIENTS / "node_modules/.bin/eslint"
    done = subprocess.run(
        [eslint, "--stdin", "--stdin-filename", "typescript/src/session-store.ts"],
        input='import type { Client } from "./client.js";\nexport type Owner = Client;\n',
        cwd=CLIENTS,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1
    assert "Import only from an earlier layer" in done.stdout
