import doctest
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure

import grilly
import grilly_nn as nn
from grilly.array import fused as kernels
from grilly_nn import snn
from nn_support import assert_close, to_numpy
from support import running_in, sample


@pytest.fixture(params=["cpu", "fused"])
def device(request):
    with running_in(request.param):
        yield


def through_time(module, *sequences):
    """Single steps, or two sequences, so that state is carried either way."""
    if module.step_mode == "s":
        return nn.stack([module(*step) for step in zip(*sequences, strict=True)])
    return nn.cat([module(*(it[part] for it in sequences)) for part in (slice(3), slice(3, None))])


def filtered(x, tau):
    y, outputs = 0, []
    for step in x:
        y = np.exp(-1 / max(tau, 0.1)) * y + step
        outputs.append(y)
    return np.float32(outputs)


@pytest.mark.parametrize("step_mode", "sm")
@pytest.mark.parametrize("learnable", [False, True])
def test_filters(device, step_mode, learnable):
    x, options = sample((7, 2, 3)), {"learnable": learnable, "step_mode": step_mode}
    for tau in (3.0, 0.01):
        actual = through_time(snn.SynapseFilter(tau, **options), x)
        assert_close(actual, filtered(x, tau), rtol=1e-6)
    dual = snn.DualTimescaleSynapse(**options)
    assert_close(through_time(dual, x), 0.7 * filtered(x, 2) + 0.3 * filtered(x, 20))
    assert len(list(dual.parameters())) == 4 * learnable


@pytest.mark.parametrize("step_mode", "sm")
@pytest.mark.parametrize("given", [False, True])
def test_short_term_plasticity(device, step_mode, given):
    x, spikes = np.maximum(sample((9, 2, 3)), 0), sample((9, 2, 3), "bool", 1)
    u, r, expected = 0.3, 1, []
    for step, s in zip(x, spikes if given else x != 0, strict=True):
        u = u + (0.3 - u) / 4 + 0.3 * (1 - u) * s
        expected.append(step * u * r)
        r = r + (1 - r) / 6 - u * r * s
    synapse = snn.STPSynapse(0.3, 4, 6, step_mode)
    assert_close(through_time(synapse, *((x, spikes) if given else (x,))), np.float32(expected))
    assert_close([synapse.u, synapse.r], [np.float32(u), np.float32(r)])


def test_short_term_plasticity_stays_within_zero_and_one():
    synapse = snn.STPSynapse(0.95, 1, 1.5)
    for counts in np.random.default_rng(0).integers(0, 4, (20, 6)):
        synapse(counts, counts)
        assert all(0 <= it.min() <= it.max() <= 1 for it in (synapse.u, synapse.r))


SMOOTH = {
    "filter": (lambda: snn.SynapseFilter(learnable=True, step_mode="m"), (3, 2)),
    "dual": (lambda: snn.DualTimescaleSynapse(learnable=True), (2,)),
    "stp": (lambda: snn.STPSynapse(step_mode="m"), (3, 2)),
    "temporal": (lambda: snn.TemporalWiseAttention(3, 1), (3, 2, 2)),
    "place": (lambda: snn.PlaceCell(3), (2, 2)),
    "time": (lambda: snn.TimeCell(3, 4.0), (2,)),
}


@pytest.mark.parametrize("name", SMOOTH)
def test_gradients_match_finite_differences(name):
    build, shape = SMOOTH[name]
    with running_in("cpu"):
        nn.manual_seed(0)
        module = build().double()

        def twice(x, *parameters):
            snn.reset_net(module)
            inputs = (x, x.sigmoid()) if name == "stp" else (x,)
            return module(*inputs) + module(*inputs)

        x = nn.tensor(sample(shape, "float64"), requires_grad=True)
        assert nn.autograd.gradcheck(twice, (x, *module.parameters()))


def test_containers(device):
    x, linear = sample((3, 2, 4)), nn.Linear(4, 5)
    expected = np.maximum(x @ to_numpy(linear.weight).T + to_numpy(linear.bias), 0)
    folded = snn.SeqToANNContainer(linear, nn.ReLU())
    assert_close(folded(x), expected)
    assert_close(folded[1:](x), np.maximum(x, 0))
    assert list(folded.state_dict()) == ["0.weight", "0.bias"]
    assert_close(snn.MultiStepContainer(snn.SynapseFilter())(x), filtered(x, 2))


def lif(x, threshold):
    v, spikes = 0, []
    for step in x:
        h = v + (step - v) / 2
        spikes.append(h >= threshold)
        v = h * ~spikes[-1]
    return np.float64(spikes)


def projected(projection, x, threshold=1.0):
    w, b, gain, shift = (np.float64(to_numpy(it)) for it in projection.parameters())
    y = x @ w.T + b
    unit = (y - y.mean((0, 1, 2))) / np.sqrt(y.var((0, 1, 2)) + 1e-5)
    return lif(unit * gain + shift, threshold)


def lively(layer):
    """Shifted norms, so that spikes are neither rare nor constant."""
    for module in layer.modules():
        if isinstance(module, nn.BatchNorm1d):
            nn.init.constant_(module.bias, 1.0)
    return layer


def assert_spikes_and_learns(layer, x, expected):
    assert 0.05 < expected.mean() < 0.95
    x = nn.tensor(x, requires_grad=True)
    spikes = layer(x)
    assert_close(spikes, np.float32(expected), rtol=0, atol=0)
    spikes.backward(nn.tensor(sample(x.shape, seed=1)))
    weights = [it for name, it in layer.named_parameters() if name.endswith("weight")]
    assert all(it.grad.abs().max() > 0 for it in (x, *weights))


@pytest.mark.parametrize("tokens", [5, 12])
def test_spiking_self_attention(device, tokens):
    nn.manual_seed(0)
    layer, x = lively(snn.SpikingSelfAttention(16, 2, 0.8)), sample((3, 2, tokens, 16))
    q, k, v = (
        projected(it, x, 0.8).reshape(3, 2, tokens, 2, 8)
        for it in (layer.q_proj, layer.k_proj, layer.v_proj)
    )
    mixed = 0.125 * np.einsum("tbihd,tbjhd,tbjhe->tbihe", q, k, v).reshape(x.shape)
    assert_spikes_and_learns(layer, x, projected(layer.out_proj, lif(mixed, 0.5), 0.8))


@pytest.mark.parametrize(("kind", "axis"), [("token", 4), ("channel", 2)])
def test_qk_attention(device, kind, axis):
    nn.manual_seed(0)
    layer, x = lively(snn.QKAttention(16, 4, kind)), sample((3, 2, 5, 16))
    q, k = (projected(it, x).reshape(3, 2, 5, 4, 4) for it in (layer.q_proj, layer.k_proj))
    masked = lif(q.sum(axis, keepdims=True), 0.5) * k
    assert_spikes_and_learns(layer, x, projected(layer.out_proj, masked.reshape(x.shape)))


@pytest.mark.parametrize("shape", [(9, 2, 3, 4), (3, 5)])
def test_temporal_wise_attention(device, shape):
    layer, x = snn.TemporalWiseAttention(shape[0]), sample(shape)
    first, second = map(to_numpy, layer.parameters())
    assert first.shape == (max(1, shape[0] // 4), shape[0])
    flat = x.reshape(*shape[:2], -1)
    total = sum(second @ np.maximum(first @ it, 0) for it in (flat.mean(2), flat.max(2)))
    assert_close(layer(x), (flat / (1 + np.exp(-total))[..., None]).reshape(shape))


def test_rate_encoder(device):
    nn.manual_seed(0)
    encode = grilly.jit(snn.RateEncoder(4000))
    first, second = (encode(nn.tensor([-1, 0, 0.2, 0.7, 1, 3])) for _ in range(2))
    assert first.shape == (4000, 6) and not nn.equal(first, second)
    assert_close(first.mean(0), np.float32([0, 0, 0.2, 0.7, 1, 1]), atol=0.025)
    assert first.mean(0)[[0, 1, 4, 5]].tolist() == [0, 0, 1, 1]


def test_latency_encoder(device):
    x = np.float32([[-1, 0, 0.3], [0.55, 1, 2]])
    expected = np.arange(6)[:, None, None] == np.round(5 * (1 - x.clip(0, 1)))
    assert_close(snn.LatencyEncoder(6)(x), np.float32(expected))


@pytest.mark.parametrize("wrap", [grilly.jit, lambda function: function])
def test_monitor_joins_calls_along_time(wrap):
    net = nn.Sequential(snn.IFNode(step_mode="m"), snn.MultiStepContainer(snn.IFNode(2.0)))

    @wrap
    def run(x):
        snn.reset_net(net)
        return net(x)

    inputs = nn.tensor(abs(sample((3, 4, 5))))
    with snn.SpikeMonitor(net) as monitor:
        outputs = nn.cat([run(x) for x in inputs])
    run(inputs[0])
    assert monitor.names == ["0", "1.module"]
    assert_close(monitor["1.module"], outputs.bool())
    assert monitor.firing_rates()["1.module"] == outputs.sum().item() / 60 > 0
    monitor.clear()
    assert monitor.firing_rates() == {}


def test_raster_plot_has_a_tick_for_each_spike():
    spikes = sample((6, 2, 3), "bool")
    axes = snn.raster_plot(nn.tensor(spikes), Figure().subplots(), color="black")
    assert np.array_equal(axes.collections[0].get_offsets(), np.argwhere(spikes.reshape(6, 6)))


def test_place_and_time_cells(device):
    nn.manual_seed(0)
    place, x = snn.PlaceCell(500, 3, 0.7, 10, 0.5), sample((2, 4, 3))
    centers = to_numpy(place.centers)
    squared = ((x[..., None, :] - centers) ** 2).sum(-1)
    assert_close(place(x), 0.5 + 9.5 * np.exp(-squared / (2 * 0.7**2)))
    assert abs(centers.mean()) < 0.1 and abs(centers.std() - 1) < 0.1
    time = snn.TimeCell(500, 2.0)
    preferred = to_numpy(time.preferred_times)
    assert_close(time(x), 0.1 + 14.9 * np.exp(-((x[..., None] - preferred) ** 2) / 8))
    assert 0 <= preferred.min() < 0.2 and 9.8 < preferred.max() <= 10


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: snn.STPSynapse(U=1.5), ValueError, "U must"),
        (lambda: snn.STPSynapse()(nn.ones(3), nn.ones(2)), ValueError, r"shape \(3,\)"),
        (lambda: snn.SynapseFilter(-1), ValueError, "tau"),
        (lambda: snn.SeqToANNContainer(snn.IFNode()), TypeError, "has state"),
        (lambda: snn.SeqToANNContainer(nn.ReLU())(nn.ones(3)), ValueError, "time, batch"),
        (lambda: snn.MultiStepContainer(snn.IFNode(step_mode="m")), ValueError, "already"),
        (lambda: snn.SpikingSelfAttention(10, 4), ValueError, "divide"),
        (lambda: snn.QKAttention(8, 2, "both"), ValueError, "qka_type"),
        (lambda: snn.QKAttention(8, 2)(nn.ones(2, 3, 8)), ValueError, "token"),
        (lambda: snn.TemporalWiseAttention(4)(nn.ones(3, 2)), ValueError, "4, batch"),
        (lambda: snn.RateEncoder(0), ValueError, "T must"),
        (lambda: snn.PlaceCell(4)(nn.ones(3, 1)), ValueError, r"\.\.\., 2"),
        (lambda: snn.SpikeMonitor(nn.ReLU()), ValueError, "no neurons"),
        (lambda: snn.SpikeMonitor(snn.IFNode())[""], RuntimeError, "not run"),
    ],
)
def test_bad_input_is_named(call, error, words):
    with pytest.raises(error, match=words):
        call()


@pytest.mark.parametrize("documented", [snn.IFNode, kernels.integrate_and_fire])
def test_docstring_examples(documented):
    names = {"xp": grilly.array, documented.__name__: documented}
    example = doctest.DocTestParser().get_doctest(documented.__doc__, names, "", None, None)
    assert doctest.DocTestRunner().run(example) == (0, 1)


def test_the_manual_runs():
    page = (Path(__file__).parents[3] / "docs" / "snn.md").read_text(encoding="utf-8")
    names = {}
    with running_in("cpu"):
        for block in page.split("```python\n")[1:]:
            exec(block.partition("```")[0], names)
    assert names["logits"].shape == (8, 10)
