import numpy as np
import pytest

import grilly
import grilly.array as xp
from support import assert_same, on_device, run_python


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


def test_the_limit_raises_memory_error_and_loses_nothing():
    run_python(
        """
        import pytest
        kept = xp.arange(2**20)
        grilly.evaluate(kept)
        assert grilly.mem_get_info() == (24 * 2**20, 32 * 2**20)
        too_large = xp.ones(2**22)
        with pytest.raises(MemoryError, match=r"32.0 MiB .* 8.0 MiB of 32.0 MiB"):
            grilly.evaluate(too_large)
        with pytest.raises(MemoryError):
            too_large[0] = 2
        assert float(xp.sum(too_large)) == 2**22 and int(kept[-1]) == 2**20 - 1
        # Cached blocks of the wrong size make way.
        for mebibytes in (5, 9, 13, 17, 21):
            grilly.evaluate(xp.ones(mebibytes * 2**20, dtype="uint8"))
        """,
        GRILLY_MEMORY_LIMIT="32MiB",
    )


def test_an_impossible_allocation_is_a_memory_error(fused):
    x = on_device(np.arange(5))
    with pytest.raises(MemoryError, match="cannot allocate"):
        grilly.evaluate(xp.zeros(2**50))
    assert int(xp.sum(x)) == 10
