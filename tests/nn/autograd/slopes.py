"""Compares gradients with finite differences, along one random direction."""

import numpy as np

import grilly.array as xp
import grilly_nn as nn
from grilly_nn import func
from support import sample

STEP = 1e-6


def results_of(value):
    if isinstance(value, tuple | list):
        return [x for item in value for x in results_of(item)]
    return [value] if getattr(value, "dtype", np.dtype(int)).kind in "fc" else []


def projected(function, space=xp):
    """A real number that every float among the function's results goes into."""

    def total(inputs):
        terms = []
        for seed, x in enumerate(results_of(function(*inputs))):
            weights = space.asarray(sample(tuple(x.shape), x.dtype, 100 + seed))
            terms.append(space.sum(space.real(space.where(space.isnan(x), 0, x) * weights)))
        assert terms
        return sum(terms)

    return total


def along(gradients, directions, space=xp):
    pairs = zip(gradients, directions, strict=True)
    return sum(space.sum(space.real(space.conj(g) * space.asarray(d))) for g, d in pairs)


def assert_slope(total, inputs, directions):
    """Returns the gradient."""

    def shifted(step):
        return [xp.array(x + step * d) for x, d in zip(inputs, directions, strict=True)]

    value, gradients = func.value_and_grad(total)(shifted(0))
    np.testing.assert_allclose(float(value), float(total(shifted(0))), rtol=1e-9, atol=1e-9)
    expected = (float(total(shifted(STEP))) - float(total(shifted(-STEP)))) / (2 * STEP)
    np.testing.assert_allclose(float(along(gradients, directions)), expected, rtol=2e-5, atol=1e-6)
    for g, x in zip(gradients, inputs, strict=True):
        assert (g.shape, g.dtype) == (x.shape, x.dtype)
    return gradients


def directions_for(inputs, seed):
    return [sample(x.shape, x.dtype, seed + at) for at, x in enumerate(inputs)]


def check_gradient(function, *inputs, on_tensors=None):
    """To the second order. `on_tensors` is the same function, and must agree in both."""
    first, second = directions_for(inputs, 200), directions_for(inputs, 300)

    # Squaring makes the gradient that enters the function depend on the inputs too.
    def curved(total):
        return lambda xs: (lambda y: y + 0.01 * y * y)(total(xs))

    def slope(total, space):
        return lambda xs: along(func.grad(total)(xs), first, space)

    total = curved(projected(function))
    expected = assert_slope(total, inputs, first)
    expected += assert_slope(slope(total, xp), inputs, second)
    if on_tensors is not None:
        space = nn.autograd.namespace
        tensors = [nn.tensor(x) for x in inputs]
        total = curved(projected(on_tensors, space))
        found = func.grad(total)(tensors) + func.grad(slope(total, space))(tensors)
        for ours, theirs in zip(found, expected, strict=True):
            np.testing.assert_allclose(ours.numpy(), xp.asnumpy(theirs), rtol=1e-7, atol=1e-8)
