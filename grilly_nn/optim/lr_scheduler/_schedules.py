"""Schedules that depend on the epoch alone. But for `LambdaLR` they scale the present rate, so that
several can drive one optimizer.
"""

import collections
import math
import types
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from grilly_nn._runtime._naming import public
from grilly_nn.optim._optimizer import Optimizer
from grilly_nn.optim.lr_scheduler._base import LRScheduler, for_each_group


def _positive(name: str, value: int) -> int:
    if not value > 0:
        raise ValueError(f"{name} must be positive, not {value}")
    return value


class _Stepwise(LRScheduler):
    """Each rate follows from the one before, so any other epoch is reached from the start."""

    def _go_to(self, epoch: Any) -> None:
        if epoch != int(epoch) or epoch < 0:
            raise ValueError(f"{type(self).__name__}: epoch must be a whole number, not {epoch}")
        if epoch < self.last_epoch:
            self._restart()
        while self.last_epoch < epoch:
            self._advance()


class _Scaling(_Stepwise):
    def _factor(self) -> float:
        raise NotImplementedError

    def get_lr(self) -> list[float]:
        factor = self._factor()
        return [rate * factor for rate in self._rates()]


@public("grilly_nn.optim.lr_scheduler")
class StepLR(_Scaling):
    """Multiplies the rate by `gamma` every `step_size` epochs."""

    def __init__(
        self, optimizer: Optimizer, step_size: int, gamma: float = 0.1, last_epoch: int = -1
    ) -> None:
        self.step_size, self.gamma = _positive("step_size", step_size), gamma
        super().__init__(optimizer, last_epoch)

    def _factor(self) -> float:
        return self.gamma if self.last_epoch and self.last_epoch % self.step_size == 0 else 1


@public("grilly_nn.optim.lr_scheduler")
class MultiStepLR(_Scaling):
    """Multiplies the rate by `gamma` at each of the milestones."""

    def __init__(
        self,
        optimizer: Optimizer,
        milestones: Iterable[int],
        gamma: float = 0.1,
        last_epoch: int = -1,
    ) -> None:
        self.milestones, self.gamma = dict(collections.Counter(milestones)), gamma
        super().__init__(optimizer, last_epoch)

    def _factor(self) -> float:
        return self.gamma ** self.milestones.get(self.last_epoch, 0)


@public("grilly_nn.optim.lr_scheduler")
class ExponentialLR(_Scaling):
    """Multiplies the rate by `gamma` every epoch."""

    def __init__(self, optimizer: Optimizer, gamma: float, last_epoch: int = -1) -> None:
        self.gamma = gamma
        super().__init__(optimizer, last_epoch)

    def _factor(self) -> float:
        return 1 if self._step_count == 1 else self.gamma


@public("grilly_nn.optim.lr_scheduler")
class LinearLR(_Scaling):
    """Moves a factor of the rate from `start_factor` to `end_factor` in `total_iters` epochs."""

    def __init__(
        self,
        optimizer: Optimizer,
        start_factor: float = 1 / 3,
        end_factor: float = 1.0,
        total_iters: int = 5,
        last_epoch: int = -1,
    ) -> None:
        if not (0 < start_factor <= 1 and 0 <= end_factor <= 1):
            raise ValueError(
                "start_factor must be in (0, 1] and end_factor in [0, 1], not"
                f" {start_factor} and {end_factor}"
            )
        self.start_factor, self.end_factor, self.total_iters = start_factor, end_factor, total_iters
        super().__init__(optimizer, last_epoch)

    def _factor(self) -> float:
        if self.last_epoch == 0:
            return self.start_factor
        if self._step_count == 1 or self.last_epoch > self.total_iters:
            return 1
        rise = self.end_factor - self.start_factor
        return 1 + rise / (self.total_iters * self.start_factor + (self.last_epoch - 1) * rise)


@public("grilly_nn.optim.lr_scheduler")
class CosineAnnealingLR(_Stepwise):
    """Lowers the rate to `eta_min` along half a cosine of `T_max` epochs, and then raises it."""

    def __init__(
        self, optimizer: Optimizer, T_max: int, eta_min: float = 0.0, last_epoch: int = -1
    ) -> None:
        self.T_max, self.eta_min = _positive("T_max", T_max), eta_min
        super().__init__(optimizer, last_epoch)

    def _height(self, epoch: int) -> float:
        return (1 + math.cos(math.pi * epoch / self.T_max)) / 2

    def get_lr(self) -> list[float]:
        if self._step_count == 1:
            return self._rates()
        height, floor = self._height(self.last_epoch), self.eta_min
        if (self.last_epoch - 1) % (2 * self.T_max) == self.T_max:
            # The last height was zero, which no factor would raise.
            pairs = zip(self._rates(), self.base_lrs, strict=False)
            return [rate + (base - floor) * height for rate, base in pairs]
        factor = height / self._height(self.last_epoch - 1)
        return [floor + (rate - floor) * factor for rate in self._rates()]


@public("grilly_nn.optim.lr_scheduler")
class LambdaLR(LRScheduler):
    """Sets the rate to the first one times `lr_lambda(epoch)`; a list has one for each group."""

    def __init__(
        self,
        optimizer: Optimizer,
        lr_lambda: Callable[[int], float] | Sequence[Callable[[int], float]],
        last_epoch: int = -1,
    ) -> None:
        self.lr_lambdas = for_each_group("lr_lambda", lr_lambda, optimizer)
        super().__init__(optimizer, last_epoch)

    def get_lr(self) -> list[float]:
        pairs = zip(self.base_lrs, self.lr_lambdas, strict=True)
        return [base * factor(self.last_epoch) for base, factor in pairs]

    def state_dict(self) -> dict[str, Any]:
        """It has the attributes of a callable object, and None for a function."""
        attributes = [
            None if isinstance(it, types.FunctionType | types.MethodType) else dict(vars(it))
            for it in self.lr_lambdas
        ]
        return super().state_dict() | {"lr_lambdas": attributes}

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        """Takes the attributes from a `state_dict`, and keeps its own functions."""
        pairs = list(zip(self.lr_lambdas, state_dict["lr_lambdas"], strict=True))
        super().load_state_dict({**state_dict, "lr_lambdas": self.lr_lambdas})
        for function, attributes in pairs:
            if attributes:
                vars(function).update(attributes)


@public("grilly_nn.optim.lr_scheduler")
class MultiplicativeLR(LambdaLR):
    """Multiplies the rate by `lr_lambda(epoch)` every epoch."""

    def get_lr(self) -> list[float]:
        pairs = zip(self._rates(), self.lr_lambdas, strict=True)
        return [
            rate * (factor(self.last_epoch) if self.last_epoch else 1) for rate, factor in pairs
        ]


@public("grilly_nn.optim.lr_scheduler")
class ConstantLR(_Scaling):
    """Multiplies the rate by `factor` for the first `total_iters` epochs."""

    def __init__(
        self,
        optimizer: Optimizer,
        factor: float = 1 / 3,
        total_iters: int = 5,
        last_epoch: int = -1,
    ) -> None:
        if not 0 < factor <= 1:
            raise ValueError(f"factor must be in (0, 1], not {factor}")
        self.factor, self.total_iters = factor, total_iters
        super().__init__(optimizer, last_epoch)

    def _factor(self) -> float:
        if self.last_epoch == 0:
            return self.factor
        return 1 / self.factor if self.last_epoch == self.total_iters else 1


@public("grilly_nn.optim.lr_scheduler")
class PolynomialLR(_Scaling):
    """Lowers the rate to zero as `(1 - epoch / total_iters) ** power`."""

    def __init__(
        self, optimizer: Optimizer, total_iters: int = 5, power: float = 1.0, last_epoch: int = -1
    ) -> None:
        self.total_iters, self.power = _positive("total_iters", total_iters), power
        super().__init__(optimizer, last_epoch)

    def _factor(self) -> float:
        left = self.total_iters - self.last_epoch
        return 1 if self._step_count == 1 or left < 0 else (left / (left + 1)) ** self.power


@public("grilly_nn.optim.lr_scheduler")
class CosineAnnealingWarmRestarts(LRScheduler):
    """Half cosines down to `eta_min`: one of `T_0` epochs, and each later `T_mult` times longer."""

    def __init__(
        self,
        optimizer: Optimizer,
        T_0: int,
        T_mult: int = 1,
        eta_min: float = 0.0,
        last_epoch: int = -1,
    ) -> None:
        if not (isinstance(T_0, int) and isinstance(T_mult, int)):
            raise ValueError(f"T_0 and T_mult must be integers, not {T_0} and {T_mult}")
        self.T_0, self.T_mult = _positive("T_0", T_0), _positive("T_mult", T_mult)
        self.eta_min = eta_min
        self.T_i, self.T_cur = T_0, 0.0
        super().__init__(optimizer, last_epoch)

    def get_lr(self) -> list[float]:
        height = (1 + math.cos(math.pi * self.T_cur / self.T_i)) / 2
        return [self.eta_min + (base - self.eta_min) * height for base in self.base_lrs]

    def step(self, epoch: float | None = None) -> None:
        """Moves on by one epoch, or to `epoch`, which may have a fraction."""
        if epoch is not None and epoch < 0:
            raise ValueError(f"epoch must not be negative, but is {epoch}")
        self._repeatably(self._advance if epoch is None else lambda: self._go_to(epoch))

    def _advance(self) -> None:
        self._go_to(self.last_epoch + 1 + (self.T_cur % 1 if self._step_count else 0))

    def _go_to(self, epoch: float) -> None:
        self._step_count += 1
        self.last_epoch = math.floor(epoch)
        self.T_i, self.T_cur = self.T_0, epoch % self.T_0 if self.T_mult == 1 else epoch
        while self.T_cur >= self.T_i:
            self.T_i, self.T_cur = self.T_i * self.T_mult, self.T_cur - self.T_i
        self._set_rates(self.get_lr())
