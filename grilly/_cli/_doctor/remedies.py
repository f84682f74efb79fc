"""What to install on each platform."""

from grilly._cli._doctor.facts import Machine

_INSTALLERS = {
    "debian": "apt-get install",
    "fedora": "dnf install",
    "arch": "pacman -S",
    "darwin": "brew install",
}
_MESA = {"debian": "mesa-vulkan-drivers", "fedora": "mesa-vulkan-drivers"}
# For each need, its description and its packages.
_NEEDS = {
    "loader": (
        "the Vulkan loader",
        {
            "debian": "libvulkan1",
            "fedora": "vulkan-loader",
            "arch": "vulkan-icd-loader",
            "darwin": "vulkan-loader molten-vk",
        },
    ),
    "glvnd": (
        "the glvnd and EGL libraries",
        {
            "debian": "libegl1 libglvnd0 libopengl0 libgl1 libglx0 libgles2",
            "fedora": "libglvnd-egl libglvnd-opengl libglvnd-glx libglvnd-gles",
            "arch": "libglvnd",
        },
    ),
    "MoltenVK": ("MoltenVK, which runs Vulkan on Metal", {"darwin": "molten-vk"}),
    "AMD": ("Mesa's Vulkan driver for AMD", _MESA | {"arch": "vulkan-radeon"}),
    "Intel": ("Mesa's Vulkan driver for Intel", _MESA | {"arch": "vulkan-intel"}),
    "NVIDIA": (
        "NVIDIA's driver with its graphics libraries, which compute-only packages leave out",
        {"arch": "nvidia-utils"},
    ),
    "software": ("Mesa's software driver, lavapipe", _MESA | {"arch": "vulkan-swrast"}),
}
_WINDOWS_DRIVER = "Install the newest driver from your GPU's maker; it includes the Vulkan loader."


def install(need: str, machine: Machine) -> str:
    description, packages = _NEEDS[need]
    for system in machine.systems:
        if system in packages:
            return f"Install {description}: {_INSTALLERS[system]} {packages[system]}"
    return f"Install {description}."


def for_loader(machine: Machine) -> list[str]:
    if "win32" in machine.systems:
        return [_WINDOWS_DRIVER]
    steps = [install("loader", machine)]
    if "darwin" in machine.systems:
        steps.append("If it is not in /opt/homebrew/lib or /usr/local/lib, set DYLD_LIBRARY_PATH.")
    return steps


def for_driver(machine: Machine) -> list[str]:
    if "win32" in machine.systems:
        return [_WINDOWS_DRIVER]
    if "darwin" in machine.systems:
        return [install("MoltenVK", machine)]
    steps = [install(vendor, machine) for vendor in machine.vendors]
    if machine.in_container:
        steps.append("Pass a GPU in: docker run --gpus all for NVIDIA, else --device /dev/dri")
    return steps or ["No AMD, Intel or NVIDIA GPU was seen. For another, install its driver."]
