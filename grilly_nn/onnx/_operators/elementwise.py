"""Elementwise operators. Most activations are expanded from the standard's definitions instead."""

# mypy: warn-return-any=False

import functools
from collections.abc import Callable
from typing import Literal

from grilly_nn import functional as F
from grilly_nn._runtime._dtypes import FLOATING, DType
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import namespace as ops
from grilly_nn.autograd._primitive import widened
from grilly_nn.onnx._operators.table import operator
from grilly_nn.onnx._values import Context, Known, Value, as_tensor, cast, is_constant_scalar

_UNARY = {
    name: getattr(ops, name.lower())
    for name in """Abs Acos Acosh Asin Asinh Atan Atanh Ceil Cos Cosh Exp Expm1 Floor IsNaN Log
        Log1p Reciprocal Round Sign Sin Sinh Sqrt Tan Tanh""".split()  # noqa: SIM905
} | {
    "BitwiseNot": ops.bitwise_invert,
    "Erf": lambda x: cast(x.erf(), x.dtype),
    "Neg": ops.negative,
    "Not": ops.logical_not,
    "Relu": Tensor.relu,
    "Sigmoid": ops.special.expit,
    "Softplus": F.softplus,
}
_BINARY = {
    "Add": ops.add,
    "And": ops.logical_and,
    "BitwiseAnd": ops.bitwise_and,
    "BitwiseOr": ops.bitwise_or,
    "BitwiseXor": ops.bitwise_xor,
    "Equal": ops.equal,
    "Greater": ops.greater,
    "GreaterOrEqual": ops.greater_equal,
    "Less": ops.less,
    "LessOrEqual": ops.less_equal,
    "Mul": ops.multiply,
    "Or": ops.logical_or,
    "Sub": ops.subtract,
    "Xor": ops.logical_xor,
}
_VARIADIC = {"Max": ops.maximum, "Min": ops.minimum, "Sum": ops.add}


def _enter(name: str, function: Callable[..., Tensor]) -> None:
    def unary(x: Tensor) -> Tensor:
        return function(x)

    def binary(a: Tensor, b: Tensor) -> Tensor:
        return function(a, b)

    def variadic(*data: Tensor) -> Tensor:
        return functools.reduce(function, data)

    operator(name, folds=True)(unary if name in _UNARY else binary if name in _BINARY else variadic)


for _name, _function in (_UNARY | _BINARY | _VARIADIC).items():
    _enter(_name, _function)


@operator("Mean", folds=True)
def mean(*data: Tensor) -> Tensor:
    return cast(functools.reduce(ops.add, map(widened, data)) / len(data), data[0].dtype)


@operator("Div", folds=True)
def divide(a: Tensor, b: Tensor) -> Tensor:
    if a.array.dtype.kind in "iu":
        return ops.floor_divide(a - ops.fmod(a, b), b)
    return ops.divide(a, b)


@operator("Mod", folds=True)
def modulo(a: Tensor, b: Tensor, *, fmod: Literal[0, 1]) -> Tensor:
    return ops.fmod(a, b) if fmod else ops.remainder(a, b)


@operator("Pow", folds=True)
def power(x: Tensor, y: Value, *, context: Context) -> Tensor:
    if x.array.dtype.kind in FLOATING:
        if is_constant_scalar(y):
            return ops.square(x) if y.items[0] == 2 else ops.pow(x, y.items[0])
        y = as_tensor(y, context)
        wide = widened(x)
        return cast(ops.pow(wide, y if y.dtype.kind in FLOATING else cast(y, wide.dtype)), x.dtype)
    y = as_tensor(y, context)
    return cast(ops.pow(x, y) if y.dtype.kind in FLOATING else x.pow(cast(y, x.dtype)), x.dtype)


@operator("BitShift", folds=True)
def shift(x: Tensor, y: Tensor, *, direction: Literal["LEFT", "RIGHT"]) -> Tensor:
    return (ops.bitwise_left_shift if direction == "LEFT" else ops.bitwise_right_shift)(x, y)


@operator("IsInf", folds=True)
def is_infinite(x: Tensor, *, detect_negative: int, detect_positive: int) -> Tensor:
    return ops.isinf(x) & ops.where(x < 0, bool(detect_negative), bool(detect_positive))


@operator("Where", folds=True)
def where(condition: Tensor, x: Tensor, y: Tensor) -> Tensor:
    return ops.where(condition, x, y)


@operator("Clip", folds=True)
def clip(x: Tensor, min: Tensor | None = None, max: Tensor | None = None) -> Tensor:
    if min is None and max is None:
        return x
    # Before opset 11 the bounds are attributes, whose defaults only float32 can hold.
    return cast(ops.clip(widened(x), widened(min), widened(max)), x.dtype)


@operator("Cast", folds=True, ignores="saturate round_mode")
def convert(x: Tensor, *, to: DType, context: Context) -> Tensor:
    return cast(x, context.dtype(to))


@operator("CastLike", folds=True, ignores="saturate round_mode")
def convert_like(x: Value, like: Value, *, context: Context) -> Value:
    dtype = context.dtype(like.dtype)
    return x.cast(dtype) if type(x) is Known else cast(x, dtype)


@operator("BitCast", folds=True)
def reinterpret(x: Tensor, *, to: DType) -> Tensor:
    if x.dtype.itemsize != to.itemsize:
        raise ValueError(f"{x.dtype} and {to} differ in width")
    return Tensor(x.array.copy().view(to))


@operator("LeakyRelu")
def leaky_relu(x: Tensor, *, alpha: float) -> Tensor:
    return F.leaky_relu(x, alpha)


@operator("PRelu", trains="slope")
def parametric_relu(x: Tensor, slope: Tensor) -> Tensor:
    return ops.where(x < 0, x * slope, x)


# The standard's definitions of these overflow in the branch not taken, which spoils the gradient.
@operator("Elu")
def elu(x: Tensor, *, alpha: float) -> Tensor:
    return F.elu(x, alpha)


@operator("Celu")
def celu(x: Tensor, *, alpha: float) -> Tensor:
    return F.celu(x, alpha)


@operator("Selu")
def selu(x: Tensor, *, alpha: float, gamma: float) -> Tensor:
    return cast(F.elu(widened(x), alpha) * gamma, x.dtype)


@operator("Gelu", "com.microsoft.Gelu")
def gelu(x: Tensor, *, approximate: Literal["none", "tanh"] = "none") -> Tensor:
    return F.gelu(x, approximate)
