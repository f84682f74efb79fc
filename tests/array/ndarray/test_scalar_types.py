"""`xp.float32` and its kin, and the functions that ask about dtypes."""

import numbers
import pickle

import array_api_compat
import numpy as np
import pytest

import grilly.array as xp
from support import ALL, STANDARD, counting


@pytest.mark.parametrize("name", ALL)
def test_a_scalar_type_is_that_of_its_dtype(name):
    ours = getattr(xp, name)
    dtype = xp.zeros(1, ours).dtype
    assert dtype.type is ours and dtype == ours and ours == dtype and dtype.name == name
    assert type(ours(1)) is ours and pickle.loads(pickle.dumps(ours)) is ours


def test_calling_a_type_casts_on_the_host(fused):
    assert xp.float32(xp.arange(3)).tolist() == [0, 1, 2]
    assert type(xp.float32(xp.arange(3).sum())) is np.float32


def test_results_that_stand_for_scalars_are_instances(fused):
    x = xp.arange(3)
    assert all(isinstance(x[1], it) for it in (xp.int64, xp.integer, xp.number, xp.generic))
    assert not isinstance(x[1], xp.floating | xp.int32)
    assert not isinstance(x, xp.integer) and not isinstance(xp.asarray(1), xp.integer)


def test_aliases_are_numpys():
    names = "bool_ byte short intc int_ intp long longlong ubyte ushort uintc uint uintp ulong"
    for name in [*names.split(), "ulonglong", "half", "single", "double", "csingle", "cdouble"]:
        assert vars(xp)[name] == np.dtype(getattr(np, name))


def test_the_hierarchy_is_numpys():
    abstract = "generic number integer signedinteger unsignedinteger inexact floating"
    names = [*STANDARD, *abstract.split(), "complexfloating"]
    for one in names:
        for other in names:
            expected = np.issubdtype(getattr(np, one), getattr(np, other))
            pair = getattr(xp, one), getattr(xp, other)
            assert xp.issubdtype(*pair) == np.issubdtype(*pair) == issubclass(*pair) == expected
    assert xp.issubdtype(xp.bfloat16, xp.floating) and not xp.issubdtype(xp.bfloat16, xp.integer)
    assert not xp.issubdtype(xp.bfloat16, xp.float64)
    assert xp.isdtype(xp.float32, ("integral", xp.float32))


@pytest.mark.parametrize("name", ["float16", "float32", "float64", "complex64"])
def test_finfo_is_complete(name):
    ours, theirs = xp.finfo(getattr(xp, name)), np.finfo(name)
    assert vars(ours) == {field: getattr(theirs, field) for field in vars(ours)}
    assert {"resolution", "nmant", "smallest_subnormal", "precision"} <= vars(ours).keys()


def test_limits_of_python_types_and_bfloat16():
    assert xp.finfo(float).eps == xp.finfo(1.0).eps == 2**-52
    assert (xp.iinfo(int).max, xp.finfo(xp.bfloat16).nmant) == (2**63 - 1, 7)


def test_casting_and_promotion():
    for one in STANDARD:
        for other in STANDARD:
            assert xp.promote_types(one, other) == np.promote_types(one, other)
            for rule in ("no", "safe", "same_kind", "unsafe"):
                assert xp.can_cast(one, other, rule) == np.can_cast(one, other, rule)
    assert xp.can_cast("bfloat16", "float32") and not xp.can_cast("bfloat16", "float16")
    assert xp.can_cast("float32", "bfloat16", "same_kind")
    assert xp.common_type(xp.ones(1, "f4"), xp.ones(1, "i2")) is xp.float64
    assert xp.min_scalar_type(xp.asarray(300)) == xp.min_scalar_type(300) == np.uint16


@pytest.mark.parametrize("dtype", ["bool", "int8", "int64", "float32", "float64", "complex128"])
def test_a_scalar_takes_the_branches_that_numpys_does(mode, dtype):
    data = np.ones(5000, dtype)
    x = xp.asarray(data)
    kinds = [int, float, complex, np.generic, np.integer, np.floating, np.bool_, numbers.Number]
    kinds += [numbers.Integral, numbers.Real]
    with counting() as counts:
        for ours, numpys in [(x[0], data[0]), (x.max(), data.max())]:
            assert [isinstance(ours, it) for it in kinds] == [
                isinstance(numpys, it) for it in kinds
            ]
            assert array_api_compat.array_namespace(ours) is xp
            assert not isinstance(ours[...], numbers.Number | np.generic)
    assert counts["downloads"] == 0


def test_numpys_arrays_take_the_branch_for_arrays():
    assert isinstance(np.ones(2), xp.ndarray) and isinstance(np.ma.ones(2), xp.ndarray)
    assert not isinstance([1.0], xp.ndarray) and not isinstance(np.float64(1), xp.ndarray)


def test_match_unpacks_an_array(mode):
    match xp.asarray([1, 2]):
        case [_, second]:
            assert second == 2
        case _:
            pytest.fail("not taken for a sequence")
