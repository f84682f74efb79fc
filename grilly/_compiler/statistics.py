"""What a driver's compiler says of a kernel, where it says anything."""

import contextlib
import functools
import json
from collections.abc import Mapping
from typing import Any

from grilly import _native
from grilly._compiler import cache, sources
from grilly._compiler.compiler import compile_spirv
from grilly._compiler.shader import Specialised
from grilly._runtime._device import Device
from grilly._runtime._drivers import count_spills
from grilly._runtime._statistics import uncounted

# Of a parameter with narrow indices. Any other takes eight.
_BYTES = {"Divisor": 12, "Index": 4, "int": 4, "uint": 4, "float": 4}


def pipeline_statistics(
    device: Device, name: str, source: str, constants: Mapping[int, int]
) -> dict[str, float]:
    """Waits for the compilers, once for each kernel and driver. The names are the driver's own."""
    assert device._adapter is not None
    spirv, driver = compile_spirv(device, name, source), device._adapter.cache_identity
    entry = f"{cache.key_of('statistics', driver, spirv.hex(), repr(constants))}.pipeline"
    known = cache.read(entry)
    if known is None:
        measured = _native.measure_pipeline(device._context, spirv, dict(constants))
        known = json.dumps(measured).encode()
        cache.write(entry, known)
    statistics: dict[str, float] = json.loads(known)
    return statistics


def reports_spills(device: Device) -> bool:
    assert device._adapter is not None
    return device._traits.may_spill and device._adapter.reports_pipeline_statistics


@functools.lru_cache(maxsize=None, typed=True)
def spills(device: Device, path: str, workgroup_size: int, **choices: Any) -> int:
    """The registers that this `shader` would keep in memory. Zero if the driver is not asked."""
    if not reports_spills(device):
        return 0
    kernel = Specialised(path, sources.read(path), workgroup_size, choices)
    size_bytes = sum(_BYTES.get(type_, 8) * max(count, 1) for _, type_, count in kernel.fields)
    # Less the number of the first workgroup, and some room for padding.
    in_block = size_bytes > device.limits["push_constant_bytes"] - 16
    # A full device may have no room for the code. A launch makes room, so the tile is let through.
    with uncounted(), contextlib.suppress(MemoryError):
        source = kernel.source(device, False, in_block, None)
        return count_spills(pipeline_statistics(device, path, source, kernel.constants))
    return 0
