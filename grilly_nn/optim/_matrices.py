"""Optimizers that treat a weight as a matrix."""

import math
from collections.abc import Hashable, Mapping
from typing import Any

import grilly.array as xp
from grilly_nn._runtime._naming import public
from grilly_nn.optim._composed import Arrays, Composed
from grilly_nn.optim._device_optimizer import averaged
from grilly_nn.optim._optimizer import Parameters


def _root_mean_square(x: xp.ndarray) -> Any:
    return xp.sqrt(xp.mean(x * x))


@public("grilly_nn.optim")
class Adafactor(Composed):
    """Keeps the mean squares of a gradient's rows and columns, rather than of each element."""

    _numbers = ("lr", "fading", "eps1", "eps2", "d", "weight_decay")

    def __init__(
        self,
        params: Parameters,
        lr: float = 1e-2,
        beta2_decay: float = -0.8,
        eps: tuple[float | None, float] = (None, 1e-3),
        d: float = 1.0,
        weight_decay: float = 0.0,
        *,
        foreach: bool | None = None,
        maximize: bool = False,
    ) -> None:
        super().__init__(
            params, lr=lr, beta2_decay=beta2_decay, eps=eps, d=d, weight_decay=weight_decay,
            foreach=foreach, maximize=maximize,
        )  # fmt: skip

    def _unpaired(self, group: Mapping[str, Any]) -> dict[str, Any]:
        first, second = group["eps"]
        if group["beta2_decay"] > 0 or group["d"] < 1:
            raise ValueError("Adafactor: beta2_decay must not be positive, nor d below 1")
        return {**group, "fading": -group["beta2_decay"], "eps1": first or 0, "eps2": second}

    def _decays_apart(self, group: Mapping[str, Any]) -> bool:
        return True

    def _method(self, group: Mapping[str, Any]) -> Hashable:
        return super()._method(group), group["eps"][0] is None

    def _state_names(self, group: Mapping[str, Any]) -> tuple[str, ...]:
        return "row_var", "col_var", "variance"

    def _state_shape(self, name: str, shape: tuple[int, ...]) -> tuple[int, ...] | None:
        if len(shape) < 2:
            return {"step": (), "variance": shape}.get(name)
        rows, columns = (*shape[:-1], 1), (*shape[:-2], 1, shape[-1])
        return {"step": (), "row_var": rows, "col_var": columns}.get(name)

    def _change(self, grad: xp.ndarray, state: Arrays, settings: Arrays) -> Any:
        least = float(xp.finfo(grad.dtype).eps) if settings["eps"][0] is None else settings["eps1"]
        kept, squares = 1 - state["step"] ** -settings["fading"], grad * grad
        if "variance" in state:
            state["variance"] = variance = averaged(state["variance"], squares, kept)
        else:
            for name, axis in (("row_var", -1), ("col_var", -2)):
                state[name] = averaged(state[name], xp.mean(squares, axis, keepdims=True), kept)
            overall = xp.maximum(xp.mean(state["row_var"], -2, keepdims=True), least)
            variance = state["row_var"] * state["col_var"] / overall
        direction = grad / xp.sqrt(xp.maximum(variance, least * least))
        rate = xp.minimum(settings["lr"], 1 / xp.sqrt(state["step"]))
        rate = rate * xp.maximum(_root_mean_square(state["parameter"]), settings["eps2"])
        return rate / xp.maximum(_root_mean_square(direction) / settings["d"], 1) * direction


def _orthogonalised(matrix: xp.ndarray, settings: Arrays) -> Any:
    """Roughly, by Newton and Schulz's iteration in bfloat16."""
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalised(matrix.T, settings).T
    linear, cubic, quintic = settings["ns_coefficients"]
    x = xp.astype(matrix / xp.maximum(xp.linalg.vector_norm(matrix), settings["eps"]), xp.bfloat16)
    for _ in range(settings["ns_steps"]):
        gram = x @ x.T
        terms = cubic * xp.astype(gram, xp.float32) + quintic * xp.astype(gram @ gram, xp.float32)
        moved = xp.astype(xp.astype(terms, x.dtype) @ x, xp.float32)
        x = xp.astype(linear * xp.astype(x, xp.float32) + moved, x.dtype)
    return xp.astype(x, matrix.dtype)


@public("grilly_nn.optim")
class Muon(Composed):
    """Momentum whose singular values are all brought near one. It takes only matrices."""

    _numbers = ("lr", "weight_decay", "momentum", "eps")

    def __init__(
        self,
        params: Parameters,
        lr: float = 1e-3,
        weight_decay: float = 0.1,
        momentum: float = 0.95,
        nesterov: bool = True,
        ns_coefficients: tuple[float, float, float] = (3.4445, -4.775, 2.0315),
        eps: float = 1e-7,
        ns_steps: int = 5,
        adjust_lr_fn: str | None = None,
    ) -> None:
        super().__init__(
            params, lr=lr, weight_decay=weight_decay, momentum=momentum, nesterov=nesterov,
            ns_coefficients=ns_coefficients, eps=eps, ns_steps=ns_steps, adjust_lr_fn=adjust_lr_fn,
        )  # fmt: skip

    def _check_group(self, group: Mapping[str, Any]) -> None:
        super()._check_group(group)
        if group["adjust_lr_fn"] not in (None, "original", "match_rms_adamw"):
            raise ValueError(f"Muon: unknown adjust_lr_fn {group['adjust_lr_fn']!r}")
        if shapes := [x.shape for x in group["params"] if x.ndim != 2]:
            raise ValueError(f"Muon: takes only matrices, not shape {shapes[0]}")

    def _decays_apart(self, group: Mapping[str, Any]) -> bool:
        return True

    def _method(self, group: Mapping[str, Any]) -> Hashable:
        choices = group["nesterov"], group["ns_steps"], group["adjust_lr_fn"]
        return super()._method(group), *choices, *group["ns_coefficients"]

    def _state_names(self, group: Mapping[str, Any]) -> tuple[str, ...]:
        return ("momentum_buffer",)

    def _change(self, grad: xp.ndarray, state: Arrays, settings: Arrays) -> Any:
        direction = averaged(state["momentum_buffer"], grad, settings["momentum"])
        state["momentum_buffer"], (rows, columns) = direction, grad.shape
        if settings["nesterov"]:
            direction = averaged(direction, grad, settings["momentum"])
        if settings["adjust_lr_fn"] == "match_rms_adamw":
            scale = 0.2 * math.sqrt(max(rows, columns))
        else:
            scale = math.sqrt(max(rows / columns, 1))
        return settings["lr"] * scale * _orthogonalised(direction, settings)
