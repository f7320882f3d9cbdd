import pytest

from turnkeeper_protocol.questions import AllowKinds
from turnkeeper_server.features.sessions.rules.policy import loosens

READ, READ_EDIT, EXECUTE = (
    AllowKinds(("read",)),
    AllowKinds(("read", "edit")),
    AllowKinds(("execute",)),
)
STRICT_TO_LOOSE = ["deny", "ask", READ, READ_EDIT, "allow"]


@pytest.mark.parametrize("old", range(5))
@pytest.mark.parametrize("new", range(5))
def test_policies_are_ordered(old, new):
    assert loosens(STRICT_TO_LOOSE[old], STRICT_TO_LOOSE[new]) == (new > old)


def test_swapping_one_kind_for_another_loosens():
    assert loosens(READ_EDIT, EXECUTE)
    assert not loosens("ask", AllowKinds(()))
