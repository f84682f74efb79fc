"""Makes public functions of the table's rows."""

import importlib
from collections.abc import Callable, Sequence
from typing import Any, Protocol, TypeVar

import numpy as np

from grilly import _native
from grilly._native import Array
from grilly._ops.special_functions import on_host
from grilly._ops.special_functions.alone import alone, fuses
from grilly._ops.special_functions.table import COMPLEX_ON_HOST, OPERATIONS, ROWS
from grilly._runtime import _dtypes, _views
from grilly.array._common._arguments import ArrayLike, DTypeLike, broadcast_shape
from grilly.array._common._conversion import as_array, asarray, cast
from grilly.array._common._foreign import has_foreign
from grilly.array._common._function import planned
from grilly.array._common._on_host import run_for_foreign
from grilly.array._ufuncs._calling import as_operands, finish, mask_of, outputs_of, type_of
from grilly.array.special._masked import keeping_masks

_Function = TypeVar("_Function", bound=Callable[..., Any])


class Unary(Protocol):
    def __call__(self, x: ArrayLike, /, out: Any = None, **options: Any) -> Array: ...


class Binary(Protocol):
    def __call__(
        self, x1: ArrayLike, x2: ArrayLike, /, out: Any = None, **options: Any
    ) -> Array: ...


class Ternary(Protocol):
    def __call__(
        self, x1: ArrayLike, x2: ArrayLike, x3: ArrayLike, /, out: Any = None, **options: Any
    ) -> Array: ...


def _in_dtype(operands: Sequence[Any], dtype: _dtypes.DType) -> list[Array]:
    device = next((it.device for it in operands if type(it) is Array), None)
    return [asarray(it, dtype, device=device) for it in operands]


def _evaluate_alone(name: str, operands: Sequence[Any]) -> Array:
    operands = as_operands(name, operands)
    loop = ROWS[name].resolve([*map(type_of, operands)])
    arrays = _in_dtype(operands, loop.inputs[0])
    shape = broadcast_shape(name, *(array.shape for array in arrays))
    spread = [it if it.shape == shape else _views.broadcast(it, shape) for it in arrays]
    return _native.as_scalar(cast(alone(name)(*spread), loop.output))


def evaluate(name: str, *operands: Any) -> Array:
    """Runs a row of the table."""
    if name in COMPLEX_ON_HOST and (z := as_array(operands[0])).dtype.kind == "c":
        return _native.as_scalar(alone(name)(z))
    return OPERATIONS[name](*operands) if fuses(name) else _evaluate_alone(name, operands)


def _with_keywords(
    name: str,
    operands: Sequence[Any],
    out: Any,
    /,
    *,
    where: Any = True,
    dtype: DTypeLike | None = None,
    casting: str = "same_kind",
    order: str | None = "K",
) -> Array:
    """`evaluate`, with the keywords of a ufunc."""
    (output,) = outputs_of(name, 1, (), out)
    operands = as_operands(name, operands, (output, where))
    if dtype is not None:
        wanted = _dtypes.as_dtype(dtype)
        given = [
            _dtypes.promote([it, wanted] if isinstance(it, type) else [it])
            for it in map(type_of, operands)
        ]
        is_allowed = all(_dtypes.can_cast(it, wanted, casting) for it in given)
        if not is_allowed or ROWS[name].resolve([wanted] * len(given)).output != wanted:
            raise TypeError(f"{name}: cannot compute in {wanted} by the rule {casting!r}")
        operands = _in_dtype(operands, wanted)
    result = evaluate(name, *operands)
    finished: Array = finish(name, result, output, mask_of(name, where, result), casting, order)
    return finished


def call(name: str, operands: Sequence[Any], out: Any, /, **options: Any) -> Array:
    """Runs a row for any operands. Those of other libraries keep their masks and labels."""

    def compute(*plain: Any) -> Array:
        if out is None and not options:
            return evaluate(name, *plain)
        return _with_keywords(name, plain, out, **options)

    if not has_foreign((*operands, out)):
        return compute(*operands)
    scipys = on_host.has_scipy() and getattr(importlib.import_module("scipy.special"), name, None)
    result: Array = (
        run_for_foreign(scipys, operands, {"out": out, **options})
        if isinstance(scipys, np.ufunc)
        else keeping_masks(compute, *operands)
    )
    return result


def _published(function: _Function, name: str, summary: str) -> _Function:
    function.__name__ = function.__qualname__ = name
    note = "\n\nComplex input is computed by SciPy on the host, and waits."
    function.__doc__ = summary + note * (name in COMPLEX_ON_HOST)
    return planned(function)


def unary(name: str, summary: str) -> Unary:
    def function(x: ArrayLike, /, out: Any = None, **options: Any) -> Array:
        if type(x) is Array and out is None and not options:
            return evaluate(name, x)
        return call(name, (x,), out, **options)

    return _published(function, name, summary)


def binary(name: str, summary: str) -> Binary:
    def function(x1: ArrayLike, x2: ArrayLike, /, out: Any = None, **options: Any) -> Array:
        return call(name, (x1, x2), out, **options)

    return _published(function, name, summary)


def ternary(name: str, summary: str) -> Ternary:
    def function(
        x1: ArrayLike, x2: ArrayLike, x3: ArrayLike, /, out: Any = None, **options: Any
    ) -> Array:
        return call(name, (x1, x2, x3), out, **options)

    return _published(function, name, summary)
