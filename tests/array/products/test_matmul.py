import numpy as np
import pytest

import grilly
import grilly.array as xp
from grilly._ops.product import matmul
from support import ALL, assert_same, check, counting, on_device, sample
from tiling_support import forcing, tilings_of


def whole_numbers(shape, dtype="float32", seed=0):
    """Their products sum exactly in any order, so any difference is a fault."""
    values = np.random.default_rng(seed).integers(-3, 4, (2, *shape))
    return (values[0] + 1j * values[1] if "complex" in dtype else values[0]).astype(dtype)


def product(xp, a, b):
    # NumPy multiplies bfloat16 to float32, and a sum of zeros has no fixed sign.
    return (xp.matmul(a, b) + False).astype(a.dtype)


@pytest.mark.parametrize("dtype", ALL)
@pytest.mark.parametrize("shape", [(33, 20, 35), (3, 70, 50)], ids=["tiled", "thin"])
def test_every_dtype(mode, dtype, shape):
    rows, depth, columns = shape
    make = sample if np.dtype(dtype).kind in "iu" else whole_numbers
    a, b = make((rows, depth), dtype), make((depth, columns), dtype, seed=1)
    if dtype == "bool":
        a &= sample(a.shape, "float32") > 1
    expected = np.matmul(a, b).astype(dtype)
    np.testing.assert_array_equal(xp.asnumpy(xp.asarray(a) @ xp.asarray(b)), expected, strict=True)


@pytest.mark.parametrize(
    ("a_shape", "b_shape"),
    [
        ((1, 1), (1, 1)),
        ((31, 15), (15, 33)),
        ((32, 16), (16, 32)),
        ((65, 17), (17, 63)),
        ((9, 1), (1, 9)),
        ((7,), (7,)),
        ((300,), (300, 70)),
        ((70, 300), (300,)),
        ((5000, 3), (3, 3)),
        ((16, 20000), (20000, 3)),
        ((12, 20001), (20001, 10)),
        ((500, 3, 3), (500, 3, 3)),
        ((2, 1, 20, 30), (3, 30, 10)),
        ((2, 1, 2, 1, 9, 5), (2, 1, 2, 5, 9)),
        ((4, 20, 30), (30, 10)),
        ((20, 30), (4, 30, 10)),
        ((3, 10, 900), (3, 900, 12)),
        ((2, 3, 40), (40,)),
        ((40,), (2, 40, 3)),
        ((0, 5), (5, 3)),
        ((4, 0), (0, 3)),
        ((0, 4, 5), (5, 3)),
    ],
)
def test_shapes(mode, a_shape, b_shape):
    check(product, whole_numbers(a_shape), whole_numbers(b_shape, seed=1))


VIEWS = {
    "plain": lambda x: x[:144, :144],
    "transposed": lambda x: x[:144, :144].T,
    "unaligned": lambda x: x[1:142, 3:144],
    "reversed": lambda x: x[140::-1, 279::-2],
}


@pytest.mark.parametrize(("dtype", "tiling"), tilings_of("matmul"), ids=str)
@pytest.mark.parametrize(
    ("left", "right"),
    [("plain", "plain"), ("transposed", "transposed"), ("unaligned", "reversed")],
)
def test_every_tiling_and_layout(fused, dtype, tiling, left, right):
    a, b = whole_numbers((280, 280), dtype), whole_numbers((280, 280), dtype, seed=1)
    rows, columns = (133, 130) if dtype == "float32" or left == "unaligned" else (136, 72)
    with forcing(tiling):
        check(
            lambda xp, a, b: product(xp, VIEWS[left](a)[:rows], VIEWS[right](b)[:, :columns]), a, b
        )


@pytest.mark.parametrize("left", VIEWS)
def test_float16_operands_that_are_copied_to_align_them(fused, monkeypatch, left):
    monkeypatch.setattr(matmul, "_COPY_WORTHY_PRODUCTS", 1)
    a, b = whole_numbers((280, 280), "float16"), whole_numbers((280, 280), "float16", seed=1)
    a[141:, 141:145] = b[141:] = b[:, 141:] = np.nan
    a[:, 141:] = np.nan if left != "reversed" else 1
    check(lambda xp, a, b: product(xp, VIEWS[left](a)[:133, :131], b[:131, :130]), a, b)


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32"])
@pytest.mark.parametrize("vectors", [1, 3])
def test_large_thin_products(fused, dtype, vectors):
    matrix, few = whole_numbers((72, 200), dtype), whole_numbers((vectors, 200), dtype, seed=1)
    check(lambda xp, a, b: product(xp, a, b.T), matrix, few)
    check(lambda xp, a, b: product(xp, b[:, :72], a), matrix, few)
    check(lambda xp, a, b: product(xp, a, b[0]), matrix, few)


def test_float16_results_are_rounded_as_numpy_rounds(fused):
    steps = np.arange(32, dtype="float16")
    a = np.stack([np.repeat([2048, -65504, 0, np.nan], 8), steps, steps * 2**-24], 1).astype(
        "float16"
    )
    b = np.stack([np.ones(32), np.repeat([1, -1, 0, 0], 8), steps / 8]).astype("float16")
    a[:16, 2] = a[16:, 1] = 0
    with np.errstate(over="ignore"):
        expected = (a.astype("float32") @ b.astype("float32")).astype("float16")
    np.testing.assert_array_equal(xp.asnumpy(on_device(a) @ on_device(b)), expected)


@pytest.mark.parametrize("depth", [600, 4000])
def test_float16_is_summed_in_float32(mode, depth):
    a = np.ones((2, 24, depth), "float16")
    a[..., 0] = 4096
    assert_same(
        xp.asarray(a) @ xp.ones((2, depth, 16), "float16"),
        np.full((2, 24, 16), 4095 + depth, "float16"),
    )


def test_bfloat16_keeps_its_range_and_is_summed_in_float32(mode):
    a, b = np.ones((24, 600)), np.ones((600, 16))
    a[:, 0] = 512
    a *= 2.0 ** np.linspace(-100, 84, 24)[:, None]
    b *= 2.0 ** np.arange(-16, 16, 2)
    a[3, 5], b[7, 2] = np.nan, -np.inf
    found = xp.asarray(a.astype("bfloat16")) @ xp.asarray(b.astype("bfloat16"))
    np.testing.assert_array_equal(
        xp.asnumpy(found).astype("float32"), (a @ b).astype("bfloat16").astype("float32")
    )


def test_a_small_product_and_its_consumer_take_two_launches(fused):
    a, b = on_device(sample((128, 784))), on_device(sample((784, 256)))
    with counting() as counts:
        grilly.evaluate(xp.maximum(a @ b, 0))
    assert counts["dispatches"] <= 2


@pytest.mark.parametrize("dtype", ["float32", "float16"])
@pytest.mark.parametrize("rows", [1, 3])
def test_a_thin_product_stores_no_copy_of_the_matrix(fused, dtype, rows):
    vectors, matrix = on_device(sample((rows, 512), dtype)), on_device(sample((512, 512), dtype))
    grilly.reset_peak_memory_stats()
    before = grilly.memory_allocated()
    grilly.evaluate(vectors @ matrix, vectors @ matrix.T, matrix @ vectors.T)
    assert grilly.max_memory_allocated() - before < matrix.nbytes // 2


def test_neighbours_of_a_view_stay_out_of_the_product(mode):
    a = np.full((48, 48), np.nan, "float32")
    a[:37, :22] = whole_numbers((37, 22))
    check(lambda xp, a: product(xp, a[:37, :22], a[:37, :22].T), a)
    check(lambda xp, a: product(xp, a[:37, :22].T, a[:37, :22]), a)


def test_broadcast_operand(mode):
    a, b = whole_numbers((1, 40)), whole_numbers((40, 20))
    check(lambda xp, a, b: product(xp, xp.broadcast_to(a, (30, 40)), b), a, b)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_millions_of_elements_have_the_dtypes_accuracy(mode, dtype):
    a, b = sample((1500, 70), dtype), sample((70, 1400), dtype, seed=1)
    exact = a.astype("float64") @ b.astype("float64")
    error = xp.asnumpy(xp.asarray(a) @ xp.asarray(b)) - exact
    assert np.linalg.norm(error) <= 4 * np.finfo(dtype).eps * np.linalg.norm(exact)


def test_promotion_and_operator_forms(mode):
    a, b = whole_numbers((10, 10), "int32"), whole_numbers((10, 10), "float32")
    check(product, a, b)
    assert_same(a @ xp.asarray(a), a @ a)

    def in_place(xp, a):
        a @= a.T

    check(in_place, a)


def test_tensordot_and_vecdot(mode):
    a, b = whole_numbers((6, 5, 4), "int64"), whole_numbers((5, 4, 7), "int64")
    check(lambda xp, a, b: xp.tensordot(a, b), a, b)
    check(lambda xp, a, b: xp.tensordot(a, b, axes=([2, 1], [1, 0])), a, b)
    check(lambda xp, a, b: xp.tensordot(a[0], b[0], axes=0), a, b)
    z = whole_numbers((6, 5), "complex64")
    check(lambda xp, z: xp.vecdot(z, z[:, :1], axis=-2), z, atol=1e-30)


def test_bad_shapes_are_named(mode):
    with pytest.raises(ValueError, match=r"inner sizes differ, \(8, 3\) @ \(4, 5\)"):
        xp.ones((8, 3)) @ xp.ones((4, 5))
    with pytest.raises(ValueError, match="at least one dimension"):
        xp.ones(3) @ 2.0
    with pytest.raises(ValueError, match="could not be broadcast"):
        xp.ones((2, 3, 3)) @ xp.ones((3, 3, 3))


def test_the_parts_of_a_long_sum_are_stored_for_one_band_at_a_time(fused, monkeypatch):
    a, b = whole_numbers((389, 96)), whole_numbers((96, 128), seed=1)
    x, y = on_device(a), on_device(b)
    monkeypatch.setattr("grilly._ops.product.tiling.LONGEST_SPLIT", 32)
    monkeypatch.setattr(matmul, "LONGEST_SPLIT", 32)
    monkeypatch.setattr(matmul, "_BANDED_DEPTH", 64)
    monkeypatch.setattr(matmul, "_BANDED_RESULTS", 1000)
    before = grilly.memory_allocated()
    grilly.reset_peak_memory_stats()
    assert np.array_equal(xp.asnumpy(x @ y), a @ b)
    assert grilly.max_memory_allocated() - before < 2.1 * (a @ b).nbytes
