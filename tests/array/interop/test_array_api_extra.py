"""Every function of array-api-extra gives on our arrays what it gives on array-api-strict's."""

import array_api_extra as xpx
import array_api_strict
import numpy as np
import pytest

import grilly.array as xp
from support import assert_same, counting, in_shaders_only, sample

MATRIX = sample((6, 7), "float64")
WITH_NAN = np.where(MATRIX > 1, np.nan, MATRIX)
LABELS = np.array([3, 1, 4, 1, 0, 4, 2])

# Each takes the namespace, the matrix, the matrix with NaNs, and the labels.
CASES = {
    "angle": lambda xp, x, n, i: xpx.angle(x + 1j * x[::-1, :]),
    "apply_where": lambda xp, x, n, i: xpx.apply_where(x > 0, x, xp.log, fill_value=0.0),
    "argpartition": lambda xp, x, n, i: xpx.argpartition(x, 2)[:, 2],
    "at": lambda xp, x, n, i: (
        xpx.at(x, x > 0).set(0.0, copy=True),
        xpx.at(x)[1:3, :].add(2.0, copy=True),
        xpx.at(x, x < 0).multiply(3.0, copy=True),
    ),
    "atleast_nd": lambda xp, x, n, i: xpx.atleast_nd(x, ndim=4),
    "broadcast_shapes": lambda xp, x, n, i: xp.asarray(xpx.broadcast_shapes(x.shape, i.shape)),
    "cov": lambda xp, x, n, i: xpx.cov(x),
    "create_diagonal": lambda xp, x, n, i: xpx.create_diagonal(x, offset=1),
    "default_dtype": lambda xp, x, n, i: xp.zeros(1, dtype=xpx.default_dtype(xp)),
    "deg2rad": lambda xp, x, n, i: xpx.deg2rad(x),
    "diag_indices": lambda xp, x, n, i: xpx.diag_indices(4, xp=xp),
    "expand_dims": lambda xp, x, n, i: xpx.expand_dims(x, axis=(0, 2)),
    "isclose": lambda xp, x, n, i: xpx.isclose(x, n + 1e-10),
    "isclose of scalars": lambda xp, x, n, i: (
        xpx.isclose(xp.sum(x), 0),
        xpx.isclose(xp.max(x), x),
        xpx.isclose(x[0, 0], xp.min(x)),
    ),
    "isin": lambda xp, x, n, i: xpx.isin(i, i[:2]),
    "kron": lambda xp, x, n, i: xpx.kron(x, x[:2, :3]),
    "lazy_apply": lambda xp, x, n, i: xpx.lazy_apply(np.cbrt, x, as_numpy=True),
    "nan_to_num": lambda xp, x, n, i: xpx.nan_to_num(n),
    "nanmax": lambda xp, x, n, i: xpx.nanmax(n, axis=0),
    "nanmean": lambda xp, x, n, i: xpx.nanmean(n, axis=1),
    "nanmin": lambda xp, x, n, i: xpx.nanmin(n),
    "nansum": lambda xp, x, n, i: xpx.nansum(n, axis=0),
    "nunique": lambda xp, x, n, i: xpx.nunique(i),
    "one_hot": lambda xp, x, n, i: xpx.one_hot(i, 5),
    "pad": lambda xp, x, n, i: xpx.pad(x, (1, 2), constant_values=9),
    "partition": lambda xp, x, n, i: xpx.partition(x, 3)[:, 3],
    "rad2deg": lambda xp, x, n, i: xpx.rad2deg(x),
    "searchsorted": lambda xp, x, n, i: xpx.searchsorted(xp.sort(x), x[:, :3]),
    "setdiff1d": lambda xp, x, n, i: xpx.setdiff1d(i, i[:2]),
    "sinc": lambda xp, x, n, i: xpx.sinc(x),
    "tril_indices": lambda xp, x, n, i: xpx.tril_indices(4, xp=xp),
    "triu_indices": lambda xp, x, n, i: xpx.triu_indices(4, xp=xp),
    "union1d": lambda xp, x, n, i: xpx.union1d(i, i + 3),
    "unravel_index": lambda xp, x, n, i: xpx.unravel_index(i, (2, 3)),
}


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("name", CASES)
def test_matches_array_api_strict(mode, name):
    def run(namespace):
        arrays = (namespace.asarray(data, copy=True) for data in (MATRIX, WITH_NAN, LABELS))
        result = CASES[name](namespace, *arrays)
        return result if isinstance(result, tuple) else (result,)

    expected = [np.from_dlpack(result) for result in run(array_api_strict)]
    with counting() as counts:
        assert_same(run(xp), expected, rtol=1e-13, atol=1e-14)
    assert not in_shaders_only() or counts["host_ops"] == 0
