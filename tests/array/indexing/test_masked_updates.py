"""`x[mask]` before its length is known, and masks that need not be counted again."""

import gc
import threading
import warnings
import weakref

import numpy as np
import pytest

import grilly
import grilly.array as xp
from grilly import _native
from support import assert_same, check, counted, counting, on_device, running_in, sample

SHAPE = (70, 90)


def arrays(count=2, shape=SHAPE):
    return [on_device(sample(shape, seed=seed)) for seed in range(count)]


def formula(xp, a, b):
    m = a > 0
    a[m] = a[m] * 2 - abs(b[m])


def in_place(xp, a, b):
    a[b > 0] += 3


def repeated_mask(xp, a, b):
    a[a > 0] = a[a > 0] ** -1.5


def into_another(xp, a, b):
    m = a < 1
    b[m] = xp.exp(a[m])


def chosen(xp, a, b):
    m = a > 0
    a[m] = xp.where(b[m] > 0, xp.clip(a[m], 0.25, 0.5), (b[m] * 9).astype("int32"))


def both_halves(xp, a, b):
    m = a > 0
    a[m] = xp.sqrt(a[m])
    a[~m] = -a[~m]


def rows(xp, a, b):
    m = b[:, 0] > 0
    a[m] += b[m, :] * b[3] * b.max()


def one_column(xp, a, b):
    a[a[:, 1] > 0, 4] *= -1


def columns(xp, a, b):
    m = b[0] > 0
    a[1:, m] = b[:-1, m] + a[:1, m]
    a[2, m] = b[..., 5, m]


def swapped(xp, a, b):
    m = a > b
    a[m], b[m] = b[m], a[m]


def shifted(xp, a, b):
    m = b[1:] > 0
    a[1:][m] = a[:-1][m]


UPDATES = [formula, in_place, repeated_mask, into_another, chosen, both_halves, rows, one_column]
UPDATES += [columns, swapped, shifted]


@pytest.mark.parametrize("update", UPDATES)
def test_an_update_gives_numpys_values(mode, update):
    check(update, sample(SHAPE), sample(SHAPE, seed=1), ulps=4)


@pytest.mark.parametrize("update", UPDATES)
def test_an_update_never_waits(relaxed, update):
    for _ in range(12):
        a, b = arrays()
        with counting() as counts:
            update(xp, a, b)
            grilly.synchronize()
        assert counts["downloads"] == 0


@pytest.mark.parametrize("update", [formula, in_place, repeated_mask, into_another, chosen])
def test_an_update_is_one_kernel(fused, update):
    a, b = arrays()
    with counting() as counts:
        update(xp, a, b)
        grilly.synchronize()
    assert counts["dispatches"] == 1


@pytest.mark.parametrize("update", [formula, repeated_mask, chosen, both_halves, rows])
def test_an_update_is_recorded(fused, update):
    jitted, runs = counted(lambda a, b: update(xp, a, b))
    for seed in range(3):
        theirs = [sample(SHAPE, seed=seed), sample(SHAPE, seed=seed + 9)]
        ours = [on_device(x) for x in theirs]
        jitted(*ours)
        update(np, *theirs)
        assert_same(ours, theirs, ulps=4)
    assert len(runs) == 1


def test_a_selection_cannot_leave_a_recording(fused):
    (a,), kept = arrays(1), []
    for function in (lambda x: x[x > 0] * 2, lambda x: kept.append(x[x > 0])):
        with pytest.raises(RuntimeError, match="boolean mask"):
            grilly.jit(function)(a)


def test_an_earlier_selection_can_be_used_in_a_recording(fused):
    (a,), data = arrays(1), sample(SHAPE)
    earlier = a[a > 0]
    jitted = grilly.jit(lambda x: x + earlier.max())
    for _ in range(2):
        assert_same(jitted(a), data + data.max())


def test_a_selection_looks_like_any_array(fused):
    (a,), data = arrays(1), sample(SHAPE)
    picked, expected = a[a[:, 0] > 0], data[data[:, 0] > 0]
    assert (picked.ndim, picked.dtype, picked.device) == (2, data.dtype, a.device)
    assert isinstance(picked, xp.ndarray)
    assert _native.is_selection(picked)
    assert (len(picked), picked.shape, picked.base) == (len(expected), expected.shape, None)
    assert picked.strides == expected.strides
    assert bool(a[a == a.max()] > 0)


def test_mismatches_raise_as_in_numpy(fused):
    a, b = arrays()
    with pytest.raises(ValueError, match="broadcast"):
        a[a > 0] + b[a > 1]
    with pytest.raises(ValueError, match="broadcast"):
        a[a > 0] = b[a > 1]
    with pytest.raises(ValueError, match="broadcast"):
        a[a > 0] + b
    with pytest.raises(ValueError, match="broadcast"):
        a[b[:, 0] > 0, :1] += b[b[:, 0] > 0]
    with pytest.raises(IndexError, match="did not match"):
        a[b[0] > 0]
    with pytest.raises(TypeError, match="in place"):
        a.astype("int32")[a > 0] += 0.5
    with pytest.raises(OverflowError):
        a.astype("int8")[a > 0] + 300
    with pytest.warns(np.exceptions.ComplexWarning):
        a[b > 0] = a[b > 0] * 1j


def test_only_selected_exponents_are_checked(fused):
    data = np.arange(-3, 4, dtype="int32")
    n = on_device(data)
    assert_same(2 ** n[n >= 0], 2 ** data[data >= 0])
    with pytest.raises(ValueError, match="negative"):
        2 ** n[n < 2]
    with pytest.raises(ValueError, match="negative"):
        n[n > 0] ** -1


def test_only_selected_elements_signal(mode):
    a = xp.asarray(sample(SHAPE))
    earlier = a[a > 0]
    with warnings.catch_warnings(action="error"):
        xp.asnumpy(xp.log(a[a > 0]))
    with np.errstate(all="raise"):
        xp.log(earlier)
        with pytest.raises(FloatingPointError):
            xp.log(a[a < 0])


def test_late_errors_of_a_mask_are_raised(fused):
    a = on_device(np.arange(3.0, dtype="float32"))
    mask = a[on_device(np.array([0, 1, 7]))] > 0
    picked = a[mask]
    for _ in range(2):
        with pytest.raises(IndexError, match="7"):
            len(picked)
    grilly.synchronize()
    a[mask] += 1
    with pytest.raises(IndexError, match="7"):
        xp.asnumpy(a)


def test_shared_memory_is_read_at_once(fused):
    (a,), data = arrays(1), sample(SHAPE)
    mask = a > 0
    before = a[mask]
    exported, exported_mask = np.asarray(a), np.asarray(mask)
    after = a[mask]
    exported[:], exported_mask[:] = 5, True
    assert_same([before, after], [data[data > 0]] * 2)
    assert_same(a[mask], np.full(a.size, 5, "float32"))


def test_synchronize_and_evaluate_resolve(fused):
    a, b = arrays()
    first, second = a[a > 0], b[b > 0]
    grilly.evaluate(first)
    assert (_native.is_selection(first), _native.is_selection(second)) == (False, True)
    grilly.synchronize()
    assert not _native.is_selection(second)


def test_threads_can_resolve_one_selection_together(fused):
    (a,), data, lengths = arrays(1), sample(SHAPE), []
    picked = a[a > 0]
    threads = [threading.Thread(target=lambda: lengths.append(len(picked))) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert lengths == [np.count_nonzero(data > 0)] * 4


@pytest.mark.parametrize(("size", "most_open"), [(5000, 16), (1 << 22, 3)])
def test_kept_selections_do_not_keep_every_array(fused, size, most_open):
    x, kept = on_device(np.arange(size, dtype="float32")), []
    mask = x < 3
    for _ in range(most_open + 6):
        x = x + 1
        grilly.evaluate(x)
        kept.append(x[mask])
        assert sum(map(_native.is_selection, kept)) <= most_open
    assert_same(kept, [np.arange(3, dtype="float32") + step + 1 for step in range(len(kept))])


def test_a_long_chain_leaves_the_other_elements_behind(fused):
    (a,) = arrays(1)
    picked = a[a > 3]
    for _ in range(40):
        picked = picked + 1
    assert not _native.is_selection(picked)


def test_what_comes_of_one_selection_is_counted_once(fused):
    a, b = arrays()
    picked, mask = a[a > 0], b > 0
    results = [picked * 2, picked + 1, picked, a[mask], b[mask]]
    with counting() as counts:
        grilly.evaluate(*results)
    assert counts["downloads"] == 2


def test_an_unchanged_mask_is_not_counted_again(fused):
    theirs, chosen = sample((20, 30, 3)), sample((20, 30), "bool")
    ours, mask = on_device(theirs), on_device(chosen)
    for step in range(4):
        with counting() as reading:
            picked = ours[mask, :]
            grilly.evaluate(picked)
        with counting() as writing:
            ours[mask, :] = picked[::-1]
            grilly.evaluate(ours)
        theirs[chosen, :] = theirs[chosen, :][::-1]
        if step:
            assert [(it["downloads"], it["dispatches"]) for it in (reading, writing)] == [
                (0, 1)
            ] * 2
    assert_same(ours, theirs)


def through_export(mask):
    np.asarray(mask)[3] = True


WRITES = [
    lambda mask: mask.__setitem__(3, True),
    lambda mask: mask[::-1].__setitem__(slice(5), True),
    lambda mask: mask.__ior__(mask[::-1]),
    lambda mask: mask.view("uint8").fill(1),
    lambda mask: mask.sort(),
    lambda mask: mask.nonzero()[0].fill(0),
    through_export,
]


@pytest.mark.parametrize("write", WRITES)
def test_a_written_mask_is_counted_again(mode, write):
    def program(xp, x, mask):
        before = [x[mask].copy().reshape(-1) for _ in range(3)]
        write(mask)
        return [*before, x[mask], mask.nonzero()[0]]

    check(program, sample((5000, 2)), np.arange(5000) % 7 == 1)


def test_a_mask_that_a_replay_writes_is_counted_again(fused):
    x, mask = on_device(np.arange(9, dtype="int32")), on_device(np.arange(9) < 2)
    flip = grilly.jit(lambda: mask.__ixor__(True))
    for length in (2, 7, 2, 7):
        assert len(x[mask]) == length
        flip()


def test_a_counted_mask_is_not_kept(fused):
    (a,) = arrays(1)
    gc.collect()
    before = grilly.memory_allocated()
    mask = a[:, 0] > 0
    grilly.evaluate(a[mask], a[mask])
    reference = weakref.ref(mask)
    del mask
    assert reference() is None
    assert grilly.memory_allocated() == before


def run_random_program(xp, seed, shape):
    """Gives every array that it kept. Its choices depend on the seed alone."""
    generator = np.random.default_rng(seed)
    a = [xp.asarray(generator.integers(-9, 9, shape, "int32")) for _ in range(3)]
    masks = [a[0] > 0, a[1] < 2]
    kept = [a[2][masks[0]]]

    def pick(items):
        return items[generator.integers(len(items))]

    def new_key():
        """A function, so that the same key can be made twice."""
        x, m, limit = pick(a), pick(masks), int(generator.integers(2))
        rows, columns = (lambda: m[:, 0]), (lambda: (slice(None), m[1]))
        return pick([lambda: m] * 3 + [lambda: ~m, lambda: x > limit, rows, columns])

    def mutate():
        x, y, m = pick(a), pick(a), pick(masks)
        pick(
            [
                lambda: x.__iadd__(y),
                lambda: x.__setitem__(1, y[0]),
                lambda: m.__ixor__(y > 0),
                lambda: m.__setitem__(..., m[::-1]),
                lambda: m.__setitem__((0, 0), True),
                lambda: m.__setitem__(m, y[m] > 0),
                lambda: masks.__setitem__(0, x < y),
                lambda: np.asarray(x).fill(1),
                lambda: pick(kept).shape,
                lambda: pick(kept).__imul__(3),
                *[lambda: None] * 10,
            ]
        )()

    outcomes = []
    for _ in range(25):
        key = new_key()
        value = pick(a)[key()]
        mutate()
        try:
            other = pick([pick(a)[key()], pick(a)[key()], pick(a)[key()], 2, pick(kept)])
            value = pick([value.__add__, value.__isub__, value.__xor__])(other)
            mutate()
            pick(a)[key()] = value
        except (ValueError, TypeError):
            outcomes.append(len(kept))
        kept.append(value)
        mutate()
    return a + masks + kept, outcomes


@pytest.mark.parametrize("seed", range(8))
def test_random_programs_agree_with_numpy(seed):
    mode, shape = ("relaxed", SHAPE) if seed % 2 else ("fused", (4, 4))
    expected, failures = run_random_program(np, seed, shape)
    with running_in(mode):
        actual, ours = run_random_program(xp, seed, shape)
        assert ours == failures
        assert_same(actual, expected)
