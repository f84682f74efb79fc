"""The `output` argument: None, a dtype, or an array of ours or NumPy's that is to be written.

A function asks `output_dtype` first, computes a new array, and hands that to `deliver`. So `output`
may be the input.
"""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np

from grilly import _native
from grilly._native import Array
from grilly._runtime._dtypes import DType, as_dtype
from grilly._runtime._warnings import warn


def is_array(output: Any) -> bool:
    return type(output) is Array or isinstance(output, np.ndarray)


def output_dtype(
    output: Any, input: Array, shape: Sequence[int] | None = None, *, is_complex: bool = False
) -> DType:
    """Checks `output` for a result of `shape`, by default the input's, which may be complex."""
    if output is None:
        return as_dtype(np.promote_types(input.dtype, np.complex64) if is_complex else input.dtype)
    if isinstance(output, type | np.dtype):
        dtype = np.dtype(output)
        if is_complex and dtype.kind != "c":
            warn("promoting specified output dtype to complex", UserWarning)
            dtype = np.promote_types(dtype, np.complex64)
    elif isinstance(output, str):
        dtype = np.dtype(output)
        if not issubclass(dtype.type, np.number):
            raise RuntimeError(f"output must have numeric dtype, not {dtype}")
    else:
        given = output if is_array(output) else np.asarray(output)
        dtype, shape = given.dtype, input.shape if shape is None else tuple(shape)
        if given.shape != shape:
            raise RuntimeError(f"output shape not correct: {given.shape} instead of {shape}")
    if is_complex and dtype.kind != "c":
        raise RuntimeError(f"output must have complex dtype, not {dtype}")
    return as_dtype(dtype)


def deliver(result: Array, output: Any) -> Array:
    """`result`, or `output` once it holds that. A NumPy array as `output` waits."""
    if not is_array(output):
        return result
    output[...] = result if type(output) is Array else _native.read_host(result)
    return cast(Array, output)
