"""Tiles on a driver that is short of registers, or whose cooperative matrices are wrong."""

import dataclasses

import numpy as np
import pytest

import grilly
import grilly.array as xp
from grilly import _native
from grilly._compiler import cache, statistics
from grilly._ops.layers import attention_kernels
from grilly._ops.linalg import teams
from grilly._ops.product import matrix_check, matrix_layout, product_tuning, tiling
from grilly.array import fused as layers
from support import assert_same, sample


def forget_choices(device):
    for cached in (statistics.spills, matrix_check.trusts_matrices, matrix_layout.matrix_layout):
        cached.cache_clear()
    product_tuning.use(device, product_tuning.tuning_of(device))


@pytest.fixture
def device(fused):
    device = grilly.default_device()
    traits = device._traits
    forget_choices(device)
    yield device
    device._traits = traits
    forget_choices(device)


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    settings = dataclasses.replace(cache.settings, cache_folder=str(tmp_path))
    monkeypatch.setattr(cache, "settings", settings)


def pretend_spills(monkeypatch, count):
    """`count` takes the constants of a kernel, which begin with its tiling. Returns those seen."""
    asked = []

    def measure(context, spirv, constants):
        asked.append(tuple(constants[at] for at in range(5)))
        return {"Spills": count(*asked[-1])}

    monkeypatch.setattr(statistics, "reports_spills", lambda device: True)
    monkeypatch.setattr(_native, "measure_pipeline", measure)
    return asked


def own_sums(device, kind="matmul", dtype="float32"):
    choices = tiling.choose_split(kind, device, np.dtype(dtype), 1, 4096, 4096, 4096).choices
    return choices["OWN_ROWS"] * choices["OWN_COLUMNS"]


def test_the_table_bounds_the_tile(device):
    device._traits = dataclasses.replace(device._traits, sum_registers=48, may_spill=False)
    assert own_sums(device) == own_sums(device, "convolution") == 32
    assert own_sums(device, dtype="int64") == 16


def test_a_tile_that_spills_gives_way_and_is_remembered(device, empty_cache, monkeypatch):
    device._traits = dataclasses.replace(device._traits, sum_registers=128)
    asked = pretend_spills(monkeypatch, lambda *tile: max(tile[3] * tile[4] - 32, 0))
    assert own_sums(device) == 32
    assert [tile[:2] for tile in asked] == [(128, 128), (96, 128), (64, 64)]
    forget_choices(device)
    assert own_sums(device) == 32
    assert len(asked) == 3


def test_if_every_tile_spills_the_least_does(device, empty_cache, monkeypatch):
    pretend_spills(monkeypatch, lambda *tile: 1 + abs(tile[3] * tile[4] - 32))
    assert own_sums(device) == 32


def whole_numbers(shape, dtype, seed):
    return np.random.default_rng(seed).integers(-2, 3, shape).astype(dtype)


def convolutions(x, weight):
    result = layers.convolution(x, weight, padding=1)
    return (
        result,
        layers.convolution_input_gradient(result % 3, weight, x.shape[2:], padding=1),
        layers.convolution_weight_gradient(result % 3, x, 3, padding=1),
    )


def pointwise(x, weight):
    return [layers.convolution(x, weight[..., :1, :1])]


def products(x, weight):
    a = weight.reshape(70, -1)[:, :104]
    return [a @ a.T, a.T[1:] @ a[::-1]]


@pytest.mark.parametrize(
    ("name", "dtype", "work"),
    [
        ("convolution", "float32", convolutions),
        ("convolution", "float32", pointwise),
        ("cooperative convolution", "float16", convolutions),
        ("cooperative matmul", "float16", products),
        ("wide matmul", "int64", products),
    ],
)
def test_the_spare_tiles(device, monkeypatch, name, dtype, work):
    if "cooperative" in name and not tiling.matrix_shape(device, np.dtype(dtype)):
        pytest.skip("the device has no cooperative matrices")
    spare, invocations = tiling.fitted(device, np.dtype(dtype), product_tuning.SPARE_TILINGS[name])
    taken = []

    def spills_unless_spare(device, kind, count, choices):
        tile = tuple(choices[field.upper()] for field in spare._fields[:5])
        taken.append((tile, count) == (spare[:5], invocations))
        return int(not taken[-1])

    monkeypatch.setattr(tiling, "tile_spills", spills_unless_spare)
    data = whole_numbers((3, 24, 8, 7), dtype, 0), whole_numbers((70, 24, 3, 3), dtype, 1)
    expected = [xp.asnumpy(it) for it in work(*(xp.asarray(x, device="cpu") for x in data))]
    assert_same(list(work(*map(xp.asarray, data))), expected, atol=1e-30)
    assert sum(taken) == len(expected)


def attend(x):
    output, saved = layers.attention(x, x, x, causal=True)
    return [output, *layers.attention_backward(x, x, x, x, output, saved, causal=True)[:3]]


def test_attention_gives_way_to_its_smallest_tile(device, monkeypatch):
    asked = []

    def spills(device, path, invocations, **choices):
        asked.append(choices["TILE_OWN"])
        return choices["TILE_OWN"] - 16

    monkeypatch.setattr(attention_kernels, "spills", spills)
    data = sample((1, 2, 37, 72)) / 4
    expected = [xp.asnumpy(it) for it in attend(xp.asarray(data, device="cpu"))]
    assert_same(attend(xp.asarray(data)), expected, atol=1e-5)
    assert asked.count(16) == 3 < len(asked)


def matrices_of(device, dtype):
    need = {"float16": "cooperative", "bfloat16": "bfloat16", "int8": "int8"}[dtype]
    if not device.capabilities[f"{need}_matrix"] or not device.capabilities["cooperative_matrix"]:
        pytest.skip(f"the device has no cooperative matrices of {dtype}")
    depth = "int8_matrix_depth" if dtype == "int8" else "matrix_depth"
    return tuple(device.limits[side] for side in ("matrix_rows", "matrix_columns", depth))


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "int8"])
def test_the_known_product_comes_out(device, dtype):
    assert matrix_check.probe_product(device, xp.dtype(dtype), matrices_of(device, dtype))


def test_matrices_that_fail_it_are_not_used(device, empty_cache, monkeypatch):
    """The driver's subgroups are half as wide as it says."""
    matrices_of(device, "float16")
    overstated = {"subgroup_size": 2 * device.limits["subgroup_size"]}
    monkeypatch.setattr(device, "_limits", {**device.limits, **overstated})
    a = whole_numbers((40, 40), "float16", 0)
    assert_same(xp.asarray(a) @ xp.asarray(a), a @ a, atol=1e-30)
    assert tiling.matrix_shape(device, a.dtype) is None


def test_a_layout_is_not_assumed_of_an_unknown_driver(device):
    side = matrices_of(device, "float16")[0]
    device._traits = dataclasses.replace(device._traits, keeps_matrix_layout=False)
    assert matrix_layout.matrix_layout(device, np.dtype("float16"), side) is None


def test_panels_in_smaller_workgroups(device):
    device._traits = dataclasses.replace(device._traits, roomy_invocations=512)
    assert teams.workgroup_size(device, 1024) <= 512
    a = sample((260, 260)) + 40 * np.eye(260, dtype="float32")
    assert_same(xp.linalg.slogdet(xp.asarray(a))[1], np.linalg.slogdet(a)[1], rtol=1e-5)
    tall = a[:, :16]
    assert_same(xp.linalg.qr(xp.asarray(tall), mode="r"), np.linalg.qr(tall, mode="r"), atol=1e-3)
