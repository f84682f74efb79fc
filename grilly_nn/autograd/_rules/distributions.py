"""Gradient rules of the distribution functions and their inverses, which are the densities.

No closed form gives the slope by a shape parameter, so asking for one is an error.
"""

from collections.abc import Callable
from typing import Any, NoReturn

from grilly_nn.autograd._primitive import GradientRule, ops
from grilly_nn.autograd._rules.elementwise import zero
from grilly_nn.autograd._tensor import Tensor

special = ops.special
Rules = tuple[GradientRule | None, ...]
Density = Callable[..., Any]


def unknown(name: str, ordinal: str) -> GradientRule:
    def rule(g: Tensor) -> NoReturn:
        raise NotImplementedError(
            f"gradient: `special.{name}` has no rule for its {ordinal} argument; hold that constant"
            " with grilly_nn.func.detach"
        )

    return rule


def _at(g: Tensor, density: Density, *arguments: Any) -> Any:
    """Numbers among the arguments get the precision of `g`."""
    return density(*(ops.asarray(x, g.dtype, device=g.device) for x in arguments))


def _gamma(shape: Tensor, x: Tensor) -> Any:
    return ops.exp(special.xlogy(shape - 1, x) - x - special.gammaln(shape))


def _chi_square(freedom: Tensor, x: Tensor) -> Any:
    return _gamma(freedom / 2, x / 2) / 2


def _poisson(count: Tensor, mean: Tensor) -> Any:
    return _gamma(ops.floor(count) + 1, mean)


def _student(freedom: Tensor, x: Tensor) -> Any:
    logarithm = special.betaln(freedom / 2, 0.5) + (freedom + 1) / 2 * ops.log1p(x * x / freedom)
    return ops.exp(-logarithm) / ops.sqrt(freedom)


def _beta(a: Tensor, b: Tensor, x: Tensor) -> Any:
    return ops.exp(special.xlogy(a - 1, x) + special.xlog1py(b - 1, -x) - special.betaln(a, b))


def _fisher(above: Tensor, below: Tensor, x: Tensor) -> Any:
    total = above * x + below
    return _beta(above / 2, below / 2, above * x / total) * above * below / (total * total)


def _with_one_shape(name: str, density: Density, sign: int, is_inverse: bool = False) -> Rules:
    if is_inverse:
        return unknown(name, "first"), lambda g, x, out: sign * g / _at(g, density, x, out)
    return unknown(name, "first"), lambda g, x, y: sign * g * _at(g, density, x, y)


def _with_two_shapes(name: str, density: Density, sign: int, is_inverse: bool = False) -> Rules:
    shapes = unknown(name, "first"), unknown(name, "second")
    if is_inverse:
        return *shapes, lambda g, x, y, out: sign * g / _at(g, density, x, y, out)
    return *shapes, lambda g, x, y, z: sign * g * _at(g, density, x, y, z)


def _with_rate(name: str, sign: int) -> Rules:
    return (
        lambda g, x, y, z: sign * g * z * _at(g, _gamma, y, x * z),
        unknown(name, "second"),
        lambda g, x, y, z: sign * g * x * _at(g, _gamma, y, x * z),
    )


def _with_count(sign: int) -> Rules:
    return zero, lambda g, x, y: sign * g * _at(g, _poisson, x, y)


RULES: dict[str, Rules] = {
    "gammainc": _with_one_shape("gammainc", _gamma, 1),
    "gammaincc": _with_one_shape("gammaincc", _gamma, -1),
    "gammaincinv": _with_one_shape("gammaincinv", _gamma, 1, is_inverse=True),
    "gammainccinv": _with_one_shape("gammainccinv", _gamma, -1, is_inverse=True),
    "chdtr": _with_one_shape("chdtr", _chi_square, 1),
    "chdtrc": _with_one_shape("chdtrc", _chi_square, -1),
    "chdtri": _with_one_shape("chdtri", _chi_square, -1, is_inverse=True),
    "stdtr": _with_one_shape("stdtr", _student, 1),
    "stdtrit": _with_one_shape("stdtrit", _student, 1, is_inverse=True),
    "betainc": _with_two_shapes("betainc", _beta, 1),
    "betaincc": _with_two_shapes("betaincc", _beta, -1),
    "betaincinv": _with_two_shapes("betaincinv", _beta, 1, is_inverse=True),
    "fdtr": _with_two_shapes("fdtr", _fisher, 1),
    "fdtrc": _with_two_shapes("fdtrc", _fisher, -1),
    "fdtri": _with_two_shapes("fdtri", _fisher, 1, is_inverse=True),
    "gdtr": _with_rate("gdtr", 1),
    "gdtrc": _with_rate("gdtrc", -1),
    "pdtr": _with_count(-1),
    "pdtrc": _with_count(1),
}
