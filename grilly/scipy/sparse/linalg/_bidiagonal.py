"""What `lsqr` and `lsmr` share: Golub and Kahan's bidiagonalisation, and the rules for stopping."""

from collections.abc import Iterator
from typing import Any

import numpy as np

import grilly.array as xp
from grilly._ops.krylov.stages import Layout, Scalars
from grilly._runtime._device import Device
from grilly.scipy.sparse.linalg._maps import Map, as_operator, inexact, vector_norm
from grilly.scipy.sparse.linalg._run import Run

# `u` is never normalised: its norm is `beta`. `v` has the norm `alpha` until a solver scales it.
SHARED = "damp atol btol inverse_conlim b_norm alpha beta back inverse_beta inverse_alpha"
_OUT_OF_ITERATIONS = 7
_EPS = float(np.finfo(np.float64).eps)


def reciprocal(x: Any) -> Any:
    return np.where(x > 0, 1 / x, 0)


def rotation(a: Any, b: Any) -> tuple[Any, Any, Any]:
    """The cosine and sine that take `(a, b)` to `(length, 0)`, and that length."""
    length = np.hypot(a, b)
    divisor = np.where(length == 0, 1, length)
    return a / divisor, b / divisor, length


def left_vector(s: Scalars, u: Any, image: Any) -> None:
    u[:] = image - s.back * u
    s.beta = np.sqrt(np.vdot(u, u).real)
    s.inverse_beta = reciprocal(s.beta)


def right_vector(s: Scalars, v: Any, image: Any) -> None:
    v[:] = s.inverse_beta * image - s.beta * v
    s.alpha = np.where(s.beta == 0, s.alpha, np.sqrt(np.vdot(v, v).real))
    s.inverse_alpha, s.back = reciprocal(s.alpha), s.alpha * s.inverse_beta


def stop_if_solved(s: Scalars, residual: Any, gradient: Any, reach: Any, condition: Any) -> None:
    """`gradient` is relative, and `reach` is the norm of A times that of x. It sets `istop`."""
    s.count += 1
    s.stop_if(residual <= s.btol * s.b_norm + s.atol * reach, 1)
    s.stop_if(gradient <= s.atol, 2)
    s.stop_if(1 / condition <= s.inverse_conlim, 3)
    s.stop_if(residual / (s.b_norm + reach) <= _EPS / 2, 4)
    s.stop_if(gradient <= _EPS / 2, 5)
    s.stop_if(1 / condition <= _EPS / 2, 6)


class Problem:
    """A least-squares problem, with its first two vectors, which are normalised. Waits."""

    def __init__(self, name: str, device: Device, A: Any, b: Any, x0: Any) -> None:
        A = as_operator(A, device)
        rows, self.columns = A.shape
        b = xp.asarray(b, device=device)
        x0 = None if x0 is None else xp.asarray(x0, device=device)
        for label, given, size in (("b", b, rows), ("x0", x0, self.columns)):
            if given is not None and not given.size == max(given.shape, default=1) == size:
                shapes = f"A {A.shape} and {label} {given.shape}"
                raise ValueError(f"{name}: dimension mismatch between {shapes}")
        dtype = inexact(*[it.dtype for it in (A, b, x0) if it is not None and it.dtype is not None])
        self.result_dtype = inexact(dtype, float) if x0 is None else dtype
        self._forward, self._backward = Map(A, dtype), Map(A, dtype, adjoint=True)

        u = xp.asarray(b, dtype, device=device).reshape(-1)
        self.b_norm = self.beta = vector_norm(u)
        if x0 is None:
            self.x = xp.zeros_like(u, shape=self.columns)
        else:
            self.x = x0.astype(dtype).reshape(-1).copy()
            u = u - self._forward(self.x)
            self.beta = vector_norm(u)
        self._u = u * (1 / self.beta if self.beta > 0 else 1)
        v = self._backward(self._u) if self.beta > 0 else xp.zeros_like(self.x)
        self.alpha = vector_norm(v)
        self.v = v * (1 / self.alpha if self.alpha > 0 else 1)

    def start(
        self, layout: Layout, damp: Any, atol: Any, btol: Any, conlim: Any, **own: Any
    ) -> Run:
        given = {"damp": float(damp), "atol": float(atol), "btol": float(btol)}
        given["inverse_conlim"] = 1 / float(conlim) if conlim > 0 else 0
        given |= {"alpha": self.alpha, "back": self.alpha, "b_norm": self.b_norm}
        return Run(layout, self.x, **given, **own)

    def iterations(self, run: Run, limit: Any, left: Any, right: Any) -> Iterator[None]:
        """Each begins with these two stages, which make the next `u` and `v`."""
        for _ in run.iterations(int(np.ceil(min(float(limit), 2.0**62)))):
            run(left, self._u, run.apply(self._forward, self.v))
            is_spent = not self._backward.is_of_matrices and not run.scalar("beta")
            run(right, self.v, self.x if is_spent else run.apply(self._backward, self._u))
            yield


def outcome(s: Scalars) -> tuple[int, int]:
    """SciPy's `istop` and `itn`."""
    return int(s.stop or (s.count and _OUT_OF_ITERATIONS)), int(s.count)
