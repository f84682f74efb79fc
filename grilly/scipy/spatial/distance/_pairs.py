"""Distances between all pairs of rows."""

import inspect
import math
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.spatial.distance

from grilly import _native
from grilly._native import Array
from grilly._ops.distance.pairwise import PARAMETERS, pairwise
from grilly._runtime import _dtypes
from grilly._runtime._dtypes import DType, kind_of
from grilly.array import atleast_2d, concatenate, cov, linalg, var
from grilly.array._common._checked import checked
from grilly.array._common._conversion import as_arrays
from grilly.array._common._function import Operand
from grilly.array._common._out import deliver
from grilly.scipy._function import LeftToSciPy, function

_SPELLINGS = (
    "braycurtis",
    "canberra",
    "chebyshev chebychev cheby cheb ch",
    "cityblock cblock cb c",
    "correlation co",
    "cosine cos",
    "dice",
    "euclidean euclid eu e",
    "hamming matching hamm ha h",
    "jaccard jacc ja j",
    "jensenshannon js",
    "mahalanobis mahal mah",
    "minkowski pnorm mi m",
    "rogerstanimoto",
    "russellrao",
    "seuclidean se s",
    "sokalsneath",
    "sqeuclidean sqeuclid sqe",
    "yule",
)
_FULL_NAMES = {name: names[0] for names in map(str.split, _SPELLINGS) for name in names}


def _name_of_function(metric: Any, options: dict[str, Any]) -> str:
    """For one of SciPy's own, such as `euclidean`, with options that the named metric has too."""
    name, package = getattr(metric, "__name__", ""), sys.modules[__package__]
    modules = (scipy.spatial.distance, package) if _FULL_NAMES.get(name) == name else ()
    if not any(metric is getattr(it, name) for it in modules):
        raise LeftToSciPy("with a callable metric")
    if name == "minkowski" and options.get("p", 2) <= 0:
        raise ValueError(f"minkowski: p must be greater than 0, not {options['p']}")
    own = inspect.signature(metric).parameters.keys() - {"u", "v", "w", "p", "q", "V", "VI"}
    if special := own & options.keys():
        raise LeftToSciPy(f"with the option {min(special)!r}")
    return name


def _full_name(caller: str, metric: Any, options: dict[str, Any]) -> str:
    if callable(metric):
        return _name_of_function(metric, options)
    if not isinstance(metric, str):
        raise TypeError(f"{caller}: metric must be a string or a function, not {metric!r}")
    if metric.lower().startswith("test_"):
        raise LeftToSciPy("with a reference metric")
    if metric.lower() not in _FULL_NAMES:
        raise ValueError(f"{caller}: Unknown Distance Metric: {metric}")
    return _FULL_NAMES[metric.lower()]


def _check_out(caller: str, out: Any, shape: tuple[int, ...], dtype: DType) -> None:
    if not isinstance(out, Array | np.ndarray):
        raise TypeError(f"{caller}: out must be an array, not {type(out).__name__}")
    if out.shape != shape or out.dtype != dtype or not out.flags.c_contiguous:
        raise ValueError(
            f"{caller}: out must be a C-contiguous array of shape {shape} and dtype {dtype};"
            f" this one has the shape {out.shape} and dtype {out.dtype}"
        )


def _estimated(caller: str, keyword: str, operands: list[Array], dtype: DType) -> Array:
    """`V` or `VI`, from all the rows."""
    rows = concatenate(operands, dtype=dtype)
    if keyword == "V":
        return var(rows, axis=0, ddof=1)
    if len(rows) <= rows.shape[1]:
        raise ValueError(
            f"{caller}: The number of observations ({len(rows)}) is too small; the covariance"
            f" matrix of {rows.shape[1]} features is singular. Pass VI"
        )
    return linalg.inv(atleast_2d(cov(rows.T))).T


def _parameter(caller: str, keyword: str, given: Any, beside: Array, dtype: DType) -> Array:
    features, x = beside.shape[1], as_arrays(caller, beside, given)[1]
    shape = (features, features) if keyword == "VI" else (features,)
    if x.shape != shape and not (keyword == "VI" and x.ndim < 2 and x.size == features**2):
        raise ValueError(
            f"{caller}: {keyword} has the shape {x.shape}, and rows of {features} need {shape}"
        )
    x = x.astype(dtype, copy=False).reshape(shape)
    if keyword != "w":
        return x
    negative = ValueError(f"{caller}: Input weights should be all non-negative")
    if type(given) is Array:
        return checked(x, ~(x < 0), negative)
    if np.any(np.less(given, 0)):
        raise negative
    return x


def _distances(
    caller: str, operands: list[Array], metric: Any, out: Any, options: dict[str, Any]
) -> Array:
    name = _full_name(caller, metric, options)
    if name == "dice" and callable(metric):
        # SciPy casts for the function, and not for the name.
        operands = [(x != 0).astype(x.dtype) for x in operands]
    a, b = operands[0], operands[1] if len(operands) > 1 else None
    keyword = PARAMETERS.get(name, "w")
    power = options.pop("p", 2) if name == "minkowski" else 2
    given = options.pop(keyword, None) if keyword else None
    for option, value in options.items():
        if value is not None or option not in ("w", "V", "VI"):
            raise TypeError(f"{caller}: the metric {name!r} takes no argument {option!r}")
    dtypes = [x.dtype for x in operands]
    if "c" in map(kind_of, dtypes):
        raise LeftToSciPy("with complex numbers")
    dtype = _dtypes.defaulted(_dtypes.float64, dtypes)
    shape = (math.comb(len(a), 2),) if b is None else (len(a), len(b))
    if out is not None:
        _check_out(caller, out, shape, dtype)
    parameter = None
    if keyword and given is not None:
        parameter = _parameter(caller, keyword, given, a, dtype)
    if a.shape[1] == 0:
        empty = scipy.spatial.distance.pdist(np.empty((2, 0)), name)
        return deliver(caller, _native.full(a.device._context, shape, dtype, empty.item()), out)
    if parameter is None and keyword in ("V", "VI"):
        parameter = _estimated(caller, keyword, operands, dtype)
    return deliver(caller, pairwise(name, a, b, parameter, float(power), dtype), out)


@function
def cdist(
    XA: Operand,
    XB: Operand,
    metric: str | Callable[..., Any] = "euclidean",
    *,
    out: Any = None,
    **kwargs: Any,
) -> Array:
    """The float64 distance of each row of `XA` from each row of `XB`. It does not wait.

    `kwargs` are the metric's `w`, `p`, `V` or `VI`.
    """
    if XA.ndim != 2 or XB.ndim != 2 or XA.shape[1] != XB.shape[1]:
        raise ValueError(
            "cdist: XA and XB must be 2-dimensional arrays with the same number of columns, not"
            f" {XA.shape} and {XB.shape}"
        )
    return _distances("cdist", [XA, XB], metric, out, kwargs)


@function
def pdist(
    X: Operand, metric: str | Callable[..., Any] = "euclidean", *, out: Any = None, **kwargs: Any
) -> Array:
    """The elements of `cdist(X, X)` above the diagonal, row by row. It does not wait."""
    if X.ndim != 2:
        raise ValueError(f"pdist: A 2-dimensional array must be passed, not {X.shape}")
    return _distances("pdist", [X], metric, out, kwargs)
