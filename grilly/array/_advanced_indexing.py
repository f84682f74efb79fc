"""Keys that basic indexing passes on."""

from typing import Any

from grilly._native import Array


def _refuse(key: Any) -> IndexError:
    return IndexError(f"only integers, slices, ellipsis and None are valid indices, not {key!r}")


def get_item(x: Array, key: Any) -> Array:
    raise _refuse(key)


def set_item(x: Array, key: Any, value: Any) -> None:
    raise _refuse(key)
