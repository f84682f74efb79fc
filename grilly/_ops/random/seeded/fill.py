"""Fills an array with the samples that NumPy would draw, and advances its bit generator.

The work goes in rounds. Each makes a stretch of the generator's words, and turns them into samples.
Where attempts can be rejected, the host then waits to learn how many words were used. A round ends
early at a comparison within rounding of its threshold, and NumPy itself draws that one sample.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grilly import _native
from grilly._compiler.shader import shader, workgroups_for
from grilly._native import Array
from grilly._ops.elementwise.operations import OPERATIONS
from grilly._ops.random.seeded.methods import Method
from grilly._ops.random.seeded.pcg import PcgWords
from grilly._ops.random.seeded.twister import TwisterWords
from grilly._ops.scan import scan_on_device
from grilly._runtime import _dtypes
from grilly._runtime._counts import ceiling_divide

# A round has at most this many words or units, and takes at most this share of the memory.
_MOST_OF_A_ROUND, _MEMORY_SHARE = 2**27, 16
_MASK_UNITS = 32
_ARRAYS = ("table", "masks", "totals", "report")
_UNUSED: dict[str, Any] = dict.fromkeys(_ARRAYS) | {"lowest": 0, "span": 0, "bound": 0}

_WORDS: tuple[tuple[tuple[type, ...], type[PcgWords | TwisterWords]], ...] = (
    ((np.random.PCG64, np.random.PCG64DXSM), PcgWords),
    ((np.random.MT19937,), TwisterWords),
)


def has_shader(bits: object) -> bool:
    return any(isinstance(bits, kinds) for kinds, _ in _WORDS)


def _units_for(method: Method, wanted: int, most_words: int) -> int:
    """Nearly always enough for `wanted` accepted attempts. Whole masks are whole words too."""
    mean = method.mean_units
    units = wanted if mean is None else math.ceil(mean * (wanted + 4 * math.sqrt(wanted)))
    most = most_words * 32 // max(method.unit_bits, 32)
    return ceiling_divide(min(units, most), _MASK_UNITS) * _MASK_UNITS


def _run_round(bits: Any, method: Method, result: Array) -> tuple[int, bool]:
    """Gives how many samples it has written, and whether it has stopped at one for NumPy."""
    device, wanted = result.device, result.size // method.samples
    most_words = min(_MOST_OF_A_ROUND, device._context.limit_bytes // (4 * _MEMORY_SHARE))
    units = _units_for(method, wanted, most_words)
    wanted = min(wanted, units)
    count = ceiling_divide((units + method.longest - 1) * method.unit_bits, 32)
    make_words = next(make for kinds, make in _WORDS if isinstance(bits, kinds))
    words = make_words(bits, count, method.unit_bits > 32, device)

    def launch(invocations: int, marks: bool = False, **arrays: Array) -> None:
        shader(
            method.path,
            T=method.dtype,
            UNIT_BITS=method.unit_bits,
            YIELD=method.samples,
            LONGEST=method.longest,
            TWISTER=int(words.is_twister),
            REJECTS=int(method.mean_units is not None),
            MARKS=int(marks),
            **method.choices,
        ).launch(
            workgroups_for(invocations),
            words=words.array,
            result=None if marks else result[: wanted * method.samples],
            units=units,
            wanted=wanted,
            **_UNUSED | dict(method.arguments) | arrays,
        )

    if method.mean_units is None:
        launch(wanted)
        used, accepted = wanted, wanted
    else:
        masks = _native.allocate(result, (units // _MASK_UNITS,), _dtypes.uint32)
        report = _native.adopt_host(device._context, np.full(3, 2**31 - 1, np.uint32))
        launch(masks.size, True, masks=masks, report=report)
        totals = scan_on_device("add", OPERATIONS["bitwise_count"](masks), 0, _dtypes.uint32)
        launch(units, masks=masks, totals=totals, report=report)
        _, used, accepted = _native.read_host(report).tolist()
    words.consume(ceiling_divide(used * method.unit_bits, 32))
    return accepted * method.samples, accepted < wanted and used < units


def fill(result: Array, bits: Any, method: Method, numpys: Callable[[int], NDArray[Any]]) -> None:
    """`result` has one axis, of whole attempts. `numpys(count)` draws such samples from `bits`."""
    done = 0
    if result.nbytes > result.device._context.limit_bytes:
        # Otherwise a whole round of words would be made first.
        raise MemoryError(f"random: {result.nbytes:,} bytes of samples do not fit {result.device}")
    result = _native.view(result, result.shape, result._strides, dtype=method.dtype)
    while done < result.size:
        with bits.lock:
            written, is_doubtful = _run_round(bits, method, result[done:])
        done += written
        if is_doubtful:
            decided = _native.adopt_host(result.device._context, numpys(method.samples))
            result[done : done + method.samples] = decided
            done += method.samples
