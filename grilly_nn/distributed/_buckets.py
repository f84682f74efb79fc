"""Joins many small tensors into flat arrays, so that each costs one transfer and one collective."""

import zlib
from collections.abc import Hashable, Iterable, Iterator, Sequence

import grilly.array as xp
from grilly_nn._runtime._dtypes import HALVES, DType, float32
from grilly_nn._tensor.tensor import Tensor


def summing_dtype(dtype: DType) -> DType:
    """MPI cannot add 16-bit floats, whose sums would also overflow or lose digits."""
    return float32 if dtype in HALVES else dtype


def in_buckets(tensors: Iterable[Tensor], cap_bytes: float) -> list[list[Tensor]]:
    """Lists of one dtype and one device, of at most `cap_bytes` unless one tensor is larger."""
    buckets: list[list[Tensor]] = []
    filling: dict[Hashable, tuple[list[Tensor], int]] = {}
    for tensor in tensors:
        key = tensor.dtype, tensor.array.device
        bucket, held_bytes = filling.get(key, ([], 0))
        if not bucket or held_bytes + tensor.nbytes > cap_bytes:
            bucket, held_bytes = [], 0
            buckets.append(bucket)
        bucket.append(tensor)
        filling[key] = bucket, held_bytes + tensor.nbytes
    return buckets


def layout_of(buckets: Sequence[Sequence[Tensor]]) -> str:
    """A short text that differs if the flat arrays would."""
    sizes = [(str(bucket[0].dtype), [x.numel() for x in bucket]) for bucket in buckets]
    total_bytes = sum(x.nbytes for bucket in buckets for x in bucket)
    return f"{total_bytes} bytes, laid out as {zlib.crc32(repr(sizes).encode()):08x}"


def parts_of(flat: xp.ndarray, bucket: Sequence[Tensor]) -> Iterator[tuple[Tensor, xp.ndarray]]:
    """Each tensor, with the view of `flat` that stands for it."""
    start = 0
    for tensor in bucket:
        yield tensor, flat[start : start + tensor.numel()].reshape(tensor.array.shape)
        start += tensor.numel()
