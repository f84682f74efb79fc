"""Programs whose arrays do not all fit on the device."""

import gc

import numpy as np
import pytest

import grilly
import grilly.array as xp
from grilly._runtime import _device
from support import assert_same, counting, device_with_limit, run_python, sample

LIMIT = 2**20


@pytest.fixture(scope="module")
def small_device():
    return device_with_limit(LIMIT)


@pytest.fixture(autouse=True)
def limited(fused, small_device):
    grilly.set_default_device(small_device)
    _device.opened.append(small_device)
    gc.collect()
    grilly.empty_cache()
    yield
    grilly.synchronize()
    assert grilly.max_memory_allocated() <= LIMIT
    _device.opened.remove(small_device)


def filling(share, seed=0):
    """Data that takes this share of the limit, and an array of it that only the device has."""
    data = sample(int(LIMIT * share) // 4, "int32", seed)
    x = xp.asarray(data - 1)
    x += 1
    return data, x


def test_arrays_of_three_times_the_limit_give_the_right_answer():
    run_python(
        """
        data = [np.full(2**18, value, "int32") for value in range(12)]
        arrays = [xp.asarray(one) for one in data]
        for parts in (data, arrays):
            for step in range(2):
                for index in range(12):
                    parts[index] += parts[index - 1]
        assert [int(x.sum()) for x in arrays] == [int(one.sum()) for one in data]
        assert grilly.stats()["evictions"] >= 12 and grilly.stats()["host_ops"] == 0
        assert grilly.memory_reserved() <= grilly.mem_get_info()[1] == 4 * 2**20
        """,
        GRILLY_MEMORY_LIMIT="4MiB",
    )


@pytest.mark.parametrize("ending", ["read", "reduced", "assigned"])
def test_a_fused_chain_is_cut_where_its_arrays_do_not_fit_together(ending):
    data, arrays = zip(*(filling(0.3, seed) for seed in range(10)), strict=True)
    expected, total = sum(data[1:], data[0]), sum(arrays[1:], arrays[0])
    if ending == "reduced":
        assert_same(total.max(), expected.max())
    elif ending == "assigned":
        arrays[0][...] = total
        assert_same(arrays[0], expected)
    else:
        assert_same(total, expected)
    assert_same(arrays[1:], data[1:])


def test_referenced_intermediates_need_not_fit_together():
    data, x = filling(0.45)
    chain = [x]
    for _ in range(4):
        chain.append(chain[-1] + 1)
    assert_same(chain[::-1], [data + step for step in range(4, -1, -1)])


def test_an_operand_does_not_pin_a_block_larger_than_itself():
    filling(0.9)  # leaves one large block in the cache
    data, x = filling(0.3)
    assert_same(xp.stack([x, x]), np.stack([data, data]))


def test_what_was_used_longest_ago_goes_first():
    (_, old), (_, recent) = filling(0.4), filling(0.4)
    old += 1
    old, recent = recent, old
    filling(0.4)
    with counting() as counts:
        recent += 1
    assert counts["uploads"] == 0
    with counting() as counts:
        old += 1
    assert counts["uploads"] == 1


def test_an_array_that_the_host_has_is_evicted_without_a_download():
    data, x = filling(0.6)
    assert_same(x, data)
    with counting() as counts:
        filling(0.6)
    assert (counts["evictions"], counts["downloads"]) == (1, 0)


def test_views_exports_and_partly_read_arrays_survive():
    (data, x), (shared_data, shared) = filling(0.4), filling(0.4, seed=1)
    view, export, waiting = x[::-3], np.asarray(shared), x + 1
    shared += 1
    filling(0.9)
    view += 1
    export += 1
    assert_same(waiting, data + 1)
    data[::-3] += 1
    assert_same([x, shared + 1], [data, shared_data + 3])


def test_an_operation_that_cannot_fit_names_the_sizes_and_changes_nothing():
    (data, x), (other_data, other) = filling(0.6), filling(0.6, seed=1)
    with counting() as counts, pytest.raises(MemoryError, match=r"1\.2 MiB .* of 1\.0 MiB"):
        x[...] = other
    assert counts["evictions"] == 0
    with pytest.raises(MemoryError):
        x += other
    with pytest.raises(MemoryError):
        x.sort()
    assert_same([x, other], [data, other_data])


def test_a_pending_array_larger_than_the_device_can_still_be_reduced():
    too_large = xp.ones(LIMIT, dtype="int32")
    too_large[0] = 2
    with pytest.raises(MemoryError, match=r"cannot allocate 4\.0 MiB"):
        grilly.evaluate(too_large)
    assert (int(too_large.max()), int(too_large.sum())) == (2, LIMIT + 1)


def test_a_size_that_no_machine_has_is_refused_by_the_call():
    with pytest.raises(MemoryError, match="cannot allocate"):
        xp.zeros(2**50)


def test_an_index_error_is_not_lost_with_the_evicted_result():
    _, x = filling(0.2)
    picked = x[xp.asarray(np.full(5000, x.size, "int32")) + 1]
    with pytest.raises(IndexError):
        filling(0.99)
        xp.asnumpy(picked)


def test_a_recording_keeps_its_arrays_in_place():
    data, state = filling(0.2)

    @grilly.jit
    def step():
        state[...] += 1

    for _ in range(3):
        step()
        others = [filling(0.35, seed) for seed in range(3)]
    with pytest.raises(MemoryError, match=r"0\.2 MiB of 1\.0 MiB is in use"):
        filling(0.9)
    assert_same([state, *(x for _, x in others)], [data + 3, *(one for one, _ in others)])
    del step
    filling(0.9)
    assert_same(state, data + 3)


def test_random_programs_agree_with_numpy():
    generator = np.random.default_rng(0)
    data, arrays = map(list, zip(*(filling(0.22, seed) for seed in range(14)), strict=True))
    for _ in range(120):
        target, left, right = generator.integers(len(data), size=3)
        action = generator.integers(5)
        for parts in (data, arrays):
            if action == 0:
                parts[target] = parts[left] + parts[right]
            elif action == 1:
                parts[target] += parts[left]
            elif action == 2:
                parts[target][1:] = parts[left][:-1]
            elif action == 3:
                parts[target] = parts[left][::-1].copy()
        if action == 4:
            assert_same(arrays[target], data[target])
    assert_same(arrays, data)
    assert grilly.stats()["evictions"] > 50


def test_a_model_larger_than_the_device_trains_as_it_would_on_a_large_one():
    program = """
        import grilly_nn as nn
        nn.manual_seed(0)
        model = nn.Sequential(*(nn.Linear(128, 128, bias=False) for _ in range(12)))
        optimizer = nn.optim.Adam(model.parameters())
        for _ in range(2):
            optimizer.zero_grad()
            model(nn.ones(8, 128)).sum().backward()
            optimizer.step()
        print(grilly.stats()["evictions"] > 0, [w[0].tolist() for w in model.parameters()])
        """
    small, large = (run_python(program, GRILLY_MEMORY_LIMIT=limit) for limit in (LIMIT, None))
    assert small.stdout.startswith("True")
    assert small.stdout.removeprefix("True") == large.stdout.removeprefix("False")
