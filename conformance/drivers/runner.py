"""Compiles kernels of every family for AMD, Intel and Apple GPUs, and translates them to Metal."""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from conformance.drivers import modules, toolchain
from conformance.drivers.targets import TARGETS

_HERE = Path(__file__).parent
# Another release of Mesa spills a little more or less.
_SLACK = 1.5
# What each of Mesa's compilers calls its registers, its scratch memory and its occupancy.
_REGISTERS = ("VGPRs", "Max live registers", "GPRs")
_SCRATCH = ("Scratch size", "Scratch Memory Size", "Scratch")
_OCCUPANCIES = {"Subgroups per SIMD": "subgroups a SIMD", "Threads": "threads a core"}
_LARGEST = "^float32 (product|convolution|attention)$"
_LARGEST_IN_BOTH = "^float(16|32) (product|convolution|attention)$"
_TILED = re.compile(r"(tiled|cooperative|attention)\.comp")
_QUICK = {
    "metal": "^(float32 (arithmetic|functions|product|attention)|float64 arithmetic|random|norms)$",
    "a770": _LARGEST,
    "b580": "^float16 (product|convolution)$",
    "m1": _LARGEST,
    "navi31": _LARGEST_IN_BOTH,
    "renoir": _LARGEST,
}


class Kernel(NamedTuple):
    workload: str
    shader: str
    module: str
    statistics: dict[str, float]
    spills: int

    def describe(self) -> str:
        known = {name: int(value) for name, value in self.statistics.items()}
        parts = [f"{self.spills} spills", f"subgroups of {known['Subgroup size']}"]
        parts += [f"{known[name]} registers" for name in _REGISTERS if name in known]
        parts += [f"{known[name]} bytes of scratch" for name in _SCRATCH if known.get(name)]
        parts += [f"{known[name]} {unit}" for name, unit in _OCCUPANCIES.items() if name in known]
        return ", ".join(parts)


def faults_of_spills(kernels: Sequence[Kernel], listed: Mapping[str, int]) -> Iterator[str]:
    for kernel in kernels:
        name = f"{kernel.workload}: {kernel.shader}"
        if kernel.spills > _SLACK * listed.get(name, 0):
            yield f"{name} spills {kernel.spills} times, and {listed.get(name, 0)} are listed"


def _survey(name: str, pattern: str, folder: str) -> subprocess.CompletedProcess[str]:
    target = TARGETS[name]
    manifest = next(toolchain.USR.glob(f"share/vulkan/icd.d/{target.driver}_icd*.json"))
    inherited = {
        variable: value
        for variable, value in os.environ.items()
        if not variable.startswith(("GRILLY_", "VK_"))
    }
    variables = {
        "VK_DRIVER_FILES": str(manifest),
        "VK_LOADER_LAYERS_DISABLE": "~implicit~",
        "MESA_SHADER_CACHE_DISABLE": "true",
        "GRILLY_CACHE_DIR": str(toolchain.FOLDER / "kernels"),
        "GRILLY_STRICT": "1",
    }
    python = toolchain.command(sys.executable, target.stub)
    return subprocess.run(
        [*python, "-m", "conformance.drivers.survey", name, folder, pattern],
        cwd=_HERE.parents[1],
        env=inherited | variables | target.variables,
        capture_output=True,
        text=True,
    )


def _check(name: str, pattern: str, lists_all: bool) -> tuple[list[str], list[str]]:
    """The lines of one target's report, and its faults."""
    is_metal = TARGETS[name].is_metal
    checks = [modules.invalidity, *[modules.fault_in_metal] * is_metal]
    with tempfile.TemporaryDirectory(dir=toolchain.FOLDER) as folder:
        done = _survey(name, pattern, folder)
        if done.returncode:
            return [], [f"the survey ended with status {done.returncode}:\n{done.stderr}"]
        device, *rows = map(json.loads, done.stdout.splitlines())
        kernels = [Kernel(**row) for row in rows]
        faults = [
            f"{kernel.workload}: {kernel.shader} {fault}"
            for kernel in {it.module: it for it in kernels}.values()
            for check in checks
            if (fault := check(kernel.module))
        ]
    if not kernels:
        faults.append(f"no workload matches {pattern!r}")
    if is_metal:
        return [f"{name}: {len(kernels)} kernels translated, as chosen for MoltenVK"], faults
    listed = tomllib.loads((_HERE / "known_spills.toml").read_text()).get(name, {})
    spilling = [kernel for kernel in kernels if kernel.spills]
    lines = [f"{name}: {len(spilling)} of {len(kernels)} kernels spill on {device}"]
    for kernel in kernels:
        is_largest = re.search(_LARGEST_IN_BOTH, kernel.workload) and _TILED.search(kernel.shader)
        has_scratch = any(map(kernel.statistics.get, _SCRATCH))
        if lists_all or kernel.spills or has_scratch or is_largest:
            lines.append(f"  {kernel.workload:<31}{kernel.shader:<34}{kernel.describe()}")
    return lines, [*faults, *faults_of_spills(kernels, listed)]


def main(arguments: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(prog="./dev conformance drivers", description=__doc__)
    parser.add_argument("--targets", nargs="+", choices=TARGETS, default=list(TARGETS))
    parser.add_argument("--only", default="", metavar="PATTERN", help="for the workloads' names")
    parser.add_argument("--quick", action="store_true", help="the part that CI runs")
    parser.add_argument("--all", action="store_true", help="list every kernel")
    options = parser.parse_args(arguments)
    try:
        toolchain.prepare()
    except toolchain.Unavailable as error:
        parser.exit(2, f"{parser.prog}: {error}\n")
    patterns = _QUICK if options.quick else dict.fromkeys(TARGETS, options.only)
    names = [name for name in patterns if name in options.targets]
    count = 0
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        reports = pool.map(lambda name: _check(name, patterns[name], options.all), names)
        for name, (lines, faults) in zip(names, reports, strict=True):
            print(*lines, *(f"FAILED on {name}: {fault}" for fault in faults), sep="\n", flush=True)
            count += len(faults)
    print(f"{count} faults on {len(names)} targets")
    return int(count > 0)
