"""Variations on Adam."""

from collections.abc import Mapping
from typing import Any

import grilly.array as xp
from grilly_nn._runtime._naming import public
from grilly_nn.optim._composed import Arrays, Composed
from grilly_nn.optim._optimizer import Parameters


def _weight_so_far(step: xp.ndarray, share: xp.ndarray) -> Any:
    """`1 - beta ** step`, from `share`, which is `1 - beta`."""
    return -xp.expm1(step * xp.log1p(-share))


class _Moments(Composed):
    # The device gets one minus each beta, since float32 would lose the digits of that.
    _numbers: tuple[str, ...] = ("lr", "share1", "share2", "eps", "weight_decay")

    def _unpaired(self, group: Mapping[str, Any]) -> dict[str, Any]:
        betas = group["betas"]
        if len(betas) != 2 or not all(0 <= beta < 1 for beta in betas):
            raise ValueError(f"invalid betas: {betas} are not two numbers from 0 up to 1")
        return {**group, "share1": 1 - betas[0], "share2": 1 - betas[1]}

    def _state_names(self, group: Mapping[str, Any]) -> tuple[str, ...]:
        return "exp_avg", "exp_avg_sq"

    def _average(self, grad: xp.ndarray, state: Arrays, settings: Arrays) -> None:
        state["exp_avg"] = state["exp_avg"] + settings["share1"] * (grad - state["exp_avg"])
        if (squares := state.get("exp_avg_sq")) is not None:
            state["exp_avg_sq"] = squares + settings["share2"] * (grad * grad - squares)


@public("grilly_nn.optim")
class Adamax(_Moments):
    """Adam, with a fading maximum of the gradient's size for the root of its mean square."""

    def __init__(
        self,
        params: Parameters,
        lr: float = 2e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0,
        foreach: bool | None = None,
        maximize: bool = False,
        differentiable: bool = False,
        capturable: bool = False,
    ) -> None:
        super().__init__(
            params, lr=lr, betas=betas, eps=eps, weight_decay=weight_decay, foreach=foreach,
            maximize=maximize, differentiable=differentiable, capturable=capturable,
        )  # fmt: skip

    def _state_names(self, group: Mapping[str, Any]) -> tuple[str, ...]:
        return "exp_avg", "exp_inf"

    def _change(self, grad: xp.ndarray, state: Arrays, settings: Arrays) -> Any:
        self._average(grad, state, settings)
        faded = state["exp_inf"] * (1 - settings["share2"])
        state["exp_inf"] = xp.maximum(faded, xp.abs(grad) + settings["eps"])
        rate = settings["lr"] / _weight_so_far(state["step"], settings["share1"])
        return rate * state["exp_avg"] / state["exp_inf"]


@public("grilly_nn.optim")
class NAdam(_Moments):
    """Adam with Nesterov's momentum, which warms up at the rate `momentum_decay`."""

    _numbers = (*_Moments._numbers, "momentum_decay")
    _scalar_state = ("step", "mu_product")

    def __init__(
        self,
        params: Parameters,
        lr: float = 2e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0,
        momentum_decay: float = 4e-3,
        decoupled_weight_decay: bool = False,
        *,
        foreach: bool | None = None,
        maximize: bool = False,
        differentiable: bool = False,
        capturable: bool = False,
    ) -> None:
        super().__init__(
            params, lr=lr, betas=betas, eps=eps, weight_decay=weight_decay,
            momentum_decay=momentum_decay, decoupled_weight_decay=decoupled_weight_decay,
            foreach=foreach, maximize=maximize, differentiable=differentiable,
            capturable=capturable,
        )  # fmt: skip

    def _state_names(self, group: Mapping[str, Any]) -> tuple[str, ...]:
        return "mu_product", "exp_avg", "exp_avg_sq"

    def _first_value(self, name: str, group: Mapping[str, Any]) -> float:
        return name == "mu_product"

    def _change(self, grad: xp.ndarray, state: Arrays, settings: Arrays) -> Any:
        self._average(grad, state, settings)
        now, then = (
            (1 - settings["share1"]) * (1 - 0.5 * 0.96 ** (step * settings["momentum_decay"]))
            for step in (state["step"], state["step"] + 1)
        )
        state["mu_product"] = product = state["mu_product"] * now
        ahead = (1 - now) / (1 - product) * grad + then / (1 - product * then) * state["exp_avg"]
        spread = xp.sqrt(state["exp_avg_sq"] / _weight_so_far(state["step"], settings["share2"]))
        return settings["lr"] * ahead / (spread + settings["eps"])


@public("grilly_nn.optim")
class RAdam(_Moments):
    """Adam, damped while few gradients have been seen, and at the very first plain momentum."""

    def __init__(
        self,
        params: Parameters,
        lr: float = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0,
        decoupled_weight_decay: bool = False,
        *,
        foreach: bool | None = None,
        maximize: bool = False,
        differentiable: bool = False,
        capturable: bool = False,
    ) -> None:
        super().__init__(
            params, lr=lr, betas=betas, eps=eps, weight_decay=weight_decay,
            decoupled_weight_decay=decoupled_weight_decay, foreach=foreach, maximize=maximize,
            differentiable=differentiable, capturable=capturable,
        )  # fmt: skip

    def _change(self, grad: xp.ndarray, state: Arrays, settings: Arrays) -> Any:
        self._average(grad, state, settings)
        step, limit = state["step"], 2 / settings["share2"] - 1
        weight = _weight_so_far(step, settings["share2"])
        length = limit - 2 * step * (1 - weight) / weight
        # Where the damping is not used, these bounds keep it finite.
        seen, most = xp.maximum(length, 5), xp.maximum(limit, 5)
        damping = xp.sqrt((seen - 4) * (seen - 2) * most / ((most - 4) * (most - 2) * seen))
        scale = damping * xp.sqrt(weight) / (xp.sqrt(state["exp_avg_sq"]) + settings["eps"])
        mean = state["exp_avg"] / _weight_so_far(step, settings["share1"])
        return settings["lr"] * mean * xp.where(length > 5, scale, 1)
