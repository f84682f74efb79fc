"""The less usual optimizers and schedules, and averages of weights, against PyTorch."""

import numpy as np
import pytest
import torch
from test_optimizers import give_gradients, leaves, trained

import grilly
import grilly_nn as nn
from nn_support import assert_close, assert_same_state, tensor_of, twins
from support import running_in, sample

CASES = [
    ("Adamax", {"weight_decay": 0.1}),
    ("NAdam", {"weight_decay": 0.1, "maximize": True}),
    ("NAdam", {"weight_decay": 0.1, "decoupled_weight_decay": True, "betas": (0.0, 0.5)}),
    ("RAdam", {"lr": 0.1, "weight_decay": 0.1, "decoupled_weight_decay": True}),
    ("ASGD", {"lambd": 0.1, "t0": 5, "weight_decay": 0.1}),
    ("Rprop", {"step_sizes": (0.005, 0.03)}),
    ("Adafactor", {"weight_decay": 0.1}),
    ("Adafactor", {"lr": 0.5, "eps": (0.1, 2.0), "d": 1.1}),
]


@pytest.fixture(autouse=True)
def on_cpu():
    with running_in("cpu"):
        yield


@pytest.mark.parametrize(("name", "options"), CASES)
def test_steps_and_state_match_pytorch(name, options):
    shapes = [(5, 3), (), (2, 3, 4), (7,)]
    (ours, mine), (theirs, its) = (trained(it, name, options, shapes=shapes) for it in (nn, torch))
    assert_close(ours, theirs)
    state = its.state_dict()
    assert mine.state_dict()["param_groups"] == state["param_groups"]
    for number, found in mine.state_dict()["state"].items():
        assert found.keys() == state["state"][number].keys()
        assert_close(list(found.values()), [state["state"][number][key] for key in found])
    mine.load_state_dict(state)


@pytest.mark.parametrize("options", [{}, {"nesterov": False, "adjust_lr_fn": "match_rms_adamw"}])
def test_muon_matches_pytorch(options):
    shapes = [(8, 3), (4, 9)]
    start = leaves(nn, shapes)
    ours, theirs = (
        trained(it, "Muon", options | {"lr": 0.02}, 5, shapes=shapes)[0] for it in (nn, torch)
    )
    for first, mine, its in zip(start, ours, theirs, strict=True):
        # Both iterate in bfloat16, and round at different places.
        moved, expected = (x.detach().numpy() - first.detach().numpy() for x in (mine, its))
        assert np.linalg.norm(moved - expected) < 0.05 * np.linalg.norm(expected)


def test_a_recorded_step_follows_its_count_and_its_rate(fused):
    def run(library, record):
        (x,) = leaves(library, [(5,)])
        optimizer = library.optim.RAdam([x], 0.1)
        give_gradients(library, [x], 1)
        step = record(optimizer.step)
        for count in range(8):
            optimizer.param_groups[0]["lr"] = 0.1 / (count + 1)
            step()
        return x

    assert_close(run(nn, grilly.jit), run(torch, lambda step: step))


@pytest.mark.parametrize(
    "options",
    [
        {"lr": 0.3, "max_iter": 4, "history_size": 2},
        {"line_search_fn": "strong_wolfe", "max_iter": 6},
        {"line_search_fn": "strong_wolfe", "lr": 0.01, "max_iter": 3, "max_eval": 20},
        {"line_search_fn": "strong_wolfe", "lr": 30, "max_iter": 3, "max_eval": 20},
    ],
)
def test_lbfgs_tries_the_points_that_pytorch_does(options):
    def losses(library):
        x, y = leaves(library, [(3,), (3,)], "float64")
        optimizer, seen = library.optim.LBFGS([x, y], **options), []

        def closure():
            optimizer.zero_grad()
            loss = ((1 - x) ** 2 + 3 * (y - x * x) ** 2).sum()
            loss.backward()
            seen.append(loss.item())
            return loss

        for _ in range(3):
            seen.append(optimizer.step(closure).item())
            optimizer.load_state_dict(optimizer.state_dict())
        return seen

    assert losses(nn) == pytest.approx(losses(torch), rel=1e-6, abs=1e-9)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("make", "epochs"),
    [
        (lambda it, o: it.lr_scheduler.CyclicLR(o, 0.01, 0.1, 2, 3, "triangular2"), [None] * 12),
        (lambda it, o: it.lr_scheduler.CyclicLR(o, 0.01, 0.1, 2, 2, "exp_range", 0.9), [None] * 9),
        (lambda it, o: it.lr_scheduler.MultiplicativeLR(o, lambda at: 1 / (at + 1)), [None] * 3),
        (lambda it, o: it.swa_utils.SWALR(o, 0.01, 4), [None] * 6),
        (lambda it, o: it.swa_utils.SWALR(o, 0.01, 0, "linear"), [None] * 2),
        (lambda it, o: it.lr_scheduler.StepLR(o, 2), [0, 5, 3, None]),
        (lambda it, o: it.lr_scheduler.CosineAnnealingLR(o, 6), [1, 5, 2]),
        (lambda it, o: it.lr_scheduler.LambdaLR(o, lambda at: 1 / (at + 1)), [4, 1.5]),
    ],
)
def test_schedules_match_pytorch(make, epochs):
    def settings(library):
        optimizer = library.optim.SGD([library.ones(1)], lr=0.1)
        scheduler, group = make(library.optim, optimizer), optimizer.param_groups[0]
        return [x for at in epochs for x in (scheduler.step(at) or group["lr"], group["momentum"])]

    assert settings(nn) == pytest.approx(settings(torch))


@pytest.mark.parametrize("decay", [None, 0.5])
def test_averaged_models_match_pytorch(decay):
    def averaged(library, model):
        utils = library.optim.swa_utils
        average = utils.AveragedModel(
            model, multi_avg_fn=decay and utils.get_ema_multi_avg_fn(decay)
        )
        for step in range(3):
            model[0].weight.data += step + 1
            average.update_parameters(model)
        utils.update_bn([(tensor_of(library, sample((4, 2), seed=it)),) for it in (1, 2)], average)
        return average

    models = twins(lambda nn: nn.Sequential(nn.Linear(2, 3), nn.BatchNorm1d(3)))
    assert_same_state(*map(averaged, (nn, torch), models))
