"""Hands out positions in one key's stream, to eager calls and to recordings alike."""

import functools
import math
import threading
import weakref
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grilly import _host, _native
from grilly._native import Array
from grilly._ops.random.discrete import raw
from grilly._ops.random.philox import bits_from
from grilly._ops.random.sampler import Sampler
from grilly._runtime import _dtypes, _recording, _views
from grilly._runtime._device import Device
from grilly._runtime._dtypes import DType

PERIOD = 2**64
# A formula costs NumPy little more for this many samples than for one, so small draws on the host
# are cut from a batch that is kept.
_BATCH = 256
_MOST_BATCHES = 8


def _signed(value: int) -> int:
    return (value + PERIOD // 2) % PERIOD - PERIOD // 2


class Stream:
    """A key, and how many values have been drawn.

    The host always knows both. A device on which a draw has been recorded also has them in an
    array, which replays read and advance, and which every other change is written to.
    """

    def __init__(self, key: int) -> None:
        self._lock = threading.RLock()
        self._key, self._position = key, 0
        self._mirrors: dict[Device, Array] = {}
        # The recording that has sought a fixed place, so that its later draws are constants.
        self._fixed_in: Callable[[], object] = lambda: None
        self._batches: dict[tuple[Any, ...], tuple[int, NDArray[Any]]] = {}

    def tell(self) -> tuple[int, int]:
        if _recording.is_recording():
            raise RuntimeError(
                "jit: a generator's state is read during recording, and replays would see this"
                " one for ever; read it outside"
            )
        with self._lock:
            return self._key, self._position

    def seek(self, key: int, position: int, *, repeated: bool = True) -> None:
        """While recording, each replay seeks too, unless it is not to be `repeated`."""
        notes = _recording.current_notes() if repeated else None
        with self._lock, _recording.unrecorded():
            self._set(key, position)
            self._fixed_in = (lambda: None) if notes is None else weakref.ref(notes)
        if repeated:
            _recording.on_replay(functools.partial(self._set, key, position))

    def _set(self, key: int, position: int) -> None:
        with self._lock:
            self._key, self._position = key, position
            for mirror in self._mirrors.values():
                mirror[0], mirror[1] = _signed(key), _signed(position)

    def _advance(self, count: int, advanced: Device | None = None) -> tuple[int, int]:
        with self._lock:
            start = self._position
            self._position = (start + count) % PERIOD
            for device, mirror in self._mirrors.items():
                if device is not advanced:
                    mirror[1] = _signed(self._position)
            return self._key, start

    def _advance_recorded(self, count: int, device: Device) -> tuple[Any, Any]:
        with self._lock:
            if self._fixed_in() is _recording.current_notes():
                _recording.on_replay(functools.partial(self._advance, count))
                with _recording.unrecorded():
                    return self._advance(count)
            if device.kind == "host":
                _recording.refuse_read()
            if device not in self._mirrors:
                with _recording.unrecorded():
                    self._mirrors[device] = _native.empty(device._context, (2,), _dtypes.int64)
                    self._set(self._key, self._position)
            mirror = self._mirrors[device]
            # Samples read a copy, or advancing would force them into memory.
            before = _native.convert(mirror, _dtypes.int64)
            mirror[...] = before + _native.positions(device._context, (2,), (1,)) * count
            _native.evaluate(before)
            self._advance(count, device)
            _recording.on_replay(functools.partial(self._advance, count, device))
        return _native.view(before, (), (), 0), _native.view(before, (), (), 1)

    def _small_draw(
        self, sampler: Sampler, real: DType, count: int, parameters: Sequence[Any]
    ) -> NDArray[Any]:
        with self._lock:
            key, start = self._advance(count)
            name = key, sampler, real, *parameters
            first, values = self._batches.get(name, (-1, np.empty(0)))
            if not first <= start <= first + len(values) - count:
                # Parameters that are seen for the first time may never come again.
                ahead = _BATCH if name in self._batches else count
                if len(self._batches) >= _MOST_BATCHES:
                    self._batches.clear()
                first, values = start, _on_host(sampler, real, key, start, ahead, parameters)
                self._batches[name] = first, values
            return values[start - first : start - first + count].copy()

    def draw(
        self, sampler: Sampler, real: DType, shape: Sequence[int], device: Device, *parameters: Any
    ) -> Array:
        """Samples from the next positions, in C order. Parameters broadcast to `shape`."""
        count, context = math.prod(shape), device._context
        if _recording.is_recording():
            key, start = self._advance_recorded(count, device)
        elif not _host.takes("random", elements=count, device=device):
            key, start = self._advance(count)
        elif count <= _BATCH // 4 and not any(type(it) is Array for it in parameters):
            values = self._small_draw(sampler, real, count, parameters)
            if not shape:
                return _native.adopt_host(context, values)[0]
            return _native.adopt_host(context, values.reshape(shape))
        else:
            key, start = self._advance(count)
            source = _source(sampler, key, start, count)
            first = _native.adopt_host(context, source[0].reshape(shape))
            return first if sampler is raw else sampler(real, first, *source[1:], *parameters)
        positions = _native.positions(context, shape, _views.contiguous_strides(shape))
        positions = positions + (start if type(start) is Array else _signed(start))
        # These compute with integers alone, so one kernel serves both floating dtypes.
        if sampler.kinds[0] == "p":
            return sampler(_dtypes.float32, positions, key, *parameters)
        return sampler(real, raw(_dtypes.float32, positions, key), *parameters)


def _source(sampler: Sampler, key: int, start: int, count: int) -> tuple[Any, ...]:
    """The operands that come before the sampler's parameters, on the host."""
    if sampler.kinds[0] == "p" and sampler is not raw:
        return np.arange(count, dtype=np.uint64) + start, key
    return (bits_from(start, count, key),)


def _on_host(
    sampler: Sampler, real: DType, key: int, start: int, count: int, parameters: Sequence[Any]
) -> NDArray[Any]:
    source = _source(sampler, key, start, count)
    return source[0] if sampler is raw else sampler.on_host(real, *source, *parameters)
