"""What dask.array needs to know of the array type, beyond NumPy's protocols."""

# With query planning on, `dask.array` hides `backends` and `register_chunk_type` behind stubs, so
# they come from their own modules.

# Dask leaves its registries without annotations.
# mypy: allow-untyped-calls

import math
from collections.abc import Callable
from typing import Any

import dask
import dask.array as da
import numpy as np
from dask.array import dispatch
from dask.array.backends import ArrayBackendEntrypoint, array_creation_dispatch
from dask.array.chunk_types import register_chunk_type
from dask.sizeof import sizeof
from dask.tokenize import normalize_token

import grilly.array as xp
from grilly._native import Array
from grilly.array._interop import _numpy_protocols


def _token(x: Array) -> Any:
    """Equal contents get one name, on whichever device."""
    data = xp.asnumpy(x).reshape(-1).view(np.uint8)
    return "grilly", x.dtype.name, x.shape, x._is_scalar, normalize_token(data)


def _size_bytes(x: Array) -> int:
    """An element that a broadcast repeats counts once."""
    extents = zip(x.shape, x.strides, strict=True)
    return (
        math.prod(extent if stride else min(extent, 1) for extent, stride in extents) * x.itemsize
    )


def _count(x: Array, **options: Any) -> Array:
    """The number of elements behind each of a reduction's results, without an upload."""
    counts = dispatch.numel_lookup.dispatch(np.ndarray)(x, **options)
    count = counts.flat[0] if counts.size else 0
    return xp.full(counts.shape, count, dtype=counts.dtype, device=x.device)


def _on_default_device(chunk: Any) -> Array:
    """A worker that is sent this function imports `grilly.dask`."""
    return xp.asarray(chunk)


def _creating(name: str, keyword: str) -> Callable[..., Any]:
    """Dask's own function, with a Grilly array as the model of its chunks."""

    def create(*arguments: Any, **options: Any) -> Any:
        if options.get(keyword) is None:
            options[keyword] = xp.empty(0)  # Dask would turn a 0-d model into NumPy's
        with dask.config.set({"array.backend": "numpy"}):
            return getattr(da, name)(*arguments, **options)

    return create


class _Backend(ArrayBackendEntrypoint):
    """Serves `to_backend("grilly")` and the setting `array.backend`."""

    empty = staticmethod(_creating("empty", "meta"))
    full = staticmethod(_creating("full", "meta"))
    ones = staticmethod(_creating("ones", "meta"))
    zeros = staticmethod(_creating("zeros", "meta"))
    arange = staticmethod(_creating("arange", "like"))

    @classmethod
    def to_backend(cls, data: Any, **options: Any) -> Any:
        if type(data._meta) is Array:
            return data
        return data.map_blocks(_on_default_device, meta=xp.asarray(data._meta), **options)

    @property
    def RandomState(self) -> Any:
        return xp.random.RandomState

    @property
    def default_bit_generator(self) -> Any:
        raise NotImplementedError(
            "Dask's default_rng cannot draw Grilly chunks; use dask.array.random.RandomState"
        )


def register() -> None:
    register_chunk_type(Array)
    array_creation_dispatch.register_backend("grilly", _Backend())
    dispatch.to_numpy_dispatch.register(Array, xp.asnumpy)
    dispatch.numel_lookup.register(Array, _count)
    dispatch.empty_lookup.register(Array, xp.empty)
    dispatch.percentile_lookup.register(Array, dispatch.percentile_lookup.dispatch(np.ndarray))
    normalize_token.register(Array, _token)
    sizeof.register(Array, _size_bytes)
    _numpy_protocols.for_dask.refuses_records = True
