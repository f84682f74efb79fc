"""Makes elementwise operations of formulas, so that samples are pending and fuse."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grilly import _native
from grilly._compiler.loops import OPERAND_NAMES, Loop
from grilly._ops.random.philox import HOST_CHUNK
from grilly._ops.random.tracing import Value, to_glsl
from grilly._runtime import _dtypes, _views
from grilly._runtime._dtypes import DType, OperandType

# A formula of this cost runs in a kernel of its own. Fusing would save little of its time, and
# would compile its long code again for every consumer.
LONG = 200

_INCLUDES = {
    "philox(": "random/philox.glsl",
    "divide": "math/divide.glsl",
    "math_sqrt(": "math/sqrt.glsl",
}


@dataclass(frozen=True, eq=False)
class Sampler:
    """A formula, which takes the floating dtype to compute in and then its operands.

    `kinds` has a letter for each operand: p for a position in the stream, which the key follows,
    u for uint64, i for int64 and f for that floating dtype.
    """

    formula: Callable[..., Value]
    kinds: str
    cost: int

    @property
    def takes_positions(self) -> bool:
        """Whether it reads the stream itself. Any other is given 64 bits for each sample."""
        return self.kinds[0] == "p"

    def output(self, real: DType) -> DType:
        return _loop(self, real).output

    def inputs(self, real: DType) -> tuple[DType, ...]:
        named = {"i": _dtypes.int64, "f": real}
        return tuple(named.get(kind, _dtypes.uint64) for kind in self.kinds)

    @np.errstate(all="ignore")
    def on_host(self, real: DType, *operands: Any) -> NDArray[Any]:
        arrays = np.broadcast_arrays(*map(np.asarray, operands, self.inputs(real)))
        flat = [array.reshape(-1) for array in arrays]
        parts = [
            self.formula(real, *(array[at : at + HOST_CHUNK] for array in flat))
            for at in range(0, max(flat[0].size, 1), HOST_CHUNK)
        ]
        return np.concatenate(parts).reshape(arrays[0].shape)

    def __call__(self, real: DType, *operands: Any) -> _native.Array:
        if self.cost < LONG:
            return _operation(self, real)(*operands)
        bits, *parameters = operands
        # Every mixture of layouts and scalars would be another kernel.
        if any(type(it) is _native.Array for it in parameters):
            for at, dtype in enumerate(self.inputs(real)[1:]):
                spread = _views.allocate(bits, bits.shape, dtype)
                spread[...] = parameters[at]
                parameters[at] = spread
        result = _operation(self, real)(bits, *parameters)
        _native.evaluate(result)
        return result


def sampler(kinds: str, cost: int) -> Callable[[Callable[..., Value]], Sampler]:
    """A decorator for a formula. `cost` is a table row's."""
    return lambda formula: Sampler(formula, kinds, cost)


@functools.cache
def _loop(sampler: Sampler, real: DType) -> Loop:
    function, inputs = f"random_{sampler.formula.__name__}_{real.name}", sampler.inputs(real)
    text, output = to_glsl(function, functools.partial(sampler.formula, real), inputs)
    includes = "".join(f'#include "{path}"\n' for use, path in _INCLUDES.items() if use in text)
    return Loop(
        inputs,
        output,
        f"{function}({', '.join(OPERAND_NAMES[: len(inputs)])})",
        functools.partial(sampler.on_host, real),
        sampler.cost,
        None,
        definitions=includes + text,
    )


@functools.cache
def _operation(sampler: Sampler, real: DType) -> _native.Operation:
    def resolve(types: Sequence[OperandType]) -> Loop:
        return _loop(sampler, real)

    return _native.Operation(
        f"random_{sampler.formula.__name__}", len(sampler.kinds), resolve, None
    )
