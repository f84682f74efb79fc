"""`grilly tune`: measures the figures by which matrix products and convolutions are planned."""

from collections.abc import Callable

from grilly import _native
from grilly._cli._stopwatch import ENOUGH_SECONDS, MOST_ELEMENTS, Stopwatch
from grilly._native import Array
from grilly._ops.layers import convolution
from grilly._ops.layers.geometry import Geometry
from grilly._ops.product import matmul, product_tuning
from grilly._ops.product.product_tuning import CYCLES_PER_SECOND, Tiling, Tuning
from grilly._ops.product.tiling import fitted, matrix_shape
from grilly._runtime import _dtypes
from grilly._runtime._device import Device
from grilly._runtime._dtypes import DType

_ENOUGH_CYCLES = ENOUGH_SECONDS * CYCLES_PER_SECOND
_MOST_DEPTH = 2048
_MOST_MULTIPROCESSORS = 1024
# Workgroups for each multiprocessor, when a rate is measured.
_TURNS = 8
# Workgroups that take this much longer than a single one are sharing a multiprocessor.
_SHARING_SLOWDOWN = 1.3
_NEVER = 1e30
_IMAGE_WIDTH = 32

_DTYPES: dict[str, DType] = {
    "matmul": _dtypes.float32,
    "wide matmul": _dtypes.float64,
    "cooperative matmul": _dtypes.float16,
    "cooperative halves": _dtypes.float16,
    "convolution": _dtypes.float32,
    "cooperative convolution": _dtypes.float16,
}


def _ones(device: Device, dtype: DType, *shape: int) -> Array:
    ones = _native.full(device._context, shape, dtype, 1)
    _native.evaluate(ones)
    return ones


def _cycles(watch: Stopwatch, work: Callable[[], Array], kernel: str = "") -> float:
    return max(watch.seconds(work, kernel) * CYCLES_PER_SECOND, 1)


def _convolving(
    device: Device, dtype: DType, tiling: Tiling, grid: tuple[int, int], depth: int
) -> Callable[[], Array]:
    """As many whole tiles as the grid has. A tile's rows are filters, and its columns pixels.

    As in a network, there are few filters and many pixels, in images wide enough for neighbouring
    invocations to read neighbouring memory.
    """
    height = grid[1] * tiling.tile_columns // _IMAGE_WIDTH
    images = _ones(device, dtype, grid[0], depth // 4, height + 1, _IMAGE_WIDTH + 1)
    weight = _ones(device, dtype, tiling.tile_rows, depth // 4, 2, 2)
    geometry = Geometry((2, 2), (1, 1), (0, 0), (1, 1), 1)
    shape = grid[0], tiling.tile_rows, height, _IMAGE_WIDTH
    return lambda: convolution.convolve(images, weight, None, shape, geometry, False)


def _tile_cycles(
    watch: Stopwatch, kind: str, tiling: Tiling, grid: tuple[int, int], depth: int
) -> float:
    """The time of a grid of tiles in one launch, whose inner axis is not split."""
    device, built_in, dtype = watch.device, product_tuning.TUNING, _DTYPES[kind]
    tilings = built_in.tilings | {kind: (tiling,)}
    product_tuning.use(device, built_in._replace(summing_cycles=_NEVER, tilings=tilings))
    actual = _as_run(device, kind, tiling)
    assert actual is not None
    if kind.endswith("convolution"):
        return _cycles(watch, _convolving(device, dtype, actual, grid, depth), "convolution/")
    rows, columns = grid[0] * actual.tile_rows, grid[1] * actual.tile_columns
    if kind.endswith("halves"):
        a = _ones(device, _dtypes.float32, rows, depth // 2)
        b = _ones(device, _dtypes.float32, depth // 2, columns)
        return _cycles(watch, lambda: matmul.from_halves(a, b)[0], "matmul/cooperative")
    a, b = _ones(device, dtype, rows, depth), _ones(device, dtype, depth, columns)
    return _cycles(watch, lambda: matmul.tiled(a, b))


def _as_run(device: Device, kind: str, tiling: Tiling) -> Tiling | None:
    """The tiling in the device's own sizes, if the device ever uses it."""
    dtype = _DTYPES[kind]
    if kind.startswith("cooperative") and not matrix_shape(device, dtype):
        return None
    found = fitted(device, dtype, tiling)
    return found[0] if found else None


def _deepened(
    watch: Stopwatch, kind: str, tiling: Tiling, grid: tuple[int, int]
) -> tuple[int, float]:
    """A depth that takes long enough to measure, and its time."""
    depth = 2 * tiling.tile_depth
    while True:
        cycles = _tile_cycles(watch, kind, tiling, grid, depth)
        if cycles >= _ENOUGH_CYCLES or depth >= _MOST_DEPTH:
            return depth, cycles
        depth *= 2


def _rate(watch: Stopwatch, kind: str, tiling: Tiling, multiprocessors: int) -> float:
    actual = _as_run(watch.device, kind, tiling)
    if actual is None:
        return tiling.products_per_cycle
    depth, cycles = _deepened(watch, kind, tiling, (multiprocessors, _TURNS))
    return _TURNS * actual.tile_rows * actual.tile_columns * depth / cycles


def _count_multiprocessors(watch: Stopwatch, tiling: Tiling) -> int:
    """The most large tiles that take hardly longer than one."""
    depth, alone = _deepened(watch, "matmul", tiling, (1, 1))

    def runs_at_once(count: int) -> bool:
        cycles = _tile_cycles(watch, "matmul", tiling, (count, 1), depth)
        return cycles < _SHARING_SLOWDOWN * alone

    count = 1
    while count < _MOST_MULTIPROCESSORS and runs_at_once(2 * count):
        count *= 2
    step = count // 2
    while step:
        count += step * runs_at_once(count + step)
        step //= 2
    return count


def _bytes_per_cycle(watch: Stopwatch) -> float:
    x = _ones(watch.device, _dtypes.float32, 1 << 16)
    while (cycles := _cycles(watch, x.__neg__)) < _ENOUGH_CYCLES and x.size < MOST_ELEMENTS:
        x = _ones(watch.device, x.dtype, 2 * x.size)
    return 2 * x.nbytes / cycles


def _measure(device: Device) -> Tuning:
    built_in = product_tuning.TUNING
    plain = [one for one in built_in.tilings["matmul"] if _as_run(device, "matmul", one)]
    large, small = plain[0], plain[-1]
    watch = Stopwatch(device)
    count = _count_multiprocessors(watch, large)
    tilings = {
        kind: tuple(
            one._replace(products_per_cycle=_rate(watch, kind, one, count)) for one in listed
        )
        for kind, listed in built_in.tilings.items()
    }

    def multiplying(one: Tiling) -> float:
        rate = tilings["matmul"][built_in.tilings["matmul"].index(one)].products_per_cycle
        return one.tile_rows * one.tile_columns * one.tile_depth / rate

    # Each constant is what a launch takes beyond its multiplications.
    depth, alone = _deepened(watch, "matmul", small, (1, 1))
    shallow = _tile_cycles(watch, "matmul", large, (count, _TURNS), large.tile_depth) / _TURNS
    per_result = (shallow - multiplying(large)) / (large.tile_rows * large.tile_columns)
    latency = alone * small.tile_depth / depth - multiplying(small)
    few = _ones(device, _dtypes.float32, 1 << 12)
    return Tuning(
        multiprocessors=count,
        slab_latency_cycles=max(latency, 1),
        tile_cycles_per_result=max(per_result, 0.01),
        summing_cycles=_cycles(watch, few.__neg__),
        summing_bytes_per_cycle=_bytes_per_cycle(watch),
        tilings=tilings,
    )


def tune(device: Device) -> str:
    """Measures the device, stores the figures for later processes, and describes them."""
    if device.kind == "host":
        raise ValueError("tune: the cpu device runs no kernels, so it has nothing to tune")
    before, was_strict = product_tuning.tuning_of(device), _native.options.strict
    # Small operations too must run on the device.
    _native.options.strict = True
    try:
        tuning = _measure(device)
    finally:
        _native.options.strict = was_strict
        product_tuning.use(device, before)
    product_tuning.store(device, tuning)
    if product_tuning.load(device) != tuning:
        raise RuntimeError("tune: the kernel cache cannot be written; set GRILLY_CACHE_DIR")
    product_tuning.use(device, tuning)
    lines = [
        f"  {name:<28}{value:,.5g}"
        for name, value in zip(Tuning._fields[:-1], tuning[:-1], strict=True)
    ]
    for kind, listed in tuning.tilings.items():
        for one in listed:
            if actual := _as_run(device, kind, one):
                flops = 2 * one.products_per_cycle * tuning.multiprocessors * CYCLES_PER_SECOND
                tile = " x ".join(map(str, actual[:3]))
                lines.append(f"  {kind:<28}{tile:<18}{flops / 1e9:12,.1f} GFLOP/s")
    return "\n".join(lines)
