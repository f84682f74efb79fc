"""Calling a module that has hooks."""

from collections.abc import Callable, Sequence
from typing import Any

from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import Function, is_grad_enabled

Gradients = tuple[Tensor | None, ...]


class _Watch(Function):
    """Passes tensors on, and shows all their gradients together to a callback."""

    @staticmethod
    def forward(ctx: Any, callback: Callable[[Gradients], Gradients], *tensors: Tensor) -> Any:
        ctx.callback = callback
        ctx.set_materialize_grads(False)
        return tensors

    @staticmethod
    def backward(ctx: Any, *grads: Tensor | None) -> Gradients:
        return None, *ctx.callback(grads)


def _watched(
    items: Sequence[Any], callback: Callable[[Gradients], Gradients]
) -> tuple[Any, ...] | None:
    """The items, with a callback on their gradients; None if none requires grad."""
    positions = [at for at, x in enumerate(items) if isinstance(x, Tensor) and x.requires_grad]
    if not positions:
        return None
    count = len(items)

    def in_place_of_items(grads: Gradients) -> Gradients:
        found = dict(zip(positions, grads, strict=True))
        changed = callback(tuple(found.get(at) for at in range(count)))
        if len(changed) != count:
            raise RuntimeError(f"a backward hook returned {len(changed)} gradients, not {count}")
        return tuple(changed[at] for at in positions)

    outputs = _Watch.apply(in_place_of_items, *(items[at] for at in positions))
    replaced = dict(zip(positions, outputs, strict=True))
    return tuple(replaced.get(at, item) for at, item in enumerate(items))


def _with_backward_hooks(module: Any, args: tuple[Any, ...], run: Callable[..., Any]) -> Any:
    hooks, pre_hooks = (
        tuple(module._backward_hooks.values()),
        tuple(module._backward_pre_hooks.values()),
    )
    grad_outputs: list[Gradients] = []
    count = len(args)

    def at_inputs(grads: Gradients) -> Gradients:
        given = grad_outputs.pop() if grad_outputs else ()
        for hook in hooks:
            changed = hook(module, grads, given)
            grads = grads if changed is None else tuple(changed)
        return grads

    watched_args = _watched(args, at_inputs)
    inputs_are_watched = watched_args is not None

    def at_outputs(grads: Gradients) -> Gradients:
        for hook in pre_hooks:
            changed = hook(module, grads)
            grads = grads if changed is None else tuple(changed)
        grad_outputs[:] = [grads]
        if not inputs_are_watched:
            at_inputs((None,) * count)
        return grads

    result = run(watched_args or args)
    outputs = _watched(result if isinstance(result, tuple) else (result,), at_outputs)
    if outputs is None:
        return result
    if not isinstance(result, tuple):
        return outputs[0]
    return type(result)(*outputs) if hasattr(result, "_fields") else outputs


def call_with_hooks(module: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    for hook, with_kwargs in tuple(module._forward_pre_hooks.values()):
        changed = hook(module, args, kwargs) if with_kwargs else hook(module, args)
        if changed is not None and with_kwargs:
            args, kwargs = changed
        elif changed is not None:
            args = changed if isinstance(changed, tuple) else (changed,)

    def run(args: tuple[Any, ...]) -> Any:
        result = module.forward(*args, **kwargs)
        for hook, with_kwargs in tuple(module._forward_hooks.values()):
            changed = (
                hook(module, args, kwargs, result) if with_kwargs else hook(module, args, result)
            )
            result = result if changed is None else changed
        return result

    if (module._backward_hooks or module._backward_pre_hooks) and is_grad_enabled():
        return _with_backward_hooks(module, args, run)
    return run(args)
