"""What the optimizers that change their own rate share: numbers for each group, on the device."""

from collections.abc import Iterable, Mapping
from typing import Any

import grilly
import grilly.array as xp
from grilly.array import fused
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.optim._device_optimizer import (
    Batch,
    DeviceOptimizer,
    assign,
    computing_dtype,
    matched,
)

Numbers = dict[str, Any]

# A group's numbers lie in the state of its first parameter, as those of PyTorch's LBFGS do, so
# that they are saved, loaded and cleared with the rest.
_PREFIX = "group_"


def total(parts: Iterable[xp.ndarray]) -> xp.ndarray:
    """The sum of 0-d arrays that may be on several devices."""
    first, *others = parts
    return sum((x.to_device(first.device) for x in others), first)


def schedule_factor(group: Mapping[str, Any]) -> float:
    """By how much a scheduler, or an assignment, has scaled the group's rate."""
    return float(group["lr"]) / float(group["start_lr"])


def leading(batches: list[Batch]) -> list[Batch]:
    """One batch for each group."""
    return list({batch.number: batch for batch in reversed(batches)}.values())


class SelfTuning(DeviceOptimizer):
    """The rate that it adapts starts at a group's `start_lr`, the `lr` that the group came with.

    A step uses that rate times `lr / start_lr`, so a scheduler scales it and never resets it.
    """

    def _first_numbers(self, group: Mapping[str, Any]) -> dict[str, float]:
        return {"lr": group["start_lr"]}

    def _report(self, group: Mapping[str, Any], kept: Numbers) -> Numbers:
        return {"lr": kept["lr"] * schedule_factor(group)}

    def adapted(self, group: int = 0) -> dict[str, Tensor]:
        """A parameter group's present "lr", and what else is adapted, as new 0-d tensors.

        It does not wait for the device. `param_groups` shows only the settings.
        """
        chosen = self.param_groups[group]
        if not chosen["params"]:
            raise ValueError(f"{type(self).__name__}.adapted: group {group} has no parameters")
        report = self._report(chosen, self._kept(dict(chosen)))
        return {name: Tensor(xp.asarray(value, copy=True)) for name, value in report.items()}

    def _kept(self, group: Mapping[str, Any]) -> Numbers:
        """The group's arrays, made on first use."""
        first = group["params"][0]
        state, dtype = self.state[first], computing_dtype(first.dtype)
        kept = {}
        for name, value in self._first_numbers(group).items():
            if _PREFIX + name not in state:
                with fused.unrecorded():
                    made = xp.full((), float(value), dtype=dtype, device=first.array.device)
                state[_PREFIX + name] = Tensor(made)
            kept[name] = state[_PREFIX + name].array
        return kept

    def _keep(self, batch: Batch, changed: Numbers) -> None:
        kept = self._kept(batch.group)
        grilly.evaluate(*changed.values())
        for name, value in changed.items():
            target = kept[name]
            assign(target, value, None if batch.skip is None else matched(batch.skip, target))

    def _complete_group(self, group: dict[str, Any]) -> None:
        group.setdefault("start_lr", group["lr"])

    def _check_start(self, group: Mapping[str, Any]) -> None:
        if not group["start_lr"] > 0:
            raise ValueError(f"invalid lr: {group['start_lr']} is no positive rate to adapt")

    def _loaded_dtype(self, name: str, parameter: Tensor) -> Any:
        if name.startswith(_PREFIX):
            return computing_dtype(parameter.dtype)
        return super()._loaded_dtype(name, parameter)

    def _check_state(self, parameter: Tensor, state: Mapping[str, Any]) -> None:
        own = {name: x for name, x in state.items() if not name.startswith(_PREFIX)}
        for name, x in state.items():
            if name not in own and not (isinstance(x, Tensor) and x.shape == ()):
                raise ValueError(f"load_state_dict: {type(self).__name__} needs a 0-d {name!r}")
        super()._check_state(parameter, own)
