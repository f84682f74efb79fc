"""Which PyTorch this interface follows, for scripts that ask before they use a feature."""

import importlib.metadata
import re
from typing import Any

__all__ = ["cuda", "hip"]

_FOLLOWED = "2.13.0"


def _numbers(version: Any) -> tuple[int, ...]:
    text = ".".join(map(str, version)) if isinstance(version, tuple) else str(version)
    release = re.split(r"[^0-9.]", text, maxsplit=1)[0]
    return (*map(int, filter(None, release.split("."))), 0, 0, 0)[:3]


class _Version(str):
    """Ordered by its numbers against strings and tuples, so that 2.13 comes after 2.4."""

    def __lt__(self, other: Any) -> bool:
        return _numbers(self) < _numbers(other)

    def __le__(self, other: Any) -> bool:
        return _numbers(self) <= _numbers(other)

    def __gt__(self, other: Any) -> bool:
        return _numbers(self) > _numbers(other)

    def __ge__(self, other: Any) -> bool:
        return _numbers(self) >= _numbers(other)

    def __reduce__(self) -> tuple[Any, ...]:
        return str, (str(self),)


__version__: str = _Version(f"{_FOLLOWED}+grilly.{importlib.metadata.version('grilly')}")
cuda = hip = None
