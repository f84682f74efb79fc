"""Numbers on the host. Python may have computed anything from them, so a replay needs the same."""

import array
import ctypes
import mmap
import pickle
import random
from typing import Any

import numpy as np

from grilly import _native
from grilly._native import Array
from grilly._runtime._jit._places import Check, Test
from grilly._runtime._jit._values import Author, author_of

# A check keeps a copy, and reads all of it at each call.
_MOST_BYTES = 64 << 20
_BUFFERS: tuple[type, ...] = (np.ndarray, np.void, bytearray, memoryview, array.array, mmap.mmap)
_BUFFERS += (ctypes._SimpleCData, ctypes.Array, ctypes.Structure)


def _is_generator(value: Any) -> bool:
    # NumPy imports `random` on first use, which `import grilly` should not pay for.
    numpys = np.random.RandomState, np.random.Generator, np.random.BitGenerator
    kind = type(value)
    if not issubclass(kind, (numpys, random.Random)) or kind is random.SystemRandom:
        return False
    # Ours derive from NumPy's, and keep recordings in step themselves.
    return all(author_of(base.__module__) is not Author.CORE for base in kind.__mro__)


def holds_data(value: Any) -> bool:
    if type(value) is Array:
        return value.device.kind == "host"
    return issubclass(type(value), _BUFFERS) or _is_generator(value)


def _elements(value: Any) -> np.ndarray[Any, Any]:
    return _native.read_host(value) if type(value) is Array else np.asarray(value)


def _fingerprint(value: Any) -> tuple[Any, ...]:
    elements = _elements(value)
    return elements.shape, elements.dtype.str, elements.tobytes("A")


def data_check(value: Any) -> Check | None:
    """None if there is too much of it."""
    if _is_generator(value):
        return Check(Test.CALL, value, pickle.dumps, pickle.dumps(value))
    if _elements(value).nbytes > _MOST_BYTES:
        return None
    return Check(Test.CALL, value, _fingerprint, _fingerprint(value))
