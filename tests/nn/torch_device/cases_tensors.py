"""Tensors on the device: views, writes, layouts, memory, copies, files and errors."""

import copy
import gc
import io
import pickle

import pytest
import torch
import torch.nn.functional as F
from safetensors.torch import load, save

import grilly
from support import counting, running_in
from torch_device_support import assert_close, check, floats, moved

pytestmark = pytest.mark.usefixtures("relaxed")


def test_writes_through_views_reach_every_other_view():
    def program(x):
        before, row, column = x * 2, x[1], x.t()[2]
        row += 10
        column.mul_(row[:3].clone())
        x.view(-1)[::5] = -1
        x.diagonal().clamp_(max=0)
        x[:, 1:].unfold(1, 2, 1)[0, 0].zero_()
        x.view(torch.int32)[2, 0] += 1
        x[x > 10] = 7
        x[[0, 0], 1] += 1
        return x, before, row, column, x.expand(2, 3, 4).sum(0)

    check(program, floats(3, 4))
    with running_in("fused"):
        check(program, floats(3, 4))


@pytest.mark.parametrize(
    "function",
    [
        torch.clone,
        lambda x: x.pow(1),
        lambda x: x.sum(()).view(()) * 0 + x.flip([]),
        lambda x: torch.cat([x]),
        lambda x: x.to(torch.float32, copy=True),
        lambda x: F.pad(x, (0, 0)),
        lambda x: x.repeat(1),
    ],
)
def test_a_result_never_shares_its_operands_memory(function):
    x = torch.ones(3, device="grilly")
    function(x).add_(1)
    assert x.tolist() == [1, 1, 1]


def test_results_have_pytorchs_strides():
    def program(x, y):
        z = x.permute(0, 2, 3, 1)
        last = x.contiguous(memory_format=torch.channels_last)
        return z + 1, z * y, y * z, z.half(), z.clone(), torch.ones_like(z), last.relu(), z.sum(1)

    check(program, floats(2, 3, 4, 5), floats(2, 4, 5, 3), check_stride=True)


def test_promotion_is_pytorchs():
    def program(whole, half, byte):
        wide = half.double()[0]
        return whole / 2, whole * 1.5, whole + half, half * wide, byte - 300, whole.sin(), byte > -1

    inputs = torch.arange(3), floats(3).half(), torch.arange(3, dtype=torch.uint8)
    check(program, *inputs)
    torch.set_default_dtype(torch.float64)
    try:
        check(program, *inputs)
    finally:
        torch.set_default_dtype(torch.float32)


def test_lazy_conjugates_are_read_and_written():
    def program(z):
        z.conj().imag.copy_(z.real * 2)
        z.conj().addmm_(z.clone(), z.clone())
        return z.conj() @ z.mH, z.conj().imag.clone(), z.conj().cpu().to(z.device)

    check(program, torch.view_as_complex(floats(2, 2, 2)))


def test_out_and_resize_keep_what_pytorch_keeps():
    def program(x):
        out, longer = x.new_empty(0), x.clone().resize_(20)
        torch.add(x, 1, out=out)
        torch.mul(x[0], 2, out=x[1])
        return out, x, longer[:12], x.new_empty(0).set_(x.untyped_storage(), 1, (2,), (3,))

    check(program, floats(3, 4))


def test_dtypes_that_grilly_lacks_are_stored_and_converted():
    check(lambda x: x.to(torch.float8_e4m3fn).t().clone().float(), floats(2, 3))


def test_a_chain_of_operations_is_one_kernel(fused):
    x = moved(floats(3, 4))
    with counting() as counts:
        ((x.t() * 2 + 1).relu().t().reshape(12) - 1).cpu()
    assert counts["dispatches"] == 1


def test_memory_is_freed_with_the_last_view(fused):
    def allocated():
        torch.grilly.synchronize()
        return torch.grilly.memory_allocated()

    gc.collect()
    before = allocated()
    x = torch.ones(1 << 18).to("grilly")
    view = x[5:]
    del x
    gc.collect()
    assert allocated() >= before + (1 << 20)
    assert view[0].item() == 1
    del view
    assert allocated() == before


def _through_file(value, **options):
    torch.save(value, file := io.BytesIO())
    return torch.load(io.BytesIO(file.getvalue()), **options)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, _through_file])
def test_copies_keep_what_is_shared(duplicate):
    x = moved(floats(3, 4))
    whole, part = duplicate((x, x[1:].t()))
    assert_close((whole, part), (x, x[1:].t()), check_stride=True)
    part.zero_()
    assert not whole[1:].any() and x.all()


def test_files_open_on_either_device():
    x = floats(3, 4).bfloat16()
    assert torch.equal(_through_file(moved(x), map_location="cpu"), x)
    assert torch.equal(load(save({"x": moved(x)}))["x"], x)
    assert_close(_through_file(x, map_location="grilly"), x)
    assert_close(pickle.loads(pickle.dumps(moved(x))), x)


def test_printing_shows_the_values_and_the_device():
    x = torch.tensor([1.5, 2], device="grilly")
    assert repr(x) == "tensor([1.5000, 2.0000], device='grilly:0')"
    assert f"{x[0]:.1f}" == "1.5"


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning", "ignore:This DataLoader will")
@pytest.mark.parametrize("workers", [0, 1])
def test_a_loader_may_pin_memory(workers):
    data = floats(4, 2)
    loader = torch.utils.data.DataLoader(data, 2, pin_memory=True, num_workers=workers)
    batches = [x.to("grilly", non_blocking=True) for x in loader]
    assert torch.equal(torch.cat(batches).to("cpu", non_blocking=True), data)


def test_seeds_and_states_repeat_the_draws():
    def draw(**options):
        return torch.rand(50, device="grilly", **options).tolist()

    torch.manual_seed(1)
    first, state, second = draw(), torch.grilly.get_rng_state(), draw()
    torch.manual_seed(1)
    with torch.random.fork_rng(device_type="grilly"):
        assert draw() == first != second
    assert draw() == first
    draw()
    torch.grilly.set_rng_state(_through_file(state))
    assert draw() == second
    assert len({tuple(draw(generator=torch.Generator().manual_seed(2))) for _ in range(2)}) == 1
    with pytest.raises(RuntimeError, match="get_rng_state"):
        torch.grilly.set_rng_state(torch.get_rng_state())


@pytest.mark.parametrize(
    "draw",
    [
        lambda x: x.uniform_(2, 5),
        lambda x: x.normal_(1, 3),
        lambda x: x.log_normal_(0, 0.25),
        lambda x: x.exponential_(2),
        lambda x: x.geometric_(0.3),
        lambda x: x.cauchy_(1, 2).atan(),
        lambda x: x.bernoulli_(0.2),
        lambda x: x.random_(3, 9),
        lambda x: x.random_(5),
        lambda x: torch.randint_like(x, 2, 6),
        lambda x: torch.randperm(len(x), device=x.device).float(),
        lambda x: torch.normal(x, 2),
        lambda x: torch.poisson(x * 4),
        lambda x: torch.distributions.Gamma(x * 3, 2).sample(),
        lambda x: torch.distributions.Beta(x * 2, x * 5).sample(),
        lambda x: torch.multinomial(x[:3].cumsum(0), len(x), True).float(),
        lambda x: F.dropout(x, 0.3),
    ],
)
def test_draws_have_pytorchs_mean_and_spread(draw):
    torch.manual_seed(0)
    check(lambda x: torch.std_mean(draw(x)), torch.ones(4000), rtol=0.12, atol=0)


def test_what_the_table_lacks_runs_on_the_cpu_with_one_warning():
    with pytest.warns(grilly.FallbackWarning, match="special_airy_ai") as caught:
        for _ in range(2):
            check(torch.special.airy_ai, floats(3))
    assert len(caught) == 1
    with running_in("fused"), pytest.raises(RuntimeError, match=r"airy_ai.*GRILLY_STRICT"):
        torch.special.airy_ai(moved(floats(3)))


@pytest.mark.parametrize(
    ("wrong", "error", "message"),
    [
        (lambda x: x + torch.ones(3), RuntimeError, "same device"),
        (lambda x: torch.ones(()).add_(x[0]), RuntimeError, "cpu"),
        (lambda x: x + x[:2], RuntimeError, r"aten::add.*\(3,\)"),
        (lambda x: x.long().mul_(0.5), RuntimeError, "can't be cast"),
        (lambda x: x[:1].add_(x), RuntimeError, "broadcast shape"),
        (lambda x: x @ x.double(), RuntimeError, "dtype"),
        (lambda x: x.sum(2), IndexError, "2"),
        (lambda x: x.gather(0, -x.long()).cpu(), IndexError, "bounds"),
        (lambda x: x.as_strided((4,), (1,)), RuntimeError, "out of bounds"),
        (lambda x: x.to("grilly:1"), RuntimeError, "no device grilly:1"),
    ],
)
def test_bad_input_is_named(wrong, error, message):
    with pytest.raises(error, match=message):
        wrong(torch.ones(3, device="grilly"))


def test_an_error_in_backward_is_raised():
    x = torch.ones(3, device="grilly", requires_grad=True)
    y = x * 2
    y.register_hook(lambda gradient: gradient + gradient[:2])
    with pytest.raises(RuntimeError, match="aten::add"):
        y.sum().backward()

    class Interrupted(torch.autograd.Function):
        forward = staticmethod(lambda ctx, x: x * 2)

        @staticmethod
        def backward(ctx, gradient):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        torch.autograd.grad(Interrupted.apply(x).sum(), x)
