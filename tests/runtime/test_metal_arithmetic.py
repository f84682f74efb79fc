"""The form that arithmetic takes for Metal, forced on the device at hand."""

import dataclasses
import os
import sys

import numpy as np

import grilly
import grilly.array as xp
from grilly._compiler import compiler, shader
from spirv_support import instructions
from support import assert_same, run_python, sample, vulkan_device

# OpFAdd, OpFSub, OpFMul, OpVectorTimesScalar, OpUMulExtended and OpSMulExtended.
_UNOPTIMISED_IN_METAL = {129, 131, 133, 142, 151, 152}


def use_metals_form():
    def compile_checked(device, name, source, *rest):
        spirv = compiler.compile_spirv(device, name, source)
        assert not _UNOPTIMISED_IN_METAL & {opcode for opcode, _ in instructions(spirv)}
        return compiler.compile_pipeline(device, name, source, *rest)

    device = grilly.default_device()
    device._traits = dataclasses.replace(device._traits, translates_to_metal=True)
    shader.compile_pipeline = compile_checked


def assert_same_bits(ours, theirs):
    ours, is_number = xp.asnumpy(ours), ~np.isnan(theirs)
    np.testing.assert_array_equal(ours, theirs, strict=True)
    np.testing.assert_array_equal(np.signbit(ours[is_number]), np.signbit(theirs[is_number]))


def check_special_values():
    values = np.float32([0, 1, 1.5, 1e-30, 3e38, np.inf, np.nan])
    a, b = np.meshgrid(*[np.concatenate([values, -values])] * 2)
    x, y = xp.asarray(a), xp.asarray(b)
    with np.errstate(all="ignore"):
        for ours, theirs in zip((x + y, x - y, x * y), (a + b, a - b, a * b), strict=True):
            assert_same_bits(ours, theirs)


def check_each_step_is_rounded():
    a, b = sample(4096), sample(4096, seed=1)
    x, y, z = map(xp.asarray, (a, b, a * b))
    assert_same_bits(x * y - z + ((x + y) - x), a * b - a * b + ((a + b) - a))


def check_vectors():
    z = sample(64, "complex64")
    z[:2] = complex(-0.0, 0.0), complex(0.0, -0.0)
    parts = z.view("float32")
    result = grilly.kernel("(z * z.x - z * z) * (z + z)", "z")(xp.asarray(z))
    expected = (parts * parts[::2].repeat(2) - parts * parts) * (parts + parts)
    assert_same_bits(xp.asnumpy(result).view("float32"), expected)


def check_extended_products():
    body = """
        {0}vec2 high, low;
        {0}mulExtended({0}vec2(a, b), {0}vec2(b), high, low);
        return high.x ^ low.x + high.y;
    """
    for dtype, wide in ("uint32", "uint64"), ("int32", "int64"):
        a, b = np.random.default_rng(0).integers(2**32, size=(2, 999)).astype(dtype)
        first, second = a.astype(wide) * b, b.astype(wide) * b
        expected = ((first >> 32) ^ (first + (second >> 32))).astype(dtype)
        kernel = grilly.kernel(body.format(dtype[0]), "a, b")
        assert_same(kernel(xp.asarray(a), xp.asarray(b)), expected)


def check_library():
    """Positions are found by extended products, and the functions by compensated sums."""
    a = sample((7, 11, 13))
    x = xp.asarray(a).transpose(2, 0, 1)[::2]
    assert_same(xp.exp(x), np.exp(a.transpose(2, 0, 1)[::2].astype("f8")).astype("f4"), ulps=2)


def test_values_and_signed_zeros_are_ieees():
    run_python(
        """
        import test_metal_arithmetic as tests
        tests.use_metals_form()
        tests.check_special_values()
        tests.check_each_step_is_rounded()
        tests.check_vectors()
        tests.check_extended_products()
        tests.check_library()
        assert grilly.stats()["host_ops"] == 0
        """,
        GRILLY_DEVICE=vulkan_device(),
        GRILLY_STRICT="1",
        PYTHONPATH=os.pathsep.join(sys.path),
    )
