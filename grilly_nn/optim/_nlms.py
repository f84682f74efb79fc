"""The normalised least-mean-squares filter, for any model."""

from collections.abc import Callable, Hashable, Mapping
from typing import Any

import grilly.array as xp
from grilly.array import fused
from grilly_nn._runtime._naming import public
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.optim._device_optimizer import (
    Batch,
    Settings,
    evaluated,
    keep_in_place,
    matched,
    one_number,
    refuse_above_one,
    refuse_negative,
)
from grilly_nn.optim._optimizer import Parameters
from grilly_nn.optim._self_tuning import SelfTuning, leading, schedule_factor, total


def _gradients(parameters: list[Tensor]) -> list[xp.ndarray]:
    return [x._grad.array for x in parameters]  # type: ignore[union-attr]


@public("grilly_nn.optim")
class NLMS(SelfTuning):
    """Subtracts `2 * rate * loss * g / (eps + |g|**2)`, with the norm over all parameters.

    For half the squared error of a linear model this is the normalised least-mean-squares filter,
    which is stable for rates between 0 and 2. The loss must be one whose least value is zero.
    After each step the rate becomes `max(lr_min, rate * lr_decay)`; `adapted` shows it.

    >>> w = nn.zeros(2, requires_grad=True)
    >>> optimizer = NLMS([w], lr=1.0)
    >>> loss = (w @ nn.tensor([3.0, 4.0]) - 25) ** 2 / 2
    >>> loss.backward()
    >>> _ = optimizer.step(loss=loss)
    >>> [round(x, 3) for x in w.tolist()]
    [3.0, 4.0]
    """

    def __init__(
        self,
        params: Parameters,
        lr: float = 0.5,
        lr_decay: float = 0.99995,
        lr_min: float = 0.1,
        eps: float = 1e-6,
    ) -> None:
        super().__init__(params, {"lr": lr, "lr_decay": lr_decay, "lr_min": lr_min, "eps": eps})

    def _check_group(self, group: Mapping[str, Any]) -> None:
        refuse_negative(group, "lr", "lr_decay", "lr_min", "eps")
        refuse_above_one(group, "lr_decay")
        self._check_start(group)

    def _settings(self, group: Mapping[str, Any]) -> Settings:
        numbers = schedule_factor(group), group["eps"], group["lr_decay"], group["lr_min"]
        return tuple(map(float, numbers))

    def _method(self, group: Mapping[str, Any]) -> Hashable:
        return None

    def step(self, closure: Callable[[], Any] | None = None, *, loss: Any = None) -> Any:
        """Updates the parameters that have a gradient, without waiting, and returns the loss.

        Give either the `loss` that the gradients are of, unscaled, or a `closure` that returns it.
        """
        if (closure is None) == (loss is None) or not (closure is None or callable(closure)):
            raise TypeError("NLMS.step: call it as either step(loss=loss) or step(closure)")
        loss = evaluated(closure) if loss is None else loss
        value = one_number("NLMS.step: the loss", loss)
        batches = self._batches()
        if not batches:
            return loss
        keep_in_place(batches)
        squares = total(fused.sum_of_squares(_gradients(it.parameters)) for it in batches)
        self._apply([self._sized(batch, value, squares) for batch in batches])
        for batch in leading(batches):
            rate = self._kept(batch.group)["lr"]
            _, _, decay, floor = xp.unstack(matched(batch.settings, rate))
            self._keep(batch, {"lr": xp.maximum(rate * decay, floor)})
        return loss

    def _sized(self, batch: Batch, loss: Any, squares: xp.ndarray) -> Batch:
        """The batch with the settings of a plain descent of the right length."""
        factor, eps, _, _ = xp.unstack(batch.settings)
        rate = matched(self._kept(batch.group)["lr"], eps) * factor
        divisor = eps + matched(squares, eps)
        size = xp.where(divisor == 0, 0, 2 * rate * matched(loss, eps) / divisor)
        zero = xp.zeros_like(size)
        return batch._replace(settings=xp.stack([size, zero, zero, zero + 1]))

    def _update(
        self,
        group: Mapping[str, Any],
        parameters: list[Tensor],
        settings: xp.ndarray,
        skip: xp.ndarray | None,
    ) -> None:
        fused.sgd_step([x.array for x in parameters], _gradients(parameters), settings, skip=skip)
