"""How a device multiplies the planes of residues.py, and whether that beats its own float64."""

import math
from typing import NamedTuple

from grilly._compiler.shader import WORKGROUP_SIZE
from grilly._ops.product.halves import padded
from grilly._ops.product.matrix_check import trusts_matrices
from grilly._ops.product.product_tuning import planner
from grilly._ops.product.tiling import choose_split, matrix_shape
from grilly._ops.rates import Unit, rate
from grilly._runtime import _dtypes
from grilly._runtime._device import Device

PLANES = 17
RUN_BYTES = 16
_SUBGROUPS = 4

# What the kernels reach of the measured rates (H200, 2048 to 4096 cubed).
_SHARES: dict[Unit, float] = {"float64": 0.75, "float32": 0.62, "int8_matrix": 0.54, "bytes": 0.55}
_LAUNCH_SECONDS = 60e-6
# An operand is read twice and its planes are written. A result's remainders are written and read,
# and it is written and searched for NaN.
_OPERAND_BYTES, _RESULT_BYTES = 16 + PLANES, 16 + 2 * (PLANES - 1)
# Less gains too little on any device to repay measuring its rates and compiling five kernels.
_FEWEST_PRODUCTS, _FEWEST_EMULATED_PRODUCTS = 1 << 27, 1 << 22


class Geometry(NamedTuple):
    tile: int
    slab_depth: int
    # Of int8 cooperative matrices. Without them, float32 arithmetic multiplies the bytes.
    matrix_rows: int = 0
    matrix_columns: int = 0
    matrix_depth: int = 0
    subgroup_size: int = 0

    @property
    def invocations(self) -> int:
        return _SUBGROUPS * self.subgroup_size or WORKGROUP_SIZE

    @property
    def unit(self) -> Unit:
        return "int8_matrix" if self.matrix_depth else "float32"


PORTABLE = Geometry(tile=64, slab_depth=16)


def with_matrices(device: Device) -> Geometry:
    """PORTABLE if the device has no int8 matrices that suit."""
    shape = device.capabilities["int8_matrix"] and matrix_shape(device, _dtypes.float16)
    if not shape:
        return PORTABLE
    limits, shape = device.limits, (*shape[:2], device.limits["int8_matrix_depth"])
    tile, lanes = 8 * min(shape[:2]), limits["subgroup_size"]
    if tile**2 > _SUBGROUPS * lanes * device._traits.sum_registers:
        tile //= 2
    slab_depth = 2 * shape[2]
    fits = 2 * tile * (slab_depth + RUN_BYTES) <= limits["shared_memory_bytes"]
    divides = slab_depth % RUN_BYTES == tile * slab_depth % (RUN_BYTES * _SUBGROUPS * lanes) == 0
    if not (fits and divides and trusts_matrices(device, _dtypes.int8, shape)):
        return PORTABLE
    return Geometry(tile, slab_depth, shape[0], shape[1], shape[2], lanes)


def geometry_of(device: Device) -> Geometry:
    # A software driver's matrices are slow loops, which it leaves out of the probe of their rate.
    return PORTABLE if device.kind == "software" else with_matrices(device)


def _seconds(device: Device, amount: float, unit: Unit) -> float:
    return amount / (_SHARES[unit] * rate(device, unit))


@planner
def residues_gain(device: Device, a_shape: tuple[int, ...], columns: int) -> bool:
    """Whether a float64 product is quicker from residues, by the device's measured rates."""
    *batch_shape, rows, depth = a_shape
    batches = math.prod(batch_shape)
    products = batches * rows * columns * depth
    if products < (
        _FEWEST_PRODUCTS if device.capabilities["float64"] else _FEWEST_EMULATED_PRODUCTS
    ):
        return False
    plain = choose_split("matmul", device, _dtypes.float64, batches, rows, columns, depth).work
    geometry = geometry_of(device)
    rows, columns = padded(rows, geometry.tile), padded(columns, geometry.tile)
    depth = padded(depth, geometry.slab_depth)
    moved = batches * (_OPERAND_BYTES * (rows + columns) * depth + _RESULT_BYTES * rows * columns)
    seconds = _LAUNCH_SECONDS + _seconds(device, moved, "bytes")
    seconds += _seconds(device, PLANES * batches * rows * columns * depth, geometry.unit)
    return seconds < _seconds(device, *plain)
