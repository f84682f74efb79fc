"""k-means clustering of colours, for any array namespace."""

from typing import Any

COLOURS = 16
ITERATIONS = 10


def kmeans(xp: Any, pixels: Any, centres: Any, iterations: int = ITERATIONS) -> tuple[Any, Any]:
    """Move `centres` by Lloyd's algorithm; return them and each pixel's nearest one.

    `pixels` has shape (n, 3) and `centres` (k, 3), both float32. A centre that attracts no pixel
    stays where it is. With no iterations, this only labels the pixels.
    """

    def nearest(centres: Any) -> Any:
        # One (n, k) array per channel is faster in NumPy than summing the short last axis of an
        # (n, k, 3) array.
        distances = (
            (pixels[:, 0:1] - centres[:, 0]) ** 2
            + (pixels[:, 1:2] - centres[:, 1]) ** 2
            + (pixels[:, 2:3] - centres[:, 2]) ** 2
        )
        return xp.argmin(distances, axis=1)

    clusters = xp.arange(centres.shape[0])
    for _ in range(iterations):
        members = xp.asarray(nearest(centres)[:, None] == clusters, dtype=xp.float32)
        counts = xp.sum(members, axis=0)[:, None]
        means = (members.T @ pixels) / xp.clip(counts, 1, None)
        centres = xp.where(counts > 0, means, centres)
    return centres, nearest(centres)
