"""NLMS, NaturalGradient, the hypergradient optimizers and AffectAdam against their formulas."""

import copy
import io

import numpy as np
import pytest

import grilly
import grilly_nn as nn
from grilly_nn import optim
from nn_support import assert_close, to_numpy
from support import Runs, counting, on_device, running_in, sample

pytestmark = pytest.mark.usefixtures("fused")

SIZES, STEPS = (5, 3, 4), 8
START = sample(sum(SIZES))
# Gradients that partly agree from step to step, so that hypergradients take both signs.
GRADIENTS = [sample(12, seed=10 + step) + np.float32(0.5) * START for step in range(STEPS)]
# The last parameter is a group of its own, at half the rate.
SHARES = np.repeat([1, 1, 0.5], SIZES)
EVERYTHING = {"warmup_steps": 2, "adapt_momentum": True, "track_surprise": True}
CASES = {
    "NLMS": {"lr_decay": 0.9},
    "NaturalGradient": {"lr": 0.01, "damping": 0.1},
    "HypergradientAdamW": {"lr": 0.02, "beta_hyper": 1e-3},
    "AutoHypergradientAdamW": {"lr": 0.02, **EVERYTHING},
    "AffectAdam": {"lr": 0.02},
}


def pieces(vector):
    return [nn.tensor(part) for part in np.split(vector, np.cumsum(SIZES)[:-1])]


def joined(tensors):
    return np.concatenate([to_numpy(x) for x in tensors])


def made(name, lr=None, dtype="float32", **options):
    parameters = [x.requires_grad_() for x in pieces(START.astype(dtype))]
    lr = getattr(optim, name)(parameters).defaults["lr"] if lr is None else lr
    groups = [{"params": parameters[:2]}, {"params": parameters[2], "lr": lr / 2}]
    return parameters, getattr(optim, name)(groups, lr=lr, **options)


def give(parameters, gradient):
    for x, grad in zip(parameters, pieces(gradient), strict=True):
        x.grad = grad.to(x.dtype)


def trained(name, arguments=lambda step: {}, **options):
    parameters, optimizer = made(name, **options)
    with counting() as counts:
        for step, gradient in enumerate(GRADIENTS):
            give(parameters, gradient)
            optimizer.step(**arguments(step))
    assert parameters[0].array.device.kind == "host" or counts["host_ops"] == 0
    assert counts["downloads"] == 0
    return joined(parameters), optimizer


def assert_near(actual, expected):
    dtype = to_numpy(actual).dtype
    rtol = 1e-5 if dtype == "float32" else 1e-10
    assert_close(actual, np.asarray(expected, dtype), rtol=rtol, atol=rtol / 10)


def test_nlms_follows_its_formula():
    losses = [0.3 + step for step in range(STEPS)]
    actual, optimizer = trained(
        "NLMS", lambda step: {"loss": losses[step]}, lr_decay=0.8, lr_min=0.1, eps=0.5
    )
    theta, rates = START.astype(float), 0.5 * SHARES
    for g, loss in zip(GRADIENTS, losses, strict=True):
        theta -= 2 * rates * loss * g / (0.5 + g @ g)
        rates = np.maximum(0.1, rates * 0.8)
    assert_near(actual, theta)
    assert_near(optimizer.adapted()["lr"], 0.1)


def test_nlms_on_a_squared_error_is_the_published_filter():
    w, filtered, rate = nn.zeros(12, requires_grad=True), np.zeros(12), 0.5
    optimizer = optim.NLMS([w], eps=0)
    for x in GRADIENTS:

        def closure(x=x):
            optimizer.zero_grad()
            loss = ((w * nn.tensor(x)).sum() - float(START @ x)) ** 2 / 2
            loss.backward()
            return loss

        error = START @ x - filtered @ x
        assert_near(optimizer.step(closure), error**2 / 2)
        filtered += rate * error * x / (x @ x)
        rate *= 0.99995
    assert_near(w, filtered)


def test_natural_gradient_follows_its_formula():
    theta, fisher = START.astype(float), 0
    for g in GRADIENTS:
        fisher = 0.9 * fisher + 0.1 * g * g
        theta -= 1e-3 * SHARES * g / (fisher + 1e-3)
    assert_near(trained("NaturalGradient")[0], theta)


class ReferenceAdam:
    def __init__(self):
        self.theta, self.beta, self.t = START.astype(float), 0.9, 0
        self.m, self.v, self.d = np.zeros((3, 12))

    def step(self, g, lr, decay=0.01):
        self.t += 1
        self.m = self.beta * self.m + (1 - self.beta) * g
        self.v = 0.999 * self.v + 0.001 * g * g
        self.d = self.m / (1 - self.beta**self.t) / (np.sqrt(self.v / (1 - 0.999**self.t)) + 1e-8)
        self.theta = self.theta * (1 - lr * decay) - lr * self.d


@pytest.mark.parametrize(("log_scale", "beta_hyper"), [(False, 2e-3), (True, 0.1)])
def test_hypergradient_follows_its_formula(log_scale, beta_hyper):
    limits = {"lr_min": 0.0095, "lr_max": 0.0201}
    actual, optimizer = trained(
        "HypergradientAdamW", lr=0.02, beta_hyper=beta_hyper, log_scale=log_scale, **limits
    )
    adam, lr, seen = ReferenceAdam(), 0.02 * SHARES, set()
    for g in GRADIENTS:
        change = beta_hyper * g @ adam.d
        lr = np.clip(np.exp(np.log(lr) + change) if log_scale else lr + change, *limits.values())
        seen |= set(lr)
        adam.step(g, lr)
    assert seen > set(limits.values()) and len(seen) > 6
    assert_near(actual, adam.theta)
    assert_near(optimizer.adapted(1)["lr"], lr[-1])


# At its default rate the first beta leaps between its limits, which magnifies rounding errors.
@pytest.mark.parametrize(
    ("extras", "beta_rate", "dtype"),
    [(False, 1, "float32"), (True, 0.03, "float32"), (True, 1, "float64")],
)
def test_auto_hypergradient_follows_its_formula(extras, beta_rate, dtype):
    options = {"adapt_momentum": extras, "track_surprise": extras, "hyper_lr_beta": beta_rate}
    with running_in("cpu" if dtype == "float64" else "fused"):
        actual, optimizer = trained(
            "AutoHypergradientAdamW", lr=0.05, warmup_steps=2, dtype=dtype, **options
        )
    adam, lr = ReferenceAdam(), 0.05 * SHARES
    energy = momentum_energy = 1
    mean_g = mean_square = mean_surprise = 0
    for step, g in enumerate(np.float64(GRADIENTS)):
        mean_square = 0.9 * mean_square + 0.1 * g @ g
        if step >= 2:
            h = np.clip(g @ adam.d / (adam.d @ adam.d), -1, 1)
            energy = 0.99 * energy + 0.01 * h**2
            lr = lr + np.clip(0.01 * h / np.sqrt(energy), -0.1 * lr, 0.1 * lr)
            if extras:
                h = np.clip(g @ adam.m / (adam.d @ adam.d), -1, 1)
                momentum_energy = 0.99 * momentum_energy + 0.01 * h**2
                adam.beta = np.clip(
                    adam.beta - beta_rate * h / np.sqrt(momentum_energy), 0.5, 0.9995
                )
            surprise = np.tanh(np.sum((g - mean_g) ** 2) / mean_square)
            mean_surprise = 0.1 * surprise + 0.9 * mean_surprise
        mean_g = 0.9 * mean_g + 0.1 * g
        adam.step(g, lr)
    assert_near(actual, adam.theta)
    expected = {"lr": lr[0], "beta1": adam.beta}
    if extras:
        gain = mean_surprise * np.exp(-mean_surprise / 0.5)
        expected |= {"surprise": surprise, "mean_surprise": mean_surprise, "gain": gain}
    report = optimizer.adapted()
    assert list(report) == list(expected)
    for name, value in expected.items():
        assert_near(report[name], value)


@pytest.mark.parametrize(
    ("name", "options"),
    [("AutoHypergradientAdamW", {}), ("HypergradientAdamW", {"beta_hyper": 1e-4})],
)
def test_a_far_too_small_rate_rises_and_beats_adamw(name, options):
    def final_loss(method, **options):
        w = nn.tensor(START, requires_grad=True)
        optimizer = method([w], lr=1e-5, **options)

        @grilly.jit
        def step():
            w.grad = 2 * w.detach()
            optimizer.step()

        for _ in range(150):
            step()
        return np.sum(to_numpy(w) ** 2), optimizer

    loss, optimizer = final_loss(getattr(optim, name), **options)
    assert optimizer.adapted()["lr"].item() > 1e-3
    assert loss < final_loss(optim.AdamW)[0] / 100


def test_affect_weighs_the_rate_of_one_step():
    weights = [0.0, 2.0, nn.tensor(0.5), 1, nn.tensor([3.0]), 0.25, nn.tensor(-1.0), 1.5]
    actual, _ = trained("AffectAdam", lambda i: {"affect": weights[i]}, lr=0.02, weight_decay=0.1)
    adam = ReferenceAdam()
    for g, weight in zip(GRADIENTS, weights, strict=True):
        adam.step(g + 0.1 * adam.theta, 0.02 * SHARES * max(float(weight), 0), decay=0)
    assert_near(actual, adam.theta)


def test_without_affect_it_is_adam_exactly():
    ours, adams = (trained(name, weight_decay=0.1)[0] for name in ("AffectAdam", "Adam"))
    assert ours.tobytes() == adams.tobytes()
    assert made("AffectAdam")[1].step(lambda: "the loss") == "the loss"


def test_a_schedule_scales_the_adapted_rate_and_can_pass_through_zero():
    parameters, optimizer = made("HypergradientAdamW", lr=0.02, beta_hyper=1e-3)
    factors = [0, 0.5, 1, 0, 2, 1, 1, 1, 0.25]
    scheduler = optim.LambdaLR(optimizer, factors.__getitem__)
    adam, lr = ReferenceAdam(), 0.02 * SHARES
    for g, factor in zip(GRADIENTS, factors, strict=False):
        give(parameters, g)
        optimizer.step()
        scheduler.step()
        lr = np.clip(lr + 1e-3 * g @ adam.d, 1e-6, 1)
        adam.step(g, lr * factor)
    assert_near(joined(parameters), adam.theta)
    assert_near(optimizer.adapted()["lr"], lr[0] * 0.25)


def test_an_assigned_beta_restarts_the_adapted_one():
    _, optimizer = trained("AutoHypergradientAdamW", **EVERYTHING)
    optimizer.param_groups[0].update(betas=(0.7, 0.999), hyper_lr_beta=0)
    optimizer.step()
    assert_near(optimizer.adapted()["beta1"], 0.7)


class Run:
    """Training with a scheduler and a GradScaler, on a loss that overflows when it is told to."""

    def __init__(self, name):
        self.name = name
        self.parameters, self.optimizer = made(name, **CASES[name])
        self.scheduler = optim.ExponentialLR(self.optimizer, 0.9)
        self.scaler = nn.GradScaler(init_scale=4)

    def step(self, target, affect):
        self.optimizer.zero_grad()
        loss = ((nn.cat(self.parameters) - target) ** 2).sum()
        self.scaler.scale(loss).backward()
        extra = {"NLMS": {"loss": loss}, "AffectAdam": {"affect": affect}}.get(self.name, {})
        self.scaler.step(self.optimizer, **extra)
        self.scaler.update()
        self.scheduler.step()

    def train(self, steps, step=None, overflow_at=3):
        for number in steps:
            target = GRADIENTS[number] * np.float32(np.inf if number == overflow_at else 1)
            (step or self.step)(nn.tensor(target), nn.tensor(number / 4))

    def state(self):
        parts = self.optimizer, self.scheduler, self.scaler
        return [[x.detach() for x in self.parameters], *(part.state_dict() for part in parts)]

    def restore(self, state):
        with nn.no_grad():
            for x, saved in zip(self.parameters, state[0], strict=True):
                x.copy_(saved)
        for part, saved in zip(
            (self.optimizer, self.scheduler, self.scaler), state[1:], strict=True
        ):
            part.load_state_dict(saved)


def bits(value):
    if isinstance(value, dict):
        return {key: bits(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [bits(item) for item in value]
    return to_numpy(value).tobytes() if isinstance(value, nn.Tensor) else value


@pytest.mark.parametrize("name", CASES)
def test_replays_and_resumed_runs_give_the_bits_of_an_eager_run(name):
    eager, jitted, resumed, file, recordings = Run(name), Run(name), Run(name), io.BytesIO(), Runs()
    with counting() as counts:
        eager.train(range(5))
    assert counts["downloads"] == 0
    nn.save(eager.state(), file)
    eager.train(range(5, STEPS))
    expected = bits(eager.state())
    assert np.isfinite(joined(eager.parameters)).all()

    step = grilly.jit(lambda *given: recordings.note() or jitted.step(*given))
    jitted.train(range(STEPS), step)
    assert bits(jitted.state()) == expected
    for run, stepper in ((resumed, None), (jitted, step)):
        run.restore(nn.load(io.BytesIO(file.getvalue())))
        run.train(range(5, STEPS), stepper)
        assert bits(run.state()) == expected
    assert len(recordings) == 1


@pytest.mark.parametrize("name", ["NLMS", "AutoHypergradientAdamW"])
def test_saving_and_loading_change_no_bit_outside_strict_mode(name):
    """There, small arrays that have been read or loaded are computed with on the host."""
    gradients, outcomes = [sample(5000, seed=step) / 10 for step in range(12)], []
    for interrupted in (False, True):
        with running_in("relaxed"):
            w = nn.ones(5000, requires_grad=True)
            optimizer = getattr(optim, name)([w], **CASES[name])
            for gradient in gradients:
                w.grad = nn.tensor(gradient)
                optimizer.step(**({"loss": 1.0} if name == "NLMS" else {}))
                if interrupted:
                    file = io.BytesIO()
                    nn.save(optimizer.state_dict(), file)
                    optimizer = getattr(optim, name)([w])
                    optimizer.load_state_dict(nn.load(io.BytesIO(file.getvalue())))
            outcomes.append(bits([w, optimizer.state_dict()]))
    assert outcomes[0] == outcomes[1]


@pytest.mark.parametrize("name", CASES)
def test_a_step_that_overflows_changes_nothing(name):
    run = Run(name)
    run.train(range(3))
    before = bits([run.parameters, run.optimizer.state_dict()["state"]])
    run.train([3])
    assert bits([run.parameters, run.optimizer.state_dict()["state"]]) == before
    assert run.scaler.get_scale() == 2


def test_a_replay_follows_settings_and_a_state_from_before_the_first_step():
    outcomes = []
    for wrap in (lambda function: function, grilly.jit):
        run = Run("AutoHypergradientAdamW")
        step, fresh = wrap(run.step), copy.deepcopy(run.state())
        run.train(range(3), step)
        run.restore(fresh)
        run.train(range(3), step)
        run.optimizer.param_groups[0]["hyper_lr"] = 1e-4
        run.train([4, 5], step)
        run.optimizer.param_groups[1]["adapt_momentum"] = False
        run.train([6, 7], step)
        outcomes.append(bits(run.state()))
    assert outcomes[0] == outcomes[1]


@pytest.mark.parametrize("name", ["NaturalGradient", "AutoHypergradientAdamW"])
def test_small_state_stays_on_the_device_outside_strict_mode(name):
    gradients = [nn.Tensor(on_device(START)) for _ in range(70)]
    with running_in("relaxed"):
        w = nn.ones(12, requires_grad=True)
        optimizer = getattr(optim, name)([w], **CASES[name])
        with counting() as counts:
            for w.grad in gradients:
                optimizer.step(**({"loss": 1.0} if name == "NLMS" else {}))
    assert counts["downloads"] == 0


@pytest.mark.parametrize("name", ["NLMS", "HypergradientAdamW", "AutoHypergradientAdamW"])
def test_mixed_dtypes_missing_gradients_and_later_groups(name):
    arguments = {"loss": 1.0} if name == "NLMS" else {}
    with running_in("cpu"):
        frozen, narrow, wide, late = (
            nn.ones(3, dtype=dtype, requires_grad=True)
            for dtype in (nn.bfloat16, nn.bfloat16, nn.float64, nn.float32)
        )
        optimizer = getattr(optim, name)([frozen, narrow, wide], **CASES[name])
        optimizer.step(**arguments)
        optimizer.add_param_group({"params": late})
        for _ in range(4):
            for x in (narrow, wide, late):
                x.grad = nn.ones_like(x)
            optimizer.step(**arguments)
        rate = optimizer.adapted()["lr"]
        optimizer.load_state_dict(optimizer.state_dict())
        assert_close(optimizer.adapted()["lr"], rate, rtol=0)
        assert_close(optimizer.adapted(1)["lr"], rate)
        assert rate.dtype == nn.float32 and frozen.tolist() == [1, 1, 1]
        assert_close(wide.float(), late)
        assert_close(narrow, late.bfloat16())
        assert late[0].item() < 0.95


@pytest.mark.parametrize("name", ["NLMS", "HypergradientAdamW", "AutoHypergradientAdamW"])
def test_zero_gradients_give_no_nan(name):
    extra = {} if name == "NLMS" else {"betas": (0.0, 0.0), "weight_decay": 0}
    parameters, optimizer = made(name, **CASES[name], **extra)
    for _ in range(4):
        give(parameters, np.zeros_like(START))
        optimizer.step(**({"loss": 0.0} if name == "NLMS" else {}))
    assert_near(joined(parameters), START)


def test_maximizing_the_negated_loss_adapts_alike():
    with running_in("cpu"):
        name = "AutoHypergradientAdamW"
        parameters, optimizer = made(name, **CASES[name])
        for group in optimizer.param_groups:
            group["maximize"] = True
        for gradient in GRADIENTS:
            give(parameters, -gradient)
            optimizer.step()
        assert_near(joined(parameters), trained(name, **CASES[name])[0])


def test_a_run_of_adamw_can_be_continued():
    _, adamw = trained("AdamW", lr=0.02)
    parameters, optimizer = made("HypergradientAdamW", beta_hyper=1e-3)
    optimizer.load_state_dict(adamw.state_dict())
    give(parameters, START)
    optimizer.step()
    adam = ReferenceAdam()
    for g in GRADIENTS:
        adam.step(g, 0)
    assert_near(optimizer.adapted()["lr"], 0.02 + 1e-3 * START @ adam.d)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("NLMS", {"lr": 0}),
        ("NLMS", {"lr_decay": 1.5}),
        ("NLMS", {"eps": -1}),
        ("NaturalGradient", {"fisher_momentum": 2}),
        ("NaturalGradient", {"damping": float("nan")}),
        ("HypergradientAdamW", {"lr": 0}),
        ("HypergradientAdamW", {"lr_min": 2}),
        ("HypergradientAdamW", {"beta_hyper": -1}),
        ("AutoHypergradientAdamW", {"beta_max": 1}),
        ("AutoHypergradientAdamW", {"warmup_steps": -1}),
        ("AutoHypergradientAdamW", {"surprise_gamma": 2}),
        ("AutoHypergradientAdamW", {"trauma_threshold": 0}),
        ("AffectAdam", {"betas": (1, 0)}),
    ],
)
def test_bad_settings_are_named(name, options):
    with pytest.raises(ValueError, match=f"invalid {next(iter(options))}"):
        getattr(optim, name)([nn.ones(2, requires_grad=True)], **options)


def test_bad_steps_and_states_change_nothing():
    parameters, nlms = made("NLMS")
    give(parameters, START)
    affected = optim.AffectAdam(parameters)
    broken = {**nlms.state_dict(), "state": {0: {"group_lr": nn.ones(2)}}}
    for error, message, call in [
        (TypeError, "loss=loss", nlms.step),
        (TypeError, "loss=loss", lambda: nlms.step(nn.tensor(1.0))),
        (TypeError, "NoneType", lambda: nlms.step(lambda: None)),
        (ValueError, "one real number", lambda: nlms.step(loss=nn.ones(2))),
        (ValueError, "not negative", lambda: nlms.step(loss=-1.0)),
        (ValueError, "0-d 'group_lr'", lambda: nlms.load_state_dict(broken)),
        (ValueError, "not negative", lambda: affected.step(-0.5)),
        (ValueError, "finite", lambda: affected.step(float("nan"))),
        (TypeError, "str", lambda: affected.step("1")),
    ]:
        with pytest.raises(error, match=message):
            call()
    assert joined(parameters).tobytes() == START.tobytes()
    with pytest.raises(NotImplementedError, match="complex"):
        optim.HypergradientAdamW([nn.ones(2, dtype=nn.complex64, requires_grad=True)])
