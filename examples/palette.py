"""Applying k-means to a photograph of any size in bounded memory."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from examples.kmeans import COLOURS, kmeans

# An array of distances for this many pixels takes 64 MiB.
BAND_PIXELS = 1 << 20


def starting_centres(photo: NDArray[np.uint8]) -> NDArray[np.float32]:
    """Return up to `COLOURS` different colours of the photograph, spread from dark to light."""
    present = np.zeros((256, 256, 256), dtype=bool)
    for band in _bands(photo):
        present[band[:, 0], band[:, 1], band[:, 2]] = True
    colours = np.argwhere(present).astype(np.float32)
    by_brightness = np.argsort(colours.sum(axis=1), kind="stable")
    count = min(COLOURS, len(colours))
    ranks = (2 * np.arange(count) + 1) * len(colours) // (2 * count)
    return colours[by_brightness[ranks]]


def sample_pixels(photo: NDArray[np.uint8], limit: int) -> NDArray[np.float32]:
    """Return all pixels, or a repeatable random choice of `limit` if there are more."""
    pixels = photo.reshape(-1, 3)
    if len(pixels) > limit:
        pixels = pixels[np.random.default_rng(0).integers(len(pixels), size=limit)]
    return pixels.astype(np.float32)


def repaint(xp: Any, photo: NDArray[np.uint8], centres: NDArray[np.float32]) -> Image.Image:
    """Return the photograph at full size with each pixel replaced by its nearest centre."""
    labels = []
    for band in _bands(photo):
        _, nearest = kmeans(xp, xp.asarray(band.astype(np.float32)), xp.asarray(centres), 0)
        labels.append(xp.asnumpy(xp.astype(nearest, xp.uint8)))
    picture = Image.fromarray(np.concatenate(labels).reshape(photo.shape[:2]))
    picture.putpalette(np.rint(centres).clip(0, 255).astype(np.uint8).tobytes())
    return picture


def _bands(photo: NDArray[np.uint8]) -> Iterator[NDArray[np.uint8]]:
    pixels = photo.reshape(-1, 3)
    for start in range(0, len(pixels), BAND_PIXELS):
        yield pixels[start : start + BAND_PIXELS]
