"""Concepts, and the relations between them, as vectors of signs."""

from collections.abc import Sequence
from typing import Any

import grilly_nn.experimental._checks as _checks
import grilly_nn.experimental._codes as _codes
from grilly_nn._runtime._naming import public
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.vsa import BinaryOps
from grilly_nn.vsa._operands import positive


@public("grilly_nn.experimental.moe")
class RelationalEncoder:
    """Hashes concepts to vectors of signs. Different concepts are unrelated, whatever they mean.

    >>> encoder = RelationalEncoder()
    >>> hot, cold = encoder.encode(["hot", "cold"])
    >>> opposite = encoder.extract_relation(hot, cold)
    >>> nn.equal(encoder.apply_relation(hot, opposite), cold)
    True
    """

    def __init__(self, dim: int = 1024) -> None:
        self.dim = positive("RelationalEncoder", "dim", dim)

    def encode(
        self, concept: str | Sequence[str], modality: str | None = None, polarity: float = 1.0
    ) -> Tensor:
        """The vector (dim,) of a concept, or a row for each of several; negated if `polarity` is
        negative. The same concept in another modality gets an unrelated vector.
        """
        name = "RelationalEncoder.encode"
        if modality is not None:
            _checks.string(name, modality)
        symbols = [[one, modality] for one in _checks.strings(name, concept)]
        rows = BinaryOps.from_string(_codes.keys("concept", symbols), self.dim)
        found: Tensor = rows[0] if isinstance(concept, str) else rows
        return -found if polarity < 0 else found

    def extract_relation(self, a: Any, b: Any) -> Any:
        """The vector that turns `a` into `b`, and also `b` into `a`: their product."""
        return BinaryOps.bind(a, b)

    def apply_relation(self, a: Any, r: Any) -> Any:
        """The vector into which the relation `r` turns `a`: their product."""
        return BinaryOps.bind(a, r)
