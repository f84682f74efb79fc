"""Sparse block codes."""

from typing import Any

import grilly.array as xp
from grilly_nn._runtime._naming import public
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import as_tensor, namespace as ops
from grilly_nn.vsa._algebra import Algebra
from grilly_nn.vsa._holographic import convolution, correlation
from grilly_nn.vsa._operands import Shape, divided
from grilly_nn.vsa._sources import Source


def _one_hot(indices: xp.ndarray, length: int, dtype: Any) -> Tensor:
    places = xp.arange(length, dtype=indices.dtype, device=indices.device)
    return Tensor(xp.astype(indices[..., None] == places, dtype))


@public("grilly_nn.vsa")
class BlockCodeOps(Algebra):
    """Vectors of shape (k, l): k blocks, each one-hot or a probability vector.

    Binding convolves each block and unbinding correlates it, so one-hot indices add or subtract
    modulo l, up to rounding. A bundle is the sum with each block at a total of 1. Similarity is the
    dot product over k. `permute` rotates the blocks.

    >>> a, b = BlockCodeOps.random(2, 16, 64)
    >>> restored = BlockCodeOps.discretize(BlockCodeOps.unbind(BlockCodeOps.bind(a, b), b))
    >>> BlockCodeOps.similarity(restored, a).item()
    1.0
    """

    _vector_ndim = 2
    _bind = staticmethod(convolution)
    _unbind = staticmethod(correlation)

    @classmethod
    def discretize(cls, x: Any) -> Any:
        """Each block one-hot at its first largest entry. There is no gradient."""
        (x,), back = cls._read("discretize", x)
        return back(_one_hot(xp.argmax(x.array, axis=-1), x.shape[-1], x.dtype))

    @classmethod
    def project(cls, query: Any, codebook: Any, temperature: Any = 40.0) -> Any:
        """The codebook (N, k, l), mixed for each query by softmax(temperature * similarity)."""
        (query, codebook), back = cls._read_items("project", query, codebook)
        if len(codebook) == 0:
            raise ValueError("BlockCodeOps.project: the codebook is empty")
        scores = temperature * cls.pairwise_similarity(query, codebook)
        rows = as_tensor(cls._flat(codebook), scores.dtype)
        return back(ops.reshape(ops.matmul(ops.special.softmax(scores, -1), rows), query.shape))

    @classmethod
    def _make(cls, source: Source, extents: Shape, dtype: Any) -> Tensor:
        blocks, length = extents
        return _one_hot(source(blocks) % length, length, dtype)

    @staticmethod
    def _choose(takes_first: xp.ndarray, first: xp.ndarray, second: xp.ndarray) -> xp.ndarray:
        return xp.where(takes_first[..., None], first, second)

    @staticmethod
    def _normalize(total: Tensor) -> Tensor:
        return divided(total, ops.sum(total, axis=-1, keepdims=True))

    @staticmethod
    def _flat(x: Tensor) -> Any:
        return ops.reshape(x, (*x.shape[:-2], x.shape[-2] * x.shape[-1]))
