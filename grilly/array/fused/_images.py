"""Arguments that convolution and pooling share. A signal is an image of one row."""

import operator
from collections.abc import Sequence
from typing import TypeAlias

from grilly._native import Array

# One number for all the spatial axes, or one for each.
Sizes: TypeAlias = int | Sequence[int]


def count_spatial_axes(name: str, shape: tuple[int, ...]) -> int:
    if len(shape) not in (3, 4):
        raise ValueError(f"{name}: needs a batch, channels and one or two more axes, not {shape}")
    return len(shape) - 2


def pair_of(name: str, argument: str, given: Sizes, axes: int, least: int) -> tuple[int, ...]:
    """A value for the height and one for the width. A signal's height takes `least`."""
    listed = given if isinstance(given, tuple | list) else (given,)
    values = tuple(map(operator.index, listed))
    if len(values) not in (1, axes) or min(values) < least:
        raise ValueError(
            f"{name}: {argument} must be one number or {axes}, each at least {least}, not {given}"
        )
    return (least, *values) if axes == 1 else (values[0], values[-1])


def image_shape(shape: tuple[int, ...]) -> tuple[int, ...]:
    return shape if len(shape) == 4 else (*shape[:2], 1, shape[2])


def as_images(x: Array) -> Array:
    return x if x.ndim == 4 else x[:, :, None]


def like_input(images: Array, x: Array) -> Array:
    return images if x.ndim == 4 else images[:, :, 0]
