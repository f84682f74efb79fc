"""What the schemas of PyTorch's operations tell."""

import functools
from collections.abc import Iterator
from typing import Any

import torch


def has_kernel(operation: Any, key: str) -> bool:
    name = operation.name()
    return bool(
        torch._C._dispatch_has_kernel(name)
        and torch._C._dispatch_has_kernel_for_dispatch_key(name, key)
    )


def is_written(argument: Any) -> bool:
    return argument.alias_info is not None and bool(argument.alias_info.is_write)


def overloads(name: str) -> Iterator[Any]:
    """The operations that `namespace::name.overload` means. The first and last parts are optional.

    Without an overload it is those that write to no `out`, and that PyTorch does not take apart
    before they reach a device. An operation that this release lacks gives none.
    """
    space, _, name = name.rpartition("::")
    name, _, overload = name.partition(".")
    packet = getattr(getattr(torch.ops, space or "aten"), name, None)
    for own in packet.overloads() if packet is not None else ():
        if overload in ("", own):
            found = getattr(packet, own)
            if overload or not (
                any(it.is_out for it in found._schema.arguments)
                or has_kernel(found, "CompositeImplicitAutograd")
                or not torch._C._dispatch_has_kernel(found.name())
            ):
                yield found


def _inputs(operation: Any) -> list[str]:
    options = ("dtype", "layout", "device", "pin_memory")
    arguments = operation._schema.arguments
    return [str(it.type) for it in arguments if not (it.is_out or it.name in options)]


def _sibling(operation: Any, name: str) -> Any:
    wanted = _inputs(operation)
    return next((it for it in overloads(name) if _inputs(it) == wanted), None)


def in_place_form(operation: Any) -> Any:
    found = _sibling(operation, f"{operation._schema.name}_")
    return None if found is None or torch.Tag.inplace_view in found.tags else found


@functools.cache
def functional_form(operation: Any) -> Any:
    """Of an operation that works in place or writes to `out`; else None."""
    schema = operation._schema
    if any(it.is_out for it in schema.arguments):
        return _sibling(operation, schema.name.replace("::conj_physical", "::_conj_physical"))
    is_in_place = schema.name.endswith("_") and not schema.name.endswith("__")
    return _sibling(operation, schema.name[:-1]) if is_in_place else None


def positional_defaults(operation: Any) -> tuple[Any, ...]:
    """PyTorch leaves out the last arguments of a call if they have these values."""
    return tuple(it.default_value for it in operation._schema.arguments if not it.kwarg_only)
