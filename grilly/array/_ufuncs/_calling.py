"""What the keywords of a ufunc's call mean: the loop's dtypes, the mask and the outputs."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from grilly import _native
from grilly._native import Array
from grilly._ops.elementwise.operations import OPERATIONS, ROWS
from grilly._ops.masked_write import assign_where
from grilly._runtime import _dtypes, _views
from grilly._runtime._dtypes import DType, OperandType
from grilly.array._common._arguments import broadcast_shape
from grilly.array._common._conversion import as_arrays, asarray, cast
from grilly.array._common._order import copy_in, fits, order_of
from grilly.array._common._out import deliver

_PYTHON_SCALARS = (bool, int, float, complex)


def as_operands(name: str, inputs: Sequence[Any], outputs: Sequence[Any] = ()) -> list[Any]:
    """Arrays on one device, which an output may choose. Python scalars stay, unless all are."""
    beside = [out for out in outputs if type(out) is Array]
    arrays = as_arrays(name, *beside, *[x for x in inputs if type(x) not in _PYTHON_SCALARS])
    if len(arrays) == len(beside):
        return as_arrays(name, *beside, *inputs)[len(beside) :] if beside else list(inputs)
    converted = iter(arrays[len(beside) :])
    return [x if type(x) in _PYTHON_SCALARS else next(converted) for x in inputs]


def type_of(operand: Any) -> OperandType:
    if type(operand) is Array:
        return operand.dtype
    return _dtypes.bool_ if type(operand) is bool else type(operand)


def loop_dtypes(
    ufunc: np.ufunc, types: Sequence[OperandType | None], signature: Any, **options: Any
) -> list[DType]:
    """NumPy's choice of a loop, given `signature`. bfloat16 goes where float16 would."""
    asked: list[Any] = []
    if isinstance(signature, tuple):
        asked = [None if entry is None else _dtypes.as_dtype(entry) for entry in signature]
    # Beside float16, bfloat16 promotes to float32. `is` keeps None from counting as float64.
    deciding = [entry for entry in asked if entry is not None] or types
    has_bfloat16 = any(map(_dtypes.is_bfloat16, deciding))
    has_float16 = any(entry is _dtypes.float16 for entry in deciding)
    stand_in = _dtypes.float32 if has_bfloat16 and has_float16 else _dtypes.float16

    def for_numpy(entries: Sequence[Any]) -> tuple[Any, ...]:
        return tuple([stand_in if _dtypes.is_bfloat16(entry) else entry for entry in entries])

    if signature is not None:
        options["signature"] = for_numpy(asked) if asked else signature
    chosen = map(_dtypes.as_dtype, ufunc.resolve_dtypes(for_numpy(types), **options))
    half = _dtypes.load_bfloat16() if has_bfloat16 and not has_float16 else _dtypes.float16
    return [half if dtype == _dtypes.float16 else dtype for dtype in chosen]


def in_chosen_loop(
    ufunc: np.ufunc, operands: list[Any], dtype: Any, signature: Any, casting: str
) -> list[Any]:
    """The operands in the dtypes that `dtype` or `signature` asks for, if `casting` allows that."""
    if dtype is not None:
        if signature is not None:
            raise TypeError(f"{ufunc.__name__}: give dtype or signature, not both")
        signature = (*[None] * ufunc.nin, *[dtype] * ufunc.nout)
    if signature is None and casting == "same_kind":
        return operands
    types = [*map(type_of, operands), *[None] * ufunc.nout]
    dtypes = loop_dtypes(ufunc, types, signature, casting=casting)
    if signature is None:
        return operands
    device = next((x.device for x in operands if type(x) is Array), None)
    return [asarray(x, wanted, device=device) for x, wanted in zip(operands, dtypes, strict=False)]


def outputs_of(name: str, count: int, positional: Sequence[Any], out: Any) -> tuple[Any, ...]:
    """An array or None for each of the `count` outputs."""
    if positional and out is not None:
        raise TypeError(f"{name}: out is given both by position and by name")
    if any(it is ... for it in positional):
        raise TypeError(f"{name}: out=... is only allowed as a keyword argument.")
    if isinstance(out, tuple) and any(it is ... for it in out):
        raise TypeError(f"{name}: must use `...` as `out=...` and not per-operand/in a tuple")
    if out is None or out is ...:
        outputs = (*positional, *[None] * (count - len(positional)))
    elif isinstance(out, tuple):
        outputs = out
    elif count == 1:
        outputs = (out,)
    else:
        raise TypeError(f"{name}: out must be a tuple of {count} arrays")
    if len(outputs) != count:
        raise ValueError(f"{name}: out must have one entry for each output, {count} in all")
    for output in outputs:
        if output is not None and not isinstance(output, Array | np.ndarray):
            raise TypeError(f"{name}: out must be an array, not {type(output).__name__}")
    return outputs


def mask_of(name: str, where: Any, beside: Array) -> Array | None:
    """The booleans of `where`, or None if it leaves nothing out."""
    if where is True:
        return None
    if isinstance(where, Array | np.ndarray) and where.dtype != _dtypes.bool_:
        raise TypeError(f"{name}: where must hold booleans, not {where.dtype}")
    return cast(as_arrays(name, beside, where)[1], _dtypes.bool_)


@functools.lru_cache(maxsize=1024, typed=True)
def _result_dtype(operation: str, default: DType, *types: OperandType) -> DType:
    """`default` is for the cache's key."""
    return ROWS[operation].resolve(types).output


def computes_into(operation: str, operands: Sequence[Any], out: Any) -> bool:
    """Computes straight into `out` if that has the result's dtype and shape. Returns whether."""
    if type(out) is not Array or not out._writable:
        return False
    if ROWS[operation].on_overflow and int in map(type, operands):
        return False
    dtype = _result_dtype(operation, _dtypes.default_float(), *map(type_of, operands))
    shapes = {x.shape for x in operands if type(x) is Array}
    if dtype != out.dtype or not shapes <= {out.shape, ()}:
        return False
    OPERATIONS[operation].into(out, *operands)
    return True


def finish(name: str, result: Array, out: Any, mask: Array | None, casting: str, order: Any) -> Any:
    """Gives `result` as the call asks for it. Without `out`, masked elements are zero."""
    if out is None:
        if mask is not None:
            result = OPERATIONS["where"](mask, result, result.dtype.type(0))
        return result if fits(name, order, result) else copy_in(name, order, result, result.dtype)
    order_of(name, order)
    shape = broadcast_shape(name, result.shape, out.shape, () if mask is None else mask.shape)
    if shape != out.shape:
        raise ValueError(f"{name}: out has shape {out.shape}, but the operands give {shape}")
    if mask is not None and _dtypes.can_cast(result.dtype, out.dtype, casting):
        result = cast(result, _dtypes.as_dtype(out.dtype))
        if type(out) is not Array:
            np.copyto(out, _native.read_host(result), where=_native.read_host(mask))
            return out
        assign_where(out, mask, result)
        return out
    whole = result if result.shape == shape else _views.broadcast(result, shape)
    return deliver(name, whole, out, casting)
