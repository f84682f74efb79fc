"""Views in which elements can appear more than once."""

from collections.abc import Sequence

from grilly import _native
from grilly._native import Array
from grilly._runtime import _dtypes, _views
from grilly._runtime._dtypes import UnsupportedDTypeError
from grilly.array._common._arguments import ArrayLike, Axes, ShapeLike, axis_of, integers_of
from grilly.array._common._conversion import as_array
from grilly.array._common._function import Operand, function_of


@function_of("grilly.array.lib.stride_tricks")
def as_strided(
    x: Operand,
    shape: ShapeLike | None = None,
    strides: Sequence[int] | None = None,
    subok: bool = False,
    writeable: bool = True,
    *,
    check_bounds: bool | None = None,
) -> Array:
    """A view from the first element of `x` with this shape and these strides, in bytes.

    Whatever `check_bounds` says, raises ValueError if it would reach outside the memory that `x` is
    a view of. Strides that are not whole elements give NumPy's own array, over the same memory.
    """
    extents = x.shape if shape is None else integers_of(shape)
    if strides is None:
        own = _views.contiguous_strides(extents) if _views.is_contiguous(x) else x._strides
        strides = [stride * x.itemsize for stride in own]
    strides_bytes = integers_of(strides)
    if len(strides_bytes) != len(extents) or min(extents, default=0) < 0:
        raise ValueError(f"as_strided: {extents} is not a shape for {len(strides_bytes)} strides")
    # The native bounds check works in 64 bits, which must not overflow.
    if sum(n * abs(stride) for n, stride in zip(extents, strides_bytes, strict=True)) >= 2**62:
        raise ValueError(f"as_strided: shape {extents} with strides {strides} reaches outside")
    if any(n > 1 and stride % x.itemsize for n, stride in zip(extents, strides_bytes, strict=True)):
        # NumPy checks no bounds, so a view of the same bytes does.
        _native.view(x, (*extents, x.itemsize), (*strides_bytes, 1), dtype=_dtypes.uint8)
        raise UnsupportedDTypeError(f"as_strided: {strides} are not whole {x.dtype} elements")
    steps = [stride // x.itemsize for stride in strides_bytes]
    return _native.view(x, extents, steps, writable=bool(writeable))


@function_of("grilly.array.lib.stride_tricks")
def sliding_window_view(
    x: ArrayLike,
    window_shape: ShapeLike,
    axis: Axes = None,
    *,
    subok: bool = False,
    writeable: bool = False,
) -> Array:
    """A view of every window of this shape, read-only by default. The window's axes come last.

    >>> sliding_window_view(arange(4), 3).tolist()
    [[0, 1, 2], [1, 2, 3]]
    """
    name, x, window = "sliding_window_view", as_array(x), integers_of(window_shape)
    given = range(x.ndim) if axis is None else integers_of(axis)
    axes = [axis_of(name, one, x.ndim) for one in given]
    if len(window) != len(axes):
        raise ValueError(f"{name}: the window {window} needs an extent for each of axes {axes}")
    shape = list(x.shape)
    for at, extent in zip(axes, window, strict=True):
        if not 0 <= extent <= shape[at]:
            raise ValueError(f"{name}: the window {window} does not fit shape {x.shape}")
        shape[at] -= extent - 1
    strides = (*x._strides, *(x._strides[at] for at in axes))
    return _native.view(x, (*shape, *window), strides, writable=bool(writeable))
