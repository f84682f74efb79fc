"""Stochastic gradient descent."""

from collections.abc import Hashable, Mapping
from typing import Any

import grilly.array as xp
from grilly.array.fused import sgd_step, unrecorded
from grilly_nn._runtime._naming import public
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.optim._device_optimizer import (
    Batch,
    DeviceOptimizer,
    Settings,
    assign,
    refuse_differentiable,
    refuse_negative,
    zeros,
)
from grilly_nn.optim._optimizer import Parameters


@public("grilly_nn.optim")
class SGD(DeviceOptimizer):
    """Gradient descent, with momentum if asked. Either value of `foreach` and `fused` gives the
    one fused implementation.
    """

    __grilly_replayed__ = ("_counts",)

    def __init__(
        self,
        params: Parameters,
        lr: float = 1e-3,
        momentum: float = 0,
        dampening: float = 0,
        weight_decay: float = 0,
        nesterov: bool = False,
        *,
        maximize: bool = False,
        foreach: bool | None = None,
        differentiable: bool = False,
        fused: bool | None = None,
    ) -> None:
        refuse_differentiable(differentiable)
        # The first step is not dampened, and only the device knows if a GradScaler skipped it.
        self._counts: dict[Tensor, Tensor] = {}
        defaults = {
            "lr": lr,
            "momentum": momentum,
            "dampening": dampening,
            "weight_decay": weight_decay,
            "nesterov": nesterov,
            "maximize": maximize,
            "foreach": foreach,
            "differentiable": differentiable,
            "fused": fused,
        }
        super().__init__(params, defaults)

    def _check_group(self, group: Mapping[str, Any]) -> None:
        refuse_negative(group, "lr", "momentum", "weight_decay")
        if group["nesterov"] and (group["momentum"] == 0 or group["dampening"] != 0):
            raise ValueError("Nesterov momentum requires a momentum and zero dampening")

    def _check_state(self, parameter: Tensor, state: Mapping[str, Any]) -> None:
        if state and state.get("momentum_buffer", 0) is not None:
            self._check_arrays(parameter, state, "momentum_buffer")

    def _settings(self, group: Mapping[str, Any]) -> Settings:
        numbers = group["lr"], group["weight_decay"], group["momentum"], 1 - group["dampening"]
        return tuple(map(float, numbers))

    def _method(self, group: Mapping[str, Any]) -> Hashable:
        return group["momentum"] != 0, group["nesterov"], group["maximize"]

    def _start(self, parameter: Tensor) -> None:
        state, count = self.state[parameter], zeros(parameter, count=True)
        if state.get("momentum_buffer") is None:
            state["momentum_buffer"] = zeros(parameter)
        else:
            with unrecorded():
                count.fill_(1)
        self._counts[parameter] = count

    def _update(
        self,
        group: Mapping[str, Any],
        parameters: list[Tensor],
        settings: xp.ndarray,
        skip: xp.ndarray | None,
    ) -> None:
        moving = parameters if group["momentum"] != 0 else []
        for x in moving:
            if x not in self._counts or self.state[x].get("momentum_buffer") is None:
                self._start(x)
        sgd_step(
            [x.array for x in parameters],
            [x._grad.array for x in parameters],  # type: ignore[union-attr]
            settings,
            counts=[self._counts[x].array for x in moving],
            velocities=[self.state[x]["momentum_buffer"].array for x in moving],
            nesterov=group["nesterov"],
            maximize=group["maximize"],
            skip=skip,
        )

    def _repeat(self, batch: Batch, parameter: Tensor) -> None:
        """As in PyTorch, the momentum starts anew each time within the first step."""
        if batch.group["momentum"] != 0:
            count = self._counts[parameter].array
            assign(count, count - 1, batch.skip)
        super()._repeat(batch, parameter)

    def state_dict(self) -> dict[str, Any]:
        """As `Optimizer.state_dict`. With dampening, it waits for the device."""
        saved = super().state_dict()
        for group, numbered in zip(self.param_groups, saved["param_groups"], strict=True):
            for x, number in zip(group["params"], numbered["params"], strict=True):
                if group["dampening"] != 0 and x in self._counts and not self._counts[x]:
                    saved["state"].pop(number, None)
        return saved

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        """As `Optimizer.load_state_dict`. A loaded momentum counts as past its first step."""
        super().load_state_dict(state_dict)
        for parameter, count in tuple(self._counts.items()):
            if count.device == parameter.device:
                count.fill_(1)
            else:
                del self._counts[parameter]
