"""A tensor on `cpu` that meets one on a GPU is moved, and its gradient comes back."""

import copy

import numpy as np
import pytest

import grilly
import grilly_nn as nn
import grilly_nn.functional as F
from nn_support import assert_close, tensors_in
from support import sample


def assigned(x, y):
    z = x * 1
    z[0] = y[1]
    z[y > 0] = 2
    return z.mul_(y).copy_(z + y)


def labels(x):
    return x.argmax(1)


PROGRAMS = {
    "operators": lambda x, y: (x + y * x, x > y, x @ y, x[0] @ y, x * y[0, 0], x.lerp(y, 0.3)),
    "choices": lambda x, y: (nn.where(x > 0, y, 0), x.masked_fill(y > 0, 1), x.clamp(min=y)),
    "joins": lambda x, y: (nn.cat([x, y]), nn.stack([x, y]), x.diff(prepend=y)),
    "products": lambda x, y: (nn.einsum("ij,jk", x, y), nn.tensordot(x, y), nn.addmm(y, x, x)),
    "linalg": lambda x, y: (nn.linalg.solve(x, y), x.cross(y, 1), x[0].outer(y[0])),
    "indices": lambda x, y: (x[labels(y)], x.gather(1, y.argsort()), x.index_select(0, labels(y))),
    "scatters": lambda x, y: (x.scatter(1, y.argsort(), y), x.index_add(0, labels(y), y)),
    "searches": lambda x, y: (nn.bucketize(x, y[0].sort().values), x.masked_select(y > 0)),
    "writes": assigned,
    "losses": lambda x, y: (
        F.mse_loss(x, y),
        F.cross_entropy(x, labels(y), y[0].detach().abs()),
        F.nll_loss(x, labels(y), y[0].detach().abs()),
        F.binary_cross_entropy(x.sigmoid(), y.sigmoid()),
        F.binary_cross_entropy_with_logits(x, y.sigmoid(), pos_weight=y[0].detach()),
    ),
    "layers": lambda x, y: (
        F.linear(x, y, x[0]),
        F.embedding(labels(x), y),
        F.scaled_dot_product_attention(x, y, y, x > -1),
        F.prefix_scan_causal(x, y),
    ),
}
MODULES = {
    "conv": lambda: nn.Sequential(nn.Conv1d(4, 4, 2), nn.PReLU(), nn.ConvTranspose1d(4, 4, 2)),
    "batch norm": lambda: nn.BatchNorm1d(4, momentum=None),
    "instance norm": lambda: nn.InstanceNorm1d(4, track_running_stats=True),
    "layer norm": lambda: nn.LayerNorm(4),
    "lstm": lambda: nn.LSTM(4, 3),
    "transformer": lambda: nn.TransformerEncoderLayer(4, 2, 4, 0.0),
    "lora": lambda: nn.LoRALinear(4, 2, 1),
    "spiking": lambda: nn.Sequential(nn.snn.ParametricLIFNode(step_mode="m")),
}


def outputs_and_gradients(result, leaves):
    sum(x.sum() for x in tensors_in(result) if x.requires_grad).backward()
    assert all(x.grad is None or x.grad.device == x.device for x in leaves)
    return tensors_in(result), [x.grad for x in leaves]


@pytest.mark.parametrize("devices", [("cpu", "cuda"), ("cuda", "cpu")])
@pytest.mark.parametrize("name", PROGRAMS)
def test_functions_of_tensors_on_both(relaxed, name, devices):
    def run(*places):
        leaves = [
            nn.tensor(sample((3, 3), seed=seed), device=place, requires_grad=True)
            for seed, place in enumerate(places)
        ]
        return outputs_and_gradients(PROGRAMS[name](*leaves), leaves)

    assert_close(run(*devices), run("cpu", "cpu"))


@pytest.mark.parametrize("devices", [("cpu", "cuda"), ("cuda", "cpu")])
@pytest.mark.parametrize("name", MODULES)
def test_a_module_with_its_input_elsewhere(relaxed, name, devices):
    built = MODULES[name]()

    def run(of_module, of_input):
        module = copy.deepcopy(built).to(of_module)
        x = nn.tensor(sample((2, 4, 4)), device=of_input, requires_grad=True)
        found = outputs_and_gradients(module(x), [x, *module.parameters()])
        return found, list(module.buffers())

    assert_close(run(*devices), run("cpu", "cpu"), atol=1e-5)


def test_the_result_is_on_the_gpu_and_a_target_stays(fused):
    host, gpu = nn.ones(2, device="cpu"), nn.ones(2)
    assert (host + gpu).is_cuda
    assert not host.add_(gpu).is_cuda
    with pytest.raises(ValueError, match="broadcast"):
        host + nn.ones(3)


def test_a_jitted_function_follows_a_shared_numpy_array(relaxed):
    data = np.arange(3, dtype="float32")
    table = nn.from_numpy(data)
    look_up = grilly.jit(lambda index: table[index] + table)
    assert look_up(nn.tensor([2, 2, 2])).tolist() == [2, 3, 4]
    assert look_up(nn.tensor([1, 1, 1])).tolist() == [1, 2, 3]
    data += 10
    assert look_up(nn.tensor([0, 0, 0])).tolist() == [20, 21, 22]


def test_a_number_keeps_a_result_on_cpu():
    whole = nn.tensor([-1, 0, 3], device="cpu")
    found = 2**whole, whole.fmod(2), whole.float().fmod(2), *whole.unique(return_inverse=True)
    assert [x.device.type for x in found] == ["cpu"] * 5
    assert [x.tolist() for x in found[:3]] == [[0, 1, 8], [-1, 0, 1], [-1, 0, 1]]
