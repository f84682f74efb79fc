"""Operations with a backward of their own."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import grilly.array as xp
from grilly_nn._runtime._naming import public
from grilly_nn.autograd._base import wrap
from grilly_nn.autograd._graph import Edge, Gradients, Group, Node, Saved, attach, edge_of
from grilly_nn.autograd._in_place import adopt_history, check_writable
from grilly_nn.autograd._modes import no_grad, state
from grilly_nn.autograd._primitive import ops
from grilly_nn.autograd._tensor import Array, Tensor, increment_version
from grilly_nn.autograd._views import mark_view

_HOLDERS = (Tensor, Array, list, dict)
_SEQUENCES = (tuple, list)


@public("grilly_nn.autograd")
class FunctionCtx:
    """Carries values from `forward` to `backward`, also as attributes of one's own choice."""

    needs_input_grad: tuple[bool, ...]
    _edges: Sequence["Edge | None"]
    _to_save: tuple[Tensor | None, ...] = ()
    _restored: tuple[Any, ...] | None = None
    _constant: tuple[Tensor, ...] = ()
    _dirty: tuple[Tensor, ...] = ()
    _materialize = True

    def save_for_backward(self, *tensors: Tensor | None) -> None:
        """Keeps tensors until backward has run, and makes writing to them an error."""
        for tensor in tensors:
            if tensor is not None and not isinstance(tensor, Tensor):
                raise TypeError(
                    f"save_for_backward takes tensors and None, not {type(tensor).__name__}"
                )
        self._to_save = tensors

    @property
    def saved_tensors(self) -> tuple[Any, ...]:
        """What `save_for_backward` was given. Read it in `backward`."""
        if self._restored is None:
            raise RuntimeError("saved_tensors can be read only in backward")
        return self._restored

    def mark_non_differentiable(self, *outputs: Tensor) -> None:
        """These outputs do not require grad."""
        self._constant += outputs

    def mark_dirty(self, *inputs: Tensor) -> None:
        """These inputs were written to. `forward` must return them."""
        self._dirty += inputs

    def set_materialize_grads(self, value: bool) -> None:
        """With False, `backward` gets None rather than zeros for an output without a gradient."""
        self._materialize = value


def _among(tensor: Any, tensors: Sequence[Any]) -> bool:
    return id(tensor) in map(id, tensors)


def _holds_data(value: Any) -> bool:
    return any(map(_holds_data, value)) if isinstance(value, tuple) else isinstance(value, _HOLDERS)


def _backward(grads: Gradients, needs: Sequence[bool], values: dict[str, Any]) -> Gradients:
    function, ctx, layouts = values["call"]
    # Backward reaches a node only with a gradient, so a single output never lacks one.
    if layouts and ctx._materialize:
        grads = [
            Tensor(xp.zeros(layout[0], dtype=layout[1], device=layout[2]))
            if grad is None and layout
            else grad
            for grad, layout in zip(grads, layouts, strict=True)
        ]
    ctx._restored, ctx.needs_input_grad = values["tensors"], tuple(needs)
    try:
        returned = function.backward(ctx, *grads)
    finally:
        ctx._restored = None
    results = list(returned) if isinstance(returned, _SEQUENCES) else [returned]
    while len(results) > len(needs) and results[-1] is None:
        results.pop()
    if len(results) != len(needs):
        raise RuntimeError(
            f"{function.__name__}.backward returned {len(results)} gradients for"
            f" {len(needs)} inputs"
        )
    for position, result in enumerate(results):
        if type(result) is Array:
            results[position] = wrap(result)
        elif result is not None and not isinstance(result, Tensor):
            raise TypeError(
                f"{function.__name__}.backward must return tensors or None,"
                f" not {type(result).__name__}"
            )
    return results


def _output(node: Node, slot: int, made: Tensor, ctx: FunctionCtx, inputs: Sequence[Any]) -> Tensor:
    """A new tensor, so that one that `forward` left on `ctx` does not close a cycle."""
    output = wrap(made.array)
    output._version = made._version
    if not (ctx._constant and _among(made, ctx._constant)):
        attach(node, slot, output)
    if ctx._dirty and _among(made, ctx._dirty):
        check_writable(made)
        increment_version(made)
        adopt_history(made, output)
        return made
    for given in inputs:
        if isinstance(given, Tensor) and (
            given._version is made._version or given.array is made.array
        ):
            mark_view(output, given, None, {})
            break
    return output


def _outputs(
    node: Node, made: Sequence[Any], ctx: FunctionCtx, inputs: Sequence[Any], name: str
) -> tuple[list[Any], list[Any]]:
    """The outputs, and what the zeros that stand for a missing gradient of each are like."""
    outputs, layouts = list(made), []
    for slot, item in enumerate(made):
        if isinstance(item, Tensor):
            outputs[slot] = _output(node, slot, item, ctx, inputs)
            layouts.append((item.array.shape, item.array.dtype, item.array.device))
        elif type(item) is Array:
            raise TypeError(f"{name}.forward must return tensors: wrap the array in Tensor")
        else:
            layouts.append(())  # type: ignore[arg-type]
    return outputs, layouts


def _save(
    node: Node, ctx: FunctionCtx, made: Sequence[Any], outputs: Sequence[Any], inputs: Sequence[Any]
) -> Group:
    """An output is saved as the tensor that stands for it in the graph."""
    saved: list[Any] = []
    for tensor in ctx._to_save:
        if tensor is None:
            saved.append(None)
            continue
        chosen = tensor
        for slot, item in enumerate(made):
            if item is tensor and not _among(item, inputs):
                chosen = outputs[slot]
        saved.append(Saved(chosen, node))
        node.holds_data = True
    return Group(saved)


@public("grilly_nn.autograd")
class Function:
    """Subclass it with static `forward(ctx, ...)` and `backward(ctx, *grads)`; call `apply(...)`.

    `backward` returns a gradient or None for each argument. If `setup_context(ctx, inputs, output)`
    is defined, `forward` takes no `ctx`.

    >>> class Double(Function):
    ...     @staticmethod
    ...     def forward(ctx, x):
    ...         return x + x
    ...
    ...     @staticmethod
    ...     def backward(ctx, gradient):
    ...         return gradient + gradient
    >>> x = nn.tensor([1.0, 2.0], requires_grad=True)
    >>> Double.apply(x).sum().backward()
    >>> x.grad
    tensor([2., 2.])
    """

    forward: Callable[..., Any]
    backward: Callable[..., Any]
    setup_context: Callable[..., None] | None = None
    # Set it if each gradient is new memory that nothing else refers to: `grad` then needs no copy.
    _fresh_gradients = False

    @classmethod
    def apply(cls, *inputs: Any) -> Any:
        """Runs `forward`, and records it if an input requires grad."""
        ctx, recording = FunctionCtx(), state.grad_enabled
        edges = list(map(edge_of, inputs)) if recording else [None] * len(inputs)
        ctx.needs_input_grad = needs = tuple(map(bool, edges))
        state.grad_enabled = False
        try:
            if cls.setup_context is None:
                returned = cls.forward(ctx, *inputs)
            else:
                returned = cls.forward(*inputs)
                cls.setup_context(ctx, inputs, returned)
        finally:
            state.grad_enabled = recording
        if True not in needs:
            for written in ctx._dirty:
                increment_version(written)
            return returned
        made = returned if isinstance(returned, tuple) else (returned,)
        node = Node(f"{cls.__name__}Backward", _backward, edges, len(made), cls._fresh_gradients)
        if isinstance(returned, Tensor):
            outputs, layouts = [_output(node, 0, returned, ctx, inputs)], None
        else:
            outputs, layouts = _outputs(node, made, ctx, inputs, cls.__name__)
        tensors = _save(node, ctx, made, outputs, inputs)
        node.saved = {"tensors": tensors, "call": (cls, ctx, layouts)}
        ctx._to_save = ctx._constant = ctx._dirty = ()
        node.holds_data = node.holds_data or any(map(_holds_data, vars(ctx).values()))
        ctx._edges = edges
        return tuple(outputs) if isinstance(returned, tuple) else outputs[0]


def forbid_backward(outputs: Sequence[Tensor], edges: Sequence["Edge | None"], reason: str) -> None:
    """Puts `outputs` into the graph above `edges`, through a node that raises RuntimeError."""

    def refuse(*arguments: Any) -> Gradients:
        raise RuntimeError(reason)

    node = Node("Error", refuse, edges, len(outputs), False)
    for slot, output in enumerate(outputs):
        attach(node, slot, output)


def once_differentiable(backward: Callable[..., Any]) -> Callable[..., Any]:
    """For a `backward` that computes outside the graph: differentiating it is then an error."""
    reason = f"{backward.__qualname__} is once_differentiable, so it has no second derivative"

    @functools.wraps(backward)
    def call(ctx: FunctionCtx, *grads: Any) -> Any:
        if not state.grad_enabled:
            return backward(ctx, *grads)
        with no_grad():
            returned = backward(ctx, *grads)
        items = returned if isinstance(returned, tuple | list) else (returned,)
        results = tuple(
            ops.asarray(item).detach() if isinstance(item, Tensor) or type(item) is Array else item
            for item in items
        )
        # The gradients depend on the inputs even where `backward` kept them as bare arrays.
        edges = (*map(edge_of, grads), *ctx._edges)
        forbid_backward([x for x in results if isinstance(x, Tensor)], edges, reason)
        return results

    return call
