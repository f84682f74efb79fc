"""Gradient rules of matrix products and `einsum`."""

import functools
import math
import string
from collections.abc import Sequence
from typing import Any

import grilly.array as xp
from grilly_nn.autograd._composition import composed, defines
from grilly_nn.autograd._graph import Gradients, Group, edge_of, is_recorded, record
from grilly_nn.autograd._primitive import on_one_device, ops, primitive
from grilly_nn.autograd._rules.helpers import adjoint, arrays_of, conjugate
from grilly_nn.autograd._tape.table import define
from grilly_nn.autograd._tensor import Array, Tensor, unwrapped
from grilly_nn.autograd._views import mark_view


def _rows(x: Tensor) -> Any:
    return ops.reshape(x, (math.prod(x.shape[:-1]), x.shape[-1]))


def _left_factor(g: Tensor, y: Tensor) -> Tensor:
    return matmul(g, adjoint(y))


def _right_factor(g: Tensor, x: Tensor, shared: bool) -> Tensor:
    # For one matrix under a whole batch, a single product does the sum over the batch.
    return _matmul(adjoint(_rows(x)), _rows(g), shared=False) if shared else matmul(adjoint(x), g)


_matmul = primitive("matmul", lambda x, y, shared: xp.matmul(x, y), _left_factor, _right_factor)


@defines(ops)
def matmul(x1: Tensor, x2: Tensor, /) -> Tensor:
    x1, x2 = on_one_device(x1, x2)
    if not is_recorded(x1, x2):
        return Tensor(xp.matmul(unwrapped(x1), unwrapped(x2)))
    x1, x2 = ops.asarray(x1), ops.asarray(x2)
    if x1.ndim == 1 and x2.ndim:
        return matmul(x1[None], x2)[(..., 0) if x2.ndim == 1 else (..., 0, slice(None))]
    if x2.ndim == 1 and x1.ndim:
        return matmul(x1, x2[:, None])[..., 0]
    return _matmul(x1, x2, shared=x2.ndim == 2 < x1.ndim)


def _as_matrices(g: Array, a_ndim: int, b_ndim: int) -> Tensor:
    """With the axes that the product's vectors did not leave."""
    g = g[..., None] if b_ndim == 1 else g
    return Tensor(g[..., None, :] if a_ndim == 1 else g)


def _product_left(g: Array, b: Array, a_shape: tuple[int, ...]) -> Array:
    right = Tensor(b[:, None] if b.ndim == 1 else b)
    return _left_factor(_as_matrices(g, len(a_shape), b.ndim), right).array


def _product_right(g: Array, a: Array, b_shape: tuple[int, ...]) -> Array:
    left, shared = Tensor(a[None] if a.ndim == 1 else a), len(b_shape) <= 2 < a.ndim
    result = _right_factor(_as_matrices(g, a.ndim, len(b_shape)), left, shared).array
    return result[..., 0] if len(b_shape) == 1 else result


define("product", "a b", a=_product_left, b=_product_right)


def _spelled_out(equation: str, shapes: Sequence[tuple[int, ...]]) -> tuple[list[str], str]:
    """A checked equation's terms and output, with letters of their own for `...`."""
    inputs, arrow, output = equation.replace(" ", "").partition("->")
    terms = inputs.split(",")
    hidden = [
        len(shape) - len(term.replace("...", "")) for term, shape in zip(terms, shapes, strict=True)
    ]
    spare = "".join(letter for letter in string.ascii_letters if letter not in equation)[
        : max(hidden)
    ]
    if not arrow:
        output = "..." + "".join(
            sorted(c for c in set(inputs) if c.isalpha() and inputs.count(c) == 1)
        )
    terms = [
        term.replace("...", spare[len(spare) - n :]) for term, n in zip(terms, hidden, strict=True)
    ]
    return terms, output.replace("...", spare)


def _einsum_gradient(g: Tensor, position: int, values: dict[str, Any]) -> Any:
    """The same sum with the operand and the output exchanged."""
    terms, output = _spelled_out(values["equation"], values["shapes"])
    own, shape = terms.pop(position), values["shapes"][position]
    factors = [conjugate(x) for other, x in enumerate(values["factors"]) if other != position]
    terms.append(output)
    factors.append(g)
    spare = (letter for letter in string.ascii_letters if letter not in own + "".join(terms))
    target = ""
    for letter, extent in zip(own, shape, strict=True):
        if letter in target:
            # A repeated letter picked a diagonal, which an identity matrix puts back.
            target += next(spare)
            terms.append(letter + target[-1])
            factors.append(ops.eye(extent, dtype=g.dtype, device=g.device))
        else:
            target += letter
    # Along a letter that no other term has, the gradient is constant.
    present = [letter in "".join(terms) for letter in target]
    letters = "".join(letter for letter, found in zip(target, present, strict=True) if found)
    result = einsum(f"{','.join(terms)}->{letters}", *factors)
    result = result[tuple(slice(None) if found else None for found in present)]
    whole = xp.broadcast_shapes(result.shape, shape)
    return ops.broadcast_to(result, whole)


def _einsum_rule(grads: Gradients, needs: Sequence[bool], values: dict[str, Any]) -> Gradients:
    g: Any = grads[0]
    return [_einsum_gradient(g, at, values) if need else None for at, need in enumerate(needs)]


@defines(ops)
def einsum(equation: Any, /, *operands: Tensor) -> Any:
    if not isinstance(equation, str):
        return composed(xp.einsum)(equation, *operands)
    tensors = on_one_device(*map(ops.asarray, operands))
    result = Tensor(xp.einsum(equation, *arrays_of(tensors)))
    wanted = [at for at, x in enumerate(tensors) if edge_of(x)]
    kept = Group(None if wanted == [at] else x for at, x in enumerate(tensors))
    shapes = [x.shape for x in tensors]
    record(
        "EinsumBackward",
        _einsum_rule,
        tensors,
        (result,),
        equation=equation,
        shapes=shapes,
        factors=kept,
    )
    if len(tensors) == 1 and xp.may_share_memory(result.array, tensors[0].array):
        mark_view(result, tensors[0], functools.partial(einsum, equation), {})
    return result
