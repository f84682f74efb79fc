"""Random 32-bit words, from a generator or from strings. The algebras make vectors of them."""

import hashlib
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

import grilly.array as xp
from grilly_nn._runtime._devices import resolve
from grilly_nn._runtime._generators import generator_for
from grilly_nn.vsa._operands import Shape

# Gives a batch with this many independent uint32 words for each vector.
Source = Callable[[int], xp.ndarray]


def drawn(batch: Shape, generator: Any, device: Any) -> Source:
    stream = generator_for(generator, device)
    return lambda count: stream.integers(0, 2**32, (*batch, count), dtype=xp.uint32)


def hashed(name: str, text: str | Sequence[str], device: Any) -> Source:
    """The words are the SHAKE-256 output for the UTF-8 text, read as little-endian."""
    texts = [text] if isinstance(text, str | bytes) else list(text)
    for one in texts:
        if not isinstance(one, str):
            raise TypeError(f"{name}: needs a string or strings, not {type(one).__name__}")
    batch = () if isinstance(text, str) else (len(texts),)
    hashes = [hashlib.shake_256(one.encode("utf-8", "surrogatepass")) for one in texts]

    def words(count: int) -> xp.ndarray:
        data = np.frombuffer(b"".join(one.digest(4 * count) for one in hashes), "<u4")
        return xp.asarray(data.reshape(*batch, count), device=resolve(device), copy=True)

    return words


def uniform(words: xp.ndarray, dtype: Any) -> xp.ndarray:
    """Floats strictly between 0 and 1. They are exact in float32, so alike on every device."""
    real = xp.float64 if xp.finfo(dtype).bits == 64 else xp.float32
    return (xp.astype(words >> 9, real) + 0.5) * 2.0**-23


def angles(words: xp.ndarray, dtype: Any) -> xp.ndarray:
    """Uniform between -pi and pi."""
    return (uniform(words, dtype) - 0.5) * math.tau


def normal(source: Source, count: int, dtype: Any) -> xp.ndarray:
    """Standard normal floats, by Box and Muller's method."""
    words = source(2 * count)
    radii = xp.sqrt(-2 * xp.log(uniform(words[..., 0::2], dtype)))
    result: xp.ndarray = radii * xp.cos(angles(words[..., 1::2], dtype))
    return result
