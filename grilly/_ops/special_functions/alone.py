"""Launches a row of the table as a kernel of its own.

A fused kernel holds four copies of each function and is compiled for each expression and layout.
For the iterative functions that takes seconds, and memory traffic is the least of their costs.
"""

from collections.abc import Sequence

from grilly._compiler.loops import Loop
from grilly._compiler.shader import shader, workgroups_for
from grilly._native import Array
from grilly._runtime import _views


def launch(loop: Loop, operands: Sequence[Array], shape: Sequence[int]) -> Array:
    """The operands have the loop's input dtype, and so has the result."""
    result = _views.allocate(operands[0], shape, loop.inputs[0])
    if result.size == 0:
        return result
    flat = [
        it if it.size == 1 else _views.contiguous(_views.broadcast(it, shape)) for it in operands
    ]
    x, y, z = (*flat, flat[0], flat[0])[:3]
    steps = [int(operand.size > 1) for operand in (x, y, z)]
    kernel = shader("math/special/alone.comp", T=result.dtype, FUNCTION=loop.glsl)
    kernel.launch(
        workgroups_for(result.size), x=x, y=y, z=z, result=result, count=result.size, steps=steps
    )
    return result
