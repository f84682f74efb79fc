"""A module's state dict, by PyTorch's protocol: each module writes and reads its own entries."""

from collections import OrderedDict
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

import grilly
import grilly.array as xp
from grilly_nn._runtime._dtypes import as_dtype
from grilly_nn._runtime._hooks import RemovableHandle, checked
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import as_tensor
from grilly_nn.modules._module_tree import ModuleTree

Hook = Callable[..., Any]

_EXTRA_STATE = "_extra_state"
# In `local_metadata`: find the errors, and change nothing.
CHECKS_ONLY = "checks_only"


class IncompatibleKeys(NamedTuple):
    missing_keys: list[str]
    unexpected_keys: list[str]

    def __repr__(self) -> str:
        if self.missing_keys or self.unexpected_keys:
            return f"IncompatibleKeys(missing_keys={self[0]}, unexpected_keys={self[1]})"
        return "<All keys matched successfully>"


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


def _store(target: Tensor, source: Any, assign: bool) -> None:
    if assign:
        target.data, target.grad = as_tensor(source).detach(), None
    else:
        target.detach().copy_(as_tensor(source, target.dtype, target.device).detach())
        grilly.evaluate(target.array)


class ModuleState(ModuleTree):
    # Stored in a state dict's `_metadata`, so that `_load_from_state_dict` can read older ones.
    _version = 1

    def _hooks(self, kind: str) -> tuple[Any, ...]:
        return tuple(vars(self).get(kind, {}).values())

    def _add_hook(self, kind: str, hook: Any) -> RemovableHandle:
        return RemovableHandle(vars(self).setdefault(kind, {}), hook)

    def register_state_dict_pre_hook(self, hook: Hook) -> RemovableHandle:
        """Calls `hook(module, prefix, keep_vars)` before `state_dict`."""
        return self._add_hook("_state_dict_pre_hooks", checked(hook))

    def register_state_dict_post_hook(self, hook: Hook) -> RemovableHandle:
        """Calls `hook(module, state_dict, prefix, local_metadata)`, which may change the dict."""
        return self._add_hook("_state_dict_hooks", checked(hook))

    _register_state_dict_hook = register_state_dict_post_hook

    def register_load_state_dict_pre_hook(self, hook: Hook) -> RemovableHandle:
        """Calls `hook(module, ...)` with the arguments of `_load_from_state_dict`, before it."""
        return self._register_load_state_dict_pre_hook(hook, with_module=True)

    def _register_load_state_dict_pre_hook(
        self, hook: Hook, with_module: bool = False
    ) -> RemovableHandle:
        return self._add_hook("_load_state_dict_pre_hooks", (checked(hook), with_module))

    def register_load_state_dict_post_hook(self, hook: Hook) -> RemovableHandle:
        """Calls `hook(module, incompatible_keys)` after loading. It may change those lists."""
        return self._add_hook("_load_state_dict_post_hooks", checked(hook))

    def get_extra_state(self) -> Any:
        """Define it, and `set_extra_state`, to keep any other object in the state dict."""
        raise RuntimeError(f"{type(self).__name__} does not define get_extra_state")

    def set_extra_state(self, state: Any) -> None:
        """Define it to be given, on loading, what `get_extra_state` returned."""
        raise RuntimeError(f"{type(self).__name__} does not define set_extra_state")

    def _overrides(self, method: str) -> bool:
        """Whether a class from outside this package defines the method."""
        function = getattr(self, method)
        return not getattr(function, "__module__", "").startswith("grilly_nn.")

    def _own_state(self) -> dict[str, Tensor]:
        members = (*self._parameters.items(), *self._buffers.items())
        transient = self._non_persistent_buffers_set
        return {name: x for name, x in members if x is not None and name not in transient}

    def _save_to_state_dict(
        self, destination: dict[str, Any], prefix: str, keep_vars: bool
    ) -> None:
        for name, x in self._own_state().items():
            destination[prefix + name] = x if keep_vars else x.detach()
        if self._overrides("get_extra_state"):
            destination[prefix + _EXTRA_STATE] = self.get_extra_state()

    def state_dict(
        self, destination: Any = None, prefix: str = "", keep_vars: bool = False
    ) -> dict[str, Any]:
        """The parameters and persistent buffers by dotted name. They share the module's memory."""
        if destination is None:
            destination = OrderedDict()
            destination._metadata = OrderedDict()
        metadata = {"version": self._version}
        if hasattr(destination, "_metadata"):
            destination._metadata[prefix[:-1]] = metadata
        for hook in self._hooks("_state_dict_pre_hooks"):
            hook(self, prefix, keep_vars)
        self._save_to_state_dict(destination, prefix, keep_vars)
        for name, child in self._modules.items():
            if child is not None:
                below = f"{prefix}{name}."
                child.state_dict(destination=destination, prefix=below, keep_vars=keep_vars)
        for hook in self._hooks("_state_dict_hooks"):
            changed = hook(self, destination, prefix, metadata)
            destination = destination if changed is None else changed
        result: dict[str, Any] = destination
        return result

    def _load_from_state_dict(
        self,
        state_dict: dict[str, Any],
        prefix: str,
        local_metadata: dict[str, Any],
        strict: bool,
        missing_keys: list[str],
        unexpected_keys: list[str],
        error_msgs: list[str],
    ) -> None:
        """Reads this module's own entries, and adds to the three lists what does not fit."""
        reports = missing_keys, unexpected_keys, error_msgs
        for hook, with_module in self._hooks("_load_state_dict_pre_hooks"):
            hook(*[self] * with_module, state_dict, prefix, local_metadata, strict, *reports)
        targets = {prefix + name: x for name, x in self._own_state().items()}
        for key in (key for key in targets if key in state_dict):
            try:
                source = _source(state_dict[key], targets[key])
            except (TypeError, ValueError) as error:
                error_msgs.append(f"{key}: {error}")
                continue
            if not local_metadata.get(CHECKS_ONLY):
                _store(targets[key], source, local_metadata.get("assign_to_params_buffers", False))
        expected = list(targets)
        if self._overrides("set_extra_state"):
            expected.append(prefix + _EXTRA_STATE)
            if expected[-1] in state_dict:
                self.set_extra_state(state_dict[expected[-1]])
        if strict:
            missing_keys += [key for key in expected if key not in state_dict]
            below = tuple(f"{prefix}{name}." for name, x in self._modules.items() if x is not None)
            unexpected_keys += [
                key
                for key in state_dict
                if key.startswith(prefix) and key not in expected and not key.startswith(below)
            ]

    def _customises_loading(self) -> bool:
        hooks = self._hooks("_load_state_dict_pre_hooks") + self._hooks(
            "_load_state_dict_post_hooks"
        )
        return bool(hooks) or any(
            map(self._overrides, ("_load_from_state_dict", "set_extra_state"))
        )

    def load_state_dict(
        self, state_dict: Mapping[str, Any], strict: bool = True, assign: bool = False
    ) -> IncompatibleKeys:
        """Copies tensors or arrays into the module's own.

        Returns the missing and the unexpected keys, which with `strict` are errors. With `assign`
        the module's tensors take the given ones' memory, dtype and device instead. After an error
        nothing has changed, unless a module has hooks or methods of its own for loading.
        """
        if not isinstance(state_dict, Mapping):
            raise TypeError(f"load_state_dict: expected a dict, not {type(state_dict).__name__}")
        metadata = getattr(state_dict, "_metadata", None) or {}
        # The state may hold the model's own tensors under other names.
        own = {id(x._version) for x in (*self.parameters(), *self.buffers())}
        state = {str(key): x for key, x in state_dict.items()}
        for key, x in state.items():
            if isinstance(x, Tensor) and id(x._version) in own:
                state[key] = x.detach() if assign else x.detach().clone()
        if not any(module._customises_loading() for module in self.modules()):
            _load(self, state, metadata, strict, {CHECKS_ONLY: True})
        return _load(
            self, state, metadata, strict, {"assign_to_params_buffers": True} if assign else {}
        )


def _visit(
    module: ModuleState,
    above: dict[str, Any],
    prefix: str,
    metadata: Mapping[str, Any],
    options: dict[str, bool],
    keys: IncompatibleKeys,
    errors: list[str],
) -> None:
    # A dict of its own, which the module may change for itself and its children.
    part = {key: x for key, x in above.items() if key.startswith(prefix)}
    local_metadata = {**metadata.get(prefix[:-1], {}), **options}
    module._load_from_state_dict(part, prefix, local_metadata, True, *keys, errors)
    for name, child in module._modules.items():
        if child is not None:
            _visit(child, part, f"{prefix}{name}.", metadata, options, keys, errors)
    for hook in module._hooks("_load_state_dict_post_hooks"):
        if hook(module, keys) is not None:
            raise RuntimeError("a hook after load_state_dict must change the keys in place")


def _load(
    root: ModuleState,
    state: dict[str, Any],
    metadata: Mapping[str, Any],
    strict: bool,
    options: dict[str, bool],
) -> IncompatibleKeys:
    keys = IncompatibleKeys([], [])
    errors: list[str] = []

    _visit(root, state, "", metadata, options, keys, errors)
    faults = [
        f"{kind} key(s) in state_dict: {', '.join(map(repr, names))}"
        for kind, names in zip(("Missing", "Unexpected"), keys, strict=True)
        if names and strict
    ]
    if faults or errors:
        heading = f"Error(s) in loading state_dict for {type(root).__name__}:"
        raise RuntimeError("\n\t".join([heading, *faults, *errors]))
    return keys
