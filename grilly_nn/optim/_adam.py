"""Adam, with its weight decay in the gradient or apart from it."""

from collections.abc import Hashable, Mapping
from typing import Any

import grilly.array as xp
from grilly.array.fused import adam_step
from grilly_nn._runtime._naming import public
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.optim._device_optimizer import (
    DeviceOptimizer,
    Settings,
    refuse_differentiable,
    refuse_negative,
    zeros,
)
from grilly_nn.optim._optimizer import Parameters

_STATE = ("step", "exp_avg", "exp_avg_sq")
_AMSGRAD_STATE = (*_STATE, "max_exp_avg_sq")


@public("grilly_nn.optim")
class Adam(DeviceOptimizer):
    """Adam, or AMSGrad. Either value of `foreach`, `fused` and `capturable` gives the one
    implementation, which is fused and can be recorded.
    """

    def __init__(
        self,
        params: Parameters,
        lr: float = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0,
        amsgrad: bool = False,
        *,
        foreach: bool | None = None,
        maximize: bool = False,
        capturable: bool = False,
        differentiable: bool = False,
        fused: bool | None = None,
        decoupled_weight_decay: bool = False,
    ) -> None:
        refuse_differentiable(differentiable)
        defaults = {
            "lr": lr,
            "betas": tuple(betas),
            "eps": eps,
            "weight_decay": weight_decay,
            "amsgrad": amsgrad,
            "maximize": maximize,
            "foreach": foreach,
            "capturable": capturable,
            "differentiable": differentiable,
            "fused": fused,
            "decoupled_weight_decay": decoupled_weight_decay,
        }
        super().__init__(params, defaults)

    def _check_group(self, group: Mapping[str, Any]) -> None:
        refuse_negative(group, "lr", "eps", "weight_decay")
        betas = group["betas"]
        if len(betas) != 2 or not all(0 <= beta < 1 for beta in betas):
            raise ValueError(f"invalid betas: {betas} are not two numbers from 0 up to 1")

    def _check_state(self, parameter: Tensor, state: Mapping[str, Any]) -> None:
        if state:
            names = _AMSGRAD_STATE if _AMSGRAD_STATE[-1] in state else _STATE
            self._check_arrays(parameter, state, *names)

    def _settings(self, group: Mapping[str, Any]) -> Settings:
        first, second = group["betas"]
        numbers = group["lr"], group["weight_decay"], 1 - first, 1 - second, group["eps"]
        return tuple(map(float, numbers))

    def _method(self, group: Mapping[str, Any]) -> Hashable:
        return group["amsgrad"], group["maximize"], group["decoupled_weight_decay"]

    def _started(self, group: Mapping[str, Any], parameters: list[Tensor]) -> list[dict[str, Any]]:
        """The state of each parameter, made if this is its first step."""
        names = _AMSGRAD_STATE if group["amsgrad"] else _STATE
        states = [self.state[x] for x in parameters]
        for x, state in zip(parameters, states, strict=True):
            if names[-1] not in state:
                state |= {name: zeros(x, name == "step") for name in names if name not in state}
        return states

    def _update(
        self,
        group: Mapping[str, Any],
        parameters: list[Tensor],
        settings: xp.ndarray,
        skip: xp.ndarray | None,
    ) -> None:
        values, gradients, counts, averages, squares, maxima = [], [], [], [], [], []
        for x, state in zip(parameters, self._started(group, parameters), strict=True):
            assert x._grad is not None
            values.append(x.array)
            gradients.append(x._grad.array)
            counts.append(state["step"].array)
            averages.append(state["exp_avg"].array)
            squares.append(state["exp_avg_sq"].array)
            if group["amsgrad"]:
                maxima.append(state["max_exp_avg_sq"].array)
        adam_step(
            values,
            gradients,
            settings,
            counts=counts,
            averages=averages,
            squares=squares,
            maxima=maxima,
            decoupled=group["decoupled_weight_decay"],
            maximize=group["maximize"],
            skip=skip,
        )


@public("grilly_nn.optim")
class AdamW(Adam):
    """Adam whose weight decay shrinks the parameters directly."""

    def __init__(
        self,
        params: Parameters,
        lr: float = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 1e-2,
        amsgrad: bool = False,
        *,
        maximize: bool = False,
        foreach: bool | None = None,
        capturable: bool = False,
        differentiable: bool = False,
        fused: bool | None = None,
    ) -> None:
        super().__init__(
            params, lr, betas, eps, weight_decay, amsgrad, foreach=foreach, maximize=maximize,
            capturable=capturable, differentiable=differentiable, fused=fused,
            decoupled_weight_decay=True,
        )  # fmt: skip
