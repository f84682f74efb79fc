"""Parts of a matrix."""

import operator
from collections.abc import Callable
from typing import Any

from grilly._native import Array
from grilly.scipy._function import unplanned_function
from grilly.scipy.sparse._combining import entries_of, gives_array
from grilly.scipy.sparse._twin import CLASSES


@unplanned_function
def find(A: Any) -> tuple[Array, Array, Array]:
    """The rows, columns and values of the elements that are not zero, in C order. Waits."""
    entries = entries_of(A).canonical()
    entries = entries.keeping(entries.data != 0)
    rows, columns = entries.reshaped((1, *entries.shape)).coords[-2:]
    return rows, columns, entries.data


def _triangle(name: str, matrix: Any, compare: Callable[[Any, Any], Any], k: Any) -> Any:
    is_array = gives_array(name, (matrix,))
    entries = entries_of(matrix, is_array)
    if len(entries.shape) != 2:
        raise ValueError(f"{name} needs two axes, and the shape is {entries.shape}")
    rows, columns = entries.coords
    return CLASSES["coo", is_array]._from_entries(entries.keeping(compare(columns - rows, k)))


@unplanned_function
def tril(A: Any, k: int = 0, format: str | None = None) -> Any:
    """The entries on and below diagonal `k`, as COO unless a format is named. Waits."""
    return _triangle("tril", A, operator.le, k).asformat(format)


@unplanned_function
def triu(A: Any, k: int = 0, format: str | None = None) -> Any:
    """The entries on and above diagonal `k`, as COO unless a format is named. Waits."""
    return _triangle("triu", A, operator.ge, k).asformat(format)
