"""Matrices from their diagonals."""

from typing import Any

import scipy

import grilly.array as xp
from grilly._runtime._warnings import warn
from grilly.scipy._function import unplanned_function
from grilly.scipy.sparse._arguments import (
    as_dense,
    data_dtype,
    device_among,
    index_dtype,
    is_scalar,
    shape_of,
)
from grilly.scipy.sparse._entries import Entries, counting
from grilly.scipy.sparse._twin import CLASSES

SCIPY_VERSION = tuple(map(int, scipy.__version__.split(".")[:2]))


class _Unset:
    def __repr__(self) -> str:
        return "<no value>"


_UNSET = _Unset()


def _diagonals_dtype(diagonals: list[Any], dtype: Any) -> Any:
    if dtype is not None and dtype is not _UNSET:
        return dtype
    own = xp.result_type(*{it.dtype for it in diagonals})
    if dtype is None:
        return own
    inexact = xp.result_type(
        *{it.dtype if it.dtype.kind in "fc" else data_dtype(None) for it in diagonals}
    )
    if inexact != own and SCIPY_VERSION >= (1, 17):
        warn(
            f"diagonals of {own} become {inexact}, which SciPy means to change; pass dtype",
            FutureWarning,
        )
    return inexact


def _from_diagonals(is_array: bool, diagonals: Any, offsets: Any, shape: Any, dtype: Any) -> Any:
    if is_scalar(offsets):
        if len(diagonals) and not is_scalar(diagonals[0]):
            raise ValueError("several diagonals are given with one offset")
        diagonals, offsets = [diagonals], [offsets]
    device = device_among(*diagonals)
    diagonals = [xp.atleast_1d(as_dense(it, device)) for it in diagonals]
    offsets = [int(it) for it in (offsets.tolist() if hasattr(offsets, "tolist") else offsets)]
    if len(diagonals) != len(offsets) or not offsets:
        raise ValueError(f"{len(diagonals)} diagonals are given with {len(offsets)} offsets")
    if shape is None:
        shape = (len(diagonals[0]) + abs(offsets[0]),) * 2
    height, width = shape = shape_of(shape, (2,))
    stored = max(0, *[min(height + it, width - it) + max(it, 0) for it in offsets])
    dtype = data_dtype(_diagonals_dtype(diagonals, dtype))
    data = xp.zeros((len(offsets), stored), dtype, device=device)
    for row, (offset, diagonal) in enumerate(zip(offsets, diagonals, strict=True)):
        first, length = max(offset, 0), min(height + offset, width - offset, height, width)
        if length < 0:
            raise ValueError(f"offset {offset} lies outside the shape {shape}")
        if 1 != diagonal.shape[-1] < length:
            raise ValueError(
                f"diagonal {offset} of shape {shape} needs {length} values, not {diagonal.size}"
            )
        data[row, first : first + length] = diagonal[..., :length]
    made = CLASSES["dia", is_array]._from_parts(data, offsets, shape)
    made._check_indices()
    return made


@unplanned_function
def diags_array(
    diagonals: Any,
    /,
    *,
    offsets: Any = 0,
    shape: Any = None,
    format: str | None = None,
    dtype: Any = _UNSET,
) -> Any:
    """An array with these diagonals, as DIA unless a format is named. A scalar is repeated."""
    return _from_diagonals(True, diagonals, offsets, shape, dtype).asformat(format)


@unplanned_function
def diags(
    diagonals: Any,
    offsets: Any = 0,
    shape: Any = None,
    format: str | None = None,
    dtype: Any = _UNSET,
) -> Any:
    """As `diags_array`, but a matrix."""
    return _from_diagonals(False, diagonals, offsets, shape, dtype).asformat(format)


@unplanned_function
def spdiags(data: Any, diags: Any, m: Any = None, n: Any = None, format: str | None = None) -> Any:
    """A matrix whose diagonals are the rows of `data`. Each value keeps its column."""
    shape = (m, n) if n is not None else m if m is not None else (len(data[0]),) * 2
    return CLASSES["dia", False]((data, diags), shape=shape).asformat(format)


def _eye(is_array: bool, m: Any, n: Any, k: Any, dtype: Any, format: str | None) -> Any:
    height, width = shape = shape_of((int(m), int(m if n is None else n)), (2,))
    if height == width and k == 0 and format in ("csr", "csc", "coo"):
        ones = xp.ones(width, data_dtype(dtype))
        coords = tuple([counting(width, ones, index_dtype(width)) for _ in shape])
        made = CLASSES["csr" if format == "csc" else format, is_array]._from_entries(
            Entries(ones, coords, shape, True)
        )
        return made.T if format == "csc" else made
    return _from_diagonals(is_array, [1], k, shape, data_dtype(dtype)).asformat(format)


@unplanned_function
def eye_array(
    m: Any, n: Any = None, *, k: int = 0, dtype: Any = float, format: str | None = None
) -> Any:
    """An array with ones on diagonal `k`, as DIA unless a format is named."""
    return _eye(True, m, n, k, dtype, format)


@unplanned_function
def eye(m: Any, n: Any = None, k: int = 0, dtype: Any = float, format: str | None = None) -> Any:
    """As `eye_array`, but a matrix."""
    return _eye(False, m, n, k, dtype, format)


@unplanned_function
def identity(n: Any, dtype: Any = "d", format: str | None = None) -> Any:
    """The identity matrix."""
    return _eye(False, n, n, 0, dtype, format)
