"""The functions and methods of tensors beside PyTorch's: values, dtypes and gradients."""

import itertools
import math
import operator

import numpy as np
import pytest

import grilly_nn
from nn_support import TORCH, assert_close, check, constant
from support import running_in, sample

X, Y = sample((3, 4)), sample((3, 4), seed=1)
CUBE, SQUARE = sample((2, 3, 4), seed=2), sample((3, 3), seed=3)
INDEX = np.array([[2, 0, 1], [3, 3, 0]])
ONCE = np.array([[2, 0, 1], [3, 1, 0]])
MASK = X > 0
WHOLE = np.array([[7, -7, 3], [0, 5, -2]])
TIES = np.array([[1, 3, 3, 0], [2, 2, -1, 2]], "float32")

CASES = {
    "arithmetic": (
        lambda nn, x, y: (2 - x * y / 3 + 1 / y, -(x**2), 2**x, x % 0.7, (x // y).detach(), abs(x)),
        X,
        Y,
    ),
    "alpha": (
        lambda nn, x, y: (
            nn.add(x, y, alpha=2),
            x.sub(y, alpha=0.5),
            x.addcmul(x, y, value=2),
            x.addcdiv(x, y, value=3),
        ),
        X,
        Y,
    ),
    "division": (
        lambda nn, n: (
            n / 2,
            n.div(-2, rounding_mode="trunc"),
            n.div(2, rounding_mode="floor"),
            n.fmod(-4),
            n % -4,
        ),
        WHOLE,
    ),
    "integers": (
        lambda nn, n: (
            n * 0.5,
            n.exp(),
            n.relu(),
            n.clamp(0.5, 4),
            n.sum(),
            n.byte().sum(),
            (n > 0).sum(),
            ~n & 6,
            n << 1,
        ),
        WHOLE,
    ),
    "activations": (
        lambda nn, x: (
            x.relu(),
            x.sigmoid(),
            x.tanh(),
            x.erf(),
            x.abs().rsqrt(),
            x.exp2(),
            x.frac(),
            x.round(decimals=1),
        ),
        X,
    ),
    "lerp": (lambda nn, x, y: (x.lerp(y, 0.3), x.lerp(y, 0.9), x.lerp(y, y.abs())), X, Y),
    "clamp": (
        lambda nn, x: (x.clamp(0, 2), x.clamp_min(1), nn.clip(x, max=3), nn.maximum(x, x.flip(1))),
        TIES,
    ),
    "where": (
        lambda nn, x, m: (
            nn.where(m, x, 0),
            nn.where(m, 1.0, 2),
            x.where(m, -x),
            x.masked_fill(m, -math.inf),
            *nn.where(m),
        ),
        X,
        MASK,
    ),
    "nan": (
        lambda nn, x: (x.nan_to_num(), x.nansum(), x[:2].nanmean(), x.isclose(x), x.median()),
        constant(np.array([1, np.nan, -np.inf], "float32")),
    ),
    "complex": (
        lambda nn, x, y: (
            nn.view_as_real(nn.view_as_complex(x.view(3, 2, 2)) * nn.polar(y[:, :2], y[:, 2:])),
            nn.complex(x, y).angle(),
        ),
        X,
        Y,
    ),
    "views": (
        lambda nn, x: (
            x.view(-1, 4),
            x.reshape((4, 6)),
            x.permute(2, 0, 1),
            x.transpose(0, -1).contiguous().view(-1),
            x.flatten(1),
            x.unflatten(2, (2, -1)),
            x[0].t(),
            x[0].T,
            x.mT,
        ),
        CUBE,
    ),
    "squeeze": (
        lambda nn, x: (
            x.unsqueeze(-1).squeeze(),
            x[:1].squeeze((0, 1)),
            x[:, :1].expand(2, -1, 3, 4),
            x.movedim(0, 2),
        ),
        CUBE,
    ),
    "repeat": (
        lambda nn, x: (
            x.repeat(2, 1, 2),
            x.tile((2,)),
            x.repeat_interleave(2, dim=0),
            x.flip(0, 1),
            nn.flip(x, dims=[1]),
            x.roll(1, 1),
            x.roll(2),
            x.unfold(1, 2, 1),
        ),
        X,
    ),
    "split": (
        lambda nn, x: (
            *x.chunk(3, 1),
            *x.split(3, -1),
            x.split([1, 2])[1],
            *x.unbind(1),
            *x.tensor_split(3, 1),
            *x.tensor_split([1]),
            x.narrow(1, 1, 2),
            x.select(1, -1),
            *x,
        ),
        X,
    ),
    "join": (
        lambda nn, x, y, n: (
            nn.cat([x, y], dim=1),
            nn.stack((x, y), -1),
            nn.cat([x[:2, :3], n]),
            nn.hstack([x, y]),
            nn.vstack([x[0], y]),
            nn.cat([nn.empty(0), x]),
        ),
        X,
        Y,
        WHOLE,
    ),
    "triangles": (
        lambda nn, x: (
            x.tril(),
            nn.triu(x, diagonal=1),
            x.diag(1),
            x[0].diag(-1),
            x.diagonal(),
            nn.diag_embed(x),
            x.trace(),
            *nn.meshgrid(x[0], x[:, 0], indexing="ij"),
        ),
        X,
    ),
    "sums": (
        lambda nn, x: (
            x.sum(),
            x.sum(1),
            x.sum(axis=(0, 2), keepdims=True),
            x.mean(dim=-1, keepdim=True),
            x.prod(0),
            x.cumsum(1),
            x.cumprod(-1),
            x.diff(),
            x.sum(dtype=nn.float64),
        ),
        CUBE,
    ),
    "spread": (
        lambda nn, x: (
            x.var(),
            x.std(1),
            x.var(-1, unbiased=False, keepdim=True),
            x.std(dim=0, correction=0),
            *nn.var_mean(x, 1),
            x.var(False),
        ),
        X,
    ),
    "extremes": (
        lambda nn, x: (
            x.max(),
            *x.max(1),
            *nn.min(x, dim=0, keepdim=True),
            x.amax(1),
            x.argmax(),
            x.argmin(1),
            nn.max(x, x * 0 + 1),
            (x > 0).all(1),
            x.any(),
        ),
        TIES,
    ),
    "0-d": (
        lambda nn, x: (
            x.sum(0),
            *x.max(0),
            x.cumsum(0),
            x.flatten(),
            x.squeeze(0),
            x.softmax(0),
            x[None],
            x.t(),
        ),
        np.array(2.0, "float32"),
    ),
    "softmax": (
        lambda nn, x: (x.softmax(-1), nn.log_softmax(x, dim=0), x.logsumexp(1, keepdim=True)),
        X,
    ),
    "norm": (
        lambda nn, x: (
            x.norm(),
            x.norm(1, dim=1),
            x.norm(math.inf),
            nn.norm(x, p=3, dim=0, keepdim=True),
            (x * 0).norm(),
            nn.linalg.norm(x, 1),
            nn.linalg.norm(x, dim=1),
        ),
        X,
    ),
    "sort": (
        lambda nn, x: (
            *x.sort(),
            *x.sort(0, descending=True),
            *x.topk(2),
            *x.topk(1, dim=0, largest=False),
            x.argsort(),
            *x.kthvalue(2),
            *x.median(1),
            x.median(),
        ),
        X,
    ),
    "gather": (
        lambda nn, x, i: (
            x.gather(1, i),
            x.index_select(1, i[1]),
            x.take(i),
            x[:2].take_along_dim(i, 1),
            x[:, i],
            x[i[0], i[1]],
            x[i[0, 0]],
        ),
        X,
        INDEX,
    ),
    "scatter": (
        lambda nn, x, y, i, j: (
            x.scatter(1, j, y[:2, :3]),
            x.scatter(1, i, 1.0),
            x.scatter_add(1, i, y[:2, :3]),
            x.index_add(1, i[1], y[:, :3], alpha=2),
            x.index_fill(1, i[1], 2),
            x.index_copy(0, j[0], y),
            x.index_put((i[0], i[1]), y[0, :3], True),
        ),
        X,
        Y,
        INDEX,
        ONCE,
    ),
    "masks": (lambda nn, x, m: (x[m], x.masked_select(m), m.nonzero(), x[m[:, 0]]), X, MASK),
    "counting": (
        lambda nn, i: (
            *i.unique(return_inverse=True, return_counts=True),
            i.flatten().bincount(minlength=6),
            nn.bucketize(i, nn.tensor([1, 2])),
            nn.isin(i, i[0]),
        ),
        INDEX,
    ),
    "products": (
        lambda nn, x, c: (
            c @ x.T,
            x.mm(x.T),
            c.bmm(c.mT),
            x.mv(x[0]),
            x[0].dot(x[1]),
            x[0].outer(x[1]),
            nn.addmm(x[:, 0], x, x.T, beta=2),
            nn.einsum("bij,ij->bj", c, x),
            nn.tensordot(c, x),
        ),
        X,
        CUBE,
    ),
    "linalg": (
        lambda nn, a, x: (
            nn.linalg.solve(a, x),
            nn.linalg.inv(a),
            nn.linalg.det(a),
            nn.linalg.cholesky(a @ a.T + nn.eye(3)),
            nn.linalg.svdvals(x),
        ),
        SQUARE + 2 * np.eye(3, dtype="float32"),
        X,
    ),
    "fft": (
        lambda nn, x: (
            nn.fft.irfft(nn.fft.rfft(x, n=6) * 2j),
            nn.fft.fft2(x, norm="ortho").abs(),
            nn.fft.fftshift(x, 1),
            nn.fft.rfftfreq(5),
        ),
        X,
    ),
    "casts": (
        lambda nn, x: (
            x.double(),
            x.long(),
            x.bool(),
            x.to(nn.float64).type_as(x),
            x.new_zeros(2),
            x.new_full((2,), 3),
            x.new_tensor([1]),
        ),
        X,
    ),
    "creation": (
        lambda nn: (
            nn.zeros(2, 3),
            nn.ones((2,), dtype=nn.long),
            nn.full((2,), 1.5),
            nn.full([1], True),
            nn.arange(3),
            nn.arange(0, 1, 0.25),
            nn.linspace(0, 1, 3),
            nn.logspace(0, 2, 3),
            nn.eye(2, 3),
            nn.full_like(nn.ones(2), 2),
            nn.tensor([1.5]),
            nn.tensor([[1], [2]]),
            nn.tensor(1j),
            nn.tensor(np.ones(2)),
            nn.tensor([nn.tensor(1.0)]),
            nn.Tensor([1, 2]),
            nn.LongTensor([1]),
            nn.tensor([]),
        ),
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_matches_pytorch_on_the_host(name):
    with running_in("cpu"):
        check(*CASES[name])


@pytest.mark.parametrize(
    "name", ["arithmetic", "split", "extremes", "gather", "scatter", "products"]
)
def test_matches_pytorch_in_shaders(fused, name):
    check(*CASES[name])


def test_promotion_is_pytorchs():
    names = "bool", "uint8", "int32", "int64", "float16", "bfloat16", "float32", "float64", "cfloat"
    kinds = [*itertools.product(names, [(), (2,)]), 2, 2.5, True]

    def made(nn, kind):
        return nn.ones(kind[1], dtype=getattr(nn, kind[0])) if isinstance(kind, tuple) else kind

    with running_in("cpu"):
        for left, right in itertools.product(kinds[:-3], kinds):
            if {left, right} & {("cfloat", ())} and {left, right} & {("float16", (2,))}:
                continue  # PyTorch gives complex32.
            for function in (operator.mul, operator.truediv):
                ours, theirs = (
                    function(made(nn, right), made(nn, left)) for nn in (grilly_nn, TORCH)
                )
                assert f"torch.{ours.dtype}" == str(theirs.dtype), (left, right, function)


def test_numpy_and_grilly_operands_become_tensors(fused):
    x = grilly_nn.tensor(X, requires_grad=True)
    result = Y.astype("float64") * x + x.detach().array * x + np.float64(2) * x
    result.sum().backward()
    assert_close(x.grad, Y + X + 2)


def test_size_is_both_pytorchs_method_and_the_standards_attribute():
    x = grilly_nn.zeros(2, 3)
    assert (x.size(), x.size(-1), x.size, x.size().numel()) == ((2, 3), 3, 6, 6)


def test_cuda_names_the_default_gpu(fused):
    nn = grilly_nn
    device = nn.device("cuda" if nn.cuda.is_available() else "cpu")
    x = nn.ones(2, device="cpu", requires_grad=True)
    y = x.to(device, non_blocking=True)
    assert (y.device, y.device.type, y.is_cuda) == (y.array.device, "cuda", True)
    assert y.to("cuda") is y.cuda() is y.to(y) is y
    (y[nn.tensor([1], device="cpu")] * nn.tensor(3.0, device="cpu")).cpu().backward()
    assert (x.grad.device.type, x.grad.tolist()) == ("cpu", [0, 3])


@pytest.mark.parametrize(
    ("error", "message", "action"),
    [
        (RuntimeError, "reshape copies", lambda x: x.t().view(-1)),
        (IndexError, "out of range", lambda x: x.sum(2)),
        (IndexError, "out of range", lambda x: x.size(2)),
        (RuntimeError, "add up", lambda x: x.split([1, 1])),
        (RuntimeError, "one number", lambda x: x.item()),
        (RuntimeError, "does not fit", lambda x: x.gather(0, grilly_nn.zeros(1, 5).long())),
        (RuntimeError, "topk", lambda x: x.topk(5)),
        (RuntimeError, "in place", lambda x: x.long().mul_(0.5)),
        (RuntimeError, "in place", lambda x: x[0].add_(x)),
        (RuntimeError, "require grad", lambda x: x.long().requires_grad_()),
        (RuntimeError, "detach", lambda x: x.requires_grad_().numpy()),
        (RuntimeError, "unknown device", lambda x: x.to("tpu")),
        (TypeError, "unsupported operand", lambda x: x + None),
    ],
)
def test_bad_input_is_named(error, message, action):
    with running_in("cpu"), pytest.raises(error, match=message):
        action(grilly_nn.tensor(X))
