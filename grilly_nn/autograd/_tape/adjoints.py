"""The gradients during one backward pass: for each memory, an array that is laid out as it is.

The gradient of a complex number is that of its real part plus `1j` times that of its imaginary
part, as in PyTorch. So a view that parts or pairs them has the same view as its gradient too.
"""

import functools
import math
from collections.abc import Callable
from typing import NamedTuple

import grilly.array as xp
from grilly import Location
from grilly_nn.autograd._tensor import Array


class _Pattern(NamedTuple):
    """How a view reaches its memory, apart from the axes along which it is broadcast."""

    shape: tuple[int, ...]  # with extents of one for those
    order: tuple[int, ...]  # of the axes in memory
    is_dense: bool  # it has no gaps, and no axis runs backward
    may_overlap: bool  # as sliding windows do


@functools.lru_cache(maxsize=4096)
def _pattern(shape: tuple[int, ...], strides: tuple[int, ...]) -> _Pattern:
    shape = tuple(extent if stride else 1 for extent, stride in zip(shape, strides, strict=True))
    moving = [axis for axis, extent in enumerate(shape) if extent > 1]
    ranked = sorted(moving, key=lambda axis: -abs(strides[axis]))
    reach, is_dense, may_overlap = 1, True, False
    for axis in reversed(ranked):
        is_dense &= strides[axis] == reach
        may_overlap |= abs(strides[axis]) < reach
        reach += abs(strides[axis]) * (shape[axis] - 1)
    exchanged = dict(zip(moving, ranked, strict=True))
    order = tuple(exchanged.get(axis, axis) for axis in range(len(shape)))
    return _Pattern(shape, order, is_dense, may_overlap)


def covers_memory(place: Location) -> bool:
    """Whether the view has each element of its memory once."""
    if math.prod(place.shape) * place.dtype.itemsize != place.memory_bytes:
        return False
    pattern = _pattern(place.shape, place.strides_elements)
    return pattern.is_dense and pattern.shape == place.shape


@functools.lru_cache(maxsize=64)
def _in_c_order(ndim: int) -> tuple[int, ...]:
    return tuple(range(ndim))


def _fitted(g: Array, shape: tuple[int, ...], place: Location) -> Array:
    """Without the axes and the width that the operand gained by broadcasting and promotion."""
    if g.dtype.kind == "c" and place.dtype.kind != "c":
        g = g.real
    if g.shape != shape:
        padded = (1,) * (g.ndim - len(shape)) + shape
        axes = tuple(axis for axis in range(-g.ndim, 0) if g.shape[axis] != padded[axis])
        g = xp.reshape(xp.sum(g, axis=axes) if axes else g, shape)
    return g if g.dtype == place.dtype else g.astype(place.dtype)


class Adjoints:
    """A gradient that arrives whole is taken as it is, so that a chain of rules fuses.

    One that arrives in parts gets a buffer, in which each part costs only its own elements.
    """

    def __init__(self) -> None:
        self._totals: dict[int, Array] = {}  # whose elements in C order are those of the memory
        self._buffers: set[int] = set()  # whose totals are contiguous, and may be written

    def reaches(self, place: Location) -> bool:
        return place.memory in self._totals

    def view(self, place: Location, like: Array | None = None) -> Array:
        """The gradient so far, to be changed in place. If there is none, `like` has the device."""
        memory = place.memory
        if memory not in self._totals:
            assert like is not None
            count = -(-place.memory_bytes // place.dtype.itemsize)
            self._totals[memory] = xp.zeros(count, place.dtype, device=like.device)
        elif memory not in self._buffers:
            self._totals[memory] = xp.array(self._totals[memory], order="C")
        self._buffers.add(memory)
        return place.view_of(self._totals[memory])

    def add(self, place: Location, g: Array) -> None:
        pattern = _pattern(place.shape, place.strides_elements)
        g = _fitted(g, pattern.shape, place)
        if pattern.shape != place.shape:
            place = place._replace(shape=pattern.shape)
        total = self._totals.get(place.memory)
        if pattern.may_overlap:
            self._add_overlapping(place, g)
        elif (
            covers_memory(place)
            and place.memory not in self._buffers
            and (total is None or total.dtype == place.dtype)
        ):
            if pattern.order != _in_c_order(g.ndim):
                g = xp.permute_dims(g, pattern.order)
            if total is not None:
                g = g + (total if total.shape == g.shape else xp.reshape(total, g.shape))
            self._totals[place.memory] = g
        else:
            part = self.view(place, g)
            part += g

    def _add_overlapping(self, place: Location, g: Array) -> None:
        positions = xp.asarray(place.first_byte // place.dtype.itemsize, device=g.device)
        for extent, stride in zip(place.shape, place.strides_elements, strict=True):
            positions = positions[..., None] + xp.arange(extent, device=g.device) * stride
        count = place.memory_bytes // place.dtype.itemsize
        line = place._replace(first_byte=0, shape=(count,), strides_elements=(1,))
        xp.add.at(self.view(line, g), positions, g)

    def add_with(self, place: Location, like: Array, adding: Callable[[Array], object]) -> None:
        """Has `adding` add to the gradient of a view, in place if it can."""
        pattern = _pattern(place.shape, place.strides_elements)
        if pattern.may_overlap or pattern.shape != place.shape:
            g = xp.zeros(place.shape, place.dtype, device=like.device)
            adding(g)
            self.add(place, g)
        else:
            adding(self.view(place, like))

    def remove(self, place: Location) -> Array | None:
        """The gradient of elements that were made or overwritten. What was there has none."""
        total = self._totals.get(place.memory)
        if total is None:
            return None
        if not covers_memory(place):
            part = self.view(place)
            g = part.copy()
            part[...] = 0
            return g
        order = _pattern(place.shape, place.strides_elements).order
        if total.dtype == place.dtype and order == _in_c_order(len(order)):
            g = total if total.shape == place.shape else xp.reshape(total, place.shape)
        else:
            g = self.view(place)
        del self._totals[place.memory]
        self._buffers.discard(place.memory)
        return g
