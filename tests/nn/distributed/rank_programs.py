"""What every rank runs for test_distributed.py: `mpiexec -n 2 python rank_programs.py NAME...`.

Among the names, "cpu" and "gpu" choose the device for the programs that follow.
"""

import copy
import datetime
import sys
import time
import warnings
from unittest import mock

import numpy as np
import pytest

import grilly
import grilly.array as xp
import grilly_nn as nn
import grilly_nn.distributed as dist
from documented import programs_in
from grilly_nn._runtime._ranks import _group
from grilly_nn.parallel import DistributedDataParallel
from grilly_nn.utils.data.distributed import DistributedSampler
from support import counting, sample

F = nn.functional
X, Y = sample((24, 4)), sample((24, 2), seed=1)


def network(seed):
    nn.manual_seed(seed)
    return nn.Sequential(nn.Linear(4, 6), nn.Tanh(), nn.Linear(6, 2))


def share(data):
    return nn.tensor(data[dist.get_rank() :: dist.get_world_size()])


def loss_on_share(model, rows=slice(12)):
    return F.mse_loss(model(share(X[rows])).float(), share(Y[rows]))


def loss_on_all(model, rows=slice(12)):
    return F.mse_loss(model(nn.tensor(X[rows])).float(), nn.tensor(Y[rows]))


def pair(**options):
    """A wrapped model that started from another seed on each rank, and a copy of rank 0's."""
    return DistributedDataParallel(network(dist.get_rank()), **options), network(0)


def values(tensors):
    return np.concatenate([x.numpy(force=True).astype("float64").ravel() for x in tensors])


def gradients(model):
    return values(x.grad for x in model.parameters())


def assert_close(actual, expected, atol=1e-6):
    np.testing.assert_allclose(actual, expected, rtol=0, atol=atol)


def same_on_all_ranks(data):
    found = [nn.tensor(np.zeros_like(data)) for _ in range(dist.get_world_size())]
    dist.all_gather(found, nn.tensor(data))
    return all(np.array_equal(x.numpy(), data) for x in found)


def training_matches_one_process():
    dataset = nn.TensorDataset(nn.tensor(X), nn.tensor(Y))
    model, alone = pair(device_ids=[nn.cuda.current_device()], bucket_cap_mb=100 / 2**20)
    start = values(alone.parameters())
    samplers = DistributedSampler(dataset), DistributedSampler(dataset, 1, 0)
    sizes = 12 // dist.get_world_size(), 12
    for trained, sampler, size in zip((model, alone), samplers, sizes, strict=True):
        optimizer = nn.optim.SGD(trained.parameters(), lr=0.1, momentum=0.9)
        for epoch in range(3):
            sampler.set_epoch(epoch)
            for x, y in nn.DataLoader(dataset, size, sampler=sampler):
                optimizer.zero_grad()
                F.mse_loss(trained(x), y).backward()
                optimizer.step()
    assert abs(values(alone.parameters()) - start).max() > 0.05
    assert_close(values(model.parameters()), values(alone.parameters()))
    assert same_on_all_ranks(values(model.parameters()))
    assert list(model.state_dict()) == [f"module.{name}" for name in alone.state_dict()]


def a_bucket_is_one_transfer_each_way():
    x, y = share(X[:12]) + 0, share(Y[:12]) + 0
    grilly.evaluate(x.array, y.array)
    # The parameters have 96, 24, 48 and 8 bytes.
    for cap_bytes, buckets in [(1000, 1), (100, 2), (0, 4)]:
        model, alone = pair(bucket_cap_mb=cap_bytes / 2**20)
        loss = F.mse_loss(model(x), y)
        grilly.synchronize()
        with counting() as counts:
            loss.backward()
            grilly.synchronize()
        assert (counts["downloads"], counts["uploads"]) == (buckets, buckets)
        assert (counts["downloaded_bytes"], counts["host_ops"]) == (176, 0)
        loss_on_all(alone).backward()
        assert_close(gradients(model), gradients(alone))


def no_sync_adds_up_on_each_rank():
    model, alone = pair()
    with model.no_sync():
        loss_on_share(model).backward()
    assert not same_on_all_ranks(gradients(model))
    loss_on_share(model, slice(12, 24)).backward()
    (loss_on_all(alone) + loss_on_all(alone, slice(12, 24))).backward()
    assert_close(gradients(model), gradients(alone))


def every_backward_through_an_output_averages():
    model, alone = pair()
    for loss in [loss_on_share(model), loss_on_share(model, slice(12, 24))]:
        loss.backward()
    (loss_on_all(alone) + loss_on_all(alone, slice(12, 24))).backward()
    assert_close(gradients(model), gradients(alone))
    if dist.get_rank() == 0:
        loss_on_share(model.module).backward()
        nn.autograd.grad(loss_on_share(model), list(model.parameters()))
    dist.barrier()


def a_copy_trains_on_its_own():
    model, alone = pair()
    loss_on_share(model).backward()
    twin = copy.deepcopy(model)
    for trained in (twin, model):
        trained.zero_grad()
    loss_on_share(twin).backward()
    loss_on_all(alone).backward()
    assert_close(gradients(twin), gradients(alone))
    assert all(x.grad is None for x in model.parameters())


class Branches(nn.Module):
    def __init__(self):
        super().__init__()
        self.weights = nn.ParameterList([nn.Parameter(nn.ones(2)) for _ in range(3)])

    def forward(self, x, branch):
        return {"output": x * (2 if branch is None else self.weights[branch])}


def unused_parameters_count_as_zeros():
    rank, size = dist.get_rank(), dist.get_world_size()
    model = DistributedDataParallel(Branches(), find_unused_parameters=True)
    first, second, third = model.module.weights
    x = nn.full((2,), 6.0, requires_grad=True)
    model(x, min(rank, 1))["output"].sum().backward()
    assert_close(values([first.grad, second.grad]), np.repeat([6 / size, 6 - 6 / size], 2))
    assert third.grad is None
    model.zero_grad()
    model(x, 2 if rank == 0 else None)["output"].sum().backward()
    assert (first.grad, second.grad, third.grad.tolist()) == (None, None, [6 / size] * 2)


def a_parameter_that_thaws_is_averaged():
    module, alone = network(dist.get_rank()), network(0)
    module[0].requires_grad_(False)
    model = DistributedDataParallel(module)
    loss_on_share(model).backward()
    assert module[0].weight.grad is None
    model.requires_grad_().zero_grad()
    loss_on_share(model).backward()
    loss_on_all(alone).backward()
    assert_close(gradients(model), gradients(alone))


class Counting(nn.Linear):
    def __init__(self):
        super().__init__(4, 2)
        self.register_buffer("calls", nn.tensor(10 * dist.get_rank()))
        self.register_buffer("mask", nn.full((1,), 1.0 + dist.get_rank()).expand(2))

    def forward(self, x):
        self.calls += 1 + dist.get_rank()
        return super().forward(x) * self.mask


def buffers_follow_the_first_rank():
    step = 1 + dist.get_rank()
    for broadcasts, expected in [(True, 2 + step), (False, 3 * step)]:
        model = DistributedDataParallel(Counting(), broadcast_buffers=broadcasts)
        sum(loss_on_share(model) for _ in range(3)).backward()
        assert (model.module.calls.item(), model.module.mask.tolist()) == (expected, [1, 1])


def an_overflow_on_one_rank_skips_the_step_on_all():
    model, alone = pair()
    optimizer, scaler = nn.optim.SGD(model.parameters(), lr=0.1), nn.GradScaler(init_scale=64)
    for factor in (1e9 if dist.get_rank() == 1 else 1, 1):
        assert_close(values(model.parameters()), values(alone.parameters()), atol=0)
        optimizer.zero_grad()
        with nn.autocast("cuda"):
            loss = loss_on_share(model) * factor
        scaler.scale(loss).backward()
        scaler.step(optimizer)
        scaler.update()
    assert scaler.get_scale() == 32
    loss_on_all(alone).backward()
    expected = values(alone.parameters()) - 0.1 * gradients(alone)
    assert_close(values(model.parameters()), expected, atol=2e-4)
    assert same_on_all_ranks(values(model.parameters()))


def half_precision_gradients_do_not_overflow():
    for dtype, large in [(nn.float16, 2.0**15), (nn.bfloat16, 2.0**127)]:
        model = DistributedDataParallel(Branches().to(dtype))
        x = nn.tensor([large, dist.get_rank()], dtype=dtype)
        model(x, 0)["output"].backward(nn.ones_like(x))
        grad = model.module.weights[0].grad
        assert (grad.dtype, grad.tolist()) == (dtype, [large, (dist.get_world_size() - 1) / 2])


def collectives_match_numpy():
    rank, size = dist.get_rank(), dist.get_world_size()
    assert dist.get_node_local_rank() == rank
    data = sample((size, 2, 3))
    references = {"SUM": np.sum, "AVG": np.mean, "PRODUCT": np.prod, "MIN": np.min, "MAX": np.max}
    for op in dist.ReduceOp:
        x = nn.tensor(data[rank].T).T
        dist.all_reduce(x, op)
        assert_close(x.numpy(), references[op.name](data, axis=0))
    for own, total in [
        (2**60 + 1, size * (2**60 + 1)),
        (rank == 1, True),
        (1j, size * 1j),
        ([], []),
    ]:
        dist.all_reduce(x := nn.tensor(own))
        assert x.tolist() == total
    dist.broadcast(x := nn.tensor(data[rank]), src=1)
    np.testing.assert_array_equal(x.numpy(), data[1])
    dist.all_gather(list(x := nn.zeros(size, 2, 3)), nn.tensor(data[rank]))
    np.testing.assert_array_equal(x.numpy(), data)


def reductions_of_extreme_values_match_numpy():
    rank, size = dist.get_rank(), dist.get_world_size()
    references = {"SUM": np.add, "PRODUCT": np.multiply, "MIN": np.minimum, "MAX": np.maximum}
    for dtype in ("int8", "uint8", "int16", "uint16", "uint32", "uint64"):
        limits = np.iinfo(dtype)
        data = np.random.default_rng(0).integers(limits.min, limits.max, (size, 300), dtype)
        for name, reference in references.items():
            dist.all_reduce(x := nn.tensor(data[rank]), dist.ReduceOp[name])
            np.testing.assert_array_equal(x.numpy(), reference.reduce(data, dtype=dtype))
    for op, number in [(dist.ReduceOp.MIN, 0), (dist.ReduceOp.MAX, size - 1)]:
        x = nn.tensor([np.nan if place == rank else float(rank) for place in range(size + 1)])
        dist.all_reduce(x, op)
        np.testing.assert_array_equal(x.numpy(), [np.nan] * size + [number])


def large_messages_go_in_pieces():
    with mock.patch.object(_group, "_LARGEST_MESSAGE_BYTES", 16):
        collectives_match_numpy()


def transposed_parameters_and_gradients_are_averaged():
    model = nn.Linear(4, 2, bias=False)
    model.weight = nn.Parameter(nn.tensor(X[:4, :2] + dist.get_rank()).T)
    model.weight.grad = nn.zeros(4, 2).T
    wrapped = DistributedDataParallel(model)
    assert_close(model.weight.detach().numpy(), X[:4, :2].T)
    (wrapped(share(X)) * share(Y)).sum().backward()
    assert_close(model.weight.grad.numpy(), Y.T @ X / dist.get_world_size())


def different_models_are_refused():
    wider = dist.get_rank() == 1
    message = r"rank 0 has weight, float32 of shape \(2, 4\), rank 1 has weight, .* \(3, 4\)"
    with pytest.raises(RuntimeError, match=message):
        DistributedDataParallel(nn.Linear(4, 2 + wider))
    with pytest.raises(RuntimeError, match="rank 0 has nothing more, rank 1 has bias"):
        DistributedDataParallel(nn.Linear(4, 2, bias=wider))
    dist.barrier()


def bad_arguments_leave_the_group_usable():
    x, model = nn.ones(2), pair()[0]
    for error, message, call in [
        (RuntimeError, "under grilly.jit", lambda: grilly.jit(model)(nn.ones(1, 4))),
        (RuntimeError, "under grilly.jit", lambda: grilly.jit(dist.all_reduce)(x)),
        (TypeError, "takes tensors", lambda: dist.all_reduce(xp.ones(2))),
        (TypeError, "must be a ReduceOp", lambda: dist.all_reduce(x, "sum")),
        (TypeError, "AVG is not defined", lambda: dist.all_reduce(nn.tensor(1), dist.ReduceOp.AVG)),
        (ValueError, "read-only", lambda: dist.all_reduce(x.expand(3, 2))),
        (ValueError, "src is 99", lambda: dist.broadcast(x, 99)),
        (ValueError, "must hold", lambda: dist.all_gather([x], x)),
        (ValueError, "already in a process group", dist.init_process_group),
        (TypeError, "wraps a Module", lambda: DistributedDataParallel(x)),
        (RuntimeError, "no parameter", lambda: DistributedDataParallel(nn.Tanh())),
        (ValueError, "bucket_cap_mb", lambda: pair(bucket_cap_mb=-1)),
        (ValueError, "one device of the module", lambda: pair(device_ids=["cpu"])),
    ]:
        if dist.get_rank() == 0:
            with pytest.raises(error, match=message):
                call()
    dist.barrier()


def the_documented_program_runs_and_the_group_can_be_joined_again():
    dist.destroy_process_group()
    exec(programs_in("docs/distributed.md")[2], names := {})
    assert not dist.is_initialized()
    with pytest.raises(ValueError, match="asked for rank -1 of 99"):
        dist.init_process_group(world_size=99)
    dist.init_process_group("nccl", "env://")
    assert same_on_all_ranks(values(names["model"].parameters()))
    assert names["loss"].item() < 0.1


NEEDING_A_GPU = [training_matches_one_process, a_bucket_is_one_transfer_each_way]
NEEDING_A_GPU += [half_precision_gradients_do_not_overflow, bad_arguments_leave_the_group_usable]
ON_ANY_DEVICE = [
    reductions_of_extreme_values_match_numpy,
    large_messages_go_in_pieces,
    transposed_parameters_and_gradients_are_averaged,
    no_sync_adds_up_on_each_rank,
    every_backward_through_an_output_averages,
    a_copy_trains_on_its_own,
    unused_parameters_count_as_zeros,
    a_parameter_that_thaws_is_averaged,
    buffers_follow_the_first_rank,
    an_overflow_on_one_rank_skips_the_step_on_all,
    collectives_match_numpy,
    different_models_are_refused,
    the_documented_program_runs_and_the_group_can_be_joined_again,
]


def cpu():
    grilly.set_default_device("cpu")


def gpu():
    nn.cuda.set_device(dist.get_node_local_rank() % nn.cuda.device_count())


def one_rank_raises():
    if dist.get_rank() == 1:
        raise KeyError("no such sample")
    time.sleep(3600)


def one_rank_has_fewer_batches():
    model = DistributedDataParallel(network(0))
    for _ in range(2 - dist.get_rank()):
        loss_on_share(model).backward()


def the_ranks_call_different_collectives():
    dist.all_reduce(nn.ones(2 + dist.get_rank()))


def one_rank_stalls():
    dist.destroy_process_group()
    dist.init_process_group(timeout=datetime.timedelta(seconds=2))
    if dist.get_rank() == 1:
        time.sleep(3600)
    try:
        dist.barrier()
    except TimeoutError as error:
        print(error, flush=True)


if __name__ == "__main__":
    warnings.simplefilter("error")
    dist.init_process_group(timeout=datetime.timedelta(minutes=5))
    for name in sys.argv[1:]:
        globals()[name]()
        print(f"rank {dist.get_rank()} passed {name}\n", end="", flush=True)
