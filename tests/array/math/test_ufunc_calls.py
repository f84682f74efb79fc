"""Ufunc objects: their attributes, and the keywords of a call."""

import copy
import doctest
import inspect
import pickle
import sys

import numpy as np
import pytest

import grilly
import grilly.array as xp
from grilly.array._ufuncs._counterparts import BY_NUMPY
from support import assert_same, check, counting, on_device, run_python, sample

NUMPYS = {name: it for name, it in vars(np).items() if isinstance(it, np.ufunc) and name != "isnat"}


def test_every_numeric_ufunc_has_a_counterpart_with_its_attributes():
    for name, theirs in NUMPYS.items():
        ours = vars(xp)[name]
        assert isinstance(ours, xp.ufunc)
        assert BY_NUMPY[theirs] is ours
        for attribute in ("__name__", "nin", "nout", "nargs", "identity", "signature"):
            assert getattr(ours, attribute) == getattr(theirs, attribute)
        assert repr(ours) == repr(theirs)
        assert ours.__doc__
        assert pickle.loads(pickle.dumps(ours)) is ours is copy.deepcopy(ours)
    assert "ff->f" in xp.add.types


@pytest.mark.parametrize("method", ["reduce", "accumulate", "reduceat", "outer", "at"])
def test_example_of_method(method, relaxed):
    text = getattr(xp.ufunc, method).__doc__
    example = doctest.DocTestParser().get_doctest(text, dict(vars(xp)), method, None, None)
    assert tuple(doctest.DocTestRunner().run(example)) == (0, text.count(">>>"))


def test_out_is_written_and_returned(mode):
    def write(xp, x, wide, whole):
        assert xp.add(x, 1, x) is x
        assert xp.multiply(x, x[::-1], out=(wide,)) is wide
        xp.subtract(x[1:], x[:-1], out=x[1:])
        xp.add(1, 2, out=whole)
        xp.negative(x[:4], out=whole[:4], casting="unsafe")

    check(write, sample(7) * 9, sample((2, 7), "float64"), sample(6, "int32"))


def test_out_costs_one_launch(fused):
    x, out = on_device(sample(100)), on_device(sample(100))
    with counting() as counts:
        xp.add(x * 2, x, out=out, where=x > 0)
        grilly.synchronize()
    assert (counts["dispatches"], counts["downloads"]) == (1, 0)


def test_two_outputs_may_replace_the_operands(mode):
    def divide(xp, x, y):
        quotient, rest = xp.divmod(x, y, x, y)
        assert quotient is x and rest is y
        return xp.divmod(x, 3, out=(None, y))

    check(divide, np.arange(-9, 9), np.arange(1, 19))


def test_a_numpy_array_as_out(mode):
    x, out = sample(6), np.zeros((2, 6))
    assert xp.add(xp.asarray(x), 1, out=out) is out
    assert xp.negative(xp.asarray(x), out=out, where=[[True], [False]]) is out
    np.testing.assert_array_equal(out, [-x, x + 1])


def test_where_leaves_the_other_elements(mode):
    def divide(xp, x, y, out):
        xp.divide(x, y, out=out, where=y != 0)
        xp.add(out, 1, out=out, where=False)

    check(divide, sample((3, 5)), np.array([1, 0, 2, 0, 4], "float32"), sample((3, 5), "float64"))
    assert xp.add(xp.asarray([1, 2]), 5, where=[[True], [False]]).tolist() == [[6, 7], [0, 0]]


def test_dtype_and_signature_choose_the_loop(mode):
    def calls(xp, small, x):
        return [
            xp.add(small, small, dtype=xp.int32),
            xp.add(small, 1000, dtype="int16"),
            xp.divide(small, 3, dtype=xp.float32),
            xp.multiply(x, 0.1, dtype=float),
            xp.add(x, x, dtype=int, casting="unsafe"),
            xp.add(small, x, signature="dd->d"),
            xp.less(x, 0.5, dtype=bool),
            xp.add(x, x, casting="no", subok=False),
            xp.add(1, 2, dtype="float32"),
        ]

    check(calls, sample(9, "int8"), sample(9) * 9)
    assert xp.add(xp.ones(2), 1, dtype=xp.bfloat16).dtype == xp.bfloat16
    assert xp.add(xp.ones(2, dtype=xp.bfloat16), 1, dtype=xp.float16).dtype == xp.float16


def test_fortran_order(mode):
    result = xp.add(xp.ones((2, 3)), xp.arange(3), order="F")
    assert result.tolist() == [[1, 2, 3]] * 2
    assert result._strides == (1, 2)


@pytest.mark.parametrize(
    ("error", "call"),
    [
        (TypeError, lambda xp, x: xp.add(x)),
        (TypeError, lambda xp, x: xp.sin(x, x, x)),
        (TypeError, lambda xp, x: xp.sin(x, x, out=x)),
        (TypeError, lambda xp, x: xp.sin(x, axis=0)),
        (TypeError, lambda xp, x: xp.sin(x, out=[0.0])),
        (TypeError, lambda xp, x: xp.sin(x, out=xp.ones(3, dtype=int))),
        (TypeError, lambda xp, x: xp.sin(x, out=xp.ones(3, dtype=int), where=x > 0)),
        (TypeError, lambda xp, x: xp.sin(x, out=x, where=x)),
        (TypeError, lambda xp, x: xp.add(x, x, dtype=int)),
        (TypeError, lambda xp, x: xp.add(x, xp.arange(3), casting="no")),
        (TypeError, lambda xp, x: xp.add(x, x, dtype=float, signature="dd->d")),
        (TypeError, lambda xp, x: xp.modf(x, out=x)),
        (TypeError, lambda xp, x: xp.matmul(x, x, axis=0)),
        (ValueError, lambda xp, x: xp.sin(x, out=(x, x))),
        (ValueError, lambda xp, x: xp.sin(x[None], out=x)),
        (ValueError, lambda xp, x: xp.sin(x, out=xp.broadcast_to(x, (2, 3)))),
        (ValueError, lambda xp, x: xp.sin(x, casting="maybe")),
        (ValueError, lambda xp, x: xp.sin(x, order="Z")),
        (ValueError, lambda xp, x: xp.matmul(x[None], x[:, None], out=xp.ones((2, 2)))),
        (ValueError, lambda xp, x: xp.matvec(x, x)),
    ],
)
def test_bad_calls_raise_what_numpy_raises(error, call, fused):
    for namespace in (np, xp):
        with pytest.raises(error):
            call(namespace, namespace.ones(3))


def test_products(mode):
    def products(xp, a, v, out):
        assert xp.matmul(a, a.mT, out=out) is out
        return [
            xp.matmul(a, v, dtype=xp.float64),
            xp.matmul(a, a, axes=[(2, 1), (1, 2), (0, 1)]),
            xp.matvec(a, v),
            xp.vecmat(v * 1j, a.mT),
            xp.vecdot(a, a, axis=1),
            xp.vecdot(a, a, axis=1, keepdims=True),
            xp.vecdot(a, v, keepdims=True),
        ]

    a = np.round(sample((2, 3, 4)) * 5) + 20
    check(products, a, np.arange(1, 5, dtype="float32"), sample((2, 3, 3), "float64"), ulps=1)


def test_outer(mode):
    check(lambda xp, x, y: xp.subtract.outer(x, y), sample((2, 3)), sample(4))
    assert_same(xp.multiply.outer([1, 2], 3, dtype="float32"), np.float32([3, 6]))


def test_integers_follow_the_default_dtype():
    code = """
        x = xp.arange(1, 5)
        bins = xp.zeros(2)
        xp.add.at(bins, x % 2, x)
        for result in (xp.float_power(x, 2), xp.degrees(x), xp.divide.reduce(x), bins):
            assert result.dtype == xp.float32
            result.tolist()
        assert bins.tolist() == [6, 4]
        assert xp.round(x * 5, -1).tolist() == [0, 10, 20, 20]
    """
    run_python(code, GRILLY_DEFAULT_DTYPE="float32")


WARM_CALLS = {
    "plain": lambda x, y: xp.hypot(x, 2),
    "numpy's": lambda x, y: np.sin(x),
    "numpy's scalar": lambda x, y: np.float32(2) * x,
    "out": lambda x, y: xp.add(x, 1, out=y),
    "dtype": lambda x, y: xp.sqrt(x, dtype="float64"),
    "two results": lambda x, y: xp.modf(x),
    "outer": lambda x, y: xp.add.outer(x, y),
}


@pytest.mark.parametrize("call", WARM_CALLS.values(), ids=WARM_CALLS)
def test_a_warm_call_runs_no_python(fused, call):
    x, y, frames = xp.ones(9, "float32"), xp.ones(9, "float32"), []
    for _ in range(3):
        call(x, y)
    sys.setprofile(lambda frame, event, _: event == "call" and frames.append(frame.f_code))
    try:
        call(x, y)
    finally:
        sys.setprofile(None)
    assert frames == [call.__code__]


def test_signatures_are_numpys():
    keywords = "casting='same_kind', order='K', dtype=None, subok=True, signature=None)"
    assert str(inspect.signature(xp.frexp)) == f"(x, /, out=(None, None), *, where=True, {keywords}"
    axes = "axes=<no value>, axis=<no value>, keepdims=False"
    assert str(inspect.signature(xp.matmul)) == f"(x1, x2, /, out=None, *, {axes}, {keywords}"


def test_a_method_is_pickled_by_name():
    assert pickle.loads(pickle.dumps(xp.add.reduce)) is xp.add.reduce


def test_an_ellipsis_for_out_gives_an_array_without_axes(mode):
    assert not np.isscalar(xp.add(xp.asarray(1), 2, out=...))
    for arguments, options in [((1, 2, ...), {}), ((1, 2), {"out": (...,)})]:
        with pytest.raises(TypeError, match=r"out=\.\.\."):
            xp.add(*arguments, **options)


def test_an_operand_may_wrap_the_result(mode):
    class Wrapping:
        def __array__(self, dtype=None, copy=None):
            return np.zeros(2)

        def __array_wrap__(self, result, context=None, return_scalar=False):
            return {"wrapped": result.tolist()}

    assert xp.add(Wrapping(), xp.ones(2)) == {"wrapped": [1, 1]}
