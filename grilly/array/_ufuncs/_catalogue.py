"""The elementwise ufuncs, under the standard's names and NumPy's: one for each public row."""

import numpy as np

from grilly._native import Array
from grilly._ops.elementwise.operations import OPERATIONS, ROWS
from grilly.array._common._arguments import ArrayLike
from grilly.array._common._conversion import as_array
from grilly.array._ufuncs._ufunc import ufunc


def _from_table() -> dict[str, ufunc[Array]]:
    """Two names are one object here if they are in NumPy."""
    made: dict[np.ufunc, ufunc[Array]] = {}
    named = {}
    for row in ROWS.values():
        for name in (row.name, *row.aliases) if row.summary else ():
            if (numpy := getattr(np, name)) not in made:
                promotes = ", after broadcasting and promotion" * (numpy.nin == 2)
                doc = f"{row.summary}, element by element{promotes}."
                made[numpy] = ufunc(numpy, OPERATIONS[row.name], doc, row.name)
            named[name] = made[numpy]
    return named


def _divmod(x1: ArrayLike, x2: ArrayLike) -> tuple[Array, Array]:
    """`x1 // x2` and `x1 % x2`, element by element, after broadcasting and promotion."""
    return OPERATIONS["floor_divide"](x1, x2), OPERATIONS["remainder"](x1, x2)


def _frexp(x: ArrayLike) -> tuple[Array, Array]:
    """Significands from 0.5 up to 1 in size, and int32 exponents of two, that make up `x`."""
    x = as_array(x)
    return OPERATIONS["frexp"](x), OPERATIONS["frexp_exponent"](x)


def _modf(x: ArrayLike) -> tuple[Array, Array]:
    """The fractional and the integer parts of `x`, as floats with its sign."""
    x = as_array(x)
    return OPERATIONS["modf"](x), OPERATIONS["modf_integer"](x)


divmod = ufunc(np.divmod, _divmod, _divmod.__doc__)
frexp = ufunc(np.frexp, _frexp, _frexp.__doc__)
modf = ufunc(np.modf, _modf, _modf.__doc__)

_BY_NAME = _from_table()
__all__ = ["divmod", "frexp", "modf"]
__all__ += _BY_NAME


def __getattr__(name: str) -> ufunc[Array]:
    if name not in _BY_NAME:
        raise AttributeError(f"there is no ufunc {name!r}")
    return _BY_NAME[name]
