import numpy as np
import pytest

import grilly.array as xp
from grilly.array._manipulation._stride_tricks import as_strided
from shaping_support import cases, check_case, check_error
from support import assert_same, check, counting, on_device, sample

ARRAYS = {
    "v": sample(6),
    "m": sample((3, 4), seed=1),
    "t": sample((2, 3, 4), seed=2),
    "s": sample((), seed=3),
    "e": sample((0, 3)),
    "i": np.array([2, 0, 1, 2]),
    "b": sample((3, 11), "uint8"),
}


@cases("""
    xp.atleast_1d(s, v, 2), xp.atleast_2d(s, v, t), xp.atleast_3d(s, v, m), xp.atleast_2d([1])
    xp.hstack([v, s, [1, 2]]), xp.hstack((m, m)), xp.hstack(t), xp.hstack([i, i], dtype="f4")
    xp.vstack([m, i]), xp.dstack([v, v]), xp.dstack([m, m]), xp.column_stack([i, m.T])
    xp.append(m, [1, 2]), xp.append(m, m, 1), xp.append(v, 1.5), xp.append([], s)
    xp.block([[m, m[:, :1]], [i, 7]]), xp.block([1, v]), xp.block([[[v]], [[v]]]), xp.block(s)
    xp.split(v, 3), xp.split(m, [1, 9, -1], -1), xp.split(v, i), xp.split(v, []), xp.split(v, 2.0)
    xp.array_split(v, 4), xp.array_split(v, 8), xp.hsplit(v, 2), xp.hsplit(m, 2)
    xp.vsplit(m, [1]), xp.dsplit(t, 2), xp.fliplr(t), xp.flipud(m)
    [xp.rot90(t, k, (2, 0)) for k in range(-1, 4)], xp.rot90(m)
    [xp.rollaxis(t, axis, start) for axis in range(3) for start in range(-3, 4)]
    xp.delete(m, 1), xp.delete(m, -1, 1), xp.delete(m, i, 1), xp.delete(v, [])
    xp.delete(m, [-1], 0)
    [xp.delete(v, key) for key in (np.s_[1:3], np.s_[4:1:-1], np.s_[::2], np.s_[3:1], v > 0)]
    xp.insert(m, 1, 9), xp.insert(m, -1, [1, 2, 3], 1), xp.insert(m, [1], [[1], [2], [3]], 1)
    xp.insert(m, [1], [7, 8, 9], 1), xp.insert(m, 3, m, 0), xp.insert(i, 0, 2.7)
    xp.insert(v, i, [1, 2, 3, 4]), xp.insert(m, [-1, 4, 0], 5, 1), xp.insert(v, [], [])
    xp.insert(v, np.s_[::2], 0), xp.insert(v, v > 0, 1), xp.insert(v, i[0], s)
    xp.resize(m.T, (5, 5)), xp.resize(v, 2), xp.resize(s, (2, 2)), xp.resize(e, 2), xp.resize(v, ())
    [xp.trim_zeros(xp.pad(v, (2, 1)), trim) for trim in ("fb", "f", "B")], xp.trim_zeros(v * 0)
    xp.trim_zeros(xp.pad(m, 1)), xp.trim_zeros(xp.pad(m, 1), axis=-1), xp.trim_zeros(e)
    xp.diag(v), xp.diag(i, -2), xp.diag(m, 1), xp.diagflat(m, 1), xp.diag([]), xp.diag([], 1)
    xp.identity(3), xp.identity(2, int), xp.tri(3), xp.tri(2, 4, -1, bool), xp.tri(0)
    xp.vander(i), xp.vander(i, 3, True), xp.vander(v, 2), xp.vander(v, 1), xp.vander(v, 0)
    xp.indices((2, 3)), xp.indices((2, 3), "f4", True), xp.indices(()), xp.indices((0, 2))
    xp.fromfunction(lambda i, j, k: i * k + j, (2, 3), k=3), xp.fromfunction(lambda i, j: i, (2, 3))
    xp.ix_(i, [True, False, True], []), m[xp.ix_([0, 2], i)]
    xp.diag_indices(3, 3), xp.diag_indices_from(m[:, :3]), xp.mask_indices(3, xp.triu, 1)
    xp.tril_indices(3), xp.triu_indices(3, 1, 5), xp.tril_indices_from(m, -1)
    xp.triu_indices_from(m)
    xp.ravel_multi_index((i, 1), (3, 4)), xp.ravel_multi_index([1, 2], (3, 4), order="F")
    xp.ravel_multi_index((i - 1, i * 3), (2, 4), ("wrap", "clip"))
    xp.unravel_index(i * 5, (2, 3, 2)), xp.unravel_index(m.argmax(), m.shape, "F")
    xp.mgrid[1:4], xp.mgrid[0:1:5j], xp.mgrid[:2, -1:1:3j], xp.mgrid[0:5:2, 3:0:-1], xp.mgrid[0:2,]
    xp.ogrid[0:1:0.25], xp.ogrid[:2, 1:2:0.5, 3:4:1j], xp.ogrid[: i[0], :0]
    xp.r_[v, 0, 1.5], xp.r_[1:4, 0:1:3j, [7]], xp.r_[m, m], xp.r_["-1", m, m], xp.r_[3]
    xp.r_["0,2", v, v], xp.r_["1,2,0", v, v], xp.r_["0,3,1", m, m], xp.r_["0,4,-2", m, m]
    xp.c_[v, v], xp.c_[m.T, i], xp.c_[m[:1], 0, 1]
    xp.c_[0:3], m[xp.s_[1:, ::2]], v[xp.index_exp[2:]]
    xp.argwhere(t > 0), xp.argwhere(s), xp.argwhere(0), xp.argwhere(e), xp.flatnonzero(m.T > 0)
    xp.compress([0, 2], m, 0), xp.compress(v > 0, m), xp.compress([1, 0, 1, 0, 0], m, -1)
    xp.extract(m > 0, m), xp.extract(m.T > 0, m), xp.compress([1, 1], v, out=m[0, :2])
    xp.choose(i, [m, 0, s]), xp.choose(i, m), xp.choose(i[:, None], t[0]), xp.choose(1, v)
    xp.choose(i * 2 - 1, [1, 2.5], mode="wrap"), xp.choose(i - 1, [s], mode="clip")
    xp.choose(i, [1, 2, 3], out=m[0]), xp.choose(m > 0, [m, i])
    xp.select([m > 1, m > 0], [m, 2]), xp.select([i > 1], [i], 0.5), xp.select([True], [1], v)
    xp.piecewise(v, [v < 0, v > 0.2], [lambda x, k: x * k, 5, lambda x, k: -x], 2)
    xp.piecewise(v, v < 0, [1]), xp.piecewise(s, [s < 0, s >= 0], [-1, 1])
    xp.piecewise(s, True, [2])
    xp.put(m, [0, -1, 5], [7, 8]), xp.put(t.T, i, 1), xp.put(v, [9, -8], [1, 2], "wrap")
    xp.put(v, [9, -8], [1, 2, 3], mode="clip"), xp.put(m, [], []), xp.put(m, 1, []), xp.put(s, 0, 1)
    xp.put_along_axis(m, i[None], 9, 0), xp.put_along_axis(t, xp.argsort(t, -1), -t, -1)
    xp.put_along_axis(v, i[:3], [1, 2, 3], None)
    xp.putmask(m, m > 0, [1, 2, 3, 4, 5]), xp.putmask(t.T, t.T > 0, 0), xp.putmask(v, v > 0, v * 2)
    xp.place(m, m > 0, [1, 2, 3]), xp.place(t.T, t.T < 0, v), xp.place(v, v > 9, [])
    xp.fill_diagonal(m, [1, 2]), xp.fill_diagonal(t[:, :2, :2], 7), xp.fill_diagonal(e, 1)
    xp.fill_diagonal(b.T, [1, 2, 3, 4], wrap=True), xp.fill_diagonal(m.T, 0)
    xp.apply_along_axis(xp.sort, 1, t), xp.apply_along_axis(xp.diag, 0, m, k=1)
    xp.apply_along_axis(lambda x: x[0], -1, m), xp.apply_along_axis(len, 0, v)
    xp.apply_over_axes(xp.max, t, [0, -1]), xp.apply_over_axes(xp.sort, m, 0)
    xp.packbits(b > 99), xp.packbits(b % 2, 0), xp.packbits(b % 3, -1, "little"), xp.packbits(i[:0])
    xp.unpackbits(b), xp.unpackbits(b, 0, 5, "little"), xp.unpackbits(b, 1, -3)
    xp.unpackbits(b, 0, 30)
    xp.logspace(0, 15, 16, dtype=int), xp.logspace(0, 3, 4, base=2)
    xp.geomspace(1, 1000, 4, dtype=int)
""")
def test_is_exactly_numpys(mode, source):
    check_case(source, ARRAYS)


@cases("""
    xp.logspace(-1, 2, 7, False), xp.logspace(i, 3, 5, axis=-1), xp.logspace(0, 1, 3, base=[2, 3])
    xp.geomspace(2, 50, 5), xp.geomspace(-1, -9, 4, False), xp.geomspace(1j, 9j, 3)
    xp.geomspace(i + 1, 9, 3, axis=1), xp.geomspace(3, 9, 1), xp.geomspace(3, 9, 0)
    xp.vander(v, 5)
""")
def test_is_close_to_numpys(mode, source):
    check_case(source, ARRAYS, ulps=16)


@cases("""
    xp.atleast_3d(m)
    xp.split(m, 2, 1)[1]
    xp.rot90(m)
    xp.rollaxis(m, 1)
    xp.fliplr(m)
    xp.trim_zeros(m)
    xp.block(m)
    xp.resize(m, m.shape)
    xp.delete(m, [], 0)
    xp.pad(m, 0)
    xp.r_[m]
    xp.hstack([m])
    xp.choose(0, [m])
    xp.compress([1, 1, 1], m, 0)
""")
def test_writes_reach_the_operand_only_through_numpys_views(mode, source):
    check_case(f"{source}.__setitem__(..., 0)", ARRAYS)


@cases("""
    xp.hstack([])
    xp.vstack(x for x in m)
    xp.vstack([v, i])
    xp.hstack([v], dtype=int)
    xp.append(m, v, 0)
    xp.block([[v], v])
    xp.block([v, []])
    xp.block((v, v))
    xp.split(v, 4)
    xp.split(v, 0)
    xp.array_split(v, 0)
    xp.vsplit(v, 2)
    xp.fliplr(v)
    xp.rot90(m, 1, (0, -2))
    xp.rollaxis(m, 0, 3)
    xp.delete(v, 6)
    xp.delete(v, [0, 6])
    xp.delete(v, [0.5])
    xp.delete(v, [True])
    xp.insert(v, 7, 0)
    xp.insert(v, [0, 9], 0)
    xp.insert(v, [[0, 1]], 0)
    xp.insert(v, 1.5, 0)
    xp.resize(v, -1)
    xp.trim_zeros(v, "x")
    xp.diag(t)
    xp.diag(m).__setitem__(0, 1)
    xp.vander(m)
    xp.ix_(m)
    xp.diag_indices_from(m)
    xp.tril_indices_from(t)
    xp.ravel_multi_index((i, i), (2, 3))
    xp.ravel_multi_index((i,), (3, 3))
    xp.ravel_multi_index((v,), (3,))
    xp.unravel_index(-1, (2, 3))
    xp.unravel_index(i, (2,))
    xp.r_[v, "0"]
    xp.r_["x", v]
    xp.compress([0, 0, 0, 1], m, 0)
    xp.compress(m, m)
    xp.choose(i, [1, 2])
    xp.choose(i, [])
    xp.choose(i, m, mode="x")
    xp.select([i], [i])
    xp.select([], [])
    xp.piecewise(v, [v > 0], [1, 2, 3])
    xp.put(v, 6, 0)
    xp.put([1], 0, 0)
    xp.put(e, 0, 0)
    xp.put(xp.broadcast_to(v, (2, 6)), 0, 0)
    xp.put_along_axis(m, i, 0, 0)
    xp.putmask(m, v > 0, 0)
    xp.putmask(i, i > 0, v)
    xp.place(v, v > 0, [])
    xp.fill_diagonal(t, 0)
    xp.fill_diagonal(xp.broadcast_to(v, (2, 6)), 0)
    xp.apply_along_axis(xp.sum, 1, e)
    xp.packbits(v)
    xp.unpackbits(i)
    xp.unpackbits(b, count=-999)
    xp.geomspace(0, 1)
    xp.pad(v, -1)
    xp.pad(v, 1.0)
    xp.pad(m, [1, 2, 3])
    xp.pad(v, 1, "nearest")
    xp.pad(v, 1, "edge", constant_values=1)
    xp.pad(v, 1, "maximum", stat_length=0)
    xp.pad(e, 1, "wrap")
""")
def test_error_is_numpys(mode, source):
    check_error(source, ARRAYS)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("constant", {}),
        ("constant", {"constant_values": ((1, 2.5), (3, 4))}),
        ("edge", {}),
        ("linear_ramp", {"end_values": (5, -40)}),
        ("maximum", {"stat_length": 2}),
        ("minimum", {}),
        ("mean", {"stat_length": ((1, 2), (9, 3))}),
        ("median", {}),
        ("reflect", {}),
        ("reflect", {"reflect_type": "odd"}),
        ("symmetric", {}),
        ("symmetric", {"reflect_type": "odd"}),
        ("wrap", {}),
    ],
    ids=str,
)
def test_pad(mode, name, options):
    floats, integers = sample((3, 4)), sample((3, 4), "int8").astype("int64")
    for x in (floats, integers, floats[:1, :2]):
        check(lambda xp, x: xp.pad(x, ((2, 1), (11, 14)), name, **options), x, rtol=1e-5, atol=1e-5)


def test_pad_arguments(mode):
    def mark(line, widths, axis, options):
        line[: widths[0]] = options["value"] + axis

    x = sample((2, 3))
    for widths in (1, (1, 2), [[1], [2]], np.array([[0, 1], [2, 0]]), {-1: (1, 2)}):
        check(lambda xp, x, widths: xp.pad(x, widths), x, widths)
    check(lambda xp, x: xp.pad(x, 1, mark, value=5), x)
    check(lambda xp, x: xp.pad(x, 1, "empty")[1:-1, 1:-1], x)
    check(lambda xp, x: xp.pad(x, 1, constant_values=-1), sample(3, "uint8"))
    check(lambda xp, x: (xp.pad(x[:0], 1), xp.pad(x[:0], ((0, 0), (1, 1)), "mean")), x)
    check(lambda xp, x: xp.pad(x, 1, "median"), np.array([1, np.nan, 2], "float32"))


def test_a_numpy_array_can_be_written(mode):
    target = np.zeros((2, 2))
    xp.fill_diagonal(target, [1, 2])
    assert target.tolist() == [[1, 0], [0, 2]]


def test_trim_zeros_keeps_a_list(mode):
    assert xp.trim_zeros([0, 1, 0, 2, 0]) == [1, 0, 2]


def test_sliding_windows_are_read_only_views(mode):
    data = sample((4, 5))
    x = xp.asarray(data.copy())
    for window, axis in (((2, 3), None), (2, 0), ((2, 2), (1, 1)), (0, -1)):
        expected = np.lib.stride_tricks.sliding_window_view(data[::-1], window, axis)
        assert_same(xp.sliding_window_view(x[::-1], window, axis), expected)
    windows = xp.sliding_window_view(x, (2, 2))
    x[1, 1] = 9
    assert windows[0, 0, 1, 1].item() == 9
    with pytest.raises(ValueError, match="read-only"):
        windows[...] = 0
    with pytest.raises(ValueError, match="does not fit"):
        xp.sliding_window_view(x, 5, 0)


def test_as_strided_stays_inside_its_memory(mode):
    x = xp.arange(6)
    assert as_strided(x[2:], (2, 3), (-16, 8)).tolist() == [[2, 3, 4], [0, 1, 2]]
    assert as_strided(x, (2, 3)).tolist() == [[0, 1, 2], [3, 4, 5]]
    for shape, strides in (((7,), (8,)), ((2,), (-8,)), ((12,), (4,)), ((33,), (2**62,))):
        with pytest.raises(ValueError, match="outside"):
            as_strided(x, shape, strides)


@cases("""
    xp.pad(m, 5, "reflect"), xp.pad(m, 1, "median"), xp.block([[m], [m]]), xp.diag(v)
    xp.delete(m, 1), xp.insert(m, 1, 0), xp.select([m > 0], [m]), xp.packbits(b), xp.vander(v)
    xp.put(m, i, 0), xp.place(m, m > 0, v), xp.putmask(m, m > 0, v), xp.fill_diagonal(m, 0)
""")
def test_nothing_is_read_back(fused, source):
    arrays = {name: on_device(x) for name, x in ARRAYS.items()}
    with counting() as counts:
        eval(source, {"xp": xp, **arrays})
    assert counts["downloads"] == 0


@pytest.mark.parametrize("kind", ["constant", "linear_ramp"])
def test_pad_keeps_its_values_on_the_device(mode, kind):
    def pad(xp, x, ends):
        name = "constant_values" if kind == "constant" else "end_values"
        return [xp.pad(x, 2, kind, **{name: it}) for it in (ends, ends[0], (ends[0, 0], 3))]

    x, ends = sample((3, 4), "float64"), sample((2, 2), "float64", seed=1)
    check(pad, x, ends, ulps=2)
    arrays = on_device(x), on_device(ends)
    with counting() as counts:
        pad(xp, *arrays)
    assert counts["downloads"] == 0
