"""Applying single-step modules to (time, batch, ...)."""

from typing import Any

from grilly_nn._runtime._naming import public
from grilly_nn._tensor.shapes import stack
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import as_operand
from grilly_nn.modules._container import Sequential
from grilly_nn.modules._module import Module
from grilly_nn.snn._checks import check_sequence
from grilly_nn.snn._state import Stateful


@public("grilly_nn.snn")
class SeqToANNContainer(Sequential):
    """Applies stateless modules to every step at once, by folding time into the batch."""

    def __init__(self, *modules: Any) -> None:
        super().__init__(*modules)
        for module in self.children():
            if isinstance(module, Stateful):
                raise TypeError(
                    f"SeqToANNContainer: {type(module).__name__} has state, which folding would"
                    " not carry from step to step; put it outside, with step_mode='m'"
                )

    def _part(self, chosen: slice) -> "SeqToANNContainer":
        return SeqToANNContainer(dict(super()._part(chosen)._modules))

    def forward(self, input: Any) -> Tensor:
        x = as_operand(input, next(self.parameters(), None))
        check_sequence(self, x, "(time, batch, ...)", 2)
        folded = super().forward(x.flatten(0, 1))
        result: Tensor = folded.reshape(*x.shape[:2], *folded.shape[1:])
        return result


@public("grilly_nn.snn")
class MultiStepContainer(Module):
    """Calls a single-step module once for each step of (time, ...), and stacks the results."""

    def __init__(self, module: Module) -> None:
        super().__init__()
        self.add_module("module", module)
        if getattr(module, "step_mode", "s") != "s":
            raise ValueError(
                f"MultiStepContainer: this {type(module).__name__} takes sequences already;"
                " give it step_mode='s', or use it without a container"
            )

    def forward(self, input: Any) -> Tensor:
        x = as_operand(input, next(self.parameters(), None))
        check_sequence(self, x)
        return stack([self.module(step) for step in x.unbind(0)])
