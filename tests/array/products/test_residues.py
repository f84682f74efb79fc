"""float64 products from products of bytes."""

from fractions import Fraction

import numpy as np
import pytest

import grilly
import grilly.array as xp
from grilly._ops.product import matmul, residue_plan, residues
from grilly.array import fused as layers
from support import counting, on_device

ROUNDING = 2.0**-53


@pytest.fixture(params=["matrices", "portable"])
def geometry(request, fused, monkeypatch):
    chosen = residue_plan.PORTABLE
    if request.param == "matrices":
        chosen = residue_plan.with_matrices(grilly.default_device())
    monkeypatch.setattr(residues, "geometry_of", lambda device: chosen)
    return chosen


@pytest.fixture
def always(geometry, monkeypatch):
    monkeypatch.setattr(matmul, "residues_gain", lambda *sizes: True)


def normal(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape)


def unrepaired(a, b):
    parts, _ = residues.from_residues(
        *(x if type(x) is xp.ndarray else on_device(x) for x in (a, b))
    )
    return xp.asnumpy(parts).sum(0)


def exact(a, b):
    """Rounded once. Each float is a whole number over a power of two, so Python's integers do."""
    whole = np.frompyfunc(lambda x: int(Fraction(x) * 2**1074), 1, 1)
    return ((whole(a) @ whole(b)) / 2**2148).astype("float64")


def assert_within_a_rounding(result, a, b, roundings=1.0):
    """The reference is rounded too, so neighbours of it pass."""
    expected = exact(a, b)
    allowed = roundings * ROUNDING * (np.abs(a) @ np.abs(b)) + np.spacing(np.abs(expected))
    assert np.all(np.abs(result - expected) <= allowed)


def test_numbers_that_fit_their_lines_give_the_exact_sum_rounded_once(geometry):
    random = np.random.default_rng(0)
    a = (random.random((9, 150)) - 0.5) * 2.0 ** random.integers(-400, 400, (9, 1))
    b = random.random((150, 11)) * 2.0 ** random.integers(-400, 400, 11)
    a[2] = b[:, 3] = 0
    a[4], b[:, 5] = 1 - ROUNDING, ROUNDING - 1  # the largest sum that the moduli must hold
    result = unrepaired(a, b)
    np.testing.assert_array_equal(result, exact(a, b))
    assert not np.signbit(result[2]).any()


def test_ties_round_to_even_and_small_sums_survive_cancellation(geometry):
    a = np.zeros((9, 9))
    a[:, 0] = [2**53, 2**53 + 2, 2**53, -(2**53), 2**54 - 2, 2**53, 1, 2**53, 2**53]
    a[:, 1] = [1, 1, 1, -1, 1, -(2**53), 0, 0.5, 3]
    a[:, 2] = [0, 0, 2**-6, -(2**-6), 0, 2**-6, 0, 0, 0]
    b = np.ones((9, 9))
    np.testing.assert_array_equal(unrepaired(a, b), exact(a, b))


@pytest.mark.parametrize("transposed", [False, True])
def test_stacks_of_any_layout_and_scale_need_no_repair(geometry, transposed):
    rows = geometry.tile + 3
    a = normal(2, rows, 75) * np.logspace(-100, 100, rows)[:, None]
    b = normal(2, 75, 10, seed=1) * np.logspace(-9, 40, 10)
    a[:, 7] = b[..., 9] = 0
    x, y = (on_device(m.mT.copy()).mT if transposed else on_device(m) for m in (a, b))
    assert_within_a_rounding(unrepaired(x, y)[:, -12:], a[:, -12:], b, roundings=0.25)


def test_blocks_give_the_bits_of_the_whole(geometry, monkeypatch):
    a, b = normal(3, 2 * geometry.tile + 1, 27), normal(3, 27, geometry.tile + 2, seed=1)
    whole = unrepaired(a, b)
    np.testing.assert_allclose(whole, a @ b, rtol=0, atol=1e-13)
    monkeypatch.setattr(residues, "_MOST_WORKSPACE_BYTES", 1)
    np.testing.assert_array_equal(unrepaired(a, b), whole)


@pytest.mark.slow
def test_the_longest_sums_of_the_same_remainders(geometry):
    values = np.random.default_rng(0).uniform(-1, 1, (2, geometry.tile))
    a, b = (np.repeat(line[:, None], residues.LONGEST_SPLIT, 1) for line in values)
    expected = np.outer(*values) * residues.LONGEST_SPLIT
    np.testing.assert_array_equal(unrepaired(a, b.T), expected)


def test_a_longer_sum_is_cut_into_parts_that_are_repaired_apart(always, monkeypatch):
    monkeypatch.setattr(residues, "LONGEST_SPLIT", 64)
    a, b = normal(13, 151), normal(151, 11, seed=1)
    a[:, -1], b[-1] = 1e200, 1e-200
    parts, _ = residues.from_residues(on_device(a), on_device(b))
    assert np.isnan(xp.asnumpy(parts)).any((1, 2)).tolist() == [False, False, True]
    assert_within_a_rounding(xp.asnumpy(on_device(a) @ on_device(b)), a, b, roundings=4)


def test_wide_ranges_take_the_plain_kernel(always):
    sizes = np.logspace(-30, 30, 41)
    a, b = normal(13, 41) * sizes, normal(41, 11, seed=1) / sizes[:, None]
    assert np.isnan(unrepaired(a, b)).all()
    assert_within_a_rounding(xp.asnumpy(on_device(a) @ on_device(b)), a, b, roundings=4)
    np.testing.assert_array_equal(xp.asnumpy(on_device(a) @ on_device(np.eye(41))), a)


@pytest.mark.parametrize("spread", [0, 1, 2, 3, 5, 8])
def test_no_result_is_trusted_that_rounding_the_operands_has_harmed(geometry, spread):
    a = normal(24, 9, 41) * np.exp(spread * normal(24, 9, 41, seed=1))
    b = normal(24, 41, 9, seed=2) * np.exp(spread * normal(24, 41, 9, seed=3))
    result = unrepaired(a, b)
    trusted = ~np.isnan(result).any((1, 2))
    assert trusted.any() or spread > 1
    assert_within_a_rounding(result[trusted], a[trusted], b[trusted], roundings=0.25)


@pytest.mark.parametrize("value", [np.inf, np.nan, 1e308, 1e160])
def test_values_out_of_range_spoil_only_their_tiles(always, geometry, value):
    a, b = normal(geometry.tile + 9, 41), normal(41, 11, seed=1)
    a[-1, 5:7], b[:, 0] = value, 0
    doubtful = np.isnan(unrepaired(a, b))
    assert doubtful[geometry.tile :].all() and not doubtful[: geometry.tile].any()
    with np.errstate(all="ignore"):
        expected = (a[:, :, None] * b).sum(1)
    result = xp.asnumpy(on_device(a) @ on_device(b))
    np.testing.assert_allclose(result[:-1], expected[:-1], rtol=0, atol=1e-13)
    # Whether two products overflow before they are added depends on `fma`.
    columns = slice(1) if value == 1e308 else slice(None)
    np.testing.assert_allclose(result[-1, columns], expected[-1, columns], rtol=1e-13)


def test_tiny_values_are_not_lost(always):
    a, b = normal(13, 41) * 1e-200, normal(41, 11, seed=1) * 1e-90
    assert_within_a_rounding(xp.asnumpy(on_device(a) @ on_device(b)), a, b, roundings=4)


def test_a_layer_and_a_complex_product_take_the_route_without_waiting(always):
    a, b, bias = normal(13, 41), normal(41, 11, seed=1), normal(11, seed=2)
    z, w = a + 1j * a[::-1], b - 2j * b[::-1]
    operands = [on_device(x) for x in (a, b, bias, z, w)]
    with grilly.profile() as profiled, counting() as counts:
        layer = layers.linear(operands[0], operands[1].T, operands[2], activation="relu")
        product = operands[3] @ operands[4]
    assert counts["downloads"] == 0
    assert sum("combine" in event.name for event in profiled.events) == 2
    np.testing.assert_allclose(xp.asnumpy(layer), np.maximum(a @ b + bias, 0), rtol=0, atol=1e-13)
    np.testing.assert_allclose(xp.asnumpy(product), z @ w, rtol=0, atol=1e-13)


# Multiply-adds and bytes a second.
CONSUMER_CARD = {"float64": 0.6e12, "int8_matrix": 300e12, "bytes": 900e9}
EMULATING = {"float64": 5e9, "float32": 1.3e12, "bytes": 60e9}
QUICK_IN_FLOAT64 = {"float64": 5e12, "float32": 10e12, "bytes": 900e9}


@pytest.mark.parametrize(
    ("rates", "shape", "columns", "gains"),
    [
        (CONSUMER_CARD, (4096, 4096), 4096, True),
        (CONSUMER_CARD, (100, 512, 512), 512, True),
        (CONSUMER_CARD, (1_000_000, 16), 16, False),
        (EMULATING, (1000, 1000), 1000, True),
        (QUICK_IN_FLOAT64, (4096, 4096), 4096, False),
        ({}, (100, 100), 100, False),  # too small to measure anything for
    ],
)
def test_rates_choose_the_route(monkeypatch, rates, shape, columns, gains):
    geometry = residue_plan.Geometry(128, 64, 16, 16, 32, 32)
    geometry = geometry if "int8_matrix" in rates else residue_plan.PORTABLE
    monkeypatch.setattr(residue_plan, "geometry_of", lambda device: geometry)
    monkeypatch.setattr(residue_plan, "rate", lambda device, unit: rates[unit])
    assert residue_plan.residues_gain.__wrapped__(grilly.default_device(), shape, columns) == gains
