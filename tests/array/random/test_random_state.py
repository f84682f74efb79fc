"""Saved state, and state under `grilly.jit`."""

import copy
import json
import pickle
from pathlib import Path

import numpy as np
import pytest

import grilly
import grilly.array as xp
from grilly import _native
from grilly.array import random
from grilly.array.random import default_rng
from random_cases import counting_rng
from support import assert_same, counting, on_device, running_in

FIXTURES = Path(__file__).parents[2] / "fixtures" / "random"
STORED = json.loads((FIXTURES / "state-1.json").read_text())


def what_follows(rng):
    return {
        "random": rng.random(3).tolist(),
        "standard_normal": rng.standard_normal(3).tolist(),
        "integers": rng.integers(1000, size=3).tolist(),
        "child": rng.spawn(1)[0].random(3).tolist(),
    }


def test_a_stored_state_opens(mode):
    rng = default_rng()
    rng.bit_generator.state = STORED["state"]
    assert rng.bit_generator.state == STORED["state"]
    assert what_follows(rng) == STORED["follows"]


def test_stored_pickles_open_even_without_their_device(mode):
    generator, legacy = pickle.loads((FIXTURES / "generators-1.pickle").read_bytes())
    assert isinstance(legacy, random.RandomState)
    assert legacy.rand(3).tolist() == STORED["follows"]["random"]
    assert what_follows(generator) == STORED["follows"]


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda it: pickle.loads(pickle.dumps(it))])
def test_a_duplicate_continues_alike(duplicate):
    rng = counting_rng(np.array([1, 2**40]), "cpu")
    what_follows(rng)
    other = duplicate(rng)
    assert what_follows(other) == what_follows(rng)
    assert str(other.random(1).device) == "cpu"
    assert {type(value) for value in rng.bit_generator.state.values()} == {int, str}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"bit_generator": "MT19937"}, "must be for"),
        ({"version": 2}, "version 2"),
        ({"key": -1}, "damaged"),
        ({"position": 1.5}, "damaged"),
        ({"seed_sequence": "{"}, "damaged"),
    ],
)
def test_a_bad_state_is_refused_and_changes_nothing(change, message):
    bits = random.Philox(0)
    before = bits.state
    with pytest.raises(ValueError, match=message):
        bits.state = STORED["state"] | change
    assert bits.state == before


def test_a_plan_never_repeats_a_draw(mode):
    rng, plain, x = counting_rng(0), counting_rng(0), xp.zeros(3000)
    noisy = _native.Function(lambda x: x + rng.standard_normal(x.shape))
    for _ in range(5):
        assert_same(noisy(x), xp.asnumpy(plain.standard_normal(x.shape)))


def test_classes_report_their_public_module():
    for kind in (random.Generator, random.PCG64, random.Philox, random.RandomState):
        assert kind.__module__ == "grilly.array.random"


KINDS = {
    "counter": lambda seed: random.RandomState(random.Philox(seed)),
    "seeded": random.RandomState,
}


def story(wrap, make):
    """Steps with eager draws, a restored state and a new seed between them."""
    rng, x = make(1), on_device(np.arange(5.0))
    step = wrap(lambda x: (x + rng.randn(5), rng.randint(100, size=5), rng.rand()))
    results = []

    def take_steps(count):
        for _ in range(count):
            results.append([xp.asnumpy(part).tolist() for part in step(x)])
            results.append(pickle.dumps(rng.get_state()))

    take_steps(4)
    saved = rng.get_state()
    results.append(rng.rand(3).tolist())
    take_steps(2)
    rng.set_state(saved)
    take_steps(2)
    rng.seed(9)
    take_steps(2)
    return results


@pytest.mark.parametrize("where", ["fused", "unfused", "relaxed"])
@pytest.mark.parametrize("kind", KINDS)
def test_replays_draw_what_eager_calls_would(where, kind):
    with running_in(where):
        assert story(grilly.jit, KINDS[kind]) == story(lambda function: function, KINDS[kind])


def test_replays_reorder_afresh(fused):
    rng, eager = counting_rng(0), counting_rng(0)
    step = grilly.jit(lambda x: rng.permutation(x))
    x = on_device(np.arange(20))
    for _ in range(4):
        assert_same(step(x), xp.asnumpy(eager.permutation(x)))


@pytest.mark.parametrize("kind", KINDS)
def test_a_seed_inside_a_recording_restarts_each_replay(fused, kind):
    def run(wrap):
        rng, x = KINDS[kind](1), on_device(np.zeros(5))

        def restarting(x):
            before = rng.randn(5)
            rng.seed(2)
            return x + before, x + rng.randn(5), x + KINDS[kind](3).randn(5)

        step = wrap(restarting)
        return [
            ([xp.asnumpy(part).tolist() for part in step(x)], str(rng.get_state()))
            for _ in range(4)
        ]

    assert run(grilly.jit) == run(lambda function: function)


def test_an_unseeded_generator_inside_a_recording_does_not_repeat(fused):
    step = grilly.jit(lambda x: x + default_rng().standard_normal(5))
    x = on_device(np.zeros(5))
    assert len({tuple(step(x).tolist()) for _ in range(4)}) == 4


@pytest.mark.parametrize("make", [counting_rng, default_rng])
def test_reading_state_during_recording_is_refused(fused, make):
    rng = make(0)
    step = grilly.jit(lambda x: x + copy.deepcopy(rng).random(5))
    with pytest.raises(RuntimeError, match="state is read during recording"):
        for _ in range(2):
            step(on_device(np.zeros(5)))


def test_a_recorded_draw_fuses_and_eager_draws_never_download(fused):
    rng, x = counting_rng(0), on_device(np.zeros(5))
    step = grilly.jit(lambda x: x + rng.standard_normal(5))
    step(x), step(x)
    with counting() as replayed:
        step(x)
    with counting() as eager:
        grilly.evaluate(rng.standard_normal(5))
    assert replayed["dispatches"] <= 3 and eager["dispatches"] <= 2
    assert replayed["downloads"] == eager["downloads"] == 0
