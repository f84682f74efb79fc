"""Calls any function of NumPy's with Grilly arrays, and brings its results back."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grilly import _device, _dtypes, _native
from grilly._device import Device
from grilly._host.fallback import note_fallback
from grilly._native import Array
from grilly.array._conversion import asarray

# Where these are called, the data is meant to cross, or there is none: they are no fallback.
INPUT_AND_OUTPUT = """
    array2string array_repr array_str base_repr binary_repr format_float_positional
    format_float_scientific frombuffer fromfile fromiter fromregex fromstring genfromtxt load
    loadtxt save savetxt savez savez_compressed
"""
_WITHOUT_ARRAYS = """
    datetime_data frompyfunc get_include get_printoptions getbufsize geterr geterrcall info
    mintypecode printoptions set_printoptions setbufsize seterr seterrcall show_config show_runtime
    test typename
"""
_NO_COMPUTATION = {
    *INPUT_AND_OUTPUT.split(),
    *_WITHOUT_ARRAYS.split(),
    *("ctypeslib", "dtypes", "f2py", "testing", "typing"),
    *("lib.array_utils", "lib.format", "lib.introspect", "lib.npyio"),
    "polynomial.set_default_printstyle",
}


def computes(name: str) -> bool:
    """Whether a function, named from NumPy's top level, does work that a device might do."""
    parts = name.split(".")
    return not any(".".join(parts[: at + 1]) in _NO_COMPUTATION for at in range(len(parts)))


def is_supported(dtype: Any) -> bool:
    try:
        _dtypes.as_dtype(dtype)
    except TypeError:
        return False
    return True


def mapped(convert: Callable[[Any], Any], value: Any) -> Any:
    """`value` with `convert` applied to everything in its lists, tuples and dicts."""
    if type(value) is dict:
        return {key: mapped(convert, item) for key, item in value.items()}
    if type(value) in (list, tuple) or (isinstance(value, tuple) and hasattr(value, "_make")):
        items = [mapped(convert, item) for item in value]
        if all(new is old for new, old in zip(items, value, strict=True)):
            return value
        return getattr(value, "_make", type(value))(items)
    return convert(value)


def _lifted(value: Any, device: Device | None) -> Any:
    if type(value) is np.ndarray and is_supported(value.dtype):
        return asarray(value, device=device)
    return value


@functools.cache
def _archive_type() -> type:
    class NpzFile(np.lib.npyio.NpzFile):
        """An .npz file whose members are read as Grilly arrays."""

        def __getitem__(self, key: str) -> Any:
            return _lifted(super().__getitem__(key), None)

    return NpzFile


class _Call:
    """One call's arrays on the host.

    Nothing says which arguments an arbitrary function writes or keeps, so one that computes gets
    copies, and those that it has changed are written back.
    """

    def __init__(self, may_write: bool) -> None:
        self.may_write = may_write
        self.lent: dict[int, tuple[Array, NDArray[Any], bytes | None]] = {}

    def lower(self, value: Any) -> Any:
        if type(value) is not Array:
            return value
        if value._is_scalar:
            return _native.read_host(value)[()]
        if id(value) not in self.lent:
            data, before = _native.read_host(value), None
            if self.may_write and value._writable:
                data, before = data.copy("K"), data.tobytes()
            self.lent[id(value)] = value, data, before
        return self.lent[id(value)][1]

    def run(self, function: Callable[..., Any], arguments: Any, options: Any) -> Any:
        result = function(*mapped(self.lower, arguments), **mapped(self.lower, options))
        for x, data, before in self.lent.values():
            if before is not None and data.tobytes() != before:
                with _native.Exclusive():
                    np.copyto(_native.write_host(x), data.reshape(x.shape))
        return result

    def original(self, value: Any) -> Any:
        return next((x for x, data, _ in self.lent.values() if data is value), value)

    def lift(self, result: Any, options: Any, device: Device | None) -> Any:
        out = leaves_of(options.get("out"))

        def lifted(value: Any) -> Any:
            is_given = any(value is given for given in out)
            return value if is_given else _lifted(self.original(value), device)

        return mapped(lifted, result)


def leaves_of(*values: Any) -> list[Any]:
    """Everything in these lists, tuples and dicts."""
    found: list[Any] = []

    def note(value: Any) -> Any:
        found.append(value)
        return value

    mapped(note, values)
    return found


def run_on_host(name: str, function: Callable[..., Any], arguments: Any, options: Any) -> Any:
    """Calls `function`, reporting a fallback if it computes. Numeric ndarrays come back as ours."""
    leaves = leaves_of(arguments, options)
    device = next((x.device for x in leaves if type(x) is Array), None)
    call = _Call(may_write=computes(name))
    if call.may_write:
        note_fallback(name, _device.resolve(device))
    result = call.run(function, arguments, options)
    if name == "load" and isinstance(result, np.lib.npyio.NpzFile):
        result.__class__ = _archive_type()
    return call.lift(result, options, device)


def run_for_foreign(function: Callable[..., Any], arguments: Any, options: Any) -> Any:
    """As `run_on_host`, but no fallback: the data is another library's, and so is the work."""
    device = next((x.device for x in leaves_of(arguments, options) if type(x) is Array), None)
    call = _Call(may_write=True)
    return call.lift(call.run(function, arguments, options), options, device)


def leave_to_numpy(function: Callable[..., Any], arguments: Any, options: Any) -> Any:
    """Calls `function` for data that belongs on the host, such as a masked array or text."""
    call = _Call(may_write=True)
    return mapped(call.original, call.run(function, arguments, options))
