import numpy as np

import grilly
import grilly.array as xp
from support import assert_same, run_python


def test_freed_memory_is_cached_until_the_cache_is_emptied():
    run_python(
        """
        assert grilly.memory_allocated() == grilly.memory_reserved() == 0
        x = xp.ones(100 * 2**20, dtype="uint8")
        assert grilly.memory_allocated() == 0
        grilly.evaluate(x)
        assert grilly.memory_allocated() == grilly.max_memory_allocated() == x.nbytes
        reserved = grilly.memory_reserved()
        del x
        assert (grilly.memory_allocated(), grilly.memory_reserved()) == (0, reserved)
        grilly.evaluate(xp.ones(60 * 2**20, dtype="uint8"), xp.ones(30 * 2**20, dtype="uint8"))
        assert grilly.memory_reserved() == reserved
        grilly.reset_peak_memory_stats()
        grilly.empty_cache()
        assert grilly.max_memory_allocated() == grilly.memory_reserved() == 0
        free, total = grilly.mem_get_info()
        assert 0 < free <= total
        """
    )


def test_random_allocations_never_overlap(fused):
    generator, live = np.random.default_rng(0), {}
    for value in range(400):
        size = int(2 ** generator.uniform(1, 19))
        live[value] = xp.full(size, value, dtype="int32")
        grilly.evaluate(live[value])
        if len(live) > 12:
            del live[generator.choice(list(live))]
    for value, x in live.items():
        assert_same(x, np.full(x.size, value, "int32"))


def test_cpu_reuses_a_dropped_large_array_but_not_one_that_numpy_still_sees():
    def address(x):
        return np.asarray(x).ctypes.data

    ones = xp.ones(2**18, device="cpu")
    grilly.empty_cache()
    seen = np.asarray(ones + 1)
    dropped = address(ones + 2)
    results = [ones + 3, ones + 4]
    assert address(results[0]) == dropped
    assert [float(x[-1]) for x in (seen, *results)] == [2, 4, 5]
