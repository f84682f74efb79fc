"""The base of the optimizers whose step is composed of elementwise operations.

Either value of `foreach`, `fused` and `capturable` gives the one implementation, which can be
recorded.
"""

from collections.abc import Hashable, Mapping
from typing import Any, ClassVar

import grilly.array as xp
from grilly.array import fused
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.optim._device_optimizer import (
    Batch,
    DeviceOptimizer,
    Settings,
    assign,
    keep_in_place,
    refuse_differentiable,
    refuse_negative,
)
from grilly_nn.optim._optimizer import Parameters

Arrays = dict[str, Any]


class Composed(DeviceOptimizer):
    _numbers: tuple[str, ...]
    # The settings that are pairs, and the names among `_numbers` of their two parts.
    _pairs: ClassVar[dict[str, tuple[str, str]]] = {}
    _scalar_state: tuple[str, ...] = ("step",)

    def __init__(self, params: Parameters, **defaults: Any) -> None:
        refuse_differentiable(defaults.get("differentiable", False))
        super().__init__(params, defaults)

    def _state_names(self, group: Mapping[str, Any]) -> tuple[str, ...]:
        raise NotImplementedError

    def _state_shape(self, name: str, shape: tuple[int, ...]) -> tuple[int, ...] | None:
        """For a parameter of `shape`. None if that has no such state."""
        return () if name in self._scalar_state else shape

    def _first_value(self, name: str, group: Mapping[str, Any]) -> float:
        return 0

    def _change(self, grad: xp.ndarray, state: Arrays, settings: Arrays) -> Any:
        """What to subtract from the parameter. Replaces the items of `state`.

        `settings` has the group's numbers as arrays, and its other settings as they are.
        """
        raise NotImplementedError

    def _decays_apart(self, group: Mapping[str, Any]) -> bool:
        """Whether weight decay shrinks the parameter, rather than adding to the gradient."""
        return bool(group.get("decoupled_weight_decay"))

    def _loaded_dtype(self, name: str, parameter: Tensor) -> Any:
        return xp.float32 if name in self._scalar_state else None

    def _start_state(self, x: Tensor, group: Mapping[str, Any]) -> list[str]:
        """Adds what the parameter's state lacks, and returns the names of what a step uses."""
        shapes = {it: self._state_shape(it, x.shape) for it in ("step", *self._state_names(group))}
        for name, shape in shapes.items():
            if shape is not None and name not in self.state[x]:
                dtype, value = (
                    self._loaded_dtype(name, x) or x.dtype,
                    self._first_value(name, group),
                )
                with fused.unrecorded():
                    self.state[x][name] = Tensor(xp.full(shape, value, dtype, device=x.device))
        return [name for name, shape in shapes.items() if shape is not None]

    def _unpaired(self, group: Mapping[str, Any]) -> dict[str, Any]:
        found = dict(group)
        for name, parts in self._pairs.items():
            if len(group[name]) != 2:
                raise ValueError(f"invalid {name}: {group[name]} is not a pair")
            found.update(zip(parts, group[name], strict=True))
        return found

    def _check_group(self, group: Mapping[str, Any]) -> None:
        refuse_negative(self._unpaired(group), *self._numbers)

    def _check_state(self, parameter: Tensor, state: Mapping[str, Any]) -> None:
        for name in state:
            self._check_array(state, name, self._state_shape(name, parameter.shape))

    def _settings(self, group: Mapping[str, Any]) -> Settings:
        unpaired = self._unpaired(group)
        return tuple(float(unpaired[name]) for name in self._numbers)

    def _method(self, group: Mapping[str, Any]) -> Hashable:
        decay = bool(group.get("weight_decay")), self._decays_apart(group)
        return group.get("maximize"), decay, self._state_names(group)

    def _apply(self, batches: list[Batch]) -> None:
        keep_in_place(batches)
        super()._apply(batches)

    def _update(
        self,
        group: Mapping[str, Any],
        parameters: list[Tensor],
        settings: xp.ndarray,
        skip: xp.ndarray | None,
    ) -> None:
        numbers = {**group, **{name: settings[at, ...] for at, name in enumerate(self._numbers)}}
        decays, apart = bool(group.get("weight_decay")), self._decays_apart(group)
        for x in parameters:
            if x.is_complex():
                raise NotImplementedError(f"{type(self).__name__}: a parameter is complex")
            targets = {name: self.state[x][name].array for name in self._start_state(x, group)}
            targets["parameter"] = x.array
            new = {name: xp.astype(it, settings.dtype, copy=False) for name, it in targets.items()}
            grad = xp.astype(x._grad.array, settings.dtype, copy=False)  # type: ignore[union-attr]
            grad = -grad if group.get("maximize") else grad
            if decays and not apart:
                grad = grad + numbers["weight_decay"] * new["parameter"]
            new["step"] = new["step"] + 1
            change = self._change(grad, new, numbers)
            if decays and apart:
                change = change + numbers["lr"] * numbers["weight_decay"] * new["parameter"]
            new["parameter"] = new["parameter"] - change
            for name, target in targets.items():
                assign(target, new[name], skip)
