"""The observer that keeps the twins."""

# The differentiable namespace has no types, so results get theirs here.
# mypy: warn-return-any=False

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

import grilly
import grilly.array as xp
from grilly import Location, locate
from grilly_nn.autograd._tensor import Array
from grilly_nn.autograd._trees import leaves


class Unbatchable(Exception):
    """A step has no form for the whole batch. The argument names it."""


# Each gets the twins, the sample's result or target, and the primitive's arguments.
Rule = Callable[..., Any]


def _memory_of(x: Array, place: Location) -> Array:
    count = place.memory_bytes // x.itemsize
    whole = place._replace(first_byte=-place.first_byte, shape=(count,), strides_elements=(1,))
    return whole.view_of(x)


class Twins:
    def __init__(self, size: int, find_rule: Callable[[str], Rule | None]) -> None:
        self.size = size
        self.on_draw: Callable[[], None] = lambda: None
        self.failure: Unbatchable | None = None  # in case the function catches it
        self._find_rule = find_rule
        self._twins: dict[int, Array] = {}  # each is contiguous, and all of its own memory
        self._first_own: int | None = None  # memories are numbered in the order of their making

    def listening(self) -> AbstractContextManager[None]:
        # A tape would hear its composed form, which has no gradient where singular values repeat.
        return grilly.observe(self, whole=("pseudoinverse",))

    def refuse(self, step: str) -> Any:
        self.failure = Unbatchable(step)
        raise self.failure

    def sample_of(self, batch: Array) -> Array:
        """A copy of the first sample, which stands for all."""
        sample = xp.array(batch[0, ...], order="C")
        self._keep(sample, batch)
        return sample

    def start(self) -> None:
        """What exists so far belongs to the caller, so the function may not write samples there."""
        self._first_own = locate(xp.empty(1)).memory

    def is_batched(self, x: Any) -> bool:
        return type(x) is Array and locate(x).memory in self._twins

    def lifted(self, x: Any) -> Any:
        """An array with a first axis for the batch, of one element if all samples share it."""
        if type(x) is not Array:
            return x
        place = locate(x)
        if (twin := self._twins.get(place.memory)) is None:
            return x[None]
        if not x.size:
            return xp.empty((self.size, *x.shape), x.dtype, device=x.device)
        if twin.shape[1:] == x.shape and twin.strides[1:] == x.strides and twin.dtype == x.dtype:
            return twin
        strides = place.memory_bytes // x.itemsize, *place.strides_elements
        return place._replace(shape=(self.size, *x.shape), strides_elements=strides).view_of(twin)

    def spread(self, x: Array) -> Array:
        """`lifted`, with an element for every sample."""
        return xp.broadcast_to(self.lifted(x), (self.size, *x.shape))

    def _keep(self, made: Array, batch: Array) -> None:
        """`made` is all of a new memory, in any order of its axes."""
        if made.size:
            order = sorted(range(made.ndim), key=lambda axis: -made.strides[axis])
            batch = xp.broadcast_to(xp.reshape(batch, (-1, *made.shape)), (self.size, *made.shape))
            ordered = xp.permute_dims(batch, (0, *(axis + 1 for axis in order)))
            self._twins[locate(made).memory] = xp.array(ordered, made.dtype, order="C")

    def _rule(self, name: str) -> Rule:
        return self._find_rule(name) or self.refuse(f"`{name}`")

    def computed(self, name: str, arguments: tuple[Any, ...], result: Any, /) -> None:
        if name == "draw":
            self.on_draw()
        if any(map(self.is_batched, leaves(arguments))):
            found = self._rule(name)(self, result, *arguments)
            pairs = [(result, found)] if type(result) is Array else zip(result, found, strict=True)
            for made, batch in pairs:
                if made is not None:
                    self._keep(made, batch)

    def writing(self, name: str, arguments: tuple[Any, ...], targets: tuple[Array, ...], /) -> None:
        if not any(map(self.is_batched, leaves((arguments, targets)))):
            return
        rule = self._rule(name)
        for target in targets:
            place = locate(target)
            if self._first_own is not None and place.memory < self._first_own:
                if place.memory in self._twins:
                    self.refuse("a write to an argument")
                raise RuntimeError(
                    "vmap: every sample would write its own values to one tensor from outside the"
                    " function, as batch norm does to its running statistics; return them instead"
                )
            if place.memory not in self._twins and target.size:
                memory = _memory_of(target, place)
                self._keep(memory, memory)
        if all(target.size for target in targets):
            rule(self, targets[0], *arguments)

    def reading(self, array: Array, exposed: bool = False, /) -> None:
        if self.is_batched(array):
            self.refuse("a read on the host")

    def missed(self, memories: set[int], /) -> None:
        if not memories.isdisjoint(self._twins):
            self.refuse("work in another thread")
