"""How a vector is shared among workgroups that each leave a part of an inner product."""

from grilly._compiler.shader import WORKGROUP_SIZE
from grilly._runtime._counts import ceiling_divide

IN_FLIGHT = 4  # elements that an invocation loads before it uses the first
STEP_ELEMENTS = IN_FLIGHT * WORKGROUP_SIZE
# This bounds an invocation's running time and its rounding error.
_MOST_STEPS = 64


def split(extent: int, most_parts: int) -> dict[str, int]:
    """A kernel's `extent`, `part_length` and `parts`. Only a huge vector has more parts."""
    steps = min(ceiling_divide(extent, most_parts * STEP_ELEMENTS), _MOST_STEPS)
    length = steps * STEP_ELEMENTS
    return {"extent": extent, "part_length": length, "parts": ceiling_divide(extent, length)}
