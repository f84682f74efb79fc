"""Limited-memory BFGS."""

import functools
from collections.abc import Callable, Mapping
from typing import Any

from grilly_nn._runtime._naming import public
from grilly_nn._tensor.shapes import cat
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import no_grad
from grilly_nn.optim._device_optimizer import evaluated, refuse_negative
from grilly_nn.optim._line_search import Trial, strong_wolfe
from grilly_nn.optim._optimizer import Optimizer, Parameters

_LEAST_CURVATURE = 1e-10


def _remember(state: dict[str, Any], gradient: Tensor, history_size: int) -> None:
    """Adds the last move, and the change of the gradient along it, if the loss curves upward."""
    move, change = state["d"] * state["t"], gradient - state["prev_flat_grad"]
    if (curvature := float(change.dot(move))) > _LEAST_CURVATURE:
        for name, item in (("old_dirs", change), ("old_stps", move), ("ro", 1 / curvature)):
            state[name] = [*state[name], item][-history_size:]
        state["H_diag"] = curvature / change.dot(change)


def _direction(state: dict[str, Any], gradient: Tensor) -> Any:
    history = list(zip(state["old_dirs"], state["old_stps"], state["ro"], strict=True))
    direction, shares = -gradient, []
    for change, move, weight in reversed(history):
        shares.append(move.dot(direction) * weight)
        direction = direction - shares[-1] * change
    direction = direction * state["H_diag"]
    for (change, move, weight), share in zip(history, reversed(shares), strict=True):
        direction = direction + (share - change.dot(direction) * weight) * move
    return direction


@public("grilly_nn.optim")
class LBFGS(Optimizer):
    """A quasi-Newton method for one group of real parameters.

    A step takes up to `max_iter` iterations, each of which calls the closure and waits for the
    device. `line_search_fn` is None, for steps of `lr`, or "strong_wolfe".
    """

    def __init__(
        self,
        params: Parameters,
        lr: float = 1,
        max_iter: int = 20,
        max_eval: int | None = None,
        tolerance_grad: float = 1e-7,
        tolerance_change: float = 1e-9,
        history_size: int = 100,
        line_search_fn: str | None = None,
    ) -> None:
        defaults = {
            "lr": lr,
            "max_iter": max_iter,
            "max_eval": max_iter * 5 // 4 if max_eval is None else max_eval,
            "tolerance_grad": tolerance_grad,
            "tolerance_change": tolerance_change,
            "history_size": history_size,
            "line_search_fn": line_search_fn,
        }
        super().__init__(params, defaults)
        if len(self.param_groups) != 1:
            raise ValueError("LBFGS takes only one group of parameters")

    def _check_group(self, group: Mapping[str, Any]) -> None:
        refuse_negative(group, "lr")
        if group["line_search_fn"] not in (None, "strong_wolfe") or group["history_size"] < 1:
            raise ValueError("LBFGS needs a history, and line_search_fn None or 'strong_wolfe'")
        if any(x.is_complex() for x in group["params"]):
            raise NotImplementedError("LBFGS: a parameter is complex")

    @property
    def _parameters(self) -> list[Tensor]:
        return list(self.param_groups[0]["params"])

    def _evaluate(self, closure: Callable[[], Any]) -> tuple[Any, Tensor]:
        loss = evaluated(closure)
        self.state[self._parameters[0]]["func_evals"] += 1
        parts = [x.new_zeros(x.shape) if x.grad is None else x.grad for x in self._parameters]
        return loss, cat([part.reshape(-1) for part in parts])

    def _place(self, point: Tensor) -> None:
        parts = point.split([x.numel() for x in self._parameters])
        for x, part in zip(self._parameters, parts, strict=True):
            x.copy_(part.view_as(x))

    def _tried(self, closure: Any, origin: Tensor, direction: Tensor, step: float) -> Trial:
        self._place(origin + step * direction)
        loss, gradient = self._evaluate(closure)
        return Trial(step, float(loss), float(gradient.dot(direction)), gradient)

    @no_grad()
    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        """`closure` clears the gradients, calls `backward` and returns the loss.

        Returns the loss from before the step.
        """
        if closure is None:
            raise TypeError("LBFGS.step needs a closure that computes the loss")
        group, state = self.param_groups[0], self.state[self._parameters[0]]
        if not state:
            state.update(func_evals=0, n_iter=0, old_dirs=[], old_stps=[], ro=[], H_diag=1)
        last_evaluation, least = state["func_evals"] + group["max_eval"], group["tolerance_change"]
        first_loss, gradient = self._evaluate(closure)
        loss = float(first_loss)
        for left in reversed(range(group["max_iter"])):
            if float(gradient.abs().max()) <= group["tolerance_grad"]:
                break
            step = float(group["lr"])
            if state["n_iter"]:
                _remember(state, gradient, group["history_size"])
            else:
                step *= min(1, 1 / float(gradient.abs().sum()))
            direction = _direction(state, gradient)
            state.update(d=direction, t=step, prev_flat_grad=gradient, prev_loss=loss)
            state["n_iter"] += 1
            trial = Trial(0, loss, float(gradient.dot(direction)), gradient)
            if trial.slope > -least:
                break
            origin, longest = cat([x.reshape(-1) for x in self._parameters]), direction.abs().max()
            tried = functools.partial(self._tried, closure, origin, direction)
            if group["line_search_fn"]:
                trials = last_evaluation - state["func_evals"]
                trial = strong_wolfe(tried, trial, step, 1e-9 / float(longest), trials)
                self._place(origin + trial.step * direction)
            elif left:
                trial = tried(step)
            else:
                self._place(origin + step * direction)
            state["t"] = trial.step if group["line_search_fn"] else step
            is_stuck = float(longest) * state["t"] <= least or abs(trial.loss - loss) < least
            if is_stuck or state["func_evals"] >= last_evaluation:
                break
            loss, gradient = trial.loss, trial.gradient
        return first_loss
