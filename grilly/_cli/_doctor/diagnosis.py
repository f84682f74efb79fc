"""Turns facts into findings. Nothing here looks at the machine."""

from collections.abc import Iterator
from typing import NamedTuple

from grilly._cli._doctor import remedies
from grilly._cli._doctor.facts import DRIVER_VARIABLES, EGL_LIBRARY, NVIDIA_LIBRARY, Facts, Machine

# Parts of the native layer's errors. Old loaders fail to list devices where new ones list none.
_LOADER_ERROR = "the Vulkan loader"
_DRIVER_ERRORS = ("VK_ERROR_INCOMPATIBLE_DRIVER", "VK_ERROR_INITIALIZATION_FAILED")


class Finding(NamedTuple):
    title: str
    explanation: str
    remedy: list[str]


def _overrides(machine: Machine) -> list[str]:
    return [
        f"{name} restricts which drivers are loaded: correct it, or unset it."
        for name in DRIVER_VARIABLES
        if name in machine.variables
    ]


def _hides_nvidia(facts: Facts) -> bool:
    listed = any("nvidia" in (x.name + x.driver).lower() for x in facts.vulkan.adapters)
    return facts.machine.nvidia_kernel_driver and not listed


def _nvidia_steps(machine: Machine) -> Iterator[str]:
    """A step for each part of NVIDIA's Vulkan driver that is absent."""
    error = machine.library_errors.get(NVIDIA_LIBRARY, "")
    if error.startswith(NVIDIA_LIBRARY):
        granted = machine.variables.get("NVIDIA_DRIVER_CAPABILITIES", "").split(",")
        if machine.in_container and {"graphics", "all"}.isdisjoint(granted):
            yield (
                "Start the container with -e NVIDIA_DRIVER_CAPABILITIES=compute,utility,graphics;"
                " setting it inside is too late."
            )
        else:
            where = "On the host: " if machine.in_container else ""
            yield where + remedies.install("NVIDIA", Machine() if where else machine)
    elif error:
        yield f"Install the library that {NVIDIA_LIBRARY} needs ({error})."
    if EGL_LIBRARY in machine.library_errors:
        yield remedies.install("glvnd", machine)

    named = " ".join(value for name, value in machine.variables.items() if name.startswith("VK_"))
    if not any("nvidia_icd" in files for files in (named, *machine.driver_files)):
        if machine.stray_driver_file:
            yield f"Name the driver's file: export VK_DRIVER_FILES={machine.stray_driver_file}"
        elif not error:
            yield "Find the driver's nvidia_icd.json, and name it in VK_DRIVER_FILES."
    variable = "__EGL_VENDOR_LIBRARY_FILENAMES"
    if not machine.has_nvidia_egl_file and variable not in machine.variables:
        if machine.stray_egl_file:
            yield f"Name the EGL vendor file: export {variable}={machine.stray_egl_file}"
        elif not error:
            yield f"Find the driver's EGL vendor file, 10_nvidia.json, and name it in {variable}."


def _nvidia(facts: Facts) -> Iterator[Finding]:
    machine = facts.machine
    if steps := list(_nvidia_steps(machine)):
        yield Finding(
            f"NVIDIA {'container' if machine.in_container else 'driver'} without the graphics"
            " libraries",
            "The GPU is here and CUDA may work, but Vulkan is in the graphics part of the driver.",
            steps + _overrides(machine),
        )
    elif _LOADER_ERROR not in facts.vulkan.error:
        yield Finding(
            "NVIDIA's driver does not start",
            "Its files are in place, yet Vulkan does not list the GPU.",
            [
                *_overrides(machine),
                "Check that nvidia-smi works. After a driver update, restart the machine.",
                "Run `grilly info` with VK_LOADER_DEBUG=all to see what the loader tries.",
            ],
        )


def _drivers(facts: Facts) -> Iterator[Finding]:
    """Why Vulkan lists no GPU."""
    machine, vulkan = facts.machine, facts.vulkan
    hides_nvidia = _hides_nvidia(facts)
    steps = [] if hides_nvidia else [*_overrides(machine), *remedies.for_driver(machine)]
    if _LOADER_ERROR in vulkan.error:
        yield Finding(
            "No Vulkan loader",
            "The library that finds drivers is absent, damaged or older than version 1.2.",
            remedies.for_loader(machine),
        )
    elif vulkan.error and not any(error in vulkan.error for error in _DRIVER_ERRORS):
        yield Finding("Vulkan does not start", f"{vulkan.error}.", [])
    elif not vulkan.adapters and not hides_nvidia:
        if "linux" in machine.systems:
            software = remedies.install("software", machine)
            steps.append(f"Only for tests, with ALLOW_CPU_VULKAN=1: {software}")
        yield Finding("No Vulkan driver", "The loader works, but no driver has a device.", steps)
    elif vulkan.adapters and all(adapter.kind == "software" for adapter in vulkan.adapters):
        if not facts.settings.allow_software:
            steps.append("To run shaders on it anyway, for tests, set ALLOW_CPU_VULKAN=1.")
        yield Finding(
            "Only a software driver",
            f"{vulkan.adapters[0].name} runs shaders on the CPU, far slower than NumPy.",
            steps,
        )
    if hides_nvidia:
        yield from _nvidia(facts)


def diagnose(facts: Facts) -> Iterator[Finding]:
    machine, vulkan, settings = facts
    if vulkan.crash:
        yield Finding(
            "A driver crashes or hangs",
            f"The process that listed the devices {vulkan.crash}.",
            ["Update it, or name only the file of a working driver in VK_DRIVER_FILES."],
        )
        return
    yield from _drivers(facts)
    for adapter in vulkan.adapters:
        if adapter.missing:
            yield Finding(
                "Missing feature",
                f"{adapter.name} lacks {', '.join(adapter.missing)}, which Grilly needs.",
                ["Update its driver. If the newest lacks it too, this device cannot be used."],
            )
    if machine.forbidden_nodes:
        yield Finding(
            "No permission",
            f"This user may not open {', '.join(machine.forbidden_nodes)}.",
            ["Join the group that owns the file, usually render or video, and log in again."],
        )
    if vulkan.usable and vulkan.default not in vulkan.usable:
        yield Finding(
            "Another device is chosen",
            f"{settings.device_variable} asks for {settings.device}.",
            [f"Unset it, or choose among {', '.join(vulkan.usable)}."],
        )
