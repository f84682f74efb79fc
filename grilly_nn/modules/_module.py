"""The base class."""

import textwrap
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ParamSpec, Protocol, Self, TypeVar

import grilly
import grilly.array as xp
from grilly_nn._runtime._dtypes import INEXACT
from grilly_nn._runtime._hooks import RemovableHandle, checked
from grilly_nn._runtime._naming import public
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import no_grad
from grilly_nn.autograd._conversion import converted, destination
from grilly_nn.autograd._recorded_grad import clear_gradients
from grilly_nn.modules._module_hooks import call_with_hooks
from grilly_nn.modules._module_state import ModuleState

Hook = Callable[..., Any]
Arguments = ParamSpec("Arguments")
Result = TypeVar("Result", covariant=True)


class _Forwarding(Protocol[Arguments, Result]):
    def forward(self, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result: ...


@public("grilly_nn")
class Module(ModuleState):
    """A part of a network. Subclass it, assign parameters and children, and define `forward`.

    Call the module itself rather than `forward`, so that its hooks run.
    """

    def __init__(self) -> None:
        super().__init__()
        hooks = ("_forward_pre_hooks", "_forward_hooks", "_backward_pre_hooks", "_backward_hooks")
        vars(self).update({name: {} for name in hooks}, training=True)

    if TYPE_CHECKING:
        forward: Callable[..., Any]

        # A call has the signature of the subclass's `forward`.
        def __call__(
            self: _Forwarding[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs
        ) -> Result: ...
    else:

        def forward(self, *args, **kwargs):
            raise NotImplementedError(f"{type(self).__name__} does not define forward")

        def __call__(self, *args, **kwargs):
            if (
                self._forward_pre_hooks
                or self._forward_hooks
                or self._backward_pre_hooks
                or self._backward_hooks
            ):
                return call_with_hooks(self, args, kwargs)
            return self.forward(*args, **kwargs)

    def register_forward_pre_hook(
        self, hook: Hook, *, prepend: bool = False, with_kwargs: bool = False
    ) -> RemovableHandle:
        """Calls `hook(module, args)` before `forward`. It may return other arguments."""
        return RemovableHandle(self._forward_pre_hooks, (checked(hook), with_kwargs), prepend)

    def register_forward_hook(
        self, hook: Hook, *, prepend: bool = False, with_kwargs: bool = False
    ) -> RemovableHandle:
        """Calls `hook(module, args, output)` after `forward`. It may return another output."""
        return RemovableHandle(self._forward_hooks, (checked(hook), with_kwargs), prepend)

    def register_full_backward_pre_hook(self, hook: Hook, prepend: bool = False) -> RemovableHandle:
        """Calls `hook(module, grad_output)` in backward. It may return another `grad_output`."""
        return RemovableHandle(self._backward_pre_hooks, checked(hook), prepend)

    def register_full_backward_hook(self, hook: Hook, prepend: bool = False) -> RemovableHandle:
        """Calls `hook(module, grad_input, grad_output)`. It may return another `grad_input`."""
        return RemovableHandle(self._backward_hooks, checked(hook), prepend)

    register_backward_hook = register_full_backward_hook

    def train(self, mode: bool = True) -> Self:
        """Sets `training` here and in every module below."""
        if not isinstance(mode, bool):
            raise ValueError(f"train: mode must be True or False, not {mode!r}")
        self.training = mode
        for child in self.children():
            child.train(mode)
        return self

    def eval(self) -> Self:
        """`train(False)`."""
        return self.train(False)

    def requires_grad_(self, requires_grad: bool = True) -> Self:
        """Has every parameter trained, or with False freezes them."""
        for parameter in self.parameters():
            parameter.requires_grad = requires_grad
        return self

    def zero_grad(self, set_to_none: bool = True) -> None:
        """Drops every parameter's gradient, or fills it with zeros."""
        clear_gradients(self.parameters(), set_to_none)

    def to(self, *args: Any, **options: Any) -> Self:
        """Moves the parameters and buffers to a device, and the floating ones to a dtype.

        They stay the same objects, so optimizers and shared weights are not disturbed.
        """
        dtype, device = destination(*args, **options)
        if dtype is not None and dtype.kind not in INEXACT:
            raise TypeError(f"Module.to: the dtype must be floating or complex, not {dtype}")

        def moved(tensor: Tensor) -> Tensor:
            follows = tensor.is_floating_point() or (
                tensor.is_complex() and dtype is not None and dtype.kind == "c"
            )
            return converted(tensor, dtype if follows else None, device)

        self._apply(moved)
        return self

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Self:
        """Gives each parameter, gradient and buffer the data of `fn(tensor)`.

        Every move and cast comes through here, so a module can override it for other tensors.
        """
        for child in self.children() if recurse else ():
            child._apply(fn)
        for member in (*self._parameters.values(), *self._buffers.values()):
            if member is None:
                continue
            for tensor in (member,) if member.grad is None else (member, member.grad):
                with no_grad():
                    tensor.data = fn(tensor)
                grilly.evaluate(tensor.array)
        return self

    def cpu(self) -> Self:
        """Moves to the host."""
        return self.to("cpu")

    def cuda(self, device: Any = None) -> Self:
        """Moves to the default GPU, or to this one."""
        return self.to("cuda" if device is None else device)

    def type(self, dst_type: Any) -> Self:
        """`to` for a dtype, or for that of `FloatTensor` and its like."""
        return self.to(getattr(dst_type, "dtype", dst_type) if callable(dst_type) else dst_type)

    def compile(self, *args: Any, **options: Any) -> None:
        """Does nothing; see `compiler`."""

    def extra_repr(self) -> str:
        """The settings that `repr` shows."""
        return ""

    def _get_name(self) -> str:
        return type(self).__name__

    def __repr__(self) -> str:
        lines = self.extra_repr().splitlines()
        lines += [f"({name}): {child!r}" for name, child in self._modules.items()]
        if len(lines) <= 1 and not self._modules:
            return f"{self._get_name()}({''.join(lines)})"
        body = textwrap.indent("\n".join(lines), "  ")
        return f"{self._get_name()}(\n{body}\n)"

    def half(self) -> Self:
        """`to(float16)`."""
        return self.to(xp.float16)

    def bfloat16(self) -> Self:
        """`to(bfloat16)`."""
        return self.to(xp.bfloat16)

    def double(self) -> Self:
        """`to(float64)`."""
        return self.to(xp.float64)

    def float(self) -> Self:
        """`to(float32)`."""
        return self.to(xp.float32)
