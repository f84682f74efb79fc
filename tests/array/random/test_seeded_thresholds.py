"""The ziggurats' tables are NumPy's, and so is the side of each close comparison."""

import numpy as np
import pytest

from grilly._ops.random.seeded import ziggurat
from grilly.array import random
from support import assert_same

FLOATS = [np.dtype("float32"), np.dtype("float64")]


class Prober:
    """Asks NumPy's sampler about chosen bits."""

    def __init__(self, is_normal, dtype):
        self.is_normal, self.dtype, self.is_single = is_normal, dtype, dtype.itemsize == 4
        self.name = "standard_normal" if is_normal else "standard_exponential"
        self._rng = np.random.Generator(np.random.SFC64(0))

    def units(self, layer, magnitude, fraction):
        first = layer | magnitude << 8 + self.is_normal
        first <<= 0 if self.is_normal else 1 if self.is_single else 3
        return first, fraction << (8 if self.is_single else 11)

    def draw(self, *chosen):
        """The sample, and the units that it took."""
        first, second = self.units(*chosen)
        words = (first | second << 32, 0) if self.is_single else (first, second)
        self._rng.bit_generator.state = ziggurat.state_that_gives(*words)
        value = getattr(self._rng, self.name)(dtype=self.dtype)
        state = self._rng.bit_generator.state
        longs = int(state["state"]["state"][3])
        return value, 2 * longs - state["has_uint32"] if self.is_single else longs

    def first_rejected_fraction(self, layer, magnitude):
        accepted, rejected = -1, 2 ** (24 if self.is_single else 53)
        while rejected - accepted > 1:
            middle = (accepted + rejected) // 2
            if self.draw(layer, magnitude, middle)[1] == 2:
                accepted = middle
            else:
                rejected = middle
        return rejected


@pytest.fixture(
    params=[(is_normal, dtype) for is_normal in (True, False) for dtype in FLOATS], ids=str
)
def prober(request):
    return Prober(*request.param)


def test_the_tables_are_numpys(prober):
    limits, widths, heights = ziggurat.table(prober.is_normal, prober.dtype)
    margin = 0 if prober.is_single else ziggurat.LIMIT_MARGIN
    steps = 2 ** (23 if prober.is_single else 53 - prober.is_normal)
    for layer, limit in enumerate(map(int, limits)):
        assert prober.draw(layer, 1, 0)[0] == widths[layer]
        assert prober.draw(layer, limit + margin, 0)[1] > 1
        assert limit == 0 or prober.draw(layer, limit - margin - 1, 0)[1] == 1
        if layer == 0:
            continue
        magnitude = (limit + steps) // 2
        x = float(prober.dtype.type(magnitude) * widths[layer])
        curve = np.exp(-x * x / 2 if prober.is_normal else -x)
        edge = prober.first_rejected_fraction(layer, magnitude)
        u = np.array([edge - 1, edge], prober.dtype) / 2 ** (24 if prober.is_single else 53)
        below, above = (heights[layer - 1] - heights[layer]) * u + heights[layer]
        if prober.is_single:
            curve = curve if prober.is_normal else np.float32(curve)
            assert below < curve <= above
        else:
            assert abs(above / curve - 1) < 8 * 2**-52


def untempered(word):
    for shift, mask in ((18, None), (15, 0xEFC60000), (7, 0x9D2C5680), (11, None)):
        mixed = word
        for _ in range(32 // shift):
            word = mixed ^ (word >> shift if mask is None else word << shift & mask)
    return word


def twisters_that_give(words):
    """Two, whose outputs begin with these."""
    made = np.random.MT19937(0), np.random.MT19937(0)
    state = made[0].state
    state["state"]["key"][: len(words)] = [untempered(word) for word in words]
    state["state"]["pos"] = 0
    made[0].state = made[1].state = state
    return made


def fraction_words(fraction):
    return [fraction >> 26 << 5, fraction % 2**26 << 6]


def test_the_closest_calls_of_a_ziggurat_fall_as_numpys(fused, prober):
    limits = ziggurat.table(prober.is_normal, prober.dtype)[0]
    words = []

    def add(layer, magnitude, fraction):
        first, second = prober.units(layer, magnitude, fraction)
        wide = [first >> 32, first % 2**32, *fraction_words(fraction)]
        words.extend([first, second] if prober.is_single else wide)

    for layer in (2, 50, 128, 154, 171, 226, 255):
        limit = int(limits[layer])
        magnitude = limit + limit // 500
        edge = prober.first_rejected_fraction(layer, magnitude)
        for step in range(-2, 2):
            add(layer, magnitude, edge + step)
    for step in range(-3, 3):
        add(9, int(limits[9]) + step, 0)
    ours, numpys = twisters_that_give(words)
    actual = getattr(random.Generator(ours), prober.name)(400, prober.dtype)
    assert_same(
        actual, getattr(np.random.Generator(numpys), prober.name)(400, prober.dtype), ulps=4
    )
    np.testing.assert_equal(ours.state, numpys.state)


@pytest.mark.parametrize("tries", [1, 14, 15, 40])
def test_a_long_tail_keeps_the_stream_in_step(fused, tries):
    # After enough plain samples to cross into another mask, each try is far out and low.
    words = [0x205] * 20 + [0xFFFFFE00] + [0xFFFFFFFF, 0] * tries + [0x80000000, 0xF0000000]
    ours, numpys = twisters_that_give(words)
    expected = np.random.Generator(numpys).standard_normal(200, "float32")
    assert abs(expected[20]) > ziggurat.EDGES[True]
    assert_same(random.Generator(ours).standard_normal(200, "float32"), expected, ulps=4)
    np.testing.assert_equal(ours.state, numpys.state)


def test_points_on_the_polar_circle_fall_as_numpys(fused):
    x, y = round(0.8 * 2**53), round(0.9 * 2**53)
    points = [(2**52, 2**52), (0, 2**52), *[(x, y + step) for step in range(-4, 5)]]
    ours, numpys = twisters_that_give(
        [it for point in points for u in point for it in fraction_words(u)]
    )
    assert_same(random.RandomState(ours).randn(50), np.random.RandomState(numpys).randn(50), ulps=4)
    np.testing.assert_equal(ours.state, numpys.state)
