import numpy as np
import pytest

import grilly.array as xp
from fused_layer_support import assert_near
from grilly.array import fused as layers
from support import running_in, sample


def step_by_step(x, decay, gradient):
    x, decay, gradient = (it.astype("float64") for it in (x, decay, gradient))
    states, of_x = x.copy(), gradient.copy()
    for step in range(1, x.shape[1]):
        states[:, step] += decay[:, step] * states[:, step - 1]
        of_x[:, -step - 1] += decay[:, -step] * of_x[:, -step]
    before = np.concatenate([0 * states[:, :1], states[:, :-1]], axis=1)
    return states, of_x, of_x * before


def compare(shape, dtype="float32"):
    x, gradient = sample(shape, dtype), sample(shape, dtype, 1)
    decay = np.random.default_rng(2).uniform(0.8, 1, shape).astype(dtype)
    states = layers.linear_scan(x, decay)
    assert states.dtype == dtype
    found = [states, *layers.linear_scan_backward(gradient, decay, states)]
    assert_near(found, step_by_step(x, decay, gradient), dtype)


@pytest.mark.parametrize("steps", [0, 1, 2, 31, 32, 33, 1025, 40000])
def test_any_length(mode, steps):
    compare((2, steps, 3))


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float64"])
@pytest.mark.parametrize("device", ["cpu", "fused"])
def test_dtypes(device, dtype):
    with running_in(device):
        compare((2, 70, 5), dtype)


def test_growth_before_the_first_input_is_harmless(mode):
    x = np.zeros(5000, "float32")
    x[-2] = 1
    assert layers.linear_scan(x, np.float32(4), axis=0).tolist() == [0] * 4998 + [1, 4]


def test_axis_and_broadcast_decay(mode):
    x = sample((3, 40))
    expected = step_by_step(x[..., None], np.full((3, 40, 1), 0.5), x[..., None])[0][..., 0]
    assert_near(layers.linear_scan(xp.asarray(x).T, np.float32(0.5), axis=0).T, expected, "float32")
    with pytest.raises(ValueError, match="could not be broadcast"):
        layers.linear_scan(x, x[:2])
