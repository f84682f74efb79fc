"""A child process of the doctor: compares a few kinds of kernel with NumPy on the named device."""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np

import grilly
import grilly.array

# Each takes the namespace and a matrix.
_CHECKS: dict[str, Callable[[Any, Any], Any]] = {
    "transfer": lambda xp, x: x.T.copy(),
    "elementwise": lambda xp, x: xp.exp(-x * x) + xp.sqrt(x),
    "64-bit integers": lambda xp, x: (x * 1024).astype(xp.int64) * 3_000_000_019 // 7,
    "reduction": lambda xp, x: xp.sum(x, axis=1),
    "matrix product": lambda xp, x: x @ x.T,
    "sort": lambda xp, x: xp.sort(x),
}
# The data is positive, so that nothing cancels and rounding stays far below this.
_RELATIVE_TOLERANCE = 1e-4


def _fault(check: Callable[[Any, Any], Any], data: Any) -> str | None:
    expected = check(np, data)
    try:
        actual = grilly.array.asnumpy(check(grilly.array, grilly.array.asarray(data)))
    except (RuntimeError, MemoryError) as error:
        return f"{type(error).__name__}: {error}"
    if expected.dtype.kind == "f":
        right = np.isclose(actual, expected, rtol=_RELATIVE_TOLERANCE, atol=0)
    else:
        right = actual == expected
    return None if right.all() else f"{np.sum(~right)} of {right.size} values differ from NumPy's"


def main(label: str) -> int:
    grilly.set_default_device(label)
    data = np.random.default_rng(0).random((37, 67), dtype=np.float32)
    failed = False
    for name, check in _CHECKS.items():
        fault = _fault(check, data)
        print(f"{name:<17}{f'FAILED: {fault}' if fault else 'ok'}")
        failed |= fault is not None
    return int(failed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
