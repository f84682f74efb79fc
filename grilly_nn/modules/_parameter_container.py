"""Modules that hold parameters. A tensor that is put into one becomes a parameter."""

from collections.abc import Iterable, Iterator, Mapping
from types import MappingProxyType
from typing import Any, Self

from grilly_nn._runtime._naming import public
from grilly_nn._tensor.tensor import Parameter, Tensor
from grilly_nn.modules._container import position_in
from grilly_nn.modules._module import Module


class _Parameters(Module):
    """Any other value keeps its place among the parameters as None, and a module is a child too."""

    _others: Mapping[str, Any] = MappingProxyType({})

    def _store(self, name: str, value: Any) -> None:
        if isinstance(value, Tensor) and not isinstance(value, Parameter):
            value = Parameter(value)
        is_other = value is not None and not isinstance(value, Parameter)
        self.register_parameter(name, None if is_other else value)
        self._drop_other(name)
        if is_other:
            self._others = {**self._others, name: value}
        if isinstance(value, Module):
            self._modules[name] = value

    def _drop_other(self, name: str) -> None:
        if name in self._others:
            self._others = {key: it for key, it in self._others.items() if key != name}
            self._modules.pop(name, None)

    @property
    def _values(self) -> dict[str, Any]:
        return {**self._parameters, **self._others} if self._others else self._parameters

    def __len__(self) -> int:
        return len(self._parameters)

    def extra_repr(self) -> str:
        return "\n".join(
            f"({name}): {'None' if x is None else f'Parameter of {x.dtype} {x.shape}'}"
            for name, x in self._parameters.items()
            if name not in self._others
        )


@public("grilly_nn")
class ParameterList(_Parameters):
    """A list whose parameters are registered."""

    def __init__(self, values: Iterable[Any] | None = None) -> None:
        super().__init__()
        self.extend(() if values is None else values)

    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            return ParameterList(list(self)[index])
        return self._values[str(position_in(self, index))]

    def __setitem__(self, index: int, value: Any) -> None:
        self._store(str(position_in(self, index)), value)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._values.values())

    def append(self, value: Any) -> Self:
        """Adds a parameter at the end, and returns this list."""
        self._store(str(len(self)), value)
        return self

    def extend(self, values: Iterable[Any]) -> Self:
        """Adds parameters at the end, and returns this list."""
        if isinstance(values, Tensor):
            raise TypeError("ParameterList: expected an iterable of parameters, not one tensor")
        for value in list(values):
            self.append(value)
        return self

    def __iadd__(self, values: Iterable[Any]) -> Self:
        return self.extend(values)


@public("grilly_nn")
class ParameterDict(_Parameters):
    """A dict whose parameters are registered."""

    def __init__(self, parameters: Any = None) -> None:
        super().__init__()
        self.update(() if parameters is None else parameters)

    def __getitem__(self, key: str) -> Any:
        return self._values[key]

    def __setitem__(self, key: str, value: Any) -> None:
        self._store(key, value)

    def __delitem__(self, key: str) -> None:
        del self._parameters[key]
        self._drop_other(key)

    def __iter__(self) -> Iterator[str]:
        return iter(self._parameters)

    def __contains__(self, key: str) -> bool:
        return key in self._parameters

    def keys(self) -> Iterable[str]:
        """The names, in the order in which they were added."""
        return self._parameters.keys()

    def values(self) -> Iterable[Any]:
        """The parameters."""
        return self._values.values()

    def items(self) -> Iterable[tuple[str, Any]]:
        """Pairs of a name and a parameter."""
        return self._values.items()

    def get(self, key: str, default: Any = None) -> Any:
        """The parameter of this name, or `default`."""
        return self._values.get(key, default)

    def setdefault(self, key: str, default: Any = None) -> Any:
        """The parameter of this name, after adding `default` if there is none."""
        if key not in self:
            self[key] = default
        return self[key]

    def pop(self, key: str) -> Any:
        """Removes and returns the parameter of this name."""
        value = self[key]
        del self[key]
        return value

    def popitem(self) -> tuple[str, Any]:
        """Removes and returns the last pair of a name and a parameter."""
        key = next(reversed(self._parameters), "")
        return key, self.pop(key)

    def clear(self) -> None:
        """Removes every parameter."""
        for key in list(self):
            del self[key]

    def copy(self) -> "ParameterDict":
        """A new dict of the same parameters."""
        return ParameterDict(self)

    def update(self, parameters: Any) -> None:
        """Adds a mapping or pairs. As in PyTorch, a plain dict goes in the order of its keys."""
        given = dict(parameters)
        for name in sorted(given) if type(parameters) is dict else given:
            self[name] = given[name]
