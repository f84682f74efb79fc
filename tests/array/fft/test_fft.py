"""The Fourier transform extension against NumPy."""

import itertools

import numpy as np
import pytest
from numpy.exceptions import AxisError

import grilly
import grilly.array as xp
from fft_support import MOST_ERROR, check_transform, error_of
from grilly._ops.fft import passes, tables
from support import COMPLEX, assert_same, check, counting, on_device, run_python, sample

ONE_AXIS = ["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"]
MANY_AXES = ["fftn", "ifftn", "rfftn", "irfftn"]
# Either side of each tile, every radix after another, two passes, and large prime factors.
LENGTHS = [127, 128, 143, 169, 512, 1000, 1009, 1024, 1025, 2048, 2187, 2310, 4095, 4096, 4097]
LENGTHS += [4116, 8192, 2 * 4099, 3**9, 30030]


def input_for(name, shape, dtype="complex64"):
    return sample(shape, np.finfo(dtype).dtype if name in ("rfft", "ihfft", "rfftn") else dtype)


def check_points(name, before, points, after=(), dtype="complex64"):
    extent = points // 2 + 1 if name in ("irfft", "hfft") else points
    check_transform(name, input_for(name, (*before, extent, *after), dtype), points, len(before))


@pytest.mark.parametrize("dtype", COMPLEX)
@pytest.mark.parametrize("name", ONE_AXIS)
def test_every_short_length(mode, name, dtype):
    for points in range(1, 67):
        check_points(name, (5,), points, dtype=dtype)


@pytest.mark.parametrize("dtype", COMPLEX)
@pytest.mark.parametrize("name", ONE_AXIS)
def test_long_lines(mode, name, dtype):
    for points in LENGTHS:
        check_points(name, (3,), points, dtype=dtype)


@pytest.mark.parametrize("dtype", COMPLEX)
@pytest.mark.parametrize("name", ONE_AXIS)
def test_middle_axis(fused, name, dtype):
    for points, inner in itertools.product([6, 37, 512, 1024, 1029, 2048, 1031], [2, 3, 19]):
        check_points(name, (2,), points, (inner,), dtype)


@pytest.mark.parametrize("dtype", COMPLEX)
def test_many_short_lines(fused, dtype):
    for points, count in itertools.product([1, 2, 3, 16, 17, 100], [31, 32, 33, 257, 3000]):
        check_points("fft", (count,), points, dtype=dtype)
        check_points("fft", (), points, (count,), dtype)


@pytest.fixture
def in_registers(fused, monkeypatch):
    """Small arrays take the kernel of large ones."""
    monkeypatch.setattr(passes, "_FEWEST_FOR_REGISTERS", 1)
    monkeypatch.setattr(passes, "_plan", passes._plan.__wrapped__)


@pytest.mark.parametrize(
    ("name", "before", "points", "after", "dtype"),
    [
        *[("fft", (37,), 2**bits, (), "complex64") for bits in (6, 7, 8, 9, 12)],
        *[("fft", (3,), 2**bits, (), "complex128") for bits in (4, 8, 11)],
        ("fft", (2,), 32, (67,), "complex64"),
        ("ifft", (2,), 4096, (5,), "complex64"),
        ("fft", (), 2**15, (), "complex128"),
        ("rfft", (3,), 1024, (), "complex64"),
        ("irfft", (2,), 128, (3,), "complex64"),
        ("ifft", (3,), 1009, (), "complex64"),
    ],
)
def test_powers_of_two_in_registers(in_registers, name, before, points, after, dtype):
    with grilly.profile() as profiled:
        check_points(name, before, points, after, dtype)
    names = {event.name for event in profiled.events}
    assert "fft/register_pass.comp" in names
    assert "fft/pass.comp" not in names


def test_registers_pad_a_reversed_line(in_registers):
    check_transform("fft", sample((5, 300), "complex64"), 512, view=lambda x: x[::2, ::-1])


def test_registers_with_the_smallest_tiling(in_registers, monkeypatch):
    monkeypatch.setattr(passes, "_tiling_for", lambda device: passes._SMALL)
    check_points("fft", (), 512, (5,))
    check_points("fft", (), 3 * 2**12)


@pytest.mark.parametrize("dtype", COMPLEX)
def test_smallest_tiling(fused, monkeypatch, dtype):
    monkeypatch.setattr(passes, "_tiling_for", lambda device: passes._SMALL)
    for name, points in itertools.product(["ifft", "rfft", "irfft"], [3, 1024, 2048, 4099, 4116]):
        check_points(name, (3,), points, dtype=dtype)
        check_points(name, (), points, (5,), dtype)
    check_points("fft", (), 3 * 2**17, dtype=dtype)


@pytest.mark.parametrize("name", ONE_AXIS)
def test_padding_and_truncation(mode, name):
    for extent, points in [(10, None), (11, None), (10, 7), (10, 24), (1, 19), (40, 34), (9, 5000)]:
        check_transform(name, input_for(name, (3, extent)), points)
        check_transform(name, input_for(name, (extent, 3)), n=points, axis=0)
    for extent, points in [(5000, 8192), (5001, 8192), (9001, 5000), (300, 4099)]:
        check_transform(name, input_for(name, (2, extent)), points)


@pytest.mark.parametrize("norm", [None, "backward", "ortho", "forward"])
def test_norms(mode, norm):
    for name, points in itertools.product(ONE_AXIS, [12, 19, 38, 5000]):
        check_transform(name, input_for(name, (2, points)), points, norm=norm)
    for name in MANY_AXES:
        check_transform(name, input_for(name, (6, 19, 4), "complex128"), norm=norm)


@pytest.mark.parametrize("name", MANY_AXES)
def test_many_axes(mode, name):
    data = input_for(name, (5, 18, 3, 34))
    check_transform(name, data)
    check_transform(name, data, axes=(3, 0))
    check_transform(name, data, axes=[-2])
    check_transform(name, data, axes=(1, 1))
    check_transform(name, data, (4, 21, 40), (0, 3, 1))
    check_transform(name, data, s=(7, -1), axes=(2, 1))
    x = xp.asarray(data)
    function = getattr(xp.fft, name)
    with pytest.warns(DeprecationWarning, match="`axes` should not be"):
        last_axes = function(x, s=(4, 6))
    assert_same(last_axes, xp.asnumpy(function(x, s=(4, 6), axes=(2, 3))))


VIEWS = {
    "reversed": lambda x: x[::-1, ::-1, ::-1],
    "stepped": lambda x: x[::2, 1::3, ::2],
    "inset": lambda x: x[1:, 1:-1, 1:-1],
    "aligned_inset": lambda x: x[1:3, :, 2:],
    "transposed": lambda x: x.mT,
    "rotated": lambda x: x.__array_namespace__().permute_dims(x, (2, 0, 1)),
    "broadcast": lambda x: x.__array_namespace__().broadcast_to(x[:, :1], (4, 7, 76)),
    "pending": lambda x: x * 2,
    "pending_inset": lambda x: (x * 2)[:, 2:, 2:],
}


@pytest.mark.parametrize("view", VIEWS)
def test_any_layout(mode, view):
    for name, axis in itertools.product(["fft", "rfft", "irfft"], range(3)):
        check_transform(name, input_for(name, (4, 10, 76)), axis=axis, view=VIEWS[view])


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint64", "float32", "float64"])
def test_real_and_integer_input(mode, dtype):
    for name in ONE_AXIS + MANY_AXES:
        check_transform(name, sample((6, 20), dtype))


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_half_precision_is_transformed_in_single(mode, dtype):
    data = sample(24, dtype)
    for name in ONE_AXIS:
        function = getattr(xp.fft, name)
        assert_same(function(xp.asarray(data)), xp.asnumpy(function(data.astype("float32"))))


@pytest.mark.filterwarnings("ignore:N-D transforms with no axes:DeprecationWarning")
def test_empty_and_zero_dimensional_input(mode):
    for name in ONE_AXIS:
        check(lambda xp, x, name=name: getattr(xp.fft, name)(x), input_for(name, (0, 6)))
    assert_same(xp.fft.fft(xp.ones((2, 0)), n=3), np.zeros((2, 3), "complex128"))
    assert_same(xp.fft.irfft(xp.ones((2, 0), dtype="complex64"), n=3), np.zeros((2, 3), "float32"))
    assert_same(xp.fft.fftn(xp.asarray(2.0)), np.float64(2))


@pytest.mark.filterwarnings("ignore:N-D transforms with no axes:DeprecationWarning")
def test_no_axes_leave_the_array_as_it_is(mode):
    x = xp.asarray([1.0, 2.0])
    assert xp.fft.fftn(x, axes=()) is x


def test_deprecated_sizes_warn(mode):
    x = sample((4, 6), "float64")
    with pytest.warns(DeprecationWarning, match="`axes` should not be"):
        assert xp.fft.fftn(x, s=(3,)).shape == (4, 3)
    with pytest.warns(DeprecationWarning, match="`None` values"):
        assert xp.fft.irfftn(x, s=(3, None), axes=(0, 1)).shape == (3, 10)


@pytest.mark.parametrize("points", [8, 17, 34, 5000, 5001])
def test_own_mirror_points_are_real(mode, points):
    ends = [0] if points % 2 else [0, points // 2]
    for name in ("rfft", "ihfft"):
        spectrum = xp.asnumpy(getattr(xp.fft, name)(sample(points)))
        assert not spectrum.imag[ends].any()
    tainted = spectrum.copy()
    tainted.imag[ends] = 1e30
    for function in (xp.fft.irfft, xp.fft.hfft):
        assert_same(function(tainted, points), xp.asnumpy(function(spectrum, points)))


@pytest.mark.parametrize("points", [12, 19, 5000])
def test_nan_stays_in_its_line(mode, points):
    data = sample((3, points), "complex64")
    data[1, 5] = np.nan
    result = xp.asnumpy(xp.fft.fft(data))
    assert np.isnan(result[1]).all()
    assert error_of(result[::2], np.fft.fft(data[::2].astype("complex128"))) <= MOST_ERROR


def test_small_integers_are_exact(mode):
    assert xp.fft.fft([1, 2, 3, 4]).tolist() == [10, -2 + 2j, -2, -2 - 2j]
    assert xp.fft.ifft(xp.ones(8192)).tolist() == [1] + [0] * 8191


def test_results_repeat_bit_for_bit(fused):
    x = on_device(sample((3, 4099), "complex64"))
    first = xp.asnumpy(xp.fft.fft(x))
    grilly.empty_cache()
    assert_same(xp.fft.fft(x), first)
    assert_same(xp.fft.fft(x), first)


@pytest.mark.parametrize(
    ("shape", "dispatches"), [((2048,), 1), ((10**5,), 2), ((64, 512), 2), ((1009,), 2)]
)
def test_few_passes_and_no_transfers(fused, shape, dispatches):
    x = on_device(sample(shape, "complex64"))
    xp.fft.fftn(x)
    with counting() as counts:
        xp.fft.ifftn(x)
    assert (counts["dispatches"], counts["uploads"], counts["downloads"]) == (dispatches, 0, 0)


def test_new_lengths_compile_nothing(fused):
    x = on_device(sample((20, 30), "complex64"))
    xp.fft.fft(x, n=17)
    with counting() as counts:
        for points, axis in itertools.product([2, 19, 35, 143, 5000], [0, 1]):
            xp.fft.ifft(x, points, axis)
    assert counts["pipelines"] == 0


def test_kept_tables_are_bounded_and_released(fused, monkeypatch):
    monkeypatch.setattr(tables, "_MOST_KEPT_BYTES", 1 << 18)
    x = on_device(sample(8, "complex64"))
    grilly.empty_cache()
    before = grilly.memory_allocated()
    for points in [*range(4001, 4020), 20011]:
        xp.fft.fft(x, points)
    # The allocator rounds each table up.
    assert 0 < grilly.memory_allocated() - before <= 2 << 18
    grilly.empty_cache()
    assert grilly.memory_allocated() == before


def test_integers_follow_the_default_dtype():
    code = """
        data = np.arange(38)
        spectrum = xp.fft.rfft(data)
        assert spectrum.dtype == xp.complex64 and xp.fft.fftfreq(4).dtype == xp.float32
        np.testing.assert_allclose(xp.asnumpy(xp.fft.irfft(spectrum)), data, atol=2e-5)
        assert grilly.stats()["host_ops"] == 0
    """
    run_python(code, GRILLY_DEFAULT_DTYPE="float32")


@pytest.mark.parametrize("name", ["fftfreq", "rfftfreq"])
def test_frequencies(mode, name):
    for n, d in [(1, 1.0), (2, 1), (7, 0.1), (1000, -3.0), (1001, 1e-9)]:
        expected = getattr(np.fft, name)(n, d)
        assert_same(getattr(xp.fft, name)(n, d), expected)
        assert_same(getattr(xp.fft, name)(n, d=d, dtype=xp.float32), expected.astype("float32"))
    assert str(getattr(xp.fft, name)(3, device="cpu").device) == "cpu"


@pytest.mark.parametrize("name", ["fftshift", "ifftshift"])
def test_shifts(mode, name):
    for shape, axes in itertools.product([(5, 6, 1), (0, 3, 2)], [None, 0, (1, 0), [-2]]):
        check(lambda xp, x, axes=axes: getattr(xp.fft, name)(x, axes), sample(shape))
    assert_same(getattr(xp.fft, name)(xp.asarray(2.0)), np.float64(2))


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (lambda x: xp.fft.fft(x, n=0), ValueError),
        (lambda x: xp.fft.fft(x, n=2.0), TypeError),
        (lambda x: xp.fft.fft(x[:, :0]), ValueError),
        (lambda x: xp.fft.fft(x, axis=2), AxisError),
        (lambda x: xp.fft.fft(x[0, 0]), AxisError),
        (lambda x: xp.fft.fft(x, norm="unitary"), ValueError),
        (lambda x: xp.fft.rfft(x * 1j), TypeError),
        (lambda x: xp.fft.irfft(x[:, :1]), ValueError),
        (lambda x: xp.fft.fftn(x, s=(2,), axes=(0, 1)), ValueError),
        (lambda x: xp.fft.fftn(x, s=(2, -2), axes=(0, 1)), ValueError),
        (lambda x: xp.fft.irfftn(x, axes=()), IndexError),
        (lambda x: xp.fft.fftshift(x, axes=2), AxisError),
        (lambda x: xp.fft.fftfreq(2.5), ValueError),
        (lambda x: xp.fft.fftfreq(-1), ValueError),
        (lambda x: xp.fft.fftfreq(0), ZeroDivisionError),
        (lambda x: xp.fft.rfftfreq(4, dtype=xp.int32), ValueError),
    ],
)
def test_bad_arguments(mode, call, error):
    with pytest.raises(error):
        call(xp.ones((3, 4)))
