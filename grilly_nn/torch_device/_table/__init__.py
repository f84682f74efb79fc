"""The table: for each ATen operation, a function of arrays.

A function gets every positional argument of its operation's schema, with arrays for tensors and
Grilly's dtypes for PyTorch's. It may return an operand, or a view of one.
"""

import functools
from typing import Any

from grilly_nn.torch_device._schemas import overloads
from grilly_nn.torch_device._table import (  # noqa: F401 - each adds its rows
    activations,
    convolution,
    creation,
    elementwise,
    embeddings,
    fourier,
    indexing,
    linalg,
    losses,
    norms,
    optimizers,
    pooling,
    products,
    recurrence,
    reductions,
    resampling,
    sampling,
    shapes,
    sorting,
    views,
)
from grilly_nn.torch_device._table.defining import BY_NAME, Row


@functools.cache
def rows() -> dict[Any, Row]:
    """By operation. A row that names an overload beats one that names them all."""
    names = sorted(BY_NAME, key=lambda name: "." in name)
    return {operation: BY_NAME[name] for name in names for operation in overloads(name)}


def operations() -> list[str]:
    """The names of the operations that the device computes itself, such as `aten::add.Tensor`."""
    return sorted(operation.name() for operation in rows())
