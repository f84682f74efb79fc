"""Writes to tensors give PyTorch's gradients or a clear error, never wrong gradients."""

import pytest

import grilly_nn as nn
from nn_support import check
from support import running_in, sample


def arithmetic(nn, x, w):
    y = x * 1
    y.mul_(w).add_(y, alpha=2).div_(w.exp()).clamp_(min=-1)
    y **= 2
    return y.tanh_()


def slices(nn, x, w):
    y = x * 2
    y[0] = w[1]
    y[:, 1] += w[:, 0]
    y[1, 2] = w[0, 0]
    y[2, 3] = w[0, :1]
    y[[0, 2], [3, 0]] = 5
    y[y > 1] *= 2
    return y


def views_see_later_writes(nn, x, w):
    y = x * 2
    row, flat, parts = y[1], y.view(-1), y.t()[1:3]
    y.mul_(w)
    parts.add_(w[0, 0])
    flat[2:9].mul_(3)
    row[0].zero_()
    return y, row, flat, parts


def into_a_constant(nn, x, w):
    buffer = nn.zeros(3, 4)
    early = buffer[:, 1:]
    buffer[1].copy_(x[0])
    buffer.t()[2].add_(w[:, 0])
    buffer[2].unsqueeze_(0).fill_(w[1, 1])
    return buffer, early


def base_of_another_layout(nn, x, w):
    y = x.t().clone()
    y.data = y.data.t().contiguous().t()
    y.t().view(-1)[3:7].mul_(w[0])
    return y


def one_element(nn, x, w):
    total = x.sum()
    total += w.sum()
    total.view(1).mul_(3)
    return total


def scattered(nn, x, w):
    index = nn.tensor([[0, 0, 3]])
    return (x * 1).scatter_add_(1, index, w[:1, :3]).masked_fill_(x > 1, 0).unsqueeze_(0)


@pytest.mark.parametrize("mode", ["cpu", "fused"])
@pytest.mark.parametrize(
    "program",
    [
        arithmetic,
        slices,
        views_see_later_writes,
        into_a_constant,
        base_of_another_layout,
        one_element,
        scattered,
    ],
)
def test_gradients_are_pytorchs(program, mode):
    with running_in(mode):
        check(program, sample((3, 4)), sample((3, 4), seed=1))


def test_a_write_to_one_of_many_views_is_followed(mode):
    x = nn.ones(4, requires_grad=True)
    y = x * 1
    first, second = y.chunk(2)
    first.mul_(3)
    (y.sum() + second.sum()).backward()
    assert x.grad.tolist() == [3, 3, 2, 2]


def under_no_grad(y):
    with nn.no_grad():
        y += 1


@pytest.mark.parametrize(
    "write",
    [
        lambda y: y.add_(1),
        lambda y: y.view(2, 2)[0].zero_(),
        lambda y: y.detach().mul_(2),
        lambda y: y.data.fill_(2),
        lambda y: y.chunk(2)[1].detach().normal_(),
        lambda y: y.__setitem__([0], 2),
        lambda y: nn.init.zeros_(y),
        under_no_grad,
    ],
)
def test_writing_to_a_saved_value_is_an_error(fused, write):
    y = nn.ones(4, requires_grad=True) * 2
    loss = y.sin().sum()
    write(y)
    with pytest.raises(RuntimeError, match="SinBackward needs has been modified"):
        loss.backward()


def test_writing_to_a_saved_index_is_an_error_and_a_slice_keeps_its_bounds(fused):
    x, index = nn.ones(3, requires_grad=True), nn.tensor([1])
    picked, sliced = x[index], x[index[0] :]
    index += 1
    sliced.sum().backward()
    assert x.grad.tolist() == [0, 1, 1]
    with pytest.raises(RuntimeError, match="modified"):
        picked.backward()


def test_only_what_the_rule_needs_is_protected(fused):
    x = nn.ones(2, requires_grad=True)
    y = x * 1
    loss = (y * nn.tensor([2.0, 3.0])).sum()
    y.zero_()
    loss.backward()
    assert x.grad.tolist() == [2, 3]


def test_writes_that_cannot_be_recorded_change_nothing(fused):
    x = nn.ones(2, requires_grad=True)
    y = x * 1
    with nn.no_grad():
        hidden = y[:1]
    for target, message in (x, "leaf"), (x[:1], "leaf"), (hidden, "no_grad"):
        with pytest.raises(RuntimeError, match=message):
            target.mul_(2)
        assert target.min().item() == 1
