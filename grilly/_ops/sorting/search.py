"""Questions to a sorted 1-d array, which must not be empty."""

from grilly._compiler.shader import ceiling_divide, shader, workgroups_for
from grilly._native import Array
from grilly._ops.sorting.sort_keys import keys_of
from grilly._runtime import _dtypes, _views


def _search(ordered: Array, x: Array, right: bool, **outputs: Array | None) -> None:
    keys = keys_of(ordered.dtype)
    shader("sort/search.comp", FETCHED=ordered.dtype, **keys.choices).launch_fused(
        workgroups_for(x.size),
        x,
        False,
        sorted=_views.contiguous(ordered),
        extent=ordered.size,
        right=int(right),
        **outputs,
        **keys.arguments,
    )


def insertion_points(ordered: Array, x: Array, right: bool) -> Array:
    """Where each element of `x` belongs, after a cast to the dtype of `ordered`."""
    places = _views.allocate(x, x.shape, _dtypes.int64)
    _search(ordered, x, right, places=places, found=None)
    return places


def contains(ordered: Array, x: Array) -> Array:
    """Whether each element of `x` equals one of `ordered`, after a cast to its dtype."""
    found = _views.allocate(x, x.shape, _dtypes.bool_)
    _search(ordered, x, False, places=None, found=found)
    return found


def boundaries(ordered: Array) -> Array:
    """A mask of where runs of equal elements start, with one more true element for the end."""
    marks = _views.allocate(ordered, (ordered.size + 1,), _dtypes.bool_)
    keys = keys_of(ordered.dtype)
    shader("sort/boundaries.comp", FETCHED=ordered.dtype, **keys.choices).launch(
        workgroups_for(ceiling_divide(marks.size, 4)),
        sorted=_views.contiguous(ordered),
        marks=marks,
        extent=ordered.size,
        **keys.arguments,
    )
    return marks
