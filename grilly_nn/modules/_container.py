"""Modules that hold other modules."""

import operator
from collections.abc import ItemsView, Iterable, Iterator, KeysView, Mapping, ValuesView
from typing import Any, Self

from grilly_nn._runtime._naming import public
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import as_operand
from grilly_nn.functional._operands import as_input
from grilly_nn.modules._module import Module


def position_in(container: Any, index: int) -> int:
    """The index counted from the start."""
    index, length = operator.index(index), len(container)
    if not -length <= index < length:
        raise IndexError(
            f"index {index} is out of range for a {type(container).__name__} of {length}"
        )
    return index % length


class _ModuleSequence(Module):
    """Children in order. Inserting or deleting one names them all by their positions."""

    def __len__(self) -> int:
        return len(self._modules)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._modules.values())

    def _name_at(self, index: int) -> str:
        return list(self._modules)[position_in(self, index)]

    def _part(self, chosen: slice) -> Any:
        raise NotImplementedError

    def _renumber(self, modules: Iterable[Module]) -> None:
        # A module that is refused leaves the children as they were.
        vars(self)["_modules"] = ModuleList(modules)._modules

    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            return self._part(index)
        return self._modules[self._name_at(index)]

    def __setitem__(self, index: int, module: Module) -> None:
        self.add_module(self._name_at(index), module)

    def __delitem__(self, index: int | slice) -> None:
        modules = list(self)
        del modules[index if isinstance(index, slice) else position_in(self, index)]
        self._renumber(modules)

    def append(self, module: Module) -> Self:
        """Adds a module at the end, and returns this container."""
        number = len(self)
        # A slice keeps its names, so the next number may be taken.
        while str(number) in self._modules:
            number += 1
        self.add_module(str(number), module)
        return self

    def extend(self, modules: Iterable[Module]) -> Self:
        """Adds modules at the end, and returns this container."""
        for module in list(modules):
            self.append(module)
        return self

    def __iadd__(self, modules: Iterable[Module]) -> Self:
        return self.extend(modules)

    def __add__(self, modules: Iterable[Module]) -> Any:
        return self._part(slice(0)).extend([*self, *modules])

    def insert(self, index: int, module: Module) -> Self:
        """Adds a module before a position, and returns this container."""
        modules = list(self)
        modules.insert(index, module)
        self._renumber(modules)
        return self

    def pop(self, key: int | slice = -1) -> Any:
        """Removes and returns the module at a position, or a slice of them."""
        removed = self[key]
        del self[key]
        return removed


@public("grilly_nn")
class Sequential(_ModuleSequence):
    """Calls modules one after another. Give them one by one, or as a dict with their names."""

    def __init__(self, *args: Any) -> None:
        super().__init__()
        if len(args) == 1 and isinstance(args[0], Mapping):
            for name, module in args[0].items():
                self.add_module(name, module)
        else:
            self.extend(args)

    def _part(self, chosen: slice) -> "Sequential":
        return Sequential(dict(list(self._modules.items())[chosen]))

    def __mul__(self, count: int) -> "Sequential":
        if operator.index(count) < 1:
            raise ValueError(f"a Sequential can be repeated once or more, not {count} times")
        return Sequential(*list(self) * count)

    __rmul__ = __mul__

    def forward(self, input: Any) -> Any:
        for module in self._modules.values():
            input = module(input)
        return input


@public("grilly_nn")
class ModuleList(_ModuleSequence):
    """A list whose modules are registered."""

    def __init__(self, modules: Iterable[Module] | None = None) -> None:
        super().__init__()
        self.extend(() if modules is None else modules)

    def _part(self, chosen: slice) -> "ModuleList":
        return ModuleList(list(self)[chosen])


@public("grilly_nn")
class ModuleDict(Module):
    """A dict whose modules are registered."""

    def __init__(self, modules: Any = None) -> None:
        super().__init__()
        self.update(() if modules is None else modules)

    def __getitem__(self, key: str) -> Any:
        return self._modules[key]

    def __setitem__(self, key: str, module: Module) -> None:
        self.add_module(key, module)

    def __delitem__(self, key: str) -> None:
        del self._modules[key]

    def __len__(self) -> int:
        return len(self._modules)

    def __iter__(self) -> Iterator[str]:
        return iter(self._modules)

    def __contains__(self, key: str) -> bool:
        return key in self._modules

    def keys(self) -> KeysView[str]:
        """The names, in the order in which they were added."""
        return self._modules.keys()

    def values(self) -> ValuesView[Any]:
        """The modules."""
        return self._modules.values()

    def items(self) -> ItemsView[str, Any]:
        """Pairs of a name and a module."""
        return self._modules.items()

    def pop(self, key: str) -> Any:
        """Removes and returns the module of this name."""
        return self._modules.pop(key)

    def clear(self) -> None:
        """Removes every module."""
        self._modules.clear()

    def update(self, modules: Any) -> None:
        """Adds the modules of a mapping, or of pairs of a name and a module."""
        for name, module in dict(modules).items():
            self[name] = module


@public("grilly_nn")
class Residual(Module):
    """`x + module(x)`. Further arguments go to the module."""

    def __init__(self, module: Module) -> None:
        super().__init__()
        self.add_module("module", module)

    def forward(self, input: Any, *args: Any, **kwargs: Any) -> Tensor:
        if not isinstance(input, Tensor):
            weight = next(self.parameters(), None)
            input = as_input(input) if weight is None else as_operand(input, weight)
        result: Tensor = input + self.module(input, *args, **kwargs)
        return result
