"""Values that are nested in tuples, lists and dicts. Everything else is a leaf."""

from collections.abc import Callable, Iterable
from typing import Any


def mapped(convert: Callable[[Any], Any], tree: Any) -> Any:
    """The same nesting, with each leaf converted."""
    if isinstance(tree, dict):
        same_kind = tree.copy()
        same_kind.update({key: mapped(convert, item) for key, item in tree.items()})
        return same_kind
    kind = type(tree)
    if kind is tuple or kind is list:
        return kind([mapped(convert, item) for item in tree])
    if hasattr(kind, "_make"):
        return tree._make([mapped(convert, item) for item in tree])
    return convert(tree)


def leaves(tree: Any) -> list[Any]:
    found: list[Any] = []
    mapped(found.append, tree)
    return found


def rebuilt(tree: Any, new_leaves: Iterable[Any]) -> Any:
    remaining = iter(new_leaves)
    return mapped(lambda _: next(remaining), tree)
