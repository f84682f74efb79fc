"""The `extend` primitive in any memory order."""

from collections.abc import Sequence

from grilly._native import Array
from grilly._ops.extend import extend
from grilly._runtime import _views
from grilly.array._common._order import restored


def extended(
    x: Array, before: Sequence[int], shape: Sequence[int], edge: str, axes: Sequence[int] | None
) -> Array:
    """`axes` are those of the result, from slowest to fastest. None is C order."""
    if axes is None:
        return extend(x, tuple(before), tuple(shape), edge)
    shifts, extents = (tuple([numbers[axis] for axis in axes]) for numbers in (before, shape))
    return restored(extend(_views.permuted(x, axes), shifts, extents, edge), axes)
