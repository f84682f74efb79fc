"""Calls a module as a function of its parameters."""

# The differentiable namespace has no types, so results get theirs here.
# mypy: warn-return-any=False

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from grilly_nn.autograd import namespace
from grilly_nn.autograd._tensor import Tensor


def _slots(module: Any) -> dict[str, tuple[dict[str, Any], str]]:
    """The dict and the key of every parameter and buffer, under each of its names."""
    return {
        f"{prefix}.{key}" if prefix else key: (registry, key)
        for prefix, owner in module.named_modules(remove_duplicate=False)
        for registry in (owner._parameters, owner._buffers)
        for key in registry
    }


def functional_call(
    module: Any,
    parameter_and_buffer_dicts: Mapping[str, Tensor] | Sequence[Mapping[str, Tensor]],
    args: Any = None,
    kwargs: Mapping[str, Any] | None = None,
    *,
    tie_weights: bool = True,
    strict: bool = False,
) -> Any:
    """`module(*args, **kwargs)`, with these tensors in place of its own of the same names.

    With `tie_weights`, a tensor also takes the place of its other names. With `strict`, every name
    must be given, and no other.
    """
    dicts = parameter_and_buffer_dicts
    pairs = [
        pair for it in ([dicts] if isinstance(dicts, Mapping) else dicts) for pair in it.items()
    ]
    given, slots = dict(pairs), _slots(module)
    own = {name: registry[key] for name, (registry, key) in slots.items()}
    if len(given) < len(pairs):
        raise ValueError("functional_call: a name is in more than one of the dicts")
    if tie_weights:
        tied = {id(own[name]): x for name, x in given.items() if own.get(name) is not None}
        if any(tied.get(id(own.get(name)), x) is not x for name, x in given.items()):
            raise ValueError("functional_call: tied weights were given different tensors")
        given |= {name: tied[id(x)] for name, x in own.items() if id(x) in tied}
    if strict and (odd := given.keys() ^ {name for name, x in own.items() if x is not None}):
        raise RuntimeError(f"functional_call: missing or unexpected names: {sorted(odd)}")
    try:
        for name in given.keys() & slots.keys():
            registry, key = slots[name]
            registry[key] = given[name]
        return module(
            *(() if args is None else args if isinstance(args, tuple) else (args,)), **kwargs or {}
        )
    finally:
        for name in given.keys() & slots.keys():
            registry, key = slots[name]
            registry[key] = own[name]


def stack_module_state(models: Sequence[Any]) -> tuple[dict[str, Tensor], dict[str, Tensor]]:
    """The parameters and the buffers of like modules, stacked as new leaves, for `vmap`."""
    if len({(type(model), model.training) for model in models}) != 1:
        raise RuntimeError("stack_module_state: needs modules of one class, in one mode")

    def stacked(states: list[dict[str, Tensor]]) -> dict[str, Tensor]:
        return {
            name: namespace.stack([it[name].detach() for it in states]).requires_grad_(
                x.requires_grad
            )
            for name, x in states[0].items()
        }

    parameters = stacked([dict(model.named_parameters()) for model in models])
    return parameters, stacked([dict(model.named_buffers()) for model in models])
