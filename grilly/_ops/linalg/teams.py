"""Launches the kernels that give each small job a team and a tile; see linalg/team.glsl."""

import functools
import math
from typing import Any

from grilly._compiler.shader import WORKGROUP_SIZE, shader
from grilly._native import Array, Kernel, with_work
from grilly._ops.pieces import work_in
from grilly._runtime._counts import ceiling_divide, next_power_of_two
from grilly._runtime._device import Device
from grilly._runtime._dtypes import DType

_MOST_SHARED_BYTES = 32768
_MOST_INVOCATIONS = 512
_ELEMENTS_PER_LANE = 8
_MOST_LANES_ACROSS = 16


@functools.cache
def _capacity(device: Device, dtype: DType) -> int:
    return min(device.limits["shared_memory_bytes"], _MOST_SHARED_BYTES) // dtype.itemsize


def _pitch(columns: int) -> int:
    # An odd pitch spreads a column over all banks.
    return columns | 1


def tile_fits(x: Array, rows: int, columns: int) -> bool:
    """Whether a tile can hold so many elements of the dtype of `x`, on its device."""
    return rows * _pitch(columns) <= _capacity(x.device, x.dtype)


def workgroup_size(device: Device, wanted: int) -> int:
    """Up to `wanted` if the device is roomy, else the size that every device allows."""
    limits, wanted = device.limits, min(wanted, device._traits.roomy_invocations)
    roomy = limits["shared_memory_bytes"] >= _MOST_SHARED_BYTES
    return wanted if roomy and limits["workgroup_invocations"] >= wanted else WORKGROUP_SIZE


def most_lanes(device: Device) -> int:
    return workgroup_size(device, _MOST_INVOCATIONS)


@functools.lru_cache(maxsize=1024)
def _plan(
    path: str, device: Device, dtype: DType, rows: int, columns: int, least: int, **choices: int
) -> tuple[Kernel, int, dict[str, int]]:
    invocations = most_lanes(device)
    capacity = _capacity(device, dtype)
    elements = rows * _pitch(columns)
    fewest = max(ceiling_divide(invocations, capacity // elements), least)
    lanes = min(next_power_of_two(max(elements // _ELEMENTS_PER_LANE, fewest)), invocations)
    across = min(next_power_of_two(columns), _MOST_LANES_ACROSS, lanes)
    layout = {
        "lane_bits": lanes.bit_length() - 1,
        "across_bits": across.bit_length() - 1,
        "pitch": _pitch(columns),
        "tile_elements": elements,
    }
    kernel = shader(path, invocations, T=dtype, TILE_CAPACITY=capacity, **choices)
    return kernel, invocations // lanes, layout


def launch_teams(
    path: str,
    jobs: int,
    tile_shape: tuple[int, int],
    stacks: dict[str, Array],
    choices: dict[str, int] | None = None,
    least_lanes: int = 1,
    **arguments: Any,
) -> None:
    """Runs `jobs` teams. Each of `stacks` is passed with its strides, as `<name>_strides`."""
    for name, stack in stacks.items():
        arguments[name] = stack if stack.size else None
        arguments[f"{name}_strides"] = stack._strides
    kernel, teams, layout = _plan(
        path, stack.device, stack.dtype, *tile_shape, least_lanes, **(choices or {})
    )
    work = work_in(stack.dtype, jobs * math.prod(tile_shape) * min(tile_shape))
    with_work(kernel, *work).launch(ceiling_divide(jobs, teams), jobs=jobs, **layout, **arguments)
