"""Lets the factors from SciPy's `splu`, `spilu` and `factorized` take our arrays."""

from types import BuiltinMethodType
from typing import Any

import scipy.sparse.linalg

from grilly.scipy._on_host import call_scipys, lifted, lowered, run_in_scipy

_SciPys = scipy.sparse.linalg.SuperLU


class SuperLU:
    """Sparse LU factors on the host, with the attributes of SciPy's."""

    __module__ = "grilly.scipy.sparse.linalg"

    def __init__(self, factors: Any) -> None:
        self._factors = factors

    def solve(self, rhs: Any, trans: str = "N") -> Any:
        """Solves on the host, as a fallback."""
        return run_in_scipy("sparse.linalg.SuperLU.solve", self._factors.solve, (rhs, trans), {})

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return call_scipys(getattr, (self._factors, name), {})


lifted.register(_SciPys, SuperLU)
lowered.register(SuperLU, lambda ours: ours._factors)


@lifted.register(BuiltinMethodType)
def _(method: Any) -> Any:
    return SuperLU(method.__self__).solve if isinstance(method.__self__, _SciPys) else method
