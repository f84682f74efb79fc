"""Averages a model's gradients over the ranks when backward ends."""

import dataclasses
import itertools
import weakref
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

import grilly
import grilly.array as xp
from grilly_nn._runtime._ranks._group import Group
from grilly_nn._runtime._ranks._membership import current_group
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import increment_version
from grilly_nn.autograd._callbacks import after_backward
from grilly_nn.distributed._buckets import in_buckets, layout_of, parts_of, summing_dtype

_NAME = "DistributedDataParallel"


def _tensors_in(value: Any) -> Iterator[Tensor]:
    if isinstance(value, Tensor):
        yield value
    elif isinstance(value, tuple | list | Mapping):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _tensors_in(item)
    elif dataclasses.is_dataclass(value):
        yield from _tensors_in([getattr(value, it.name, None) for it in dataclasses.fields(value)])


def _average_bucket(group: Group, parameters: Sequence[Tensor]) -> None:
    dtype, device = summing_dtype(parameters[0].dtype), parameters[0].array.device
    flat = xp.empty(sum(x.numel() for x in parameters), dtype=dtype, device=device)
    # Divided first, so that no sum overflows where the mean does not.
    for x, part in parts_of(flat, parameters):
        part[...] = 0 if x.grad is None else xp.astype(x.grad.array, dtype, copy=False) / group.size
    # MPI works in the host side of `flat` itself, which the first use below uploads again.
    group.reduce(np.asarray(flat), "SUM")
    for x, part in parts_of(flat, parameters):
        if x.grad is None:
            x.grad = Tensor(xp.astype(part, x.dtype))
        else:
            x.grad.array[...] = part
            increment_version(x.grad)
        grilly.evaluate(x.grad.array)


class Averager:
    """Its hooks hold it weakly, so a module goes back to local gradients when the wrapper dies."""

    def __init__(self, parameters: Iterable[Tensor], cap_bytes: float, number: int) -> None:
        self._parameters, self._cap_bytes, self._number = list(parameters), cap_bytes, number
        self._hooked: set[int] = set()
        # Which parameters have got a gradient on this rank since the last average.
        self._used = np.zeros(len(self._parameters), bool)
        self._is_due = False

    def _hook(self, position: int) -> None:
        reference = weakref.ref(self)

        def accumulated(parameter: Tensor) -> None:
            if (averager := reference()) is not None:
                averager._used[position] = True
                if averager._is_due:
                    after_backward(averager._average)

        handle = self._parameters[position].register_post_accumulate_grad_hook(accumulated)
        weakref.finalize(self, handle.remove)
        self._hooked.add(position)

    def after_forward(self, output: Any, averages: bool, even_if_unused: bool) -> None:
        """Decides whether the next backward, and any later one through `output`, averages."""
        for position, parameter in enumerate(self._parameters):
            if position not in self._hooked and parameter.requires_grad:
                self._hook(position)
        self._is_due = averages

        def reached(grad: Tensor) -> None:
            self._is_due = True
            if even_if_unused:
                after_backward(self._average)

        if averages:
            for tensor in _tensors_in(output):
                if not tensor.is_leaf:
                    tensor.register_hook(reached)

    def _average(self) -> None:
        group, self._is_due = current_group(_NAME), False
        layout = layout_of(in_buckets(self._parameters, self._cap_bytes))
        with group.together("backward", f"of model {self._number} ({layout})"):
            # A gradient may have been dropped since, as after a warm-up under no_sync.
            flags = zip(self._used, self._parameters, strict=True)
            used = np.array([flag and x.grad is not None for flag, x in flags], bool)
            group.reduce(used, "LOR")
            self._used[:] = False
            for bucket in in_buckets(itertools.compress(self._parameters, used), self._cap_bytes):
                _average_bucket(group, bucket)
