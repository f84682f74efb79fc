"""The demo: its programs, the pictures that it reads and what it prints."""

import importlib
import os
import re
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageCms

import grilly.array
from examples import demo, palette, photo
from examples.heat import COLD, HOT, heat
from examples.kmeans import COLOURS, kmeans
from examples.photo import read_photo

ROOT = Path(__file__).parents[2]
TINY = demo.Sizes(fitted_pixels=500, plate_side=16, heat_steps=2)

both_namespaces = pytest.mark.parametrize("xp", [np, grilly.array], ids=["numpy", "grilly"])


def noise(height, width):
    return np.random.default_rng(0).integers(256, size=(height, width, 3), dtype=np.uint8)


def rgb(path):
    with Image.open(path) as image:
        return np.asarray(image.convert("RGB"))


def run_demo(*arguments, **environment):
    return subprocess.run(
        [sys.executable, "-m", "examples.demo", *map(str, arguments)],
        cwd=ROOT,
        env=os.environ | environment,
        capture_output=True,
        text=True,
        check=False,
    )


@pytest.fixture(autouse=True)
def restored_environment(monkeypatch):
    """The demo sets a variable. SciPy is imported first, or other tests would run under it."""
    importlib.import_module("scipy.special")
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")


@pytest.fixture
def quantise(tmp_path, monkeypatch):
    """Run the demo at tiny sizes on an array of pixels; return its status and its picture."""
    monkeypatch.setattr(demo, "CPU_SIZES", TINY)
    monkeypatch.setattr(demo, "GPU_SIZES", TINY)
    monkeypatch.setattr(demo, "show_digits", lambda: True)
    monkeypatch.setattr(demo, "show_training", lambda path: True)

    def run(pixels):
        Image.fromarray(pixels).save(tmp_path / "in.png")
        status = demo.main([str(tmp_path / "in.png"), "--output", str(tmp_path)])
        return status, rgb(tmp_path / "kmeans.png")

    return run


@both_namespaces
def test_kmeans_finds_the_means_and_keeps_an_empty_cluster(xp):
    pixels = np.float32([[0, 0, 0], [2, 4, 6], [100, 100, 100], [110, 90, 100]])
    start = np.float32([[0, 0, 0], [2, 4, 6], [250, 0, 250]])
    centres, labels = kmeans(xp, xp.asarray(pixels), xp.asarray(start))
    assert centres.dtype == xp.float32
    np.testing.assert_allclose(np.array(centres), [[1, 2, 3], [105, 95, 100], [250, 0, 250]])
    np.testing.assert_array_equal(np.array(labels), [0, 0, 1, 1])


@both_namespaces
def test_heat_step_averages_the_old_neighbours(xp):
    before, after = np.array(heat(xp, 24, 0)), np.array(heat(xp, 24, 1))
    assert set(np.unique(before[1:])) == {COLD, HOT}
    expected = before.copy()
    for i, j in np.ndindex(22, 22):
        expected[i + 1, j + 1] = before[i : i + 3, j : j + 3].ravel()[[1, 3, 4, 5, 7]].mean()
    assert after.dtype == np.float32
    np.testing.assert_allclose(after, expected, rtol=1e-6)


@pytest.mark.slow
def test_default_run_quantises_the_sample_in_shaders(tmp_path):
    run = run_demo("--output", tmp_path / "new", GRILLY_STRICT="1")
    assert run.returncode == 0, run.stdout + run.stderr
    device = grilly.default_device()
    assert device.name in run.stdout
    assert ("not a GPU's" in run.stdout) == (device.kind == "software")
    warm_runs = re.findall(r"dispatches [1-9].*compilations 0,.*host_ops 0", run.stdout)
    assert len(warm_runs) == 3
    assert float(re.search(r"([\d.]+)% get the right one", run.stdout)[1]) > 90

    original, quantised = rgb(tmp_path / "new/sample.png"), rgb(tmp_path / "new/kmeans.png")
    assert len(np.unique(quantised.reshape(-1, 3), axis=0)) == COLOURS
    assert np.abs(quantised.astype(int) - original).mean() < 10
    assert np.ptp(rgb(tmp_path / "new/heat.png")) == 255


def test_cpu_device_says_that_its_times_are_not_a_gpus(tmp_path):
    Image.fromarray(noise(20, 30)).save(tmp_path / "in.jpg")
    run = run_demo(
        tmp_path / "in.jpg", "--output", tmp_path, GRILLY_DEVICE="cpu", GRILLY_STRICT="0"
    )
    assert run.returncode == 0, run.stdout + run.stderr
    assert "not a GPU's" in run.stdout


@pytest.mark.parametrize("shape", [(1, 1), (1, 5), (4, 4)])
def test_picture_with_few_pixels_is_unchanged(quantise, shape):
    status, picture = quantise(noise(*shape))
    assert status == 0
    np.testing.assert_array_equal(picture, noise(*shape))


def test_rare_colour_outside_the_fitted_sample_survives(quantise):
    pixels = np.full((100, 100, 3), 200, dtype=np.uint8)
    pixels[37, 61] = [255, 0, 0]
    status, picture = quantise(pixels)
    assert status == 0
    np.testing.assert_array_equal(picture, pixels)


def test_bands_join_into_the_same_picture(quantise, monkeypatch):
    _, whole = quantise(noise(30, 41))
    monkeypatch.setattr(palette, "BAND_PIXELS", 500)
    _, banded = quantise(noise(30, 41))
    np.testing.assert_array_equal(banded, whole)


def test_large_photograph_is_fitted_in_less_memory_than_its_float_copy():
    pixels = np.tile(noise(100, 100), (30, 40, 1))
    tracemalloc.start()
    try:
        palette.starting_centres(pixels)
        sample = palette.sample_pixels(pixels, 1000)
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert sample.shape == (1000, 3)
    assert peak_bytes < 2 * pixels.size


@pytest.mark.parametrize(
    ("name", "faulty"),
    [
        ("heat", lambda xp, *rest: heat(xp, *rest) + (0 if xp is np else 0.1)),
        ("heat", lambda xp, *rest: heat(xp, *rest) + (0 if xp is np else np.nan)),
        ("kmeans", lambda xp, *rest: kmeans(xp, *rest, 10 if xp is np else 0)),
    ],
)
def test_disagreement_fails_the_demo(quantise, monkeypatch, capsys, name, faulty):
    monkeypatch.setattr(demo, name, faulty)
    status, _ = quantise(noise(20, 20))
    assert status == 1
    assert "differ from NumPy's" in capsys.readouterr().err


def test_digits_that_differ_from_numpys_are_a_disagreement(monkeypatch):
    def faulty(known, labels, unseen):
        return labels[: len(unseen)] + isinstance(labels, np.ndarray)

    monkeypatch.setattr("examples.digits.classify", faulty)
    assert not demo.show_digits()


def test_a_network_that_learns_nothing_is_a_failure(monkeypatch, tmp_path):
    monkeypatch.setattr("examples.digits_network.train_and_test", lambda *data: ([2.3], 0.1))
    assert not demo.show_training(tmp_path / "training.png")


def test_digits_are_left_out_without_scikit_learn(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "sklearn", None)
    assert demo.show_digits()
    assert "Install scikit-learn" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("mode", "colour", "name", "expected"),
    [
        ("1", 1, "a.png", (255, 255, 255)),
        ("L", 77, "a.png", (77, 77, 77)),
        ("LA", (0, 51), "a.png", (204, 204, 204)),
        ("P", (10, 20, 30), "a.gif", (10, 20, 30)),
        ("RGBA", (255, 0, 0, 51), "a.png", (255, 204, 204)),
        ("CMYK", (255, 0, 0, 0), "a.jpg", (0, 255, 255)),
        ("I;16", 100 * 257, "a.png", (100, 100, 100)),
        ("I;16B", 100 * 257, "a.tiff", (100, 100, 100)),
        ("I", 100 * 257, "a.pgm", (100, 100, 100)),
        ("F", 0.2, "a.tiff", (51, 51, 51)),
    ],
)
def test_every_mode_reads_as_rgb(tmp_path, mode, colour, name, expected):
    Image.new(mode, (3, 2), colour).save(tmp_path / name)
    pixels = read_photo(tmp_path / name)
    np.testing.assert_array_equal(pixels, np.full((2, 3, 3), expected, np.uint8), strict=True)


@pytest.mark.parametrize("mode", ["P", "L", "I;16"])
def test_transparent_colour_reads_as_white(tmp_path, mode):
    Image.new(mode, (3, 2), 0).save(tmp_path / "a.png", transparency=0)
    assert np.all(read_photo(tmp_path / "a.png") == 255)


def test_colour_profile_is_applied(tmp_path):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    red_and_blue_swapped = re.sub(
        b"[rb]XYZ", lambda tag: b"bXYZ" if tag[0] == b"rXYZ" else b"rXYZ", srgb
    )
    red = Image.new("RGB", (1, 1), (255, 0, 0))
    red.save(tmp_path / "swapped.png", icc_profile=red_and_blue_swapped)
    red.save(tmp_path / "damaged.png", icc_profile=srgb[:50])
    np.testing.assert_allclose(read_photo(tmp_path / "swapped.png")[0, 0], [0, 0, 255], atol=2)
    np.testing.assert_array_equal(read_photo(tmp_path / "damaged.png")[0, 0], [255, 0, 0])


@pytest.mark.parametrize("name", ["a.png", "a.tiff"])
def test_exif_rotation_is_applied_once(tmp_path, name):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.fromarray(noise(2, 5)).save(tmp_path / name, exif=exif)
    np.testing.assert_array_equal(read_photo(tmp_path / name), np.rot90(noise(2, 5), -1))


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("missing.jpg", "No such file"),
        ("folder", "directory"),
        ("text.jpg", "not an image"),
        ("half.jpg", "truncated"),
        ("half.png", "truncated"),
        ("huge.png", "more than 5,000 pixels"),
    ],
)
def test_unreadable_photo_gets_one_line(tmp_path, monkeypatch, capsys, name, cause):
    monkeypatch.setattr(photo, "MAX_PIXELS", 5000)
    (tmp_path / "folder").mkdir()
    (tmp_path / "text.jpg").write_text("not a picture")
    Image.new("L", (80, 80)).save(tmp_path / "huge.png")
    for half in (tmp_path / "half.jpg", tmp_path / "half.png"):
        Image.fromarray(noise(64, 64)).save(half)
        half.write_bytes(half.read_bytes()[: half.stat().st_size // 2])

    assert demo.main([str(tmp_path / name), "--output", str(tmp_path / "out")]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line.partition(f"{name}: ")[2]
    assert not (tmp_path / "out").exists()
