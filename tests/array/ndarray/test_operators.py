import operator

import numpy as np
import pytest

import grilly.array as xp
from support import ALL, FLOATS, INTEGERS, REAL, STANDARD, assert_same, check, sample

ARITHMETIC = ["add", "sub", "mul", "truediv", "floordiv", "mod", "pow"]
BITWISE = ["and", "or", "xor", "lshift", "rshift"]
COMPARISONS = ["eq", "ne", "lt", "le", "gt", "ge"]


def operands(name, dtype):
    x, y = sample(37, dtype), sample(37, dtype, seed=1)
    if name in ("pow", "lshift", "rshift") and dtype in INTEGERS:
        y = y & 7
    return x, y


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int32", "float32"])
@pytest.mark.parametrize("name", ARITHMETIC + BITWISE)
def test_plain_reflected_and_in_place_forms(mode, name, dtype):
    x, y = operands(name, dtype)
    plain, in_place = getattr(operator, f"__{name}__"), getattr(operator, f"__i{name}__")
    tolerances = {"ulps": 4} if name == "pow" else {}
    for function in (
        lambda xp, x, y: plain(x, y),
        lambda xp, x, y: plain(3, y),
        lambda xp, x, y: in_place(x, y),
    ):
        try:
            with np.errstate(all="ignore"):
                function(np, x.copy(), y)
        except TypeError:
            with pytest.raises(TypeError):
                function(xp, xp.asarray(x), xp.asarray(y))
        else:
            check(function, x, y, **tolerances)


@pytest.mark.parametrize("name", COMPARISONS)
def test_comparisons_are_exact_across_signedness_and_range(mode, name):
    compare = getattr(operator, name)
    signed = np.array([-1, 0, 2**63 - 1, 2**62 + 1])
    unsigned = np.array([2**64 - 1, 0, 2**63, 2**62], "uint64")
    check(lambda xp, x, y: (compare(x, y), compare(y, x)), signed, unsigned)
    for beyond in (-1, 300, 10**30):
        check(lambda xp, x, n=beyond: (compare(x, n), compare(n, x)), sample(5, "uint8"))


def test_unary_operators(mode):
    check(lambda xp, x: (-x, +x, abs(x), ~x), np.array([-128, -1, 0, 127], "int8"))
    check(lambda xp, x: (-x, +x, abs(x)), np.array([-np.inf, -0.0, 0.0, np.nan, 2.5]))
    check(lambda xp, x: x**2, np.array([True, False]))
    check(lambda xp, x, y: divmod(x, y), np.array([7, -7]), np.array([-2, 2]))


@pytest.mark.parametrize("left", STANDARD)
def test_promotion_is_numpys(mode, left):
    x = np.zeros(0, left)
    for other in [np.zeros(0, right) for right in STANDARD] + [True, 2, 2.5, 2j, np.float64(2)]:
        check(lambda xp, x, y: (x + y, y * x, x / y, x == y), x, other)


@pytest.mark.parametrize(
    ("left", "right"),
    [("int8", "uint8"), ("uint32", "int64"), ("uint64", "int8"), ("int32", "float32")],
)
def test_mixed_operands_are_converted_first(mode, left, right):
    check(lambda xp, x, y: x * y, sample(50, left), sample(50, right, seed=1))


def test_bfloat16_promotes_like_float16(mode):
    x = xp.ones(0, dtype=xp.bfloat16)
    assert (x * 2.5).dtype == (x + xp.ones(0, dtype=xp.int8)).dtype == xp.bfloat16
    assert (x + xp.ones(0, dtype=xp.float16)).dtype == xp.float32
    assert (x + xp.ones(0, dtype=xp.int64)).dtype == xp.float64


@pytest.mark.parametrize("source", ALL)
@pytest.mark.filterwarnings("ignore:.* encountered in:RuntimeWarning")
def test_casts(mode, source):
    values = sample(300, source)
    if values.dtype.kind not in "biu":
        values = (np.abs(values.real.astype("float64")) * 30).astype(source)
        values[:2] = 0, 1
    targets = [t for t in ALL if "complex" not in source or t == "bool" or "complex" in t]
    x = xp.asarray(values)
    results = [xp.astype(x, target) for target in targets]
    with np.errstate(all="ignore"):
        assert_same(results, [values.astype(target) for target in targets])


@pytest.mark.parametrize("middle", ["float16", "float32", "float64", "int16", "int32"])
@pytest.mark.parametrize("source", ["int32", "uint32", "int64", "float32", "float64"])
def test_a_chain_of_casts_rounds_in_the_middle(mode, source, middle):
    x = sample(200, source)
    x = x >> 2 if source in INTEGERS else x * 1000
    if middle == "float16" and source in INTEGERS:
        x = x % 60_000
    for target in dict.fromkeys([source, "float64", "int64"]):
        check(lambda xp, x, t=target: xp.astype(xp.astype(x, middle), t), x)


@pytest.mark.parametrize("source", FLOATS)
def test_casts_at_the_edges(mode, source):
    def to(dtype):
        return lambda xp, x: xp.astype(x, dtype)

    check(
        to("bool"),
        np.array([0.0, -0.0, np.nan, np.inf, np.finfo(source).smallest_subnormal], source),
    )
    check(to("int64"), np.array([-0.9, -1.9, 2.0**62, -(2.0**63)], source))
    check(to("uint64"), np.array([0.9, 2.0**63, 1.5 * 2.0**63], source))
    check(to("uint32"), np.array([2.0**31, 4e9], source))
    ties = [1 + 2**-11, 1 + 2**-11 + 2**-40, 1 + 3 * 2**-11, 2**-25, 3 * 2**-25, 65519, 65520]
    check(to("float16"), np.array([*ties, -0.0, np.inf, np.nan, 1e30], source))


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_every_half_survives_a_round_trip(mode, dtype):
    values = np.arange(2**16, dtype="uint16").view(dtype)
    with np.errstate(all="ignore"):
        assert_same(xp.astype(xp.asarray(values), "float32"), values.astype("float32"))
    assert xp.asnumpy(xp.asarray(values)[::-1].copy()).tobytes() == values[::-1].tobytes()


@pytest.mark.parametrize("dtype", ALL)
def test_moves_keep_every_bit(mode, dtype):
    bits = sample(64 * np.dtype(dtype).itemsize, "uint8")
    bits[:16] = [1, 0, 0, 0] + [0] * 12  # subnormals
    values = sample(64, dtype) if dtype == "bool" else bits.view(dtype)
    assert xp.asnumpy(xp.asarray(values)[::-1].copy()).tobytes() == values[::-1].tobytes()


@pytest.mark.parametrize("dtype", REAL)
def test_where_and_clip(mode, dtype):
    x, y, z = (sample((9, 7), dtype, seed) for seed in range(3))
    check(lambda xp, x, y, z: xp.where(x > y, x, z[0]), x, y, z)
    check(lambda xp, x, y, z: xp.clip(x, y, z[0]), x, y, z)


def test_where_and_clip_with_scalars(mode):
    x = np.array([-2, np.nan, 0.5, 3], "float32")
    check(lambda xp, x: (xp.where(x, 1, 2.5), xp.where(x > 0, x, 0)), x)
    check(lambda xp, x: (xp.clip(x, -1, 1), xp.clip(x, None, 1), xp.clip(x), x.clip(1)), x)
    check(lambda xp, x: xp.clip(x, -5, 300), sample(9, "uint8"))


@pytest.mark.parametrize("dtype", ["int8", "uint16", "float32", "float64"])
@pytest.mark.parametrize(
    "expression",
    [
        lambda x: x[:0] + x[:0, :1],
        lambda x: x[2, 3] * x[1, 1],
        lambda x: x[::-1] - x[:, ::-1],
        lambda x: x[:, :1] * x[:1],
        lambda x: x[1:, 1:] + x[:-1, :-1],
        lambda x: x[:, :7] + x[:, 4:11],
        lambda x: x[:12].T + x[:12],
        lambda x: x[None, ::2, None, ::3] * x[:3, None, :5, None],
    ],
    ids=["empty", "0-d", "reversed", "broadcast", "unaligned", "row tails", "transposed", "4-d"],
)
def test_layouts(mode, expression, dtype):
    check(lambda xp, x: expression(x), sample((13, 12), dtype))


@pytest.mark.parametrize("size", [1, 2, 3, 4, 5, 511, 512, 513, 3_000_001])
def test_sizes_around_a_quad_and_a_workgroup(mode, size):
    check(lambda xp, x: (x * 2 + x, x[::-1] - x), sample(size))


def test_grid_wider_than_one_axis(mode):
    size = 65_536 * 512 + 3
    x = xp.astype(xp.arange(size), "uint8") + 1
    assert_same(x, np.arange(size).astype("uint8") + 1)


@pytest.mark.parametrize("dtype", ["int32", "int64"])
@pytest.mark.parametrize("ndim", [3, 4, 5, 14])
def test_many_dimensions(mode, ndim, dtype):
    def program(xp, x):
        total = x + xp.permute_dims(x, range(ndim)[::-1])
        return xp.sum(total, axis=0), total

    check(program, sample((2,) * ndim, dtype))


@pytest.mark.parametrize("size", [1, 100_000])
def test_python_scalars_keep_their_precision(mode, size):
    check(lambda xp, x: x * 0.1, np.ones(size))
    check(lambda xp, x: x + (2**53 + 1), np.ones(size, "int64"))
    check(lambda xp, x: x * 0.1, np.ones(size, "float32"))


def test_lists_and_numpy_arrays_are_operands(mode):
    x = xp.asarray([1, 2])
    assert_same([x + [3, 4], np.array([3.0, 4.0]) * x], [np.array([4, 6]), np.array([3.0, 8.0])])  # noqa: RUF005
    assert_same(np.float32(2) * xp.ones(2, dtype="float16"), np.full(2, 2, "float32"))


def test_bad_operands_are_refused_by_the_call(mode):
    x = xp.ones(3, dtype="uint8")
    with pytest.raises(ValueError, match=r"add: .* shapes \(3,\) \(2,\)"):
        x + xp.ones(2)
    with pytest.raises(OverflowError, match="300"):
        x + 300
    with pytest.raises(TypeError, match="unsupported operand"):
        x + None
    with pytest.raises(TypeError, match="bitwise_and is not defined for uint8 and float"):
        x & 1.5
    with pytest.raises(TypeError, match=r"float64 in place .* uint8"):
        x += 1.5
    with pytest.raises(ValueError, match=r"shape \(2, 3\) into shape \(3,\)"):
        x += xp.ones((2, 3), dtype="uint8")
    for exponent in (-1, xp.asarray([1, -1, 1])):
        with pytest.raises(ValueError, match="negative integer powers"):
            xp.asarray([1, 2, 3]) ** exponent
    assert x.tolist() == [1, 1, 1]


@pytest.mark.parametrize("dtype", FLOATS)
def test_converted_zeros_and_ones_take_part_in_arithmetic(mode, dtype):
    x = np.repeat(np.array([np.nan, np.inf, -np.inf, -1, -0.0, 0, 1], dtype), 2)
    mask = np.arange(x.size) % 2 == 0
    check(lambda xp, x, m: (m * x, m + x, x - m, m / x, x / m, -(m * x)), x, mask)
    check(lambda xp, x: (x - x, x / x, x * 0, x + 0, 0 - x, x == x, ~(x < x), xp.abs(-x)), x)
