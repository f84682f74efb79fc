"""Work that fills a device, done many times. Its results are exact, so any race shows."""

import functools
from typing import Any

import numpy as np

import grilly
from grilly._cli._doctor.report.checks.check import Data, check

_MANY = (1 << 20) + 3
_repeated = functools.partial(check, "races", runs=20)


@_repeated(["float32"])
def sum_and_running_sum(xp: Any, data: Data) -> Any:
    x = data.whole(9, _MANY)
    return xp.sum(x), xp.cumsum(x)


@_repeated(["int32"])
def sort_and_count(xp: Any, data: Data) -> Any:
    return xp.sort(data.spread(_MANY)), xp.bincount(data.whole(7, _MANY))


@_repeated(["float32", "float16"])
def product(xp: Any, data: Data) -> Any:
    a, b = data.whole(3, 384, 512), data.whole(3, 512, 384)
    # NumPy's own float16 product is slow.
    return (a.astype("float32") @ b).astype(data.dtype) if xp is np else a @ b


@_repeated(["int8"], portable=True)
def writes_to_neighbouring_bytes(xp: Any, data: Data) -> Any:
    x = data.spread(_MANY)
    for start in range(3):
        x[start::4] = data.spread(len(x[start::4]))
    return x


@_repeated(["int32"])
def chain_of_dependent_launches(xp: Any, data: Data) -> Any:
    """Each step reads what the last wrote, and takes over the memory of the one before."""

    def steps(x: Any) -> Any:
        for _ in range(10):
            x = x[::-1] * 3 + x + x.max()
        return x

    x = data.spread(100_003)
    replayed = steps if xp is np else grilly.jit(steps)
    return replayed(replayed(replayed(steps(x))))


@_repeated(["float32"])
def reads_between_launches(xp: Any, data: Data) -> Any:
    """The host sees each result arrive in mapped memory, and sends it back."""
    x = data.whole(9, 9001)
    for _ in range(20):
        x = (x + float(xp.sum(x))) % 9
    return x
