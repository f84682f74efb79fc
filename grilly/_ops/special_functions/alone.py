"""Runs a row of the table as a primitive of the row's name, with a kernel of its own.

A fused kernel holds four copies of each function and is compiled for each expression and layout.
For the iterative functions that takes seconds, and memory traffic is the least of their costs.
"""

import functools
from collections.abc import Callable

import numpy as np

from grilly import _native
from grilly._compiler.shader import workgroups_for
from grilly._native import Array
from grilly._ops.pieces import long_shader, work_in
from grilly._ops.primitive import Outline, Result, primitive
from grilly._ops.special_functions import on_host
from grilly._ops.special_functions.table import COMPLEX_ON_HOST, NEEDS_SCIPY, ROWS, UNFUSED
from grilly._runtime import _views
from grilly._runtime._fallbacks import note_fallback

# More than the host is ever given for being quicker.
_ENDLESS_STEPS = 1 << 62
# Multiply-adds for each unit of a row's cost, which does not count the turns of its loops.
_WORK_PER_COST = 16


def fuses(name: str) -> bool:
    """Whether the row is an elementwise operation, which gives tiny work to the host."""
    return name not in UNFUSED and (name not in NEEDS_SCIPY or on_host.has_scipy())


def _rule(x: Array, *others: Array) -> Outline:
    """The operands have the result's shape and dtype. Without SciPy, tiny work is a shader's."""
    return Outline(Result(x.shape, x.dtype), x.size if on_host.has_scipy() else _ENDLESS_STEPS)


@np.errstate(all="ignore")
def _through_host(name: str, z: Array) -> Array:
    note_fallback(f"special.{name} of {z.dtype}", z.device)
    values = np.array(ROWS[name].numpy(_native.read_host(z)), z.dtype, order="C")
    return _native.adopt_host(z.device._context, values)


def _on_device(name: str, *operands: Array) -> Array:
    first = operands[0]
    if name in COMPLEX_ON_HOST and first.dtype.kind == "c":
        return _through_host(name, first)
    result = _views.allocate(first, first.shape, first.dtype)
    flat = [_views.contiguous(it) if any(it._strides) else it for it in operands]
    x, y, z = (*flat, flat[0], flat[0])[:3]
    steps = [int(any(operand._strides)) for operand in (x, y, z)]
    loop = ROWS[name].resolve([first.dtype] * len(operands))
    work = work_in(loop.inputs[0], _WORK_PER_COST * loop.cost * result.size)
    long_shader("math/special/alone.comp", work, T=result.dtype, FUNCTION=loop.glsl).launch(
        workgroups_for(result.size), x=x, y=y, z=z, result=result, count=result.size, steps=steps
    )
    return result


@functools.cache
def alone(name: str) -> Callable[..., Array]:
    """An observer hears of it as of an elementwise operation."""
    return primitive(name, _rule, host=ROWS[name].numpy, device=functools.partial(_on_device, name))
