"""The output of PCG64 and PCG64DXSM on a device."""

from typing import Any

import numpy as np

from grilly import _native
from grilly._compiler.shader import WORKGROUP_SIZE, shader
from grilly._native import Array
from grilly._runtime import _dtypes
from grilly._runtime._counts import ceiling_divide
from grilly._runtime._device import Device

_FACTOR, _DXSM_FACTOR = 0x2360ED051FC65DA44385DF649FCCF645, 0xDA942042E4DD58B5
# Jumping to an invocation's first word costs about as much as making this many.
_WORDS_OF_AN_INVOCATION = 64


def _halves(number: int) -> list[int]:
    return [number % 2**64, (number >> 64) % 2**64]


class PcgWords:
    """At least `count` words of 32 bits from the generator's present state on.

    A draw of such words begins with the half that the last one has left over. One of 64-bit units
    (`is_wide`) leaves that half for later.
    """

    is_twister = False

    def __init__(self, bits: Any, count: int, is_wide: bool, device: Device) -> None:
        self._bits, self._state, self._is_wide = bits, bits.state, is_wide
        self._held = 0 if is_wide else self._state["has_uint32"]
        is_dxsm = isinstance(bits, np.random.PCG64DXSM)
        self._kind: Any = np.random.PCG64DXSM if is_dxsm else np.random.PCG64
        factor = _DXSM_FACTOR if is_dxsm else _FACTOR
        state, increment = self._state["state"]["state"], self._state["state"]["inc"]
        longs = ceiling_divide(count, 2)
        memory = _native.empty(device._context, (2 + 2 * longs,), _dtypes.uint32)
        shader("random/pcg.comp", DXSM=int(is_dxsm), WORDS=_WORDS_OF_AN_INVOCATION).launch(
            ceiling_divide(longs, WORKGROUP_SIZE * _WORDS_OF_AN_INVOCATION),
            words=memory[2:],
            count=longs,
            # DXSM scrambles the state before a step, and the other after.
            state=_halves(state if is_dxsm else state * factor + increment),
            factor=_halves(factor),
            increment=_halves(increment),
        )
        if self._held:
            memory[1:2] = self._state["uinteger"]
        self.array: Array = memory[2 - self._held :]

    def consume(self, count: int) -> None:
        """Leaves the generator as NumPy would after the first `count` words."""
        if count == 0:
            return
        state, fresh = self._state, count - self._held
        # The caller holds the generator's lock, which `random_raw` would wait for.
        scratch = self._kind(0)
        scratch.state = state | {"bit_generator": self._kind.__name__}
        if fresh:
            last = scratch.advance((fresh - 1) // 2).random_raw()
        if not self._is_wide:
            state["has_uint32"] = fresh % 2
            state["uinteger"] = last >> 32 if fresh else state["uinteger"]
        self._bits.state = state | {"state": scratch.state["state"]}
