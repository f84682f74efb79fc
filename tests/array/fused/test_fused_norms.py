import numpy as np
import pytest
from torch.nn import functional as reference

import grilly.array as xp
from fused_layer_support import SEARCH_PATH, assert_near, exact, gradients_of
from grilly.array import fused as layers
from support import counting, on_device, run_python, running_in, sample


def operands(shape, parameter_shape, dtype, offset=0):
    x = (sample(shape, "float64") + offset).astype(dtype)
    parameters = [sample(parameter_shape, dtype, seed) for seed in (1, 2)]
    return [x, *parameters], [exact(it) for it in (x, *parameters)], sample(shape, dtype, 3)


def compare_layer_norm(shape, dtype="float32", ndim=1, offset=0, slack=1):
    (x, weight, bias), leaves, gradient = operands(shape, shape[-ndim:], dtype, offset)
    expected = reference.layer_norm(leaves[0], shape[-ndim:], *leaves[1:])
    result, *saved = layers.layer_norm(x, weight, bias, ndim=ndim)
    assert result.dtype == dtype
    assert_near(result, expected, dtype)
    found = layers.layer_norm_backward(gradient, x, *saved, weight)
    assert_near(found, gradients_of(expected, gradient, *leaves), dtype, slack)


def compare_batch_norm(shape, dtype="float32", offset=0, slack=1, arrange=xp.asarray):
    (x, weight, bias), leaves, gradient = operands(shape, shape[1], dtype, offset)
    running = [sample(shape[1], dtype, 4), (sample(shape[1], dtype, 5) ** 2 + 1).astype(dtype)]
    theirs = [exact(it).detach() for it in running]
    mean, variance = map(xp.asarray, running)
    for training in (True, False):
        expected = reference.batch_norm(leaves[0], *theirs, *leaves[1:], training, 0.3)
        options = {"running_mean": mean, "running_variance": variance, "momentum": 0.3}
        result, *saved = layers.batch_norm(arrange(x), weight, bias, training=training, **options)
        assert result.dtype == dtype
        assert_near([result, mean, variance], [expected, *theirs], dtype, slack)
        found = layers.batch_norm_backward(gradient, arrange(x), *saved, weight, training=training)
        assert_near(found, gradients_of(expected, gradient, *leaves), dtype, slack)


@pytest.mark.parametrize("shape", [(300, 1), (70, 7), (13, 384), (5, 2049), (2, 16388), (0, 4)])
def test_layer_norm_widths(fused, shape):
    compare_layer_norm(shape)


def test_narrow_rows_without_parameters(fused):
    x = sample((5, 3))
    assert_near(layers.layer_norm(x)[0], reference.layer_norm(exact(x), (3,)), "float32")


def test_layer_norm_of_many_rows(fused):
    compare_layer_norm((30001, 20))


@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16", "float64"])
@pytest.mark.parametrize("device", ["cpu", "fused"])
def test_dtypes(device, dtype):
    with running_in(device):
        compare_layer_norm((3, 5, 4, 5), dtype, ndim=2)
        compare_batch_norm((6, 3, 4, 5), dtype)


@pytest.mark.parametrize("shape", [(9, 20), (2, 16388)])
@pytest.mark.parametrize("device", ["cpu", "fused"])
def test_rms_norm(device, shape):
    (x, weight, _), leaves, gradient = operands(shape, shape[1], "float32")
    expected = reference.rms_norm(leaves[0], shape[1:], leaves[1], 1e-5)
    with running_in(device):
        result, inverse = layers.rms_norm(x, weight)
        assert_near(result, expected, "float32")
        found = layers.rms_norm_backward(gradient, x, inverse, weight)
        assert_near(found, gradients_of(expected, gradient, *leaves[:2]), "float32")


@pytest.mark.parametrize("device", ["cpu", "fused"])
def test_large_mean_does_not_cancel(device):
    # The saved mean is a float32 near 10,000, which rounds by 5e-4; squares would lose everything.
    with running_in(device):
        compare_batch_norm((8, 3, 1000), offset=1e4, slack=200)
    with running_in("fused"):
        compare_layer_norm((13, 384), offset=1e4, slack=200)


def test_float16_statistics_do_not_overflow(fused):
    x = (sample((3, 20)) * 2e4).astype("float16")
    result, mean, _ = layers.layer_norm(x)
    assert mean.dtype == "float32"
    assert_near(result, reference.layer_norm(exact(x), (20,)), "float16")


@pytest.mark.parametrize("shape", [(2, 1, 70001), (3, 2, 40000), (1000, 37), (2, 200, 3)])
def test_batch_norm_shapes(fused, shape):
    compare_batch_norm(shape)


def test_batch_norm_with_channels_last(fused):
    def arrange(x):
        return xp.moveaxis(xp.asarray(np.moveaxis(x, 1, -1).copy()), -1, 1)

    compare_batch_norm((3, 5, 8, 6), arrange=arrange)


@pytest.mark.parametrize(("shape", "groups"), [((3, 6, 5, 4), 2), ((2, 4, 3001), 4), ((5, 8), 2)])
@pytest.mark.parametrize("device", ["cpu", "fused"])
def test_group_norm(device, shape, groups):
    (x, weight, bias), leaves, gradient = operands(shape, shape[1], "float32")
    expected = reference.group_norm(leaves[0], groups, *leaves[1:])
    with running_in(device):
        result, *saved = layers.group_norm(x, groups, weight, bias)
        assert_near(result, expected, "float32")
        found = layers.group_norm_backward(gradient, x, *saved, weight)
        assert_near(found, gradients_of(expected, gradient, *leaves), "float32")


def test_layer_norm_takes_three_launches(fused):
    x, weight = on_device(sample((13, 384))), on_device(sample(384))
    with counting() as counts:
        result, *saved = layers.layer_norm(x, weight, weight)
        layers.evaluate(*layers.layer_norm_backward(result, x, *saved, weight))
    assert (counts["dispatches"], counts["host_ops"], counts["downloads"]) == (3, 0, 0)


@pytest.mark.slow
def test_without_subgroups():
    run_python(
        """
        from test_fused_norms import compare_batch_norm, compare_layer_norm
        compare_layer_norm((13, 384))
        compare_batch_norm((300, 5))
        """,
        GRILLY_DISABLE="subgroups",
        PYTHONPATH=SEARCH_PATH,
    )


def test_bad_arguments(fused):
    x = sample((4, 6))
    with pytest.raises(ValueError, match=r"weight must have shape \(6,\)"):
        layers.layer_norm(x, sample(4))
    with pytest.raises(ValueError, match="last 3 axes"):
        layers.rms_norm(x, ndim=3)
    with pytest.raises(TypeError, match="real floats"):
        layers.layer_norm(sample((4, 6), "int32"))
    with pytest.raises(ValueError, match="6 channels do not divide into 4 groups"):
        layers.group_norm(x, 4)
    with pytest.raises(ValueError, match="more than one value"):
        layers.batch_norm(x[:1])
    with pytest.raises(ValueError, match="running statistics"):
        layers.batch_norm(x, training=False)
