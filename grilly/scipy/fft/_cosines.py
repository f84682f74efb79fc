"""The discrete cosine and sine transforms."""

import operator
from collections.abc import Callable
from typing import Any

import grilly.array as xp
from grilly._native import Array
from grilly._ops.fft.cosines import cosines
from grilly._ops.fft.fourier import Norm
from grilly.array._common._arguments import axis_of
from grilly.array._common._function import Operand
from grilly.array._common._order import along_in_order
from grilly.scipy.fft._arguments import (
    check_options,
    checked_points,
    floating,
    named,
    sizes_by_axis,
)
from grilly.scipy.fft._other_backends import giving_way

_INVERSE_NORMS: dict[Norm, Norm] = {"ortho": "ortho", "forward": "backward"}


def inverse_type(type_: int) -> int:
    return {2: 3, 3: 2}.get(operator.index(type_), type_)


def _fitted(x: Array, sizes: dict[int, int]) -> Array:
    x = x[tuple([slice(sizes.get(axis)) for axis in range(x.ndim)])]
    widths = [(0, sizes.get(axis, extent) - extent) for axis, extent in enumerate(x.shape)]
    return xp.pad(x, widths) if any(after for _, after in widths) else x


def _transformed(
    name: str, x: Array, type_: int, sizes: dict[int, int], norm: Norm, orthogonalize: bool | None
) -> Array:
    kind, type_ = name.removeprefix("i"), operator.index(type_)
    if not 1 <= type_ <= 4:
        raise ValueError(f"invalid {kind.upper()} type: {type_} is not from 1 to 4")
    if name != kind:
        type_, norm = inverse_type(type_), _INVERSE_NORMS.get(norm, "forward")
    if (kind, type_) == ("dct", 1) and 1 in sizes.values():
        raise RuntimeError("the DCT of type 1 needs at least two points")
    # SciPy ignores the option for complex input.
    is_default = orthogonalize is None or x.dtype.kind == "c"
    orthogonalizes = norm == "ortho" if is_default else bool(orthogonalize)

    def along_each(part: Array) -> Array:
        for axis in sizes:
            part = along_in_order(
                lambda it, at: cosines(kind, it, type_, at, norm, orthogonalizes), part, axis
            )
        return part

    x = _fitted(floating(x), sizes)
    if x.dtype.kind != "c":
        return along_each(x)
    result = xp.empty_like(x)
    result.real[...], result.imag[...] = along_each(x.real), along_each(x.imag)
    return result


def _along_one(name: str, summary: str) -> Callable[..., Array]:
    @named(name, summary)
    def transform(
        x: Operand,
        type: int = 2,
        n: int | None = None,
        axis: int = -1,
        norm: Norm = None,
        overwrite_x: bool = False,
        workers: int | None = None,
        orthogonalize: bool | None = None,
    ) -> Array:
        check_options(norm, workers)
        axis = axis_of(name, axis, x.ndim)
        sizes = {axis: checked_points(x.shape[axis] if n is None else n)}
        return _transformed(name, x, type, sizes, norm, orthogonalize)

    return giving_way(transform)


def _along_many(name: str) -> Callable[..., Array]:
    @named(f"{name}n", f"`{name}` along each of `axes`, by default all.")
    def transform(
        x: Operand,
        type: int = 2,
        s: Any = None,
        axes: Any = None,
        norm: Norm = None,
        overwrite_x: bool = False,
        workers: int | None = None,
        orthogonalize: bool | None = None,
    ) -> Array:
        check_options(norm, workers)
        sizes = sizes_by_axis(x, s, axes)
        return _transformed(name, x, type, sizes, norm, orthogonalize) if sizes else x

    return giving_way(transform)


dct = _along_one("dct", "The cosine transform of a `type` from 1 to 4 along an axis.")
idct = _along_one("idct", "The inverse of `dct` with the same `type` and `norm`.")
dst = _along_one("dst", "The sine transform of a `type` from 1 to 4 along an axis.")
idst = _along_one("idst", "The inverse of `dst` with the same `type` and `norm`.")
dctn, idctn, dstn, idstn = map(_along_many, ("dct", "idct", "dst", "idst"))
