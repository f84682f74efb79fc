"""The short-time Fourier transform and its inverse."""

# The differentiable namespace has no types, so results get theirs here.
# mypy: warn-return-any=False

from __future__ import annotations

from grilly_nn._tensor.shapes import view_as_real
from grilly_nn.autograd._conversion import checked, inexact
from grilly_nn.autograd._primitive import ops
from grilly_nn.autograd._rules.helpers import along
from grilly_nn.autograd._rules.indexing import added_at
from grilly_nn.autograd._tensor import Tensor

_PAD_MODES = {"constant": "constant", "reflect": "reflect", "replicate": "edge", "circular": "wrap"}


def _framing(
    name: str, like: Tensor, n_fft: int, hop: int | None, width: int | None, window: Tensor | None
) -> tuple[int, Tensor]:
    """The hop, and the window in the middle of `n_fft` elements."""
    hop, width = n_fft // 4 if hop is None else hop, n_fft if width is None else width
    if hop <= 0 or not 0 < width <= n_fft:
        raise RuntimeError(
            f"{name}: needs a positive hop_length and a win_length from 1 to n_fft = {n_fft},"
            f" not {hop} and {width}"
        )
    window = like.real.new_ones(width) if window is None else window
    if window.shape != (width,):
        raise RuntimeError(f"{name}: the window must have shape ({width},), not {window.shape}")
    before = (n_fft - width) // 2
    return hop, window if width == n_fft else ops.pad(window, (before, n_fft - width - before))


def stft(
    input: Tensor,
    n_fft: int,
    hop_length: int | None = None,
    win_length: int | None = None,
    window: Tensor | None = None,
    center: bool = True,
    pad_mode: str = "reflect",
    normalized: bool = False,
    onesided: bool | None = None,
    return_complex: bool | None = None,
) -> Tensor:
    """The spectra of windows of a signal, or of a batch of them, as (..., frequency, frame)."""
    x = inexact(input)
    hop, window = _framing("stft", x, n_fft, hop_length, win_length, window)
    is_complex, margin = x.is_complex() or window.is_complex(), n_fft // 2 * center
    if x.ndim not in (1, 2) or x.shape[-1] + 2 * margin < n_fft:
        raise RuntimeError(f"stft: shape {x.shape} has no signals of {n_fft} samples")
    if pad_mode not in _PAD_MODES or (pad_mode == "reflect" and margin >= x.shape[-1]):
        raise RuntimeError(f"stft: cannot pad {x.shape[-1]} samples by {margin} with {pad_mode!r}")
    if return_complex is None and not is_complex:
        raise RuntimeError("stft: a real input needs return_complex=True")
    if onesided and is_complex:
        raise RuntimeError("stft: the spectrum of a complex signal cannot be onesided")
    if margin:
        x = ops.pad(x, ((0, 0),) * (x.ndim - 1) + ((margin, margin),), _PAD_MODES[pad_mode])
    transform = ops.fft.fft if is_complex or onesided is False else ops.fft.rfft
    frames = x.unfold(-1, n_fft, hop) * window
    spectra = transform(frames, norm="ortho" if normalized else "backward").mT
    return view_as_real(spectra) if return_complex is False else spectra


def istft(
    input: Tensor,
    n_fft: int,
    hop_length: int | None = None,
    win_length: int | None = None,
    window: Tensor | None = None,
    center: bool = True,
    normalized: bool = False,
    onesided: bool | None = None,
    length: int | None = None,
    return_complex: bool = False,
) -> Tensor:
    """The signal whose `stft` is nearest to `input`."""
    if not input.is_complex() or input.ndim not in (2, 3) or not input.numel():
        raise RuntimeError(f"istft: expected complex spectra, not {input.dtype} {input.shape}")
    hop, window = _framing("istft", input, n_fft, hop_length, win_length, window)
    *batch, frequencies, count = input.shape
    onesided = frequencies != n_fft if onesided is None else onesided
    if frequencies != (n_fft // 2 + 1 if onesided else n_fft):
        raise RuntimeError(f"istft: {frequencies} frequencies do not suit n_fft = {n_fft}")
    if (onesided and return_complex) or (window.is_complex() and not return_complex):
        raise RuntimeError(
            "istft: a complex window needs return_complex, and that needs both sides"
        )
    transform = ops.fft.ifft if return_complex else ops.fft.irfft
    frames = transform(input.mT, n=n_fft, norm="ortho" if normalized else "backward") * window
    total, margin = n_fft + hop * (count - 1), n_fft // 2 * center
    key = along(-1, ops.arange(total, device=input.array.device).unfold(0, n_fft, hop))
    kept = slice(margin, total - margin if length is None else margin + length)
    signal = added_at(frames.new_zeros((*batch, total)), frames, key=key)[..., kept]
    envelope = added_at(window.new_zeros(total), window.square(), key=key)[kept]
    error = RuntimeError("istft: the windows leave a gap, so the signal is not determined")
    signal = checked(signal / envelope, envelope.abs() >= 1e-11, error)
    missing = 0 if length is None else length - signal.shape[-1]
    return ops.pad(signal, ((0, 0),) * len(batch) + ((0, missing),)) if missing else signal
