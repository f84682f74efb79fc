"""Morphology of grey values: erosion, dilation, and what is made of them."""

from typing import Any, NamedTuple

import grilly.array as xp
from grilly._native import Array
from grilly._runtime._dtypes import DType
from grilly.array._common._function import Operand
from grilly.scipy._function import function
from grilly.scipy.ndimage import _windows
from grilly.scipy.ndimage._arguments import checked_axes, for_each_axis
from grilly.scipy.ndimage._extremes import extremes
from grilly.scipy.ndimage._output import deliver, is_array, output_dtype


class _Element(NamedTuple):
    """A structuring element, with the arguments that say how it meets an image."""

    size: Any
    footprint: Any
    structure: Any
    mode: Any
    cval: Any
    origin: Any
    axes: Any

    def _check(self) -> None:
        if self.size is None and self.footprint is None and self.structure is None:
            raise ValueError("size, footprint, or structure must be specified")

    def erode(self, x: Array, output: Any = None) -> Array:
        self._check()
        return extremes("minimum", x, *self[:3], output, *self[3:])

    def dilate(self, x: Array, output: Any = None) -> Array:
        self._check()
        count = len(checked_axes(self.axes, x.ndim))
        footprint, structure = [
            None if it is None else _windows.mirrored(_windows.as_given(it))
            for it in (self.footprint, self.structure)
        ]
        given = structure if footprint is None else footprint
        window = for_each_axis(self.size, count) if given is None else given.shape
        origins = _windows.mirrored_origins(for_each_axis(self.origin, count), window)
        turned = self._replace(footprint=footprint, structure=structure, origin=origins)
        return extremes("maximum", x, *turned[:3], output, *turned[3:])

    # In between, SciPy's booleans hold whatever byte was computed.
    def open(self, x: Array, dtype: DType) -> Array:
        return self.dilate(self.erode(x, _windows.as_numbers(x.dtype)), dtype)

    def close(self, x: Array, dtype: DType) -> Array:
        return self.erode(self.dilate(x, _windows.as_numbers(x.dtype)), dtype)


def _dtype_if_array(output: Any, x: Array) -> Any:
    """SciPy's gradient and Laplacian take no notice of a dtype as `output`."""
    return output_dtype(output, x) if is_array(output) else None


def _difference(a: Array, b: Array, out: Array) -> Array:
    return (xp.not_equal if a.dtype == b.dtype == bool else xp.subtract)(a, b, out=out)


@function
def grey_erosion(
    input: Operand,
    size: Any = None,
    footprint: Any = None,
    structure: Any = None,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Array:
    """The least of `input - structure` under the footprint."""
    element = _Element(size, footprint, structure, mode, cval, origin, axes)
    return element.erode(input, output)


@function
def grey_dilation(
    input: Operand,
    size: Any = None,
    footprint: Any = None,
    structure: Any = None,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Array:
    """The largest of `input + structure` under the mirrored footprint."""
    element = _Element(size, footprint, structure, mode, cval, origin, axes)
    return element.dilate(input, output)


@function
def grey_opening(
    input: Operand,
    size: Any = None,
    footprint: Any = None,
    structure: Any = None,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Array:
    """The dilation of the erosion, which removes small bright spots."""
    element = _Element(size, footprint, structure, mode, cval, origin, axes)
    return deliver(element.open(input, output_dtype(output, input)), output)


@function
def grey_closing(
    input: Operand,
    size: Any = None,
    footprint: Any = None,
    structure: Any = None,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Array:
    """The erosion of the dilation, which removes small dark spots."""
    element = _Element(size, footprint, structure, mode, cval, origin, axes)
    return deliver(element.close(input, output_dtype(output, input)), output)


@function
def morphological_gradient(
    input: Operand,
    size: Any = None,
    footprint: Any = None,
    structure: Any = None,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Array:
    """The dilation less the erosion."""
    element = _Element(size, footprint, structure, mode, cval, origin, axes)
    result = element.erode(input, _dtype_if_array(output, input))
    return deliver(xp.subtract(element.dilate(input), result, out=result), output)


@function
def morphological_laplace(
    input: Operand,
    size: Any = None,
    footprint: Any = None,
    structure: Any = None,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Array:
    """The sum of the dilation and the erosion, less twice the input."""
    element = _Element(size, footprint, structure, mode, cval, origin, axes)
    result = element.erode(input, _dtype_if_array(output, input))
    result += element.dilate(input)
    result -= input
    result -= input
    return deliver(result, output)


@function
def white_tophat(
    input: Operand,
    size: Any = None,
    footprint: Any = None,
    structure: Any = None,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Array:
    """The input less its opening."""
    element = _Element(size, footprint, structure, mode, cval, origin, axes)
    opened = element.open(input, output_dtype(output, input))
    return deliver(_difference(input, opened, opened), output)


@function
def black_tophat(
    input: Operand,
    size: Any = None,
    footprint: Any = None,
    structure: Any = None,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Array:
    """The closing less the input."""
    element = _Element(size, footprint, structure, mode, cval, origin, axes)
    closed = element.close(input, output_dtype(output, input))
    return deliver(_difference(closed, input, closed), output)
