"""The fused steps of Adam and SGD, and what clipping and `GradScaler` do to all the gradients."""

from typing import Any

import grilly.array as xp
from grilly.array import fused
from grilly_nn._runtime._dtypes import float32
from grilly_nn.torch_device._dtypes import cast, widened
from grilly_nn.torch_device._memory import array_of
from grilly_nn.torch_device._table.defining import Function, defines


def _unscale(gradients: Any, scale: Any, found_inf: Any) -> Any:
    """Returns the flag that skips the step."""
    if scale is not None:
        fused.scale_all(gradients, scale.reshape(()), divide=True)
    return None if found_inf is None else cast(found_inf, float32).reshape(())


def _settings(like: Any, rate: Any, *others: float) -> Any:
    dtype = widened(like[None][:0]).dtype
    if type(rate) is not xp.ndarray:
        return xp.asarray([rate, *others], dtype=dtype)
    return xp.concat([cast(rate, dtype).reshape(1), xp.asarray(others, dtype=dtype)])


def _counts(values: Any) -> list[Any]:
    return [values[at, ...] for at in range(len(values))]


def _array_or_count(tensor: Any) -> Any:
    """The counts of steps may be on the CPU. As numbers they take one upload, and not one each."""
    return tensor.item() if tensor.is_cpu and not tensor.ndim else array_of(tensor)


def _gathered(steps: Any) -> Any:
    if set(map(type, steps)) <= {float, int}:
        return xp.asarray(steps, dtype=float32)
    return xp.stack([xp.asarray(x, dtype=float32).reshape(()) for x in steps])


def _adam(decoupled: bool) -> Function:
    def step(parameters: Any, gradients: Any, *state: Any, **it: Any) -> None:
        averages, squares, maxima, steps = state
        rates = it["weight_decay"], 1 - it["beta1"], 1 - it["beta2"], it["eps"]
        fused.adam_step(
            parameters,
            gradients,
            _settings(parameters[0], it["lr"], *rates),
            # PyTorch has counted this step already.
            counts=_counts(_gathered(steps) - 1),
            averages=averages,
            squares=squares,
            maxima=maxima if it["amsgrad"] else (),
            decoupled=decoupled,
            maximize=it["maximize"],
            skip=_unscale(gradients, it.get("grad_scale"), it.get("found_inf")),
        )

    return step


defines("_fused_adam_", read_item=_array_or_count)(_adam(False))
defines("_fused_adamw_", read_item=_array_or_count)(_adam(True))


@defines("_fused_sgd_")
def _sgd(parameters: Any, gradients: Any, velocities: Any, **it: Any) -> None:
    is_first = it["is_first_step"]
    # If the step is skipped, the next must not find them uninitialised.
    for velocity in velocities if is_first else ():
        velocity[...] = 0
    fused.sgd_step(
        parameters,
        gradients,
        _settings(parameters[0], it["lr"], it["weight_decay"], it["momentum"], 1 - it["dampening"]),
        counts=_counts(xp.full(len(velocities), 0 if is_first else 1, dtype=float32)),
        velocities=velocities,
        nesterov=it["nesterov"],
        maximize=it["maximize"],
        skip=_unscale(gradients, it.get("grad_scale"), it.get("found_inf")),
    )


@defines("_amp_foreach_non_finite_check_and_unscale_")
def _check_and_unscale(gradients: Any, found_inf: Any, factor: Any) -> None:
    for dtype in dict.fromkeys(x.dtype for x in gradients):
        alike = [x for x in gradients if x.dtype == dtype]
        fused.scale_all(alike, factor.reshape(()), flag=found_inf.reshape(()))


@defines("_amp_update_scale_")
def _update_scale(scale: Any, streak: Any, found_inf: Any, *rules: Any) -> None:
    growth, backoff, interval = rules
    failed, longer, grown = found_inf.reshape(()) != 0, streak + 1, scale * growth
    is_due = longer == interval
    grown = xp.where(is_due & xp.isfinite(grown), grown, scale)
    scale[...] = xp.where(failed, scale * backoff, grown)
    streak[...] = xp.where(failed | is_due, 0, longer)
