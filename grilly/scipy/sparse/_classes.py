"""The public classes, each put together from what SciPy's class of that name can do."""

from grilly.scipy.sparse._arithmetic import Arithmetic
from grilly.scipy.sparse._assembling import Assembling
from grilly.scipy.sparse._assignment import (
    CompressedAssignment,
    CoordinateAssignment,
    CoordinateDiagonal,
    DiagonalAssignment,
)
from grilly.scipy.sparse._blocks import Blocks
from grilly.scipy.sparse._compressed import Compressed
from grilly.scipy.sparse._contraction import Contraction, Tensors
from grilly.scipy.sparse._coordinates import Coordinates
from grilly.scipy.sparse._diagonals import Diagonals
from grilly.scipy.sparse._elementwise import Elementwise
from grilly.scipy.sparse._extremes import Extremes
from grilly.scipy.sparse._indexing import CoordinateIndexing
from grilly.scipy.sparse._matrices import Matrix
from grilly.scipy.sparse._reductions import Reductions
from grilly.scipy.sparse._twin import sparse_class


class _Common(Arithmetic, Contraction, Reductions, Elementwise):
    pass


class _Compressed(CompressedAssignment, Extremes, _Common):
    __doc__ = Compressed.__doc__


class _Coordinates(Coordinates, CoordinateDiagonal, Extremes, Tensors, _Common):
    __doc__ = Coordinates.__doc__


class _Diagonals(Diagonals, DiagonalAssignment, _Common):
    __doc__ = Diagonals.__doc__


class _Blocks(Blocks, Extremes, _Common):
    __doc__ = Blocks.__doc__


csr_array = sparse_class("csr_array", _Compressed)
csc_array = sparse_class("csc_array", _Compressed)
coo_array = sparse_class("coo_array", CoordinateIndexing, CoordinateAssignment, _Coordinates)
dia_array = sparse_class("dia_array", _Diagonals)
bsr_array = sparse_class("bsr_array", _Blocks)
lil_array = sparse_class("lil_array", Assembling)
dok_array = sparse_class("dok_array", Assembling)

csr_matrix = sparse_class("csr_matrix", Matrix, _Compressed)
csc_matrix = sparse_class("csc_matrix", Matrix, _Compressed)
coo_matrix = sparse_class("coo_matrix", Matrix, _Coordinates)
dia_matrix = sparse_class("dia_matrix", Matrix, _Diagonals)
bsr_matrix = sparse_class("bsr_matrix", Matrix, _Blocks)
lil_matrix = sparse_class("lil_matrix", Assembling)
dok_matrix = sparse_class("dok_matrix", Assembling)
