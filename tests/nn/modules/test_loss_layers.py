import numpy as np
import pytest

import grilly_nn as nn
import grilly_nn.functional as F
from nn_support import assert_close, check, check_module, constant
from support import counting, sample

X, Y = sample((4, 3)), sample((4, 3), seed=1)
P, Q = np.random.default_rng(0).uniform(0.05, 0.95, (2, 4, 3)).astype("float32")
LABELS = np.array([2, 0, 1, 2])
WEIGHTS = [0.5, 2.0, 1.0]

LOSSES = {
    "mse": (lambda nn, how: nn.MSELoss(reduction=how), X, Y),
    "l1": (lambda nn, how: nn.L1Loss(reduction=how), X, Y),
    "smooth_l1": (lambda nn, how: nn.SmoothL1Loss(reduction=how, beta=0.7), X, Y),
    "smooth_l1 at 0": (lambda nn, how: nn.SmoothL1Loss(reduction=how, beta=0.0), X, Y),
    "huber": (lambda nn, how: nn.HuberLoss(how, 0.7), X, Y),
    "nll": (lambda nn, how: nn.NLLLoss(nn.tensor(WEIGHTS), None, 0, None, how), X, LABELS),
    "nll of images": (
        lambda nn, how: nn.NLLLoss(reduction=how),
        sample((1, 3, 2, 2)),
        np.array([[[2, -100], [0, 1]]]),
    ),
    "nll unbatched": (lambda nn, how: nn.NLLLoss(reduction=how), X[0], np.array(1)),
    "cross_entropy": (
        lambda nn, how: nn.CrossEntropyLoss(nn.tensor(WEIGHTS), None, 0, None, how, 0.1),
        X,
        LABELS,
    ),
    "bce": (lambda nn, how: nn.BCELoss(nn.tensor(WEIGHTS), reduction=how), P, Q),
    "bce of logits": (
        lambda nn, how: nn.BCEWithLogitsLoss(
            nn.tensor(WEIGHTS), reduction=how, pos_weight=nn.tensor(WEIGHTS[::-1])
        ),
        X,
        Q,
    ),
    "kl": (lambda nn, how: nn.KLDivLoss(reduction=how.replace("mean", "batchmean")), X, Q),
    "kl of logs": (lambda nn, how: nn.KLDivLoss(reduction=how, log_target=True), X, Y),
}


@pytest.mark.filterwarnings("ignore:reduction")
@pytest.mark.parametrize("reduction", ["none", "mean", "sum"])
@pytest.mark.parametrize("name", LOSSES)
def test_matches_pytorch(fused, name, reduction):
    build, *operands = LOSSES[name]
    check_module(lambda nn: build(nn, reduction), *operands)


@pytest.mark.parametrize("name", ["huber", "nll", "bce", "bce of logits"])
def test_trains_as_pytorch(mode, name):
    build, x, target = LOSSES[name]
    check_module(
        lambda nn: nn.Sequential(nn.Linear(3, 3), nn.Sigmoid(), build(nn, "mean")),
        x,
        constant(target),
        call=lambda model, x, target: model[2](model[:2](x), target),
    )


@pytest.mark.parametrize("name", ["mse_loss", "l1_loss", "huber_loss"])
def test_elementwise_weights(fused, name):
    check(lambda nn, x, y, w: getattr(nn.functional, name)(x, y, weight=w), X, Y, constant(P))


@pytest.mark.parametrize(
    ("name", "x", "target"),
    [
        ("binary_cross_entropy", [0, 0, 1, 1, 1e-30], [0, 1, 0, 1, 1]),
        ("binary_cross_entropy_with_logits", [-1e30, -200, 0, 200, 1e30], [0, 1, 1, 0, 0]),
        ("kl_div", [-1, -50], [0, 1]),
        ("huber_loss", [1e30, -1e30, 0], [0, 0, 0]),
    ],
)
def test_extreme_inputs(fused, name, x, target):
    def losses(nn, *xs):
        return getattr(nn.functional, name)(*xs, reduction="none")

    check(losses, np.float32(x), constant(np.float32(target)), atol=1e-7)


def test_confident_logits_keep_their_small_loss(fused):
    loss = F.binary_cross_entropy_with_logits(nn.tensor([-30.0, 30.0]), [0, 1])
    assert_close(loss, np.float32(np.exp(-30)), atol=0)


def test_ignored_targets_add_nothing_even_if_infinite(fused):
    def loss(nn, x, labels):
        return nn.functional.nll_loss(x, labels, ignore_index=0)

    x = np.float32([[-np.inf, -1], [-2, -3]])
    check(loss, x, np.array([0, 1]))
    check(loss, x, np.array([0, 0]))


def test_cosine_similarity(fused):
    check_module(lambda nn: nn.CosineSimilarity(), X, Y[:1])
    check(lambda nn, *xs: nn.functional.cosine_similarity(*xs, -1, 0.01), X * 0, Y)


def test_16_bit_operands_do_not_overflow_and_autocast_gives_float32(fused):
    x = nn.tensor([300.0] + [0.0] * 9, dtype=nn.float16)
    assert_close(F.mse_loss(x, nn.zeros_like(x)), np.float16(9000))
    with nn.autocast():
        assert_close(F.mse_loss(x, nn.zeros_like(x), reduction="sum"), np.float32(90000))
        assert F.nll_loss(x, nn.tensor(0)).dtype == nn.float32


def test_numpy_operands_and_no_download(fused):
    x = nn.tensor(X, requires_grad=True)
    with counting() as counts:
        loss = nn.MSELoss()(x, Y.astype("float64")) + nn.NLLLoss(np.array(WEIGHTS))(x, LABELS)
        loss.backward()
    assert loss.dtype == nn.float32
    assert counts["downloads"] == 0


@pytest.mark.parametrize("label", [-1, 3])
def test_a_target_that_is_no_class_is_an_error(mode, label):
    with pytest.raises(IndexError):
        F.nll_loss(X, [0, 1, 2, label]).item()


def test_warnings_and_errors(fused):
    with pytest.warns(UserWarning, match="deprecated"):
        assert nn.MSELoss(size_average=False).reduction == "sum"
    with pytest.warns(UserWarning, match="broadcasting"):
        F.mse_loss(X[:, :1], X[:, 0])
    with pytest.raises(RuntimeError, match="but the target"):
        F.l1_loss(X, X.T)
    with pytest.raises(ValueError, match="but the target"):
        F.binary_cross_entropy(P, P[:1])
    with pytest.raises(ValueError, match="targets of shape"):
        F.nll_loss(X, LABELS[:1])
    with pytest.raises(RuntimeError, match="weights of shape"):
        F.binary_cross_entropy(P[0], P[0], P)
    with pytest.raises(ValueError, match="reduction"):
        nn.L1Loss(reduction="batchmean")
