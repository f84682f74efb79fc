"""What a device's arithmetic does beyond Vulkan's promises. No feature bit tells of it."""

import functools
from collections.abc import Callable

import numpy as np

from grilly import _native
from grilly._compiler import cache
from grilly._runtime import _dtypes
from grilly._runtime._device import Device
from grilly._runtime._dtypes import DType
from grilly._runtime._statistics import uncounted

_Shader = Callable[..., _native.Kernel]


def follows_ieee(device: Device) -> bool:
    return device._traits.follows_ieee


def probe_fma(device: Device, dtype: DType, shader: _Shader) -> bool:
    """Whether `fma` rounds once, which on lavapipe 22.3 it does not. Waits for the device."""
    with uncounted():
        fused = _native.empty(device._context, (), _dtypes.uint32)
        epsilon = float(np.finfo(dtype).eps)
        shader("common/probe_fma.comp", T=dtype).launch(1, fused=fused, epsilon=epsilon)
        return bool(_native.read_host(fused))


@functools.cache
def fuses_fma(device: Device, dtype: DType, shader: _Shader) -> bool:
    """The probe holds a first run up, so it runs once for each driver that is not known."""
    assert device._adapter is not None
    if dtype == _dtypes.float64 and not device._has_float64:
        return True
    if follows_ieee(device):
        return True
    entry = f"{cache.key_of('fma', dtype.name, device._adapter.cache_identity)}.pipeline"
    known = cache.read(entry)
    if known is None:
        known = bytes([probe_fma(device, dtype, shader)])
        cache.write(entry, known)
    return known == b"\1"


def definitions(device: Device, shader: _Shader) -> str:
    """The macros that shaders/math/ asks about."""
    facts = {
        "FUSED_FMA32": fuses_fma(device, _dtypes.float32, shader),
        "FUSED_FMA64": fuses_fma(device, _dtypes.float64, shader),
        "IEEE_FLOAT64": not device._has_float64 or follows_ieee(device),
    }
    return "".join(f"#define HAS_{name} {int(holds)}\n" for name, holds in facts.items())
