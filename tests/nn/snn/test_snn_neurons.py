import copy

import numpy as np
import pytest

import grilly
import grilly.array as xp
import grilly_nn as nn
from grilly._ops.layers import neurons
from grilly.array import fused as kernels
from grilly_nn import snn
from nn_support import assert_close
from support import Runs, counting, in_shaders_only, running_in, sample

SLOPES = {
    snn.ATan: lambda x, a: a / 2 / (1 + (np.pi * a * x / 2) ** 2),
    snn.Sigmoid: lambda x, a: a / (1 + np.exp(-a * x)) / (1 + np.exp(a * x)),
    snn.FastSigmoid: lambda x, a: a / 2 / (1 + a * abs(x)) ** 2,
}


def transcription(node, x, initial, of_spikes, of_trace):
    """The spikes and the potentials, then the gradients of x, the initial potential and w."""
    learns = isinstance(node, snn.ParametricLIFNode)
    rate = 1 / (1 + np.exp(-node.w.item())) if learns else 1 / getattr(node, "tau", np.inf)
    decays = getattr(node, "decay_input", False)
    threshold, soft, rest = node.v_threshold, node.v_reset is None, node.v_reset or 0
    v, history = initial.astype("float64"), []
    for current in x.astype("float64"):
        h = v - (v - rest) * rate + current * (rate if decays else 1)
        s = (h >= threshold) * 1.0
        after = h - threshold * s if soft else h * (1 - s) + rest * s
        history.append((v, h, s, after))
        v = after
    of_v, of_x, of_rate = 0, np.zeros(x.shape), 0
    surrogate = node.surrogate_function
    kind = next(it for it in SLOPES if isinstance(surrogate, it))
    for t, (v, h, s, _) in reversed(list(enumerate(history))):
        slope, of_v = SLOPES[kind](h - threshold, surrogate.alpha), of_v + of_trace[t]
        by_spike = 0 if node.detach_reset else -threshold if soft else rest - h
        of_h = of_spikes[t] * slope + of_v * ((1 if soft else 1 - s) + by_spike * slope)
        of_x[t] = of_h * (rate if decays else 1)
        of_rate += np.sum(of_h * (rest - v + x[t] * decays))
        of_v = of_h * (1 - rate)
    _, _, spikes, trace = map(np.stack, zip(*history, strict=True))
    return spikes, trace, of_x, of_v, np.asarray(of_rate * rate * (1 - rate))


def compare(node, shape, dtype="float32", pieces=1):
    wide = "float64" if dtype == "float64" else "float32"
    data, start = (sample(shape) + 0.5).astype(dtype), sample(shape[1:], wide, 1)
    of_spikes, of_trace = sample(shape, dtype, 2), sample(shape, wide, 3)
    if not node.store_v_seq:
        of_trace[:-1] = 0
    x, node.v = leaves = [nn.tensor(it, requires_grad=True) for it in (data, start)]
    with counting() as counts:
        if node.step_mode == "s":
            spikes = nn.stack([node(step) for step in x])
        else:
            spikes = nn.cat([node(piece) for piece in x.chunk(pieces)])
        watched = (node.v_seq, of_trace) if node.store_v_seq else (node.v, of_trace[-1, ...])
        nn.autograd.backward([spikes, watched[0]], [nn.tensor(of_spikes), nn.tensor(watched[1])])
    assert not in_shaders_only() or counts["host_ops"] == 0
    fired, trace, of_x, of_start, of_w = transcription(node, data, start, of_spikes, of_trace)
    assert_close(spikes, fired.astype(dtype), rtol=0, atol=0)
    assert_close(watched[0], np.asarray(trace if node.store_v_seq else trace[-1], wide))
    assert_close([it.grad for it in leaves], [of_x.astype(dtype), np.asarray(of_start, wide)])
    if isinstance(node, snn.ParametricLIFNode):
        assert_close(node.w.grad, of_w.astype(wide))


class OwnSurrogate(snn.ATan):
    """Another type, so its neurons are composed."""


NODES = {
    "if": lambda **common: snn.IFNode(**common),
    "if-soft": lambda **common: snn.IFNode(0.7, None, snn.Sigmoid(3), **common),
    "lif": lambda **common: snn.LIFNode(3, False, 0.8, -0.2, detach_reset=True, **common),
    "lif-decay": lambda **common: snn.LIFNode(1.5, True, 0.6, 0.1, snn.FastSigmoid(), **common),
    "plif": lambda **common: snn.ParametricLIFNode(3, False, 1, 0.25, **common),
    "plif-decay": lambda **common: snn.ParametricLIFNode(
        1.7, True, 0.5, None, detach_reset=True, **common
    ),
}


@pytest.mark.parametrize("device", ["cpu", "fused"])
@pytest.mark.parametrize("name", NODES)
def test_multi_step_neurons_follow_their_definition(device, name):
    with running_in(device):
        compare(NODES[name](step_mode="m"), (19, 3, 172))


@pytest.mark.parametrize("name", NODES)
def test_neurons_with_another_surrogate_follow_the_definition(name):
    with running_in("cpu" if name != "plif" else "fused"):
        node = NODES[name](step_mode="m", store_v_seq=True)
        node.surrogate_function = OwnSurrogate(3)
        compare(node, (5, 7))


def test_a_plain_function_can_be_the_surrogate():
    def straight_through(x):
        return x + ((x >= 0).float() - x).detach()

    x = nn.tensor([0.25, 1.5], requires_grad=True)
    spikes = snn.IFNode(surrogate_function=straight_through)(x)
    spikes.sum().backward()
    assert (spikes.tolist(), x.grad.tolist()) == ([0, 1], [1, 1])


@pytest.mark.parametrize("shape", [(3, 5), (4,)])
def test_single_steps_carry_state_and_gradients(mode, shape):
    compare(NODES["plif"](), shape)


def test_a_sequence_may_come_in_pieces():
    compare(NODES["lif"](step_mode="m"), (18, 4), pieces=2)


@pytest.mark.parametrize("steps", [2, 8, 9, 16, 17])
def test_lengths_around_a_span(steps):
    compare(NODES["plif"](step_mode="m"), (steps, 8))


@pytest.mark.parametrize("dtype", ["float16", "float64"])
def test_other_dtypes(dtype):
    node = NODES["plif-decay"](step_mode="m")
    compare(node.double() if dtype == "float64" else node, (11, 12), dtype)


@pytest.mark.parametrize("steps", [32, 41])
def test_long_sequences_take_several_launches(monkeypatch, steps):
    monkeypatch.setattr(neurons, "MOST_STEPS", 16)
    node = NODES["plif"](step_mode="m", store_v_seq=True)
    compare(node, (steps, 7))
    trace = node.v_seq
    node.v = sample((7,), seed=1)
    with nn.no_grad():
        node(sample((steps, 7)) + 0.5)
    assert_close(node.v_seq, trace, rtol=0, atol=0)


def test_more_steps_than_a_driver_allows_a_loop():
    x = nn.full((1, 4), 0.25).expand(70_002, 4).requires_grad_()
    node = snn.IFNode(v_reset=None, detach_reset=True, step_mode="m")
    assert node(x).sum(0).tolist() == [17_500] * 4
    node.v.sum().backward()
    assert node.v.tolist() == [0.5] * 4
    assert (x.grad == 1).all()


@pytest.mark.parametrize(
    "view",
    [
        lambda x: x[::-1],
        lambda x: x[:, :4, 0],
        lambda x: x[:, 1, 1:5],
        lambda x: x[:, 1, :4],
        lambda x: xp.broadcast_to(x[2].T, (9, 8, 4)),
    ],
)
def test_any_layout(view):
    x, gradient = (view(xp.asarray(sample((9, 4, 8), seed=seed))) for seed in (0, 1))

    def run(x, gradient):
        spikes, last, saved, _ = kernels.integrate_and_fire(x, tau=3, checkpoints=True)
        return spikes, last, kernels.integrate_and_fire_backward(gradient, saved, x, tau=3)[0]

    assert_close(run(x, gradient), run(x.copy(), gradient.copy()), rtol=0, atol=0)


def test_one_launch_each_way_and_little_saved():
    x, gradient = nn.randn(32, 4096, requires_grad=True), nn.randn(32, 4096)
    node = snn.LIFNode(step_mode="m")
    grilly.synchronize()
    before = grilly.memory_allocated()
    with counting() as counts:
        spikes = node(x)
        held = grilly.memory_allocated() - before
        spikes.backward(gradient)
        grilly.synchronize()
    assert counts["dispatches"] == 2
    assert held <= x.nbytes * (1 + 4 / 32)


def test_many_steps_of_few_neurons_leave_the_host(relaxed):
    with counting() as counts:
        spikes = snn.IFNode(step_mode="m")(np.full((64, 2), 0.5))
    assert counts["dispatches"] == 1
    assert spikes.sum(0).tolist() == [32, 32]


def test_a_potential_exactly_at_the_threshold_fires(mode):
    for tau in (3.0, 41.0):
        assert snn.LIFNode(tau, True)(nn.tensor([tau, tau * 0.999])).tolist() == [1, 0]


def test_infinities_fire_and_nan_stays(mode):
    node = snn.LIFNode(decay_input=True)
    assert node(nn.tensor([np.inf, np.nan])).tolist() == [1, 0]
    np.testing.assert_array_equal(node.v.numpy(), [0, np.nan])


@pytest.mark.parametrize("kind", SLOPES)
def test_surrogates(mode, kind):
    data = np.float32([-9, -1, -1e-3, 0, 0.2, 5])
    x = nn.tensor(data, requires_grad=True)
    spikes = kind(3.0)(x)
    spikes.sum().backward()
    assert spikes.tolist() == [0, 0, 0, 1, 1, 1]
    assert_close(x.grad, SLOPES[kind](data, np.float32(3)))
    assert kind().alpha == (4 if kind is snn.Sigmoid else 2)


def test_second_derivatives_are_those_of_the_composed_neuron():
    def curvature(surrogate):
        node = snn.ParametricLIFNode(surrogate_function=surrogate, step_mode="m")
        x = nn.tensor(sample((3, 4)), requires_grad=True)
        loss = node(x).sum() + node(x).sum()
        (slope,) = nn.autograd.grad(loss, x, create_graph=True)
        return slope, *nn.autograd.grad(slope.square().sum(), [x, node.w])

    with running_in("cpu"):
        ours = curvature(snn.ATan())
        assert_close(ours, curvature(OwnSurrogate()))
        assert ours[1].abs().max() > 0.1


def test_state_is_made_on_first_input_and_cleared():
    node = snn.LIFNode(v_reset=0.25)
    net = nn.Sequential(nn.Linear(2, 3), node)
    assert node.v == 0.25
    net(np.ones((1, 2)))
    assert node.v.shape == (1, 3) and node.v.requires_grad
    assert_close(copy.deepcopy(net)[1].v, node.v)
    assert list(net.state_dict()) == ["0.weight", "0.bias"]
    with pytest.raises(ValueError, match="reset_net"):
        net(np.ones((4, 2)))
    node.detach()
    assert not node.v.requires_grad
    snn.reset_net(net)
    assert node.v == 0.25


def test_empty_batches_and_plain_data():
    x = nn.zeros(9, 0, 3, requires_grad=True)
    snn.ParametricLIFNode(step_mode="m")(x).sum().backward()
    assert x.grad.shape == (9, 0, 3)
    for data in (np.array([True, False]), np.array([1.0, 0.0]), [1, 0]):
        assert_close(snn.IFNode()(data), np.float32([1, 0]))


@pytest.mark.parametrize("reset_first", [True, False])
def test_a_jitted_step_trains_as_an_eager_one(reset_first):
    def train(wrap):
        nn.manual_seed(0)
        net = nn.Sequential(nn.Linear(4, 8), snn.ParametricLIFNode(step_mode="m"), nn.Linear(8, 1))
        optimizer, runs = nn.optim.SGD(net.parameters(), lr=0.1), Runs()

        @wrap
        def step(x):
            runs.note()
            if reset_first:
                snn.reset_net(net)
            optimizer.zero_grad()
            net(x).square().mean().backward()
            optimizer.step()
            if not reset_first:
                snn.reset_net(net)

        for seed in range(4):
            step(nn.tensor(3 * sample((4, 5, 4), seed=seed)))
        return list(net.parameters()), len(runs)

    (jitted, runs), (eager, _) = train(grilly.jit), train(lambda step: step)
    assert_close(jitted, eager)
    assert runs == 1


@pytest.mark.parametrize("build", [snn.IFNode, snn.SynapseFilter, snn.STPSynapse])
def test_state_that_outlives_a_jitted_call_is_not_lost(build):
    module, twin = build(), build()
    step = grilly.jit(lambda x: module(x))
    for sequence in range(3):
        for x in nn.tensor(abs(sample((3, 4), seed=sequence))):
            assert_close(step(x), twin(x))
        module.reset()
        twin.reset()


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: snn.LIFNode(0.5), ValueError, "tau"),
        (lambda: snn.ParametricLIFNode(1.0), ValueError, "init_tau"),
        (lambda: snn.IFNode(np.nan), ValueError, "v_threshold"),
        (lambda: snn.IFNode(step_mode="multi"), ValueError, "step_mode"),
        (lambda: snn.IFNode(surrogate_function=snn.ATan), TypeError, "instance"),
        (lambda: snn.IFNode(step_mode="m")(nn.zeros(0, 3)), ValueError, "one step"),
        (lambda: snn.IFNode()(np.ones(2, "complex64")), TypeError, "real"),
        (lambda: snn.ATan(0), ValueError, "alpha"),
        (lambda: kernels.integrate_and_fire(xp.ones((2, 3)), xp.ones(2)), ValueError, "initial"),
        (lambda: kernels.integrate_and_fire(xp.ones(2), decay_input=True), ValueError, "tau"),
        (
            lambda: kernels.integrate_and_fire_backward(xp.ones(20), xp.ones(1), xp.ones(20)),
            ValueError,
            "checkpoints",
        ),
    ],
)
def test_bad_input_is_named(call, error, words):
    with pytest.raises(error, match=words):
        call()
