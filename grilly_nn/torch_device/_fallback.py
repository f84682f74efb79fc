"""What the table lacks: by an operation's functional form, its decomposition, or the CPU."""

import threading
from collections.abc import Iterator
from typing import Any

import torch
from torch._decomp import decomposition_table
from torch.utils._pytree import tree_leaves, tree_map, tree_map_only

from grilly.array import fused
from grilly_nn.torch_device._layouts import span_of
from grilly_nn.torch_device._memory import DEVICE
from grilly_nn.torch_device._schemas import functional_form, has_kernel, is_written

# The decomposition of this gives another shape than PyTorch's kernel.
_RULES = dict(decomposition_table)
del _RULES[torch.ops.aten.multilabel_margin_loss_forward.default]


class _Thread(threading.local):
    def __init__(self) -> None:
        self.under_way: set[Any] = set()


_thread = _Thread()


def decomposed_operations() -> Iterator[Any]:
    """Those with a decomposition in Python, where PyTorch expects each device to have a kernel."""
    for it in _RULES:
        if (
            isinstance(it, torch._ops.OpOverload)
            and it.namespace == "aten"
            and has_kernel(it, "CPU")
            and not (it.is_view or it._schema.is_mutable)
            and not has_kernel(it, "CompositeImplicitAutograd")
            and not has_kernel(it, "CompositeExplicitAutograd")
        ):
            yield it


def _store(target: Any, result: Any, resizes: bool) -> Any:
    if not torch.can_cast(result.dtype, target.dtype):
        raise RuntimeError(
            f"result type {result.dtype} can't be cast to the desired output type {target.dtype}"
        )
    if resizes and target.shape != result.shape:
        target.resize_(result.shape)
    return target.copy_(result)


def _stored(operation: Any, compute: Any, given: tuple[Any, ...], options: dict[str, Any]) -> Any:
    """Does an operation that writes, by a function that returns what it would write."""
    functional = functional_form(operation)
    outs = [options[it.name] for it in operation._schema.arguments if it.is_out]
    names = {it.name for it in functional._schema.arguments if it.kwarg_only}
    options = {name: value for name, value in options.items() if name in names}
    if "device" in names:
        options |= {"device": DEVICE, "dtype": outs[0].dtype}
    elif "dtype" in names and len(outs) == 1 and "norm" not in operation.name():
        options.setdefault("dtype", outs[0].dtype)
    if (results := compute(*given, **options)) is NotImplemented:
        return results
    pairs = zip(tree_leaves(outs or given[0]), tree_leaves(results), strict=True)
    written = tuple(_store(target, result, bool(outs)) for target, result in pairs)
    return None if not operation._schema.returns else written[0] if len(written) == 1 else written


def _twin_on_cpu(x: Any) -> Any:
    """With the same strides, since what some kernels save for backward depends on them."""
    span = x.as_strided((span_of(x.shape, x.stride()),), (1,))
    return span.cpu().as_strided(x.shape, x.stride())


def _on_cpu(operation: Any, given: tuple[Any, ...], options: dict[str, Any]) -> Any:
    name = operation._schema.name
    fused.fall_back(name, f"the grilly device has no kernel for this call of {name}")
    originals: dict[int, Any] = {}

    def moved(value: Any) -> Any:
        if isinstance(value, torch.Tensor) and value.device == DEVICE:
            copy = _twin_on_cpu(value.detach().resolve_conj().resolve_neg())
            originals[id(copy)] = value
            return copy
        return torch.device("cpu") if isinstance(value, torch.device) else value

    given, options = tree_map(moved, (given, options))
    result = operation(*given, **options)
    for at, argument in enumerate(operation._schema.arguments):
        if is_written(argument):
            for copy in tree_leaves(given[at] if at < len(given) else options.get(argument.name)):
                if id(copy) in originals:
                    _store(originals[id(copy)], copy, True)
    return tree_map_only(
        torch.Tensor, lambda x: originals[id(x)] if id(x) in originals else x.to(DEVICE), result
    )


def _with_tensors(operation: Any, given: tuple[Any, ...]) -> tuple[Any, ...]:
    """A number that stood for a tensor reaches a kernel as a number, which few operations take."""
    if torch._C._should_allow_numbers_as_tensors(operation._schema.name.partition("::")[2]):
        return given
    first = next((x for x in given if isinstance(x, torch.Tensor)), None)
    return tuple(
        torch.scalar_tensor(x, dtype=torch.result_type(first, x), device="cpu")
        if isinstance(x, int | float | complex) and isinstance(argument.type, torch.TensorType)
        else x
        for x, argument in zip(given, operation._schema.arguments, strict=False)
    )


def _composed(operation: Any, given: tuple[Any, ...], options: dict[str, Any]) -> Any:
    """Some of PyTorch's decompositions that write would lose the write, so none is used."""
    if not operation._schema.is_mutable:
        rule = _RULES.get(operation)
        return NotImplemented if rule is None else rule(*given, **options)
    if (functional := functional_form(operation)) is None:
        return NotImplemented
    rule = functional if has_kernel(functional, "PrivateUse1") else _RULES.get(functional)
    return NotImplemented if rule is None else _stored(operation, rule, given, options)


def run(operation: Any, /, *given: Any, **options: Any) -> Any:
    """A decomposition may come back to its own operation, which then runs on the CPU."""
    under_way, given = _thread.under_way, _with_tensors(operation, given)
    if operation in under_way or functional_form(operation) in under_way:
        return _on_cpu(operation, given, options)
    under_way.add(operation)
    try:
        result = _composed(operation, given, options)
        return _on_cpu(operation, given, options) if result is NotImplemented else result
    finally:
        under_way.discard(operation)
