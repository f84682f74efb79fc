"""`cdist`, `pdist` and `squareform`, beside SciPy's."""

import numpy as np
import pytest
import scipy.spatial.distance as theirs

import grilly
import grilly.array as xp
from grilly._ops.distance.metrics import METRICS
from grilly.scipy.spatial import distance
from grilly_nn import func
from support import assert_same, counting, on_device, running_in, sample

ODD_ROWS = [[0, 0, 0], [np.nan, 1, 0], [np.inf, 1, 0], [0.5, -1, 0.25], [0, 3, 0.5], [0, 3, 0.5]]
OPTIONS = {
    "correlation": {"w": [1, 2, 3]},
    "fuzzy dice": {},
    "jensenshannon": {},
    "mahalanobis": {"VI": [[2, 1, 0], [0.5, 3, 0], [0, 0, 1]]},
    "minkowski": {"p": 1.7, "w": [0, 2, 3]},
    "seuclidean": {"V": [1, 2, 3]},
    "sqeuclidean": {},
}


def check(name, *operands, atol=0.0, **options):
    found = getattr(distance, name)(*map(xp.asarray, operands), **options)
    with np.errstate(all="ignore"):
        assert_same(found, getattr(theirs, name)(*operands, **options), rtol=1e-13, atol=atol)


@pytest.mark.parametrize("name", [*METRICS, "correlation"])
def test_every_metric(fused, name):
    x = np.concatenate([ODD_ROWS, np.maximum(sample((12, 3), "float64"), 0)])
    options = {"metric": name.split()[-1], **OPTIONS.get(name, {"w": [0, 2, 3]})}
    check("cdist", x, x[1:], atol=2e-15, **options)
    check("pdist", x, atol=2e-15, **options)


@pytest.mark.parametrize(
    "shape", [(129, 130, 70), (4200, 9, 33), (5, 6500, 33), (3, 4, 1100)], ids=str
)
def test_every_tiling(fused, shape):
    a, b = (sample((rows, shape[2]), "float64", seed) for seed, rows in enumerate(shape[:2]))
    check("cdist", a, b[::-1], metric="sqeuclidean")
    if len(a) < 200:
        check("pdist", np.concatenate([a, b[:130]]), metric="sqeuclidean")


@pytest.mark.parametrize("metric", ["sqeuclidean", "mahalanobis"])
def test_close_rows_far_from_the_origin_keep_their_digits(fused, metric):
    x = 1e6 + 1e-6 * sample((5, 3), "float64")
    x[0] *= -1
    check("pdist", x, metric=metric, **OPTIONS[metric])


def test_defaults_aliases_and_edges():
    x = sample((9, 3), "float32")
    with running_in("cpu"):
        for metric in ("SE", "mahal", "pnorm", "matching"):
            check("cdist", x, sample((4, 3), "int8"), metric=metric)
        for operand in (x[:0], x[:1], x[:, :0]):
            check("pdist", operand, metric="hamming")
            check("cdist", operand, operand)


def test_scipys_functions_stand_for_their_names(fused):
    x = np.maximum(sample((9, 3), "float64"), 0) + np.eye(9, 3)[0]
    check("pdist", x, metric=theirs.dice)
    assert_same(distance.pdist(x, distance.sqeuclidean), theirs.pdist(x, "sqeuclidean"), ulps=4)

    def euclidean(u, v):
        return 7.0

    with running_in("cpu"):
        check("pdist", x, metric=euclidean)


@pytest.mark.parametrize("namespace", [np, xp])
def test_out(fused, namespace):
    x, out = sample((4, 3), "float64"), namespace.empty(6)
    assert distance.pdist(x, "sqeuclidean", out=out) is out
    np.testing.assert_allclose(xp.asnumpy(out), theirs.pdist(x, "sqeuclidean"), rtol=1e-14)


def test_bad_arguments_raise(fused):
    x = xp.ones((4, 3))
    for error, message, options in [
        (ValueError, "Unknown Distance Metric", {"metric": "near"}),
        (TypeError, "takes no argument 'p'", {"p": 3}),
        (ValueError, r"need \(3,\)", {"w": [1, 2]}),
        (ValueError, r"need \(3, 3\)", {"metric": "mahalanobis", "VI": np.eye(2)}),
        (ValueError, "non-negative", {"w": [1, 2, -1]}),
        (ValueError, "non-negative", {"w": xp.asarray([1.0, 2, -1])}),
        (ValueError, "C-contiguous", {"out": xp.empty(12)[::2]}),
    ]:
        with pytest.raises(error, match=message):
            xp.asnumpy(distance.pdist(x, **options))
    with pytest.raises(ValueError, match="same number of columns"):
        distance.cdist(x, x.T)


def test_a_gradient_is_refused():
    with running_in("cpu"), pytest.raises(NotImplementedError, match="pairwise_distances"):
        func.grad(lambda x: distance.pdist(x).sum())(xp.eye(3))


@pytest.mark.parametrize("place", ["cpu", "fused"])
def test_squareform(place):
    with running_in(place):
        for count in (0, 1, 21):
            vector = sample(count, "float64")
            check("squareform", vector)
            check("squareform", theirs.squareform(vector))
        check("squareform", np.tri(7).T, checks=False)
        for bad, message in [(np.tri(7, k=-1), "symmetric"), (np.eye(7), "zero"), ([1, 2], "size")]:
            with pytest.raises(ValueError, match=message):
                xp.asnumpy(distance.squareform(bad))


def test_a_loop_moves_nothing(fused):
    x, weights = on_device(sample((7, 3), "float64")), on_device([1.0, 2, 3])
    jitted = grilly.jit(lambda x: distance.squareform(distance.pdist(x, w=weights)))
    grilly.evaluate(jitted(x))
    with counting() as counts:
        for _ in range(3):
            matrix = distance.cdist(x, x, w=weights)
            grilly.evaluate(matrix)
    assert (counts["uploads"], counts["downloads"], counts["waits"]) == (0, 0, 0)
    assert_same(jitted(x * 2), 2 * xp.asnumpy(matrix))
