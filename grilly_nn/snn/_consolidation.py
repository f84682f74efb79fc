"""Elastic weight consolidation."""

from collections.abc import Callable, Iterable
from typing import Any

import grilly
from grilly_nn._runtime._naming import public
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import as_operand, enable_grad, grad
from grilly_nn.autograd._primitive import widened
from grilly_nn.functional._cross_entropy import cross_entropy
from grilly_nn.modules._checks import number
from grilly_nn.modules._module import Module
from grilly_nn.snn._state import reset_net


def _of_label(logits: Tensor, label: Tensor) -> Tensor:
    return -cross_entropy(logits, label, reduction="sum")


@public("grilly_nn.snn")
class EWC:
    """A penalty, `strength / 2 * sum(F (theta - theta*)^2)`, that protects earlier tasks.

    Call `consolidate` at the end of each task, and add `penalty()` to the loss of later ones.
    `fishers` and `anchors` hold F and theta* for each task, by parameter name.
    """

    def __init__(self, model: Module, strength: float = 1.0) -> None:
        self.model, self.strength = model, number(self, "strength", strength, 0)
        self.fishers: list[dict[str, Tensor]] = []
        self.anchors: list[dict[str, Tensor]] = []

    def consolidate(
        self,
        batches: Iterable[tuple[Any, Any]],
        log_likelihood: Callable[[Any, Tensor], Tensor] = _of_label,
    ) -> None:
        """Keeps the parameters, and F: the mean square of each example's own gradient.

        `batches` gives (inputs, targets). `log_likelihood(output, target)` gets batches of one,
        and by default takes them as logits and a class. The model runs in evaluation mode, is
        reset between examples, and keeps its gradients.
        """
        trained = {name: it for name, it in self.model.named_parameters() if it.requires_grad}
        if not trained:
            raise ValueError("EWC: the model has no parameters that require grad")
        parameters = list(trained.values())
        totals = [widened(it.detach()).new_zeros(it.shape) for it in parameters]
        modes, examples = {module: module.training for module in self.model.modules()}, 0
        self.model.eval()
        try:
            for batch in batches:
                inputs, targets = (as_operand(it, parameters[0]) for it in batch)
                if len(inputs) != len(targets):
                    raise ValueError(f"EWC: {len(inputs)} inputs have {len(targets)} targets")
                for at in range(len(inputs)):
                    reset_net(self.model)
                    with enable_grad():
                        fit = log_likelihood(self.model(inputs[at : at + 1]), targets[at : at + 1])
                        gradients = grad(fit.sum(), parameters, allow_unused=True)
                    for total, gradient in zip(totals, gradients, strict=True):
                        if gradient is not None:
                            total += widened(gradient).square()
                examples += len(inputs)
        finally:
            reset_net(self.model)
            for module, training in modes.items():
                module.training = training
        if not examples:
            raise ValueError("EWC: consolidate needs at least one example")
        fisher = {name: total / examples for name, total in zip(trained, totals, strict=True)}
        anchor = {name: it.detach().clone() for name, it in trained.items()}
        grilly.evaluate(*(it.array for it in (*fisher.values(), *anchor.values())))
        self.fishers.append(fisher)
        self.anchors.append(anchor)

    def penalty(self) -> Tensor:
        """The sum over the consolidated tasks, as a differentiable scalar. Zero before any."""
        parameters = dict(self.model.named_parameters())
        total = widened(as_operand(0.0, next(self.model.parameters(), None)))
        for fisher, anchor in zip(self.fishers, self.anchors, strict=True):
            for name, importance in fisher.items():
                distance = widened(parameters[name]) - anchor[name]
                total = total + (importance * distance.square()).sum()
        return total * (self.strength / 2)
