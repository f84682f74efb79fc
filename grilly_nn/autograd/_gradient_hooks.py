"""What a user hangs on a tensor's gradient, to be run or kept when backward completes it."""

import weakref
from collections.abc import Callable

from grilly_nn._runtime._hooks import Hooks, RemovableHandle, checked
from grilly_nn.autograd._graph import Node, edge_of
from grilly_nn.autograd._tensor import Tensor


def after_hooks(hooks: Hooks, grad: Tensor) -> Tensor:
    """The gradient that is left when each hook has seen it, and perhaps replaced it."""
    for hook in tuple(hooks.values()):
        changed = hook(grad)
        if changed is None:
            continue
        if not isinstance(changed, Tensor):
            raise TypeError(f"a hook must return a Tensor or None, not {type(changed).__name__}")
        if (changed.shape, changed.dtype) != (grad.shape, grad.dtype):
            raise RuntimeError(
                f"a hook changed a gradient from {grad.dtype} {grad.shape}"
                f" to {changed.dtype} {changed.shape}"
            )
        grad = changed
    return grad


def _maker(tensor: Tensor, action: str) -> tuple["Node | Tensor", int]:
    edge = edge_of(tensor)
    if edge is None:
        raise RuntimeError(f"{action}: the tensor does not require grad")
    return edge[:2]


def register_hook(tensor: Tensor, hook: Callable[[Tensor], Tensor | None]) -> RemovableHandle:
    """Calls `hook(grad)` when this tensor's gradient is complete. It may return another."""
    maker, slot = _maker(tensor, "register_hook")
    if isinstance(maker, Node):
        maker.hooks = maker.hooks or {}
        return RemovableHandle(maker.hooks.setdefault(slot, {}), checked(hook))
    maker._gradient_hooks = maker._gradient_hooks or {}
    return RemovableHandle(maker._gradient_hooks, checked(hook))


def register_post_accumulate_grad_hook(
    tensor: Tensor, hook: Callable[[Tensor], None]
) -> RemovableHandle:
    """Calls `hook(tensor)` after backward has added to the `grad` of this leaf."""
    if not tensor._is_source:
        raise RuntimeError("register_post_accumulate_grad_hook: not a leaf that requires grad")
    tensor._accumulation_hooks = tensor._accumulation_hooks or {}
    return RemovableHandle(tensor._accumulation_hooks, checked(hook))


def retain_grad(tensor: Tensor) -> None:
    """Has backward fill `grad` although this tensor is not a leaf."""
    maker, slot = _maker(tensor, "retain_grad")
    if isinstance(maker, Node):
        maker.retainers = {**(maker.retainers or {}), slot: weakref.ref(tensor)}
