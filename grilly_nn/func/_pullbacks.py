"""Runs a function so that gradients can be pulled back through it: by a tape, or by the graph."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

import grilly.array as xp
from grilly_nn._runtime._dtypes import INEXACT
from grilly_nn.autograd import enable_grad, grad, is_grad_enabled, namespace
from grilly_nn.autograd._graph import Node, edge_of
from grilly_nn.autograd._tape.tape import Tape
from grilly_nn.autograd._tensor import Array, Tensor
from grilly_nn.autograd._trees import leaves, mapped, rebuilt

# From the differentiated values, to the outputs and what else the function has returned.
Flat = Callable[[Sequence[Any]], tuple[Any, Any]]
_NUMBERS = (float, complex, np.generic)


def _check_inexact(name: str, x: Any) -> None:
    is_data = isinstance(x, (Tensor, np.ndarray, *_NUMBERS)) or type(x) is Array
    dtype = getattr(x, "dtype", None)
    if not is_data or (dtype is not None and dtype.kind not in INEXACT):
        raise TypeError(
            f"{name}: only floats, and floating or complex arrays and tensors, can be"
            f" differentiated, not {type(x).__name__ if dtype is None else dtype}. Convert it, or"
            " pass it as an argument that is not among `argnums`"
        )


class OnArrays:
    """The function gets copies, so it may write to them and the caller's arrays stay the same."""

    space: Any = xp

    def __init__(self, name: str, function: Flat, given: Sequence[Any], is_kept: bool) -> None:
        """If the pullback `is_kept`, the program goes on before it is used, maybe often."""
        self._tape = tape = Tape()
        self._is_kept = is_kept
        self._device = device = next((x.device for x in given if type(x) is Array), None)
        copies = [xp.array(x, device=None if type(x) is Array else device) for x in given]
        # A scalar stays one, so that `t += dt` changes no other variable.
        copies = [
            copy[()] if isinstance(x, _NUMBERS) else copy
            for x, copy in zip(given, copies, strict=True)
        ]
        self._inputs = [(tape.watch(x), x.device) for x in copies]
        with tape.listening():
            output, self.aux = function(copies)
            self.output = mapped(lambda x: self._as_output(name, x), output)
        self._outputs = [tape.place_of(x) for x in leaves(self.output)]
        if is_kept:
            tape.keeper.rescue()

    def _as_output(self, name: str, x: Any) -> Array:
        if type(x) is Array:
            return x
        if not isinstance(x, (int, np.ndarray, *_NUMBERS)):
            raise TypeError(
                f"{name}: a function of arrays must return arrays, not {type(x).__name__};"
                " return anything else with has_aux=True"
            )
        return xp.asarray(x, device=self._device)

    def pull(self, seeds: Sequence[Any]) -> list[Any]:
        found = self._tape.gradients(
            zip(self._outputs, seeds, strict=True),
            [place for place, _ in self._inputs],
            is_last=not self._is_kept,
        )
        return [
            xp.zeros(place.shape, place.dtype, device=device) if g is None else g
            for g, (place, device) in zip(found, self._inputs, strict=True)
        ]


def _has_other_leaves(tensors: Sequence[Tensor], own: Sequence[Tensor]) -> bool:
    """Whether a leaf besides `own` wants a gradient through these tensors."""
    seen = set(map(id, own))
    waiting = list(map(edge_of, tensors))
    while waiting:
        edge = waiting.pop()
        if edge is not None and id(edge[0]) not in seen:
            if not isinstance(edge[0], Node):
                return True
            seen.add(id(edge[0]))
            waiting += edge[0].edges
    return False


class OnTensors:
    """The results stay in the graph if a tensor from outside wants a gradient through them."""

    space: Any = namespace

    def __init__(self, name: str, function: Flat, given: Sequence[Any], is_kept: bool) -> None:
        self._is_kept = is_kept
        with enable_grad():
            tensors = [namespace.asarray(x) for x in given]
            # An alias has a gradient of its own, even if the function also reaches the tensor.
            self._inputs = [
                x[...] if x.requires_grad else x.detach().requires_grad_() for x in tensors
            ]
            output, aux = function([x.clone() for x in self._inputs])
        self._outputs = leaves(output)
        for x in self._outputs:
            if not isinstance(x, Tensor):
                raise TypeError(
                    f"{name}: a function of tensors must return tensors, not {type(x).__name__};"
                    " return anything else with has_aux=True"
                )
        self.output, self.aux = mapped(self._released, (output, aux))

    def _is_nested(self, tensors: Sequence[Tensor]) -> bool:
        return is_grad_enabled() and _has_other_leaves(tensors, self._inputs)

    def _released(self, x: Any) -> Any:
        return x.detach() if isinstance(x, Tensor) and not self._is_nested([x]) else x

    def pull(self, seeds: Sequence[Any]) -> list[Any]:
        pairs = [
            (x, seed)
            for x, seed in zip(self._outputs, seeds, strict=True)
            if seed is not None and x.requires_grad
        ]
        is_nested = self._is_nested(leaves(pairs))
        found = grad(
            [x for x, _ in pairs],
            self._inputs,
            [seed for _, seed in pairs],
            retain_graph=self._is_kept or is_nested,
            create_graph=is_nested,
            allow_unused=True,
        )
        return [
            namespace.zeros_like(x) if g is None else g
            for g, x in zip(found, self._inputs, strict=True)
        ]


class Pullback:
    """One call of a function, with respect to the arguments at `argnums`."""

    def __init__(
        self,
        name: str,
        function: Callable[..., Any],
        arguments: Sequence[Any],
        argnums: int | tuple[int, ...],
        has_aux: bool,
        is_kept: bool,
    ) -> None:
        positions = _positions(name, argnums, len(arguments))
        chosen = tuple(arguments[at] for at in positions)
        self.inputs = leaves(chosen)
        if not self.inputs:
            raise ValueError(f"{name}: the arguments hold nothing to differentiate")
        for x in self.inputs:
            _check_inexact(name, x)
        self._nesting = mapped(lambda _: None, chosen[0] if isinstance(argnums, int) else chosen)

        def flat(values: Sequence[Any]) -> tuple[Any, Any]:
            replaced = dict(zip(positions, rebuilt(chosen, values), strict=True))
            result = function(*[replaced.get(at, x) for at, x in enumerate(arguments)])
            if has_aux and not (isinstance(result, tuple) and len(result) == 2):
                raise TypeError(f"{name}: with has_aux=True the function must return (output, aux)")
            return result if has_aux else (result, None)

        kind = OnTensors if any(isinstance(x, Tensor) for x in self.inputs) else OnArrays
        run = kind(name, flat, self.inputs, is_kept)
        self.output, self.aux, self.pull, self.space = run.output, run.aux, run.pull, run.space

    def nested(self, values: Sequence[Any]) -> Any:
        """A value for each input, nested as the differentiated arguments are."""
        return rebuilt(self._nesting, values)


def _positions(name: str, argnums: int | tuple[int, ...], count: int) -> list[int]:
    given = argnums if isinstance(argnums, tuple) else (argnums,)
    if not all(isinstance(at, int) for at in given):
        raise TypeError(f"{name}: argnums must be an integer or a tuple of them, not {argnums!r}")
    if not all(-count <= at < count for at in given):
        raise ValueError(
            f"{name}: argnums is {argnums}, but there are {count} positional arguments"
        )
    positions = [at % count for at in given]
    if len(set(positions)) < len(positions):
        raise ValueError(f"{name}: argnums {argnums} names an argument twice")
    return positions
