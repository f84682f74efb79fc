"""Tables of roots of unity. The device computes them, and the most recently used are kept."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any

from grilly import _native
from grilly._compiler.shader import shader, workgroups_for
from grilly._native import Array
from grilly._runtime import _dtypes, _memory
from grilly._runtime._device import Device
from grilly._runtime._dtypes import DType

Tables = tuple[Array, Array]

# Kept tables count in `memory_allocated` until `empty_cache`. The bytes are enough for Bluestein's
# algorithm on a million complex64 points.
_MOST_KEPT_BYTES = 32 << 20
_MOST_KEPT = 64

_kept: OrderedDict[Hashable, Tables] = OrderedDict()
_lock = threading.Lock()


def _forget() -> None:
    with _lock:
        _kept.clear()
    # A plan that was made anew now would compute its tables on every run.
    _native.forget_plans()


_memory.cache_clearers.append(_forget)


def _bytes_of(tables: Tables) -> int:
    return sum(table.nbytes for table in tables)


def kept(compute: Callable[..., Tables], *arguments: Hashable) -> Tables:
    """`compute(*arguments)`, from an earlier call if its result is still kept."""
    key = (compute, *arguments)
    with _lock:
        if (tables := _kept.get(key)) is not None:
            _kept.move_to_end(key)
            return tables
    tables = compute(*arguments)
    if _bytes_of(tables) <= _MOST_KEPT_BYTES:
        with _lock:
            _kept[key] = tables
            while len(_kept) > _MOST_KEPT or sum(map(_bytes_of, _kept.values())) > _MOST_KEPT_BYTES:
                _kept.popitem(last=False)
    return tables


def unit_of(order: int) -> dict[str, Any]:
    """The fraction 1 / order in fixed point, as the arguments that `root_of_unity` needs."""
    unit, unit_rest = divmod((1 << 96) // order % (1 << 96), 1 << 32)
    return {"unit": unit, "unit_rest": unit_rest}


def stage_tables(device: Device, dtype: DType, rows: int, radices: int) -> Tables:
    """The twiddles of a tile's stages, and the row at which each input starts."""
    twiddles = _native.empty(device._context, (rows,), dtype)
    places = _native.empty(device._context, (rows,), _dtypes.uint32)
    shader("fft/stage_tables.comp", T=dtype).launch(
        workgroups_for(rows),
        twiddles=twiddles,
        places=places,
        rows=rows,
        radices=radices,
        **unit_of(rows),
    )
    return twiddles, places


def chirps(device: Device, dtype: DType, points: int, padded: int) -> Tables:
    """The factors on either side of Bluestein's convolution, and the sequence convolved with."""
    chirp = _native.empty(device._context, (points,), dtype)
    response = _native.empty(device._context, (padded,), dtype)
    shader("fft/chirp.comp", T=dtype).launch(
        workgroups_for(padded),
        chirp=chirp,
        response=response,
        points=points,
        padded=padded,
        **unit_of(2 * points),
    )
    return chirp, response
