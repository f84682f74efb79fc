"""Matrix products, attention and distances."""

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


@defines("linear.default")
def _linear(x: Any, weight: Any, bias: Any) -> Any:
    if x.dtype is not weight.dtype or (bias is not None and bias.dtype is not x.dtype):
        dtypes = ", ".join(str(it.dtype) for it in (x, weight, bias) if it is not None)
        raise TypeError(f"the dtypes differ: {dtypes}")
    is_layer = weight.ndim == 2 and (bias is None or bias.shape == weight.shape[:1])
    if is_layer and x.dtype.kind in FLOATING:
        return fused.linear(x, weight, bias)
    if weight.ndim > 2:
        raise ValueError(f"the weight must be a matrix or a vector, not of shape {weight.shape}")
    product = xp.matmul(x, weight.T)
    return product if bias is None else product + xp.broadcast_to(bias, product.shape)


@defines("linear_backward.default")
def _linear_gradients(x: Any, g: Any, weight: Any, wanted: Any) -> Any:
    return fused.linear_backward(g, x, weight, wanted=tuple(wanted))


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
    return pulled_back(lambda x: nn.cdist(x, nn.Tensor(widened(y)), order), g, x)[0]


define("_cdist_forward", on_tensors(lambda x, y, order, _: nn.cdist(x, y, order)))
