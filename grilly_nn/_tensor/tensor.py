"""`Tensor`: its place in the graph and its gradient. Its other methods come from `methods`."""

from __future__ import annotations

import copy
from collections.abc import Callable
from typing import Any, Self

import numpy as np

import grilly.array as xp
from grilly_nn._runtime import _printing
from grilly_nn._runtime._dtypes import INEXACT, get_default_dtype
from grilly_nn._runtime._hooks import Hooks
from grilly_nn._runtime._journal import current_journal
from grilly_nn._runtime._naming import public
from grilly_nn._tensor.methods.arranging import Arranging
from grilly_nn._tensor.methods.converting import Converting
from grilly_nn._tensor.methods.functions import Functions
from grilly_nn._tensor.methods.operators import Operators
from grilly_nn._tensor.methods.reading import Reading
from grilly_nn._tensor.methods.writing import Writing
from grilly_nn.autograd import _gradient_hooks as hooks
from grilly_nn.autograd._backward import backward
from grilly_nn.autograd._base import wrap
from grilly_nn.autograd._function import forbid_backward
from grilly_nn.autograd._graph import Edge, Node
from grilly_nn.autograd._recorded_grad import note_assignment, note_new_memory, note_read
from grilly_nn.autograd._tensor import Array, Size, _restore, detached
from grilly_nn.autograd._views import View

_ACROSS_JIT = (
    "jit: gradients do not cross the boundary of a jitted function; call backward inside it"
)


@public("grilly_nn")
class Tensor(Arranging, Converting, Functions, Operators, Reading, Writing, complete=True):
    """A Grilly array, `array`, with what backward needs to know of where it came from.

    `Tensor(array)` wraps a Grilly array without a copy. As in PyTorch, a tensor gives a view of it,
    other data is converted to the default dtype, and integers are the shape of an uninitialised
    tensor.

    >>> x = nn.tensor([1.0, 2.0], requires_grad=True)
    >>> (x * x).sum().backward()
    >>> x.grad
    tensor([2., 4.])
    """

    __slots__ = ()
    __array_priority__ = 1000
    __grilly_replayed__ = ("_edge", "_grad", "_version", "_view")
    __hash__ = object.__hash__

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
        made = wrap(self.array)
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

    def backward(
        self,
        gradient: Tensor | None = None,
        retain_graph: bool | None = None,
        create_graph: bool = False,
        inputs: Any = None,
    ) -> None:
        """Adds this tensor's gradient to the `grad` of each leaf: see `autograd.backward`."""
        backward((self,), (gradient,), retain_graph, create_graph, inputs)

    register_hook = hooks.register_hook
    register_post_accumulate_grad_hook = hooks.register_post_accumulate_grad_hook
    retain_grad = hooks.retain_grad

    def __repr__(self) -> str:
        values = xp.asnumpy(self.array)
        parts = [np.array2string(values, separator=", ", prefix="tensor(", **_printing.options)]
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
        kept_out = ("_gradient_hooks", "_accumulation_hooks")
        return {name: value for name, value in vars(self).items() if name not in kept_out}

    # Through the class, so that a pickle names only that.
    _restore = classmethod(_restore)

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return self._restore, (self.array, self.requires_grad), self._attributes() or None

    def __deepcopy__(self, memo: dict[int, Any]) -> Tensor:
        if not self.is_leaf:
            raise RuntimeError("deepcopy: the tensor is inside a graph; use detach() or clone()")
        made = memo[id(self)] = _restore(type(self), self.array.copy("K"), self._is_source)
        if not isinstance(self, Parameter):
            made._grad = copy.deepcopy(self._grad, memo)
        vars(made).update(copy.deepcopy(self._attributes(), memo))
        return made

    def __grilly_unwrap__(self) -> tuple[xp.ndarray, Callable[[xp.ndarray], Tensor]]:
        """The array, and how `grilly.jit` makes a tensor like this one of another."""
        return self.array, _rebuild_requiring_grad if self.requires_grad else Tensor


@public("grilly_nn")
class Parameter(Tensor):
    """A tensor that a module registers when it is assigned. It shares the memory of `data`."""

    __slots__ = ()

    def __init__(self, data: Any = (), requires_grad: bool = True) -> None:
        super().__init__(detached(data), requires_grad=requires_grad)

    def __repr__(self) -> str:
        return f"Parameter containing:\n{super().__repr__()}"


def _rebuild_requiring_grad(array: xp.ndarray) -> Tensor:
    result = Tensor(array)
    forbid_backward((result,), (), _ACROSS_JIT)
    return result
