"""What a type checker must accept and refuse of `grilly`. An unneeded `ignore` is an error too."""

from typing import assert_type

import numpy as np

import grilly
import grilly.array as xp
from grilly.array import fused, special


def accepted() -> None:
    x = xp.asarray([[1.0, 2.0], [3.0, 5.0]])
    assert_type(x, xp.ndarray)
    assert_type(x.shape, tuple[int, ...])
    assert_type(2 * x[0] + x.T @ x, xp.ndarray)

    # Functions take whatever is like an array.
    assert_type(xp.sum([1, 2]), xp.ndarray)
    assert_type(xp.mean(np.ones(3), axis=0, keepdims=True), xp.ndarray)
    assert_type(xp.dot(x, [1.0, 2.0]), xp.ndarray)
    assert_type(xp.where(x > 1, x, 0.0), xp.ndarray)
    assert_type(xp.zeros((2, 3), dtype=xp.float32), xp.ndarray)

    assert_type(xp.sin(x), xp.ndarray)
    assert_type(xp.add(x, 1, out=x.copy(), where=x > 0), xp.ndarray)
    assert_type(xp.divmod(x, 2), tuple[xp.ndarray, xp.ndarray])
    assert_type(xp.maximum.reduce(x, axis=1), xp.ndarray)

    assert_type(x.sum(axis=0), xp.ndarray)
    assert_type(x.take([0, 1]), xp.ndarray)
    assert_type(x.reshape(4).astype(xp.int32), xp.ndarray)

    assert_type(xp.linalg.solve(x, [1.0, 2.0]), xp.ndarray)
    assert_type(xp.linalg.slogdet(x).sign, xp.ndarray)
    assert_type(xp.fft.fft([1.0, 2.0]), xp.ndarray)
    assert_type(xp.random.default_rng(0), xp.random.Generator)
    xp.random.normal(size=(2, 3))
    assert_type(special.expit(x), xp.ndarray)
    assert_type(fused.linear([1.0, 2.0], x), xp.ndarray)
    assert_type(grilly.default_device(), grilly.Device)

    # NumPy's names that are served on the host.
    xp.array2string(x)
    xp.testing.assert_allclose(x, x)
    xp.random.SeedSequence(0)
    with xp.errstate(all="ignore"):
        assert_type(xp.pi, float)


def refused(x: xp.ndarray) -> None:
    xp.summ(x)  # type: ignore[attr-defined]
    xp.linalg.solv(x, x)  # type: ignore[attr-defined]
    xp.fft.ffft(x)  # type: ignore[attr-defined]
    xp.random.normall()  # type: ignore[attr-defined]
    special.expitt(x)  # type: ignore[attr-defined]
    fused.linearr(x, x)  # type: ignore[attr-defined]
    grilly.synchronise()  # type: ignore[attr-defined]
    x.summ()  # type: ignore[attr-defined]

    xp.sum(x, axes=0)  # type: ignore[call-arg]
    xp.sum(x, axis="rows")  # type: ignore[arg-type]
    xp.sum(None)  # type: ignore[arg-type]
    x.sum(keepdim=True)  # type: ignore[call-arg]
    xp.add(x)  # type: ignore[call-arg]
    xp.sin(x, outt=x)  # type: ignore[call-arg]
    xp.linalg.solve(x)  # type: ignore[call-arg]
    fused.linear(x, x, activation=1)  # type: ignore[arg-type]
