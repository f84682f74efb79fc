"""The arithmetic of shaders/float64/, bit for bit, and the pass that puts it in kernels."""

import itertools
import math
from fractions import Fraction

import numpy as np
import pytest

import grilly
import grilly.array as xp
from grilly import _native
from grilly._compiler import compiler, shader, sources
from grilly._compiler.emulation import with_emulation
from spirv_support import assert_valid, demands_of, find_validator, instructions
from support import check, device_without_float64, sample

_FLOAT64, _LOOP_MERGE, _UNROLL, _DONT_UNROLL = 10, 246, 1, 2  # SPIR-V's numbers
_MAX, _TINY, _EPS = np.finfo(float).max, np.finfo(float).tiny, np.finfo(float).eps
_MAGNITUDES = [0, 5e-324, 1.5e-323, _TINY - 5e-324, _TINY, 2**-537, _EPS / 2, 0.5 - _EPS / 4, 0.5]
_MAGNITUDES += [1 - _EPS / 2, 1, 1 + _EPS, 1.5, 2.5, 2**52 - 0.5, 2**52 + 1, 2**512, 2.0**970]
_MAGNITUDES += [_MAX / 2, _MAX, np.inf, np.nan]
EDGES = np.array([*_MAGNITUDES, *np.negative(_MAGNITUDES)], float)


@pytest.fixture(scope="module", autouse=True)
def checked_modules():
    """Every kernel of this file must ask for no float64, and pass spirv-val if there is one."""

    def compile_checked(device, name, source, constants, workgroup_size):
        spirv = compiler.compile_spirv(device, name, source)
        assert _FLOAT64 not in demands_of(spirv, constants).capabilities
        if find_validator():
            assert_valid(spirv)
        return compiler.compile_pipeline(device, name, source, constants, workgroup_size)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(shader, "compile_pipeline", compile_checked)
        yield


def emulated(expressions, a, b, c, preparation="", helpers=""):
    """Each expression's values. `n` is the bits of `a`, and `f` is a float made of those of `b`."""
    stores = [
        f"store(results, at + {row} * size(x), double({expression}));"
        for row, expression in enumerate(expressions)
    ]
    kernel = grilly.kernel(f"""
        parameters {{
            Input<float64> x; Input<float64> y; Input<float64> z; Output<float64> results;
            double third;
        }};
        {helpers}
        void main() {{
            Index at = min(invocation_index(), size(x) - 1);
            double a = load(x, at), b = load(y, at), c = load(z, at);
            int64_t n = doubleBitsToInt64(a);
            float f = uintBitsToFloat(unpackDouble2x32(b).y);
            {preparation}
            {" ".join(stores)}
        }}
    """)
    device = device_without_float64()
    results = xp.empty((len(expressions), a.size), xp.float64, device=device)
    kernel(*(xp.asarray(it, device=device) for it in (a, b, c)), results, 1 / 3, invocations=a.size)
    return dict(zip(expressions, xp.asnumpy(results), strict=True))


def hard_operands(count, seed=0):
    """Triples that tie, cancel, underflow and overflow, besides all those of the edge cases."""
    rng = np.random.default_rng(seed)

    def scaled(exponents):
        # Runs of equal bits make ties, and carries that go far.
        ends = np.uint64(1) << rng.integers(0, 53, (2, count), dtype="u8")
        noise = rng.integers(0, 2**52, count, dtype="u8")
        kinds = [noise, noise & -ends[0], ends[0] - ends[1], ends[0] | ends[1]]
        fractions = np.choose(rng.integers(0, 4, count), kinds) & np.uint64(2**52 - 1)
        return np.ldexp((1 + fractions * _EPS) * rng.choice([-1, 1], count), exponents)

    def near(values):
        return (values.view("i8") + rng.integers(-2, 3, count)).view(float)

    def between(low, high):
        return rng.integers(low, high, count)

    anywhere, half, usual = between(-1080, 1024), between(-560, 530), between(-3, 66)
    ends = rng.choice([-1075, -1050, -1022, -149, -126, 127, 1023], count) + between(-3, 2)
    x, y, short = scaled(half), scaled(half + between(-3, 4)), np.trunc(scaled(between(20, 27)))
    families = [
        rng.integers(0, 2**64, (3, count), dtype="u8").view(float),
        [scaled(anywhere + between(-57, 57)) for _ in range(3)],
        [scaled(usual), scaled(usual + between(-2, 3)), scaled(2 * usual + between(-110, 110))],
        [scaled(ends), scaled(ends - between(0, 55)), scaled(ends)],
        [x, scaled(ends - half), scaled(ends)],
        [x, scaled(half - ends), np.zeros(count)],
        [x, near(-x), near(x * x)],
        [x, y, near(-x * y)],
        [near(x * y), y, x],
        [near(short * short), short, x],
        # Roots that lie as near to a tie as they can.
        [near(x * np.nextafter(x, np.inf)), x, y],
        np.array(list(itertools.product(EDGES, repeat=3))).T,
    ]
    return np.concatenate(families, axis=1)


def exact_fma(a, b, c):
    if not (math.isfinite(a) and math.isfinite(b)) or a == 0 or b == 0:
        return a * b + c
    if not math.isfinite(c):
        return c
    exact = Fraction(a) * Fraction(b) + Fraction(c)
    try:
        return float(exact)
    except OverflowError:
        return math.inf if exact > 0 else -math.inf


def high_word(x):
    return (x.view("u8") >> 32).astype("u4")


def inside(x, low, high):
    return np.where((low < x) & (x < high), x, 0)


# The reference gets a, b, c, n and f.
OPERATIONS = {
    "a + b": lambda a, b, *_: a + b,
    "a - b": lambda a, b, *_: a - b,
    "a * b": lambda a, b, *_: a * b,
    "a / b": lambda a, b, *_: a / b,
    "sqrt(a)": lambda a, *_: np.sqrt(a),
    "fma(a, b, c)": lambda *it: np.array(list(map(exact_fma, *(x.tolist() for x in it[:3])))),
    "a * p.third + 0.1lf": lambda a, *_: a * (1 / 3) + 0.1,
    "-a": lambda a, *_: -a,
    "abs(a)": lambda a, *_: abs(a),
    "a < b": lambda a, b, *_: a < b,
    "a <= b": lambda a, b, *_: a <= b,
    "a > b": lambda a, b, *_: a > b,
    "a >= b": lambda a, b, *_: a >= b,
    "a == b": lambda a, b, *_: a == b,
    "a != b": lambda a, b, *_: a != b,
    "bool(a)": lambda a, *_: a != 0,
    "isnan(a)": lambda a, *_: np.isnan(a),
    "isinf(a)": lambda a, *_: np.isinf(a),
    "min(a, b)": lambda a, b, *_: np.where((b < a) | np.isnan(a), b, a),
    "max(a, b)": lambda a, b, *_: np.where((a < b) | np.isnan(a), b, a),
    "trunc(a)": lambda a, *_: np.trunc(a),
    "floor(a)": lambda a, *_: np.floor(a),
    "ceil(a)": lambda a, *_: np.ceil(a),
    "roundEven(a)": lambda a, *_: np.rint(a),
    "fraction": lambda a, *_: np.modf(a)[0],
    "whole": lambda a, *_: np.modf(a)[1],
    "significand": lambda a, *_: np.frexp(a)[0],
    "exponent": lambda a, *_: np.frexp(a)[1],
    "ldexp(b, int(n >> 51))": lambda a, b, c, n, f: np.ldexp(b, (n >> 51).astype("i4")),
    "f": lambda a, b, c, n, f: f,
    "floatBitsToUint(float(a)) * uint(a == a)": lambda a, *_: a.astype("f4").view("u4") * (a == a),
    "isnan(float(a))": lambda a, *_: np.isnan(a),
    "n >> (n & 63)": lambda a, b, c, n, f: n >> (n & 63),
    "uint64_t(n)": lambda a, b, c, n, f: n.view("u8"),
    "int(n >> 32)": lambda a, b, c, n, f: n >> 32,
    "uint(n)": lambda a, b, c, n, f: n.astype("u4"),
    "abs(a) < 2e9 ? int(a) : 0": lambda a, *_: inside(a, -2e9, 2e9).astype("i4"),
    "abs(a) < 4e9 ? uint(abs(a)) : 0u": lambda a, *_: inside(abs(a), 0, 4e9).astype("u4"),
    "abs(a) < 9e18lf ? int64_t(a) : 0l": lambda a, *_: inside(a, -9e18, 9e18).astype("i8"),
    "abs(a) < 1e19lf ? uint64_t(abs(a)) : 0ul": lambda a, *_: inside(abs(a), 0, 1e19).astype("u8"),
}


@pytest.fixture(scope="module")
def computed(request):
    with np.errstate(all="ignore"):
        a, b, c = hard_operands(400_000 if request.config.getoption("--full-size") else 4000)
    preparation = """
        int exponent;
        double whole, fraction = modf(a, whole), significand = frexp(a, exponent);
    """
    operands = a, b, c, a.view("i8"), high_word(b).view("f4")
    return operands, emulated(list(OPERATIONS), a, b, c, preparation)


@pytest.mark.parametrize("expression", OPERATIONS)
def test_operation_is_numpys_to_the_bit(computed, expression):
    operands, results = computed
    with np.errstate(all="ignore"):
        expected, found = OPERATIONS[expression](*operands).astype(float), results[expression]
    wrong = (found.view("u8") != expected.view("u8")) & ~(np.isnan(found) & np.isnan(expected))
    shown = [
        [x[at].hex() for x in (*operands[:3], found, expected)] for at in wrong.nonzero()[0][:3]
    ]
    assert not wrong.any(), f"{wrong.sum()} wrong, such as (a, b, c, found, expected) {shown}"


def assert_formulas_hold(formulas, operands, **options):
    for expression, found in emulated(list(formulas), *operands, **options).items():
        expected = formulas[expression]
        np.testing.assert_allclose(found, expected, rtol=1e-12, atol=1e-13, err_msg=expression)


def test_vectors_and_the_functions_that_are_formulas():
    a, b, c = operands = np.random.default_rng(0).uniform(-1, 1, (3, 99))
    smooth, cosine = np.clip((a + 0.5) / 1, 0, 1), a * b + b * c
    square = 1 - 4 * (1 - cosine**2)
    formulas = {
        "(dvec4(a, b, c, 1) * c - dvec4(b)).z": c * c - b,
        "dvec2(ivec2(dvec2(a, b) * 9.0)).y": np.trunc(9 * b),
        "any(lessThan(dvec2(a, b), dvec2(c)))": (a < c) | (b < c),
        "dvec2(a, b) == dvec2(a, max(b, c))": b >= c,
        "clamp(dvec2(a, b), -0.5lf, 0.25lf).y": np.clip(b, -0.5, 0.25),
        "sign(a) + step(b, c)": np.sign(a) + (c >= b),
        "fract(a) + mod(b, c)": a % 1 + b % c,
        "mix(a, b, c)": a * (1 - c) + b * c,
        "smoothstep(-0.5lf, 0.5lf, a)": smooth * smooth * (3 - 2 * smooth),
        "inversesqrt(abs(a))": abs(a) ** -0.5,
        "cross(dvec3(a, b, c), dvec3(1, 2, 4)).x": 4 * b - 2 * c,
        "distance(dvec2(a, b), dvec2(c))": np.hypot(a - c, b - c),
        "normalize(dvec2(a, b)).y": b / np.hypot(a, b),
        "faceforward(a, b, c)": np.where(b * c < 0, a, -a),
        "reflect(dvec2(a, b), dvec2(b, c)).x": a - 2 * cosine * b,
        "refract(dvec2(a, b), dvec2(b, c), 2.0lf).x": np.where(
            square < 0, 0, 2 * a - (2 * cosine + abs(square) ** 0.5) * b
        ),
        "TABLE[int(at) % 3] + HALF": np.array([0.1, 0.2, 0.3])[np.arange(99) % 3] + 0.5,
        "pairs[0].value": np.full(99, a[0]),
    }
    helpers = """
        const double TABLE[3] = double[](0.1lf, 0.2lf, 0.3lf);
        layout(constant_id = 7) const double HALF = 0.5lf;
        struct Pair { int key; double value; };
        shared Pair pairs[WORKGROUP_SIZE];
    """
    preparation = "pairs[gl_LocalInvocationID.x] = Pair(1, a); barrier();"
    assert_formulas_hold(formulas, operands, preparation=preparation, helpers=helpers)


def test_matrices():
    a, b, c = operands = np.random.default_rng(0).uniform(-1, 1, (3, 9))
    one = np.ones(9)
    # As in GLSL, the first index is the column.
    m = np.array([[a + 4, b, c], [one, b + 4, a], [c, -one, 4 * one]]).transpose(2, 0, 1)
    formulas = {
        "(m * dvec3(1, 2, 4)).y": m[:, :, 1] @ [1, 2, 4],
        "(dvec2(b, c) * dmat3x2(m)).z": b * c - c,
        "(dmat2(m) * dmat2(1, 2, 4, 8))[1][0]": 4 * m[:, 0, 0] + 8,
        "(dmat2(m) * c - dmat2(b))[1][1]": (b + 4) * c - b,
        "outerProduct(dvec2(a, b), dvec2(c, 1))[0][1]": b * c,
        "determinant(dmat4(m))": np.linalg.det(m),
        "inverse(dmat2(m))[0][1]": np.linalg.inv(m[:, :2, :2])[:, 0, 1],
    }
    preparation = "dmat3 m = dmat3(a + 4, b, c, 1, b + 4, a, c, -1, 4);"
    assert_formulas_hold(formulas, operands, preparation=preparation)


def test_subgroup_operations():
    if not device_without_float64().capabilities["subgroups"]:
        pytest.skip("the device has no subgroup operations")
    # Small whole numbers, so that the same operation on integers is the reference.
    a = np.random.default_rng(0).integers(-9, 9, 128).astype(float)
    calls = ["Add(@)", "InclusiveAdd(@)", "ExclusiveAdd(@)", "Min(@)", "InclusiveMax(@)"]
    calls += ["Mul(sign(@ + 99) * (@ < 0 ? -1 : 1))", "BroadcastFirst(@)", "Broadcast(@, 1)"]
    calls += ["ShuffleXor(@, 1)", "Shuffle(@, gl_SubgroupInvocationID & 2)"]
    calls += ["BroadcastFirst(subgroupShuffleDown(@, 1))", "Broadcast(subgroupShuffleUp(@, 2), 3)"]
    pairs = [[f"subgroup{call}".replace("@", it) for it in ("a", "int(a)")] for call in calls]
    # With some invocations inactive.
    pairs.append([f"a > 0 ? subgroupInclusiveAdd({it}) : 0" for it in ("a", "int(a)")])
    results = emulated([*itertools.chain(*pairs)], a, a, a)
    assert not np.array_equal(results["subgroupAdd(a)"], a)
    for ours, reference in pairs:
        np.testing.assert_array_equal(results[ours], results[reference], ours)


@pytest.mark.parametrize(
    ("helpers", "expression", "message"),
    [
        (
            "layout(buffer_reference) buffer M { dmat2 m; };",
            "M(uint64_t(n)).m[0][0]",
            "matrix",
        ),
        ("layout(constant_id = 7) const float K = 1.0;", "double(K)", "specialization constant"),
    ],
)
def test_what_cannot_be_emulated_is_refused(helpers, expression, message):
    with pytest.raises(SyntaxError, match=f"no float64, and .*{message}.* is not emulated"):
        emulated([expression], *np.zeros((3, 1)), helpers=helpers)


def test_an_operation_without_a_routine_is_refused():
    source = """#version 460
        #extension GL_EXT_shader_atomic_float : require
        shared double total;
        void main() { atomicAdd(total, 1.0lf); }
    """
    with pytest.raises(RuntimeError, match="opcode 6035 is not emulated"):
        compiler.compile_spirv(device_without_float64(), "atomic", source)


def test_a_kernel_without_doubles_is_left_as_it_is():
    source, device = (
        "#version 460\nshared float x;\nvoid main() { x *= x; }",
        device_without_float64(),
    )
    plain = _native.compile_glsl("plain", source, compiler.float_controls(device))
    assert compiler.compile_spirv(device, "plain", source) == plain


def test_a_polynomial_becomes_a_loop_on_as_many_lines():
    text = sources.read("math/exp.glsl")
    rolled = with_emulation(text).partition("\n#pragma float64_routines")[0]
    assert rolled.count("[[dont_unroll]]") == text.count("[[dont_unroll]]") + 1
    assert rolled.count("\n") == text.count("\n")


@pytest.mark.parametrize(("turns", "control"), [(4, _UNROLL), (64, _DONT_UNROLL)])
def test_only_a_short_loop_is_unrolled(turns, control):
    source = f"""#version 460
        #extension GL_EXT_control_flow_attributes : require
        shared double x;
        void main() {{ [[unroll]] for (int at = 0; at < {turns}; ++at) x += x; }}
    """
    found = instructions(compiler.compile_spirv(device_without_float64(), "loop", source))
    assert [operands[2] for opcode, operands in found if opcode == _LOOP_MERGE] == [control]


def symmetric(xp, x):
    return x[:9, :9] + x[:9, :9].T + 9 * xp.eye(9)


# These get a matrix of 70 by 70, and must not leave the device.
FAMILIES = {
    "defaults": lambda xp, x: xp.arange(9) / 3 * 0.1 + xp.sqrt(xp.ones(9) * 2),
    "math": lambda xp, x: xp.exp(x) + xp.floor(x) % 3,
    "complex": lambda xp, x: abs((x + 1j) * (0.1 + 0.3j)),
    "casts": lambda xp, x: x.astype("float32").astype("float64") + (x * 99).astype("int16"),
    "reduce": lambda xp, x: (x.sum(), x.argmax(0)),
    "scan": lambda xp, x: xp.cumsum(x, 1),
    "sort": lambda xp, x: xp.sort(x),
    "tally": lambda xp, x: xp.bincount(xp.arange(x.size) % 7, x.ravel()),
    "correlate": lambda xp, x: xp.convolve(x.ravel(), x[0]),
    "matmul": lambda xp, x: x @ x,
    "fft": lambda xp, x: xp.fft.fft(x[:, :8]),
    "solve": lambda xp, x: xp.linalg.solve(symmetric(xp, x), x[:9, 0]),
    "eigh": lambda xp, x: xp.linalg.eigvalsh(symmetric(xp, x)),
    "random": lambda xp, x: xp.random.default_rng(0).standard_normal(999),
}


@pytest.mark.parametrize("family", FAMILIES)
def test_a_kernel_of_each_family(fused, family):
    grilly.set_default_device(device_without_float64())
    check(FAMILIES[family], sample((70, 70), "float64"), rtol=1e-13, atol=1e-13)
