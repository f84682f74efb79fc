"""Activation checkpointing: what a function would save for backward is computed again instead."""

import contextlib
import functools
from collections.abc import Callable, Iterator
from typing import Any

import grilly.array as xp
from grilly.array import fused
from grilly_nn._runtime._generators import get_rng_state, redirected, set_rng_state
from grilly_nn.autograd._modes import Switch, state
from grilly_nn.autograd._tensor import Tensor

_DIFFERENT = "checkpoint: the function did something else when it ran again for backward"


class _Draws:
    """Stands in for a generator, and passes each draw through `intercept`."""

    def __init__(self, intercept: Callable[[Callable[[], Any]], Any], generator: Any) -> None:
        self._intercept, self._generator = intercept, generator

    def __getattr__(self, name: str) -> Any:
        method = getattr(self._generator, name)
        if not callable(method):
            return method
        return lambda *args, **kwargs: self._intercept(lambda: method(*args, **kwargs))


class _Randomness:
    """Makes a second run draw what the first drew.

    A recording would return to the same state on every replay, so there the samples are kept.
    """

    def __init__(self) -> None:
        self._state = None if fused.is_recording() else get_rng_state()
        self._samples: list[xp.ndarray] = []

    def _keep(self, draw: Callable[[], Any]) -> Any:
        self._samples.append(draw())
        return self._samples[-1].copy()

    def first_run(self) -> contextlib.AbstractContextManager[None]:
        if self._state is not None:
            return contextlib.nullcontext()
        return redirected(functools.partial(_Draws, self._keep))

    @contextlib.contextmanager
    def second_run(self) -> Iterator[None]:
        if self._state is None:
            samples = iter(self._samples)
            with redirected(functools.partial(_Draws, lambda draw: next(samples).copy())):
                yield
            return
        now = get_rng_state()
        set_rng_state(self._state)
        try:
            yield
        finally:
            set_rng_state(now)


class _Frame:
    """One call. The graph holds it through the stand-ins that `pack` hands out."""

    def __init__(
        self, run: Callable[[], Any], inputs: list[Any], randomness: _Randomness | None
    ) -> None:
        self._run, self._randomness = run, randomness
        self._versions = [(x._version, x._version[0]) for x in inputs if isinstance(x, Tensor)]
        self._autocast_dtype = state.autocast_dtype
        self._layouts: list[tuple[Any, ...]] = []
        self._arrays: dict[int, xp.ndarray] = {}

    def pack(self, array: xp.ndarray) -> Callable[[], xp.ndarray]:
        self._layouts.append((array.shape, array.dtype))
        return functools.partial(self._unpack, len(self._layouts) - 1)

    def _unpack(self, position: int) -> xp.ndarray:
        if position not in self._arrays:
            self._arrays = dict(enumerate(self._recomputed()))
        return self._arrays.pop(position)

    def _recomputed(self) -> list[xp.ndarray]:
        if any(counter[0] != version for counter, version in self._versions):
            raise RuntimeError("checkpoint: an input has been modified by an inplace operation")
        arrays: list[xp.ndarray] = []

        def collect(array: xp.ndarray) -> xp.ndarray:
            arrays.append(array)
            return array

        draws = (
            contextlib.nullcontext() if self._randomness is None else self._randomness.second_run()
        )
        with draws, Switch(grad_enabled=True, autocast_dtype=self._autocast_dtype, packer=collect):
            self._run()
        if [(array.shape, array.dtype) for array in arrays] != self._layouts:
            raise RuntimeError(_DIFFERENT)
        return arrays


def checkpoint(
    function: Callable[..., Any],
    *args: Any,
    use_reentrant: bool | None = None,
    preserve_rng_state: bool = True,
    **kwargs: Any,
) -> Any:
    """`function(*args, **kwargs)`, keeping only its inputs: backward runs it again.

    The second run has the same autocast and, with `preserve_rng_state`, the same random numbers.
    Both values of `use_reentrant` give what False gives in PyTorch.

    >>> x = nn.tensor([1.0, 2.0], requires_grad=True)
    >>> checkpoint(lambda x: x * x, x).sum().backward()
    >>> x.grad
    tensor([2., 4.])
    """
    if not state.grad_enabled:
        return function(*args, **kwargs)
    run = functools.partial(function, *args, **kwargs)
    randomness = _Randomness() if preserve_rng_state else None
    frame = _Frame(run, [*args, *kwargs.values()], randomness)
    draws = contextlib.nullcontext() if randomness is None else randomness.first_run()
    with draws, Switch(packer=frame.pack):
        return run()
