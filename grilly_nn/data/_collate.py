"""Makes one batch of a list of samples."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

import grilly.array as xp
from grilly_nn._runtime import _pytorch
from grilly_nn._runtime._naming import public
from grilly_nn._tensor.shapes import stack
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import as_tensor


def _require_same(what: str, values: list[Any]) -> None:
    for position, value in enumerate(values):
        if value != values[0]:
            raise RuntimeError(
                f"default_collate: samples must be of equal {what}, but sample 0 has {values[0]}"
                f" and sample {position} has {value}"
            )


@public("grilly_nn.data")
def default_collate(batch: Sequence[Any]) -> Any:
    """Stacks tensors, arrays and numbers along a new first axis, inside any dicts and sequences.

    Python floats give the default dtype of `grilly`, float64. Strings stay as they are, and
    plain tuples become lists.
    """
    if len(batch) == 0:
        raise ValueError("default_collate: the batch is empty")
    first = batch[0]
    if isinstance(first, str | bytes):
        return batch
    if isinstance(first, Tensor) or type(first) is xp.ndarray:
        _require_same("size", [np.shape(sample) for sample in batch])
        return stack([as_tensor(sample) for sample in batch])
    if _pytorch.is_its_tensor(first):
        return default_collate([_pytorch.values_of(sample) for sample in batch])
    if isinstance(first, np.ndarray | np.generic):
        _require_same("size", [np.shape(sample) for sample in batch])
        return as_tensor(np.stack(batch))
    if isinstance(first, int | float | complex):
        return Tensor(xp.asarray(list(batch)))
    if isinstance(first, Mapping):
        return {key: default_collate([sample[key] for sample in batch]) for key in first}
    if isinstance(first, Sequence):
        _require_same("size", [len(sample) for sample in batch])
        fields = [default_collate(field) for field in zip(*batch, strict=True)]
        return type(first)(*fields) if hasattr(first, "_fields") else fields
    raise TypeError(
        "default_collate: samples must hold tensors, arrays, numbers, strings, dicts or sequences,"
        f" not {type(first).__name__}; pass a collate_fn"
    )


@public("grilly_nn.data")
def default_convert(sample: Any) -> Any:
    """One sample with tensors for its arrays."""
    if _pytorch.is_its_tensor(sample):
        return as_tensor(_pytorch.values_of(sample))
    if isinstance(sample, np.ndarray | np.number | np.bool_ | xp.ndarray):
        return sample if sample.dtype.kind in "OSU" else as_tensor(sample)
    if isinstance(sample, Mapping):
        return {key: default_convert(value) for key, value in sample.items()}
    if isinstance(sample, list | tuple):
        items = [default_convert(item) for item in sample]
        return type(sample)(*items) if hasattr(sample, "_fields") else items
    return sample
