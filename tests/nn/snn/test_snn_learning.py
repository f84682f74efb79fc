import itertools

import numpy as np
import pytest

import grilly
import grilly.array as xp
import grilly_nn as nn
from grilly_nn import snn
from nn_support import assert_close, to_numpy
from support import running_in, sample


def test_hebbian(mode):
    start, pre, post = sample((3, 4)), sample((2, 5, 4), seed=1), sample((2, 5, 3), seed=2)
    expected = start + 0.1 * np.einsum("bto,bti->oi", post, pre) / 10 - 0.02 * start
    for weight in (nn.Parameter(nn.tensor(start)), xp.asarray(start.copy())):
        snn.Hebbian(0.1, 0.02).update(weight, pre, post)
        assert_close(weight, expected)


@pytest.mark.parametrize("step_mode", "sm")
def test_stdp_follows_its_definition(mode, step_mode):
    pre, post = sample((8, 2, 4), "bool"), sample((8, 2, 3), "bool", 1)
    p, q, expected = np.zeros((2, 4)), np.zeros((2, 3)), 0
    for before, after in zip(pre, post, strict=True):
        p, q = p * np.exp(-1 / 5), q * np.exp(-1 / 9)
        expected = expected + (0.3 * after.T @ p - 0.2 * q.T @ before) / 2
        p, q = p + before, q + after
    rule, weight = snn.STDP(0.3, 0.2, 5, 9, step_mode), nn.zeros(3, 4)
    for part in range(8) if step_mode == "s" else (slice(3), slice(3, 8)):
        rule.update(weight, pre[part], post[part])
    assert_close([weight, rule.pre_trace], [np.float32(expected), np.float32(p)])


def test_stdp_of_a_lone_pair_falls_exponentially():
    rule, weight = snn.STDP(0.3, 0.2, 5, 9, "m"), nn.zeros(1, 1)

    @grilly.jit
    def learn(pre, post):
        snn.reset_net(rule)
        rule.update(weight.zero_(), pre, post)

    at = np.eye(16, dtype="float32")[..., None, None]
    for delay in (1, 6, 0, -1, -7):
        learn(at[8], at[8 + delay])
        expected = 0.3 * np.exp(-delay / 5) if delay > 0 else -0.2 * np.exp(delay / 9) * (delay < 0)
        assert weight.item() == pytest.approx(expected, rel=1e-5)


def test_sanger_follows_its_definition(mode):
    start, batch = sample((2, 4)), sample((3, 4), seed=1)
    changes = [np.outer(y := start @ x, x) - np.tril(np.outer(y, y)) @ start for x in batch]
    weight = nn.tensor(start)
    snn.SangerGHA(0.1).update(weight, batch)
    assert_close(weight, start + 0.1 * np.mean(changes, 0))


def test_sanger_finds_the_leading_eigenvectors_in_order():
    x = sample((512, 6)) * np.float32([3, 2, 1.3, 0.5, 0.3, 0.1]) @ np.linalg.qr(sample((6, 6)))[0]
    x -= x.mean(0)
    weight, data = nn.tensor(0.1 * sample((3, 6), seed=2)), nn.tensor(x)
    learn = grilly.jit(lambda: snn.SangerGHA(0.04).update(weight, data))
    for _ in range(250):
        learn()
    leading = np.linalg.eigh(x.T @ x)[1][:, :-4:-1]
    np.testing.assert_allclose(abs(to_numpy(weight) @ leading), np.eye(3), atol=0.01)


def test_ewc_squares_each_examples_gradient(mode):
    model = nn.Sequential(nn.Linear(4, 3), nn.Dropout(0.5))
    x, labels = sample((5, 4)), np.array([0, 2, 1, 1, 0])
    weight, bias = (to_numpy(it).copy() for it in model.parameters())
    odds = np.exp(x @ weight.T + bias)
    of_logits = np.eye(3, dtype="float32")[labels] - odds / odds.sum(1, keepdims=True)
    fisher = [((of_logits[:, :, None] * x[:, None]) ** 2).mean(0), (of_logits**2).mean(0)]

    ewc = snn.EWC(model, 7.0)
    assert ewc.penalty().item() == 0
    ewc.consolidate([(x[:3], labels[:3]), (x[3:], labels[3:])])
    assert_close(list(ewc.fishers[0].values()), fisher)
    assert model[1].training and model[0].weight.grad is None
    with nn.no_grad():
        model[0].weight += 0.5
    penalty = ewc.penalty()
    penalty.backward()
    assert penalty.item() == pytest.approx(3.5 * (fisher[0] * 0.25).sum(), rel=1e-5)
    assert_close(model[0].weight.grad, 7 * fisher[0] * 0.5)

    ewc.consolidate([(x, x[:, :3])], lambda output, target: (output * target).sum())
    assert_close(ewc.fishers[1]["0.bias"], (x[:, :3] ** 2).mean(0))
    assert ewc.penalty().item() == pytest.approx(penalty.item())


def unsettled(model):
    """Gives the norms statistics and weights that folding must account for."""
    for module in model.modules():
        if isinstance(module, nn.BatchNorm1d | nn.BatchNorm2d):
            for tensor in (module.running_mean, module.running_var, module.weight, module.bias):
                nn.init.uniform_(tensor, 0.3, 1.0)
    return model


def small_network():
    nn.manual_seed(0)
    convolution = [nn.Conv2d(1, 4, 3), nn.BatchNorm2d(4), nn.ReLU(), nn.AvgPool2d(2), nn.Flatten()]
    dense = [nn.Linear(16, 12, bias=False), nn.BatchNorm1d(12), nn.ReLU(), nn.Linear(12, 5)]
    return unsettled(nn.Sequential(*convolution, *dense))


def test_conversion_folds_norms_and_leaves_its_argument_untouched():
    model, x = small_network(), sample((8, 1, 6, 6))
    state = {name: to_numpy(it).copy() for name, it in model.state_dict().items()}
    network = snn.Converter().convert(model, [(x, None)]).network
    assert model.training and isinstance(model[2], nn.ReLU)
    assert_close(list(model.state_dict().values()), list(state.values()), rtol=0, atol=0)
    factor = state["1.weight"] / np.sqrt(state["1.running_var"] + 1e-5)
    assert_close(network[0].weight, state["0.weight"] * factor[:, None, None, None])
    bias = factor * (state["0.bias"] - state["1.running_mean"]) + state["1.bias"]
    assert_close(network[0].bias, bias)
    assert isinstance(network[1], nn.Identity) and isinstance(network[6], nn.Identity)
    kept = snn.Converter(fuse_flag=False).convert(model, [x]).network
    assert isinstance(kept[1], nn.BatchNorm2d)


@pytest.mark.parametrize(("how", "percentile"), [("max", 100), ("99.9%", 99.9), ("80%", 80)])
def test_scales_are_taken_over_all_batches(mode, how, percentile):
    x = sample((30, 50))
    down, neuron, up = snn.Converter(how).convert(nn.ReLU(), [x[:7], x[7:]]).network
    expected = np.percentile(np.maximum(x, 0), percentile)
    assert (up.scale.item(), 1 / down.scale.item()) == pytest.approx((expected, expected), rel=1e-5)
    assert isinstance(neuron, snn.IFNode) and neuron.v_reset is None


def test_the_error_of_a_converted_network_falls_as_one_over_t():
    model, x = small_network().eval(), nn.tensor(sample((64, 1, 6, 6)))
    converted = snn.Converter().convert(model, [x])
    run, errors = grilly.jit(nn.no_grad()(lambda x: converted(x))), []
    for converted.T in (8, 32, 128):
        errors.append((run(x) - model(x)).abs().mean().item())
    assert all(3 < larger / smaller < 5.5 for larger, smaller in itertools.pairwise(errors))


class Shortcut(nn.Module):
    """Shares one ReLU, and reads the first layer's output past its norm."""

    def __init__(self):
        super().__init__()
        self.first, self.second, self.relu = nn.Linear(4, 4), nn.Linear(4, 4), nn.ReLU()
        self.second_norm, self.first_norm = nn.BatchNorm1d(4), nn.BatchNorm1d(4)

    def forward(self, x):
        y = self.first(x)
        y = self.relu(self.first_norm(y) + y)
        return self.relu(self.second_norm(self.second(y)))


def test_conversion_of_shortcuts_and_shared_relus():
    with running_in("cpu"):
        nn.manual_seed(0)
        model, x = unsettled(Shortcut()).eval(), sample((32, 4))
        converted = snn.Converter(T=400).convert(model, [x])
        assert isinstance(converted.network.first_norm, nn.BatchNorm1d)
        assert isinstance(converted.network.second_norm, nn.Identity)
        assert_close(converted(x), model(x), rtol=0.01)


def test_voltage_scaler(mode):
    x = sample((2, 3, 3))
    assert_close(snn.VoltageScaler(2.5)(x), 2.5 * x)
    assert_close(snn.VoltageScaler([1, 2, 3])(x), x * np.float32([[1], [2], [3]]))


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: snn.Hebbian().update(np.ones((2, 2)), [1, 1], [1, 1]), TypeError, "in place"),
        (lambda: snn.Hebbian().update(nn.ones(2, 3), [1, 1], [1, 1]), ValueError, "pre must"),
        (lambda: snn.STDP().update(nn.ones(1, 1), [[1]], [[1], [1]]), ValueError, "differ"),
        (lambda: snn.STDP(tau_plus=0), ValueError, "tau_plus"),
        (lambda: snn.EWC(nn.Linear(2, 2)).consolidate([]), ValueError, "one example"),
        (lambda: snn.Converter("101%"), ValueError, "percentile"),
        (lambda: snn.Converter().convert(nn.ReLU(), []), ValueError, "no batches"),
        (lambda: snn.Converter().convert(nn.Tanh(), [nn.ones(2)]), ValueError, "no ReLU"),
        (lambda: snn.VoltageScaler([1, 2])(nn.ones(2, 3)), ValueError, "batch, 2"),
    ],
)
def test_bad_input_is_named(call, error, words):
    with pytest.raises(error, match=words):
        call()
