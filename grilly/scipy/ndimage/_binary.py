"""Binary morphology: erosion, dilation, and what is made of them."""

import operator
from typing import Any, NamedTuple

import numpy as np

from grilly import _native
from grilly._native import Array
from grilly._ops.constants import constant
from grilly._ops.filters.components import can_connect, flood
from grilly._ops.filters.erosion import Erosion, erode
from grilly._runtime import _dtypes
from grilly.array._common._function import Operand
from grilly.scipy._function import function
from grilly.scipy.ndimage import _windows
from grilly.scipy.ndimage._arguments import checked_axes, on_host
from grilly.scipy.ndimage._output import deliver, is_array, output_dtype
from grilly.scipy.ndimage._structures import nearest_neighbours


class _Element(NamedTuple):
    """A structure over all axes, of which there is at least one."""

    structure: Any  # our array, or NumPy's of booleans
    before: tuple[int, ...]

    def mirrored(self) -> "_Element":
        pairs = zip(self.structure.shape, self.before, strict=True)
        return _Element(_windows.mirrored(self.structure), tuple([n - 1 - at for n, at in pairs]))

    def as_links(self) -> Any:
        """The structure as `label` takes one, if it joins nearest neighbours both ways."""
        if any(
            pair not in ((1, 0), (3, 1))
            for pair in zip(self.structure.shape, self.before, strict=True)
        ):
            return None
        links = np.pad(on_host(self.structure) != 0, [(1 - at, 1 - at) for at in self.before])
        is_mutual = links[(1,) * links.ndim] and np.array_equal(links, _windows.mirrored(links))
        return links if is_mutual else None


def _element(x: Array, structure: Any, origin: Any, axes: Any) -> _Element:
    _windows.check_real(x)
    axes = checked_axes(axes, x.ndim)
    structure = nearest_neighbours(len(axes)) if structure is None else _windows.as_given(structure)
    if not structure.size:
        raise RuntimeError(f"structure must not be empty, but its shape is {structure.shape}")
    window = _windows.spread_window("structure", structure.shape, axes, x.ndim)
    origins = _windows.spread(origin, axes, x.ndim)
    before = tuple([n // 2 + operator.index(at) for n, at in zip(window, origins, strict=True)])
    if not all(0 <= at < size for at, size in zip(before, window, strict=True)):
        raise IndexError(f"origin {origin} lies outside a structure of shape {structure.shape}")
    structure = structure if type(structure) is Array else structure.astype(bool)
    return _Element(structure.reshape(window or (1,)), before or (0,))


def _stepped(
    x: Array, element: _Element, iterations: Any, mask: Array | None, border: Any, inverts: bool
) -> Array:
    try:
        iterations = max(operator.index(iterations), 0)
    except TypeError:
        raise TypeError(f"iterations must be an integer, not {iterations!r}") from None
    if mask is not None and mask.shape != x.shape:
        raise RuntimeError(f"mask and input must have equal sizes, not {mask.shape} and {x.shape}")
    structure = element.structure
    structure = structure if type(structure) is Array else constant(structure, x.device)
    erosion = Erosion(element.before, bool(operator.index(border)), inverts, iterations)
    if not x.ndim:
        return erode(x[None], structure, None if mask is None else mask[None], erosion).reshape(())
    spreads = inverts and not iterations and mask is not None and can_connect(x)
    if mask is None or not spreads or (links := element.as_links()) is None:
        return erode(x, structure, mask, erosion)
    # It ends by filling each part of the mask that its first step touches.
    first = erode(x, structure, mask, erosion._replace(iterations=1))
    return first | flood(mask, first, links)


def _eroded(x: Array, element: _Element, iterations: Any, mask: Array | None, border: Any) -> Array:
    return _stepped(x, element, iterations, mask, border, False)


def _dilated(
    x: Array, element: _Element, iterations: Any, mask: Array | None, border: Any
) -> Array:
    return _stepped(x, element.mirrored(), iterations, mask, border, True)


def _delivered(result: Array, output: Any) -> Array:
    """As in SciPy, a dtype as `output` changes nothing."""
    if is_array(output) and output_dtype(output, result).kind == "c":
        raise TypeError(f"Complex output type not supported: it is {output.dtype}")
    return deliver(result, output)


@function
def binary_erosion(
    input: Operand,
    structure: Any = None,
    iterations: int = 1,
    mask: Operand | None = None,
    output: Any = None,
    border_value: int = 0,
    origin: Any = 0,
    brute_force: bool = False,
    *,
    axes: Any = None,
) -> Array:
    """Where all of `structure` lies on nonzero elements.

    With `iterations` below 1 it goes on until nothing changes, and waits for the device.
    """
    element = _element(input, structure, origin, axes)
    return _delivered(_eroded(input, element, iterations, mask, border_value), output)


@function
def binary_dilation(
    input: Operand,
    structure: Any = None,
    iterations: int = 1,
    mask: Operand | None = None,
    output: Any = None,
    border_value: int = 0,
    origin: Any = 0,
    brute_force: bool = False,
    *,
    axes: Any = None,
) -> Array:
    """What `structure` covers when it is put on each nonzero element.

    With `iterations` below 1 it goes on until nothing changes, and waits for the device.
    """
    element = _element(input, structure, origin, axes)
    return _delivered(_dilated(input, element, iterations, mask, border_value), output)


@function
def binary_opening(
    input: Operand,
    structure: Any = None,
    iterations: int = 1,
    output: Any = None,
    origin: Any = 0,
    mask: Operand | None = None,
    border_value: int = 0,
    brute_force: bool = False,
    *,
    axes: Any = None,
) -> Array:
    """The dilation of the erosion, which removes small objects."""
    steps = _element(input, structure, origin, axes), iterations, mask, border_value
    return _delivered(_dilated(_eroded(input, *steps), *steps), output)


@function
def binary_closing(
    input: Operand,
    structure: Any = None,
    iterations: int = 1,
    output: Any = None,
    origin: Any = 0,
    mask: Operand | None = None,
    border_value: int = 0,
    brute_force: bool = False,
    *,
    axes: Any = None,
) -> Array:
    """The erosion of the dilation, which fills small holes."""
    steps = _element(input, structure, origin, axes), iterations, mask, border_value
    return _delivered(_eroded(_dilated(input, *steps), *steps), output)


@function
def binary_hit_or_miss(
    input: Operand,
    structure1: Any = None,
    structure2: Any = None,
    output: Any = None,
    origin1: Any = 0,
    origin2: Any = None,
    *,
    axes: Any = None,
) -> Array | None:
    """Where `structure1` lies on nonzero elements and `structure2` on zeros.

    As in SciPy, nothing is returned if `output` is an array.
    """
    if structure1 is None:
        structure1 = nearest_neighbours(len(checked_axes(axes, input.ndim)))
    if structure2 is None:
        structure2 = _windows.known_if_possible(structure1) == 0
    hit = _element(input, structure1, origin1, axes)
    miss = _element(input, structure2, origin1 if origin2 is None else origin2, axes)
    found = _eroded(input, hit, 1, None, 0) & ~_stepped(input, miss, 1, None, 0, True)
    result = _delivered(found, output)
    return None if is_array(output) else result


@function
def binary_propagation(
    input: Operand,
    structure: Any = None,
    mask: Operand | None = None,
    output: Any = None,
    border_value: int = 0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Array:
    """Dilates within `mask` until nothing changes. Waits for the device."""
    element = _element(input, structure, origin, axes)
    return _delivered(_dilated(input, element, 0, mask, border_value), output)


@function
def binary_fill_holes(
    input: Operand, structure: Any = None, output: Any = None, origin: Any = 0, *, axes: Any = None
) -> Array | None:
    """Sets the zeros that are not connected to the border. Waits for the device.

    As in SciPy, nothing is returned if `output` is an array.
    """
    nothing = _native.full(input.device._context, input.shape, _dtypes.bool_, False)
    outside = _dilated(nothing, _element(nothing, structure, origin, axes), 0, input == 0, 1)
    result = _delivered(~outside, output)
    return None if is_array(output) else result
