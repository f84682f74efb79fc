"""Local learning rules. Each `update` writes to a weight, (out, in), outside the graph."""

import math
from typing import Any

import grilly.array as xp
from grilly_nn._runtime._naming import public
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import as_tensor, autocast, no_grad
from grilly_nn.autograd._primitive import widened
from grilly_nn.modules._checks import number, positive
from grilly_nn.snn._checks import floating
from grilly_nn.snn._recurrence import accumulate, preceding
from grilly_nn.snn._state import Stateful


def _matrix(owner: object, weight: Any) -> Tensor:
    name = type(owner).__name__
    if not isinstance(weight, Tensor) and type(weight) is not xp.ndarray:
        raise TypeError(
            f"{name}: the weight is written in place, so it must be a tensor or a Grilly array,"
            f" not {type(weight).__name__}"
        )
    matrix = as_tensor(weight)
    if not matrix.is_floating_point():
        raise TypeError(f"{name}: the weight must hold real floats, not {matrix.dtype}")
    if matrix.ndim != 2:
        raise ValueError(f"{name}: the weight must be (out, in), not of shape {matrix.shape}")
    return matrix


def _activity(owner: object, label: str, data: Any, weight: Tensor, axis: int) -> Tensor:
    x = floating(owner, data, weight)
    if x.shape[-1:] != (weight.shape[axis],) or x.numel() == 0:
        raise ValueError(
            f"{type(owner).__name__}: for a weight of shape {weight.shape}, {label} must be"
            f" (..., {weight.shape[axis]}) and not empty, but has shape {x.shape}"
        )
    activity: Tensor = x.to(widened(weight).dtype)
    return activity


def _both_sides(owner: object, weight: Tensor, pre: Any, post: Any) -> tuple[Tensor, Tensor]:
    pre, post = _activity(owner, "pre", pre, weight, 1), _activity(owner, "post", post, weight, 0)
    if pre.shape[:-1] != post.shape[:-1]:
        raise ValueError(
            f"{type(owner).__name__}: pre and post differ before their last axis,"
            f" {pre.shape} and {post.shape}"
        )
    return pre, post


def _mean_outer(left: Tensor, right: Tensor) -> Any:
    """The mean of `left right^T` over the leading axes."""
    rows = left.reshape(-1, left.shape[-1])
    return rows.T @ right.reshape(-1, right.shape[-1]) / len(rows)


@public("grilly_nn.snn")
class Hebbian:
    """`W += learning_rate * mean(post pre^T) - weight_decay * W`."""

    def __init__(self, learning_rate: float = 0.01, weight_decay: float = 0.0) -> None:
        self.learning_rate = number(self, "learning_rate", learning_rate)
        self.weight_decay = number(self, "weight_decay", weight_decay, 0)

    @no_grad()
    @autocast(enabled=False)
    def update(self, weight: Any, pre: Any, post: Any) -> None:
        """Learns from `pre`, (..., in), and `post`, (..., out), averaging over the leading axes."""
        weight = _matrix(self, weight)
        pre, post = _both_sides(self, weight, pre, post)
        weight += self.learning_rate * _mean_outer(post, pre) - self.weight_decay * weight


@public("grilly_nn.snn")
class SangerGHA:
    """Sanger's rule: the rows of W approach the leading principal components, in order."""

    def __init__(self, learning_rate: float = 0.01) -> None:
        self.learning_rate = positive(self, "learning_rate", learning_rate)

    @no_grad()
    @autocast(enabled=False)
    def update(self, weight: Any, x: Any) -> None:
        """Adds the mean of `learning_rate * (y x^T - tril(y y^T) W)`, where `y = W x`.

        `x` is (..., width), and must be centred.
        """
        weight = _matrix(self, weight)
        x, rows = _activity(self, "x", x, weight, 1), widened(weight)
        y = x @ rows.T
        weight += self.learning_rate * (_mean_outer(y, x) - _mean_outer(y, y).tril() @ rows)


@public("grilly_nn.snn")
class STDP(Stateful):
    """Spike-timing-dependent plasticity, with a `pre_trace` and a `post_trace` that `reset` clears.

    A spike of post `d` steps after one of pre adds `a_plus * exp(-d / tau_plus)`, and the reverse
    order subtracts `a_minus * exp(-d / tau_minus)`. Spikes in the same step do nothing.
    """

    _state_names = ("pre_trace", "post_trace")

    def __init__(
        self,
        a_plus: float = 0.01,
        a_minus: float = 0.01,
        tau_plus: float = 20.0,
        tau_minus: float = 20.0,
        step_mode: str = "s",
    ) -> None:
        super().__init__(step_mode)
        self.a_plus, self.a_minus = number(self, "a_plus", a_plus), number(self, "a_minus", a_minus)
        self.tau_plus = positive(self, "tau_plus", tau_plus)
        self.tau_minus = positive(self, "tau_minus", tau_minus)

    def _advance(self, name: str, spikes: Tensor, tau: float) -> Tensor:
        """The trace at each step, decayed but without that step's spikes."""
        decay, initial = math.exp(-1 / tau), self._carried(name, spikes)
        traces = accumulate(spikes, decay, initial)
        setattr(self, name, traces[-1])
        return decay * preceding(traces, initial, 0.0)

    @no_grad()
    @autocast(enabled=False)
    def update(self, weight: Any, pre: Any, post: Any) -> None:
        """Learns from spikes of (batch, in) and (batch, out), averaging over the batch.

        With `step_mode="m"` they have a leading axis of time.
        """
        weight = _matrix(self, weight)
        pre, post = _both_sides(self, weight, pre, post)
        if self.step_mode == "m" and pre.ndim < 2:
            raise ValueError(f"STDP: step_mode 'm' needs (time, ..., in), not shape {pre.shape}")
        pre, post = self._as_sequence(pre), self._as_sequence(post)
        gain = _mean_outer(post, self._advance("pre_trace", pre, self.tau_plus))
        loss = _mean_outer(self._advance("post_trace", post, self.tau_minus), pre)
        weight += len(pre) * (self.a_plus * gain - self.a_minus * loss)

    def extra_repr(self) -> str:
        return (
            f"a_plus={self.a_plus}, a_minus={self.a_minus}, tau_plus={self.tau_plus},"
            f" tau_minus={self.tau_minus}, step_mode={self.step_mode!r}"
        )
