"""`vmap`, and the transforms that are built on `vjp`, beside PyTorch's."""

import numpy as np
import pytest

import grilly
import grilly.array as xp
import grilly_nn as nn
from grilly_nn import func
from nn_support import TORCH, assert_close, check, constant, tensor_of, twins
from support import counting, running_in, sample

X, W = sample((5, 3, 4)), sample((4, 4), seed=1)
INDEX = np.array([[2, 0], [1, 1], [0, 2], [2, 2], [0, 1]])


def written(nn, x, w):
    y = x.clone()
    y[1:, ::2] *= w[0, :2]
    y.T[0] = y[:, 1].sum()
    return y


OF_ONE_SAMPLE = {
    "elementwise": lambda nn, x, w: (x.T.sin() * w[:, :1]).where(x.T > 0, 2),
    "reductions": lambda nn, x, w: (x.sum(), x.std(0), x.argmax(), x.max(1), x.logsumexp(1)),
    "products": lambda nn, x, w: (x @ w, w @ x[0], x @ x.T, x[0] @ x[1], w[None] @ x.T),
    "order": lambda nn, x, w: (x.sort(0), x.topk(2), x.cumsum(1), nn.cat([x, w]), x.roll(1)),
    "spectra": lambda nn, x, w: (nn.fft.rfft(x), nn.linalg.solve(x @ x.T + nn.eye(3), x)),
    "writes": written,
    "shared": lambda nn, x, w: {"same": w, "own": x}["same"],
    "a branch of the graph": lambda nn, x, w: x * x.detach() @ w.tanh(),
    "nested": lambda nn, x, w: nn.vmap(lambda row: nn.vmap(row.dot)(w).softmax(0) * x[0])(x),
    "gradients": lambda nn, x, w: nn.func.grad(lambda x: (x @ w).tanh().prod())(x),
    "jacobians": lambda nn, x, w: nn.func.jacrev(lambda row: (w @ row).sin())(x[0]),
}


@pytest.fixture
def on_cpu():
    with running_in("cpu"):
        yield


@pytest.mark.parametrize("name", OF_ONE_SAMPLE)
def test_values_and_gradients(on_cpu, name):
    def compute(nn, x, w):
        doubled = w * 2  # both this and its leaf are shared
        return nn.vmap(lambda one: OF_ONE_SAMPLE[name](nn, one, doubled - w))(x)

    check(compute, X, W)


def test_each_sample_has_its_own_indices(on_cpu):
    def one(x, index, w):
        return x[index], w[index, 1:], x.index_add(0, index, w[:2])

    check(lambda nn, *given: nn.vmap(one, (0, 0, None))(*given), X, INDEX, W)


def test_a_custom_function_keeps_its_backward(on_cpu):
    class Through(nn.autograd.Function):
        forward = staticmethod(lambda ctx, x: nn.Tensor(xp.sign(x.array)))
        backward = staticmethod(lambda ctx, grad: 3 * grad)

    x = nn.tensor(X, requires_grad=True)
    nn.vmap(Through.apply)(x).backward(x.detach())
    assert_close(x.grad, 3 * X)


def test_dimensions_trees_and_chunks(on_cpu):
    def compute(nn, x, w):
        def one(pair, scale, *, shift):
            return pair["x"] * scale + shift, [pair["w"].sum()]

        mapped = nn.vmap(one, ({"w": 1, "x": -1}, None), (1, 0), chunk_size=2)
        return mapped({"w": w, "x": x}, 2.0, shift=1)

    check(compute, X, W)


def convolutional(nn):
    return nn.Sequential(
        *(nn.Conv2d(2, 4, 3, groups=2), nn.MaxPool2d(2), nn.Conv2d(4, 2, 2), nn.AvgPool2d(2)),
        *(nn.Flatten(), nn.Linear(2, 3), nn.LayerNorm(3)),
    )


def test_gradients_for_each_sample(on_cpu):
    def compute(nn, model):
        def loss(weights, x, label):
            logits = nn.func.functional_call(model, weights, x[None])
            return nn.functional.cross_entropy(logits, label[None])

        weights = {name: x.detach() for name, x in model.named_parameters()}
        data = tensor_of(nn, (constant(sample((5, 2, 8, 8))), INDEX[:, 0]))
        return list(nn.vmap(nn.func.grad(loss), (None, 0, 0))(weights, *data).values())

    ours, theirs = twins(convolutional)
    assert_close(compute(nn, ours), compute(TORCH, theirs), rtol=1e-3)


def test_an_ensemble_trains_at_once(on_cpu):
    models, x = [convolutional(nn) for _ in range(3)], nn.tensor(sample((2, 2, 8, 8)))
    state, own = func.stack_module_state(models), list(models[0].parameters())
    found = nn.vmap(lambda *parts: func.functional_call(models[0], parts, x))(*state)
    expected = nn.stack([model(x) for model in models])
    assert all(a is b for a, b in zip(own, models[0].parameters(), strict=True))
    assert_close(found, expected, rtol=1e-4)
    (found[..., 0].sum() + expected[..., 0].sum()).backward()
    assert_close(
        state[0]["0.weight"].grad, nn.stack([it[0].weight.grad for it in models]), rtol=1e-3
    )


def test_the_launches_do_not_grow_with_the_batch(fused):
    slopes, launches = grilly.jit(nn.vmap(func.grad(lambda x: x.square().sum().log()))), []
    for size in (20, 200):
        data = sample((size, 4))
        with counting() as counts:
            found = slopes(nn.tensor(data))
        launches.append(counts["dispatches"])
        assert_close(slopes(nn.tensor(-data)), -found)
        assert_close(found, 2 * data / (data**2).sum(1, keepdims=True))
    assert launches[0] == launches[1] < 20


@pytest.mark.parametrize(
    "one",
    [
        lambda x: x if x[0, 0] > 0 else -x,
        lambda x: x[x[:, 0].argmax()],
        lambda x: x[x > 0].sum(),
        lambda x: x.mul_(2),
    ],
)
def test_what_cannot_be_batched_runs_for_each_sample(on_cpu, one):
    given, copies = nn.tensor(X), nn.tensor(X)
    with pytest.warns(UserWarning, match="each sample in turn"):
        assert_close(nn.vmap(one)(given), nn.stack([one(x) for x in copies]))
    assert_close(given, copies)


def test_arrays_may_branch(on_cpu):
    found = func.vmap(lambda x: x if x[0] > 0 else -x)(xp.asarray([[1.0, 2], [-3, 4]]))
    assert found.tolist() == [[1, 2], [3, -4]]


@pytest.mark.parametrize("chunk_size", [None, 2])
def test_randomness(on_cpu, chunk_size):
    def drawn(randomness):
        def one(x):
            return nn.functional.dropout(x) + nn.randn(1)

        return nn.vmap(one, randomness=randomness, chunk_size=chunk_size)(nn.ones(4, 50))

    assert len(drawn("same").unique(dim=0)) == 1 and len(drawn("different").unique()) == 8
    with pytest.raises(RuntimeError, match="draws random numbers"):
        drawn("error")


@pytest.mark.parametrize(
    ("compute", "error", "message"),
    [
        (lambda x: nn.vmap(nn.add)(x, x[:2]), ValueError, r"one positive size, not \[2, 5\]"),
        (lambda x: nn.vmap(nn.add)(x, 1), ValueError, "cannot map over"),
        (lambda x: nn.vmap(nn.add, (0,))(x, x), ValueError, "not nested"),
        (lambda x: nn.vmap(len)(x), ValueError, "must return tensors"),
        (lambda x: nn.vmap(nn.zeros(3, 4).add_)(x), RuntimeError, "from outside"),
        (
            lambda x: func.hessian(lambda y: nn.vmap(nn.sin)(y).sum())(x),
            NotImplementedError,
            "again",
        ),
    ],
)
def test_a_bad_call_is_named(on_cpu, compute, error, message):
    with pytest.raises(error, match=message):
        compute(nn.tensor(X))


@pytest.mark.filterwarnings("ignore:`torch.jit.script` is deprecated")
def test_derivatives_of_functions(on_cpu):
    def compute(nn, x, y):
        def pair(x, y):
            return (x * y).sin(), x.sum() ** 2

        def energy(x, y):
            return (x * y).sin().sum()

        older, given, along = nn.autograd.functional, (x, y), (y.detach(), x.detach())
        return (
            older.jacobian(pair, given, create_graph=True),
            older.hessian(energy, given),
            older.vjp(energy, given),
            older.jvp(pair, given, along),
            older.hvp(energy, given, along),
            nn.func.jvp(pair, given, along),
            nn.func.jvp(pair, along, along),
            nn.func.hessian(energy)(x, y),
        )

    check(compute, X[0, 0], W[0])
