"""`_foreach_add_` and its like: private in PyTorch too, but optimizers and averages call them."""

from collections.abc import Callable, Sequence
from typing import Any

from grilly_nn._tensor.tensor import Tensor

PREFIX = "_foreach_"


def for_each(name: str) -> Callable[..., Any]:
    """A method of tensors for a list of them. Another list gives each its own argument."""
    method = name.removeprefix(PREFIX)
    if not hasattr(Tensor, method):
        raise AttributeError(f"module 'grilly_nn' has no attribute {name!r}")
    # These take their factor by position only here.
    last = "value" if method.startswith("addc") else None

    def call(tensors: Sequence[Tensor], *args: Any, **options: Any) -> list[Any]:
        columns = [it if isinstance(it, list | tuple) else [it] * len(tensors) for it in args]
        results = []
        for x, *row in zip(tensors, *columns, strict=True):
            named = {last: row.pop()} if last and len(row) == 3 else {}
            results.append(getattr(x, method)(*row, **named, **options))
        return results

    return call
