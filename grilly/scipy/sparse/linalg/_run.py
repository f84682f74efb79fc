"""Runs a solver's stages ahead of what the host knows, and looks at them now and then."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

import grilly.array as xp
from grilly._native import Array
from grilly._ops.krylov.stages import Layout, Scalars
from grilly.scipy.sparse.linalg._maps import Map

_FEWEST_UNSEEN, _MOST_UNSEEN = 4, 32


def unseen_after(done: int) -> int:
    """How many iterations may follow these without a wait. Those after the end are wasted."""
    return max(_FEWEST_UNSEEN, min(done // 4, _MOST_UNSEEN))


class _Stopped(Exception):
    pass


class Run(contextlib.suppress):
    """A solver's scalars. Once it has stopped, the user's next product ends its block."""

    def __init__(self, layout: Layout, beside: Array, **values: Any) -> None:
        super().__init__(_Stopped)
        self._layout = layout
        self._state = xp.asarray(layout.packed(beside.dtype, **values), device=beside.device)
        self._code: Array | int = 0
        self._begun = 0

    def __call__(self, stage: Callable[..., Array | None], *vectors: Array) -> None:
        if (code := stage(self._state, *vectors)) is not None:
            self._code = code

    def code(self) -> int:
        """Why the solver has stopped, or zero. Waits, if a stage since may have stopped it."""
        self._code = int(self._code)
        return self._code

    def scalar(self, name: str) -> Array:
        return self._state[self._layout.names.index(name), ...]

    def scalars(self) -> Scalars:
        """Waits."""
        return self._layout.unpacked(xp.asnumpy(self._state))

    def apply(self, product: Map | None, x: Array) -> Array:
        """None stands for the identity."""
        if product is None:
            return x
        if not product.is_of_matrices and self.code():
            raise _Stopped
        return product(x)

    def has_completed(self, count: int) -> bool:
        return self._begun == count and (not self.code() or self.scalars().count == count)

    def iterations(self, limit: int, report: Callable[[], Any] | None = None) -> Iterator[int]:
        """`report` is called after each iteration that is completed, which takes a wait."""
        next_look = unseen_after(0)
        for self._begun in range(1, limit + 1):
            yield self._begun
            if report is not None:
                if self.has_completed(self._begun):
                    report()
            elif self._begun < next_look:
                continue
            if self.code():
                return
            next_look = self._begun + unseen_after(self._begun)
