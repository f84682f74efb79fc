"""Writing to tensors. A write that is recorded gives the tensor, and its base, a new history."""

from collections.abc import Sequence
from typing import Any

import grilly.array as xp
from grilly_nn._runtime._dtypes import INEXACT, float32, float64, rank_of
from grilly_nn.autograd._graph import Gradients, Node, Saved, edge_of, is_recorded, move_to, record
from grilly_nn.autograd._modes import no_grad
from grilly_nn.autograd._primitive import ops
from grilly_nn.autograd._rules.indexing import assigned, index, raw_key, read_key
from grilly_nn.autograd._rules.manipulation import as_pairs, as_parts
from grilly_nn.autograd._tensor import Operation, Tensor, increment_version, unwrapped
from grilly_nn.autograd._views import same_view


def check_writable(target: Tensor) -> None:
    """Raises if a write to `target` cannot be recorded."""
    view = target._view
    if view is not None and view.steps is None:
        raise RuntimeError(
            "an in-place operation cannot be recorded on a view that was made in no_grad mode, by"
            " as_strided or by a custom Function; write to a clone"
        )
    if view is not None:
        view.check_base()
    if (target if view is None else view.base)._is_source:
        raise RuntimeError(
            "a leaf that requires grad, or a view of one, is being used in an in-place operation;"
            " do it under no_grad()"
        )


def _must_record(target: Tensor, *operands: Any) -> bool:
    base = target._view and target._view.base
    if target.array.dtype.kind not in INEXACT or not is_recorded(target, base, *operands):
        return False
    check_writable(target)
    return True


def _through_view(grads: Gradients, needs: Sequence[bool], values: dict[str, Any]) -> Gradients:
    """The base's gradient without the elements that were overwritten, and those elements.

    The same view of an array of positions tells which they are. A view may part or pair the halves
    of complex numbers, so each half has a position, and the positions are floats.
    """
    grad: Any = grads[0]
    parts = as_parts(grad) if grad.is_complex() else grad
    exact = float32 if parts.numel() <= 2**24 else float64
    counted = xp.astype(xp.arange(parts.numel(), device=grad.array.device), exact)
    with no_grad():
        positions = Tensor(xp.reshape(counted, parts.shape))
        view = same_view(values["steps"], as_pairs(positions) if grad.is_complex() else positions)
        key = read_key(ops.astype(as_parts(view) if view.is_complex() else view, xp.int64))
    flat, rest, overwritten = ops.reshape(parts, (-1,)), None, None
    if needs[0]:
        rest = ops.reshape(assigned(flat, 0, key=key), parts.shape)
        rest = as_pairs(rest) if grad.is_complex() else rest
    if needs[1]:
        overwritten = as_pairs(index(flat, key)) if view.is_complex() else index(flat, key)
    return rest, overwritten


def adopt_history(target: Tensor, source: Tensor) -> None:
    """Records that `target` now holds the values of `source`, which has its shape and dtype."""
    view = target._view
    if view is None:
        move_to(target, source._edge)
        return
    whole = view.base.detach()
    record("CopySlices", _through_view, (view.base, source), (whole,), steps=view.steps)
    move_to(view.base, whole._edge)


def _constant(grads: Gradients, needs: Sequence[bool], values: dict[str, Any]) -> Gradients:
    return ops.zeros_like(grads[0]) if needs[0] else None, grads[0]


def _beside(target: Tensor, value: Any) -> Any:
    """A tensor on the device of `target`; anything else as it is."""
    elsewhere = isinstance(value, Tensor) and value.array.device is not target.array.device
    return ops.asarray(value, device=target.array.device) if elsewhere else value


def _store(target: Tensor, key: Any, value: Any) -> None:
    target.array[key] = unwrapped(value)
    increment_version(target)


def overwrite(target: Tensor, value: Any) -> Tensor:
    """`target[...] = value`, which broadcasts and casts."""
    value = _beside(target, value)
    if not _must_record(target, value):
        _store(target, ..., value)
        return target
    result = target.detach()
    record("CopyBackward", _constant, (target, value), (result,))
    _store(target, ..., value)
    adopt_history(target, result)
    return target


def _assignment(grads: Gradients, needs: Sequence[bool], values: dict[str, Any]) -> Gradients:
    grad, key = grads[0], values["key"]
    picked = index(grad, key) if needs[1] else None
    if picked is not None and picked.ndim < values["ndim"]:
        picked = picked[(None,) * (values["ndim"] - picked.ndim)]
    return assigned(grad, 0, key=key) if needs[0] else None, picked


def set_item(target: Tensor, key: Any, value: Any) -> None:
    """`target[key] = value`."""
    key, value = read_key(key), _beside(target, value)
    if not _must_record(target, value):
        _store(target, raw_key(key, target.array), value)
        return
    result, ndim = target.detach(), getattr(value, "ndim", 0)
    record("IndexPutBackward", _assignment, (target, value), (result,), key=key, ndim=ndim)
    _store(target, raw_key(key, target.array), value)
    adopt_history(target, result)


def update(target: Tensor, operation: Operation, *operands: Any, **options: Any) -> Tensor:
    """Stores `operation(target, *operands, **options)` in `target`."""
    recorded = _must_record(target, *operands, *options.values())
    old = target
    if recorded:

        def spared(x: Any) -> Any:
            # The copy is pending, and is computed only if the rule keeps it.
            shares = isinstance(x, Tensor) and x._version is target._version
            return ops.asarray(x, copy=True) if shares else x

        old, operands = spared(target), tuple(map(spared, operands))
        options = {name: spared(value) for name, value in options.items()}
    result = _beside(target, operation(old, *operands, **options))
    new, dtype = result.array, target.array.dtype
    if new.shape != target.array.shape:
        raise RuntimeError(
            f"a result of shape {new.shape} cannot be stored in place in {target.shape}"
        )
    if new.dtype is not dtype:
        if rank_of(new.dtype) > rank_of(dtype):
            raise RuntimeError(
                f"a result of dtype {new.dtype} cannot be stored in place in {dtype}"
            )
        result = ops.astype(result, dtype, copy=False)
    _store(target, ..., result)
    if recorded:
        _share_saved_result(result, target)
        adopt_history(target, result)
    return target


def _share_saved_result(result: Tensor, target: Tensor) -> None:
    """Has a rule that needs the result read it from `target`, so that it is held once."""
    edge = edge_of(result)
    if edge is not None and isinstance(edge[0], Node):
        for value in (edge[0].saved or {}).values():
            if type(value) is Saved and value.array is result.array:
                value.array, value.counter = target.array, target._version
                value.version = target._version[0]
