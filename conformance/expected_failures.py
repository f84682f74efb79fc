"""A pytest plugin that marks the tests of array-api-tests which contradict the standard."""

import operator

import numpy as np
import pytest

# The test looks promotions up with dict.get, and compares a missing one, None, with a dtype.
# NumPy reads None as float64, so with NumPy's dtypes it demands can_cast(complex64, float64),
# which the standard's promotion table rules out. It fails whenever Hypothesis draws such a pair.
_EXPECTED = {
    "test_data_type_functions.py::test_can_cast": pytest.mark.xfail(
        operator.eq(np.dtype("float64"), None),
        reason="demands that every dtype can be cast to float64",
        raises=AssertionError,
    ),
}


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    for item in items:
        if mark := _EXPECTED.get(item.nodeid.rpartition("/")[2]):
            item.add_marker(mark)
