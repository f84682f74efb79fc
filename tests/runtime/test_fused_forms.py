"""Moves, reductions, products and writes share kernels with the arithmetic around them."""

import math

import numpy as np
import pytest

import grilly
import grilly.array as xp
from support import assert_same, counting, on_device, running_in, sample


@pytest.fixture(params=["fused", "relaxed"], autouse=True)
def fusing(request):
    with running_in(request.param):
        yield


def launches_of(program, *inputs, **tolerances):
    """The dispatches of `program(xp, *inputs)`, which must give NumPy's values without a wait.

    The second call makes plans and the third runs them, and neither may change the count.
    """
    expected = program(np, *(data.copy() for data in inputs))
    found = set()
    for _ in range(3):
        arrays = [on_device(data) for data in inputs]
        # Whatever earlier tests have left pending would be counted too.
        grilly.synchronize()
        with counting() as counts:
            actual = program(xp, *arrays)
            grilly.synchronize()
        assert (counts["host_ops"], counts["downloads"]) == (0, 0)
        assert_same(actual, expected, **tolerances)
        found.add(counts["dispatches"])
    (count,) = found
    return count


def whole_numbers(shape, seed=0):
    """Their sums and products are exact in any order."""
    return np.random.default_rng(seed).integers(1, 9, shape).astype("float32")


def laplacian(xp, u):
    return xp.roll(u, 1, 0) + xp.roll(u, -1, 0) + xp.roll(u, 1, 1) + xp.roll(u, -1, 1) - 4 * u


def padded_stencil(mode):
    def stencil(xp, u):
        wide = xp.pad(u, 1, mode)
        return wide[2:, 1:-1] + wide[:-2, 1:-1] * wide[1:-1, 2:] - wide[1:-1, :-2]

    return stencil


MOVES = {
    "rolls": laplacian,
    "a roll of two axes": lambda xp, u: xp.roll(u * 2, (3, -205), (0, 1)) + u,
    "a roll in a sum": lambda xp, u: (xp.roll(u, 1, 1) * u).sum(1),
    **{
        f"a pad: {mode}": padded_stencil(mode)
        for mode in ("constant", "edge", "wrap", "reflect", "symmetric")
    },
    "a concatenation": lambda xp, u: xp.concatenate([u[40:] + 1, u[:40] * 2]) - u,
    "a stack": lambda xp, u: xp.stack([u + 1, u * 2, -u], axis=-1) * 3,
}


@pytest.mark.parametrize("name", MOVES)
def test_moved_elements_are_loaded_where_they_are_used(name):
    assert launches_of(MOVES[name], whole_numbers((200, 190))) == 1


def test_a_long_chain_of_reshapes_is_cut():
    def shuffle(xp, u):
        for _ in range(200):
            u = u.T.reshape(50, 100)
        return u

    assert 1 < launches_of(shuffle, whole_numbers((50, 100))) < 10


GATHERS = {
    "elements": lambda xp, u, at: u.reshape(-1)[at * 7] * 2 + 1,
    "rows": lambda xp, u, at: u[at] - u[at[::-1]],
    "pairs": lambda xp, u, at: u[at, at[::-1]] + at,
}


@pytest.mark.parametrize("name", GATHERS)
def test_a_gather_is_a_load(name):
    at = np.random.default_rng(1).integers(-30, 30, 20_000)
    assert launches_of(GATHERS[name], whole_numbers((40, 30)), at) == 1


@pytest.mark.parametrize("axis", [0, 1])
def test_sibling_reductions_share_a_pass(axis):
    def alone(xp, u):
        return u.sum(axis)

    def together(xp, u):
        return u.sum(axis), (u * u).sum(axis), u.max(axis), u.min(axis)

    data = whole_numbers((200, 190))
    assert launches_of(together, data) == launches_of(alone, data) <= 2


def softmax(xp, u):
    raised = xp.exp(u - u.max(1, keepdims=True))
    return raised / raised.sum(1, keepdims=True)


def standardize(xp, u):
    return (u - u.mean(1, keepdims=True)) / u.std(1, keepdims=True)


@pytest.mark.parametrize("program", [softmax, standardize])
def test_a_reduction_is_broadcast_by_its_own_kernel(program):
    assert launches_of(program, sample((2000, 190)), atol=1e-5) == 1


def test_pairs_with_a_short_last_axis_are_never_stored():
    def potential(xp, points):
        apart = points[:, None] - points[None]
        return (apart * apart).sum(-1)

    data = whole_numbers((300, 3))
    assert launches_of(potential, data) == 1
    points = on_device(data)
    grilly.reset_peak_memory_stats()
    before = grilly.memory_allocated()
    grilly.evaluate(potential(xp, points))
    assert grilly.max_memory_allocated() - before < 1.5 * 300 * 300 * data.itemsize


def test_short_vectors_are_normalized_in_one_kernel():
    def normalize(xp, v):
        return v / xp.sqrt((v * v).sum(-1, keepdims=True))

    assert launches_of(normalize, whole_numbers((150, 150, 3)), ulps=4) == 1


def test_norms_of_short_vectors_join_the_kernel_that_uses_them():
    def directions(xp, v):
        return v / xp.linalg.norm(v, axis=1, keepdims=True)

    assert launches_of(directions, whole_numbers((30_000, 3)), rtol=1e-6) == 1


def test_many_deviations_take_one_kernel_each():
    matrices = [whole_numbers((150, 100), seed) for seed in range(24)]
    assert launches_of(lambda xp, *every: [x.std() for x in every], *matrices, rtol=1e-5) == 24


def test_a_reduction_is_written_by_its_own_kernel():
    def fill(xp, u, table):
        table[:, 2] = u.sum(1)
        table[::-1, 3] += 2 * u.max(1)
        table[7, :] = u[:100, :90].min(0)
        return table

    assert launches_of(fill, whole_numbers((300, 200)), whole_numbers((300, 90))) == 3


def test_a_reduction_is_written_over_its_operand():
    def overwrite(xp, u):
        u[:, 0] = u.sum(1)
        u[5] = u.max(0)
        u[1:] = u[:-1].sum(1, keepdims=True)
        return u

    launches_of(overwrite, whole_numbers((300, 200)))


def test_a_product_takes_its_consumer_along():
    def layer(xp, a, b, bias):
        return xp.maximum(a @ b - bias, 0)

    inputs = whole_numbers((280, 24)), whole_numbers((24, 250), 1), 100 * whole_numbers(250, 2)
    assert launches_of(layer, *inputs) == 1


def test_a_column_copied_to_another_is_one_kernel():
    def copy(xp, u):
        u[:, 0] = u[:, 1]
        return u

    assert launches_of(copy, whole_numbers((200, 190))) == 1


def test_small_writes_share_a_launch_and_keep_their_order():
    def set_edges(xp, u):
        u[:, 0] = u[:, 1]
        u[0] = u[1]
        u[-1] = 0
        u[:, -1] = u[:, -2]
        return u

    assert launches_of(set_edges, whole_numbers((200, 190))) == 1


def test_a_masked_update_does_not_wait():
    def update(xp, u):
        mask = u > 4
        u[mask] = u[mask] ** 2
        return u

    assert launches_of(update, whole_numbers((200, 190))) == 1


def test_arithmetic_on_a_scalar_result_waits_once(relaxed):
    data = sample((100, 100), "float64") ** 2
    u = on_device(data)
    with counting() as counts:
        mean = u.mean()
        roots = [math.sqrt(mean * factor) for factor in range(50)]
    assert counts["downloads"] <= 2
    assert roots == pytest.approx([math.sqrt(data.mean() * factor) for factor in range(50)])


@pytest.mark.parametrize("dtype", ["int64", "uint64"])
def test_a_gather_through_a_64_bit_quotient(dtype):
    def look_up(xp, table):
        counted = xp.arange(70_000, dtype=dtype)
        return table[counted // 13], table[counted % 52].reshape(-1, 100).sum(1)

    launches_of(look_up, whole_numbers(6000))
