import numpy as np
import pytest

import grilly
import grilly.array as xp
from support import assert_same, check, counting, on_device, run_python, running_in, sample

SIZE = 100_000


def chain(xp, x):
    return xp.exp(-x * x / 2) * xp.sin(3 * x) + 0.5 * x


@pytest.fixture
def x(fused):
    return on_device(sample(SIZE))


def dispatches_of(compute):
    with counting() as counts:
        grilly.evaluate(compute())
    return counts["dispatches"]


def peak_bytes_of(compute):
    grilly.reset_peak_memory_stats()
    before = grilly.memory_allocated()
    grilly.evaluate(compute())
    return grilly.max_memory_allocated() - before


def test_a_chain_is_one_dispatch_and_one_allocation(x):
    assert dispatches_of(lambda: chain(xp, x)) == 1
    assert peak_bytes_of(lambda: chain(xp, x)) < 1.01 * x.nbytes
    check(chain, sample(SIZE), atol=1e-6)


def test_without_fusion_each_operation_is_a_dispatch():
    with running_in("unfused"):
        x = on_device(sample(SIZE))
        assert dispatches_of(lambda: chain(xp, x)) == 9


@pytest.mark.parametrize("size", [1000, 5_000_000])
def test_a_reduction_absorbs_its_producers(fused, size):
    a, b = on_device(sample(size)), on_device(sample(size, seed=1))
    assert dispatches_of(lambda: xp.sum((a - b) ** 2)) <= 2
    assert peak_bytes_of(lambda: xp.sum((a - b) ** 2)) < a.nbytes / 10


def test_changing_scalars_compile_and_transfer_nothing(fused):
    def step(x, i):
        x = x * (1 - i * 1e-6) + i
        x[i : i + 3] = i
        x -= xp.mean(x) * 1e-3
        return x

    x = on_device(sample(2000))
    for i in range(8):
        x = step(x, i)
    grilly.synchronize()
    with counting() as counts:
        for i in range(1000):
            x = step(x, i)
        grilly.synchronize()
    assert counts["dispatches"] >= 1000
    assert counts["submissions"] < counts["dispatches"] / 10
    assert [counts[n] for n in ("compilations", "pipelines", "uploads", "downloads")] == [0] * 4


def test_changing_shapes_compile_nothing(x):
    grilly.evaluate(x[:10] * 2 + 1)
    with counting() as counts:
        for size in range(2, 200):
            grilly.evaluate(x[:size] * 2 + 1)
    assert (counts["dispatches"], counts["pipelines"]) == (198, 0)


def test_a_million_increments_need_bounded_memory():
    run_python(
        """
        import resource
        def repeat(x, count):
            for _ in range(count):
                x = x + 1
            return x
        def peak_kib():
            return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        x = repeat(xp.zeros(256, dtype="int32"), 100_000)
        before = peak_kib()
        x = repeat(x, 1_000_000)
        assert peak_kib() - before < 20_000, (before, peak_kib())
        assert x.tolist() == [1_100_000] * 256
        assert grilly.max_memory_allocated() < 100_000
        assert grilly.stats()["host_ops"] == 0
        """
    )


def test_pending_expressions_do_not_hoard_dropped_arrays():
    run_python(
        """
        total = xp.zeros(2**18, dtype="float32")
        for i in range(100):
            term = xp.full(2**18, i, dtype="float32")
            grilly.evaluate(term)
            total = total + term
        assert float(total[5]) == 4950
        assert grilly.max_memory_allocated() <= 9 * total.nbytes, grilly.max_memory_allocated()
        """,
        GRILLY_MEMORY_LIMIT="16MiB",
    )


def test_referenced_intermediates_become_extra_outputs(x):
    square = x * x
    total = square + x
    assert dispatches_of(lambda: total) == 1
    assert dispatches_of(lambda: square) == 0
    assert_same(square, sample(SIZE) ** 2)


def test_values_that_nobody_reads_are_never_computed(x):
    with counting() as counts:
        xp.exp(x) + 1
        grilly.synchronize()
    assert counts["dispatches"] == 0


def test_synchronize_launches_what_is_referenced(x):
    y = x + 1
    with counting() as counts:
        grilly.synchronize()
    assert counts["dispatches"] == 1
    assert dispatches_of(lambda: y) == 0


def test_only_a_costly_producer_is_stored_before_it_is_broadcast(x):
    assert dispatches_of(lambda: xp.exp(x[:100])[:, None] * x[:100]) == 2
    assert dispatches_of(lambda: (x[:100] + 1)[:, None] * xp.arange(100, dtype="float32")) == 1


def test_a_value_that_reductions_keep_using_is_stored(x):
    y = xp.exp(x)
    for _ in range(2):
        grilly.evaluate(xp.sum(y))
    assert dispatches_of(lambda: y) == 0


def test_writes_in_place_need_no_temporary(x):
    y = on_device(sample(SIZE, seed=1))

    def update():
        nonlocal x
        x += 0.5 * y
        x[...] = x * x + y
        x[: SIZE // 2] = x[SIZE // 2 :] * 2
        return x

    assert dispatches_of(update) == 2
    assert peak_bytes_of(update) == 0


def test_a_stencil_is_one_dispatch(fused):
    u = on_device(sample((64, 64)))

    def step():
        u[1:-1, 1:-1] = 0.25 * (u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2])
        return u

    assert dispatches_of(step) == 1


def test_write_to_input_keeps_pending_result(mode):
    def program(xp, x):
        doubled, shifted = x * 2, (x[1:] + 1) * 3
        x[...] = doubled
        kept = x + 1
        x[...] = kept
        x += kept * x
        x[3] = 0
        return doubled, shifted, kept

    check(program, sample(1000, "int32"))


def test_write_to_a_pending_value_keeps_its_readers(mode):
    def program(xp, x):
        y = x + 1
        z = y * 2
        y += 5
        w = x - 1
        w[::2] = z[::2]
        return y, z, w

    check(program, sample(1000, "int32"))


@pytest.mark.parametrize("dtype", ["int8", "float16", "float32", "float64"])
def test_results_do_not_depend_on_where_a_chain_is_cut(dtype):
    a, b, c = (sample(5000, dtype, seed) for seed in range(3))
    for mode in ("fused", "unfused"):
        with running_in(mode):
            check(lambda xp, a, b, c: (a * b + c - a) * c + (b + 100) - 100 - b, a, b, c)


def test_more_operands_than_the_push_constants_hold(mode):
    x = sample((5, 6, 70), "int64")
    check(lambda xp, x: sum(x[::-1, 1:, i : i + 9] * i for i in range(40)), x)


def test_barriers_stand_only_between_conflicts(x):
    halves = x[: SIZE // 2], x[SIZE // 2 :]
    x += 1
    halves[0][...] = 1
    grilly.evaluate(x)
    with counting() as independent:
        halves[1][...] = 2
        grilly.evaluate(x)
    with counting() as dependent:
        x += 1
        grilly.evaluate(x)
    assert (independent["barriers"], dependent["barriers"]) == (0, 1)
    assert_same(x, np.repeat(np.float32([2, 3]), SIZE // 2))
