"""Schedules that are made of others."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

from grilly_nn._runtime._naming import public
from grilly_nn.optim._optimizer import Optimizer
from grilly_nn.optim.lr_scheduler._base import LRScheduler, checked
from grilly_nn.optim.lr_scheduler._plateau import ReduceLROnPlateau


class _Combined(LRScheduler):
    def __init__(self, schedulers: Sequence[LRScheduler], optimizer: Optimizer | None) -> None:
        name = type(self).__name__
        if not schedulers:
            raise ValueError(f"{name}: needs at least one scheduler")
        self.optimizer = checked(schedulers[0].optimizer if optimizer is None else optimizer)
        if any(isinstance(part, ReduceLROnPlateau) for part in schedulers):
            raise ValueError(f"{name}: has no metric to give to a ReduceLROnPlateau")
        if any(part.optimizer is not self.optimizer for part in schedulers):
            raise ValueError(f"{name}: the schedulers must belong to one optimizer")
        self._schedulers = list(schedulers)
        self.last_epoch, self._step_count = 0, 1
        self._last_lr = self._rates()

    def _variables(self) -> list[dict[str, Any]]:
        return [vars(self), *(own for part in self._schedulers for own in part._variables())]

    def state_dict(self) -> dict[str, Any]:
        """It has the state of each scheduler too."""
        parts = [part.state_dict() for part in self._schedulers]
        return super().state_dict() | {"_schedulers": parts}

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        pairs = list(zip(self._schedulers, state_dict["_schedulers"], strict=True))
        super().load_state_dict({"last_epoch": 0, **state_dict, "_schedulers": self._schedulers})
        for part, state in pairs:
            part.load_state_dict(state)


@public("grilly_nn.optim.lr_scheduler")
class ChainedScheduler(_Combined):
    """Steps each of the schedulers in turn."""

    def __init__(
        self, schedulers: Sequence[LRScheduler], optimizer: Optimizer | None = None
    ) -> None:
        super().__init__(schedulers, optimizer)

    def _advance(self) -> None:
        self.last_epoch += 1
        for part in self._schedulers:
            part.step()
        self._last_lr = self._rates()


@public("grilly_nn.optim.lr_scheduler")
class SequentialLR(_Combined):
    """Follows one scheduler up to each milestone, where the next starts from the first rates."""

    def __init__(
        self,
        optimizer: Optimizer,
        schedulers: Sequence[LRScheduler],
        milestones: Sequence[int],
        last_epoch: int = -1,
    ) -> None:
        super().__init__(schedulers, optimizer)
        ordered = all(a <= b for a, b in itertools.pairwise(milestones))
        if len(milestones) != len(schedulers) - 1 or not ordered:
            raise ValueError(
                f"SequentialLR: {len(schedulers)} schedulers need {len(schedulers) - 1} milestones"
                f" in order, not {list(milestones)}"
            )
        self._milestones = list(milestones)
        self._restart()
        for _ in range(last_epoch + 1):
            self._advance()

    def _current(self) -> LRScheduler:
        return self._schedulers[sum(self.last_epoch >= epoch for epoch in self._milestones)]

    def _restart(self) -> None:
        self.last_epoch = 0
        self._current()._restart()
        self._last_lr = self._rates()

    def _advance(self) -> None:
        self.last_epoch += 1
        if self.last_epoch in self._milestones:
            self._current()._restart()
        else:
            self._current().step()
        self._last_lr = self._rates()
