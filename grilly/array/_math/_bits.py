"""Eight truth values to a byte, and back. Neither waits for the device."""

import operator

from grilly._native import Array
from grilly._runtime import _dtypes, _views
from grilly.array._common._arguments import axis_of
from grilly.array._common._conversion import cast
from grilly.array._common._function import Operand, function
from grilly.array._common._operands import along, flat, with_ndim
from grilly.array._creation._filled import zeros
from grilly.array._creation._ranges import arange
from grilly.array._manipulation._joining import concat


def _operand(name: str, x: Array, axis: int | None, bitorder: str) -> tuple[Array, int, Array]:
    """The array, its axis, and each bit's shift along the axis after that."""
    if bitorder not in ("big", "little"):
        error = ValueError if isinstance(bitorder, str) else TypeError
        raise error(f"{name}: bitorder is 'big' or 'little', not {bitorder!r}")
    x = flat(x) if axis is None else with_ndim(x, 1)
    axis = axis_of(name, axis or 0, x.ndim)
    places = arange(8, dtype=_dtypes.uint8, device=x.device)
    shifts = 7 - places if bitorder == "big" else places
    return x, axis, shifts[(..., *(None,) * (x.ndim - 1 - axis))]


def _with_extent(x: Array, axis: int, extent: int) -> Array:
    """`x` cut or padded with zeros."""
    if extent <= x.shape[axis]:
        return x[along(axis, slice(extent))]
    shape = (*x.shape[:axis], extent - x.shape[axis], *x.shape[axis + 1 :])
    return concat([x, zeros(shape, x.dtype, device=x.device)], axis)


@function
def packbits(a: Operand, /, axis: int | None = None, bitorder: str = "big") -> Array:
    """A uint8 for each eight elements along `axis`, with a bit set where one is not zero.

    >>> packbits(asarray([1, 0, 1])).tolist()
    [160]
    """
    x, axis, shifts = _operand("packbits", a, axis, bitorder)
    if x.dtype.kind not in "biu":
        raise TypeError(f"packbits: needs integers or booleans, not {x.dtype}")
    count = -(-x.shape[axis] // 8)
    bits = _with_extent(cast(x, _dtypes.bool_), axis, 8 * count)
    groups = _views.reshaped(bits, (*x.shape[:axis], count, 8, *x.shape[axis + 1 :]))
    return (cast(groups, _dtypes.uint8) << shifts).sum(axis + 1, _dtypes.uint8)


@function
def unpackbits(
    a: Operand, /, axis: int | None = None, count: int | None = None, bitorder: str = "big"
) -> Array:
    """The bits of each uint8 along `axis`: `count` of them, or that many fewer if negative."""
    x, axis, shifts = _operand("unpackbits", a, axis, bitorder)
    if x.dtype != _dtypes.uint8:
        raise TypeError(f"unpackbits: needs uint8, not {x.dtype}")
    total = 8 * x.shape[axis]
    extent = total if count is None else operator.index(count)
    if extent < -total:
        raise ValueError(f"unpackbits: cannot drop {-extent} of {total} bits")
    groups = (x[along(axis + 1, None)] >> shifts) & 1
    bits = _views.reshaped(groups, (*x.shape[:axis], total, *x.shape[axis + 1 :]))
    return _views.contiguous(_with_extent(bits, axis, extent + total if extent < 0 else extent))
