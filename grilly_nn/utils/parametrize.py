"""Tensors that a module computes from others whenever they are read."""

import contextlib
import contextvars
from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

from grilly_nn._tensor.tensor import Parameter, Tensor
from grilly_nn.autograd import no_grad
from grilly_nn.modules import Module, ModuleDict, ModuleList

__all__ = [
    "ParametrizationList",
    "cached",
    "is_parametrized",
    "register_parametrization",
    "remove_parametrizations",
    "type_before_parametrizations",
]

_Module = TypeVar("_Module", bound=Module)
_cache = contextvars.ContextVar[dict[Module, Tensor] | None]("parametrizations", default=None)


@contextlib.contextmanager
def cached() -> Iterator[None]:
    """Within this block, each parametrized tensor is computed once."""
    outer = _cache.get()
    token = _cache.set({} if outer is None else outer)
    try:
        yield
    finally:
        _cache.reset(token)


def _register(module: Module, name: str, x: Tensor) -> None:
    if isinstance(x, Parameter):
        module.register_parameter(name, x)
    else:
        module.register_buffer(name, x)


class ParametrizationList(ModuleList):
    """One tensor's parametrizations, and what they start from: `original`, or `original0`, ..."""

    def __init__(self, modules: Sequence[Module], original: Tensor) -> None:
        super().__init__(modules)
        start: Any = original
        with no_grad():
            for step in reversed(list(self)):
                with contextlib.suppress(NotImplementedError):
                    start = step.right_inverse(start) if hasattr(step, "right_inverse") else start
        self.is_tensor = isinstance(start, Tensor)
        self.ntensors = 1 if self.is_tensor else len(start)
        if self.is_tensor:
            # It stays the same object, which an optimizer may hold.
            original.data = start
            start = [original]
        elif isinstance(original, Parameter):
            start = [Parameter(x, original.requires_grad) for x in start]
        for name, x in zip(self._names(), start, strict=True):
            _register(self, name, x)

    def _names(self) -> list[str]:
        return ["original"] if self.is_tensor else [f"original{at}" for at in range(self.ntensors)]

    def right_inverse(self, value: Any) -> None:
        """Sets the originals so that the tensor has this value."""
        with no_grad():
            for step in reversed(list(self)):
                if not hasattr(step, "right_inverse"):
                    raise RuntimeError(f"{type(step).__name__} does not define right_inverse")
                value = step.right_inverse(value)
        for name, x in zip(self._names(), [value] if self.is_tensor else value, strict=True):
            getattr(self, name).data = x

    def forward(self) -> Any:
        values = [getattr(self, name) for name in self._names()]
        for step in self:
            values = [step(*values)]
        return values[0]


def _computed(name: str) -> property:
    def read(module: Module) -> Any:
        steps, cache = module.parametrizations[name], _cache.get()
        if cache is None:
            return steps()
        return cache[steps] if steps in cache else cache.setdefault(steps, steps())

    return property(read, lambda module, value: module.parametrizations[name].right_inverse(value))


def _update_class(module: Module) -> None:
    """A new class each time, since copies of the module share the old one."""
    plain = type_before_parametrizations(module)
    members: dict[str, Any] = {name: _computed(name) for name in module.parametrizations}
    if members:
        members["_before_parametrizations"] = plain
        module.__class__ = type(f"Parametrized{plain.__name__}", (plain,), members)
    else:
        del module.parametrizations
        module.__class__ = plain


def is_parametrized(module: Module, tensor_name: str | None = None) -> bool:
    """Whether this tensor of the module is parametrized, or without a name any."""
    found = vars(module).get("_modules", {}).get("parametrizations", ())
    return bool(found) if tensor_name is None else tensor_name in found


def type_before_parametrizations(module: Module) -> Any:
    """The class that the module was made as."""
    return getattr(type(module), "_before_parametrizations", type(module))


def register_parametrization(
    module: _Module, tensor_name: str, parametrization: Module, *, unsafe: bool = False
) -> _Module:
    """Makes a parameter or a buffer the result of `parametrization`, after any earlier ones.

    What it starts from is found by its method `right_inverse`, if it has one, and lives in
    `module.parametrizations`. Unless `unsafe`, the result must keep the shape and the dtype.
    """
    parametrization.train(module.training)
    is_first = not is_parametrized(module, tensor_name)
    if is_first and {**module._parameters, **module._buffers}.get(tensor_name) is None:
        raise ValueError(f"{type(module).__name__} has no parameter or buffer {tensor_name!r}")
    before = getattr(module, tensor_name)
    values = before.detach()
    steps = ParametrizationList([parametrization], before) if is_first else None
    after = values if unsafe else parametrization(before) if steps is None else steps()
    if (after.shape, after.dtype) != (values.shape, values.dtype):
        before.data = values
        raise ValueError(
            f"the parametrization turns {values.dtype} {values.shape} into {after.dtype}"
            f" {after.shape}, which needs unsafe=True"
        )
    if steps is None:
        module.parametrizations[tensor_name].append(parametrization)
        return module
    delattr(module, tensor_name)
    if not is_parametrized(module):
        module.add_module("parametrizations", ModuleDict())
    module.parametrizations[tensor_name] = steps
    _update_class(module)
    return module


def remove_parametrizations(
    module: _Module, tensor_name: str, leave_parametrized: bool = True
) -> _Module:
    """Makes the tensor a plain one, with its present value or else that of its original."""
    if not is_parametrized(module, tensor_name):
        raise ValueError(f"{type(module).__name__} has no parametrization of {tensor_name!r}")
    steps = module.parametrizations[tensor_name]
    if steps.is_tensor:
        plain = steps.original
        if leave_parametrized:
            plain.data = steps().detach()
    elif leave_parametrized:
        first = steps.original0
        plain = steps().detach()
        plain = Parameter(plain, first.requires_grad) if isinstance(first, Parameter) else plain
    else:
        raise ValueError(f"{tensor_name!r} has several originals, so it must be left parametrized")
    del module.parametrizations[tensor_name]
    _update_class(module)
    _register(module, tensor_name, plain)
    return module
