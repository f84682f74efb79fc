"""Gives the native layer the Python functions that it calls."""

from grilly import _native
from grilly._compiler.shader import WORKGROUP_SIZE, shader
from grilly._ops.elementwise.on_host import run_loop
from grilly._ops.elementwise.operations import OPERATIONS
from grilly._ops.rates import find_rates
from grilly._runtime import _late_errors
from grilly._runtime._device import Device
from grilly._runtime._recording import refuse_read
from grilly._runtime._warnings import PACKAGE_FOLDERS, warn
from grilly.array._common import _trapping
from grilly.array._common._casting import assigned
from grilly.array._common._conversion import asarray
from grilly.array._common._signalling import signal_errors
from grilly.array._indexing import _advanced_indexing
from grilly.array._ndarray import _operators
from grilly.array._ufuncs._counterparts import BY_NUMPY

_LARGE_WORKGROUP = 1024
_reported_export_traffic = False


def _small_writes_kernel(device: Device, item_bytes: int) -> _native.Kernel:
    is_roomy = device.limits["workgroup_invocations"] >= _LARGE_WORKGROUP
    workgroup_size = _LARGE_WORKGROUP if is_roomy else WORKGROUP_SIZE
    item = "uint" if item_bytes == 4 else "uint64_t"
    return shader("elementwise/small_writes.comp", workgroup_size, ITEM=item, ITEM_BYTES=item_bytes)


def _report_export_traffic(size_bytes: int) -> None:
    global _reported_export_traffic
    if not _reported_export_traffic:
        _reported_export_traffic = True
        warn(
            f"an array of {size_bytes:,} bytes is transferred for every operation, because a"
            " NumPy array or a DLPack capsule shares its memory. Drop that, or take a copy with"
            " x.copy() or xp.asnumpy(x)",
            RuntimeWarning,
        )


def install() -> None:
    _native.set_hooks(
        asarray=asarray,
        advanced_getitem=_advanced_indexing.get_item,
        advanced_setitem=_advanced_indexing.set_item,
        run_on_host=run_loop,
        report_export_traffic=_report_export_traffic,
        refuse_read=refuse_read,
        package_folders=PACKAGE_FOLDERS,
        late_error=_late_errors.late_error,
        error_state=_trapping.ERROR_STATE,
        noting_error_state=_trapping.noting_state(),
        asks_for_traps=_trapping.asks_for_traps,
        trap_operator=_trapping.trap_operator,
        signal_errors=signal_errors,
        other_operator=_operators.other_operator,
        assigned=assigned,
        device_type=Device,
        elementwise_kernel=shader("elementwise/elementwise.comp"),
        small_writes_kernel=_small_writes_kernel,
        find_rates=find_rates,
        operations=OPERATIONS,
        ufuncs=BY_NUMPY,
    )
