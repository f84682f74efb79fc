"""The setting that makes float32 the default dtype in place of NumPy's float64."""

from numpy.typing import DTypeLike

from grilly import _native
from grilly._runtime import _dtypes
from grilly._runtime._dtypes import DType
from grilly._runtime._recording import declare_setting
from grilly._runtime._settings import settings

_native.options.double_by_default = settings.default_dtype == "float64"


def get_default_dtype() -> DType:
    """float64, unless `set_default_dtype` or `GRILLY_DEFAULT_DTYPE` has chosen float32."""
    return _dtypes.default_float()


declare_setting("the default dtype of arrays", get_default_dtype)


def set_default_dtype(dtype: DTypeLike) -> None:
    """Chooses float64 or float32 for what NumPy makes float64 unasked, on every device and thread.

    That covers `zeros(3)`, Python's floats, `int / int` and random samples, and with float32 the
    complex default is complex64. Data that is float64 already, or is asked to be, stays so.
    `grilly_nn` has a default of its own.

    >>> set_default_dtype("float32")
    >>> xp.linspace(0, 1, 3).dtype.name, xp.zeros(3, xp.float64).dtype.name
    ('float32', 'float64')
    >>> set_default_dtype("float64")
    """
    chosen = _dtypes.as_dtype(dtype)
    if chosen not in (_dtypes.float32, _dtypes.float64):
        raise ValueError(f"set_default_dtype: takes float32 or float64, not {chosen}")
    _native.options.double_by_default = chosen == _dtypes.float64
    _native.forget_plans()
