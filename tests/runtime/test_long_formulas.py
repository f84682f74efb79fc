"""What a long formula computes, stores and compiles."""

import numpy as np
import pytest

import grilly
import grilly.array as xp
from grilly._compiler import shader
from grilly._compiler.program import Program
from support import assert_same, counting, on_device, run_python, sample

pytestmark = pytest.mark.usefixtures("fused")


def named_terms(x, count):
    terms = [x]
    for step in range(count):
        terms.append(terms[-1] * 3 + (x ^ step))
    return terms[1:]


def test_named_intermediates_stay_pending_and_are_right_later():
    data = sample(20_000, "int32")
    x = on_device(data)
    before = grilly.memory_allocated()
    with counting() as counts:
        terms = named_terms(x, 60)
        grilly.evaluate(terms[-1])
    assert counts["dispatches"] == 1
    assert grilly.memory_allocated() - before < 10 * x.nbytes
    expected = named_terms(data, 60)
    assert_same(terms[20], expected[20])
    x += 1
    assert_same(terms, expected)


def test_a_repeated_subexpression_is_computed_once(monkeypatch):
    def formula(xp, x, y):
        return xp.hypot(x, y) / (xp.hypot(x, y) + x) - xp.hypot(y, x) * xp.hypot(x, y)

    programs = []

    def describe(**rows):
        programs.append(Program(**rows))
        return programs[-1]

    monkeypatch.setattr(shader, "Program", describe)
    x, y = sample(5000) ** 2, sample(5000, seed=1)
    assert_same(formula(xp, on_device(x), on_device(y)), formula(np, x, y), rtol=1e-5, atol=1e-5)
    assert len(programs[-1].find("step")) == 6  # of the eight that are written


def test_expressions_that_never_repeat_stop_compiling():
    run_python(
        """
        import itertools, operator
        assert grilly._native.options.kernels_on_trial > 0
        grilly._native.options.kernels_on_trial = 3
        data = np.arange(5000)
        x, y = xp.asarray(data), xp.asarray(data[::-1].copy())

        def cost_of(steps):
            before = grilly.stats()
            ours, theirs = x, data
            for step in steps:
                ours, theirs = step(ours, y), step(theirs, data[::-1])
            assert np.array_equal(xp.asnumpy(ours), theirs)
            return [grilly.stats()[name] - before[name] for name in ("pipelines", "dispatches")]

        operations = operator.add, operator.mul, operator.xor
        for operation in operations:
            cost_of([operation])
        formulas = list(itertools.product(operations, repeat=4))
        costs = [cost_of(steps) for steps in formulas]
        assert costs == [[1, 1]] * 3 + [[0, 4]] * 78, costs
        assert [cost_of(formulas[-1]) for _ in range(2)] == [[1, 1], [0, 1]]
        """
    )
