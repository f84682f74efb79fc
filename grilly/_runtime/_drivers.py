"""What is known of drivers beyond what they report. No other code asks for a vendor or a driver."""

import dataclasses
import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from grilly import _native

# PCI's numbers for vendors, and Vulkan's for drivers.
AMD, APPLE, INTEL = 0x1002, 0x106B, 0x8086
AMD_PROPRIETARY, AMDVLK, NVIDIA_PROPRIETARY, LAVAPIPE, MOLTENVK, HONEYKRISP = 1, 2, 4, 13, 14, 26

_MATRICES = ("cooperative_matrix", "bfloat16_matrix", "int8_matrix")
_FEW_REGISTERS = {"sum_registers": 48, "roomy_invocations": 512}


class Identity(NamedTuple):
    """See native/vulkan/adapter.h."""

    vendor: int = 0
    driver: int = 0
    release: int = 0  # the first number in the driver's description of itself
    smallest_subgroup: int = 0
    subgroups_per_multiprocessor: int = 0
    accelerates_mixed_dot_products: int = 0


@dataclasses.dataclass(frozen=True)
class Traits:
    """The defaults are for a driver of which nothing is known."""

    # Capabilities that it reports, but that fail or only slow work down.
    withheld: tuple[str, ...] = ()
    # It fuses `fma` in both widths, and divides doubles and converts float16 as IEEE 754 says,
    # subnormals included. Otherwise `fma` is probed, and shaders do the rest themselves.
    follows_ieee: bool = False
    # Arithmetic then takes the form of native/vulkan/metal.h.
    translates_to_metal: bool = False
    # The 32-bit registers that a tile's sums may take in one invocation. Operands need the rest.
    sum_registers: int = 128
    # In a larger workgroup, each invocation has too few registers for a factorisation.
    roomy_invocations: int = 1024
    # Whether its compiler is asked if a tile spills, which holds a first run up.
    may_spill: bool = True
    # Every pipeline deals a cooperative matrix's elements out to invocations in the same way.
    keeps_matrix_layout: bool = False
    attends_with_matrices: bool = True
    # Whether the loop along the inner axis of a product's tile is unrolled.
    unrolls_tiles: bool = True


class Entry(NamedTuple):
    applies: Callable[[Identity], bool]
    traits: dict[str, Any]
    source: str


TABLE = (
    Entry(
        lambda it: it.driver == NVIDIA_PROPRIETARY,
        {"may_spill": False, "keeps_matrix_layout": True},
        "The tiles were tuned on an H200, and GPUs since Maxwell have as many registers."
        " Subgroups have one width, and the instructions that multiply matrices fix their layout.",
    ),
    Entry(
        lambda it: it.driver == NVIDIA_PROPRIETARY and it.release >= 580,
        {"follows_ieee": True},
        "Measured on an H200 with driver 580, which compiles its own division in a quarter of the"
        " time. It drops a packing to float16 that is unpacked again (common/half.glsl).",
    ),
    Entry(
        lambda it: it.driver == NVIDIA_PROPRIETARY and it.subgroups_per_multiprocessor == 32,
        {"attends_with_matrices": False},
        "llama.cpp pull request 19075: on Turing, a compiler fault spoils attention with matrices.",
    ),
    Entry(
        lambda it: it.driver == MOLTENVK,
        {"translates_to_metal": True},
        "SPIRV-Cross issue 1999, and the translations of `./dev conformance drivers`.",
    ),
    Entry(
        lambda it: it.driver == MOLTENVK and it.vendor == AMD,
        {"withheld": ("subgroups",)},
        "llama.cpp issue 15846: subgroup arithmetic fails. ggml turns shuffles off there too.",
    ),
    Entry(
        lambda it: it.driver in (AMD_PROPRIETARY, AMDVLK) and not it.accelerates_mixed_dot_products,
        {"withheld": _MATRICES},
        "ggml: these drivers report matrices on GPUs before RDNA3, which have no units for them.",
    ),
    Entry(
        lambda it: it.vendor == AMD and it.smallest_subgroup == 64,
        _FEW_REGISTERS,
        "Compiled for Renoir by Mesa 26.1: on GCN, the largest tiles leave a SIMD one subgroup, and"
        " workgroups of 1,024 spill.",
    ),
    Entry(
        lambda it: it.vendor == INTEL and it.smallest_subgroup < 16,
        {"withheld": _MATRICES},
        "llama.cpp discussion 13530, and ggml: before Xe2, as on the A770, matrices are slower.",
    ),
    Entry(
        lambda it: it.vendor in (INTEL, APPLE) or it.driver == HONEYKRISP,
        _FEW_REGISTERS,
        "Compiled for the A770, B580, Iris Xe and M1 by Mesa 26.1: tiles with 64 sums spill, and on"
        " the last two so do workgroups of 1,024.",
    ),
    Entry(
        lambda it: it.driver == LAVAPIPE,
        {"keeps_matrix_layout": True, "unrolls_tiles": False},
        "Its subgroups have one width, and the tests of attention pass on Mesa 26.2. There an"
        " unrolled tile takes over twice as long to compile, and runs no quicker.",
    ),
    # Avoiding these costs nothing, so every driver gets the same code.
    Entry(
        lambda it: it.driver == NVIDIA_PROPRIETARY,
        {},
        "Measured with driver 580: it loads from the wrong place behind a bare 64-bit quotient"
        " (common/index.glsl) and through an index past 4 GiB (common/memory.glsl), and its exit"
        " handlers can hang a forked child (native/vulkan/instance.h).",
    ),
    Entry(
        lambda it: it.driver == MOLTENVK,
        {},
        "Its source: before 1.4 it uses fast math by default (native/vulkan/instance.cpp).",
    ),
    Entry(
        lambda it: it.driver == LAVAPIPE,
        {},
        "Measured: Mesa 22.3 folds x * 0 (math/bits.glsl) and misjudges a converted sign"
        " (common/convert.glsl). Mesa 26 skips a middle rounding (native/vulkan/spirv.cpp), errs in"
        " roundings (math/round.glsl), and loads in branches not taken (common/fault.glsl).",
    ),
)


def identity_of(adapter: _native.Adapter) -> Identity:
    release = re.search(r"\d+", adapter.driver)
    return Identity(**adapter.identity, release=int(release[0]) if release else 0)


def traits_of(identity: Identity) -> Traits:
    """Later entries override earlier ones, except that what is withheld adds up."""
    traits = Traits()
    for entry in TABLE:
        if entry.applies(identity):
            withheld = traits.withheld + entry.traits.get("withheld", ())
            traits = dataclasses.replace(traits, **entry.traits | {"withheld": withheld})
    return traits


def count_spills(statistics: Mapping[str, float]) -> int:
    """The registers that a pipeline keeps in memory, from statistics under any driver's names.

    Mesa counts spills, but AMD's scalar registers spill only into vector ones, at little cost.
    AMD's own drivers give just the bytes of scratch memory.
    """
    counts = [
        value
        for name, value in statistics.items()
        if "spill" in name.lower() and not re.search("SGPR|to reg", name)
    ]
    return int(sum(counts) + statistics.get("scratchMemUsageInBytes", 0) / 4)
