"""Kernels that do several steps of a neural network at once, forward and backward.

What else a library of layers needs is here too: the hooks of `grilly.jit`, and some of `grilly`.
"""

from grilly._native import evaluate
from grilly._runtime._device import set_default_device
from grilly._runtime._execution import synchronize
from grilly._runtime._memory import (
    empty_cache,
    max_memory_allocated,
    mem_get_info,
    memory_allocated,
    memory_reserved,
    reset_peak_memory_stats,
)
from grilly._runtime._precision import get_float32_matmul_precision, set_float32_matmul_precision
from grilly._runtime._recording import (
    declare_setting,
    is_recording,
    on_replay,
    replay_only_while,
    unrecorded,
)
from grilly.array._common._checked import checked
from grilly.array._common._function import planned
from grilly.array.fused._attention import attention, attention_backward, attention_dropout_mask
from grilly.array.fused._channel_norms import (
    batch_norm,
    batch_norm_backward,
    group_norm,
    group_norm_backward,
)
from grilly.array.fused._convolution import (
    convolution,
    convolution_input_gradient,
    convolution_weight_gradient,
)
from grilly.array.fused._cross_entropy import cross_entropy, cross_entropy_backward
from grilly.array.fused._fallback import fall_back
from grilly.array.fused._hamming import hamming_distances
from grilly.array.fused._linear import linear, linear_backward
from grilly.array.fused._neurons import integrate_and_fire, integrate_and_fire_backward
from grilly.array.fused._norms import layer_norm, layer_norm_backward, rms_norm, rms_norm_backward
from grilly.array.fused._optimizers import adam_step, scale_all, sgd_step, sum_of_squares
from grilly.array.fused._pooling import (
    Pooling,
    average_pool,
    average_pool_backward,
    max_pool,
    max_pool_backward,
)
from grilly.array.fused._scan import linear_scan, linear_scan_backward

__all__ = [
    "Pooling",
    "adam_step",
    "attention",
    "attention_backward",
    "attention_dropout_mask",
    "average_pool",
    "average_pool_backward",
    "batch_norm",
    "batch_norm_backward",
    "checked",
    "convolution",
    "convolution_input_gradient",
    "convolution_weight_gradient",
    "cross_entropy",
    "cross_entropy_backward",
    "declare_setting",
    "empty_cache",
    "evaluate",
    "fall_back",
    "get_float32_matmul_precision",
    "group_norm",
    "group_norm_backward",
    "hamming_distances",
    "integrate_and_fire",
    "integrate_and_fire_backward",
    "is_recording",
    "layer_norm",
    "layer_norm_backward",
    "linear",
    "linear_backward",
    "linear_scan",
    "linear_scan_backward",
    "max_memory_allocated",
    "max_pool",
    "max_pool_backward",
    "mem_get_info",
    "memory_allocated",
    "memory_reserved",
    "on_replay",
    "planned",
    "replay_only_while",
    "reset_peak_memory_stats",
    "rms_norm",
    "rms_norm_backward",
    "scale_all",
    "set_default_device",
    "set_float32_matmul_precision",
    "sgd_step",
    "sum_of_squares",
    "synchronize",
    "unrecorded",
]
