"""Averages of a model's weights over its training, as in `torch.optim.swa_utils`."""

import copy
import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from grilly_nn._tensor.creation import zeros
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import no_grad
from grilly_nn.modules._module import Module
from grilly_nn.modules._normalization import _BatchNorm
from grilly_nn.optim._optimizer import Optimizer
from grilly_nn.optim.lr_scheduler._base import LRScheduler, for_each_group

__all__ = [
    "SWALR",
    "AveragedModel",
    "get_ema_avg_fn",
    "get_ema_multi_avg_fn",
    "get_swa_avg_fn",
    "get_swa_multi_avg_fn",
    "update_bn",
]

# From the average, the present value and the number of values so far.
Average = Callable[[Tensor, Tensor, Any], Tensor]
InPlace = Callable[[Sequence[Tensor], Sequence[Tensor], Any], None]


def get_swa_avg_fn() -> Average:
    """The plain mean."""
    return lambda average, value, count: average + (value - average) / (count + 1)


def get_ema_avg_fn(decay: float = 0.999) -> Average:
    """An exponential moving average."""
    if not 0 <= decay <= 1:
        raise ValueError(f"decay must be between 0 and 1, not {decay}")
    return lambda average, value, count: average * decay + value * (1 - decay)


def _in_place(function: Average) -> InPlace:
    def update(averages: Sequence[Tensor], values: Sequence[Tensor], count: Any) -> None:
        for average, value in zip(averages, values, strict=True):
            average.detach().copy_(function(average.detach(), value.detach(), count))

    return update


def get_swa_multi_avg_fn() -> InPlace:
    """`get_swa_avg_fn`, for lists and in place."""
    return _in_place(get_swa_avg_fn())


def get_ema_multi_avg_fn(decay: float = 0.999) -> InPlace:
    """`get_ema_avg_fn`, for lists and in place."""
    return _in_place(get_ema_avg_fn(decay))


class AveragedModel(Module):
    """`module` is a copy of the model whose parameters are its average, by default the mean.

    Buffers are averaged too with `use_buffers`, and otherwise copied.
    """

    def __init__(
        self,
        model: Module,
        device: Any = None,
        avg_fn: Average | None = None,
        multi_avg_fn: InPlace | None = None,
        use_buffers: bool = False,
    ) -> None:
        super().__init__()
        if avg_fn is not None and multi_avg_fn is not None:
            raise ValueError("AveragedModel: give avg_fn or multi_avg_fn, not both")
        self.module = copy.deepcopy(model).to(device=device)
        self.register_buffer("n_averaged", zeros((), dtype="int64", device=device))
        self.avg_fn, self.multi_avg_fn, self.use_buffers = avg_fn, multi_avg_fn, use_buffers

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        return self.module(*args, **kwargs)

    @no_grad()
    def update_parameters(self, model: Module) -> None:
        """Takes the model's present values into the average. Does not wait for the device."""
        averages, values = (
            [x.detach() for x in (*it.parameters(), *(it.buffers() if self.use_buffers else ()))]
            for it in (self.module, model)
        )
        values = [x.to(like.device) for x, like in zip(values, averages, strict=True)]
        update = self.multi_avg_fn or _in_place(self.avg_fn or get_swa_avg_fn())
        update(averages, values, self.n_averaged)
        for average, value in zip(averages, values, strict=True):
            average.copy_(average.where(self.n_averaged > 0, value))
        if not self.use_buffers:
            for own, buffer in zip(self.module.buffers(), model.buffers(), strict=True):
                own.copy_(buffer)
        self.n_averaged.add_(1)


@no_grad()
def update_bn(loader: Iterable[Any], model: Module, device: Any = None) -> None:
    """Sets the statistics of each batch norm to their mean over one pass of the loader."""
    momenta = {it: it.momentum for it in model.modules() if isinstance(it, _BatchNorm)}
    was_training = model.training
    for norm in momenta:
        norm.reset_running_stats()
        norm.momentum = None
    model.train()
    for batch in loader if momenta else ():
        model((batch[0] if isinstance(batch, list | tuple) else batch).to(device=device))
    for norm, momentum in momenta.items():
        norm.momentum = momentum
    model.train(was_training)


class SWALR(LRScheduler):
    """Moves the rate to `swa_lr` in `anneal_epochs`, along a "cos" or a "linear" curve."""

    def __init__(
        self,
        optimizer: Optimizer,
        swa_lr: float | Sequence[float],
        anneal_epochs: int = 10,
        anneal_strategy: str = "cos",
        last_epoch: int = -1,
    ) -> None:
        if anneal_strategy not in ("cos", "linear") or anneal_epochs < 0:
            raise ValueError(
                f"SWALR: cannot anneal by {anneal_strategy!r} in {anneal_epochs} epochs"
            )
        targets = for_each_group("swa_lr", swa_lr, optimizer)
        for group, target in zip(optimizer.param_groups, targets, strict=True):
            group["swa_lr"] = target
        self.anneal_epochs, self._anneal_strategy = anneal_epochs, anneal_strategy
        super().__init__(optimizer, last_epoch)

    def _left(self, step: int) -> float:
        done = min(max(step / self.anneal_epochs, 0), 1) if self.anneal_epochs else 1
        return (1 + math.cos(math.pi * done)) / 2 if self._anneal_strategy == "cos" else 1 - done

    def get_lr(self) -> list[float]:
        kept = self._left(self._step_count - 1) / (self._left(self._step_count - 2) or 1)
        return [
            it["swa_lr"] + (it["lr"] - it["swa_lr"]) * kept for it in self.optimizer.param_groups
        ]
