"""Finds the factors of a bound vector without trying their combinations."""

import functools
import math
import operator
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import grilly.array as xp
from grilly.array import fused
from grilly_nn._runtime._naming import public
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import as_tensor
from grilly_nn.modules._module import Module
from grilly_nn.vsa._binary import BinaryOps, signs
from grilly_nn.vsa._operands import positive, widened

# The host looks for finished problems after this many sweeps. Extra sweeps leave those unchanged.
_SWEEPS_BETWEEN_READS = 16


class Factorization(NamedTuple):
    """For each problem: the estimates (F, D), each factor's row (F,), and the sweeps it took."""

    estimates: Any
    indices: Any
    iterations: Any


def _sweep(
    codebooks: Sequence[xp.ndarray], composites: xp.ndarray, estimates: list[xp.ndarray]
) -> xp.ndarray:
    """Replaces each estimate in turn, and tells which problems changed."""
    changes = []
    for factor, codebook in enumerate(codebooks):
        others = estimates[:factor] + estimates[factor + 1 :]
        unbound = functools.reduce(operator.mul, others, composites)
        estimate = signs((unbound @ codebook.T) @ codebook)
        changes.append(estimate != estimates[factor])
        estimates[factor] = estimate
    return xp.any(functools.reduce(operator.or_, changes), axis=1)


def _iterate(
    codebooks: Sequence[xp.ndarray], composites: xp.ndarray, most_sweeps: int
) -> tuple[xp.ndarray, xp.ndarray]:
    """The estimates (B, F, D), and the sweeps up to the first that changed nothing."""
    (problems, dim), device = composites.shape, composites.device
    final = xp.empty((problems, len(codebooks), dim), dtype=composites.dtype, device=device)
    final_sweeps = xp.empty(problems, dtype=xp.int64, device=device)
    active = xp.arange(problems, device=device)
    sweeps = xp.ones(problems, dtype=xp.int64, device=device)
    estimates = [xp.broadcast_to(signs(xp.sum(x, axis=0)), (problems, dim)) for x in codebooks]
    for sweep in range(1, most_sweeps + 1):
        changed = _sweep(codebooks, composites, estimates)
        if sweep < most_sweeps:
            sweeps = sweeps + changed
            if sweep % _SWEEPS_BETWEEN_READS or fused.is_recording():
                continue
        final[active], final_sweeps[active] = xp.stack(estimates, axis=1), sweeps
        if sweep == most_sweeps or len(kept := xp.nonzero(changed)[0]) == 0:
            break
        active, sweeps, composites = active[kept], sweeps[kept], composites[kept]
        estimates = [estimate[kept] for estimate in estimates]
    return final, final_sweeps


@public("grilly_nn.vsa")
class ResonatorNetwork(Module):
    """Factors products of one row from each of F codebooks (M, D) of +1 and -1.

    `max_iterations` defaults to a thousandth of the number of combinations, and at least 100. The
    codebooks are copied into buffers; checking their entries waits for the device.

    >>> shapes, colours = BinaryOps.from_string(list("abcdef"), 1024).split(3)
    >>> ResonatorNetwork([shapes, colours]).factorize(shapes[2] * colours[1]).indices.tolist()
    [2, 1]
    """

    def __init__(self, codebooks: Iterable[Any], max_iterations: int | None = None) -> None:
        super().__init__()
        name, given = "ResonatorNetwork", list(codebooks)
        if not given:
            raise ValueError(f"{name}: needs at least one codebook")
        tensors, _ = BinaryOps._read(name, *given)
        for factor, codebook in enumerate(tensors):
            if codebook.ndim != 2 or len(codebook) == 0:
                raise ValueError(f"{name}: a codebook has shape (M, D), not {codebook.shape}")
            if not xp.all(xp.abs(codebook.array) == 1):
                raise ValueError(f"{name}: codebook {factor} has entries other than +1 and -1")
            self.register_buffer(f"codebook_{factor}", codebook.detach().clone())
        if max_iterations is None:
            max_iterations = max(100, math.prod(map(len, tensors)) // 1000)
        self.max_iterations = positive(name, "max_iterations", max_iterations)

    @property
    def codebooks(self) -> list[Tensor]:
        """The codebooks (M, D), one for each factor. They are the buffers, not copies."""
        return list(self.buffers(recurse=False))

    def factorize(self, composite: Any) -> Factorization:
        """Solves each vector of `composite` (..., D) on its own. There is no gradient.

        A problem stops after a sweep that changes nothing, or after `max_iterations`. An estimate
        may be the negative of its row. Waits for the device every few sweeps; under `grilly.jit`
        it never waits, and runs all the sweeps.
        """
        stored = [codebook.array for codebook in self.codebooks]
        (composite, first), back = BinaryOps._read("ResonatorNetwork", composite, stored[0])
        dtype = widened(first).dtype
        codebooks = [xp.astype(codebook, dtype, copy=False) for codebook in stored]
        *batch, dim = composite.shape
        rows = xp.reshape(as_tensor(composite.detach(), dtype).array, (-1, dim))
        estimates, sweeps = _iterate(codebooks, rows, self.max_iterations)
        # Pairs of factors can flip their signs together, so the sign of a match means nothing.
        indices = [
            xp.argmax(xp.abs(estimates[:, factor] @ codebook.T), axis=1)
            for factor, codebook in enumerate(codebooks)
        ]
        results = (xp.astype(estimates, first.dtype, copy=False), xp.stack(indices, axis=1), sweeps)
        return Factorization(*(back(Tensor(x.reshape((*batch, *x.shape[1:])))) for x in results))

    def forward(self, composite: Any) -> Factorization:
        """The same as `factorize`."""
        return self.factorize(composite)

    def extra_repr(self) -> str:
        sizes = [len(codebook) for codebook in self.codebooks]
        return f"sizes={sizes}, max_iterations={self.max_iterations}"
