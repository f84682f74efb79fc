"""A filter of low order, with an invocation for each chunk of each signal.

Every chunk is run from a state of zero, for the state that it leaves. A scan of those gives the
state before each chunk, and a last run from there gives the outputs.
"""

from typing import Any

import numpy as np

from grilly import _native
from grilly._compiler.shader import WORKGROUP_SIZE
from grilly._native import Array
from grilly._ops.constants import constant
from grilly._ops.pieces import long_shader, work_in
from grilly._ops.recurrence.cascade import Cascade
from grilly._ops.recurrence.powers import Powers, powers_of
from grilly._runtime import _dtypes, _views
from grilly._runtime._counts import ceiling_divide, next_power_of_two

# The real numbers in a state that an invocation holds.
MOST_STATES = 32

_ROWS = 64
_TILE_BYTES, _MOST_STEPS, _STEPS_IN_SOFTWARE = 128, 16, 4
_WANTED_ROWS = 1 << 16
# Shorter chunks would cost more to scan than to run.
_SHORTEST_CHUNK, _SAMPLES_PER_STATE = 64, 8
_LONGEST_CHUNK, _MOST_UPDATES = 1 << 13, 1 << 16
_FEWEST_CHUNKS = 5
_RADIX_BITS = 4
_RADIX = 1 << _RADIX_BITS
# Neighbouring channels are moved together if there are this many.
_FEWEST_CHANNELS = 8
# A run from zero has a transient, which can dwarf the true state, as when a narrow band is taken
# from a signal with an offset. If the filter magnifies rounding errors by more than this, the
# chunks are run once more from the states that were found, and the scan corrects those.
_MOST_UNREFINED_GROWTH = 8
_WORK_OF_WIDE_PRODUCT = 16


def _run(cascade: Cascade, x: Array, chunk_length: int, **arrays: Array | None) -> None:
    outer, samples, inner = x.shape
    chunks, y = ceiling_divide(samples, chunk_length), arrays.get("y")
    rows, steps = outer * chunks * inner, min(_TILE_BYTES // x.itemsize, _MOST_STEPS)
    is_along_time = inner < _FEWEST_CHANNELS
    long_shader(
        "recurrence/chunks.comp",
        work_in(x.dtype, x.size * (4 * cascade.states + 2)),
        _ROWS,
        T=x.dtype,
        SECTIONS=len(cascade.rows),
        ORDER=cascade.order,
        IS_BIQUADS=cascade.is_biquads,
        STEPS=_STEPS_IN_SOFTWARE if x.device.kind == "software" else steps,
    ).launch(
        ceiling_divide(rows, _ROWS),
        x=x,
        coefficients=constant(cascade.weights(), x.device),
        **dict.fromkeys(("initial", "starts", "y", "ends", "final")) | arrays,
        x_strides=x._strides,
        y_outer_stride=0 if y is None else y._strides[0],
        samples=samples,
        rows=rows,
        inner=inner,
        chunks=chunks,
        chunk_length=min(chunk_length, samples),
        reads_along_time=int(is_along_time or abs(x._strides[1]) < abs(x._strides[2])),
        writes_along_time=int(is_along_time),
    )


def _scan(
    cascade: Cascade, table: Array, terms: Array, guesses: Array | None, level: int = 0
) -> Array:
    """The state before each chunk. `terms` is (outer, chunk, inner, element)."""
    outer, chunks, inner = terms.shape[:3]
    elements, groups = cascade.states * cascade.parts, ceiling_divide(chunks, _RADIX)
    teams = outer * groups * inner
    kernel = long_shader(
        "recurrence/carry.comp",
        work_in(_dtypes.float64, terms.size * elements * _WORK_OF_WIDE_PRODUCT),
        T=_dtypes.real_dtype(cascade.dtype),
        WIDE=table.dtype,
        RADIX=_RADIX,
    )

    def launch(**arrays: Array | None) -> None:
        kernel.launch(
            ceiling_divide(teams, WORKGROUP_SIZE // elements),
            powers=table,
            terms=terms,
            guesses=guesses,
            **arrays,
            teams=teams,
            chunks=chunks,
            inner=inner,
            groups=groups,
            level=level,
            elements=elements,
            section_elements=cascade.order * cascade.parts,
        )

    before_groups = None
    if groups > 1:
        totals = _views.allocate(terms, (outer, groups, inner, elements), table.dtype)
        launch(before_groups=None, totals=totals, before_chunks=None)
        before_groups = _scan(cascade, table, totals, None, level + 1)
    before_chunks = _views.allocate(terms, terms.shape, terms.dtype)
    launch(before_groups=before_groups, totals=None, before_chunks=before_chunks)
    return before_chunks


def _starts(
    cascade: Cascade, powers: Powers, x: Array, initial: Array | None, chunk_length: int
) -> Array:
    outer, samples, inner = x.shape
    chunks = ceiling_divide(samples, chunk_length)
    doublings = range(chunk_length.bit_length() - 1, (samples - 1).bit_length(), _RADIX_BITS)
    pairs: Any = powers.table(doublings)
    is_double = _dtypes.needs_float64(x.dtype)
    table = constant(pairs.view(np.complex128) if is_double else pairs[..., 0], x.device)
    starts = None
    for _ in range(1 if powers.growth <= _MOST_UNREFINED_GROWTH else 2):
        ends = _views.allocate(x, (outer, chunks, inner, cascade.states), x.dtype)
        _run(cascade, x, chunk_length, initial=initial, starts=starts, ends=ends)
        # A complex state is scanned as its parts.
        real = _dtypes.real_dtype(x.dtype)
        shape = (*ends.shape[:3], cascade.states * cascade.parts)
        terms = _native.view(ends, shape, _views.contiguous_strides(shape), dtype=real)
        starts = _scan(cascade, table, terms, starts)
    assert starts is not None
    return starts


def run_in_chunks(
    cascade: Cascade, x: Array, initial: Array | None, y: Array, final: Array | None
) -> None:
    """Writes `y` and `final`. Few or short signals, and filters that no scan can follow, are run
    in sequence instead."""
    samples, elements = x.shape[1], cascade.states * cascade.parts
    longest = min(_MOST_UPDATES // next_power_of_two(elements), _LONGEST_CHUNK)
    wanted = max(x.size // _WANTED_ROWS, _SAMPLES_PER_STATE * elements, _SHORTEST_CHUNK)
    length = min(next_power_of_two(wanted), longest)
    is_worth_a_scan = samples >= _FEWEST_CHUNKS * length and x.size // samples < _WANTED_ROWS // 2
    if is_worth_a_scan and (powers := powers_of(cascade, (samples - 1).bit_length())):
        starts = _starts(cascade, powers, x, initial, length)
        _run(cascade, x, length, initial=initial, starts=starts, y=y, final=final)
        return
    for first in range(0, samples, longest):
        span, after = slice(first, first + longest), final
        if span.stop < samples:
            after = _views.allocate(x, (x.size // samples, cascade.states), x.dtype)
        _run(cascade, x[:, span], longest, initial=initial, y=y[:, span], final=after)
        initial = after
