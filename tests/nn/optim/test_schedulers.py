"""Learning-rate schedules against PyTorch."""

import io

import pytest
import torch

import grilly_nn as nn
from grilly_nn.optim import lr_scheduler
from nn_support import assert_close

METRICS = [5, 4, 4, 4, 4, 3.99, 4, 4, 2, 2, float("nan"), 3, 3, 3, 3, 6, 7, 7, 7, 7]
CASES = [
    ("StepLR", {"step_size": 3}),
    ("MultiStepLR", {"milestones": [2, 9, 9], "gamma": 0.5}),
    ("ExponentialLR", {"gamma": 0.9}),
    ("LambdaLR", {"lr_lambda": [lambda epoch: 1 / (1 + epoch), lambda epoch: 0.9**epoch]}),
    ("LinearLR", {}),
    ("LinearLR", {"start_factor": 1.0, "end_factor": 0.0, "total_iters": 12}),
    ("CosineAnnealingLR", {"T_max": 6, "eta_min": 0.001}),
    ("ConstantLR", {"factor": 0.5, "total_iters": 9}),
    ("PolynomialLR", {"total_iters": 15, "power": 2.0}),
    ("CosineAnnealingWarmRestarts", {"T_0": 3, "eta_min": 0.001}),
    ("CosineAnnealingWarmRestarts", {"T_0": 2, "T_mult": 2}),
    ("SequentialLR", {"milestones": [4, 11]}),
    ("ChainedScheduler", {}),
    ("OneCycleLR", {"max_lr": [0.3, 0.1], "total_steps": 20}),
    ("OneCycleLR", {"max_lr": 0.3, "epochs": 3, "steps_per_epoch": 7, "three_phase": True}),
    ("OneCycleLR", {"max_lr": 1, "total_steps": 25, "anneal_strategy": "linear"}),
    ("ReduceLROnPlateau", {"patience": 1, "cooldown": 2, "min_lr": [0.002, 0], "threshold": 0.01}),
    ("ReduceLROnPlateau", {"mode": "max", "patience": 2, "threshold_mode": "abs", "factor": 0.5}),
]


class Run:
    def __init__(self, library, method, name, options):
        self.weights = [library.ones(2, requires_grad=True) for _ in range(2)]
        groups = [{"params": self.weights[0]}, {"params": self.weights[1], "lr": 0.05}]
        self.optimizer = getattr(library.optim, method)(groups, lr=0.1)
        schedules, optimizer = library.optim.lr_scheduler, self.optimizer
        if name in ("SequentialLR", "ChainedScheduler"):
            parts = [schedules.LinearLR(optimizer, 0.1), schedules.ExponentialLR(optimizer, 0.9)]
            options = {
                **options,
                "schedulers": [*parts, schedules.CosineAnnealingLR(optimizer, 30)],
            }
        self.scheduler = getattr(schedules, name)(optimizer=optimizer, **options)
        self.watches = name == "ReduceLROnPlateau"

    def steps(self, metrics):
        seen = []
        for metric in metrics:
            for x in self.weights:
                x.grad = x.detach() * 0.5
            self.optimizer.step()
            self.scheduler.step(*[metric] * self.watches)
            seen += self.scheduler.get_last_lr()
            for group in self.optimizer.param_groups:
                seen += [group["lr"], *group.get("betas", [group.get("momentum")])]
        return seen


@pytest.mark.parametrize("method", ["SGD", "AdamW"])
@pytest.mark.parametrize(("name", "options"), CASES)
def test_twenty_steps_match_pytorch(fused, method, name, options):
    ours, theirs = (Run(library, method, name, options) for library in (nn, torch))
    assert ours.steps(METRICS) == pytest.approx(theirs.steps(METRICS), rel=1e-10, abs=1e-15)
    assert_close(ours.weights, theirs.weights)


@pytest.mark.parametrize(("name", "options"), CASES)
def test_resumes_from_a_checkpoint(fused, name, options):
    first, second = (Run(nn, "SGD", name, options) for _ in range(2))
    first.steps(METRICS[:7])
    file = io.BytesIO()
    nn.save([first.optimizer.state_dict(), first.scheduler.state_dict()], file)
    states = nn.load(io.BytesIO(file.getvalue()))
    second.optimizer.load_state_dict(states[0])
    second.scheduler.load_state_dict(states[1])
    assert second.steps(METRICS[7:]) == first.steps(METRICS[7:])


@pytest.mark.parametrize(("name", "options"), CASES[:8])
def test_resumes_from_last_epoch_as_pytorch_does(fused, name, options):
    seen = []
    for library in (nn, torch):
        run = Run(library, "SGD", name, options)
        run.steps(METRICS[:3])
        run.scheduler = type(run.scheduler)(run.optimizer, **options, last_epoch=2)
        seen.append(run.steps(METRICS[:8]))
    assert seen[0] == pytest.approx(seen[1], rel=1e-10)


def test_misuse(fused):
    run = Run(nn, "SGD", "OneCycleLR", {"max_lr": 1, "total_steps": 5})
    with pytest.raises(ValueError, match="6 times"):
        run.steps(METRICS)
    with pytest.raises(ValueError, match="3 values for 2"):
        lr_scheduler.OneCycleLR(run.optimizer, [1, 2, 3], 10)
    with pytest.raises(ValueError, match="total_steps"):
        lr_scheduler.OneCycleLR(run.optimizer, 1, epochs=3)
    with pytest.raises(TypeError, match="not an Optimizer"):
        lr_scheduler.StepLR(run.weights, 3)
    with pytest.raises(KeyError, match="initial_lr"):
        lr_scheduler.StepLR(nn.optim.SGD(run.weights), 3, last_epoch=4)


def test_warm_restarts_take_fractions_of_epochs(fused):
    def rates(library):
        scheduler = Run(library, "SGD", "CosineAnnealingWarmRestarts", {"T_0": 2, "T_mult": 3})
        scheduler = scheduler.scheduler
        epochs = (0.5, None, None, 7.75, 8, None)
        return [scheduler.step(epoch) or scheduler.get_last_lr()[0] for epoch in epochs]

    assert rates(nn) == pytest.approx(rates(torch), rel=1e-10)
