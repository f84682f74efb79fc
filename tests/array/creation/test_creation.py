import numpy as np
import pytest

import grilly
import grilly.array as xp
from support import ALL, STANDARD, assert_same, check, counting, sample


@pytest.mark.parametrize("dtype", ALL)
def test_fills(mode, dtype):
    for shape in [(), 0, 5, (3, 0), (3, 171)]:
        check(lambda xp, s=shape: (xp.zeros(s, dtype), xp.ones(s, dtype), xp.full(s, 7, dtype)))
        assert xp.empty(shape, dtype).shape == np.empty(shape).shape


def test_default_dtypes_are_numpys(mode):
    check(lambda xp: [xp.full(2, value) for value in (True, 1, 1.5, 1j, np.float32(1), -0.0)])
    check(lambda xp: [xp.asarray(value) for value in (True, [1], [1, 1.5], [1j], [], [2**63])])
    check(lambda xp: (xp.zeros(2), xp.ones(2), xp.eye(2), xp.full((2, 2), [1, 2])))
    x = sample((2, 3), "int16")
    check(lambda xp, x: (xp.zeros_like(x), xp.ones_like(x, "float32"), xp.full_like(x, 2.9)), x)


@pytest.mark.parametrize(
    "arguments",
    [(7,), (0,), (5, 2), (3, 100_000, 7), (10, -10, -3), (0.1, 1, 0.1), (1, 1.3, 0.1), (2.5,)],
)
@pytest.mark.parametrize("dtype", [None, "float32", "int32"])
def test_arange(mode, arguments, dtype):
    check(lambda xp: xp.arange(*arguments, dtype=dtype))


def test_arange_keeps_wide_integers(mode):
    check(lambda xp: xp.arange(2**62, 2**62 + 9, 2))
    check(lambda xp: xp.arange(9, 0, -2, dtype="uint8"))


@pytest.mark.parametrize(
    "arguments", [(0, 1, 11), (-3.5, 7, 1000), (2, 2, 3), (0, 1, 1), (0, 1, 0), (1j, 2, 5)]
)
@pytest.mark.parametrize("endpoint", [True, False])
def test_linspace(mode, arguments, endpoint):
    check(lambda xp: xp.linspace(*arguments, endpoint=endpoint))


@pytest.mark.parametrize("dtype", ["float32", "int32"])
def test_linspace_rounds_once_to_its_dtype(mode, dtype):
    check(lambda xp: xp.linspace(-10, 10, 77, dtype=dtype))


@pytest.mark.parametrize("k", [-50, -1, 0, 2])
def test_eye_and_triangles(mode, k):
    check(lambda xp: xp.eye(33, 40, k=k, dtype="int8"))
    check(lambda xp, x: (xp.tril(x, k=k), xp.triu(x, k=k)), sample((2, 33, 40)))


@pytest.mark.parametrize("indexing", ["xy", "ij"])
def test_meshgrid(mode, indexing):
    vectors = sample(2), sample(3), sample(4)
    for count in (1, 2, 3):
        check(lambda xp, *v: xp.meshgrid(*v, indexing=indexing), *vectors[:count])


@pytest.mark.parametrize("dtype", STANDARD)
def test_asarray_reads_any_layout(mode, dtype):
    x = sample((6, 8), dtype)
    unaligned = np.frombuffer(b"\0" + x.tobytes(), dtype, offset=1)
    swapped = x.astype(x.dtype.newbyteorder())
    for data in (x.T, x[::-1, ::2], np.broadcast_to(x[0], (3, 8)), unaligned, swapped):
        assert_same(xp.asarray(data, dtype).copy(), data.astype(dtype))


def test_asarray_snapshots_on_a_vulkan_device_and_shares_on_cpu(mode):
    data = np.zeros(3)
    x = xp.asarray(data)
    data[0] = 1
    assert x.tolist() == [1 if mode == "cpu" else 0, 0, 0]
    assert x.device is grilly.default_device()


def test_asarray_copy_flag(mode):
    x = xp.zeros(3)
    assert xp.asarray(x) is xp.asarray(x, copy=False) is xp.astype(x, x.dtype, copy=False) is x
    copy = xp.asarray(x, copy=True)
    x[0] = 1
    assert copy.tolist() == [0, 0, 0]
    for needs_a_copy in (x, [1, 2]):
        with pytest.raises(ValueError, match="copy"):
            xp.asarray(needs_a_copy, dtype="int8", copy=False)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: xp.zeros(-1), ValueError, "negative dimensions"),
        (lambda: xp.zeros(2.0), TypeError, "integer"),
        (lambda: xp.zeros((2**40, 2**40)), ValueError, "too big"),
        (lambda: xp.zeros(2**70), ValueError, "cannot fit"),
        (lambda: xp.ones((1,) * 65), ValueError, "at most 64 dimensions"),
        (lambda: xp.asarray([[1], [2, 3]]), ValueError, "inhomogeneous"),
        (lambda: xp.full(2, 300, dtype="int8"), OverflowError, "300"),
        (lambda: xp.arange(0, 1, 0), ZeroDivisionError, "step is zero"),
        (lambda: xp.arange(10**20), ValueError, "64 bits"),
        (lambda: xp.arange(xp.inf), ValueError, "cannot count"),
        (lambda: xp.linspace(0, 1, -1), ValueError, "negative"),
        (lambda: xp.astype(xp.asarray([1j]), "float64"), TypeError, "imaginary"),
        (lambda: xp.zeros(2, device="cuda"), ValueError, "unknown device 'cuda'"),
        (lambda: xp.ndarray(), TypeError, "shape"),
    ],
)
def test_bad_input_is_named(mode, call, error, message):
    with pytest.raises(error, match=message):
        call()


MADE = {
    "zeros": lambda xp: xp.zeros((2, 3), "int8", "F"),
    "ones": lambda xp: xp.ones(700),
    "full": lambda xp: xp.full(3, -0.0),
    "arange": lambda xp: xp.arange(1, 9, 2),
    "linspace": lambda xp: xp.linspace(0, 1, 5),
    "eye": lambda xp: xp.eye(3),
    "array": lambda xp: xp.array([[1.5, 2], [3, 4]]),
}


@pytest.mark.parametrize("make", MADE.values(), ids=MADE)
def test_planned_creation_gives_new_arrays_on_the_default_device(mode, make):
    for _ in range(4):
        with counting() as counts:
            x = make(xp)
        assert_same(x, make(np))
        assert x.base is None and x.device is grilly.default_device()
        x += 1
    assert counts["planned_calls"] > 0
    grilly.set_default_device("cpu")
    assert str(make(xp).device) == "cpu"
