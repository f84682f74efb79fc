"""What NumPy's linalg and fft have beyond the standard."""

import inspect

import numpy as np
import pytest

import grilly.array as xp
from shaping_support import cases, check_case, check_error
from support import check, sample

CLOSE = {"rtol": 2e-4, "atol": 2e-5}
ARRAYS = {
    "v": sample(4),
    "m": sample((6, 4), seed=1),
    "q": sample((4, 4), seed=2),
    "t": sample((2, 3, 3), seed=3),
    "z": sample((6, 4), "complex64"),
}


@cases("""
    [xp.linalg.norm(v, order) for order in (None, 0, 1, 2, 3, -1, 0.5, np.inf, -np.inf)]
    [xp.linalg.norm(m, order) for order in (None, "fro", "f", "nuc", 1, -1, 2, -2, np.inf, -np.inf)]
    xp.linalg.norm(t), xp.linalg.norm(t, keepdims=True), xp.linalg.norm(t, 1, (2, 0), True)
    xp.linalg.norm(t, axis=1), xp.linalg.norm(z), xp.linalg.norm([3, 4]), xp.linalg.norm(v[0])
    [xp.linalg.cond(t, order) for order in (None, -2, 1, np.inf, "fro")], xp.linalg.cond(m)
    xp.linalg.cond(q * 0), xp.linalg.cond(xp.stack([q, q * 0]), 1)
    xp.linalg.lstsq(m, m[:, 0] ** 2), xp.linalg.lstsq(m.T, q), xp.linalg.lstsq(q, v)
    xp.linalg.lstsq(m[:, [0, 1, 1]], m**2), xp.linalg.lstsq(m, m**2, 0.6), xp.linalg.lstsq(q, v, -1)
    xp.linalg.lstsq(z, m), xp.linalg.lstsq(m[:0], v[:0]), xp.linalg.lstsq(m[:, :0], m)
    xp.linalg.tensorinv(q.reshape(4, 2, 2), 1), xp.linalg.tensorinv(q.reshape(2, 2, 4))
    xp.linalg.tensorsolve(q.reshape(2, 2, 4), v.reshape(2, 2))
    xp.linalg.tensorsolve(q.reshape(2, 4, 2), v, axes=(0, 2))
    xp.linalg.multi_dot([m, q, m.T, m]), xp.linalg.multi_dot([v, q, q, v])
    xp.linalg.multi_dot([m, v])
    xp.linalg.multi_dot([m.T, m, q], out=q.copy())
    [xp.linalg.qr(x, mode) for x in (m, m.T, t, z, m[:0]) for mode in ("r", "raw")]
    xp.linalg.solve(a=q, b=v), xp.linalg.matrix_rank(A=m, tol=1), xp.linalg.det(a=q)
    xp.fft.fft2(t), xp.fft.ifft2(z, (4, 3)), xp.fft.rfft2(t, None, (0, 1), "ortho")
    xp.fft.irfft2(z)
    xp.fft.fft(m, 4, 1, None, z), xp.fft.irfft(a=z, n=4, out=m)
    xp.fft.fft2(m, out=z), xp.fft.fftshift(x=v)
""")
def test_is_numpys(mode, source):
    check_case(source, ARRAYS, **CLOSE)


@pytest.mark.parametrize("form", ["r", "raw"])
def test_qr_without_q_over_several_panels(fused, form):
    check(lambda xp, a: xp.linalg.qr(a, form), sample((2, 90, 37)), **CLOSE)


@cases("""
    xp.linalg.norm(v, "fro")
    xp.linalg.norm(m, 3)
    xp.linalg.norm(t, 2)
    xp.linalg.norm(t, axis=(1, 1))
    xp.linalg.norm(t, axis=3)
    xp.linalg.cond(m, 1)
    xp.linalg.cond(m[:0])
    xp.linalg.lstsq(m, v)
    xp.linalg.lstsq(t, v)
    xp.linalg.tensorinv(q, 0)
    xp.linalg.tensorinv(m, 1)
    xp.linalg.tensorsolve(m, v)
    xp.linalg.multi_dot([m])
    xp.linalg.multi_dot([m, v, v])
    xp.linalg.multi_dot([m, m, m])
    xp.fft.fft2(v)
    xp.fft.fft(m, out=m)
    xp.fft.rfft(m, out=z)
""")
def test_error_is_numpys(fused, source):
    check_error(source, ARRAYS)


@pytest.mark.parametrize("module", ["linalg", "fft"])
def test_every_function_takes_numpys_arguments(module):
    for name in set(getattr(np, module).__all__) - {"LinAlgError"}:
        ours = inspect.signature(vars(getattr(xp, module))[name]).parameters
        theirs = inspect.signature(getattr(getattr(np, module), name)).parameters
        for at, parameter in enumerate(theirs.values()):
            if parameter.kind is not parameter.POSITIONAL_ONLY:
                assert ours[parameter.name].kind is not parameter.POSITIONAL_ONLY, name
            if parameter.kind is parameter.POSITIONAL_OR_KEYWORD:
                assert list(ours)[at] == parameter.name, name
