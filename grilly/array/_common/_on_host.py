"""Calls any function of NumPy's with Grilly arrays, and brings its results back."""

import contextlib
import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grilly import _native
from grilly._native import Array
from grilly._runtime import _device
from grilly._runtime._device import Device
from grilly._runtime._dtypes import is_supported
from grilly._runtime._fallbacks import note_fallback
from grilly._runtime._observing import observe
from grilly.array._common._conversion import asarray, with_our_arrays
from grilly.array._common._sharing import as_view_of, is_borrowed, shared

# Where these are called, the data is meant to cross, or there is none: they are no fallback.
_OUTPUT = """
    array2string array_repr array_str base_repr binary_repr format_float_positional
    format_float_scientific save savetxt savez savez_compressed
"""
_INPUT = "frombuffer fromfile fromiter fromregex fromstring genfromtxt load loadtxt"
INPUT_AND_OUTPUT = _OUTPUT + _INPUT
_WITHOUT_ARRAYS = """
    datetime_data frompyfunc get_include get_printoptions getbufsize geterr geterrcall info
    mintypecode printoptions set_printoptions setbufsize seterr seterrcall show_config show_runtime
    test typename
"""
_OF_OTHER_DTYPES = """
    busday_count busday_offset char datetime_as_string is_busday isnat rec strings
"""
_PYTHON_DATA = frozenset([bool, bytes, complex, float, int, str, type(None)])
_CONVERSIONS = ("array", "asarray", "asanyarray", "astype")
_OVER_BUFFERS = ("ctypeslib", "frombuffer")
_NO_COMPUTATION = {
    *INPUT_AND_OUTPUT.split(),
    *_WITHOUT_ARRAYS.split(),
    *_OF_OTHER_DTYPES.split(),
    *("ctypeslib", "dtypes", "f2py", "testing", "typing"),
    *("lib.array_utils", "lib.format", "lib.introspect", "lib.npyio"),
    "polynomial.set_default_printstyle",
}


def computes(name: str) -> bool:
    """Whether a function, named from NumPy's top level, does work that a device might do."""
    parts = name.split(".")
    return not any(".".join(parts[: at + 1]) in _NO_COMPUTATION for at in range(len(parts)))


def is_numpys_own(value: Any) -> bool:
    """Whether it is NumPy's array or scalar of a dtype that no device holds."""
    is_typed = type(value) is not Array and isinstance(value, np.ndarray | np.generic)
    return is_typed and not is_supported(value.dtype)


def mapped(convert: Callable[[Any], Any], value: Any, enclosing: tuple[int, ...] = ()) -> Any:
    """`value` with `convert` applied to everything in its lists, tuples and dicts.

    A list of Python's numbers and text alone, which may be long, is passed over. So is a list
    where it recurs inside itself.
    """
    if type(value) is list and (
        id(value) in enclosing or _PYTHON_DATA.issuperset(map(type, value))
    ):
        return value
    if type(value) is dict:
        values = list(value.values())
        made = mapped(convert, values, enclosing)
        return value if made is values else dict(zip(value, made, strict=True))
    if type(value) in (list, tuple) or (isinstance(value, tuple) and hasattr(value, "_make")):
        enclosing = (*enclosing, id(value))
        items = [mapped(convert, item, enclosing) for item in value]
        if all(new is old for new, old in zip(items, value, strict=True)):
            return value
        return getattr(value, "_make", type(value))(items)
    return convert(value)


@functools.cache
def _archive_type() -> type:
    class NpzFile(np.lib.npyio.NpzFile):
        """An .npz file whose members are read as Grilly arrays."""

        def __getitem__(self, key: str) -> Any:
            return _Call().lift(super().__getitem__(key))

    return NpzFile


class _Wrapper:
    """Stands for an object whose `__array__` gives a Grilly array, which NumPy refuses."""

    def __init__(self, original: Any, data: NDArray[Any]) -> None:
        self._original, self._data = original, data

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self._data, dtype, copy=copy)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._original, name)


def _replace_objects(objects: NDArray[Any], by_id: dict[int, Any]) -> None:
    if objects.flags.writeable and not by_id.keys().isdisjoint(map(id, objects.ravel())):
        for at in np.ndindex(objects.shape):
            objects[at] = by_id.get(id(objects[at]), objects[at])


def _read_objects(function: Callable[..., Any], arguments: Any) -> tuple[Any, ...] | None:
    """The arguments of a conversion, with our 0-d arrays among its objects read; else None.

    NumPy takes those for sequences when it casts objects to text.
    """
    if not arguments or getattr(function, "__name__", "") not in _CONVERSIONS:
        return None
    objects = np.array(arguments[0], dtype=object)
    scalars = {id(it): it for it in objects.ravel() if type(it) is Array and it.ndim == 0}
    _replace_objects(objects, mapped(_Call(only_reads=True).lower, scalars))
    return (objects, *arguments[1:]) if scalars else None


class _Call:
    """One call's arrays on the host.

    Nothing says which arguments an arbitrary function writes or keeps, so it shares their memory.
    """

    def __init__(self, device: Device | None = None, only_reads: bool = False) -> None:
        self.device = device
        self.to_host = _native.read_host if only_reads else _native.export_host
        self.lent: dict[int, tuple[Array, NDArray[Any]]] = {}
        self.numpys: list[NDArray[Any]] = []

    def lower(self, value: Any) -> Any:
        if type(value) is not Array:
            if isinstance(value, np.ndarray):
                self.numpys.append(value)
            return value
        self.device = self.device or value.device
        if value._is_scalar:
            return _native.read_host(value)[()]
        if id(value) not in self.lent:
            self.lent[id(value)] = value, self.to_host(value)
        return self.lent[id(value)][1]

    def original(self, value: Any) -> Any:
        return next((x for x, data in self.lent.values() if data is value), value)

    def lift(self, value: Any) -> Any:
        """A plain array of numbers as ours: a view if it is one of an argument, else a copy."""
        value = self.original(value)
        if self.lent and type(value) is np.ndarray and value.dtype == object:
            # A ragged array holds the arrays that it was given, and not their host sides.
            _replace_objects(value, {id(data): x for x, data in self.lent.values()})
        if type(value) is not np.ndarray or not is_supported(value.dtype):
            return value
        if value.base is not None:
            for x, data in self.lent.values():
                if np.may_share_memory(value, data):
                    return as_view_of(x, data, value)
        parts = (part for given in self.numpys for part in (given, getattr(given, "_mask", given)))
        if is_borrowed(value) or any(np.may_share_memory(value, part) for part in parts):
            return shared(value, self.device)
        copy = asarray(value, device=self.device)
        if not value.flags.writeable:
            _native.set_writable(copy, False)
        return copy

    def run(self, function: Callable[..., Any], arguments: Any, options: Any) -> Any:
        arguments, options = mapped(self.lower, arguments), mapped(self.lower, options)
        try:
            return function(*arguments, **options)
        except ValueError as error:
            if "with a sequence" in str(error) and (held := _read_objects(function, arguments)):
                return function(*held, **options)
            if "__array__" not in str(error) or with_our_arrays(arguments) is None:
                raise
        return function(*map(self._for_numpy, arguments), **options)

    def _for_numpy(self, value: Any) -> Any:
        ours = with_our_arrays(value)
        if type(ours) is Array:
            return _Wrapper(value, self.lower(ours))
        return value if ours is None else mapped(self.lower, ours)

    def lift_all(self, result: Any, outputs: Any) -> Any:
        given = set(map(id, leaves_of(outputs)))
        return mapped(lambda value: value if id(value) in given else self.lift(value), result)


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
    if computes(name) and not any(map(is_numpys_own, leaves)):
        note_fallback(name, _device.resolve(device))
    call = _Call(device, only_reads=not (computes(name) or name.startswith(_OVER_BUFFERS)))
    # No array is computed from text or a file, so an observer has nothing to follow.
    with observe(None) if name in _OUTPUT.split() else contextlib.nullcontext():
        result = call.run(function, arguments, options)
    if name == "load" and isinstance(result, np.lib.npyio.NpzFile):
        result.__class__ = _archive_type()
    return call.lift_all(result, options.get("out"))


def run_for_foreign(function: Callable[..., Any], arguments: Any, options: Any) -> Any:
    """As `run_on_host`, but no fallback: no device holds such data, so the work is NumPy's."""
    options = dict(options)
    device = options.pop("device", None)
    if type(options.get("like")) is Array:
        device = device or options.pop("like").device
    call = _Call(None if device is None else Device(device))
    outputs = options.get("out"), arguments[getattr(function, "nin", len(arguments)) :]
    return call.lift_all(call.run(function, arguments, options), outputs)


def leave_to_numpy(function: Callable[..., Any], arguments: Any, options: Any) -> Any:
    """Calls `function` for data that belongs on the host, such as a masked array or text."""
    call = _Call()
    return mapped(call.original, call.run(function, arguments, options))
