import numpy as np
import pytest
from research_formulas import softmax

import grilly
import grilly_nn as nn
from nn_support import assert_close, to_numpy
from support import Runs, counting, running_in, sample

F = nn.functional
LOGITS = sample((3, 4))


def seeded(function, *args, **options):
    nn.manual_seed(5)
    return function(*args, **options)


@pytest.mark.parametrize("dim", [0, -1])
def test_formula(fused, dim):
    u = 1 - to_numpy(seeded(nn.rand, 3, 4)).astype("float64")
    scores = np.moveaxis(LOGITS - np.log(-np.log(u)), dim, -1)
    expected = np.moveaxis(softmax(scores / 0.7), -1, dim).astype("float32")
    assert_close(seeded(F.gumbel_softmax, LOGITS, 0.7, dim=dim), expected)
    hard = (expected == expected.max(dim, keepdims=True)).astype("float32")
    assert_close(seeded(F.gumbel_softmax, LOGITS, 0.7, True, dim=dim), hard, rtol=0)
    if dim == -1:
        assert_close(seeded(nn.GumbelSoftmaxRouter(0.7), LOGITS), expected)


def test_argmax_frequencies_match_softmax(fused):
    logits, draws = np.array([0.0, 1.5, -np.inf, -1.0], "float32"), 20_000
    chosen = seeded(nn.GumbelSoftmaxRouter(3.0, hard=True), nn.tensor(logits).expand(draws, 4))
    shares = softmax(logits)
    deviations = np.sqrt(shares * (1 - shares) / draws)
    assert (abs(to_numpy(chosen).mean(0, dtype="float64") - shares) <= 4 * deviations).all()


def test_soft_gradient_matches_finite_differences():
    with running_in("cpu"):
        inputs = [nn.tensor(x, dtype=nn.float64, requires_grad=True) for x in (LOGITS, 0.7)]
        assert nn.autograd.gradcheck(lambda *given: seeded(F.gumbel_softmax, *given), inputs)


def test_hard_sample_has_the_soft_gradient(fused):
    logits, weights = nn.tensor(LOGITS, requires_grad=True), nn.tensor(sample((3, 4), seed=1))
    with counting() as counts:
        soft, hard = (seeded(F.gumbel_softmax_router, logits, 0.7, it) for it in (False, True))
        (gradient,) = nn.autograd.grad(hard, logits, weights)
    assert counts["host_ops"] == counts["downloads"] == 0
    p, g = to_numpy(soft), to_numpy(weights)
    assert_close(gradient, p * (g - (p * g).sum(-1, keepdims=True)) / 0.7)


def test_replays_draw_anew_and_follow_the_temperature_and_the_mode(fused):
    router, recorded = nn.GumbelSoftmaxRouter(nn.tensor(1.0)), Runs()
    route = grilly.jit(lambda logits: recorded.note() or router(logits))
    assert not nn.equal(route(LOGITS), route(LOGITS))
    router.load_state_dict({"temperature": nn.tensor(1e7)})
    assert_close(route(LOGITS), np.full((3, 4), 0.25, "float32"))
    assert len(recorded) == 1
    router.eval()
    assert_close(route(LOGITS), np.eye(4, dtype="float32")[LOGITS.argmax(-1)], rtol=0)
    assert router(np.zeros((1, 3))).tolist() == [[1, 0, 0]]


def test_16_bits_draw_the_noise_of_float32():
    with running_in("cpu"):
        logits = nn.tensor(LOGITS).half()
        expected = seeded(F.gumbel_softmax, logits.float())
        assert_close(seeded(F.gumbel_softmax, logits), expected.half(), rtol=0)
        with nn.autocast():
            assert_close(seeded(F.gumbel_softmax, logits), expected, rtol=0)
        with pytest.warns(UserWarning, match="eps is deprecated"):
            F.gumbel_softmax(logits, eps=1e-3)
