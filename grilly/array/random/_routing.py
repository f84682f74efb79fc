"""Sends each call of a generator's method to the counter-based stream, to NumPy or to shaders."""

import functools
import inspect
import math
import sys
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, ParamSpec, TypeVar, cast

import numpy as np

from grilly import _native
from grilly._native import Array
from grilly._runtime import _device, _dtypes, _recording
from grilly.array._common._conversion import asarray, asnumpy, first_array_in, with_our_arrays
from grilly.array.random._draw import Source, choose_device, lone, shape_of
from grilly.array.random._seeded import distributions, sequences
from grilly.array.random._seeded.call import LARGE, Call

Arguments = ParamSpec("Arguments")
Method = TypeVar("Method", bound=Callable[..., Any])

_FORMS = distributions.FORMS | sequences.FORMS
# These take a generator for NumPy's, and hand its samples to compiled code.
_LIBRARIES = frozenset(
    ["networkx", "numpy", "pandas", "scipy", "skimage", "sklearn", "statsmodels"]
)
_LONGEST_ORDER = sys.maxsize // 8
_EVERY_ARGUMENT, _NO_ARGUMENT = -1, -2


class _WantsNumpy(dict[object, bool]):
    """By the name of the calling module."""

    def __missing__(self, module: object) -> bool:
        return self.setdefault(module, str(module).partition(".")[0] in _LIBRARIES)


_wants_numpy = _WantsNumpy()


def _has_own_work(call: Call, size: Any, values: list[Any]) -> bool:
    """Whether there is more to do than NumPy's own call, and an array of its result."""
    if _native.is_observed() or not _native.options.double_by_default:
        return True
    if call.device.kind == "host":
        return False
    if _native.options.strict or _recording.is_recording():
        return True
    try:
        count = 1 if size is None else math.prod(shape_of(call.name, size))
    except (TypeError, ValueError):
        return False
    # Parameters can broadcast to the product of their sizes.
    sizes = [it.size for it in values if type(it) is Array or isinstance(it, np.ndarray)]
    return max(count, math.prod(sizes)) >= LARGE


def _into(source: Source, name: str, given: dict[str, Any], out: Array) -> Array:
    """NumPy fills `out` in the order of its memory."""
    dtype = _dtypes.as_dtype(given.get("dtype") or _dtypes.default_float())
    if out.dtype != dtype:
        raise TypeError(f"{name}: out has the wrong type: expected {dtype}, got {out.dtype}")
    if given.get("size") is not None and shape_of(name, given["size"]) != out.shape:
        raise ValueError(f"{name}: size must match out.shape when used together")
    if not out._writable:
        raise ValueError(f"{name}: out is read-only")
    is_reversed = out.flags.f_contiguous and np.ndim(given.get("shape", 0)) == 0
    target = out.T if is_reversed else out
    others = {key: value for key, value in given.items() if key != "out"}
    target[...] = _from_numpys_stream(source, name, (), (), others | {"size": target.shape}, out)
    return out


def _unwrapped(value: Any) -> Any:
    """One of our arrays, if `value` stands for one and NumPy could not take it as it is."""
    if isinstance(value, list | tuple):
        # A replay would not see the arrays in it change.
        is_stacked = _recording.is_recording() and first_array_in(value) is not None
        return asarray(value) if is_stacked else value
    if isinstance(value, type | np.ndarray | np.generic):
        return value
    return value if (ours := with_our_arrays(value)) is None else ours


def _from_numpys_stream(
    source: Source,
    name: str,
    names: tuple[str, ...],
    arguments: tuple[Any, ...],
    options: dict[str, Any],
    beside: Array | None = None,
) -> Any:
    if name != "shuffle":
        arguments = tuple(map(_unwrapped, arguments))
        options = {key: _unwrapped(value) for key, value in options.items()}
    given = dict(zip(names, arguments, strict=False)) | options
    if name == "permutation" and type(given.get("x")) is int and given["x"] > _LONGEST_ORDER:
        # NumPy's range would overflow, and be empty.
        raise ValueError("permutation: the array is too big")
    out = given.get("out")
    if type(out) is Array and name != "permuted":
        return _into(source, name, given, out)
    values = [*arguments, *options.values()]
    call = Call(source, name, choose_device(name, source._device, [*values, beside]))
    size = arguments if name in ("rand", "randn") else given.get("size")
    form = _FORMS.get(name)
    if form and not isinstance(out, np.ndarray) and _has_own_work(call, size, values):
        result = form(call, *arguments, **options)
        if result is not NotImplemented:
            return result
    return call.by_numpy(name, *arguments, **options)


def sampling(counted: Method) -> Method:
    """For a method that draws. Its body is what the counter-based stream does."""
    name, parameters = counted.__name__, [*inspect.signature(counted).parameters.values()][1:]
    names = tuple(it.name for it in parameters if it.kind is it.POSITIONAL_OR_KEYWORD)

    def draw(source: Source, /, *arguments: Any, **options: Any) -> Any:
        wants_numpy = _wants_numpy[sys._getframe(1).f_globals.get("__name__")]
        if source._counter.serves():
            result = counted(source, *arguments, **options)
            is_new = all(result is not it for it in options.values())
            return asnumpy(result) if wants_numpy and type(result) is Array and is_new else result
        # A plan would repeat these samples.
        _native.note_escape()
        if wants_numpy:
            return Call(source, name, _device.Device("cpu")).for_library(*arguments, **options)
        return _from_numpys_stream(source, name, names, arguments, options)

    place = names.index("size") if "size" in names else _NO_ARGUMENT
    made = _native.Sampling(
        SimpleNamespace(
            name=name,
            body=draw,
            size_place=place if names else _EVERY_ARGUMENT,
            writes=name == "shuffle",
            large=LARGE,
            wants_numpy=_wants_numpy,
            default_device=_device.default_device,
        )
    )
    return cast(Method, functools.update_wrapper(made, counted))


def distribution(method: Callable[Arguments, Array]) -> Callable[Arguments, Any]:
    """As `sampling`. Without `size`, and with scalar parameters, it gives a Python number."""
    place = method.__code__.co_varnames.index("size")

    @functools.wraps(method)
    def draw(*arguments: Arguments.args, **options: Arguments.kwargs) -> Any:
        size: Any = arguments[place] if place < len(arguments) else options.get("size")
        return lone(method(*arguments, **options), size)

    return sampling(draw)
