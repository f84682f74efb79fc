"""An operation on 16-bit floats keeps its intermediate values in float32, and rounds once."""

import numpy as np
import pytest

import grilly.array as xp
from support import HALVES, assert_same

# Products and partial sums of these pass 65,504 or lose their low bits, but the results do not.
OPERANDS = {
    "a": [[300, 300, 2]] * 2,
    "b": [[300, -298, 1]] * 2,
    "tiny": [[2.0**-12] * 3] * 2,
    "swing": [49152] * 40 + [-49152] * 40 + [3],
    "spread": [512, -512, 1024, -1024],
}
EXPRESSIONS = [
    "xp.einsum('ij,ij->i', a, b)",
    "xp.einsum('ij,kj->ik', a, b)",
    "xp.einsum('ij,ij,ij->', a, a, tiny)",
    "xp.einsum('i,j->j', swing[:40], tiny[0])",
    "xp.einsum('i,j->j', swing[:40], tiny[0], optimize=['einsum_path', (0,), (0, 1)])",
    "xp.vecdot(a, b)",
    "xp.vdot(a, b)",
    "xp.inner(a, b)",
    "a[0] @ b[0]",
    "a @ b[0]",
    "xp.tensordot(a, b)",
    "xp.cross(a[0], a[0] + b[0, 2] * 2)",
    "xp.linalg.multi_dot([tiny.T, a, a.T, tiny])",
    "xp.linalg.multi_dot([a[0], a.T, tiny])",
    "xp.linalg.norm(a)",
    "xp.linalg.vector_norm(a, ord=3)",
    "xp.trace(xp.diag(swing))",
    "xp.sum(swing)",
    "xp.sum(swing[:2], initial=-49152)",
    "xp.add.reduce(swing[:2], initial=-49152)",
    "xp.prod(spread[:2], initial=2.0**-10)",
    "xp.add.reduceat(swing, [0])",
    "xp.cumsum(swing)[-1]",
    "xp.nancumsum(swing)[-1]",
    "xp.add.accumulate(swing)[-1]",
    "xp.mean(swing[:40])",
    "xp.nanmean(swing[:40])",
    "xp.median(swing[:40])",
    "xp.quantile(swing[39:41], 0.25)",
    "xp.average(a, weights=a)",
    "xp.average(spread[:1].repeat(40), weights=swing[:40])",
    "xp.var(xp.pad(spread[:1], 20))",
    "xp.std(spread)",
    "xp.std(spread, mean=xp.zeros_like(spread[:1]))",
    "xp.nanstd(spread)",
    "xp.trapezoid(swing[:2], dx=0.5)",
    "xp.gradient(swing[39:41], 4.0)",
    "xp.convolve(a[0], b[0, ::-1], 'valid')",
    "xp.polyval(xp.stack([a[0, 0], b[0, 1]]) * 128, tiny[0] * 8192)",
]


@pytest.mark.parametrize("dtype", HALVES)
@pytest.mark.parametrize("expression", EXPRESSIONS)
def test_rounds_once(mode, expression, dtype):
    narrow = {name: np.array(values, dtype) for name, values in OPERANDS.items()}
    wide = {name: values.astype("float32") for name, values in narrow.items()}
    expected = np.asarray(eval(expression, {"xp": np, **wide})).astype(dtype)
    assert np.isfinite(expected).all()
    ours = {name: xp.asarray(values) for name, values in narrow.items()}
    assert_same(eval(expression, {"xp": xp, **ours}), expected)
