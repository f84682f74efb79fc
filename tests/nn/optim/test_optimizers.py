"""Optimizers and clipping against PyTorch."""

import copy

import numpy as np
import pytest
import torch

import grilly.array as xp
import grilly_nn as nn
from grilly.array import fused as kernels
from grilly_nn import optim, utils
from grilly_nn.optim._device_optimizer import matched
from nn_support import assert_close, tensor_of, to_numpy
from support import counting, in_shaders_only, sample

SHAPES = [(5, 3), (), (0, 2), (511,), (513,), (4, 257)]
CASES = [
    ("SGD", {}),
    ("SGD", {"lr": 0.1, "weight_decay": 0.1, "maximize": True}),
    ("SGD", {"lr": 0.1, "momentum": 0.9, "dampening": 0.3, "weight_decay": 0.01}),
    ("SGD", {"lr": 0.1, "momentum": 0.8, "nesterov": True}),
    ("Adam", {}),
    ("Adam", {"lr": 0.1, "betas": (0.0, 0.5), "weight_decay": 0.1, "eps": 0.01}),
    ("Adam", {"lr": 0.1, "betas": (0.5, 0.6), "amsgrad": True, "maximize": True}),
    ("AdamW", {"lr": 0.05}),
    ("AdamW", {"lr": 0.05, "weight_decay": 0.3, "amsgrad": True}),
]


def leaves(library, shapes=SHAPES, dtype="float32"):
    return [tensor_of(library, sample(shape, dtype, seed)) for seed, shape in enumerate(shapes)]


def give_gradients(library, parameters, step):
    for number, x in enumerate(parameters):
        dtype = str(x.dtype).removeprefix("torch.")
        grad = tensor_of(library, sample(tuple(x.shape), dtype, 100 * step + number)).detach()
        x.grad = None if number == 0 and step % 3 == 0 else grad


def trained(library, name, options, steps=20, **layout):
    parameters = leaves(library, **layout)
    groups = [{"params": parameters[:-1]}, {"params": parameters[-1], "lr": 0.02}]
    optimizer = getattr(library.optim, name)(groups, **options)
    for step in range(steps):
        give_gradients(library, parameters, step)
        optimizer.step()
    return parameters, optimizer


def assert_same_state(ours, theirs, **tolerances):
    assert ours["param_groups"] == theirs["param_groups"]
    assert ours["state"].keys() == theirs["state"].keys()
    for number, state in theirs["state"].items():
        assert list(ours["state"][number]) == list(state)
        assert_close(list(ours["state"][number].values()), list(state.values()), **tolerances)


@pytest.mark.parametrize(("name", "options"), CASES)
def test_twenty_steps_match_pytorch(mode, name, options):
    with counting() as counts:
        ours, optimizer = trained(nn, name, options)
    assert not in_shaders_only() or (counts["host_ops"], counts["downloads"]) == (0, 0)
    theirs, reference = trained(torch, name, options)
    assert_close(ours, theirs, rtol=2e-6)
    assert_same_state(optimizer.state_dict(), reference.state_dict(), rtol=2e-6)


@pytest.mark.parametrize("dtype", ["float64", "complex64", "bfloat16"])
@pytest.mark.parametrize("case", [2, 8])
def test_other_dtypes(mode, dtype, case):
    ours, theirs = (trained(it, *CASES[case], steps=5, dtype=dtype)[0] for it in (nn, torch))
    assert_close(ours, theirs)


def test_a_hundred_tensors_take_a_few_launches(fused):
    shapes = [(number * 13 % 700,) for number in range(100)]
    ours, optimizer = trained(nn, "AdamW", {}, steps=2, shapes=shapes)
    assert_close(ours, trained(torch, "AdamW", {}, steps=2, shapes=shapes)[0])
    with counting() as counts:
        optimizer.step()
    assert (counts["dispatches"], counts["uploads"]) == (10, 0)
    with counting() as counts:
        norm = utils.clip_grad_norm_(ours, 1e9)
    assert counts["dispatches"] <= 12
    expected = np.linalg.norm(np.concatenate([to_numpy(x.grad) for x in ours]))
    assert_close(norm, expected)


def test_transposed_parameters_and_gradients(mode):
    results = []
    for library in (nn, torch):
        x = library.tensor(sample((3, 4))).T.requires_grad_()
        optimizer = library.optim.Adam([x], lr=0.1)
        for seed in range(3):
            x.grad = library.tensor(sample((3, 4), seed=seed)).T
            optimizer.step()
        results.append(x)
    assert_close(*results)


@pytest.mark.parametrize("case", [2, 8])
def test_continues_from_a_state_of_pytorch(fused, case):
    theirs, reference = trained(torch, *CASES[case], steps=4)
    ours = [tensor_of(nn, to_numpy(x)) for x in theirs]
    optimizer = getattr(optim, CASES[case][0])([{"params": ours[:-1]}, {"params": ours[-1:]}])
    optimizer.load_state_dict(reference.state_dict())
    for library, parameters, stepper in ((nn, ours, optimizer), (torch, theirs, reference)):
        give_gradients(library, parameters, 4)
        stepper.step()
    assert_close(ours, theirs, rtol=2e-6)


def test_loading_leaves_both_the_given_and_an_earlier_state_alone(fused):
    _, optimizer = trained(nn, "Adam", {}, steps=2)
    earlier, other = optimizer.state_dict(), trained(nn, "Adam", {}, steps=5)[1].state_dict()
    copies = copy.deepcopy((earlier, other))
    optimizer.load_state_dict(other)
    optimizer.step()
    assert_same_state(earlier, copies[0], rtol=0)
    assert_same_state(other, copies[1], rtol=0)


def test_a_state_that_does_not_fit_changes_nothing(fused):
    _, optimizer = trained(nn, "Adam", {}, steps=2)
    before = copy.deepcopy(optimizer.state_dict())
    misfits = {
        "sizes": trained(nn, "Adam", {}, 1, shapes=SHAPES[1:]),
        "of shape": trained(nn, "Adam", {}, 2, shapes=[*SHAPES[:-1], (2,)]),
        "has none": trained(nn, "SGD", {"momentum": 0.5}, 2),
    }
    for message, (_, other) in misfits.items():
        with pytest.raises(ValueError, match=message):
            optimizer.load_state_dict(other.state_dict())
    assert_same_state(optimizer.state_dict(), before, rtol=0)


def test_closures_later_groups_and_zero_grad(fused):
    x, y = (nn.tensor([value], requires_grad=True) for value in (2.0, 3.0))
    optimizer = optim.SGD([("x", x)], lr=0.5)
    optimizer.add_param_group({"params": y, "lr": 1.0})

    def closure():
        loss = (x * y).sum()
        loss.backward()
        return loss

    with nn.no_grad():
        assert optimizer.step(closure).item() == 6
    assert (x.item(), y.item(), optimizer.param_groups[0]["param_names"]) == (0.5, 1, ["x"])
    optimizer.zero_grad(set_to_none=False)
    assert x.grad.tolist() == [0]
    optimizer.zero_grad()
    assert y.grad is None


def test_a_step_invalidates_graphs_that_saved_the_parameter(fused):
    x = nn.ones(2, requires_grad=True)
    loss, x.grad = (x * x).sum(), nn.ones(2)
    optim.AdamW([x]).step()
    with pytest.raises(RuntimeError, match="inplace"):
        loss.backward()


@pytest.mark.parametrize(
    ("error", "make"),
    [
        (ValueError, lambda it, x: it.SGD([])),
        (TypeError, lambda it, x: it.SGD(x)),
        (TypeError, lambda it, x: it.SGD([1.0])),
        (TypeError, lambda it, x: it.SGD([{"params": {x}}])),
        (ValueError, lambda it, x: it.SGD([x * 2])),
        (ValueError, lambda it, x: it.SGD([{"params": x}, {"params": x}])),
        (ValueError, lambda it, x: it.SGD([x], lr=-1)),
        (ValueError, lambda it, x: it.SGD([x], nesterov=True)),
        (ValueError, lambda it, x: it.Adam([x], betas=(0.9, 1.0))),
        (ValueError, lambda it, x: it.AdamW([x], eps=float("nan"))),
    ],
)
def test_bad_arguments_raise_as_in_pytorch(fused, error, make):
    for library in (nn, torch):
        with pytest.raises(error):
            make(library.optim, library.ones(2, requires_grad=True))


@pytest.mark.parametrize(("limit", "order"), [(1, 2), (1e3, 2), (0.5, 1), (0.5, "inf")])
def test_clipping_matches_pytorch(mode, limit, order):
    results = []
    for library, module in ((nn, utils), (torch, torch.nn.utils)):
        parameters = leaves(library, [(2,), (3, 400), (), (7,)])
        give_gradients(library, parameters, 0)
        norm = module.clip_grad_norm_(iter(parameters), limit, order)
        module.clip_grad_value_(parameters[1], 0.01)
        results.append([norm, *(x.grad for x in parameters)])
    assert_close(*results)


def test_clipping_can_refuse_an_infinite_norm(fused):
    x = nn.ones(2, requires_grad=True)
    assert utils.clip_grad_norm_(x, 1).item() == 0
    x.grad = nn.tensor([1.0, float("inf")])
    with pytest.raises(RuntimeError, match="non-finite"):
        utils.clip_grad_norm_(x, 1, error_if_nonfinite=True)


def test_kernels_stay_inside_their_arrays(fused):
    whole = xp.ones(1100, dtype="float32")
    parts = [whole[1:514], whole[515:516], whole[517:1029]]
    kernels.sgd_step(parts, [xp.ones_like(x) for x in parts], [-1, 0, 0, 1])
    kernels.scale_all(parts, 2)
    assert float(kernels.sum_of_squares(parts)) == 16 * 1026
    assert float(xp.sum(whole)) == 4 * 1026 + 74


def test_kernels_refuse_arrays_that_do_not_match(mode):
    x, settings = xp.ones(3), [1, 0, 0, 1]
    for gradients in ([xp.ones(2)], [xp.ones(3, dtype="float32")], []):
        with pytest.raises(ValueError, match="sgd_step"):
            kernels.sgd_step([x], gradients, settings)
    with pytest.raises(ValueError, match="settings"):
        kernels.sgd_step([x], [x + 1], [1])
    with pytest.raises(ValueError, match="state"):
        kernels.sgd_step([x], [x + 1], settings, velocities=[x * 0])
    with pytest.raises(ValueError, match="read-only"):
        kernels.scale_all([xp.broadcast_to(x, (2, 3))], 2)
    with pytest.raises(TypeError, match="floating"):
        kernels.sum_of_squares([xp.arange(3)])


@pytest.mark.parametrize(("name", "options"), [*CASES[1:4], *CASES[6:8], ("RMSprop", {})])
def test_a_parameter_that_is_listed_twice_takes_two_steps(fused, name, options):
    results = []
    for library in (nn, torch):
        first, second = parameters = leaves(library, [(3,), (2,)])
        with pytest.warns(UserWarning, match="duplicate parameters"):
            optimizer = getattr(library.optim, name)([second, first, second], **options)
        for step in range(3):
            give_gradients(library, parameters, step)
            optimizer.step()
            optimizer.load_state_dict(optimizer.state_dict())
        results.append(np.concatenate([to_numpy(x) for x in parameters]))
    np.testing.assert_allclose(*results, rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize(
    "name", ["SGD", "AdamW", "RMSprop", "NaturalGradient", "AutoHypergradientAdamW"]
)
def test_memory_order_changes_no_step(mode, name):
    def ordered(seed, transposed):
        data = sample((3, 5), seed=seed)
        return nn.tensor(data.T.copy()).T if transposed else nn.tensor(data)

    results = []
    for weight_flag, grad_flag in [(False, False), (True, False), (False, True), (True, True)]:
        weight = nn.Parameter(ordered(0, weight_flag))
        options = {"momentum": 0.9} if name == "SGD" else {}
        optimizer = getattr(optim, name)([weight], lr=0.01, **options)
        for step in (1, 2):
            weight.grad = ordered(step, grad_flag)
            utils.clip_grad_norm_(weight, 1.0)
            optimizer.step()
            saved = optimizer.state_dict()
            for key, x in saved["state"][0].items():
                if x.ndim == 2 and weight_flag:
                    saved["state"][0][key] = x.T.contiguous().T
            optimizer.load_state_dict(saved)
        results.append(to_numpy(weight))
    np.testing.assert_allclose(results[1:], [results[0]] * 3, rtol=1e-5, atol=1e-6)


def test_an_array_scalar_is_converted_like_any_array(fused):
    scalar, like = xp.ones(2, dtype=xp.float64).sum(), xp.ones(1, dtype=xp.float32, device="cpu")
    assert (matched(scalar, like).dtype, matched(scalar, like).device) == (like.dtype, like.device)
