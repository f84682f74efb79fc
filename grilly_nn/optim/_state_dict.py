"""An optimizer's state in PyTorch's layout."""

import copy
from collections.abc import Mapping
from typing import Any

import grilly
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import tensor


def describe(optimizer: Any) -> dict[str, Any]:
    numbers: dict[Any, int] = {}
    groups = []
    for group in optimizer.param_groups:
        settings = {name: value for name, value in group.items() if name != "params"}
        members = [numbers.setdefault(parameter, len(numbers)) for parameter in group["params"]]
        groups.append({**settings, "params": members})
    state = {numbers.get(key, key): copy.copy(value) for key, value in optimizer.state.items()}
    return {"state": state, "param_groups": groups}


def _copied(value: Any, parameter: Tensor, dtype: Any) -> Any:
    """Tensors and arrays go to the parameter's device, and take `dtype`, or else its own."""
    if type(value) in (list, tuple):
        return type(value)(_copied(item, parameter, dtype) for item in value)
    if not hasattr(value, "__array__"):
        return copy.deepcopy(value)
    made = tensor(value, dtype, parameter.device)
    follows = dtype is None and made.is_floating_point() and parameter.is_floating_point()
    return made.to(parameter.dtype) if follows else made


def _in_memory_of(old: Any, new: Any) -> Any:
    """`new`, in the memory of `old` if it fits, since a recording may hold that address."""
    if not isinstance(old, Tensor):
        return new
    # An earlier state_dict may hold `old`. If none does, the copy is never computed.
    memory, old.array = old.array, old.array.copy()
    layout = memory.shape, memory.dtype, memory.device
    if not isinstance(new, Tensor) or (new.shape, new.dtype, new.array.device) != layout:
        return new
    memory[...] = new.array
    grilly.evaluate(memory)
    return Tensor(memory)


def restore(optimizer: Any, saved: Mapping[str, Any]) -> None:
    if not isinstance(saved, Mapping) or not {"state", "param_groups"} <= saved.keys():
        raise ValueError("load_state_dict: expected an optimizer's dict of state and param_groups")
    own_sizes, sizes = (
        [len(set(group["params"])) for group in groups]
        for groups in (optimizer.param_groups, saved["param_groups"])
    )
    if sizes != own_sizes:
        raise ValueError(
            f"load_state_dict: the state has parameter groups of sizes {sizes}, and the optimizer"
            f" of sizes {own_sizes}"
        )
    parameters: dict[Any, Tensor] = {}
    groups = []
    for own, group in zip(optimizer.param_groups, saved["param_groups"], strict=True):
        distinct = dict.fromkeys(group["params"]), dict.fromkeys(own["params"])
        parameters |= dict(zip(*distinct, strict=True))
        names = {"param_names": own["param_names"]} if "param_names" in own else {}
        settings = copy.deepcopy(dict(group))
        groups.append({**optimizer.defaults, **names, **settings, "params": own["params"]})
        optimizer._complete_group(groups[-1])
        optimizer._check_group(groups[-1])
    states, others = {}, {}
    for key, state in saved["state"].items():
        if key not in parameters:
            others[key] = copy.deepcopy(state)
            continue
        parameter = parameters[key]
        states[parameter] = {
            name: _copied(x, parameter, optimizer._loaded_dtype(name, parameter))
            for name, x in state.items()
        }
        optimizer._check_state(parameter, states[parameter])

    for parameter in parameters.values():
        old, new = optimizer.state.pop(parameter, {}), states.get(parameter, {})
        for name in tuple(old):
            stored = _in_memory_of(old.pop(name), new.get(name))
            if name in new:
                new[name] = stored
    optimizer.state.clear()
    optimizer.state.update(states | others)
    for own, group in zip(optimizer.param_groups, groups, strict=True):
        own.clear()
        own.update(group)
