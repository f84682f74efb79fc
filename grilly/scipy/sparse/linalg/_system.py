"""What the solvers of square systems share."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

import grilly.array as xp
from grilly._native import Array
from grilly._ops.krylov.stages import Layout
from grilly._runtime._device import Device
from grilly.scipy.sparse.linalg._maps import (
    Map,
    as_operator,
    belongs_to_scipy,
    device_of,
    inexact,
    vector_norm,
    with_scipys,
)
from grilly.scipy.sparse.linalg._operator import LinearOperator
from grilly.scipy.sparse.linalg._run import Run

Solution = tuple[Array, int]
Callback = Callable[[Any], Any] | None

CONVERGED = 1  # a code for stopping; the negative ones are SciPy's `info`


def _preconditioner(A: Any, M: Any) -> Any:
    """Without `M`, an operator may bring its own."""
    if M is not None or not (hasattr(A, "psolve") or hasattr(A, "rpsolve")):
        return M
    forward, backward = (getattr(A, name, lambda x: x) for name in ("psolve", "rpsolve"))
    make: Any = LinearOperator
    return make(A.shape, forward, backward, dtype=getattr(A, "dtype", None))


class System:
    """A x = b. The vectors are contiguous, and `x` is the solver's own."""

    def __init__(self, name: str, device: Device, A: Any, b: Any, x0: Any, M: Any) -> None:
        self._name, self._operator = name, as_operator(A, device)
        self._preconditioner = None if M is None else as_operator(M, device)
        self.size, columns = shape = self._operator.shape
        if self.size != columns:
            raise ValueError(f"{name}: expected square matrix, but got shape={shape}")
        if M is not None and tuple(M.shape) != tuple(shape):
            raise ValueError(f"{name}: matrix and preconditioner have different shapes")
        b = xp.asarray(b, device=device)
        self.dtype = inexact(self._operator.dtype, b.dtype)
        self.eps = float(np.finfo(self.dtype).eps)
        self.b = self._vector("b", xp.asarray(b, self.dtype, "C", device=device))
        self.A = Map(self._operator, self.dtype)
        self.M = None if M is None else Map(self._preconditioner, self.dtype)
        self._starts_at_zero = x0 is None
        if x0 is None:
            self.x = xp.zeros_like(self.b)
        elif not isinstance(x0, str):
            self.x = self._vector("x0", xp.asarray(x0, self.dtype, "C", device=device)).copy()
        elif x0 == "Mb":
            self.x = self.preconditioned(self.b.copy()).copy()
        else:
            raise ValueError(f"{name}: x0 must be a vector, None or 'Mb', and not {x0!r}")

    def _vector(self, name: str, given: Array) -> Array:
        if given.shape not in ((self.size,), (self.size, 1)):
            shapes = f"A {self._operator.shape} and {name} {given.shape}"
            raise ValueError(f"{self._name}: shapes of {shapes} are incompatible")
        return given.reshape(-1)

    def adjoints(self) -> tuple[Map, Map | None]:
        M = self.M and Map(self._preconditioner, self.dtype, adjoint=True)
        return Map(self._operator, self.dtype, adjoint=True), M

    def preconditioned(self, x: Array) -> Array:
        return x if self.M is None else self.M(x)

    def first_residual(self, skips_zeros: bool = True) -> Array:
        """A new array. `skips_zeros` spares the program's operator a product with zeros."""
        may_skip = skips_zeros and not self.A.is_of_matrices
        if self._starts_at_zero or (may_skip and not self.x.any()):
            return self.b.copy()
        return self.b - self.A(self.x)

    def limit(self, maxiter: Any, per_unknown: int = 10) -> int:
        return int(per_unknown * self.size) if maxiter is None else operator.index(maxiter)

    def tolerance(self, rtol: Any, atol: Any) -> tuple[float, float]:
        """The norm of a residual that is small enough, and that of `b`. Waits."""
        if atol is None or isinstance(atol, str) or atol < 0:
            raise ValueError(f"{self._name}: atol must be a number that is not negative: {atol!r}")
        norm = vector_norm(self.b)
        return max(float(atol), float(rtol) * norm), norm


def solved(method: Callable[..., Solution], A: Any, b: Any, x0: Any, M: Any, **options: Any) -> Any:
    """Hands `method` the System and the options, or a small system to SciPy's of that name."""
    name, device, M = method.__name__.lstrip("_"), device_of(b, A, M, x0), _preconditioner(A, M)
    if belongs_to_scipy(device, A, M):
        x, info = with_scipys(name, device, A, b, x0, M=M, **options)
        return xp.asarray(x, device=device), info
    return method(System(name, device, A, b, x0, M), **options)


def by_residual(
    layout: Layout, iterate: Callable[[System, Run, Callable[..., Any]], Array]
) -> Callable[..., Solution]:
    """A method that stops once its residual is below the scalar `tolerance`.

    `iterate` gives the solution. Its last argument gives the iterations, for a function that gives
    the present solution.
    """

    def method(system: System, rtol: Any, atol: Any, maxiter: Any, callback: Callback) -> Solution:
        tolerance, norm = system.tolerance(rtol, atol)
        if norm == 0:
            return system.b.copy(), 0
        limit = system.limit(maxiter)
        run = Run(layout, system.b, tolerance=tolerance, least=system.eps**2)

        def iterations(present: Callable[[], Array]) -> Any:
            return run.iterations(limit, (lambda: callback(present())) if callback else None)

        x = iterate(system, run, iterations)
        # SciPy tests a residual before an iteration, so never the last one.
        return x, limit if not run.code() or run.has_completed(limit) else min(run.code(), 0)

    method.__name__ = iterate.__name__
    return method
