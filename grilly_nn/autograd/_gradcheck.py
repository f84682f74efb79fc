"""Compares backward with finite differences. Everything here waits for the device."""

import math
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import grilly.array as xp
from grilly.array import random
from grilly_nn._runtime._dtypes import INEXACT, complex128, float64
from grilly_nn._runtime._naming import public
from grilly_nn.autograd._backward import grad
from grilly_nn.autograd._modes import enable_grad
from grilly_nn.autograd._tensor import Tensor


@public("grilly_nn.autograd")
class GradcheckError(RuntimeError):
    """Backward and finite differences disagree."""


def _outputs(result: Any) -> list[Tensor]:
    items = result if isinstance(result, tuple | list) else (result,)
    return [x for x in items if isinstance(x, Tensor) and x.dtype.kind in INEXACT]


def _reals(array: xp.ndarray) -> xp.ndarray:
    """A vector on the host of the real parts and then any imaginary parts."""
    flat = xp.reshape(xp.asarray(array, device="cpu"), (-1,))
    parts = (xp.real(flat), xp.imag(flat)) if flat.dtype.kind == "c" else (flat,)
    return xp.astype(xp.concat(parts), float64)


def _from_reals(reals: xp.ndarray, like: Tensor) -> xp.ndarray:
    count = like.numel()
    values = reals[:count] + reals[count:] * 1j if like.is_complex() else reals
    return xp.asarray(xp.reshape(values, like.shape), dtype=like.dtype, device=like.array.device)


def _directions(x: Tensor, generator: random.Generator | None) -> xp.ndarray:
    """As rows: every real coordinate of `x`, or one random direction."""
    count = x.numel() * (2 if x.is_complex() else 1)
    if generator is None or not count:
        return xp.eye(count, dtype=float64, device="cpu")
    direction: xp.ndarray = generator.standard_normal((1, count)) / math.sqrt(count)
    return direction


def _differences(
    run: Callable[[], list[Tensor]], x: Tensor, direction: xp.ndarray, eps: float
) -> list[xp.ndarray]:
    """Each output's slope. `x` is moved in place, so the function may also reach it otherwise."""
    start, step, sides = x.array.copy(), _from_reals(direction * eps, x), []
    try:
        for moved in (start + step, start - step):
            x.array[...] = moved
            sides.append([_reals(output.array) for output in run()])
    finally:
        x.array[...] = start
    return [(ahead - behind) / (2 * eps) for ahead, behind in zip(*sides, strict=True)]


def _backward(output: Tensor, weights: xp.ndarray, inputs: Sequence[Tensor]) -> list[xp.ndarray]:
    if not output.requires_grad:
        return [_reals(xp.zeros_like(x.array)) for x in inputs]
    seed = Tensor(_from_reals(weights, output))
    return [_reals(g.array) for g in grad(output, inputs, seed, True, materialize_grads=True)]


@enable_grad()
def gradcheck(
    func: Callable[..., Any],
    inputs: Any,
    *,
    eps: float = 1e-6,
    atol: float = 1e-5,
    rtol: float = 1e-3,
    raise_exception: bool = True,
    fast_mode: bool = False,
) -> bool:
    """Whether the Jacobian of `func(*inputs)` by backward matches central differences.

    The inputs that require grad should be float64 or complex128. `fast_mode` compares one random
    projection for each input and output. A mismatch raises GradcheckError, or gives False.
    """
    arguments = (inputs,) if isinstance(inputs, Tensor) else tuple(inputs)
    varied = [x for x in arguments if isinstance(x, Tensor) and x.requires_grad]
    if not varied:
        raise ValueError("gradcheck: no input requires grad")
    if any(x.dtype not in (float64, complex128) for x in varied):
        warnings.warn("gradcheck: inputs below double precision are likely to fail", stacklevel=3)
    generator = random.Generator(random.Philox(0), device="cpu") if fast_mode else None

    def run() -> list[Tensor]:
        return _outputs(func(*arguments))

    outputs = run()
    weights = [_directions(output, generator) for output in outputs]
    pulled = [
        [_backward(output, row, varied) for row in rows]
        for output, rows in zip(outputs, weights, strict=True)
    ]
    for source, x in enumerate(varied):
        directions = _directions(x, generator)
        slopes = [_differences(run, x, direction, eps) for direction in directions]
        for target, rows in enumerate(weights):
            if not (len(rows) and slopes):
                continue
            numerical = rows @ xp.stack([slope[target] for slope in slopes], axis=1)
            analytical = xp.stack([row[source] for row in pulled[target]]) @ directions.T
            if xp.all(xp.abs(analytical - numerical) <= atol + rtol * xp.abs(numerical)):
                continue
            if not raise_exception:
                return False
            raise GradcheckError(
                f"Jacobian mismatch for output {target} with respect to input {source}:\n"
                f"numerical:\n{numerical}\nanalytical:\n{analytical}"
            )
    return True


@enable_grad()
def gradgradcheck(
    func: Callable[..., Any], inputs: Any, grad_outputs: Any = None, **options: Any
) -> bool:
    """`gradcheck` of the gradients, with respect to the inputs and to `grad_outputs`."""
    arguments = (inputs,) if isinstance(inputs, Tensor) else tuple(inputs)
    if grad_outputs is None:
        generator = random.Generator(random.Philox(1), device="cpu")
        grad_outputs = [
            Tensor(
                _from_reals(generator.standard_normal(_reals(x.array).shape), x), requires_grad=True
            )
            for x in _outputs(func(*arguments))
            if x.requires_grad
        ]
    seeds = (grad_outputs,) if isinstance(grad_outputs, Tensor) else tuple(grad_outputs)
    varied = [x for x in arguments if isinstance(x, Tensor) and x.requires_grad]

    def gradients(*given: Any) -> tuple[Tensor, ...]:
        outputs = [x for x in _outputs(func(*arguments)) if x.requires_grad]
        return grad(outputs, varied, seeds, create_graph=True, materialize_grads=True)

    return gradcheck(gradients, (*arguments, *seeds), **options)
