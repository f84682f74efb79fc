"""Conjugation that costs real data nothing."""

from typing import TypeVar

from numpy import ndarray

from grilly._native import Array

_Either = TypeVar("_Either", Array, ndarray)


def conjugated(x: _Either, condition: bool = True) -> _Either:
    return x.conj() if condition and x.dtype.kind == "c" else x
