import numpy as np
import pytest

import grilly
import grilly.array as xp
from grilly._ops.sorting import sort as kernels
from support import ALL, check, counting, on_device, run_python, sample
from tricky_values import comparable, with_ties


def stable_order(x, axis, descending):
    ranks = np.searchsorted(np.sort(comparable(x), axis=None), comparable(x))
    nans = 2 * np.isnan(comparable(x).real) + np.isnan(comparable(x).imag)
    return np.lexsort((-ranks if descending else ranks, nans), axis)


def check_sort(x, axis=-1, descending=False):
    """Both functions, bit for bit."""
    order, ours = stable_order(x, axis, descending), xp.asarray(x)
    positions = xp.asnumpy(xp.argsort(ours, axis=axis, descending=descending))
    np.testing.assert_array_equal(positions, order, strict=True)
    values = xp.asnumpy(xp.sort(ours, axis=axis, descending=descending))
    assert (values.shape, values.dtype) == (x.shape, x.dtype)
    assert values.tobytes() == np.take_along_axis(x, order, axis).tobytes()
    assert xp.asnumpy(ours).tobytes() == x.tobytes()


@pytest.mark.parametrize("dtype", ALL)
@pytest.mark.parametrize("shape", [(7, 100), (9001,)])
@pytest.mark.parametrize("descending", [False, True])
def test_every_dtype_is_stable_and_keeps_its_bits(mode, dtype, shape, descending):
    check_sort(with_ties(shape, dtype), descending=descending)


@pytest.mark.parametrize("dtype", ["float32", "int64"])
@pytest.mark.parametrize("size", [1, 2, 3, 1024, 1025, 2048, 2049, 4095, 4096, 4097, 70_001])
def test_sizes_around_tiles(mode, dtype, size):
    check_sort(with_ties(size, dtype))


@pytest.mark.parametrize(
    ("shape", "axis"),
    [
        ((3000, 1), 1),
        ((1500, 3), 1),
        ((100, 64), 1),
        ((5, 2048), 1),
        ((5, 4099), 1),
        ((3000, 3), 0),
        ((4, 33, 5), 1),
        ((0, 3), 1),
        ((0, 3), 0),
    ],
)
def test_batches_and_axes(mode, shape, axis):
    check_sort(with_ties(shape, "float32"), axis)


@pytest.mark.parametrize("dtype", ["float32", "int64"])
def test_parts_of_several_tiles(fused, monkeypatch, dtype):
    monkeypatch.setattr(kernels, "_WANTED_WORKGROUPS", 5)
    check_sort(with_ties((2, 30_001), dtype))


def test_teams_narrower_than_a_subgroup(fused, monkeypatch):
    # As on a GPU with subgroups of 64.
    teams = kernels._teams(grilly.default_device())
    size = teams.size // 2
    narrower = teams._replace(size=size, workgroup_size=teams.workgroup_size // 2)
    monkeypatch.setattr(kernels, "_teams", lambda device: narrower)
    check_sort(with_ties(5001, "int16"))


def test_tiles_as_long_as_on_a_gpu(fused, monkeypatch):
    monkeypatch.setattr(kernels, "_ITEMS_IN_SOFTWARE", kernels._ITEMS)
    check(lambda xp, x: xp.argsort(x, stable=True), with_ties(9001, "float32"))


@pytest.mark.parametrize(
    "x", [np.arange(9000), np.arange(9000)[::-1], np.full(9000, 2**63 - 1), np.full(100, 2**63 - 1)]
)
def test_ordered_and_constant_input(mode, x):
    check_sort(x)


def test_strided_and_pending_operands(mode):
    x = sample((40, 70))
    check(lambda xp, x: xp.sort(x.T[::-1] * 2), x)
    check(lambda xp, x: xp.sort(x[1:], axis=None), x)
    check(lambda xp, x: xp.argsort(xp.broadcast_to(x[0], (50, 70)), axis=None, stable=True), x)


def test_zero_dimensions(mode):
    check(lambda xp, x: xp.argsort(x), np.array(3))
    with pytest.raises(np.exceptions.AxisError):
        xp.sort(xp.asarray(3))


def test_short_rows_take_one_launch(fused):
    x = on_device(sample((500, 64)))
    with counting() as counts:
        grilly.evaluate(xp.sort(x))
    assert (counts["dispatches"], counts["downloads"]) == (1, 0)


@pytest.mark.parametrize("disabled", ["subgroups", ""])
def test_radix_sort_on_the_smallest_device(disabled):
    run_python(
        """
        device = grilly.default_device()
        device._limits = {
            **device.limits, "shared_memory_bytes": 16384, "workgroup_invocations": 128
        }
        x = np.random.default_rng(0).integers(-999, 999, 20_001)
        assert xp.argsort(xp.asarray(x)).tolist() == np.argsort(x, stable=True).tolist()
        """,
        GRILLY_DISABLE=disabled,
    )
