"""Hands out positions in one key's stream, to eager calls and to recordings alike."""

import functools
import math
import os
import threading
import weakref
from collections.abc import Callable
from typing import Any

from grilly import _native
from grilly._native import Array
from grilly._ops.random.draw import PERIOD, Batches, draw, signed
from grilly._ops.random.sampler import Sampler
from grilly._runtime import _dtypes, _recording
from grilly._runtime._device import Device
from grilly._runtime._dtypes import DType


def refuse_to_tell() -> None:
    """For code that is about to read a generator's state."""
    _native.note_escape()
    if _recording.is_recording():
        raise RuntimeError(
            "jit: a generator's state is read during recording, and replays would see this"
            " one for ever; read it outside"
        )


class Stream:
    """A key, and how many values have been drawn.

    The host always knows both. A device on which a draw has been recorded also has them in an
    array, which replays read and advance, and which every other change is written to.
    """

    def __init__(self, key: int) -> None:
        self._lock = threading.RLock()
        self._key, self._position = key, 0
        self._mirrors: dict[Device, Array] = {}
        self._mirroring_process = 0
        # The recording that has sought a fixed place, so that its later draws are constants.
        self._fixed_in: Callable[[], object] = lambda: None
        self._batches = Batches()

    def tell(self) -> tuple[int, int]:
        refuse_to_tell()
        with self._lock:
            return self._key, self._position

    def seek(self, key: int, position: int, *, repeated: bool = True) -> None:
        """While recording, each replay seeks too, unless it is not to be `repeated`."""
        _native.note_escape()
        notes = _recording.current_notes() if repeated else None
        with self._lock, _recording.unrecorded():
            self._set(key, position)
            self._fixed_in = (lambda: None) if notes is None else weakref.ref(notes)
        if repeated:
            _recording.on_replay(functools.partial(self._set, key, position))

    def _usable_mirrors(self) -> dict[Device, Array]:
        """A forked child has no GPU, and draws on the host all the same."""
        return {} if self._mirrors and self._mirroring_process != os.getpid() else self._mirrors

    def _set(self, key: int, position: int) -> None:
        with self._lock:
            self._key, self._position = key, position
            for mirror in self._usable_mirrors().values():
                mirror[0], mirror[1] = signed(key), signed(position)

    def _advance(self, count: int, advanced: Device | None = None) -> tuple[int, int]:
        with self._lock:
            start = self._position
            self._position = (start + count) % PERIOD
            for device, mirror in self._usable_mirrors().items():
                if device is not advanced:
                    mirror[1] = signed(self._position)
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
                    self._mirroring_process = os.getpid()
                    self._set(self._key, self._position)
            mirror = self._mirrors[device]
            # Samples read a copy, or advancing would force them into memory.
            before = _native.convert(mirror, _dtypes.int64)
            mirror[...] = before + _native.positions(device._context, (2,), (1,)) * count
            _native.evaluate(before)
            self._advance(count, device)
            _recording.on_replay(functools.partial(self._advance, count, device))
        return _native.view(before, (), (), 0), _native.view(before, (), (), 1)

    def draw(
        self,
        sampler: Sampler,
        real: DType,
        shape: tuple[int, ...],
        device: Device,
        *parameters: Any,
    ) -> Array:
        """Samples from the next positions, in C order. Parameters broadcast to `shape`."""
        # A plan would repeat these positions.
        _native.note_escape()
        count = math.prod(shape)
        if _recording.is_recording():
            key, start = self._advance_recorded(count, device)
        else:
            key, start = self._advance(count)
        samples = draw(sampler, real, shape, device, key, start, self._batches, *parameters)
        return _native.as_scalar(samples)
