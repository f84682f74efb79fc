"""Dask arrays whose chunks are Grilly arrays. Importing this module teaches Dask the type.

>>> import dask.array as da
>>> x = da.arange(6, chunks=2).to_backend("grilly")
>>> (x * x).sum().compute().item()
55
"""

try:
    import dask.array  # noqa: F401
    import distributed  # noqa: F401
except ImportError as error:
    raise ImportError(f"grilly.dask needs Grilly's extra `dask`: {error}") from error

from grilly.dask import _chunks, _shards
from grilly.dask._workers import assign_gpus

__all__ = ["assign_gpus"]

_chunks.register()
_shards.register()
