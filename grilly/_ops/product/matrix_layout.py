"""Which elements of a square cooperative matrix each invocation holds.

Vulkan leaves that to the driver, so a kernel asks it. A driver may answer otherwise for each
pipeline, so only those are asked that are known not to.
"""

import functools
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from grilly import _native
from grilly._compiler.shader import shader
from grilly._runtime import _dtypes
from grilly._runtime._device import Device
from grilly._runtime._dtypes import DType
from grilly._runtime._recording import unrecorded
from grilly._runtime._statistics import uncounted


class MatrixLayout(NamedTuple):
    """An invocation holds the same rows and columns of float32 sums as of a left operand."""

    # What each bit of the invocation's number adds to the place, in C order, of its first element.
    lane_steps: tuple[int, ...]
    # From that element to the invocation's other rows and columns.
    row_steps: tuple[int, ...]
    column_steps: tuple[int, ...]
    # The index in the matrix of each of those, row by row.
    sum_elements: tuple[int, ...]
    left_elements: tuple[int, ...]

    def macros(self) -> dict[str, Any]:
        lists = {name.upper(): ", ".join(map(str, it)) for name, it in self._asdict().items()}
        return lists | {"ROWS_HELD": len(self.row_steps), "COLUMNS_HELD": len(self.column_steps)}


def describe(places: NDArray[Any], side: int) -> MatrixLayout | None:
    """The layout that shaders/matmul/probe_layout.comp reports, if it has that form."""
    lanes = places.shape[1]
    bits = np.arange(lanes.bit_length() - 1)
    lane_steps = places[0, 1 << bits, 0]
    firsts = (np.arange(lanes)[:, None] >> bits & 1) @ lane_steps
    held = np.sort(places[0, 0])
    steps = sorted([*lane_steps, *(held[1 << bit] for bit in range(len(held).bit_length() - 1))])
    # Each bit of a place comes either from the invocation's number or from the element's.
    if (
        steps != [1 << bit for bit in range(len(steps))]
        or (held & lane_steps.sum()).any()
        or not all(np.array_equal(np.sort(kind, axis=None), range(side**2)) for kind in places)
        or not np.array_equal(places, places[:, :1] + firsts[:, None])
    ):
        return None
    lists = lane_steps, np.unique(held // side), np.unique(held % side), *np.argsort(places[:, 0])
    return MatrixLayout(*(tuple(numbers.tolist()) for numbers in lists))


@functools.cache
def matrix_layout(device: Device, dtype: DType, side: int) -> MatrixLayout | None:
    lanes = device.limits["subgroup_size"]
    if lanes > side**2 or not device._traits.keeps_matrix_layout:
        return None
    with uncounted(), unrecorded():
        places = _native.full(device._context, (2, lanes, side**2 // lanes), _dtypes.int32, 0)
        probe = shader("matmul/probe_layout.comp", lanes, T=dtype, SIDE=side, SUBGROUP_SIZE=lanes)
        probe.launch(1, places=places)
        return describe(_native.read_host(places), side)
