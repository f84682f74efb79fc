"""Arguments that few programs give, which NumPy takes, refuses or warns of."""

import contextlib

import numpy as np
import pytest

import grilly.array as xp
from grilly.array._common._deprecations import numpy_is_at_least
from support import assert_same, check


def warning_since(version, category=DeprecationWarning):
    return pytest.warns(category) if numpy_is_at_least(version) else contextlib.nullcontext()


@pytest.mark.parametrize("bounds", [(0, 4 + 4j, 1.0), (1j, 5 + 9j, 2), (0, 4 + 3j, 1 + 1j)])
def test_complex_ranges(mode, bounds):
    check(lambda xp: xp.arange(*bounds))
    with pytest.raises(ValueError, match="step"):
        xp.arange(bounds[1])


@pytest.mark.parametrize("value", [np.int64(1000), np.float32(-2.5), 7.9])
def test_a_fill_casts_what_is_not_a_python_integer(mode, value):
    check(lambda xp, x: (xp.full_like(x, value), xp.full(3, value, "int8")), np.ones(3, "int8"))
    with pytest.raises(OverflowError):
        xp.full(3, 1000, "int8")


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize(("n", "k"), [(3.2, 0), (4, 1.0), (4, -1.5), (4, 2.2)])
def test_triangles_of_fractional_sizes(mode, n, k):
    check(lambda xp: (xp.tri(n, k=k), xp.tril_indices(n, k), xp.triu_indices(n, k)))
    with warning_since("2.5"):
        xp.tri(n, k=k)


def test_numpys_own_values_for_copy(mode):
    x = xp.arange(3)
    assert xp.array(x, copy=np._CopyMode.IF_NEEDED) is x
    assert not xp.shares_memory(xp.array(x, copy=np.True_), x)
    for copy in (np.False_, np._CopyMode.NEVER, "never"):
        with pytest.raises(ValueError, match="copy"):
            xp.array(x, "int8", copy=copy)


def test_objects_that_give_our_arrays(mode):
    class Wrapper:
        def __array__(self, dtype=None, copy=None):
            return xp.asarray([2, 0])

    assert xp.array([Wrapper(), [1, 1]]).tolist() == [[2, 0], [1, 1]]
    assert xp.arange(5, 9)[Wrapper()].tolist() == [7, 5]


def test_deprecated_arguments(mode):
    x = xp.ones(2, "int8")
    with warning_since("2.6", FutureWarning):
        assert_same(xp.append(x, 300), np.array([1, 1, 300]))
    with warning_since("2.6"):
        assert xp.require(x, None, "CW") is x
    with warning_since("2.5") if numpy_is_at_least("2.5") else pytest.raises(TypeError):
        assert xp.take(x, [0], out=xp.zeros(1, "uint8")).tolist() == [1]


def test_a_python_integer_that_does_not_fit_in_at(mode):
    x = xp.zeros(1, "uint8")
    with pytest.raises(OverflowError) if numpy_is_at_least("2.6") else contextlib.nullcontext():
        xp.add.at(x, [0], 300)
    assert x.tolist() == [0 if numpy_is_at_least("2.6") else 44]


def test_values_that_numpy_warns_of(mode):
    with pytest.warns(RuntimeWarning, match="invalid value"):
        assert_same(xp.linspace(np.inf, -np.inf, 3), np.array([np.nan, np.nan, -np.inf]))
    with pytest.warns(np.exceptions.ComplexWarning):
        assert xp.pad(xp.ones(1), 1, "linear_ramp", end_values=3 + 2j).tolist() == [3, 1, 3]


def test_new_arrays_lie_and_own_as_numpys(mode):
    turned = xp.arange(6).reshape(2, 3).T
    picked = (xp.arange(6) * 2)[turned]
    assert picked.flags.f_contiguous and picked.tolist() == (turned * 2).tolist()
    assert all(xp.ravel(turned).flags.owndata for _ in range(3))


def test_strides_between_elements_give_numpys_view(mode):
    x = xp.asarray([0x0201, 0x0403], "<i2")
    assert xp.lib.stride_tricks.as_strided(x, (3,), (1,)).tolist() == [0x0201, 0x0302, 0x0403]


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (lambda x: xp.reshape(x, (True, -1)), TypeError),
        (lambda x: xp.array([x.reshape(3, *[1] * 63)]), ValueError),
        (lambda x: xp.pad(x, 0, "linear_ramp", end_values="a"), TypeError),
        (lambda x: xp.partition(x, 1, kind=1), TypeError),
        (lambda x: xp.lexsort([x[0]], axis=3), np.exceptions.AxisError),
        (lambda x: xp.searchsorted(x, 1, sorter=[0, 1, 3]).tolist(), ValueError),
        (lambda x: xp.searchsorted(x, 1, sorter=[-1, 0, 1]).tolist(), ValueError),
    ],
)
def test_refused_arguments(mode, call, error):
    with pytest.raises(error):
        call(xp.arange(3))
