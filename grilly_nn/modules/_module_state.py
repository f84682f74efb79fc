"""Reading and writing all of a module's tensors by name."""

from collections import OrderedDict
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

import grilly.array as xp
from grilly.array import fused
from grilly_nn.autograd import Tensor, as_tensor
from grilly_nn.autograd._dtypes import as_dtype
from grilly_nn.modules._module_tree import ModuleTree, joined


class IncompatibleKeys(NamedTuple):
    missing_keys: list[str]
    unexpected_keys: list[str]

    def __repr__(self) -> str:
        if self.missing_keys or self.unexpected_keys:
            return f"IncompatibleKeys(missing_keys={self[0]}, unexpected_keys={self[1]})"
        return "<All keys matched successfully>"


def entries(root: ModuleTree) -> Iterator[tuple[str, Tensor]]:
    """Parameters and persistent buffers. One that is shared comes under each of its names."""
    for path, module in root.named_modules(remove_duplicate=False):
        for name, member in (*module._parameters.items(), *module._buffers.items()):
            if member is not None and name not in module._non_persistent_buffers_set:
                yield joined(path, name), member


def state_dict(root: ModuleTree, prefix: str, keep_vars: bool) -> dict[str, Any]:
    return OrderedDict((prefix + name, x if keep_vars else x.detach()) for name, x in entries(root))


def _source(value: Any, target: Tensor) -> Any:
    """The value as a tensor or an array. Raises if it cannot be written to `target`."""
    if not isinstance(value, Tensor) and type(value) is not xp.ndarray:
        if not hasattr(value, "__array__"):
            raise TypeError(f"expected a tensor or an array, not {type(value).__name__}")
        value = np.asarray(value)
    if value.shape != target.shape:
        raise ValueError(
            f"size mismatch: shape {value.shape} in the state, {target.shape} in the model"
        )
    if as_dtype(value.dtype).kind == "c" and not target.is_complex():
        raise TypeError(f"{value.dtype} cannot be stored as {target.dtype}")
    return value


def load_state_dict(
    root: ModuleTree, state: Mapping[str, Any], strict: bool, assign: bool
) -> IncompatibleKeys:
    if not isinstance(state, Mapping):
        raise TypeError(f"load_state_dict: expected a dict, not {type(state).__name__}")
    targets = dict(entries(root))
    keys = IncompatibleKeys(
        [name for name in targets if name not in state],
        [name for name in state if name not in targets],
    )
    faults = [
        f"{kind} key(s) in state_dict: {', '.join(map(repr, names))}"
        for kind, names in zip(("Missing", "Unexpected"), keys, strict=True)
        if names and strict
    ]
    sources = {}
    for name in (name for name in targets if name in state):
        try:
            sources[name] = _source(state[name], targets[name])
        except (TypeError, ValueError) as error:
            faults.append(f"{name}: {error}")
    if faults:
        raise RuntimeError(
            "\n\t".join([f"Error(s) in loading state_dict for {type(root).__name__}:", *faults])
        )
    if assign:
        for name, source in [(name, as_tensor(x).detach()) for name, x in sources.items()]:
            targets[name].data, targets[name].grad = source, None
        return keys
    # The state may hold the model's own tensors under other names.
    own = {id(target._version) for target in targets.values()}
    for name, source in sources.items():
        if isinstance(source, Tensor) and id(source._version) in own:
            sources[name] = source.detach().clone()
    for name, source in sources.items():
        target = targets[name].detach()
        target.copy_(as_tensor(source, target.dtype, target.device).detach())
        fused.evaluate(target.array)
    return keys
