"""The matrix exponential, by Al-Mohy and Higham's scaling and squaring (2009).

Every matrix gets the Padé approximant of degree 13, and its own number of squarings.
"""

import math

import numpy as np
import scipy.linalg

from grilly import _native
from grilly._native import Array
from grilly._ops.elementwise.operations import OPERATIONS
from grilly._ops.indexing.offsets import diagonal_numbers
from grilly._ops.linalg import lu, systems
from grilly._ops.linalg.stacks import diagonals, flattened, identities, unflattened
from grilly._ops.primitive import Outline, Result, primitive
from grilly._ops.product.product import product
from grilly._runtime import _dtypes

_exp, _log2, _maximum, _minimum, _where = (
    OPERATIONS[name] for name in ("exp", "log2", "maximum", "minimum", "where")
)
_DEGREE = 13
# Whole numbers over a power of two, so that they are exact and the first is about one.
_COEFFICIENTS = [
    math.comb(_DEGREE, power)
    * math.factorial(2 * _DEGREE - power)
    // math.factorial(_DEGREE)
    / 2**55
    for power in range(_DEGREE + 1)
]
# Up to this norm, the approximant's backward error is below that of rounding to float64.
_LARGEST_NORM = 4.25
# That of the first term of this error's series, in the 27th power.
_LOG_ERROR_COEFFICIENT = -math.log2(math.comb(2 * _DEGREE, _DEGREE) * math.factorial(27))
# Up to this size four products of matrices are quicker than 24 more with a vector.
_LARGEST_CUBED = 128
# What `_survey` adds to the number of squarings, which is smaller.
_OVERFLOWS, _TRIANGULAR = 1 << 12, 1 << 13

_Powers = tuple[Array, Array, Array]


def _norms(a: Array) -> Array:
    return abs(a).sum(1, keepdims=True).max(2, keepdims=True)


def _even_powers(a: Array) -> _Powers:
    second = product(a, a)
    fourth = product(second, second)
    return second, fourth, product(fourth, second)


def _log_of_27th_power(sizes: Array) -> Array:
    """Of its norm, for matrices of norm one without a negative element."""
    repeats = 9
    if sizes.shape[1] <= _LARGEST_CUBED:
        for _ in range(2):
            sizes = product(product(sizes, sizes), sizes)
        repeats = 1
    sums = _native.full(sizes.device._context, (len(sizes), 1, sizes.shape[2]), sizes.dtype, 1)
    logarithms = []
    for _ in range(3):
        for _ in range(repeats):
            sums = product(sums, sizes)
        largest = _maximum(sums.max(2, keepdims=True), float(np.finfo(sizes.dtype).tiny))
        sums = sums / largest
        logarithms.append(_log2(largest))
    return logarithms[0] + logarithms[1] + logarithms[2]


def _squarings(a: Array, powers: _Powers) -> tuple[Array, Array]:
    """How many each matrix needs, and whether a power of it has overflowed."""
    _, fourth, sixth = powers
    norms = _norms(a)
    # The roots of the powers' norms can be far smaller than the norm itself.
    roots = [
        _log2(_norms(power)) / exponent
        for exponent, power in (
            (6, sixth),
            (8, product(fourth, fourth)),
            (10, product(fourth, sixth)),
        )
    ]
    least = _maximum(roots[1], _minimum(roots[0], roots[2]))
    overflows = ~(least < math.inf)
    wanted = _where(overflows, _log2(norms), least) - math.log2(_LARGEST_NORM)
    # Where the powers are small by cancellation, rounding errors call for more.
    error = _LOG_ERROR_COEFFICIENT + _log_of_27th_power(abs(a) / _where(norms > 0, norms, 1))
    guarded = _log2(norms) + (error + np.finfo(a.dtype).nmant + 1) / (2 * _DEGREE)
    wanted = OPERATIONS["ceil"](_maximum(wanted, guarded))
    return _where((wanted > 0) & (wanted < math.inf), wanted, 0).astype(_dtypes.int32), overflows


def _factors(a: Array, squarings: Array) -> Array:
    ones = _native.full(a.device._context, (), _dtypes.real_dtype(a.dtype), 1)
    return OPERATIONS["ldexp"](ones, -squarings)


def _pade_system(a: Array, powers: _Powers, factors: Array, overflows: bool) -> tuple[Array, Array]:
    """The approximant at `a * factors` is the identity plus the solution of this system."""
    a, squares = a * factors, factors * factors
    second, fourth, sixth = powers
    if overflows:
        second, fourth, sixth = _even_powers(a)
    else:
        second, fourth = second * squares, fourth * squares * squares
        sixth = sixth * squares * squares * squares

    def polynomial(c: list[float]) -> Array:
        high = product(sixth, sixth * c[6] + fourth * c[5] + second * c[4])
        return high + sixth * c[3] + fourth * c[2] + second * c[1] + identities(a, a.shape) * c[0]

    odd, even = product(a, polynomial(_COEFFICIENTS[1::2])), polynomial(_COEFFICIENTS[::2])
    return even - odd, odd * 2


def _with_exact_bands(x: Array, a: Array, is_upper: Array) -> Array:
    """`x` is about the exponential of `a`. For a triangle, two of its diagonals have a formula."""
    own = diagonals(a)
    row, column = own[:, :, None], own[:, None]
    is_ahead = row.real > column.real
    high, gap = _where(is_ahead, row, column), _where(is_ahead, column - row, row - column)
    slope = _exp(high) * _where(gap == 0, 1, OPERATIONS["expm1"](gap) / gap)
    numbers = diagonal_numbers(a, a.shape[1:])
    exact = _where(numbers == 0, slope, _where(a == 0, a, a * slope))
    return _where(is_upper & ((numbers == 0) | (numbers == 1)), exact, x)


@_native.Function
def _survey(a: Array) -> tuple[Array, ...]:
    """Ends with all that the host needs to know, in one number."""
    numbers = diagonal_numbers(a, a.shape[1:])
    is_upper, is_lower = (
        ((a == 0) | inside).all((1, 2), keepdims=True) for inside in (numbers >= 0, numbers <= 0)
    )
    # An upper triangle stays one under elimination with pivoting.
    a = _where(is_lower, a.mT, a)
    powers = _even_powers(a)
    squarings, overflows = _squarings(a, powers)
    is_triangular = is_upper | is_lower
    summary = squarings.max() + overflows.any() * _OVERFLOWS + is_triangular.any() * _TRIANGULAR
    return a, *powers, squarings, is_lower, is_triangular, summary


@_native.Function
def _finish(surveyed: tuple[Array, ...], summary: int) -> Array:
    a, second, fourth, sixth, squarings, is_lower, is_triangular = surveyed
    factors, overflows = _factors(a, squarings), bool(summary & _OVERFLOWS)
    x, _ = lu.solve(*_pade_system(a, (second, fourth, sixth), factors, overflows))
    x = x + identities(a, a.shape)
    for turn in range(summary % _OVERFLOWS + 1):
        if turn:
            x = _where(squarings >= turn, product(x, x), x) if len(a) > 1 else product(x, x)
        if summary & _TRIANGULAR:
            scaled = a * _factors(a, _maximum(squarings - turn, 0))
            x = _with_exact_bands(x, scaled, is_triangular)
    return _where(is_lower, x.mT, x) if summary & _TRIANGULAR else x


def _rule(a: Array) -> Outline:
    """The exponential of each matrix. Waits, for the number of squarings."""
    # On a device it takes dozens of launches, so the host is quicker for longer than usual.
    return Outline(Result(a.shape, a.dtype), a.size * (1 + a.shape[-1] // 32))


def _on_device(a: Array) -> Array:
    *surveyed, summary = _survey(flattened(a))
    return unflattened(_finish(tuple(surveyed), int(summary)), a)


def _composed(a: Array) -> Array:
    """It has no formula for triangles, which would drop the gradient of their zeros."""
    given, a = a, flattened(a)
    squarings, _ = _squarings(a, powers := _even_powers(a))
    x = systems.solve(*_pade_system(a, powers, _factors(a, squarings), True))
    x = x + identities(a, a.shape)
    for turn in range(int(squarings.max())):
        x = _where(squarings > turn, product(x, x), x)
    return unflattened(x, given)


expm = primitive("expm", _rule, host=scipy.linalg.expm, device=_on_device, composed=_composed)
