"""The sparse containers."""

from typing import Any

import scipy.sparse

from grilly.array import asarray, asnumpy
from grilly.scipy._on_host import lifted, lowered


class Sparse:
    """`_from_parts(data, indices, indptr, shape)` makes a CSR or CSC container without checks.

    For COO it is `_from_parts(data, coords, shape)`. Both take `is_canonical=True`.
    `_kin(format)` gives the class of another format, array or matrix as this one is.
    """

    format: str

    def __init__(self, *arguments: Any, **options: Any) -> None:
        theirs = getattr(scipy.sparse, type(self).__name__)(*map(lowered, arguments), **options)
        self.shape, self.data = theirs.shape, asarray(theirs.data)
        if self.format == "coo":
            self.coords = tuple(map(asarray, theirs.coords))
            self.row, self.col = self.coords
        else:
            self.indices, self.indptr = asarray(theirs.indices), asarray(theirs.indptr)

    @classmethod
    def _from_parts(cls, data: Any, *parts: Any, is_canonical: bool | None = None) -> Any:
        made = cls.__new__(cls)
        names = ("coords", "shape") if cls.format == "coo" else ("indices", "indptr", "shape")
        vars(made).update(zip(names, parts, strict=True), data=data)
        return made

    @classmethod
    def _kin(cls, format: str) -> Any:
        return globals()[format + cls.__name__[3:]]

    dtype = property(lambda self: self.data.dtype)
    nnz = property(lambda self: self.data.size)
    ndim = property(lambda self: len(self.shape))
    device = property(lambda self: self.data.device)

    def get(self) -> Any:
        theirs = getattr(scipy.sparse, type(self).__name__)
        if self.format == "coo":
            return theirs((asnumpy(self.data), tuple(map(asnumpy, self.coords))), self.shape)
        return theirs(tuple(map(asnumpy, (self.data, self.indices, self.indptr))), self.shape)

    def tocsr(self) -> Any:
        return self if self.format == "csr" else self._kin("csr")(self)

    @property
    def T(self) -> Any:
        if self.format == "coo":
            return self._from_parts(self.data, self.coords[::-1], self.shape[::-1])
        other = self._kin("csc" if self.format == "csr" else "csr")
        return other._from_parts(self.data, self.indices, self.indptr, self.shape[::-1])

    def toarray(self) -> Any:
        return asarray(self.get().toarray())

    def __matmul__(self, other: Any) -> Any:
        from grilly.scipy.sparse._products import multiply

        return multiply(self, other if isinstance(other, Sparse) else asarray(other))


csr_array, csc_array, coo_array, csr_matrix, csc_matrix, coo_matrix = (
    type(f"{format}_{kind}", (Sparse,), {"format": format})
    for kind in ("array", "matrix")
    for format in ("csr", "csc", "coo")
)
lowered.register(Sparse, Sparse.get)
for _ours in Sparse.__subclasses__():
    lifted.register(getattr(scipy.sparse, _ours.__name__), _ours)


def issparse(x: Any) -> bool:
    """Whether it is a sparse container, ours or SciPy's."""
    return isinstance(x, Sparse) or bool(scipy.sparse.issparse(x))
