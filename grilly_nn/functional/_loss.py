"""Losses. They compute in float32 at least, and within `autocast` they return it."""

import warnings
from typing import Any

import grilly.array as xp
from grilly_nn._runtime._dtypes import DType
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import as_operand, is_autocast_enabled
from grilly_nn.autograd._conversion import checked, converted, inexact, promoted
from grilly_nn.autograd._primitive import on_one_device, ops, primitive
from grilly_nn.functional._operands import as_input, computing_dtype, from_the_start

# PyTorch's limits for binary cross-entropy at probabilities of zero and one.
_LEAST_LOGARITHM = -100
_LEAST_VARIANCE = 1e-12


def chosen_reduction(
    size_average: bool | None, reduce: bool | None, reduction: str, *others: str
) -> str:
    """The reduction, which PyTorch's two deprecated switches override."""
    if size_average is not None or reduce is not None:
        averaged = "mean" if size_average is None or size_average else "sum"
        reduction = averaged if reduce is None or reduce else "none"
        advice = f"size_average and reduce are deprecated; use reduction={reduction!r}"
        warnings.warn(advice, UserWarning, stacklevel=3)
    known = ("none", "mean", "sum", *others)
    if reduction not in known:
        raise ValueError(f"reduction must be one of {known}, not {reduction!r}")
    return reduction


def loss_operands(*operands: Any) -> tuple[Any, ...]:
    """The dtype of the result, then the operands in the dtype of the computation."""
    like = next((x for x in operands if isinstance(x, Tensor) and x.is_floating_point()), None)
    like = as_input(operands[0]) if like is None else like
    tensors = [
        inexact(x) for x in on_one_device(*promoted(*(as_operand(x, like) for x in operands)))
    ]
    wide = computing_dtype(tensors[0].dtype)
    return wide if is_autocast_enabled() else tensors[0].dtype, *(
        converted(x, wide) for x in tensors
    )


def reduced(losses: Any, reduction: str, dtype: DType, weights: Any = None) -> Tensor:
    """A mean divides by the sum of `weights` if they are given."""
    if reduction == "mean":
        losses = ops.mean(losses) if weights is None else ops.sum(losses) / ops.sum(weights)
    elif reduction == "sum":
        losses = ops.sum(losses)
    return converted(losses, dtype if dtype.kind != "c" else None)


def _factor(name: str, given: Any, losses: Tensor, exactly: bool = False) -> Tensor:
    """A weight that broadcasts to the losses, or has `exactly` their shape."""
    weight = converted(as_operand(given, losses), losses.dtype)
    pairs = zip(reversed(weight.shape), reversed(losses.shape), strict=False)
    fits = weight.ndim <= losses.ndim and all(own in (1, extent) for own, extent in pairs)
    if weight.shape != losses.shape and (exactly or not fits):
        error = ValueError if exactly else RuntimeError
        raise error(f"{name}: weights of shape {weight.shape} for losses of shape {losses.shape}")
    return weight


def _differences(name: str, input: Any, target: Any) -> tuple[DType, Tensor]:
    dtype, x, y = loss_operands(input, target)
    if x.shape != y.shape:
        shapes = f"{name}: the input has shape {x.shape} but the target {y.shape}"
        try:
            xp.broadcast_shapes(x.shape, y.shape)
        except ValueError:
            raise RuntimeError(shapes) from None
        warnings.warn(f"{shapes}; broadcasting them is seldom meant", UserWarning, stacklevel=3)
    return dtype, x - y


def _weighted(name: str, losses: Tensor, weight: Any, reduction: str, dtype: DType) -> Tensor:
    if weight is None:
        return reduced(losses, reduction, dtype)
    weight = _factor(name, weight, losses, exactly=True)
    return reduced(losses * weight, reduction, dtype, weight)


def mse_loss(
    input: Any,
    target: Any,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
    weight: Any = None,
) -> Tensor:
    """The squared differences. A weighted mean divides by the sum of the weights."""
    reduction = chosen_reduction(size_average, reduce, reduction)
    dtype, gaps = _differences("mse_loss", input, target)
    if gaps.is_complex():
        raise RuntimeError(f"mse_loss: the operands must be real, not {gaps.dtype}")
    return _weighted("mse_loss", ops.square(gaps), weight, reduction, dtype)


def l1_loss(
    input: Any,
    target: Any,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
    weight: Any = None,
) -> Tensor:
    """The absolute differences. A weighted mean divides by the sum of the weights."""
    reduction = chosen_reduction(size_average, reduce, reduction)
    dtype, gaps = _differences("l1_loss", input, target)
    return _weighted("l1_loss", ops.abs(gaps), weight, reduction, dtype)


_huber = primitive(
    "huber",
    lambda x, delta: xp.where(abs(x) < delta, 0.5 * x * x, delta * (abs(x) - 0.5 * delta)),
    lambda g, x, delta: g * ops.clip(x, -delta, delta),
)


def huber_loss(
    input: Any, target: Any, reduction: str = "mean", delta: float = 1.0, weight: Any = None
) -> Tensor:
    """Half the squared difference up to `delta`, and from there its tangent."""
    if not delta > 0:
        raise RuntimeError(f"huber_loss: delta must be positive, not {delta}")
    reduction = chosen_reduction(None, None, reduction)
    dtype, gaps = _differences("huber_loss", input, target)
    losses = _huber(gaps, delta=float(delta))
    if weight is not None:
        losses = losses * _factor("huber_loss", weight, losses, exactly=True)
    return reduced(losses, reduction, dtype)


def smooth_l1_loss(
    input: Any,
    target: Any,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
    beta: float = 1.0,
) -> Tensor:
    """`huber_loss` with `delta=beta`, divided by `beta`. With zero it is `l1_loss`."""
    if not beta >= 0:
        raise RuntimeError(f"smooth_l1_loss: beta cannot be negative, but is {beta}")
    reduction = chosen_reduction(size_average, reduce, reduction)
    dtype, gaps = _differences("smooth_l1_loss", input, target)
    losses = _huber(gaps, delta=float(beta)) / beta if beta else ops.abs(gaps)
    return reduced(losses, reduction, dtype)


def _at_labels(g: Tensor, y: Tensor, shape: tuple[int, ...]) -> Any:
    classes = xp.arange(shape[1], device=y.array.device)
    return ops.where(Tensor(xp.reshape(classes, (-1, *(1,) * (len(shape) - 2))) == y.array), g, 0)


# Each row has one label, so the gradient is a comparison rather than a scatter.
_labelled = primitive("nll", lambda x, y: xp.take_along_axis(x, y, axis=1), _at_labels, None)


def nll_loss(
    input: Any,
    target: Any,
    weight: Any = None,
    size_average: bool | None = None,
    ignore_index: int = -100,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """Minus the log-probability of each target, from `(C,)`, `(N, C)` or `(N, C, ...)`.

    A mean divides by the weight of the targets that are not `ignore_index`. A target that is no
    class raises IndexError, at the latest when the loss is read.
    """
    reduction = chosen_reduction(size_average, reduce, reduction)
    dtype, x = loss_operands(input)
    x, target = on_one_device(x, as_operand(target, x))
    labels = target.array
    if labels.dtype.kind not in "iu":
        raise RuntimeError(f"nll_loss: the targets must be integers, not {labels.dtype}")
    if x.ndim == 1 and labels.shape in ((), (1,)):
        shape, x, labels = (), x[None], xp.reshape(labels, (1,))
    else:
        shape = labels.shape
    if x.ndim < 2 or labels.shape != (x.shape[0], *x.shape[2:]):
        raise ValueError(f"nll_loss: targets of shape {shape} for an input of shape {x.shape}")
    labels = xp.astype(labels, xp.int64, copy=False)[:, None]
    counted = Tensor(labels != ignore_index)
    labels = from_the_start(xp.where(counted.array, labels, 0), x.shape[1])
    losses, shares = -_labelled(x, Tensor(labels)), converted(counted, x.dtype)
    if weight is not None:
        weight = converted(as_operand(weight, x), x.dtype)
        if weight.shape != x.shape[1:2]:
            raise RuntimeError(
                f"nll_loss: weights of shape {weight.shape} for {x.shape[1]} classes"
            )
        shares = ops.where(counted, weight[labels], 0)
        losses = losses * shares
    losses = ops.where(counted, losses, 0)
    return reduced(losses.reshape(shape), reduction, dtype, shares)


def _binary_operands(name: str, input: Any, target: Any) -> tuple[Any, ...]:
    dtype, x, y = loss_operands(input, target)
    if x.shape != y.shape:
        raise ValueError(f"{name}: the input has shape {x.shape} but the target {y.shape}")
    return dtype, x, y


def _logarithms(space: Any, x: Any) -> tuple[Any, Any]:
    """Of `x` and of `1 - x`."""
    return space.clip(space.log(x), _LEAST_LOGARITHM), space.clip(space.log1p(-x), _LEAST_LOGARITHM)


def _binary_formula(x: xp.ndarray, y: xp.ndarray) -> Any:
    of_one, of_zero = _logarithms(xp, x)
    return (y - 1) * of_zero - y * of_one


_binary = primitive(
    "binary_cross_entropy",
    _binary_formula,
    lambda g, x, y: g * (x - y) / ops.clip(x * (1 - x), _LEAST_VARIANCE),
    lambda g, x: -g * ops.subtract(*_logarithms(ops, x)),
)


def binary_cross_entropy(
    input: Any,
    target: Any,
    weight: Any = None,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """The loss of probabilities, with logarithms of at least -100.

    An input or a target outside 0 to 1 raises RuntimeError, when the loss or a gradient is read.
    """
    name, reduction = "binary_cross_entropy", chosen_reduction(size_average, reduce, reduction)
    dtype, x, y = _binary_operands(name, input, target)
    error = RuntimeError(f"{name}: all elements of the input and the target must be from 0 to 1")
    losses = _binary(checked(x, (x >= 0) & (x <= 1) & (y >= 0) & (y <= 1), error), y)
    if weight is not None:
        losses = losses * _factor(name, weight, losses)
    return reduced(losses, reduction, dtype)


def binary_cross_entropy_with_logits(
    input: Any,
    target: Any,
    weight: Any = None,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
    pos_weight: Any = None,
) -> Tensor:
    """`binary_cross_entropy(sigmoid(input))`, accurate for any finite logit."""
    name = "binary_cross_entropy_with_logits"
    reduction = chosen_reduction(size_average, reduce, reduction)
    dtype, x, y = _binary_operands(name, input, target)
    positive = y if pos_weight is None else y * _factor(name, pos_weight, y)
    losses = positive * ops.special.softplus(-x) + (1 - y) * ops.special.softplus(x)
    if weight is not None:
        losses = losses * _factor(name, weight, losses)
    return reduced(losses, reduction, dtype)


def kl_div(
    input: Any,
    target: Any,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
    log_target: bool = False,
) -> Tensor:
    """`target * (log(target) - input)`, for log-probabilities `input`.

    The Kullback-Leibler divergence is `reduction="batchmean"`: "mean" divides by every element.
    """
    reduction = chosen_reduction(size_average, reduce, reduction, "batchmean")
    dtype, x, y = loss_operands(input, target)
    losses = ops.exp(y) * (y - x) if log_target else ops.special.xlogy(y, y) - y * x
    if reduction == "batchmean":
        return converted(ops.sum(losses) / (len(x) if x.ndim else 1), dtype)
    return reduced(losses, reduction, dtype)


def cosine_similarity(x1: Any, x2: Any, dim: int = 1, eps: float = 1e-8) -> Tensor:
    """The cosine of the angle between vectors along `dim`. A norm counts as at least `eps`."""
    if eps < 0:
        raise RuntimeError(f"cosine_similarity: eps cannot be negative, but is {eps}")
    dtype, *vectors = loss_operands(x1, x2)
    first, second = (
        x / x.norm(dim=dim, keepdim=True).clamp(min=eps) for x in ops.broadcast_arrays(*vectors)
    )
    return converted((first * second).sum(dim), dtype)
