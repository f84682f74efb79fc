"""Reports work that NumPy does on the host because Grilly has no kernel for it."""

from collections import Counter

from grilly import _native
from grilly._runtime._device import Device
from grilly._runtime._statistics import counted
from grilly._runtime._warnings import FallbackWarning, warn

# How often each operation has fallen back in this process.
calls: Counter[str] = Counter()
# The calls that have run on the host because their device lacks float64.
without_float64: set[str] = set()
_SYNTAX = {"get_item": "indexing", "set_item": "assignment"}


def note_fallback(name: str, device: Device) -> None:
    """Counts one call, warns at an operation's first, and raises in strict mode."""
    if device.kind != "host":
        reason = f"{name}: Grilly cannot run this on {device}"
        if _native.options.strict:
            raise RuntimeError(f"{reason}, and GRILLY_STRICT forbids running on the host")
        if name not in calls:
            warn(f"{reason}, so NumPy runs it on the host", FallbackWarning)
        calls[name] += 1
        counted["fallbacks"] += 1
    counted["host_ops"] += 1


def report_float64(step: str, device: Device, called: _native.Function | None) -> None:
    """For a step that needs float64, which the native layer counts. `called` is the user's call."""
    name = getattr(called, "__qualname__", step).removeprefix("ndarray.").strip("_")
    name = step if name == "array_ufunc" else _SYNTAX.get(name, name)
    reason = f"{name}: {device} ({device.name}) has no float64"
    if _native.options.strict:
        raise RuntimeError(f"{reason}, and GRILLY_STRICT forbids running on the host")
    if name not in without_float64:
        warn(f"{reason}, so this runs on the host; float32 stays on the device", FallbackWarning)
        without_float64.add(name)
