"""Products, attention, factorisations and Fourier transforms."""

from typing import Any

import grilly.array as xp
import grilly_nn as nn
from grilly.array import fused
from grilly_nn._runtime._dtypes import FLOATING
from grilly_nn.torch_device._dtypes import cast, converted, widened
from grilly_nn.torch_device._table.defining import (
    Function,
    Layout,
    define,
    defines,
    on_tensors,
    pulled_back,
)


def _product_of(*dimensions: int) -> Function:
    def product(a: Any, b: Any) -> Any:
        if (a.ndim, b.ndim) != dimensions or a.shape[:-2] != b.shape[:-2]:
            raise ValueError(f"shapes {a.shape} and {b.shape} cannot be multiplied")
        if a.dtype != b.dtype:
            raise TypeError(f"the dtypes differ, {a.dtype} and {b.dtype}")
        return xp.matmul(a, b)

    return product


def _added(multiply: Function) -> Function:
    def formula(x: Any, a: Any, b: Any, beta: Any = 1, alpha: Any = 1) -> Any:
        if x.dtype != a.dtype:
            raise TypeError(f"the dtypes differ, {x.dtype} and {a.dtype}")
        result = widened(multiply(a, b))
        result = result if alpha == 1 else result * converted(alpha, result.dtype)
        # With a beta of zero, NaN in `x` is dropped too.
        if beta != 0:
            term = widened(xp.broadcast_to(x, result.shape))
            result = result + (term if beta == 1 else term * converted(beta, result.dtype))
        return cast(result, x.dtype)

    return formula


_mm, _bmm, _mv, _dot = _product_of(2, 2), _product_of(3, 3), _product_of(2, 1), _product_of(1, 1)
_added_mm = _added(_mm)


@defines("addmm.default")
def _addmm(x: Any, a: Any, b: Any, **factors: Any) -> Any:
    is_layer = not factors and a.ndim == b.ndim == 2 and x.shape == b.shape[1:]
    if is_layer and x.dtype is a.dtype is b.dtype and x.dtype.kind in FLOATING:
        return fused.linear(a, b.T, x)
    return _added_mm(x, a, b, **factors)


define("mm.default", _mm)
define("bmm.default", _bmm)
define("mv", _mv)
define("dot", _dot)
define("vdot", lambda a, b: _dot(xp.conj(a), b))
define("addmv", _added(_mv))
define("baddbmm.default", _added(_bmm))
define("addbmm", _added(lambda a, b: xp.sum(_bmm(a, b), axis=0, dtype=a.dtype)))


def _attending(mask: Any, seed: Any, causal: bool, scale: Any, dropout: float) -> dict[str, Any]:
    return {"mask": mask, "seed": seed, "causal": causal, "scale": scale, "dropout": dropout}


@defines("grilly::attention", layout=Layout.OWN)
def _attention(*given: Any) -> Any:
    return fused.attention(*given[:3], **_attending(*given[3:]))


@defines("grilly::attention_backward", layout=Layout.OWN)
def _attention_gradients(*given: Any) -> Any:
    return fused.attention_backward(*given[:6], **_attending(*given[6:11]), mask_gradient=given[11])


@defines("_cdist_backward")
def _distances_gradient(g: Any, x: Any, y: Any, order: float, _: Any) -> Any:
    x = xp.broadcast_to(x, (*g.shape[:-1], x.shape[-1]))
    return pulled_back(lambda x: nn.cdist(x, nn.Tensor(y), order), g, x)[0]


define("_cdist_forward", on_tensors(lambda x, y, order, _: nn.cdist(x, y, order)))


@defines("_linalg_svd")
def _svd(x: Any, full_matrices: bool, with_vectors: bool, driver: Any = None) -> Any:
    if with_vectors:
        return tuple(xp.linalg.svd(x, full_matrices=full_matrices))
    return xp.empty(0, dtype=x.dtype), xp.linalg.svdvals(x), xp.empty(0, dtype=x.dtype)


@defines("_linalg_eigh")
def _eigh(x: Any, triangle: str, with_vectors: bool) -> Any:
    if with_vectors:
        return tuple(xp.linalg.eigh(x, triangle))
    return xp.linalg.eigvalsh(x, triangle), xp.empty(0, dtype=x.dtype)


@defines("linalg_qr")
def _qr(x: Any, mode: Any) -> Any:
    result = xp.linalg.qr(x, mode)
    return (xp.empty(0, dtype=x.dtype), result) if mode == "r" else tuple(result)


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
