"""The base class: groups of parameters, and their state."""

import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import grilly.array as xp
import grilly_nn.optim._state_dict as _state_dict
from grilly_nn._runtime import _pytorch
from grilly_nn._runtime._naming import public
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd._recorded_grad import clear_gradients
from grilly_nn.optim._group import ParameterGroup

Parameters = Iterable[Tensor] | Iterable[dict[str, Any]] | Iterable[tuple[str, Tensor]]
# As a subclass's default, it says that each group must have the setting.
required: Any = object()


def _in_order(given: Any) -> list[Any]:
    if isinstance(given, set | frozenset):
        raise TypeError("an optimizer's parameters must have an order, which a set has not")
    return list(given)


@public("grilly_nn.optim")
class Optimizer:
    """Subclass it and define `step`.

    `param_groups` is a list of dicts, each with its `params` and its settings, which may be
    assigned at any time. `state` maps each parameter to a dict.
    """

    def __init__(self, params: Parameters, defaults: dict[str, Any]) -> None:
        if isinstance(params, Tensor):
            raise TypeError("an optimizer takes an iterable of tensors or dicts, not one tensor")
        self.defaults = defaults
        self.state: dict[Tensor, dict[str, Any]] = defaultdict(dict)
        self.param_groups: list[dict[str, Any]] = []
        groups = _in_order(params)
        if not groups:
            raise ValueError("the optimizer got an empty parameter list")
        for group in groups if isinstance(groups[0], dict) else [{"params": groups}]:
            self.add_param_group(group)

    def _parameter_ids(self) -> set[int]:
        return {id(x) for group in self.param_groups for x in group["params"]}

    def add_param_group(self, param_group: dict[str, Any]) -> None:
        """Adds `param_group["params"]`. Settings that it lacks are the optimizer's defaults."""
        if not isinstance(param_group, dict):
            raise TypeError(f"a parameter group is a dict, not {type(param_group).__name__}")
        given = param_group["params"]
        given = [given] if isinstance(given, Tensor) else _in_order(given)
        named = [item if isinstance(item, tuple) else (None, item) for item in given]
        taken = self._parameter_ids()
        for _, parameter in named:
            if not isinstance(parameter, Tensor):
                hint = f"; {_pytorch.ADVICE}" if _pytorch.is_its_tensor(parameter) else ""
                kind = type(parameter).__name__
                raise TypeError(f"an optimizer optimizes Grilly's tensors, not this {kind}{hint}")
            if not parameter.is_leaf:
                raise ValueError("can't optimize a non-leaf Tensor")
            if id(parameter) in taken:
                raise ValueError("some parameters appear in more than one parameter group")
        if len({id(parameter) for _, parameter in named}) < len(named):
            warnings.warn("a group has duplicate parameters; each takes a step", stacklevel=2)
        group = {**param_group, "params": [parameter for _, parameter in named]}
        if any(name is not None for name, _ in named):
            group["param_names"] = [name for name, _ in named]
        group |= {name: value for name, value in self.defaults.items() if name not in group}
        if lacking := [name for name, value in group.items() if value is required]:
            raise ValueError(f"a parameter group lacks the required setting {lacking[0]!r}")
        self._complete_group(group)
        self._check_group(group)
        self.param_groups.append(ParameterGroup(group))

    def _complete_group(self, group: dict[str, Any]) -> None:
        """Adds the settings that follow from the others, to a new or a loaded group."""

    def _loaded_dtype(self, name: str, parameter: Tensor) -> Any:
        """The dtype of an item of loaded state, or None if it follows the parameter's."""
        return xp.float32 if name == "step" else None

    def _check_group(self, group: Mapping[str, Any]) -> None:
        """Raises for settings that make no sense."""

    def _check_state(self, parameter: Tensor, state: Mapping[str, Any]) -> None:
        """Raises for loaded state that does not fit."""

    def zero_grad(self, set_to_none: bool = True) -> None:
        """Drops every parameter's gradient, or fills it with zeros."""
        for group in self.param_groups:
            clear_gradients(group["params"], set_to_none)

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        """Updates the parameters that have a gradient. `closure` first computes the loss, which
        is returned.
        """
        raise NotImplementedError(f"{type(self).__name__} does not define step")

    def state_dict(self) -> dict[str, Any]:
        """`state` and `param_groups`, with a number for each parameter. Tensors are not copied."""
        return _state_dict.describe(self)

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        """Copies in the settings and the state. After an error nothing has changed."""
        _state_dict.restore(self, state_dict)

    # Subclasses that were written for PyTorch call it.
    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)

    def __repr__(self) -> str:
        lines = [f"{type(self).__name__} ("]
        for number, group in enumerate(self.param_groups):
            lines.append(f"Parameter Group {number}")
            lines += [f"    {name}: {group[name]}" for name in sorted(group) if name != "params"]
        return "\n".join([*lines, ")"])
