"""Dtype objects, `out=` and memory formats."""

import copy
import pickle

import numpy as np
import pytest

import grilly.array as xp
import grilly_nn as nn
from nn_support import TORCH, check, constant
from support import running_in, sample

X = sample((3, 4))
NAMES = "bool uint8 int8 int16 int32 int64 float16 bfloat16 float32 float64 complex64 complex128"


@pytest.fixture(autouse=True)
def on_cpu():
    with running_in("cpu"):
        yield


@pytest.mark.parametrize("name", NAMES.split())
def test_a_dtype_is_both_pytorchs_and_numpys(name):
    ours, theirs, numpys = getattr(nn, name), getattr(TORCH, name), xp.result_type(name)
    for attribute in ("is_floating_point", "is_complex", "is_signed", "itemsize"):
        assert getattr(ours, attribute) == getattr(theirs, attribute)
    assert nn.ones(1, dtype=numpys).dtype is ours is copy.deepcopy(ours) is nn.dtype(name)
    assert pickle.loads(pickle.dumps(ours)) is ours
    assert ours == numpys == ours == name and {numpys: 1}[ours] and ours not in (None, nn.uint16)
    assert isinstance(ours, nn.dtype) and isinstance(ours, np.dtype)
    assert np.zeros(1, ours).dtype == xp.zeros(1, ours).dtype == np.result_type(ours) == numpys
    assert (str(ours), ours.kind, ours.type) == (name, numpys.kind, numpys.type)


def test_functions_that_give_dtypes():
    found = (
        nn.get_default_dtype(),
        nn.promote_types(nn.int64, nn.half),
        nn.result_type(nn.ones(1), 1),
    )
    assert all(it.is_floating_point for it in found)
    assert nn.finfo(nn.half).max == 65504 and np.issubdtype(nn.int8, np.integer)
    assert nn.ones(1).type("torch.LongTensor").type() == "torch.LongTensor"


def test_a_dtype_object_does_not_cost_a_plan(monkeypatch):
    x, calls = xp.ones(3), []
    for _ in range(3):
        xp.sum(x, dtype=nn.float32)
    monkeypatch.setattr(type(nn.float32), "dtype", property(calls.append), raising=False)
    assert xp.sum(x, dtype=nn.float32).tolist() == 3 and not calls


def test_out_is_written_resized_and_returned():
    def compute(nn, x):
        whole, pair = nn.zeros(2, 4), (nn.empty(0), nn.empty(0, dtype=nn.long))
        row, wide, counts = whole[1], nn.empty(0, dtype=nn.double), nn.empty(0, dtype=nn.long)
        assert nn.sum(x, 0, out=row) is row and nn.max(x, 1, out=pair).indices is pair[1]
        nn.mul(x, x.flip(0), out=x)
        nn.exp(nn.zeros(2), out=wide), nn.ones(3, out=counts)
        return whole, pair, x, wide, counts

    check(compute, constant(X))


def test_resizing_keeps_the_elements():
    x = nn.arange(6)
    assert x[2:].resize_(1, 2).tolist() == [[2, 3]]
    assert x.resize_(2).resize_(2, 5).flatten()[:6].tolist() == [0, 1, 2, 3, 4, 5]
    with pytest.warns(UserWarning, match="resized"):
        nn.ones(2, out=x)


def test_a_write_through_out_is_seen_by_backward():
    weight, x = nn.ones(2, requires_grad=True), nn.ones(2)
    loss = (weight * x).sum()
    nn.add(x, 1, out=x)
    with pytest.raises(RuntimeError, match="modified"):
        loss.backward()


def test_memory_formats_have_pytorchs_strides():
    def compute(nn, x):
        last = x.contiguous(memory_format=nn.channels_last)
        made = (
            last,
            last.clone(),
            last.to(nn.double, memory_format=nn.contiguous_format),
            nn.zeros_like(x, memory_format=nn.channels_last),
            x[None].float(memory_format=nn.channels_last_3d)[0],
            nn.empty_permuted((2, 3, 4), (2, 0, 1)).fill_(1),
        )
        assert last.contiguous(memory_format=nn.channels_last) is last
        flags = [it.is_contiguous(memory_format=nn.channels_last) for it in made]
        return made, nn.tensor([n for it in made for n in it.stride()]), nn.tensor(flags)

    check(compute, sample((2, 3, 4, 5)))


def test_views_of_strides_and_of_bits_share_memory():
    x = nn.zeros(6)
    x[3:].as_strided((2,), (2,), 1).fill_(1)
    x.view(nn.int32)[0] = 0x40000000
    assert x.tolist() == [2, 1, 0, 1, 0, 0]
    assert x[1:].data_ptr() == x.view(2, 3)[0, 1].data_ptr() != x.data_ptr()


def test_the_gradient_of_a_strided_scatter():
    # PyTorch's own is wrong.
    x, y = (nn.randn(n, 2, dtype=nn.double, requires_grad=True) for n in (4, 2))
    assert nn.autograd.gradcheck(lambda x, y: x.as_strided_scatter(y, (2, 2), (1, 3), 1), (x, y))


@pytest.mark.parametrize(
    ("compute", "error", "message"),
    [
        (lambda x: nn.sin(x.requires_grad_(), out=nn.empty(0)), RuntimeError, "no gradient"),
        (lambda x: nn.sin(x, out=x.long()), RuntimeError, "cannot be stored"),
        (lambda x: nn.sin(x, out=np.ones(3)), TypeError, "must be a Tensor"),
        (lambda x: nn.sort(x, out=x), TypeError, "tuple of 2"),
        (lambda x: x.to(memory_format=nn.channels_last), RuntimeError, "no format for shape"),
        (lambda x: x.clone(memory_format="last"), TypeError, "memory_format must be"),
        (lambda x: nn.ones(1, layout="sparse"), NotImplementedError, "strided"),
        (lambda x: x.as_strided((4, 4), (4, 1)), RuntimeError, "needs 16 elements of 12"),
        (lambda x: x.requires_grad_().resize_(2), RuntimeError, "without grad"),
    ],
)
def test_a_bad_argument_is_named(compute, error, message):
    with pytest.raises(error, match=message):
        compute(nn.tensor(X))


def test_assert_close():
    x = nn.tensor(X)
    nn.testing.assert_close({"a": [x, None, 2]}, {"a": (x * (1 + 1e-6), None, 2)})
    nn.testing.assert_close(x, x.double() + 0.1, rtol=0, atol=0.2, check_dtype=False)
    for other, message in (x + 1e-3, "12 of 12"), (x.double(), "dtypes"), (x[:1], "shapes"):
        with pytest.raises(AssertionError, match=message):
            nn.testing.assert_close(x, other)
