"""Descent with an average of the iterates, and descent by the gradient's sign."""

from collections.abc import Mapping
from typing import Any, ClassVar

import grilly.array as xp
from grilly_nn._runtime._naming import public
from grilly_nn.optim._composed import Arrays, Composed
from grilly_nn.optim._device_optimizer import averaged
from grilly_nn.optim._optimizer import Parameters


@public("grilly_nn.optim")
class ASGD(Composed):
    """Descent at a falling rate. The state `ax` is the parameter's average from step `t0` on."""

    _numbers = ("lr", "lambd", "alpha", "t0", "weight_decay")
    _scalar_state = ("step", "eta", "mu")

    def __init__(
        self,
        params: Parameters,
        lr: float = 1e-2,
        lambd: float = 1e-4,
        alpha: float = 0.75,
        t0: float = 1e6,
        weight_decay: float = 0,
        foreach: bool | None = None,
        maximize: bool = False,
        differentiable: bool = False,
        capturable: bool = False,
    ) -> None:
        super().__init__(
            params, lr=lr, lambd=lambd, alpha=alpha, t0=t0, weight_decay=weight_decay,
            foreach=foreach, maximize=maximize, differentiable=differentiable,
            capturable=capturable,
        )  # fmt: skip

    def _state_names(self, group: Mapping[str, Any]) -> tuple[str, ...]:
        return "eta", "mu", "ax"

    def _first_value(self, name: str, group: Mapping[str, Any]) -> float:
        return float({"eta": group["lr"], "mu": 1}.get(name, 0))

    def _change(self, grad: xp.ndarray, state: Arrays, settings: Arrays) -> Any:
        rate, step = settings["lr"], state["step"]
        change = state["eta"] * (settings["lambd"] * state["parameter"] + grad)
        state["ax"] = averaged(state["ax"], state["parameter"] - change, 1 - state["mu"])
        state["eta"] = rate / (1 + settings["lambd"] * rate * step) ** settings["alpha"]
        state["mu"] = 1 / xp.maximum(step - settings["t0"], 1)
        return change


@public("grilly_nn.optim")
class Rprop(Composed):
    """Each element has a step that grows while its gradient keeps its sign, and else shrinks."""

    _numbers = ("lr", "shrinking", "growth", "least", "most")
    _pairs: ClassVar = {"etas": ("shrinking", "growth"), "step_sizes": ("least", "most")}

    def __init__(
        self,
        params: Parameters,
        lr: float = 1e-2,
        etas: tuple[float, float] = (0.5, 1.2),
        step_sizes: tuple[float, float] = (1e-6, 50),
        *,
        foreach: bool | None = None,
        maximize: bool = False,
        differentiable: bool = False,
        capturable: bool = False,
    ) -> None:
        super().__init__(
            params, lr=lr, etas=etas, step_sizes=step_sizes, foreach=foreach, maximize=maximize,
            differentiable=differentiable, capturable=capturable,
        )  # fmt: skip

    def _check_group(self, group: Mapping[str, Any]) -> None:
        super()._check_group(group)
        if not 0 < group["etas"][0] < 1 < group["etas"][1]:
            raise ValueError(f"invalid etas: {group['etas']} do not lie on either side of 1")

    def _state_names(self, group: Mapping[str, Any]) -> tuple[str, ...]:
        return "prev", "step_size"

    def _first_value(self, name: str, group: Mapping[str, Any]) -> float:
        return float(group["lr"]) if name == "step_size" else 0

    def _change(self, grad: xp.ndarray, state: Arrays, settings: Arrays) -> Any:
        agreement = grad * state["prev"]
        factor = xp.where(agreement < 0, settings["shrinking"], settings["growth"])
        size = state["step_size"] * xp.where(agreement == 0, 1, factor)
        state["step_size"] = xp.minimum(xp.maximum(size, settings["least"]), settings["most"])
        state["prev"] = xp.where(agreement < 0, 0, grad)
        return xp.sign(state["prev"]) * state["step_size"]
