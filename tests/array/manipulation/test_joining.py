import numpy as np
import pytest

from grilly._ops import concatenate
from support import ALL, check, sample


@pytest.mark.parametrize("dtype", ALL)
def test_every_dtype(mode, dtype):
    check(lambda xp, x: xp.concatenate([x[1:], x, x[:2]]), sample((43, 3), dtype))


@pytest.mark.parametrize("count", [1, 2, 4, 5, 8, 9, 19])
@pytest.mark.parametrize("axis", [0, 2])
def test_any_number_of_parts(mode, count, axis):
    def join(xp, x):
        parts = [xp.moveaxis(x[at : 2 * at + 1], 0, axis) for at in range(count)]
        return xp.concatenate(parts, axis)

    check(join, sample((40, 5, 6)))


@pytest.mark.parametrize("axis", [0, 1, 2])
def test_parts_of_every_layout(mode, axis):
    def join(xp, x):
        nothing = x[(*[slice(None)] * axis, slice(0))]
        parts = [x, x.T, nothing, x[::-1, :, ::-1], xp.broadcast_to(x[0, :, :1], x.shape), x * 2]
        return xp.concatenate(parts, axis)

    check(join, sample((7, 7, 7)))


def test_large_parts_and_other_dtypes_between_small_ones(mode):
    def join(xp, x, whole):
        return xp.hstack([x[:3], x[5:9], x, x[:1], whole, x[:2], x[7:8]])

    check(join, sample(concatenate._SHARED_BELOW + 1), np.arange(5, dtype="int8"))
