"""`out=`, and the other arguments that say where a result goes."""

from __future__ import annotations

import functools
import inspect
import warnings
from collections.abc import Callable
from typing import Any, TypeVar, cast

from grilly_nn._runtime._dtypes import rank_of
from grilly_nn._runtime._layouts import strided
from grilly_nn._tensor.strides import in_format, resize_
from grilly_nn.autograd._graph import is_recorded
from grilly_nn.autograd._in_place import overwrite
from grilly_nn.autograd._tensor import Operation, Tensor

Function = TypeVar("Function", bound=Callable[..., Any])


def _check(name: str, result: Tensor, out: Any) -> None:
    if not isinstance(out, Tensor):
        raise TypeError(f"{name}: out must be a Tensor, not {type(out).__name__}")
    if is_recorded(result, out):
        raise RuntimeError(
            f"{name}: out= has no gradient, but an argument requires grad; use no_grad()"
        )
    if rank_of(result.dtype) > rank_of(out.dtype):
        raise RuntimeError(f"{name}: a result of {result.dtype} cannot be stored in {out.dtype}")


def _stored(name: str, result: Any, out: Any) -> Any:
    is_lone = isinstance(result, Tensor)
    results, outs = ((result,), (out,)) if is_lone else (result, out)
    if not isinstance(outs, tuple | list) or len(outs) != len(results):
        raise TypeError(f"{name}: out must be a tuple of {len(results)} tensors")
    for pair in zip(results, outs, strict=True):
        _check(name, *pair)
    for values, target in zip(results, outs, strict=True):
        if target.shape != values.shape:
            if target.numel():
                note = f"{name}: out is resized from {target.shape} to {values.shape}"
                warnings.warn(note, UserWarning, stacklevel=3)
            resize_(target, values.shape)
        overwrite(target, values)
    return out if is_lone else getattr(result, "_make", tuple)(outs)


def with_out(function: Function) -> Function:
    """Gives it `out=`: a tensor, or one for each result, which is resized and written to."""

    @functools.wraps(function, updated=())
    def call(*args: Any, out: Any = None, **options: Any) -> Any:
        result = function(*args, **options)
        return result if out is None else _stored(function.__name__, result, out)

    return cast(Function, call)


def bare(function: Function) -> Function:
    """What `with_out` was given, for the operators, which would pay for a call through it."""
    return cast(Function, getattr(function, "__wrapped__", function))


def placed_like(input: Tensor, options: dict[str, Any]) -> dict[str, Any]:
    """The options, with the dtype and the device of `input` unless they name others."""
    given = {name: value for name, value in options.items() if value is not None}
    return {"dtype": input.dtype, "device": input.device, **given}


def factory(make: Operation) -> Operation:
    """Gives a function with `dtype` and `device` the other arguments of all that make a leaf."""

    def call(
        *args: Any,
        requires_grad: bool = False,
        out: Tensor | None = None,
        memory_format: Any = None,
        layout: Any = strided,
        pin_memory: bool = False,
        **options: Any,
    ) -> Tensor:
        if layout is not strided and layout is not None:
            raise NotImplementedError(f"{make.__name__}: the only layout is strided, not {layout}")
        made = make(*args, **(placed_like(out, options) if isinstance(out, Tensor) else options))
        made = made if memory_format is None else in_format(made, memory_format)
        made = made if out is None else _stored(make.__name__, made, out)
        return made.requires_grad_() if requires_grad else made

    own = inspect.signature(make)
    added = [it for it in inspect.signature(call).parameters.values() if it.kind is it.KEYWORD_ONLY]
    functools.update_wrapper(call, make)
    parameters = sorted([*own.parameters.values(), *added], key=lambda it: it.kind)
    vars(call)["__signature__"] = own.replace(parameters=parameters)
    return call
