"""Reading a photograph as upright 8-bit sRGB."""

import io
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageCms, ImageOps, UnidentifiedImageError

# Pillow's own limit, 89 million, turns away the photographs of 200-megapixel phones.
MAX_PIXELS = 1 << 28


class PhotoError(Exception):
    """A photograph cannot be read. The message is one line that names the cause."""


def sample_photo() -> NDArray[np.uint8]:
    """Return scikit-learn's photograph of the Summer Palace."""
    try:
        from sklearn.datasets import load_sample_image
    except ImportError:
        raise PhotoError("the sample needs scikit-learn; install it or name a photo") from None
    return np.asarray(load_sample_image("china.jpg"), dtype=np.uint8)


def read_photo(path: Path) -> NDArray[np.uint8]:
    """Return the picture as a viewer shows it on white, with shape (height, width, 3)."""
    pillow_limit = Image.MAX_IMAGE_PIXELS
    Image.MAX_IMAGE_PIXELS = MAX_PIXELS
    try:
        with warnings.catch_warnings():
            # Pillow warns about damaged metadata, often just before it raises.
            warnings.simplefilter("ignore", UserWarning)
            warnings.simplefilter("error", Image.DecompressionBombWarning)
            with Image.open(path) as image:
                image.load()
                ImageOps.exif_transpose(image, in_place=True)
                return np.asarray(_to_rgb(image))
    except UnidentifiedImageError:
        cause = "not an image in a format that Pillow reads"
    except (Image.DecompressionBombWarning, Image.DecompressionBombError):
        cause = f"more than {MAX_PIXELS:,} pixels"
    except (OSError, SyntaxError, ValueError, EOFError) as error:
        cause = getattr(error, "strerror", None) or f"damaged or truncated image ({error})"
    finally:
        Image.MAX_IMAGE_PIXELS = pillow_limit
    raise PhotoError(f"cannot read {path}: {cause}")


def _to_rgb(image: Image.Image) -> Image.Image:
    profile = image.info.get("icc_profile")
    if image.mode.startswith(("I", "F")):
        image = _to_eight_bits(image)
    if image.has_transparency_data:
        white = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(white, image.convert("RGBA")).convert("RGB")
    if profile:
        try:
            srgb = ImageCms.createProfile("sRGB")
            converted = ImageCms.profileToProfile(
                image, io.BytesIO(profile), srgb, outputMode="RGB"
            )
            image = converted or image
        except ImageCms.PyCMSError:
            pass  # Viewers, too, ignore a profile that is damaged or does not fit the pixels.
    return image if image.mode == "RGB" else image.convert("RGB")


def _to_eight_bits(image: Image.Image) -> Image.Image:
    """Rescale deep greyscale, which Pillow's own conversion would clip at 255."""
    levels = np.nan_to_num(np.array(image, dtype=np.float32), copy=False, posinf=0, neginf=0)
    black = min(float(levels.min()), 0.0)
    white = max(float(levels.max()), 1.0 if image.mode == "F" else 65535.0)
    grey = _grey_image(np.rint((levels - black) * (255 / (white - black))))
    if "transparency" in image.info:
        grey.putalpha(_grey_image(255 * (levels != image.info["transparency"])))
    return grey


def _grey_image(levels: NDArray[Any]) -> Image.Image:
    """By bytes, since under `grilly run` these arrays are not ones that Pillow takes."""
    height, width = levels.shape
    return Image.frombytes("L", (width, height), levels.astype(np.uint8).tobytes())
