"""The methods and attributes that NumPy's arrays have."""

import copy
import math
import pickle
import warnings

import numpy as np
import pytest

import grilly.array as xp
from support import assert_same, check, counting, on_device, sample

DATA = np.arange(24.0).reshape(2, 3, 4) % 7 - 2.25

EXPRESSIONS = [
    "x.astype('f4', 'F', 'same_kind')",
    "x.argsort(0, 'stable')",
    "x.byteswap().view('i8')",
    "(x + 2j).byteswap().view('i8')",
    "(x > 0).astype(int).choose([x, -x])",
    "x.clip(max=1)",
    "x.compress([True, False], 0)",
    "(x * 1j).conj()",
    "x.cumsum(1)",
    "x.diagonal(1, 1, 2)",
    "x.dot(x[0, 0])",
    "x.T.flatten('F')",
    "(x.T.flat[5], x.T.flat[-1], x.T.flat[2:9:3], x.T.flat[[3, 1]], x.flat == -2.25)",
    "list(x[0, :2, ::2].flat)",
    "(x + 2j).getfield('f8', 8)",
    "x.nonzero()",
    "x.repeat(2, axis=1)",
    "x.reshape(4, 6, order='F')",
    "x.round(1)",
    "x[:1].squeeze()",
    "x.trace()",
    "(x.transpose(), x.transpose(1, 0, 2), x.transpose([0, 2, 1]), x.transpose(None))",
    "(x.T.view('i8'), x[:, ::2].view('u2'), x[..., 2:].view(complex))",
    "(x == None, x != None, x != 'text')",
]
STATEMENTS = [
    "x[:, 1].fill(x.sum())",
    "x.T.sort(0)",
    "x.put([1, -1], [8, 9])",
    "x.T.flat[::5] = [7, 8]",
    "x.T.flat[7] = 9",
    "x[0].flat = [1, 2, 3, 4, 5]",
    "x.flat[[]] = []",
    "x.view(complex).imag = 4",
    "x.real = x[0]",
    "x.shape = 4, -1",
    "x.resize(6, 4)",
    "x.flatten()[0] = 9; x.flat[:3][0] = 9; x.ravel()[1] = 9; x.view()[1] = 9",
    "x.setfield(0, 'u1', 7)",
]
pytestmark = pytest.mark.filterwarnings("ignore:Setting the shape on a NumPy array")
modes = pytest.mark.parametrize("mode", ["cpu", "fused"], indirect=True)


@modes
@pytest.mark.parametrize("expression", EXPRESSIONS)
def test_expression(mode, expression):
    check(lambda xp, x: eval(expression), DATA, ulps=2)


@modes
@pytest.mark.parametrize("statement", STATEMENTS)
def test_statement(mode, statement):
    check(lambda xp, x: exec(statement), DATA)


@pytest.mark.parametrize(
    "statement",
    [
        "x.astype(int, casting='safe')",
        "x.T.view('u1')",
        "x[..., :3].view(complex)",
        "x.T.shape = 24",
        "x.shape = 5",
        "x.imag = 1",
        "x.fill([1, 2, 3, 4])",
        "x.flat[24]",
        "x.flat.index = 3",
        "del x.flat[0]",
        "x.resize(24, refcheck='no')",
        "x.sort(None)",
        "x.setflags(write=False); x[0] = 1",
        "x.flags.writeable = False; x += 1",
        "x.flags['UNKNOWN']",
        "x.colour = 1",
        "format(x, '.2f')",
    ],
)
def test_bad_use_raises_as_in_numpy(fused, statement):
    with pytest.raises(Exception) as theirs:
        exec(statement, {"x": DATA.copy()})
    with pytest.raises(theirs.type):
        exec(statement, {"x": xp.asarray(DATA)})


def test_nothing_of_ndarray_is_missing():
    removed_in_numpy_2 = {"itemset", "newbyteorder", "ptp", "tostring"}
    public = {name for name in dir(np.ndarray) if not name.startswith("_")}
    assert public - removed_in_numpy_2 <= set(dir(xp.ndarray))


def test_partition_in_place(fused):
    x = xp.asarray([5, 1, 4, 2, 3])
    assert x[x.argpartition(2)[2]] == 3
    x.partition(2)
    assert (sorted(x[:2].tolist()), x[2].item()) == ([1, 2], 3)


def test_layout(mode):
    x = xp.asarray(DATA.copy())
    for pick in (lambda a: a, lambda a: a.T, lambda a: a[:, ::-2], lambda a: a[1, 1]):
        ours, theirs = pick(x), pick(DATA)
        assert ours.strides == theirs.strides
        assert all(ours.flags[key] == theirs.flags[key] for key in ("C", "F", "W", "FNC", "CA"))
    assert x.base is None and x.flags.owndata and not x[1].flags.owndata
    assert x[1, 1:].base is x
    x.flags.writeable = False
    x.setflags(write=True)
    x[0] = 1
    with pytest.raises(ValueError, match="broadcast"):
        xp.broadcast_to(x, (2, *x.shape)).setflags(write=True)
    with pytest.raises(ValueError, match="is a view"):
        x[1].resize(5, 5)


def test_read_only_memory_stays_so():
    x = xp.asarray(np.frombuffer(b"abcd", "u1"), device="cpu")
    with pytest.raises(ValueError, match="read-only"):
        x.setflags(write=True)


def test_bytes_and_files(fused, tmp_path):
    x = on_device(DATA)
    assert x.T.tobytes() == DATA.T.tobytes() and x.tobytes("F") == DATA.tobytes("F")
    assert type(x.get()) is np.ndarray and x.data.tobytes() == DATA.tobytes()
    x.tofile(tmp_path / "raw")
    x.dump(tmp_path / "pickle")
    assert (tmp_path / "raw").read_bytes() == DATA.tobytes()
    assert_same(pickle.loads((tmp_path / "pickle").read_bytes()), DATA)


def test_the_parts_of_a_complex_scalar_are_scalars(mode):
    z = xp.asarray([1 + 2j, 3]).sum()
    real, imaginary = z.real, xp.imag(z)
    assert isinstance(real, float) and isinstance(imaginary, float)
    real += 1
    assert (complex(z), float(real)) == (4 + 2j, 5)


def test_scalar_results(mode):
    x = xp.asarray([1.5, 2.5])
    results = x[0], x.sum(), x.std(), x.argmax(), x.any(), x.take(0), xp.count_nonzero(x)
    assert all(map(xp.isscalar, results))
    total = x.sum()
    assert (repr(total), str(total), f"{total:.2f}") == ("np.float64(4.0)", "4.0", "4.00")
    assert str(x.astype("f4")[0] / 7) == f"{np.float32(1.5) / 7!s}" and math.trunc(x[1]) == 2
    kept = copy.deepcopy(total), pickle.loads(pickle.dumps(total)), total.astype("f4")
    assert all(map(xp.isscalar, kept))
    array = xp.asarray(total)
    array += 1
    assert (repr(array), float(total)) == ("array(5.)", 4)


@pytest.mark.parametrize(
    "options", [{}, {"edgeitems": 1, "precision": 2}, {"linewidth": 40, "suppress": True}]
)
@pytest.mark.parametrize("shape", [(300_000,), (7, 1, 8, 5000), (600, 500)])
def test_a_large_array_prints_from_its_corners(fused, shape, options):
    data = sample(shape)
    x = on_device(data)
    with np.printoptions(**options), counting() as counts:
        assert (repr(x), str(x), f"{x.T}") == (repr(data), str(data), f"{data.T}")
    assert counts["downloaded_bytes"] < 10_000


def test_the_type_takes_parameters():
    assert xp.ndarray[int, float].__origin__ is xp.ndarray


def test_is_integer_of_a_scalar(fused):
    assert [it.is_integer() for it in xp.asarray([2.0, 2.5, np.inf])] == [True, False, False]
    with pytest.raises(TypeError, match="0-d"):
        xp.ones(2).is_integer()


def test_resize_refuses_to_leave_views_behind(mode):
    x = xp.zeros(4)
    view = x[1:]
    with pytest.raises(ValueError, match="is a view or has one"):
        x.resize(8)
    del view
    x.resize(8)
    assert x.tolist() == [0] * 8


def test_assigning_complex_numbers_keeps_the_real_parts_and_warns(mode):
    x = xp.zeros(2)
    with pytest.warns(np.exceptions.ComplexWarning):
        x[:] = xp.asarray([1 + 2j, 3j])
    assert x.tolist() == [1, 0]


@pytest.mark.parametrize(
    "statement",
    [
        "x.shape = 24",
        "x.dtype = 'i8'",
        "x.strides = x.strides",
        "x.flat[True]",
        "x.flat[[1.0]] = 2",
    ],
)
def test_what_numpy_deprecates_warns_as_there(fused, statement):
    def categories(x):
        with warnings.catch_warnings(record=True) as heard:
            warnings.simplefilter("always")
            exec(statement, {"x": x})
        return [(it.category, it.filename) for it in heard]

    ours, theirs = xp.asarray(DATA), DATA.copy()
    assert categories(ours) == categories(theirs)
    assert_same(ours, theirs)


def test_a_write_through_numpys_view_of_flat_arrives_or_is_refused(mode):
    x = xp.zeros((2, 2))
    np.asarray(x.flat)[1] = 5
    assert x.tolist() == [[0, 5], [0, 0]]
    with pytest.raises(ValueError, match="read-only"):
        np.asarray(x.T.flat)[1] = 5
