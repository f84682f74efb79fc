"""What becomes of indices that lie outside their axis."""

from collections.abc import Sequence
from typing import Any

from numpy.typing import NDArray

from grilly import _native
from grilly._native import Array
from grilly._ops.elementwise.operations import OPERATIONS


def by_mode(name: str, indices: Array, extent: int, mode: str) -> Array:
    """The indices wrapped or clipped into an axis. "raise" leaves the check to the caller."""
    if mode not in ("raise", "wrap", "clip"):
        raise ValueError(f"{name}: mode must be 'raise', 'wrap' or 'clip', not {mode!r}")
    if mode == "clip":
        return OPERATIONS["minimum"](OPERATIONS["maximum"](indices, 0), extent - 1)
    return indices % extent if mode == "wrap" else indices


def outside(indices: Array, extent: int) -> Array:
    return (indices < 0) | (indices >= extent)


def check_within(indices: NDArray[Any], extent: int, axis: int) -> None:
    for index in (int(indices.max()), int(indices.min())) if indices.size else ():
        if not -extent <= index < extent:
            raise IndexError(f"index {index} is out of bounds for axis {axis} with size {extent}")


def check_now(x: Array, indices: Sequence[Array], first_axis: int) -> None:
    """Waits, and checks the indices of an empty selection, which has no read that would raise.

    As in NumPy, an empty index array excuses the others from their bounds, but not scalars.
    """
    has_picks = all(index.size for index in indices)
    for axis, index in enumerate(indices, first_axis):
        if has_picks or index.ndim == 0:
            check_within(_native.read_host(index), x.shape[axis], axis)
