"""Primitives are what the namespace is composed of, and all that may run in more than one place.

Its arguments go by position. They are arrays, in tuples and lists too, and options that cannot
change: None, numbers, strings, dtypes, devices, slices, ranges and tuples of these. All but the
arrays' contents form the call's *key*, and each part of a primitive may depend on the key alone.
The native layer then calls the rule once for a key, and repeats a device plan without Python.
"""

from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any, NamedTuple, ParamSpec, TypeVar, cast

from grilly import _native
from grilly._native import Array
from grilly._runtime._device import Device
from grilly._runtime._dtypes import DType

Arguments = ParamSpec("Arguments")
Results = TypeVar("Results")


class Result(NamedTuple):
    shape: Sequence[int] | None  # None if it depends on the data
    dtype: DType


class Outline(NamedTuple):
    """What a rule says of a call."""

    results: Result | tuple[Result | None, ...] | None
    steps: int | None = None  # of NumPy's, which decides the place; by default the arrays' sizes
    writes: Sequence[Array] = ()  # the arguments that it changes
    device: Device | None = None  # for a call without arrays


def primitive(
    name: str,
    rule: Callable[Arguments, Outline],
    *,
    host: Callable[..., Any] | None = None,
    device: Callable[Arguments, Results] | None = None,
    composed: Callable[Arguments, Results] | None = None,
) -> Callable[Arguments, Results]:
    """Joins a rule with two or three forms, which take the same arguments.

    `host` gets NumPy's arrays, read-only unless they are written. `device` launches kernels.
    `composed` calls other primitives; it stands in for a missing form, and is what an observer
    sees. No form runs if every result is empty. Whichever runs, each result is a new array in C
    order with the rule's dtype.
    """
    if [host, device, composed].count(None) > 1:
        raise TypeError(f"{name}: a primitive needs a form for the host and one for a device")
    forms = SimpleNamespace(name=name, rule=rule, host=host, device=device, composed=composed)
    made = _native.Primitive(forms)
    made.__name__ = made.__qualname__ = name
    made.__doc__ = rule.__doc__
    return cast(Callable[Arguments, Results], made)
