"""How fast a device computes and moves memory, as measured by short probes."""

import contextlib
import functools
import struct
from collections.abc import Callable, Sequence
from typing import Literal, get_args

from grilly import _native
from grilly._compiler import cache
from grilly._compiler.shader import WORKGROUP_SIZE, shader
from grilly._runtime import _dtypes
from grilly._runtime._device import Device
from grilly._runtime._statistics import uncounted

# Bytes read or written, or multiply-adds: plain ones, or those of cooperative matrices.
Unit = Literal["bytes", "float32", "float64", "float16_matrix", "int8_matrix"]

# A run takes this many round trips to the device, within these bounds. A round trip is long while
# another program has the device, or another thread has the GIL.
_ROUND_TRIPS = 4
_SHORTEST_SECONDS, _LONGEST_SECONDS = 0.004, 0.05
_RUNS = 4
_MOST_GROWTH = 16
# Ends the search on a driver that runs nothing. An H200 needs about a million.
_MOST_WORKGROUPS = 1 << 24
_STEPS, _CHAINS = 128, 16
_MATRIX_STEPS, _MATRIX_CHAINS = 128, 4
# More than any GPU's cache holds, where the device has memory to spare.
_MOST_COPIED_BYTES = 256 << 20
_COPIED_BYTES_IN_SOFTWARE = 16 << 20
_RUNS_COPIED = 4
_STORED = struct.Struct("<d")


def _repeats_per_second(time: Callable[[int], float]) -> float:
    """The best of a few runs, since the host and the device may have other things to do."""
    time(1)  # compiles the kernel
    wanted_seconds = min(max(_ROUND_TRIPS * time(1), _SHORTEST_SECONDS), _LONGEST_SECONDS)
    count, best, runs = 1, 0.0, 0
    while runs < _RUNS:
        seconds = max(time(count), 1e-9)
        if seconds < wanted_seconds and count < _MOST_WORKGROUPS:
            growth = min(1.25 * wanted_seconds / seconds, _MOST_GROWTH)
            count, runs = min(int(count * growth) + 1, _MOST_WORKGROUPS), 0
        else:
            best, runs = max(best, count / seconds), runs + 1
    return best


def _arithmetic_probe(device: Device, unit: Unit) -> tuple[_native.Kernel, int]:
    """The kernel, and the multiply-adds of one of its workgroups."""
    if unit in ("float32", "float64"):
        dtype = _dtypes.as_dtype(unit)
        kernel = shader("common/probe_rate.comp", T=dtype, STEPS=_STEPS, CHAINS=_CHAINS)
        return kernel, WORKGROUP_SIZE * _STEPS * _CHAINS
    in_int8, limits = unit == "int8_matrix", device.limits
    if not device.capabilities["int8_matrix" if in_int8 else "cooperative_matrix"]:
        raise ValueError(f"{device.name} has no rate of {unit}, since it has no such matrices")
    rows, columns = limits["matrix_rows"], limits["matrix_columns"]
    depth = limits["int8_matrix_depth" if in_int8 else "matrix_depth"]
    kernel = shader(
        "matmul/probe_rate.comp",
        IN_INT8=int(in_int8),
        ROWS=rows,
        COLUMNS=columns,
        DEPTH=depth,
        STEPS=_MATRIX_STEPS,
        CHAINS=_MATRIX_CHAINS,
    )
    subgroups = WORKGROUP_SIZE // limits["subgroup_size"]
    return kernel, subgroups * _MATRIX_STEPS * _MATRIX_CHAINS * rows * columns * depth


def _memory_probe(device: Device) -> tuple[_native.Kernel, int, int]:
    """The kernel, the bytes that one of its workgroups moves, and those of its memory.

    The driver's own copies would not do: an H200's run at a fifth of a kernel's speed.
    """
    most = _COPIED_BYTES_IN_SOFTWARE if device.kind == "software" else _MOST_COPIED_BYTES
    each = 2 * WORKGROUP_SIZE * _RUNS_COPIED * 16
    blocks = min(most, device.limits["memory_bytes"] // 16, device.limits["buffer_bytes"]) // each
    return shader("common/probe_memory.comp", RUNS=_RUNS_COPIED, BLOCKS=blocks), each, blocks * each


def _probe(device: Device, unit: Unit) -> float:
    if unit == "bytes":
        kernel, each, size_bytes = _memory_probe(device)
    else:
        (kernel, each), size_bytes = _arithmetic_probe(device, unit), 4
    launch = functools.partial(_native.time_launch, device._context, kernel, size_bytes)
    return each * _repeats_per_second(launch)


def _entry(device: Device, unit: Unit) -> str:
    """The capabilities are in the key, since float64 is emulated without that one."""
    assert device._adapter is not None
    identity = device.name, device._adapter.cache_identity, repr(dict(device.capabilities))
    return f"{cache.key_of('rate', unit, *identity)}.pipeline"


def _recall(device: Device, unit: Unit) -> float | None:
    known = _native.measured_rate(device._context, unit)
    if known is None and (stored := cache.read(_entry(device, unit))):
        (known,) = _STORED.unpack(stored)
        _native.set_rate(device._context, unit, known)
    return known


def rate(device: Device, unit: Unit) -> float:
    """The most of that unit that a Vulkan device does in a second. Kernels reach a part of it.

    The first call for a device and driver waits for the device, and probes it for about 30 ms. The
    answer is then kept in the disk cache.
    """
    if (known := _recall(device, unit)) is not None:
        return known
    with _native.Exclusive(), uncounted():
        try:
            measured = _probe(device, unit)
        finally:
            _native.free_probe_memory(device._context)
    _native.set_rate(device._context, unit, measured)
    cache.write(_entry(device, unit), _STORED.pack(measured))
    return measured


def find_rates(device: Device, units: Sequence[Unit]) -> None:
    """Tells the device's stream these rates, and any others that are in the cache."""
    for unit in get_args(Unit):
        _recall(device, unit)
    for unit in units:
        # On a full device the low rate that the stream assumes will do.
        with contextlib.suppress(MemoryError):
            rate(device, unit)
