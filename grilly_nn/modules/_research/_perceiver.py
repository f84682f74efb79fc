"""Models that read an input of any length into a fixed number of learned latents."""

from typing import Any

from grilly_nn._runtime._naming import public
from grilly_nn._tensor.shapes import cat
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import is_autocast_enabled
from grilly_nn.functional._attention import scaled_dot_product_attention
from grilly_nn.modules._attention import MultiheadAttention
from grilly_nn.modules._checks import check_counts, check_heads, layer_count, number, shaped
from grilly_nn.modules._container import ModuleList
from grilly_nn.modules._dropout import Dropout
from grilly_nn.modules._linear import Linear
from grilly_nn.modules._module import Module
from grilly_nn.modules._normalization import LayerNorm
from grilly_nn.modules._research._blocks import Projections, attended, join_heads, learned_rows
from grilly_nn.modules._research._perceiver_cache import ProjectionCache
from grilly_nn.modules._transformer_layers import TransformerEncoderLayer

_LATENT_DEVIATION = 0.02


def _block(width: int, heads: int, hidden: int, dropout: float, **placement: Any) -> Module:
    return TransformerEncoderLayer(
        width, heads, hidden, dropout, "gelu", batch_first=True, **placement
    )


class _CrossAttention(Module):
    """`norm(x + attention(x, source))`."""

    def __init__(self, width: int, heads: int, dropout: float, **placement: Any) -> None:
        super().__init__()
        self.attn = MultiheadAttention(width, heads, dropout, batch_first=True, **placement)
        self.dropout, self.norm = Dropout(dropout), LayerNorm(width, **placement)

    def forward(self, x: Tensor, source: Tensor) -> Any:
        return self.norm(x + self.dropout(attended(self.attn, x, source)))


class _Decoder(Projections):
    """As `_CrossAttention`, to keys and values that are projected apart, so as to be kept."""

    def __init__(self, width: int, heads: int, dropout: float, **placement: Any) -> None:
        super().__init__(width, heads, **placement)
        self.dropout, self.norm = Dropout(dropout), LayerNorm(width, **placement)

    def project(self, source: Tensor) -> tuple[Tensor, Tensor]:
        return self.k_proj(source), self.v_proj(source)

    def forward(self, x: Tensor, keys: Tensor, values: Tensor) -> Any:
        queries, keys, values = self._heads(self.q_proj(x), keys, values)
        dropout = self.dropout.p if self.training else 0.0
        heads = scaled_dot_product_attention(queries, keys, values, dropout_p=dropout)
        return self.norm(x + self.dropout(self.o_proj(join_heads(heads))))


@public("grilly_nn")
class PerceiverIO(Module):
    """Reads (batch, length, input_dim) into latents, and answers queries from them.

    The latents attend to the input once, and then pass `num_layers` transformer layers. Every norm
    follows its residual sum. The input's order is of no matter, so give it any positions as
    features. The cost is linear in the length of the input and in the number of queries.

    >>> model = nn.PerceiverIO(6, 16, num_latents=4, num_heads=2, num_layers=1).eval()
    >>> x, queries = nn.randn(2, 50, 6), nn.randn(2, 3, 16)
    >>> model(x).shape, model(x, queries).shape
    ((2, 4, 16), (2, 3, 16))
    >>> cache = model.cache(x)
    >>> nn.allclose(model(cache, queries), model(x, queries), atol=1e-5)
    True
    """

    def __init__(
        self,
        input_dim: int = 512,
        latent_dim: int = 1024,
        num_latents: int = 256,
        num_heads: int = 8,
        num_layers: int = 6,
        dropout: float = 0.1,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__()
        check_counts(self, input_dim=input_dim, num_latents=num_latents)
        check_heads(self, num_heads, latent_dim=latent_dim)
        number(self, "dropout", dropout, 0, 1)
        self.input_dim, self.latent_dim, self.num_latents = input_dim, latent_dim, num_latents
        placement = {"device": device, "dtype": dtype}
        self.latents = learned_rows(num_latents, latent_dim, _LATENT_DEVIATION, **placement)
        self.input_proj = Linear(input_dim, latent_dim, **placement)
        self.encoder = _CrossAttention(latent_dim, num_heads, dropout, **placement)
        self.layers = ModuleList(
            _block(latent_dim, num_heads, 4 * latent_dim, dropout, **placement)
            for _ in range(layer_count(self, "num_layers", num_layers, 0))
        )
        self.decoder = _Decoder(latent_dim, num_heads, dropout, **placement)

    def _encode(self, input: Any) -> Tensor:
        x = shaped(self, "input", input, self.latents, "batch", "length", self.input_dim)
        latents: Tensor = self.encoder(self.latents.expand(len(x), -1, -1), self.input_proj(x))
        for layer in self.layers:
            latents = layer(latents)
        return latents

    def cache(self, input: Any) -> ProjectionCache:
        """The keys and values of this input's latents, to pass in its place with any queries.

        Gradients flow through it. It holds the input as it is now. Using it after a change of the
        model's weights, mode or settings is a RuntimeError, also under `grilly.jit`.
        """
        return ProjectionCache(self, cat(self.decoder.project(self._encode(input)), -1))

    def _cached(self, cache: ProjectionCache) -> Any:
        projections = cache.read(self)
        if projections.dtype != self.latents.dtype and not is_autocast_enabled():
            raise RuntimeError("PerceiverIO: a cache made under autocast must be used under it")
        return projections.chunk(2, -1)

    def forward(self, input: Any, queries: Any = None) -> Tensor:
        """An output for each of `queries`, (batch, outputs, latent_dim), or else the latents."""
        if isinstance(input, ProjectionCache):
            keys, values = self._cached(input)
        elif queries is None:
            return self._encode(input)
        else:
            keys, values = self.decoder.project(self._encode(input))
        x = shaped(self, "queries", queries, self.latents, len(keys), "outputs", self.latent_dim)
        result: Tensor = self.decoder(x, keys, values)
        return result


@public("grilly_nn")
class PerceiverResampler(Module):
    """Summarises (batch, length, dim) as (batch, num_latents, dim), whatever its order.

    Each layer has the latents attend to the features, then to each other, and then pass a
    feed-forward network. Every norm follows its residual sum.

    >>> nn.PerceiverResampler(8, depth=1, num_latents=3, num_heads=2)(nn.randn(2, 50, 8)).shape
    (2, 3, 8)
    """

    def __init__(
        self,
        dim: int = 1024,
        depth: int = 6,
        num_latents: int = 64,
        num_heads: int = 8,
        ff_mult: int = 4,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__()
        layer_count(self, "depth", depth)
        check_counts(self, num_latents=num_latents, ff_mult=ff_mult)
        check_heads(self, num_heads, dim=dim)
        self.dim, self.num_latents = dim, num_latents
        placement = {"device": device, "dtype": dtype}
        self.latents = learned_rows(num_latents, dim, _LATENT_DEVIATION, **placement)
        self.encoders = ModuleList(
            _CrossAttention(dim, num_heads, 0.0, **placement) for _ in range(depth)
        )
        self.layers = ModuleList(
            _block(dim, num_heads, ff_mult * dim, 0.0, **placement) for _ in range(depth)
        )

    def forward(self, features: Any) -> Tensor:
        features = shaped(self, "features", features, self.latents, "batch", "length", self.dim)
        latents: Tensor = self.latents.expand(len(features), -1, -1)
        for encoder, layer in zip(self.encoders, self.layers, strict=True):
            latents = layer(encoder(latents, features))
        return latents
