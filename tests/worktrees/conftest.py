import os
from functools import partial

import pytest

from tests.support.project import Project


@pytest.fixture(autouse=True)
def _no_personal_git_settings(monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)


@pytest.fixture
def new_project(tmp_path):
    return partial(Project, tmp_path.resolve())


@pytest.fixture
def project(new_project):
    return new_project()
