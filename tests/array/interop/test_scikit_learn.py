"""scikit-learn's estimators give NumPy's results, and the data stays on the device.

SciPy reads SCIPY_ARRAY_API when it is imported, so they are fitted in a process of their own.
"""

import pickle

import numpy as np
import pytest

from support import run_python

ESTIMATORS = ["StandardScaler", "PCA", "Ridge", "LinearDiscriminantAnalysis", "GaussianMixture"]
ROWS = 20_000

PROGRAM = """
import os, pickle, warnings
import sklearn
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import Ridge
from sklearn.mixture import GaussianMixture
from sklearn.preprocessing import StandardScaler

warnings.simplefilter("error")
generator, rows = np.random.default_rng(0), int(os.environ["ROWS"])
labels = generator.integers(3, size=rows)
points = generator.normal(size=(rows, 6)) * np.arange(1, 7) + 20 * np.eye(3, 6)[labels]
targets = points @ generator.normal(size=6) + generator.normal(size=rows)
points, targets = points.astype("float32"), targets.astype("float32")
mixture = GaussianMixture(3, init_params="random_from_data", random_state=0)
cases = [
    (StandardScaler(), [points], "transform", ["mean_", "scale_"]),
    (PCA(3, svd_solver="covariance_eigh"), [points], "transform", ["components_"]),
    (Ridge(solver="svd"), [points, targets], "predict", ["coef_"]),
    (LinearDiscriminantAnalysis(), [points, labels], "predict_proba", ["coef_", "means_"]),
    (mixture, [points], "score_samples", ["weights_", "means_", "covariances_"]),
]

def outputs(estimator, data, method, attributes):
    fitted = sklearn.clone(estimator).fit(*data)
    return [getattr(fitted, method)(data[0]), *(getattr(fitted, name) for name in attributes)]

results = {}
for estimator, data, *wanted in cases:
    expected = outputs(estimator, data, *wanted)
    # Computed on the device, so that any use on the host must download them.
    data = [xp.asarray(array) * 1 for array in data]
    grilly.evaluate(*data)
    grilly.reset_stats()
    with sklearn.config_context(array_api_dispatch=True):
        actual = outputs(estimator, data, *wanted)
    grilly.synchronize()
    results[type(estimator).__name__] = {
        "counts": grilly.stats(),
        "on_device": [array.device == data[0].device for array in actual],
        "actual": [xp.asnumpy(array) for array in actual],
        "expected": expected,
    }
with open(os.environ["RESULTS"], "wb") as file:
    pickle.dump(results, file)
"""


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    path = tmp_path_factory.mktemp("scikit-learn") / "results.pickle"
    run_python(PROGRAM, SCIPY_ARRAY_API=1, GRILLY_STRICT=1, ROWS=ROWS, RESULTS=path)
    return pickle.loads(path.read_bytes())


@pytest.mark.parametrize("name", ESTIMATORS)
@pytest.mark.slow
def test_estimator_gives_numpys_results(results, name):
    for actual, expected in zip(results[name]["actual"], results[name]["expected"], strict=True):
        assert actual.shape == expected.shape
        np.testing.assert_allclose(actual, expected, rtol=0, atol=1e-4 * np.abs(expected).max())


@pytest.mark.parametrize("name", ESTIMATORS)
@pytest.mark.slow
def test_estimator_leaves_the_data_on_the_device(results, name):
    counts = results[name]["counts"]
    assert all(results[name]["on_device"])
    assert counts["dispatches"] > 0
    assert counts["host_ops"] == counts["fallbacks"] == 0
    # Flags and counts are read. One byte for each row would be twenty times this.
    assert counts["downloaded_bytes"] < ROWS / 20
