"""Convolutions, plain and transposed, and their gradients."""

from typing import Any

import grilly.array as xp
from grilly.array import fused
from grilly_nn import functional as F
from grilly_nn._runtime._dtypes import FLOATING
from grilly_nn.torch_device._dtypes import Declined
from grilly_nn.torch_device._table.defining import Function, defines, on_tensors, only, pulled_back


def _layer(axes: int, stride: Any, padding: Any, dilation: Any, *rest: Any) -> Function:
    """The function of `grilly_nn` for what the fused kernels do not take as it is."""
    transposed, extra, groups = rest
    sizes = {"stride": stride, "padding": padding, "dilation": dilation}
    sizes |= {"output_padding": extra} if transposed else {}
    options = {name: tuple(it) if len(it) > 1 else it[0] for name, it in sizes.items()}
    function = getattr(F, f"conv_transpose{axes}d" if transposed else f"conv{axes}d")
    return lambda *operands: function(*operands, groups=groups, **options)


def _fused_options(x: Any, stride: Any, padding: Any, dilation: Any, *rest: Any) -> Any:
    transposed, _, groups = rest
    if x.dtype.kind not in FLOATING:
        raise Declined(f"a convolution of {x.dtype}")
    if transposed or x.ndim > 4:
        return None
    return {"stride": stride, "padding": padding, "dilation": dilation, "groups": groups}


@defines("convolution _convolution.default")
def _convolution(x: Any, weight: Any, bias: Any, *geometry: Any) -> Any:
    if x.dtype != weight.dtype or (bias is not None and bias.dtype != x.dtype):
        raise TypeError(f"the input is {x.dtype}, and the weight and the bias must be so too")
    if options := _fused_options(x, *geometry[:6]):
        return fused.convolution(x, weight, bias, **options)
    return on_tensors(_layer(x.ndim - 2, *geometry[:6]))(x, weight, bias)


@defines("convolution_backward")
def _gradients(g: Any, x: Any, weight: Any, _: Any, *rest: Any) -> Any:
    *geometry, wanted = rest
    of_x = of_weight = None
    if options := _fused_options(x, *geometry):
        if wanted[0]:
            of_x = fused.convolution_input_gradient(g, weight, x.shape[2:], **options)
        if wanted[1]:
            of_weight = fused.convolution_weight_gradient(g, x, weight.shape[2:], **options)
    elif any(wanted[:2]):
        of_x, of_weight = pulled_back(_layer(x.ndim - 2, *geometry), g, x, weight)
    return only(wanted, (of_x, of_weight, xp.sum(g, axis=(0, *range(2, g.ndim)))))
