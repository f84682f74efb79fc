import numpy as np
import pytest

from grilly._ops.product.matrix_layout import MatrixLayout, describe


def quads_of_lanes():
    """Four lanes share two rows, eight apart, and each holds two pairs of columns."""
    lane, element = np.arange(32)[:, None], np.arange(8)
    rows = lane // 4 + element // 2 % 2 * 8
    columns = lane % 4 * 2 + element % 2 + element // 4 * 8
    return np.stack([16 * rows + columns] * 2)


def test_a_layout_is_read_from_the_places():
    order = (0, 1, 4, 5, 2, 3, 6, 7)
    expected = MatrixLayout((2, 4, 16, 32, 64), (0, 8), (0, 1, 8, 9), order, order)
    assert describe(quads_of_lanes(), 16) == expected


def test_a_left_operand_may_number_its_elements_differently():
    places = quads_of_lanes()
    places[1] = places[1, :, ::-1]
    assert describe(places, 16).left_elements == (7, 6, 3, 2, 5, 4, 1, 0)


def transposed_left(places):
    places[1] = places[1] % 16 * 16 + places[1] // 16


def two_lanes_swapped(places):
    places[:, [3, 5]] = places[:, [5, 3]]


def one_lane_reordered(places):
    places[:, 7] = places[:, 7, ::-1]


def never_written(places):
    places[...] = 0


@pytest.mark.parametrize(
    "change", [transposed_left, two_lanes_swapped, one_lane_reordered, never_written]
)
def test_other_layouts_are_not_used(change):
    places = quads_of_lanes()
    change(places)
    assert describe(places, 16) is None
