"""Finds LAPACK's routines by the dtypes of their arguments."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy.linalg

from grilly.scipy._fallback import on_host
from grilly.scipy.linalg.lapack import _tridiagonal


def _served(name: str, theirs: Any) -> Any:
    name = theirs.typecode + name
    return getattr(_tridiagonal, name, None) or on_host(f"linalg.lapack.{name}", theirs)


def get_lapack_funcs(
    names: str | Sequence[str], arrays: Sequence[Any] = (), dtype: Any = None, **options: Any
) -> Any:
    """The routines for the dtype of `arrays`, which are not read. Only `gtsv` runs on a device."""
    examples = [np.empty(0, x.dtype) for x in arrays]
    found = scipy.linalg.get_lapack_funcs(names, examples, dtype, **options)
    return _served(names, found) if isinstance(names, str) else list(map(_served, names, found))


get_lapack_funcs.__module__ = "grilly.scipy.linalg.lapack"
