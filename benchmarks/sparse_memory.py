"""The peak memory of sparse products, for a Laplacian and for one with ten times its entries.

python -m benchmarks.sparse_memory [--scale 0.001]
"""

import argparse
import math
from collections.abc import Callable
from typing import Any

import grilly
import grilly.array as xp
from benchmarks.inputs import Inputs, positive_number
from benchmarks.workloads.scipy.common import scipys
from benchmarks.workloads.scipy.products import laplacian

SIDE = 4096
PRODUCTS: dict[str, Callable[[Any, Any], Any]] = {
    "A @ x": lambda matrix, x: matrix @ x,
    "A.T @ x": lambda matrix, x: matrix.T @ x,
    "A @ A": lambda matrix, x: (matrix @ matrix).data,
}


def peaks(side: int) -> tuple[int, list[int]]:
    """Return the entries, and each product's peak in bytes, with its operands and result."""
    parts, x = laplacian(xp, side), xp.linspace(0, 1, side * side)
    matrix = scipys(xp, "sparse").csr_array(parts, shape=(x.size, x.size))
    del parts
    grilly.evaluate(matrix.data, matrix.indices, matrix.indptr, x)
    found = []
    for product in PRODUCTS.values():
        grilly.empty_cache()
        grilly.reset_peak_memory_stats()
        grilly.evaluate(product(matrix, x))
        found.append(grilly.max_memory_allocated())
    return matrix.nnz, found


def main() -> None:
    """Print a table of bytes for a stored entry."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=positive_number, default=1.0, help="of the entries")
    side = Inputs(parser.parse_args().scale).side(SIDE)
    print("Peak bytes for a stored entry of A, in float64 with int32 indices\n")
    print("| Entries |", " | ".join(f"`{name}`" for name in PRODUCTS), "|")
    print("|---" * (len(PRODUCTS) + 1) + "|")
    for entries, found in map(peaks, (side, round(side * math.sqrt(10)))):
        print(
            f"| {entries:,} |", " | ".join(f"{it / entries:.1f}" for it in found), "|", flush=True
        )


if __name__ == "__main__":
    main()
