"""What a tensor holds. Its operators and most of its methods are added by `_methods.py`."""

from __future__ import annotations

import copy
import math
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, Self

import numpy as np

import grilly.array as xp
from grilly_nn._runtime import _devices
from grilly_nn._runtime._dtypes import FLOATING, INEXACT, DType, get_default_dtype
from grilly_nn._runtime._hooks import Hooks
from grilly_nn._runtime._journal import current_journal
from grilly_nn.autograd._recorded_grad import note_assignment, note_new_memory, note_read

if TYPE_CHECKING:
    from grilly_nn.autograd._graph import Edge, Node
    from grilly_nn.autograd._views import View

Array = xp.ndarray


class Size(tuple[int, ...]):
    """A shape, as `Tensor.size()` returns it."""

    def numel(self) -> int:
        """The product of the extents."""
        return math.prod(self)


class _Size(int):
    """The standard's `x.size`, the number of elements, that is also PyTorch's `x.size(dim)`."""

    extents: tuple[int, ...]

    def __call__(self, dim: int | None = None) -> Any:
        if dim is None:
            return Size(self.extents)
        if not -len(self.extents) <= dim < len(self.extents):
            raise IndexError(f"size: dimension {dim} is out of range for shape {self.extents}")
        return self.extents[dim]


class Tensor:
    """A Grilly array, `array`, with what backward needs to know of where it came from.

    `Tensor(array)` wraps a Grilly array without a copy. As in PyTorch, a tensor gives a view of it,
    other data is converted to the default dtype, and integers are the shape of an uninitialised
    tensor.

    >>> x = nn.tensor([1.0, 2.0], requires_grad=True)
    >>> (x * x).sum().backward()
    >>> x.grad
    tensor([2., 4.])
    """

    __slots__ = (
        "__dict__",
        "__weakref__",
        "_edge",
        "_grad",
        "_is_source",
        "_version",
        "_view",
        "array",
    )
    __module__ = "grilly_nn"
    __array_priority__ = 1000
    __grilly_replayed__ = ("_edge", "_grad", "_version", "_view")

    array: xp.ndarray
    _edge: Edge | None  # the operation that made it, if that was recorded
    _is_source: bool  # a leaf that requires grad
    _grad: Tensor | None
    _version: list[int]  # counts writes; shared by all that share the memory
    _view: View | None
    _gradient_hooks: Hooks | None = None
    _accumulation_hooks: Hooks | None = None

    def __init__(self, data: Any = (), *extents: int, requires_grad: bool = False) -> None:
        self._version = [0]
        self._edge = self._grad = self._view = None
        self._is_source = False
        if type(data) is Array and not extents:
            self.array = data
        elif isinstance(data, Tensor) and not extents:
            is_leaf = requires_grad or isinstance(self, Parameter)
            alias = data.detach() if is_leaf else data[...]
            self.array, self._version = alias.array, alias._version
            self._edge, self._view = alias._edge, alias._view
        elif isinstance(data, int | np.integer | Size):
            shape = data if isinstance(data, Size) else (int(data), *extents)
            self.array = xp.empty(shape, dtype=get_default_dtype())
        elif extents:
            raise TypeError("a tensor is made from data or from extents, not from both")
        else:
            self.array = xp.asarray(data, dtype=get_default_dtype(), copy=True)
        if requires_grad:
            self.requires_grad = True

    @property
    def shape(self) -> tuple[int, ...]:
        """The extent of each dimension."""
        # A Size, since `Tensor(x.shape)` takes it for extents and a plain tuple for data.
        return Size(self.array.shape)

    @property
    def ndim(self) -> int:
        """The number of dimensions."""
        return self.array.ndim

    @property
    def dtype(self) -> DType:
        """The type of the elements, as a NumPy dtype."""
        return self.array.dtype

    @property
    def device(self) -> _devices.device:
        """Where the elements are."""
        return _devices.described(self.array.device)

    @property
    def size(self) -> _Size:
        """Called, the shape or one extent. Not called, the number of elements."""
        size = _Size(self.array.size)
        size.extents = self.array.shape
        return size

    @property
    def is_cuda(self) -> bool:
        """Whether it is on a Vulkan device, of any make."""
        return self.array.device.kind != "host"

    @property
    def nbytes(self) -> int:
        """The size of the elements in bytes."""
        return self.array.nbytes

    @property
    def grad_fn(self) -> Node | None:
        """The recorded operation that made this tensor."""
        if self._view is not None:
            self._view.refresh(self)
        maker = self._edge and self._edge[0]
        return None if isinstance(maker, Tensor) else maker

    @property
    def is_leaf(self) -> bool:
        """Whether no recorded operation made it."""
        return self.grad_fn is None

    @property
    def requires_grad(self) -> bool:
        """Whether operations on it are recorded for backward. Only a leaf's can be set."""
        if self._view is not None:
            self._view.refresh(self)
        return self._is_source or self._edge is not None

    @requires_grad.setter
    def requires_grad(self, wanted: bool) -> None:
        if not self.is_leaf:
            if not wanted:
                raise RuntimeError("requires_grad can change only on a leaf; use detach()")
            return
        if wanted and self.array.dtype.kind not in INEXACT:
            raise RuntimeError(
                f"only floating and complex tensors can require grad, not {self.dtype}"
            )
        self._is_source, self._edge = bool(wanted), None
        if journal := current_journal():
            journal.assign(self, "_is_source", self._is_source)
        if wanted:
            self._view = None

    @property
    def grad(self) -> Tensor | None:
        """The sum of the gradients that backward has left here, or None."""
        if journal := current_journal():
            note_read(journal, self)
        return self._grad

    @grad.setter
    def grad(self, grad: Tensor | None) -> None:
        if grad is not None:
            if not isinstance(grad, Tensor):
                raise TypeError(f"grad must be a Tensor or None, not {type(grad).__name__}")
            theirs, ours = ((x.shape, str(x.dtype), str(x.device)) for x in (grad, self))
            if theirs != ours:
                raise RuntimeError(f"a grad of {theirs} does not fit a tensor of {ours}")
        self._grad = grad
        if journal := current_journal():
            note_assignment(journal, self)

    @grad.deleter
    def grad(self) -> None:
        self.grad = None

    @property
    def data(self) -> Tensor:
        """As `detach()`. Assigning to it makes this tensor use the other's memory."""
        return self.detach()

    @data.setter
    def data(self, other: Tensor) -> None:
        if not isinstance(other, Tensor):
            raise TypeError(f"data must be a Tensor, not {type(other).__name__}")
        if other.array is self.array:
            return
        if self.requires_grad and other.dtype.kind not in INEXACT:
            raise RuntimeError(f"a tensor that requires grad cannot hold {other.dtype}")
        self.array, self._version, self._view = other.array, other._version, None
        if journal := current_journal():
            note_new_memory(journal, self)

    def detach(self) -> Tensor:
        """A tensor that shares this one's memory and is outside the graph."""
        made = Tensor(self.array)
        made._version = self._version
        return made

    def detach_(self) -> Self:
        """Takes this tensor out of the graph."""
        self._edge = self._view = None
        self._is_source = False
        return self

    def requires_grad_(self, requires_grad: bool = True) -> Self:
        """Sets `requires_grad`, and returns this tensor."""
        self.requires_grad = requires_grad
        return self

    def dim(self) -> int:
        """The number of dimensions."""
        return self.array.ndim

    def numel(self) -> int:
        """The number of elements."""
        return self.array.size

    def element_size(self) -> int:
        """The size of one element in bytes."""
        return self.array.itemsize

    def is_floating_point(self) -> bool:
        """Whether the dtype is a real floating one."""
        return self.array.dtype.kind in FLOATING

    def is_complex(self) -> bool:
        """Whether the dtype is complex."""
        return self.array.dtype.kind == "c"

    def item(self) -> Any:
        """The only element as a Python scalar. Waits for the device."""
        if self.array.size != 1:
            raise RuntimeError(f"a tensor of shape {self.shape} is not one number")
        return self.array.item()

    def tolist(self) -> Any:
        """The elements as nested lists. Waits for the device."""
        return self.array.tolist()

    def numpy(self, *, force: bool = False) -> np.ndarray[Any, Any]:
        """A NumPy array that shares the elements. Waits for the device.

        While it lives, each operation on a GPU tensor uploads it first. `force`, like
        `cpu().numpy()`, gives a copy of a GPU tensor instead.
        """
        if self.requires_grad and not force:
            raise RuntimeError("numpy: the tensor requires grad; use tensor.detach().numpy()")
        return xp.asnumpy(self.array) if force and self.is_cuda else np.asarray(self.array)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray[Any, Any]:
        return np.array(self.numpy(), dtype, copy=copy)

    def __dlpack__(self, **options: Any) -> Any:
        if self.requires_grad:
            raise BufferError("the tensor requires grad; export tensor.detach()")
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return self.array.__dlpack_device__()

    def __len__(self) -> int:
        return len(self.array)

    def __bool__(self) -> bool:
        return bool(self.item())

    def _number(self) -> Any:
        # A ValueError, as in PyTorch: matplotlib catches it to tell a row from a number.
        if self.array.size != 1:
            raise ValueError(f"a tensor of shape {self.shape} is not one number")
        return self.array.item()

    def __int__(self) -> int:
        return int(self._number())

    def __float__(self) -> float:
        return float(self._number())

    def __complex__(self) -> complex:
        return complex(self._number())

    def __index__(self) -> int:
        if self.dtype.kind not in "iu" or self.array.size != 1:
            raise TypeError("only a tensor of one integer can be an index")
        return int(self.item())

    def __hash__(self) -> int:
        return id(self)

    def __format__(self, specification: str) -> str:
        return (
            format(self.item(), specification)
            if self.ndim == 0
            else format(str(self), specification)
        )

    def __repr__(self) -> str:
        values = xp.asnumpy(self.array)
        parts = [np.array2string(values, separator=", ", precision=4, prefix="tensor(")]
        if values.size == 0 and self.ndim > 1:
            parts.append(f"size={self.shape}")
        if self.dtype not in (get_default_dtype(), "int64", "bool"):
            parts.append(f"dtype={self.dtype}")
        if self.grad_fn is not None:
            parts.append(f"grad_fn={self.grad_fn}")
        elif self.requires_grad:
            parts.append("requires_grad=True")
        return f"tensor({', '.join(parts)})"

    def _attributes(self) -> dict[str, Any]:
        hooks = ("_gradient_hooks", "_accumulation_hooks")
        return {name: value for name, value in vars(self).items() if name not in hooks}

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return _restore, (type(self), self.array, self.requires_grad), self._attributes() or None

    def __deepcopy__(self, memo: dict[int, Any]) -> Tensor:
        if not self.is_leaf:
            raise RuntimeError("deepcopy: the tensor is inside a graph; use detach() or clone()")
        made = memo[id(self)] = _restore(type(self), self.array.copy("K"), self._is_source)
        if not isinstance(self, Parameter):
            made._grad = copy.deepcopy(self._grad, memo)
        vars(made).update(copy.deepcopy(self._attributes(), memo))
        return made

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...
        def __getitem__(self, key: Any) -> Tensor: ...
        def __setitem__(self, key: Any, value: Any) -> None: ...
        def __iter__(self) -> Iterator[Tensor]: ...
        def __eq__(self, other: object) -> Tensor: ...  # type: ignore[override]
        def __ne__(self, other: object) -> Tensor: ...  # type: ignore[override]
        def __neg__(self) -> Tensor: ...
        def _operator(self, other: Any) -> Tensor: ...

        __pos__ = __abs__ = __invert__ = __neg__
        __add__ = __sub__ = __mul__ = __truediv__ = __floordiv__ = __mod__ = _operator
        __radd__ = __rsub__ = __rmul__ = __rtruediv__ = __rfloordiv__ = __rmod__ = _operator
        __pow__ = __rpow__ = __matmul__ = __rmatmul__ = __and__ = __or__ = __xor__ = _operator
        __lt__ = __le__ = __gt__ = __ge__ = __lshift__ = __rshift__ = _operator


class Parameter(Tensor):
    """A tensor that a module registers when it is assigned. It shares the memory of `data`."""

    __slots__ = ()
    __module__ = "grilly_nn"

    def __init__(self, data: Any = (), requires_grad: bool = True) -> None:
        super().__init__(_detached(data), requires_grad=requires_grad)

    def __repr__(self) -> str:
        return f"Parameter containing:\n{super().__repr__()}"


class _Variable:
    """PyTorch's old name for a tensor. Called, it gives a leaf that shares the data's memory."""

    def __call__(self, data: Any = (), requires_grad: bool = False) -> Tensor:
        return Tensor(_detached(data), requires_grad=requires_grad)

    def __instancecheck__(self, value: Any) -> bool:
        return isinstance(value, Tensor)


Variable = _Variable()


def _detached(data: Any) -> Any:
    return data.detach() if isinstance(data, Tensor) else data


def _restore(cls: type[Tensor], array: xp.ndarray, requires_grad: bool) -> Tensor:
    made = cls.__new__(cls)
    Tensor.__init__(made, array, requires_grad=requires_grad)
    return made


def unwrapped(value: Any) -> Any:
    """The array of a tensor; anything else as it is."""
    return value.array if isinstance(value, Tensor) else value


def increment_version(tensor: Tensor) -> None:
    """Tells backward that `tensor.array` has been written to directly."""
    tensor._version[0] += 1
    if journal := current_journal():
        journal.wrote(tensor._version)


Operation = Callable[..., Tensor]
