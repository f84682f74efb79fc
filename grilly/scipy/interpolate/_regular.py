"""SciPy's interface for interpolating on a rectilinear grid."""

import inspect
import math
from collections.abc import Sequence
from types import GenericAlias
from typing import Any, ClassVar

import numpy as np
import scipy.sparse.linalg

import grilly.array as xp
from grilly import _native
from grilly._native import Array
from grilly._runtime import _dtypes
from grilly._runtime._warnings import warn
from grilly.array._common._checked import checked
from grilly.array._common._conversion import as_arrays, first_array_in
from grilly.array._common._inexact import inexact
from grilly.scipy.interpolate._evaluation import evaluate
from grilly.scipy.interpolate._splines import Spline, fitted

_DIFFERENTIABLE = {"slinear": 1, "cubic": 3, "quintic": 5}
_SPLINES = _DIFFERENTIABLE | {f"{name}_legacy": degree for name, degree in _DIFFERENTIABLE.items()}
_DEGREES = _SPLINES | {"pchip": 3}


def _out_of_bounds(axis: int) -> ValueError:
    return ValueError(f"One of the requested xi is out of bounds in dimension {axis}")


def _loaded(values: Any) -> Any:
    """SciPy also takes an object that only has a shape and can be indexed."""
    is_lazy = hasattr(values, "ndim") and not isinstance(values, Array | np.ndarray)
    return values[(slice(None),) * values.ndim] if is_lazy else values


def _numbers(given: Any) -> Any:
    """SciPy takes coordinates of any dtype as floats, such as dates."""
    dtype = getattr(given, "dtype", None)
    is_foreign = isinstance(dtype, np.dtype) and not _dtypes.is_supported(dtype)
    return np.asarray(given, float) if is_foreign else given


def _is_descending(axis: int, points: Array, extent: int) -> bool:
    if points.ndim != 1:
        raise ValueError(f"The points in dimension {axis} must be 1-dimensional")
    data = _native.read_host(points)
    is_ascending = (data[1:] > data[:-1]).all()
    if not (is_ascending or (data[1:] < data[:-1]).all()):
        raise ValueError(f"The points in dimension {axis} must be strictly ascending or descending")
    if len(data) != extent or not extent:
        raise ValueError(f"There are {len(data)} points and {extent} values in dimension {axis}")
    return not is_ascending


def _columns(xi: Any, rank: int, convert: Any) -> list[Any]:
    """The coordinates for each axis, which broadcast. `convert` makes an array."""
    if isinstance(xi, tuple) and len(xi) == 1:
        xi = xi[0]
    if isinstance(xi, tuple):
        given = len(xi)
    else:
        xi = convert(_numbers(xi))
        xi = xi.reshape(-1, rank) if xi.ndim == 1 else xi
        given = xi.shape[-1]
    if given != rank:
        raise ValueError(
            f"The requested sample points xi have dimension {given}, but this"
            f" RegularGridInterpolator has dimension {rank}"
        )
    if isinstance(xi, tuple):
        return [convert(_numbers(column)) for column in xi]
    return [xi[..., axis] for axis in range(rank)]


class RegularGridInterpolator:
    """Interpolates `values`, whose leading axes lie on the grid of `points`.

    Its `grid` and `values` are in ascending order. Making one reads `points` on the host. A call
    does not wait: with `bounds_error`, coordinates on a device raise when the result is read.

    >>> RegularGridInterpolator([[0.0, 1.0, 3.0]], [0.0, 10.0, 0.0])([0.5, 2.5]).tolist()
    [5.0, 2.5]
    """

    __module__ = "grilly.scipy.interpolate"

    _ALL_METHODS: ClassVar[list[str]] = ["linear", "nearest", *_DEGREES]
    __class_getitem__: ClassVar[Any] = classmethod(GenericAlias)

    def __init__(
        self,
        points: Sequence[Any],
        values: Any,
        method: str = "linear",
        bounds_error: bool = True,
        fill_value: Any = math.nan,
        *,
        solver: Any = None,
        solver_args: dict[str, Any] | None = None,
    ) -> None:
        table, *grid = as_arrays(type(self).__name__, _loaded(values), *map(_numbers, points))
        if not 1 <= len(grid) <= table.ndim:
            raise ValueError(
                f"There are {len(grid)} point arrays, but values has {table.ndim} dimensions"
            )
        real = _dtypes.defaulted(_dtypes.float64, [it.dtype for it in (table, *grid)])
        grid = [it.astype(real, copy=False) for it in grid]
        steps = [
            slice(None, None, -1 if _is_descending(axis, it, table.shape[axis]) else 1)
            for axis, it in enumerate(grid)
        ]
        self.grid = tuple([it[step] for it, step in zip(grid, steps, strict=True)])
        self.values = inexact(table)[tuple(steps)]
        self._check_method(method)
        if fill_value is not None:
            given = fill_value.dtype if type(fill_value) is Array else np.asarray(fill_value).dtype
            if not _dtypes.can_cast(given, self.values.dtype, "same_kind"):
                raise ValueError(
                    "fill_value must be either 'None' or of a type compatible with values, but"
                    f" {given} does not go into {self.values.dtype}"
                )
        if solver is not None or solver_args:
            if method not in _DIFFERENTIABLE:
                raise ValueError(f"method {method!r} does not accept 'solver' or 'solver_args'")
            # The system is solved directly, so a solver is only checked against its arguments.
            inspect.signature(solver or scipy.sparse.linalg.gcrotmk).bind(0, 0, **solver_args or {})
        self.method, self.bounds_error, self.fill_value = method, bounds_error, fill_value
        self._spline = self._fitted(method) if method in _DIFFERENTIABLE else None

    def _check_method(self, method: str) -> None:
        if method not in self._ALL_METHODS:
            raise ValueError(f"Method '{method}' is not defined")
        for axis, points in enumerate(self.grid):
            if len(points) <= (degree := _DEGREES.get(method, 0)):
                raise ValueError(
                    f"There are {len(points)} points in dimension {axis}, but method {method}"
                    f" requires at least {degree + 1} points per dimension."
                )
        if method == "pchip" and self.values.dtype.kind == "c":
            raise ValueError("pchip only works with real values; take real(values) first")

    def _fitted(self, method: str) -> Spline | None:
        return fitted(self.grid, self.values, _SPLINES[method]) if method in _SPLINES else None

    def _derivatives(self, method: str, nu: Any) -> tuple[int, ...]:
        if nu is None:
            return (0,) * len(self.grid)
        if method not in _DIFFERENTIABLE:
            raise ValueError(
                f"Can only compute derivatives for methods {list(_DIFFERENTIABLE)}, not {method!r}"
            )
        orders = xp.asnumpy(nu).astype(int)
        if orders.shape != (len(self.grid),) or orders.min() < 0:
            raise ValueError(f"nu needs an order of at least 0 for each of the axes, unlike {nu}")
        return tuple(orders.tolist())

    def __call__(self, xi: Any, method: str | None = None, *, nu: Any = None) -> Array:
        """The values at `xi`: points along its last axis, or a tuple of arrays that broadcast.

        `nu` gives the order of the derivative along each axis, for the splines.
        """
        method = self.method if method is None else method
        self.values = inexact(xp.asarray(self.values, device=self.grid[0].device))
        self._check_method(method)
        orders, rank, device = self._derivatives(method, nu), len(self.grid), self.values.device
        spline = self._spline
        # SciPy fits the legacy methods anew, so they follow changes to the values.
        if spline is None or spline.degree != _DIFFERENTIABLE.get(method):
            spline = self._fitted(method)
        columns = _columns(xi, rank, lambda it: xp.asarray(it, device=device))
        fill = None if self.bounds_error else self.fill_value
        result, inside = evaluate(method, self.grid, self.values, spline, orders, columns, fill)
        if self.bounds_error and first_array_in([xi]) is None:
            self._check_on_host(_columns(xi, rank, np.asarray), columns)
        elif self.bounds_error:
            for axis, is_inside in enumerate(inside):
                result = checked(result, is_inside, _out_of_bounds(axis))
        return result

    def _check_on_host(self, given: Sequence[Any], converted: Sequence[Array]) -> None:
        for axis, at in enumerate(given):
            points, rounded = _native.read_host(self.grid[axis]), converted[axis].dtype.type
            if at.size and not points[0] <= rounded(at.min()) <= rounded(at.max()) <= points[-1]:
                raise _out_of_bounds(axis)


def interpn(
    points: Sequence[Any],
    values: Any,
    xi: Any,
    method: str = "linear",
    bounds_error: bool = True,
    fill_value: Any = math.nan,
) -> Array:
    """`RegularGridInterpolator(points, values, ...)(xi)`. It reads `points` on the host."""
    if method not in (known := [*RegularGridInterpolator._ALL_METHODS, "splinef2d"]):
        raise ValueError(f"interpn only understands the methods {known}. You provided {method}.")
    values = _loaded(values)
    if method == "splinef2d":
        values, *points = as_arrays("interpn", values, *map(_numbers, points))
        if (values.ndim, len(points)) != (2, 2):
            raise ValueError("The method splinef2d needs a scalar at each point of a 2-D grid")
        if not bounds_error and fill_value is None:
            raise ValueError("The method splinef2d does not support extrapolation.")
        if values.dtype.kind == "c":
            warn("splinef2d discards the imaginary parts", np.exceptions.ComplexWarning)
        # FITPACK's interpolating spline has the same knots.
        method, values = "cubic", values.real
    interpolator = RegularGridInterpolator(points, values, method, bounds_error, fill_value)
    result = interpolator(xi)
    # A tuple of scalars is a list of one point here.
    return result[None] if result.ndim == interpolator.values.ndim - len(points) else result
