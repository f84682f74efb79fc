"""The sequence of MT19937 on a device.

One workgroup can follow it only a block at a time, so a long stretch is cut into lanes. Their keys
come from jumps (Haramoto, Matsumoto, Nishimura, Panneton and L'Ecuyer, 2008), each round of which
doubles their number. A polynomial over GF(2) is an integer here, with a bit for each power.
"""

import functools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grilly import _native
from grilly._compiler.shader import shader, workgroups_for
from grilly._native import Array
from grilly._ops.pieces import UNTILED_WORK, Work, long_shader
from grilly._runtime import _dtypes
from grilly._runtime._counts import ceiling_divide
from grilly._runtime._device import Device

_KEY_WORDS, _MIDDLE, _TWIST = 624, 397, 0x9908B0DF
_DEGREE = 19937
_LANE_BITS = 19
_PARTS_OF_A_JUMP = 64


def _coefficients(polynomial: int) -> NDArray[Any]:
    data = polynomial.to_bytes(ceiling_divide(polynomial.bit_length(), 8), "little")
    return np.unpackbits(np.frombuffer(data, np.uint8), bitorder="little")


@functools.cache
def _characteristic_powers() -> list[int]:
    """Of the recurrence's polynomial, by Horner's rule on the formula in its authors' paper."""
    polynomial = 1
    for bit in range(32):
        lower = int(bit < 31)
        polynomial = (polynomial << _KEY_WORDS - lower) ^ (polynomial << _MIDDLE - lower)
        polynomial ^= _TWIST >> bit & 1
    powers: list[int] = np.flatnonzero(_coefficients(polynomial)).tolist()
    return powers


@functools.cache
def _jump(bits: int) -> int:
    """t^(2^bits - 1) modulo that polynomial."""
    if bits == 0:
        return 1
    half = _coefficients(_jump(bits - 1))
    spread = np.zeros(2 * len(half), np.uint8)
    spread[1::2] = half
    polynomial = int.from_bytes(np.packbits(spread, bitorder="little").tobytes(), "little")
    powers = _characteristic_powers()
    # So many leading terms can be cancelled at once without changing one another.
    gap = _DEGREE - powers[-2]
    while (excess := polynomial.bit_length() - _DEGREE) > 0:
        shift = max(excess - gap, 0)
        top, multiple = polynomial >> _DEGREE + shift, 0
        for power in powers:
            multiple ^= top << power
        polynomial ^= multiple << shift
    return polynomial


@functools.cache
def _terms(bits: int, device: Device) -> Array:
    """For a jump of 2^bits words. None is zero: most of a key's first word is not of the state."""
    powers = np.flatnonzero(_coefficients(_jump(bits))) + 1
    return _native.adopt_host(device._context, powers.astype(np.uint32))


def _follow(keys: Array, lane_words: int, count: int) -> Array:
    words = _native.allocate(keys, (count,), _dtypes.uint32)
    shader("random/twister.comp").launch(
        ceiling_divide(count, lane_words),
        keys=keys,
        words=words,
        lane_words=lane_words,
        count=count,
    )
    return words


def _keys_of_lanes(key: NDArray[Any], lanes: int, device: Device) -> Array:
    first = np.zeros((lanes, _KEY_WORDS), np.uint32)
    first[0] = key
    keys = _native.adopt_host(device._context, first)
    for level in range((lanes - 1).bit_length()):
        later, terms = keys[2**level : 2 ** (level + 1)], _terms(_LANE_BITS + level, device)
        sequence_words = _DEGREE + _KEY_WORDS
        work = Work(UNTILED_WORK * later.size * terms.size, "float32")
        long_shader("random/twister_jump.comp", work).launch(
            workgroups_for(later.size) * _PARTS_OF_A_JUMP,
            sequences=_follow(keys, sequence_words, len(later) * sequence_words),
            terms=terms,
            keys=later,
            count=later.size,
            sequence_words=sequence_words,
            term_count=terms.size,
            part_terms=ceiling_divide(terms.size, _PARTS_OF_A_JUMP),
            parts=_PARTS_OF_A_JUMP,
        )
    return keys


class TwisterWords:
    """At least `count` untempered words from the generator's present state on."""

    is_twister = True

    def __init__(self, bits: Any, count: int, is_wide: bool, device: Device) -> None:
        self._bits, self._state = bits, bits.state
        key, self._start = self._state["state"]["key"], self._state["state"]["pos"]
        total = ceiling_divide(self._start + count, _KEY_WORDS) * _KEY_WORDS
        keys = _keys_of_lanes(key, ceiling_divide(total, 2**_LANE_BITS), device)
        self._blocks = _follow(keys, 2**_LANE_BITS, total)
        self.array: Array = self._blocks[self._start :]

    def consume(self, count: int) -> None:
        """Leaves the generator as NumPy would after the first `count` words. Waits for its key."""
        if count == 0:
            return
        end = self._start + count
        first = (end - 1) // _KEY_WORDS * _KEY_WORDS
        key = _native.read_host(self._blocks[first : first + _KEY_WORDS])
        # NumPy reads a key item by item, which is quickest from a list.
        self._bits.state = self._state | {"state": {"key": key.tolist(), "pos": end - first}}
