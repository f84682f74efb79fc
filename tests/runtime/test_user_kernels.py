"""`grilly.kernel`: elementwise GLSL that fuses, whole shaders, and their errors."""

import gc
import inspect
import linecache
import re
from pathlib import Path

import numpy as np
import pytest

import grilly
import grilly.array as xp
from support import assert_same, counting, on_device, running_in, sample

SCALE = """
    parameters { Input<T> x; Output<T> result; T factor; int shift; };
    void main() {
        Index at = invocation_index();
        if (at < size(x)) store(result, at + p.shift, load(x, at) * p.factor);
    }
"""


def line_at(error):
    assert error.filename == __file__
    return linecache.getline(__file__, error.lineno)


def test_the_examples_in_the_docs_run(relaxed):
    page = (Path(__file__).parents[2] / "docs" / "user-kernels.md").read_text()
    examples = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    assert len(examples) == 6
    names = {}
    exec("\n".join(examples), names)
    expected = 2 * np.exp(-((np.linspace(-3, 3, 1001) - 0.5) ** 2) / 2).sum()
    assert float(names["total"]) == pytest.approx(expected, 1e-5)


def test_operands_broadcast_and_promote(mode):
    fma = grilly.kernel("a * b + c", "a, b, c", numpy=lambda a, b, c: a * b + c)
    a, b = sample((3, 1), "int8"), sample(5)
    assert_same(fma(xp.asarray(a), c=2, b=b), a * b + 2)
    assert_same(fma(xp.asarray(a), 3, 1), a * 3 + 1)
    assert_same(fma(2, 3, 0.1), np.float64(6.1))
    assert_same(fma(xp.ones(0), 3, 1), np.ones(0))
    assert list(inspect.signature(fma).parameters) == ["a", "b", "c"]


def test_seven_operands_with_stated_dtypes(fused):
    pick = grilly.kernel(
        "if (flag) { return a + b + c > d; } return (n & mask) != 0u;",
        "bool flag, a, b, c, d, uint8 n, uint8 mask",
        dtype=bool,
    )
    flag, x, n = sample(99, "bool"), sample(99), sample(99, "uint8")
    actual = pick(*map(xp.asarray, (flag, x, x, x)), 0.5, xp.asarray(n), 4)
    assert_same(actual, np.where(flag, x + x + x > 0.5, n & 4 != 0))
    with pytest.raises(TypeError, match="n is declared uint8, but got float64"):
        pick(True, 1, 2, 3, 4, 0.5, 1)


def test_literals_and_the_math_library_have_full_precision(fused):
    scaled = grilly.kernel("math_exp(x * T(0.1lf))", "x", floating=True)
    assert_same(scaled(xp.arange(50)), np.exp(np.arange(50) * 0.1), ulps=2)


def test_kernels_with_the_same_names_fuse_into_one_launch(fused):
    def make(step):
        helpers = f"""
            #define STEP {step}
            struct Box {{ T value; }};
            const int factors[2] = int[2](1, STEP), zero = 0;
            Box exact_sum(T x) {{ return Box(x * factors[1] + zero); }}
        """
        return grilly.kernel("T RESULT = exact_sum(x).value; return RESULT;", "x", helpers=helpers)

    x, n = on_device(np.arange(9, dtype="float32")), on_device(np.arange(9, dtype="int16"))
    chain = make(2)(make(3)(x)) + make(2)(x) + make(2)(n) + xp.exp(x * 0)
    gc.collect()
    with counting() as counts:
        total = float(xp.sum(chain))
    assert (total, counts["dispatches"]) == (10 * 36 + 9, 1)


def test_new_scalars_and_definitions_compile_nothing(fused):
    x = on_device(sample(9))
    grilly.evaluate(grilly.kernel("x - 3 * y", "x, y")(x, 1.0))
    with counting() as counts:
        grilly.evaluate(grilly.kernel("x - 3 * y", "x, y")(x, 2.0))
    assert counts["compilations"] == counts["pipelines"] == 0


def test_small_arrays_run_the_shader_outside_strict_mode(relaxed):
    plus_one = grilly.kernel("x + 1", "x", numpy=lambda x: x - 1)
    x = xp.asarray([0, 1])
    for step in range(1, 30):
        x = plus_one(x)
        assert x.tolist() == [step, step + 1]
        assert int(plus_one(x[0])) == int(plus_one(step)) == step + 1


def test_cpu_needs_a_counterpart():
    with running_in("cpu"), pytest.raises(RuntimeError, match=r"cannot run on cpu.*numpy="):
        grilly.kernel("x", "x")(xp.ones(2))


def test_a_compile_error_points_at_the_line_and_spoils_nothing(fused):
    broken = grilly.kernel(
        """\
        /* Two
           lines. */
        T y = twice(x);
        return y + missing;
        """,
        "x",
        helpers="T twice(T x) { return 2 * x; }",
        name="broken",
    )
    pending = xp.ones(3) + 1
    for _ in range(2):
        with pytest.raises(SyntaxError, match="broken: 'missing' : undeclared") as raised:
            broken(pending)
    assert raised.value.text == line_at(raised.value).strip() == "return y + missing;"
    assert pending.tolist() == [2, 2, 2]


def test_errors_in_helpers_and_in_built_strings(fused):
    helpers = """
        T half_of(T x) {
            return x * 0.5;
        }"""
    halve = grilly.kernel("half_of(x)", "x", helpers=helpers)
    with pytest.raises(SyntaxError, match="T = int64") as raised:
        halve(xp.arange(3))
    assert "return x * 0.5;" in line_at(raised.value)
    assert halve(xp.ones(1)).tolist() == [0.5]
    with pytest.raises(SyntaxError, match="line 2 of its source: nothing") as raised:
        grilly.kernel("\n".join(["x +", "nothing"]), "x")(1)
    assert "grilly.kernel(" in line_at(raised.value)


@pytest.mark.parametrize(
    ("error", "message", "arguments", "options"),
    [
        (SyntaxError, "unmatched '}'", ("x; }", "x"), {}),
        (SyntaxError, r"unmatched '/\*'", ("x /* open", "x"), {}),
        (SyntaxError, "#include", ("x", "x"), {"helpers": '#include "a.glsl"'}),
        (SyntaxError, "needs a parameters", ("x + 1",), {}),
        (SyntaxError, "expected a field", ("parameters { Output x; };",), {}),
        (SyntaxError, "neither a dtype", ("parameters { Output<float> x; };",), {}),
        (SyntaxError, "a scalar is one of", ("parameters { Output<T> x; vec4 v; };",), {}),
        (SyntaxError, "no array is an Output", ("parameters { Input<T> x; };",), {}),
        (SyntaxError, "no void main", ("parameters { Output<T> x; };",), {}),
        (ValueError, "commas separate", ("x", "x y"), {}),
        (ValueError, "duplicate", ("x", "x, x"), {}),
        (ValueError, "at most 7", ("a", "a, b, c, d, e, f, g, h"), {}),
        (TypeError, "must be a string", (None, "x"), {}),
        (TypeError, "for whole shaders", ("x", "x"), {"workgroup_size": 64}),
        (TypeError, "for elementwise", (SCALE,), {"dtype": float}),
    ],
)
def test_bad_definitions(error, message, arguments, options):
    with pytest.raises(error, match=message):
        grilly.kernel(*arguments, **options)


def test_a_shader_takes_views_overlap_and_pending_arrays(mode):
    def on_host(x, result, factor, shift):
        result[shift : shift + x.size] = x * factor

    scale = grilly.kernel(SCALE, numpy=on_host)
    data = sample(700)
    x = xp.asarray(data, copy=True)
    earlier = x + 0
    assert scale(x[:300], x[::-2], shift=5, factor=2) is None
    expected = data.copy()
    expected[::-2][5:305] = data[:300] * 2
    assert_same((x, earlier), (expected, data))
    result = xp.zeros(4, dtype=xp.int64)
    scale(xp.arange(2) + 1, result, 2**40, 1)
    assert result.tolist() == [0, 2**40, 2**41, 0]


def test_a_shader_with_shared_memory_and_its_own_grid(relaxed):
    reverse = grilly.kernel(
        """
        parameters { InOut<int16> x; };
        shared int tile[WORKGROUP_SIZE];
        void main() {
            tile[gl_LocalInvocationID.x] = load(x, invocation_index());
            barrier();
            store(x, invocation_index(), tile[WORKGROUP_SIZE - 1 - gl_LocalInvocationID.x]);
        }
        """,
        workgroup_size=4,
    )
    x = xp.arange(12, dtype=xp.int16)
    reverse(x, workgroups=2)
    assert x.tolist() == [3, 2, 1, 0, 7, 6, 5, 4, 8, 9, 10, 11]


def test_a_shader_cannot_reach_outside_its_arrays(fused):
    guarded = on_device(np.zeros(6, "float32"))
    with pytest.raises(IndexError, match="out of bounds"):
        grilly.kernel(SCALE)(xp.ones(4, dtype=xp.float32), guarded[2:4], 1, -1)
        grilly.synchronize()
    grilly.clear_error(guarded)
    assert guarded.tolist() == [0, 0, 1, 1, 0, 0]


@pytest.mark.parametrize(
    ("error", "message", "call"),
    [
        (TypeError, "missing a required argument: 'shift'", lambda run, x: run(x, x, 1)),
        (TypeError, "result must be float64", lambda run, x: run(x, xp.arange(2), 1, 0)),
        (TypeError, "must be a Grilly array", lambda run, x: run(x, np.ones(2), 1, 0)),
        (TypeError, "shift must be an integer", lambda run, x: run(x, x, 1, 0.5)),
        (TypeError, "factor must be a real number", lambda run, x: run(x, x, "1", 0)),
        (OverflowError, "does not fit int32", lambda run, x: run(x, x, 1, 2**31)),
        (ValueError, "read-only", lambda run, x: run(x, xp.broadcast_to(x, (2, 2)), 1, 0)),
        (ValueError, "different devices", lambda run, x: run(x.to_device("cpu"), x, 1, 0)),
        (ValueError, "workgroups", lambda run, x: run(x, x, 1, 0, invocations=-1)),
        (TypeError, "not both", lambda run, x: run(x, x, 1, 0, invocations=1, workgroups=1)),
    ],
)
def test_bad_launches(error, message, call, fused):
    with pytest.raises(error, match=message):
        call(grilly.kernel(SCALE), xp.ones(2))


def test_a_shaders_compile_error_points_at_the_line(fused):
    broken = grilly.kernel("""
        parameters {
            Input<T> x;
            Output<T> result;
        };
        void main() {
            store(x, 0, 1);
        }
    """)
    with pytest.raises(SyntaxError, match="store_into_x") as raised:
        broken(xp.ones(1), xp.ones(1))
    assert "store(x, 0, 1);" in line_at(raised.value)


def test_precise_is_valid_in_a_kernel(fused):
    helpers = "float twice(float x) { precise float sum = x + x; return sum; }"
    assert grilly.kernel("twice(x)", "float32 x", helpers=helpers)(xp.ones(2)).tolist() == [2, 2]
