import numpy as np
import pytest

import grilly_nn as nn
from nn_support import assert_close, check, constant, tensor_of
from support import running_in, sample

F = nn.functional
WEIGHT = constant(np.abs(sample(5, seed=4)))


def labels(shape):
    return np.asarray(np.random.default_rng(0).integers(0, 5, shape))


def loss(**options):
    return lambda nn, *xs: nn.functional.cross_entropy(*xs, **options)


@pytest.mark.parametrize(("shape", "rows"), [((5,), ()), ((7, 5), (7,)), ((2, 5, 3, 4), (2, 3, 4))])
@pytest.mark.parametrize("reduction", ["none", "sum", "mean"])
@pytest.mark.parametrize("device", ["cpu", "fused"])
def test_indices_and_probabilities(device, reduction, shape, rows):
    x, options = sample(shape), {"reduction": reduction, "label_smoothing": 0.1}
    with running_in(device):
        check(loss(reduction=reduction), x, labels(rows))
        check(loss(ignore_index=1, **options), x, labels(rows), WEIGHT)
        check(loss(**options), x, np.abs(sample(shape, seed=1)), WEIGHT)


def test_legacy_switches(fused):
    x, target = sample((7, 5)), labels(7)
    for legacy, reduction in [({"reduce": False}, "none"), ({"size_average": False}, "sum")]:
        with pytest.warns(UserWarning, match="deprecated"):
            result = loss(**legacy)(nn, x, target)
        assert_close(result, loss(reduction=reduction)(nn, x, target))


def test_float16_is_float32_under_autocast(fused):
    check(loss(), sample((7, 5), "float16"), labels(7))
    x = tensor_of(nn, sample((7, 5), "float16"))
    with nn.autocast():
        result = F.cross_entropy(x, labels(7))
    result.backward()
    assert (result.dtype, x.grad.dtype) == (nn.float32, nn.float16)


@pytest.mark.parametrize("reduction", ["none", "sum", "mean"])
def test_first_and_second_derivatives(reduction):
    def function(x):
        options = {"ignore_index": 1, "label_smoothing": 0.2, "reduction": reduction}
        return F.cross_entropy(x, np.array([0, 1, 4]), WEIGHT.data.astype("float64"), **options)

    with running_in("cpu"):
        x = tensor_of(nn, sample((3, 5), "float64"))
        assert nn.autograd.gradcheck(function, [x])
        assert nn.autograd.gradgradcheck(function, [x])
        plain, graphed = (
            nn.autograd.grad(function(x).sum(), x, create_graph=wanted) for wanted in (False, True)
        )
        assert_close(graphed, plain)


def test_bad_input(fused):
    x = sample((7, 5))
    with pytest.raises(IndexError, match="index 5 is out of bounds"):
        F.cross_entropy(x, np.full(7, 5)).item()
    with pytest.raises(ValueError, match=r"class indices need shape \(7,\)"):
        F.cross_entropy(x, labels((7, 1)))
    with pytest.raises(ValueError, match=r"probabilities need shape \(7, 5\)"):
        F.cross_entropy(x, sample(7))
    with pytest.raises(RuntimeError, match="as many weights"):
        F.cross_entropy(x, labels(7), sample(4))
    with pytest.raises(RuntimeError, match="ignore_index"):
        F.cross_entropy(x, x, ignore_index=0)
