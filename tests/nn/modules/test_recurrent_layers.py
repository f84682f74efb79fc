import numpy as np
import pytest

import grilly
import grilly_nn as nn
from grilly_nn.functional import _recurrence
from grilly_nn.functional._gates import cut, widened
from nn_support import TORCH, assert_close, check_module, tensor_of, twins
from support import counting, sample

X = sample((5, 2, 3))


@pytest.mark.parametrize("name", ["RNN", "GRU", "LSTM"])
def test_one_layer(mode, name):
    ours, theirs = check_module(lambda nn: getattr(nn, name)(3, 4), X)
    assert repr(ours) == repr(theirs)


@pytest.mark.filterwarnings("ignore:LSTM with projections")
@pytest.mark.parametrize(
    ("name", "settings", "state"),
    [
        ("RNN", {"nonlinearity": "relu"}, sample((4, 5, 4))),
        ("GRU", {"bias": False}, sample((4, 5, 4))),
        ("LSTM", {"proj_size": 2}, (sample((4, 5, 2)), sample((4, 5, 4), seed=1))),
    ],
    ids=["RNN", "GRU", "LSTM"],
)
def test_stacked_in_both_directions_from_a_state(fused, name, settings, state):
    options = {"batch_first": True, "bidirectional": True, **settings}
    ours, theirs = check_module(lambda nn: getattr(nn, name)(3, 4, 2, **options), X, state)
    assert repr(ours) == repr(theirs)


def test_unbatched_single_step_and_empty_batch(fused):
    state = sample((1, 4)), sample((1, 4), seed=1)
    check_module(lambda nn: nn.LSTM(3, 4, batch_first=True), X[:, 0], state, steps=1)
    check_module(lambda nn: nn.LSTM(3, 4), X[:1], steps=1)
    check_module(lambda nn: nn.GRU(3, 4), X[:, :0], steps=0)


@pytest.mark.parametrize(
    ("build", "inputs"),
    [
        (lambda nn: nn.RNNCell(3, 4, False, "relu"), (X[0],)),
        (lambda nn: nn.GRUCell(3, 4), (X[0, 0], sample(4))),
        (lambda nn: nn.LSTMCell(3, 4), (X[0], (sample((2, 4)), sample((2, 4), seed=1)))),
    ],
    ids=["RNN", "GRU", "LSTM"],
)
def test_cells(fused, build, inputs):
    ours, theirs = check_module(build, *inputs)
    assert repr(ours) == repr(theirs)


def test_dropout_acts_between_layers_in_training(fused):
    check_module(lambda nn: nn.GRU(3, 4, 2, dropout=1.0), X, steps=0)
    check_module(lambda nn: nn.GRU(3, 4, 2, dropout=0.5).eval(), X, steps=0)


@pytest.mark.parametrize("name", ["GRU", "LSTM"])
def test_second_derivatives(fused, name):
    def slope(module, x):
        library = nn if isinstance(x, nn.Tensor) else TORCH
        return library.autograd.grad((module(x)[0] ** 2).sum(), x, create_graph=True)

    check_module(
        lambda nn: getattr(nn, name)(3, 4).double(), X[:3].astype(float), call=slope, steps=0
    )


def test_outputs_may_be_written_to(fused):
    check_module(lambda nn: nn.GRU(3, 4), X, call=lambda gru, x: gru(x)[0].relu_(), steps=0)


@pytest.mark.parametrize("name", ["GRU", "LSTM"])
def test_autocast_stays_near_float32(fused, name):
    ours, theirs = twins(lambda nn: getattr(nn, name)(3, 4))
    with nn.autocast():
        output = ours(X)[0]
    expected = theirs(tensor_of(TORCH, X))[0]
    output.sum().backward()
    expected.sum().backward()
    assert_close(output, expected.half())
    assert_close(ours.weight_hh_l0.grad, theirs.weight_hh_l0.grad, rtol=4e-3)


@pytest.mark.parametrize(("name", "most"), [("RNN", 4), ("GRU", 6), ("LSTM", 6)])
def test_a_step_takes_few_launches_and_no_download(fused, name, most):
    module, launches = getattr(nn, name)(3, 4), []
    for length in (8, 28):
        x = nn.randn(length, 2, 3)
        module.zero_grad()
        grilly.synchronize()
        with counting() as counts:
            module(x)[0].sum().backward()
        assert counts["downloads"] == 0
        launches.append(counts["dispatches"])
    assert (launches[1] - launches[0]) // 20 <= most


@pytest.mark.parametrize("name", ["RNN", "GRU", "LSTM"])
def test_a_known_step_runs_no_python(fused, monkeypatch, name):
    module, x = getattr(nn, name)(3, 4), nn.randn(40, 4, 3)
    gradients, calls = [], []
    monkeypatch.setattr(_recurrence, "widened", lambda *given: calls.append(1) or widened(*given))
    monkeypatch.setattr(_recurrence, "cut", lambda *given: calls.append(1) or cut(*given))
    for _ in range(3):
        module.zero_grad()
        calls.clear()
        module(x)[0].square().sum().backward()
        gradients.append(module.weight_hh_l0.grad.tolist())
    # Backward cuts the gates of all steps at once.
    assert len(calls) == 2
    assert gradients[0] == gradients[2]


def test_a_jitted_step_matches_the_eager_one(fused):
    module = nn.LSTM(3, 4)

    def gradient(x):
        return nn.autograd.grad(module(x)[0].sum(), module.weight_hh_l0)[0]

    jitted = grilly.jit(gradient)
    for seed in range(3):
        x = nn.tensor(sample(X.shape, seed=seed))
        assert_close(jitted(x), gradient(x))


def test_initial_values_fill_pytorchs_range(fused):
    nn.manual_seed(0)
    for parameter in nn.LSTM(3, 100).parameters():
        assert 0.09 < np.abs(parameter.numpy(force=True)).max() < 0.10001


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: nn.GRU(2, 4)(X), RuntimeError, "input_size 2"),
        (lambda: nn.GRU(3, 4)(X[None]), ValueError, "2D or 3D"),
        (lambda: nn.GRU(3, 4)(X[:0]), RuntimeError, "empty"),
        (lambda: nn.GRU(3, 4)(X, nn.ones(1, 1, 4)), RuntimeError, "state of shape"),
        (lambda: nn.GRU(3, 4)(nn.tensor(X).half()), RuntimeError, "float16"),
        (lambda: nn.LSTM(3, 4)(X, nn.ones(2, 1, 2, 4)), TypeError, "pair"),
        (lambda: nn.LSTM(3, 4, proj_size=4), ValueError, "proj_size"),
        (lambda: nn.RNN(3, 4, nonlinearity="elu"), ValueError, "nonlinearity"),
    ],
)
def test_bad_arguments(fused, call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_a_long_sequence(fused):
    check_module(lambda nn: nn.LSTM(3, 4), sample((600, 2, 3)), steps=0)
