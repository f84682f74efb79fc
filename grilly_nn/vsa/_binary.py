"""Vectors of signs, as numbers and as packed bits."""

from typing import Any

import grilly.array as xp
import grilly_nn.vsa._bits as _bits
from grilly_nn._runtime._naming import public
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import as_tensor, get_default_dtype
from grilly_nn.vsa._algebra import Algebra
from grilly_nn.vsa._bits import WORD_BITS
from grilly_nn.vsa._operands import Shape, read
from grilly_nn.vsa._sources import Source


def signs(x: xp.ndarray) -> xp.ndarray:
    """-1 where `x` is negative and +1 elsewhere."""
    return 1 - 2 * xp.astype(x < 0, x.dtype)


@public("grilly_nn.vsa")
class BinaryOps(Algebra):
    """Vectors of +1 and -1, in a float or signed integer dtype.

    Binding and unbinding multiply. A bundle is the sign of the sum, +1 at a tie, and has no
    gradient unless `normalize=False`. Similarity is the dot product over the dimension.

    >>> a, b = BinaryOps.random(2, 1024)
    >>> BinaryOps.similarity(BinaryOps.unbind(BinaryOps.bind(a, b), b), a).item()
    1.0
    """

    _made_kinds = "fVi"

    @classmethod
    def _make(cls, source: Source, extents: Shape, dtype: Any) -> Tensor:
        (dim,) = extents
        vectors = _bits.signs_of(source(-(-dim // WORD_BITS)), dtype)
        return Tensor(xp.ascontiguousarray(vectors[..., :dim]))

    @staticmethod
    def _normalize(total: Tensor) -> Tensor:
        return Tensor(signs(total.array))


@public("grilly_nn.vsa")
class PackedOps(Algebra):
    """Vectors of D bits in D / 32 uint32 words. New shapes are given in bits, a multiple of 32.

    Bit i is at position i mod 32 of word i // 32, and a set bit stands for -1 in `BinaryOps`.
    Binding is XOR, a bundle is the strict majority, and similarity is the share of equal bits.
    With `normalize=False`, `bundle` gives the D int32 sums of the signs.

    >>> PackedOps.random(10, 1024).shape
    (10, 32)
    """

    _metric = "hamming"
    _made_kinds = "u"
    _described = "uint32 words, as from PackedOps.pack"

    @classmethod
    def pack(cls, vectors: Any) -> Any:
        """Words with a bit set for each negative number, or each True."""
        (x,), back = read(vectors)
        if x.dtype.kind not in "bifV":
            raise TypeError(f"PackedOps.pack: needs signed numbers or booleans, not {x.dtype}")
        batch, (dim,) = cls._split("pack", x.shape)
        grouped = xp.reshape(x.array, (*batch, _bits.word_count("PackedOps.pack", dim), WORD_BITS))
        return back(Tensor(_bits.words_of(grouped if x.dtype == xp.bool else grouped < 0)))

    @classmethod
    def unpack(cls, words: Any, dtype: Any = None) -> Any:
        """The vectors of `BinaryOps`; or with a `dtype` of bool, the bits."""
        (x,), back = cls._read("unpack", words)
        if dtype is not None and xp.result_type(dtype) == xp.bool:
            return back(Tensor(_bits.signs_of(x.array, xp.int32) < 0))
        return back(Tensor(_bits.signs_of(x.array, BinaryOps._dtype(dtype))))

    @staticmethod
    def _default_dtype() -> Any:
        return xp.uint32

    @classmethod
    def _takes(cls, dtype: Any) -> bool:
        return bool(dtype == xp.uint32)

    @classmethod
    def _make(cls, source: Source, extents: Shape, dtype: Any) -> Tensor:
        return Tensor(source(_bits.word_count(cls.__name__, extents[0])))

    @staticmethod
    def _choose(takes_first: xp.ndarray, first: xp.ndarray, second: xp.ndarray) -> xp.ndarray:
        mask = _bits.words_of(xp.reshape(takes_first, (len(takes_first), -1, WORD_BITS)))
        return (first & mask) | (second & ~mask)

    @staticmethod
    def _bind(a: Tensor, b: Tensor) -> Tensor:
        return a ^ b

    @staticmethod
    def _unbind(composite: Tensor, key: Tensor) -> Tensor:
        return composite ^ key

    @classmethod
    def _bundle(cls, stack: Tensor, normalize: bool) -> Tensor:
        *batch, count, words = stack.shape
        totals = count - 2 * xp.sum(_bits.bits_of(stack.array), axis=-3, dtype=xp.int32)
        if normalize:
            return Tensor(_bits.words_of(totals < 0))
        return Tensor(xp.reshape(totals, (*batch, WORD_BITS * words)))

    @classmethod
    def _permute(cls, x: Tensor, shifts: int) -> Tensor:
        return Tensor(_bits.rotated(x.array, shifts))

    @classmethod
    def _similarity(cls, a: Tensor, b: Tensor, shape: Shape) -> Tensor:
        differing = xp.sum(xp.bitwise_count(a.array ^ b.array), axis=-1, dtype=xp.int32)
        return cls._from_distances(Tensor(differing), shape)

    @classmethod
    def _from_distances(cls, found: Tensor, shape: Shape) -> Tensor:
        bits = WORD_BITS * shape[-1]
        dtype = xp.result_type(get_default_dtype(), xp.float32)
        return as_tensor(bits - found, dtype) / bits
