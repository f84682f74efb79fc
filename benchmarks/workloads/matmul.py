"""Rows for matrix products: large squares in each precision, and a sweep of other shapes."""

from typing import Any

import ml_dtypes
import numpy as np

from benchmarks import checks
from benchmarks.checks import Arrays
from benchmarks.inputs import Inputs
from benchmarks.workload import Workload, one_pass
from benchmarks.workloads.engine import square


def matmul_flops(inputs: Arrays, outputs: Arrays) -> float:
    return 2.0 * outputs[0].size * int(inputs[0].shape[-1])


def product(xp: Any, a: Any, b: Any) -> Any:
    return a @ b


def narrow_product(xp: Any, a: Any, b: Any) -> Any:
    """NumPy alone multiplies bfloat16 to float32."""
    return (a @ b).astype(a.dtype) if xp is np else a @ b


def high_product(xp: Any, a: Any, b: Any) -> Any:
    """Only Grilly's precision changes, so the peers' time is that of true float32."""
    if getattr(xp, "__name__", "") != "grilly.array":
        return a @ b
    xp.fused.set_float32_matmul_precision("high")
    try:
        return a @ b
    finally:
        xp.fused.set_float32_matmul_precision("highest")


def sweep_row(name: str, *sizes: int) -> Workload:
    """A float32 product of batches, if any, by rows by depth by columns. The largest is scaled."""

    def inputs(make: Inputs) -> Arrays:
        if len(sizes) == 4:
            *batch, rows, depth, columns = make.count(sizes[0]), *sizes[1:]
        else:
            scaled = make.count if sum(n > 64 for n in sizes) == 1 else make.side
            *batch, rows, depth, columns = (scaled(n) if n > 64 else n for n in sizes)
        return [make.uniform(*batch, rows, depth), make.uniform(*batch, depth, columns)]

    return Workload(
        f"matmul-{name}",
        product,
        inputs,
        peers=("numpy", "torch"),
        bytes_moved=one_pass,
        flops=matmul_flops,
    )


WORKLOADS = [
    Workload(
        "matmul-float32",
        product,
        lambda make: [square(make, 4096), square(make, 4096)],
        flops=matmul_flops,
    ),
    Workload(
        "matmul-high",
        high_product,
        lambda make: [square(make, 4096), square(make, 4096)],
        peers=("numpy", "torch"),
        flops=matmul_flops,
        slow_on_numpy=True,
    ),
    Workload(
        "matmul-float16",
        product,
        lambda make: [square(make, 4096, np.float16), square(make, 4096, np.float16)],
        check=checks.close(2e-3),
        peers=("numpy", "torch"),
        flops=matmul_flops,
        slow_on_numpy=True,
    ),
    Workload(
        "matmul-bfloat16",
        narrow_product,
        lambda make: [square(make, 4096, ml_dtypes.bfloat16) for _ in range(2)],
        check=checks.close(1.6e-2),
        peers=("numpy", "torch"),
        flops=matmul_flops,
        slow_on_numpy=True,
    ),
    Workload(
        "matmul-float64",
        product,
        lambda make: [square(make, 4096, np.float64), square(make, 4096, np.float64)],
        check=checks.close(1e-13),
        flops=matmul_flops,
    ),
    Workload(
        "matmul-complex128",
        product,
        lambda make: [square(make, 3000, np.float64) * factor for factor in (1 + 2j, 2 - 1j)],
        check=checks.close(1e-13),
        flops=lambda *operands: 4 * matmul_flops(*operands),
    ),
    Workload(
        "matvec-float16",
        product,
        lambda make: [square(make, 8192, np.float16), square(make, 8192, np.float16)[0]],
        check=checks.close(2e-3),
        peers=("numpy", "torch"),
        bytes_moved=one_pass,
        slow_on_numpy=True,
    ),
    sweep_row("odd", 2047, 2049, 2051),
    sweep_row("odd-small", 1023, 1025, 1027),
    sweep_row("tall", 500_000, 64, 64),
    sweep_row("deep", 64, 500_000, 64),
    sweep_row("shallow", 4096, 32, 4096),
    sweep_row("vector", 8192, 8192, 1),
    sweep_row("batched", 192, 256, 64, 256),
    sweep_row("batched-small", 20_000, 16, 16, 16),
]
