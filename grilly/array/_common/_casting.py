"""What NumPy signals when an assignment or an unsafe cast loses part of a value."""

from typing import Any

import numpy as np
from numpy.exceptions import ComplexWarning

from grilly import _native
from grilly._native import Array
from grilly._runtime import _views
from grilly._runtime._dtypes import DType, kind_of
from grilly._runtime._warnings import warn
from grilly.array._common._conversion import cast
from grilly.array._common._trapping import trapped


def kept_part(x: Array, dtype: DType) -> Array:
    """`x`, or with a warning its real part, if `dtype` holds no more."""
    if x.dtype.kind != "c" or kind_of(dtype) in "bc":
        return x
    warn(f"casting {x.dtype} to {dtype} discards the imaginary parts", ComplexWarning)
    return _views.complex_part(x, imaginary=False)


def assigned(value: Any, dtype: DType) -> Any:
    """What a program's assignment of `value` writes to an array of `dtype`."""
    if type(value) is not Array or value.dtype == dtype:
        return value
    value = kept_part(value, dtype)
    if _native.traps_errors():
        return trapped("astype", cast, np.astype, (value, dtype), {})
    return value
