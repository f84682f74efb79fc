import numpy as np
import pytest

import grilly
import grilly.array as xp
from attention_support import compare
from fused_layer_support import SEARCH_PATH, assert_near
from grilly._ops.layers import attention_kernels
from grilly.array import fused as layers
from support import counting, on_device, run_python, running_in, sample


def with_blind_row(mask, nothing):
    mask[..., 2, :] = nothing
    mask[..., 3, :70] = nothing
    return mask


@pytest.mark.parametrize(("queries", "keys"), [(63, 65), (64, 64), (129, 31), (17, 1)])
@pytest.mark.parametrize("causal", [False, True])
@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16"])
def test_lengths_either_side_of_a_tile(fused, dtype, causal, queries, keys):
    compare((2, 4, 2, queries, keys, 16, 24), dtype, causal=causal)
    assert grilly.stats()["host_ops"] == 0


@pytest.mark.parametrize(
    ("dtype", "width", "value_width"),
    [("float32", 64, 64), ("float32", 133, 130), ("float16", 24, 16), ("bfloat16", 5, 3)],
)
def test_widths(fused, dtype, width, value_width):
    compare((1, 2, 1, 40, 70, width, value_width), dtype, causal=True)


@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16"])
def test_rising_scores_rescale_the_sums(fused, dtype):
    compare((1, 1, 1, 40, 200, 16, 24), dtype, spread=8)


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_matrices_of_unknown_layout(fused, monkeypatch, dtype):
    monkeypatch.setattr(attention_kernels, "matrix_layout", lambda device, dtype, side: None)
    compare((2, 4, 2, 129, 65, 16, 24), dtype, causal=True)
    compare((1, 1, 1, 40, 200, 16, 24), dtype, spread=8)


@pytest.mark.parametrize("dtype", ["float32", "float16", "float64"])
@pytest.mark.parametrize("device", ["cpu", "fused"])
def test_boolean_mask_with_dropout(device, dtype):
    with running_in(device):
        mask = with_blind_row(sample((2, 1, 35, 80), "bool"), False)
        compare((2, 4, 2, 35, 80, 8, 8), dtype, mask, dropout=0.3)


@pytest.mark.parametrize("device", ["cpu", "fused"])
def test_added_mask_and_its_gradient(device):
    with running_in(device):
        mask = with_blind_row(sample((2, 70, 80)), -np.inf)
        compare((2, 2, 2, 70, 80, 16, 8), mask=mask, causal=True)
        compare((2, 2, 2, 70, 80, 16, 8), mask=sample((2, 1, 1, 80)))


def test_mask_of_the_lowest_float_gives_even_weights(fused):
    lowest = np.full((20, 40), np.finfo("float32").min)
    query, key, value = (sample((1, 1, count, 8), seed=count) for count in (20, 40, 40))
    output, statistics = layers.attention(query, key, value, mask=lowest)
    assert_near(output[0, 0, 0], value.mean(axis=2)[0, 0], "float32")
    ones = xp.ones_like(output)
    found = layers.attention_backward(ones, query, key, value, output, statistics, mask=lowest)
    assert_near(found[2], np.full(value.shape, 0.5), "float32")


@pytest.mark.parametrize(("queries", "keys"), [(1, 5), (1, 700), (4, 129)])
def test_decoding_splits_the_keys(fused, queries, keys):
    compare((2, 4, 2, queries, keys, 16, 24))
    compare((2, 4, 2, queries, keys, 16, 24), causal=True, backward=False)


def test_nan_reaches_only_its_query(fused):
    query, key = sample((1, 1, 20, 8)), sample((1, 1, 40, 8))
    query[0, 0, 3, 1] = np.nan
    spoilt = np.isnan(xp.asnumpy(layers.attention(query, key, key)[0]))[0, 0]
    assert spoilt[3].all()
    assert spoilt.sum() == 8


@pytest.mark.parametrize(
    "shape", [(0, 2, 2, 3, 4, 8, 8), (1, 2, 2, 0, 4, 8, 8), (1, 2, 1, 3, 0, 8, 8)]
)
def test_empty(fused, shape):
    compare(shape)


def test_dropout_is_even_and_uncorrelated(relaxed):
    first, second = (
        xp.asnumpy(layers.attention_dropout_mask(xp.asarray(seed), (2, 2, 128, 256), 0.25))
        for seed in (1, 2)
    )
    assert abs(first.mean() - 0.75) < 0.005
    for other in (second, *(np.roll(first, 1, axis) for axis in range(4))):
        assert abs(np.corrcoef(first.ravel(), other.ravel())[0, 1]) < 0.02


def test_memory_is_linear_and_views_are_not_copied(fused):
    packed = on_device(sample((1, 1024, 3, 2, 8)))
    query, key, value = (xp.permute_dims(packed[:, :, at], (0, 2, 1, 3)) for at in range(3))
    before = grilly.memory_allocated()
    grilly.reset_peak_memory_stats()
    with counting() as counts:
        output, statistics = layers.attention(query, key, value, causal=True)
        layers.attention_backward(output, query, key, value, output, statistics, causal=True)
    assert counts["dispatches"] == 4
    assert grilly.max_memory_allocated() - before < 5 * output.nbytes


def test_fits_the_least_device():
    run_python(
        """
        from test_fused_attention import compare
        device = grilly.default_device()
        least = {"shared_memory_bytes": 16384, "workgroup_invocations": 128}
        device._limits = {**device.limits, **least}
        compare((1, 2, 1, 33, 65, 72, 72), "float16", causal=True)
        """,
        GRILLY_DISABLE="cooperative_matrix,subgroups",
        PYTHONPATH=SEARCH_PATH,
    )


@pytest.mark.parametrize(
    ("change", "error", "words"),
    [
        ({"key": sample((1, 2, 5, 3))}, ValueError, "as wide as keys"),
        ({"key": sample((1, 3, 5, 4)), "value": sample((1, 3, 5, 4))}, ValueError, "multiple"),
        ({"value": sample((1, 2, 6, 4))}, ValueError, "same heads and length"),
        ({"query": sample((2, 5, 4))}, ValueError, "axes"),
        ({"query": sample((1, 2, 5, 4), "float16")}, TypeError, "dtypes differ"),
        ({"mask": sample((5, 4))}, ValueError, "does not broadcast"),
        ({"mask": sample((5, 5), "int32")}, TypeError, "booleans or floats"),
        ({"dropout": 0.5}, ValueError, "needs a seed"),
        ({"dropout": 1.5}, ValueError, "between 0 and 1"),
    ],
)
def test_bad_arguments(fused, change, error, words):
    options = dict(change)
    operands = [options.pop(name, sample((1, 2, 5, 4))) for name in ("query", "key", "value")]
    with pytest.raises(error, match=words):
        layers.attention(*operands, **options)
