"""The environment variables, read once at import."""

import os
import re
import sys
from collections.abc import Mapping
from dataclasses import dataclass

_SWITCH_VALUES = {"1": True, "true": True, "yes": True, "on": True}
_SWITCH_VALUES |= {"0": False, "false": False, "no": False, "off": False, "": False}
_OPTIONAL_FEATURES = (
    "float64",
    "cooperative_matrix",
    "bfloat16_matrix",
    "int8_matrix",
    "subgroups",
    "small_storage",
    "narrow_index",
    "unified_memory",
    "fusion",
)
_SIZE = re.compile(r"(\d+(?:\.\d+)?)\s*(?:([kmgt])(i?)b|b)?")
_CACHE_LIMIT_BYTES = 1 << 30


@dataclass(frozen=True)
class Settings:
    device: str | None
    device_variable: str  # the variable that named the device
    allow_software: bool
    strict: bool
    default_dtype: str
    disabled: frozenset[str]
    memory_limit_bytes: int | None
    cache_folder: str
    cache_limit_bytes: int
    debug: bool
    validation: bool


def _switch(environment: Mapping[str, str], variable: str) -> bool:
    value = environment.get(variable, "")
    try:
        return _SWITCH_VALUES[value.strip().lower()]
    except KeyError:
        raise ValueError(
            f"{variable}={value!r} is not a switch; use 1/0, true/false, yes/no or on/off"
        ) from None


def _disabled(value: str) -> frozenset[str]:
    names = frozenset(name.strip().lower() for name in value.split(",")) - {""}
    if unknown := sorted(names.difference(_OPTIONAL_FEATURES)):
        raise ValueError(
            f"GRILLY_DISABLE names {', '.join(unknown)}; it takes {', '.join(_OPTIONAL_FEATURES)}"
        )
    return names


def _default_dtype(value: str) -> str:
    if (name := value.strip().lower() or "float64") not in ("float32", "float64"):
        raise ValueError(f"GRILLY_DEFAULT_DTYPE={value!r} is neither float32 nor float64")
    return name


def _size_bytes(environment: Mapping[str, str], variable: str) -> int | None:
    value = environment.get(variable, "")
    if not value.strip():
        return None
    if match := _SIZE.fullmatch(value.strip().lower()):
        number, prefix, binary = match.groups()
        power = "kmgt".index(prefix) + 1 if prefix else 0
        if 1 <= (size := float(number) * (1024 if binary else 1000) ** power) < 2**63:
            return int(size)
    raise ValueError(f"{variable}={value!r} is not a size such as 2GiB or 500MB")


def _device(environment: Mapping[str, str]) -> tuple[str | None, str]:
    index = environment.get("VK_GPU_INDEX", "").strip()
    if index and not index.isdecimal():
        raise ValueError(f"VK_GPU_INDEX={index!r} is not a device number")
    if name := environment.get("GRILLY_DEVICE", "").strip():
        return name, "GRILLY_DEVICE"
    return f"vulkan:{index}" if index else None, "VK_GPU_INDEX"


def _cache_folder(environment: Mapping[str, str]) -> str:
    if folder := environment.get("GRILLY_CACHE_DIR"):
        return os.path.abspath(os.path.expanduser(folder))
    variable, default = {
        "win32": ("LOCALAPPDATA", "~/AppData/Local"),
        "darwin": ("XDG_CACHE_HOME", "~/Library/Caches"),
    }.get(sys.platform, ("XDG_CACHE_HOME", "~/.cache"))
    return os.path.join(environment.get(variable) or os.path.expanduser(default), "grilly")


def read_settings(environment: Mapping[str, str]) -> Settings:
    device, device_variable = _device(environment)
    return Settings(
        device=device,
        device_variable=device_variable,
        allow_software=_switch(environment, "ALLOW_CPU_VULKAN"),
        strict=_switch(environment, "GRILLY_STRICT"),
        default_dtype=_default_dtype(environment.get("GRILLY_DEFAULT_DTYPE", "")),
        disabled=_disabled(environment.get("GRILLY_DISABLE", "")),
        memory_limit_bytes=_size_bytes(environment, "GRILLY_MEMORY_LIMIT"),
        cache_folder=_cache_folder(environment),
        cache_limit_bytes=_size_bytes(environment, "GRILLY_CACHE_LIMIT") or _CACHE_LIMIT_BYTES,
        debug=_switch(environment, "GRILLY_DEBUG"),
        validation=_switch(environment, "GRILLY_VALIDATION"),
    )


settings = read_settings(os.environ)
