import numpy as np
import pytest
from torch.nn import functional as reference

import grilly.array as xp
from fused_layer_support import assert_near, exact, gradients_of
from grilly.array import fused as layers
from support import counting, on_device, running_in, sample


def compare(logits, weighted=False, reduction="mean", **options):
    rows, classes = logits.shape
    dtype = logits.dtype.name
    targets = np.random.default_rng(1).integers(1, classes, rows)
    targets[1::3] = options.get("ignore_index", -100)
    weight = np.abs(sample(classes, "float32", 2)) if weighted else None
    leaf, their_weight = exact(logits), exact(weight).detach() if weighted else None
    expected = reference.cross_entropy(
        leaf, exact(targets), their_weight, reduction=reduction, **options
    )
    loss, *saved = layers.cross_entropy(logits, targets, weight, reduction=reduction, **options)
    assert_near(loss, expected, "float64" if dtype == "float64" else "float32")
    gradient = sample(loss.shape, dtype, 3)
    found = layers.cross_entropy_backward(gradient, logits, targets, *saved, weight, **options)
    assert found.dtype == dtype
    assert_near(found, gradients_of(expected, gradient, leaf)[0], dtype)


@pytest.mark.parametrize("shape", [(130, 10), (7, 2), (9, 3), (5, 513), (5, 50257)])
def test_class_counts(fused, shape):
    compare(sample(shape) * 4, reduction="none")
    compare(sample(shape) * 4, True, label_smoothing=0.2)


@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16", "float64"])
@pytest.mark.parametrize("device", ["cpu", "fused"])
def test_dtypes_and_reductions(device, dtype):
    with running_in(device):
        for reduction in ("none", "sum", "mean"):
            logits = sample((9, 11), dtype)
            compare(logits, True, reduction, label_smoothing=0.1, ignore_index=2)


def test_large_offset_and_excluded_classes(mode):
    logits = sample((9, 11)) + np.float32(1e4)
    compare(logits, label_smoothing=0.1)
    logits[:, 0] = -np.inf
    compare(logits)


def test_nothing_counted_gives_nan_and_no_gradient(mode):
    logits, targets = sample((3, 4)), np.full(3, -100)
    loss, *saved = layers.cross_entropy(logits, targets)
    assert np.isnan(float(loss))
    assert not xp.any(layers.cross_entropy_backward(1.0, logits, targets, *saved))
    assert float(layers.cross_entropy(logits[:0], targets[:0], reduction="sum")[0]) == 0


@pytest.mark.parametrize("label", [4, -1, 2**40])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_bad_label_raises(mode, dtype, label):
    with pytest.raises(IndexError):
        float(layers.cross_entropy(sample((2, 4), dtype), np.array([0, label]))[0])


def test_three_launches_and_no_download(fused):
    logits, targets = on_device(sample((128, 10))), on_device(np.arange(128) % 10)
    one = on_device(np.float32(1))
    with counting() as counts:
        _, *saved = layers.cross_entropy(logits, targets)
        layers.cross_entropy_backward(one, logits, targets, *saved)
    assert (counts["dispatches"], counts["host_ops"], counts["downloads"]) == (3, 0, 0)


def test_bad_arguments(fused):
    logits, targets = sample((2, 4)), np.array([0, 1])
    with pytest.raises(TypeError, match="integer class indices"):
        layers.cross_entropy(logits, sample(2))
    with pytest.raises(ValueError, match=r"targets must have shape \(2,\)"):
        layers.cross_entropy(logits, targets[:1])
    with pytest.raises(ValueError, match="reduction"):
        layers.cross_entropy(logits, targets, reduction="all")
    with pytest.raises(ValueError, match="label_smoothing"):
        layers.cross_entropy(logits, targets, label_smoothing=2)
