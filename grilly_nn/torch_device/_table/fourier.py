"""Fourier transforms."""

from typing import Any

import grilly.array as xp
from grilly_nn.torch_device._table.defining import Function, defines


def _transformed(function: Function, x: Any, dims: Any, scaling: int, sizes: Any) -> Any:
    """`scaling` is 0 for none, 1 for the root of the size and 2 for the size."""
    is_inverse = function in (xp.fft.ifftn, xp.fft.irfftn)
    norms = ("forward", "ortho", "backward") if is_inverse else ("backward", "ortho", "forward")
    return function(x, s=tuple(sizes), axes=tuple(dims), norm=norms[scaling]) if dims else x


@defines("_fft_c2c")
def _complex_transform(x: Any, dims: Any, scaling: int, is_forward: bool) -> Any:
    function = xp.fft.fftn if is_forward else xp.fft.ifftn
    return _transformed(function, x, dims, scaling, [x.shape[it] for it in dims])


@defines("_fft_r2c")
def _real_transform(x: Any, dims: Any, scaling: int, is_halved: bool) -> Any:
    function = xp.fft.rfftn if is_halved else xp.fft.fftn
    return _transformed(function, x, dims, scaling, [x.shape[it] for it in dims])


@defines("_fft_c2r")
def _real_inverse(x: Any, dims: Any, scaling: int, last: int) -> Any:
    sizes = [*(x.shape[it] for it in dims[:-1]), last]
    return _transformed(xp.fft.irfftn, x, dims, scaling, sizes)
