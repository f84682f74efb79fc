"""One call on NumPy's stream, and the two ways to get its samples: from NumPy, or from shaders."""

import copy
import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grilly import _native
from grilly._native import Array
from grilly._ops.random.seeded.fill import fill, has_shader
from grilly._ops.random.seeded.methods import Method
from grilly._runtime import _dtypes, _recording, _views
from grilly._runtime._device import Device
from grilly._runtime._dtypes import DType
from grilly._runtime._statistics import counted
from grilly.array._common._conversion import asarray
from grilly.array.random._draw import Source

# NumPy draws fewer samples than this in the time that a round of launches and its wait take.
LARGE = 2**15
# Their results have the dtype of their operand.
_REORDERINGS = ("choice", "permutation", "permuted")


def _is_on_device(value: Any) -> bool:
    return type(value) is Array and value.device.kind != "host"


def _kept(argument: Any) -> Any:
    """Safe from what the recorded function goes on to do with it."""
    return copy.copy(argument) if isinstance(argument, list | np.ndarray) else argument


def _held(samples: Array, draw: Callable[[], Any]) -> Array:
    """A recording reads `samples` as an input, which is drawn again before each replay."""
    _recording.before_replay(lambda: samples.__setitem__(..., draw()))
    # The function may write to what it gets.
    return _native.as_scalar(_native.convert(samples, samples.dtype))


class Call(Source):
    def __init__(self, source: Source, name: str, device: Device) -> None:
        self.name, self.device = name, device
        self._counter, self._numpys, self._device = source._counter, source._numpys, device
        self._integer = source._integer

    @property
    def is_legacy(self) -> bool:
        return isinstance(self._numpys, np.random.RandomState)

    def _forbid_replays(self) -> None:
        reason = f"NumPy draws `{self.name}` for a seed, with data that no replay could give it"
        _recording.forbid_replays(reason)

    def read(self, value: Any) -> Any:
        """What NumPy should get for an argument. Waits for one that is on the device."""
        if type(value) is not Array:
            return value
        if _recording.is_recording() and _is_on_device(value):
            self._forbid_replays()
            with _recording.unrecorded():
                return self.read(value)
        data = _native.read_host(value)
        return data[()] if value._is_scalar else data

    def _prepared(self, name: str, arguments: Any, options: Any) -> functools.partial[Any]:
        read = _native.write_host if name == "shuffle" else self.read

        def lower(value: Any, key: str) -> Any:
            if type(value) is not Array:
                return value
            return _native.write_host(value) if key == "out" else read(value)

        lowered = {key: lower(value, key) for key, value in options.items()}
        counted["host_ops"] += 1
        method = getattr(self._numpys, name)
        return functools.partial(method, *[lower(it, "") for it in arguments], **lowered)

    def for_library(self, *arguments: Any, **options: Any) -> Any:
        """NumPy's own call and its own result."""
        self._forbid_replays()
        with _recording.unrecorded():
            return self._prepared(self.name, arguments, options)()

    def _lifted(self, result: Any, numpys: functools.partial[Any]) -> Any:
        if type(result) is not np.ndarray or not _dtypes.is_supported(result.dtype):
            return result
        given = (*numpys.args, *numpys.keywords.values())
        if result.dtype == _dtypes.float64 and not _native.options.double_by_default:
            is_asked = numpys.keywords.get("dtype") is not None
            if not is_asked and self.name not in _REORDERINGS:
                return asarray(result, _dtypes.float32, device=self.device)
        if any(type(it) is np.ndarray and np.may_share_memory(it, result) for it in given):
            is_out = any(it is result for it in given)
            return result if is_out else asarray(result, device=self.device, copy=True)
        return _native.adopt_host(self.device._context, result)

    def by_numpy(self, name: str, *arguments: Any, **options: Any) -> Any:
        """NumPy's method on the host, with arrays of ours in and out."""
        numpys = self._prepared(name, arguments, options)
        out = options.get("out")
        if not _recording.is_recording():
            result = numpys()
            return self._lifted(result, numpys) if out is None else out
        kept = {key: _kept(value) for key, value in numpys.keywords.items()}
        again = functools.partial(numpys.func, *map(_kept, numpys.args), **kept)
        with _recording.unrecorded():
            result = numpys()
            is_number = isinstance(result, int | float | complex | np.number | np.bool_)
            lifted = self._lifted(np.asarray(result) if is_number else result, numpys)
        if out is None and _is_on_device(lifted):
            return _held(lifted, lambda: np.asarray(again(), lifted.dtype))
        self._forbid_replays()
        return out if out is not None else result if is_number else lifted

    def samples(
        self,
        shape: tuple[int, ...],
        dtype: DType,
        numpys: Callable[[int], NDArray[Any]],
        method: Callable[[], Method],
    ) -> Array:
        """What `numpys(count)` gives, from the shader of `method` if that pays."""

        def draw() -> Array:
            count = math.prod(shape)
            is_worth_it = count >= LARGE or _native.options.strict
            can_launch = self.device.kind != "host" and has_shader(self._numpys._bit_generator)
            if not (is_worth_it and can_launch):
                counted["host_ops"] += 1
                data = numpys(count).astype(dtype, copy=False).reshape(shape)
                return _native.adopt_host(self.device._context, data)
            result = _native.empty(self.device._context, shape, dtype)
            self._fill(_views.reshaped(result, (count,)), method(), numpys)
            return result

        if not _recording.is_recording():
            return _native.as_scalar(draw())
        if self.device.kind == "host":
            self._forbid_replays()
        with _recording.unrecorded():
            first = draw()
        return _held(first, draw)

    def _fill(self, result: Array, method: Method, numpys: Callable[[int], NDArray[Any]]) -> None:
        bits = self._numpys._bit_generator
        if method.samples == 1 or result.size == 0:
            fill(result, bits, method, numpys)
            return
        # RandomState holds back the second of a pair, so a pair that is split must be its own.
        head = numpys(self._numpys.get_state(legacy=False)["has_gauss"])
        end = result.size - (result.size - len(head)) % 2
        fill(result[len(head) : end], bits, method, numpys)
        for start, part in ((0, head), (end, numpys(result.size - end))):
            if len(part):
                result[start : start + 1] = _native.adopt_host(self.device._context, part)
