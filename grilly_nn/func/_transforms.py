"""The public transforms. Each checks its input, and pulls gradients back through one call."""

import functools
import math
from collections.abc import Callable
from typing import Any, TypeVar

import grilly
import grilly.array as xp
from grilly_nn._runtime._dtypes import FLOATING
from grilly_nn.autograd._graph import is_recorded
from grilly_nn.autograd._tensor import Array, Tensor
from grilly_nn.autograd._trees import leaves, mapped, rebuilt
from grilly_nn.func._pullbacks import Pullback

Argnums = int | tuple[int, ...]
Function = Callable[..., Any]
Tree = TypeVar("Tree")


def _transformed(
    name: str,
    func: Function,
    argnums: Argnums,
    has_aux: bool,
    finish: Callable[[Pullback], Any],
    is_kept: bool = False,
) -> Function:
    if not callable(func):
        raise TypeError(f"{name}: needs a function, not {type(func).__name__}")

    @functools.wraps(func, updated=())
    def call(*arguments: Any, **options: Any) -> Any:
        function = functools.partial(func, **options)
        return finish(Pullback(name, function, arguments, argnums, has_aux, is_kept))

    return call


def _gradient(name: str, run: Pullback) -> Any:
    output = run.output
    if getattr(output, "shape", None) != () or output.dtype.kind not in FLOATING:
        found = f"{output.dtype} of shape {output.shape}" if hasattr(output, "shape") else "several"
        raise TypeError(
            f"{name}: the function must return one real float, not {found}; sum it, use jacrev or"
            " vjp, or return the rest with has_aux=True"
        )
    return run.nested(run.pull([run.space.ones_like(output)]))


def _value(run: Pullback, has_aux: bool) -> Any:
    return (run.output, run.aux) if has_aux else run.output


def grad(func: Function, argnums: Argnums = 0, has_aux: bool = False) -> Function:
    """A function that gives the gradient of `func`, which returns one real number.

    The gradient is nested as the argument at `argnums` is, or is a tuple of such. `func` gets a
    copy of those arguments, and may write to it. With `has_aux` it returns `(output, aux)`, and the
    new function `(gradient, aux)`. Does not wait for the device.

    >>> def energy(u):
    ...     u[1:] -= u[:-1]
    ...     return (u * u).sum()
    >>> grad(energy)(xp.asarray([1.0, 3.0])).tolist()
    [-2.0, 4.0]
    """

    def finish(run: Pullback) -> Any:
        gradient = _gradient("grad", run)
        return (gradient, run.aux) if has_aux else gradient

    return _transformed("grad", func, argnums, has_aux, finish)


def value_and_grad(func: Function, argnums: Argnums = 0, has_aux: bool = False) -> Function:
    """As `grad`, but gives `(output, gradient)`, or `((output, aux), gradient)`, as in JAX."""

    def finish(run: Pullback) -> Any:
        return _value(run, has_aux), _gradient("value_and_grad", run)

    return _transformed("value_and_grad", func, argnums, has_aux, finish)


def grad_and_value(func: Function, argnums: Argnums = 0, has_aux: bool = False) -> Function:
    """`value_and_grad` in PyTorch's order: `(gradient, output)`, or `(gradient, (output, aux))`."""

    def finish(run: Pullback) -> Any:
        return _gradient("grad_and_value", run), _value(run, has_aux)

    return _transformed("grad_and_value", func, argnums, has_aux, finish)


def _in_order_of(outputs: Any, cotangents: Any) -> list[Any]:
    """A cotangent for each output. Below an output, a list is the data of an array."""
    if isinstance(outputs, dict):
        if isinstance(cotangents, dict) and outputs.keys() == cotangents.keys():
            return _in_order_of([*outputs.values()], [cotangents[key] for key in outputs])
    elif not isinstance(outputs, tuple | list):
        return [cotangents]
    elif isinstance(cotangents, tuple | list) and len(outputs) == len(cotangents):
        return [x for pair in zip(outputs, cotangents, strict=True) for x in _in_order_of(*pair)]
    raise ValueError("vjp: the cotangents must be nested as the function's outputs are")


def vjp(func: Function, *primals: Any, has_aux: bool = False) -> tuple[Any, ...]:
    """`(output, pullback)` of `func(*primals)`, and then `aux` if `has_aux`.

    `pullback(cotangents)` takes the gradient of the output, and gives a tuple with that of each
    primal. It may be called any number of times.

    >>> y, pullback = vjp(xp.cumsum, xp.ones(3))
    >>> pullback(xp.ones(3))[0].tolist()
    [3.0, 2.0, 1.0]
    """
    run = Pullback("vjp", func, primals, tuple(range(len(primals))), has_aux, is_kept=True)

    def pullback(cotangents: Any) -> Any:
        seeds = []
        for x, given in zip(leaves(run.output), _in_order_of(run.output, cotangents), strict=True):
            seed = run.space.asarray(given, device=x.device)
            if seed.shape != x.shape:
                raise ValueError(
                    f"vjp: a cotangent of shape {seed.shape} for an output of shape {x.shape}"
                )
            seeds.append(seed)
        return run.nested(run.pull(seeds))

    return (run.output, pullback, run.aux) if has_aux else (run.output, pullback)


def _jacobians(run: Pullback, number: int) -> Any:
    """Those of one output, with a pass for each of its elements."""
    outputs, space = leaves(run.output), run.space
    output = outputs[number]
    if any(xp.iscomplexobj(getattr(x, "array", x)) for x in (output, *run.inputs)):
        raise TypeError("jacrev: needs real inputs and outputs; pass the two parts, or use vjp")
    count = math.prod(output.shape)
    positions = space.reshape(space.arange(count, device=output.device), output.shape)
    seeds: list[Any] = [None] * len(outputs)
    rows = []
    for position in range(max(count, 1)):
        seeds[number] = space.astype(positions == position, output.dtype)
        rows.append(run.pull(seeds))
    columns = [space.stack(list(column))[:count] for column in zip(*rows, strict=True)]
    return run.nested([space.reshape(x, (*output.shape, *x.shape[1:])) for x in columns])


def jacrev(
    func: Function, argnums: Argnums = 0, *, has_aux: bool = False, chunk_size: int | None = None
) -> Function:
    """A function that gives the Jacobian of `func`, with the output's axes before the input's.

    The result is nested as the outputs are, and within that as the arguments. `func` runs once, and
    backward once for each element of the output, whatever the `chunk_size`.

    >>> jacrev(lambda x: x[0] * x)(xp.asarray([2.0, 3.0])).tolist()
    [[4.0, 0.0], [3.0, 2.0]]
    """

    def finish(run: Pullback) -> Any:
        found = [_jacobians(run, number) for number in range(len(leaves(run.output)))]
        jacobians = rebuilt(run.output, found)
        return (jacobians, run.aux) if has_aux else jacobians

    return _transformed("jacrev", func, argnums, has_aux, finish, is_kept=True)


def detach(x: Tree) -> Tree:
    """The same values as constants, which no gradient passes and which the host may read.

    An array is copied, and a tensor detached, also in tuples, lists and dicts.

    >>> float(grad(lambda x: x * float(detach(x)))(3.0))
    3.0
    """

    def constant(leaf: Any) -> Any:
        if isinstance(leaf, Tensor):
            return leaf.detach()
        return leaf.copy("K") if type(leaf) is Array else leaf

    with grilly.observe(None):
        result: Tree = mapped(constant, x)
    return result


def jvp(func: Function, primals: Any, tangents: Any, *, has_aux: bool = False) -> tuple[Any, ...]:
    """`(output, slope)` of `func(*primals)` along `tangents`, and then `aux` if `has_aux`.

    The slope is the pullback of the pullback, so `func` needs a second derivative.
    """
    if not isinstance(primals, tuple) or not isinstance(tangents, tuple):
        raise TypeError("jvp: the primals and the tangents must be tuples")
    output, pullback, *aux = vjp(func, *primals, has_aux=has_aux)
    zeros = mapped(lambda x: x.__array_namespace__().zeros_like(x), output)
    slope = vjp(pullback, zeros)[1](tangents)[0]
    if any(isinstance(x, Tensor) for x in leaves(slope)) and not is_recorded(
        *leaves((output, tangents))
    ):
        slope = detach(slope)  # only the pullback's own leaves keep it in the graph
    return output, slope, *aux


def jacfwd(func: Function, argnums: Argnums = 0, has_aux: bool = False) -> Function:
    """The same Jacobian as `jacrev`, and by the same passes."""
    return jacrev(func, argnums, has_aux=has_aux)


def hessian(func: Function, argnums: Argnums = 0) -> Function:
    """A function that gives the second derivatives of `func`."""
    return jacrev(jacrev(func, argnums), argnums)
