"""Seeded random calls of the filters of `ndimage`, and their comparison with SciPy."""

import numpy as np
import scipy.ndimage

import grilly.array as xp
from grilly.scipy import ndimage
from support import assert_same

MODES = ["reflect", "constant", "nearest", "mirror", "wrap"]


def image(generator, shape, dtype):
    """It has level stretches, where truncation shows the last bit of a sum."""
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return generator.random(shape) < 0.6
    if dtype.kind == "c":
        return (image(generator, shape, "f8") + 1j * image(generator, shape, "f8")).astype(dtype)
    if dtype.kind == "f":
        return generator.standard_normal(shape).astype(dtype)
    values = generator.integers(0 if dtype.kind == "u" else -128, 128, shape).astype(dtype)
    values[: (len(values) + 1) // 2] = 100
    return values


def compare(name, data, *arguments, atol=0.0, ours=(), **options):
    """The options that `ours` names are given as Grilly's arrays."""
    expected = getattr(scipy.ndimage, name)(data, *arguments, **options)
    options |= {key: xp.asarray(options[key]) for key in ours if key in options}
    found = getattr(ndimage, name)(xp.asarray(data), *arguments, **options)
    if atol and expected.dtype.kind in "fc":
        assert_same(found, expected, atol=atol * np.finfo(expected.dtype).eps)
    else:
        assert_same(found + 0, expected + 0)  # the signs of zeros may differ
        assert found.dtype == expected.dtype


def _boundary(generator):
    return {"mode": str(generator.choice(MODES)), "cval": float(generator.choice([0, 3, 2.5]))}


def _origins(generator, window):
    return [int(generator.integers(-(size // 2), (size + 1) // 2)) for size in window]


def _window(generator, data, longest):
    """SciPy reads outside an array that its window repeats several times."""
    return [int(generator.integers(1, min(longest, 3 * extent) + 1)) for extent in data.shape]


def _footprint(generator, window):
    footprint = generator.random(window) < 0.7
    footprint.flat[generator.integers(footprint.size)] = True
    return footprint


def _ours(generator, *names):
    return {"ours": names if generator.random() < 0.5 else ()}


def _rounding(data, scale):
    """In units of the dtype's epsilon. Doubles are summed as SciPy sums them."""
    return {"atol": 8 * scale if data.dtype.char in "fF" else 0}


def line(generator, data, longest):
    size = int(generator.integers(1, longest + 1))
    weights = generator.random(size)
    weights = (weights + generator.choice([-1, 0, 1]) * weights[::-1]) / (2 * weights.sum())
    options = {"weights": weights, "origin": _origins(generator, [size])[0]}
    options |= {"axis": int(generator.integers(-data.ndim, data.ndim)), **_boundary(generator)}
    name = generator.choice(["correlate1d", "convolve1d"])
    return name, options | _ours(generator, "weights") | _rounding(data, 1)


def gaussian(generator, data, longest):
    options = {
        "sigma": generator.uniform(0.6, max(longest / 8, 1), data.ndim).tolist(),
        "order": generator.choice([0, 0, 0, 1, 2], data.ndim).tolist(),
        "mode": generator.choice(MODES, data.ndim).tolist(),
        "cval": 1.5,
    }
    return "gaussian_filter", options | _rounding(data, 4)


def derivative(generator, data, longest):
    name = generator.choice(["sobel", "prewitt", "laplace"])
    return name, _boundary(generator) | _rounding(data, 4**data.ndim)


def box(generator, data, longest):
    window = generator.integers(1, longest + 1, data.ndim).tolist()
    options = {"size": window, "origin": _origins(generator, window), **_boundary(generator)}
    if data.dtype.kind == "c" or generator.random() < 0.5:
        # SciPy's running sum gathers errors along a line.
        return "uniform_filter", options | {"atol": 8 if data.dtype.char in "fF" else 200}
    return generator.choice(["minimum_filter", "maximum_filter"]), options


def correlation(generator, data, longest):
    window = _window(generator, data, longest)
    weights = generator.random(window) * _footprint(generator, window)
    options = {"weights": weights / weights.sum(), "origin": _origins(generator, window)}
    options |= _boundary(generator) | _ours(generator, "weights")
    return generator.choice(["correlate", "convolve"]), options | {"atol": 16}


def grey(generator, data, longest):
    window = _window(generator, data, longest)
    options = {"footprint": _footprint(generator, window), "origin": _origins(generator, window)}
    if generator.random() < 0.5:
        options["structure"] = generator.integers(0, 12, window) / 2
    options |= _boundary(generator) | _ours(generator, "footprint", "structure")
    return generator.choice(["grey_erosion", "grey_dilation"]), options


def rank(generator, data, longest):
    window = _window(generator, data, longest)
    # SciPy ignores the holes in a vector's footprint.
    is_full = data.ndim == 1 or generator.random() < 0.5
    footprint = np.ones(window, bool) if is_full else _footprint(generator, window)
    options = {"footprint": footprint, "origin": _origins(generator, window)}
    count = int(footprint.sum())
    return "rank_filter", options | _boundary(generator) | {
        "rank": generator.integers(-count, count)
    }


def binary(generator, data, longest):
    window = _window(generator, data, longest)
    structure, origins = _footprint(generator, window), _origins(generator, window)
    iterations = int(generator.integers(0, 4))
    if not iterations:
        structure[tuple(size // 2 + at for size, at in zip(window, origins, strict=True))] = True
    options = {"structure": structure, "origin": origins, "iterations": iterations}
    options |= {"border_value": int(generator.integers(2)), "brute_force": True}
    if generator.random() < 0.5:
        options["mask"] = generator.random(data.shape) < 0.7
    name = generator.choice(["erosion", "dilation", "opening", "closing"])
    return f"binary_{name}", options | _ours(generator, "structure")


def run(family, shape, dtype, longest, seeds):
    for seed in seeds:
        generator = np.random.default_rng(seed)
        data = image(generator, shape, dtype)
        name, options = family(generator, data, longest)
        try:
            compare(name, data, **options)
        except AssertionError as error:
            error.add_note(f"{name} of {dtype} {shape}, seed {seed}: {options}")
            raise
