"""One embedding space for several modalities."""

from typing import Any

from grilly_nn._runtime._naming import public
from grilly_nn._tensor.creation import arange
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.functional._activation import gelu
from grilly_nn.functional._cross_entropy import cross_entropy
from grilly_nn.functional._normalization import normalize
from grilly_nn.modules._checks import check_counts, positive, shaped
from grilly_nn.modules._linear import Linear
from grilly_nn.modules._module import Module


class _Head(Module):
    """Features to unit vectors."""

    def __init__(self, inputs: int, hidden: int, outputs: int, **placement: Any) -> None:
        super().__init__()
        self.linear1 = Linear(inputs, hidden, **placement)
        self.linear2 = Linear(hidden, outputs, **placement)

    def forward(self, features: Any) -> Tensor:
        return normalize(self.linear2(gelu(self.linear1(features))), dim=-1)


@public("grilly_nn")
class ImageBindFusion(Module):
    """Aligns text and audio with images by a contrastive loss, on features computed beforehand.

    Row `i` of each modality belongs with row `i` of the others. To embed one modality alone, call
    `image_head`, `text_head` or `audio_head`.

    >>> model = nn.ImageBindFusion(8, image_input_dim=12, text_input_dim=6)
    >>> embeddings, loss = model(nn.randn(4, 12), nn.randn(4, 6))
    >>> list(embeddings), embeddings["text"].shape, loss.shape
    (['image', 'text'], (4, 8), ())
    """

    def __init__(
        self,
        embed_dim: int = 1024,
        image_input_dim: int = 2048,
        text_input_dim: int = 768,
        audio_input_dim: int = 512,
        temperature: float = 0.07,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__()
        check_counts(self, embed_dim=embed_dim, image_input_dim=image_input_dim)
        check_counts(self, text_input_dim=text_input_dim, audio_input_dim=audio_input_dim)
        self.embed_dim, self.temperature = embed_dim, positive(self, "temperature", temperature)
        self._widths = {"image": image_input_dim, "text": text_input_dim, "audio": audio_input_dim}
        placement = {"device": device, "dtype": dtype}
        self.image_head = _Head(image_input_dim, 2 * embed_dim, embed_dim, **placement)
        self.text_head = _Head(text_input_dim, embed_dim, embed_dim, **placement)
        self.audio_head = _Head(audio_input_dim, embed_dim, embed_dim, **placement)

    def forward(self, image: Any, text: Any, audio: Any = None) -> tuple[dict[str, Tensor], Tensor]:
        """Unit embeddings by modality, and the sum of the image-text and any image-audio loss."""
        images = self._embed("image", image, "batch")
        if len(images) == 0:
            raise ValueError("ImageBindFusion: an empty batch has no loss")
        embeddings = {"image": images, "text": self._embed("text", text, len(images))}
        loss = self._loss(images, embeddings["text"])
        if audio is not None:
            embeddings["audio"] = self._embed("audio", audio, len(images))
            loss = loss + self._loss(images, embeddings["audio"])
        return embeddings, loss

    def _embed(self, modality: str, features: Any, batch: int | str) -> Tensor:
        head = getattr(self, f"{modality}_head")
        x = shaped(self, modality, features, next(head.parameters()), batch, self._widths[modality])
        result: Tensor = head(x)
        return result

    def _loss(self, first: Tensor, second: Tensor) -> Tensor:
        logits = first @ second.mT / self.temperature
        diagonal = arange(len(logits), device=logits.device)
        return (cross_entropy(logits, diagonal) + cross_entropy(logits.mT, diagonal)) / 2

    def extra_repr(self) -> str:
        return f"temperature={self.temperature}"
