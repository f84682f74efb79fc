"""Time training steps beside eager PyTorch: ``python -m benchmarks.training``."""

import argparse
import contextlib
import functools
import gc
import importlib
import statistics
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from benchmarks import ported
from benchmarks.harness import noting_failure
from benchmarks.libraries import Grilly, Library, PyTorch
from benchmarks.results import Row, Timing, new_row, single_timing
from benchmarks.table import NOT_A_GPU
from benchmarks.timing import BATCH_SECONDS, BATCHES, GPU_WARM_UP_SECONDS

CHECKED_STEPS = 3
STEPS_BEFORE_CAPTURE = 3
# Of the batch, without a GPU.
SMALL_SCALE = 1 / 32
# For each network of models.py: what builds it, its batch size, and the length or side of a sample.
MODELS = {
    "gpt2": ("gpt2", 8, 1024),
    "resnet50": ("resnet50", 64, 224),
    "lstm": ("Lstm", 64, 128),
    "token": ("gpt2", 1, 1),
}
SMALL_SAMPLE = 16


@dataclass(frozen=True)
class Case:
    name: str
    network: str
    autocast: str | None = None  # its dtype

    @property
    def is_model(self) -> bool:
        """Such a step is run as people run it.

        Its loss is read each time, the optimizer is fused, and cuDNN may use TF32 and try kernels.
        """
        return self.network in MODELS


CASES = [
    Case("MLP 784-256-10, batch 128", "mlp"),
    Case("6 encoder layers, batch 32 x 256", "transformer"),
    Case("the same, autocast", "transformer", "float16"),
    Case("ResNet, batch 128", "resnet"),
    Case("the same, autocast", "resnet", "float16"),
    Case("GPT-2 124M, batch 8 x 1024, bfloat16 autocast", "gpt2", "bfloat16"),
    Case("the same, float16", "gpt2", "float16"),
    Case("ResNet-50, batch 64, float16 autocast", "resnet50", "float16"),
    Case("the same, float32", "resnet50"),
    Case("2 LSTM layers of 512, batch 64 x 128", "lstm"),
    Case("GPT-2 124M, one token, no training", "token"),
]


@dataclass(frozen=True)
class Step:
    """A case as one row, with one way of running it for each library."""

    case: Case
    jitted: bool = False
    graphed: bool = False  # PyTorch replays a CUDA graph, where it has CUDA
    compiled: bool = False  # PyTorch's model and loss go through torch.compile


STEPS = {
    "mlp": Step(CASES[0]),
    "mlp-jitted": Step(CASES[0], jitted=True, graphed=True),
    "transformer": Step(CASES[1]),
    "transformer-jitted": Step(CASES[2], jitted=True),
    "resnet-jitted": Step(CASES[4], jitted=True),
}


class Run(NamedTuple):
    losses: list[float]  # of the first steps
    timing: Timing
    peak_bytes: int  # of allocated device memory


def batch_size(network: str, scale: float) -> int:
    return max(2, round((32 if network == "transformer" else 128) * scale))


def load_on(nn: Any, name: str) -> Any:
    """Return the module on that library. torch.compile imports it again, by its new name."""
    module = ported.load(name, {"grilly_nn": nn})
    module.__name__ = f"ported_{id(module)}"
    sys.modules[module.__name__] = module
    return module


def build_model(
    nn: Any, network: str, small: bool
) -> tuple[Any, Sequence[Any], Callable[..., Any]]:
    models, random = load_on(nn, "benchmarks.models"), np.random.default_rng(0)
    builder, count, size = MODELS[network]
    if small:
        count, size = min(count, 2), min(size, SMALL_SAMPLE)
    if network == "resnet50":
        images = random.standard_normal((count, 3, size, size), np.float32)
        batch = [images, random.integers(models.CLASSES, size=count)]
    else:
        batch = [*random.integers(models.CLASSES, size=(2, count, size))]

    def loss_of(logits: Any, targets: Any) -> Any:
        if network == "token":
            return logits.max()
        return nn.functional.cross_entropy(logits.flatten(0, -2), targets.flatten())

    return getattr(models, builder)(small), batch, loss_of


def build(
    nn: Any, network: str, small: bool, scale: float
) -> tuple[Any, Sequence[Any], Callable[..., Any]]:
    """Return a model, a batch as NumPy arrays, and the loss."""
    if network in MODELS:
        return build_model(nn, network, small)
    random, count = np.random.default_rng(0), batch_size(network, scale)
    if network == "transformer":
        width, layers, length = (48, 1, 16) if small else (384, 6, 256)
        layer = nn.TransformerEncoderLayer(width, 6, 4 * width, dropout=0.0, batch_first=True)
        model = nn.TransformerEncoder(layer, layers, enable_nested_tensor=False)
        pair = random.standard_normal((2, count, length, width), np.float32)
        return model, list(pair), nn.functional.mse_loss
    networks = load_on(nn, "examples.networks")
    model = networks.mlp() if network == "mlp" else networks.resnet(4 if small else 32)
    batch = random.standard_normal((count, 1, 28, 28), np.float32), random.integers(10, size=count)
    return model, batch, nn.functional.cross_entropy


def make_step(
    nn: Any,
    case: Case,
    weights: dict[str, Any],
    small: bool,
    scale: float,
    device: str,
    compiled: bool = False,
    **optimizer_options: Any,
) -> Callable[[], Any]:
    """`weights` is filled by the first model, and the later ones start from it."""
    model, batch, loss_of = build(nn, case.network, small, scale)
    if not weights:
        state = model.state_dict().items()
        weights.update({key: value.cpu().numpy().copy() for key, value in state})
    model.load_state_dict({key: nn.tensor(value) for key, value in weights.items()})
    x, y = (nn.tensor(part, device=device) for part in batch)
    if case.is_model:
        optimizer_options["fused"] = True
    optimizer = nn.optim.AdamW(model.to(device).parameters(), 1e-4, **optimizer_options)
    dtype = case.autocast and getattr(nn, case.autocast)

    def find_loss() -> Any:
        with nn.autocast(device, dtype=dtype) if case.autocast else contextlib.nullcontext():
            return loss_of(model(x), y)

    forward = nn.compile(find_loss) if compiled else find_loss

    def step() -> Any:
        if case.network == "token":
            with nn.no_grad():
                return forward()
        optimizer.zero_grad()
        loss = forward()
        loss.backward()
        optimizer.step()
        return loss.detach()

    return step


class Graphed:
    """A PyTorch step that runs eagerly a few times, and from then on as a CUDA graph.

    Those steps make the optimizer's state and cuBLAS's workspace, which a capture cannot, and
    PyTorch wants them on a side stream. Capturing computes nothing, so no step is lost or doubled.
    """

    def __init__(self, cuda: Any, step: Callable[[], Any]) -> None:
        self._cuda, self._step = cuda, step
        self._stream = cuda.Stream()
        self._eager_steps = 0
        self._graph: Any = None
        self._loss: Any = None

    def __call__(self) -> Any:
        if self._eager_steps < STEPS_BEFORE_CAPTURE:
            self._eager_steps += 1
            self._cuda.synchronize()
            with self._cuda.stream(self._stream):
                loss = self._step()
            self._cuda.synchronize()
            return loss
        if self._graph is None:
            self._graph = self._cuda.CUDAGraph()
            with self._cuda.graph(self._graph, stream=self._stream):
                self._loss = self._step()
        self._graph.replay()
        return self._loss


def time_step(library: Library, step: Callable[[], Any]) -> float:
    def run(calls: int) -> float:
        start = time.perf_counter()
        for _ in range(calls):
            step()
        library.wait(None)
        return (time.perf_counter() - start) / calls

    calls = max(3, int(2 * BATCH_SECONDS / run(3)))
    deadline = time.perf_counter() + GPU_WARM_UP_SECONDS * library.on_gpu
    while time.perf_counter() < deadline:
        run(calls)
    return statistics.median(run(calls) for _ in range(BATCHES if library.on_gpu else 1))


def measure(
    library: Library,
    memory: Any,
    make: Callable[[], Callable[[], Any]],
    row: Step,
    before_timing: Callable[[], None] = lambda: None,
) -> Run:
    gc.collect()
    library.free_memory()
    before = memory.memory_allocated() if memory else 0
    step = make()
    if memory:
        memory.reset_peak_memory_stats()
    losses = [step().item() for _ in range(CHECKED_STEPS + row.graphed * STEPS_BEFORE_CAPTURE)]
    peak_bytes = memory.max_memory_allocated() - before if memory else 0
    before_timing()
    timing = single_timing(
        time_step(library, (lambda: step().item()) if row.case.is_model else step)
    )
    return Run(losses, timing, peak_bytes)


def run_ours(step: Step, ours: Library, weights: dict[str, Any], scale: float) -> Run:
    import grilly
    import grilly_nn

    def make() -> Callable[[], Any]:
        eager = make_step(grilly_nn, step.case, weights, not ours.on_gpu, scale, "cuda")
        return grilly.jit(eager) if step.jitted else eager

    return measure(ours, grilly, make, step)


def run_theirs(
    step: Step, theirs: Library, weights: dict[str, Any], small: bool, scale: float
) -> Run:
    nn, device = ported.torch_as_nn(), "cuda" if theirs.on_gpu else "cpu"
    cudnn = nn.backends.cudnn
    cudnn.benchmark = False

    def hasten() -> None:
        # Only now, since TF32 would blur the losses and the trials of kernels swell the peak.
        cudnn.allow_tf32 = cudnn.benchmark = step.case.is_model

    def make() -> Callable[[], Any]:
        eager = functools.partial(make_step, nn, step.case, weights, small, scale, device)
        if step.graphed and theirs.on_gpu:
            # The fused optimizer makes the shortest graph.
            return Graphed(nn.cuda, eager(capturable=True, fused=True))
        return eager(step.compiled)

    return measure(theirs, nn.cuda if theirs.on_gpu else None, make, step, hasten)


def agree(case: Case, ours: Run, theirs: Run) -> bool:
    return np.allclose(ours.losses, theirs.losses, rtol=1e-2 if case.autocast else 1e-3)


def count_flops(case: Case, theirs: Library, small: bool, scale: float) -> float:
    """Return the arithmetic of a step's products and convolutions, by PyTorch's counter."""
    device = "cuda" if theirs.on_gpu else "cpu"
    step = make_step(ported.torch_as_nn(), case, {}, small, scale, device)
    counters = importlib.import_module("torch.utils.flop_counter")
    with counters.FlopCounterMode(display=False) as counter:
        step()
    return float(counter.get_total_flops())


def run_row(step: Step, ours: Library, theirs: Library, scale: float) -> Row:
    """Time a step on both libraries from the same weights, and compare the first losses."""
    row, small = new_row(step.case.name, "training"), not ours.on_gpu
    weights: dict[str, Any] = {}
    expected = run_theirs(step, theirs, weights, small, scale)
    actual = run_ours(step, ours, weights, scale)
    row["inputs"] = [f"batch {batch_size(step.case.network, scale)}"]
    row["timings"] = {ours.name: actual.timing, theirs.name: expected.timing}
    row["reference"] = theirs.name
    if step.graphed and not theirs.on_gpu:
        row["notes"][theirs.name] = "eager, since a graph needs CUDA"
    if not agree(step.case, actual, expected):
        row["status"] = "wrong"
        row["notes"][ours.name] = f"the losses are {actual.losses}, not {expected.losses}"
        return row
    row["status"] = "correct"
    seconds = actual.timing["seconds"]
    row["ratios"][theirs.name] = expected.timing["seconds"] / seconds
    with noting_failure(row, "arithmetic"):
        row["rates"]["TFLOP/s"] = count_flops(step.case, theirs, small, scale) / seconds / 1e12
    return row


def main(arguments: Sequence[str] | None = None) -> int:
    """Return 0 if our losses follow PyTorch's in every row, and 1 if not."""
    parser = argparse.ArgumentParser(prog="python -m benchmarks.training", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=sorted({case.network for case in CASES}))
    parser.add_argument(
        "--compiled", action="store_true", help="also time torch.compile, which takes minutes"
    )
    options = parser.parse_args(arguments)
    ours, theirs = Grilly(), PyTorch()
    small = not ours.on_gpu
    scale = SMALL_SCALE if small else 1
    print(f"{ours.device}, {ours.driver}; PyTorch {theirs.version} on {theirs.device}.")
    print(f"{NOT_A_GPU} The models are small.\n" if small else "")
    print("| AdamW step | PyTorch, ms | PyTorch / eager | PyTorch / jitted", end=" ")
    print("| torch.compile / jitted " * options.compiled, end="")
    print("| Peak memory over PyTorch's: eager; jitted | Losses |")
    print("|---" * (6 + options.compiled) + "|")
    status = 0
    for case in CASES:
        if case.network not in (options.only or [case.network]):
            continue
        weights: dict[str, Any] = {}
        expected = run_theirs(Step(case), theirs, weights, small, scale)
        runs = [run_ours(Step(case, jitted), ours, weights, scale) for jitted in (False, True)]
        agrees = all(agree(case, run, expected) for run in runs)
        status |= not agrees
        seconds, peak = expected.timing["seconds"], expected.peak_bytes
        speeds = [f"{seconds / run.timing['seconds']:.3g}" for run in runs]
        if options.compiled:
            compiled = run_theirs(Step(case, compiled=True), theirs, weights, small, scale)
            speeds.append(f"{compiled.timing['seconds'] / runs[1].timing['seconds']:.3g}")
        peaks = "; ".join(f"{run.peak_bytes / peak:.2f}" for run in runs) if peak else ""
        cells = [
            case.name,
            f"{seconds * 1e3:.3g}",
            *speeds,
            peaks,
            "agree" if agrees else "**DIFFER**",
        ]
        print(f"| {' | '.join(cells)} |", flush=True)
    return status


if __name__ == "__main__":
    sys.exit(main())
