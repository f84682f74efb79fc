"""Conversions between the formats, dtypes and shapes of matrices on a device."""

import math
from typing import Any

import numpy as np
from scipy.sparse import issparse

import grilly.array as xp
from grilly._native import Array
from grilly._runtime._dtypes import float16, float32
from grilly.array._common._conversion import asarray, asnumpy
from grilly.array._common._on_host import mapped
from grilly.scipy._on_host import lifted
from grilly.scipy.sparse._arguments import Shape, as_dense, data_dtype, on_device, shape_of
from grilly.scipy.sparse._entries import Entries, all_of, cast, nonzero_entries
from grilly.scipy.sparse._holder import Holder
from grilly.scipy.sparse._twin import CLASSES


class Container(Holder):
    """Each format gives its entries, and is made from entries.

    `_from_parts` makes a container without any check, and `_kin(format)` gives the class of
    another format, an array or a matrix as this one is.
    """

    def _entries(self) -> Entries:
        raise NotImplementedError

    @classmethod
    def _from_entries(cls, entries: Entries) -> Any:
        raise NotImplementedError

    def _like(self, other: Any) -> Any:
        """A result in the format that SciPy gives when this is the left operand."""
        return self._kin(other._format)._sharing(other)

    def _revalued(self, data: Array, copies_indices: bool = True) -> Any:
        made = self._sharing(self)
        vars(made)["data"] = cast(data, float32) if data.dtype == float16 else data
        if copies_indices:
            vars(made).update({it: mapped(xp.copy, vars(self)[it]) for it in self._fields[1:]})
            made._note_indices()
        return made

    def _deduplicated(self) -> Any:
        """Without duplicates. As in SciPy, the formats that can sum theirs in place do."""
        return self

    @classmethod
    def _converted(cls, given: Any, dtype: Any, copy: bool, shape: Any) -> Any:
        """What the constructor makes of a dense or a sparse matrix."""
        if issparse(given):
            source = on_device(given)
            if source is not given:
                source._check_indices()
            made = source.asformat(cls._format, copy=copy and source is given)
        else:
            dense = as_dense(given, None)
            dense = dense if cls._is_array() else xp.atleast_2d(dense)
            if dense.ndim > 2 and cls._format == "coo" and not cls._is_array():
                raise TypeError(f"a matrix has two axes, and the input has {dense.ndim}")
            shape_of((dense.shape,), cls._allow_nd)
            made = cls._from_entries(nonzero_entries(dense))
        shape_of((made._shape,), cls._allow_nd)
        if shape is not None and shape_of(shape, cls._allow_nd) != made._shape:
            made = made._with_shape(shape_of(shape, cls._allow_nd))
        dtype = data_dtype(made.dtype if dtype is None else dtype)
        return made._revalued(cast(made.data, dtype), False)

    def _with_shape(self, shape: Shape) -> Any:
        raise ValueError(f"inconsistent shapes: {shape} is given, and the input has {self._shape}")

    def copy(self) -> Any:
        return self._revalued(self.data.copy())

    def _or_copy(self, copy: bool) -> Any:
        return self.copy() if copy else self

    def astype(self, dtype: Any, casting: str = "unsafe", copy: bool = True) -> Any:
        if data_dtype(np.dtype(dtype)) == self.dtype:
            return self._or_copy(copy)
        return self._revalued(self.data.astype(dtype, casting=casting))._deduplicated()

    def asformat(self, format: str | None, copy: bool = False) -> Any:
        if format is None or format == self._format:
            return self._or_copy(copy)
        if (format, True) not in CLASSES and format not in ("array", "dense"):
            raise ValueError(f"the format {format!r} is unknown")
        convert = getattr(self, f"to{format}")
        return convert(copy=copy) if len(format) == 3 else convert()

    def _as(self, format: str, copy: bool) -> Any:
        if format == self._format:
            return self._or_copy(copy)
        kind = self._kin(format)
        shape_of((self._shape,), kind._allow_nd)
        entries = self._entries()
        return kind._from_entries(entries.copy() if copy or format != "coo" else entries)

    def tocsr(self, copy: bool = False) -> Any:
        return self._as("csr", copy)

    def tocsc(self, copy: bool = False) -> Any:
        return self._as("csc", copy)

    def tocoo(self, copy: bool | None = None) -> Any:
        return self._as("coo", self._format in ("csc", "bsr") if copy is None else copy)

    def todia(self, copy: bool = False) -> Any:
        return self._as("dia", copy)

    def tobsr(self, blocksize: Any = None, copy: bool = False) -> Any:
        if self._format == "bsr" and blocksize in (None, self.data.shape[1:]):
            return self._or_copy(copy)
        shape_of((self._shape,), (2,))
        if blocksize is None:
            return lifted(self._lowered().tobsr())
        return self._kin("bsr")._in_blocks(self._entries(), tuple(blocksize))

    def tolil(self, copy: bool = False) -> Any:
        return lifted(self._lowered().tolil())

    def todok(self, copy: bool = False) -> Any:
        return lifted(self._lowered().todok())

    def toarray(self, order: str | None = None, out: Any = None) -> Any:
        """A Grilly array, or `out`."""
        if out is None:
            order = order or ("F" if self._format == "csc" else "C")
            if order.upper() == "F":
                return self._entries().transposed(range(len(self._shape))[::-1]).dense().T
            return asarray(self._entries().dense(), order=order)
        if order is not None:
            raise ValueError("toarray: order cannot be given with out")
        if out.shape != self._shape or out.dtype != self.dtype:
            raise ValueError(f"toarray: out must have shape {self._shape} and dtype {self.dtype}")
        if not (out.flags.c_contiguous or out.flags.f_contiguous):
            raise ValueError("toarray: out must be contiguous, in C or Fortran order")
        out[...] = self._entries().dense()
        return out

    def _dense_result(self, dense: Any) -> Any:
        """For a matrix it is NumPy's `matrix`, and so on the host."""
        if self._is_array() or isinstance(dense, np.matrix):
            return dense
        return np.atleast_2d(asnumpy(dense) if type(dense) is Array else dense).view(np.matrix)

    def todense(self, order: str | None = None, out: Any = None) -> Any:
        dense = self.toarray(order, out)
        return self._dense_result(
            np.array(dense) if out is None and not self._is_array() else dense
        )

    def nonzero(self) -> tuple[Array, ...]:
        entries = (self.tocsr() if self._format == "csc" else self)._entries()
        return entries.keeping(entries.data != 0).coords

    def _check_transposition(self, axes: Any) -> None:
        if axes is not None and axes != (1, 0):
            raise ValueError(f"transpose: this format can only swap its axes, and axes is {axes}")

    def transpose(self, axes: Any = None, copy: bool = False) -> Any:
        raise NotImplementedError

    @property
    def T(self) -> Any:
        return self.transpose()

    @property
    def mT(self) -> Any:
        if (ndim := len(self._shape)) < 2:
            raise ValueError(f"mT needs at least two axes, and the shape is {self._shape}")
        return self.transpose((*range(ndim - 2), ndim - 1, ndim - 2))

    def reshape(self, *shape: Any, order: str = "C", copy: bool = False) -> Any:
        kind = self._kin("coo")
        shape = shape_of(shape, kind._allow_nd, math.prod(self._shape))
        if shape == self._shape:
            return self._or_copy(copy)
        if order not in ("C", "F"):
            raise ValueError(f"reshape: order must be 'C' or 'F', not {order!r}")
        entries = self._entries().copy() if copy else self._entries()
        if order == "C":
            return kind._from_entries(entries.reshaped(shape))
        entries = entries.transposed(range(len(self._shape))[::-1]).reshaped(shape[::-1])
        return kind._from_entries(entries.transposed(range(len(shape))[::-1]))

    def _cropped(self, shape: Shape) -> Entries:
        """A vector counts as a row."""
        entries, extents = self._entries().reshaped((1, *self._shape)[-2:]), (1, *shape)[-2:]
        inside = [it < extent for it, extent in zip(entries.coords, extents, strict=True)]
        kept = entries.keeping(all_of(inside))
        return kept.moved(kept.data, kept.coords, extents, kept.is_canonical).reshaped(shape)

    def resize(self, *shape: Any) -> None:
        self._become(self._from_entries(self._cropped(shape_of(shape, self._allow_nd))))
