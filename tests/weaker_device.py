"""Makes the Vulkan device pass for another, and checks that each kernel would fit that one.

As a plugin (`pytest -p weaker_device`) it takes the device's name from POSE_AS, and lists the
shaders that it saw in the file SHADER_LIST.
"""

import os
from pathlib import Path
from typing import get_args

import grilly
from grilly import _native
from grilly._compiler import compiler, shader
from grilly._ops import rates
from grilly._ops.product import tiling
from spirv_support import demands_of


def _limits(shared_kib, invocations, subgroup_size, matrix_shape=(0, 0, 0)):
    return {
        "shared_memory_bytes": shared_kib << 10,
        "workgroup_invocations": invocations,
        "subgroup_size": subgroup_size,
        **dict(zip(("matrix_rows", "matrix_columns", "matrix_depth"), matrix_shape, strict=True)),
    }


# The real device cannot run these, but their kernels can be compiled and measured.
SHAPES_OF_DEVICES = {
    "16 KiB, 128 by 128": _limits(16, 128, 128, (16, 16, 16)),
    "16 KiB, 512 by 16": _limits(16, 512, 16, (8, 16, 16)),
    "32 KiB, 256 by 32": _limits(32, 256, 32, (8, 8, 16)),
    "32 KiB, 1024 by 64": _limits(32, 1024, 64, (16, 16, 16)),
}
LIMITS = SHAPES_OF_DEVICES | {
    "itself": {},
    "least": {"shared_memory_bytes": 16384, "workgroup_invocations": 128},
    # Its real subgroups are narrower than it says, even to the shader.
    "overstating": {"subgroup_size": 64},
}

# SPIR-V's numbers. The first are Shader, Int64, PhysicalStorageBufferAddresses, and the float
# controls, which are chosen for the device.
_ALWAYS_ALLOWED = {1, 11, 5347, 4464, 4466, 4467}
_ALLOWED_BY = {
    "float64": {10},
    "float16": {9},
    "small_storage": {4433, 4448},
    "subgroups": {61, 63, 64, 65, 66},
    "cooperative_matrix": {6022, 5345, 5346},
    "bfloat16_matrix": {5116, 5118},
    "int8_matrix": {39},
}

seen = set()


def pose_as(name, runs=True):
    """Call this before the first kernel. Unless it `runs`, kernels are checked but do nothing."""
    device = grilly.default_device()
    device._limits = limits = {**device.limits, **LIMITS[name]}
    allowed = _ALWAYS_ALLOWED.union(
        *(numbers for need, numbers in _ALLOWED_BY.items() if device.capabilities[need])
    )

    def compile_checked(device, path, source, constants, workgroup_size):
        if name == "overstating":
            source = source.replace("gl_SubgroupSize", f"{limits['subgroup_size']}u")
        demands = demands_of(compiler.compile_spirv(device, path, source), constants)
        assert demands.capabilities <= allowed, (path, demands)
        assert demands.invocations <= limits["workgroup_invocations"], (path, demands)
        assert demands.shared_bytes <= limits["shared_memory_bytes"], (path, demands)
        seen.add(path)
        if not runs:
            source, constants = "#version 460\nvoid main() {}\n", {}
        return compiler.compile_pipeline(device, path, source, constants, workgroup_size)

    shader.compile_pipeline = compile_checked
    if not runs:
        tiling.trusts_matrices = lambda device, dtype, shape: True
        # A probe of kernels that do nothing would leave its answer in the cache.
        for unit in get_args(rates.Unit):
            _native.set_rate(device._context, unit, 1e12)


def pytest_sessionstart():
    pose_as(os.environ["POSE_AS"])


def pytest_sessionfinish():
    Path(os.environ["SHADER_LIST"]).write_text("\n".join(seen))
