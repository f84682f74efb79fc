"""Derivatives of functions of tensors, as in `torch.autograd.functional`.

Each takes a tensor or a tuple of them, and nests its results as the outputs and the inputs are.
"""

# The differentiable namespace has no types, so results get theirs here.
# mypy: warn-return-any=False

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from grilly_nn.autograd._backward import grad
from grilly_nn.autograd._modes import enable_grad
from grilly_nn.autograd._primitive import ops
from grilly_nn.autograd._tensor import Tensor, detached
from grilly_nn.autograd._trees import leaves, mapped, rebuilt

__all__ = ["hessian", "hvp", "jacobian", "jvp", "vhp", "vjp"]

Function = Callable[..., Any]


def _run(func: Function, inputs: Any, create_graph: bool) -> tuple[list[Tensor], Any]:
    """Aliases of the inputs that have a gradient of their own, and the outputs."""
    given = inputs if isinstance(inputs, tuple) else (inputs,)
    if not all(isinstance(x, Tensor) for x in given):
        raise TypeError("the inputs must be a tensor or a tuple of tensors")
    own = [
        x[...] if create_graph and x.requires_grad else x.detach().requires_grad_() for x in given
    ]
    outputs = func(*own)
    if not all(isinstance(x, Tensor) for x in leaves(outputs)):
        raise TypeError("the function must return a tensor or a tuple of tensors")
    return own, outputs


def _pulled(
    outputs: Sequence[Tensor],
    inputs: Sequence[Tensor],
    seeds: Any,
    create_graph: bool,
    strict: bool,
) -> list[Tensor]:
    pairs = [(x, seed) for x, seed in zip(outputs, seeds, strict=True) if x.requires_grad]
    roots, seeds = [x for x, _ in pairs], [seed for _, seed in pairs]
    found = grad(roots, inputs, seeds, True, create_graph, allow_unused=not strict)
    return [ops.zeros_like(x) if g is None else g for x, g in zip(inputs, found, strict=True)]


def _released(tree: Any, create_graph: bool) -> Any:
    return tree if create_graph else mapped(detached, tree)


def _directions(v: Any, like: Sequence[Tensor]) -> list[Tensor]:
    found = [ops.ones_like(x) for x in like if x.numel() == 1] if v is None else leaves(v)
    if [x.shape for x in found] != [x.shape for x in like]:
        raise RuntimeError(f"v must have the shapes {[x.shape for x in like]}")
    return found


@enable_grad()
def vjp(
    func: Function, inputs: Any, v: Any = None, create_graph: bool = False, strict: bool = False
) -> Any:
    """The outputs, and `v` times their Jacobian. With `strict`, an unused input is an error."""
    own, outputs = _run(func, inputs, create_graph)
    found = _pulled(leaves(outputs), own, _directions(v, leaves(outputs)), create_graph, strict)
    return _released((outputs, rebuilt(inputs, found)), create_graph)


@enable_grad()
def jvp(
    func: Function, inputs: Any, v: Any = None, create_graph: bool = False, strict: bool = False
) -> Any:
    """The outputs, and their Jacobian times `v`, by differentiating backward in turn."""
    own, outputs = _run(func, inputs, create_graph)
    seeds = [ops.zeros_like(x).requires_grad_() for x in leaves(outputs)]
    pulled = _pulled(leaves(outputs), own, seeds, True, strict)
    found = _pulled(pulled, seeds, _directions(v, own), create_graph, strict)
    return _released((outputs, rebuilt(outputs, found)), create_graph)


@enable_grad()
def jacobian(
    func: Function,
    inputs: Any,
    create_graph: bool = False,
    strict: bool = False,
    vectorize: bool = False,
    strategy: str = "reverse-mode",
) -> Any:
    """With the output's axes first. It takes a backward pass for each element, in any strategy."""
    own, outputs = _run(func, inputs, create_graph)

    def of_output(y: Tensor) -> Any:
        places = ops.arange(y.numel(), device=y.array.device).reshape(y.shape)
        seeds = ((places == at).to(y.dtype) for at in range(max(y.numel(), 1)))
        rows = [_pulled([y], own, [seed], create_graph, strict) for seed in seeds]
        columns = (ops.stack(column)[: y.numel()] for column in zip(*rows, strict=True))
        return rebuilt(inputs, [x.reshape((*y.shape, *x.shape[1:])) for x in columns])

    return _released(mapped(of_output, outputs), create_graph)


def _with_gradient(func: Function, inputs: Any, strict: bool, values: list[Any]) -> Function:
    def gradient(*own: Tensor) -> Any:
        values.append(func(*own))
        if not isinstance(values[-1], Tensor) or values[-1].numel() != 1:
            raise RuntimeError("a Hessian needs a function that returns one number")
        return rebuilt(inputs, _pulled(values[-1:], own, [None], True, strict))

    return gradient


def hessian(
    func: Function,
    inputs: Any,
    create_graph: bool = False,
    strict: bool = False,
    vectorize: bool = False,
    outer_jacobian_strategy: str = "reverse-mode",
) -> Any:
    """The `jacobian` of the gradient of a function that returns one number."""
    return jacobian(_with_gradient(func, inputs, strict, []), inputs, create_graph, strict)


def vhp(
    func: Function, inputs: Any, v: Any = None, create_graph: bool = False, strict: bool = False
) -> Any:
    """The output, and `v` times its Hessian."""
    values: list[Tensor] = []
    found = vjp(_with_gradient(func, inputs, strict, values), inputs, v, create_graph, strict)[1]
    return _released(values[0], create_graph), found


def hvp(
    func: Function, inputs: Any, v: Any = None, create_graph: bool = False, strict: bool = False
) -> Any:
    """The output, and its Hessian times `v`. A Hessian is symmetric, so this is `vhp`."""
    return vhp(func, inputs, v, create_graph, strict)
