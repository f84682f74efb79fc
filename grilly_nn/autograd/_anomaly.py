"""PyTorch's switch for finding where backward first makes a NaN, which Grilly does not do."""

import contextlib
import warnings


def set_detect_anomaly(mode: bool, check_nan: bool = True) -> contextlib.nullcontext[None]:
    """Changes nothing, and warns of that if `mode` is true. Also for a `with` block."""
    if mode:
        warnings.warn("anomalies are not detected; test for NaN in register_hook", stacklevel=2)
    return contextlib.nullcontext()


def detect_anomaly(check_nan: bool = True) -> contextlib.nullcontext[None]:
    """`set_detect_anomaly(True)`."""
    return set_detect_anomaly(True)
