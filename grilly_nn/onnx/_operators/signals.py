"""Fourier transforms, whose complex numbers are a last axis of two, and the mel scale."""

# mypy: warn-return-any=False

import math

import grilly.array as xp
from grilly_nn._runtime._dtypes import DType, float32
from grilly_nn._tensor.shapes import view_as_complex, view_as_real
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import namespace as ops
from grilly_nn.autograd._primitive import widened
from grilly_nn.onnx._operators.helpers import axis_of, part
from grilly_nn.onnx._operators.table import operator
from grilly_nn.onnx._values import Context, cast


@operator("DFT")
def fourier(
    x: Tensor, length: int | None = None, axis: int | None = None, *, inverse: int, onesided: int
) -> Tensor:
    axis = axis_of(-2 if axis is None else axis, x.ndim)
    is_real = x.shape[-1] == 1
    signal = widened(x)[..., 0] if is_real else view_as_complex(widened(x))
    if inverse and onesided:
        return cast(ops.fft.irfft(signal, n=length, axis=axis)[..., None], x.dtype)
    if onesided and is_real:
        spectrum = ops.fft.rfft(signal, n=length, axis=axis)
    else:
        spectrum = (ops.fft.ifft if inverse else ops.fft.fft)(signal, n=length, axis=axis)
        if onesided:
            spectrum = part(spectrum, axis, slice(spectrum.shape[axis] // 2 + 1))
    return cast(view_as_real(spectrum), x.dtype)


@operator("STFT", keeps="window")
def short_time_fourier(
    signal: Tensor,
    step: int,
    window: Tensor | None = None,
    length: int | None = None,
    *,
    onesided: int,
) -> Tensor:
    signal = signal[..., None] if signal.ndim == 2 else signal
    length = length or (signal.shape[1] if window is None else len(window))
    frames = signal.unfold(1, length, step).transpose(2, 3)
    frames = frames if window is None else frames * window[:, None]
    return fourier(frames, inverse=0, onesided=onesided)


@operator("grilly.Angle")
def angle(y: Tensor, x: Tensor) -> Tensor:
    """`atan2` as PyTorch exports it, but that the origin gives zero and not NaN.

    Vocoders take the phase of silent frames, where our transforms give exact zeros and
    onnxruntime's leave rounding errors. One NaN there would spread to every sample.
    """
    turn = ops.atan(y / ops.where((x == 0) & (y == 0), 1, x))
    return ops.where(x < 0, ops.where(y > 0, turn + math.pi, turn - math.pi), turn)


@operator("MelWeightMatrix")
def mel_filters(
    bands: int,
    length: int,
    rate: int,
    lowest: float,
    highest: float,
    *,
    output_datatype: DType,
    context: Context,
) -> Tensor:
    low, high = (math.log1p(hertz / 700) for hertz in (lowest, highest))
    corners = [700 * math.expm1(low + (high - low) * at / (bands + 2)) for at in range(bands + 2)]
    places = [(length + 1) * hertz // rate for hertz in corners]
    edges = xp.asarray(places, dtype=float32, device=context.device)
    left, centre, right = edges[:-2], edges[1:-1], edges[2:]
    bins = xp.arange(length // 2 + 1, dtype=float32, device=context.device)[:, None]
    rising = (bins - left) / xp.maximum(centre - left, 1)
    falling = (right - bins) / xp.maximum(right - centre, 1)
    weights = xp.where(bins == centre, 1, xp.maximum(xp.where(bins < centre, rising, falling), 0))
    return cast(Tensor(weights), context.dtype(output_datatype))
