"""Tries a device's cooperative matrices on a small product before any work is given to them."""

import functools

import numpy as np

from grilly import _native
from grilly._compiler import cache
from grilly._compiler.shader import shader
from grilly._runtime import _dtypes
from grilly._runtime._device import Device
from grilly._runtime._dtypes import DType
from grilly._runtime._recording import unrecorded
from grilly._runtime._statistics import uncounted

# Of the smallest cooperative tilings.
FEWEST_SUBGROUPS = 4
# A row of an operand is then whole pieces of 16 bytes.
_SHORTEST_SIDE = 16


def probe_product(device: Device, dtype: DType, shape: tuple[int, ...]) -> bool:
    """Whether shaders/matmul/probe_product.comp gives NumPy's result. Waits for the device."""
    rows, columns, depth = shape
    side, is_integer = max(*shape, _SHORTEST_SIDE), dtype.kind == "i"
    # Any order of summing is exact with these, but no sum in 16 bits is.
    scrambled = np.arange(2 * side * side, dtype=np.int64) ** 2 * 40503 >> 7
    a, b = operands = (scrambled % 251 - 125).reshape(2, side, side)
    expected = a[:rows, :depth] @ b[:depth, :columns] + a.T[:rows, :depth] @ b.T[:depth, :columns]
    probe = shader(
        "matmul/probe_product.comp",
        FEWEST_SUBGROUPS * device.limits["subgroup_size"],
        T=dtype,
        SIDE=side,
        ROWS=rows,
        COLUMNS=columns,
        DEPTH=depth,
        SUBGROUPS=FEWEST_SUBGROUPS,
    )
    sum_dtype = _dtypes.int32 if is_integer else _dtypes.float32
    with uncounted(), unrecorded():
        sums = _native.empty(device._context, (FEWEST_SUBGROUPS, rows, columns), sum_dtype)
        words = operands.astype(dtype).view(np.uint32)
        probe.launch(1, operands=_native.adopt_host(device._context, words), sums=sums)
        return bool((_native.read_host(sums) == expected).all())


@functools.cache
def trusts_matrices(device: Device, dtype: DType, shape: tuple[int, ...]) -> bool:
    """For operands of float16, bfloat16 or int8, and the matrices' rows, columns and depth.

    The probe holds a first run up, so a success is remembered for the driver.
    """
    assert device._adapter is not None
    key = cache.key_of("matrices", dtype.name, repr(shape), device._adapter.cache_identity)
    if cache.read(f"{key}.pipeline") is None:
        if not probe_product(device, dtype, shape):
            return False
        cache.write(f"{key}.pipeline", b"trusted")
    return True
