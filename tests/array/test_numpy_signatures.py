"""NumPy's arguments to the standard's functions, and NumPy's spellings of them."""

import inspect

import numpy as np
import pytest

import grilly
import grilly.array as xp
from support import assert_same, check, counting, on_device, sample

DATA = np.arange(24.0).reshape(2, 3, 4) % 7 - 2

CALLS = [
    "zeros(shape=(2, 3), dtype=float, order='F', like=x)",
    "full((2, 3), x[0, :, 0], order='F')",
    "ones_like(a=x, shape=(2, 2), dtype='f4', subok=False)",
    "arange(stop=5)",
    "arange(start=2, stop=9, step=None)",
    "eye(N=2, M=4, k=1, order='F')",
    "linspace(0, 1, 5, False, False, 'f4')",
    "linspace(start=x[0, 0], stop=[[8], [16]], num=5, axis=-1)",
    "linspace(x.min(), x.max(), 4, retstep=True)",
    "linspace(x[0, 0].astype('f4'), 9, 3)",
    "meshgrid(x[0, 0], x[0, :, 0], sparse=True)",
    "meshgrid(x[0, 0], x[0, :, 0], copy=False, indexing='ij')",
    "tril(m=x, k=1)",
    "array([x[0], x[1] * 2], ndmin=4)",
    "array([[x[0, 0, 0], 1], (2, x.sum())], 'f4')",
    "asarray([x[0, 0].astype('i1'), [1, 2, 3, 4]])",
    "ascontiguousarray(x.sum())",
    "asarray_chkfinite(x)",
    "reshape(x, (4, -1), 'F')",
    "reshape(x.T, shape=(4, 6), order='A')",
    "[ravel(x.T, order) for order in 'CFAK']",
    "ravel(x[:, ::-1].swapaxes(0, 1), 'K')",
    "transpose(a=x, axes=(1, 0, 2))",
    "concatenate((x, x), 1, dtype='f4')",
    "concatenate(x, None, zeros(24))",
    "stack([x, x], -1, dtype=int, casting='unsafe')",
    "tile(A=x, reps=2)",
    "squeeze(asarray(x.sum()), 0)",
    "sum(x, 1, 'f4', None, True, 5, x > 0)",
    "sum(x.astype('i1'), 0, out=zeros((3, 4)))",
    "sum(x.sum(), axis=0)",
    "prod(a=x, axis=0, where=[True, False, True, True], initial=2)",
    "amax(x, 2, None, False, 0, x < 0)",
    "amin(x[:0], 0, initial=3)",
    "mean(x, (0, 2), where=x > 0, keepdims=True)",
    "var(x, 2, None, None, 1, where=x != 0)",
    "std(x, 0, mean=mean(x, 0, keepdims=True), out=zeros((3, 4)))",
    "all(x > 0, 0, where=x != -2)",
    "any(a=x > 3, axis=1, out=zeros((2, 4), bool))",
    "argmax(x, 1, zeros((2, 4), int))",
    "argmin(x.sum(), 0)",
    "cumsum(x)",
    "cumprod(x, 0, 'f4')",
    "cumsum(x, 1, out=x)",
    "where(x > 2)",
    "sort(x, None, 'stable')",
    "argsort(a=x, kind='mergesort')",
    "take(x, [-30, 30], mode='wrap')",
    "take(x, [-3, 30], 1, zeros((2, 2, 4)), 'clip')",
    "searchsorted(a=arange(5.0), v=x)",
    "isin(x, [1, 2], False, True)",
    "diff(a=x, axis=0)",
    "copyto(x, x[0, 0] * 2, where=x > 0)",
    "copyto(x, 3)",
]


def evaluated(call):
    return lambda module, x: eval(call, vars(module) | {"x": x, "bool": bool})


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize("mode", ["cpu", "fused"], indirect=True)
def test_call(mode, call):
    check(evaluated(call), DATA, ulps=4)


@pytest.mark.parametrize(
    "call",
    [
        "zeros(2, order='K')",
        "zeros(2, like=3)",
        "arange()",
        "array([x[0], x])",
        "array([x], copy=False)",
        "asarray(x.T, order='C', copy=False)",
        "asarray_chkfinite(x / 0)",
        "reshape(x, 24, 'K')",
        "concatenate([x], dtype=int)",
        "concatenate([x], out=x, dtype=float)",
        "max(x, where=x > 0)",
        "sum(x, where=x)",
        "sum(x[0], where=x > 0)",
        "sum(x, out=zeros(2))",
        "sum(x, initial=[1, 2])",
        "where(x > 0, x)",
        "sort(x, kind='bubble')",
        "sort(x, order='field')",
        "take(x, [1], mode='bounce')",
        "copyto(x.astype(int), x)",
        "copyto(x.astype('u1'), 300)",
        "require(x, requirements='CF')",
    ],
)
def test_bad_call_raises_as_in_numpy(fused, call):
    with pytest.raises(Exception) as theirs, np.errstate(all="ignore"):
        evaluated(call)(np, DATA.copy())
    with pytest.raises(theirs.type):
        evaluated(call)(xp, xp.asarray(DATA))


def test_every_argument_of_numpys_is_there():
    files = "conversion copying cumulative extrema filled joining moments queries ranges repeat"
    files += " searching shapes sorts sums taking truth unique"
    endings = tuple(f"._{file}" for file in files.split())
    compared = 0
    for name, ours in vars(xp).items():
        home = getattr(inspect.unwrap(ours), "__module__", "")
        if not home.endswith(endings) or not hasattr(np, name):
            continue
        try:
            theirs = inspect.signature(getattr(np, name)).parameters.values()
        except ValueError:  # before NumPy 2.4, functions written in C have no signature
            continue
        own = list(inspect.signature(ours).parameters)
        for position, parameter in enumerate(theirs):
            if parameter.kind is parameter.POSITIONAL_OR_KEYWORD:
                assert own[position] == parameter.name, name
            elif parameter.kind is parameter.KEYWORD_ONLY:
                assert parameter.name in own, name
        compared += 1
    assert compared > 50


@pytest.mark.parametrize(
    "call",
    [
        "zeros((2, 3), order='F')",
        "empty_like(x.T, order='A')",
        "array(x, order='F')",
        "asfortranarray([[1, 2], [3, 4]])",
        "ascontiguousarray(x.T)",
        "copy(x.T, 'A')",
        "require(x, 'f4', ['F', 'W'])",
        "ndarray((2, 3), 'i2')",
    ],
)
def test_order(fused, call):
    ours, theirs = evaluated(call)(xp, xp.asarray(DATA)), evaluated(call)(np, DATA)
    assert (ours.strides, xp.isfortran(ours)) == (theirs.strides, np.isfortran(theirs))


def test_array_copies_and_asarray_does_not(mode):
    x = xp.zeros(3)
    assert (
        xp.asarray(x, order="F") is x is xp.array(x, copy=None) is xp.require(x, None, ["C", "W"])
    )
    xp.array(x)[0] = xp.copy(x)[1] = 1
    assert x.tolist() == [0, 0, 0]
    assert xp.require(xp.broadcast_to(x, (2, 3)), requirements="W").flags.writeable
    assert xp.reshape(x, newshape=(3, 1)).shape == (3, 1)
    assert str(xp.ones(1, like=xp.ones(1, device="cpu")).device) == "cpu"


def test_a_list_of_arrays_is_stacked_on_the_device(fused):
    data = sample((3, 50))
    x = on_device(data)
    with counting() as counts:
        stacked = xp.array([[x[0], x[1]], [x[2], x[0]]])
        grilly.evaluate(stacked)
        assert (xp.shape([x, x]), xp.ndim([x]), xp.size(x, 1)) == ((2, 3, 50), 3, 50)
        assert xp.isrealobj([x]) and xp.iscomplexobj(x * 1j) and not xp.iterable(x[0, 0])
    assert counts["downloads"] == counts["host_ops"] == 0
    assert_same(stacked, data[[[0, 1], [2, 0]]])


def test_a_list_that_holds_itself_is_refused(fused):
    endless = []
    endless += [endless, endless]
    with pytest.raises(ValueError, match="nested"):
        xp.array(endless)


def test_shared_memory(mode):
    x = xp.arange(12).reshape(3, 4)
    assert xp.shares_memory(x, x.T[1]) and xp.shares_memory(x.view("u1")[0, 9:], x[0, 1:2])
    assert not xp.shares_memory(x[:, 0], x[:, 1]) and xp.may_share_memory(x[:, 0], x[:, 1])
    assert not xp.may_share_memory(x[0], x[1]) and not xp.may_share_memory(x, x.copy())
    assert xp.shares_memory(x, np.asarray(x))
