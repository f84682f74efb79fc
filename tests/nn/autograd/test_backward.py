"""The engine: accumulation, orders, hooks, custom functions, checkpoints and memory."""

import gc
import threading

import numpy as np
import pytest

import grilly
import grilly.array as xp
import grilly_nn as nn
from grilly_nn import autograd
from grilly_nn.autograd import Function, checkpoint, grad, gradcheck, once_differentiable
from nn_support import assert_close
from support import counting, run_python, running_in, sample

pytestmark = pytest.mark.usefixtures("fused")


def leaf(*values):
    return nn.tensor(values, dtype=nn.float32, requires_grad=True)


@pytest.fixture
def without_collector():
    gc.collect()
    gc.disable()
    yield
    gc.enable()


def test_gradients_accumulate_in_arrays_of_their_own():
    x, y, z, seed = leaf(1, 2), leaf(3, 4), leaf(5, 6), nn.ones(2)
    (x + y + z.view(2)).backward(seed)
    x.grad.mul_(5)
    z.grad.mul_(7)
    (x + y).sum().backward()
    assert [t.tolist() for t in (x.grad, y.grad, z.grad, seed)] == [[6, 6], [2, 2], [7, 7], [1, 1]]


def test_a_freed_graph_cannot_be_used_again():
    x = leaf(2)
    y = x * x
    y.backward(retain_graph=True)
    y.backward()
    assert x.grad.item() == 8
    with pytest.raises(RuntimeError, match="retain_graph"):
        y.backward()


def test_higher_orders():
    x = leaf(2)
    y, found = x**4, []
    for _ in range(3):
        (y,) = grad(y, x, create_graph=True)
        found.append(y.item())
    assert (found, x.grad) == ([32, 48, 48], None)


def test_grad_of_intermediates_and_of_unused_inputs():
    x, unused = leaf(2), leaf(1)
    middle = x * 3
    y = middle * middle
    with pytest.raises(RuntimeError, match="allow_unused"):
        grad(y, [x, unused], retain_graph=True)
    found = grad(y, [middle, x, y, unused], retain_graph=True, allow_unused=True)
    assert [g and g.item() for g in found] == [12, 36, 1, None]
    y.backward(inputs=[middle])
    assert (middle.grad.item(), x.grad) == (12, None)


@pytest.mark.parametrize(
    ("message", "action"),
    [
        ("does not require grad", lambda: nn.ones(1).backward()),
        ("scalar", lambda: leaf(1, 2).backward()),
        ("shape", lambda: leaf(1, 2).backward(nn.ones(3))),
        ("does not fit", lambda: setattr(leaf(1), "grad", nn.ones(2))),
    ],
)
def test_misuse_is_named(message, action):
    with pytest.raises(RuntimeError, match=message):
        action()


def test_hooks_see_the_whole_gradient_once_and_can_replace_it():
    x, seen = leaf(1), []
    y = x * 2
    y.retain_grad()
    y.register_hook(lambda g: g * 10)
    y.register_hook(seen.append).remove()
    x.register_hook(lambda g: seen.append(g.item()))
    x.register_post_accumulate_grad_hook(lambda t: seen.append(-t.grad.item()))
    (y + y + x).backward()
    assert (seen, y.grad.item()) == ([41, -41], 20)


def test_modes_as_blocks_and_decorators():
    x = leaf(1)

    def records():
        return (x * 2).requires_grad

    def generate():
        yield records()
        yield records()

    for switch in nn.no_grad, nn.no_grad(), nn.inference_mode(), nn.set_grad_enabled(False):
        assert not switch(records)()
    assert [(inside, records()) for inside in nn.no_grad()(generate)()] == [(False, True)] * 2
    elsewhere = []
    with nn.set_grad_enabled(False):
        thread = threading.Thread(target=lambda: elsewhere.append(records()))
        thread.start()
        thread.join()
        assert (records(), nn.enable_grad(records)(), elsewhere) == (False, True, [True])
    assert records()


def test_autocast_lowers_products_and_gradients_keep_their_dtype():
    w = nn.ones(2, 2, requires_grad=True)
    with nn.autocast("cuda"):
        y = w @ w
        with nn.autocast(enabled=False):
            assert (w @ w).dtype == nn.float32
        loss = y.sum()
        loss.backward()
    assert (y.dtype, loss.dtype) == (nn.float16, nn.float32)
    assert_close(w.grad, np.full((2, 2), 4, "float32"))


class Exp(Function):
    @staticmethod
    def forward(ctx, x, scale):
        result = ctx.result = (x * scale).exp()
        ctx.save_for_backward(result)
        ctx.scale = scale
        signs = x.sign()
        ctx.mark_non_differentiable(signs)
        return result, signs, "text"

    @staticmethod
    def backward(ctx, g, g_signs, g_text):
        assert (g_signs.shape, g_text, ctx.needs_input_grad) == (g.shape, None, (True, False))
        return g * ctx.saved_tensors[0] * ctx.scale, None


class Square(Function):
    @staticmethod
    def forward(x):
        return nn.Tensor(x.array * x.array)

    @staticmethod
    def setup_context(ctx, inputs, output):
        ctx.array = inputs[0].array

    @staticmethod
    @once_differentiable
    def backward(ctx, g):
        return nn.Tensor(2 * ctx.array * g.array)


class Double(Function):
    @staticmethod
    def forward(ctx, x):
        ctx.mark_dirty(x)
        return x.mul_(2)

    @staticmethod
    def backward(ctx, g):
        return g * 2


def test_custom_function_to_the_second_order():
    x = nn.tensor([0.5, -1], dtype=nn.float64, device="cpu", requires_grad=True)
    assert [getattr(y, "requires_grad", y) for y in Exp.apply(x, 2)] == [True, False, "text"]
    assert gradcheck(Exp.apply, (x, 2))
    assert autograd.gradgradcheck(Exp.apply, (x, 2))


def test_once_differentiable_refuses_a_second_order():
    x = leaf(3)
    (slope,) = grad(Square.apply(x), x, create_graph=True)
    assert slope.item() == 6
    with pytest.raises(RuntimeError, match="once_differentiable"):
        grad(slope + x, x)


def test_custom_function_that_writes_to_a_view():
    x = leaf(1, 1)
    y = x * 1
    Double.apply(y[1:])
    y.sum().backward()
    assert (y.tolist(), x.grad.tolist()) == ([1, 2], [1, 2])


@pytest.mark.parametrize("fast_mode", [False, True])
def test_gradcheck_finds_a_wrong_gradient(fast_mode):
    x = nn.tensor([1 + 2j, 3], dtype=nn.complex128, device="cpu", requires_grad=True)
    with pytest.raises(autograd.GradcheckError, match="mismatch"):
        gradcheck(lambda x: x * x.detach(), x, fast_mode=fast_mode)
    assert not gradcheck(lambda x: x.detach(), x, fast_mode=fast_mode, raise_exception=False)
    assert x.tolist() == [1 + 2j, 3]


def noisy_block(w):
    return lambda x: ((x @ w).tanh() * (nn.rand_like(x) < 0.5)).sin()


def test_checkpoint_replays_the_random_numbers_and_holds_less():
    def run(call):
        nn.manual_seed(0)
        x, w = nn.tensor(sample((512, 32))) * 2, nn.tensor(sample((32, 32)), requires_grad=True)
        grilly.evaluate(x.array, w.array)
        before, block = grilly.memory_allocated(), noisy_block(w)
        loss = call(lambda x: block(call(block, block(x))), x).sum()
        loss.item()
        held = grilly.memory_allocated() - before
        loss.backward()
        return w.grad.tolist(), nn.rand(2).tolist(), held

    plain, recomputed = run(lambda block, x: block(x)), run(checkpoint)
    assert plain[:2] == recomputed[:2]
    assert recomputed[2] < plain[2] / 3


def test_checkpoint_in_a_jitted_step_draws_anew_on_each_replay():
    w = nn.tensor(sample((8, 8)), requires_grad=True)

    def step(x):
        return grad(checkpoint(noisy_block(w), x).sum(), w)[0]

    def three(step):
        nn.manual_seed(0)
        return [step(nn.ones(4, 8)).tolist() for _ in range(3)]

    eager = three(step)
    assert three(grilly.jit(step)) == eager
    assert eager[0] != eager[1]


def test_gradients_do_not_cross_jit():
    double = grilly.jit(lambda x: x * 2)
    assert not double(nn.ones(2)).requires_grad
    with pytest.raises(RuntimeError, match="call backward inside it"):
        double(leaf(1, 2)).sum().backward()
    x = leaf(1)
    with pytest.raises(RuntimeError, match="call backward inside it"):
        grad(double(x) + x, x)


@pytest.mark.parametrize("runs_backward", [False, True])
def test_a_deep_chain_needs_no_recursion(runs_backward):
    with running_in("cpu"):
        y = x = leaf(1)
        for _ in range(50_000):
            y = (y * 1)[:]
        if runs_backward:
            y.backward()
            assert x.grad.item() == 1
        del y


def test_training_reads_nothing_and_leaves_nothing_behind(without_collector):
    x, w = nn.tensor(sample((64, 32))), nn.tensor(sample((32, 32)), requires_grad=True)
    rows = nn.arange(64) % 5

    def step():
        w.grad = None
        hidden = checkpoint(noisy_block(w), x)
        hidden[0].mul_(2)
        hidden.retain_grad()
        Exp.apply(hidden.relu_()[rows], 0.1)[0].softmax(-1).max(1).values.mean().backward()
        with nn.no_grad():
            w.sub_(w.grad, alpha=0.1)
        grilly.synchronize()
        return grilly.memory_allocated()

    step(), step(), gc.collect()
    with counting() as counts:
        assert len({step() for _ in range(4)}) == 1
    assert (counts["downloads"], counts["host_ops"], gc.collect()) == (0, 0, 0)


def test_backward_frees_the_activations_while_the_loss_lives(without_collector):
    x, w = nn.tensor(sample((1024, 96))) * 2, nn.tensor(sample((96, 96)), requires_grad=True)
    grilly.evaluate(x.array, w.array)
    before = grilly.memory_allocated()
    loss = ((x @ w).tanh() @ w).relu().sum()
    loss.backward()
    assert grilly.memory_allocated() - before < x.nbytes / 4


def test_gradients_flow_through_scipy():
    run_python(
        """
        import scipy.special, grilly_nn as nn
        data = np.array([[1.0, 3.0, 3.0], [0.5, -2.0, 4.0]])
        x = nn.tensor(data, requires_grad=True)
        scipy.special.logsumexp(x, axis=1).sum().backward()
        np.testing.assert_allclose(x.grad.numpy(), scipy.special.softmax(data, axis=1))
        """,
        SCIPY_ARRAY_API=1,
    )


def test_module_inputs_take_the_dtype_and_device_of_the_weights():
    weight, array = nn.ones(1, dtype=nn.half, device="cpu"), xp.ones(2)
    found = [autograd.as_operand(x, weight) for x in (np.ones(2), array, [1.0], [1])]
    assert [(x.dtype, x.device) for x in found] == [(nn.half, "cpu")] * 3 + [(nn.long, "cpu")]
    assert nn.as_tensor(array).array is array
