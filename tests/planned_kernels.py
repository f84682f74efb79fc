"""Asks for the kernels whose size depends on a device's limits, at the sizes of real work.

This is for a device that poses as another and runs nothing, so no array has a meaningful value.
"""

import grilly.array as xp
from grilly._ops import correlate
from grilly._ops.linalg import cholesky, lu, qr, spectral
from grilly._ops.sorting import sort
from grilly.array import fused as layers
from tiling_support import forcing, tilings_of


def empty(*shape, dtype="float32"):
    return xp.empty(shape, dtype)


def products():
    for dtype, tiling in tilings_of("matmul"):
        x = empty(256, 256, dtype=dtype)
        with forcing(tiling):
            x @ x
    for dtype, tiling in tilings_of("convolution"):
        x = empty(8, 8, 8, 8, dtype=dtype)
        with forcing(tiling):
            layers.convolution(x, x)


def attention():
    for dtype, width in (("float16", 64), ("float16", 128), ("float32", 64), ("float32", 128)):
        x = empty(1, 1, 64, width, dtype=dtype)
        layers.attention_backward(x, x, x, x, *layers.attention(x, x, x))
    layers.attention(x[:, :, :1], x, x)


def rows():
    sort._ITEMS_IN_SOFTWARE = sort._ITEMS
    xp.argsort(empty(5000))
    sort._ITEMS_IN_SOFTWARE = sort._ITEMS_WIDE_KEYS
    xp.argsort(empty(5000, dtype="int64"))
    for width in (4096, 16384):
        layers.layer_norm(empty(2, width))
    layers.cross_entropy(empty(2, 8192), empty(2, dtype="int64"))
    xp.fft.fft(empty(2**20, dtype="complex128"))


def statistics():
    correlate._SPAN_IN_SOFTWARE = correlate._SPAN
    xp.convolve(empty(5000, dtype="int64"), empty(9, dtype="int64"))
    correlate._SPAN_IN_SOFTWARE = correlate._SPAN_OF_WIDEST
    xp.convolve(empty(5000, dtype="complex128"), empty(9, dtype="complex128"))
    for extent in (1000, 2**16):
        xp.median(empty(extent, dtype="float64"))
    xp.add.at(empty(9), empty(99, dtype="int64"), 1)


def factorisations():
    for dtype in ("float32", "complex128"):
        a = empty(1, 260, 260, dtype=dtype)
        lu.solve(a, a)
        cholesky.cholesky(a)
        qr.qr(a[..., :32], False)
        for side in (4, 16, 32):
            spectral.eigh(a[:, :side, :side], False)
    spectral.eigh(a, False)
