import numpy as np
import pytest

import grilly
import grilly.array as xp
from support import assert_same, check, counting, on_device, sample

CLOSE = {"rtol": 1e-4, "atol": 1e-4}

EQUATIONS = [
    ("ij,jk->ik", (3, 4), (4, 5)),
    ("ij,jk->ki", (3, 4), (4, 5)),
    ("bA,Ac", (3, 4), (4, 5)),
    ("i,i", (4,), (4,)),
    ("i,j", (4,), (3,)),
    ("ij,ij->i", (3, 4), (3, 4)),
    ("ij,k->k", (3, 4), (2,)),
    ("ii", (3, 3)),
    ("iji->ji", (3, 2, 3)),
    ("ba", (2, 3)),
    (" ij -> ", (2, 3)),
    (",i", (), (3,)),
    ("...ij,...jk", (2, 1, 3, 4), (5, 4, 2)),
    ("i...i->...", (3, 2, 4, 3)),
    ("a...b,b...->...a", (2, 5, 3), (3, 4, 1)),
    ("ij,jk->ik", (3, 1), (4, 5)),
    ("ij,jk->ik", (1, 4), (4, 1)),
    ("ij,jk->ik", (3, 0), (0, 5)),
    ("ij,jk->ik", (0, 3), (3, 5)),
    ("ij,ij->", (3, 0), (3, 1)),
    ("bhqd,bhkd->bqhk", (2, 3, 4, 5), (2, 3, 6, 5)),
    ("abcd,dbe->eca", (2, 3, 4, 5), (5, 3, 2)),
    ("iij,jkk->ik", (2, 2, 3), (3, 4, 4)),
    ("i,ij,j", (3,), (3, 4), (4,)),
    ("ab,bc,cd,de,ea,f->f", (2, 3), (3, 4), (4, 2), (2, 3), (3, 2), (2,)),
]


def operands_of(shapes, dtype="float32"):
    return [sample(shape, dtype, seed) for seed, shape in enumerate(shapes)]


@pytest.mark.parametrize("case", EQUATIONS, ids=str)
def test_einsum(mode, case):
    check(lambda xp, *x: xp.einsum(case[0], *x), *operands_of(case[1:]), **CLOSE)


@pytest.mark.parametrize("dtype", ["bool", "int8", "complex64"])
def test_einsum_sums_in_the_operands_dtype(mode, dtype):
    check(lambda xp, *x: xp.einsum("ijl,jk", *x), *operands_of([(3, 4, 2), (4, 2)], dtype), **CLOSE)


def test_einsum_options(mode):
    a, b, c = operands_of([(3, 4), (4, 5), (5, 2)])
    check(lambda xp, a, b: xp.einsum(a, [..., 30], b, [30, 2], [2, ...]), a, b, **CLOSE)
    check(lambda xp, a: xp.einsum(a, [27, 1]), a)
    check(lambda xp, a: xp.einsum("ij,j", a, [1, 2, 3, 4]), a, **CLOSE)
    check(lambda xp, a: xp.einsum("ij->i", a, dtype="float64"), a, rtol=1e-12)
    check(lambda xp, a, out: xp.einsum("ij->i", a, out=out), a, np.zeros(3), rtol=1e-12)
    paths = [["einsum_path", (1, 2), (0, 1)], ["einsum_path", (0, 1, 2)]]
    for optimize in (True, "optimal", ("greedy", 1), *paths):
        check(lambda xp, *x, o=optimize: xp.einsum("ij,jk,kl", *x, optimize=o), a, b, c, **CLOSE)
    assert xp.einsum("ij,jk", a, b, order="F")._strides == (1, 3)


def test_einsum_of_one_operand_is_a_writable_view(mode):
    check(lambda xp, a: xp.einsum("ii->i", a).__setitem__(..., 7), sample((3, 3)))


def test_einsum_path_avoids_large_intermediates(fused):
    operands = operands_of([(30, 2), (2, 30), (30, 2)])
    path, report = xp.einsum_path("ij,jk,kl", *operands)
    assert path == np.einsum_path("ij,jk,kl", *operands)[0]
    assert "ij,jk,kl->il" in report
    assert xp.einsum_path("i,i,i", *[[1]] * 3, optimize=False)[0] == ["einsum_path", (0, 1, 2)]


def test_einsum_of_a_matrix_product_launches_as_matmul_does(fused):
    a, b = (on_device(x) for x in operands_of([(2, 40, 30), (2, 50, 30)]))
    with counting() as direct:
        grilly.evaluate(a @ b.mT)
    with counting() as counts:
        grilly.evaluate(xp.einsum("bqd,bkd->bqk", a, b))
    assert counts["dispatches"] == direct["dispatches"]


@pytest.mark.parametrize(
    ("name", "a", "b"),
    [
        *(("dot", a, b) for a in [(), (4,), (3, 4), (2, 3, 4)] for b in [(4,), (4, 2), (5, 4, 2)]),
        ("vdot", (2, 3), (3, 2)),
        ("inner", (2, 3, 4), (5, 4)),
        ("inner", (4,), (4,)),
        ("inner", (), (4,)),
        ("outer", (2, 3), ()),
        ("kron", (2, 3), (2, 4, 2)),
        ("kron", (2, 0), (3,)),
        ("kron", (), (3,)),
        ("cross", (4, 3), (3,)),
    ],
)
@pytest.mark.filterwarnings("ignore:numpy.dot received:DeprecationWarning")
def test_product(mode, name, a, b):
    check(lambda xp, a, b: getattr(xp, name)(a, b), *operands_of([a, b]), **CLOSE)


def test_product_options(mode):
    a, b = operands_of([(3, 2), (3, 2)], "complex64")
    check(lambda xp, a, b: (xp.vdot(a, b), xp.inner(a, b)), a, b, **CLOSE)
    a, b = operands_of([(3, 2), (2, 3)])
    check(lambda xp, a: (xp.dot(a, [1, 2]), xp.dot(a, 2.0), xp.dot([1, 2], [3, 4])), a, **CLOSE)
    check(lambda xp, *x: xp.dot(*x, xp.zeros((3, 3), "float32")), a, b, **CLOSE)
    check(lambda xp, a, b: xp.cross(a, b, axisa=0, axisc=0), a, b, **CLOSE)


@pytest.mark.filterwarnings("ignore:Arrays of 2-dimensional:DeprecationWarning")
def test_cross_takes_vectors_of_two_as_lying_in_a_plane(mode):
    flat, solid = operands_of([(3, 2), (2, 3)])
    lifted = np.pad(flat, [(0, 0), (0, 1)])
    expected = np.cross(lifted, lifted[::-1])[:, 2]
    assert_same(xp.cross(xp.asarray(flat), xp.asarray(flat[::-1])), expected, **CLOSE)
    assert_same(xp.cross(xp.asarray(flat[0]), solid), np.cross(lifted[0], solid), **CLOSE)
    assert_same(xp.cross(xp.asarray(solid), flat[0]), np.cross(solid, lifted[0]), **CLOSE)


def test_diagonal_and_trace(mode):
    x = sample((3, 4, 2), "int8")
    check(lambda xp, x: (xp.trace(x), xp.trace(x, -1, 2, 1), xp.trace(x, 9, dtype="int8")), x)
    check(lambda xp, x: (xp.diagonal(x), xp.diagonal(x, 1, -1, 0), xp.diagonal(x, -7)), x)


def test_a_scalar_result_is_not_a_view(mode):
    x = xp.asarray([[2.0]])
    results = xp.einsum("ii", x), xp.einsum("ij->", x), xp.trace(x)
    x[...] = 0
    assert_same(results, (2.0, 2.0, 2.0))


def test_a_scalar_result_is_rebound_by_an_augmented_assignment(mode):
    v, m = xp.ones(2), xp.eye(2)
    products = xp.dot(v, v), xp.vdot(v, v), xp.einsum("i,i", v, v), xp.trace(m)
    for result in (*products, xp.linalg.norm(v), xp.linalg.det(m), xp.linalg.cond(m)):
        total = result
        total += 1
        assert total.item() == result.item() + 1


@pytest.mark.parametrize(
    "call",
    [
        lambda xp, x: xp.einsum("ij"),
        lambda xp, x: xp.einsum("ij,j", x),
        lambda xp, x: xp.einsum("i", x),
        lambda xp, x: xp.einsum("ijk...", x),
        lambda xp, x: xp.einsum("ii", x),
        lambda xp, x: xp.einsum("i1", x),
        lambda xp, x: xp.einsum("i..", x),
        lambda xp, x: xp.einsum("......", x),
        lambda xp, x: xp.einsum("ij->ii", x),
        lambda xp, x: xp.einsum("ij->k", x),
        lambda xp, x: xp.einsum("i...->i", x),
        lambda xp, x: xp.einsum("ij,jk", x, x),
        lambda xp, x: xp.einsum(x, [0, 52]),
        lambda xp, x: xp.einsum("ij,ij", x, x, dtype="int32"),
        lambda xp, x: xp.einsum("ij,ij", x, x, optimize=3),
        lambda xp, x: xp.dot(x, x),
        lambda xp, x: xp.dot(x, x.T, out=xp.zeros((2, 2), dtype="float32")),
        lambda xp, x: xp.dot(x, x.T, out=xp.zeros((2, 2)).T),
        lambda xp, x: xp.vecdot(x, x, keepdims="yes"),
        lambda xp, x: xp.matmul(x, x.T, axis=-1),
        lambda xp, x: xp.cross(x, 1),
        lambda xp, x: xp.vdot(x, x[0]),
        lambda xp, x: xp.inner(x, x.T),
        lambda xp, x: xp.cross(x, xp.ones(4)),
        lambda xp, x: xp.trace(x[0]),
        lambda xp, x: xp.diagonal(x, 0, 1, 1),
    ],
)
def test_errors_are_numpys(fused, call):
    with pytest.raises((ValueError, TypeError)) as expected:
        call(np, np.ones((2, 3)))
    with pytest.raises(expected.type):
        call(xp, xp.ones((2, 3)))


def test_einsum_casts_as_it_is_told(mode):
    def truncated(xp, a, out):
        return xp.einsum("ij,j", a, a[0], out=out, casting="unsafe", order="f")

    check(truncated, np.array([[1.5, 2], [3, 4.25]]), np.zeros(2, "int32"))
    z = xp.asarray([1 + 2j, 3j])
    with pytest.warns(np.exceptions.ComplexWarning):
        assert xp.einsum("i,i", z, z, dtype="float64", casting="unsafe") == 1
    with pytest.raises(TypeError, match="by the rule 'safe'"):
        xp.einsum("i->i", z.real, out=np.zeros(2, "float32"))


@pytest.mark.parametrize(
    ("call", "message", "shape"),
    [
        (lambda x: xp.dot(x[0], x), "a.ndim >= 2 and b.ndim > 2", (2, 2, 2)),
        (lambda x: xp.cross(x, x), "2-dimensional vectors", (2, 2)),
        (lambda x: xp.einsum("ijk->kji", x, dtype="int32"), "ignored `dtype`", (2, 2, 2)),
        (lambda x: xp.fft.rfftn(x, axes=()), "no axes to transform", (2, 2, 2)),
    ],
)
def test_what_numpy_deprecates_warns_on_every_call(mode, monkeypatch, call, message, shape):
    monkeypatch.setattr(np, "__version__", "2.6.0")
    x = xp.ones((2, 2, 2))
    for _ in range(4):
        with pytest.warns(DeprecationWarning, match=message):
            result = call(x)
        assert (result.shape, result.dtype) == (shape, x.dtype)
