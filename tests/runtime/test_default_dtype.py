"""The setting that makes float32 the default dtype."""

import numpy as np
import pytest

import grilly
import grilly.array as xp
from support import assert_same, counted, run_python, single_by_default


def made_unasked():
    counts = xp.arange(1, 5)
    made = [xp.ones(3), xp.asarray([0.5]), xp.arange(3.0), xp.linspace(0, 1, 9), xp.eye(2)]
    made += [xp.full(2, 0.5), counts / 2, counts * 0.5, xp.sqrt(counts), xp.mean(counts)]
    made += [xp.std(counts), xp.concat([counts, xp.ones(1)]), counts @ xp.ones(4), counts[0] / 2]
    made += [xp.random.default_rng(0).normal(size=3), xp.where(counts > 2, 0.5, 1.5)]
    return {x.dtype.name for x in made}, (counts * 1j).dtype.name


def test_the_setting_reaches_calls_that_were_planned_before(mode):
    for _ in range(3):
        assert made_unasked() == ({"float64"}, "complex128")
    with single_by_default():
        assert grilly.get_default_dtype() == xp.float32
        assert xp.__array_namespace_info__().default_dtypes()["complex floating"] == xp.complex64
        for _ in range(3):
            assert made_unasked() == ({"float32"}, "complex64")
    assert made_unasked() == ({"float64"}, "complex128")


def test_float64_that_is_given_or_asked_for_stays(mode):
    data = np.array([0.1, 0.2])
    with single_by_default():
        assert "float64" in xp.__array_namespace_info__().dtypes()
        assert_same(xp.asarray(data) * 3 + xp.ones(2), data * 3 + 1)
        assert_same(xp.linspace(0, 1, 4, dtype=xp.float64), np.linspace(0, 1, 4), ulps=1)


def test_a_recording_and_a_users_kernel_follow_the_setting(fused):
    halve, runs = counted(lambda x: x / 2)
    kernel = grilly.kernel("x * T(0.5lf)", "x", floating=True)
    for function in (halve, kernel):
        assert_same(function(xp.arange(2)), np.array([0, 0.5]))
        with single_by_default():
            assert_same(function(xp.arange(2)), np.array([0, 0.5], "float32"))
    assert len(runs) == 2


def test_weighted_choices_are_still_numpys(mode):
    chances = [0.1, 0.2, 0.7]
    with single_by_default():
        chosen = xp.random.default_rng(0).choice(3, 99, p=chances)
    assert_same(chosen, np.random.default_rng(0).choice(3, 99, p=chances))


def test_the_variable_sets_it():
    run_python("assert xp.empty(1).dtype == xp.float32", GRILLY_DEFAULT_DTYPE="float32")


@pytest.mark.parametrize("dtype", ["float16", "int32", "complex64"])
def test_other_dtypes_are_refused(dtype):
    with pytest.raises(ValueError, match=f"float32 or float64, not {dtype}"):
        grilly.set_default_dtype(dtype)
    assert grilly.get_default_dtype() == xp.float64
