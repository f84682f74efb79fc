"""Makes a differentiable function from an array function and its gradient rules.

There is one rule for each operand, or None. A rule gets the gradient of the result, and whatever
else its parameters name: the operands `x`, `y` and `z`, the result `out`, the first operand's
`shape`, or an option of the call. Only what the rules of the operands that want a gradient name is
kept. A rule may leave broadcast axes and a wider dtype for backward to remove. Rules compute with
differentiable functions, which gives the higher orders.

An operand on `cpu` that meets one on a GPU is moved there.
"""

import functools
import operator
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any, TypeVar, cast

import numpy as np

import grilly.array as xp
from grilly_nn._runtime._dtypes import HALVES, INEXACT, float32
from grilly_nn.autograd._base import wrap
from grilly_nn.autograd._graph import Gradients, Node, edge_of
from grilly_nn.autograd._modes import state
from grilly_nn.autograd._tensor import Array, Operation, Tensor, unwrapped
from grilly_nn.autograd._views import mark_view

Defined = TypeVar("Defined", bound=Callable[..., Any])
Value = TypeVar("Value")
GradientRule = Callable[..., Tensor | None]

# The differentiable namespace, with the standard's signatures. The files of `_rules` fill it.
ops: Any = ModuleType("grilly_nn.autograd.namespace", "The Array API standard, on tensors.")
for _part in ("fft", "linalg", "special"):
    setattr(ops, _part, ModuleType(f"{ops.__name__}.{_part}"))

_OPERANDS = {"x": 0, "y": 1, "z": 2}
_DATA = (Array, np.ndarray, list, tuple)


def named(function: Defined, name: str, summary: str | None = None) -> Defined:
    """Gives a function that another has made the name and the docstring that users see."""
    function.__name__ = function.__qualname__ = name
    function.__doc__ = summary
    return function


def label_of(name: str) -> str:
    return name.title().replace("_", "") + "Backward"


def parameters_of(rule: GradientRule) -> tuple[str, ...]:
    return rule.__code__.co_varnames[1 : rule.__code__.co_argcount]


def on_one_device(*operands: Any) -> Sequence[Any]:
    """The operands, with the tensors on `cpu` moved to the GPU of another, differentiably."""
    devices = set()
    for x in operands:
        if isinstance(x, Tensor):
            devices.add(x.array.device)
    if len(devices) < 2:
        return operands
    gpu = next(device for device in devices if device.kind != "host")
    return [
        ops.asarray(x, device=gpu) if isinstance(x, Tensor) and not x.is_cuda else x
        for x in operands
    ]


def _moved(operands: Sequence[Any]) -> Sequence[Any] | None:
    """Other operands for a call that has failed, if any. Calls that succeed pay nothing for it."""
    moved = on_one_device(*operands)
    return None if all(map(operator.is_, moved, operands)) else moved


def arrays_in(operands: Sequence[Any]) -> list[Any]:
    """The operands, with the array of each tensor in its place."""
    # Before Python 3.12 a comprehension is a call of its own, which every operation would pay for.
    arrays = []
    for x in operands:
        arrays.append(x.array if isinstance(x, Tensor) else x)
    return arrays


def widened(x: Value) -> Value:
    """A tensor of 16-bit floats in float32; anything else as it is."""
    if isinstance(x, Tensor) and x.array.dtype in HALVES:
        return cast(Value, ops.asarray(x, float32))
    return x


def primitive(
    name: str,
    forward: Callable[..., Any],
    *rules: GradientRule | None,
    view: bool = False,
    wide: bool = False,
) -> Operation:
    """The function of operands by position and options by name.

    `view`: it returns one of `x`. `wide`: its rules round more than once, so they are given
    16-bit floats in float32.
    """
    label = label_of(name)
    wanted = [parameters_of(rule) if rule else () for rule in rules]
    with_rule = [(position, rule) for position, rule in enumerate(rules) if rule]
    without_rule = [position for position, rule in enumerate(rules) if rule is None]

    def backward(grads: Gradients, needs: Sequence[bool], values: dict[str, Any]) -> Gradients:
        results: list[Tensor | None] = [None] * len(rules)
        grad: Any = grads[0]
        if wide and grad.array.itemsize == 2:
            grad, values = widened(grad), {key: widened(x) for key, x in values.items()}
        for position, rule in with_rule:
            if needs[position]:
                results[position] = rule(grad, *map(values.__getitem__, wanted[position]))
        return results

    def record(
        out: Tensor, operands: Sequence[Any], edges: list[Any], options: dict[str, Any]
    ) -> None:
        array = out.array
        node = Node(label, backward, edges, 1, True)
        out._edge = (node, 0, array.shape, array.dtype)
        saved: Any = node.saved
        for position, edge in enumerate(edges):
            for key in wanted[position] if edge else ():
                if key in saved:
                    continue
                if key in options:
                    node.keep(key, options[key])
                elif key == "shape":
                    saved[key] = operands[0].array.shape
                else:
                    value = out if key == "out" else operands[_OPERANDS[key]]
                    if isinstance(value, _DATA):
                        value = Tensor(xp.asarray(value, device=array.device))
                    node.keep(key, value)

    def call(*operands: Any, **options: Any) -> Tensor:
        try:
            array = forward(*arrays_in(operands), **options)
        except ValueError:
            if moved := _moved(operands):
                return call(*moved, **options)
            raise
        out = wrap(array) if type(array) is Array else Tensor(array)
        if state.grad_enabled and out.array.dtype.kind in INEXACT:
            edges = list(map(edge_of, operands))
            for position in without_rule:
                edges[position] = None
            if any(edges):
                record(out, operands, edges, options)
        if view and isinstance(operands[0], Tensor):
            mark_view(out, operands[0], call, options)
        return out

    return named(call, name)


def wrapped(value: Any) -> Any:
    """Tensors in place of the arrays in a result."""
    if type(value) is Array:
        return wrap(value)
    if isinstance(value, tuple | list):
        items = map(wrapped, value)
        return type(value)(*items) if hasattr(value, "_fields") else type(value)(items)
    return value


def without_gradient(function: Callable[..., Any]) -> Callable[..., Any]:
    """An array function on tensors, whose result is outside the graph."""

    @functools.wraps(function, updated=())
    def call(*args: Any, **kwargs: Any) -> Any:
        options = kwargs and {name: unwrapped(value) for name, value in kwargs.items()}
        try:
            return wrapped(function(*arrays_in(args), **options))
        except ValueError:
            if moved := _moved(args):
                return call(*moved, **kwargs)
            raise

    return call
