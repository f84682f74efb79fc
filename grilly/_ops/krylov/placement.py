"""Whether a whole solve belongs on the host."""

from grilly import _native
from grilly._runtime._device import Device
from grilly._runtime._statistics import counted

# Up to these, an iteration of SciPy's takes about as long as launching one.
_MOST_UNKNOWNS = 4096
_MOST_PRODUCT_STEPS = 65_536


def solves_on_host(device: Device, extent: int, product_steps: int) -> bool:
    """For vectors of that extent. If so, this counts as one operation there."""
    is_small = extent <= _MOST_UNKNOWNS and product_steps <= _MOST_PRODUCT_STEPS
    on_host = device.kind == "host" or (is_small and not _native.options.strict)
    counted["host_ops"] += on_host
    return on_host
