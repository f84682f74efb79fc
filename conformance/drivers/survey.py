"""Runs workloads on a stub device, and prints a line of JSON for each kernel that they choose.

The arguments are a target, a folder for the kernels' SPIR-V, and a pattern for workloads' names.
"""

import dataclasses
import json
import re
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import grilly
from conformance.drivers.targets import TARGETS
from conformance.drivers.workloads import WORKLOADS
from grilly import _native
from grilly._compiler import arithmetic, cache, compiler, shader
from grilly._compiler.statistics import pipeline_statistics
from grilly._ops.product import matrix_check, tiling
from grilly._runtime import _drivers
from grilly._runtime._device import Device

# A stub has no speed to measure, so it gets those of a middling card, whose float64 is slow.
_RATES = {
    "bytes": 400e9,
    "float32": 8e12,
    "float64": 0.1e12,
    "float16_matrix": 32e12,
    "int8_matrix": 64e12,
}
_IDLE_SHADER = "#version 460\nvoid main() {}\n"


def _passing(probe: Callable[..., bool]) -> Callable[..., bool]:
    """Nothing runs on a stub, so a probe is compiled, and then taken to pass."""

    def passes(*arguments: Any) -> bool:
        probe(*arguments)
        return True

    return passes


def _arrays(results: Any) -> list[Any]:
    if isinstance(results, tuple | list):
        return [array for result in results for array in _arrays(result)]
    return [] if results is None else [results]


class _Survey:
    def __init__(self, folder: Path, is_metal: bool) -> None:
        self._folder = folder
        self._is_metal = is_metal
        self._workload = ""

    def compile(
        self, device: Device, name: str, source: str, constants: Mapping[int, int], invocations: int
    ) -> _native.Pipeline:
        module = self._folder / f"{cache.key_of(source)}.spv"
        module.write_bytes(compiler.compile_spirv(device, name, source))
        statistics = {} if self._is_metal else pipeline_statistics(device, name, source, constants)
        kernel = {"workload": self._workload, "shader": name, "module": str(module)}
        kernel_facts = {"statistics": statistics, "spills": _drivers.count_spills(statistics)}
        print(json.dumps(kernel | kernel_facts), flush=True)
        return compiler.compile_pipeline(device, name, _IDLE_SHADER, {}, invocations)

    def run(self, workload: str) -> None:
        self._workload = workload
        grilly.evaluate(*_arrays(WORKLOADS[workload]()))
        grilly.synchronize()


def main(target: str, folder: str, pattern: str) -> None:
    device, is_metal = grilly.default_device(), TARGETS[target].is_metal
    if is_metal:
        device._traits = _drivers.traits_of(_drivers.Identity(_drivers.APPLE, _drivers.MOLTENVK))
        # MoltenVK gives no statistics, so the table alone chooses tiles.
        device._traits = dataclasses.replace(device._traits, may_spill=False)
    survey = _Survey(Path(folder), is_metal)
    vars(shader)["compile_pipeline"] = survey.compile
    for module, probe in (
        (arithmetic, "probe_fma"),
        (tiling, "_packs_exactly"),
        (matrix_check, "probe_product"),
    ):
        setattr(module, probe, _passing(getattr(module, probe)))
    for unit, rate in _RATES.items():
        _native.set_rate(device._context, unit, rate)
    print(json.dumps(f"{device.name}, {device.driver}"), flush=True)
    for workload in filter(re.compile(pattern).search, WORKLOADS):
        survey.run(workload)


if __name__ == "__main__":
    main(*sys.argv[1:])
