"""Small arrays on the host, of any layout: NumPy's very bits and warnings, with no Python."""

import itertools
import operator
import sys
import warnings

import numpy as np
import pytest

import grilly.array as xp
from support import ALL, STANDARD, running_in, sample


@pytest.fixture(autouse=True, params=["cpu", "relaxed"])
def host(request):
    with running_in(request.param):
        yield


def outcome(library, program, arrays):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        results = list(program(library, *[library.array(array) for array in arrays]))
    arrays = [np.array(result) for result in results]
    return [(x.dtype, x.shape, x.tobytes()) for x in arrays], [str(it.message) for it in caught]


def check_bits(program, *arrays):
    assert outcome(xp, program, arrays) == outcome(np, program, arrays)


# Pairs of views of (5, 6, 19): dense rows, short rows, steps, broadcasts and crossed orders.
PAIRS = [
    (np.s_[...], np.s_[::-1]),
    (np.s_[1:, 1:, 2:], np.s_[:-1, :-1, :-2]),
    (np.s_[0, :, :3], np.s_[1, :, 5:6]),
    (np.s_[:, :, ::-2], np.s_[2, 3, :10]),
    (np.s_[:, 2, 1], np.s_[:, 2, 0]),
    (np.s_[1, 1, 1:], np.s_[1, 1, :-1]),
    (np.s_[:, :2, None, :9], np.s_[0, 0, 4, ...]),
    (np.s_[2, 2, 2:3], np.s_[1, 1, 1:2]),
]
SHAPE = (5, 6, 19)
BINARY = [operator.add, operator.sub, operator.mul, operator.truediv, operator.lt]


@pytest.mark.parametrize("dtype", ["int8", "int32", "uint64", "float32", "float64"])
def test_operators_on_views(dtype):
    def program(xp, x, y):
        for left, right in PAIRS:
            a, b = x[left], y[right]
            for combine in BINARY:
                yield from (combine(a, b), combine(b, a), combine(3, a), combine(a.T, 7))
            yield from (-a, a**2, abs(a), xp.maximum(a, b), xp.where(a > b, a, b), a.copy())
            yield from (xp.where(a > b, 1, a), xp.where(b, a, 2), x[0, :, :1] - y[1, :1, :4])

    check_bits(program, sample(SHAPE, dtype), sample(SHAPE, dtype, seed=1))


@pytest.mark.parametrize("dtype", ["int16", "int64", "float32", "float64"])
@pytest.mark.parametrize("update", [operator.iadd, operator.imul, operator.imod])
def test_updates_that_overlap_their_operands(dtype, update):
    def program(xp, x):
        for (left, right), turn in itertools.product(PAIRS, [lambda x: x, xp.transpose]):
            y = x.copy()
            target = y[left]
            update(turn(target), turn(xp.broadcast_to(y[right], target.shape)))
            update(target, target)
            yield y

    check_bits(program, np.abs(sample(SHAPE, dtype)) + 1)


@pytest.mark.parametrize("dtype", ALL)
def test_assignments_that_overlap_their_values(dtype):
    def program(xp, x):
        for left, right in PAIRS:
            y, z = x.copy(), x.copy()
            y[left] = y[right]
            z[left] = 1
            z[0, :5, :5] = z[0, :5, :5].T
            yield from (y, z)

    check_bits(program, sample(SHAPE, dtype))


def test_an_update_of_elements_that_repeat():
    def program(xp, x):
        windows = xp.lib.stride_tricks.as_strided(x, (5, 4), (8, 8))
        windows += 1
        return [x]

    check_bits(program, np.arange(8.0))


@pytest.mark.parametrize("source", STANDARD)
def test_casts_and_mixed_dtypes(source):
    def program(xp, x, y):
        views = [x, x[1:, ::-2], x[:1, :1]]
        return [*(view.astype(y.dtype) for view in views), x + y, x[:, :1] - y[0], x[0, 0] + y]

    for target in STANDARD:
        if np.dtype(source).kind != "c" or np.dtype(target).kind == "c":
            kinds = np.dtype(source).kind + np.dtype(target).kind
            x = sample((4, 9), source)
            x = np.abs(x) if kinds == "fu" else x
            if kinds != "bb":
                check_bits(program, x, sample((4, 9), target, seed=1))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_floating_point_errors_warn(dtype):
    def program(xp, x):
        inner = x[1:, 1:]
        results = [inner * inner, 1 / inner, inner**2, inner / inner, inner.astype("int32")]
        # What lies between the rows is not computed.
        return [*results, x[:1, 1:] * x[:1, 1:], 1 / x[:, 2:-1], inner.astype("float32")]

    x = np.ones((3, 11), dtype)
    x[1, 1], x[2, -1] = 0, np.finfo(dtype).max
    check_bits(program, x)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_powers_and_other_amended_functions(dtype):
    def program(xp, x):
        powers = [view**power for view in (x, x[1:, 1:], x[0, :1]) for power in (0.5, -1, 3, 1.5)]
        return [*powers, xp.tanh(x), xp.sign(x), x // 0.3, x.astype("int64") // 2]

    check_bits(program, np.abs(sample((7, 9), dtype)) + 0.1)
    roots = np.array(xp.asarray([4, -0.0, -np.inf, 0], dtype) ** 0.5)
    assert roots.tobytes() == np.array([2, 0, np.inf, 0], dtype).tobytes()


@pytest.mark.parametrize("dtype", ["int64", "float32", "float64", "complex128"])
def test_products_of_small_matrices(dtype):
    def program(xp, a, b):
        pairs = [(a, b), (a, b[:, 1]), (a[2], b), (b.T, a.T), (a[::-1, ::2], b[::2])]
        pairs += [(a[:1], b[:, :1]), (a[:, :1], b[:1]), (a[:, :0], b[:0])]
        return [x @ y for x, y in pairs]

    check_bits(program, sample((7, 12), dtype), sample((12, 5), dtype, seed=1))


@pytest.mark.parametrize("dtype", ["bool", "int32", "int64", "float32", "float64"])
@pytest.mark.parametrize("shape", [(40,), (100, 3), (3, 150), (4, 1, 9, 2), (30, 1)])
def test_reductions(dtype, shape):
    def program(xp, x):
        for fold in (xp.sum, xp.max, xp.min, xp.any, xp.all):
            for axis in (None, 0, -1, x.ndim // 2):
                yield from (fold(x, axis), fold(x[1:], axis=axis))
        yield from (xp.argmax(x), x.argmin(), x[::-2].argmax(), x.T.argmin(), x[:4].prod(0))
        yield xp.sum(-xp.zeros_like(x, "float64"), 0)

    check_bits(program, sample(shape, dtype))
    with pytest.raises(np.exceptions.AxisError):
        xp.ones(shape).sum(len(shape))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_norms_stay_in_range(dtype):
    check_bits(lambda xp, x: [xp.linalg.norm(x), xp.linalg.norm(x[1])], sample((3, 20), dtype))
    for power in (np.finfo(dtype).maxexp - 10, np.finfo(dtype).minexp + 10):
        assert xp.linalg.norm(xp.asarray([3, 4], dtype) * 2.0**power).item() == 5 * 2.0**power


@pytest.mark.parametrize("dtype", ["bool", "float16", "float64", "complex128"])
def test_joins_and_whole_views(dtype):
    def program(xp, x):
        for parts in ([x, x[::-1]], (x[0], x[1, ::-1], x[2]), (x[0, 0], x[1, :, 0][:4]), [x.T] * 2):
            yield from (xp.concatenate(parts), xp.concatenate(parts, axis=-1))
            yield from (xp.hstack(parts), xp.vstack(parts))
        xp.flip(x[1:, :1])[0] = 1
        x.T[1, 2] = 0
        yield from (x, xp.flip(x), xp.flip(x[:0]), xp.hstack([x[0, 0], xp.ones(2, "float32")]))

    check_bits(program, sample((3, 5, 4), dtype))
    with pytest.raises(ValueError, match="differ"):
        xp.hstack([xp.ones((2, 2)), xp.ones((3, 2))])
    fixed = xp.broadcast_to(xp.ones(3), (2, 3))
    assert [view.flags.writeable for view in (fixed.T, xp.flip(fixed))] == [False, False]


@pytest.mark.parametrize("dtype", ["bool", "int32", "float32", "float64"])
def test_arrays_from_lists_of_elements_and_rows(dtype):
    def program(xp, x):
        first, last = x[0, 0], x[-1, -1]
        for parts in ([first, last], (0.5, first, 2), [x[0], x[2, ::-1]], [x, x], [x.T, x.T]):
            yield from (xp.array(parts), xp.stack(parts), xp.stack(parts, -1), xp.vstack(parts))
        yield from (xp.array([first, True]), xp.array([first, 1j]), xp.array([first, 2**63]))

    check_bits(program, sample((3, 4), dtype))
    with pytest.raises(ValueError, match="shape"):
        xp.array([xp.ones(2), 1.0])


def test_memory_that_is_still_reached_is_not_used_again():
    x = xp.ones(100)
    exported, viewed = np.asarray(x + 1), (x + 2)[::2]
    others = [(x[:length] * length)[-1].item() for length in range(1, 101)]
    assert [set(exported.tolist()), set(viewed.tolist())] == [{2}, {3}]
    assert others == list(range(1, 101))


def test_arrays_of_many_axes():
    def program(xp, x):
        y = x[(np.s_[::-1], np.s_[:]) * 6]
        return [x + y, xp.abs(y), y[(None,) * 20].copy(), y.T * x]

    check_bits(program, sample((2,) * 12))


def test_a_stencil_runs_no_python():
    def step(p, counts):
        old = p.copy()
        p[1:-1, 1:-1] = (old[1:-1, 2:] + old[:-2, 1:-1] ** 2) / 4 + counts * 0.5
        p[:, -1] = p[:, -2]
        p[0] = xp.where(p[1] > 0, abs(p[1]) ** 1.5, 0)

    p, counts, calls = xp.ones((41, 41)), xp.arange(39), []
    for _ in range(3):
        step(p, counts)
    sys.setprofile(lambda frame, event, _: event == "call" and calls.append(frame.f_code.co_name))
    try:
        step(p, counts)
    finally:
        sys.setprofile(None)
    assert calls == ["step"]
