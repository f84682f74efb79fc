"""Finding devices, naming them and choosing the default."""

from __future__ import annotations

import atexit
import functools
import os
import re
import threading
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

from grilly import _native
from grilly._runtime._drivers import Traits, identity_of, traits_of
from grilly._runtime._settings import settings
from grilly._runtime._warnings import FallbackWarning, warn

_KINDS_BEST_FIRST = ("discrete", "integrated", "virtual", "other", "software")
_NO_MEMORY_LIMIT = 2**63 - 1

_native.options.strict = settings.strict
_native.options.fusion = "fusion" not in settings.disabled
_native.options.debug = settings.debug

_lock = threading.RLock()
_default: Device | None = None
opened: list[Device] = []  # the Vulkan devices in use


class Device:
    """Where arrays live: `Device("vulkan:0")`, or `Device("cpu")` for NumPy on the host.

    There is one object for each device. It is opened when it gets its first array.

    >>> str(Device("cpu"))
    'cpu'
    """

    __module__ = "grilly"
    _label: str
    _adapter: _native.Adapter | None
    _capabilities: Mapping[str, bool]
    _limits: Mapping[str, int]
    _traits: Traits
    _has_float64: bool
    _opened: _native.Context | None

    def __new__(cls, name: str | Device) -> Device:
        if isinstance(name, Device):
            return name
        if not isinstance(name, str):
            raise TypeError(f"a device is a grilly.Device or a string, not {name!r}")
        if name == "cpu":
            return _CPU
        match = re.fullmatch(r"vulkan(?::([0-9]+))?", name)
        if match is None:
            raise ValueError(f"unknown device {name!r}; use 'cpu' or 'vulkan:N'")
        found = survey()
        if (index := int(match[1] or 0)) >= len(found.usable):
            known = [f"{device} is {device.name}" for device in found.usable]
            raise ValueError(f"there is no device {name}: {'; '.join([*known, *found.obstacles])}")
        return found.usable[index]

    def __eq__(self, other: object) -> bool:
        """It equals its label, as a dtype does: NumPy programs write `x.device == "cpu"`."""
        return other is self or (other == self._label if isinstance(other, str) else NotImplemented)

    __hash__ = object.__hash__

    @property
    def name(self) -> str:
        """The product name."""
        return self._adapter.name if self._adapter else "host"

    @property
    def kind(self) -> str:
        """One of discrete, integrated, virtual, software and other; host for `cpu`."""
        return self._adapter.kind if self._adapter else "host"

    @property
    def driver(self) -> str:
        """The driver and its version."""
        if self._adapter is None:
            return f"NumPy {np.__version__}"
        return f"{self._adapter.driver}, Vulkan {self._adapter.api_version}"

    @property
    def capabilities(self) -> Mapping[str, bool]:
        """The optional features, less those in `GRILLY_DISABLE` and those known to fail."""
        return self._capabilities

    @property
    def limits(self) -> Mapping[str, int]:
        """Sizes that the driver reports. Empty for `cpu`."""
        return self._limits

    @functools.cached_property
    def _context(self) -> _native.Context:
        return self._opened or self._open()

    def _open(self) -> _native.Context:
        assert self._adapter is not None
        with _lock:
            if self._opened is None:
                self._opened = _native.Context(
                    device=self,
                    adapter=self._adapter,
                    limit_bytes=settings.memory_limit_bytes or _NO_MEMORY_LIMIT,
                    float64=self._has_float64,
                    narrow_index="narrow_index" not in settings.disabled,
                )
                opened.append(self)
            return self._opened

    def __str__(self) -> str:
        return self._label

    def __repr__(self) -> str:
        return f"Device({self._label!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        return Device, (self._label,)


def _make_device(label: str, adapter: _native.Adapter | None) -> Device:
    device = object.__new__(Device)
    device._label = label
    device._adapter = adapter
    capabilities = {"float64": True}
    device._traits = Traits()
    if adapter is not None:
        device._traits = traits_of(identity_of(adapter))
        withheld = settings.disabled.union(device._traits.withheld)
        capabilities = {
            name: present and name not in withheld for name, present in adapter.capabilities.items()
        }
    device._capabilities = MappingProxyType(capabilities)
    device._limits = MappingProxyType(adapter.limits if adapter else {})
    device._has_float64 = capabilities["float64"]
    device._opened = None if adapter else _native.Context(device)
    return device


_CPU = _make_device("cpu", None)


class Survey(NamedTuple):
    usable: tuple[Device, ...]
    obstacles: tuple[str, ...]  # why there are no more
    adapters: tuple[_native.Adapter, ...] = ()  # usable or not
    error: str = ""  # from starting Vulkan


@functools.cache
def _survey() -> Survey:
    try:
        adapters = _native.list_adapters(settings.validation)
    except (RuntimeError, MemoryError) as error:
        return Survey((), (str(error),), error=str(error))
    usable: list[Device] = []
    obstacles = [] if adapters else ["the Vulkan loader found no device"]
    for adapter in sorted(adapters, key=lambda adapter: _KINDS_BEST_FIRST.index(adapter.kind)):
        if adapter.missing:
            obstacles.append(f"{adapter.name} lacks {', '.join(adapter.missing)}")
        elif adapter.kind == "software" and not settings.allow_software:
            obstacles.append(f"{adapter.name} is a software driver (ALLOW_CPU_VULKAN=1 admits it)")
        else:
            usable.append(_make_device(f"vulkan:{len(usable)}", adapter))
    return Survey(tuple(usable), tuple(obstacles), tuple(adapters))


def survey() -> Survey:
    with _lock:
        return _survey()


def devices() -> list[Device]:
    """The usable Vulkan devices, discrete GPUs first, and then `cpu`."""
    return [*survey().usable, _CPU]


def is_available() -> bool:
    """Whether there is a usable Vulkan device."""
    return bool(survey().usable)


def _choose_default() -> Device:
    if settings.device is not None:
        try:
            return Device(settings.device)
        except ValueError as error:
            raise ValueError(f"{settings.device_variable}: {error}") from None
    found = survey()
    if found.usable:
        return found.usable[0]
    reason = f"no usable GPU: {'; '.join(found.obstacles)}. `grilly doctor` gives the remedy"
    if _native.options.strict:
        raise RuntimeError(f"{reason}. GRILLY_STRICT forbids running on the host instead")
    warn(f"{reason}. Arrays are on 'cpu' and NumPy computes them", FallbackWarning)
    return _CPU


def default_device() -> Device:
    """The device of arrays made without `device=`.

    That is the one set by `set_default_device`, `GRILLY_DEVICE` or `VK_GPU_INDEX`, else the first
    GPU, else `cpu` with a warning that says why.
    """
    global _default
    if _default is None:
        with _lock:
            _default = _default or _choose_default()
    return _default


def set_default_device(device: Device | str) -> None:
    """Makes `device` the default, for every thread."""
    global _default
    _default = Device(device)
    _native.forget_plans()


def resolve(device: Device | str | None) -> Device:
    return default_device() if device is None else Device(device)


@atexit.register
def _finish_queued_work() -> None:
    # Drivers tear themselves down at exit, and crash if their threads are still busy.
    if not _native.inherited_vulkan():
        for device in opened:
            device._context.wait_idle()


def _after_fork_in_child() -> None:
    global _lock
    _lock = threading.RLock()
    _native.after_fork_in_child()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork_in_child)
