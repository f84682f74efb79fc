"""The speed targets."""

from collections.abc import Sequence
from typing import NamedTuple

from benchmarks.workload import Workload
from benchmarks.workloads import idioms, routines

# Each stands for all the rows whose names continue with a slash and a kernel.
NPBENCH = "npbench"
NPBENCH_ARRAYS = "npbench-arrays"
SUITES = (NPBENCH, NPBENCH_ARRAYS)
ARRAYS_PRESET = "M"

SWEEP = tuple(
    f"matmul-{shape}"
    for shape in (
        "odd",
        "odd-small",
        "tall",
        "deep",
        "shallow",
        "vector",
        "batched",
        "batched-small",
    )
)


class Goal(NamedTuple):
    work: str
    rows: str | tuple[str, ...]  # of several, the geometric mean counts
    peer: str
    least: float | None  # the peer's time over ours; None for a row that is only shown
    arithmetic: str = "float32"  # the ceiling that its operations count against
    lowest: bool = False  # of several rows, the lowest ratio counts instead

    @property
    def names(self) -> tuple[str, ...]:
        return (self.rows,) if isinstance(self.rows, str) else self.rows


def _mean_and_lowest(
    work: str, rows: tuple[str, ...], peer: str, mean: float | None, lowest: float | None
) -> list[Goal]:
    return [Goal(work, rows, peer, mean), Goal(work, rows, peer, lowest, lowest=True)]


def _beside(peer: str, workloads: Sequence[Workload]) -> tuple[str, ...]:
    return tuple(workload.name for workload in workloads if peer in workload.peers)


def program_goals(programs: Sequence[str]) -> list[Goal]:
    """Return the targets of `benchmarks.programs`, whose rows depend on its table."""
    large, own, first = (
        tuple(f"{measure}/{name}" for name in programs) for measure in ("large", "own", "first")
    )
    return [
        *_mean_and_lowest("programs, large", large, "cupy", 4, 2),
        *_mean_and_lowest("programs, at their authors' sizes", own, "numpy", None, 1),
        *_mean_and_lowest("programs, first runs", first, "cupy", None, 2.5),
    ]


GOALS = [
    Goal("add", "add", "torch", 0.95),
    Goal("sum", "sum", "torch", 0.95),
    Goal("sum over axis 0", "sum-axis-0", "torch", 0.95),
    Goal("sum over axis 1", "sum-axis-1", "torch", 0.95),
    Goal("transposed copy", "transposed-copy", "torch", 0.95),
    Goal("elementwise chain", "chain", "torch", 7),
    Goal("elementwise chain", "chain", "jax", 0.8),
    Goal("stencil", "stencil", "cupy", 5),
    Goal("stencil", "stencil", "jax", 1.2),
    Goal("dependent 256-element adds", "dependent-adds", "torch", 3),
    Goal("the same, launching each", "dependent-launches", "torch", None),
    Goal("x + x, with a wait after each", "add-and-wait", "torch", 0.95),
    Goal("float(x.sum())", "sum-to-float", "torch", 1),
    Goal("the same, 10^6 elements", "sum-to-float-medium", "torch", 1),
    Goal("the same, 2 * 10^8 elements", "sum-to-float-large", "torch", None),
    Goal("upload of 512 MB", "upload", "cupy", 1.2),
    Goal("download of 512 MB", "download", "cupy", 1.2),
    *_mean_and_lowest("core idioms", _beside("jax", idioms.CORE), "jax", 0.9, 0.5),
    *_mean_and_lowest("idioms", _beside("jax", idioms.WORKLOADS), "jax", 0.9, 0.5),
    *_mean_and_lowest("idioms", _beside("cupy", idioms.WORKLOADS), "cupy", None, None),
    Goal("float64 formula of 500 operations", "riemann-flux", "jax", 0.7),
    Goal("float64 formula of 500 operations", "riemann-flux", "cupy", None),
    *_mean_and_lowest("routines", _beside("cupy", routines.WORKLOADS), "cupy", None, None),
    *(
        Goal(f"one call of {name}, float64 128 by 128", f"call-{name}", "cupy", 3)
        for name in ("sum", "std", "matmul", "stack", "roll", "norm")
    ),
    Goal("float32 matmul", "matmul-float32", "torch", 0.88),
    Goal("float32 matmul, other shapes", SWEEP, "torch", 0.7),
    Goal('float32 matmul, "high"', "matmul-high", "torch", 1.4, "halves"),
    Goal("float16 matmul", "matmul-float16", "torch", 0.42, "float16"),
    Goal("float64 matmul", "matmul-float64", "torch", 0.45, "float64"),
    Goal("cumsum", "cumsum", "cupy", 1.5),
    Goal("sort", "sort", "cupy", 0.6),
    Goal("fft2", "fft2", "cupy", 0.6),
    Goal("solve", "solve", "cupy", 0.5),
    Goal("cholesky", "cholesky", "cupy", 0.5),
    Goal("eigh", "eigh", "cupy", 0.25),
    Goal("svd", "svd", "cupy", 1),
    Goal("causal attention, float16", "attention-causal", "torch", 0.3, "float16"),
    Goal("MLP step", "mlp", "torch", 3),
    Goal("MLP step, jitted, against a CUDA graph", "mlp-jitted", "torch", 0.9),
    Goal("transformer step, float32", "transformer", "torch", 0.8),
    Goal("transformer step, autocast, jitted", "transformer-jitted", "torch", 1.5, "float16"),
    Goal("ResNet step, autocast, jitted", "resnet-jitted", "torch", 0.6, "float16"),
    Goal("NPBench", NPBENCH, "cupy", 2),
    Goal("NPBench's array kernels", NPBENCH_ARRAYS, "cupy", 3),
]

# For each ceiling, its unit and the rows that come closest to it.
CEILINGS = {
    "memory": ("GB/s", ("add", "sum")),
    "float32": ("TFLOP/s", ("matmul-float32",)),
    "float16": ("TFLOP/s", ("matmul-float16",)),
    "float64": ("TFLOP/s", ("matmul-float64",)),
}
# A float32 product of "halves" takes this many float16 products.
HALF_PRODUCTS = 3
