"""Convolution and correlation, and the choice between sums and spectra."""

import functools
import math
import timeit
from typing import Any

import numpy as np
import scipy.signal

import grilly
import grilly.array as xp
from grilly._native import Array
from grilly._ops.checks import warn_if
from grilly._ops.filters.correlation import correlation
from grilly._ops.filters.edges import Edges, as_element
from grilly._runtime import _dtypes, _recording
from grilly._runtime._dtypes import DType
from grilly.array._common._arguments import common_dtype
from grilly.array._common._conversion import cast
from grilly.scipy._function import function
from grilly.scipy._on_host import call_scipys
from grilly.scipy.signal._arguments import designed, operands, read
from grilly.scipy.signal._direct import convolve_directly, margins_of
from grilly.scipy.signal._fourier_convolution import by_spectra
from grilly.scipy.signal._modes import check_mode, check_ranks, is_second_larger, kept_range

# A device adds about this many terms in the time that three transforms spend on a point.
_TERMS_PER_POINT, _TERMS_PER_POINT_IN_ONE_AXIS = 96, 384
# With fewer terms, the transforms' launches take longer than the sums.
_FEWEST_TERMS = 1 << 24
# The error of the transforms is below this, times the operands' norms and the log of the size.
_ERROR_OF_SPECTRA = 2.0**-50
_BOUNDARIES = {
    "fill": "constant",
    "pad": "constant",
    "wrap": "wrap",
    "circular": "wrap",
    "symm": "reflect",
    "symmetric": "reflect",
}
_TIMED_CALLS = 3


@functools.lru_cache(maxsize=256)
def _are_spectra_quicker(
    first: tuple[int, ...], second: tuple[int, ...], mode: str, on_host: bool
) -> bool:
    """Never where SciPy would add terms, which keeps a NaN in its place and small results right."""
    stand_ins = [np.broadcast_to(0.0, shape) for shape in (first, second)]
    if designed("choose_conv_method", *stand_ins, mode) == "direct":
        return False
    extents = list(zip(first, second, strict=True))
    is_swapped = mode != "same" and math.prod(second) > math.prod(first)
    taps = math.prod(first if is_swapped else second)
    terms = taps * math.prod(len(kept_range(mode, *both)) for both in extents)
    each = _TERMS_PER_POINT_IN_ONE_AXIS if len(first) == 1 else _TERMS_PER_POINT
    return on_host or terms > max(each * math.prod(map(sum, extents)), _FEWEST_TERMS)


def _do_spectra_round_right(first: Array, second: Array) -> bool:
    """For integers. It waits for their norms, unless their dtypes settle the matter."""
    most_norms = 0.5 / (_ERROR_OF_SPECTRA * (first.size + second.size).bit_length())
    if math.prod(256.0**x.itemsize * math.sqrt(x.size) for x in (first, second)) < most_norms:
        return True
    if _recording.is_recording():
        return False
    norms = [xp.linalg.vector_norm(cast(x, _dtypes.float64)) for x in (first, second)]
    return float(norms[0] * norms[1]) < most_norms


def _method(first: Array, second: Array, mode: str) -> str:
    kind, on_host = common_dtype(first, second).kind, first.device.kind == "host"
    if kind == "b" or 0 in (first.ndim, first.size, second.size):
        return "direct"
    if not _are_spectra_quicker(first.shape, second.shape, mode, on_host):
        return "direct"
    return "fft" if kind not in "iu" or _do_spectra_round_right(first, second) else "direct"


def _by_spectra_in(dtype: DType, name: str, first: Array, second: Array, mode: str) -> Array:
    if dtype.kind in "biu":
        first, second = cast(first, _dtypes.float64), cast(second, _dtypes.float64)
        whole = xp.round(by_spectra(name, first, second, mode, None, False))
        # By way of int64, so that narrow integers wrap as their sums would.
        return cast(whole if dtype == _dtypes.uint64 else cast(whole, _dtypes.int64), dtype)
    result = by_spectra(name, first, second, mode, None, False)
    warn_if(
        ~xp.isfinite(result[(slice(1),) * result.ndim]),
        "Use of fft convolution on input with NAN or inf results in NAN or inf output. Use"
        " method='direct' to keep them in their places",
    )
    return cast(result, dtype)


def _convolve(name: str, first: Array, second: Array, mode: str, method: str) -> Any:
    check_ranks(name, first.shape, second.shape)
    if first.ndim == 0:
        return first * second
    check_mode(name, mode)
    if method not in ("auto", "direct", "fft"):
        raise ValueError(
            f"{name}: acceptable method flags are 'auto', 'direct', or 'fft', not {method!r}"
        )
    if first.size == 0 or second.size == 0:
        return call_scipys(scipy.signal.convolve, (first, second, mode, method), {})
    if is_second_larger(name, mode, first.shape, second.shape, range(first.ndim)):
        first, second = second, first
    dtype = common_dtype(first, second)
    if (_method(first, second, mode) if method == "auto" else method) == "fft":
        return _by_spectra_in(dtype, name, first, second, mode)
    return convolve_directly(first, second, mode, dtype)


def _conjugate(x: Array) -> Array:
    return xp.conj(x) if x.dtype.kind == "c" else x


@function
def convolve(in1: Any, in2: Any, mode: str = "full", method: str = "auto") -> Any:
    """The convolution of two arrays along all their axes.

    With `method="auto"` integers are exact, and a large convolution of them waits for their norms.

    >>> convolve(xp.asarray([1, 2, 3]), [1, 1]).tolist()
    [1, 3, 5, 3]
    """
    first, second = operands("convolve", in1, in2)
    return _convolve("convolve", first, second, mode, method)


@function
def correlate(in1: Any, in2: Any, mode: str = "full", method: str = "auto") -> Any:
    """`convolve`, with the second array reversed and conjugated."""
    first, second = operands("correlate", in1, in2)
    return _convolve("correlate", first, xp.flip(_conjugate(second)), mode, method)


@function
def choose_conv_method(in1: Any, in2: Any, mode: str = "full", measure: bool = False) -> Any:
    """The method that `convolve` takes on the arrays' device: "direct" or "fft".

    With `measure`, the quicker in a trial, and the seconds of each. That waits.
    """
    first, second = operands("choose_conv_method", in1, in2)
    check_ranks("choose_conv_method", first.shape, second.shape)
    check_mode("choose_conv_method", mode)
    if not measure:
        return _method(first, second, mode)

    def run(method: str) -> None:
        grilly.evaluate(convolve(first, second, mode, method))
        grilly.synchronize(first.device)

    seconds = {
        method: min(timeit.repeat(functools.partial(run, method), repeat=_TIMED_CALLS, number=1))
        for method in ("fft", "direct")
    }
    return min(seconds, key=seconds.__getitem__), seconds


def _fill(fillvalue: Any, dtype: DType) -> Any:
    value = np.asarray(read(fillvalue) if type(fillvalue) is Array else fillvalue)
    if value.size == 0:
        raise ValueError("`fillvalue` cannot be an empty array.")
    if value.size > 1:
        raise ValueError("`fillvalue` must be scalar or an array with one element.")
    if dtype.kind != "c" and value.dtype.kind == "c":
        raise ValueError(f"could not cast `fillvalue` directly to the output type {dtype}")
    return as_element(value.reshape(()), dtype)


def _in_two_axes(name: str, in1: Any, in2: Any, mode: str, boundary: str, fillvalue: Any) -> Any:
    first, second = operands(name, in1, in2)
    if not first.ndim == second.ndim == 2:
        raise ValueError(
            f"{name} inputs must both be 2-D arrays, not {first.shape} and {second.shape}"
        )
    check_mode(name, mode)
    if boundary not in _BOUNDARIES:
        raise ValueError(
            f"{name}: acceptable boundary flags are 'fill', 'circular' (or 'wrap'), and"
            f" 'symmetric' (or 'symm'), not {boundary!r}"
        )
    if first.size == 0 or second.size == 0:
        arguments = first, second, mode, boundary, fillvalue
        return call_scipys(getattr(scipy.signal, name), arguments, {})
    if is_swapped := is_second_larger(name, mode, first.shape, second.shape, (0, 1)):
        first, second = second, first
    dtype, edge = common_dtype(first, second), _BOUNDARIES[boundary]
    margins = margins_of(mode, first, second)
    fill = _fill(fillvalue, dtype) if edge == "constant" else 0
    if name == "convolve2d":
        return correlation(first, xp.flip(second), Edges(margins, edge, fill), dtype)
    margins = tuple((after, before) for before, after in margins)
    result = correlation(first, _conjugate(second), Edges(margins, edge, fill), dtype)
    return xp.flip(result) if is_swapped else result


@function
def convolve2d(
    in1: Any, in2: Any, mode: str = "full", boundary: str = "fill", fillvalue: Any = 0
) -> Any:
    """The convolution of two matrices, of which the first goes on as `boundary` says.

    It adds the terms, so integers are exact. Does not wait.
    """
    return _in_two_axes("convolve2d", in1, in2, mode, boundary, fillvalue)


@function
def correlate2d(
    in1: Any, in2: Any, mode: str = "full", boundary: str = "fill", fillvalue: Any = 0
) -> Any:
    """As `convolve2d`, with the second matrix reversed and conjugated."""
    return _in_two_axes("correlate2d", in1, in2, mode, boundary, fillvalue)
