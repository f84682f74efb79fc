"""Runs a program's steps in NumPy or in Grilly, and keeps what they see."""

import contextlib
import functools
import random

import numpy as np
import pytest

import grilly
import grilly.array as xp
from grilly import _native
from grilly._runtime import _device
from support import device_with_limit, running_in, sample

SMALL_DEVICE_BYTES = 2**20
# Users' values, which the tests' own settings replace.
KERNELS_ON_TRIAL = 48


def draw_data(shape, dtype, seed, rounds):
    """Integers of any size. Floats are small and whole, unless their arithmetic is to round."""
    values = np.array(sample(shape, dtype, seed), order="C")
    if values.dtype.kind in "iu" or rounds:
        return values
    return np.asarray(np.round(values * 2) + 0, dtype)


class InNumPy:
    """The methods in `CALLS` are what a program may call besides `xp` and `np`."""

    CALLS = ("data", "places", "see", "apart", "jit", "evaluate", "synchronize", "evict")
    xp = np

    def __init__(self, rounds=False):
        self.rounds, self.seen = rounds, []
        calls = {name: getattr(self, name) for name in (*self.CALLS, "out_of_bounds")}
        self.variables = {"xp": self.xp, "np": np, **calls}

    def run(self, step):
        with np.errstate(all="ignore"):
            exec(step, self.variables)

    def data(self, shape, dtype, seed):
        return draw_data(shape, dtype, seed, self.rounds)

    def places(self, shape, extent, seed):
        return np.random.default_rng(seed).integers(-extent, extent, shape)

    def see(self, x):
        self.seen.append(np.array(x))

    def apart(self, x):
        """NumPy has trouble with some overlaps of a write's source and its target."""
        return x.copy() if isinstance(x, np.ndarray) else x

    def jit(self, function):
        return function

    def out_of_bounds(self):
        return pytest.raises(IndexError)

    def evaluate(self, *arrays):
        pass

    synchronize = evict = evaluate


def in_grilly(way, rounds):
    """Closures, as `jit` would watch an object's attributes."""
    seen = []

    def uploading(draw):
        def upload(*arguments):
            with xp.fused.unrecorded():
                values = draw(*arguments)
            return xp.asarray(values, copy=True)

        return upload

    @contextlib.contextmanager
    def out_of_bounds():
        with pytest.raises(IndexError):
            yield
            grilly.synchronize()

    def evict():
        if way == "evicting":
            with contextlib.suppress(MemoryError):
                grilly.evaluate(xp.ones(SMALL_DEVICE_BYTES - 2**12, "uint8"))

    return seen, {
        "xp": xp,
        "np": np,
        "data": uploading(functools.partial(draw_data, rounds=rounds)),
        "places": uploading(InNumPy().places),
        "see": lambda x: seen.append(np.array(xp.asnumpy(x))),
        "apart": lambda x: x,
        # Without fusion a mask's selection needs a wait, which a recording cannot make.
        "jit": (lambda function: function) if way in ("cut", "unfused") else grilly.jit,
        "evaluate": grilly.evaluate,
        "synchronize": grilly.synchronize,
        "evict": evict,
        "out_of_bounds": out_of_bounds,
    }


@functools.cache
def small_device():
    return device_with_limit(SMALL_DEVICE_BYTES)


@contextlib.contextmanager
def set_up(way):
    """Besides the modes of `running_in`:

    cut: fused, with launches at random steps, and without `jit`
    novel: as if the program had compiled too many kernels that it never used again
    evicting: fused, on a device of one megabyte, which is emptied at random steps
    """
    options = _native.options
    before = options.kernels_on_trial
    with running_in(way if way in ("cpu", "unfused", "relaxed") else "fused"):
        options.kernels_on_trial = {"relaxed": KERNELS_ON_TRIAL, "novel": 1}.get(way, 0)
        if way == "evicting":
            grilly.set_default_device(small_device())
            _device.opened.append(small_device())
        try:
            yield
        finally:
            if way == "evicting":
                _device.opened.remove(small_device())
            options.kernels_on_trial = before


def seen_in_numpy(steps):
    numpy = InNumPy()
    for step in steps:
        numpy.run(step)
    return numpy.seen


def seen_in_grilly(steps, way, rounds=False):
    coin, interruption = random.Random(0), {"cut": "synchronize", "evicting": "evict"}.get(way)
    with set_up(way), np.errstate(all="ignore"):
        seen, variables = in_grilly(way, rounds)
        try:
            for step in steps:
                exec(step, variables)
                if interruption and coin.random() < 0.5:
                    variables[interruption]()
        finally:
            variables.clear()
            grilly.synchronize()
    return seen
