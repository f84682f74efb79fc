"""Every function of `grilly.array` against finite differences, on arrays and on tensors.

The rules are the same on every device, so this runs on `cpu`, and a few cases in shaders too.
"""

import math

import numpy as np
import pytest
from slopes import check_gradient

import grilly.array as xp
from grilly.array import fused as layers
from grilly_nn.autograd import namespace
from standard_cases import look_up
from support import counting, running_in, sample

CASES = []
MASK = np.array([[True, False, True], [False, False, True]])
GAPS = np.where(MASK, 0, [[0, np.nan, 0], [np.nan, 0, 0]])
PICKS = np.array([[1, 1], [0, 2]])
ORDERS = 1, 2, -1, -2, math.inf, -math.inf


def case(names, function, *shapes, complex=True, scale=1.0, shift=0.0, within=""):
    """`function(f, *inputs)` is checked with each of these functions as `f`."""
    for name in names.split():
        for dtype in ("float64", "complex128")[: 1 + complex]:
            arguments = within + name, function, shapes, dtype, scale, shift
            CASES.append(pytest.param(*arguments, id=f"{within}{name}-{dtype}-{len(CASES)}"))


def real(names, function, *shapes, **options):
    case(names, function, *shapes, complex=False, **options)


def call(f, *inputs):
    return f(*inputs)


def given(*arguments, **options):
    return lambda f, *inputs: f(*inputs, *arguments, **options)


def listed(f, *inputs):
    return f(list(inputs))


def writing(write):
    def function(f, x, *others):
        x = x * 1
        write(f, x, *others)
        return x

    return function


def hermitian(x):
    return x @ x.conj().mT + np.eye(x.shape[-1])


def projectors(found):
    """With each column's outer product, which its sign or phase does not change."""
    return found[0], found[1][..., :, None, :] * found[1].conj()[..., None, :, :]


def svd_invariants(f, x):
    u, s, vh = f(x, full_matrices=False)
    return s, u[..., :, :, None] * vh[..., None, :, :], f(x, compute_uv=False)


# Elementwise.
case("abs absolute arcsinh asinh arctan atan conj conjugate cos cosh exp exp2 expm1", call, (3,))
case("negative positive reciprocal sign sin sinh square tan tanh real angle sinc", call, (3,))
case("nan_to_num real_if_close", call, (3,))
case("imag", lambda f, x: f(x + 0j), (3,))
case("acos arccos asin arcsin atanh arctanh", call, (3,), scale=0.4)
case("acosh arccosh log log10 log1p log2 sqrt", call, (3,), shift=3)
real("cbrt deg2rad degrees rad2deg radians fabs frexp modf i0", call, (4,), scale=3)
real("ceil floor rint round around trunc fix spacing", call, (3,))
case("add subtract multiply divide true_divide", call, (2, 1), (3,))
case("pow power float_power", call, (2, 1), (3,), shift=3, scale=0.3)
case("pow", lambda f, x: (f(x, 2.5), f(2.5, x), f(x, np.arange(3))), (3,), shift=3)
real("atan2 arctan2 copysign hypot logaddexp logaddexp2 nextafter heaviside", call, (2, 1), (3,))
real("divmod floor_divide fmod mod remainder maximum minimum", call, (2, 1), (3,))
real("fmax fmin", lambda f, x, y: (f(x + GAPS, y), f(y, x + GAPS), f(x, 0.1)), (2, 3), (3,))
real("ldexp", given(np.array([1, -2, 0])), (3,))
real("clip", lambda f, x, y: (f(x, y, y + 1), f(x, None, 0.1)), (6,), (6,))
real("nan_to_num", lambda f, x: f(x + GAPS), (2, 3))
real("sinc", lambda f, x: f(x * np.array([0.0, 1.0])), (2,))
case("where", lambda f, x, y: (f(MASK, x, y), f(MASK, 1, y)), (2, 3), (3,))
for ufunc in [
    "add",
    "multiply",
    "maximum",
    "minimum",
    "fmax",
    "fmin",
    "logaddexp",
    "logaddexp2",
    "hypot",
    "subtract",
]:
    real(f"{ufunc}.reduce {ufunc}.accumulate", given(axis=1), (2, 5))
    real(f"{ufunc}.outer", call, (2,), (3,))
for ufunc in ["add", "multiply", "maximum", "minimum", "fmax", "subtract"]:
    real(f"{ufunc}.at", writing(lambda f, x, y: f(x, [0, 2, 0, 0], y)), (3,), (4,))
    real(f"{ufunc}.reduceat", given([0, 3, 1]), (5,))

# Creation.
case("array asarray asanyarray", lambda f, x, y: (f(x), f([[x, y], [y, y]])), (2,), (2,))
case("asarray_chkfinite ascontiguousarray asfortranarray copy require", call, (2, 3))
case("astype", given(xp.complex128), (2,))
case("full", lambda f, x: f((2, 2), x), ())
case("full_like", call, (3,), ())
real("linspace logspace geomspace", given(4), (), (), shift=3, scale=0.3)
case("linspace", given(3, endpoint=False, retstep=True), (2,), ())
case("meshgrid", lambda f, *xs: (f(*xs), f(*xs, indexing="ij")), (2,), (3,))
case("diag diagflat vander", call, (3,))
case("diag tril triu", given(1), (3, 4))
real("kaiser", lambda f, beta: f(4, beta), (), shift=3)

# Manipulation.
case("atleast_1d atleast_2d atleast_3d ravel transpose matrix_transpose squeeze", call, (2, 3))
case("flip fliplr flipud rot90 unstack diagonal trace permute_dims", call, (2, 3))
case("broadcast_arrays append", call, (2, 1), (3,))
case("broadcast_to", given((2, 2, 3)), (2, 1))
case("concat concatenate stack hstack vstack dstack column_stack block", listed, (2, 2), (2, 2))
case("expand_dims rollaxis roll repeat tile delete", given(1), (2, 3))
case("repeat", given([2, 0, 1], 1), (2, 3))
case("roll", given((1, -1), (0, 1)), (2, 3))
case("tile resize", given((2, 4)), (2, 3))
case("reshape", lambda f, x: (f(x.mT, (-1,)), f(x, (3, 2), order="F")), (2, 3))
case("moveaxis swapaxes", given(0, -1), (2, 3, 2))
case("split array_split hsplit vsplit dsplit", given(2), (2, 2, 4))
case("insert", lambda f, x, y: (f(x, 1, y), f(x, [0, 2], y)), (3,), (2,))
case("trim_zeros", lambda f, x: f(x * np.array([0.0, 1, 1, 0])), (4,))
case("sliding_window_view", lambda f, x: (f(x, 2, 1), f(x, (2, 2))), (3, 4))
for mode in [
    "constant",
    "edge",
    "linear_ramp",
    "maximum",
    "mean",
    "median",
    "minimum",
    "reflect",
    "symmetric",
    "wrap",
]:
    real("pad", given(((1, 2), (4, 0)), mode), (3, 3))
real("pad", lambda f, x, y: f(x, 1, constant_values=y), (3,), ())
real("pad", given(2, "reflect", reflect_type="odd"), (3,))

# Indexing, sorting and sets.
case("take", lambda f, x: (f(x, [2, 0, -1, 0]), f(x, PICKS, 1), f(x, [7], mode="wrap")), (2, 3))
case("take_along_axis", given(PICKS, axis=1), (2, 3))
case("choose", lambda f, x, y: f(np.array([0, 1, 0]), [x, y]), (3,), (3,))
case("select", lambda f, x, y: f([MASK[0], MASK[1]], [x, y], 2.0), (3,), (3,))
real("piecewise", lambda f, x: f(x, [x < 0, x >= 0], [lambda v: v * v, xp.sin]), (5,))
case("compress", lambda f, x: f([True, False, True], x, 1), (2, 3))
case("extract", lambda f, x: f(MASK, x), (2, 3))
case("put", writing(lambda f, x, y: f(x, [0, 4, 0], y)), (2, 3), (3,))
case("place putmask", writing(lambda f, x, y: f(x, MASK, y)), (2, 3), (2,))
case("put_along_axis", writing(lambda f, x, y: f(x, PICKS, y, 1)), (2, 3), (2, 2))
case("fill_diagonal copyto", writing(call), (3, 3), (3,))
case("copyto", writing(lambda f, x, y: f(x, y, where=MASK)), (2, 3), (3,))
case("apply_along_axis", lambda f, x: f(xp.cumprod, 0, x), (2, 3))
case("apply_over_axes", lambda f, x: f(xp.prod, x, [0]), (2, 3))
case("sort sort_complex unique unique_all unique_counts unique_inverse unique_values", call, (2, 3))
real("partition", given(2), (2, 5))
real("intersect1d setdiff1d setxor1d union1d", lambda f, x: f(x[:4], x[2:]), (6,))

# Sums and statistics.
case("sum prod mean var std average nansum nanprod nanmean nanvar nanstd", given(1), (2, 3))
case("sum prod mean var std", lambda f, x: (f(x), f(x, where=MASK)), (2, 3))
real("max min amax amin ptp median", lambda f, x: (f(x), f(x, 1), f(x, 0, keepdims=True)), (2, 3))
real("prod cumprod", lambda f, x: f(x * np.array([1.0, 0, 1, 0, 1])), (5,))
case("cumsum cumprod nancumsum nancumprod", lambda f, x: (f(x), f(x, 0)), (2, 3))
case("cumulative_sum cumulative_prod", given(axis=1, include_initial=True), (2, 5))
with_gaps = "nansum nanprod nanmean nanvar nanstd nanmax nanmin nanmedian nancumsum nancumprod"
real(with_gaps, lambda f, x: (f(x + GAPS), f(x + GAPS, 1)), (2, 3))
real("quantile percentile nanquantile nanpercentile", given([0.3, 0.8], 1), (2, 5))
real("nanquantile", lambda f, x: f(x + GAPS, 0.3), (2, 3))
real("quantile", lambda f, x, q: f(x, q), (6,), (2,), scale=0.2, shift=0.5)
real("average", lambda f, x, w: f(x, 1, w * w), (2, 3), (3,))
case("cov corrcoef", call, (3, 5))
real("cov", lambda f, x, w: f(x, aweights=w * w), (2, 4), (4,))
real("bincount", lambda f, w: f([0, 2, 2, 1], w), (4,))
real("histogram", lambda f, w: f([0.1, 0.7, 0.8], 2, (0, 1), weights=w), (3,))
real("histogram2d", lambda f, w: f([0, 1, 1], [0, 1, 0], 2, weights=w), (3,))
real("histogramdd", lambda f, w: f(np.eye(3), 2, weights=w, density=True), (3,), shift=3)
case("diff ediff1d gradient trapezoid", call, (3, 4))
case("diff", lambda f, x, y: f(x, 2, prepend=y, append=y), (2, 3), (2, 1))
real("gradient trapezoid", lambda f, y, x: f(y, x + np.arange(4) * 9.0), (4,), (4,))
real("gradient", lambda f, y, step: f(y, step, edge_order=2), (4,), ())
real("unwrap", call, (6,), scale=4)
real("interp", lambda f, x, at, y: f(3 * x, at / 9 + np.arange(-2.0, 2), y), (7,), (4,), (4,))
for mode in "full", "same", "valid":
    case("convolve correlate", lambda f, x, y, m=mode: (f(x, y, m), f(y, x, m)), (5,), (2,))
case("polyadd polysub polymul polyval polydiv", call, (4,), (2,))
case("poly polyder polyint roots", call, (4,))
real("polyfit", given(2), (6,), (6,))

# Products.
for pair in (
    [(2, 3), (3, 2)],
    [(3,), (3,)],
    [(2, 2, 3), (3,)],
    [(3,), (2, 3, 1)],
    [(2, 2, 3), (3, 2)],
):
    case("matmul dot", call, *pair)
case("linalg.matmul", call, (2, 1, 1, 2), (2, 2, 1))
case("inner kron outer vdot vecdot cross linalg.vecdot linalg.cross", call, (2, 3), (2, 3))
case("matvec", call, (2, 3), (3,))
case("vecmat", call, (2,), (2, 3))
case("linalg.outer", call, (2,), (3,))
case("tensordot linalg.tensordot", given(axes=([1, 0], [0, 1])), (2, 3), (3, 2))
case("linalg.multi_dot", listed, (2, 3), (3, 2), (2,))
case("einsum", lambda f, x: (f("ii", x), f("ii->i", x), f(x, [1, 0])), (3, 3))
case("einsum", lambda f, *xs: f("...ij,jk,k->...i", *xs, optimize=True), (2, 2, 3), (3, 2), (2,))

# Linear algebra, and transforms.
linalg = {"within": "linalg."}
case("inv det slogdet trace diagonal matrix_transpose cond", call, (2, 3, 3), **linalg)
case("solve", lambda f, x, y: (f(x, y), f(x, y[:, 0])), (2, 2, 2), (2, 3), **linalg)
case("matrix_power", lambda f, x: [f(x, n) for n in (0, 1, 5, -2)], (2, 2), **linalg)
case("cholesky", lambda f, x: (f(hermitian(x)), f(hermitian(x), upper=True)), (3, 3), **linalg)
case("eigvalsh", lambda f, x: f(hermitian(x), "U"), (3, 3), **linalg)
case("eigh", lambda f, x: projectors(f(hermitian(x))), (3, 3), **linalg)
case("eig", lambda f, x: projectors(f(x)), (3, 3), **linalg)
case("eigvals", call, (3, 3), **linalg)
case("tensorinv", given(1), (4, 2, 2), **linalg)
case("tensorsolve", call, (4, 2, 2), (4,), **linalg)
for shape in (4, 2), (2, 3):
    case("qr pinv svdvals", call, shape, **linalg)
    case("qr", given(mode="r"), shape, **linalg)
    case("svd", svd_invariants, shape, **linalg)
    case("lstsq", call, shape, shape[:1], **linalg)
case("norm vector_norm", lambda f, x: [f(x, axis=1, ord=p) for p in (*ORDERS, 3)], (2, 3), **linalg)
case(
    "norm matrix_norm",
    lambda f, x: [f(x, ord=p) for p in (*ORDERS, "fro", "nuc")],
    (2, 3),
    **linalg,
)
fft = {"within": "fft."}
for options in {}, {"n": 3, "norm": "ortho"}, {"n": 8, "norm": "forward"}, {"axis": 0}:
    case("fft ifft irfft hfft", given(**options), (2, 4), **fft)
    real("rfft ihfft", given(**options), (2, 4), **fft)
for options in {}, {"s": (3, 3), "axes": (1, 0), "norm": "ortho"}:
    case("fftn ifftn irfftn fft2 ifft2 irfft2", given(**options), (2, 4), **fft)
    real("rfftn rfft2", given(**options), (2, 4), **fft)
case("fftshift ifftshift", call, (3, 3), **fft)
real("fftfreq rfftfreq", lambda f, spacing: f(4, spacing), (), shift=3, **fft)

# Special functions.
special = {"within": "special."}
positive, fraction = {"shift": 3, **special}, {"scale": 0.15, "shift": 0.5, **special}
real("erf erfc erfcx expit log_expit ndtr log_ndtr i0 i1 i0e i1e j0 j1", call, (4,), **special)
real("relu leaky_relu gelu silu mish softplus softsign exprel cosm1", call, (6,), **special)
real("exprel", call, (3,), scale=0.004, **special)
real("gelu", given("tanh"), (4,), **special)
real("leaky_relu", call, (6,), (6,), **special)
real("erfinv erfcinv logit ndtri", call, (3,), **fraction)
real("rsqrt entr gamma gammaln gammasgn loggamma rgamma psi digamma", call, (3,), **positive)
real("k0 k0e k1 k1e y0 y1 exp1 expi", call, (3,), **positive)
real("multigammaln", given(2), (3,), **positive)
real("polygamma zeta pdtr pdtrc", lambda f, x: f(2, x), (3,), **positive)
case("xlogy xlog1py", call, (2, 1), (3,), **positive)
real("beta betaln binom poch rel_entr kl_div huber pseudo_huber", call, (2, 1), (3,), **positive)
real("boxcox boxcox1p inv_boxcox inv_boxcox1p", call, (2, 1), (3,), **fraction)
real("gammainc gammaincc gammaincinv gammainccinv", lambda f, x: f(2.3, x), (3,), **fraction)
real("chdtr chdtrc chdtri stdtr stdtrit", lambda f, x: f(2.3, x), (3,), **fraction)
real("betainc betaincc betaincinv fdtr fdtrc fdtri", lambda f, x: f(2.3, 3.1, x), (3,), **fraction)
real("gdtr gdtrc", lambda f, rate, x: f(rate, 2.3, x), (3,), (3,), **fraction)
real("softmax log_softmax logsumexp", lambda f, x: (f(x), f(x, axis=0)), (2, 3), **special)
real("logsumexp", lambda f, x, weights: f(x, 1, weights), (2, 3), (3,), **positive)

# Their results are booleans, integers or descriptions, or they read their numbers on the host.
WITHOUT_GRADIENT = """
    all allclose any arange argmax argmin argpartition argsort argwhere array_equal array_equiv
    asnumpy bartlett bitwise_and bitwise_count bitwise_invert bitwise_left_shift bitwise_not
    bitwise_or bitwise_right_shift bitwise_xor blackman broadcast_shapes can_cast common_type
    count_nonzero diag_indices diag_indices_from digitize einsum_path empty empty_like equal eye
    finfo flatnonzero from_dlpack fromfunction gcd greater greater_equal hamming hanning
    histogram_bin_edges identity iinfo indices invert isclose iscomplex iscomplexobj isdtype
    isfinite isfortran isin isinf isnan isneginf isposinf isreal isrealobj isscalar issubdtype
    iterable ix_ lcm left_shift less less_equal lexsort logical_and logical_not logical_or
    logical_xor mask_indices may_share_memory min_scalar_type nanargmax nanargmin ndim nonzero
    not_equal ones ones_like packbits promote_types ravel_multi_index result_type right_shift
    searchsorted shape shares_memory signbit size tri tril_indices tril_indices_from triu_indices
    triu_indices_from unpackbits unravel_index zeros zeros_like
    linalg.matrix_rank
"""
# NumPy deprecates this other name of `vstack`.
ALIASES = {"row_stack"}


def check_case(name, function, shapes, dtype, scale, shift):
    inputs = [np.asarray(sample(it, dtype, at) * scale + shift) for at, it in enumerate(shapes)]
    check_gradient(
        lambda *xs: function(look_up(xp, name), *xs),
        *inputs,
        on_tensors=lambda *xs: function(look_up(namespace, name), *xs),
    )


@pytest.fixture
def on_cpu():
    with running_in("cpu"):
        yield


@pytest.mark.parametrize(("name", "function", "shapes", "dtype", "scale", "shift"), CASES)
@pytest.mark.filterwarnings("ignore:numpy.fix is deprecated")
def test_gradient_matches_finite_differences(on_cpu, name, function, shapes, dtype, scale, shift):
    check_case(name, function, shapes, dtype, scale, shift)


def test_every_function_is_checked_or_listed_as_having_no_gradient():
    public = {
        f"{prefix}{name}"
        for prefix in ("", "fft.", "linalg.", "special.")
        for name, member in vars(getattr(xp, prefix[:-1]) if prefix else xp).items()
        if name[0] != "_" and callable(member) and not isinstance(member, type)
    }
    checked = {case.values[0] for case in CASES}
    assert public - checked - ALIASES == set(WITHOUT_GRADIENT.split()) & public
    assert all(callable(look_up(namespace, name)) for name in public)


@pytest.mark.parametrize("name", ["median", "put", "cumprod", "convolve", "linalg.solve"])
def test_gradient_holds_in_shaders(fused, name):
    with counting() as counts:
        check_case(*next(case.values for case in CASES if case.values[0] == name))
    assert counts["dispatches"] and not counts["host_ops"]


def test_one_triangle_has_the_gradient_of_what_reads_only_that(on_cpu):
    a = hermitian(sample((3, 3), "complex128"))
    check_gradient(lambda x: (xp.linalg.cholesky(x), xp.linalg.eigvalsh(x, "U")), a)


def test_least_squares_have_a_gradient_where_singular_values_repeat(on_cpu):
    a, b = np.eye(4, 3), sample((4,), "float64")
    check_gradient(lambda a, b: (xp.linalg.pinv(a), xp.linalg.lstsq(a, b)[0]), a, b)


STRIDED = {"stride": 2, "padding": 1}
LAYERS = {
    "convolution": (lambda *xs: layers.convolution(*xs, **STRIDED), (2, 2, 5), (3, 2, 2), (3,)),
    "transposed": (
        lambda g, w: layers.convolution_input_gradient(g, w, (3, 3), **STRIDED),
        (1, 2, 2, 2),
        (2, 1, 3, 3),
    ),
    "max_pool": (lambda x: layers.max_pool(x, layers.Pooling(2, ceil_mode=True)), (1, 2, 3, 5)),
    "average_pool": (lambda x: layers.average_pool(x, layers.Pooling(3, **STRIDED)), (1, 2, 5)),
    "adaptive": (lambda x: layers.average_pool(x, layers.Pooling(output_size=2)), (1, 2, 5)),
    "linear_scan": (layers.linear_scan, (4, 2), (4, 2)),
    "linear": (layers.linear, (2, 3), (4, 3), (4,)),
    "layer_norm": (layers.layer_norm, (2, 3), (3,), (3,)),
    "attention": (layers.attention, *[(1, 2, 3, 4)] * 3),
    "cross_entropy": (lambda x: layers.cross_entropy(x, xp.asarray([0, 2])), (2, 3)),
}


@pytest.mark.parametrize("layer", LAYERS.values(), ids=LAYERS)
def test_fused_layers_have_gradients_on_arrays(on_cpu, layer):
    function, *shapes = layer
    check_gradient(function, *(sample(shape, "float64", at) for at, shape in enumerate(shapes)))
