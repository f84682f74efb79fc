"""Seeded generators among NumPy's, in other libraries, in storage and under `grilly.jit`."""

import copy
import json
import pickle
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import grilly
import grilly.array as xp
from grilly.array import random
from grilly.array.random import default_rng
from grilly.array.random._seeded.call import LARGE
from support import assert_same, counted, on_device, running_in

FIXTURES = Path(__file__).parents[2] / "fixtures" / "random"


@pytest.mark.parametrize("seed", [None, 9])
def test_states_pass_both_ways(mode, seed):
    ours, numpys = default_rng(seed), np.random.default_rng(1)
    numpys.random(3, "float32")
    ours.bit_generator.state = numpys.bit_generator.state
    assert_same(ours.random(6, "float32"), numpys.random(6, "float32"))
    other = np.random.default_rng()
    other.bit_generator.state = ours.bit_generator.state
    assert other.integers(2**30) == numpys.integers(2**30)

    ours, numpys, other = (
        random.RandomState(seed),
        np.random.RandomState(1),
        np.random.RandomState(),
    )
    numpys.randn()
    ours.set_state(numpys.get_state())
    assert_same(ours.randn(4), numpys.randn(4), ulps=4)
    other.set_state(ours.get_state())
    assert other.randn(3).tolist() == numpys.randn(3).tolist()


def test_a_stored_counter_state_opens_in_a_seeded_generator(mode):
    stored = json.loads((FIXTURES / "state-1.json").read_text())
    rng, legacy = default_rng(0), random.RandomState(0)
    rng.bit_generator.state = stored["state"]
    legacy.set_state(stored["state"])
    assert rng.bit_generator.state == legacy.get_state() == stored["state"]
    assert copy.deepcopy(rng).random(3).tolist() == stored["follows"]["random"]
    assert legacy.rand(3).tolist() == stored["follows"]["random"]
    assert rng.spawn(1)[0].random(3).tolist() == stored["follows"]["child"]
    legacy.seed(0)
    assert legacy.rand() == np.random.RandomState(0).rand()


def test_a_generator_of_numpys_is_shared(mode):
    shared, alone = np.random.default_rng(2), np.random.default_rng(2)
    assert_same(default_rng(shared).standard_normal(50), alone.standard_normal(50), ulps=4)
    assert shared.random() == alone.random()


def test_children_and_jumps_are_numpys(relaxed):
    def draws(module):
        rng = module.default_rng([1, 2])
        others = [*rng.spawn(2), module.Generator(rng.bit_generator.jumped(3))]
        others.append(module.Generator(module.MT19937(1).jumped()))
        rng.bit_generator.advance(5)
        return [it.random(2).tolist() for it in (rng, *others)]

    assert draws(random) == draws(np.random)


def test_a_seed_sequence_takes_drawn_entropy(relaxed):
    def draws(module):
        words = module.default_rng(0).integers(2**32, size=4)
        entropies = words, words[0], [7, words[1]]
        parents = [module.SeedSequence(it, spawn_key=(words[2],)) for it in entropies]
        children = pickle.loads(pickle.dumps([it.spawn(2)[1] for it in parents]))
        return [module.default_rng(it).random() for it in (*parents, *children)]

    assert draws(random) == draws(np.random)


def test_numpys_objects_pass_for_ours():
    class Derived(random.RandomState):
        pass

    legacy, rng = np.random.RandomState(0), np.random.default_rng(0)
    assert isinstance(legacy, random.RandomState) and isinstance(rng, random.Generator)
    assert isinstance(default_rng(0).bit_generator.seed_seq, random.SeedSequence)
    assert isinstance(Derived(0), Derived) and isinstance(Derived(0), random.RandomState)
    assert not isinstance(legacy, random.Generator) and not isinstance(legacy, Derived)


@pytest.mark.parametrize("seed", [None, 0])
def test_a_zero_scale_gives_no_negative_zeros(mode, seed):
    rng = default_rng(seed)
    for scale in (0, xp.zeros(64)):
        assert not xp.signbit(rng.normal(0, scale, 64)).any()


def test_philox_advances_and_jumps(relaxed):
    whole = random.Philox(1).random_raw(9).tolist()
    assert random.Philox(1).advance(4).random_raw(5).tolist() == whole[4:]
    assert set(whole).isdisjoint(random.Philox(1).jumped().random_raw(9).tolist())


def used_generators(module):
    rng, legacy = module.default_rng(7), module.RandomState(7)
    rng.random(dtype="float32"), rng.spawn(1), legacy.randn()
    return rng, legacy


@pytest.mark.parametrize("is_stored", [True, False])
def test_pickles_continue(relaxed, is_stored):
    def follows(rng, legacy):
        drawn = rng.random(3, "float32"), rng.spawn(1)[0].random(2), legacy.randn(2)
        return [it.tolist() for it in drawn]

    stored = (FIXTURES / "seeded-1.pickle").read_bytes()
    ours = pickle.loads(stored if is_stored else pickle.dumps(used_generators(random)))
    assert list(map(type, ours)) == [random.Generator, random.RandomState]
    assert follows(*ours) == follows(*used_generators(np.random))


def through_libraries(rng):
    results = [
        stats.norm.rvs(size=LARGE, random_state=rng),
        stats.gamma.rvs([1, 2], size=(3, 2), random_state=rng),
        stats.random_table.rvs([3, 4], [5, 2], method="patefield", random_state=rng),
        stats.qmc.Sobol(2, seed=rng).random(4) if hasattr(rng, "integers") else np.zeros(1),
        stats.bootstrap(
            (np.arange(9.0),), np.mean, n_resamples=20, random_state=rng
        ).standard_error,
    ]
    if isinstance(rng, np.random.RandomState):
        from sklearn import cluster, ensemble, model_selection

        points = np.random.default_rng(0).random((40, 2))
        forest = ensemble.RandomForestRegressor(2, random_state=rng).fit(points, points[:, 0])
        results += [
            model_selection.train_test_split(points, random_state=rng)[0],
            cluster.KMeans(3, random_state=rng).fit(points).cluster_centers_,
            forest.predict(points),
        ]
    return results


@pytest.mark.parametrize("name", ["default_rng", "RandomState"])
def test_libraries_take_our_generators_for_numpys(relaxed, name):
    pytest.importorskip("sklearn")
    expected = through_libraries(getattr(np.random, name)(5))
    actual, unseeded = (through_libraries(getattr(random, name)(seed)) for seed in (5, None))
    np.testing.assert_equal(actual, expected)
    assert list(map(type, actual)) == list(map(type, unseeded)) == list(map(type, expected))


def noisy(rng, x, n):
    moved = rng.normal(x, 2.0)
    moved += rng.standard_normal(n)[:5] * rng.random() + rng.poisson(3.0, 5) + rng.gamma(2.0)
    weights = (x + 1) / (x + 1).sum()
    return moved, rng.permutation(x), rng.choice(x, 3), rng.choice(5, 4, p=weights)


@pytest.mark.parametrize(("where", "n"), [("fused", 5), ("relaxed", 5), ("relaxed", LARGE)])
@pytest.mark.parametrize("name", ["default_rng", "RandomState"])
def test_replays_continue_numpys_stream(where, n, name):
    ours, numpys = (getattr(module, name)(6) for module in (random, np.random))
    with running_in(where):
        step, runs = counted(lambda x: noisy(ours, x, n))
        for turn in range(4):
            data = np.arange(5.0) + turn
            assert_same(step(on_device(data)), noisy(numpys, data, n), atol=1e-14)
            assert ours.random() == numpys.random()
    assert len(runs) == 1


def test_a_seed_reaches_a_recording_that_was_made_without_one(fused):
    rng, x = random.RandomState(), on_device(np.zeros(5))
    step = grilly.jit(lambda x: x + rng.rand(5))
    step(x), step(x)
    rng.seed(8)
    assert_same(xp.stack([step(x) for _ in range(3)]), np.random.RandomState(8).rand(3, 5))


def test_a_generator_that_a_recording_makes_starts_again(fused):
    step, runs = counted(lambda x: x + default_rng(3).random(5))
    for _ in range(3):
        assert_same(step(on_device(np.zeros(5))), np.random.default_rng(3).random(5))
    assert len(runs) == 1


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng, x: rng.poisson(x * 2),
        lambda rng, x: x + rng.spawn(1)[0].random(5),
        lambda rng, x: x + len(rng.choice(["a", "bb", "ccc"])),
    ],
)
def test_what_no_replay_could_draw_is_called_plainly(fused, draw):
    ours, numpys = default_rng(4), np.random.default_rng(4)
    step = grilly.jit(lambda x: draw(ours, x))
    with pytest.warns(RuntimeWarning, match="runs without replays"):
        for turn in range(5):
            data = np.arange(5.0) + turn
            assert_same(step(on_device(data)), draw(numpys, data))


@pytest.mark.parametrize("where", ["cpu", "fused", "relaxed"])
def test_operands_of_every_kind_are_left_alone(where):
    ours, numpys = default_rng(1), np.random.default_rng(1)
    data = np.arange(12.0).reshape(4, 3)
    with running_in(where):
        for given in (data, xp.asarray(data, copy=True), on_device(data), data.tolist()):
            for name in ("choice", "permutation", "permuted", "poisson"):
                result = getattr(ours, name)(given)
                assert_same(result, getattr(numpys, name)(data))
                result[...] = -1
                assert xp.asarray(given).tolist() == np.arange(12.0).reshape(4, 3).tolist()


def test_threads_share_the_twister_without_overlap(fused):
    shared = random.RandomState(0)
    with ThreadPoolExecutor(4) as pool:
        parts = list(pool.map(lambda _: xp.asnumpy(shared.rand(50)), range(40)))
    assert sorted(np.concatenate(parts)) == sorted(np.random.RandomState(0).rand(2000))
