"""Work from every family of kernels, at the sizes of real programs. No array has values."""

from collections.abc import Callable
from functools import partial
from typing import Any

import grilly
import grilly.array as xp
from grilly._ops.linalg import cholesky, lu, qr, spectral, three_diagonals, triangular
from grilly.array import fused
from grilly.scipy import ndimage, signal
from grilly.scipy.spatial import distance


def _empty(*shape: int, dtype: str = "float32") -> Any:
    return xp.empty(shape, dtype)


def _product(dtype: str, side: int = 2048) -> Any:
    return _empty(side, side, dtype=dtype) @ _empty(side, side, dtype=dtype)


def _other_products(dtype: str) -> Any:
    odd, wide = _empty(2047, 2047, dtype=dtype), _empty(4096, 768, dtype=dtype)
    small = _empty(256, 256, dtype=dtype)
    return odd @ odd.T, wide.T @ wide, small @ small, wide[:16] @ wide.T, wide @ wide[0]


def _linear(dtype: str) -> Any:
    x, weight = _empty(4096, 768, dtype=dtype), _empty(3072, 768, dtype=dtype)
    return xp.tanh(fused.linear(x, weight, weight[:, 0]))


def _convolution(dtype: str, side: int = 3) -> Any:
    x, weight = _empty(32, 128, 28, 28, dtype=dtype), _empty(128, 128, side, side, dtype=dtype)
    return fused.convolution(x, weight, padding=side // 2)


def _convolution_gradients(dtype: str) -> Any:
    x, weight = _empty(32, 128, 28, 28, dtype=dtype), _empty(128, 128, 3, 3, dtype=dtype)
    return (
        fused.convolution_input_gradient(x, weight, (28, 28), padding=1),
        fused.convolution_weight_gradient(x, x, 3, padding=1),
    )


def _other_convolutions(dtype: str) -> Any:
    images, x = _empty(16, 3, 224, 224, dtype=dtype), _empty(16, 64, 56, 56, dtype=dtype)
    return (
        _convolution(dtype, 1),
        fused.convolution(images, _empty(64, 3, 7, 7, dtype=dtype), stride=2, padding=3),
        fused.convolution(x, _empty(64, 1, 3, 3, dtype=dtype), groups=64),
    )


def _attention(dtype: str, width: int) -> Any:
    x = _empty(4, 12, 1024, width, dtype=dtype)
    return fused.attention_backward(x, x, x, x, *fused.attention(x, x, x, causal=True), causal=True)


def _masked_attention(dtype: str) -> Any:
    x, mask = _empty(4, 12, 1024, 64, dtype=dtype), _empty(4, 1, 1024, 1024, dtype="bool")
    options = {"mask": mask, "dropout": 0.1, "seed": _empty(dtype="uint64")}
    return fused.attention_backward(x, x, x, x, *fused.attention(x, x, x, **options), **options)


def _decoding() -> Any:
    x = _empty(1, 12, 1024, 64)
    return fused.attention(x[:, :, :1], x, x)


def _arithmetic(dtype: str) -> Any:
    a, b = _empty(1000, 1000, dtype=dtype), _empty(1000, dtype=dtype)
    return (a * b + a.T) / (xp.roll(a, 1, 0) - 2)


def _functions(dtype: str) -> Any:
    x = _empty(1 << 20, dtype=dtype)
    return xp.exp(-x) * xp.sin(x) + xp.sqrt(xp.log(x))


def _reductions(dtype: str) -> Any:
    x = _empty(2048, 2048, dtype=dtype)
    return x.sum(), x.max(axis=0), x.argmin(axis=1), x.var(axis=1)


def _indexing() -> Any:
    x, places = _empty(1 << 16, 64), _empty(1 << 18, dtype="int64")
    rows = x[places]
    x[places] = rows
    xp.add.at(x, places, rows)
    return x, xp.concat([x.T, rows.T], axis=1)


def _transforms(dtype: str) -> Any:
    return xp.fft.fft2(_empty(1024, 1024, dtype=dtype)), xp.fft.fft(_empty(64, 1000, dtype=dtype))


def _factorisations(dtype: str) -> Any:
    """The public functions would raise LinAlgError, since nothing is computed."""
    large, small = _empty(1, 512, 512, dtype=dtype), _empty(4096, 16, 16, dtype=dtype)
    return [(lu.solve(a, a), cholesky.cholesky(a), qr.qr(a, False)) for a in (large, small)]


def _substitutions(dtype: str) -> Any:
    a, b, band = (_empty(*shape, dtype=dtype) for shape in [(1, 256, 256), (1, 256, 64), (1, 4096)])
    triangular.substitute(a, b, True, False)
    return b, three_diagonals.solve((band[:, 1:], band, band[:, 1:]), band[None], False, True)


def _spectra(dtype: str) -> Any:
    large, small = _empty(1, 256, 256, dtype=dtype), _empty(4096, 16, 16, dtype=dtype)
    return spectral.eigh(large, True), spectral.eigh(small, True), spectral.svd(small, 16)


def _random() -> Any:
    philox, count = xp.random.Generator(xp.random.Philox(0)), 1 << 20
    return philox.standard_normal(count, "float32"), xp.random.default_rng(0).random(
        count, "float32"
    )


def _norms() -> Any:
    rows, images = _empty(4096, 768), _empty(32, 64, 56, 56)
    by_rows, *of_rows = fused.layer_norm(rows)
    by_channels, *of_channels = fused.batch_norm(images)
    return (
        fused.layer_norm_backward(by_rows, rows, *of_rows),
        fused.batch_norm_backward(by_channels, images, *of_channels),
    )


def _cross_entropy() -> Any:
    logits, targets = _empty(1024, 50304), _empty(1024, dtype="int64")
    losses, statistics, _ = fused.cross_entropy(logits, targets, reduction="none")
    return fused.cross_entropy_backward(losses, logits, targets, statistics, None)


def _pooling() -> Any:
    maxima, indices = fused.max_pool(_empty(32, 64, 56, 56), fused.Pooling(2))
    return fused.max_pool_backward(maxima, indices, (56, 56), fused.Pooling(2))


def _sequences() -> Any:
    x, words = _empty(64, 128, 512), _empty(1024, 320, dtype="uint32")
    spikes, _, saved, _ = fused.integrate_and_fire(x, checkpoints=True)
    gradient = fused.integrate_and_fire_backward(x, saved, spikes)
    return gradient, fused.linear_scan(x, x), fused.hamming_distances(words, words)


def _optimizer() -> Any:
    x, gradient, average, square = (_empty(1 << 20) for _ in range(4))
    settings, counts = [0.1, 0.5, 0.1, 0.001, 1e-8], [_empty()]
    fused.adam_step([x], [gradient], settings, counts=counts, averages=[average], squares=[square])
    return fused.sum_of_squares([gradient])


def _filters(dtype: str) -> Any:
    image = ndimage.uniform_filter(ndimage.gaussian_filter(_empty(1024, 1024, dtype=dtype), 3), 9)
    return ndimage.median_filter(ndimage.correlate(image, [[1.0] * 5] * 5), 7)


def _resampling(dtype: str) -> Any:
    image = ndimage.rotate(_empty(1024, 1024, dtype=dtype), 30)
    return ndimage.map_coordinates(image, _empty(2, 1024, 1024, dtype=dtype), order=1)


def _recursive_filter(dtype: str) -> Any:
    sections = xp.asarray([[1, 2, 1, 1, -1, 0.5]] * 4, dtype)
    return signal.sosfilt(sections, _empty(1 << 20, dtype=dtype))


def _user_kernel() -> Any:
    mix = grilly.kernel("x * 3 + y", "x, y", numpy=lambda x, y: x * 3 + y)
    return mix(_empty(1 << 20), _empty(1 << 20))


def _each(name: str, function: Callable[..., Any], dtypes: str, *rest: int) -> dict[str, Any]:
    return {f"{dtype} {name}": partial(function, dtype, *rest) for dtype in dtypes.split()}


WORKLOADS: dict[str, Callable[[], Any]] = {
    **_each("arithmetic", _arithmetic, "float32 float64"),
    **_each("functions", _functions, "float32 float64"),
    **_each("reductions", _reductions, "float32 float64"),
    **_each("product", _product, "float32 float16 float64 int32"),
    **_each("small product", _product, "float64", 128),
    **_each("other products", _other_products, "float32 float16"),
    **_each("linear layer", _linear, "float32 float16"),
    **_each("convolution", _convolution, "float32 float16"),
    **_each("convolution gradients", _convolution_gradients, "float32 float16"),
    **_each("other convolutions", _other_convolutions, "float32 float16"),
    **_each("attention", _attention, "float32 float16", 64),
    **_each("wide attention", _attention, "float32 float16", 128),
    **_each("masked attention", _masked_attention, "float32 float16"),
    "decoding": _decoding,
    **_each("transforms", _transforms, "complex64 complex128"),
    **_each("factorisations", _factorisations, "float32 float64"),
    **_each("substitutions", _substitutions, "float32 float64"),
    **_each("spectra", _spectra, "float32"),
    "scans": lambda: (xp.cumsum(_empty(1 << 22)), xp.cumsum(_empty(2048, 2048), axis=0)),
    "sorting": lambda: (xp.argsort(_empty(1 << 22)), xp.sort(_empty(4096, 512))),
    "searching": lambda: (xp.median(_empty(1 << 22)), xp.searchsorted(*_empty(2, 1 << 20))),
    "indexing": _indexing,
    "correlation": lambda: xp.convolve(_empty(1 << 20), _empty(65)),
    "distances": lambda: distance.cdist(_empty(2048, 64), _empty(2048, 64)),
    **_each("filters", _filters, "float32 float64"),
    **_each("resampling", _resampling, "float32 float64"),
    **_each("recursive filter", _recursive_filter, "float32 float64"),
    "random": _random,
    "special functions": lambda: xp.special.erf(xp.special.gammaln(_empty(1 << 20))),
    "norms": _norms,
    "cross-entropy": _cross_entropy,
    "pooling": _pooling,
    "sequences": _sequences,
    "optimizer": _optimizer,
    "user kernel": _user_kernel,
}
