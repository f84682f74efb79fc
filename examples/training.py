"""The loop that the training examples share: a jitted step, a progress bar and a loss plot."""

import contextlib
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from tqdm import tqdm

import grilly
import grilly_nn as nn

# Reading the loss waits for the device, so the bar shows it only now and then.
STEPS_BETWEEN_READS = 50


def train(
    model: nn.Module,
    loss_of: Callable[..., nn.Tensor],
    batches: Iterable[Sequence[Any]],
    steps: int,
    learning_rate: float,
    autocast: bool = False,
    jit: Callable[..., Any] = grilly.jit,
) -> list[float]:
    """Take an AdamW step of one cycle on each batch; return the losses."""
    trained = [parameter for parameter in model.parameters() if parameter.requires_grad]
    optimizer = nn.optim.AdamW(trained, learning_rate, weight_decay=0.05)
    schedule = nn.optim.lr_scheduler.OneCycleLR(optimizer, learning_rate, total_steps=steps)
    scaler = nn.GradScaler(enabled=autocast)

    @jit
    def step(*batch: Any) -> nn.Tensor:
        optimizer.zero_grad()
        with nn.autocast("cuda") if autocast else contextlib.nullcontext():
            loss = loss_of(*batch)
        scaler.scale(loss).backward()
        scaler.step(optimizer)
        scaler.update()
        return loss.detach()

    model.train()
    losses = []
    with tqdm(total=steps, unit="step", disable=None) as bar:
        for batch in batches:
            losses.append(step(*batch))
            schedule.step()
            if len(losses) % STEPS_BETWEEN_READS == 1:
                bar.set_postfix(loss=f"{losses[-1].item():.3f}", refresh=False)
            bar.update()
    model.eval()
    return [loss.item() for loss in losses]


def plot_losses(losses: Sequence[float], title: str, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6, 3.5), layout="constrained")
    axes = figure.subplots()
    axes.plot(losses, linewidth=0.7)
    # A title may hold a file's name, with dollar signs or bytes that are not text.
    axes.set_title(title.encode(errors="replace").decode(), parse_math=False, usetex=False)
    axes.set(xlabel="step", ylabel="loss", yscale="log")
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path)
    print(f"Wrote {path}")


def positive(text: str) -> int:
    """An argument type."""
    if int(text) < 1:
        raise ValueError(text)
    return int(text)
