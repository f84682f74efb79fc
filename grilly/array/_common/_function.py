"""The one wrapper of the namespace's functions.

It converts operands, honours `out` and makes scalars, as a function's annotations ask. It leaves to
NumPy the data that no device holds. And it lets the native layer plan the function: the second call
with the same shapes, strides, dtypes and options is listened to, and later ones repeat its steps
with no Python. A function must therefore depend on its arguments alone. One that reads data, warns,
or is given something that can change, such as a NumPy array, runs in Python each time.
"""

import functools
import importlib
import inspect
from collections.abc import Callable
from types import BuiltinFunctionType
from typing import Annotated, Any, NamedTuple, TypeAlias, TypeVar, cast

import numpy as np

from grilly import _native
from grilly._native import Array
from grilly.array._common._conversion import as_arrays
from grilly.array._common._foreign import guarded
from grilly.array._common._out import deliver

Body = TypeVar("Body", bound=Callable[..., Any])

# Callers may give anything that `asarray` takes. The body gets arrays, all on one device.
Operand: TypeAlias = Annotated[Array, "operand"]
# The body returns its result, and the wrapper writes that to `out` by this rule of casting.
Out: TypeAlias = Annotated[Array | None, "same_kind"]
UnsafeOut: TypeAlias = Annotated[Array | None, "unsafe"]
# As a return type: a result without axes is a scalar.
Reduced: TypeAlias = Annotated[Array, "reduced"]

_OPTIONAL_OPERAND = Operand | None
_PUBLIC = "grilly.array"


class _Parameter(NamedTuple):
    name: str
    position: int | None  # None if it is keyword-only

    def value_in(self, arguments: Any, options: dict[str, Any]) -> Any:
        if self.position is not None and self.position < len(arguments):
            return arguments[self.position]
        return options.get(self.name)


def _prepared(body: Callable[..., Any]) -> Callable[..., Any]:
    """`body`, with what its annotations ask for done around it."""
    code, notes = inspect.unwrap(body).__code__, body.__annotations__
    named = code.co_argcount + code.co_kwonlyargcount
    parameters = [
        (_Parameter(name, at if at < code.co_argcount else None), notes.get(name))
        for at, name in enumerate(code.co_varnames[:named])
    ]
    operands = [
        (parameter, note is not Operand)
        for parameter, note in parameters
        if note is Operand or note == _OPTIONAL_OPERAND
    ]
    outs = [(it, note.__metadata__[0]) for it, note in parameters if note in (Out, UnsafeOut)]
    gives_scalars = notes.get("return") is Reduced
    if not (operands or outs or gives_scalars):
        return body
    name = body.__name__

    def converted(given: Any, options: Any) -> list[Any]:
        arguments = list(given)
        places: list[tuple[Any, Any]] = []
        for (keyword, at), is_optional in operands:
            holder: Any
            holder, key = (
                (arguments, at) if at is not None and at < len(arguments) else (options, keyword)
            )
            if (holder is arguments or key in options) and not (
                is_optional and holder[key] is None
            ):
                places.append((holder, key))
        arrays = as_arrays(name, *[holder[key] for holder, key in places])
        for (holder, key), array in zip(places, arrays, strict=True):
            holder[key] = array
        return arguments

    first_alone = [parameter.position for parameter, _ in operands] == [0]

    @functools.wraps(body)
    def prepared(*arguments: Any, **options: Any) -> Any:
        given: Any = arguments
        if operands and not (first_alone and arguments and type(arguments[0]) is Array):
            given = converted(arguments, options)
        result = body(*given, **options)
        if gives_scalars:
            result = _native.as_scalar(result)
        for parameter, casting in outs:
            result = deliver(name, result, parameter.value_in(arguments, options), casting)
        return result

    return prepared


def _published(call: Callable[..., Any], body: Callable[..., Any], module: str) -> Any:
    made = functools.update_wrapper(_native.Function(call), body)
    # Pickles find a function by this.
    made.__module__ = module
    return made


def _public_module(body: Callable[..., Any]) -> str:
    return body.__module__.partition("._")[0]


def planned(body: Body) -> Body:
    """As `function`, for one that NumPy lacks."""
    return cast(Body, _published(_prepared(body), body, _public_module(body)))


class _Builtin(staticmethod):  # type: ignore[type-arg]
    """As a class's attribute it does not bind, like the functions that NumPy has in C."""

    def __reduce__(self) -> str:
        return self.__name__


def function_of(module: str) -> Callable[[Body], Body]:
    """`function`, for a definition that lies outside the folder of its public module."""

    def publish(body: Body) -> Body:
        name, twin = body.__name__, module.replace(_PUBLIC, "numpy")

        def numpys(*arguments: Any, **options: Any) -> Any:
            # Looked up late, since NumPy imports `fft` on first use.
            return getattr(importlib.import_module(twin), name)(*arguments, **options)

        made = _published(guarded(_prepared(body), numpys), body, module)
        is_builtin = module == _PUBLIC and type(vars(np).get(name)) is BuiltinFunctionType
        return cast(Body, _Builtin(made) if is_builtin else made)

    return publish


def function(body: Body) -> Body:
    """Makes a public function of the same name as one of NumPy's."""
    return function_of(_public_module(body))(body)


def method(body: Body) -> Body:
    """As `function`, for a method of the array."""

    def numpys(data: Any, /, *arguments: Any, **options: Any) -> Any:
        return getattr(data, body.__name__)(*arguments, **options)

    return cast(Body, _published(guarded(_prepared(body), numpys), body, _PUBLIC))
