"""The methods that change a tensor in place. Their names end in an underscore."""

from __future__ import annotations

import functools
import numbers
from collections.abc import Callable
from typing import Any, TypeVar, cast

import grilly_nn._tensor.arithmetic as arithmetic
import grilly_nn._tensor.composites as composites
import grilly_nn._tensor.pointwise as pointwise
import grilly_nn._tensor.products as products
import grilly_nn._tensor.reductions as reductions
import grilly_nn._tensor.sampling as sampling
import grilly_nn._tensor.scattering as scattering
import grilly_nn._tensor.selection as selection
import grilly_nn._tensor.shapes as shapes
import grilly_nn._tensor.special_functions as special_functions
import grilly_nn._tensor.statistics as statistics
import grilly_nn._tensor.strides as strides
import grilly_nn._tensor.variates as variates
from grilly_nn._tensor.methods.arranging import Arranging
from grilly_nn.autograd._base import Tensor
from grilly_nn.autograd._graph import is_recorded, move_to
from grilly_nn.autograd._in_place import check_writable, overwrite, update
from grilly_nn.autograd._primitive import named, ops
from grilly_nn.autograd._tensor import Array

Function = TypeVar("Function", bound=Callable[..., Any])


def in_place(name: str, function: Function) -> Function:
    @functools.wraps(function, updated=())
    def method(self: Tensor, *operands: Any, **options: Any) -> Tensor:
        return update(self, function, *operands, **options)

    summary = f"`{name}`, stored in this tensor, which is returned."
    return cast(Function, named(method, f"{name}_", summary))


def _reshaping_in_place(function: Function) -> Function:
    @functools.wraps(function, updated=())
    def method(self: Tensor, *args: Any, **options: Any) -> Tensor:
        if is_recorded(self):
            check_writable(self)
        elif self._edge is not None:
            raise RuntimeError(f"{function.__name__}_ would change a graph under no_grad")
        result = function(self, *args, **options)
        self.array = result.array
        if is_recorded(result):
            move_to(self, result._edge)
        if self._view is not None:
            self._view = result._view
        if self._grad is not None:
            self._grad = function(self._grad, *args, **options)
        return self

    name = function.__name__
    summary = f"`{name}` in place: this tensor takes the new shape."
    return cast(Function, named(method, f"{name}_", summary))


class Writing:
    __slots__ = ()

    def copy_(self: Any, src: Any, non_blocking: bool = False) -> Tensor:
        """Writes `src` here: broadcast, cast, and from any device."""
        return overwrite(self, ops.asarray(src, self.dtype, device=self.array.device))

    def fill_(self: Any, value: Any) -> Tensor:
        """Writes `value` to every element, and returns this tensor."""
        is_number = type(value) is not Array and isinstance(value, numbers.Number)
        return overwrite(self, value) if is_number else self.copy_(value)

    def zero_(self: Any) -> Tensor:
        """Writes zero to every element, and returns this tensor."""
        return overwrite(self, 0)

    def set_(self: Any, source: Tensor | None = None) -> Tensor:
        """Makes this tensor use the memory of `source`, or with none be empty."""
        if is_recorded(self, source):
            raise RuntimeError("set_ has no gradient; call it under no_grad()")
        self.data = self.new_empty(0) if source is None else source
        return cast(Tensor, self)

    resize_ = strides.resize_
    resize_as_ = strides.resize_as_
    as_strided_ = _reshaping_in_place(strides.as_strided)
    swapaxes_ = swapdims_ = _reshaping_in_place(shapes.transpose)
    squeeze_ = _reshaping_in_place(shapes.squeeze)
    t_ = _reshaping_in_place(shapes.t)
    transpose_ = _reshaping_in_place(shapes.transpose)
    unsqueeze_ = _reshaping_in_place(shapes.unsqueeze)

    fill_diagonal_ = composites.fill_diagonal_
    bernoulli_ = sampling.bernoulli_
    cauchy_ = variates.cauchy_
    geometric_ = variates.geometric_
    log_normal_ = variates.log_normal_
    exponential_ = sampling.exponential_
    normal_ = sampling.normal_
    random_ = sampling.random_
    uniform_ = sampling.uniform_

    abs_ = in_place("abs", pointwise.abs)
    absolute_ = in_place("absolute", pointwise.absolute)
    acos_ = in_place("acos", pointwise.acos)
    acosh_ = in_place("acosh", pointwise.acosh)
    add_ = in_place("add", pointwise.add)
    addbmm_ = in_place("addbmm", products.addbmm)
    addcdiv_ = in_place("addcdiv", pointwise.addcdiv)
    addcmul_ = in_place("addcmul", pointwise.addcmul)
    addmm_ = in_place("addmm", products.addmm)
    addmv_ = in_place("addmv", products.addmv)
    addr_ = in_place("addr", products.addr)
    arccos_ = in_place("arccos", pointwise.arccos)
    arccosh_ = in_place("arccosh", pointwise.arccosh)
    arcsin_ = in_place("arcsin", pointwise.arcsin)
    arcsinh_ = in_place("arcsinh", pointwise.arcsinh)
    arctan_ = in_place("arctan", pointwise.arctan)
    arctan2_ = in_place("arctan2", pointwise.arctan2)
    arctanh_ = in_place("arctanh", pointwise.arctanh)
    asin_ = in_place("asin", pointwise.asin)
    asinh_ = in_place("asinh", pointwise.asinh)
    atan_ = in_place("atan", pointwise.atan)
    atan2_ = in_place("atan2", pointwise.atan2)
    atanh_ = in_place("atanh", pointwise.atanh)
    baddbmm_ = in_place("baddbmm", products.baddbmm)
    bitwise_and_ = in_place("bitwise_and", pointwise.bitwise_and)
    bitwise_left_shift_ = in_place("bitwise_left_shift", pointwise.bitwise_left_shift)
    bitwise_not_ = in_place("bitwise_not", pointwise.bitwise_not)
    bitwise_or_ = in_place("bitwise_or", pointwise.bitwise_or)
    bitwise_right_shift_ = in_place("bitwise_right_shift", pointwise.bitwise_right_shift)
    bitwise_xor_ = in_place("bitwise_xor", pointwise.bitwise_xor)
    ceil_ = in_place("ceil", pointwise.ceil)
    clamp_ = in_place("clamp", pointwise.clamp)
    clamp_max_ = in_place("clamp_max", pointwise.clamp_max)
    clamp_min_ = in_place("clamp_min", pointwise.clamp_min)
    clip_ = in_place("clip", pointwise.clip)
    conj_physical_ = in_place("conj_physical", arithmetic.conj_physical)
    copysign_ = in_place("copysign", pointwise.copysign)
    cos_ = in_place("cos", pointwise.cos)
    cosh_ = in_place("cosh", pointwise.cosh)
    cumprod_ = in_place("cumprod", reductions.cumprod)
    cumsum_ = in_place("cumsum", reductions.cumsum)
    deg2rad_ = in_place("deg2rad", composites.deg2rad)
    digamma_ = in_place("digamma", pointwise.digamma)
    div_ = in_place("div", pointwise.div)
    divide_ = in_place("divide", pointwise.divide)
    eq_ = in_place("eq", pointwise.eq)
    erf_ = in_place("erf", pointwise.erf)
    erfc_ = in_place("erfc", pointwise.erfc)
    erfinv_ = in_place("erfinv", pointwise.erfinv)
    exp_ = in_place("exp", pointwise.exp)
    exp2_ = in_place("exp2", pointwise.exp2)
    expm1_ = in_place("expm1", pointwise.expm1)
    fix_ = in_place("fix", pointwise.fix)
    float_power_ = in_place("float_power", arithmetic.float_power)
    floor_ = in_place("floor", pointwise.floor)
    floor_divide_ = in_place("floor_divide", pointwise.floor_divide)
    fmod_ = in_place("fmod", pointwise.fmod)
    frac_ = in_place("frac", pointwise.frac)
    gcd_ = in_place("gcd", arithmetic.gcd)
    ge_ = in_place("ge", pointwise.ge)
    greater_ = in_place("greater", pointwise.greater)
    greater_equal_ = in_place("greater_equal", pointwise.greater_equal)
    gt_ = in_place("gt", pointwise.gt)
    heaviside_ = in_place("heaviside", arithmetic.heaviside)
    hypot_ = in_place("hypot", pointwise.hypot)
    i0_ = in_place("i0", special_functions.i0)
    igamma_ = in_place("igamma", special_functions.igamma)
    igammac_ = in_place("igammac", special_functions.igammac)
    index_add_ = in_place("index_add", selection.index_add)
    index_copy_ = in_place("index_copy", selection.index_copy)
    index_fill_ = in_place("index_fill", selection.index_fill)
    index_put_ = in_place("index_put", selection.index_put)
    index_reduce_ = in_place("index_reduce", scattering.index_reduce)
    lcm_ = in_place("lcm", arithmetic.lcm)
    ldexp_ = in_place("ldexp", arithmetic.ldexp)
    le_ = in_place("le", pointwise.le)
    lerp_ = in_place("lerp", pointwise.lerp)
    less_ = in_place("less", pointwise.less)
    less_equal_ = in_place("less_equal", pointwise.less_equal)
    lgamma_ = in_place("lgamma", pointwise.lgamma)
    log_ = in_place("log", pointwise.log)
    log10_ = in_place("log10", pointwise.log10)
    log1p_ = in_place("log1p", pointwise.log1p)
    log2_ = in_place("log2", pointwise.log2)
    logaddexp_ = in_place("logaddexp", pointwise.logaddexp)
    logical_and_ = in_place("logical_and", pointwise.logical_and)
    logical_not_ = in_place("logical_not", pointwise.logical_not)
    logical_or_ = in_place("logical_or", pointwise.logical_or)
    logical_xor_ = in_place("logical_xor", pointwise.logical_xor)
    logit_ = in_place("logit", pointwise.logit)
    lt_ = in_place("lt", pointwise.lt)
    masked_fill_ = in_place("masked_fill", pointwise.masked_fill)
    masked_scatter_ = in_place("masked_scatter", scattering.masked_scatter)
    maximum_ = in_place("maximum", pointwise.maximum)
    minimum_ = in_place("minimum", pointwise.minimum)
    mul_ = in_place("mul", pointwise.mul)
    multiply_ = in_place("multiply", pointwise.multiply)
    mvlgamma_ = in_place("mvlgamma", special_functions.mvlgamma)
    nan_to_num_ = in_place("nan_to_num", pointwise.nan_to_num)
    ne_ = in_place("ne", pointwise.ne)
    neg_ = in_place("neg", pointwise.neg)
    negative_ = in_place("negative", pointwise.negative)
    nextafter_ = in_place("nextafter", pointwise.nextafter)
    not_equal_ = in_place("not_equal", pointwise.not_equal)
    polygamma_ = in_place("polygamma", Arranging.polygamma)
    pow_ = in_place("pow", pointwise.pow)
    put_ = in_place("put", scattering.put)
    rad2deg_ = in_place("rad2deg", composites.rad2deg)
    reciprocal_ = in_place("reciprocal", pointwise.reciprocal)
    relu_ = in_place("relu", pointwise.relu)
    remainder_ = in_place("remainder", pointwise.remainder)
    renorm_ = in_place("renorm", statistics.renorm)
    round_ = in_place("round", pointwise.round)
    rsqrt_ = in_place("rsqrt", pointwise.rsqrt)
    scatter_ = in_place("scatter", selection.scatter)
    scatter_add_ = in_place("scatter_add", selection.scatter_add)
    scatter_reduce_ = in_place("scatter_reduce", scattering.scatter_reduce)
    sgn_ = in_place("sgn", pointwise.sgn)
    sigmoid_ = in_place("sigmoid", pointwise.sigmoid)
    sign_ = in_place("sign", pointwise.sign)
    signbit_ = in_place("signbit", pointwise.signbit)
    sin_ = in_place("sin", pointwise.sin)
    sinc_ = in_place("sinc", special_functions.sinc)
    sinh_ = in_place("sinh", pointwise.sinh)
    sqrt_ = in_place("sqrt", pointwise.sqrt)
    square_ = in_place("square", pointwise.square)
    sub_ = in_place("sub", pointwise.sub)
    subtract_ = in_place("subtract", pointwise.subtract)
    tan_ = in_place("tan", pointwise.tan)
    tanh_ = in_place("tanh", pointwise.tanh)
    tril_ = in_place("tril", shapes.tril)
    triu_ = in_place("triu", shapes.triu)
    true_divide_ = in_place("true_divide", pointwise.true_divide)
    trunc_ = in_place("trunc", pointwise.trunc)
    xlogy_ = in_place("xlogy", pointwise.xlogy)


# The everyday ones are functions of `torch` too.
abs_, clamp_, clip_, erf_, exp_ = (
    Writing.abs_,
    Writing.clamp_,
    Writing.clip_,
    Writing.erf_,
    Writing.exp_,
)
fill_, neg_, relu_, sqrt_, zero_ = (
    Writing.fill_,
    Writing.neg_,
    Writing.relu_,
    Writing.sqrt_,
    Writing.zero_,
)
nan_to_num_, sigmoid_, tanh_ = Writing.nan_to_num_, Writing.sigmoid_, Writing.tanh_
