"""`grilly_nn.func` on functions that were written for arrays: writes, views, nesting, refusals."""

import functools
import math
from collections import namedtuple
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from slopes import check_gradient

import grilly
import grilly.array as xp
import grilly_nn as nn
from examples import fit_diffusivity
from grilly_nn import func
from grilly_nn.autograd import namespace
from support import assert_same, counted, running_in, sample

as_strided = xp.lib.stride_tricks.as_strided


@pytest.fixture
def on_cpu():
    with running_in("cpu"):
        yield


def stencil(u, k):
    for _ in range(3):
        u[1:-1] += k[0, 0] * (u[2:] - 2 * u[1:-1] + u[:-2]) * u[1:-1]
        u[0], u[-1] = u[-2], 0
    return u


def overwritten_operands(x, y):
    z = xp.exp(x)
    w = z * y
    z[...] = 0
    y *= y
    x /= y + 5
    return w, x, y, z


def constant_overwritten_later(x, y):
    c = xp.ones(x.shape)
    z = x * c
    c[1] = 3
    return z * c * y


def through_views(x, y):
    x.T[::-1, 1:3] *= y.reshape(3, 4)[:, ::2]
    xp.einsum("ii->i", x[:3])[...] = xp.sin(y[0])
    x.ravel()[::5] += x.flat[1]
    return x, xp.broadcast_to(x[:, :1], (2, 4, 5)) * y[0, 0]


def shifted_onto_itself(x, y):
    x[1:] = x[:-1] * y[1:]
    y[...] = y[::-1]
    y += y.T.reshape(4, 3)
    return x, y


def advanced(x, y):
    x[[0, 2, 0], [1, 1, 1]] = y[0] ** 2
    x[x.real > 0.5] *= y[1, 1]
    x[:, [2, 0]] += y[:, :2]
    x[[1, 3]] = x[[3, 1]]
    x[[0, 1], 0] = y[2, 2]
    return x, x[::-1][[0, 0, 3]], xp.broadcast_to(y[0], (2, 3))[[1, 0]]


def with_out(x, y):
    work = xp.empty_like(x)
    xp.multiply(x, y, out=work)
    xp.tanh(work, out=work, where=y.real > 0)
    xp.sum(work, axis=0, out=x[0])
    xp.matmul(work.T, y, out=work[1:])
    xp.cumsum(x, axis=1, out=y)
    return work, y


def by_elements(x, y):
    total = 0.0
    for i in range(1, 4):
        x[i, 0] = x[i - 1, 0] * y[i, 1] + x[i, 0] ** 2
        total += x[i, 0] if x[i, 1].real > 0 else -y[i, 0]
    return total, xp.array([x[0, 0], 2.0, total])


def complex_parts(x, y):
    z = xp.zeros(x.shape, "complex128")
    z.real, z.imag = x.real, y.real
    z[1:] *= z[:-1].conj()
    z.imag[0] = abs(z[1])
    return z, z.view("float64")[:, 2:6].view("complex128") ** 2


def overlapping(x, y):
    x, size = xp.ascontiguousarray(x), x.itemsize
    return as_strided(x[1:], (3, 2, 2), (size, -size, 2 * size)) * y[0, 0]


def swapped_buffers(x, y):
    old, new = x, xp.zeros_like(x)
    for _ in range(4):
        new[...] = xp.roll(old, 1, 0) * y
        old, new = new, old
    x.sort(axis=0)
    return old, new


PROGRAMS = [
    stencil,
    overwritten_operands,
    constant_overwritten_later,
    through_views,
    shifted_onto_itself,
    advanced,
    with_out,
    by_elements,
    complex_parts,
    overlapping,
    swapped_buffers,
]


def inputs_of(dtype, order="C"):
    return [np.asarray(sample((4, 3), dtype, seed) / 2, order=order) for seed in (0, 1)]


@pytest.mark.parametrize("program", PROGRAMS)
@pytest.mark.parametrize(("dtype", "order"), [("float64", "C"), ("complex128", "F")])
def test_writes_and_views_match_finite_differences(on_cpu, program, dtype, order):
    check_gradient(program, *inputs_of(dtype, order))


def energy(program):
    return lambda x, y: xp.sum(program(x, y)[-2] ** 2)


@pytest.mark.parametrize("program", [stencil, overwritten_operands, advanced])
def test_every_placement_gives_the_same_gradient(mode, program):
    gradient = func.grad(energy(program), (0, 1))
    with running_in("cpu"):
        expected = [xp.asnumpy(g) for g in gradient(*inputs_of("float32"))]
    for _ in range(3):
        assert_same(gradient(*inputs_of("float32")), expected, rtol=1e-4, atol=1e-6)


def test_arguments_keep_their_values_and_are_told_apart(mode):
    def function(x, y):
        x *= 2
        return (x * y * y).sum()

    x = xp.asarray([1.0, 2.0])
    of_x, of_y = func.grad(function, (0, 1))(x, x)
    assert (x.tolist(), of_x.tolist(), of_y.tolist()) == ([1, 2], [2, 8], [4, 16])


def test_gradients_are_nested_as_the_arguments_and_are_arrays_of_their_own(on_cpu):
    Pair = namedtuple("Pair", "first second")

    def function(label, tree, *, scale):
        total = (tree["a"][0] + tree["b"].first).sum() * tree["b"].second
        return total * scale, {"label": label, "total": total}

    tree = {"a": [xp.ones(2), xp.ones(3, "float32")], "b": Pair(np.ones(2), 3.0)}
    (value, aux), g = func.value_and_grad(function, -1, has_aux=True)("x", tree, scale=2)
    assert (float(value), aux["label"], float(aux["total"])) == (24, "x", 12)
    g["a"][0] += 1
    assert_same(g["a"], [np.full(2, 7.0), np.zeros(3, "float32")])
    assert_same(g["b"], (np.full(2, 6.0), np.float64(8)))
    assert type(g["b"]) is Pair


def test_a_number_stays_a_scalar(on_cpu):
    def function(dt):
        t = dt
        t += dt
        return t * dt

    assert float(func.grad(function)(3.0)) == 12


def test_results_come_in_pytorchs_order(on_cpu):
    def function(x):
        return x * x, "aux"

    assert func.grad(function, has_aux=True)(3.0) == (6, "aux")
    assert func.grad_and_value(function, has_aux=True)(3.0) == (6, (9, "aux"))
    assert func.vjp(function, 3.0, has_aux=True)[::2] == (9, "aux")
    assert func.jacrev(function, has_aux=True)(3.0) == (6, "aux")


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32"])
def test_a_gradient_has_the_dtype_of_its_argument(on_cpu, dtype):
    g = func.grad(lambda x: (xp.sqrt(x) * xp.arange(2.0)).sum())(xp.full(2, 4, dtype))
    assert_same(g, np.array([0, 0.25], dtype))


def test_the_gradient_for_a_complex_number_points_uphill(on_cpu):
    assert complex(func.grad(lambda z: abs(z) ** 2)(1 + 2j)) == pytest.approx(2 + 4j)


def test_transforms_nest_without_confusing_their_variables(mode):
    third = func.grad(func.grad(func.grad(lambda x: x**4)))
    assert float(third(np.float32(2))) == pytest.approx(48)
    assert float(func.grad(lambda x: x * func.grad(lambda y: x + y)(x))(np.float32(1))) == 1


def test_a_hessian_is_right_where_the_gradient_vanishes(on_cpu):
    a = sample((4, 3), "float64")
    hessian = func.jacrev(func.grad(lambda x: xp.sum(xp.sin(a @ x) ** 2)))(xp.zeros(3))
    assert_same(hessian, 2 * a.T @ a, rtol=1e-12)


def test_jacobians_are_nested_by_output_and_then_by_argument(on_cpu):
    found = func.jacrev(lambda x, y: {"a": x * y, "b": x[:0]}, (0, 1))(xp.arange(2.0), 3.0)
    assert_same(found["a"], (3 * np.eye(2), np.arange(2.0)))
    assert_same(found["b"], (np.zeros((0, 2)), np.zeros(0)))


def test_a_pullback_outlives_writes_to_what_it_used(mode):
    x, c = xp.asarray([0.0, 1.0]), xp.asarray([2.0, 3.0])
    y, pullback = func.vjp(lambda x: {"y": xp.exp(x * c)}, x)
    x[...] = c[...] = y["y"][...] = 0
    for _ in range(2):
        assert_same(pullback({"y": [1.0, 2.0]}), [np.array([2, 6 * math.exp(3)])], rtol=1e-12)


def test_a_numpy_array_may_change_between_its_uses(on_cpu):
    def function(x):
        c, total = np.ones(2), 0
        for _ in range(3):
            total = total + (x * c).sum()
            c *= 2
        return total

    assert func.grad(function)(xp.ones(2)).tolist() == [7, 7]


def test_what_is_dropped_sends_back_no_nan(mode):
    def potential(x):
        distances = xp.sqrt((x[:, None] - x) ** 2)
        xp.fill_diagonal(distances, xp.inf)
        return xp.sum(1 / distances) + xp.sum(xp.where(x > 0, xp.log(x), 0))

    with np.errstate(all="ignore"):
        assert_same(func.grad(potential)(xp.asarray([0.0, 2.0])), np.array([0.5, 0]), atol=1e-12)


class Traffic:
    """Counts the elements that are computed or assigned."""

    elements = 0

    def computed(self, name, arguments, result):
        self.elements += result.size

    def writing(self, name, arguments, targets):
        self.elements += targets[0].size * (name == "assign")

    def reading(self, array, exposed):
        pass


def test_small_steps_in_a_large_array_cost_only_what_they_touch(on_cpu):
    def function(history):
        for step in range(1, 100):
            history[step] = xp.sin(history[step - 1]) * history[step]
            history[[step], [0]] += history[[step - 1], [1]] ** 2
        return history[99].sum()

    history, traffic = xp.ones((50_000, 2)), Traffic()
    with grilly.observe(traffic):
        func.grad(function)(history)
    assert history.size < traffic.elements < 5 * history.size


def test_a_constant_matrix_is_not_copied_for_each_step(on_cpu):
    def function(x):
        for _ in range(50):
            x[...] = a @ x
        return x.sum()

    a, traffic = xp.eye(300), Traffic()
    with grilly.observe(traffic):
        func.grad(function)(xp.ones(300))
    assert traffic.elements < 2 * a.size


def test_a_jitted_gradient_is_replayed(fused):
    gradient = func.value_and_grad(energy(stencil), (0, 1))
    jitted, runs = counted(gradient)
    for turn in range(4):
        inputs = [xp.asarray(x + turn / 9) for x in inputs_of("float32")]
        expected = gradient(*inputs)
        assert_same(jitted(*inputs), (xp.asnumpy(expected[0]), [*map(xp.asnumpy, expected[1])]))
    assert len(runs) == 1


def median_step(x):
    weights = nn.Tensor(x * 2, requires_grad=True)
    namespace.median(namespace.cumprod(weights)).backward()
    return weights.grad.array


JITTED = {
    "hessian": func.jacrev(func.grad(lambda x: xp.sum(x[[0, 0, 2]] ** 3))),
    "pullback": lambda x: func.vjp(xp.cumsum, x)[1](x)[0],
    "tensors": lambda x: func.grad(lambda t: (t**3).sum())(nn.Tensor(x)).array,
    "composed": median_step,
}


@pytest.mark.parametrize("function", JITTED.values(), ids=JITTED)
def test_every_transform_is_replayed(fused, function):
    jitted, runs = counted(function)
    for turn in range(3):
        x = xp.asarray(sample(3, "float32", turn))
        assert_same(jitted(x), xp.asnumpy(function(x)))
    assert len(runs) == 1


def test_a_jitted_function_is_differentiated_after_it_was_recorded(fused):
    cube, x = grilly.jit(lambda x: (x * x * x).sum()), xp.asarray([1.0, 2.0])
    assert [float(cube(x)) for _ in range(3)] == [9] * 3
    assert func.grad(cube)(x).tolist() == [3, 12]


def test_comparing_branching_and_printing_work(mode, capsys):
    def function(x):
        total = x.sum()
        print(x, repr(total), f"{total:.1f}", int(total), float(func.detach(total)))
        assert total and xp.allclose(x, x) and float(xp.floor(total)) == 3
        while total < 10:
            total = total * 2
        return total + max(x)

    assert func.grad(function)(xp.asarray([1.0, 2.0])).tolist() == [4, 5]
    assert capsys.readouterr().out == "[1. 2.] np.float64(3.0) 3.0 3 3.0\n"


def into_numpy(x):
    shared = np.zeros(2)
    xp.asarray(shared, copy=False)[...] = x
    return xp.asarray(shared)


LEAKS = {
    "float": (lambda x: float(x[0]) * x, "read on the host"),
    "math": (lambda x: math.sin(x[0]) * x, "detach"),
    "item": (lambda x: x[0].item() * x, "read on the host"),
    "list": (lambda x: xp.asarray(x.tolist()), "read on the host"),
    "numpy": (lambda x: xp.asarray(np.asarray(x)), "read on the host"),
    "cache": (lambda x: functools.cache(xp.sin)(x[0]), "read on the host"),
    "fallback": (lambda x: xp.vectorize(math.sin)(x), "read on the host"),
    "bits": (lambda x: (x.view("int64") + 0).view("float64"), "bits are used as int64"),
    "shared": (into_numpy, "NumPy array shares"),
    "no rule": (lambda x: xp.linalg.qr(x[None], "raw")[0], "`reflectors`, which has no"),
    "shape parameter": (lambda x: xp.special.gammainc(x, 1.0), "no rule for its first argument"),
    "sampler": (lambda x: xp.random.default_rng(0).gamma(x), "gradient"),
}


@pytest.mark.parametrize(("function", "message"), LEAKS.values(), ids=LEAKS)
def test_a_gradient_that_would_be_lost_is_an_error(on_cpu, function, message):
    with pytest.raises(RuntimeError, match=message):
        func.grad(lambda x: function(x).sum())(xp.asarray([1.0, 2.0]))


def test_a_users_kernel_gets_no_rule_from_its_name(fused):
    square = grilly.kernel("x * x * x", operands="x", name="square")
    with pytest.raises(NotImplementedError, match="`kernel square`, which has no gradient rule"):
        func.grad(lambda x: square(x).sum())(xp.ones(2))
    gradient, cubes = func.grad(lambda x: (x.sum(), square(x)), has_aux=True)(xp.full(2, 2.0))
    assert (gradient.tolist(), cubes.tolist()) == ([1, 1], [8, 8])


BAD_CALLS = {
    "vector": (lambda: func.grad(xp.sin)(xp.ones(2)), TypeError, r"float64 of shape \(2,\)"),
    "complex": (lambda: func.grad(xp.sin)(1j), TypeError, "one real float"),
    "integer": (lambda: func.grad(xp.sum)(xp.arange(2)), TypeError, "not int64"),
    "position": (lambda: func.grad(xp.sin, 1)(1.0), ValueError, "argnums is 1"),
    "twice": (lambda: func.grad(xp.sin, (0, -1))(1.0), ValueError, "twice"),
    "aux": (lambda: func.grad(xp.sin, has_aux=True)(1.0), TypeError, r"\(output, aux\)"),
    "none": (lambda: func.grad(lambda x: None)(1.0), TypeError, "not NoneType"),
    "cotangent": (lambda: func.vjp(xp.sin, 1.0)[1](xp.ones(2)), ValueError, "cotangent of shape"),
    "jacobian": (lambda: func.jacrev(xp.sin)(1j), TypeError, "real inputs and outputs"),
}


@pytest.mark.parametrize(("call", "error", "message"), BAD_CALLS.values(), ids=BAD_CALLS)
def test_bad_input_is_named(on_cpu, call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_functions_of_tensors_give_tensors(on_cpu):
    x, weight = nn.tensor([1.0, 2.0]), nn.tensor(3.0, requires_grad=True)
    plain = func.grad(lambda x: x.mul_(x).sum())(x)
    assert (plain.tolist(), plain.requires_grad, x.tolist()) == ([2, 4], False, [1, 2])
    assert func.jacrev(func.grad(lambda x: (x**3).sum()))(x).tolist() == [[6, 0], [0, 12]]
    assert func.grad(lambda x: nn.ones(()))(x).tolist() == [0, 0]
    func.grad(lambda x: (weight * x * x).sum())(x).sum().backward()
    assert weight.grad.item() == 6 and x.grad is None


def test_composed_views_follow_writes(on_cpu):
    x = nn.ones(2, 2, requires_grad=True)
    y = x * 1
    view = namespace.fliplr(y)
    view[0, 0] *= 5
    y *= 2
    view.sum().backward()
    assert x.grad.tolist() == [[2, 10], [2, 2]]


def test_composed_functions_keep_what_is_written_later(on_cpu):
    x = nn.tensor([2.0, 3.0], requires_grad=True)
    y = x * 1
    z = namespace.cumprod(y) + namespace.dot(y, y.detach())
    y.zero_()
    z.sum().backward()
    assert x.grad.tolist() == [8, 8]


def test_a_composed_write_is_noticed_by_backward(on_cpu):
    x, c = nn.ones(2, 2, requires_grad=True), nn.ones(2, 2)
    y = (x * c).sum()
    namespace.fill_diagonal(c, 0)
    with pytest.raises(RuntimeError, match="modified by an inplace"):
        y.backward()


def test_composed_functions_can_be_checkpointed(on_cpu):
    x = nn.tensor([2.0, 3.0], requires_grad=True)
    nn.autograd.checkpoint(namespace.prod, x).backward()
    assert x.grad.tolist() == [3, 2]


def test_the_example_finds_the_diffusivity(relaxed, tmp_path):
    picture = tmp_path / "fit.png"
    found = fit_diffusivity.main(["--size=16", "--steps=30", f"--output={picture}"])
    assert found == pytest.approx(fit_diffusivity.TRUE_DIFFUSIVITY, rel=0.02)
    assert picture.read_bytes().startswith(b"\x89PNG")


def test_another_thread_may_use_constants_but_nothing_dependent(mode):
    with ThreadPoolExecutor(1) as pool:
        x, constant = xp.asarray([1.0, 2.0]), xp.asarray([3.0, 4.0])
        slopes = func.grad(lambda x: (x * pool.submit(xp.square, constant).result()).sum())(x)
        assert slopes.tolist() == [9, 16]
        for work in (xp.square, xp.sum, lambda x: x[0], lambda x: -x, lambda x: x @ x):
            with pytest.raises(RuntimeError, match="another thread"):
                func.grad(lambda x, work=work: pool.submit(work, x * 2).result().sum())(x)
