"""The speed targets."""

from typing import NamedTuple

# Stands for all the rows whose names continue with a slash and a kernel.
NPBENCH = "npbench"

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

    @property
    def names(self) -> tuple[str, ...]:
        return (self.rows,) if isinstance(self.rows, str) else self.rows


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
    Goal("float(x.sum())", "sum-to-float", "torch", 1),
    *(
        Goal(f"one call of {name}, float64 128 by 128", f"call-{name}", "cupy", 3)
        for name in ("sum", "std", "matmul", "stack", "roll", "norm")
    ),
    Goal("float32 matmul", "matmul-float32", "torch", 0.88),
    Goal("float32 matmul, other shapes", SWEEP, "torch", 0.7),
    Goal('float32 matmul, "high"', "matmul-high", "torch", 1.4, "halves"),
    Goal("float16 matmul", "matmul-float16", "torch", 0.42, "float16"),
    Goal("float64 matmul", "matmul-float64", "torch", 0.4, "float64"),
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
