"""The transforms that differ from those of `fft` only in their arguments and their scale."""

from collections.abc import Callable
from typing import Any

from grilly._native import Array
from grilly._ops.fft.fourier import Norm
from grilly.array._common._function import Operand
from grilly.scipy import fft as current
from grilly.scipy.fft._arguments import integers, named
from grilly.scipy.fft._cosines import inverse_type

_Transform = Callable[..., Array]


def _check_shape(x: Array, shape: Any, axes: Any) -> None:
    if shape is not None and axes is None and len(integers("shape", shape)) != x.ndim:
        raise ValueError(
            f"when given, axes and shape arguments have to be of the same length: {shape} is not"
            f" for all {x.ndim} axes"
        )


def _current(name: str) -> _Transform:
    """These ignore backends, as SciPy's do."""
    found: _Transform = getattr(current, name).__wrapped__
    return found


def _fourier(name: str) -> tuple[_Transform, _Transform, _Transform]:
    along_one, along_many = _current(name), _current(f"{name}n")

    @named(name, f"`grilly.scipy.fft.{name}`.")
    def one(x: Operand, n: int | None = None, axis: int = -1, overwrite_x: bool = False) -> Array:
        return along_one(x, n, axis)

    @named(f"{name}2", f"`grilly.scipy.fft.{name}2`.")
    def two(
        x: Operand, shape: Any = None, axes: Any = (-2, -1), overwrite_x: bool = False
    ) -> Array:
        return many(x, shape, axes)

    @named(f"{name}n", f"`grilly.scipy.fft.{name}n`.")
    def many(x: Operand, shape: Any = None, axes: Any = None, overwrite_x: bool = False) -> Array:
        _check_shape(x, shape, axes)
        return along_many(x, shape, axes)

    return one, two, many


def _cosines(name: str) -> tuple[_Transform, _Transform]:
    kind = name.removeprefix("i")
    along_one, along_many = _current(kind), _current(f"{kind}n")
    type_for: Callable[[int], int] = (lambda given: given) if name == kind else inverse_type
    remark = "." if name == kind else " of the inverse type, so not scaled by default."

    @named(name, f"`grilly.scipy.fft.{kind}`{remark}")
    def one(
        x: Operand,
        type: int = 2,
        n: int | None = None,
        axis: int = -1,
        norm: Norm = None,
        overwrite_x: bool = False,
    ) -> Array:
        return along_one(x, type_for(type), n, axis, norm)

    @named(f"{name}n", f"`grilly.scipy.fft.{kind}n`{remark}")
    def many(
        x: Operand,
        type: int = 2,
        shape: Any = None,
        axes: Any = None,
        norm: Norm = None,
        overwrite_x: bool = False,
    ) -> Array:
        _check_shape(x, shape, axes)
        return along_many(x, type_for(type), shape, axes, norm)

    return one, many


fft, fft2, fftn = _fourier("fft")
ifft, ifft2, ifftn = _fourier("ifft")
dct, dctn = _cosines("dct")
idct, idctn = _cosines("idct")
dst, dstn = _cosines("dst")
idst, idstn = _cosines("idst")
