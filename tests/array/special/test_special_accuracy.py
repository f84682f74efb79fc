"""The shaders against mpmath. docs/special.md lists these bounds; `-s` prints what was measured."""

import mpmath as mp
import numpy as np
import pytest
from special_references import CASES, Case, Points, beta_tails, fisher, gamma_tails, student

import grilly.array as xp
from grilly.array import special
from support import FLOATS, counting

pytestmark = pytest.mark.usefixtures("fused")


def computed(name, arguments):
    with counting() as counts:
        result = xp.asnumpy(getattr(special, name)(*map(xp.asarray, arguments)))
    assert counts["host_ops"] == 0
    assert result.dtype == arguments[0].dtype
    return result


def exactly(values):
    return [mp.mpf(float(value)) for value in values]


@mp.workdps(45)
def check_accuracy(name, case, dtype):
    limits = np.finfo(dtype)
    arguments = [np.asarray(values, dtype) for values in case.points(Points(dtype))]
    shares = []
    for *point, actual in zip(*arguments, computed(name, arguments), strict=True):
        expected = case.reference(*exactly(point))
        if abs(expected) > float(limits.max):
            assert actual == float(mp.sign(expected)) * np.inf, point
            continue
        # Subnormal results may be flushed to zero.
        size = max(abs(expected), case.floor(*exactly(point)), float(limits.tiny / limits.eps))
        allowed = (case.bound + case.per_log * abs(mp.log(size))) * size * float(limits.eps)
        assert not np.isnan(actual), point
        shares.append((float(abs(float(actual) - expected) / allowed), point))
    worst, where = max(shares)
    print(f"\n{name} {dtype}: {worst:.2f} of the bound")
    assert worst <= 1, where


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("name", CASES)
def test_error_is_within_its_bound(name, dtype):
    check_accuracy(name, CASES[name], dtype)


@pytest.mark.parametrize("dtype", FLOATS)
def test_riemann_zeta_is_accurate_on_both_sides_of_its_pole(dtype):
    def points(p):
        return [np.r_[p.real(200), -p.powers(-9, 0), 1 + p.powers(-6, 0)]]

    def reference(s):
        return mp.zeta(s) if abs(s) > 1e-30 else mp.mpf(-0.5)

    check_accuracy("zeta", Case(reference, points, 40), dtype)


def student_tails(df, t):
    return student(df, t), student(df, -t)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize(
    ("name", "tails", "parameters", "support"),
    [
        ("gammaincinv", gamma_tails, 1, (0, np.inf)),
        ("gammainccinv", gamma_tails, 1, (0, np.inf)),
        ("stdtrit", student_tails, 1, (-np.inf, np.inf)),
        ("betaincinv", beta_tails, 2, (0, 1)),
        ("fdtri", fisher, 2, (0, np.inf)),
    ],
)
@mp.workdps(45)
def test_quantile_has_the_root_beside_it(name, tails, parameters, support, dtype):
    def tails_at(shape, x):
        return (0, 1) if x <= support[0] else (1, 0) if x >= support[1] else tails(*shape, x)

    points, limits = Points(dtype), np.finfo(dtype)
    shapes = [points.random.permutation(points.shapes() + 0.05) for _ in range(parameters)]
    arguments = [np.asarray(it[::3], dtype) for it in (*shapes, points.probabilities())]
    for *point, actual in zip(*arguments, computed(name, arguments), strict=True):
        *shape, probability = exactly(point)
        assert not np.isnan(actual), point
        x = mp.mpf(float(np.clip(actual, -limits.max, limits.max)))
        # The root moves by the tail's relative error over a shape below one.
        error = 60 / min(*shape, 1) + 4 * abs(mp.log(abs(x) or 1))
        slack = error * float(limits.eps) * abs(x) + 8 * float(limits.tiny)
        ends = [
            actual if actual == -np.inf else x - slack,
            actual if actual == np.inf else x + slack,
        ]
        side = int(probability > 0.5)
        goal = 1 - probability if side else probability
        side ^= name == "gammainccinv"
        low, high = sorted(tails_at(shape, end)[side] for end in ends)
        assert low <= goal <= high, (point, actual)
