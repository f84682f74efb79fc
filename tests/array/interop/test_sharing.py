"""Views of host data, and views that NumPy makes of ours, share memory as their originals do."""

import subprocess
import sys

import numpy as np
import pytest

import grilly.array as xp

pytestmark = pytest.mark.filterwarnings("ignore::grilly.FallbackWarning")

VIEWS = {
    "ravel": lambda np, a: np.ravel(a),
    "reshape": lambda np, a: np.reshape(a, (2, 8)),
    "transpose": lambda np, a: np.transpose(a),
    "atleast_3d": lambda np, a: np.atleast_3d(a),
    "real": lambda np, a: np.real(a),
    "split": lambda np, a: np.split(a, 2)[1],
    "flip": lambda np, a: np.flip(a, 0),
    "keyword": lambda np, a: np.squeeze(a=a),
    "einsum": lambda np, a: np.einsum("ii->i", a),
    "as_strided": lambda np, a: np.lib.stride_tricks.as_strided(a, (2,), (16,)),
    "asarray": lambda np, a: np.asarray(a, copy=False),
    "frombuffer": lambda np, a: np.frombuffer(a, float, offset=8),
    "ndarray": lambda np, a: np.ndarray((2,), float, a, 8, (16,)),
    "masked": lambda np, a: np.ma.array(a),
    "data of masked": lambda np, a: np.ma.getdata(np.ma.array(a)),
}
WRITES = {
    "fill_diagonal": lambda np, a: np.fill_diagonal(a, np.ones(4)),
    "put": lambda np, a: np.put(a, np.arange(2), 9),
    "put_along_axis": lambda np, a: np.put_along_axis(a, np.zeros((4, 1), int), 9, 1),
    "place": lambda np, a: np.place(a, np.eye(4) > 0, [8, 9]),
    "putmask": lambda np, a: np.putmask(a, np.eye(4) > 0, 9),
    "copyto": lambda np, a: np.copyto(a, np.ones(4)),
    "at": lambda np, a: np.add.at(a, np.zeros(2, int), 1),
    "out": lambda np, a: np.add(np.ones(4), 1, a),
    "nan_to_num": lambda np, a: np.nan_to_num(a, copy=False, posinf=9),
}


def data():
    return np.array([*range(15), np.inf]).reshape(4, 4)


@pytest.mark.parametrize("make", [np.asarray, xp.array], ids=["of NumPy's", "of ours"])
@pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
def test_writes_arrive_on_both_sides(view, make, relaxed):
    ours, numpys = make(data()), data()
    seen, expected = view(xp, ours), view(np, numpys)
    for array, base in ((seen, ours), (expected, numpys)):
        array += 100
        base *= 2
    assert (ours.tolist(), seen.tolist()) == (numpys.tolist(), expected.tolist())


@pytest.mark.parametrize("write", WRITES.values(), ids=WRITES)
def test_functions_in_place_write_to_numpys_arrays(write, mode):
    ours, numpys = data(), data()
    write(xp, ours), write(np, numpys)
    assert ours.tolist() == numpys.tolist()


def test_a_shader_writes_through_a_view_of_a_memmap(mode, tmp_path):
    np.save(tmp_path / "a.npy", np.zeros((2, 2)))
    mapped = xp.load(tmp_path / "a.npy", mmap_mode="r+")
    xp.reshape(mapped, -1)[1:] += xp.ones(3)
    mapped.flush()
    assert np.load(tmp_path / "a.npy").tolist() == [[0, 1], [1, 1]]


def test_frombuffer_shares_a_buffer(mode):
    buffer = bytearray(3)
    x = xp.frombuffer(buffer, "u1")
    buffer[0] = 4
    x += 1
    assert list(buffer) == [5, 1, 1]


def test_unaligned_views(mode):
    x = xp.zeros(9, "u1")
    x[1:].view("<i4")[:] = 1
    assert x.tolist() == [0, 1, 0, 0, 0, 1, 0, 0, 0]
    records = np.zeros(2, [("a", "u1"), ("b", "f8")])
    xp.flip(records["b"])[0] = 1
    assert records["b"].tolist() == [0, 1]


def test_an_unchanged_script_writes_through_asarray(tmp_path):
    (tmp_path / "script.py").write_text(
        "import numpy as np\n"
        "data = np.asnumpy(np.ones(5000))\n"
        "shared, copied = np.asarray(data), np.array(data)\n"
        "shared *= 2\n"
        "assert (data[0], copied[0], type(shared)) == (2, 1, np.ndarray)\n"
    )
    subprocess.run([sys.executable, "-m", "grilly", "run", tmp_path / "script.py"], check=True)


def test_base_names_the_owner(mode):
    x = xp.ones((2, 3))
    assert x.T.base is x and x[0][1:].base is x and not x[...].flags.owndata
    for new in (x, x.T + 1, x.T.copy("K"), xp.zeros((2, 3), order="F"), x[[0]], x.T.astype(int)):
        assert new.base is None and new.flags.owndata
    assert x.flags == xp.ones((2, 3)).flags != x.T.flags


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("shape", [(3, 3), (2,), (3, 2), ()])
def test_resize_in_place(order, shape, mode):
    ours, numpys = (it.array([[1, 2, 3], [4, 5, 6]], order=order) for it in (xp, np))
    ours.resize(shape)
    numpys.resize(shape, refcheck=False)
    assert (ours.tolist(), ours.base) == (numpys.tolist(), None)


@pytest.mark.filterwarnings("ignore:Setting the .* on a NumPy array")
def test_setting_dtype_and_strides(mode):
    x = xp.array([1, 2], "<i2")
    x.dtype = "u1"
    assert x.tolist() == [1, 0, 2, 0]
    x.strides = (0,)
    assert x.tolist() == [1, 1, 1, 1]


def test_a_subclass_is_numpys(mode):
    class Labelled(xp.ndarray):
        def __new__(cls, values, label):
            self = xp.asarray(values).view(cls)
            self.label = label
            return self

        def __array_finalize__(self, source):
            self.label = getattr(source, "label", None)

    x = xp.sqrt(Labelled([1.0, 4.0], "m")) + xp.ones(2)
    assert (type(x), x.label, x.tolist()) == (Labelled, "m", [2, 3])
    assert isinstance(x, xp.ndarray) and type(x.view(xp.ndarray)) is np.ndarray
    assert issubclass(Labelled, xp.ndarray)
    assert type(xp.ndarray.__new__(Labelled, 2)) is Labelled


def test_an_object_may_give_our_array_as_its_array(mode):
    class Holder:
        def __array__(self, dtype=None, copy=None):
            return xp.arange(3)

    assert xp.sum(Holder()) == 3
