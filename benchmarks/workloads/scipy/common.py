"""What the rows for SciPy's functions share."""

import functools
import importlib
from typing import Any

from benchmarks import checks
from benchmarks.workload import Workload

_PACKAGES = {"numpy": "scipy", "cupy": "cupyx.scipy", "grilly.array": "grilly.scipy"}

row = functools.partial(
    Workload, check=checks.close(1e-9), peers=("numpy", "cupy"), waits=True, slow_on_numpy=True
)


@functools.cache
def scipys(xp: Any, subpackage: str) -> Any:
    """Return the subpackage, such as "sparse.linalg", that goes with a namespace."""
    return importlib.import_module(f"{_PACKAGES[xp.__name__]}.{subpackage}")
