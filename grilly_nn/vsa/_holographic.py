"""Holographic reduced representations, as real vectors and as their spectra."""

from typing import Any

import grilly.array as xp
import grilly_nn.vsa._sources as _sources
from grilly_nn._runtime._naming import public
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import as_operand, as_tensor, get_default_dtype, namespace as ops
from grilly_nn.vsa._algebra import Algebra
from grilly_nn.vsa._operands import Shape, phasors, read, unit, widened
from grilly_nn.vsa._sources import Source


def _spectrum(x: Tensor) -> Any:
    return ops.fft.rfft(widened(x))


def _from_spectrum(spectrum: Tensor, *operands: Tensor) -> Tensor:
    """Real vectors with the operands' length, and their dtype if they share a floating one."""
    result: Tensor = ops.fft.irfft(spectrum, n=operands[0].shape[-1])
    alike = all(x.is_floating_point() and x.dtype == operands[0].dtype for x in operands)
    return as_tensor(result, operands[0].dtype) if alike else result


def _on_unit_circle(z: Tensor) -> Any:
    """Each number with modulus 1. Zero becomes 1."""
    z = ops.where(z == 0, 1, z)
    return z / ops.abs(z)


def _raised(z: Tensor, exponent: Any) -> Any:
    exponent = as_operand(exponent, ops.real(z))
    if exponent.is_complex():
        raise TypeError(f"power: the exponent must be real, not {exponent.dtype}")
    exponent = as_tensor(exponent, ops.real(z).dtype)[..., None]
    # Adding zero clears the sign of a zero, so that a negative number always has the phase +pi.
    angles = ops.atan2(ops.imag(z) + 0.0, ops.real(z))
    return phasors(angles * exponent) * ops.abs(z) ** exponent


def convolution(a: Tensor, b: Tensor) -> Tensor:
    return _from_spectrum(_spectrum(a) * _spectrum(b), a, b)


def correlation(composite: Tensor, key: Tensor) -> Tensor:
    return _from_spectrum(_spectrum(composite) * ops.conj(_spectrum(key)), composite, key)


@public("grilly_nn.vsa")
class HolographicOps(Algebra):
    """Real vectors. Random ones are Gaussian, scaled to length 1.

    Binding is circular convolution, and unbinding is correlation, which is exact only if the key
    is `unitary`. A bundle is the sum at length 1. Similarity is the cosine, or 0 for a zero vector.

    >>> a, b = HolographicOps.random(2, 1024)
    >>> key = HolographicOps.unitary(b)
    >>> restored = HolographicOps.unbind(HolographicOps.bind(a, key), key)
    >>> round(HolographicOps.similarity(restored, a).item(), 4)
    1.0
    """

    _metric = "cosine"
    _bind = staticmethod(convolution)
    _unbind = staticmethod(correlation)

    @classmethod
    def convolve(cls, a: Any, b: Any) -> Any:
        """Another name for `bind`."""
        return cls.bind(a, b)

    @classmethod
    def correlate(cls, composite: Any, key: Any) -> Any:
        """Another name for `unbind`."""
        return cls.unbind(composite, key)

    @classmethod
    def unitary(cls, x: Any) -> Any:
        """The nearest vectors whose Fourier transforms have modulus 1 throughout."""
        (x,), back = cls._read("unitary", x)
        return back(_from_spectrum(_on_unit_circle(_spectrum(x)), x))

    @classmethod
    def power(cls, x: Any, exponent: Any) -> Any:
        """`x` bound with itself `exponent` times, which broadcasts with the leading axes.

        A fraction has no real result at a frequency whose coefficient is real and negative, as the
        sum of `x` may be; the real part is kept there. `FractionalPowerEncoder` avoids this.
        """
        _, back = read(x, exponent)
        (x,), _ = cls._read("power", x)
        return back(_from_spectrum(_raised(_spectrum(x), exponent), x))

    @classmethod
    def _make(cls, source: Source, extents: Shape, dtype: Any) -> Tensor:
        return as_tensor(unit(Tensor(_sources.normal(source, extents[0], dtype))), dtype)

    @staticmethod
    def _normalize(total: Tensor) -> Tensor:
        return unit(total)


@public("grilly_nn.vsa")
class FourierOps(Algebra):
    """Complex vectors (FHRR). Random ones have components of modulus 1 and uniform phase.

    Binding multiplies, and unbinding multiplies by the conjugate. A bundle is the sum with each
    component at modulus 1. Similarity is the real part of the cosine.

    >>> x = FourierOps.random(1024)
    >>> root = FourierOps.power(x, 0.5)
    >>> round(FourierOps.similarity(FourierOps.bind(root, root), x).item(), 4)
    1.0
    """

    _metric = "cosine"
    _kinds = _made_kinds = "c"
    _described = "complex numbers"

    @classmethod
    def power(cls, x: Any, exponent: Any) -> Any:
        """`x` bound with itself `exponent` times, which broadcasts with the leading axes."""
        _, back = read(x, exponent)
        (x,), _ = cls._read("power", x)
        return back(_raised(x, exponent))

    @staticmethod
    def _default_dtype() -> Any:
        return xp.result_type(get_default_dtype(), xp.complex64)

    @classmethod
    def _make(cls, source: Source, extents: Shape, dtype: Any) -> Tensor:
        return phasors(Tensor(_sources.angles(source(extents[0]), dtype)))

    @staticmethod
    def _unbind(composite: Tensor, key: Tensor) -> Any:
        return composite * ops.conj(key)

    @staticmethod
    def _normalize(total: Tensor) -> Any:
        return _on_unit_circle(total)

    @staticmethod
    def _flat(x: Tensor) -> Any:
        return ops.concat([ops.real(x), ops.imag(x)], axis=-1)
