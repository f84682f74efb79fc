"""Filters whose integer results must be SciPy's to the last unit."""

from collections.abc import Callable
from typing import Any

from grilly._native import Array
from grilly._ops.primitive import Outline, primitive


def filter_primitive(
    name: str,
    rule: Callable[..., Outline],
    *,
    host: Callable[..., Any],
    device: Callable[..., Array],
    composed: Callable[..., Array],
) -> Callable[..., Array]:
    """A primitive whose last argument is the result's dtype, and which is composed for floats only.

    The composed form rounds in another order, which truncation would make a whole unit.
    """
    of_floats = primitive(name, rule, host=host, device=device, composed=composed)
    of_integers = primitive(f"{name}_to_integers", rule, host=host, device=device)

    def call(*arguments: Any) -> Array:
        return (of_floats if arguments[-1].kind == "f" else of_integers)(*arguments)

    return call
