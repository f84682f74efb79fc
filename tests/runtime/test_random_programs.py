"""Random programs give the same arrays in NumPy and in Grilly."""

import math
import operator

import numpy as np
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    precondition,
    rule,
    run_state_machine_as_test,
)

import grilly
import grilly.array as xp
from support import assert_same, running_in, sample

# Integer arithmetic wraps exactly, so any difference is a fault. The larger shape is beyond what
# the host takes when strict mode is off, and its views are not.
SHAPES = [(8, 8), (136, 136)]
OPERATORS = ["add", "sub", "mul"]
choices = st.integers(0, 63)

VIEWS = [
    lambda x: x[...],
    lambda x: x.T,
    lambda x: x[::-1, ...] if x.ndim else x[...],
    lambda x: x[1:, ...] if x.ndim else x[None],
    lambda x: x[:-1, ...] if x.ndim else x[None],
    lambda x: x[..., ::2] if x.ndim else x[...],
    lambda x: x[..., 1::2] if x.ndim else x[...],
    lambda x: x[..., :8] if x.ndim else x[...],
    lambda x: x[..., :1] if x.ndim else x[...],
    lambda x: x[0, ...] if x.ndim and len(x) else x[...],
    lambda x: x.reshape(-1) if x.size else x[...],
]


def broadcasts_to(shape, target):
    pairs = zip(shape[::-1], target[::-1], strict=False)
    return len(shape) <= len(target) and all(own in (1, wanted) for own, wanted in pairs)


class Programs(RuleBasedStateMachine):
    """Holds pairs of a NumPy array and a Grilly array. Nothing is read unless a rule reads it, so
    pending expressions pile up as they do in real programs.
    """

    def __init__(self):
        super().__init__()
        self.pairs = []
        self.exports = []

    def pick(self, choice, fits=None):
        pairs = [pair for pair in self.pairs if fits is None or broadcasts_to(pair[0].shape, fits)]
        return pairs[-1 - choice % len(pairs)]

    def keep(self, theirs, ours):
        assert ours._is_scalar == isinstance(theirs, np.generic)
        self.pairs.append((np.asarray(theirs), ours))

    @initialize(shape=st.sampled_from(SHAPES))
    def start(self, shape):
        self.shape = shape
        self.upload(0)

    @rule(seed=choices)
    def upload(self, seed):
        data = sample(self.shape, "int32", seed)
        self.keep(data, xp.asarray(data.copy("K")))

    @rule(value=choices)
    def create(self, value):
        def make(xp):
            if value % 2:
                return xp.full(self.shape, value, dtype="int32")
            return xp.arange(math.prod(self.shape), dtype="int32").reshape(self.shape)

        self.keep(make(np), make(xp))

    @rule(source=choices, view=st.sampled_from(VIEWS))
    def view(self, source, view):
        self.pairs.append(tuple(map(view, self.pick(source))))

    @rule(left=choices, right=choices, name=st.sampled_from(OPERATORS), nested=st.booleans())
    def compute(self, left, right, name, nested):
        def expression(x, y):
            return getattr(operator, name)(x * 3 if nested else x, y)

        lefts = self.pick(left)
        self.keep(*map(expression, lefts, self.pick(right, lefts[0].shape)))

    @rule(source=choices)
    def reduce(self, source):
        self.keep(*(x.sum(-1 if x.ndim else None, "int32") for x in self.pick(source)))

    @rule(source=choices, position=choices)
    def element(self, source, position):
        theirs, ours = self.pick(source)
        if theirs.size:
            index = np.unravel_index(position % theirs.size, theirs.shape)
            self.keep(theirs[index], ours[index])
            theirs[index] = ours[index] = position

    @rule(left=choices, right=choices, how=st.sampled_from(range(6)))
    def write(self, left, right, how):
        targets = self.pick(left)
        for x, y in zip(targets, self.pick(right, targets[0].shape), strict=True):
            # The copy spares NumPy its own trouble with some overlaps.
            y = y.copy() if isinstance(y, np.ndarray) else y
            # NumPy's scalars are kept as 0-d arrays here, but `+=` must leave a scalar as it is.
            if how >= 2 and targets[1]._is_scalar and isinstance(x, np.ndarray):
                x = x.copy()
            if how == 0:
                x[...] = y
            elif how == 1:
                x[...] = x * 3 + y
            elif how == 2:
                x += x * y
            else:
                getattr(operator, f"i{OPERATORS[how - 3]}")(x, y)

    @rule(source=choices)
    def assign_and_keep(self, source):
        values = [x * 5 for x in self.pick(source)]
        for x, value in zip(self.pick(source), values, strict=True):
            x[...] = value
        self.keep(*values)

    @rule(source=choices)
    def read(self, source):
        theirs, ours = self.pick(source)
        assert_same(ours, theirs)

    @rule(source=choices)
    def export(self, source):
        theirs, ours = self.pick(source)
        self.exports.append((theirs, np.asarray(ours)))

    @precondition(lambda self: self.exports)
    @rule(choice=choices, drop=st.booleans())
    def use_export(self, choice, drop):
        theirs, shared = self.exports[choice % len(self.exports)]
        np.testing.assert_array_equal(shared, theirs)
        theirs += choice
        shared += choice
        if drop:
            del self.exports[choice % len(self.exports)]

    @precondition(lambda self: len(self.pairs) > 1)
    @rule(choice=choices)
    def drop(self, choice):
        del self.pairs[choice % len(self.pairs)]

    @rule(source=choices, everything=st.booleans())
    def launch(self, source, everything):
        if everything:
            grilly.synchronize()
        else:
            grilly.evaluate(self.pick(source)[1])

    def teardown(self):
        for theirs, shared in self.exports:
            np.testing.assert_array_equal(shared, theirs)
        for theirs, ours in reversed(self.pairs):
            assert_same(ours, theirs)


@pytest.mark.filterwarnings("ignore:.*xp.asnumpy", "ignore:overflow encountered")
@pytest.mark.parametrize("mode", ["fused", "unfused", "relaxed", "cpu"])
@pytest.mark.slow
def test_random_programs_match_numpy(mode, request):
    examples = 2000 if request.config.getoption("--full-size") else 200
    with running_in(mode):
        run_state_machine_as_test(
            Programs, settings=settings(max_examples=examples, stateful_step_count=40)
        )
        counts = grilly.stats()
    assert (counts["dispatches"] > 0) == (mode != "cpu")
    assert (counts["host_ops"] > 0) == (mode in ("relaxed", "cpu"))
