"""How a view was cut from its base, so that a write to either gives both a new history."""

from typing import Any, TypeAlias

from grilly_nn.autograd._graph import move_to
from grilly_nn.autograd._modes import state
from grilly_nn.autograd._tensor import Operation, Tensor

# The last step from a base to its view, after the earlier ones.
Steps: TypeAlias = "tuple[Steps | None, Operation, dict[str, Any]]"


class View:
    """How a tensor was cut from its base. Without steps, the graph cannot follow writes."""

    __slots__ = ("base", "base_array", "base_edge", "steps")

    def __init__(self, base: Tensor, steps: "Steps | None") -> None:
        self.base = base
        self.steps = steps
        self.base_array = base.array
        self.base_edge = base._edge

    def check_base(self) -> None:
        if self.base.array is not self.base_array:
            raise RuntimeError(
                "an in-place operation cannot be recorded for a view whose base has since got"
                " another shape or other data; take the view again"
            )

    def refresh(self, tensor: Tensor) -> None:
        """Gives the view a new history if the base has got one, by being written to."""
        if self.base._edge is self.base_edge:
            return
        if self.steps is not None:
            self.check_base()
            before, state.grad_enabled = state.grad_enabled, True
            try:
                move_to(tensor, same_view(self.steps, self.base)._edge)
            finally:
                state.grad_enabled = before
        elif tensor._edge is not None:
            raise RuntimeError(
                "a custom Function or as_strided returned its input or a view of it, which has"
                " since been modified in place; clone the output"
            )
        self.base_edge = self.base._edge


def same_view(steps: "Steps | None", base: Tensor) -> Tensor:
    """The same view of another base of the same shape."""
    ordered = []
    while steps is not None:
        steps, operation, options = steps
        ordered.append((operation, options))
    for operation, options in reversed(ordered):
        base = operation(base, **options)
    return base


def mark_view(
    view: Tensor, of: Tensor, operation: Operation | None, options: dict[str, Any]
) -> None:
    """Notes that `view` is `operation(of, **options)`, and shares its memory."""
    view._version = of._version
    earlier = of._view
    tracked = state.grad_enabled and (earlier is None or earlier.steps is not None)
    before = None if earlier is None else earlier.steps
    steps = (before, operation, options) if tracked and operation else None
    view._view = View(of if earlier is None else earlier.base, steps)
