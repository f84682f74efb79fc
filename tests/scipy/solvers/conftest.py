import pytest

from grilly.scipy.sparse.linalg import _maps
from support import running_in


@pytest.fixture
def on_host(monkeypatch):
    """Our own solvers with the host's forms of their steps, which compile nothing."""
    monkeypatch.setattr(_maps, "solves_on_host", lambda *_: False)
    with running_in("cpu"):
        yield


@pytest.fixture
def in_shaders():
    with running_in("fused"):
        yield
