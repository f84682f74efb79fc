"""`x[key]` and `x[key] = value`, where PyTorch reads a key in another way than NumPy."""

from __future__ import annotations

from typing import Any

import numpy as np

from grilly.array import fused
from grilly_nn.autograd._in_place import set_item
from grilly_nn.autograd._rules.indexing import index, is_basic, read_key
from grilly_nn.autograd._rules.manipulation import permute_dims
from grilly_nn.autograd._tensor import Tensor


def _is_array(item: Any) -> bool:
    return hasattr(item, "dtype")


def _is_integer(item: Any) -> bool:
    return type(item) is int or (_is_array(item) and item.ndim == 0 and item.dtype.kind in "iu")


def _axes_taken(item: Any) -> int:
    if item is None or item is ...:
        return 0
    return int(item.ndim) if _is_array(item) and item.dtype.kind == "b" else 1


def _as_pytorch_reads(item: Any) -> Any:
    """A tensor of uint8 is a mask. One integer gives a view, so that `x[i][j] += 1` reaches `x`."""
    if not isinstance(item, Tensor):
        return item
    if item.ndim:
        return item != 0 if item.dtype == np.uint8 else item
    return int(item) if _is_integer(item) and not fused.is_recording() else item


def in_numpys_terms(x: Tensor, key: Any) -> tuple[Tensor, Any]:
    """A view of `x` and a key for it, that mean in NumPy what these mean in PyTorch.

    There integers are applied before arrays. NumPy takes them for arrays, and puts the result's
    axes first if a slice parts them, so here they are moved together.
    """
    if is_basic(key):
        return x, key
    items = [_as_pytorch_reads(item) for item in read_key(key)]
    integers = [at for at, item in enumerate(items) if _is_integer(item)]
    arrays = [at for at, item in enumerate(items) if _is_array(item) and at not in integers]
    spare = x.ndim - sum(map(_axes_taken, items))
    if not integers or not arrays or spare < 0 or sum(item is ... for item in items) > 1:
        return x, tuple(items)
    remaining = iter(range(x.ndim))
    axes = [
        [next(remaining) for _ in range(spare if item is ... else _axes_taken(item))]
        for item in items
    ]
    order = sorted(range(len(items)), key=lambda at: arrays[0] if at in integers else at)
    moved = [*(axis for at in order for axis in axes[at]), *remaining]
    view = x if moved == sorted(moved) else permute_dims(x, moved)
    return view, tuple(items[at] for at in order)


def get_subscript(x: Tensor, key: Any) -> Tensor:
    return index(*in_numpys_terms(x, key))


def set_subscript(x: Tensor, key: Any, value: Any) -> None:
    set_item(*in_numpys_terms(x, key), value)
