"""NumPy's ways from bits to samples that have a shader; see shaders/random/attempt.glsl."""

import math
from typing import Any, NamedTuple

import numpy as np

from grilly._ops.random.seeded import ziggurat
from grilly._runtime import _dtypes
from grilly._runtime._device import Device
from grilly._runtime._dtypes import DType


class Method(NamedTuple):
    path: str
    dtype: DType
    unit_bits: int
    choices: dict[str, Any]
    mean_units: float | None = None  # for an accepted attempt, if any is rejected
    longest: int = 1  # the units of an attempt
    samples: int = 1  # of an accepted attempt
    arguments: tuple[tuple[str, Any], ...] = ()


def _inversion(formula: str, dtype: DType, skips_zero: bool = False) -> Method:
    mean_units = 1.0 if skips_zero else None
    choices = {"FORMULA": formula}
    return Method("random/inversion.comp", dtype, 8 * dtype.itemsize, choices, mean_units)


def uniform(dtype: DType) -> Method:
    return _inversion("u", dtype)


def inverted_exponential(dtype: DType) -> Method:
    return _inversion("-nearest_log(1.0lf - double(u))", dtype)


# Where float32 is the default dtype: the float64 uniforms, rounded, and still below one.
ROUNDED_UNIFORM = _inversion("min(u, 0.99999994)", _dtypes.float32)._replace(unit_bits=64)
INVERTED = {
    name: _inversion(formula, _dtypes.float64, skips_zero=True)
    for name, formula in {
        "gumbel": "-nearest_log(-nearest_log(1.0 - u))",
        "laplace": "(u < 0.5 ? 1.0 : -1.0) * nearest_log(u < 0.5 ? u + u : 2.0 - u - u)",
        "logistic": "nearest_log(math_divide(u, 1.0 - u))",
    }.items()
}
POLAR = Method("random/polar.comp", _dtypes.float64, 128, {}, 4 / math.pi, samples=2)


def layered(is_normal: bool, dtype: DType, device: Device) -> Method:
    """The ziggurat."""
    return Method(
        "random/ziggurat.comp",
        dtype,
        8 * dtype.itemsize,
        {
            "NORMAL": int(is_normal),
            "EDGE": f"{ziggurat.EDGES[is_normal]!r}lf",
            "LIMIT_MARGIN": ziggurat.LIMIT_MARGIN,
        },
        mean_units=1.023 if is_normal else 1.035,
        # A normal's tail takes two units for each try, and NumPy gets the rest after fifteen.
        longest=31 if is_normal else 2,
        arguments=(("table", ziggurat.table_on(device, is_normal, dtype)),),
    )


def integers(lowest: int, span: int, dtype: DType, is_masked: bool) -> Method:
    """From `lowest` to `lowest + span` inclusive, for a positive span."""
    unit_bits = 1 if dtype.kind == "b" else min(8 * dtype.itemsize, 32 if span < 2**32 else 64)
    if is_masked := is_masked or span == 2**unit_bits - 1:
        bound = 2 ** span.bit_length() - 1
        mean_units = None if bound == span else (bound + 1) / (span + 1)
    else:
        bound = 2**unit_bits % (span + 1)
        mean_units = 2**unit_bits / (2**unit_bits - bound) if bound else None
    return Method(
        "random/integers.comp",
        np.dtype(f"u{dtype.itemsize}"),
        unit_bits,
        {"MASKED": int(is_masked)},
        mean_units,
        arguments=(("lowest", lowest % 2**64), ("span", span), ("bound", bound)),
    )
