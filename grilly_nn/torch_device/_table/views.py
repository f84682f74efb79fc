"""Views and copies inside a compiled graph, where nothing is written and any strides will do."""

import functools
import itertools
from typing import Any

import grilly.array as xp
from grilly_nn._runtime._dtypes import complex_of
from grilly_nn.torch_device._dtypes import Declined, cast
from grilly_nn.torch_device._layouts import span_of
from grilly_nn.torch_device._table import defining
from grilly_nn.torch_device._table.shapes import along

define = functools.partial(defining.define, is_for_graphs=True)


def _expand(x: Any, shape: Any, implicit: bool = False) -> Any:
    own = (1,) * (len(shape) - x.ndim) + x.shape
    return xp.broadcast_to(x, tuple(n if m == -1 else m for n, m in zip(own, shape, strict=True)))


def _squeeze(x: Any, dim: Any = None) -> Any:
    dims = range(x.ndim) if dim is None else [dim] if isinstance(dim, int) else dim
    return xp.squeeze(x, tuple(it for it in dims if x.shape[it] == 1)) if x.ndim else x


def _pieces(x: Any, sizes: Any, dim: int) -> list[Any]:
    ends = [0, *itertools.accumulate(sizes)]
    return [x[along(x, dim, slice(*pair))] for pair in itertools.pairwise(ends)]


def _split(x: Any, size: int, dim: int) -> list[Any]:
    return _pieces(x, [size] * max(-(-x.shape[dim] // max(size, 1)), 1), dim)


def _unfold(x: Any, dim: int, size: int, step: int) -> Any:
    if x.ndim == 0:
        return x[None][:size]
    windows = xp.lib.stride_tricks.sliding_window_view(x, size, axis=dim)
    return windows[along(x, dim, slice(None, None, step))]


def _strided(flat: Any, shape: Any, strides: Any, offset: int | None) -> Any:
    if span_of(shape, strides, offset or 0) > flat.size:
        raise Declined("the view reaches outside its operand")
    steps = [step * flat.itemsize for step in strides]
    return xp.lib.stride_tricks.as_strided(flat[offset:], tuple(shape), steps)


def _as_strided(x: Any, *layout: Any, order: tuple[int, ...]) -> Any:
    """`order` is how the axes of `x` would lie in PyTorch's memory."""
    return _strided(xp.ascontiguousarray(xp.permute_dims(x, order)).reshape(-1), *layout)


def _as_strided_scatter(x: Any, values: Any, *layout: Any, order: tuple[int, ...]) -> Any:
    stored = xp.permute_dims(x, order).copy()
    _strided(stored.reshape(-1), *layout)[...] = values
    return xp.permute_dims(stored, tuple(map(order.index, range(x.ndim))))


define("as_strided", _as_strided)
define("as_strided_scatter", _as_strided_scatter)
define("view.default _unsafe_view", lambda x, shape: xp.reshape(x, tuple(shape)))
define("alias detach clone lift_fresh_copy lift_fresh", lambda x: x)
define("_to_copy", lambda x, dtype=None: cast(x, dtype))
define("copy", lambda x, source, _: xp.broadcast_to(cast(source, x.dtype), x.shape))
define("t", lambda x: x.T)
define("transpose.int", lambda x, a, b: xp.swapaxes(x, a, b) if x.ndim else x)
define("permute", lambda x, dims: xp.permute_dims(x, tuple(dims)))
define("expand", _expand)
define("squeeze", _squeeze)
define("unsqueeze", lambda x, dim: xp.expand_dims(x, axis=dim))
define("select.int", lambda x, dim, index: x[along(x, dim, index)])
define("slice.Tensor", lambda x, dim, *ends: x[along(x, dim, slice(*ends))])
define("split.Tensor unsafe_split.Tensor", _split)
define("split_with_sizes unsafe_split_with_sizes", _pieces)
define("unbind.int", lambda x, dim: [x[along(x, dim, at)] for at in range(x.shape[dim])])
define("diagonal", lambda x, offset, a, b: x.diagonal(offset, a, b))
define("unfold", _unfold)
define("_conj", xp.conj)
define("view_as_real", lambda x: xp.stack((x.real, x.imag), axis=-1))
define("view_as_complex", lambda x: x.copy().view(complex_of(x.dtype))[..., 0])
define("sym_size.int", lambda x, dim: x.shape[dim])
define("sym_numel.default", lambda x: x.size)
define("_assert_tensor_metadata", lambda *_, **__: None)
