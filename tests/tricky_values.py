"""Inputs that are hard to order."""

import numpy as np

import grilly.array as xp
from support import sample


def _special_floats(dtype):
    limits = xp.finfo(dtype)
    unsigned = np.dtype(f"u{dtype.itemsize}")
    infinity = np.array(np.inf, dtype).view(unsigned).item()
    quiet_nan = np.array(np.nan, dtype).view(unsigned).item()
    normal = np.array([limits.smallest_normal, limits.max], dtype).view(unsigned)
    bits = np.array([0, 1, 2, *normal, infinity, quiet_nan, quiet_nan + 5], unsigned)
    return np.concatenate([bits, bits | 1 << 8 * dtype.itemsize - 1]).view(dtype)


def with_ties(shape, dtype, seed=0):
    """Seeded values with many repeats, the dtype's extremes, subnormals, zeros and NaNs."""
    generator, dtype = np.random.default_rng(seed), np.dtype(dtype)
    if dtype.kind == "b":
        return sample(shape, dtype, seed)
    if dtype.kind == "c":
        values = np.empty(shape, dtype)
        values.real = with_ties(shape, values.real.dtype, seed)
        values.imag = with_ties(shape, values.real.dtype, seed + 100)
        return values
    if dtype.kind in "iu":
        special = np.array([np.iinfo(dtype).min, 0, 1, np.iinfo(dtype).max], dtype)
    else:
        special = _special_floats(dtype)
    values = np.array(sample(shape, dtype, seed))
    chosen = generator.random(shape) < 0.4
    values[chosen] = generator.choice(np.concatenate([special, sample(9, dtype)]), chosen.sum())
    return values


def comparable(x):
    """NumPy does not order bfloat16's NaNs."""
    return x.astype("float32") if x.dtype.name == "bfloat16" else x
