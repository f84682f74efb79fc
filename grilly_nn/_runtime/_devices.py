"""PyTorch's names for devices. "cuda", like "mps" and "xpu", is the default GPU."""

import functools
import re
from typing import Any, Self

import grilly
import grilly.array as xp
from grilly_nn._runtime._naming import public

_INFO = xp.__array_namespace_info__()
_NAME = re.compile(r"(cuda|vulkan|mps|xpu)(?::([0-9]+))?")
_outer_defaults: list[Any] = []


def gpus() -> list[Any]:
    return [found for found in _INFO.devices() if found.kind != "host"]


def resolve(given: Any) -> Any:
    """The Grilly device that `given` names. None names the default device."""
    if given is None:
        return _INFO.default_device()
    if isinstance(given, device):
        return given._target
    if isinstance(given, int):
        given = f"cuda:{given}"
    if not isinstance(given, str):
        if given not in _INFO.devices():
            raise TypeError(f"a device is a string, an index or a device, not {given!r}")
        return given
    if given in ("cpu", "cpu:0"):
        return _INFO.devices()[-1]
    match = _NAME.fullmatch(given)
    if match is None:
        raise RuntimeError(f"unknown device {given!r}; use 'cpu', 'cuda' or 'cuda:N'")
    found, index = gpus(), int(match[2] or 0)
    if index >= len(found):
        raise RuntimeError(f"there is no device {given!r}; `grilly doctor` says why")
    if match[2] is None and _INFO.default_device() in found:
        return _INFO.default_device()
    return found[index]


@public("grilly_nn")
class device(str):
    """A device, as in `device("cuda")`. It is Grilly's name for it, so `grilly.array` takes it.

    `type` is "cuda" for any GPU and "cpu" for the host. Within a `with` block on it, it is the
    default device of every thread.
    """

    _target: Any

    def __new__(cls, type: Any, index: int | None = None) -> Self:
        target = resolve(type if index is None else f"{type}:{index}")
        made = super().__new__(cls, str(target))
        made._target = target
        return made

    @property
    def type(self) -> str:
        """ "cuda" or "cpu"."""
        return "cpu" if self._target.kind == "host" else "cuda"

    @property
    def index(self) -> int | None:  # type: ignore[override]
        """The number of the GPU; None for `cpu`."""
        return None if self.type == "cpu" else int(self.partition(":")[2])

    def __eq__(self, other: object) -> bool:
        try:
            return isinstance(other, (str, type(self._target))) and resolve(other) is self._target
        except RuntimeError:
            return False

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(self._target)

    def __enter__(self) -> Self:
        _outer_defaults.append(_INFO.default_device())
        grilly.set_default_device(self._target)
        return self

    def __exit__(self, *error: object) -> None:
        grilly.set_default_device(_outer_defaults.pop())

    def __repr__(self) -> str:
        return f"device({str(self)!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        return device, (str(self),)


described = functools.cache(device)
