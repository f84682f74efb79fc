"""Tests that run small by default, and at real sizes with `--full-size` on a real GPU."""

import gc

import pytest

import grilly


@pytest.fixture
def large(request, fused):
    """Chooses between two sizes: `large(small, full)`."""
    full_size = request.config.getoption("--full-size")
    return lambda small, full: full if full_size else small


@pytest.fixture
def size(large):
    """Over 2^31 elements, and for all but bytes over 4 GiB. Twice as many bytes are too."""
    yield large(20_011, 2**31 + 2**22 + 11)
    gc.collect()
    grilly.empty_cache()
