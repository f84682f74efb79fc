"""`torch.compile(backend="grilly")`."""

import contextlib
import cProfile
import gc

import torch
import torch.nn.functional as F
from torch import nn

from torch_device_support import assert_close, floats, moved, with_gradients


def test_a_training_step_is_replayed_with_the_present_weights(fused):
    torch.manual_seed(0)
    reference = nn.Linear(4, 4)
    model = moved(reference)
    compiled = torch.compile(model, backend="grilly")
    for step in range(5):
        # Two calls before one backward must each keep what they saved.
        x = floats(2, 4, 4, seed=step)
        (reference(x[0]) * reference(x[1])).sum().backward()
        with cProfile.Profile() if step == 4 else contextlib.nullcontext() as calls:
            (compiled(moved(x[0])) * compiled(moved(x[1]))).sum().backward()
        assert_close(model.weight.grad, reference.weight.grad)
        for weights in (reference, model):
            weights.weight.data -= 0.01 * weights.weight.grad
            weights.zero_grad()
    called = {getattr(it.code, "co_name", "") for it in calls.getstats()}
    assert "replay" in called and not {"_addmm", "_linear"} & called
    model.weight = nn.Parameter(torch.zeros_like(model.weight))
    assert_close(compiled(moved(x[0])), reference.bias.expand(4, 4))


def test_a_recording_draws_anew_and_frees_dead_weights(fused):
    function = torch.compile(lambda w: F.dropout(w[:64]), backend="grilly")
    weights = torch.ones(1 << 18).to("grilly")
    assert len({tuple(function(weights).tolist()) for _ in range(4)}) == 4
    gc.collect()
    before = torch.grilly.memory_allocated()
    del weights
    torch.grilly.synchronize()
    assert torch.grilly.memory_allocated() <= before - (1 << 20)


def test_layers_views_and_buffers(relaxed):
    def function(norm, x, labels):
        y = norm(x).transpose(0, 1)
        first, second = F.scaled_dot_product_attention(y, y, y, is_causal=True).chunk(2, -1)
        return F.cross_entropy(first.flatten(1), labels), second, y * 2, norm.running_var

    inputs = nn.BatchNorm1d(3), floats(2, 3, 4), torch.tensor([0, 3, 1])
    compiled = torch.compile(function, backend="grilly", fullgraph=True)
    actual = with_gradients(compiled, moved(inputs))
    assert_close(actual, with_gradients(function, inputs), rtol=1e-4, atol=1e-4)
    assert actual[0][2].stride() == (4, 12, 1)


def test_linear_layers_stay_whole(relaxed):
    inputs = nn.Sequential(nn.Linear(4, 4), nn.Linear(4, 2, bias=False)), floats(2, 3, 4)
    with cProfile.Profile() as calls:
        compiled = torch.compile(lambda model, x: model(x), backend="grilly")
        actual = with_gradients(compiled, moved(inputs))
    assert "_linear_gradients" in {getattr(it.code, "co_name", "") for it in calls.getstats()}
    assert_close(actual, with_gradients(lambda model, x: model(x), inputs))


def test_a_generator_is_made_and_used_inside(relaxed):
    def function(x):
        generator = torch.Generator(x.device).manual_seed(1)
        return x + torch.rand(3, generator=generator, device=x.device)

    x = moved(floats(3))
    assert_close(torch.compile(function, backend="grilly")(x), function(x))


def test_changing_shapes_writes_breaks_and_missing_operations(relaxed):
    def function(x):
        x[0] += len(x)
        if x.sum() > 0:
            x = x.as_strided((2,), (2,)) * 2
        return x.view(-1, 1) + 1

    compiled = torch.compile(function, backend="grilly", dynamic=True)
    for length in (3, 4):
        ours, theirs = torch.ones(length, device="grilly"), torch.ones(length)
        assert_close((compiled(ours), ours), (function(theirs), theirs))


def test_tensors_of_the_cpu_are_moved_there_and_back(relaxed):
    x = floats(3)
    torch.testing.assert_close(torch.compile(lambda x: x.sin(), backend="grilly")(x), x.sin())
