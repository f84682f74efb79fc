"""Whole training steps: a replay does what the eager step does, bit for bit."""

import copy
import gc
import io

import numpy as np
import pytest
import torch

import grilly
import grilly_nn as nn
from nn_support import assert_close, to_numpy
from support import Runs, counting, running_in, sample

pytestmark = pytest.mark.usefixtures("fused")


class Counter:
    """Stands in for `grilly.jit`, and counts the calls whose Python ran."""

    def __init__(self):
        self.runs = Runs()

    def __call__(self, function):
        def body(*arguments):
            self.runs.note()
            return function(*arguments)

        return grilly.jit(body)


def eagerly(function):
    return function


def batch(step, rows=8):
    return nn.tensor(sample((rows, 4), seed=step)), nn.tensor(sample((rows, 2), seed=99 + step))


class Run:
    def __init__(self, method="AdamW", noisy=False, **options):
        nn.manual_seed(0)
        middle = [nn.BatchNorm1d(8), nn.Dropout(0.3)] if noisy else []
        self.model = nn.Sequential(nn.Linear(4, 8), *middle, nn.Tanh(), nn.Linear(8, 2))
        self.optimizer = getattr(nn.optim, method)(self.model.parameters(), **options)
        self.scheduler = nn.optim.OneCycleLR(self.optimizer, 0.1, total_steps=1200)
        self.scaler = nn.GradScaler(init_scale=64, growth_interval=3)

    def loss(self, x, y):
        return ((self.model(x) - y) ** 2).mean()

    def backward(self, x, y):
        loss = self.loss(x, y)
        loss.backward()
        return loss.detach()

    def step(self, x, y):
        self.optimizer.zero_grad()
        loss = self.backward(x, y)
        nn.utils.clip_grad_norm_(self.model.parameters(), 0.5)
        self.optimizer.step()
        self.scheduler.step()
        return loss

    def scaled_step(self, x, y):
        self.optimizer.zero_grad()
        with nn.autocast():
            loss = self.loss(x, y)
        self.scaler.scale(loss).backward()
        self.scaler.step(self.optimizer)
        self.scaler.update()
        self.scheduler.step()

    def parts(self):
        return self.model, self.optimizer, self.scheduler, self.scaler

    def state(self):
        return [part.state_dict() for part in self.parts()] + [nn.get_rng_state()]

    def restore(self, state):
        for part, saved in zip(self.parts(), state, strict=False):
            part.load_state_dict(saved)
        nn.set_rng_state(state[-1])


def bits(value):
    if isinstance(value, dict):
        return {key: bits(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [bits(item) for item in value]
    return to_numpy(value).tobytes() if isinstance(value, nn.Tensor) else value


def assert_same_as_eager(script, recordings, **options):
    """`script(run, jit)` leaves the same state, and returns the same, whether or not `jit` is."""
    outcomes, jit = [], Counter()
    for wrap in (eagerly, jit):
        run = Run(**options)
        result = script(run, wrap)
        outcomes.append(bits([result, run.state(), [x.grad for x in run.model.parameters()]]))
    assert outcomes[0] == outcomes[1]
    assert len(jit.runs) == recordings


@pytest.mark.parametrize("options", [{"noisy": True}, {"method": "SGD", "dampening": 0.2}])
def test_a_whole_step(options):
    def script(run, jit):
        step, batches = jit(run.step), [batch(number) for number in range(8)]
        with counting() as counts:
            losses = [step(*it) for it in batches]
        assert (counts["downloads"], counts["host_ops"]) == (0, 0)
        return losses

    assert_same_as_eager(script, 1, **options)


@pytest.mark.parametrize("inside", ["b", "s", "z", "zb", "bs", "sl", "zbs"])
def test_any_part_may_be_inside(inside):
    def script(run, jit):
        def parts(letters, x, y):
            calls = {"z": run.optimizer.zero_grad, "s": run.optimizer.step, "l": run.scheduler.step}
            for letter in letters:
                calls.get(letter, lambda: run.backward(x, y))()

        before, _, after = "zbsl".partition(inside)
        jitted = jit(lambda x, y: parts(inside, x, y))
        for number in range(5):
            parts(before, *batch(number))
            jitted(*batch(number))
            parts(after, *batch(number))

    assert_same_as_eager(script, 1)


@pytest.mark.parametrize("set_to_none", [True, False])
def test_gradients_accumulate_over_calls_of_two_shapes(set_to_none):
    def script(run, jit):
        backward = jit(run.backward)
        update = jit(lambda: (run.optimizer.step(), run.optimizer.zero_grad(set_to_none)))
        for number, sizes in enumerate([(8, 8, 8), (4, 8, 4), (8, 4), (4,), (8, 8)]):
            for position, rows in enumerate(sizes):
                backward(*batch(3 * number + position, rows))
            update()
        backward(*batch(0))
        run.backward(*batch(1))
        backward(*batch(2))

    assert_same_as_eager(script, 5 if set_to_none else 4)


def test_schedules_move_before_and_between_the_steps_of_one_call():
    def script(run, jit):
        @jit
        def steps(x, y):
            run.scheduler.step()
            return [run.step(x, y) for _ in range(3)]

        return [steps(*batch(number)) for number in range(4)]

    assert_same_as_eager(script, 1)


def test_settings_assigned_outside_and_inside():
    def script(run, jit):
        (group,) = run.optimizer.param_groups

        @jit
        def step(x, y, rate):
            if rate is not None:
                group["lr"] = rate
            run.optimizer.zero_grad()
            run.backward(x, y)
            run.optimizer.step()

        for number, rate in enumerate([None, 0.1, 0.2, 0.1, None, None, 0.2, None]):
            group.update(lr=0.01 * number, eps=10.0**-number, weight_decay=number / 9)
            group["betas"] = (number / 10, 0.9)
            step(*batch(number), rate)
        group["amsgrad"] = True
        step(*batch(9), None)

    assert_same_as_eager(script, 4)


def test_a_setting_that_python_reads_is_never_stale():
    def script(run, jit):
        @jit
        def descend(x, y):
            run.model.zero_grad()
            run.backward(x, y)
            run.scheduler.step()
            for parameter in run.model.parameters():
                parameter.grad.data = parameter.grad.data * run.optimizer.param_groups[0]["lr"]
                parameter.data.sub_(parameter.grad)

        for number in range(3):
            descend(*batch(number))

    assert_same_as_eager(script, 3)


@pytest.mark.parametrize("method", ["AdamW", "SGD"])
def test_the_scaler_skips_and_adapts_in_replays(method):
    def script(run, jit):
        step, scales = jit(run.scaled_step), []
        for number in range(9):
            x, y = batch(number)
            with counting() as counts:
                step(x, y * (1e9 if number in (0, 5) else 1))
            assert counts["downloads"] == 0
            scales.append(run.scaler.get_scale())
        assert scales == [32, 32, 32, 64, 64, 32, 32, 32, 64]

    assert_same_as_eager(script, 1, method=method)


@pytest.mark.parametrize("options", [{"noisy": True}, {"method": "SGD", "dampening": 0.2}])
@pytest.mark.parametrize("overflows", [0, 3])
def test_a_resumed_run_continues_bit_for_bit(options, overflows):
    def train(step, numbers):
        for number in numbers:
            x, y = batch(number)
            step(x, y * (1e9 if number < overflows else 1))

    run, jit, file = Run(**options), Counter(), io.BytesIO()
    step = jit(run.scaled_step)
    train(step, range(3))
    nn.save(run.state(), file)
    train(step, range(3, 7))
    expected, fresh = bits(run.state()), Run(**options)
    for resumed, again in ((run, step), (fresh, fresh.scaled_step)):
        resumed.restore(nn.load(io.BytesIO(file.getvalue())))
        train(again, range(3, 7))
        assert bits(resumed.state()) == expected
    # Only where SGD had taken no step does the loaded state lack what the recording holds.
    assert len(jit.runs) == (2 if overflows and "dampening" in options else 1)


def test_recordings_follow_the_modes_at_entry():
    def script(run, jit):
        forward, (x, _), results = jit(run.model), batch(0), []
        for _ in range(2):
            for training in (True, False):
                run.model.train(training)
                results.append(forward(x))
            for switch in (nn.no_grad(), nn.autocast(), nn.autocast(dtype=nn.bfloat16)):
                with switch:
                    results.append(forward(x))
        return [(y, y.dtype, y.requires_grad) for y in results]

    assert_same_as_eager(script, 5, noisy=True)


def test_modes_and_freezing_set_inside_are_set_by_replays():
    def script(run, jit):
        @jit
        def train(x, y):
            run.model.train()
            run.model[0].requires_grad_(False)
            run.step(x, y)
            run.model[0].requires_grad_(True)

        evaluate, seen = jit(nn.no_grad()(lambda x: run.model.eval()(x))), []
        for number in range(3):
            train(*batch(number))
            seen += [run.model.training, evaluate(batch(0)[0]), run.model[1].training]
        return seen

    assert_same_as_eager(script, 2, noisy=True)


def test_a_leaf_made_inside_does_not_prevent_replays():
    def script(run, jit):
        @jit
        def saliency(x, y):
            run.model.zero_grad()
            run.backward(x := x.detach().requires_grad_(), y)
            return x.grad

        return [saliency(*batch(number)) for number in range(3)]

    assert_same_as_eager(script, 1)


def test_a_gradient_of_the_caller_is_not_overwritten():
    x, grads = nn.zeros(2, requires_grad=True), [nn.full((2,), value) for value in (1.0, 2.0, 4.0)]
    step = grilly.jit(nn.optim.SGD([x], lr=1).step)
    for grad in grads:
        x.grad = grad
        step()
    assert [it[0].item() for it in (x, *grads)] == [-7, 1, 2, 4]


def test_replays_invalidate_graphs_that_saved_what_they_write():
    run = Run()
    step = grilly.jit(run.step)
    step(*batch(0))
    loss = run.loss(*batch(1))
    step(*batch(0))
    with pytest.raises(RuntimeError, match="inplace"):
        loss.backward()


@pytest.mark.parametrize("wrap", [eagerly, grilly.jit])
def test_memory_is_flat_over_a_thousand_steps(wrap):
    run, (x, y), sizes = Run(), batch(0), []
    step = wrap(run.step)
    gc.collect()
    gc.disable()
    try:
        for number in range(1000):
            step(x, y)
            if number in (10, 999):
                grilly.synchronize()
                sizes.append(np.array([grilly.memory_allocated(), len(gc.get_objects())]))
    finally:
        gc.enable()
    growth_bytes, growth_objects = sizes[1] - sizes[0]
    assert growth_bytes == 0
    assert growth_objects < 100


def test_dropping_the_function_frees_its_memory():
    run, (x, y) = Run(), batch(0)

    def allocated_after(wrap):
        step = wrap(run.step)
        step(x, y)
        step(x, y)
        del step
        run.optimizer.zero_grad()
        run.step(x, y)
        gc.collect()
        return grilly.memory_allocated()

    assert allocated_after(eagerly) == allocated_after(grilly.jit)


class Foreign(nn.optim.Optimizer):
    def __init__(self, params, lr):
        super().__init__(params, {"lr": lr})

    @nn.no_grad()
    def step(self):
        for group in self.param_groups:
            for x in group["params"]:
                x.sub_(group["lr"] * x.grad)


def test_the_scaler_matches_pytorch(mode):
    results = []
    for library in (nn, torch):
        x, y = (library.ones(3, requires_grad=True) for _ in range(2))
        adam = library.optim.Adam([x], lr=0.1)
        plain = (Foreign if library is nn else torch.optim.SGD)([y], lr=0.1)
        scaler = library.amp.GradScaler("cpu", growth_interval=2, backoff_factor=0.25)
        states = []
        for number in range(20):
            x.grad = y.grad = None
            trouble = {3: (np.inf, 1), 7: (1, np.nan), 8: (1e38, 1e38)}.get(number, (1, 1))
            losses = (x * x).sum() * trouble[0], (y * y).sum() * trouble[1]
            library.autograd.backward(scaler.scale(losses))
            scaler.unscale_(adam)
            scaler.step(plain)
            scaler.step(adam)
            scaler.update(2.0**127 if number == 14 else None)
            states.append(scaler.state_dict())
        results.append((states, [x, y, *adam.state[x].values()]))
    assert results[0][0] == results[1][0]
    assert_close(results[0][1], results[1][1])


def test_a_skipped_step_changes_nothing():
    run = Run(amsgrad=True)
    run.scaled_step(*batch(0))
    before = bits(copy.deepcopy([run.model.state_dict(), run.optimizer.state_dict()["state"]]))
    run.scaled_step(batch(1)[0], nn.full((8, 2), np.nan))
    assert bits([run.model.state_dict(), run.optimizer.state_dict()["state"]]) == before


@pytest.mark.parametrize("wrap", [eagerly, grilly.jit])
def test_small_state_stays_on_the_device_outside_strict_mode(wrap):
    with running_in("relaxed"):
        run, (x, y) = Run(), batch(0, rows=5000)
        steps = wrap(run.step), wrap(run.scaled_step)
        with counting() as counts:
            for step in steps * 20:
                step(x, y)
    assert counts["downloads"] == 0


def test_the_scaler_may_update_outside():
    def script(run, jit):
        @jit
        def step(x, y):
            run.optimizer.zero_grad()
            run.scaler.scale(run.loss(x, y)).backward()
            run.scaler.step(run.optimizer)

        for number in range(5):
            step(*batch(number))
            run.scaler.update()
        step(*batch(0))
        with pytest.raises(RuntimeError, match="already been called"):
            run.scaler.step(run.optimizer)

    assert_same_as_eager(script, 1)


def test_misusing_the_scaler():
    x = nn.ones(1, dtype=nn.float16, requires_grad=True)
    optimizer, scaler = nn.optim.SGD([x], lr=1), nn.GradScaler(init_scale=2)
    with pytest.raises(RuntimeError, match="before any loss"):
        scaler.step(optimizer)
    scaler.scale(x.sum()).backward()
    with pytest.raises(RuntimeError, match="needs a step"):
        scaler.update()
    with pytest.raises(ValueError, match="float16"):
        scaler.step(optimizer)
    disabled = nn.GradScaler(enabled=False)
    disabled.step(optimizer)
    disabled.update()
    assert (x.item(), disabled.get_scale(), disabled.state_dict()) == (-1, 1, {})


def test_accumulation_by_a_counter_that_wraps_is_replayed():
    def script(run, jit):
        phase, losses = 0, []

        @jit
        def step(x, y):
            nonlocal phase
            losses.append(run.backward(x, y))
            phase = (phase + 1) % 2
            if phase == 0:
                run.optimizer.step()
                run.optimizer.zero_grad()

        for number in range(12):
            step(*batch(number))
        return losses

    assert_same_as_eager(script, 4)


def test_accumulation_by_a_counter_that_grows_steps():
    weight, count = nn.Parameter(nn.zeros(1)), 0
    optimizer = nn.optim.SGD([weight], 1)

    @grilly.jit
    def step(x):
        nonlocal count
        count += 1
        (weight * x).sum().backward()
        if count % 4 == 0:
            optimizer.step()
            optimizer.zero_grad()

    with pytest.warns(RuntimeWarning, match="`count` keeps changing"):
        for _ in range(22):
            step(nn.ones(1))
    assert (weight.item(), weight.grad.item()) == (-20, 2)


class Remembering(nn.Module):
    def __init__(self):
        super().__init__()
        self.is_first, self.activation = True, None
        self.register_buffer("average", nn.zeros(8))

    def forward(self, x):
        if self.is_first:
            self.is_first, self.gain = False, nn.ones(8) * 2
        self.activation = x * self.gain
        self.average = 0.5 * self.average + x.detach().mean(0)
        return self.activation - self.average


def test_a_module_that_assigns_to_itself_is_replayed():
    def script(run, jit):
        run.model[1] = module = Remembering()
        step = jit(run.step)
        return [(step(*batch(number)), module.activation, module.average) for number in range(12)]

    assert_same_as_eager(script, 4)


def test_a_trainer_s_other_attributes_are_free_to_change():
    def script(run, jit):
        step, run.history, run.backwards = jit(run.step), [], 0
        for number in range(4):
            run.history.append(step(*batch(number)))
            run.backwards += 1
        return run.history

    assert_same_as_eager(script, 1)


def test_a_hook_on_a_tensor_and_a_new_list_of_parameters_are_noticed():
    def script(run, jit):
        step, (group,) = jit(run.step), run.optimizer.param_groups
        step(*batch(0))
        handle = group["params"][0].register_hook(lambda grad: grad * 3)
        step(*batch(1))
        handle.remove()
        step(*batch(2))
        group["params"] = group["params"][:2]
        step(*batch(3))
        group["params"] = list(run.model.parameters())

    assert_same_as_eager(script, 4)


def test_a_0d_tensor_indexes():
    x = nn.arange(9.0).view(3, 3)
    row = grilly.jit(lambda i: x[i] * 1)
    assert [row(nn.tensor(i)).tolist() for i in (1, 2)] == [[3, 4, 5], [6, 7, 8]]


def test_new_memory_for_an_argument_is_refused():
    @grilly.jit
    def shrink(weight):
        weight.data = weight.data / 2

    with pytest.raises(RuntimeError, match="`weight` other memory"):
        shrink(nn.ones(2))


def test_the_default_dtype_and_autocast_reach_a_function_without_arguments():
    product = grilly.jit(lambda: nn.ones(2, 2) @ nn.ones(2, 2))
    dtypes = [product().dtype]
    with nn.autocast():
        dtypes.append(product().dtype)
    nn.set_default_dtype(nn.float64)
    try:
        dtypes.append(product().dtype)
    finally:
        nn.set_default_dtype(nn.float32)
    assert dtypes == [nn.float32, nn.float16, nn.float64]
