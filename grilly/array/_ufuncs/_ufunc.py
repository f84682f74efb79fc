"""The type of `add`, `sin` and the other elementwise functions."""

import operator
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Generic, TypeVar, cast

import numpy as np

from grilly import _native
from grilly._native import Array
from grilly.array._common._arguments import MOST_DIMENSIONS, ArrayLike, Axes, DTypeLike
from grilly.array._common._conversion import as_arrays
from grilly.array._common._deprecations import deprecated
from grilly.array._common._foreign import NUMBERS, routed
from grilly.array._common._trapping import is_users
from grilly.array._ufuncs import _at, _calling, _reducing
from grilly.array._ufuncs._members import NO_VALUE, NativeCall, planned_method, python_signature
from grilly.array._ufuncs._method import Method
from grilly.array._ufuncs._wrapping import wrapped

Result = TypeVar("Result", Array, tuple[Array, Array])

# Older versions of NumPy make an array of a Python number here.
_OUTER_ADAPTS_SCALARS = np.add.outer(1.0, np.ones(1, np.float32)).dtype == np.float32


class _UfuncType(type):
    def __instancecheck__(cls, instance: Any) -> bool:
        """NumPy's ufuncs count, and those of SciPy and of `frompyfunc` with them."""
        numpys = getattr(instance, "_ufunc", instance)
        return super().__instancecheck__(instance) or isinstance(numpys, np.ufunc)


class ufunc(Generic[Result], metaclass=_UfuncType):
    """A function that works element by element, as `numpy.ufunc` does.

    A call returns a new array, pending on a Vulkan device, and does not wait. Its keywords:

    | Keyword | Effect |
    |---|---|
    | `out` | the array, or a tuple of them, to write and return. A NumPy array waits |
    | `where` | the elements to write. Without `out`, the others are zero |
    | `dtype`, `signature`, `casting` | the dtypes to compute in, and the casts allowed |
    | `order` | the memory order of the result; by default that of the operands |
    | `subok` | none, since arrays have no subclasses |
    """

    __module__ = "grilly.array"

    def __init__(
        self, numpy: np.ufunc, compute: Callable[..., Result], doc: str | None, operation: str = ""
    ) -> None:
        self._numpy = numpy
        self._compute: Callable[..., Result] = compute
        self._operation = operation
        self.__name__ = self.__qualname__ = numpy.__name__
        self.__doc__ = doc
        self.nin: int = numpy.nin
        self.nout: int = numpy.nout
        self.nargs: int = numpy.nargs
        self.identity, self.signature = numpy.identity, numpy.signature
        self.__signature__ = python_signature(type(self)._call, self.nin, self.nout)
        self._function = _native.Function(self._routed_call)
        self._function.__qualname__ = self.__name__
        self._function._shortcut = (
            _native.operation_shortcut(compute)
            if isinstance(compute, _native.Operation)
            else getattr(compute, "_shortcut", None)
        )

    if TYPE_CHECKING:

        def __call__(self, *arguments: Any, **options: Any) -> Result: ...

    else:
        __call__ = NativeCall(operator.attrgetter("_function"))

    def __repr__(self) -> str:
        return f"<ufunc {self.__name__!r}>"

    # NumPy hands its own ufunc to `__array_ufunc__`, where programs compare it or look it up.
    def __eq__(self, other: object) -> bool:
        return other is self or other is vars(np).get(self.__name__, self)

    def __hash__(self) -> int:
        return hash(vars(np).get(self.__name__, self.__name__))

    def __reduce__(self) -> str:
        return self.__name__

    @property
    def types(self) -> list[str]:
        """The loops, as NumPy's character codes: `"ff->f"` takes two float32 to one."""
        return list(self._numpy.types)

    @property
    def ntypes(self) -> int:
        return len(self.types)

    def resolve_dtypes(
        self,
        dtypes: tuple[Any, ...],
        *,
        signature: Any = None,
        casting: Any = None,
        reduction: bool = False,
    ) -> tuple[Any, ...]:
        """The dtypes of the loop for these operands and outputs; None is an output to be found."""
        given = {"signature": signature, "casting": casting}
        options = {name: value for name, value in given.items() if value is not None}
        return self._numpy.resolve_dtypes(dtypes, reduction=reduction, **options)

    def _routed_call(self, *arguments: Any, **options: Any) -> Any:
        """A call that neither the shortcut nor a plan has taken."""
        are_numbers = not options and NUMBERS.issuperset(map(type, arguments))
        if are_numbers and len(arguments) == self.nin and is_users(sys._getframe(1)):
            return self._numpy(*arguments)
        numpys = getattr(np, self.__name__, self._numpy)
        result = routed(self.__name__, self._checked_call, numpys, arguments, options)
        is_new = len(arguments) == self.nin and "out" not in options
        return wrapped(result, self, arguments) if is_new else result

    def _checked_call(self, *arguments: Any, **options: Any) -> Result:
        if not options and len(arguments) == self.nin:
            return self._compute(*arguments)
        if not self.nin <= len(arguments) <= self.nargs:
            raise TypeError(
                f"{self.__name__} takes from {self.nin} to {self.nargs} positional arguments,"
                f" not {len(arguments)}"
            )
        if len(arguments) > self.nin and self.__name__ in ("maximum", "minimum"):
            # The third is `out`, and is easily meant as another operand.
            opening = "Passing more than 2 positional arguments to np.maximum and np.minimum"
            deprecated("2.4", f"{opening} is deprecated; give the output as out=")
        if "sig" in options and "signature" not in options:
            options["signature"] = options.pop("sig")
        for keyword in options:
            if keyword not in (self._call.__kwdefaults__ or ()):
                raise TypeError(f"{self.__name__} got an unexpected keyword argument {keyword!r}")
        return cast(Result, self._call(arguments, **options))

    def _call(
        self,
        arguments: tuple[Any, ...],
        *,
        out: Any = None,
        where: Any = True,
        casting: str = "same_kind",
        order: str | None = "K",
        dtype: DTypeLike | None = None,
        subok: bool = True,
        signature: Any = None,
    ) -> Any:
        name = self.__name__
        outputs: tuple[Any, ...] = _calling.outputs_of(name, self.nout, arguments[self.nin :], out)
        operands = _calling.as_operands(name, arguments[: self.nin], (*outputs, where))
        operands = _calling.in_chosen_loop(self._numpy, operands, dtype, signature, casting)
        is_direct = self._operation and where is True and order == "K"
        if is_direct and _calling.computes_into(self._operation, operands, outputs[0]):
            return outputs[0]
        computed = self._compute(*operands)
        results = computed if isinstance(computed, tuple) else (computed,)
        mask = _calling.mask_of(name, where, results[0])
        finished = [
            _calling.finish(name, result, output, mask, casting, order)
            for result, output in zip(results, outputs, strict=True)
        ]
        if out is ...:
            finished = [result[...] for result in finished]
        return finished[0] if self.nout == 1 else tuple(finished)

    def _method(self, method: str, operands: tuple[int, ...] = (2,)) -> Method:
        name = f"{self.__name__}.{method}"
        if self.signature is not None:
            raise (TypeError if method == "at" else RuntimeError)(
                f"{name}: only elementwise functions have this method"
            )
        if self.nin not in operands or self.nout != 1:
            raise ValueError(f"{name}: this method is for functions of two operands and one result")
        return Method(name, self._numpy, self._operation)

    @planned_method
    def reduce(
        self,
        array: ArrayLike,
        axis: Axes = 0,
        dtype: DTypeLike | None = None,
        out: Any = None,
        keepdims: bool = False,
        initial: Any = NO_VALUE,
        where: ArrayLike = True,
    ) -> Array:
        """Applies the function between the elements along `axis`. Does not wait.

        On a Vulkan device an associative function is a tree of fixed shape. Any other, such as
        `subtract`, takes one step after another, which is slow along a long axis.

        >>> maximum.reduce([[1, 5], [7, 3]], axis=1, initial=6).tolist()
        [6, 7]
        """
        method = self._method("reduce")
        return _reducing.reduce(method, array, axis, dtype, out, keepdims, initial, where)

    @planned_method
    def accumulate(
        self, array: ArrayLike, axis: int = 0, dtype: DTypeLike | None = None, out: Any = None
    ) -> Array:
        """What `reduce` gives for each leading part of `axis`. Does not wait.

        >>> maximum.accumulate([2, 1, 5, 3]).tolist()
        [2, 2, 5, 5]
        """
        return _reducing.accumulate(self._method("accumulate"), array, axis, dtype, out)

    @planned_method
    def reduceat(
        self,
        array: ArrayLike,
        indices: ArrayLike,
        axis: int = 0,
        dtype: DTypeLike | None = None,
        out: Any = None,
    ) -> Array:
        """Reduces from each index up to the next, or to the end. Waits, to check the indices.

        Where the next index is not greater, the result is the element at the index.

        >>> add.reduceat([1, 2, 3, 4, 5], [0, 2]).tolist()
        [3, 12]
        """
        return _reducing.reduceat(self._method("reduceat"), array, indices, axis, dtype, out)

    @planned_method
    def outer(self, A: ArrayLike, B: ArrayLike, /, **options: Any) -> Result:
        """The function of every pair of elements, with the axes of `A` first. Does not wait.

        >>> subtract.outer([10, 20], [1, 2]).tolist()
        [[9, 8], [19, 18]]
        """
        name = f"{self.__name__}.outer"
        if self.signature is not None:
            raise TypeError(f"{name}: only elementwise functions have this method")
        if self.nin != 2:
            raise ValueError(f"{name}: this method is for functions of two operands")
        if _OUTER_ADAPTS_SCALARS and {type(A), type(B)} & {int, float, complex}:
            return self(A, B, **options)
        left, right = as_arrays(name, A, B)
        if left.ndim + right.ndim > MOST_DIMENSIONS:
            raise ValueError(f"{name}: the result would have more than {MOST_DIMENSIONS} axes")
        column = left[(...,) + (None,) * right.ndim]
        return self(column, right, **options)

    @planned_method
    def at(self, a: Any, indices: Any, b: ArrayLike | None = None, /) -> None:
        """Like `a[indices] = f(a[indices], b)`, but a repeated index takes effect every time.

        Results repeat bit for bit. Integer indices do not wait; a mask does. On a Vulkan device
        the values for one element are joined as in `reduce`, and an index out of bounds makes
        reading `a` raise IndexError.

        >>> counts = zeros(3, dtype=int64)
        >>> add.at(counts, [0, 2, 2], 1)
        >>> counts.tolist()
        [1, 0, 2]
        """
        method = self._method("at", (1, 2))
        if (b is None) != (self.nin == 1):
            wanted = "takes no" if self.nin == 1 else "needs a"
            raise ValueError(f"{method.name} {wanted} second operand")
        _at.at(method, a, indices, *([] if b is None else [b]))
