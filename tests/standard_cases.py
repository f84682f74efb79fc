"""For each function of the standard, how to draw a call that the standard defines."""

from collections.abc import Callable
from dataclasses import dataclass, field

import array_api_strict
import numpy as np
from hypothesis import strategies as st

from support import COMPLEX, FLOATS, INTEGERS, STANDARD, sample

FLOATING = FLOATS + COMPLEX
ORDERED = INTEGERS + FLOATS
NUMERIC = INTEGERS + FLOATING

# Ours is within 4 ulp of the truth, and so is NumPy's.
MATH_ULPS = 8


@dataclass
class Call:
    arguments: tuple
    options: dict = field(default_factory=dict)
    ulps: float = 0  # of each element
    ulps_of_largest: float = 0  # for sums, which can cancel
    in_numpy: bool = True
    # Turns the result into arrays that every library must agree on.
    observe: Callable = lambda xp, result: result


class Draw:
    def __init__(self, data):
        self.data = data

    def integer(self, low, high):
        return self.data.draw(st.integers(low, high))

    def one_of(self, *options):
        return self.data.draw(st.sampled_from(options))

    def flag(self):
        return self.one_of(False, True)

    def dtype(self, names=STANDARD):
        return np.dtype(self.one_of(*names))

    def shape(self, min_dims=0, max_dims=3, min_side=0):
        sides = st.one_of(st.integers(2, 9), st.integers(min_side, 2))
        return tuple(self.data.draw(st.lists(sides, min_size=min_dims, max_size=max_dims)))

    def array(self, names=STANDARD, shape=None, **limits):
        shape = self.shape(**limits) if shape is None else shape
        return sample(shape, self.dtype(names), seed=self.integer(0, 2**16))

    def like(self, x, shape=None):
        return self.array([x.dtype.name], x.shape if shape is None else shape)

    def repetitive(self, names=STANDARD, **limits):
        """With zeros and equal elements."""
        x = self.array(names, **limits)
        few = np.append(self.like(x, (4,)), x.dtype.type(0))
        return np.asarray(few[self.array(["uint8"], x.shape) % 5])

    def broadcastable(self, x):
        shape = [self.one_of(side, 1) for side in x.shape[self.integer(0, x.ndim) :]]
        return self.like(x, tuple(shape))

    def axis(self, x):
        return self.integer(-x.ndim, x.ndim - 1)

    def axes(self, x):
        return self.one_of(None, tuple(axis for axis in range(x.ndim) if self.flag()))

    def matrices(self, square=False, names=FLOATING):
        """Stacks of well-conditioned matrices."""
        rows = self.integer(1, 9)
        columns = rows if square else self.integer(1, 9)
        x = self.array(names, (*self.shape(max_dims=2, min_side=1), rows, columns))
        return x + (np.eye(rows, columns) * (8 + np.arange(columns) * 3)).astype(x.dtype)

    def hermitian(self):
        x = self.matrices(square=True)
        return (x + x.mT.conj()) / 2


CASES = {}


def case(names):
    def register(function):
        CASES.update(dict.fromkeys(names.split(), function))

    return register


def unary(names, dtypes, ulps=0):
    case(names)(lambda d: Call((d.array(dtypes),), ulps=ulps))


def binary(names, dtypes, ulps=0, second=lambda y: y):
    @case(names)
    def _(d):
        x = d.array(dtypes)
        return Call((x, np.asarray(second(d.broadcastable(x)))), ulps=ulps)


def as_array(xp, result):
    """For results that are Python numbers: compares their exact bits."""
    return xp.asarray(np.asarray(result, "float64").view("int64"))


def adjoint(xp, x):
    return xp.conj(x).mT


# Elementwise
unary("acos acosh asin asinh atan atanh cos cosh exp expm1 sin sinh tan tanh", FLOATING, MATH_ULPS)
unary("log log10 log2 reciprocal sqrt", FLOATING, MATH_ULPS)
case("log1p")(lambda d: Call((d.array(FLOATING),), ulps=MATH_ULPS, ulps_of_largest=1))
unary("abs sign square", NUMERIC, MATH_ULPS)
unary("conj isfinite isinf isnan negative positive real round", NUMERIC)
unary("imag", COMPLEX)
unary("ceil floor trunc", ORDERED)
unary("signbit", FLOATS)
unary("bitwise_invert", ["bool", *INTEGERS])
unary("logical_not", ["bool"])
binary("add subtract", NUMERIC)
binary("multiply", NUMERIC, MATH_ULPS)
binary("divide", FLOATING, MATH_ULPS)
binary("pow", ORDERED, MATH_ULPS, second=lambda y: y % 7)
binary("atan2 hypot", FLOATS, MATH_ULPS)
binary("copysign nextafter", FLOATS)
binary("floor_divide remainder maximum minimum greater greater_equal less less_equal", ORDERED)
binary("equal not_equal", STANDARD)
binary("bitwise_and bitwise_or bitwise_xor", ["bool", *INTEGERS])
binary("bitwise_left_shift bitwise_right_shift", INTEGERS, second=lambda y: y % 70)
binary("logical_and logical_or logical_xor", ["bool"])
case("logaddexp")(lambda d: Call((x := d.array(FLOATS), d.like(x)), ulps_of_largest=MATH_ULPS))
case("clip")(lambda d: Call((x := d.array(ORDERED),), {d.one_of("min", "max"): d.like(x)}))

# Creation
case("zeros ones")(lambda d: Call((d.shape(),), {"dtype": d.dtype()}))
case("full")(lambda d: Call((d.shape(), d.one_of(True, 7, -0.5, 2j))))
case("empty")(
    lambda d: Call((d.shape(),), {"dtype": d.dtype()}, observe=lambda xp, x: xp.zeros_like(x))
)
case("empty_like")(lambda d: Call((d.array(),), observe=lambda xp, x: xp.zeros_like(x)))
case("zeros_like ones_like from_dlpack")(lambda d: Call((d.array(),)))
case("asarray")(lambda d: Call((d.one_of(d.array(), d.array(["int32"]).tolist()),)))
case("full_like")(lambda d: Call((d.array(NUMERIC), d.integer(0, 100))))
case("arange")(lambda d: Call((d.integer(-9, 9), d.integer(-9, 99), d.one_of(1, 3, -2, 0.3))))
case("linspace")(lambda d: Call((d.integer(-9, 9), 2.5, d.integer(0, 99)), {"endpoint": d.flag()}))
case("eye")(lambda d: Call(d.shape(1, 2), {"k": d.integer(-3, 3), "dtype": d.dtype()}))
case("tril triu")(lambda d: Call((d.array(min_dims=2),), {"k": d.integer(-3, 3)}))


@case("meshgrid")
def _(d):
    x = d.array(NUMERIC, min_dims=1, max_dims=1)
    return Call((x, d.like(x, (3,)), d.like(x, (2,))), {"indexing": d.one_of("xy", "ij")})


# Data types
case("astype")(lambda d: Call((d.array(INTEGERS), d.dtype())))
case("can_cast")(lambda d: Call((d.dtype(FLOATING), d.dtype(FLOATING)), observe=as_array))
case("isdtype")(
    lambda d: Call(
        (d.dtype(), d.one_of("integral", "numeric", ("bool", "real floating"))), observe=as_array
    )
)
case("finfo")(
    lambda d: Call(
        (d.dtype(FLOATING),),
        observe=lambda xp, i: as_array(xp, [i.bits, i.eps, i.max, i.min, i.smallest_normal]),
    )
)
case("iinfo")(
    lambda d: Call((d.dtype(INTEGERS),), observe=lambda xp, i: as_array(xp, [i.bits, i.max, i.min]))
)
case("result_type")(
    lambda d: Call(
        (d.dtype(FLOATING), d.array(FLOATING), 1.0), observe=lambda xp, t: xp.ones(1, dtype=t)
    )
)

# Manipulation
case("broadcast_arrays")(lambda d: Call((x := d.array(), d.broadcastable(x))))
case("broadcast_shapes")(
    lambda d: Call(((x := d.array()).shape, d.broadcastable(x).shape), observe=as_array)
)
case("broadcast_to")(lambda d: Call((d.broadcastable(x := d.array()), x.shape)))
case("concat stack")(lambda d: Call(([x := d.array(min_dims=1), d.like(x)],), {"axis": d.axis(x)}))
case("expand_dims unstack")(lambda d: Call((x := d.array(min_dims=1),), {"axis": d.axis(x)}))
case("flip")(lambda d: Call((x := d.array(),), {"axis": d.axes(x)}))
case("moveaxis")(lambda d: Call((x := d.array(min_dims=1), d.axis(x), d.axis(x))))
case("permute_dims")(lambda d: Call((d.array(min_dims=3), d.one_of((2, 0, 1), (0, 2, 1)))))
case("reshape")(lambda d: Call((x := d.array(), d.one_of(x.shape[::-1], (x.size, 1)))))
case("roll")(
    lambda d: Call(
        (x := d.array(min_dims=1), d.integer(-12, 12)), {"axis": d.one_of(None, d.axis(x))}
    )
)
case("squeeze")(lambda d: Call((d.array(min_dims=1)[:, None], 1)))
case("tile")(lambda d: Call((d.array(), d.shape())))


@case("repeat")
def _(d):
    x = d.array(min_dims=1)
    axis = d.axis(x)
    return Call((x, d.one_of(2, d.array(["int64"], (x.shape[axis],)) % 4)), {"axis": axis})


# Indexing, searching, sets and sorting
@case("take")
def _(d):
    x = d.array(min_dims=1, min_side=1)
    axis = d.axis(x)
    indices = d.array(["int32", "int64"], min_dims=1, max_dims=1) % (2 * x.shape[axis])
    return Call((x, indices - x.shape[axis]), {"axis": axis})


@case("take_along_axis")
def _(d):
    x = d.array(min_dims=1, min_side=1)
    axis = d.axis(x)
    return Call((x, d.array(["int64"], x.shape) % x.shape[axis]), {"axis": axis})


@case("argmax argmin")
def _(d):
    x = d.repetitive(ORDERED, min_dims=1, min_side=1)
    return Call((x,), {"axis": d.one_of(None, d.axis(x)), "keepdims": d.flag()})


@case("sort argsort")
def _(d):
    x = d.repetitive(ORDERED, min_dims=1)
    options = {"axis": d.axis(x), "stable": True} | d.one_of({}, {"descending": True})
    return Call((x,), options, in_numpy="descending" not in options)


@case("searchsorted")
def _(d):
    x = d.repetitive(ORDERED, min_dims=1, max_dims=1)
    values = np.concat([x, d.like(x)])
    return Call((np.sort(x), values), {"side": d.one_of("left", "right")})


def in_order(xp, result):
    """The standard leaves the order of unique values open, and NumPy's varies."""
    return xp.sort(result)


case("nonzero")(lambda d: Call((d.repetitive(min_dims=1),)))
case("where")(lambda d: Call((d.array(["bool"], (x := d.array()).shape), x, d.broadcastable(x))))
# array-api-strict 2.6 ignores `invert`, so test_sets.py alone checks that.
case("isin")(lambda d: Call((x := d.repetitive(INTEGERS), x.reshape(-1)[:2])))
case("unique_values")(lambda d: Call((d.repetitive(ORDERED),), observe=in_order))
case("unique_all unique_counts unique_inverse")(lambda d: Call((d.repetitive(),)))


# Reductions and scans
def reduction(names, draw_array, **tolerances):
    @case(names)
    def _(d):
        x = draw_array(d)
        return Call((x,), {"axis": d.axes(x), "keepdims": d.flag()}, **tolerances)


reduction("all any count_nonzero", lambda d: d.repetitive())
reduction("max min", lambda d: d.array(ORDERED, min_side=1))
reduction("sum", lambda d: d.array(NUMERIC), ulps_of_largest=128)
reduction("prod", lambda d: d.array(NUMERIC, max_dims=2), ulps=64, ulps_of_largest=1)
reduction("mean", lambda d: d.array(FLOATING, min_side=1), ulps_of_largest=8)
reduction("std var", lambda d: d.array(FLOATS, min_side=1), ulps_of_largest=16)
case("diff")(
    lambda d: Call((x := d.array(NUMERIC, min_dims=1),), {"axis": d.axis(x), "n": d.integer(0, 3)})
)


@case("cumulative_sum cumulative_prod")
def _(d):
    x = d.array(NUMERIC, min_dims=1)
    return Call((x,), {"axis": d.axis(x), "include_initial": d.flag()}, ulps_of_largest=16)


# Linear algebra
def algebra(*arguments, observe=lambda xp, result: result, **options):
    return Call(arguments, options, ulps_of_largest=128, observe=observe)


case("matrix_transpose linalg.matrix_transpose")(lambda d: Call((d.array(min_dims=2),)))
case("matmul linalg.matmul")(lambda d: algebra(x := d.array(NUMERIC, min_dims=2), d.like(x.mT)))
case("vecdot linalg.vecdot")(lambda d: algebra(x := d.array(NUMERIC, min_dims=1), d.like(x)))
case("tensordot linalg.tensordot")(
    lambda d: algebra(x := d.array(NUMERIC, min_dims=1), d.like(x.T), axes=1)
)
case("linalg.cross")(lambda d: algebra(x := d.array(NUMERIC, (*d.shape(), 3)), d.like(x)))
case("linalg.outer")(lambda d: algebra(x := d.array(NUMERIC, d.shape(1, 1)), d.like(x, (4,))))
case("linalg.diagonal linalg.trace")(
    lambda d: algebra(d.array(NUMERIC, min_dims=2), offset=d.integer(-3, 3))
)
case("linalg.det linalg.inv linalg.slogdet")(lambda d: algebra(d.matrices(square=True)))
case("linalg.solve")(lambda d: algebra(a := d.matrices(square=True), d.like(a, (*a.shape[:-1], 3))))
case("linalg.matrix_power")(lambda d: algebra(d.matrices(square=True), d.integer(-3, 5)))
case("linalg.cholesky")(lambda d: algebra(d.hermitian(), upper=d.flag()))
case("linalg.eigvalsh")(lambda d: algebra(d.hermitian()))
case("linalg.pinv linalg.svdvals")(lambda d: algebra(d.matrices()))
case("linalg.matrix_rank")(lambda d: algebra(np.repeat(d.matrices(), 2, axis=-1)))
case("linalg.matrix_norm")(
    lambda d: algebra(d.matrices(), ord=d.one_of("fro", "nuc", 1, -1, 2, -2, np.inf))
)
case("linalg.vector_norm")(
    lambda d: algebra(
        x := d.array(FLOATING, min_dims=1, min_side=1),
        axis=d.one_of(None, d.axis(x)),
        ord=d.one_of(2, 1, 0, 3.5, -1, np.inf),
    )
)


# Factors are unique only up to signs, so these compare what they multiply back to.
@case("linalg.qr")
def _(d):
    def observe(xp, result):
        return result.Q @ result.R, adjoint(xp, result.Q) @ result.Q, xp.abs(result.R)

    return algebra(d.matrices(), mode=d.one_of("reduced", "complete"), observe=observe)


@case("linalg.eigh")
def _(d):
    def observe(xp, result):
        values, vectors = result
        return values, vectors * values[..., None, :] @ adjoint(xp, vectors)

    return algebra(d.hermitian(), observe=observe)


@case("linalg.svd")
def _(d):
    def observe(xp, result):
        u, s, vh = result
        rank = s.shape[-1]
        product = u[..., :rank] * s[..., None, :] @ vh[..., :rank, :]
        return s, product, adjoint(xp, u) @ u, vh @ adjoint(xp, vh)

    return algebra(d.matrices(), full_matrices=d.flag(), observe=observe)


def eigenvalue_parts(xp, result):
    values = result[0] if isinstance(result, tuple) else result
    return xp.sort(xp.real(values)), xp.sort(xp.abs(values))


case("linalg.eig linalg.eigvals")(
    lambda d: algebra(d.matrices(square=True), observe=eigenvalue_parts)
)


# Fourier transforms
def transform(names, dtypes, several_axes):
    @case(" ".join(f"fft.{name}" for name in names.split()))
    def _(d):
        x = d.array(dtypes, min_dims=1, min_side=2)
        options = {"axis": d.axis(x), "n": d.one_of(None, d.integer(1, 40))}
        if several_axes:
            axes = tuple(range(x.ndim))[d.integer(0, x.ndim - 1) :]
            options = {"axes": axes, "s": d.one_of(None, tuple(d.integer(1, 20) for _ in axes))}
        options["norm"] = d.one_of("backward", "ortho", "forward")
        return Call((x,), options, ulps_of_largest=16)


transform("fft ifft irfft hfft", COMPLEX, several_axes=False)
transform("rfft ihfft", FLOATS, several_axes=False)
transform("fftn ifftn irfftn", COMPLEX, several_axes=True)
transform("rfftn", FLOATS, several_axes=True)
case("fft.fftfreq fft.rfftfreq")(
    lambda d: Call((d.integer(1, 99),), {"d": d.one_of(1.0, 0.3)}, ulps=2)
)
case("fft.fftshift fft.ifftshift")(
    lambda d: Call((x := d.array(FLOATING, min_dims=1),), {"axes": d.one_of(None, d.axis(x))})
)


# Switches and helpers of array-api-strict itself.
NOT_THE_STANDARDS = ("array_api_strict", "ArrayAPIStrict", "Device", "ModuleType")


def standard_functions():
    for prefix, module in (
        ("", array_api_strict),
        ("linalg.", array_api_strict.linalg),
        ("fft.", array_api_strict.fft),
    ):
        for name in module.__all__:
            own = name.startswith("__") or any(part in name for part in NOT_THE_STANDARDS)
            if callable(getattr(module, name)) and not own:
                yield prefix + name


def look_up(namespace, name):
    for part in name.split("."):
        namespace = getattr(namespace, part)
    return namespace
