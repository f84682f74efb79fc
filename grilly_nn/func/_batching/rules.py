"""How each primitive without a composed form runs on a batch.

A rule's result has the batch first. It may differ from the sample's in axes of one element.
"""

# The differentiable namespace has no types, so results get theirs here.
# mypy: warn-return-any=False

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import grilly.array as xp
from grilly.array import fused, linalg, special
from grilly_nn.autograd._tensor import Array
from grilly_nn.func._batching.layers import RULES as LAYERS
from grilly_nn.func._batching.twins import Rule, Twins


def _log_of_split(z: Array) -> Any:
    is_slight = abs(z.imag) < abs(z.real) / 2
    leading = xp.where(is_slight, z.real, z.real + z.imag)
    return xp.log(abs(leading)) + xp.where(is_slight, xp.log1p(z.imag / z.real), 0)


# The elementwise operations that are no function of that name.
_ELEMENTWISE: dict[str, Callable[..., Any]] = {
    "frexp": lambda x: xp.frexp(x)[0],
    "frexp_exponent": lambda x: xp.frexp(x)[1],
    "gelu_tanh": lambda x: special.gelu(x, "tanh"),
    "modf": lambda x: xp.modf(x)[0],
    "modf_integer": lambda x: xp.modf(x)[1],
    "round": xp.round,
    "where": xp.where,
    # `logsumexp` sums the largest terms in the real part, and the others in the imaginary part.
    "split_exp": lambda x, weight: xp.where(x == 0, weight, xp.exp(x) * weight * 1j),
    "log_of_split": _log_of_split,
}


def _elementwise(function: Callable[..., Any], twins: Twins, out: Array, *operands: Any) -> Any:
    lifted = [twins.lifted(x) for x in operands]
    found = function(*lifted)
    if found.dtype != out.dtype and isinstance(function, xp.ufunc):
        return function(*lifted, dtype=out.dtype, casting="unsafe")
    return found


def _cast(twins: Twins, out: Array, x: Array) -> Any:
    return twins.lifted(x.real if x.dtype.kind == "c" and out.dtype.kind not in "cb" else x)


def _reduce(
    twins: Twins, out: Array, operation: str, x: Array, axes: Sequence[int], *_: Any
) -> Any:
    axis = tuple(own + 1 for own in axes)
    return getattr(xp, operation).reduce(twins.lifted(x), axis=axis, dtype=out.dtype)


def _position(twins: Twins, out: Array, operation: str, x: Array, axis: int | None, *_: Any) -> Any:
    find, batch = xp.argmax if operation == "maximum" else xp.argmin, twins.lifted(x)
    return (
        find(batch.reshape(twins.size, -1), axis=1) if axis is None else find(batch, axis=axis + 1)
    )


def _scan(
    twins: Twins, out: Array, operation: str, x: Array, axis: int, dtype: Any, initial: bool = False
) -> Any:
    if not initial:
        return getattr(xp, operation).accumulate(twins.lifted(x), axis=axis + 1, dtype=dtype)
    running = xp.cumulative_sum if operation == "add" else xp.cumulative_prod
    return running(twins.lifted(x), axis=axis + 1, dtype=dtype, include_initial=True)


def _concatenate(twins: Twins, out: Array, arrays: Sequence[Array], axis: int, dtype: Any) -> Any:
    return xp.concat([twins.spread(x).astype(dtype, copy=False) for x in arrays], axis=axis + 1)


def _indexed(twins: Twins, x: Array, indices: Sequence[Array], axis: int) -> tuple[Array, Any]:
    """The batch goes just before the indexed axes, and is indexed with them."""
    batch, spread = twins.lifted(x), xp.broadcast_arrays(*indices)
    samples = xp.arange(len(batch), device=x.device).reshape(-1, *(1,) * spread[0].ndim)
    key = (*(slice(None),) * axis, samples, *map(twins.lifted, spread))
    return xp.moveaxis(batch, 0, axis), key


def _gather(twins: Twins, out: Array, x: Array, indices: Sequence[Array], axis: int) -> Any:
    batch, key = _indexed(twins, x, indices, axis)
    return xp.moveaxis(batch[key], axis, 0)


def _placed(twins: Twins, target: Array, indices: Sequence[Array], axis: int, values: Any) -> Any:
    """The values of a scatter, in the order of axes that `_indexed` gives."""
    if type(values) is not Array:
        return values
    picked = xp.broadcast_shapes(*(index.shape for index in indices))
    shape = (*target.shape[:axis], *picked, *target.shape[axis + len(indices) :])
    return xp.moveaxis(twins.lifted(xp.broadcast_to(values, shape)), 0, axis)


def _scatter(twins: Twins, _: Array, target: Array, indices: Any, axis: int, values: Any) -> None:
    batch, key = _indexed(twins, target, indices, axis)
    batch[key] = _placed(twins, target, indices, axis, values)


def _scatter_with(
    twins: Twins, _: Array, operation: str, target: Array, indices: Any, axis: int, values: Any
) -> None:
    given = () if values is None else (_placed(twins, target, indices, axis, values),)
    getattr(xp, operation).at(*_indexed(twins, target, indices, axis), *given)


def _assign(twins: Twins, _: Array, target: Array, value: Any) -> None:
    if type(value) is Array:
        value = _cast(twins, target, xp.broadcast_to(value, target.shape))
    twins.lifted(target)[...] = value


def _aligned(twins: Twins, *stacks: Array) -> list[Array]:
    """What all samples share gets no axis, so that one matrix still serves the whole batch."""
    ndim = max(x.ndim for x in stacks)
    return [
        twins.lifted(x[(None,) * (ndim - x.ndim)]) if twins.is_batched(x) else x for x in stacks
    ]


def _product(twins: Twins, out: Array, a: Array, b: Array) -> Any:
    if b.ndim == 1 and a.ndim == 2 and not twins.is_batched(a):
        return twins.lifted(b) @ a.T
    left, right = _aligned(twins, a[None] if a.ndim == 1 else a, b[:, None] if b.ndim == 1 else b)
    return left @ right


def _search(twins: Twins, out: Array, ordered: Array, x: Array, right: bool) -> Any:
    if twins.is_batched(ordered):
        twins.refuse("a search in each sample's own sequence")
    return xp.searchsorted(ordered, twins.lifted(x), side="right" if right else "left")


def _argsort(twins: Twins, out: Array, x: Array, axis: int, descending: bool, *_: Any) -> Any:
    return xp.argsort(twins.lifted(x), axis=axis + 1, descending=descending, stable=True)


def _fourier(
    twins: Twins, out: Array, kind: str, x: Array, points: int, axis: int, norm: Any
) -> Any:
    return getattr(xp.fft, kind)(twins.lifted(x), n=points, axis=axis + 1, norm=norm)


def _eigh(twins: Twins, out: Any, a: Array, with_vectors: bool) -> Any:
    batch = twins.lifted(a)
    return linalg.eigh(batch) if with_vectors else (linalg.eigvalsh(batch), None)


def _svd(twins: Twins, out: Any, a: Array, with_vectors: bool, full: bool) -> Any:
    batch = twins.lifted(a)
    return linalg.svd(batch, full) if with_vectors else (None, linalg.svdvals(batch), None)


def _qr(twins: Twins, out: Any, a: Array, mode: Any) -> Any:
    found = linalg.qr(twins.lifted(a), mode)
    return (None, found) if mode == "r" else found


def _pseudoinverse(twins: Twins, out: Array, a: Array, tolerance: Any) -> Any:
    if twins.is_batched(tolerance):
        twins.refuse("a tolerance for each sample")
    rtol = tolerance[..., 0] if type(tolerance) is Array else tolerance
    return linalg.pinv(twins.lifted(a), rtol=rtol)


def _on_stacks(function: Callable[..., Any]) -> Rule:
    return lambda twins, out, *stacks: function(*_aligned(twins, *stacks))


_RULES: dict[str, Rule] = {
    "argpartition": lambda twins, out, x, kth, *order: _argsort(twins, out, x, *order),
    "argsort": _argsort,
    "assign": _assign,
    "cholesky": _on_stacks(linalg.cholesky),
    "concatenate": _concatenate,
    "copy": _cast,
    "det": _on_stacks(linalg.det),
    "eigh": _eigh,
    "fourier": _fourier,
    "gather": _gather,
    "inverse": _on_stacks(linalg.inv),
    "position": _position,
    "product": _product,
    "pseudoinverse": _pseudoinverse,
    "qr": _qr,
    "reduce": _reduce,
    "require": lambda twins, out, valid, error: fused.checked(out, twins.lifted(valid), error),
    "scan": _scan,
    "scatter": _scatter,
    "scatter_with": _scatter_with,
    "search": _search,
    "slogdet": _on_stacks(linalg.slogdet),
    "solve": _on_stacks(linalg.solve),
    "svd": _svd,
    "warn_if": lambda twins, out, *_: out,
    **LAYERS,
}


@functools.cache
def find_rule(name: str) -> Rule | None:
    if name in _RULES:
        return _RULES[name]
    own = getattr(xp, name) if isinstance(vars(xp).get(name), xp.ufunc) else vars(special).get(name)
    function = _ELEMENTWISE.get(name, own)
    return function and functools.partial(_elementwise, function)
