"""Runs other tests again as devices with other features and limits; see weaker_device.py."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import grilly
from grilly._compiler import compiler, sources
from grilly._compiler.shader import Specialised
from spirv_support import demands_of
from support import run_python, vulkan_device
from weaker_device import SHAPES_OF_DEVICES

TESTS = Path(__file__).parents[1]
SEARCH_PATH = os.pathsep.join([str(TESTS), *sys.path])
PORTABLE_AND_WIDE = "cooperative_matrix,subgroups,small_storage,narrow_index,unified_memory"
FOR_MATRIX_UNITS = {
    "matmul/cooperative.comp",
    "matmul/halve.comp",
    "matmul/residues/cooperative.comp",
}
# The group "seeded" below runs these.
FOR_SEEDED_NORMALS = {"random/polar.comp", "random/ziggurat.comp"}


@pytest.fixture
def run_again(tmp_path):
    """Runs tests in shaders with fusion, and returns the shaders that they used."""

    def run(pose, disabled, *tests, keywords="test"):
        variables = {
            "GRILLY_DEVICE": str(vulkan_device()),
            "GRILLY_DISABLE": disabled,
            "POSE_AS": pose,
            "SHADER_LIST": str(tmp_path / "shaders"),
            "PYTHONPATH": SEARCH_PATH,
            # Lavapipe spends far longer compiling these kernels than running them.
            "GALLIVM_PERF": "nopt",
        }
        options = ["-q", "-x", "-p", "no:cacheprovider", "-p", "weaker_device"]
        options += ["-k", f"({keywords}) and not cpu and not unfused and not relaxed"]
        done = subprocess.run(
            [sys.executable, "-m", "pytest", *options, *tests],
            cwd=TESTS,
            env=os.environ | variables,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stdout[-5000:] + done.stderr[-5000:]
        return set((tmp_path / "shaders").read_text().splitlines())

    return run


@pytest.mark.slow
def test_every_shader_on_the_least_device_with_wide_indices(run_again):
    used = run_again(
        "least", PORTABLE_AND_WIDE, *map(str, sorted(TESTS.glob("large/test_huge_*.py")))
    )
    every = {
        path.relative_to(sources._FOLDER).as_posix() for path in sources._FOLDER.rglob("*.comp")
    }
    # A probe runs only if the cache lacks its answer.
    probes = {"common/probe_fma.comp", "matmul/probe_layout.comp", "matmul/probe_product.comp"}
    probes |= {"common/probe_memory.comp", "common/probe_rate.comp", "matmul/probe_rate.comp"}
    assert every - used - probes == FOR_MATRIX_UNITS | FOR_SEEDED_NORMALS


def named(file, *names):
    return [f"{file}::test_{name}" for name in names]


# What those tests leave out: the branches for other dtypes, layouts and shapes.
OTHER_PATHS = {
    "seeded": ["array/random/test_seeded_thresholds.py"],
    "moves": [
        "array/indexing/test_basic_indexing.py",
        "array/manipulation/test_manipulation.py",
        "large/test_parallel_algorithms.py",
    ],
    "sums": [
        *named(
            "array/statistics/test_reductions.py",
            "every_dtype[fused-any-bool]",
            "every_dtype[fused-argmin-uint64]",
            "every_dtype[fused-max-float64]",
            "complex[fused-prod-complex64]",
            "halves_accumulate_in_float32",
            "sizes_around_each_plan",
            "reversed_transposed_and_broadcast_operands",
            "first_nan_wins",
        ),
        *named(
            "array/products/test_matmul.py",
            "every_dtype[fused-tiled-bool]",
            "every_dtype[fused-tiled-uint64]",
            "large_thin_products",
            "float16_is_summed_in_float32",
            "broadcast_operand",
            # Two batch axes, and a depth that is cut into many parts.
            "shapes[fused-a_shape12-b_shape12]",
            "shapes[fused-a_shape10-b_shape10]",
        ),
    ],
    "transforms": [
        *named(
            "array/fft/test_fft.py",
            "powers_of_two_in_registers[fft-before7-2048-after7-complex128]",
        ),
        *named(
            "large/test_fft_sizes.py", "long_real_transform_and_its_inverse[mixed]", "many_lines"
        ),
        *named("large/test_attention_sizes.py", "padding_and_dropout[float32]"),
    ],
    "matrices": [
        *named(
            "array/linalg/test_linalg_factors.py",
            "qr_tall_enough_for_matmul[float32]",
            "qr_with_more_parts_than_each_adds_up",
        ),
        *named(
            "large/test_factorisations.py",
            "one_large_matrix[complex128]",
            "many_small_matrices[complex128]",
        ),
        *named(
            "large/test_spectral_sizes.py",
            "one_complex_matrix[complex128]",
            "many_small_matrices[rank-deficient]",
        ),
    ],
}


@pytest.mark.parametrize("group", OTHER_PATHS)
@pytest.mark.slow
def test_other_paths_on_the_least_device_with_wide_indices(run_again, group):
    run_again("least", PORTABLE_AND_WIDE, *OTHER_PATHS[group])


@pytest.mark.slow
def test_optional_features_with_wide_indices(run_again):
    used = run_again(
        "itself",
        "narrow_index",
        *named(
            "large/test_huge_arrays.py",
            "matmul_of_many_rows[float16]",
            "sort_of_one_row",
            "layer_norm",
        ),
        *named("array/products/test_matmul_precision.py", "elements_of_any_size_within_a_row"),
        *named("array/products/test_residues.py", "blocks_give_the_bits_of_the_whole[matrices]"),
    )
    assert used >= FOR_MATRIX_UNITS or not vulkan_device().capabilities["cooperative_matrix"]


@pytest.mark.slow
def test_subgroups_that_are_narrower_than_reported(run_again):
    tests = named("large/test_huge_arrays.py", "sort_of_one_row", "layer_norm", "cross_entropy")
    run_again("overstating", "cooperative_matrix", *tests)


@pytest.mark.slow
def test_transfers_are_staged_as_on_a_discrete_card(run_again):
    run_again("itself", "unified_memory", "runtime/test_transfers.py", "runtime/test_profile.py")


@pytest.mark.parametrize("pose", SHAPES_OF_DEVICES)
def test_the_kernels_of_real_work_fit(pose):
    run_python(
        f"""
        import planned_kernels, weaker_device
        weaker_device.pose_as({pose!r}, runs=False)
        planned_kernels.products()
        planned_kernels.attention()
        planned_kernels.rows()
        planned_kernels.statistics()
        planned_kernels.factorisations()
        """,
        GRILLY_DEVICE=vulkan_device(),
        GRILLY_DISABLE="narrow_index",
        PYTHONPATH=SEARCH_PATH,
    )


def test_demands_are_measured(fused):
    text = """
layout(constant_id = 0) const uint COUNT = 1;
parameters {
    Output x;
};
struct Padded { double first; int second; };
shared float flag;
shared Padded items[2][COUNT > 2 ? 3 * COUNT + 1 : 1];
void main() { store_bits4(p.x, uint(items[0][0].second + flag)); }
"""
    device, specialised = grilly.default_device(), Specialised("test", text, 64, {"COUNT": 5})
    spirv = compiler.compile_spirv(device, "test", specialised.source(device, False, False, None))
    demands = demands_of(spirv, specialised.constants)
    assert (demands.invocations, demands.shared_bytes) == (64, 8 + 2 * 16 * 16)
    assert 10 in demands.capabilities  # Float64
