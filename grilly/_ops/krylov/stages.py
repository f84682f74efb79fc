"""Makes a primitive of each *stage* of a solver: what it does between two products.

A stage is NumPy code that takes the solver's scalars and some vectors of one length and dtype. It
updates vectors in place, takes their inner products with `numpy.vdot`, and updates scalars from
those. The host runs that code. A device runs it as one pass over the vectors, and one small kernel.

The scalars are one array, the *state*. Once `stop` is not zero, no stage changes anything, so a
solver may run ahead of the host's knowledge.
"""

import functools
import re
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from grilly._compiler.shader import shader
from grilly._native import Array, Kernel
from grilly._ops.krylov.parts import IN_FLIGHT, split
from grilly._ops.krylov.tracing import GENERAL, REAL, Term, Trace, When
from grilly._ops.primitive import Outline, Result, primitive
from grilly._runtime import _dtypes, _views
from grilly._runtime._dtypes import DType

_MOST_PARTS = 2048


class Scalars(SimpleNamespace):
    """What a stage gets for the state."""

    def stop_if(self, condition: Any, code: int) -> None:
        """The first condition that holds gives the code."""
        self.stop: Any = np.where((self.stop == 0) & condition, code, self.stop)


class _Traced(NamedTuple):
    read: list[int]  # positions among the vectors
    written: list[int]
    sums: int
    may_stop: bool
    sweep: Kernel
    recurrence: Kernel


class Layout:
    """The names of a solver's scalars. Those in `general` are complex if the vectors are.

    Every solver has `stop`, and `count` for the iterations that it has completed.
    """

    def __init__(self, real: str, general: str = "") -> None:
        self._real = ["stop", "count", *real.split()]
        self.names = [*self._real, *general.split()]

    def packed(self, dtype: DType, **values: Any) -> NDArray[Any]:
        """A state that has zero for every other scalar."""
        assert values.keys() <= set(self.names)
        with np.errstate(over="ignore"):
            return np.array([values.get(name, 0) for name in self.names], dtype)

    def unpacked(self, state: NDArray[Any]) -> Scalars:
        reals = len(self._real)
        return Scalars(**dict(zip(self.names, [*state.real[:reals], *state[reals:]], strict=True)))

    def _trace(self, body: Callable[..., None], dtype: DType, count: int) -> _Traced:
        trace, each = Trace(dtype), When.FOR_EACH_ELEMENT
        before = {}
        for at, name in enumerate(self.names):
            loaded = trace.define(f"T_load(p.state, {at})", GENERAL, When.BEFORE_SUMS)
            before[name] = loaded.real if name in self._real else loaded
        scalars = Scalars(**before)
        vectors = [Term(trace, f"VECTOR{at}", GENERAL, each) for at in range(count)]
        body(scalars, *vectors)

        written = [at for at, vector in enumerate(vectors) if vector.glsl != f"VECTOR{at}"]
        for field, at in enumerate(written):
            trace.write(each, f"T_store(p.written[{field}], at, {vectors[at].glsl})")
        for at, name in enumerate(self.names):
            if (term := trace.term(getattr(scalars, name))) is not before[name]:
                assert trace.sums and term.fits(REAL if name in self._real else GENERAL)
                trace.write(When.AFTER_SUMS, f"T_store(p.state, {at}, {term.as_type(GENERAL)})")
        code = trace.code(When.BEFORE_SUMS, each)
        read = sorted(set(map(int, re.findall(r"VECTOR(\d+)", code[each.name]))))
        code |= {f"VECTOR{at}": f"loaded[turn][{field}]" for field, at in enumerate(read)}
        sizes = {"READS": len(read), "WRITE_FIELDS": max(len(written), 1), "IN_FLIGHT": IN_FLIGHT}
        after: dict[str, Any] = trace.code(When.BEFORE_SUMS, When.AFTER_SUMS)
        choices: dict[str, Any] = sizes | code
        return _Traced(
            read,
            written,
            trace.sums,
            may_stop=scalars.stop is not before["stop"],
            sweep=shader("krylov/sweep.comp", T=dtype, SUMS=trace.sums, **choices),
            recurrence=shader("krylov/recurrence.comp", T=dtype, SUMS=trace.sums, **after),
        )

    def stage(self, body: Callable[..., None]) -> Callable[..., Array | None]:
        """A primitive that takes the state and contiguous vectors, which are not empty.

        If `body` can stop the solver, it returns `stop` as an array that is quick to read.
        """
        count = body.__code__.co_argcount - 1
        traced = functools.cache(lambda dtype: self._trace(body, dtype, count))

        def rule(state: Array, *vectors: Array) -> Outline:
            found = traced(state.dtype)
            writes = [vectors[at] for at in found.written] + ([state] if found.sums else [])
            code = Result((), _dtypes.int32) if found.may_stop else None
            return Outline(code, vectors[0].size, writes)

        def on_host(state: NDArray[Any], *vectors: NDArray[Any]) -> Any:
            if state[0] == 0:
                scalars = self.unpacked(state)
                with np.errstate(all="ignore"):
                    body(scalars, *vectors)
                if traced(state.dtype).sums:
                    state[:] = [getattr(scalars, name) for name in self.names]
            return np.array(state[0].real, np.int32)

        def on_device(state: Array, *vectors: Array) -> Array | None:
            return _launch(traced(state.dtype), state, vectors)

        name = body.__name__.lstrip("_")
        return primitive(f"krylov_{name}", rule, host=on_host, device=on_device)


def _launch(stage: _Traced, state: Array, vectors: tuple[Array, ...]) -> Array | None:
    extent = vectors[0].size
    sizes = split(extent, _MOST_PARTS if stage.sums else extent)
    parts = sizes["parts"]
    partials = _views.allocate(state, (stage.sums, parts), state.dtype) if stage.sums else None
    stage.sweep.launch(
        parts,
        state=state,
        read=[vectors[at] for at in stage.read],
        written=[vectors[at] for at in stage.written],
        partials=partials,
        **sizes,
    )
    code = _views.allocate(state, (), _dtypes.int32) if stage.may_stop else None
    if stage.sums:
        stage.recurrence.launch(
            1, state=state, partials=partials, code=code, mirror=code, parts=parts
        )
    return code
