"""Special functions keep the masks and labels of other libraries' arrays."""

import numpy as np
import pandas as pd
import pytest
import scipy.special

import grilly.array as xp
from grilly._ops.special_functions import on_host

MASKED = np.ma.array([0.25, 1e9, 0.5], mask=[0, 1, 0])


@pytest.mark.parametrize("has_scipy", [True, False])
@pytest.mark.parametrize("name", ["erf", "expit", "gelu", "softmax", "log_softmax", "leaky_relu"])
def test_a_mask_is_kept(mode, monkeypatch, name, has_scipy):
    monkeypatch.setattr(on_host, "has_scipy", lambda: has_scipy)
    function, others = getattr(xp.special, name), [xp.asarray(-2.0)] * (name == "leaky_relu")
    result = function(*others, MASKED)
    assert result.mask.tolist() == [False, True, False]
    expected = function(*others, MASKED.compressed())
    np.testing.assert_allclose(result.compressed(), xp.asnumpy(expected), rtol=1e-14)


def test_logsumexp_leaves_masked_terms_out(mode):
    expected = pytest.approx(scipy.special.logsumexp([0.25, 0.5]))
    assert float(xp.special.logsumexp(MASKED)) == expected
    assert float(xp.special.logsumexp(MASKED.data, b=np.ma.ones(3) + 0 * MASKED)) == expected


def test_labels_are_kept(mode):
    series = pd.Series([0.5, 1.0], index=["a", "b"])
    pd.testing.assert_series_equal(xp.special.erf(series), scipy.special.erf(series))


def test_multigammaln_checks_no_masked_element(mode):
    result = xp.special.multigammaln(np.ma.masked_less([3.0, -1.0], 0), 2)
    assert result.tolist() == [pytest.approx(scipy.special.multigammaln(3.0, 2)), None]
