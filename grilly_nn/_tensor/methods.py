"""Gives `Tensor` its operators and PyTorch's methods."""

import functools
import numbers
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any

import numpy as np

import grilly.array as xp
from grilly_nn._tensor import (
    composites,
    creation,
    pointwise,
    products,
    reductions,
    sampling,
    selection,
    shapes,
    types,
)
from grilly_nn._tensor.arguments import numpy_names
from grilly_nn._tensor.subscripts import get_subscript, set_subscript
from grilly_nn.autograd import _backward, _gradient_hooks
from grilly_nn.autograd._conversion import contiguous, converted, destination, tensor
from grilly_nn.autograd._function import forbid_backward
from grilly_nn.autograd._graph import is_recorded, move_to
from grilly_nn.autograd._in_place import check_writable, overwrite, update
from grilly_nn.autograd._primitive import named, ops
from grilly_nn.autograd._tensor import Array, Operation, Tensor

_OPERANDS = (Tensor, float, int, complex, Array, np.ndarray, np.generic, list, tuple)
_ARITHMETIC = {
    "add": pointwise.plus,
    "sub": pointwise.minus,
    "mul": pointwise.mul,
    "truediv": pointwise.true_divide,
    "floordiv": pointwise.floor_divide,
    "mod": pointwise.remainder,
    "pow": pointwise.pow,
    "matmul": products.matmul,
    "and": pointwise.bitwise_and,
    "or": pointwise.bitwise_or,
    "xor": pointwise.bitwise_xor,
    "lshift": pointwise.bitwise_left_shift,
    "rshift": pointwise.bitwise_right_shift,
}
_CASTS = {
    "bfloat16": xp.bfloat16,
    "bool": xp.bool,
    "byte": xp.uint8,
    "char": xp.int8,
    "double": xp.float64,
    "float": xp.float32,
    "half": xp.float16,
    "int": xp.int32,
    "long": xp.int64,
    "short": xp.int16,
}
# Functions whose first argument is not the tensor, or which `_Methods` spells in its own way.
_NOT_METHODS = {
    *("broadcast_tensors", "bucketize", "cat", "complex", "concat", "concatenate", "einsum"),
    *("hstack", "imag", "meshgrid", "polar", "real", "searchsorted", "stack", "tensordot"),
    *("view_as_complex", "view_as_real", "vstack", "where"),
    *("cdist", "tril_indices", "triu_indices"),
}
_NOT_IN_PLACE = {"allclose", "angle", "conj", "equal", "isclose", "isfinite", "isinf", "isnan"}
_ALSO_IN_PLACE = (
    *("addmm", "baddbmm", "cumprod", "cumsum", "index_add", "index_copy", "index_fill"),
    *("index_put", "scatter", "scatter_add", "tril", "triu"),
)
_ACROSS_JIT = (
    "jit: gradients do not cross the boundary of a jitted function; call backward inside it"
)


def _operator(function: Operation) -> Callable[[Tensor, Any], Any]:
    return lambda self, other: (
        function(self, other) if isinstance(other, _OPERANDS) else NotImplemented
    )


def _reflected(function: Operation) -> Callable[[Tensor, Any], Any]:
    return lambda self, other: (
        function(other, self) if isinstance(other, _OPERANDS) else NotImplemented
    )


def _in_place(name: str, function: Operation) -> Operation:
    @functools.wraps(function, updated=())
    def method(self: Tensor, *operands: Any, **options: Any) -> Tensor:
        return update(self, function, *operands, **options)

    return named(method, f"{name}_", f"`{name}`, stored in this tensor, which is returned.")


def _reshaping_in_place(function: Operation) -> Operation:
    @functools.wraps(function, updated=())
    def method(self: Tensor, *args: Any, **options: Any) -> Tensor:
        if is_recorded(self):
            check_writable(self)
        elif self._edge is not None:
            raise RuntimeError(f"{function.__name__}_ would change a graph under no_grad")
        result = function(self, *args, **options)
        self.array = result.array
        if is_recorded(result):
            move_to(self, result._edge)
        if self._view is not None:
            self._view = result._view
        if self._grad is not None:
            self._grad = function(self._grad, *args, **options)
        return self

    name = function.__name__
    return named(method, f"{name}_", f"`{name}` in place: this tensor takes the new shape.")


def _cast(name: str, dtype: Any) -> Operation:
    return named(lambda self: converted(self, dtype), name, f"As {dtype}; itself if it is already.")


def _new(make: Operation) -> Operation:
    def method(self: Tensor, *args: Any, **options: Any) -> Tensor:
        return make(*args, **creation.placed_like(self, options))

    name = make.__name__
    return named(method, f"new_{name}", f"`{name}`, by default with this dtype and device.")


def _rebuild_requiring_grad(array: xp.ndarray) -> Tensor:
    result = Tensor(array)
    forbid_backward((result,), (), _ACROSS_JIT)
    return result


class _Methods:
    T = property(
        lambda x: shapes.permute(x, range(x.ndim)[::-1]), doc="A view with the axes reversed."
    )
    mT = property(ops.matrix_transpose, doc="A view with the last two axes swapped.")
    mH = property(lambda x: pointwise.conj(x.mT), doc="The conjugate of `mT`.")
    real = property(ops.real, doc="A view of the real parts.")
    imag = property(ops.imag, doc="The imaginary parts.")

    __getitem__ = get_subscript
    __setitem__ = set_subscript
    __neg__, __abs__, __invert__ = pointwise.neg, pointwise.abs, pointwise.bitwise_not
    __pos__ = ops.positive
    view, expand, repeat, unfold = shapes.view, shapes.expand, shapes.repeat, shapes.unfold
    ndimension, nelement = Tensor.dim, Tensor.numel
    register_hook, retain_grad = _gradient_hooks.register_hook, _gradient_hooks.retain_grad
    register_post_accumulate_grad_hook = _gradient_hooks.register_post_accumulate_grad_hook
    bernoulli, multinomial = sampling.bernoulli, sampling.multinomial
    uniform_, normal_, random_ = sampling.uniform_, sampling.normal_, sampling.random_
    bernoulli_, exponential_ = sampling.bernoulli_, sampling.exponential_
    new_zeros, new_ones, new_empty = map(_new, (creation.zeros, creation.ones, creation.empty))
    new_full, new_tensor = _new(creation.full), _new(tensor)
    squeeze_, unsqueeze_ = map(_reshaping_in_place, (shapes.squeeze, shapes.unsqueeze))
    t_, transpose_ = _reshaping_in_place(shapes.t), _reshaping_in_place(shapes.transpose)
    fill_diagonal_ = composites.fill_diagonal_
    contiguous = contiguous
    is_sparse = False

    def backward(
        self: Any,
        gradient: Tensor | None = None,
        retain_graph: bool | None = None,
        create_graph: bool = False,
        inputs: Any = None,
    ) -> None:
        """Adds this tensor's gradient to the `grad` of each leaf: see `autograd.backward`."""
        _backward.backward((self,), (gradient,), retain_graph, create_graph, inputs)

    def to(self: Any, *args: Any, copy: bool = False, **options: Any) -> Tensor:
        """With this dtype, on this device, or like this tensor; itself if nothing changes."""
        return converted(self, *destination(*args, **options), copy=copy)

    def to_device(self: Any, device: Any, /, *, stream: None = None) -> Tensor:
        """On this device, as the Array API standard spells it."""
        if stream is not None:
            raise ValueError("to_device: Grilly has one stream per device, so stream must be None")
        return converted(self, device=device)

    def cpu(self: Any) -> Tensor:
        """On `cpu`; itself if it is there already."""
        return converted(self, device="cpu")

    def cuda(self: Any, device: Any = None, non_blocking: bool = False) -> Tensor:
        """On the default GPU, or on this one."""
        return converted(self, device="cuda" if device is None else device)

    def pin_memory(self: Any) -> Any:
        """This tensor: Grilly stages its own transfers."""
        return self

    def new(self: Any, *args: Any) -> Tensor:
        """With this dtype and device: from data, or uninitialised from extents."""
        return types.from_data_or_extents(self.dtype, self.device, *args)

    @numpy_names
    def split(self: Any, split_size: Any, dim: int = 0) -> tuple[Tensor, ...]:
        """Views of this size, the last perhaps smaller, or of these sizes."""
        return shapes.split(self, split_size, dim)

    def stride(self: Any, dim: int | None = None) -> Any:
        """The elements from one index to the next, for each dimension or for one."""
        strides = tuple(step // self.array.itemsize for step in self.array.strides)
        return strides if dim is None else strides[dim]

    def type(self: Any, dtype: Any, non_blocking: bool = False) -> Tensor:
        """With this dtype, or that of a `FloatTensor` and its like, on the same device."""
        return converted(self, dtype.dtype if isinstance(dtype, types.TensorType) else dtype)

    def type_as(self: Any, other: Tensor) -> Tensor:
        """With the dtype and the device of `other`."""
        return converted(self, other.dtype, other.device)

    def view_as(self: Any, other: Tensor) -> Tensor:
        """`view` with the shape of `other`."""
        return shapes.view(self, other.shape)

    def reshape_as(self: Any, other: Tensor) -> Tensor:
        """`reshape` to the shape of `other`."""
        return shapes.reshape(self, other.shape)

    def expand_as(self: Any, other: Tensor) -> Tensor:
        """`expand` to the shape of `other`."""
        return shapes.expand(self, other.shape)

    def is_contiguous(self: Any) -> bool:
        """Whether the elements lie in C order without gaps."""
        return bool(self.array.flags.c_contiguous)

    def where(self: Any, condition: Tensor, other: Any) -> Any:
        """This tensor where the condition holds, else `other`."""
        return pointwise.where(condition, self, other)

    def copy_(self: Any, src: Any, non_blocking: bool = False) -> Tensor:
        """Writes `src` here: broadcast, cast, and from any device."""
        return overwrite(self, ops.asarray(src, self.dtype, device=self.array.device))

    def fill_(self: Any, value: Any) -> Tensor:
        """Writes `value` to every element, and returns this tensor."""
        is_number = type(value) is not Array and isinstance(value, numbers.Number)
        return overwrite(self, value) if is_number else self.copy_(value)

    def zero_(self: Any) -> Tensor:
        """Writes zero to every element, and returns this tensor."""
        return overwrite(self, 0)

    def __iter__(self: Any) -> Iterator[Tensor]:
        if self.ndim == 0:
            raise TypeError("iteration over a 0-d tensor")
        return iter(shapes.unbind(self))

    def __reversed__(self: Any) -> Tensor:
        return shapes.flip(self, 0)

    def __contains__(self: Any, value: Any) -> bool:
        return bool(ops.any(self == value))

    def __array_namespace__(self, /, *, api_version: str | None = None) -> ModuleType:
        """The standard's functions on tensors, through which gradients flow."""
        self.array.__array_namespace__(api_version=api_version)  # type: ignore[attr-defined]
        namespace: ModuleType = ops
        return namespace

    def __grilly_unwrap__(self: Any) -> tuple[xp.ndarray, Callable[[xp.ndarray], Tensor]]:
        """The array, and how `grilly.jit` makes a tensor like this one of another."""
        return self.array, _rebuild_requiring_grad if self.requires_grad else Tensor


def add_methods() -> None:
    members: dict[str, Any] = {}
    for module in (composites, pointwise, products, reductions, selection, shapes):
        members |= {name: getattr(module, name) for name in set(module.__all__) - _NOT_METHODS}
    for name in {*pointwise.__all__, *_ALSO_IN_PLACE} - _NOT_METHODS - _NOT_IN_PLACE:
        members[f"{name}_"] = _in_place(name, members[name])
    for name, function in _ARITHMETIC.items():
        members[f"__{name}__"] = _operator(function)
        members[f"__r{name}__"] = _reflected(function)
        members[f"__i{name}__"] = _in_place(name, function)
    del members["__imatmul__"]  # As in PyTorch, `x @= y` rebinds the name.
    for name in ("eq", "ne", "lt", "le", "gt", "ge"):
        members[f"__{name}__"] = _operator(members[name])
    members |= {name: _cast(name, dtype) for name, dtype in _CASTS.items()}
    class_machinery = ("__dict__", "__weakref__", "__module__", "__doc__", "__annotations__")
    members |= {
        name: value for name, value in vars(_Methods).items() if name not in class_machinery
    }
    for name, member in members.items():
        setattr(Tensor, name, member)
