"""The names of SciPy's that Grilly lacks."""

import pickle

import numpy as np
import pytest
import scipy.integrate
import scipy.stats

import grilly
import grilly.array as xp
import grilly.scipy as sp
from grilly._runtime import _fallbacks
from support import assert_same, run_python, sample


@pytest.fixture
def unwarned(relaxed, monkeypatch):
    monkeypatch.setattr(_fallbacks, "calls", type(_fallbacks.calls)())


def test_a_function_warns_once_and_gives_our_arrays(unwarned):
    data = sample((4, 9), "float64")
    with pytest.warns(grilly.FallbackWarning, match="scipy.integrate.simpson.* SciPy runs") as seen:
        results = [sp.integrate.simpson(xp.asarray(data), dx=0.5) for _ in range(2)]
    assert [warning.filename for warning in seen] == [__file__]
    assert_same(results[1], scipy.integrate.simpson(data, dx=0.5))
    assert type(results[1]) is xp.ndarray


def test_strict_mode_refuses_it(fused):
    with pytest.raises(RuntimeError, match=r"scipy\.stats\.rankdata.*GRILLY_STRICT"):
        sp.stats.rankdata(xp.ones(3))


def test_files_and_constants_are_no_fallback(fused, tmp_path):
    sp.io.savemat(tmp_path / "a.mat", {"a": xp.arange(6.0).reshape(2, 3)})
    loaded = sp.io.loadmat(tmp_path / "a.mat")["a"]
    assert type(loaded) is xp.ndarray and loaded.tolist() == [[0, 1, 2], [3, 4, 5]]
    assert sp.constants.value("speed of light in vacuum") == 299_792_458


@pytest.mark.filterwarnings("ignore::grilly.FallbackWarning")
@pytest.mark.parametrize("by_name", [False, True])
def test_arrays_for_a_callback_stay_ours(relaxed, by_name):
    data, seen = xp.asarray([1.0, 2.0, 6.0]), set()

    def misfit(centre, points):
        seen.add(id(points))
        return float(xp.sum((points - centre[0]) ** 2))

    extra = ((), {"args": (data,)}) if by_name else (((data,),), {})
    found = sp.optimize.minimize(misfit, xp.zeros(1), *extra[0], **extra[1])
    assert found.x == pytest.approx([3]) and seen == {id(data)}


@pytest.mark.filterwarnings("ignore::grilly.FallbackWarning")
def test_a_callback_may_give_our_arrays_to_compiled_code(relaxed):
    def bowl(x):
        return xp.sum((x - 2) ** 2), xp.asarray(2 * (x - 2))

    local = {"method": "L-BFGS-B", "jac": True}
    found = sp.optimize.basinhopping(bowl, [0.0, 1.0], niter=1, minimizer_kwargs=local, rng=0)
    assert found.x == pytest.approx([2, 2])
    found = sp.optimize.least_squares(lambda x: x - 2, [3.0], lambda x: xp.eye(1), (1, 5))
    assert found.x == pytest.approx([2])
    # It counts the function's parameters.
    line, _ = sp.optimize.curve_fit(lambda x, a, b: xp.multiply(a, x) + b, [0, 1, 2], [1, 3, 5.1])
    assert line.tolist() == pytest.approx([2.05, 0.98333], abs=1e-4)


@pytest.mark.filterwarnings("ignore::grilly.FallbackWarning")
def test_our_functions_as_callbacks(relaxed):
    data = sample((20,), "float64")
    ours = sp.stats.bootstrap((xp.asarray(data),), xp.std, n_resamples=50, rng=0)
    theirs = scipy.stats.bootstrap((data,), np.std, n_resamples=50, rng=0)
    assert ours.confidence_interval == theirs.confidence_interval
    assert sp.integrate.fixed_quad(xp.exp, 0, 1)[0] == pytest.approx(np.e - 1)
    assert sp.integrate.fixed_quad(xp.special.relu, 0, 1)[0] == pytest.approx(0.5)


@pytest.mark.filterwarnings("ignore::grilly.FallbackWarning")
def test_a_callback_of_fortrans(relaxed):
    matrix = xp.diag(xp.asarray([1.0, -2, -3]))
    assert sp.linalg.schur(matrix, "complex", sort=lambda z: z.real < 0)[2] == 2
    assert sp.linalg.lapack.dgees(lambda real, imaginary: real > 0, matrix, sort_t=1)[1] == 1


def test_classes_ufuncs_and_distributions_are_scipys():
    assert sp.stats.norm is scipy.stats.norm and sp.special.jv is scipy.special.jv
    assert sp.integrate.RK45 is scipy.integrate.RK45 and sp.__version__ == scipy.__version__


def test_special_has_each_of_ours_that_scipy_has():
    for name in set(xp.special.__all__) & set(scipy.special.__all__):
        served = getattr(sp.special, name)
        assert served is getattr(xp.special, name) or isinstance(served, np.ufunc), name
    assert not hasattr(sp.special, "relu")


def test_special_runs_in_shaders_and_leaves_numbers_to_scipy(fused):
    data = sample((5,), "float32")
    assert_same(sp.special.expit(xp.asarray(data)), scipy.special.expit(data), ulps=4)
    assert grilly.stats()["dispatches"] == 1 and type(sp.special.expit(0.5)) is np.float64


@pytest.mark.filterwarnings("ignore::grilly.FallbackWarning")
def test_a_call_with_numbers_alone(relaxed):
    root = sp.optimize.brentq(lambda x: xp.asarray(x) ** 2 - 2, xp.zeros(3).sum(), 2)
    nodes, _ = sp.special.roots_legendre(2)
    assert root == pytest.approx(2**0.5) and type(nodes) is xp.ndarray


def test_imports_in_every_form():
    names = {}
    exec("from grilly.scipy.signal.windows import *", names)
    exec("from grilly.scipy.special import *", names)
    assert {"hann", "erf", "comb"} <= names.keys() and "comb" in dir(sp.special)
    assert pickle.loads(pickle.dumps(names["hann"])) is names["hann"]
    with pytest.raises(ImportError):
        exec("import grilly.scipy.absent")
    with pytest.raises(AttributeError, match=r"grilly\.scipy\.linalg.* 'absent'"):
        _ = sp.linalg.absent


@pytest.mark.filterwarnings("ignore:Please import:DeprecationWarning")
def test_an_older_path_leads_to_ours():
    assert sp.ndimage.filters.gaussian_filter is vars(sp.ndimage)["gaussian_filter"]
    assert sp.sparse.csr.csr_matrix is vars(sp.sparse)["csr_matrix"]


def test_what_scipy_computes_on_the_namespace_stays_on_the_device():
    code = """
        import grilly, grilly.array as xp, grilly.scipy as sp
        y = sp.integrate.trapezoid(xp.ones((500, 3)))
        assert grilly.stats()["downloaded_bytes"] == 0 and y.tolist() == [2] * 500
        assert sp.special.erf(0.0) == 0
        try:
            sp.signal.find_peaks(y + 1)
        except RuntimeError as error:
            print(error)
    """
    assert "scipy.signal.find_peaks" in run_python(code, SCIPY_ARRAY_API="1").stdout


def test_dtypes_that_no_device_holds_are_scipys(fused):
    solution = sp.signal.lfilter([1], [1, -0.5], np.ones(3, np.longdouble))
    assert solution.dtype == np.longdouble and solution.tolist() == [1, 1.5, 1.75]
