"""Solve a Poisson problem and filter a photograph. This is plain NumPy and SciPy.

`python -m examples.with_scipy` runs it on the CPU; `grilly run -m examples.with_scipy`, on a GPU.
"""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from scipy import ndimage, sparse
from scipy.sparse.linalg import cg

from examples.photo import PhotoError, read_photo, sample_photo

BLUR_PIXELS = 2.0


def potential_of_charges(side: int) -> tuple[Any, float]:
    """Return the potential of a charged ring and rod in an earthed box, and the residual."""
    x = np.linspace(-1, 1, side + 2)[1:-1]
    y = x[:, None]
    ring = np.exp(-(((np.hypot(x + 0.3, y) - 0.35) / 0.04) ** 2))
    rod = np.exp(-(((x - 0.5) / 0.04) ** 2) - (y / 0.5) ** 8)
    charges = (ring - 2 * rod).ravel()

    line = sparse.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(side, side))
    identity = sparse.eye_array(side)
    laplacian = (sparse.kron(identity, line) + sparse.kron(line, identity)).tocsr()
    laplacian *= ((side + 1) / 2) ** 2

    potential, _ = cg(laplacian, charges, rtol=1e-8)
    residual = np.linalg.norm(laplacian @ potential - charges) / np.linalg.norm(charges)
    return potential.reshape(side, side), float(residual)


def blur(picture: Any) -> Any:
    return ndimage.gaussian_filter(picture, (BLUR_PIXELS, BLUR_PIXELS, 0))


def deblur(blurred: Any, iterations: int) -> Any:
    """Undo `blur` by Richardson-Lucy deconvolution."""
    estimate = blurred.copy()
    for _ in range(iterations):
        estimate *= blur(blurred / np.maximum(blur(estimate), 1e-6))
    return np.clip(estimate, 0, 1)


def edges(picture: Any) -> Any:
    grey = ndimage.median_filter(picture.mean(axis=2), size=3)
    return np.hypot(ndimage.sobel(grey, axis=0), ndimage.sobel(grey, axis=1))


def draw(pictures: dict[str, Any], colours: str, path: Path) -> None:
    figure = Figure(figsize=(6 * len(pictures), 5), layout="constrained")
    for place, (title, picture) in enumerate(pictures.items(), start=1):
        axes = figure.add_subplot(1, len(pictures), place, title=title, xticks=[], yticks=[])
        axes.imshow(picture, cmap=colours)
    figure.savefig(path)
    print(f"Wrote {path}")


def show(photo: Any, side: int, iterations: int, output: Path) -> None:
    potential, residual = potential_of_charges(side)
    print(f"Poisson: {side**2:,} unknowns, potential up to {float(potential.max()):.6f}")
    print(f"Relative residual: {residual:.1e}")
    draw({"Potential": potential}, "RdBu_r", output / "poisson.png")

    sharp = photo.astype(np.float32) / 255
    blurred = blur(sharp)
    restored = deblur(blurred, iterations)
    before, after = (float(np.abs(it - sharp).mean()) for it in (blurred, restored))
    print(f"Photograph: mean error {before:.4f} when blurred, {after:.4f} when restored")
    pictures = {"Blurred": np.clip(blurred, 0, 1), "Restored": restored, "Edges": edges(sharp)}
    draw(pictures, "gray_r", output / "filters.png")


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m examples.with_scipy", description=__doc__)
    parser.add_argument(
        "photo", nargs="?", type=Path, metavar="PHOTO", help="default: scikit-learn's sample image"
    )
    parser.add_argument("--side", type=int, default=256, help="of the grid (default: %(default)s)")
    parser.add_argument(
        "--iterations", type=int, default=30, help="of the deconvolution (default: %(default)s)"
    )
    parser.add_argument(
        "--output",
        type=Path,
        default=Path("demo-output"),
        metavar="DIR",
        help="folder for the pictures (default: %(default)s)",
    )
    options = parser.parse_args(arguments)
    if options.side < 2 or options.iterations < 0:
        parser.error("--side must be at least 2, and --iterations cannot be negative")
    try:
        photo = read_photo(options.photo) if options.photo else sample_photo()
        options.output.mkdir(parents=True, exist_ok=True)
        show(photo, options.side, options.iterations, options.output)
    except (PhotoError, OSError) as error:
        print(f"with_scipy: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
