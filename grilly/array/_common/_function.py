"""The one wrapper of the namespace's functions and the array's methods.

It converts operands, honours `out` and makes scalars, as a function's annotations ask. It leaves to
NumPy the data that no device holds. And it lets the native layer plan the function: the second call
with the same shapes, strides, dtypes and options is listened to, and later ones repeat its steps
with no Python. A function must therefore depend on its arguments alone. One that reads data, warns,
or is given something that can change, such as a NumPy array, runs in Python each time.
"""

import functools
import importlib
from collections.abc import Callable
from inspect import Parameter, Signature, signature
from types import BuiltinFunctionType
from typing import Annotated, Any, TypeAlias, TypeVar, cast, get_args

import numpy as np

from grilly import _native
from grilly._native import Array
from grilly.array._common._conversion import as_arrays
from grilly.array._common._foreign import guarded
from grilly.array._common._out import deliver
from grilly.array._common._overrides import call_numpys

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
_NO_POSITION = 2**31


def _converter(name: str, operands: list[tuple[int, str, bool]]) -> Callable[..., list[Any]]:
    """Each operand is a position, a keyword, and whether it may be None."""

    def converted(given: tuple[Any, ...], options: dict[str, Any]) -> list[Any]:
        """Returns the positional arguments, and changes `options` in place."""
        arguments = list(given)
        places: list[tuple[Any, Any]] = []
        for at, keyword, is_optional in operands:
            if at < len(arguments):
                if not (is_optional and arguments[at] is None):
                    places.append((arguments, at))
            elif keyword in options and not (is_optional and options[keyword] is None):
                places.append((options, keyword))
        arrays = as_arrays(name, *[holder[key] for holder, key in places])
        for (holder, key), array in zip(places, arrays, strict=True):
            holder[key] = array
        return arguments

    return converted


def _prepared(body: Callable[..., Any], declared: Signature) -> Callable[..., Any]:
    """`body`, with what its annotations ask for done around it."""
    operands, outs = [], []
    for position, parameter in enumerate(declared.parameters.values()):
        at = _NO_POSITION if parameter.kind is Parameter.KEYWORD_ONLY else position
        note = parameter.annotation
        if note is Operand or note == _OPTIONAL_OPERAND:
            operands.append((at, parameter.name, note is not Operand))
        elif note is Out or note is UnsafeOut:
            outs.append((at, parameter.name, get_args(note)[1]))
    gives_scalars = declared.return_annotation is Reduced
    if not (operands or outs or gives_scalars):
        return body
    name = body.__name__
    converted = _converter(name, operands)
    is_first_alone = [at for at, _, _ in operands] == [0]

    @functools.wraps(body)
    def prepared(*arguments: Any, **options: Any) -> Any:
        given: Any = arguments
        if operands and not (is_first_alone and arguments and type(arguments[0]) is Array):
            given = converted(arguments, options)
        result = body(*given, **options)
        if gives_scalars:
            result = _native.as_scalar(result)
        for at, keyword, casting in outs:
            out = arguments[at] if at < len(arguments) else options.get(keyword)
            if out is not None:
                result = deliver(name, result, out, casting)
        return result

    return prepared


def for_callers(declared: Signature) -> Signature:
    """Without the annotations, which say what the body gets and would mislead in `help`."""
    parameters = declared.parameters.values()
    return Signature([Parameter(it.name, it.kind, default=it.default) for it in parameters])


def _published(body: Any, module: str, numpys: Callable[..., Any] | None) -> Any:
    declared = signature(body, eval_str=True)
    call = _prepared(body, declared)
    call = call if numpys is None else guarded(call, numpys)
    made: Any = functools.update_wrapper(_native.Function(call), body)
    made._unplanned = call
    # Pickles find a function by this.
    made.__module__ = module
    made.__signature__ = for_callers(declared)
    return made


def _public_module(body: Callable[..., Any]) -> str:
    return body.__module__.partition("._")[0]


def planned(body: Body) -> Body:
    """Has a function of arrays repeat its steps with no Python, for arguments that it has seen.

    Those are arrays of the same shapes, strides and dtypes, and equal numbers, strings and None,
    alone or in tuples and lists. The function must depend on its arguments alone, and have no
    effect but writing to them. A call that reads data, or is given anything else, runs in Python.
    """
    return cast(Body, _published(body, _public_module(body), None))


class _Builtin(staticmethod):  # type: ignore[type-arg]
    """As a class's attribute it does not bind, like the functions that NumPy has in C."""

    @property
    def __text_signature__(self) -> str:
        return str(signature(self.__func__))

    def __reduce__(self) -> str:
        return self.__name__


def function_of(module: str) -> Callable[[Body], Body]:
    """`function`, for a definition that lies outside the folder of its public module."""

    def publish(body: Body) -> Body:
        name, twin = body.__name__, module.replace(_PUBLIC, "numpy")

        def numpys(*arguments: Any, **options: Any) -> Any:
            # Looked up late, since NumPy imports `fft` on first use.
            theirs = getattr(importlib.import_module(twin), name)
            return call_numpys(made, theirs, arguments, options)

        numpys.__name__ = name
        made = _published(body, module, numpys)
        if module == _PUBLIC and type(vars(np).get(name)) is BuiltinFunctionType:
            made = _Builtin(made)
        return cast(Body, made)

    return publish


def function(body: Body) -> Body:
    """Makes a public function of the same name as one of NumPy's."""
    return function_of(_public_module(body))(body)


def method(body: Body) -> Body:
    """As `function`, for a method of the array."""

    def numpys(data: Any, /, *arguments: Any, **options: Any) -> Any:
        return getattr(data, body.__name__)(*arguments, **options)

    return cast(Body, _published(body, _PUBLIC, numpys))


def with_shortcut(shortcut: Callable[..., Any]) -> Callable[[Body], Body]:
    """Has a planned function try this native one first, before even a key is made."""

    def attach(planned_function: Body) -> Body:
        getattr(planned_function, "__func__", cast(Any, planned_function))._shortcut = shortcut
        return planned_function

    return attach


def as_method(public: Body, positional_only: int = 0) -> Body:
    """A method that is the function `public`, with no Python between them.

    Its signature begins with `self`, after which this many parameters go by position only.
    """
    original: Any = public
    made: Any = functools.update_wrapper(_native.Function(original._unplanned), original)
    made._shortcut = getattr(original, "__func__", original)._shortcut
    first, *others = original.__signature__.parameters.values()
    leading = [first.replace(name="self"), *others[:positional_only]]
    made.__signature__ = Signature(
        [it.replace(kind=Parameter.POSITIONAL_ONLY) for it in leading] + others[positional_only:]
    )
    made.__doc__ = f"As the function `{original.__name__}`."
    return cast(Body, made)
