"""The array's methods that give it another shape."""

import math
from typing import Any

import numpy as np

from grilly import _native
from grilly._native import Array
from grilly.array._common._arguments import integers_of
from grilly.array._common._function import as_method, method
from grilly.array._creation._filled import zeros
from grilly.array._manipulation import _shapes
from grilly.array._products._matmul import matrix_transpose


def _move_to_new_memory(x: Array, line: Array, shape: tuple[int, ...], order: str) -> None:
    size = math.prod(shape)
    kept, moved = line[:size], zeros(size, x.dtype, device=x.device)
    moved[: kept.size] = kept
    shaped = _shapes.reshape(moved, shape, order)
    # Once its first array has left, the new storage takes `x` for its owner.
    _native.rebind(moved, kept)
    _native.rebind(x, shaped)


class ShapeMethods:
    T = property(_shapes.permute_dims, doc="A view with the axes reversed.")
    mT = property(matrix_transpose, doc="A view with the last two axes swapped.")

    ravel = as_method(_shapes.ravel)
    squeeze = as_method(_shapes.squeeze)
    swapaxes = as_method(_shapes.swapaxes, positional_only=2)

    @method
    def reshape(self: Any, /, *shape: Any, order: str = "C", copy: bool | None = None) -> Array:
        """As the function `reshape`. The extents may be given one by one."""
        return _shapes.reshape(self, shape[0] if len(shape) == 1 else shape, order, copy=copy)

    @method
    def transpose(self: Any, /, *axes: Any) -> Array:
        """As the function `transpose`. The axes may be given one by one."""
        return _shapes.permute_dims(self, axes[0] if len(axes) == 1 else axes or None)

    @method
    def flatten(self: Any, /, order: str | None = "C") -> Array:
        """As `ravel`, but always a copy."""
        line = _shapes.ravel(self, order)
        return _native.convert(line, line.dtype) if _native.shares_storage(line, self) else line

    def resize(self: Any, /, *new_shape: Any, refcheck: bool = True) -> None:
        """Changes the shape in place. The elements keep their order in memory; new ones are zero.

        With another size the array moves to new memory. It may then have no views, unless
        `refcheck` is false, and those keep the old memory.
        """
        if not isinstance(refcheck, int | np.integer | np.bool_):
            raise TypeError(f"resize: refcheck must be true or false, not {refcheck!r}")
        given = new_shape[0] if len(new_shape) == 1 else new_shape or None
        shape = self.shape if given is None else integers_of(given)
        if not self.flags.forc:
            raise ValueError("resize: the array is not contiguous; use the function resize")
        if not self._writable:
            raise ValueError("resize: the array is read-only; use the function resize")
        if min(shape, default=0) < 0:
            raise ValueError(f"resize: negative dimensions are not allowed: {shape}")
        keeps_size = math.prod(shape) == self.size
        if not keeps_size and (self._owner is not None or (refcheck and self._has_views)):
            raise ValueError("resize: the array is a view or has one; use the function resize")
        order, line = "F" if self.flags.fnc else "C", _shapes.ravel(self, "A")
        if keeps_size:
            _native.rebind(self, _shapes.reshape(line, shape, order))
        else:
            _move_to_new_memory(self, line, shape, order)
