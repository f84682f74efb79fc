"""The Python state that a call can reach, as it was before the call changed it.

The walk starts from the function and its arguments. It takes in a container whole, but a variable
or an attribute only once code that names it is about to run, so the rest is free to change.
"""

import functools
import gc
import types
import weakref
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import numpy as np

from grilly._native import Array
from grilly._runtime._device import Device
from grilly._runtime._jit._data import data_check, holds_data
from grilly._runtime._jit._names import ANY_NAME, Scope, Use
from grilly._runtime._jit._places import ABSENT, Check, Place, Test
from grilly._runtime._jit._values import (
    CONTAINERS,
    Author,
    author_of,
    contents_of,
    has_hidden_state,
    is_foreign,
    is_immutable,
    is_written_in_python,
    slots_of,
)

# Objects in C that only pass on what they hold.
_PARTS: dict[type, tuple[str, ...]] = {
    types.MethodType: ("__self__", "__func__"),
    types.BuiltinMethodType: ("__self__",),
    types.MethodWrapperType: ("__self__",),
    functools.partial: ("func", "args", "keywords"),
    property: ("fget", "fset", "fdel"),
    staticmethod: ("__func__",),
    classmethod: ("__func__",),
    slice: ("start", "stop", "step"),
}
_VIEWS: tuple[type, ...] = (
    types.MappingProxyType,
    type({}.keys()),
    type({}.values()),
    type({}.items()),
)
# Objects in C whose state a function can tell. A cache's is what it has computed.
_READERS: dict[type, Callable[[Any], Any]] = {
    ContextVar: lambda variable: variable.get(ABSENT),
    type(functools.cache(len)): lambda cached: cached.cache_info()[1:],
}
_NO_USE = Use(0)


@dataclass(eq=False, slots=True)
class Variable:
    place: Place
    before: Any
    use: Use = _NO_USE


@dataclass(eq=False, slots=True)
class Container:
    value: Any
    name: str
    before: tuple[Any, ...]
    is_read: bool = False  # and not only appended to


@dataclass(frozen=True)
class _Namespace:
    holder: dict[str, Any]
    prefix: str
    scopes: tuple[Hashable, ...]  # of the names that reach its variables
    replayed: tuple[str, ...] = ()
    owner: type | None = None


class Watch:
    def __init__(self, given: Iterable[Any], fed: Iterable[Place]) -> None:
        """The signature covers the objects that are `given`, and what is in the `fed` places."""
        self.known = {id(value): value for value in given}
        self.fed = {place.identity for place in fed}
        self.met: set[int] = set()  # the given objects that the walk has come to
        self._given = set(self.known)
        self.variables: dict[Hashable, Variable] = {}
        self.containers: dict[int, Container] = {}
        self.checks: list[tuple[Check, str]] = []  # a replay cannot repeat a change to these
        self.sizes: list[tuple[Check, str]] = []
        self.devices: set[Device] = set()
        self.objection: str | None = None
        self._opaque: set[int] = set()
        self._namespaces: dict[Hashable, _Namespace] = {}
        self._uses: dict[tuple[Hashable, str], Use] = {}
        self._named: dict[tuple[Hashable, str], list[Variable]] = defaultdict(list)
        self._queue: deque[tuple[Any, str]] = deque()

    def object_to(self, reason: str) -> None:
        """Says why no replay could stand in for this call."""
        self.objection = self.objection or reason

    def is_opaque(self, value: object) -> bool:
        """Whether it is older than the call, and keeps its state where the walk cannot see."""
        return id(value) in self._opaque

    def visit(self, value: Any, name: str) -> None:
        self._queue.append((value, name))
        self._walk()

    def add_globals(self, variables: dict[str, Any]) -> None:
        self._add_namespace(_Namespace(variables, "", (id(variables),)))

    def use_global(self, variables: dict[str, Any], name: str, use: Use) -> None:
        if name != ANY_NAME and (id(variables), name) not in self.variables:
            self._add(Place(variables, name, name), ABSENT, [id(variables)], name)
        self._use(id(variables), name, use)

    def use(self, author: Author, scope: Scope, name: str, use: Use) -> None:
        """The library's code names the attributes of its own objects, and no others."""
        is_ours = author is Author.LIBRARY and scope is Scope.ATTRIBUTE
        self._use(author if is_ours else scope, name, use)

    def finish(self) -> None:
        """Takes in the variables that the call has made."""
        self._queue = deque(maxlen=0)
        for namespace in self._namespaces.values():
            for key in list(namespace.holder):
                if (id(namespace.holder), key) not in self.variables:
                    self._add_member(namespace, key, ABSENT)

    def _use(self, scope: Hashable, name: str, use: Use) -> None:
        if use not in (earlier := self._uses.get((scope, name), _NO_USE)):
            self._uses[scope, name] = earlier | use
            for variable in self._named.get((scope, name), ()):
                self._follow(variable, use)
        self._walk()

    def _follow(self, variable: Variable, use: Use) -> None:
        value, name = variable.before, variable.place.name
        if use is Use.CALL and not callable(value) and not hasattr(type(value), "__get__"):
            return
        variable.use |= use
        if variable.place.identity in self.fed:
            return
        if use & ~Use.STORE == Use.APPEND:
            self._follow_to_append(value, name)
        elif use & ~Use.STORE:
            self._queue.append((value, name))

    def _follow_to_append(self, value: Any, name: str) -> None:
        if type(value) not in (list, dict, defaultdict) or id(value) in self.known:
            self._queue.append((value, name))
        elif id(value) not in self.containers:
            is_dict = isinstance(value, dict)
            self.containers[id(value)] = Container(value, name, contents_of(value), is_dict)
            for key, item in value.items() if is_dict else ():
                self._follow_to_append(item, item_name(name, key))

    def _add(self, place: Place, value: Any, scopes: Iterable[Hashable], *names: str) -> None:
        variable = self.variables.setdefault(place.identity, Variable(place, value))
        for key in [(scope, name) for scope in scopes for name in names]:
            self._named[key].append(variable)
            if key in self._uses:
                self._follow(variable, self._uses[key])

    def _add_member(self, namespace: _Namespace, key: str, value: Any, slot_of: Any = None) -> None:
        name = f"{namespace.prefix}{key}"
        if slot_of is None:
            place = Place(namespace.holder, key, name, owner=namespace.owner)
        else:
            place = Place(slot_of, key, name, is_item=False)
            value = place.read()
        if key in namespace.replayed:
            self._add(place, value, [Scope.ATTRIBUTE], key)
        elif str(key).startswith("__") and key.endswith("__"):
            self._add(place, value, namespace.scopes, key)
            if isinstance(value, types.FunctionType) or key == "__wrapped__":
                self._follow(self.variables[place.identity], Use.READ)  # Python calls it unnamed
        else:
            self._add(place, value, namespace.scopes, key, ANY_NAME)

    def _add_namespace(self, namespace: _Namespace) -> None:
        if (key := (id(namespace.holder), namespace.scopes)) not in self._namespaces:
            self._namespaces[key] = namespace
            for name, value in list(namespace.holder.items()):
                self._add_member(namespace, name, value)

    def _walk(self) -> None:
        while self._queue:
            value, name = self._queue.popleft()
            if id(value) in self._given:
                self.met.add(id(value))
            elif id(value) not in self.known and not is_immutable(type(value)):
                self.known[id(value)] = value
                self._queue.extend(self._open(value, name))

    def _open(self, value: Any, name: str) -> Iterator[tuple[Any, str]]:
        """Notes the state in one object, and gives the objects that are reached without a name."""
        kind = type(value)
        if kind is Array:
            self.devices.add(value.device)
            self.checks.append((Check(Test.ATTRIBUTE, value, "shape", value.shape), name))
        if holds_data(value):
            if check := data_check(value):
                self.checks.append((check, name))
            else:
                self.object_to(f"`{name}` is too large to compare at each call")
            if isinstance(value, np.ndarray) and kind is not Array and value.dtype == object:
                yield from ((item, f"{name}[...]") for item in value.flat)
        elif issubclass(kind, (*CONTAINERS, tuple, frozenset)):
            yield from self._open_container(value, name)
        elif issubclass(kind, type):
            yield from self._open_class(value)
            return
        elif kind is types.FunctionType:
            yield from self._open_function(value)
        elif kind in _PARTS:
            owner = name.rpartition(".")[0] or name
            yield from ((getattr(value, part), owner) for part in _PARTS[kind])
        elif kind in _VIEWS:
            yield from ((it, name) for it in gc.get_referents(value))
        elif issubclass(kind, weakref.ref):
            yield value(), f"{name}()"
        elif read := _READERS.get(kind):
            self.checks.append((Check(Test.CALL, value, read, read(value)), name))
            yield read(value), name
        elif is_foreign(kind) and not (callable(value) or hasattr(kind, "__get__")):
            self.object_to(f"`{name}` keeps its state in compiled code")
        elif hasattr(kind, "__next__") and not is_written_in_python(kind):
            self.object_to(f"it uses the iterator `{name}`")
        elif author_of(kind.__module__) is not Author.CORE and has_hidden_state(kind):
            self._opaque.add(id(value))
        if kind is not Array:
            yield from self._open_object(value, name)

    def _open_container(self, value: Any, name: str) -> Iterator[tuple[Any, str]]:
        contents = contents_of(value)
        if isinstance(value, CONTAINERS) and not hasattr(type(value), "__grilly_replayed__"):
            self.containers.setdefault(id(value), Container(value, name, contents)).is_read = True
        if not all(map(is_immutable, set(map(type, contents)))):
            for key, item in value.items() if isinstance(value, dict) else enumerate(contents):
                yield key, name
                if (id(value), key) not in self.fed:
                    yield item, item_name(name, key)

    def _open_class(self, kind: type) -> Iterator[tuple[Any, str]]:
        if author_of(kind.__module__) is Author.USER and is_written_in_python(kind):
            (holder,) = gc.get_referents(vars(kind))
            scopes = Scope.ATTRIBUTE, Author.LIBRARY
            self._add_namespace(_Namespace(holder, f"{kind.__name__}.", scopes, owner=kind))
            self._keep_size(holder, kind.__name__)
            yield from ((it, "") for it in (*kind.__bases__, type(kind)))

    def _open_function(self, function: types.FunctionType) -> Iterator[tuple[Any, str]]:
        code = function.__code__
        author = author_of(function.__globals__.get("__name__"))
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            place = Place(cell, "cell_contents", name, is_item=False)
            self._add(place, place.read(), [Scope.CELL], name)
            if author is Author.CORE and callable(place.read()):
                yield place.read(), name
        if author is Author.USER:
            for key in ("__code__", "__defaults__", "__kwdefaults__"):
                place = Place(function, key, f"{function.__name__}.{key}", is_item=False)
                self._add(place, place.read(), ())
                self._follow(self.variables[place.identity], Use.READ)

    def _open_object(self, value: Any, name: str) -> Iterator[tuple[Any, str]]:
        kind: Any = type(value)
        try:
            holder = kind.__getattribute__(value, "__dict__")
        except AttributeError:
            holder = {}
        if not isinstance(holder, dict):
            return  # it stands for a class, as `list[int]` does
        is_module = isinstance(value, types.ModuleType)
        author = author_of(holder.get("__name__") if is_module else kind.__module__)
        if author is Author.CORE or (is_module and author is Author.LIBRARY):
            yield from ((it, name) for it in holder.values() if callable(it) and not is_module)
            for key in getattr(kind, "__grilly_watched__", ()):
                if key in holder:
                    self._add(place := Place(holder, key, f"{name}.{key}"), holder[key], ())
                    self._follow(self.variables[place.identity], Use.READ)
            return
        if is_module and author is Author.PYTHON:
            for key, item in list(holder.items()):
                self._add(Place(holder, key, f"{name}.{key}"), item, [Scope.ATTRIBUTE], key)
            return
        is_ours = any(author_of(base.__module__) is Author.LIBRARY for base in kind.__mro__)
        scopes = (Scope.ATTRIBUTE, Author.LIBRARY) if is_ours else (Scope.ATTRIBUTE,)
        replayed = [key for it in kind.__mro__ for key in vars(it).get("__grilly_replayed__", ())]
        namespace = _Namespace(holder, f"{name}.", scopes, tuple(replayed))
        self._add_namespace(namespace)
        for slot in slots_of(kind):
            self._add_member(namespace, slot, None, slot_of=value)
        if holder or kind.__dictoffset__:
            self._keep_size(holder, name)
            if not is_ours and kind is not types.FunctionType:
                # A `threading.local` has a dict for each thread.
                self.checks.append((Check(Test.ATTRIBUTE, value, "__dict__", holder), name))
        yield kind, ""

    def _keep_size(self, holder: dict[str, Any], name: str) -> None:
        """An attribute that appears can hide an inherited one, or answer `hasattr`."""
        self.sizes.append((Check(Test.SIZE, holder, None, len(holder)), f"vars({name})"))


def item_name(name: str, key: Any) -> str:
    return f"{name}[{key!r}]" if type(key) in (str, int) else f"{name}[...]"
