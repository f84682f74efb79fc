"""Philox 4x32-10, and the stream of 64-bit values that a key names."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from grilly._ops.random.tracing import Symbol, Value, call

_LOW = np.uint64(0xFFFFFFFF)
_HALF = np.uint64(32)
_MULTIPLIERS = np.uint64(0xD2511F53), np.uint64(0xCD9E8D57)
_KEY_STEPS = np.uint64(0x9E3779B9), np.uint64(0xBB67AE85)
# Intermediate arrays of this many elements stay in the processor's cache.
HOST_CHUNK = 8192


def philox(counter_low: Value, counter_high: Value, key: Value) -> tuple[Value, Value]:
    """The block's low and high 64 bits, as shaders/random/philox.glsl computes them."""
    if isinstance(key, Symbol):
        return call("philox", counter_low, counter_high, key)
    first, second = counter_low & _LOW, counter_low >> _HALF
    third, fourth = counter_high & _LOW, counter_high >> _HALF
    low_key, high_key = key & _LOW, key >> _HALF
    for _ in range(10):
        left, right = first * _MULTIPLIERS[0], third * _MULTIPLIERS[1]
        # The high halves of the second and fourth word and of the keys are masked where they mix.
        first = ((right >> _HALF) ^ second ^ low_key) & _LOW
        third = ((left >> _HALF) ^ fourth ^ high_key) & _LOW
        second, fourth = right, left
        low_key, high_key = low_key + _KEY_STEPS[0], high_key + _KEY_STEPS[1]
    return first | (second << _HALF), third | (fourth << _HALF)


def bits_at(position: Value, key: Value, attempt: Value = 0) -> Value:
    """The stream's value at `position`. Each `attempt` has a stream of its own."""
    low, high = philox(position >> 1, attempt, key)
    return np.where((position & 1) == 0, low, high)


def bits_from(start: int, count: int, key: int) -> NDArray[Any]:
    """`bits_at` for consecutive positions on the host, using both halves of each block."""
    pairs = np.empty((count // 2 + 1, 2), np.uint64)
    for at in range(0, len(pairs), HOST_CHUNK):
        part = pairs[at : at + HOST_CHUNK]
        blocks = (np.arange(at, at + len(part), dtype=np.uint64) + start // 2) & (2**63 - 1)
        part[:, 0], part[:, 1] = philox(blocks, np.uint64(0), np.uint64(key))
    return pairs.reshape(-1)[start % 2 :][:count]


def attempt_bits(seed: Value, attempt: Value) -> tuple[Value, Value]:
    """Two values for one attempt of a rejection loop, from the element's own 64 bits."""
    return philox(attempt, np.uint64(2**63), seed)
