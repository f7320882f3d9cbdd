from contextlib import ExitStack, closing

import pytest

from tests.support.checkpointing import Keeper


@pytest.fixture(autouse=True)
def _own_home(tmp_path, monkeypatch):
    """So that the git configuration of whoever runs the tests plays no part."""
    (home := tmp_path / "own-home").mkdir()
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path.resolve() / "work").mkdir()
    return folder


@pytest.fixture
def new_keeper(tmp_path):
    """Each is like another process on the same scratch folder."""

    def start(scratch=None, **options):
        keeper = Keeper(scratch or tmp_path.resolve() / "scratch", **options)
        return stack.enter_context(closing(keeper))

    with ExitStack() as stack:
        yield start


@pytest.fixture
def keeper(new_keeper):
    return new_keeper()


@pytest.fixture
def work(keeper, folder):
    return keeper.session(folder)
