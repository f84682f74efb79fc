"""Projections that are kept between calls, and refuse to be used once they are out of date."""

import dataclasses
import weakref
from collections.abc import Callable
from typing import Any

import grilly.array as xp
from grilly_nn._runtime._journal import current_journal
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.modules._module import Module


def _members(module: Module) -> list[int]:
    tensors = (*module._parameters.values(), *module._buffers.values())
    arrays = [id(x.array) for x in tensors if x is not None]
    hooks = [*module._forward_pre_hooks, *module._forward_hooks]
    hooks += [*module._backward_pre_hooks, *module._backward_hooks]
    return [*arrays, *map(id, module._modules.values()), *hooks]


def _condition(model: Module) -> list[Any]:
    """Something that changes with the model's weights, members, hooks, modes and settings."""
    writes = [x._version[0] for x in (*model.parameters(), *model.buffers())]
    return [writes, *((_members(it), it.training, it._changed_settings) for it in model.modules())]


class ProjectionCache:
    """What `PerceiverIO.cache` returns. Its only use is as the input of that model."""

    def __init__(self, model: Module, projections: Tensor) -> None:
        self._model, self._projections, self._condition = model, projections, _condition(model)
        # The condition holds their ids, which must not be used again.
        self._held = [*model.modules(), *(x.array for x in (*model.parameters(), *model.buffers()))]
        journal = current_journal()
        self._journal = None if journal is None else weakref.ref(journal)

    def _is_current(self) -> bool:
        return _condition(self._model) == self._condition

    def read(self, model: Module) -> Tensor:
        """The projections, if they are what `model` would compute now."""
        if model is not self._model:
            raise ValueError(f"{type(model).__name__}: the cache was made by another model")
        if not self._is_current():
            raise RuntimeError(
                f"{type(model).__name__}: the cache is stale, since the model's weights, mode or"
                " settings have changed; call cache() again"
            )
        journal = current_journal()
        # A cache that the recorded call has made is made again by each replay.
        if journal is not None and (self._journal is None or self._journal() is not journal):
            journal.depend(self, ProjectionCache._is_current)
        return self._projections

    def __grilly_unwrap__(self) -> tuple[xp.ndarray, Callable[[xp.ndarray], "ProjectionCache"]]:
        """Lets a cache into and out of `grilly.jit`. A stale one stays stale."""
        array, wrap = self._projections.__grilly_unwrap__()
        return array, _Wrapper(self._model, wrap, self._is_current())


@dataclasses.dataclass(frozen=True)
class _Wrapper:
    """Equal for all current caches of a model, so that they share a recording."""

    model: Module
    wrap: Callable[[xp.ndarray], Tensor]
    is_current: bool

    def __call__(self, array: xp.ndarray) -> ProjectionCache:
        cache = ProjectionCache(self.model, self.wrap(array))
        if not self.is_current:
            cache._condition = []
        return cache
