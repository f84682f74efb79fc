"""Attention and cross entropy, which PyTorch would take apart before they reached the device.

Each becomes a pair of operations of our own, forward and backward, which the table computes.
"""

import math
from collections.abc import Callable
from typing import Any

import torch

from grilly_nn.torch_device._layouts import order_of

aten, _ours = torch.ops.aten, torch.ops.grilly
_COMPOSITE = torch._C.DispatchKey.CompositeImplicitAutograd
_FLOATS = (torch.float16, torch.bfloat16, torch.float32, torch.float64)
_ATTENDING = "Tensor? mask, Tensor? seed, bool causal, float? scale, float dropout"
_LABELLING = "Tensor? weight, int ignore_index, float smoothing"
_SCHEMAS = (
    f"attention(Tensor query, Tensor key, Tensor value, {_ATTENDING}) -> (Tensor, Tensor)",
    "attention_backward(Tensor gradient, Tensor query, Tensor key, Tensor value, Tensor output,"
    f" Tensor statistics, {_ATTENDING}, bool for_mask) -> (Tensor, Tensor, Tensor, Tensor?)",
    f"cross_entropy(Tensor logits, Tensor targets, {_LABELLING}, int reduction)"
    " -> (Tensor, Tensor, Tensor?)",
    "cross_entropy_backward(Tensor gradient, Tensor logits, Tensor targets, Tensor statistics,"
    f" Tensor? total_weight, {_LABELLING}) -> Tensor",
)


def _by_heads(model: Any, width: Any) -> Any:
    """A result of attention, whose first three axes lie in memory as the model's do."""
    order = (*order_of(model.stride()[:3]), 3)
    shape = (*model.shape[:3], width)
    return torch.empty_permuted(shape, order, dtype=model.dtype, device=model.device)


def _sums(model: Any, *shape: Any) -> Any:
    return model.new_empty(shape, dtype=torch.promote_types(model.dtype, torch.float32))


def _attention_shapes(query: Any, key: Any, value: Any, *_: Any) -> Any:
    return _by_heads(query, value.shape[3]), _sums(query, *query.shape[:3], 2)


def _attention_gradient_shapes(*given: Any) -> Any:
    mask, for_mask = given[6], given[-1]
    of_mask = mask.new_empty(mask.shape) if for_mask else None
    return *(_by_heads(x, x.shape[3]) for x in given[1:4]), of_mask


def _loss_shapes(logits: Any, *given: Any) -> Any:
    rows, reduction = logits.shape[0], given[-1]
    loss = _sums(logits) if reduction else _sums(logits, rows)
    return loss, _sums(logits, rows, 4), _sums(logits) if reduction == 1 else None


def define(library: Any) -> None:
    shapes: tuple[Callable[..., Any], ...] = (
        _attention_shapes,
        _attention_gradient_shapes,
        _loss_shapes,
        lambda gradient, logits, *_: logits.new_empty(logits.shape),
    )
    for schema, function in zip(_SCHEMAS, shapes, strict=True):
        library.impl(library.define(schema), function, "Meta")


def _through(composed: Any, gradient: Any, inputs: tuple[Any, ...], needs: Any) -> list[Any]:
    """The gradients of a layer's composed form, which can be differentiated again."""
    wanted = [x for x, need in zip(inputs, needs, strict=False) if need]
    found = iter(torch.autograd.grad(composed, wanted, gradient, create_graph=True))
    return [next(found) if need else None for need in needs]


class _Attention(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(ctx: Any, *given: Any) -> Any:
        output, statistics = _ours.attention.default(*given)
        ctx.save_for_backward(*given[:3], output, statistics, *given[3:5])
        ctx.options = given[5:]
        return output

    @staticmethod
    def backward(ctx: Any, gradient: Any) -> Any:
        saved, needs = ctx.saved_tensors, ctx.needs_input_grad
        if not torch.is_grad_enabled():
            found = _ours.attention_backward.default(gradient, *saved, *ctx.options, needs[3])
            return *found, None, None, None, None
        causal, scale, dropout = ctx.options
        if dropout:
            raise RuntimeError("attention with dropout has no second derivative on this device")
        # Each gets a node of its own, since one tensor may be the query, the key and the value.
        inputs = tuple(None if x is None else x.view_as(x) for x in (*saved[:3], saved[5]))
        composed = _composed_attention(*inputs, 0.0, causal, scale=scale, enable_gqa=True)
        return tuple(_through(composed, gradient, inputs, needs))


class _CrossEntropy(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(ctx: Any, *given: Any) -> Any:
        loss, statistics, total_weight = _ours.cross_entropy.default(*given)
        ctx.save_for_backward(*given[:2], statistics, total_weight, given[2])
        ctx.options = given[3:]
        return loss

    @staticmethod
    def backward(ctx: Any, gradient: Any) -> Any:
        saved, (ignored, smoothing, reduction) = ctx.saved_tensors, ctx.options
        if not torch.is_grad_enabled():
            found = _ours.cross_entropy_backward.default(gradient, *saved, ignored, smoothing)
            return found, None, None, None, None, None
        logits, targets, weight = saved[0], saved[1], saved[4]
        composed = _composed_loss(logits, targets, weight, reduction, ignored, smoothing)
        return tuple(_through(composed, gradient, (logits,), ctx.needs_input_grad))


def _composed_attention(*given: Any, **options: Any) -> Any:
    return aten.scaled_dot_product_attention.default._op_dk(_COMPOSITE, *given, **options)


def _composed_loss(*given: Any) -> Any:
    return aten.cross_entropy_loss.default._op_dk(_COMPOSITE, *given)


def _is_transformed() -> bool:
    """Whether `torch.func` or forward differentiation is at work. They need the composed forms."""
    is_forward = torch.autograd.forward_ad._current_level >= 0
    return bool(is_forward or torch._C._are_functorch_transforms_active())


def _can_attend(query: Any, key: Any, value: Any, mask: Any, causal: bool, shared: bool) -> bool:
    if not (2 <= query.ndim == key.ndim == value.ndim and key.shape[:-1] == value.shape[:-1]):
        return False
    if not (query.dtype == key.dtype == value.dtype in _FLOATS and query.numel() and value.numel()):
        return False
    if mask is not None and (
        causal
        or mask.dtype not in (torch.bool, torch.float32, query.dtype)
        or mask.ndim > (query.ndim if query.ndim <= 4 else 3)
    ):
        return False
    if shared and query.ndim > 2 and query.shape[-3] % key.shape[-3] == 0:
        return bool(query.shape[:-3] == key.shape[:-3])
    return bool(query.shape[:-2] == key.shape[:-2])


def _with_four_axes(x: Any) -> Any:
    return x if x.ndim == 4 else x.flatten(0, -4) if x.ndim > 4 else x[(None,) * (4 - x.ndim)]


def attention(
    query: Any,
    key: Any,
    value: Any,
    mask: Any = None,
    dropout: float = 0.0,
    causal: bool = False,
    *,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> Any:
    if _is_transformed() or not _can_attend(query, key, value, mask, causal, enable_gqa):
        given = query, key, value, mask, dropout, causal
        return _composed_attention(*given, scale=scale, enable_gqa=enable_gqa)
    seed = torch.randint(2**62, (), device=query.device) if dropout else None
    operands = map(_with_four_axes, (query, key, value))
    output = _Attention.apply(*operands, mask, seed, causal, scale, dropout)
    return output if query.ndim == 4 else output.reshape(*query.shape[:-1], value.shape[-1])


def cross_entropy(
    logits: Any,
    targets: Any,
    weight: Any = None,
    reduction: int = 1,
    ignore_index: int = -100,
    smoothing: float = 0.0,
) -> Any:
    if (
        _is_transformed()
        or not (logits.ndim >= 2 and logits.numel() and logits.dtype in _FLOATS)
        or (targets.dtype, targets.shape) != (torch.int64, logits.shape[:1] + logits.shape[2:])
        or (weight is not None and weight.requires_grad)
    ):
        return _composed_loss(logits, targets, weight, reduction, ignore_index, smoothing)
    rows, labels = logits, targets
    if logits.ndim > 2:
        rows = logits.movedim(1, -1).reshape(math.prod(targets.shape), logits.shape[1])
        labels = targets.flatten()
    loss = _CrossEntropy.apply(rows, labels, weight, ignore_index, smoothing, reduction)
    if not torch.is_autocast_enabled(logits.device.type):
        loss = loss.to(logits.dtype)
    return loss if reduction or logits.ndim == 2 else loss.view(targets.shape)


KERNELS = {"scaled_dot_product_attention": attention, "cross_entropy_loss": cross_entropy}
