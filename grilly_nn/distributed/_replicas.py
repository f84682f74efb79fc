"""Makes every rank's copy of a model the same."""

import itertools
from collections.abc import Iterable

import numpy as np

import grilly.array as xp
from grilly_nn._runtime._ranks._group import Group
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.distributed._buckets import in_buckets, layout_of, parts_of
from grilly_nn.modules import Module


def check_alike(group: Group, module: Module, settings: str) -> None:
    """Raises on every rank, with the first difference, unless all have the same structure."""
    lines = [
        f"{name}, {x.dtype} of shape {x.array.shape}{'' if x.requires_grad else ', not trained'}"
        for name, x in (*module.named_parameters(), *module.named_buffers())
    ]
    with group.together("DistributedDataParallel", f"with {settings}"):
        first, *others = (text.split("\n") for text in group.gather_text("\n".join(lines)))
    for rank, other in enumerate(others, start=1):
        for expected, found in itertools.zip_longest(first, other, fillvalue="nothing more"):
            if expected != found:
                raise RuntimeError(
                    "DistributedDataParallel: the ranks have different models: where rank 0 has"
                    f" {expected}, rank {rank} has {found}"
                )


def copy_from_first_rank(group: Group, tensors: Iterable[Tensor], cap_bytes: float) -> None:
    """It does not count as a write for backward: a buffer that an earlier forward saved was the
    same on all ranks then, and changes here only if the module has written to it since.
    """
    buckets = in_buckets(tensors, cap_bytes)
    if not buckets:
        return
    with group.together("the broadcast of a model's tensors", f"({layout_of(buckets)})"):
        for bucket in buckets:
            if group.rank == 0:
                group.broadcast(xp.asnumpy(xp.concat([x.array for x in bucket], axis=None)), 0)
                continue
            data = np.empty(sum(x.numel() for x in bucket), bucket[0].dtype)
            group.broadcast(data, 0)
            for tensor, part in parts_of(xp.asarray(data, device=bucket[0].array.device), bucket):
                if tensor.array.flags.writeable:
                    tensor.array[...] = part
                else:
                    tensor.data = Tensor(part.copy())
