"""The one-cycle policy."""

import math
from collections.abc import Sequence
from typing import Any

from grilly_nn._runtime._naming import public
from grilly_nn.optim._optimizer import Optimizer
from grilly_nn.optim.lr_scheduler._base import LRScheduler, for_each_group

_RISE = ("initial_lr", "max_lr", "max_momentum", "base_momentum")
_RETURN = ("max_lr", "initial_lr", "base_momentum", "max_momentum")
_FADE = ("initial_lr", "min_lr", "max_momentum", "max_momentum")
_FALL = ("max_lr", "min_lr", "base_momentum", "max_momentum")
_ENDS = ("start_lr", "end_lr", "start_momentum", "end_momentum")


@public("grilly_nn.optim.lr_scheduler")
class OneCycleLR(LRScheduler):
    """Raises the rate to `max_lr` and then lowers it far below its start, while the momentum, or
    Adam's first beta, does the opposite. Step it after every batch.
    """

    def __init__(
        self,
        optimizer: Optimizer,
        max_lr: float | Sequence[float],
        total_steps: int | None = None,
        epochs: int | None = None,
        steps_per_epoch: int | None = None,
        pct_start: float = 0.3,
        anneal_strategy: str = "cos",
        cycle_momentum: bool = True,
        base_momentum: float | Sequence[float] = 0.85,
        max_momentum: float | Sequence[float] = 0.95,
        div_factor: float = 25.0,
        final_div_factor: float = 1e4,
        three_phase: bool = False,
        last_epoch: int = -1,
    ) -> None:
        peaks = for_each_group("max_lr", max_lr, optimizer)
        lows = for_each_group("base_momentum", base_momentum, optimizer)
        highs = for_each_group("max_momentum", max_momentum, optimizer)
        lengths = [epochs, steps_per_epoch] if total_steps is None else [total_steps]
        if not all(isinstance(length, int) and length > 0 for length in lengths):
            raise ValueError(
                f"total_steps, or epochs and steps_per_epoch, must be positive integers: {lengths}"
            )
        if not 0 <= pct_start <= 1:
            raise ValueError(f"pct_start must be between 0 and 1, not {pct_start}")
        if anneal_strategy not in ("cos", "linear"):
            raise ValueError(f"anneal_strategy must be 'cos' or 'linear', not {anneal_strategy!r}")
        if cycle_momentum and not {"momentum", "betas"} & optimizer.defaults.keys():
            raise ValueError("cycle_momentum needs an optimizer with a momentum or betas")

        self.total_steps: int = math.prod(length or 1 for length in lengths)
        self.cycle_momentum, self.use_beta1 = cycle_momentum, "betas" in optimizer.defaults
        self._anneal_func_type = anneal_strategy
        peak, last = pct_start * self.total_steps - 1, self.total_steps - 1
        falls = [(2 * peak, _RETURN), (last, _FADE)] if three_phase else [(last, _FALL)]
        self._schedule_phases = [
            {"end_step": end, **dict(zip(_ENDS, names, strict=True))}
            for end, names in [(peak, _RISE), *falls]
        ]
        if last_epoch == -1:
            for group, top, low, high in zip(
                optimizer.param_groups, peaks, lows, highs, strict=True
            ):
                first = top / div_factor
                group.update(initial_lr=first, max_lr=top, min_lr=first / final_div_factor)
                if cycle_momentum:
                    group.update(max_momentum=high, base_momentum=low)
        super().__init__(optimizer, last_epoch)

    def _annealed(self, quantity: str) -> list[float]:
        if self.last_epoch > self.total_steps:
            raise ValueError(
                f"OneCycleLR: tried to step {self.last_epoch} times, in a cycle of"
                f" {self.total_steps} steps"
            )
        start: float = 0
        phases: list[dict[str, Any]] = self._schedule_phases
        for phase in phases:
            if self.last_epoch <= phase["end_step"] or phase is phases[-1]:
                break
            start = phase["end_step"]
        span = phase["end_step"] - start
        done = (self.last_epoch - start) / span if span else 1
        left = (1 + math.cos(math.pi * done)) / 2 if self._anneal_func_type == "cos" else 1 - done
        begin, end = phase[f"start_{quantity}"], phase[f"end_{quantity}"]
        return [it[end] + (it[begin] - it[end]) * left for it in self.optimizer.param_groups]

    def get_lr(self) -> list[float]:
        return self._annealed("lr")

    def _advance(self) -> None:
        super()._advance()
        if self.cycle_momentum:
            momenta = self._annealed("momentum")
            for group, momentum in zip(self.optimizer.param_groups, momenta, strict=True):
                if self.use_beta1:
                    group["betas"] = (momentum, *group["betas"][1:])
                else:
                    group["momentum"] = momentum
