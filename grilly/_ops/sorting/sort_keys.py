"""Tells shaders/sort/key.glsl how a dtype's bits are ordered."""

import functools
from typing import Any, NamedTuple

import numpy as np

from grilly._runtime._dtypes import DType, kind_of, real_dtype


class Keys(NamedTuple):
    choices: dict[str, Any]
    arguments: dict[str, int]


@functools.cache
def keys_of(dtype: DType, descending: bool = False) -> Keys:
    """For a complex dtype, these are the keys of its parts."""
    real = real_dtype(dtype)
    unsigned = np.dtype(f"uint{8 * real.itemsize}")
    floating = kind_of(real) == "f"
    all_bits = np.iinfo(unsigned).max
    sign_flip = all_bits // 2 + 1 if real.kind == "i" else 0
    return Keys(
        {"KEY": unsigned, "FLOATING": int(floating)},
        {
            "infinity": np.array(np.inf, real).view(unsigned).item() if floating else 0,
            "flip": sign_flip ^ all_bits if descending else sign_flip,
        },
    )
