import numpy as np
import pytest

import grilly
import grilly.array as xp
from support import ALL, INTEGERS, assert_same, check, counting, on_device, sample

A = np.array
ALL_OF = slice(None)
MASK_4, MASK_45, MASK_56 = A([True, False, True, True]), sample((4, 5), bool), sample((5, 6), bool)
KEYS = [
    [2, 0, -1, 2],
    A([[0, 1], [3, 3]]),
    (ALL_OF, [4, 0, 4]),
    (..., A([5, -6])),
    ([0, 1, 0], [2, 3, 2]),
    ([0, 1], ALL_OF, [2, 3]),
    (A([[0], [3]]), A([1, 2, 1]), A([[5], [0]])),
    (1, ALL_OF, [0, 2]),
    (ALL_OF, 1, [0, 2]),
    (ALL_OF, [1, 2], 3),
    (ALL_OF, [1, 2], ..., [0, 1]),
    (ALL_OF, [1, 2], None, [0, 1]),
    (None, slice(None, None, -2), [1, 1], slice(1, 5)),
    (A(2), [1, 0]),
    (A(1), A(2), A(3)),
    ((0, 1), (1, 2)),
    (range(3),),
    [],
    (ALL_OF, []),
    ([], [7]),
    (slice(0), [1]),
    MASK_4,
    MASK_4.tolist(),
    MASK_45,
    (ALL_OF, MASK_56),
    (2, MASK_56),
    (MASK_4, ALL_OF, 1),
    (MASK_4, [0, 4, 0]),
    (MASK_4, ..., A([[0], [1]])),
    (MASK_45, None, slice(None, None, -1)),
    sample((4, 5, 6), bool),
    np.zeros((4, 5, 6), bool),
    np.zeros((0, 5), bool),
    True,
    False,
    A(True),
    (ALL_OF, np.True_),
    (True, [1, 2]),
    (0, ALL_OF, False),
    (True, ..., True),
]


def lifted(module, key):
    if isinstance(key, tuple):
        return tuple(lifted(module, item) for item in key)
    return module.asarray(key) if isinstance(key, np.ndarray) else key


def assign(module, x, key, value):
    x[lifted(module, key)] = value


@pytest.mark.parametrize("key", KEYS)
def test_reading(mode, key):
    x = sample((4, 5, 6))
    check(lambda xp, x: x[lifted(xp, key)], x)
    check(lambda xp, x: x[key], x)


@pytest.mark.parametrize("key", KEYS)
def test_assignment(mode, key):
    x = sample((4, 5, 6))
    shape = x[key].shape
    for value in (7, sample(shape, seed=1), sample(shape[-1:], seed=2)):
        check(lambda xp, x, value: assign(xp, x, key, value), x, value)


def test_strided_and_pending_arrays(mode):
    x, indices = sample((30, 40)), A([3, -1, 3, 0])
    check(lambda xp, x, i: (x * 2).T[::-1][i + 1], x, indices)
    check(lambda xp, x: x.T[x.T > 0], x)
    check(lambda xp, x, i: xp.broadcast_to(x[0], (9, 40))[i[::-1], i], x, indices)
    check(lambda xp, x, i: assign(xp, x[::-1, ::-3].T, (i, i), x[0, :4] * 2), x, indices)


@pytest.mark.parametrize("dtype", ALL)
def test_every_dtype(mode, dtype):
    x, mask = sample(700, dtype), sample(700, bool, seed=1)
    indices = sample(900, "int64") % 700
    check(lambda xp, x, i, mask: (x[i], x[mask]), x, indices, mask)
    check(assign, x, indices, sample(900, dtype, seed=2))
    check(assign, x, mask, x[5])


@pytest.mark.parametrize("dtype", INTEGERS)
def test_every_index_dtype(mode, dtype):
    check(lambda xp, x, i: x[i], sample(300), A([0, 127, -1]).astype("int8").astype(dtype) % 127)


@pytest.mark.parametrize("size", [1, 31, 33, 4095, 4096, 4097, 50_001])
@pytest.mark.parametrize("share", [0, 0.01, 0.5, 1])
def test_masks_around_tiles(mode, size, share):
    x, mask = sample(size), np.random.default_rng(1).random(size) < share
    check(lambda xp, x, mask: x[mask], x, mask)
    check(assign, x, mask, sample(int(mask.sum()), seed=2))


@pytest.mark.parametrize(
    ("extent", "distinct"), [(10, 10), (20_000, 20_000), (10**6, 500), (10**6, 10**6)]
)
def test_last_duplicate_wins(mode, extent, distinct):
    generator = np.random.default_rng(0)
    indices = generator.choice(generator.integers(-extent, extent, distinct), 20_000)
    check(assign, sample(extent), indices, sample(20_000, seed=1))
    check(lambda xp, x, i, v: assign(xp, x[::-1], i, v), sample(extent), indices, sample(20_000))


def test_overlapping_operands_are_read_first(mode):
    order = np.random.default_rng(0).permutation(5000)
    check(lambda xp, x, i: assign(xp, x, i, x), sample(5000), order)
    check(lambda xp, x, i: assign(xp, x, i, x[::-1] + 1), sample(5000), order)
    check(lambda xp, i: assign(xp, i, i.copy() if xp is np else i, xp.arange(5000)), order)
    check(lambda xp, x: assign(xp, x, x > 0, x[1]), sample((50, 3))[:, 0].copy())
    check(
        lambda xp, x: assign(xp, x, x[:, 0] > 0, x[1].copy() if xp is np else x[1]),
        sample((500, 3)),
    )


def test_augmented_assignment_applies_once(mode):
    def add(xp, x, i):
        x[i] += 1
        x[x > 1] *= 2

    check(add, sample(50), A([1, 1, 7]))


def test_assignment_keeps_pending_results(mode):
    def change(xp, x):
        doubled, picked = x * 2, x[[0, 1]]
        x[[0, 1]] = [5, 6]
        picked[0] = 9
        return doubled, picked

    check(change, sample(10))


def test_values_are_cast(mode):
    check(assign, sample(9, "int32"), A([1, 2]), A([2.9, -2.9], "float32"))
    check(assign, sample(9), A([1, 2]), A([[[3, 4]]]))
    with pytest.raises(OverflowError):
        xp.zeros(3, dtype="int8")[[0]] = 300


@pytest.mark.parametrize("bad", [5000, -5001, 2**40, -(2**63)])
def test_index_out_of_bounds_raises_and_changes_nothing(mode, bad):
    data, indices = sample((5000, 2)), np.arange(3000)
    indices[1234] = bad
    x = on_device(data)
    with pytest.raises(IndexError, match="out of bounds"):
        xp.asnumpy(x[xp.asarray(indices)])
    with pytest.raises(IndexError, match="out of bounds"):
        x[xp.asarray(indices), xp.asarray([1])] = 0
        grilly.synchronize()
    grilly.clear_error(x)
    assert_same(x, data)
    with pytest.raises(IndexError, match="out of bounds"):
        x[indices]


def test_index_into_an_empty_array_raises_at_once(mode):
    for shape in [(0,), (0, 3), (1, 0)]:
        with pytest.raises(IndexError):
            xp.zeros(shape, dtype="float32")[xp.asarray([1])]


@pytest.mark.parametrize(
    "key",
    [
        1.0,
        "a",
        [0.5],
        A([1.0], "float32"),
        [0, None],
        ([0], [0], [0]),
        (..., [0], ...),
        ([0, 1], [0, 1, 2]),
        (A([True, True, False]), [0, 1, 2]),
        A([True, False]),
        np.ones((3, 4, 1), bool),
        (3, [0]),
        (A(3), []),
    ],
)
def test_invalid_keys(mode, key):
    x = xp.zeros((3, 4), dtype="float32")
    with pytest.raises(IndexError):
        x[lifted(xp, key)]
    with pytest.raises(IndexError):
        x[lifted(xp, key)] = 1


@pytest.mark.parametrize("key", [[0, 1], A([True, False, True]), np.eye(3, 4, dtype=bool)])
@pytest.mark.parametrize("shape", [(5,), (3, 4)])
def test_values_of_the_wrong_shape(mode, key, shape):
    with pytest.raises(ValueError):
        xp.zeros((3, 4), dtype="float32")[key] = xp.ones(shape, dtype="float32")


def test_objects_with_index_give_views(mode):
    class One:
        def __index__(self):
            return 1

    check(lambda xp, x: assign(xp, x[One()], One(), 5), sample((3, 4)))


def test_read_only_arrays_refuse_assignment(mode):
    with pytest.raises(ValueError, match="read-only"):
        xp.broadcast_to(xp.arange(3), (2, 3))[[0]] = 1


def test_assignment_does_not_wait(fused):
    x, indices = on_device(sample((5000, 3))), on_device(np.arange(100))
    with counting() as counts:
        x[x > 0] = 0
        grilly.evaluate(x)
    assert (counts["dispatches"], counts["downloads"]) == (1, 0)
    with counting() as counts:
        x[x[:, 0] < -1] = [1, 2, 3]
        x[indices] = x[indices + 1]
    assert counts["downloads"] == 0


def test_mask_selection_absorbs_the_mask(fused):
    x = on_device(sample(50_000))
    with counting() as counts:
        grilly.evaluate(x[x > 0])
    assert (counts["dispatches"], counts["downloads"]) == (3, 1)


@pytest.mark.parametrize("size", [10, 100_000])
def test_assignment_keeps_the_rest_wherever_it_runs(relaxed, size):
    check(lambda xp, x: assign(xp, x, [1, 3, 1], [4, 5, 6]), sample(size))
    x, expected = on_device(sample(size)) + 1, sample(size) + 1
    x[[1, 2]] = expected[[1, 2]] = 0
    assert_same(x, expected)


@pytest.mark.parametrize(
    ("shape", "index_shape", "axis"),
    [
        ((700,), (900,), -1),
        ((30, 40), (30, 7), 1),
        ((30, 40), (50, 40), 0),
        ((3, 1, 5), (1, 4, 9), 2),
        ((3, 4), (20,), None),
        ((3, 4), (3, 0), 1),
    ],
)
def test_take_along_axis(mode, shape, index_shape, axis):
    extent = np.prod(shape) if axis is None else shape[axis]
    indices = np.random.default_rng(0).integers(-extent, extent, index_shape)
    check(lambda xp, x, i: xp.take_along_axis(x[::-1], i, axis=axis), sample(shape), indices)


def test_take_along_axis_checks_its_arguments(mode):
    x = xp.zeros((3, 4), dtype="float32")
    with pytest.raises(ValueError, match="dimensions"):
        xp.take_along_axis(x, xp.asarray([0]))
    with pytest.raises(IndexError, match="broadcast"):
        xp.take_along_axis(x, xp.asarray([[0], [1]]))
    with pytest.raises(IndexError, match="integers"):
        xp.take_along_axis(x, x)
    with pytest.raises(IndexError, match="out of bounds"):
        xp.asnumpy(xp.take_along_axis(x, xp.asarray([[4]])))


@pytest.mark.parametrize("name", ["floor_divide", "power", "nextafter", "sign", "reciprocal"])
def test_at_of_operations_with_special_cases(mode, name):
    def update(xp, x):
        ufunc = getattr(xp, name)
        ufunc.at(x, [1, 1, 3], *[np.float32(2)][: ufunc.nin - 1])

    check(update, A([1.0, 8.0, 3.0, -4.0], "float32"))
