"""Samples and batches, which hold their tensors in any dicts and sequences."""

import copy
from collections.abc import Callable, MutableMapping
from typing import Any


def changed(change: Callable[[Any], Any], value: Any) -> Any:
    """`value` with `change` of each leaf. A container in which nothing changes is not copied."""
    if isinstance(value, MutableMapping):
        items = {key: changed(change, item) for key, item in value.items()}
        if all(item is value[key] for key, item in items.items()):
            return value
        made = copy.copy(value)
        for key, item in items.items():
            made[key] = item
        return made
    if not isinstance(value, list | tuple):
        return change(value)
    if value and type(value[0]) is type(value[-1]) in (int, float, str) and len(value) > 16:
        return value  # tokens, which would take long to walk
    parts = [changed(change, item) for item in value]
    if all(new is old for new, old in zip(parts, value, strict=True)):
        return value
    return type(value)(*parts) if hasattr(value, "_fields") else type(value)(parts)
