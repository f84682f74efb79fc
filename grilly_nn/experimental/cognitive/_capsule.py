"""Short summaries of long vectors."""

from typing import Any

import grilly_nn.experimental._checks as _checks
import grilly_nn.experimental._codes as _codes
from grilly_nn._runtime._naming import public
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import namespace as ops
from grilly_nn.vsa._operands import positive, unit


@public("grilly_nn.experimental.cognitive")
class CapsuleEncoder:
    """Projects vectors by the fixed random matrix `weight`, which is the same in every process.

    Unrelated summaries have cosines of about 1 / sqrt(capsule_dim), which is too much for deciding
    whether a fact is known.

    >>> CapsuleEncoder(1024).encode(nn.randn(5, 1024)).shape
    (5, 32)
    """

    def __init__(self, input_dim: int, capsule_dim: int = 32, semantic_dims: int = 28) -> None:
        name = "CapsuleEncoder"
        self.input_dim = positive(name, "input_dim", input_dim)
        self.capsule_dim = positive(name, "capsule_dim", capsule_dim)
        self.semantic_dims = positive(name, "semantic_dims", semantic_dims)
        if semantic_dims > capsule_dim:
            raise ValueError(f"{name}: semantic_dims, {semantic_dims}, exceeds capsule_dim")
        self.weight = _codes.gaussian("capsule", input_dim, list(range(capsule_dim)))

    def encode(self, x: Any, cognitive_features: Any = None) -> Tensor:
        """The unit summaries (..., capsule_dim) of vectors (..., input_dim).

        `cognitive_features` (..., capsule_dim - semantic_dims) replace the last entries, after the
        first `semantic_dims` have been scaled to length 1.
        """
        method = "CapsuleEncoder.encode"
        projected = ops.matmul(_checks.vectors(method, x, self.weight), self.weight.T)
        if cognitive_features is None:
            return unit(projected)
        semantic, rest = projected[..., : self.semantic_dims], projected[..., self.semantic_dims :]
        features = _checks.vectors(f"{method}, cognitive_features", cognitive_features, rest)
        return unit(ops.concat([unit(semantic), ops.broadcast_to(features, rest.shape)], axis=-1))
