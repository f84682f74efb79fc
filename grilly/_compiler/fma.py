"""Whether a device's `fma` rounds once. Lavapipe 22.3 rounds twice, and no feature bit says so."""

import functools
from collections.abc import Callable

import numpy as np

from grilly import _native
from grilly._compiler import cache
from grilly._runtime import _dtypes
from grilly._runtime._device import Device
from grilly._runtime._dtypes import DType
from grilly._runtime._statistics import uncounted

# Every GPU of these drivers has fused instructions in both widths, and the driver uses them. Asking
# would hold a first run up until two kernels had been compiled and had run.
_FUSING_DRIVERS = ("NVIDIA ",)

_Shader = Callable[..., _native.Kernel]


def probe(device: Device, dtype: DType, shader: _Shader) -> bool:
    """Asks the device, and waits for it."""
    with uncounted():
        fused = _native.empty(device._context, (), _dtypes.uint32)
        epsilon = float(np.finfo(dtype).eps)
        shader("common/probe_fma.comp", T=dtype).launch(1, fused=fused, epsilon=epsilon)
        return bool(_native.read_host(fused))


@functools.cache
def is_fused(device: Device, dtype: DType, shader: _Shader) -> bool:
    """The answer of `probe`, which is kept in the disk cache."""
    assert device._adapter is not None
    if dtype == _dtypes.float64 and not device._has_float64:
        return False
    if device.driver.startswith(_FUSING_DRIVERS):
        return True
    entry = f"{cache.key_of('fma', dtype.name, device._adapter.cache_identity)}.pipeline"
    known = cache.read(entry)
    if known is None:
        known = bytes([probe(device, dtype, shader)])
        cache.write(entry, known)
    return known == b"\1"
