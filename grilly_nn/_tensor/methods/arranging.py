"""The methods that view or choose elements, where no function has their arguments."""

from __future__ import annotations

from typing import Any, cast

import grilly_nn._tensor.pointwise as pointwise
import grilly_nn._tensor.shapes as shapes
import grilly_nn._tensor.special_functions as special_functions
import grilly_nn._tensor.strides as strides
from grilly_nn._tensor.arguments import numpy_names
from grilly_nn.autograd._base import Tensor
from grilly_nn.autograd._primitive import ops


class Arranging:
    __slots__ = ()

    as_strided = strides.as_strided
    as_strided_scatter = strides.as_strided_scatter
    contiguous = strides.contiguous
    storage_offset = strides.storage_offset

    @property
    def T(self: Any) -> Tensor:
        """A view with the axes reversed."""
        return shapes.permute(self, range(self.ndim)[::-1])

    @property
    def mT(self: Any) -> Tensor:
        """A view with the last two axes swapped."""
        return cast(Tensor, ops.matrix_transpose(self) if self.array.ndim else self[...])

    @property
    def mH(self: Any) -> Tensor:
        """The conjugate of `mT`."""
        return pointwise.conj(self.mT)

    @property
    def H(self: Any) -> Tensor:
        """The conjugate of a matrix's `T`."""
        if self.ndim not in (0, 2):
            raise RuntimeError(f"H: expected a matrix, not shape {self.shape}; use mH")
        return pointwise.conj(self.T)

    @property
    def real(self: Any) -> Tensor:
        """A view of the real parts."""
        return pointwise.real(self)

    @property
    def imag(self: Any) -> Tensor:
        """The imaginary parts."""
        return pointwise.imag(self)

    @numpy_names
    def split(self: Any, split_size: Any, dim: int = 0) -> tuple[Tensor, ...]:
        """Views of this size, the last perhaps smaller, or of these sizes."""
        return shapes.split(self, split_size, dim)

    def view_as(self: Any, other: Tensor) -> Tensor:
        """`view` with the shape of `other`."""
        return shapes.view(self, other.shape)

    def reshape_as(self: Any, other: Tensor) -> Tensor:
        """`reshape` to the shape of `other`."""
        return shapes.reshape(self, other.shape)

    def expand_as(self: Any, other: Tensor) -> Tensor:
        """`expand` to the shape of `other`."""
        return shapes.expand(self, other.shape)

    def polygamma(self: Any, n: int) -> Tensor:
        """The derivative of order `n` of `digamma`."""
        return special_functions.polygamma(n, self)

    def where(self: Any, condition: Tensor, other: Any) -> Tensor:
        """This tensor where the condition holds, else `other`."""
        return pointwise.where(condition, self, other)
