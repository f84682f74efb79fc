"""Checks on huge arrays that need little of the host.

An input repeats a small block, and so does the result, which `cpu` computes for the block alone.
A block has an odd number of rows, so an index that wraps lands in the wrong one. The host never
holds more than a few blocks, except to test transfers.
"""

import numpy as np

import grilly
import grilly.array as xp
from support import assert_same, sample

PERIOD = 7


def block(*shape, dtype="float32", seed=0):
    return sample((PERIOD, *shape), dtype, seed)


def whole_block(*shape, dtype="float32", seed=0):
    """Its products sum exactly."""
    return np.random.default_rng(seed).integers(-3, 4, (PERIOD, *shape)).astype(dtype)


def repeats_for(size, data):
    return size // data.size + 1


def repeated(data, repeats):
    x = xp.broadcast_to(xp.asarray(data), (repeats, *data.shape)).copy()
    grilly.evaluate(x)
    return x.reshape(repeats * len(data), *data.shape[1:])


def landmarks(x):
    """The rows at both ends and the middle, and where 32 bits of elements or bytes run out."""
    places = [count // unit for count in (2**31, 2**32) for unit in (1, x.itemsize)]
    places = {0, x.size // 2, x.size - 1, *(place for place in places if place < x.size)}
    return sorted(place // (x.size // len(x)) for place in places)


def assert_follows(x, formula, atol=0.0):
    """Around each landmark, `x` has the rows that `formula` gives for their numbers."""
    for row in landmarks(x):
        rows = np.arange(max(row - PERIOD, 0), min(row + PERIOD, len(x)))
        found = xp.asnumpy(x[int(rows[0]) : int(rows[-1]) + 1])
        np.testing.assert_allclose(found, formula(rows), rtol=0, atol=atol, equal_nan=False)


def assert_repeats(x, expected, rtol=0.0):
    assert (x.shape[1:], x.dtype) == (expected.shape[1:], expected.dtype)
    atol = rtol * float(np.abs(expected).max())
    assert_follows(x, lambda rows: expected[rows % len(expected)], atol)
    blocks, first = x.reshape(-1, *expected.shape), x[: len(expected)]
    assert xp.all(abs(blocks - first) <= 2 * atol if rtol else blocks == first)


def on_cpu(function, *data):
    results = function(*(xp.asarray(x, device="cpu") for x in data))
    return [xp.asnumpy(x) for x in (results if isinstance(results, tuple) else [results])]


def check_rows(function, size, *data, rtol=0.0):
    """For a function that treats each row of its inputs apart. The first input has `size`."""
    repeats = repeats_for(size, data[0])
    results = function(*(repeated(x, repeats) for x in data))
    results = results if isinstance(results, tuple) else [results]
    for ours, theirs in zip(results, on_cpu(function, *data), strict=True):
        assert len(ours) == repeats * len(theirs)
        assert_repeats(ours, theirs, rtol)


def check_sum_of_rows(function, size, *data):
    repeats = repeats_for(size, data[0])
    expected = on_cpu(function, *data)[0] * np.float32(repeats)
    found = function(*(repeated(x, repeats) for x in data))
    assert_same(found, expected, atol=1e-4 * np.abs(expected).max())


def beside(x, data):
    return xp.asarray(data, device=x.device)
