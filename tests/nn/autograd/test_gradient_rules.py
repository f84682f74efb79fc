"""The standard on tensors against finite differences in float64, to the second order.

The rules are the same on every device, so the full Jacobians are taken on `cpu`.
"""

import inspect
import math

import array_api_strict
import numpy as np
import pytest

import grilly_nn as nn
from grilly_nn.autograd import gradcheck, gradgradcheck, namespace as xp
from standard_cases import look_up, standard_functions
from support import counting, running_in, sample, vulkan_device

CASES = []


def case(names, function, *shapes, complex=True, scale=1.0, shift=0.0):
    """`function(f, *inputs)` is checked with each of these functions as `f`."""
    for name in names.split():
        for dtype in ("float64", "complex128")[: 1 + complex]:
            arguments = name, function, shapes, dtype, scale, shift
            CASES.append(pytest.param(*arguments, id=f"{name}-{dtype}-{len(CASES)}"))


def call(f, *inputs):
    return f(*inputs)


def hermitian(x):
    return x @ x.mH + xp.eye(x.shape[-1])


def projectors(columns):
    """Each column's outer product, which its sign or phase does not change."""
    return columns[..., :, None, :] * xp.conj(columns)[..., None, :, :]


def svd_invariants(f, x, full):
    u, s, vh = f(x, full_matrices=full)
    count = s.shape[-1]
    rest = u[..., count:] @ u[..., count:].mH, vh[..., count:, :].mH @ vh[..., count:, :]
    return s, u[..., :, :count, None] * vh[..., None, :count, :], *rest


def qr_invariants(f, x):
    q, r = f(x, mode="complete")
    return q[:, :2], r, q[:, 2:] @ q[:, 2:].mH


def eig_invariants(f, x):
    values, vectors = f(x)
    return values, projectors(vectors)


def assign(x, y):
    x = xp.asarray(x, copy=True)
    x[1:, ::2] = y
    x[[0, 2], [1, 1]] = y[0] * 2
    x[xp.real(x) > 1] = y[0, 0]
    return x


MASK = np.array([[True, False, True], [False, False, True]])
case("abs asinh atan conj cos cosh exp expm1 negative positive reciprocal", call, (3,))
case("sign sin sinh square tan tanh real", call, (3,))
case("imag", lambda f, x: f(x + 0j), (3,))
case("acos asin atanh", call, (3,), scale=0.4)
case("acosh log log10 log1p log2 sqrt", call, (3,), shift=3)
case("ceil floor round trunc", call, (3,), complex=False)
case("add subtract multiply divide", call, (2, 1), (3,))
case("add subtract multiply divide pow", lambda f, x: (f(x, 2.5), f(2.5, x)), (2,), shift=3)
case("multiply divide", lambda f, x: f(x, 1 + 2j) * f(xp.real(x), x), (2,))
case("pow", call, (2, 1), (3,), shift=3, scale=0.3)
case("pow", lambda f, x: (f(x, 0), f(x, 1), f(x, 2), f(x, 3)), (2,))
case(
    "atan2 copysign floor_divide hypot logaddexp maximum minimum remainder nextafter",
    call,
    (2, 1),
    (3,),
    complex=False,
)
case("maximum minimum hypot", lambda f, x: (f(x, 0.2), f(0.2, x)), (4,), complex=False)
case("clip", lambda f, x, y: (f(x, y, y + 1), f(x, max=0.1)), (6,), (6,), complex=False)
case("where", lambda f, x, y: (f(MASK, x, y), f(MASK, 1, y)), (2, 3), (3,))
case("asarray", lambda f, x, y: (f(x, copy=True), f([[x, y], [y, y]])), (2,), (2,))
case("astype", lambda f, x: f(x, xp.complex128), (2,))
case("full", lambda f, x: f((2, 2), x), ())
case("full_like", call, (3,), ())
case("linspace", lambda f, x, y: (f(x, y, 4), f(x, 1, 3, endpoint=False)), (), ())
case("meshgrid", lambda f, *xs: (*f(*xs), *f(*xs, indexing="ij")), (2,), (3,), (1,))
case("tril triu", lambda f, x: f(x, k=1), (3, 4))
case("broadcast_arrays", call, (2, 1), (3,))
case("broadcast_to", lambda f, x: f(x, (2, 2, 3)), (2, 1))
case("concat", lambda f, x, y: (f([x, y, x], axis=-1), f([x, y], axis=None)), (2, 1), (2, 2))
case("stack", lambda f, x, y: (f([x, y]), f([x, y], axis=-1)), (2,), (2,))
case("unstack", lambda f, x: f(x, axis=1)[1:], (2, 3))
case("expand_dims squeeze", lambda f, x: f(x, axis=1), (2, 1))
case("flip", lambda f, x: (f(x), f(x, axis=0)), (2, 3))
case("moveaxis", lambda f, x: f(x, (0, 1), (-1, 0)), (2, 3, 2))
case("permute_dims", lambda f, x: f(x, (1, -1, 0)), (2, 3, 2))
case("matrix_transpose linalg.matrix_transpose", call, (2, 3))
case("repeat", lambda f, x: (f(x, 2), f(x, 2, axis=0), f(x, xp.asarray([2, 0, 1]), axis=1)), (2, 3))
case("reshape", lambda f, x: (f(x, (3, 2)), f(x.mT, (-1,))), (2, 3))
case("roll", lambda f, x: (f(x, 2), f(x, (1, -1), axis=(0, 1))), (2, 3))
case("tile", lambda f, x: (f(x, (2,)), f(x, (2, 1, 2))), (2, 2))
case("take", lambda f, x: f(x, xp.asarray([2, 0, -1]), axis=-1), (2, 3))
case("take_along_axis", lambda f, x: f(x, xp.asarray([[1, 1], [0, 2]]), axis=1), (2, 3))
case("take_along_axis", lambda f, x: f(x, xp.asarray([[1, 1], [0, 2]]), axis=1), (1, 3))
case("take_along_axis", lambda f, x: f(x, xp.asarray([[1, 1]]), axis=1), (2, 3))
case("sort", lambda f, x: f(x, axis=0, descending=True), (3, 2), complex=False)
case("unique_all unique_counts unique_inverse", lambda f, x: f(x).values, (2, 2), complex=False)
case("unique_values", call, (2, 2), complex=False)
case(
    "sum prod mean", lambda f, x: (f(x), f(x, axis=(0, -1)), f(x, axis=1, keepdims=True)), (2, 2, 2)
)
case(
    "prod cumulative_prod",
    lambda f, x: f(x - sample((5,), "float64") * [0, 1, 0, 1, 0]),
    (5,),
    complex=False,
)
case(
    "max min", lambda f, x: (f(x), f(x, axis=0), f(x, axis=1, keepdims=True)), (2, 3), complex=False
)
case("var std", lambda f, x: (f(x), f(x, axis=1, correction=1)), (2, 3))
case(
    "cumulative_sum cumulative_prod",
    lambda f, x: (f(x, axis=0), f(x, axis=-1, include_initial=True)),
    (2, 5),
)
case("diff", lambda f, x, y: f(x, n=2, prepend=y, append=y), (2, 3), (2, 1))
for pair in (
    [(2, 3), (3, 2)],
    [(3,), (3,)],
    [(2, 2, 3), (3,)],
    [(3,), (2, 3, 1)],
    [(2, 2, 3), (3, 2)],
    [(2, 1, 1, 2), (2, 2, 1)],
):
    case("matmul", call, *pair)
case("linalg.matmul", call, (1, 2), (2, 2))
case("vecdot linalg.vecdot linalg.cross", lambda f, x, y: f(x, y, axis=-2), (2, 3, 1), (3, 2))
case(
    "tensordot linalg.tensordot",
    lambda f, x, y: (f(x, y, axes=1), f(x, y, axes=([1, 0], [0, 1]))),
    (2, 3),
    (3, 2),
)
case("linalg.outer", call, (2,), (3,))
for equation, *shapes in [
    ("ij,jk", (2, 3), (3, 2)),
    ("iij->j", (2, 2, 3)),
    ("ii", (3, 3)),
    ("ij,k->i", (2, 3), (2,)),
    ("...ij,...j->...i", (2, 1, 2, 2), (3, 2)),
    ("ij,ij,j->", (2, 1), (2, 3), (3,)),
    ("ij,ij->i", (2, 3), (2, 1)),
    ("iji,i->ij", (2, 3, 2), (2,)),
]:
    case("einsum", lambda f, *xs, equation=equation: f(equation, *xs), *shapes)
case(
    "asarray",
    lambda f, x: (x[1], x[::-1, None, 1:], x[0, 1], x[MASK], x[:, [0, 0, 2]], x[[1, 1], 1:]),
    (2, 3),
)
case("asarray", lambda f, x, y: assign(x, y), (3, 4), (2, 2))
case("linalg.cholesky", lambda f, x: (f(hermitian(x)), f(hermitian(x), upper=True)), (3, 3))
case("linalg.inv linalg.det linalg.slogdet", call, (2, 2, 2))
case("linalg.solve", lambda f, x, y: (f(x, y), f(x, y[:, 0])), (2, 2, 2), (2, 3))
case("linalg.diagonal linalg.trace", lambda f, x: (f(x), f(x, offset=1), f(x, offset=-1)), (2, 3))
case("linalg.matrix_power", lambda f, x: [f(x, n) for n in (0, 1, 5, -2)], (2, 2))
case("linalg.eigvalsh", lambda f, x: f(hermitian(x)), (3, 3))
case("linalg.eigh", lambda f, x: eig_invariants(f, hermitian(x)), (3, 3))
case("linalg.eig", eig_invariants, (3, 3))
case("linalg.eigvals", call, (3, 3))
case("linalg.qr", qr_invariants, (4, 2))
for shape in (3, 2), (2, 3), (2, 2, 2):
    case("linalg.qr linalg.pinv linalg.svdvals", call, shape)
    for full in (False, True):
        case("linalg.svd", lambda f, x, full=full: svd_invariants(f, x, full), shape)
case("linalg.pinv", lambda f, x, y: f(x @ y, rtol=1e-9), (3, 1), (1, 3))
ORDERS = 1, 2, -1, -2, math.inf, -math.inf
case("linalg.vector_norm", lambda f, x: [f(x, axis=1, ord=p) for p in (*ORDERS, 0, 0.5, 3)], (2, 3))
case("linalg.matrix_norm", lambda f, x: [f(x, ord=p) for p in (*ORDERS, "fro", "nuc")], (2, 3))
for options in {}, {"n": 3, "norm": "ortho"}, {"n": 8, "norm": "forward"}, {"axis": 0}:
    case("fft.fft fft.ifft fft.irfft fft.hfft", lambda f, x, o=options: f(x + 0j, **o), (2, 4))
    case("fft.rfft fft.ihfft", lambda f, x, o=options: f(x, **o), (2, 4), complex=False)
for options in {}, {"s": (3, 3), "axes": (1, 0), "norm": "ortho"}:
    case("fft.fftn fft.ifftn fft.irfftn", lambda f, x, o=options: f(x + 0j, **o), (2, 4))
    case("fft.rfftn", lambda f, x, o=options: f(x, **o), (2, 4), complex=False)
case("fft.fftshift fft.ifftshift", lambda f, x: (f(x), f(x, axes=1)), (3, 3))


def special(names, function, *shapes, **options):
    case(
        " ".join(f"special.{name}" for name in names.split()),
        function,
        *shapes,
        complex=False,
        **options,
    )


special("erf erfc erfcx expit log_expit ndtr log_ndtr i0 i1", call, (4,))
special("relu leaky_relu gelu silu mish softplus softsign", call, (6,))
special("gelu", lambda f, x: f(x, "tanh"), (4,))
special("erfinv erfcinv logit ndtri", call, (3,), scale=0.2, shift=0.5)
special("rsqrt entr gamma gammaln psi digamma", call, (3,), shift=3)
special("polygamma", lambda f, x: f(2, x), (3,), shift=3)
special("xlogy xlog1py betaln", call, (2, 1), (3,), shift=3)
special("softmax log_softmax logsumexp", lambda f, x: (f(x), f(x, axis=0)), (2, 3))


def inputs_for(shapes, dtype, scale, shift, requires_grad=True):
    return [
        nn.tensor(
            np.asarray(sample(shape, dtype, seed) * scale + shift), requires_grad=requires_grad
        )
        for seed, shape in enumerate(shapes)
    ]


@pytest.fixture
def on_cpu():
    with running_in("cpu"):
        yield


@pytest.mark.parametrize(("name", "function", "shapes", "dtype", "scale", "shift"), CASES)
def test_rule_matches_finite_differences(on_cpu, name, function, shapes, dtype, scale, shift):
    def run(*inputs):
        return function(look_up(xp, name), *inputs)

    inputs = inputs_for(shapes, dtype, scale, shift)
    assert gradcheck(run, inputs, atol=1e-6, rtol=1e-5)
    assert gradgradcheck(run, inputs, atol=1e-6, rtol=1e-4, fast_mode=True)
    # Some functions are composed only when a gradient is wanted.
    recorded, plain = run(*inputs), run(*(x.detach() for x in inputs))
    for ours, expected in zip(
        *([r] if nn.is_tensor(r) else r for r in (recorded, plain)), strict=True
    ):
        assert (ours.shape, ours.dtype) == (expected.shape, expected.dtype)
        assert nn.allclose(ours, expected, 1e-9, 1e-12)


def test_the_namespace_takes_the_standards_keywords():
    for name in standard_functions():
        ours = inspect.signature(look_up(xp, name)).parameters
        theirs = inspect.signature(look_up(array_api_strict, name)).parameters.values()
        named = {p.name for p in theirs if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)}
        assert named <= set(ours), name


def test_singular_determinant_has_its_cofactors_as_gradient(on_cpu):
    x = nn.tensor([[1.0, 2.0], [2.0, 4.0]], dtype=nn.float64, requires_grad=True)
    nn.linalg.det(x).backward()
    np.testing.assert_allclose(x.grad.numpy(), [[4, -2], [-2, 1]], atol=1e-12)


ON_DEVICE = "linalg.cholesky linalg.qr linalg.svd linalg.eigh linalg.solve fft.irfft take einsum"


@pytest.mark.parametrize("name", ON_DEVICE.split())
def test_rule_holds_in_shaders(fused, name):
    _, function, *rest = next(case.values for case in CASES if case.values[0] == name)
    inputs = inputs_for(*rest)
    with counting() as counts:
        assert gradcheck(
            lambda *xs: function(look_up(xp, name), *xs),
            inputs,
            fast_mode=True,
            atol=1e-6,
            rtol=1e-5,
        )
    assert counts["dispatches"] and inputs[0].device == vulkan_device()
