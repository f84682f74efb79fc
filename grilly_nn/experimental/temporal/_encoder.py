"""Times as powers of one unitary vector."""

from typing import Any

import grilly.array as xp
import grilly_nn.experimental._codes as _codes
from grilly_nn._runtime._naming import public
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import as_operand, as_tensor, namespace as ops
from grilly_nn.vsa import HolographicOps
from grilly_nn.vsa._operands import phasors, positive, widened


@public("grilly_nn.experimental.temporal")
class TemporalEncoder:
    """Gives the time t the vector `origin` bound t times with `step`. Both are unitary.

    Times are numbers from 0 to `max_time`. Those a whole number apart get unrelated vectors, and
    nearer ones similar vectors.

    >>> encoder = TemporalEncoder(1024)
    >>> x = nn.randn(1024)
    >>> nn.allclose(encoder.unbind_time(encoder.bind_with_time(x, 7), 7), x, atol=1e-4)
    True
    """

    def __init__(self, dim: int = 4096, max_time: int = 1000) -> None:
        self.dim = positive("TemporalEncoder", "dim", dim)
        self.max_time = positive("TemporalEncoder", "max_time", max_time)
        self.origin, root = _codes.unitary("time", dim, ["origin", "step"])
        # A square has no negative real coefficient, so that its fractional powers are real too.
        self.step: Tensor = HolographicOps.bind(root, root)
        # Only the phases are raised: a modulus that rounding took from 1 would drift with time.
        self._phases = xp.angle(xp.fft.rfft(widened(ops.stack([self.origin, self.step])).array))

    def encode_time(self, time: Any) -> Tensor:
        """The vectors (..., dim) of a time or an array of times. Checking them waits."""
        times = as_operand(time, Tensor(self._phases)).array
        if times.dtype.kind not in "fViu":
            raise TypeError(f"TemporalEncoder: a time is a real number, not {times.dtype}")
        times = xp.astype(times, self._phases.dtype)
        if not xp.all((times >= 0) & (times <= self.max_time)):
            raise ValueError(f"TemporalEncoder: times run from 0 to {self.max_time}, not {time}")
        spectra = phasors(Tensor(self._phases[0] + times[..., None] * self._phases[1]))
        return as_tensor(ops.fft.irfft(spectra, n=self.dim), self.origin.dtype)

    def bind_with_time(self, vector: Any, time: Any) -> Any:
        """Vectors (..., dim) bound with times, which broadcast with the leading axes."""
        return HolographicOps.bind(vector, self.encode_time(time))

    def unbind_time(self, vector: Any, time: Any) -> Any:
        """What was bound with `time`: exactly, or with noise from the rest of a bundle."""
        return HolographicOps.unbind(vector, self.encode_time(time))
