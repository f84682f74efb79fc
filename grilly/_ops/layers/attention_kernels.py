"""The launches of attention, for non-empty (batch, head, row, column) arrays of at most 32 bits."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

from grilly import _native
from grilly._compiler.shader import shader, workgroups_for
from grilly._compiler.statistics import spills
from grilly._native import Array
from grilly._ops.layers.layer_tuning import TUNING, AttentionTiling
from grilly._ops.pieces import Work, long_shader, work_in
from grilly._ops.product.matrix_layout import matrix_layout
from grilly._ops.product.tiling import matrix_shape, tile_loop
from grilly._ops.reduce import reduce_on_device
from grilly._runtime import _dtypes, _views
from grilly._runtime._counts import ceiling_divide, next_power_of_two
from grilly._runtime._device import Device
from grilly._runtime._dtypes import DType

_SHADER = "nn/attention/attention.comp"
_FORWARD, _QUERY_GRADIENT, _KEY_GRADIENT = range(3)
# Wider results are computed in chunks, each of which finds the scores again.
_WIDEST = 128
_NARROW = 64
# Up to this many queries, workgroups would be too few unless they split the keys.
_FEW_QUERIES = 16
_SHORTEST_SPLIT = 64
_MOST_SPLITS = 64
# Beside that of a multiply-add in a matrix product, estimated; the rest is for the softmax.
_WORK = 2


class Problem(NamedTuple):
    query: Array
    key: Array
    value: Array
    mask: Array | None  # broadcasts to the scores
    causal: bool
    scale: float
    dropout: float
    seed: Array | None  # one 64-bit integer, if there is dropout

    @property
    def scores_shape(self) -> tuple[int, ...]:
        return (*self.query.shape[:-1], self.key.shape[-2])

    @property
    def output_shape(self) -> tuple[int, ...]:
        return (*self.query.shape[:-1], self.value.shape[-1])


def drop_threshold(dropout: float) -> int:
    """A weight is dropped if its 32-bit hash is below this."""
    return min(round(dropout * 2**32), 2**32 - 1)


def keep_scale(dropout: float) -> float:
    return 1 / (1 - dropout) if dropout < 1 else 0.0


def _has_dense_rows(x: Array) -> bool:
    return x._strides[-1] == 1 or x.shape[-1] == 1


def _with_dense_rows(x: Array) -> Array:
    return x if _has_dense_rows(x) else _native.convert(x, x.dtype)


def _row_strides(x: Array | None) -> list[int]:
    if x is None:
        return [0, 0, 0]
    return [step * (extent > 1) for extent, step in zip(x.shape[:3], x._strides, strict=False)]


def _alignment(arrays: Sequence[Array]) -> int:
    """The largest power of two, up to 8, that divides every row's start and width."""
    bits = 8
    for x in arrays:
        batch_stride, head_stride, row_stride = _row_strides(x)
        bits |= x._offset | batch_stride | head_stride | row_stride | x.shape[3]
    return bits & -bits


def axes_in_memory(model: Array) -> list[int]:
    """A result's axes lie in memory as its model's do, so that joining the heads needs no copy."""
    if not _has_dense_rows(model):
        return [0, 1, 2, 3]
    return [*sorted(range(3), key=lambda axis: -abs(model._strides[axis])), 3]


def by_heads(stored: Array, model: Array) -> Array:
    """The usual order of axes, from that of `axes_in_memory`."""
    order = axes_in_memory(model)
    return (
        stored if order == [0, 1, 2, 3] else _views.permuted(stored, [*map(order.index, range(4))])
    )


def _allocate_like(model: Array, width: int) -> Array:
    shape = [model.shape[axis] for axis in axes_in_memory(model)[:3]]
    return by_heads(_views.allocate(model, [*shape, width], model.dtype), model)


class _Variant(NamedTuple):
    tiling: AttentionTiling
    width: int
    matrix_side: int
    choices: dict[str, Any]


def _fits(device: Device, tiling: AttentionTiling, shared_quads: int) -> bool:
    return (
        16 * (shared_quads + tiling.tile_walked) <= device.limits["shared_memory_bytes"]
        and tiling.invocations <= device.limits["workgroup_invocations"]
    )


def _held_variant(
    device: Device, dtype: DType, which: int, width: int, side: int
) -> _Variant | None:
    layout = matrix_layout(device, dtype, side)
    if layout is None:
        return None
    wanted = (TUNING.held_attention if width <= _NARROW else TUNING.wide_held_attention)[which]
    tiling = AttentionTiling(
        tile_own=wanted.tile_own * side // 16,
        tile_walked=max(wanted.tile_walked // 16, 4 // len(layout.column_steps)) * side,
        invocations=wanted.invocations // 32 * device.limits["subgroup_size"],
    )
    quads = max(2 * tiling.tile_walked, tiling.tile_own) * (width // 8 + 1)
    choices = layout.macros() | {"POOL_UNITS": quads}
    return _Variant(tiling, width, side, choices) if _fits(device, tiling, quads) else None


def _passed_variant(device: Device, which: int, width: int, side: int) -> _Variant | None:
    subgroup = device.limits["subgroup_size"]
    wanted = (TUNING.passed_attention if width <= _NARROW else TUNING.wide_passed_attention)[which]
    subgroups = wanted.invocations // 32
    rows = min(wanted.tile_own // subgroups, subgroup)
    if rows < side:
        return None
    tiling = AttentionTiling(
        tile_own=subgroups * rows,
        tile_walked=max(wanted.tile_walked * side // 16, 8 * subgroup // rows),
        invocations=subgroups * subgroup,
    )
    own, walked, line = tiling.tile_own, tiling.tile_walked, width // 8 + 1
    quads = max(2 * walked * line + own * (walked // 4 + 1), own * line)
    choices = {"POOL_UNITS": quads}
    return _Variant(tiling, width, side, choices) if _fits(device, tiling, quads) else None


def _matrix_variants(device: Device, dtype: DType, which: int, width: int) -> Iterator[_Variant]:
    shape = matrix_shape(device, dtype) if device._traits.attends_with_matrices else None
    if shape is None or len(set(shape)) > 1 or width > _WIDEST:
        return
    side = shape[0]
    width = ceiling_divide(width, side) * side
    if held := _held_variant(device, dtype, which, width, side):
        yield held
    if passed := _passed_variant(device, which, width, side):
        yield passed


def _register_variants(device: Device, which: int, width: int, few: bool) -> Iterator[_Variant]:
    width = min(max(next_power_of_two(width), 32), _WIDEST)
    listed = (TUNING.attention if width <= _NARROW else TUNING.wide_attention)[which]
    for tiling in TUNING.decoding if few else listed:
        own, walked = tiling.tile_own, tiling.tile_walked
        slabs = (own + walked) * (tiling.slab_depth // 4 + 1)
        weights = own * (walked // 4 + 1) + tiling.slab_rows * width // 4
        sums = own * (width * (1 + (which == _KEY_GRADIENT)) + walked * (1 + (which != _FORWARD)))
        has_registers = sums <= tiling.invocations * device._traits.sum_registers
        if has_registers and _fits(device, tiling, max(slabs, weights) + 2 * own):
            yield _Variant(tiling, width, 0, {})


def _choose(
    device: Device, variants: Iterator[_Variant], common: dict[str, Any]
) -> tuple[_Variant, dict[str, Any]]:
    """The first variant that does not spill, or else the last, and all its shader's choices."""
    for variant in variants:
        tiling = variant.tiling
        choices = {
            "TILE_OWN": tiling.tile_own,
            "TILE_WALKED": tiling.tile_walked,
            "SLAB_DEPTH": tiling.slab_depth,
            "SLAB_ROWS": tiling.slab_rows,
            "INNER_LOOP": "[[unroll]]" if tiling.unrolls else "[[dont_unroll]]",
            "TILE_LOOP": tile_loop(device),
            "WIDTH": variant.width,
            "SIDE": variant.matrix_side,
            **common,
            **variant.choices,
        }
        if not spills(device, _SHADER, tiling.invocations, **choices):
            break
    return variant, choices


def _launch(
    problem: Problem,
    which: int,
    own: tuple[Array, Array | None],
    walked: tuple[Array, Array],
    results: tuple[Array | None, Array | None],
    splits: int = 1,
    **arrays: Array | None,
) -> None:
    query, mask, device = problem.query, problem.mask, problem.query.device
    batches, heads, queries, keys = problem.scores_shape
    written = [x for x in results if x is not None]
    alignment = _alignment([x for x in (*own, *walked) if x is not None])
    widths = [x.shape[3] for x in walked]
    width = max(x.shape[3] for x in written)
    few = which == _FORWARD and queries <= _FEW_QUERIES
    variants = _register_variants(device, which, width, few)
    if alignment == 8 and not few:
        variants = chain(_matrix_variants(device, query.dtype, which, max(widths)), variants)
    common = {
        "T": query.dtype,
        "R": written[0].dtype,
        "PASS": which,
        "SUBGROUP_SIZE": device.limits["subgroup_size"],
        "VECTOR": alignment >= 4,
        "MASKED": int(mask is not None),
        "DROPS": int(problem.seed is not None),
        "STORES_SCORE_GRADIENT": int(which != _FORWARD and arrays.get("byproduct") is not None),
    }
    if mask is not None:
        common["M"] = mask.dtype
    (tiling, chunk, side, _), choices = _choose(device, variants, common)
    tiles = ceiling_divide(own[0].shape[2], tiling.tile_own)
    chunks = ceiling_divide(width, chunk)
    # Each chunk finds the scores again. Going backward, it takes up to twice as many products.
    products = batches * heads * queries * keys * chunks * sum(widths) * (1 + (which != _FORWARD))
    terms = _WORK * products
    work = Work(terms, "float16_matrix") if side else work_in(query.dtype, terms)
    long_shader(_SHADER, work, tiling.invocations, **choices).launch(
        tiles * own[0].shape[1] * batches * splits * chunks,
        own=own,
        walked=walked,
        results=results,
        mask=mask,
        seed=problem.seed,
        own_strides=_row_strides(own[0]) + _row_strides(own[1]),
        walked_strides=_row_strides(walked[0]) + _row_strides(walked[1]),
        result_strides=_row_strides(results[0]) + _row_strides(results[1]),
        mask_strides=[0] * 4
        if mask is None
        else _views.broadcast(mask, problem.scores_shape)._strides,
        tiles=tiles,
        own_heads=own[0].shape[1],
        batches=batches,
        group=heads // problem.key.shape[1],
        queries=queries,
        keys=keys,
        diagonal=0 if problem.causal else keys,
        split_length=ceiling_divide(keys, splits * tiling.tile_walked) * tiling.tile_walked,
        splits=splits,
        widths=widths,
        scale=problem.scale,
        keep_scale=keep_scale(problem.dropout),
        drop_below=drop_threshold(problem.dropout),
        **dict.fromkeys(("statistics", "deltas", "byproduct")) | arrays,
    )


def forward(problem: Problem) -> tuple[Array, Array]:
    query, key, value = map(_with_dense_rows, problem[:3])
    batches, heads, queries, keys = problem.scores_shape
    width = value.shape[3]
    statistics = _views.allocate(query, (batches, heads, queries, 2), _dtypes.float32)
    wanted = TUNING.decoding_workgroups // (batches * heads) if queries <= _FEW_QUERIES else 1
    splits = min(wanted, keys // _SHORTEST_SPLIT, _MOST_SPLITS)
    if splits <= 1:
        output = _allocate_like(query, width)
        _launch(
            problem, _FORWARD, (query, None), (key, value), (None, output), byproduct=statistics
        )
        return output, statistics
    outputs, parts = (
        _views.allocate(query, (splits * batches, heads, queries, last), _dtypes.float32)
        for last in (width, 2)
    )
    _launch(
        problem, _FORWARD, (query, None), (key, value), (None, outputs), splits, byproduct=parts
    )
    output = _views.allocate(query, problem.output_shape, query.dtype)
    shader("nn/attention/merge.comp", T=query.dtype).launch(
        workgroups_for(output.size),
        outputs=outputs,
        split_statistics=parts,
        result=output,
        statistics=statistics,
        rows=output.size // width,
        width=width,
        splits=splits,
    )
    return output, statistics


def backward(
    problem: Problem, gradient: Array, output: Array, statistics: Array, for_scores: bool
) -> tuple[Array, Array, Array, Array | None]:
    query, key, value, gradient = map(_with_dense_rows, (*problem[:3], gradient))
    _native.evaluate(gradient)
    float32 = _dtypes.float32
    products = _native.convert(gradient, float32) * _native.convert(output, float32)
    saved = {
        "statistics": _views.contiguous(statistics),
        "deltas": reduce_on_device("add", products, (3,), products.shape[:3], float32),
    }
    del products
    of_query, of_key, of_value = (_allocate_like(x, x.shape[3]) for x in (query, key, value))
    # Tiles above the diagonal are never visited.
    of_scores = (
        _native.full(query.device._context, problem.scores_shape, float32, 0)
        if for_scores
        else None
    )
    rows, columns = (query, gradient), (key, value)
    _launch(
        problem,
        _QUERY_GRADIENT,
        rows,
        columns,
        (of_query, None),
        1,
        byproduct=of_scores,
        **saved,
    )
    _launch(problem, _KEY_GRADIENT, columns, rows, (of_key, of_value), 1, **saved)
    return of_query, of_key, of_value, of_scores
