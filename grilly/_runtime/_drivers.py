"""What is known of drivers beyond what they report. No other code asks for a vendor or a driver."""

import dataclasses
from collections.abc import Callable
from typing import Any, NamedTuple

# PCI's numbers for vendors, and Vulkan's for drivers.
AMD, INTEL = 0x1002, 0x8086
AMD_PROPRIETARY, AMDVLK, NVIDIA_PROPRIETARY, LAVAPIPE, MOLTENVK = 1, 2, 4, 13, 14

_MATRICES = ("cooperative_matrix", "bfloat16_matrix", "int8_matrix")


class Identity(NamedTuple):
    """See native/vulkan/adapter.h."""

    vendor: int = 0
    driver: int = 0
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


class Entry(NamedTuple):
    applies: Callable[[Identity], bool]
    traits: dict[str, Any]
    source: str


TABLE = (
    Entry(
        lambda it: it.driver == NVIDIA_PROPRIETARY,
        {"follows_ieee": True},
        "Measured on an H200 with driver 580.",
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
        lambda it: it.vendor == INTEL and it.smallest_subgroup < 16,
        {"withheld": _MATRICES},
        "llama.cpp discussion 13530: before Xe2, as on the Arc A770, they slow products down.",
    ),
)


def traits_of(identity: Identity) -> Traits:
    """Later entries override earlier ones, except that what is withheld adds up."""
    traits = Traits()
    for entry in TABLE:
        if entry.applies(identity):
            withheld = traits.withheld + entry.traits.get("withheld", ())
            traits = dataclasses.replace(traits, **entry.traits | {"withheld": withheld})
    return traits
