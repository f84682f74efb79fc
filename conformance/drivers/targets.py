"""The GPUs that Mesa's drivers are made to see."""

from pathlib import Path
from typing import NamedTuple

from conformance.drivers.toolchain import LIBRARIES, STUBS


class Target(NamedTuple):
    driver: str  # as in the name of its manifest
    stub: Path  # of the kernel's side of the driver
    variables: dict[str, str]
    # Kernels are chosen as for MoltenVK, and translated instead of compiled.
    is_metal: bool = False


def _amd(chip: str) -> Target:
    return Target("radeon", LIBRARIES / "libamdgpu_noop_drm_shim.so", {"AMDGPU_GPU_ID": chip})


def _intel(pci_id: str, **variables: str) -> Target:
    return Target("intel", STUBS / "intel_node.so", {"INTEL_PCI_ID": pci_id, **variables})


_M1 = Target("asahi", LIBRARIES / "libasahi_noop_drm_shim.so", {})

TARGETS = {
    "navi31": _amd("navi31"),
    "renoir": _amd("renoir"),
    "a770": _intel("56a0", INTEL_DISCRETE="1"),
    "b580": _intel("e20b", INTEL_DISCRETE="1"),
    "iris-xe": _intel("9a49"),
    "m1": _M1,
    "metal": _M1._replace(is_metal=True),
}
