"""A rate that goes up and down."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from grilly_nn._runtime._naming import public
from grilly_nn.optim._optimizer import Optimizer
from grilly_nn.optim.lr_scheduler._base import LRScheduler, for_each_group


@public("grilly_nn.optim.lr_scheduler")
class CyclicLR(LRScheduler):
    """Triangles from `base_lr` up to `max_lr`, while the momentum does the opposite.

    "triangular2" halves them each cycle, and "exp_range" scales them by `gamma` each step.
    """

    def __init__(
        self,
        optimizer: Optimizer,
        base_lr: float | Sequence[float],
        max_lr: float | Sequence[float],
        step_size_up: int = 2000,
        step_size_down: int | None = None,
        mode: str = "triangular",
        gamma: float = 1.0,
        scale_fn: Callable[[float], float] | None = None,
        scale_mode: str = "cycle",
        cycle_momentum: bool = True,
        base_momentum: float | Sequence[float] = 0.8,
        max_momentum: float | Sequence[float] = 0.9,
        last_epoch: int = -1,
    ) -> None:
        lows = for_each_group("base_lr", base_lr, optimizer)
        if scale_fn is None and mode not in ("triangular", "triangular2", "exp_range"):
            raise ValueError(f"CyclicLR: unknown mode {mode!r}")
        if cycle_momentum and not {"momentum", "betas"} & optimizer.defaults.keys():
            raise ValueError("cycle_momentum needs an optimizer with a momentum or betas")
        self.max_lrs = for_each_group("max_lr", max_lr, optimizer)
        self.base_momentums = for_each_group("base_momentum", base_momentum, optimizer)
        self.max_momentums = for_each_group("max_momentum", max_momentum, optimizer)
        self.total_size = step_size_up + (step_size_down or step_size_up)
        self.step_ratio = step_size_up / self.total_size
        self.mode, self.gamma, self.scale_mode = mode, gamma, scale_mode
        self._scale_fn_custom, self.cycle_momentum = scale_fn, cycle_momentum
        for group, low in zip(
            optimizer.param_groups, lows if last_epoch == -1 else (), strict=False
        ):
            group.update(lr=low, initial_lr=low)
        super().__init__(optimizer, last_epoch)

    def _height(self) -> float:
        done, phase = divmod(self.last_epoch / self.total_size, 1)
        rise = self.step_ratio
        height = phase / rise if phase <= rise else (1 - phase) / (1 - rise)
        if self._scale_fn_custom is not None:
            at = done + 1 if self.scale_mode == "cycle" else self.last_epoch
            return height * self._scale_fn_custom(at)
        scales = {"triangular2": 0.5**done, "exp_range": self.gamma**self.last_epoch}
        return float(height * scales.get(self.mode, 1))

    def get_lr(self) -> list[float]:
        pairs = zip(self.base_lrs, self.max_lrs, strict=True)
        return [low + (high - low) * self._height() for low, high in pairs]

    def _advance(self) -> None:
        super()._advance()
        groups = self.optimizer.param_groups if self.cycle_momentum else ()
        for group, low, high in zip(groups, self.base_momentums, self.max_momentums, strict=False):
            momentum = high - (high - low) * self._height()
            if "betas" in group:
                group["betas"] = (momentum, *group["betas"][1:])
            else:
                group["momentum"] = momentum

    def state_dict(self) -> dict[str, Any]:
        """It leaves out `scale_fn`."""
        return super().state_dict() | {"_scale_fn_custom": None}

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        """Takes the attributes from a `state_dict`, and keeps its own `scale_fn`."""
        super().load_state_dict({**state_dict, "_scale_fn_custom": self._scale_fn_custom})
