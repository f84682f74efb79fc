"""What shares memory in PyTorch shares it here, and results have PyTorch's layouts."""

import numpy as np
import pytest

import grilly_nn as nn
from nn_support import TORCH, check
from support import sample

VIEWS = {
    "unfold": lambda nn, y: y.unfold(1, 2, 2),
    "unfold with gaps": lambda nn, y: y.t().unfold(0, 1, 3),
    "diagonal": lambda nn, y: y.diagonal(1),
    "einsum": lambda nn, y: nn.einsum("ij->ji", y),
    "einsum's diagonal": lambda nn, y: nn.einsum("ii->i", y[:, 1:]),
    "view_as_complex": lambda nn, y: nn.view_as_complex(y.view(3, 2, 2)),
    "there and back": lambda nn, y: nn.view_as_real(nn.view_as_complex(y.view(6, 2)))[1:],
    "imag": lambda nn, y: nn.view_as_complex(y.view(6, 2)).imag,
    "Tensor": lambda nn, y: nn.Tensor(y),
    "conj": lambda nn, y: y.conj(),
}


@pytest.mark.parametrize("name", VIEWS)
def test_writes_through_a_view_arrive_with_their_gradients(mode, name):
    def program(nn, x, w):
        y = x * 2
        view = VIEWS[name](nn, y)
        view.mul_(w[0])
        y.add_(w[1])
        return y, view * 1

    check(program, sample((3, 4)), sample((2,), seed=1))


@pytest.mark.parametrize("view", [lambda nn, z: nn.view_as_real(z)[1], lambda nn, z: z.real.t()])
def test_writes_to_the_parts_of_complex_numbers(mode, view):
    def program(nn, x, w):
        z = x * 2
        view(nn, z).mul_(w)
        return z

    check(program, sample((3, 2), "complex64"), sample((), seed=1))


def test_a_meshgrid_sees_writes_to_its_vectors(mode):
    x = nn.zeros(2)
    rows, _ = nn.meshgrid(x, nn.zeros(3))
    x += 1
    assert rows.sum().item() == 6


@pytest.mark.parametrize(
    "would_be_view",
    [
        lambda: nn.zeros(4).unfold(0, 2, 1),
        lambda: nn.zeros(2, dtype=nn.complex64).conj(),
        lambda: nn.view_as_complex(nn.zeros(2, 3).t()),
        lambda: nn.zeros(1).expand(2, 2).diagonal(),
        lambda: nn.zeros(1).expand(4).unfold(0, 2, 2),
        lambda: nn.from_numpy(np.zeros(2, ">f4")),
    ],
)
def test_a_write_that_cannot_arrive_raises(mode, would_be_view):
    with pytest.raises(ValueError, match="read-only"):
        would_be_view().add_(1)


@pytest.mark.parametrize("wrap", [nn.from_numpy, nn.as_tensor])
def test_a_tensor_shares_a_numpy_array(mode, wrap):
    data = np.zeros((2, 3), "float32")
    tensor = wrap(data.T)
    tensor += nn.ones(2)
    data[0, 0] = 5
    assert data.tolist() == tensor.t().tolist() == [[5, 1, 1], [1, 1, 1]]


def test_another_dtype_or_device_gives_a_copy(fused):
    data = np.zeros(2)
    copies = nn.as_tensor(data, nn.float32), nn.from_numpy(data).to("cuda"), nn.tensor(data)
    data += 1
    assert [x.tolist() for x in copies] == [[0, 0]] * 3


def test_a_tensor_holds_no_text():
    with pytest.raises(TypeError):
        nn.from_numpy(np.array(["1.5"]))


@pytest.mark.parametrize("export", [nn.Tensor.numpy, np.asarray])
def test_numpy_shares_a_tensor(mode, export):
    tensor = nn.zeros(3)
    data, snapshot = export(tensor), np.array(tensor)
    data[0] = 4
    tensor += 1
    assert data.tolist() == tensor.tolist() == [5, 1, 1]
    assert not snapshot.any()


def test_variables_and_parameters_leave_the_graph():
    y = nn.ones(2, requires_grad=True) * 2
    assert nn.Variable(y).is_leaf
    assert nn.Parameter(y, requires_grad=False).is_leaf
    assert isinstance(y, nn.Variable)


def test_results_have_pytorchs_layouts(mode):
    def layouts(nn):
        x = nn.ones(2, 3, 4).permute(2, 0, 1)
        results = [x + 1, x.exp(), x.clone(), x.double(), x.contiguous(), x.ravel(), x.tril()]
        results += [x.masked_fill(x > 0, 1), x.softmax(1), x.log_softmax(1), x.cumsum(1)]
        results += [x.sum(1), x.mean(1), x.amax(1), x.var(1), x.logsumexp(1), x.roll(1, 1)]
        results += [nn.cat([x, x]), nn.functional.pad(x, (1, 1), "reflect")]
        return [y.stride() for y in results]

    assert layouts(nn) == layouts(TORCH)


@pytest.mark.parametrize("transposed", [False, True])
def test_a_gradient_has_the_layout_of_its_parameter(mode, transposed):
    def trained(nn):
        x = nn.arange(6.0)
        weight = nn.Parameter(x.view(3, 2).t() if transposed else x.view(2, 3))
        optimizer = nn.optim.SGD([weight], 0.5, momentum=0.5)
        for _ in range(2):
            optimizer.zero_grad()
            other = nn.arange(6.0).view(2, 3) if transposed else nn.arange(6.0).view(3, 2).t()
            (weight * other).backward(other)
            optimizer.step()
        return weight.grad.stride(), weight.tolist()

    assert trained(nn) == trained(TORCH)
