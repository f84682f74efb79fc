"""How a reduction's kernel goes through its operand, which fixes the order of every sum."""

import functools
import math
from typing import Any, NamedTuple

from grilly import _native
from grilly._compiler.shader import WORKGROUP_SIZE, shader
from grilly._runtime._counts import ceiling_divide, next_power_of_two

# Splitting aims at this many workgroups (H100, the sum benchmarks) while it leaves each invocation
# at least the fewest steps. The most steps bound its running time and its rounding error.
_WANTED_WORKGROUPS = 4096
_FEWEST_STEPS = 16
_MOST_STEPS = 256
_QUADS_IN_FLIGHT = 4
# Lanes that share a column read this many quads side by side, where there are as many.
_QUADS_ACROSS = 32
# Elementwise work may join a walk that has this many workgroups, or no more steps than this.
_BUSY_WORKGROUPS, _BRIEF_STEPS = 64, 4


def by_sparseness(shape: tuple[int, ...], strides: tuple[int, ...]) -> list[int]:
    """The axes from the innermost in memory outward. Broadcast ones come last."""
    return sorted(range(len(shape)), key=lambda axis: _sparseness(shape[axis], strides[axis]))


def _sparseness(extent: int, stride: int) -> float:
    return abs(stride) if extent > 1 and stride else math.inf


class Walk(NamedTuple):
    """One launch; see shaders/reduce/parameters.glsl."""

    by_rows: bool
    kept: tuple[int, ...]  # of the operand's axes
    reduced: tuple[int, ...]
    aligned_quads: bool
    in_flight: int
    workgroups: int
    outputs: int
    splits: int
    suits_maps: bool
    arguments: dict[str, int]

    def kernel(self, **choices: Any) -> _native.Kernel:
        path = "reduce/rows.comp" if self.by_rows else "reduce/columns.comp"
        return shader(path, WANTED_IN_FLIGHT=self.in_flight, **choices)


@functools.lru_cache(maxsize=1024)
def walk_over(
    shape: tuple[int, ...],
    strides: tuple[int, ...],
    axes: tuple[int, ...],
    in_c_order: bool = False,
) -> Walk:
    """Depends only on the operand's own layout, so that fusion never changes a sum's order."""

    def sparseness(axis: int) -> float:
        return _sparseness(shape[axis], strides[axis])

    kept = [axis for axis in range(len(shape)) if axis not in axes]
    reduced = sorted(axes) if in_c_order else sorted(axes, key=sparseness, reverse=True)
    outputs = math.prod(shape[axis] for axis in kept)
    length = math.prod(shape[axis] for axis in reduced)
    by_rows = outputs == 1 or min(range(len(shape)), key=sparseness) in axes
    if by_rows:
        aligned_quads = length % 4 == 0 or outputs == 1
        lanes = min(next_power_of_two(length // (2 * _FEWEST_STEPS)), WORKGROUP_SIZE)
        step_length, outputs_per_workgroup = 4 * lanes, WORKGROUP_SIZE // lanes
    else:
        aligned_quads = outputs % 4 == 0
        widest = _QUADS_ACROSS if length > _FEWEST_STEPS else WORKGROUP_SIZE
        across = min(next_power_of_two(ceiling_divide(outputs, 4)), widest)
        step_length = lanes = WORKGROUP_SIZE // across
        outputs_per_workgroup = 4 * across
    groups = ceiling_divide(outputs, outputs_per_workgroup)
    steps = ceiling_divide(length, step_length)
    if steps > 2 * _FEWEST_STEPS:
        wanted = ceiling_divide(steps, ceiling_divide(_WANTED_WORKGROUPS, groups))
        steps = min(max(wanted, _FEWEST_STEPS), _MOST_STEPS)
    splits = ceiling_divide(length, steps * step_length)
    arguments = {
        "outputs": outputs,
        "extent": length,
        "split_length": steps * step_length,
        "splits": splits,
        "groups": groups,
        "lane_bits": lanes.bit_length() - 1,
    }
    in_flight = _QUADS_IN_FLIGHT if steps >= 2 * _QUADS_IN_FLIGHT else 1
    return Walk(
        by_rows=by_rows,
        kept=tuple(kept),
        reduced=tuple(reduced),
        aligned_quads=aligned_quads,
        in_flight=in_flight,
        workgroups=groups * splits,
        outputs=outputs,
        splits=splits,
        suits_maps=groups >= _BUSY_WORKGROUPS or steps <= _BRIEF_STEPS,
        arguments=arguments,
    )


@functools.lru_cache(maxsize=1024)
def walk_for_folds(
    shape: tuple[int, ...], strides: tuple[int, ...], axes: tuple[int, ...]
) -> _native.Walk:
    walk = walk_over(shape, strides, axes)
    unused = dict.fromkeys(("values", "extras", "mirror", "earlier_extras"))
    return _native.Walk(
        walk.kernel().preset(**unused, **walk.arguments),
        by_rows=walk.by_rows,
        outputs=walk.outputs,
        extent=walk.arguments["extent"],
        splits=walk.splits,
        workgroups=walk.workgroups,
        aligned_quads=walk.aligned_quads,
        suits_maps=walk.suits_maps,
    )
