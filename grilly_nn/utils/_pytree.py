"""Nested tuples, lists and dicts. Private in PyTorch too, but definitions of models import it."""

from collections.abc import Iterable
from typing import Any

from grilly_nn.autograd._trees import leaves as tree_leaves, mapped as tree_map, rebuilt


def tree_flatten(tree: Any) -> tuple[list[Any], Any]:
    return tree_leaves(tree), tree_map(lambda _: None, tree)


def tree_unflatten(leaves: Iterable[Any], treespec: Any) -> Any:
    return rebuilt(treespec, leaves)
