"""Gathers what the machine has and what Vulkan answers, without judging either."""

import ctypes
import json
import os
import platform
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from grilly._runtime._settings import Settings

# These replace the loader's own search for drivers, or filter its result.
DRIVER_VARIABLES = (
    "VK_DRIVER_FILES",
    "VK_ICD_FILENAMES",
    "VK_LOADER_DRIVERS_SELECT",
    "VK_LOADER_DRIVERS_DISABLE",
)
VARIABLES = (
    *DRIVER_VARIABLES,
    "VK_ADD_DRIVER_FILES",
    "__EGL_VENDOR_LIBRARY_FILENAMES",
    "NVIDIA_DRIVER_CAPABILITIES",
)
NVIDIA_LIBRARY = "libGLX_nvidia.so.0"  # it holds the Vulkan driver too
EGL_LIBRARY = "libEGL.so.1"

_CONTAINER_FILES = (".dockerenv", "run/.containerenv", ".singularity.d")
_CONTAINER_VARIABLES = ("container", "KUBERNETES_SERVICE_HOST", "NVIDIA_VISIBLE_DEVICES")
_SYSTEM_FOLDERS = ("etc/xdg", "etc", "usr/local/share", "usr/share")
_PCI_VENDORS = {"0x10de": "NVIDIA", "0x1002": "AMD", "0x8086": "Intel"}
_PCI_DISPLAY_CLASS = "0x03"
_CHILD_SECONDS = 300.0
_MOST_MESSAGES = 8
_UTF8 = {"PYTHONIOENCODING": "utf-8"}


@dataclass(frozen=True)
class Machine:
    """All but `systems` and `variables` are found on Linux only."""

    systems: tuple[str, ...] = ()  # the nearest first: ("ubuntu", "debian", "linux")
    variables: Mapping[str, str] = field(default_factory=dict)
    in_container: bool = False
    vendors: tuple[str, ...] = ()
    driver_files: tuple[str, ...] = ()  # in the system's folders that the loader searches
    forbidden_nodes: tuple[str, ...] = ()  # GPU device files that this user may not open
    nvidia_kernel_driver: bool = False
    library_errors: Mapping[str, str] = field(default_factory=dict)  # of what NVIDIA's driver needs
    has_nvidia_egl_file: bool = False
    # Where some clusters mount these files, and no loader looks.
    stray_driver_file: str | None = None
    stray_egl_file: str | None = None


class Adapter(NamedTuple):
    name: str
    kind: str
    driver: str
    missing: list[str]


@dataclass(frozen=True)
class Vulkan:
    adapters: tuple[Adapter, ...] = ()
    usable: Mapping[str, str] = field(default_factory=dict)  # names by label
    default: str | None = None  # a label; None if choosing raises
    error: str = ""  # from starting Vulkan
    crash: str = ""  # how the process ended, if it gave no answer
    messages: tuple[str, ...] = ()  # from the loader and the drivers


class Facts(NamedTuple):
    machine: Machine
    vulkan: Vulkan
    settings: Settings


class Outcome(NamedTuple):
    output: str
    messages: tuple[str, ...]
    failure: str  # empty after success


def describe_status(status: int) -> str:
    """How a process ended. On Windows a crash is a status such as 0xC0000005."""
    if status < 0:
        return f"was ended by signal {-status}"
    return f"ended with status {status if status < 256 else hex(status)}"


def run_child(module: str, *arguments: str, seconds: float = _CHILD_SECONDS) -> Outcome:
    """Runs a module in its own process, since a faulty driver can crash or hang its caller."""
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as cache_folder,
        # A pipe would stay open for as long as any process that the driver starts.
        tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as output,
        tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as errors,
    ):
        # The empty cache makes the compiler part of what is tried.
        variables = {"GRILLY_CACHE_DIR": cache_folder, "GRILLY_STRICT": "1"}
        try:
            status = subprocess.run(
                [sys.executable, "-P", "-u", "-m", module, *arguments],
                env={"VK_LOADER_DEBUG": "error", **os.environ, **variables, **_UTF8},
                stdout=output,
                stderr=errors,
                timeout=seconds,
            ).returncode
        except subprocess.TimeoutExpired:
            return Outcome("", (), f"did not finish in {seconds:g} s")
        output.seek(0)
        errors.seek(0)
        lines = dict.fromkeys(" ".join(line.split()) for line in errors if line.strip())
        failure = describe_status(status) if status else ""
        return Outcome(output.read(), tuple(lines)[-_MOST_MESSAGES:], failure)


def ask_vulkan(seconds: float) -> Vulkan:
    outcome = run_child("grilly._cli._doctor.probe", seconds=seconds)
    if outcome.failure:
        return Vulkan(crash=outcome.failure, messages=outcome.messages)
    # Drivers and layers print too.
    answer = json.loads(next(x for x in outcome.output.splitlines() if x.startswith('{"adapters"')))
    answer["adapters"] = tuple(Adapter(*adapter) for adapter in answer["adapters"])
    return Vulkan(**answer, messages=outcome.messages)


def _distributions() -> list[str]:
    try:
        release = platform.freedesktop_os_release()
    except OSError:
        return []
    return [release["ID"], *release.get("ID_LIKE", "").split()]


def _read(path: Path) -> str:
    try:
        return path.read_text(encoding="ascii").strip()
    except OSError:
        return ""


def _vendors(root: Path) -> tuple[str, ...]:
    codes = {
        _read(device / "vendor")
        for device in root.glob("sys/bus/pci/devices/*")
        if _read(device / "class").startswith(_PCI_DISPLAY_CLASS)
    }
    return tuple(name for code, name in _PCI_VENDORS.items() if code in codes)


def _library_errors(*names: str) -> dict[str, str]:
    errors = {}
    for name in names:
        try:
            ctypes.CDLL(name)
        except OSError as error:
            errors[name] = str(error)
    return errors


def inspect_linux(root: Path, environment: Mapping[str, str]) -> Machine:
    def installed(pattern: str) -> list[str]:
        return [str(x) for folder in _SYSTEM_FOLDERS for x in sorted((root / folder).glob(pattern))]

    def stray(name: str) -> str | None:
        return next(map(str, root.glob(f"usr/local/nvidia/**/{name}")), None)

    def has_any(*paths: str) -> bool:
        return any(os.path.exists(root / path) for path in paths)

    nvidia = has_any("dev/nvidiactl")
    nodes = sorted([*root.glob("dev/dri/renderD*"), *root.glob("dev/nvidiactl")])
    return Machine(
        systems=(*_distributions(), "linux"),
        variables=_variables(environment),
        in_container=has_any(*_CONTAINER_FILES) or any(map(environment.get, _CONTAINER_VARIABLES)),
        vendors=_vendors(root),
        driver_files=tuple(installed("vulkan/icd.d/*.json")),
        forbidden_nodes=tuple(str(x) for x in nodes if not os.access(x, os.R_OK | os.W_OK)),
        nvidia_kernel_driver=nvidia,
        library_errors=_library_errors(NVIDIA_LIBRARY, EGL_LIBRARY) if nvidia else {},
        has_nvidia_egl_file=bool(installed("glvnd/egl_vendor.d/*nvidia*.json")),
        stray_driver_file=stray("nvidia_icd.json"),
        stray_egl_file=stray("10_nvidia.json"),
    )


def _variables(environment: Mapping[str, str]) -> dict[str, str]:
    return {name: environment[name] for name in VARIABLES if environment.get(name)}


def gather(settings: Settings, seconds: float = _CHILD_SECONDS) -> Facts:
    if platform.system() == "Linux":
        machine = inspect_linux(Path("/"), os.environ)
    else:
        machine = Machine(systems=(sys.platform,), variables=_variables(os.environ))
    return Facts(machine, ask_vulkan(seconds), settings)
