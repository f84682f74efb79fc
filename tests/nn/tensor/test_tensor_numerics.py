"""16-bit operations round once, NaN ranks highest, and bad parameters are reported."""

import math

import numpy as np
import pytest

import grilly
import grilly_nn as nn
import grilly_nn.functional as F
from grilly_nn.distributions import Bernoulli, Categorical, Normal, Uniform
from nn_support import check, constant
from support import sample


def half(values, **options):
    return nn.tensor(values, dtype=nn.float16, **options)


ROUNDED_ONCE = {
    "count": (lambda: half([45000.0]) / 90000, 0.5),
    "large number": (lambda: half([2**-7]) * 65536, 512),
    "small number": (lambda: 2**-26 * half([1024.0]), 2**-16),
    "in place": (lambda: half([2**-7]).mul_(65536), 512),
    "0-d float32": (lambda: half([2**-7]) * nn.tensor(65536.0), 512),
    "0-d int64": (lambda: half([32768.0]) / nn.tensor(131072), 0.25),
    "alpha": (lambda: half([-60000.0]).add(half([40000.0]), alpha=2), 20000),
    "addcmul": (lambda: nn.addcmul(half([0]), half([300]), half([300]), value=0.001), 90),
    "addcdiv": (lambda: nn.addcdiv(half([0]), half([512]), half([2**-8]), value=0.125), 16384),
    "lerp": (lambda: half([-60000.0]).lerp(half([60000.0]), 0.75), 30000),
    "addmm": (lambda: nn.addmm(half([[0]]), half([[300]]), half([[300]]), alpha=0.01), 900),
    "bias": (lambda: nn.addmm(half([-60000]), half([[300]]), half([[300]])), 30000),
    "baddbmm": (
        lambda: nn.baddbmm(half([[[1]]]), *[half([[[400]]])] * 2, beta=0, alpha=0.1),
        16000,
    ),
    "bilinear": (lambda: F.bilinear(half([2**-8]), half([512]), half([[[512]]])), 1024),
    "round": (lambda: half([1000.0]).round(decimals=2), 1000),
    "nanmean": (lambda: half([60000, 60000, math.nan]).nanmean(), 60000),
    "normalize": (lambda: F.normalize(half([[0.0]])), 0),
    "index_add": (lambda: half([2048]).index_add(0, nn.tensor([0, 0]), half([1, 1])), 2050),
}


@pytest.mark.parametrize("name", ROUNDED_ONCE)
def test_a_half_operation_rounds_once(mode, name):
    compute, expected = ROUNDED_ONCE[name]
    result = compute()
    assert (result.dtype, result.item()) == (nn.float16, expected)


@pytest.mark.parametrize(
    ("reduce", "expected"),
    [
        (nn.mean, 2**-17),
        (nn.amax, 2**-17),
        (lambda x: F.adaptive_avg_pool2d(x, 1), 2**-17),
        (lambda x: F.avg_pool2d(x, (256, 512)), 2**-17),
        (lambda x: (x / 131072).sum(), 2**-17),
        (lambda x: ((x * 512) ** -2 * 4096)[0, 0, 0, 0], -(2**-5)),
    ],
)
def test_a_half_gradient_rounds_once(mode, reduce, expected):
    x = nn.ones(1, 1, 256, 512, dtype=nn.float16, requires_grad=True)
    reduce(x).sum().backward()
    assert x.grad[0, 0, 0, 0].item() == expected


@pytest.mark.parametrize("bias", [(2,), (3, 2)])
def test_half_addmm_has_pytorchs_gradients(mode, bias):
    operands = (sample(shape, "float16") for shape in (bias, (3, 4), (4, 2)))
    check(lambda nn, *xs: nn.addmm(*xs), *operands)


def test_autocast_on_the_cpu_defaults_to_bfloat16():
    x = nn.full((1, 1), 1024.0, device="cpu")
    with nn.autocast("cpu"):
        assert (x @ x).item() == 2**20


def test_nan_is_the_largest_value(mode):
    def ranked(nn, x):
        ordered = x.sort(dim=1, descending=True, stable=True)
        return (
            ordered,
            x.sort(dim=0, stable=True),
            x[:1].topk(2),
            x[:1].kthvalue(5),
            x[:1].median(1),
        )

    nan = math.nan
    check(ranked, np.float32([[1, nan, math.inf, 0, 1], [nan, 2, nan, 2, -math.inf]]))


def test_integers_to_negative_powers(mode):
    bases, exponents = np.array([[2], [1], [-1], [-3]]), np.array([-2, -1, 0, 3])
    check(lambda nn, x, y: (x**y, 2**y, 2.0**y), bases, exponents)


def test_arguments_in_their_rarer_forms(mode):
    def program(nn, x, value, index):
        moments = nn.var_mean(x, False), nn.std_mean(x, 1, False, True)
        return (
            moments,
            nn.logsumexp(value, 0, True),
            x.index_fill(1, index, value),
            value.index_select(0, index[1:2]),
        )

    check(program, sample((2, 3)), sample(()), constant(np.array([2, 0, 2])))


def row(*values):
    return nn.tensor(values)


BAD_PARAMETERS = {
    "NaN weight": (RuntimeError, lambda: nn.multinomial(row(1, math.nan), 1)),
    "negative weight": (RuntimeError, lambda: nn.multinomial(row(2.0, -1.0), 3, True)),
    "no weight": (RuntimeError, lambda: nn.multinomial(row([1.0, 1.0], [0.0, 0.0]), 2)),
    "bernoulli": (RuntimeError, lambda: nn.bernoulli(row(0.5, 1.5))),
    "normal": (RuntimeError, lambda: nn.normal(0.0, row(1.0, -1.0))),
    "quantile": (RuntimeError, lambda: row(1.0, 2.0).quantile(row(-0.5, 0.5))),
    "BCE input": (RuntimeError, lambda: F.binary_cross_entropy(row(1.5, 0.5), row(1.0, 0.0))),
    "BCE target": (RuntimeError, lambda: F.binary_cross_entropy(row(0.5, 0.5), row(-1.0, 0.0))),
    "temperature": (ValueError, lambda: F.gumbel_softmax(row(1.0, 2.0), nn.tensor(-1.0))),
    "Normal": (ValueError, lambda: Normal(row(0.0, 0.0), row(1.0, -1.0)).sample()),
    "Uniform": (ValueError, lambda: Uniform(0.0, 1.0).log_prob(row(0.5, 2.0))),
    "Categorical": (ValueError, lambda: Categorical(logits=row(0.0, math.nan)).sample()),
    "category": (ValueError, lambda: Categorical(row(0.5, 0.5)).log_prob(row(0, -1))),
    "Bernoulli": (ValueError, lambda: Bernoulli(row(0.5, 1.5)).entropy()),
}


@pytest.mark.parametrize("name", BAD_PARAMETERS)
def test_a_bad_parameter_raises_by_the_read(mode, name):
    error, compute = BAD_PARAMETERS[name]
    with pytest.raises(error, match="must"):
        compute().tolist()


def test_a_check_holds_in_every_replay(fused):
    draw = grilly.jit(lambda weights: nn.multinomial(weights, 1))
    assert draw(row(0.0, 1.0)).item() == 1
    with pytest.raises(RuntimeError, match="finite"):
        draw(row(math.nan, 1.0)).item()
    assert draw(row(1.0, 0.0)).item() == 0


def test_a_distribution_follows_its_parameters_and_can_go_unchecked(mode):
    mean = nn.zeros(1)
    normal = Normal(mean, 1e-6)
    mean += 5
    assert normal.sample().item() == pytest.approx(5, abs=1e-3)
    assert Uniform(0.0, 1.0, validate_args=False).log_prob(row(2.0)).item() == -math.inf


def test_a_number_has_the_precision_of_the_tensor_in_fmod(relaxed):
    assert nn.tensor([1.0, 3.0], dtype=nn.float64).fmod(0.7).tolist() == [1 % 0.7, 3 % 0.7]


def test_a_factor_may_come_before_the_tensors(relaxed):
    x, y = nn.tensor([1.0, 2.0]), nn.tensor([4.0, 8.0])
    assert x.add_(-0.5, y).tolist() == [-1, -2]
    assert nn.sub(x, 2, y).tolist() == [-9, -18]
    assert x.addcmul_(0.25, y, y).tolist() == [3, 14]
    assert x.addcdiv_(3, y, y).tolist() == [6, 17]
