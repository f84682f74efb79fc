"""A module's parameters, buffers and children: registering them, and walking them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from types import MappingProxyType
from typing import Any, Self

from grilly_nn._runtime import _pytorch
from grilly_nn._runtime._journal import current_journal
from grilly_nn._runtime._naming import public
from grilly_nn._tensor.tensor import Parameter, Tensor

_REGISTRIES = ("_parameters", "_buffers", "_modules")
_SETTINGS = (bool, int, float, str)


def joined(prefix: str, name: str) -> str:
    return f"{prefix}.{name}" if prefix else name


class _Marked(type):
    def __instancecheck__(cls, value: Any) -> bool:
        return isinstance(value, Tensor) and "_is_buffer" in vars(value)


@public("grilly_nn")
class Buffer(metaclass=_Marked):
    """Gives a tensor that a module registers as a buffer when it is assigned.

    It shares the memory of `data`. Unless `persistent`, `state_dict` leaves it out.
    """

    def __new__(cls, data: Any = (), *, persistent: bool = True) -> Tensor:  # type: ignore[misc]
        made = Tensor(data)
        made = made.detach().requires_grad_(made.requires_grad)
        vars(made).update(_is_buffer=True, persistent=persistent)
        return made


class ModuleTree:
    __grilly_replayed__: tuple[str, ...] = ("training",)
    _parameters: dict[str, Parameter | None]
    _buffers: dict[str, Tensor | None]
    _modules: dict[str, Any]
    _non_persistent_buffers_set: set[str]
    # The numbers and strings that were assigned anew outside a recording, such as a dropout's `p`.
    _changed_settings: Mapping[str, Any] = MappingProxyType({})

    def __init__(self) -> None:
        vars(self).update(
            _parameters={}, _buffers={}, _modules={}, _non_persistent_buffers_set=set()
        )

    @property
    def training(self) -> bool:
        """The mode. A jitted function that reads it is recorded again if it changes."""
        if journal := current_journal():
            journal.depend(self, "training")
        mode: bool = self.__dict__["training"]
        return mode

    @training.setter
    def training(self, mode: bool) -> None:
        self.__dict__["training"] = mode
        if journal := current_journal():
            journal.assign(self, "training", mode)

    def _note_setting(self, name: str, value: Any) -> None:
        old = self.__dict__.get(name, value)
        changes = not isinstance(old, _SETTINGS) or old != value
        if changes and name != "training" and not current_journal():
            self.__dict__["_changed_settings"] = {**self._changed_settings, name: value}

    def _register(self, registry: str, name: str, value: Any, kind: type) -> None:
        if registry not in vars(self):
            raise AttributeError(f"cannot assign {name!r} before Module.__init__() is called")
        if not isinstance(name, str):
            raise TypeError(f"a name must be a string, not {type(name).__name__}")
        if not name or "." in name:
            raise KeyError(f"a name cannot be empty or contain a dot: {name!r}")
        if value is not None and not isinstance(value, kind):
            if _pytorch.is_bridged:
                _pytorch.refuse_model(value)
            wanted = "Module" if kind is ModuleTree else kind.__name__
            raise TypeError(
                f"cannot assign {type(value).__name__} to {name!r}: expected a {wanted} or None"
            )
        members = vars(self)[registry]
        if name not in members and hasattr(self, name):
            raise KeyError(f"attribute {name!r} already exists")
        members[name] = value

    def register_parameter(self, name: str, param: Parameter | None) -> None:
        """Adds a parameter. None reserves the name."""
        self._register("_parameters", name, param, Parameter)

    def register_buffer(self, name: str, tensor: Tensor | None, persistent: bool = True) -> None:
        """Adds state that is not trained. Unless `persistent`, `state_dict` leaves it out."""
        self._register("_buffers", name, tensor, Tensor)
        self._non_persistent_buffers_set.discard(name)
        if not persistent:
            self._non_persistent_buffers_set.add(name)

    def add_module(self, name: str, module: ModuleTree | None) -> None:
        """Adds a child."""
        self._register("_modules", name, module, ModuleTree)

    register_module = add_module

    def __getattr__(self, name: str) -> Any:
        own = self.__dict__
        if "_modules" in own:
            for registry in _REGISTRIES:
                if name in own[registry]:
                    return own[registry][name]
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")

    def __setattr__(self, name: str, value: Any) -> None:
        own = self.__dict__
        if isinstance(value, Parameter) or name in own.get("_parameters", ()):
            registry, kind = "_parameters", Parameter
        elif isinstance(value, ModuleTree) or name in own.get("_modules", ()):
            registry, kind = "_modules", ModuleTree  # type: ignore[assignment]
        elif isinstance(value, Buffer):
            if name not in own.get("_buffers", ()):
                self._forget(name)
            self.register_buffer(name, value, value.persistent)  # type: ignore[arg-type, attr-defined]
            return
        elif name in own.get("_buffers", ()):
            registry, kind = "_buffers", Tensor  # type: ignore[assignment]
        else:
            if isinstance(value, _SETTINGS):
                self._note_setting(name, value)
            elif _pytorch.is_bridged:
                _pytorch.refuse_model(value)
            super().__setattr__(name, value)
            return
        if name not in own.get(registry, ()):
            self._forget(name)
        self._register(registry, name, value, kind)

    def _forget(self, name: str) -> bool:
        own = self.__dict__
        own.get("_non_persistent_buffers_set", set()).discard(name)
        for members in (own, *(own.get(registry, {}) for registry in _REGISTRIES)):
            if name in members:
                del members[name]
                return True
        return False

    def __delattr__(self, name: str) -> None:
        if not self._forget(name):
            super().__delattr__(name)

    def __dir__(self) -> list[str]:
        names = [*super().__dir__(), *self._parameters, *self._buffers, *self._modules]
        return sorted(name for name in names if not name[0].isdigit())

    def named_children(self) -> Iterator[tuple[str, Any]]:
        """Each direct child once, with its name."""
        seen = set()
        for name, child in self._modules.items():
            if child is not None and id(child) not in seen:
                seen.add(id(child))
                yield name, child

    def children(self) -> Iterator[Any]:
        """Each direct child once."""
        return (child for _, child in self.named_children())

    def named_modules(
        self, memo: set[Any] | None = None, prefix: str = "", remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Any]]:
        """This module and all below it, parents first."""
        memo = set() if memo is None else memo
        if self in memo:
            return
        if remove_duplicate:
            memo.add(self)
        yield prefix, self
        for name, child in self._modules.items():
            if child is not None:
                yield from child.named_modules(memo, joined(prefix, name), remove_duplicate)

    def modules(self) -> Iterator[Any]:
        """This module and all below it, each once."""
        return (module for _, module in self.named_modules())

    def _named_members(
        self, registry: str, prefix: str, recurse: bool, remove_duplicate: bool
    ) -> Iterator[tuple[str, Any]]:
        seen = set()
        for path, module in (
            self.named_modules(None, prefix, remove_duplicate) if recurse else [(prefix, self)]
        ):
            for name, member in vars(module)[registry].items():
                if member is not None and id(member) not in seen:
                    if remove_duplicate:
                        seen.add(id(member))
                    yield joined(path, name), member

    def named_parameters(
        self, prefix: str = "", recurse: bool = True, remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Parameter]]:
        """Each parameter once, with its dotted name."""
        return self._named_members("_parameters", prefix, recurse, remove_duplicate)

    def parameters(self, recurse: bool = True) -> Iterator[Parameter]:
        """Each parameter once; without `recurse`, only this module's own."""
        return (parameter for _, parameter in self.named_parameters(recurse=recurse))

    def named_buffers(
        self, prefix: str = "", recurse: bool = True, remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Tensor]]:
        """Each buffer once, with its dotted name."""
        return self._named_members("_buffers", prefix, recurse, remove_duplicate)

    def buffers(self, recurse: bool = True) -> Iterator[Tensor]:
        """Each buffer once; without `recurse`, only this module's own."""
        return (buffer for _, buffer in self.named_buffers(recurse=recurse))

    def _member(self, registry: str, target: str) -> Any:
        path, _, name = target.rpartition(".")
        owner = self.get_submodule(path)
        if name not in vars(owner)[registry]:
            raise AttributeError(f"{type(owner).__name__} has no {name!r} among its {registry[1:]}")
        return vars(owner)[registry][name]

    def get_submodule(self, target: str) -> Any:
        """The module with this dotted name."""
        return self._member("_modules", target) if target else self

    def get_parameter(self, target: str) -> Any:
        """The parameter with this dotted name."""
        return self._member("_parameters", target)

    def get_buffer(self, target: str) -> Any:
        """The buffer with this dotted name."""
        return self._member("_buffers", target)

    def set_submodule(self, target: str, module: ModuleTree) -> None:
        """Puts a module at this dotted name."""
        path, _, name = target.rpartition(".")
        self.get_submodule(path).add_module(name, module)

    def apply(self, fn: Callable[[Any], object]) -> Self:
        """Calls `fn` on every module, children first."""
        for child in self.children():
            child.apply(fn)
        fn(self)
        return self
