"""A training step of transformers' BERT-base on PyTorch's device "grilly", beside eager CUDA.

Each way runs in its own process, since PyTorch has one accelerator at a time. They start from the
same random weights. Their losses are compared over a few steps without dropout, and then the step
is timed as it is trained: in float32, with dropout and the default AdamW. The processes prepare
together, so the GPU must hold three models, and are then timed one after the other.
"""

import argparse
import contextlib
import json
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from typing import Any

WAYS = ("cuda", "device", "compiled")
CHECKED_STEPS, TIMED_STEPS, BATCHES = 3, 5, 3
LOSS_TOLERANCE = 1e-3
_READY = "ready"


def _model(options: argparse.Namespace) -> Any:
    import torch
    import transformers

    torch.manual_seed(0)
    # Without its type of problem the model would set that in its first call, and compile again.
    config = transformers.BertConfig(
        num_hidden_layers=options.layers, problem_type="single_label_classification"
    )
    return transformers.BertForSequenceClassification(config).train()


def _stepper(options: argparse.Namespace, model: Any, dropout: float) -> Any:
    import torch

    for module in model.modules():
        if isinstance(module, torch.nn.Dropout):
            module.p = dropout
    device = model.device.type
    tokens = torch.randint(1000, 30000, (options.batch, options.length)).to(device)
    labels = torch.randint(2, (options.batch,)).to(device)
    optimizer = torch.optim.AdamW(model.parameters(), lr=2e-5)
    torch.compiler.reset()
    forward = torch.compile(model, backend="grilly") if options.way == "compiled" else model

    def step() -> Any:
        optimizer.zero_grad()
        with torch.autocast(device, torch.bfloat16, enabled=options.autocast):
            loss = forward(input_ids=tokens, labels=labels).loss
        loss.backward()
        optimizer.step()
        return loss.detach()

    return step


def _measure(options: argparse.Namespace) -> dict[str, Any]:
    """When it is ready to be timed, it prints a line, and waits for the end of its input."""
    import gc

    import torch

    device = options.way if options.way in ("cuda", "cpu") else "grilly"
    if device == "grilly":
        import grilly_nn.torch_device  # noqa: F401
    runtime, model = getattr(torch, device), _model(options).to(device)
    step = _stepper(options, model, 0.0)
    losses = [step().item() for _ in range(CHECKED_STEPS)]
    step = _stepper(options, model, 0.1)
    for _ in range(CHECKED_STEPS):
        step()
    runtime.synchronize()
    gc.collect()
    print(_READY, flush=True)
    sys.stdin.read()
    seconds = []
    for batch in range(BATCHES + 1):
        if batch == 1 and device != "cpu":
            runtime.reset_peak_memory_stats()
        start = time.perf_counter()
        for _ in range(TIMED_STEPS):
            step()
        runtime.synchronize()
        seconds.append((time.perf_counter() - start) / TIMED_STEPS)
    peak = 1 if device == "cpu" else runtime.max_memory_allocated()
    return {"losses": losses, "seconds": statistics.median(seconds[1:]), "peak_bytes": peak}


def _results(ways: Sequence[str]) -> Iterator[tuple[str, dict[str, Any]]]:
    command = [sys.executable, "-m", __spec__.name, *sys.argv[1:], "--way"]
    pipe = subprocess.PIPE
    with contextlib.ExitStack() as stack:
        processes = {
            way: stack.enter_context(
                subprocess.Popen([*command, way], stdin=pipe, stdout=pipe, text=True)
            )
            for way in ways
        }
        for way, process in processes.items():
            if _READY not in map(str.strip, process.stdout or ()):
                raise SystemExit(f"{way}: failed before it was timed")
        for way, process in processes.items():
            output = process.communicate()[0]
            if process.returncode:
                raise SystemExit(f"{way}: failed while it was timed")
            yield way, json.loads(output.splitlines()[-1])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", choices=("cuda", "cpu"), default="cuda")
    parser.add_argument("--autocast", action="store_true", help="in bfloat16")
    for name, default in (("layers", 12), ("batch", 32), ("length", 128)):
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--way", choices=(*WAYS, "cpu"), help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.way:
        print(json.dumps(_measure(options)))
        return 0
    peer: dict[str, Any] = {}
    tolerance, agrees = LOSS_TOLERANCE * (20 if options.autocast else 1), True
    for way, found in _results((options.peer, *WAYS[1:])):
        peer = peer or found
        error = max(abs(a - b) for a, b in zip(found["losses"], peer["losses"], strict=True))
        agrees &= error <= tolerance
        print(
            f"{way:9}{found['seconds'] * 1e3:8.1f} ms,"
            f" ratio {peer['seconds'] / found['seconds']:.2f};"
            f" {found['peak_bytes'] / 2**20:6.0f} MiB,"
            f" {found['peak_bytes'] / peer['peak_bytes']:.2f} times; losses within {error:.1e}",
            flush=True,
        )
    return int(not agrees)


if __name__ == "__main__":
    sys.exit(main())
