"""The tuning constants of attention, the norms, cross-entropy and the linear scan."""

import dataclasses
from typing import NamedTuple


class AttentionTiling(NamedTuple):
    """See shaders/nn/attention/. The slabs and the unrolling concern plain registers only."""

    tile_own: int
    tile_walked: int
    invocations: int = 128
    slab_depth: int = 32
    slab_rows: int = 32
    unrolls: bool = False


_LARGE = AttentionTiling(tile_own=64, tile_walked=64)
_HALF = AttentionTiling(tile_own=32, tile_walked=64, slab_rows=16)
# These two fit every Vulkan device, at any width.
_SMALL = AttentionTiling(tile_own=32, tile_walked=32, slab_rows=16)
_FEW_QUERIES = AttentionTiling(tile_own=16, tile_walked=32, slab_rows=16)
_SMALLER = (_HALF, _SMALL, _FEW_QUERIES)


@dataclasses.dataclass
class LayerTuning:
    # For each pass (forward, queries' gradient, keys' gradient), at widths up to 64 and above.
    # The first tiling that fits the device's limits and its registers is taken.
    attention: tuple[tuple[AttentionTiling, ...], ...] = ((_LARGE, *_SMALLER),) * 3
    wide_attention: tuple[tuple[AttentionTiling, ...], ...] = (
        (_LARGE._replace(slab_rows=16), *_SMALLER),
        _SMALLER,
        _SMALLER,
    )
    decoding: tuple[AttentionTiling, ...] = (_FEW_QUERIES._replace(tile_walked=64), _FEW_QUERIES)
    # With cooperative matrices, for subgroups of 32 and matrices of 16; others are scaled.
    # Scores are held in registers if the matrices' layout is known, else passed through memory.
    held_attention: tuple[AttentionTiling, ...] = (AttentionTiling(64, 32),) * 3
    wide_held_attention: tuple[AttentionTiling, ...] = (AttentionTiling(128, 32, 256),) * 3
    passed_attention: tuple[AttentionTiling, ...] = (
        AttentionTiling(tile_own=128, tile_walked=32),
        AttentionTiling(tile_own=64, tile_walked=32),
        AttentionTiling(tile_own=64, tile_walked=32),
    )
    wide_passed_attention: tuple[AttentionTiling, ...] = (
        AttentionTiling(tile_own=64, tile_walked=32),
        AttentionTiling(tile_own=64, tile_walked=32),
        AttentionTiling(tile_own=64, tile_walked=16),
    )
    # Work is split until a launch has about this many workgroups or invocations.
    decoding_workgroups: int = 1024
    row_gradient_workgroups: int = 768
    channel_workgroups: int = 2048
    scan_invocations: int = 131072
    # What an invocation takes of a row before more invocations share it.
    row_norm_quads: int = 4
    cross_entropy_quads: int = 4


TUNING = LayerTuning()
