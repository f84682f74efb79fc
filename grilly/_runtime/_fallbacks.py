"""Reports work that NumPy does on the host because Grilly has no kernel for it."""

from collections import Counter

from grilly import _native
from grilly._runtime._device import Device
from grilly._runtime._statistics import counted
from grilly._runtime._warnings import FallbackWarning, warn

# How often each operation has fallen back in this process.
calls: Counter[str] = Counter()


def note_fallback(name: str, device: Device) -> None:
    """Counts one call, warns at an operation's first, and raises in strict mode."""
    if device.kind != "host":
        reason = f"{name}: Grilly cannot run this on {device}"
        if _native.options.strict:
            raise RuntimeError(f"{reason}, and GRILLY_STRICT forbids running on the host")
        if name not in calls:
            library = "SciPy" if name.startswith("scipy.") else "NumPy"
            warn(f"{reason}, so {library} runs it on the host", FallbackWarning)
        calls[name] += 1
        counted["fallbacks"] += 1
    counted["host_ops"] += 1
