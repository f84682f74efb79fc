"""Times emulated float64 beside the device's own: `python -m benchmarks.emulation`.

Each of the two runs in a process of its own, and every answer is checked against NumPy's. For
whole programs, run `python -m benchmarks.programs` with `GRILLY_DISABLE=float64`.
"""

import argparse
import multiprocessing
import os
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import Any, NamedTuple

import numpy as np

from benchmarks.libraries import Grilly
from benchmarks.timing import settled

_CALLS, _SECONDS = 5, 0.2
_CHECKED_SIDE = 64


class Row(NamedTuple):
    name: str
    function: Callable[..., Any]
    """Takes a namespace and three square matrices."""
    side: int = 8192
    target: float | None = None
    """The least share of the native speed."""


ROWS = (
    Row("a * b + c", lambda xp, a, b, c: a * b + c, target=0.5),
    Row("sum", lambda xp, a, b, c: xp.sum(a), target=0.5),
    Row("a / b", lambda xp, a, b, c: a / b),
    Row("sqrt(abs(a))", lambda xp, a, b, c: xp.sqrt(abs(a))),
    Row("exp", lambda xp, a, b, c: xp.exp(a)),
    Row("matmul", lambda xp, a, b, c: a @ b, side=2048),
)


def _time_rows(disabled: str, scale: float) -> list[float]:
    os.environ["GRILLY_DISABLE"] = disabled
    import grilly
    from grilly._ops.rates import find_rates

    ours, rng = Grilly(), np.random.default_rng(0)
    # Or a probe of these would come within the first row's time.
    find_rates(grilly.default_device(), ("bytes", "float32", "float64"))
    block = rng.standard_normal((3, _CHECKED_SIDE, _CHECKED_SIDE))

    def time_row(row: Row) -> float:
        found = ours.download(row.function(ours.xp, *map(ours.upload, block)))
        np.testing.assert_allclose(found, row.function(np, *block), rtol=1e-12, atol=1e-11)
        repeats = max(round(row.side * scale**0.5 / _CHECKED_SIDE), 1)
        inputs = [ours.xp.tile(ours.upload(it), (repeats, repeats)) for it in block]
        ours.compute(inputs)

        def once() -> float:
            start = time.perf_counter()
            for _ in range(_CALLS):
                assert ours.evaluate is not None
                ours.evaluate(row.function(ours.xp, *inputs))
            ours.wait(None)
            return time.perf_counter() - start

        once()
        return settled(once, _SECONDS) / _CALLS

    return [time_row(row) for row in ROWS]


def main(arguments: Sequence[str] | None = None) -> None:
    """Print a table of both times, and the share of the native speed that emulation reaches."""
    parser = argparse.ArgumentParser(prog="python -m benchmarks.emulation", description=__doc__)
    parser.add_argument("--scale", type=float, default=1.0, help="of the arrays' sizes")
    scale = parser.parse_args(arguments).scale
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool:
        native, emulated = pool.map(_time_rows, ("", "float64"), (scale, scale))
    print("| Row | Native, ms | Emulated, ms | Share of the speed | Target |\n" + "|---" * 5 + "|")
    for row, own, slow in zip(ROWS, native, emulated, strict=True):
        times = f"{own * 1e3:.3f} | {slow * 1e3:.3f}"
        print(f"| `{row.name}` | {times} | {own / slow:.2f} | {row.target or ''} |")


if __name__ == "__main__":
    main()
