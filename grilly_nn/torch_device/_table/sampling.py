"""Random tensors and dropout."""

import math
from typing import Any

import torch

import grilly.array as xp
import grilly_nn as nn
from grilly_nn._runtime._dtypes import INEXACT, float32, float64, int64
from grilly_nn.torch_device._dtypes import cast, default_dtype, widened
from grilly_nn.torch_device._table.defining import (
    Function,
    Layout,
    define,
    defines,
    on_tensors,
    pointwise,
)

stream = nn.Generator()


def _source(generator: Any) -> Any:
    """PyTorch has no generators for a device in Python. One of the CPU seeds a stream."""
    if generator is None:
        return stream
    seed = torch.randint(2**63 - 1, (), generator=generator, device=generator.device)
    return nn.Generator().manual_seed(int(seed))


def _drawing(function: Function) -> Function:
    lifted = on_tensors(function)
    return lambda *given, generator=None: lifted(*given, generator=_source(generator))


def _define_factory(name: str, function: Function, usual: Any = None) -> None:
    """The shape is the last of the operation's positional arguments."""

    def draw(*given: Any, dtype: Any = None, generator: Any = None) -> Any:
        dtype = dtype if dtype is not None else default_dtype() if usual is None else usual
        return function(*given, dtype=dtype, generator=_source(generator)).array

    def like(x: Any, *given: Any, dtype: Any = None, **options: Any) -> Any:
        bounds = [int(it) for it in given]
        return draw(*bounds, x.shape, dtype=x.dtype if dtype is None else dtype, **options)

    define(f"{name}.default {name}.generator {name}.low {name}.low_generator", draw)
    define(f"{name}_like", like, layout=Layout.ELEMENTWISE)


def _define_fill(names: str, functional: str, draw: Function) -> None:
    """`draw` gets the tensor, whose shape and dtype it follows, and Grilly's generator."""

    def samples(x: Any, *given: Any, generator: Any = None) -> Any:
        return cast(draw(x, _source(generator), *given), x.dtype)

    def fill(x: Any, *given: Any, **options: Any) -> None:
        x[...] = samples(x, *given, **options)

    define(names, fill)
    define(functional, samples, layout=Layout.ELEMENTWISE)


def _require(holds: bool, what: str) -> None:
    if not holds:
        raise ValueError(what)


def _units(x: Any, source: Any) -> Any:
    return source.on().random(x.shape, dtype=float64 if x.dtype == float64 else float32)


def _uniform(x: Any, source: Any, low: float, high: float) -> Any:
    _require(low <= high, f"the range from {low} to {high} is empty")
    units = nn.rand(x.shape, dtype=x.dtype, generator=source).array
    return widened(units) * (high - low) + low


def _normal(x: Any, source: Any, mean: float, std: float) -> Any:
    _require(std >= 0, f"std must not be negative, but is {std}")
    return nn.randn(x.shape, dtype=widened(x).dtype, generator=source).array * std + mean


def _exponential(x: Any, source: Any, rate: float = 1.0) -> Any:
    _require(rate > 0, f"the rate must be positive, not {rate}")
    units = _units(x, source)
    return (xp.finfo(units.dtype).eps / 4 - xp.log1p(-units)) / rate


def _geometric(x: Any, source: Any, p: float) -> Any:
    _require(0 < p < 1, f"p must be between 0 and 1, not {p}")
    return xp.ceil(_exponential(x, source, -math.log1p(-p)))


def _cauchy(x: Any, source: Any, median: float, scale: float) -> Any:
    _require(scale > 0, f"sigma must be positive, not {scale}")
    return median + scale * xp.tan(math.pi * (_units(x, source) - 0.5))


def _bernoulli(x: Any, source: Any, *p: Any) -> Any:
    return on_tensors(nn.bernoulli)(x, *p, generator=source)


def _integers(x: Any, source: Any, *bounds: Any) -> Any:
    low, high = (0, *bounds, None)[:2] if len(bounds) < 2 else bounds
    if high is None and x.dtype.kind in INEXACT:
        high = 2 * round(1 / float(xp.finfo(x.dtype).eps)) + 1
    elif high is None:
        high = 2 if x.dtype.kind == "b" else xp.iinfo(x.dtype).max + 1
    return source.on().integers(low, high, x.shape)


@defines("native_dropout", layout=Layout.ELEMENTWISE)
def _dropout(x: Any, p: float, training: bool | None) -> Any:
    if training is False:
        return x, xp.ones(x.shape, dtype=xp.bool)
    kept = stream.on().random(x.shape, dtype=float32) >= p
    return cast(widened(x) * kept * (1 / (1 - p) if p < 1 else 0.0), x.dtype), kept


def _of_parameters(method: str) -> Function:
    def draw(x: Any, generator: Any) -> Any:
        return cast(getattr(_source(generator).on(), method)(widened(x), x.shape), x.dtype)

    return draw


@defines("_sample_dirichlet")
def _dirichlet(x: Any, generator: Any) -> Any:
    shares = xp.maximum(_of_parameters("standard_gamma")(x, generator), xp.finfo(x.dtype).tiny)
    return shares / xp.sum(shares, axis=-1, keepdims=True)


_define_factory("rand", nn.rand)
_define_factory("randn", nn.randn)
_define_factory("randint", nn.randint, int64)
_define_factory("randperm", nn.randperm, int64)
_define_fill("uniform_", "uniform", _uniform)
_define_fill("normal_", "normal_functional", _normal)
_define_fill("log_normal_", "log_normal", lambda *given: xp.exp(_normal(*given)))
_define_fill("exponential_", "exponential", _exponential)
_define_fill("geometric_", "geometric", _geometric)
_define_fill("cauchy_", "cauchy", _cauchy)
_define_fill("bernoulli_", "bernoulli", _bernoulli)
_define_fill("random_", "random", _integers)
define("normal.Tensor_float normal.float_Tensor normal.Tensor_Tensor", _drawing(nn.normal))
define("multinomial", _drawing(nn.multinomial))
define("poisson", _of_parameters("poisson"))
define("_standard_gamma", _of_parameters("standard_gamma"))
pointwise("native_dropout_backward", lambda g, kept, scale: g * kept * scale)
