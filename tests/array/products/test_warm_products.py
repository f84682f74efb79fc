"""Warm products, transforms and factorisations take few Python frames and few launches."""

import pickle
import sys

import numpy as np
import pytest

import grilly
import grilly.array as xp
from grilly import _native
from grilly._ops.product import tiling
from grilly._ops.product.product_tuning import TUNING
from support import assert_same, counting, on_device, sample
from tiling_support import forcing

# Each call, and the most frames that it may take besides its own.
CALLS = {
    "operator": (lambda x, w: x @ w, 0),
    "matmul": (lambda x, w: xp.matmul(x, w), 1),
    "dot": (lambda x, w: xp.dot(x, w), 0),
    "dot method": (lambda x, w: x.dot(w), 0),
    "einsum": (lambda x, w: xp.einsum("ij,kj->ki", x, w), 0),
    "norm": (lambda x, w: xp.linalg.norm(x), 0),
    "solve": (lambda x, w: xp.linalg.solve(x, w), 1),
    "inv": (lambda x, w: xp.linalg.inv(x), 1),
    "qr": (lambda x, w: xp.linalg.qr(x)[1], 1),
    "fft": (lambda x, w: xp.fft.fft(x), 0),
    "rfft2": (lambda x, w: xp.fft.rfft2(x), 0),
    "softmax": (lambda x, w: xp.special.softmax(x, axis=1), 0),
}


def frames_of(call, *arguments):
    names = []
    sys.setprofile(lambda frame, event, _: event == "call" and names.append(frame.f_code.co_name))
    try:
        result = call(*arguments)
    finally:
        sys.setprofile(None)
    return names[1:], result


@pytest.mark.parametrize(("call", "most"), CALLS.values(), ids=CALLS)
def test_a_warm_call_takes_few_frames(relaxed, call, most):
    x, w = (on_device(sample((72, 72), seed=seed)) for seed in (0, 1))
    first = xp.asnumpy(call(x, w))
    for _ in range(4):
        grilly.evaluate(call(x, w))
    with counting() as counts:
        names, result = frames_of(call, x, w)
        grilly.evaluate(result)
    assert len(names) <= most, names
    assert counts["dispatches"] > 0
    assert_same(result, first)


@pytest.mark.parametrize("name", ["operator", "matmul", "dot", "dot method"])
def test_a_tiny_product_of_a_new_length_takes_no_frames(relaxed, name):
    call, most = CALLS[name]
    data = np.arange(40.0)
    x = xp.asarray(data)
    for length in range(40):
        names, result = frames_of(call, x[:length], x[40 - length :])
        assert len(names) <= most, names
        assert_same(result, data[:length] @ data[40 - length :])


@pytest.mark.parametrize("call", [lambda x: x @ x, xp.linalg.norm], ids=["product", "norm"])
def test_a_small_matrix_takes_one_launch(fused, call):
    x = on_device(sample((128, 128), "float64"))
    call(x)
    with counting() as counts:
        grilly.evaluate(call(x))
    assert counts["dispatches"] == 1


def test_a_small_product_spreads_over_workgroups(fused):
    device, dtype = grilly.default_device(), np.dtype("float64")
    with forcing(None):
        split = tiling.choose_split("matmul", device, dtype, 1, 128, 128, 128)
    assert split.workgroups >= 16 and split.splits == 1


def test_a_plan_ends_with_its_tuning(fused):
    x = on_device(sample((64, 64)))

    def plans_run():
        with counting() as counts:
            x @ x
        return counts["planned_calls"]

    assert [plans_run() for _ in range(4)][-1] > 0
    with forcing(TUNING.tilings["matmul"][1]):
        assert plans_run() == 0


def test_a_planned_solve_still_finds_a_singular_matrix(mode):
    regular, singular = on_device(np.eye(4)), on_device(np.ones((4, 4)))
    for _ in range(5):
        assert_same(xp.linalg.solve(regular, regular), np.eye(4))
    with pytest.raises(np.linalg.LinAlgError, match="Singular matrix"):
        xp.linalg.solve(singular, singular)


@pytest.mark.parametrize("name", ["eig", "eigh", "qr", "slogdet", "svd"])
def test_results_report_their_public_module(mode, name):
    for _ in range(4):
        result = getattr(xp.linalg, name)(xp.eye(2))
        assert type(result).__module__ == "grilly.array.linalg"
    assert type(pickle.loads(pickle.dumps(result))) is type(result)


class Names(list):
    def computed(self, name, arguments, result):
        self.append(name)

    def writing(self, name, arguments, targets):
        self.append(f"write by {name}")

    def reading(self, array, exposed):
        self.append("read")


@pytest.mark.parametrize(
    ("call", "name"),
    [
        (lambda x: x @ x[0], "product"),
        (lambda x: xp.einsum("ij,ji", x, x), "reduce"),
        (xp.fft.ifft, "fourier"),
        (xp.linalg.inv, "solve"),
        (xp.linalg.norm, "sqrt"),
        (xp.linalg.pinv, "svd"),
        (xp.linalg.eigvals, "eig"),
        (lambda x: xp.linalg.lstsq(x, x * x)[0], "svd"),
        (lambda x: xp.special.gammainc(2, x), "gammainc"),
    ],
)
def test_an_observer_hears_only_primitives(mode, call, name):
    x, names = on_device(np.array([[2.0, 1], [1, 3]])), Names()
    with grilly.observe(names):
        observed = call(x)
    assert name in names
    assert not [it for it in names if it == "read" or it.startswith("write")]
    assert_same(observed, xp.asnumpy(call(x)), rtol=1e-13)


@pytest.mark.parametrize("shapes", [((7,), (7,)), ((3, 7), (7,)), ((7,), (7, 3)), ((3, 7), (7, 3))])
def test_a_tiny_product_has_numpys_bits_with_and_without_a_plan(relaxed, shapes):
    operands = [sample(shape, "float64", seed) for seed, shape in enumerate(shapes)]
    inside_a_function = _native.Function(lambda a, b: xp.matmul(a, b) + 0)
    for _ in range(3):
        a, b = map(xp.asarray, operands)
        assert_same([a @ b, inside_a_function(a, b)], [np.matmul(*operands)] * 2)
