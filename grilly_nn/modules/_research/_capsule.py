"""A short summary of an embedding."""

import math
from typing import Any

from grilly_nn._runtime._naming import public
from grilly_nn._tensor.shapes import cat
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.functional._normalization import normalize
from grilly_nn.modules._checks import check_counts, number, shaped
from grilly_nn.modules._linear import Linear
from grilly_nn.modules._module import Module
from grilly_nn.modules._normalization import LayerNorm


@public("grilly_nn")
class CapsuleEmbedding(Module):
    """Maps (batch, [length,] embedding_dim) to `capsule_dim`. It is unrelated to capsule networks.

    After an affine map the first `semantic_dims` entries are scaled to unit length, and the whole
    is layer-normalised. With `use_dg` the result is a unit vector of `dg_dim` entries instead, of
    which only the fraction `dg_sparsity` with the greatest magnitude is kept, and at least one.

    >>> sparse = nn.CapsuleEmbedding(16, use_dg=True)(nn.randn(3, 16))
    >>> sparse.shape, (sparse != 0).sum(-1).tolist()
    ((3, 128), [2, 2, 2])
    """

    def __init__(
        self,
        embedding_dim: int = 384,
        capsule_dim: int = 32,
        semantic_dims: int = 28,
        use_dg: bool = False,
        dg_dim: int = 128,
        dg_sparsity: float = 0.02,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__()
        check_counts(self, embedding_dim=embedding_dim, capsule_dim=capsule_dim)
        check_counts(self, semantic_dims=semantic_dims, dg_dim=dg_dim)
        number(self, "semantic_dims", semantic_dims, 1, capsule_dim)
        self.embedding_dim, self.capsule_dim = embedding_dim, capsule_dim
        self.semantic_dims, self.use_dg, self.dg_dim = semantic_dims, use_dg, dg_dim
        self.dg_sparsity = number(self, "dg_sparsity", dg_sparsity, 0, 1)
        self.proj = Linear(embedding_dim, capsule_dim, device=device, dtype=dtype)
        self.norm = LayerNorm(capsule_dim, device=device, dtype=dtype)
        if use_dg:
            self.dg_proj = Linear(capsule_dim, dg_dim, bias=False, device=device, dtype=dtype)

    def forward(self, input: Any, cognitive_features: Any = None) -> Tensor:
        """`cognitive_features`, (batch, capsule_dim - semantic_dims), replace the last entries."""
        x = shaped(self, "input", input, self.proj.weight, "batch", ..., self.embedding_dim)
        widths = [self.semantic_dims, self.capsule_dim - self.semantic_dims]
        semantic, rest = self.proj(x).split(widths, -1)
        semantic = normalize(semantic, dim=-1)
        if cognitive_features is not None:
            given = shaped(self, "cognitive_features", cognitive_features, x, len(x), widths[1])
            rest = given[(slice(None), *(None,) * (x.ndim - 2))].expand(rest.shape)
        capsule: Tensor = self.norm(cat([semantic, rest.to(semantic.dtype)], -1))
        return self._sparse(capsule) if self.use_dg else capsule

    def _sparse(self, capsule: Tensor) -> Tensor:
        # In binary, 100 * 0.29 falls just short of 29.
        kept = max(1, math.floor(round(self.dg_dim * self.dg_sparsity, 9)))
        wide = self.dg_proj(capsule)
        largest = wide.detach().abs().topk(kept).indices
        dropped = wide.new_ones(wide.shape, dtype="bool").scatter(-1, largest, False)
        return normalize(wide.masked_fill(dropped, 0.0), dim=-1)

    def extra_repr(self) -> str:
        sparsity = f", dg_sparsity={self.dg_sparsity}" if self.use_dg else ""
        return f"semantic_dims={self.semantic_dims}{sparsity}"
