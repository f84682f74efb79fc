import numpy as np
import pytest
from scipy.special import expit

import grilly
import grilly.array as xp
import grilly_nn as nn
import grilly_nn.functional as F
from nn_support import TORCH, assert_close, check, check_module, to_numpy
from support import sample

# Every corner of the piecewise functions, and inputs at which a naive exponential overflows.
POINTS = np.float32([-200, -6, -3, -1, -0.5, -0.2, -1e-4, 0, 1e-4, 0.3, 0.5, 1, 2, 3, 6, 200])
IN_PLACE = [
    ("ReLU", ()),
    ("ReLU6", ()),
    ("LeakyReLU", (0.2,)),
    ("ELU", (0.7,)),
    ("SELU", ()),
    ("CELU", (0.7,)),
    ("SiLU", ()),
    ("Mish", ()),
    ("Hardtanh", (-0.5, 2.0)),
    ("Hardsigmoid", ()),
    ("Hardswish", ()),
    ("Threshold", (0.5, -2.0)),
]
OTHERS = [
    ("GELU", ()),
    ("GELU", ("tanh",)),
    ("Sigmoid", ()),
    ("LogSigmoid", ()),
    ("Tanh", ()),
    ("Tanhshrink", ()),
    ("Softplus", (2.0, 3.0)),
    ("Softsign", ()),
    ("Hardshrink", ()),
    ("Softshrink", (0.3,)),
    ("GLU", (0,)),
    ("Softmax", (0,)),
    ("Softmin", (-1,)),
    ("LogSoftmax", (0,)),
]


@pytest.mark.parametrize(("name", "settings"), IN_PLACE + OTHERS, ids=str)
def test_matches_pytorch(fused, name, settings):
    check_module(lambda nn: getattr(nn, name)(*settings), POINTS, atol=2e-6)


@pytest.mark.parametrize(("name", "settings"), IN_PLACE, ids=str)
def test_inplace_writes_and_keeps_the_gradient(fused, name, settings):
    def written(nn, x):
        copy = x.clone()
        assert getattr(nn, name)(*settings, inplace=True)(copy) is copy
        return copy

    check(written, POINTS, atol=2e-6)


def test_inplace_writes_to_an_array_and_refuses_a_leaf(mode):
    x = xp.asarray([-1.0, 2.0], dtype=xp.float32)
    F.relu(x, inplace=True)
    assert x.tolist() == [0, 2]
    with pytest.raises(RuntimeError, match="leaf"):
        F.elu_(nn.ones(2, requires_grad=True))


@pytest.mark.parametrize("name", ["celu", "hardswish", "softplus"])
def test_second_derivatives(fused, name):
    def slope(nn, x):
        return nn.autograd.grad(getattr(nn.functional, name)(x).sum(), x, create_graph=True)

    check(slope, np.float32([-200, -2, -0.3, 0.4, 2, 200]))


@pytest.mark.parametrize("name", ["selu", "hardswish", "relu6"])
@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_16_bit_inputs(fused, name, dtype):
    check(lambda nn, x: getattr(nn.functional, name)(x), sample(64, dtype))


@pytest.mark.parametrize(("slopes", "shape"), [(1, ()), (1, (2, 3, 4)), (3, (2, 3, 4))], ids=str)
def test_prelu(fused, slopes, shape):
    check_module(lambda nn: nn.PReLU(slopes, 0.1), sample(shape, seed=4))


@pytest.mark.parametrize(
    ("build", "formula"),
    [
        (nn.GCU, lambda x: x * np.cos(x)),
        (nn.SwiGLU, lambda x: x[:, :2] * x[:, 2:] * expit(x[:, 2:])),
        (lambda: nn.RoSwish(0.5, 2.0).double(), lambda x: (x + 0.5) * expit(2 * x) - 0.25),
        (lambda: nn.Residual(nn.Tanh()), lambda x: x + np.tanh(x)),
    ],
    ids=["GCU", "SwiGLU", "RoSwish", "Residual"],
)
def test_unusual_layers_follow_their_formulas(fused, build, formula):
    data, module = sample((2, 4), "float64"), build()
    x = nn.tensor(data, requires_grad=True)
    assert_close(module(x), formula(data))
    assert nn.autograd.gradcheck(lambda x, *_: module(x), (x, *module.parameters()))


def test_roswish_without_learning_has_buffers(fused):
    module = nn.RoSwish(learnable=False)
    assert list(module.parameters()) == []
    assert list(module.state_dict()) == list(nn.RoSwish().state_dict()) == ["alpha", "beta"]


def test_settings_show_and_can_change(fused):
    for name, settings in [("ReLU", (True,)), ("LeakyReLU", ()), ("GELU", ()), ("Softmax", (1,))]:
        assert repr(getattr(nn, name)(*settings)) == repr(getattr(TORCH, name)(*settings))
    module = nn.LeakyReLU()
    module.negative_slope = 0.5
    assert module([-2.0]).tolist() == [-1]


def test_softmax_without_dim_warns_and_guesses_as_pytorch(fused):
    with pytest.warns(UserWarning):
        check(lambda nn, x: nn.functional.softmax(x), sample((2, 3)))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: nn.SwiGLU()(nn.ones(2, 3)), RuntimeError, "even"),
        (lambda: F.glu(nn.ones(2), 1), IndexError, "out of range"),
        (lambda: F.gelu(nn.ones(2), "fast"), RuntimeError, "approximate"),
        (lambda: F.elu(nn.arange(2)), RuntimeError, "floating"),
        (lambda: F.hardtanh(nn.ones(2), 1, 0), ValueError, "greater"),
        (lambda: nn.PReLU(2)(nn.ones(2, 3)), RuntimeError, "3 channels"),
        (lambda: nn.Dropout(1.5), ValueError, "between 0 and 1"),
        (lambda: F.dropout1d(nn.ones(2)), RuntimeError, "2D or 3D"),
    ],
)
def test_bad_arguments(fused, call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_dropout_scales_the_survivors_and_their_gradients(mode):
    nn.manual_seed(0)
    x = nn.ones(100, 100, requires_grad=True)
    y = nn.Dropout(0.75)(x)
    y.sum().backward()
    values = to_numpy(y)
    assert set(np.unique(values)) == {0, 4}
    assert abs((values == 0).mean() - 0.75) < 0.02
    assert_close(x.grad, values)
    assert not np.array_equal(to_numpy(F.dropout(x, 0.75)), values)
    nn.manual_seed(0)
    assert_close(F.dropout(x, 0.75), values)


def test_dropout_limits_and_inplace(fused):
    x = nn.ones(64)
    assert nn.Dropout().eval()(x) is x
    assert F.dropout(x, 0) is x
    assert F.dropout(x, 1).tolist() == [0] * 64
    assert F.dropout(x.half()).dtype == nn.float16
    assert F.dropout(x, inplace=True) is x
    assert set(x.tolist()) == {0, 2}


@pytest.mark.parametrize(
    ("module", "shape", "drawn"),
    [
        (nn.Dropout1d, (8, 8, 3), 2),
        (nn.Dropout1d, (32, 3), 1),
        (nn.Dropout2d, (8, 8, 3, 2), 2),
        (nn.Dropout3d, (32, 2, 3, 2), 1),
    ],
)
def test_channels_are_dropped_whole(fused, module, shape, drawn):
    nn.manual_seed(0)
    channels = to_numpy(module()(nn.ones(shape))).reshape(*shape[:drawn], -1)
    assert (channels == channels[..., :1]).all()
    assert all((np.ptp(channels, axis=axis) == 2).any() for axis in range(drawn))


def test_dropout_keeps_one_byte_an_element(fused):
    x = nn.randn(1 << 18, requires_grad=True)
    grilly.synchronize()
    before = grilly.memory_allocated()
    total = F.dropout(x).sum()
    assert np.isfinite(total.item())
    assert grilly.memory_allocated() - before < 1.1 * x.numel()


def test_jitted_dropout_draws_anew_on_each_replay(fused):
    jitted, x = grilly.jit(F.dropout), nn.ones(256)
    assert len({tuple(jitted(x).tolist()) for _ in range(4)}) == 4
