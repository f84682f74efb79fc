"""Compares Grilly with NumPy, so that a new case takes one line."""

import contextlib
import functools
import os
import subprocess
import sys
import textwrap
from collections import Counter

import numpy as np

import grilly
import grilly.array as xp
from grilly import _native
from grilly._runtime import _device

SIGNED = ["int8", "int16", "int32", "int64"]
UNSIGNED = ["uint8", "uint16", "uint32", "uint64"]
INTEGERS = SIGNED + UNSIGNED
FLOATS = ["float32", "float64"]
HALVES = ["float16", "bfloat16"]
COMPLEX = ["complex64", "complex128"]
REAL = ["bool", *INTEGERS, *FLOATS]
STANDARD = REAL + COMPLEX
ALL = STANDARD + HALVES
_MOST_PLAIN_ELEMENTS = _native.options.most_plain_elements


def vulkan_device():
    """The device under test. Without one, tests fail."""
    assert grilly.is_available(), f"no Vulkan device: {'; '.join(_device.survey().obstacles)}"
    chosen = _device._choose_default()
    return grilly.devices()[0] if chosen.kind == "host" else chosen


def device_with_limit(limit_bytes):
    """The device under test once more, with little memory. It stays open until the process ends."""
    real = vulkan_device()
    device = _device._make_device(str(real), real._adapter)
    device._opened = _native.Context(
        device=device,
        adapter=real._adapter,
        limit_bytes=limit_bytes,
        float64=real._has_float64,
        narrow_index="narrow_index" not in grilly._runtime._settings.settings.disabled,
    )
    return device


@functools.cache
def device_without_float64():
    """The device under test once more, as `GRILLY_DISABLE=float64` leaves it."""
    real = vulkan_device()
    device = _device._make_device(str(real), real._adapter)
    device._capabilities, device._has_float64 = {**device.capabilities, "float64": False}, False
    return device


@contextlib.contextmanager
def single_by_default():
    grilly.set_default_dtype("float32")
    try:
        yield
    finally:
        grilly.set_default_dtype("float64")


@contextlib.contextmanager
def running_in(mode):
    """Modes: cpu; unfused and fused, which are strict; and relaxed, which is not.

    In the fused mode, small arrays get the kernels of large ones.
    """
    options = _native.options
    before = _device._default, options.strict, options.fusion, options.most_plain_elements
    grilly.set_default_device("cpu" if mode == "cpu" else vulkan_device())
    options.strict = mode != "relaxed"
    options.fusion = mode != "unfused"
    options.most_plain_elements = 0 if mode == "fused" else _MOST_PLAIN_ELEMENTS
    grilly.reset_stats()
    try:
        yield
    finally:
        _native.forget_plans()
        _device._default, options.strict, options.fusion, options.most_plain_elements = before


def in_shaders_only():
    """Whether the present mode keeps even small work off the host."""
    return _native.options.strict and grilly.default_device().kind != "host"


@contextlib.contextmanager
def counting():
    """Gives a Counter that holds, after the block, what `grilly.stats` counted within it."""
    counts, before = Counter(), grilly.stats()
    yield counts
    counts.update({name: total - before[name] for name, total in grilly.stats().items()})


def input_order():
    """The unfused mode gets its inputs in Fortran order, since results keep their operands'."""
    return "C" if _native.options.fusion else "F"


def sample(shape, dtype="float32", seed=0):
    """Seeded values: normal floats, or integers from the dtype's whole range."""
    return np.asarray(_values(shape, dtype, seed), order=input_order())


def _values(shape, dtype, seed):
    generator, dtype = np.random.default_rng(seed), np.dtype(dtype)
    if dtype.kind == "b":
        return np.asarray(generator.random(shape) < 0.5)
    if dtype.kind in "iu":
        limits = np.iinfo(dtype)
        return np.asarray(generator.integers(limits.min, limits.max, shape, dtype, endpoint=True))
    values = generator.standard_normal(shape)
    if dtype.kind == "c":
        values = values + 1j * generator.standard_normal(shape)
    return np.asarray(values).astype(dtype)


def on_device(data):
    """An array that is computed and valid on the device, so that using it transfers nothing."""
    x = xp.asarray(xp.asarray(data), copy=True)
    grilly.evaluate(x)
    return x


def assert_same(actual, expected, *, ulps=0, rtol=0.0, atol=0.0):
    """The same shape, dtype and values. With no tolerance, zeros must have the same sign."""
    if isinstance(expected, tuple | list):
        assert len(actual) == len(expected)
        for ours, theirs in zip(actual, expected, strict=True):
            assert_same(ours, theirs, ulps=ulps, rtol=rtol, atol=atol)
        return
    # A function of Python's numbers alone gives NumPy's scalar.
    assert type(actual) is xp.ndarray or (np.isscalar(expected) and type(actual) in np.ScalarType)
    actual, expected = xp.asnumpy(actual), np.asarray(expected)
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    if expected.dtype.kind in "biu":
        np.testing.assert_array_equal(actual, expected)
        return
    rtol += ulps * xp.finfo(expected.dtype).eps
    if expected.dtype.name in HALVES:
        actual, expected = actual.astype("float32"), expected.astype("float32")
    if rtol or atol:
        with np.errstate(all="ignore"):
            np.testing.assert_allclose(actual, expected, rtol=rtol, atol=atol)
        return
    for part in (np.real, np.imag):
        np.testing.assert_array_equal(part(actual), part(expected))
        zeros = part(expected) == 0
        assert np.array_equal(np.signbit(part(actual)[zeros]), np.signbit(part(expected)[zeros]))


def check(function, *inputs, **tolerances):
    """Calls `function(xp, *inputs)` with NumPy and with Grilly, each on its own copy of the inputs.

    The results must agree, and so must the inputs afterwards. On a Vulkan device in strict mode
    nothing may have run on the host. Except in the unfused mode, Grilly's call is made three times:
    the second makes plans, and the third runs them.
    """
    theirs = [x.copy(input_order()) if isinstance(x, np.ndarray) else x for x in inputs]
    with np.errstate(all="ignore"):
        expected = function(np, *theirs)
    for _ in range(3 if _native.options.fusion else 1):
        _check_once(function, inputs, expected, theirs, tolerances)


def _check_once(function, inputs, expected, theirs, tolerances):
    ours = [xp.asarray(x.copy(input_order())) if isinstance(x, np.ndarray) else x for x in inputs]
    with counting() as counts, np.errstate(all="ignore"):
        actual = function(xp, *ours)
        if expected is not None:
            assert_same(actual, expected, **tolerances)
    for mine, numpys in zip(ours, theirs, strict=True):
        if isinstance(numpys, np.ndarray):
            assert_same(mine, numpys, **tolerances)
    if in_shaders_only():
        assert counts["host_ops"] == 0


def assert_no_validation_messages(messages, *, oversized=False):
    """`oversized` is for a test that asks for more than the driver's largest allocation.

    Grilly passes such a request on, as drivers grant it, and the layer remarks on each one.
    """
    remark = "is larger than maxMemoryAllocationSize"
    unexpected = [message for message in messages if not (oversized and remark in message)]
    assert not unexpected, "\n".join(unexpected)


def run_python(code, *, succeeds=True, oversized=False, **variables):
    """Runs code in a new process, with grilly, xp and np imported. None unsets a variable."""
    environment = {
        name: str(value) for name, value in (os.environ | variables).items() if value is not None
    }
    program = "import numpy as np, grilly, grilly.array as xp\n" + textwrap.dedent(code)
    done = subprocess.run(
        [sys.executable, "-c", program],
        env=environment,
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert (done.returncode == 0) == succeeds, done.stdout + done.stderr
    messages = done.stderr.split("grilly: validation:")[1:]
    assert_no_validation_messages(messages, oversized=oversized)
    return done


class Runs:
    """Counts how often a jitted function's Python runs, in a way that replays do not repeat."""

    __grilly_replayed__ = ("_count",)

    def __init__(self):
        self._count = 0

    def note(self):
        with xp.fused.unrecorded():
            self._add()

    def _add(self):
        self._count += 1

    def __len__(self):
        return self._count


def counted(function):
    """The jitted function, and its `Runs`."""
    runs = Runs()

    def body(*arguments, **named):
        runs.note()
        return function(*arguments, **named)

    return grilly.jit(body), runs


@contextlib.contextmanager
def batches_of(seconds):
    """Gives the block's counts. Its pieces may be as small as one workgroup."""
    context = grilly.default_device()._context
    grilly.synchronize()
    before = _native.limit_batches(context, seconds, 1)
    try:
        with counting() as counts:
            yield counts
            grilly.synchronize()
    finally:
        _native.limit_batches(context, *before)
