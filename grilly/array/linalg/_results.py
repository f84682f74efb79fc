"""The named tuples that the functions give."""

from typing import NamedTuple

from grilly._native import Array


class EigResult(NamedTuple):
    """What `eig` gives."""

    eigenvalues: Array
    eigenvectors: Array


class EighResult(NamedTuple):
    """What `eigh` gives."""

    eigenvalues: Array
    eigenvectors: Array


class QRResult(NamedTuple):
    """What `qr` gives."""

    Q: Array
    R: Array


class SlogdetResult(NamedTuple):
    """What `slogdet` gives."""

    sign: Array
    logabsdet: Array


class SVDResult(NamedTuple):
    """What `svd` gives."""

    U: Array
    S: Array
    Vh: Array


# The body of a named tuple may hold only fields and methods.
for _result in (EigResult, EighResult, QRResult, SlogdetResult, SVDResult):
    _result.__module__ = "grilly.array.linalg"
