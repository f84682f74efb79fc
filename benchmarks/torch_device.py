"""A training step of transformers' BERT-base on PyTorch's device "grilly", beside eager CUDA.

Each way runs in its own process, since PyTorch has one accelerator at a time. They start from the
same random weights. Their losses are compared over a few steps without dropout, and then the step
is timed as it is trained: in float32, with dropout and the default AdamW.
"""

import argparse
import json
import statistics
import subprocess
import sys
import time
from typing import Any

WAYS = ("cuda", "device", "compiled")
CHECKED_STEPS, TIMED_STEPS, BATCHES = 3, 5, 3
LOSS_TOLERANCE = 1e-3


def _model(options: argparse.Namespace, dropout: float) -> Any:
    import torch
    import transformers

    torch.manual_seed(0)
    config = transformers.BertConfig(
        num_hidden_layers=options.layers,
        hidden_dropout_prob=dropout,
        attention_probs_dropout_prob=dropout,
    )
    return transformers.BertForSequenceClassification(config).train()


def _stepper(options: argparse.Namespace, device: str, dropout: float) -> Any:
    import torch

    model = _model(options, dropout).to(device)
    tokens = torch.randint(1000, 30000, (options.batch, options.length)).to(device)
    labels = torch.randint(2, (options.batch,)).to(device)
    optimizer = torch.optim.AdamW(model.parameters(), lr=2e-5)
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
    import gc

    import torch

    device = options.way if options.way in ("cuda", "cpu") else "grilly"
    if device == "grilly":
        import grilly_nn.torch_device  # noqa: F401
    runtime = getattr(torch, device)
    step = _stepper(options, device, 0.0)
    losses = [step().item() for _ in range(CHECKED_STEPS)]
    step = _stepper(options, device, 0.1)
    gc.collect()
    seconds = []
    for batch in range(BATCHES + 1):
        runtime.synchronize()
        if batch == 1 and device != "cpu":
            runtime.reset_peak_memory_stats()
        start = time.perf_counter()
        for _ in range(TIMED_STEPS):
            step()
        runtime.synchronize()
        seconds.append((time.perf_counter() - start) / TIMED_STEPS)
    peak = 1 if device == "cpu" else runtime.max_memory_allocated()
    return {"losses": losses, "seconds": statistics.median(seconds[1:]), "peak_bytes": peak}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", choices=("cuda", "cpu"), default="cuda")
    parser.add_argument("--autocast", action="store_true", help="in bfloat16")
    for name, default in (("layers", 12), ("batch", 32), ("length", 128)):
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--way", choices=(*WAYS, "cpu"), help="measures only this one, as JSON")
    options = parser.parse_args()
    if options.way:
        print(json.dumps(_measure(options)))
        return 0
    peer: dict[str, Any] = {}
    tolerance, agrees = LOSS_TOLERANCE * (20 if options.autocast else 1), True
    for way in (options.peer, *WAYS[1:]):
        command = [sys.executable, "-m", __spec__.name, *sys.argv[1:], "--way", way]
        output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
        found = json.loads(output.splitlines()[-1])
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
