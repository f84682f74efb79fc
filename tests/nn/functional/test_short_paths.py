"""The paths that spare the usual layers their host time give what the general ones give."""

import sys

import numpy as np
import pytest
import torch

import grilly.array as xp
import grilly_nn as nn
import grilly_nn.functional as F
from grilly.array import fused as layers
from nn_support import assert_close, twins
from support import counting, on_device, sample


def test_batch_norm_factors_equal_the_composed_ones(fused):
    x, gradient = on_device(sample((3, 130, 5))), on_device(sample((3, 130, 5), seed=1))
    spaced = on_device(sample(260, seed=2))[::2]

    def run(weight):
        state = {"running_mean": on_device(sample(130)), "running_variance": xp.abs(spaced) + 1}
        layers.evaluate(weight, *state.values())
        with counting() as counts:
            result, *saved = layers.batch_norm(x, weight, weight, **state)
            found = [result, *layers.batch_norm_backward(gradient, x, *saved, weight)]
            layers.evaluate(*found, *state.values())
        return [xp.asnumpy(it) for it in (*found, *saved, *state.values())], counts["dispatches"]

    (short, few), (general, many) = run(spaced.copy()), run(spaced)
    assert few == 5 < many
    for ours, expected in zip(short, general, strict=True):
        np.testing.assert_array_equal(ours, expected)


@pytest.mark.parametrize("batch_first", [False, True])
def test_self_attention_has_two_derivatives_and_a_mask_gradient(fused, batch_first):
    def derivatives(nn, module, **options):
        x = nn.tensor(sample((3, 3, 8)), requires_grad=True)
        mask = nn.tensor(sample((3, 3), seed=1), requires_grad=True)
        output = module(x, x, x, attn_mask=mask, **options)[0]
        loss = (output * output).sum()
        first = nn.autograd.grad(loss, (x, mask), retain_graph=True)
        (slope,) = nn.autograd.grad(loss, x, create_graph=True)
        return [output, *first, *nn.autograd.grad((slope * slope).sum(), (x, mask))]

    ours, theirs = twins(lambda nn: nn.MultiheadAttention(8, 2, batch_first=batch_first))
    found, expected = derivatives(nn, ours, need_weights=False), derivatives(torch, theirs)
    for one, other in zip(found, expected, strict=True):
        assert_close(one, other, rtol=1e-4, atol=1e-5)


def test_autocast_operands_give_the_gradients_of_explicit_casts(fused):
    def derivatives(layer):
        x, weight = (nn.tensor(sample((4, 4), seed=at), requires_grad=True) for at in (1, 2))
        (slope,) = nn.autograd.grad(layer(x * 2, weight).float().sum(), x, create_graph=True)
        (layer(x, weight).float().square().sum() + slope.sum()).backward()
        return [it.detach().numpy() for it in (slope, x.grad, weight.grad)]

    found = derivatives(nn.autocast("cuda")(F.linear))
    expected = derivatives(lambda x, weight: F.linear(x.half(), weight.half()))
    for one, other in zip(found, expected, strict=True):
        np.testing.assert_array_equal(one, other, strict=True)


@pytest.mark.parametrize(
    "layer",
    [
        lambda x: F.max_pool2d(x, 2),
        lambda x: F.adaptive_avg_pool2d(x, 1),
        lambda x: F.pad(x, (1, 1)),
        lambda x: F.interpolate(x, scale_factor=2),
        lambda x: F.layer_norm(x, 4),
        lambda x: F.scaled_dot_product_attention(x, x, x),
        F.normalize,
    ],
)
def test_layers_without_weights_give_numpy_input_the_default_dtype(layer):
    x = sample((1, 2, 4, 4), "float64")
    assert layer(x).dtype == "float32"
    assert layer(nn.tensor(x, device="cpu")).dtype == "float64"


@pytest.mark.parametrize("trained", ["x", "weight", "bias", "weight bias", "x bias"])
def test_linear_saves_only_what_its_gradients_read(fused, trained):
    def gradients(nn):
        shapes = {"x": (2, 3, 4), "weight": (5, 4), "bias": (5,)}
        given = {it: nn.tensor(sample(shapes[it]), requires_grad=it in trained) for it in shapes}
        loss = nn.nn.functional.linear(*given.values()).square().sum()
        for name, reader in (("x", "weight"), ("weight", "x")):
            if nn is not torch and reader not in trained:
                with nn.no_grad():
                    given[name].zero_()
        return nn.autograd.grad(loss, [given[it] for it in trained.split()])

    for one, other in zip(gradients(nn), gradients(torch), strict=True):
        assert_close(one, other, rtol=1e-4, atol=1e-4)


def test_a_training_step_makes_few_python_calls(fused):
    model = nn.Sequential(nn.Flatten(), nn.Linear(4, 8), nn.ReLU(), nn.Linear(8, 3))
    optimizer = nn.optim.AdamW(model.parameters())
    x, labels = nn.ones(2, 2, 2), nn.tensor([0, 2])
    calls = []

    def step():
        optimizer.zero_grad()
        F.cross_entropy(model(x), labels).backward()
        optimizer.step()

    def count(frame, event, argument):
        if event == "call" and frame.f_globals["__name__"].startswith("grilly_nn"):
            calls.append(frame.f_code.co_qualname)

    step()
    sys.setprofile(count)
    try:
        step()
    finally:
        sys.setprofile(None)
    assert 0 < len(calls) <= 200, calls
