"""`grilly.jit`: records a function's launches once, and replays them without its Python."""

import functools
import threading
from collections.abc import Callable, Hashable, Sequence
from typing import Any, ParamSpec, TypeVar

from grilly import _native
from grilly._device import Device, default_device
from grilly._native import Array
from grilly._recording import Notes, is_recording, recording
from grilly._structure import Structure, flatten, unflatten
from grilly._warnings import warn

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")

# Each recording holds the memory of one call, so the least recently used are dropped.
_MOST_RECORDINGS = 16
# These differ in a setting, such as a dropout rate, whose old value may never come back.
_MOST_OF_ONE_SIGNATURE = 8
_MOST_LOST_INPUTS = 2


def _copy(x: Array) -> Array:
    copy = _native.convert(x, x.dtype)
    return _native.as_scalar(copy) if x._is_scalar else copy


class _Recorded:
    """One call. It reads its arguments from arrays of its own, since launches hold addresses."""

    def __init__(self, signature: Hashable, device: Device, arguments: Sequence[Array]) -> None:
        self.signature = signature
        self.notes = Notes(_native.Recording(device._context))
        self.inputs = [_copy(argument) for argument in arguments]
        self.written: list[int] = []
        self.outputs: list[Array] = []
        self.result: Structure = ()

    def record(self, function: Callable[..., Any], call: Structure) -> None:
        with recording(self.notes):
            positional, named = unflatten(call, iter(self.inputs))
            self.result = flatten(function(*positional, **named), self.outputs)
        if not all(type(output) is Array for output in self.outputs):
            raise TypeError("jit: the function returns a NumPy array, which no replay would update")
        touches = self.notes.launches.touches
        self.written = [place for place, x in enumerate(self.inputs) if touches(x, True)]

    def holds(self) -> bool:
        return all(read() == value for read, value in self.notes.conditions.values())

    def refuse_aliases(self, arguments: Sequence[Array]) -> None:
        """A copy of an argument would miss writes to its memory under another name."""
        for place, argument in enumerate(arguments):
            written = place in self.written
            others = (other for at, other in enumerate(arguments) if written and at != place)
            if self.notes.launches.touches(argument, not written) or any(
                _native.shares_storage(argument, other) for other in others
            ):
                raise ValueError(
                    f"jit: array argument {place} shares memory with another array that the"
                    " function uses, and one of the two is written; pass a copy"
                )

    def replay(self, arguments: Sequence[Array]) -> None:
        for own, argument in zip(self.inputs, arguments, strict=True):
            own[...] = argument
        self.notes.launches.replay()
        for callback in self.notes.callbacks:
            callback()

    def deliver(self, arguments: Sequence[Array]) -> Any:
        for place in self.written:
            arguments[place][...] = self.inputs[place]
        return unflatten(self.result, map(_copy, self.outputs))


class _Jitted:
    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._recordings: list[_Recorded] = []  # the most recently used first
        self._lock = threading.RLock()
        self._lost_inputs = 0  # calls in a row that found an array replaced
        self._misses = 0  # calls in a row that were recorded
        self._warned = False

    def call(self, positional: tuple[Any, ...], named: dict[str, Any]) -> Any:
        given: list[Any] = []
        call = flatten((positional, named), given)
        device = next((x.device for x in given if type(x) is Array), None) or default_device()
        if device.kind == "host" or is_recording():
            return self._function(*positional, **named)
        arguments = [x if type(x) is Array else _from_numpy(x, device) for x in given]
        described = [(x.shape, x.dtype, x.device, x._is_scalar) for x in arguments]
        signature = call, device, tuple(described)
        with self._lock:
            recorded = self._find(signature)
            if recorded is None:
                recorded = _Recorded(signature, device, arguments)
                recorded.record(self._function, call)
                self._keep(recorded)
                recorded.refuse_aliases(arguments)
            else:
                recorded.refuse_aliases(arguments)
                recorded.replay(arguments)
            result = recorded.deliver(arguments)
        for place in recorded.written:
            if type(given[place]) is not Array:
                given[place][...] = _native.read_host(arguments[place])
        return result

    def _find(self, signature: Hashable) -> _Recorded | None:
        for place, recorded in enumerate(self._recordings):
            if recorded.signature == signature and recorded.holds():
                del self._recordings[place]
                if recorded.notes.launches.lost_an_input():
                    self._lost_inputs += 1
                    if self._lost_inputs > _MOST_LOST_INPUTS:
                        self._warn_once(
                            "arrays that it reads keep being replaced, as by `w = w - step`."
                            " Write in place (`w -= step`), or pass them as arguments"
                        )
                    return None
                self._lost_inputs = self._misses = 0
                self._recordings.insert(0, recorded)
                return recorded
        return None

    def _keep(self, recorded: _Recorded) -> None:
        self._recordings.insert(0, recorded)
        alike = [other for other in self._recordings if other.signature == recorded.signature]
        if len(alike) > _MOST_OF_ONE_SIGNATURE:
            self._recordings.remove(alike[-1])
        del self._recordings[_MOST_RECORDINGS:]
        self._misses += 1
        if self._misses > _MOST_RECORDINGS:
            self._warn_once(
                "its calls keep having new signatures or settings. Each shape, and each value of a"
                " Python argument, is one; pass numbers that change as arrays"
            )

    def _warn_once(self, reason: str) -> None:
        if not self._warned:
            self._warned = True
            name = getattr(self._function, "__name__", type(self._function).__name__)
            warn(f"jit: {name} is recorded again, because {reason}", RuntimeWarning)


def _from_numpy(data: Any, device: Device) -> Array:
    return _native.adopt_host(device._context, data.astype(data.dtype.newbyteorder("="), order="C"))


def jit(function: Callable[_Parameters, _Result], /) -> Callable[_Parameters, _Result]:
    """Runs `function` once for each signature, and replays its launches on later calls.

    A replay is one submission and runs none of the function's Python. The signature is the shapes
    and dtypes of the array arguments and the values of the others. Arrays that the function reaches
    in other ways are read and written as they are at each call. Results are new arrays. Reading an
    array's data inside the function is a RuntimeError. On `cpu` the function is simply called.

    >>> import grilly.array as xp
    >>> total = xp.zeros(2)
    >>> @jit
    ... def accumulate(x):
    ...     total[...] += x * x
    ...     return xp.sum(total)
    >>> [float(accumulate(xp.asarray([1.0, step]))) for step in (2.0, 3.0)]
    [5.0, 15.0]
    """
    if not callable(function):
        raise TypeError(f"jit: needs a function, not {function!r}")
    jitted = _Jitted(function)

    @functools.wraps(function, updated=())
    def call(*positional: _Parameters.args, **named: _Parameters.kwargs) -> _Result:
        result: _Result = jitted.call(positional, named)
        return result

    return call
