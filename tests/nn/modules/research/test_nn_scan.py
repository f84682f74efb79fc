import numpy as np
import pytest
import torch

import grilly_nn as nn
from nn_support import TORCH, assert_close, check, check_module, tensor_of, to_numpy
from support import running_in, sample


def step_by_step(x, decay):
    states = [0 * x[:, 0]]
    for step in range(x.shape[1]):
        states.append(decay.expand_as(x)[:, step] * states[-1] + x[:, step])
    return torch.stack(states[1:], 1)


class ReferenceMixer(torch.nn.Module):
    def __init__(self, d):
        super().__init__()
        self.proj_x, self.proj_a = torch.nn.Linear(d, d, bias=False), torch.nn.Linear(d, d)

    def forward(self, x):
        return step_by_step(self.proj_x(x), 0.05 + 0.9 * self.proj_a(x).sigmoid())


@pytest.mark.parametrize("decay_shape", [(2, 70, 3), (3,)])
def test_scan(mode, decay_shape):
    def scan(library, *operands):
        return (step_by_step if library is TORCH else nn.prefix_scan_causal)(*operands)

    check(scan, sample((2, 70, 3)), np.tanh(sample(decay_shape, seed=1)))


def test_first_and_second_derivatives():
    scan = nn.functional.prefix_scan_causal
    with running_in("cpu"):
        inputs = tensor_of(nn, [sample((2, 5, 2), "float64", seed) for seed in range(2)])
        assert nn.autograd.gradcheck(scan, inputs)
        assert nn.autograd.gradgradcheck(scan, inputs)
        plain, graphed = (
            nn.autograd.grad(scan(*inputs).square().sum(), inputs, create_graph=wanted)
            for wanted in (False, True)
        )
        assert_close(graphed, plain)


def test_mixer_trains(fused):
    def build(library):
        return (ReferenceMixer if library is TORCH else nn.CausalSequenceMixer)(4)

    check_module(build, sample((2, 40, 4)))


def test_later_tokens_never_affect_earlier_outputs(fused):
    mixer, x = nn.CausalSequenceMixer(4, proj_x_init_scale=0.01), sample((2, 40, 4))
    assert mixer.proj_a.bias.tolist() == [1] * 4
    assert mixer.proj_x.weight.abs().max().item() <= 0.005
    before = to_numpy(mixer(x))
    x[:, 35] += 1
    changed = (to_numpy(mixer(x)) != before).any(axis=(0, 2))
    assert changed.tolist() == [False] * 35 + [True] * 5
