"""A warm layer runs no Python, and gives what it gave when it did."""

import sys

import numpy as np
import pytest

import grilly
import grilly.array as xp
from grilly.array import fused as layers
from support import assert_same, counted, sample


def linear(x, weight, bias):
    result = layers.linear(x, weight, bias, activation="relu")
    return result, *layers.linear_backward(result, x, weight, bias, activation="relu")


def cross_entropy(logits, targets):
    loss, *saved = layers.cross_entropy(logits, targets)
    return loss, layers.cross_entropy_backward(loss, logits, targets, *saved)


def adam(x, gradient, average, square, settings, count):
    state = {"counts": [count], "averages": [average], "squares": [square]}
    layers.adam_step([x], [gradient], settings, decoupled=True, **state)
    return x, average, square, count, layers.sum_of_squares([x, gradient])


def convolution(x, weight):
    result = layers.convolution(x, weight, padding=1)
    return (
        layers.convolution_input_gradient(result, weight, x.shape[2:], padding=1),
        layers.convolution_weight_gradient(result, x, 3, padding=1),
    )


def pooling(x):
    windows = layers.Pooling([2, 2])
    maxima, indices = layers.max_pool(x, windows)
    spread = layers.max_pool_backward(maxima, indices, x.shape[2:], windows)
    return (layers.average_pool(spread, windows),)


def layer_norm(x, weight):
    result, *saved = layers.layer_norm(x, weight, weight)
    return layers.layer_norm_backward(result, x, *saved, weight)


def batch_norm(x, weight, mean, variance):
    result, *saved = layers.batch_norm(x, weight, running_mean=mean, running_variance=variance)
    return mean, variance, *layers.batch_norm_backward(result, x, *saved, weight)


def attention(x):
    output, statistics = layers.attention(x, x, x, causal=True)
    return layers.attention_backward(output, x, x, x, output, statistics, causal=True)[:3]


def recurrences(x, decay):
    spikes, last, saved, _ = layers.integrate_and_fire(x, tau=2.0, checkpoints=True)
    of_x = layers.integrate_and_fire_backward(spikes, saved, x, tau=2.0)[0]
    return last, layers.linear_scan(of_x, decay)


CASES = {
    linear: [(18, 20), (22, 20), (22,)],
    cross_entropy: [(130, 10), np.arange(130) % 10],
    adam: [(9, 7)] * 4 + [(5,), np.float32(3)],
    convolution: [(2, 3, 6, 6), (8, 3, 3, 3)],
    pooling: [(2, 3, 6, 6)],
    layer_norm: [(5, 24), (24,)],
    batch_norm: [(4, 3, 8), (3,), (3,), (3,)],
    attention: [(1, 2, 20, 8)],
    recurrences: [(10, 8), (10, 8)],
}


def operands_of(step, seed):
    return [
        xp.asarray(np.abs(sample(it, seed=seed + at)) / 5 if type(it) is tuple else np.array(it))
        for at, it in enumerate(CASES[step])
    ]


def with_python_calls(step, operands):
    names = []

    def note(frame, event, _):
        if event == "call" and frame.f_globals["__name__"].startswith("grilly"):
            names.append(frame.f_code.co_qualname)

    sys.setprofile(note)
    try:
        return step(*operands), names
    finally:
        sys.setprofile(None)


@pytest.mark.parametrize("step", CASES)
def test_a_plan_gives_what_python_gave(mode, step):
    expected = [xp.asnumpy(x) for x in step(*operands_of(step, 0))]
    for seed in (10, 20, 30):
        grilly.evaluate(*step(*operands_of(step, seed)))
    found, calls = with_python_calls(step, operands_of(step, 0))
    assert_same(found, expected)
    if mode == "fused":
        # These two note the caller's line, for an error that the device may find.
        assert set(calls) <= {"origin", "user_frame"}


@pytest.mark.parametrize("step", CASES)
def test_a_planned_layer_can_be_recorded(fused, step):
    for _ in range(3):
        expected = [xp.asnumpy(x) for x in step(*operands_of(step, 0))]
    jitted, runs = counted(step)
    for seed in (10, 20, 0):
        found = jitted(*operands_of(step, seed))
    assert_same(found, expected)
    assert len(runs) < 3


class Escapes:
    """An observer that notes writes which are no assignments, and reads on the host."""

    def __init__(self):
        self.names = set()

    def computed(self, name, arguments, result):
        pass

    def writing(self, name, arguments, targets):
        self.names |= {name} - {"assign"}

    def reading(self, array, exposed):
        self.names.add("read")


@pytest.mark.parametrize("step", [it for it in CASES if it is not adam])
def test_an_observer_hears_only_primitives(relaxed, step):
    expected = [xp.asnumpy(x) for x in step(*operands_of(step, 0))]
    operands, observer = operands_of(step, 0), Escapes()
    with grilly.observe(observer):
        found = step(*operands)
    assert observer.names == set()
    # An observed layer takes its composed form, which adds in another order than its kernel.
    assert_same(found, expected, rtol=1e-5)
