"""Tests that run small by default, and at real sizes with `--full-size` on a real GPU."""

import pytest


@pytest.fixture
def large(request, fused):
    """Chooses between two sizes: `large(small, full)`."""
    full_size = request.config.getoption("--full-size")
    return lambda small, full: full if full_size else small
