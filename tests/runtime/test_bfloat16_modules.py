"""The SPIR-V for bfloat16 matrices. Lavapipe cannot run it, so it is read and validated."""

import os
import subprocess
import sys

import pytest

from spirv_support import assert_valid, find_validator, instructions
from support import run_python, vulkan_device

_CAPABILITY, _FLOAT, _MATRIX = 17, 22, 4456
_BFLOAT16_CAPABILITIES = {5116, 5118}


@pytest.fixture(scope="module")
def modules(tmp_path_factory):
    """The files of every kernel with cooperative matrices, for each dtype."""
    folder = tmp_path_factory.mktemp("modules")
    run_python(
        f"""
        from pathlib import Path
        import weaker_device
        from grilly._compiler import compiler
        from grilly._ops.layers import attention_kernels
        from grilly._ops.product.matrix_layout import MatrixLayout
        from grilly.array import fused

        def saved(device, name, source, compile_spirv=compiler.compile_spirv):
            spirv = compile_spirv(device, name, source)
            if b"SPV_KHR_cooperative_matrix" in spirv:
                Path({str(folder)!r}, f"{{dtype}}-{{hash(source)}}.spv").write_bytes(spirv)
            return spirv

        compiler.compile_spirv = saved
        device = grilly.default_device()
        needs = ["cooperative_matrix", "bfloat16_matrix", "float16"]
        device._capabilities = {{**device.capabilities, **dict.fromkeys(needs, True)}}
        weaker_device.pose_as("32 KiB, 1024 by 64", runs=False)
        probed, order = attention_kernels.matrix_layout, (0, 1, 2, 3)
        held = MatrixLayout((2, 4, 8, 16, 32, 64), (0, 8), (0, 1), order, order)
        for dtype in ("float16", "bfloat16"):
            x = xp.empty((16, 16, 32, 32), dtype)
            grilly.evaluate(x @ x, fused.convolution(x, x))
            fused.convolution_weight_gradient(x, x, (1, 1))
            # The probe does not run, so it finds no layout.
            for attention_kernels.matrix_layout in (probed, lambda *_: held):
                grilly._native.forget_plans()
                fused.attention_backward(x, x, x, x, *fused.attention(x, x, x))
        """,
        GRILLY_DEVICE=vulkan_device(),
        PYTHONPATH=os.pathsep.join(sys.path),
    )
    return {dtype: sorted(folder.glob(f"{dtype}-*")) for dtype in ("float16", "bfloat16")}


@pytest.mark.parametrize(("dtype", "narrow_type"), [("float16", [16]), ("bfloat16", [16, 0])])
def test_matrices_have_the_dtype_of_the_operands(modules, dtype, narrow_type):
    # A product, two convolutions, the probe, and three passes of attention in two layouts.
    assert len(modules[dtype]) == 10
    for path in modules[dtype]:
        found = list(instructions(path.read_bytes()))
        floats = {operands[0]: operands[1:] for opcode, operands in found if opcode == _FLOAT}
        components = [floats[operands[1]] for opcode, operands in found if opcode == _MATRIX]
        assert {tuple(one) for one in components} == {(32,), tuple(narrow_type)}
        capabilities = {operands[0] for opcode, operands in found if opcode == _CAPABILITY}
        assert (capabilities >= _BFLOAT16_CAPABILITIES) == (dtype == "bfloat16")


def test_the_mended_modules_are_valid(modules):
    validator = find_validator()
    version = validator and subprocess.check_output([validator, "--version"], text=True).split()[1]
    if not version or version.lstrip("v") < "2025.2":
        pytest.skip("no spirv-val that knows bfloat16 is installed")
    for path in modules["bfloat16"]:
        assert_valid(path.read_bytes())
