"""What every schedule shares."""

import copy
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from grilly.array import fused
from grilly_nn._runtime._journal import current_journal
from grilly_nn._runtime._naming import public
from grilly_nn.optim._optimizer import Optimizer


def for_each_group(name: str, given: Any, optimizer: Optimizer) -> list[Any]:
    """An argument that is one value, or a list with one for each group."""
    count = len(checked(optimizer).param_groups)
    if not isinstance(given, list | tuple):
        return [given] * count
    if len(given) != count:
        raise ValueError(f"{name} has {len(given)} values for {count} parameter groups")
    return list(given)


def checked(optimizer: Optimizer) -> Optimizer:
    """The optimizer for a new scheduler."""
    if not isinstance(optimizer, Optimizer):
        raise TypeError(f"{type(optimizer).__name__} is not an Optimizer")
    return optimizer


@public("grilly_nn.optim.lr_scheduler")
class LRScheduler:
    """Subclass it and define `get_lr` from `last_epoch`, `base_lrs` and the present rates."""

    _get_lr_called_within_step = True  # PyTorch's subclasses warn unless it is

    def __init__(self, optimizer: Optimizer, last_epoch: int = -1) -> None:
        self.optimizer = checked(optimizer)
        for number, group in enumerate(optimizer.param_groups):
            if last_epoch == -1:
                group.setdefault("initial_lr", group["lr"])
            elif "initial_lr" not in group:
                raise KeyError(f"to resume from last_epoch, group {number} needs an 'initial_lr'")
        self.base_lrs = [group["initial_lr"] for group in optimizer.param_groups]
        self.last_epoch = last_epoch
        self._step_count = 0
        self.step()

    def get_lr(self) -> Sequence[float]:
        """The rates for `last_epoch`. It is for `step` to call; see `get_last_lr`."""
        raise NotImplementedError(f"{type(self).__name__} does not define get_lr")

    def get_last_lr(self) -> list[float]:
        """The rate that the last step gave each group."""
        if journal := current_journal():
            journal.require(lambda: self._last_lr)
        return list(self._last_lr)

    def step(self, epoch: Any = None) -> None:
        """Moves on by one epoch or batch, or goes to `epoch`, and sets each group's rate."""
        self._repeatably(self._advance if epoch is None else lambda: self._go_to(epoch))

    def _go_to(self, epoch: Any) -> None:
        self.last_epoch = epoch - 1
        self._advance()

    def _repeatably(self, action: Callable[[], None]) -> None:
        journal = current_journal()
        if journal is None:
            action()
            return
        with fused.unrecorded():
            action()
        journal.repeat(action, *self._variables(), *self.optimizer.param_groups)

    def _variables(self) -> list[dict[str, Any]]:
        """All that a step assigns to, apart from the groups."""
        return [vars(self)]

    def _restart(self) -> None:
        """Goes back to the first rates, and to the start of the schedule."""
        self._set_rates([group["initial_lr"] for group in self.optimizer.param_groups])
        self.last_epoch, self._step_count = -1, 0
        self._advance()

    def _advance(self) -> None:
        self._step_count += 1
        self.last_epoch += 1
        self._set_rates(self.get_lr())

    def _rates(self) -> list[float]:
        return [group["lr"] for group in self.optimizer.param_groups]

    def _set_rates(self, rates: Sequence[float]) -> None:
        # A group that was added later may have no rate in the schedule.
        for group, rate in zip(self.optimizer.param_groups, rates, strict=False):
            group["lr"] = float(rate)
        self._last_lr: list[float] = self._rates()

    def state_dict(self) -> dict[str, Any]:
        """The attributes but the optimizer, whose own state holds the present rates."""
        return {name: copy.copy(value) for name, value in vars(self).items() if name != "optimizer"}

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        """Takes the attributes from a `state_dict`. The present rates are the optimizer's."""
        if "last_epoch" not in state_dict:
            raise ValueError("load_state_dict: a scheduler's state has a 'last_epoch'")
        vars(self).update({name: copy.copy(value) for name, value in state_dict.items()})
