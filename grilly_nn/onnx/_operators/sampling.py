"""Random operators. A node with a seed has a stream of its own; the others follow `manual_seed`."""

# mypy: warn-return-any=False

from typing import Any

import grilly.array as xp
from grilly.array import random
from grilly_nn._runtime._dtypes import DType
from grilly_nn._runtime._generators import generator_for
from grilly_nn._tensor.sampling import multinomial, rand, randn
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import namespace as ops
from grilly_nn.autograd._primitive import widened
from grilly_nn.onnx._operators.table import operator
from grilly_nn.onnx._values import Context, Value, cast


class Seed:
    """The stream of `numpy.random.seed`, from which ONNX's reference draws too."""

    def __init__(self, seed: float) -> None:
        self._bits = random.MT19937()
        self._bits.state = random.RandomState(int(seed) % 2**32).get_state(legacy=False)

    def on(self, device: Any) -> random.Generator:
        return random.Generator(self._bits, device=device)


def _options(dtype: DType, seed: Seed | None, context: Context) -> dict[str, Any]:
    generator = seed and seed.on(context.device)
    return {"dtype": context.dtype(dtype), "device": context.device, "generator": generator}


@operator("RandomUniform", "RandomUniformLike")
def uniform(
    like: Value = None,
    *,
    dtype: DType | None = None,
    high: float,
    low: float,
    seed: Seed | None = None,
    shape: list[int] | None = None,
    context: Context,
) -> Tensor:
    options = _options(like.dtype if dtype is None else dtype, seed, context)
    return rand(tuple(like.shape if shape is None else shape), **options) * (high - low) + low


@operator("RandomNormal", "RandomNormalLike")
def normal(
    like: Value = None,
    *,
    dtype: DType | None = None,
    mean: float,
    scale: float,
    seed: Seed | None = None,
    shape: list[int] | None = None,
    context: Context,
) -> Tensor:
    options = _options(like.dtype if dtype is None else dtype, seed, context)
    return randn(tuple(like.shape if shape is None else shape), **options) * scale + mean


@operator("Bernoulli")
def coin_flips(
    chances: Tensor, *, dtype: DType | None = None, seed: Seed | None = None, context: Context
) -> Tensor:
    """The standard's function body gives one with the opposite chance to that of its text."""
    samples = rand(chances.shape, **_options(widened(chances).dtype, seed, context))
    return cast(samples < chances, chances.dtype if dtype is None else context.dtype(dtype))


@operator("Multinomial")
def categorical(
    logits: Tensor, *, dtype: DType, sample_size: int, seed: Seed | None = None, context: Context
) -> Tensor:
    generator = seed and seed.on(context.device)
    return cast(multinomial(logits.softmax(-1), sample_size, True, generator=generator), dtype)


@operator("Dropout", outputs=2)
def dropout(
    x: Tensor,
    ratio: float | None = None,
    training: bool | None = None,
    *,
    seed: Seed | None = None,
    version: int,
    outputs: int,
    context: Context,
) -> list[Tensor]:
    ratio = 0.5 if ratio is None else ratio
    if not training or ratio == 0:
        dtype = xp.bool if version >= 10 else x.dtype
        return [x] if outputs == 1 else [x, ops.ones_like(x, dtype=dtype)]
    if not 0 < ratio < 1:
        raise ValueError(f"the ratio must be at least 0 and below 1, not {ratio}")
    generator = generator_for(seed and seed.on(context.device), context.device)
    samples = generator.random(x.shape) if seed else generator.random(x.shape, dtype=xp.float32)
    kept = Tensor(samples >= ratio)
    return [ops.where(kept, x / (1 - ratio), 0), kept]
