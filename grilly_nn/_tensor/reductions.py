"""Reductions, with PyTorch's `dim` and `keepdim`."""

# The differentiable namespace has no types, so results get theirs here.
# mypy: warn-return-any=False

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NamedTuple, overload

import grilly.array as xp
from grilly_nn._runtime._dtypes import int64
from grilly_nn._tensor.arguments import dim_of, dims_of, numpy_names
from grilly_nn._tensor.destinations import with_out
from grilly_nn._tensor.pointwise import maximum, minimum
from grilly_nn.autograd._conversion import as_tensor, contiguous, converted, full_precision, inexact
from grilly_nn.autograd._primitive import named, ops, widened
from grilly_nn.autograd._tensor import Operation, Tensor


class Selected(NamedTuple):
    values: Tensor
    indices: Tensor


def _reduced(name: str, function: Any, input: Tensor, dim: Any, **options: Any) -> Tensor:
    """Over these dimensions. As in PyTorch, the result is in C order whatever the operand's is."""
    return contiguous(function(input, axis=dims_of(name, dim, input), **options))


def _summand(input: Tensor, dtype: Any) -> Tensor:
    """The operand of a sum or a product. Integers of every kind are summed as int64."""
    input = as_tensor(input, dtype)
    if dtype is not None:
        return input
    return converted(input, int64) if input.dtype.kind == "u" else full_precision(input)[0]


@with_out
@numpy_names
def sum(input: Tensor, dim: Any = None, keepdim: bool = False, *, dtype: Any = None) -> Tensor:
    """The sum over `dim`, or of all. Integers and booleans give int64."""
    return _reduced("sum", ops.sum, _summand(input, dtype), dim, dtype=dtype, keepdims=keepdim)


@with_out
@numpy_names
def prod(input: Tensor, dim: Any = None, keepdim: bool = False, *, dtype: Any = None) -> Tensor:
    """The product over `dim`, or of all. Integers and booleans give int64."""
    return _reduced("prod", ops.prod, _summand(input, dtype), dim, dtype=dtype, keepdims=keepdim)


@with_out
@numpy_names
def mean(input: Tensor, dim: Any = None, keepdim: bool = False, *, dtype: Any = None) -> Tensor:
    """The mean. Integers and booleans give the default dtype."""
    return _reduced("mean", ops.mean, inexact(as_tensor(input, dtype)), dim, keepdims=keepdim)


@with_out
@numpy_names
def nansum(input: Tensor, dim: Any = None, keepdim: bool = False, *, dtype: Any = None) -> Tensor:
    """The sum, with NaN taken as zero."""
    return sum(input.masked_fill(ops.isnan(input), 0), dim, keepdim, dtype=dtype)


@with_out
@numpy_names
def nanmean(input: Tensor, dim: Any = None, keepdim: bool = False, *, dtype: Any = None) -> Tensor:
    """The mean of the elements that are not NaN."""
    input = inexact(as_tensor(input, dtype))
    means = nansum(widened(input), dim, keepdim) / sum(~ops.isnan(input), dim, keepdim)
    return converted(means, input.dtype)


def _dispersion(function: Any, measure: str) -> Operation:
    def reduce(
        input: Tensor,
        dim: Any = None,
        unbiased: bool | None = None,
        keepdim: bool = False,
        *,
        correction: float | None = None,
    ) -> Tensor:
        if isinstance(dim, bool):
            dim, unbiased = None, dim
        if correction is None:
            correction = 1 if unbiased is None else int(unbiased)
        elif unbiased is not None:
            raise TypeError(f"{function.__name__}: give unbiased or correction, not both")
        options = {"correction": correction, "keepdims": keepdim}
        return _reduced(function.__name__, function, inexact(input), dim, **options)

    summary = f"The {measure} over `dim`, or of all. It has Bessel's correction by default."
    return with_out(numpy_names(named(reduce, function.__name__, summary)))


var: Operation = _dispersion(ops.var, "variance")
std: Operation = _dispersion(ops.std, "standard deviation")


def _with_mean(dispersion: Operation) -> Callable[..., tuple[Tensor, Tensor]]:
    def reduce(
        input: Tensor,
        dim: Any = None,
        unbiased: bool | None = None,
        keepdim: bool = False,
        *,
        correction: float | None = None,
    ) -> tuple[Tensor, Tensor]:
        spread = dispersion(input, dim, unbiased, keepdim, correction=correction)
        return spread, mean(input, None if isinstance(dim, bool) else dim, keepdim)

    name = dispersion.__name__
    return numpy_names(named(reduce, f"{name}_mean", f"The pair of `{name}` and `mean`."))


var_mean: Callable[..., tuple[Tensor, Tensor]] = _with_mean(var)
std_mean: Callable[..., tuple[Tensor, Tensor]] = _with_mean(std)


def _plain(name: str, function: Any, result: str) -> Operation:
    def reduce(input: Tensor, dim: Any = None, keepdim: bool = False) -> Tensor:
        return _reduced(name, function, as_tensor(input), dim, keepdims=keepdim)

    return with_out(
        numpy_names(named(reduce, name, f"{result}, over `dim` or over all dimensions."))
    )


def _position(function: Any, extreme: str) -> Operation:
    def reduce(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Tensor:
        input = as_tensor(input)
        axes = dims_of(function.__name__, dim, input)
        return function(input, axis=axes and axes[0], keepdims=keepdim)

    summary = f"The index of the first {extreme} along `dim`, or in the flattened tensor."
    return with_out(numpy_names(named(reduce, function.__name__, summary)))


amax: Operation = _plain("amax", ops.max, "The largest element")
amin: Operation = _plain("amin", ops.min, "The smallest element")
all: Operation = _plain("all", ops.all, "Whether every element is true")
any: Operation = _plain("any", ops.any, "Whether some element is true")
count_nonzero: Operation = _plain(
    "count_nonzero", ops.count_nonzero, "How many elements are not zero"
)
argmax: Operation = _position(ops.argmax, "maximum")
argmin: Operation = _position(ops.argmin, "minimum")


def selected(input: Tensor, indices: Tensor, dim: int, keepdim: bool) -> Selected:
    """The values at `indices`, which have one element along `dim`."""
    if input.ndim == 0:
        return Selected(input.clone(), indices)
    values = ops.take_along_axis(input, indices, axis=dim)
    return (
        Selected(values, indices)
        if keepdim
        else Selected(values.squeeze(dim), indices.squeeze(dim))
    )


@overload
def max(input: Tensor, dim: Tensor | None = None, keepdim: bool = False) -> Tensor: ...
@overload
def max(input: Tensor, dim: int, keepdim: bool = False) -> Selected: ...
@with_out
@numpy_names
def max(input: Tensor, dim: Any = None, keepdim: bool = False) -> Any:
    """The largest element; along `dim`, the values and indices; with a tensor, `maximum`."""
    if isinstance(dim, Tensor):
        return maximum(input, dim)
    if dim is None:
        return amax(input, None, keepdim)
    return selected(input, argmax(input, dim_of("max", dim, input), True), dim, keepdim)


@overload
def min(input: Tensor, dim: Tensor | None = None, keepdim: bool = False) -> Tensor: ...
@overload
def min(input: Tensor, dim: int, keepdim: bool = False) -> Selected: ...
@with_out
@numpy_names
def min(input: Tensor, dim: Any = None, keepdim: bool = False) -> Any:
    """The smallest element; along `dim`, the values and indices; with a tensor, `minimum`."""
    if isinstance(dim, Tensor):
        return minimum(input, dim)
    if dim is None:
        return amin(input, None, keepdim)
    return selected(input, argmin(input, dim_of("min", dim, input), True), dim, keepdim)


@with_out
@numpy_names
def cumsum(input: Tensor, dim: int, *, dtype: Any = None) -> Tensor:
    """The running sum along `dim`."""
    result = ops.cumulative_sum(_summand(input, dtype), axis=dim, dtype=dtype)
    return contiguous(result) if input.ndim else result[0]


@with_out
@numpy_names
def cumprod(input: Tensor, dim: int, *, dtype: Any = None) -> Tensor:
    """The running product along `dim`."""
    result = ops.cumulative_prod(_summand(input, dtype), axis=dim, dtype=dtype)
    return contiguous(result) if input.ndim else result[0]


@with_out
@numpy_names
def diff(
    input: Tensor, n: int = 1, dim: int = -1, prepend: Any = None, append: Any = None
) -> Tensor:
    """The differences of neighbours along `dim`, taken `n` times."""
    if n == 0:
        return input.clone()
    return ops.diff(input, n=n, axis=dim, prepend=prepend, append=append)


def _precise(input: Tensor, dtype: Any) -> Tensor:
    return full_precision(inexact(input))[0] if dtype is None else as_tensor(input, dtype)


@with_out
@numpy_names
def softmax(input: Tensor, dim: int, dtype: Any = None) -> Tensor:
    """`exp(input)`, scaled to a sum of one along `dim`."""
    return _reduced("softmax", ops.special.softmax, _precise(input, dtype), dim)


@with_out
@numpy_names
def log_softmax(input: Tensor, dim: int, dtype: Any = None) -> Tensor:
    """The logarithm of `softmax`, without its underflow."""
    return _reduced("log_softmax", ops.special.log_softmax, _precise(input, dtype), dim)


@with_out
@numpy_names
def logsumexp(input: Tensor, dim: Any, keepdim: bool = False) -> Tensor:
    """`log(sum(exp(input)))` over `dim`, without overflow."""
    input = _precise(input, None)
    keepdim = keepdim and input.ndim > 0
    return _reduced("logsumexp", ops.special.logsumexp, input, dim, keepdims=keepdim)


@with_out
@numpy_names
def norm(
    input: Tensor, p: Any = "fro", dim: Any = None, keepdim: bool = False, dtype: Any = None
) -> Tensor:
    """The vector norm of order `p` over these dimensions, or with "nuc" the nuclear norm."""
    input = _precise(input, dtype)
    if p == "nuc":
        return matrix_norm(input, p, (-2, -1) if dim is None else dim, keepdim)
    order = 2 if p in ("fro", None) else math.inf if p == "inf" else p
    return ops.linalg.vector_norm(
        input, axis=dims_of("norm", dim, input), keepdims=keepdim, ord=order
    )


@with_out
def matrix_norm(
    A: Tensor, ord: Any = "fro", dim: Any = (-2, -1), keepdim: bool = False, *, dtype: Any = None
) -> Tensor:
    """The norm of the matrices over two dimensions."""
    moved = ops.moveaxis(_precise(A, dtype), tuple(dim), (-2, -1))
    if ord in (2, -2, "nuc") and moved.numel():
        # For PyTorch's subgradients, where singular values tie or vanish.
        result = {2: amax, -2: amin, "nuc": sum}[ord](ops.linalg.svdvals(moved), -1)
        result = result[..., None, None] if keepdim else result
    else:
        result = ops.linalg.matrix_norm(moved, ord=ord, keepdims=keepdim)
    return ops.moveaxis(result, (-2, -1), tuple(dim)) if keepdim else result


@with_out
def hash_tensor(input: Tensor, dim: Any = None, *, keepdim: bool = False, mode: int = 0) -> Tensor:
    """The exclusive or of the elements' bits, once they are widened to 64, as uint64."""
    if mode != 0 or input.is_complex():
        raise RuntimeError(f"hash_tensor: there is no mode {mode} for {input.dtype}")
    bits = (input.double() if input.is_floating_point() else input.long()).array.view(xp.uint64)
    axes = dims_of("hash_tensor", dim, input)
    return Tensor(xp.asarray(xp.bitwise_xor.reduce(bits, axis=axes, keepdims=keepdim)))
