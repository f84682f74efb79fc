"""Calls that no machine could satisfy. test_absurd_input.py runs them under a cap on memory."""

import inspect
import pickle

import numpy as np

import grilly
import grilly.array as xp
import grilly_nn as nn
from grilly.array.lib.stride_tricks import as_strided, sliding_window_view

HUGE = [2**50, 2**62, 2**63 - 1, 2**63, 2**64, 2**64 + 2, 10**400]
# Pending arrays may be this large, so the error can come when they are computed.
BEYOND_ANY_DEVICE = 2**40
NEGATIVE = [-7, -(2**63), -(2**64) + 2]
# Several of the products are 0 or 4 in 64 bits.
SHAPES = [
    *[(extent,) for extent in (*HUGE[1:], *NEGATIVE)],
    (2**32, 2**32),
    (2**62 + 1, 4),
    (-2, -2),
    (0, 2**62, 2**62),
    (2,) * 64,
    (1,) * 63 + (2, 2),
]
INDICES = [2**31, 2**32, 2**32 + 1, *HUGE, 2**64 - 1, -(2**32), *NEGATIVE]

# In each, `n` stands for the absurd value, `v` for four floats and `m` for two by two.
WITH_A_SHAPE = """
    xp.empty(n); xp.zeros(n); xp.ones(n, "bool"); xp.full(n, 1.5); xp.full(n, v[0]); xp.ndarray(n)
    xp.zeros_like(v, shape=n); xp.ones(n, order="F"); xp.reshape(v, n); v.reshape(n)
    xp.broadcast_to(v[0], n); xp.tile(v, n); xp.resize(v, n); v.copy().resize(n); xp.indices(n)
    xp.fromfunction(xp.add, n); as_strided(v, n); sliding_window_view(v, n); xp.transpose(m, n)
    xp.sum(m, n); xp.fft.fftn(m, n); xp.random.random(n); xp.random.randint(5, size=n)
    rng.integers(5, size=n); rng.choice(v, n); rng.dirichlet([1, 1], n); unpickled(n)
    nn.zeros(n); nn.randn(n); nn.LayerNorm(n); nn.ones(4).view(n); nn.ones(4).repeat(n)
"""
WITH_A_COUNT = """
    xp.eye(n); xp.eye(2, n); xp.identity(n); xp.linspace(0, 1, n); xp.logspace(0, 1, n)
    xp.geomspace(1, 2, n); xp.repeat(v, n); xp.repeat(m, n, 1); xp.tile(v, n); xp.pad(v, n)
    xp.pad(m, (0, n), "wrap"); xp.pad(v, n, "edge"); xp.vander(v, n); xp.array_split(v, n)
    xp.histogram(v, n); xp.bincount(xp.arange(2), minlength=n); xp.polyint(v, n)
    xp.tensordot(m, m, n); xp.expand_dims(v, n); xp.fft.fft(v, n); xp.fft.rfft(v, n)
    xp.fft.irfft(v, n); xp.fft.fft2(m, (2, n)); xp.fft.fftfreq(n); rng.normal(size=n)
    nn.Linear(n, 2); nn.Linear(2, n); nn.Embedding(n, 2); nn.Conv2d(1, 1, n); nn.BatchNorm1d(n)
    nn.MultiheadAttention(n, 1); nn.LSTM(2, n); nn.LSTM(2, 2, n); nn.eye(n); nn.randperm(n)
    nn.tensor_split(nn.ones(2), n); nn.TransformerEncoder(nn.Identity(), n)
    nn.functional.one_hot(nn.arange(2), n)
"""
# NumPy gives these a meaning when `n` is negative.
WITH_A_HUGE_COUNT = """
    xp.arange(n); xp.arange(0, 1, 1 / n); xp.tri(n); xp.hanning(n); xp.diag(v, n)
    xp.triu_indices(n); xp.array(v, ndmin=n); xp.diag_indices(2, n); rng.permutation(n)
    rng.bytes(n); rng.spawn(n); xp.split(v, range(n)); nn.arange(n)
    xp.zeros(range(n)); xp.indices(range(n)); xp.sum(m, range(n)); v.reshape(xp.arange(n))
    xp.broadcast_to(v[0], (2**25, 1)) + xp.broadcast_to(v[0], n)
    xp.broadcast_to(v[0], (n, 1)) @ m[:1]; xp.concat([xp.broadcast_to(v[0], n)] * 4)
    xp.sort(xp.broadcast_to(v[0], n)); xp.cumsum(xp.broadcast_to(v[0], n))
    xp.poly(xp.broadcast_to(v[0], n)); xp.polyval(xp.broadcast_to(v[0], n), 2)
    xp.asarray(np.broadcast_to(np.float32(1), n), copy=True)
    xp.from_dlpack(np.lib.stride_tricks.as_strided(np.ones(1), (200,), (n,)))
"""
WITH_A_STRIDE = """
    as_strided(v, (2,), (n,)); as_strided(v, (5,), (4 * n,)); as_strided(v, (2, 2), (4 * n, -4 * n))
"""
WITH_AN_INDEX = """
    v[n]; m[0, n]; v[[n]]; m[n, [0]]; v.item(n); v.flat[n]; v.__setitem__(n, 9)
    v.__setitem__([0, n], 9); xp.take(v, n); xp.put(v, [n], 9); xp.delete(v, n); xp.insert(v, n, 9)
    xp.fused.cross_entropy(m, xp.arange(2), ignore_index=n * 2**64)
    xp.partition(v, n); xp.sum(v, n); xp.moveaxis(m, 0, n); xp.unravel_index(n, (2, 2))
"""
# `n` is an array of int64 or uint64 on the device.
WITH_AN_INDEX_ARRAY = """
    v[n]; v[n[0]]; m[n, n]; v.__setitem__(n, 9); xp.take(v, n); xp.take_along_axis(v, n, 0)
    xp.put(v, n, 9); xp.add.at(v, n, 1); xp.add.reduceat(v, n); xp.choose(n, [v[:1], v[:1]])
"""


def unpickled(shape):
    """An array of four elements whose pickle claims this shape."""
    rebuild, (version, dtype, _, *rest) = xp.ones(4, device="cpu").__reduce__()

    class Lying:
        def __reduce__(self):
            return rebuild, (version, dtype, shape, *rest)

    return pickle.loads(pickle.dumps(Lying()))


def index_arrays():
    # As in NumPy, a uint64 just below 2**64 wraps around to a valid index from the end.
    for index in (2**31, 2**32, 2**32 + 1, 2**62, 2**63 - 1, -(2**32), -(2**63)):
        yield xp.asarray([index], "int64")
    for index in (2**32, 2**63, 2**63 + 1):
        yield xp.asarray([index], "uint64")


def distributions():
    """A call of each method of a generator whose parameters can all be one half."""
    for name, method in inspect.getmembers(xp.random.Generator, inspect.isroutine):
        parameters = {} if name[0] == "_" else inspect.signature(method).parameters
        required = sum(it.default is it.empty for it in parameters.values()) - 1
        if "size" in parameters:
            call = f"rng.{name}({'0.5, ' * required}size=n)"
            if refusal(call, 0) is None:
                yield call


def cases():
    groups = [
        (WITH_A_SHAPE, SHAPES),
        (WITH_A_COUNT, [*HUGE, *NEGATIVE, BEYOND_ANY_DEVICE]),
        (WITH_A_HUGE_COUNT, [*HUGE[:-1], BEYOND_ANY_DEVICE]),
        (WITH_A_STRIDE, HUGE + NEGATIVE),
        (WITH_AN_INDEX, [index for index in INDICES if index != 2**64 - 1]),
        (WITH_AN_INDEX_ARRAY, list(index_arrays())),
        (";".join(distributions()), [2**50, 2**64, (2**32, 2**32), -7]),
    ]
    for calls, values in groups:
        for call in calls.strip().replace("\n", ";").split(";"):
            for value in values:
                yield call.strip(), value
                if "rng." in call:
                    yield call.strip().replace("rng.", "unseeded."), value


def refusal(call, value):
    """The exception, or None. It computes the result, and waits for the checks on the device."""
    v = xp.asarray([0, 1, 2, 3], "float32")
    names = {"n": value, "v": v, "m": v.reshape(2, 2), "rng": xp.random.default_rng(0)}
    names["unseeded"] = xp.random.default_rng()
    strided = {"as_strided": as_strided, "sliding_window_view": sliding_window_view}
    try:
        result = eval(call, globals() | strided | {"nn": nn, "np": np} | names)
        grilly.synchronize()
        del result
    except Exception as error:
        return error.with_traceback(None)
    finally:
        grilly.clear_error(v)
        assert v.tolist() == [0, 1, 2, 3], f"{call} changed its operand"
    return None


def is_clear(call, error):
    kinds = ValueError, IndexError, OverflowError, MemoryError, BufferError, TypeError
    # PyTorch raises RuntimeError for a bad size.
    known = isinstance(error, (*kinds, RuntimeError) if call.startswith("nn.") else kinds)
    return known and str(error) != "" and "incompatible function arguments" not in str(error)
