import pytest

from support import running_in


@pytest.fixture
def on_cpu():
    """For breadth. The operators compose functions whose shaders have tests of their own."""
    with running_in("cpu"):
        yield
