"""Optimizers that divide the gradient by its recent size."""

from collections.abc import Mapping
from typing import Any

import grilly.array as xp
from grilly_nn._runtime._naming import public
from grilly_nn.optim._composed import Arrays, Composed
from grilly_nn.optim._device_optimizer import (
    averaged,
    refuse_above_one,
)
from grilly_nn.optim._optimizer import Parameters


@public("grilly_nn.optim")
class RMSprop(Composed):
    """Divides the gradient by the root of a moving average of its square."""

    _numbers = ("lr", "alpha", "eps", "weight_decay", "momentum")

    def __init__(
        self,
        params: Parameters,
        lr: float = 1e-2,
        alpha: float = 0.99,
        eps: float = 1e-8,
        weight_decay: float = 0,
        momentum: float = 0,
        centered: bool = False,
        capturable: bool = False,
        foreach: bool | None = None,
        maximize: bool = False,
        differentiable: bool = False,
    ) -> None:
        super().__init__(
            params, lr=lr, momentum=momentum, alpha=alpha, eps=eps, centered=centered,
            weight_decay=weight_decay, capturable=capturable, foreach=foreach, maximize=maximize,
            differentiable=differentiable,
        )  # fmt: skip

    def _state_names(self, group: Mapping[str, Any]) -> tuple[str, ...]:
        optional = {"momentum_buffer": group["momentum"] != 0, "grad_avg": group["centered"]}
        return "square_avg", *(name for name, wanted in optional.items() if wanted)

    def _change(self, grad: xp.ndarray, state: Arrays, settings: Arrays) -> Any:
        spread = averaged(state["square_avg"], grad * grad, settings["alpha"])
        state["square_avg"] = spread
        if "grad_avg" in state:
            state["grad_avg"] = averaged(state["grad_avg"], grad, settings["alpha"])
            spread = spread - xp.square(state["grad_avg"])
        direction = grad / (xp.sqrt(spread) + settings["eps"])
        if "momentum_buffer" in state:
            direction = state["momentum_buffer"] * settings["momentum"] + direction
            state["momentum_buffer"] = direction
        return settings["lr"] * direction


@public("grilly_nn.optim")
class Adagrad(Composed):
    """Divides the gradient by the root of the sum of its squares so far."""

    _numbers = ("lr", "lr_decay", "eps", "weight_decay", "initial_accumulator_value")

    def __init__(
        self,
        params: Parameters,
        lr: float = 1e-2,
        lr_decay: float = 0,
        weight_decay: float = 0,
        initial_accumulator_value: float = 0,
        eps: float = 1e-10,
        foreach: bool | None = None,
        *,
        maximize: bool = False,
        differentiable: bool = False,
        fused: bool | None = None,
    ) -> None:
        super().__init__(
            params, lr=lr, lr_decay=lr_decay, eps=eps, weight_decay=weight_decay,
            initial_accumulator_value=initial_accumulator_value, foreach=foreach,
            maximize=maximize, differentiable=differentiable, fused=fused,
        )  # fmt: skip

    def _state_names(self, group: Mapping[str, Any]) -> tuple[str, ...]:
        return ("sum",)

    def _first_value(self, name: str, group: Mapping[str, Any]) -> float:
        return group["initial_accumulator_value"] if name == "sum" else 0

    def _change(self, grad: xp.ndarray, state: Arrays, settings: Arrays) -> Any:
        state["sum"] = state["sum"] + grad * grad
        rate = settings["lr"] / (1 + (state["step"] - 1) * settings["lr_decay"])
        return rate * grad / (xp.sqrt(state["sum"]) + settings["eps"])


@public("grilly_nn.optim")
class Adadelta(Composed):
    """Scales the gradient by the ratio of the recent sizes of the steps and of the gradients."""

    _numbers = ("lr", "rho", "eps", "weight_decay")

    def __init__(
        self,
        params: Parameters,
        lr: float = 1.0,
        rho: float = 0.9,
        eps: float = 1e-6,
        weight_decay: float = 0,
        foreach: bool | None = None,
        *,
        capturable: bool = False,
        maximize: bool = False,
        differentiable: bool = False,
    ) -> None:
        super().__init__(
            params, lr=lr, rho=rho, eps=eps, weight_decay=weight_decay, maximize=maximize,
            capturable=capturable, foreach=foreach, differentiable=differentiable,
        )  # fmt: skip

    def _check_group(self, group: Mapping[str, Any]) -> None:
        super()._check_group(group)
        refuse_above_one(group, "rho")

    def _state_names(self, group: Mapping[str, Any]) -> tuple[str, ...]:
        return "square_avg", "acc_delta"

    def _change(self, grad: xp.ndarray, state: Arrays, settings: Arrays) -> Any:
        rho, eps = settings["rho"], settings["eps"]
        state["square_avg"] = averaged(state["square_avg"], grad * grad, rho)
        delta = xp.sqrt(state["acc_delta"] + eps) / xp.sqrt(state["square_avg"] + eps) * grad
        state["acc_delta"] = averaged(state["acc_delta"], delta * delta, rho)
        return settings["lr"] * delta


@public("grilly_nn.optim")
class NaturalGradient(Composed):
    """Divides the gradient by `damping` plus a moving average of its square.

    That average is a diagonal, empirical stand-in for the Fisher information. No root is taken,
    so steps are unstable if `damping` is negligible.

    >>> w = nn.tensor([1.0], requires_grad=True)
    >>> optimizer = NaturalGradient([w], lr=0.5, fisher_momentum=0.5, damping=2.0)
    >>> (w * w).sum().backward()
    >>> optimizer.step()
    >>> round(w.item(), 4)
    0.75
    """

    _numbers = ("lr", "fisher_momentum", "damping", "weight_decay")

    def __init__(
        self,
        params: Parameters,
        lr: float = 1e-3,
        fisher_momentum: float = 0.9,
        damping: float = 1e-3,
    ) -> None:
        super().__init__(
            params, lr=lr, fisher_momentum=fisher_momentum, damping=damping, weight_decay=0,
            maximize=False, differentiable=False,
        )  # fmt: skip

    def _check_group(self, group: Mapping[str, Any]) -> None:
        super()._check_group(group)
        refuse_above_one(group, "fisher_momentum")

    def _state_names(self, group: Mapping[str, Any]) -> tuple[str, ...]:
        return ("fisher",)

    def _change(self, grad: xp.ndarray, state: Arrays, settings: Arrays) -> Any:
        state["fisher"] = averaged(state["fisher"], grad * grad, settings["fisher_momentum"])
        return settings["lr"] * grad / (state["fisher"] + settings["damping"])
