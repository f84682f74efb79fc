"""Adam with a weight on each step."""

from collections.abc import Callable
from typing import Any

import grilly.array as xp
from grilly_nn._runtime._naming import public
from grilly_nn.optim._adam import Adam
from grilly_nn.optim._device_optimizer import evaluated, matched, one_number
from grilly_nn.optim._optimizer import Parameters


@public("grilly_nn.optim")
class AffectAdam(Adam):
    """Adam whose `step` takes a weight for that step's learning rate. At 1 it is Adam, bit for bit.

    >>> w = nn.tensor([1.0], requires_grad=True)
    >>> optimizer = AffectAdam([w], lr=0.1)
    >>> (w * w).sum().backward()
    >>> optimizer.step(affect=2.0)
    >>> round(w.item(), 4)
    0.8
    """

    def __init__(
        self,
        params: Parameters,
        lr: float = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0.0,
    ) -> None:
        super().__init__(params, lr, betas, eps, weight_decay)

    def step(self, affect: Any = 1.0, closure: Callable[[], Any] | None = None) -> Any:  # type: ignore[override]
        """Steps at `affect` times each group's rate, without waiting for the device.

        `affect` is a number, zero or more, or a tensor of one element, which a jitted step follows.
        A tensor is not read, so a negative one counts as zero. The moments ignore `affect`.
        `closure`, which may also stand first, computes the loss that is returned.
        """
        if callable(affect) and closure is None:
            affect, closure = 1.0, affect
        weight = one_number("AffectAdam.step: affect", affect)
        loss = evaluated(closure)
        batches = self._batches()
        if type(weight) is not float or weight != 1:
            batches = [it._replace(settings=_weighted(it.settings, weight)) for it in batches]
        self._apply(batches)
        return loss


def _weighted(settings: xp.ndarray, weight: Any) -> xp.ndarray:
    is_rate = xp.arange(len(settings), device=settings.device) == 0
    return xp.where(is_rate, xp.maximum(settings * matched(weight, settings), 0), settings)
