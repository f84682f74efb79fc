"""A model's gradients as lists for the fused kernels."""

from collections.abc import Hashable, Iterable, Sequence

import grilly.array as xp
from grilly.array import fused
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import increment_version


def alike(tensors: Sequence[Tensor]) -> list[list[Tensor]]:
    """The tensors, in lists of one dtype and one device."""
    lists: dict[Hashable, list[Tensor]] = {}
    for x in tensors:
        lists.setdefault((x.array.dtype, x.array.device), []).append(x)
    return list(lists.values())


def gradients_of(parameters: Tensor | Iterable[Tensor]) -> list[Tensor]:
    """Those that there are, each once."""
    grads = [x.grad for x in ([parameters] if isinstance(parameters, Tensor) else parameters)]
    return list({id(grad.array): grad for grad in grads if grad is not None}.values())


def scale_in_place(
    grads: Sequence[Tensor],
    factor: xp.ndarray,
    divide: bool = False,
    flag: xp.ndarray | None = None,
) -> None:
    """Sets `flag` to one if a result is not finite."""
    for like in alike(grads):
        device = like[0].array.device
        nearby = None if flag is None else flag.to_device(device)
        fused.scale_all(
            [x.array for x in like], factor.to_device(device), divide=divide, flag=nearby
        )
        if flag is not None and nearby is not None and device != flag.device:
            flag[...] = nearby.to_device(flag.device)
    increment_version(grads)
