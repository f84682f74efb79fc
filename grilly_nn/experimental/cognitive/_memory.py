"""A few vectors that fade unless they are attended to."""

import dataclasses
from typing import Any

import grilly_nn.experimental._checks as _checks
import grilly_nn.experimental._codes as _codes
from grilly_nn._runtime._naming import public
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import as_operand, namespace as ops
from grilly_nn.vsa import HolographicOps
from grilly_nn.vsa._operands import positive

_SLOTS = ("focus", "context", "candidate", "retrieved", "goal")
_ATTENTION_BOOST = 0.2


@public("grilly_nn.experimental.cognitive")
@dataclasses.dataclass(eq=False)
class MemoryItem:
    """A `vector` in working memory, with the `content` that it stands for."""

    vector: Tensor = dataclasses.field(repr=False)
    content: Any
    slot: str
    activation: float = 1.0


@public("grilly_nn.experimental.cognitive")
class WorkingMemory:
    """Holds up to `capacity` `items`, oldest first. One of them may be `attended`.

    >>> memory = WorkingMemory(1024, capacity=2)
    >>> first, second = (memory.add(nn.randn(1024), name) for name in ("first", "second"))
    >>> memory.attend(first)
    >>> memory.decay()
    >>> _ = memory.add(nn.randn(1024), "third")
    >>> [item.content for item in memory.items]
    ['first', 'third']
    """

    def __init__(self, dim: int = 4096, capacity: int = 7, decay_rate: float = 0.1) -> None:
        self.dim = positive("WorkingMemory", "dim", dim)
        self.capacity = positive("WorkingMemory", "capacity", capacity)
        self.decay_rate = _checks.fraction("WorkingMemory", "decay_rate", decay_rate)
        self.items: list[MemoryItem] = []
        self.attended: MemoryItem | None = None
        self._like = _codes.no_vectors(self.dim)

    def add(self, vector: Any, content: Any = None, slot: str = "context") -> MemoryItem:
        """Adds a copy of a vector (dim,) at activation 1, and returns its item.

        If memory is full the least active item leaves, the oldest of equals. `slot` is a tag:
        "focus", "context", "candidate", "retrieved" or "goal".
        """
        if slot not in _SLOTS:
            raise ValueError(f"WorkingMemory.add: slot is one of {', '.join(_SLOTS)}, not {slot!r}")
        copy = _checks.vectors("WorkingMemory.add", vector, self._like, 1).detach().clone()
        while len(self.items) >= self.capacity:
            leaving = min(self.items, key=lambda item: item.activation)
            self.items.remove(leaving)
            if leaving is self.attended:
                self.attended = None
        self.items.append(MemoryItem(copy, content, slot))
        return self.items[-1]

    def attend(self, item: MemoryItem | None) -> None:
        """Turns attention to an item, or with None to nothing."""
        if item is not None and not any(item is held for held in self.items):
            raise ValueError(f"WorkingMemory.attend: {item!r} is not an item of this memory")
        self.attended = item

    def decay(self) -> None:
        """Multiplies activations by `1 - decay_rate`, and gives the attended item 0.2, up to 1."""
        for item in self.items:
            item.activation *= 1 - self.decay_rate
        if self.attended is not None:
            self.attended.activation = min(self.attended.activation + _ATTENTION_BOOST, 1.0)

    def context_vector(self) -> Tensor:
        """The bundle (dim,) of the items, weighted by activation; zero if there are none."""
        if not self.items:
            nothing: Tensor = self._like.new_zeros(self.dim)
            return nothing
        weights = as_operand([float(item.activation) for item in self.items], self._like)
        stack = ops.stack([item.vector for item in self.items])
        context: Tensor = HolographicOps.bundle(weights[:, None] * stack)
        return context
