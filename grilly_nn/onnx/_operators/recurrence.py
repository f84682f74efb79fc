"""RNN, GRU and LSTM. The usual ones run as `grilly_nn`'s layers do, and the rest step by step."""

# mypy: warn-return-any=False

from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple

import grilly.array as xp
from grilly_nn import functional as F
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import autocast, namespace as ops
from grilly_nn.functional._recurrence import Recurrence
from grilly_nn.onnx._operators.helpers import counting
from grilly_nn.onnx._operators.indexing import reversed_within
from grilly_nn.onnx._operators.table import operator

Activation = Literal[
    "Relu", "Tanh", "Sigmoid", "Affine", "LeakyRelu", "ThresholdedRelu", "ScaledTanh",
    "HardSigmoid", "Elu", "Softsign", "Softplus",
]  # fmt: skip
# Each with the defaults of the alpha and the beta that it takes.
_ACTIVATIONS: dict[str, tuple[Callable[..., Tensor], tuple[float, ...]]] = {
    "Relu": (F.relu, ()),
    "Tanh": (ops.tanh, ()),
    "Sigmoid": (ops.special.expit, ()),
    "Affine": (lambda x, alpha, beta: x * alpha + beta, (1, 0)),
    "LeakyRelu": (F.leaky_relu, (0.01,)),
    "ThresholdedRelu": (lambda x, alpha: F.threshold(x, alpha, 0), (1,)),
    "ScaledTanh": (lambda x, alpha, beta: (x * beta).tanh() * alpha, (1, 1)),
    "HardSigmoid": (lambda x, alpha, beta: (x * alpha + beta).clamp(0, 1), (0.2, 0.5)),
    "Elu": (F.elu, (1,)),
    "Softsign": (F.softsign, ()),
    "Softplus": (F.softplus, ()),
}
_USUAL = {"RNN": ("Tanh",), "GRU": ("Sigmoid", "Tanh"), "LSTM": ("Sigmoid", "Tanh", "Tanh")}
# The layers that `Recurrence` runs, and where ONNX has each of their gates.
_LAYERS = {
    ("RNN", "Tanh"): ("RNN_TANH", (0,)),
    ("RNN", "Relu"): ("RNN_RELU", (0,)),
    ("GRU", *_USUAL["GRU"]): ("GRU", (1, 0, 2)),
    ("LSTM", *_USUAL["LSTM"]): ("LSTM", (0, 2, 3, 1)),
}
# The sigmoid of this is exactly one, and that of its negative zero.
_SATURATED = 1e4


class _Cell(NamedTuple):
    """One direction's recurrent weights and options."""

    kind: str
    weight: Tensor
    bias: Tensor
    peepholes: Tensor | None
    activations: Sequence[Callable[[Tensor], Tensor]]
    clip: float | None
    resets_input: bool  # a GRU without `linear_before_reset`
    is_coupled: int  # an LSTM with `input_forget`

    def activated(self, which: int, x: Tensor) -> Tensor:
        return self.activations[which](x if self.clip is None else x.clamp(-self.clip, self.clip))

    def step(self, given: Tensor, hidden: Tensor, cell: Any) -> tuple[Tensor, Any]:
        recurrent, width = F.linear(hidden, self.weight, self.bias), hidden.shape[1]
        gates = (given + recurrent).split(width, 1)
        if self.kind == "RNN":
            return self.activated(0, gates[0]), None
        if self.kind == "GRU":
            update, reset = self.activated(0, gates[0]), self.activated(0, gates[1])
            if self.resets_input:
                carried = F.linear(reset * hidden, self.weight[-width:], self.bias[-width:])
            else:
                carried = reset * recurrent[:, -width:]
            candidate = self.activated(1, given[:, -width:] + carried)
            return candidate + update * (hidden - candidate), None
        sees = (0, 0, 0) if self.peepholes is None else self.peepholes.split(width)
        enter = self.activated(0, gates[0] + sees[0] * cell)
        keep = 1 - enter if self.is_coupled else self.activated(0, gates[2] + sees[2] * cell)
        cell = keep * cell + enter * self.activated(1, gates[3])
        return self.activated(0, gates[1] + sees[1] * cell) * self.activations[2](cell), cell


def _stepwise(layer: _Cell, given: Tensor, hidden: Tensor, cell: Any, live: Any) -> tuple[Any, Any]:
    states = []
    for time, gates in enumerate(ops.unstack(given)):
        hidden, new = layer.step(gates, hidden, cell)
        cell = new if live is None or new is None else ops.where(live[time], new, cell)
        states.append(hidden)
    return ops.stack(states), cell


def _as_one_node(
    mode: str,
    order: Sequence[int],
    layer: _Cell,
    given: Tensor,
    hidden: Tensor,
    cell: Any,
    live: Any,
) -> tuple[Any, Any]:
    width = hidden.shape[1]
    gates = given.split(width, 2)
    if mode == "LSTM" and live is not None:
        # Past its end a sequence keeps its cell, and lets nothing in.
        enter, keep = ops.where(live, gates[0], -_SATURATED), ops.where(live, gates[2], _SATURATED)
        gates = enter, gates[1], keep, gates[3]
    given = ops.concat([gates[at] for at in order], axis=2)
    pieces = layer.weight.split(width), layer.bias.split(width)
    weight, bias = (ops.concat([parts[at] for at in order]) for parts in pieces)
    states, _, cell = Recurrence.apply(mode, given, hidden, cell, weight, bias, None)
    return states, cell


def _functions(names: Sequence[str], *numbers: list[float] | None) -> list[Callable[..., Tensor]]:
    """Each activation takes the next alpha and beta, if it has them."""
    remaining = [iter(it or ()) for it in numbers]

    def bound(function: Callable[..., Tensor], defaults: Sequence[float]) -> Callable[..., Tensor]:
        own = [next(*pair) for pair in zip(remaining, defaults, strict=False)]
        return lambda x: function(x, *own)

    return [bound(*_ACTIVATIONS[name]) for name in names]


def _backwards(x: Tensor, lengths: Tensor | None) -> Tensor:
    if lengths is None:
        return ops.flip(x, axis=0)
    return reversed_within(x, lengths, batch_axis=1, time_axis=0)


def _enter(kind: str) -> None:
    @operator(kind, outputs=2 + (kind == "LSTM"), ignores="hidden_size", trains="w r b peepholes")
    @autocast(enabled=False)
    def run(
        x: Tensor,
        w: Tensor,
        r: Tensor,
        b: Tensor | None = None,
        lengths: Tensor | None = None,
        hidden: Tensor | None = None,
        cell: Tensor | None = None,
        peepholes: Tensor | None = None,
        *,
        activation_alpha: list[float] | None = None,
        activation_beta: list[float] | None = None,
        activations: list[Activation] | None = None,
        clip: float | None = None,
        direction: Literal["forward", "reverse", "bidirectional"],
        input_forget: int = 0,
        layout: Literal[0, 1] = 0,
        linear_before_reset: int = 1,
    ) -> list[Tensor]:
        if layout:
            x = x.transpose(0, 1)
            hidden, cell = (None if it is None else it.transpose(0, 1) for it in (hidden, cell))
        sides = (False, True) if direction == "bidirectional" else (direction == "reverse",)
        count, x = len(_USUAL[kind]), x.to(w.dtype)
        names = activations or _USUAL[kind] * len(sides)
        functions = _functions(names, activation_alpha, activation_beta)
        zeros = Tensor(xp.zeros((x.shape[1], r.shape[2]), dtype=x.dtype, device=x.array.device))
        live = None if lengths is None else counting(len(x), x, 2) < lengths[:, None]
        results = []
        for side, is_reverse in enumerate(sides):
            own = slice(side * count, (side + 1) * count)
            biases = (ops.zeros_like(r[side, :, 0]),) * 2 if b is None else b[side].chunk(2)
            sees = None if peepholes is None else peepholes[side]
            unusual = not linear_before_reset, input_forget
            layer = _Cell(kind, r[side], biases[1], sees, functions[own], clip, *unusual)
            given = F.linear(_backwards(x, lengths) if is_reverse else x, w[side], biases[0])
            first = [zeros if it is None else it[side] for it in (hidden, cell)]
            state = given, first[0], first[1] if kind == "LSTM" else None, live
            known = _LAYERS.get((kind, *names[own]))
            if known is None or sees is not None or clip is not None or any(unusual):
                states, last_cell = _stepwise(layer, *state)
            else:
                states, last_cell = _as_one_node(known[0], known[1], layer, *state)
            if lengths is None:
                last = states[-1]
            else:
                states = ops.where(live, states, 0)
                last = states[lengths - 1, counting(len(lengths), x)]
            results.append((_backwards(states, lengths) if is_reverse else states, last, last_cell))
        states, *lasts = zip(*results, strict=True)
        every = ops.stack(states, axis=1)
        lasts = [ops.stack(it, axis=layout) for it in lasts if it[0] is not None]
        return [every.permute(2, 0, 1, 3) if layout else every, *lasts]


for _kind in _USUAL:
    _enter(_kind)
