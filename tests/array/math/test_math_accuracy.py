"""The math library's errors over each function's whole range, and the tool that measures them."""

import math
import os
import re
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

from conformance import accuracy
from conformance.accuracy_reference import bound_in_ulp, worst_error
from conformance.accuracy_samples import operands, real_samples, subnormal_operands
from grilly import _native
from grilly._compiler import sources
from support import COMPLEX, FLOATS, check, run_python

pytestmark = pytest.mark.usefixtures("fused")

ROOT = Path(__file__).parents[3]


def assert_accurate(name, *values, measured=60, flushing=True):
    worst = worst_error(name, values, accuracy.evaluate(name, values), measured, flushing=flushing)
    assert worst.ulp <= bound_in_ulp(name, values[0].dtype), f"{name}: {worst}"


def assert_as_numpy(name, *values):
    check(lambda xp, *arrays: getattr(xp, name)(*arrays), *values)


def any_finite(dtype, seed):
    """Numbers with random bits, and as many again near the subnormals."""
    size = np.dtype(dtype).itemsize
    bits = np.frombuffer(np.random.default_rng(seed).bytes(20_000 * size), f"i{size}")
    sign, magnitude = bits & np.iinfo(bits.dtype).min, bits & np.iinfo(bits.dtype).max
    tiny = sign | magnitude >> (np.finfo(dtype).nexp - 2 + bits % 16)
    values = np.random.default_rng(seed).permutation(np.concatenate([bits, tiny])).view(dtype)
    return np.where(np.isfinite(values), values, 1)


def nearly_tied_quotients(dtype):
    """Integers a and b whose quotient is as near to a rounding boundary as any can be."""
    bits = np.finfo(dtype).nmant + 1
    offsets = 2 ** np.random.default_rng(0).uniform(0, bits - 1, 3000)
    divisors = [(2**bits - int(offset)) | 1 for offset in offsets]
    # Each solves a * 2**shift = odd * b + residue.
    pairs = [
        (residue * pow(2, -shift, b) % b, b)
        for b in divisors
        for shift in (bits, bits + 1)
        for residue in (1, -1)
    ]
    return tuple(np.array(column, dtype) for column in zip(*pairs, strict=True))


@pytest.mark.parametrize(("name", "dtype"), list(accuracy.cases()))
def test_error_is_within_the_bound_over_the_whole_range(name, dtype):
    assert_accurate(name, *operands(name, np.dtype(dtype), 20_000))


def test_a_driver_that_follows_ieee_is_left_to_divide_doubles():
    run_python(
        """
        from grilly._compiler import arithmetic, compiler, shader

        def compile_checked(device, name, source, *rest, compile=shader.compile_pipeline):
            assert b"divide_through_bits" not in compiler.compile_spirv(device, name, source)
            return compile(device, name, source, *rest)

        arithmetic.follows_ieee = lambda device: True
        shader.compile_pipeline = compile_checked
        a, b = np.random.default_rng(0).normal(size=(2, 20_000))
        result = xp.asarray(a) / xp.asarray(b) + xp.reciprocal(xp.asarray(b))
        np.testing.assert_array_equal(xp.asnumpy(result), a / b + 1 / b)
        assert grilly.stats()["pipelines"] > 0
        """
    )


def test_error_is_within_the_bound_without_a_fused_fma():
    # A new process, since this one's kernels are already built for the device's own fma.
    run_python(
        """
        from grilly._compiler import arithmetic
        import test_math_accuracy as tests

        assert arithmetic.fuses_fma
        arithmetic.follows_ieee = lambda device: False
        arithmetic.fuses_fma = lambda device, dtype, shader: False
        names = ["divide", "sqrt", "remainder", "exp", "log", "pow", "sin", "tanh", "atan2"]
        for dtype in map(np.dtype, tests.FLOATS):
            for name in names:
                tests.assert_accurate(name, *tests.operands(name, dtype, 20_000))
            tests.test_division_rounds_near_ties_correctly(dtype)
            tests.test_exact_functions_equal_numpy_for_any_finite_operands("divide", dtype)
        for name in ["divide", "acos"]:
            tests.assert_accurate(name, *tests.operands(name, np.dtype("complex64"), 20_000))
        """,
        PYTHONPATH=os.pathsep.join([str(ROOT), str(ROOT / "tests"), str(Path(__file__).parent)]),
    )


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize(
    "name",
    [
        *("divide", "reciprocal", "sqrt", "remainder", "floor_divide", "nextafter"),
        *("ceil", "floor", "round", "trunc"),
    ],
)
def test_exact_functions_equal_numpy_for_any_finite_operands(name, dtype):
    count = 2 if name in ("divide", "remainder", "floor_divide", "nextafter") else 1
    ordinary = [real_samples(np.dtype(dtype), 40_000, seed) for seed in range(count)]
    extreme = [any_finite(dtype, seed) for seed in range(count)]
    assert_as_numpy(name, *map(np.concatenate, zip(ordinary, extreme, strict=True)))


@pytest.mark.parametrize("dtype", FLOATS)
def test_division_rounds_near_ties_correctly(dtype):
    assert_as_numpy("divide", *nearly_tied_quotients(dtype))


@pytest.mark.parametrize("dtype", FLOATS)
def test_square_root_rounds_near_ties_correctly(dtype):
    steps = np.arange(1, 4001, dtype=dtype) * np.finfo(dtype).eps
    roots = np.linspace(1, 2, 4000, dtype=dtype)
    assert_as_numpy("sqrt", np.hstack([1 + steps, 4 - 2 * steps, roots * np.nextafter(roots, 3)]))


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("name", ["ceil", "floor", "round", "trunc"])
def test_halves_round_correctly_at_every_magnitude(name, dtype):
    powers = 2.0 ** np.arange(-2, np.finfo(dtype).nmant + 2)
    halves = (powers[:, None] + [-1.5, -0.5, 0, 0.5, 1.5]).astype(dtype).ravel()
    beside = np.hstack([halves, np.nextafter(halves, 0), np.nextafter(halves, np.inf)])
    assert_as_numpy(name, np.hstack([beside, -beside]))


@pytest.mark.parametrize("name", ["sin", "cos", "tan"])
@pytest.mark.parametrize(
    ("dtype", "nearest_to_a_multiple"),
    [("float32", 16367173 * 2.0**72), ("float64", 6381956970095103 * 2.0**797)],
)
def test_angles_are_reduced_exactly_at_every_exponent(name, dtype, nearest_to_a_multiple):
    scaled = np.ldexp(np.pi / 2, np.arange(-2, np.finfo(dtype).maxexp))
    x = np.hstack([nearest_to_a_multiple, 1e22, scaled]).astype(dtype)
    assert_accurate(name, x, measured=2 * x.size)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("name", ["log", "log2", "log10"])
def test_logarithms_see_subnormals(name, dtype):
    assert_accurate(name, *subnormal_operands(name, np.dtype(dtype), 100), flushing=False)


@pytest.mark.parametrize("dtype", FLOATS)
def test_representable_powers_are_exact(dtype):
    limit = 2 ** (np.finfo(dtype).nmant + 1)
    cases = [(b, e, b**e) for b in range(-300, 300) for e in range(54) if abs(b**e) < limit]
    cases += [(2, e, 2.0**e) for e in range(-126, 128)]
    cases += [(b * b, 0.5, b) for b in range(4000)]
    base, exponent, power = (np.array(column, dtype) for column in zip(*cases, strict=True))
    np.testing.assert_array_equal(accuracy.evaluate("pow", (base, exponent)), power)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize(("name", "base", "count"), [("log2", 2, 128), ("log10", 10, 11)])
def test_logarithms_of_powers_of_the_base_are_exact(name, base, count, dtype):
    powers = np.array([float(base**exponent) for exponent in range(count)], dtype)
    np.testing.assert_array_equal(accuracy.evaluate(name, (powers,)), np.arange(count))


@pytest.mark.parametrize("dtype", COMPLEX)
def test_representable_complex_results_are_exact(dtype):
    def evaluate(name, *values):
        return accuracy.evaluate(name, tuple(np.array(value, dtype) for value in values)).tolist()

    assert evaluate("divide", [6 + 3j, -5 + 10j], [3, 1 + 2j]) == [2 + 1j, 3 + 4j]
    assert evaluate("sqrt", [-4, -7 + 24j]) == [2j, 3 + 4j]
    assert evaluate("pow", [1j, -2, 1 + 1j, -4], [2, 3, 4, 0.5]) == [-1, -8, -4, 2j]
    assert evaluate("abs", [3 + 4j, -5 - 12j]) == [5, 13]


def needs_float64(path, statements):
    """Whether a shader that includes this file and runs these statements declares Float64."""
    source = f"""#version 460
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
#extension GL_GOOGLE_cpp_style_line_directive : require
#define HAS_FLOAT64 1
#define HAS_FUSED_FMA32 1
#define HAS_FUSED_FMA64 0
#define HAS_IEEE_FLOAT64 0
#define HAS_PRESERVES_SUBNORMALS32 0
#define HAS_PRESERVES_SUBNORMALS64 1
{sources.expand(sources.read(path), path, set())}
shared float sink;
void main() {{ {" ".join(statements)} }}
"""
    declaration = np.array([2 << 16 | 17, 10], "uint32")  # OpCapability Float64
    return declaration.tobytes() in _native.compile_glsl("test", source, [])


def test_only_the_double_overloads_need_float64():
    # Such a kernel would only be slow, so this reads SPIR-V.
    for file in sorted((ROOT / "shaders" / "math").glob("*.glsl")):
        calls = []
        for name, parameters in re.findall(r"^\w+ (math_\w+)\((.*?)\)", file.read_text(), re.M):
            parameters = parameters.replace("Real", "float").replace("Pair", "vec2")
            values = [f"{parameter.split()[0]}(sink)" for parameter in parameters.split(",")]
            calls.append(f"sink += float({name}({', '.join(values)}));")
        single = [call for call in calls if not re.search("double|dvec2", call)]
        assert not needs_float64(f"math/{file.name}", single), file.name
    assert needs_float64("math/exp.glsl", ["sink = float(math_exp(double(sink)));"])


@pytest.mark.parametrize("dtype", FLOATS)
def test_the_measure_finds_one_wrong_result_among_many(dtype):
    x = np.linspace(1, 2, 5000, dtype=dtype)
    results = 1 / x
    assert 0.49 < worst_error("reciprocal", (x,), results, 20).ulp <= 0.5
    results[4321] += 7 * np.spacing(results[4321])
    error = abs(Fraction(float(results[4321])) - 1 / Fraction(float(x[4321])))
    worst = worst_error("reciprocal", (x,), results, 20)
    assert worst.operands == repr(float(x[4321]))
    assert worst.ulp == pytest.approx(float(error) / float(np.spacing(results[4321])))
    results[17] = np.nan
    assert worst_error("reciprocal", (x,), results, 20).ulp == math.inf


def test_errors_past_the_bound_are_reported():
    entries = {"exp": {"ulp": 3.9, "operands": "1.0"}, "sqrt": {"ulp": 0.6, "operands": "2.0"}}
    report = {"errors": {"float32": entries}}
    assert accuracy.violations(report) == ["sqrt float32: 0.6 ulp at 2.0"]


def test_the_document_shows_the_stored_results():
    document, reports = accuracy.DOCUMENT.read_text("utf-8"), accuracy.stored_reports()
    assert accuracy.render(document, reports) == document
    assert [accuracy.violations(report) for report in reports] == [[]] * len(reports)
    another = reports[0] | {"device": "another device"}
    assert accuracy.render(document, [*reports, another]).count(" | another device |\n") == 3
