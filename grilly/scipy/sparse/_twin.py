"""Makes each of our classes a subclass of SciPy's that acts as SciPy's for a library.

A container's *twin* is an object of SciPy's own class over the host sides of the same arrays.
"""

import functools
import inspect
import sys
from collections.abc import Callable
from typing import Any

import scipy.sparse

from grilly import _native
from grilly._runtime._dtypes import UnsupportedDTypeError
from grilly._runtime._fallbacks import note_fallback
from grilly.array._common._conversion import asarray
from grilly.array._common._on_host import leave_to_numpy, mapped, run_for_foreign
from grilly.scipy._function import LeftToSciPy
from grilly.scipy._on_host import lifted, lowered
from grilly.scipy.sparse._callers import is_library, reads_for_library

_OPERATORS = """
    abs add eq ge getitem gt imul iter itruediv le lt matmul mul ne neg pow radd rmatmul rmul round
    rsub setitem sub truediv
"""
_ROUTED_OPERATORS = {f"__{name}__" for name in _OPERATORS.split()}

# By format, and whether it is an array rather than a matrix.
CLASSES: dict[tuple[str, bool], Any] = {}


class Field:
    """An attribute that holds a Grilly array, or a tuple of them. A library gets NumPy's views."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __get__(self, container: Any, owner: Any = None) -> Any:
        if container is None:
            return self
        held = container.__dict__[self._name]
        return mapped(_native.export_host, held) if reads_for_library(sys._getframe(1)) else held

    def __set__(self, container: Any, value: Any) -> None:
        device = container.device if "data" in vars(container) else None
        if self._name == "coords":
            value = tuple([asarray(it, device=device) for it in value])
        else:
            value = asarray(value, device=device)
        vars(container)[self._name] = value


class _Kind(type(scipy.sparse.csr_array)):  # type: ignore[misc]
    def __instancecheck__(cls, instance: object) -> bool:
        scipys = vars(cls).get("_scipys")
        return isinstance(instance, scipys) if scipys else cls in type(instance).__mro__

    def __call__(cls, *arguments: Any, **options: Any) -> Any:
        is_exact = "_scipys" in vars(cls)
        if not (is_exact and is_library(sys._getframe(1))):
            try:
                return super().__call__(*arguments, **options)
            except UnsupportedDTypeError:
                if not is_exact:
                    raise
        return leave_to_numpy(cls._scipys, mapped(lowered, arguments), mapped(lowered, options))


def _on_twin(self: Any, theirs: Any, arguments: Any, options: Any, for_library: bool) -> Any:
    twin = self._twin(is_checked=not for_library)
    before = dict(vars(twin))
    run = leave_to_numpy if for_library else run_for_foreign
    result = run(theirs, (twin, *mapped(lowered, arguments)), mapped(lowered, options))
    self._adopt(twin, before)
    if result is twin:
        return self
    return result if for_library else mapped(lifted, result)


def _routed(name: str, ours: Any, theirs: Any) -> Callable[..., Any]:
    @functools.wraps(ours if ours and ours.__doc__ else theirs)
    def method(self: Any, /, *arguments: Any, **options: Any) -> Any:
        if is_library(sys._getframe(1)):
            return _on_twin(self, theirs, arguments, options, True)
        reason: str | None = ""
        if ours is not None:
            try:
                self._settle(checks=name != "resize")
                return ours(self, *arguments, **options)
            except UnsupportedDTypeError:
                reason = None
            except LeftToSciPy as left:
                reason = f" {left}"
        if reason is not None and self._fields:
            note_fallback(f"scipy.sparse.{self._scipys.__name__}.{name}{reason}", self.device)
        return _on_twin(self, theirs, arguments, options, False)

    method.__doc__ = (ours and ours.__doc__) or f"As SciPy's `{name}`."
    return method


def _members(body: Any, scipys: type) -> dict[str, Any]:
    members: dict[str, Any] = {}
    for name in dir(scipys):
        is_public = name in _ROUTED_OPERATORS or not name.startswith("_")
        if not is_public or not body._is_routed(name):
            continue
        theirs, ours = (inspect.getattr_static(it, name, None) for it in (scipys, body))
        if inspect.isfunction(theirs):
            members[name] = _routed(name, ours if inspect.isfunction(ours) else None, theirs)
        elif isinstance(theirs, property) and name in ("T", "mT", "real", "imag"):
            members[name] = property(_routed(name, ours and ours.fget, theirs.fget))
    return members


def sparse_class(name: str, *bases: type) -> Any:
    """The public class of this name, with the methods of `bases`.

    Those that SciPy's class has and they lack run on the twin, as a fallback.
    """
    scipys = getattr(scipy.sparse, name)
    body = type(name, bases, {})
    members = _members(body, scipys)
    members.update(__module__="grilly.scipy.sparse", __doc__=bases[-1].__doc__, _scipys=scipys)
    made = _Kind(name, (*bases, scipys), members)
    CLASSES[name[:3], name.endswith("_array")] = made
    lowered.register(made, made._lowered)
    lifted.register(scipys, made._lifted)
    lifted.register(made, lambda ours: ours)
    return made
