"""Tells the stream the work of a kernel that does much with each byte, so that it can cut a long
launch into pieces. The work of any other kernel is estimated from its arrays.
"""

from typing import Any, NamedTuple

from grilly import _native
from grilly._compiler.shader import WORKGROUP_SIZE, shader
from grilly._ops.rates import Unit
from grilly._runtime._dtypes import DType, kind_of, needs_float64

# A cautious guess at the work of a term whose operands are loaded for it alone.
UNTILED_WORK = 32


class Work(NamedTuple):
    """That of a whole launch."""

    multiply_adds: float
    unit: Unit


def work_in(dtype: DType, multiply_adds: float) -> Work:
    """So many of that dtype, without cooperative matrices."""
    kind = kind_of(dtype)
    if kind in "fc":
        real_ones = multiply_adds * (4 if kind == "c" else 1)
        return Work(real_ones, "float64" if needs_float64(dtype) else "float32")
    # Many GPUs multiply integers at a quarter of the rate, and in halves of 32 bits.
    return Work(multiply_adds * (16 if dtype.itemsize == 8 else 4), "float32")


def long_shader(
    path: str, work: Work, workgroup_size: int = WORKGROUP_SIZE, **choices: Any
) -> _native.Kernel:
    """`shader`, for a launch of that work."""
    return _native.with_work(shader(path, workgroup_size, **choices), *work)
