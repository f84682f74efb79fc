"""Special functions, as in `torch.special`."""

# The differentiable namespace has no types, so results get theirs here.
# mypy: warn-return-any=False

from __future__ import annotations

from grilly_nn._tensor import pointwise, special_functions
from grilly_nn._tensor.destinations import with_out
from grilly_nn._tensor.pointwise import (
    binary,
    digamma,
    erf,
    erfc,
    erfinv,
    exp2,
    expm1,
    log1p,
    logit,
    round,
    unary,
    xlogy,
)
from grilly_nn._tensor.polynomials import (
    chebyshev_polynomial_t,
    chebyshev_polynomial_u,
    chebyshev_polynomial_v,
    chebyshev_polynomial_w,
    hermite_polynomial_h,
    hermite_polynomial_he,
    laguerre_polynomial_l,
    legendre_polynomial_p,
    shifted_chebyshev_polynomial_t,
    shifted_chebyshev_polynomial_u,
    shifted_chebyshev_polynomial_v,
    shifted_chebyshev_polynomial_w,
)
from grilly_nn._tensor.reductions import log_softmax, logsumexp, softmax
from grilly_nn._tensor.special_functions import i0, polygamma, sinc
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import namespace
from grilly_nn.autograd._conversion import in_float32, inexact

__all__ = [
    "bessel_j0", "bessel_j1", "bessel_y0", "bessel_y1", "chebyshev_polynomial_t",
    "chebyshev_polynomial_u", "chebyshev_polynomial_v", "chebyshev_polynomial_w", "digamma", "entr",
    "erf", "erfc", "erfcx", "erfinv", "exp2", "expit", "expm1", "gammainc", "gammaincc", "gammaln",
    "hermite_polynomial_h", "hermite_polynomial_he", "i0", "i0e", "i1", "i1e",
    "laguerre_polynomial_l", "legendre_polynomial_p", "log1p", "log_ndtr", "log_softmax", "logit",
    "logsumexp", "modified_bessel_i0", "modified_bessel_i1", "modified_bessel_k0",
    "modified_bessel_k1", "multigammaln", "ndtr", "ndtri", "polygamma", "psi", "round",
    "scaled_modified_bessel_k0", "scaled_modified_bessel_k1", "shifted_chebyshev_polynomial_t",
    "shifted_chebyshev_polynomial_u", "shifted_chebyshev_polynomial_v",
    "shifted_chebyshev_polynomial_w", "sinc", "softmax", "spherical_bessel_j0", "xlog1py", "xlogy",
    "zeta",
]  # fmt: skip

_scipys = namespace.special
entr, erfcx = unary(_scipys.entr), unary(_scipys.erfcx)
ndtr, ndtri, log_ndtr = unary(_scipys.ndtr), unary(_scipys.ndtri), unary(_scipys.log_ndtr)
i0e, i1, i1e = unary(_scipys.i0e), unary(_scipys.i1), unary(_scipys.i1e)
bessel_j0, bessel_j1 = unary(_scipys.j0), unary(_scipys.j1)
bessel_y0, bessel_y1 = unary(_scipys.y0), unary(_scipys.y1)
modified_bessel_i0, modified_bessel_i1 = i0, i1
modified_bessel_k0, modified_bessel_k1 = unary(_scipys.k0), unary(_scipys.k1)
scaled_modified_bessel_k0, scaled_modified_bessel_k1 = unary(_scipys.k0e), unary(_scipys.k1e)
xlog1py, zeta = binary(_scipys.xlog1py, floating=True), binary(_scipys.zeta, floating=True)
expit, gammaln, psi = pointwise.sigmoid, pointwise.lgamma, digamma
gammainc, gammaincc = special_functions.igamma, special_functions.igammac
multigammaln = special_functions.mvlgamma


@with_out
def spherical_bessel_j0(input: Tensor) -> Tensor:
    """`sin(input) / input`, which is one at zero and zero at infinity."""
    x = inexact(input)
    return in_float32(special_functions.sine_over, x).masked_fill(x.isinf(), 0)
