"""Plans repeat a function's steps, primitives keep to their rules, and observers hear of both."""

import gc
import warnings
import weakref
from collections import namedtuple

import numpy as np
import pytest

import grilly
import grilly.array as xp
from grilly import _native
from grilly._ops.primitive import Outline, Result, primitive
from grilly._runtime import _warnings
from support import assert_same, on_device, run_python, sample

Pair = namedtuple("Pair", "first second")


def planned(body):
    """The function, and a list that grows whenever its Python runs."""
    runs = []

    def noted(*arguments, **options):
        runs.append(None)
        return body(*arguments, **options)

    return _native.Function(noted), runs


def write_and_view(xp, x, y):
    x[1:] += y[:-1] * 2
    x[0] = 7
    return x.T[::2]


BODIES = {
    "chain": lambda xp, x, y: (x - y) * 3 + x[0],
    "element": lambda xp, x, y: x[1, 2] ^ y[-1, -1],
    "constants": lambda xp, x, y: x + xp.asarray([1, 2, 3, 4, 5], "int32") + xp.ones((), "int32"),
    "reduction": lambda xp, x, y: (x * y).sum(0, "int32") + x.max(),
    "write": write_and_view,
    "tuple": lambda xp, x, y: Pair(x.T + y.T, [y, x[::-1]]),
}


@pytest.mark.parametrize("body", BODIES.values(), ids=BODIES)
@pytest.mark.parametrize("shares", [False, True])
def test_a_plan_gives_what_the_function_gives(mode, body, shares):
    function, runs = planned(lambda *arrays: body(xp, *arrays))
    for turn in range(5):
        theirs = [sample((100, 5), "int32", seed).copy() for seed in (turn, turn + 9)]
        ours = [xp.asarray(it.copy()) for it in theirs]
        start = 16 * turn

        def operands(x, y, start=start):
            return x[start : start + 8], (x if shares else y)[start + 10 : start + 18]

        expected = body(np, *operands(*theirs))
        actual = function(*operands(*ours))
        assert type(actual) is (Pair if type(expected) is Pair else xp.ndarray)
        assert_same(actual, expected)
        assert_same(ours, theirs)
    assert len(runs) == 2


def test_results_keep_their_identity_and_flags(mode):
    function, runs = planned(lambda x: (x, x[1:], xp.broadcast_to(x, (2, 3)), x.sum(), x + 1))
    for _ in range(4):
        x = xp.arange(3)
        same, view, repeated, total, new = function(x)
        assert same is x and view.base is x and new.base is None
        assert not repeated.flags.writeable and isinstance(total, np.integer)
    assert len(runs) == 2


@pytest.mark.parametrize(
    "variants",
    [[1, 1.0, True, np.int8(1), 1 + 0j], [0.0, -0.0], [(1,), [1], (1.0,)], ["float32", "int8"]],
)
def test_options_that_compare_equal_are_told_apart(mode, variants):
    def body(x, option):
        return x.astype(option) if type(option) is str else x * option

    function, _ = planned(body)
    for option in variants * 4:
        assert_same(function(xp.ones(2, "bool"), option), body(np.ones(2, "bool"), option))


def test_overlaps_are_told_apart(mode):
    function, _ = planned(lambda x, y: x.copy() if xp.shares_memory(x, y) else -x)
    x, other = xp.arange(64), xp.arange(64)
    for y, sign in [(x[:16], 1), (x[16:32], -1), (other[:16], -1)] * 4:
        assert int(function(x[:16], y)[1]) == sign


def warning(x):
    _warnings.warn("heard", UserWarning)
    return x + 1


KEPT = {}
UNPLANNABLE = {
    "read": lambda x: x * 2 if float(x[0]) > 2 else x * 3,
    "mask": lambda x: x[x > 2],
    "warning": warning,
    "mutable result": lambda x: {"y": x + 1}["y"].tolist(),
    "base": lambda x: x + x.base.size,
    "beyond the argument": lambda x: xp.lib.stride_tricks.as_strided(x, (3,), (8,)) + 0,
    "write elsewhere": lambda x: KEPT.setdefault(x.device, xp.zeros(2)).__iadd__(x * 0) + x,
}


@pytest.mark.parametrize("body", UNPLANNABLE.values(), ids=UNPLANNABLE)
def test_what_steps_would_not_repeat_stays_in_python(mode, body):
    function, runs = planned(body)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for turn in range(5):
            x = (xp.arange(3.0 + turn) + turn)[:2]
            assert xp.asnumpy(function(x)).tolist() == xp.asnumpy(body(x)).tolist()
    assert len(runs) == 5


def test_a_plan_ends_with_the_table_that_it_read(fused):
    tables = [on_device(np.full(3, 2.0))]
    function, _ = planned(lambda x: x * tables[0])
    assert [function(xp.ones(3)).tolist() for _ in range(3)] == [[2] * 3] * 3
    tables[0] = on_device(np.full(3, 5.0))
    assert function(xp.ones(3)).tolist() == [5] * 3


def test_plans_hold_no_memory_and_are_bounded(fused):
    function, _ = planned(lambda x: (x * 2).sum())
    gc.collect()
    before = grilly.memory_allocated()
    for _ in range(3):
        float(function(on_device(np.ones(10**5))))
    assert grilly.memory_allocated() == before
    view, _ = planned(lambda x: x[1:])
    for size in range(2000):
        view(xp.empty(size))
    assert view._key_count <= 512


def test_empty_cache_forgets_plans_at_once(mode):
    function, _ = planned(lambda x, kind: x + 1)
    kind = type("Kind", (), {})
    for _ in range(3):
        function(xp.ones(3), kind)
    kind = weakref.ref(kind)
    grilly.empty_cache()
    gc.collect()
    assert function._key_count == 0 and kind() is None


def test_a_function_in_a_cycle_is_collected():
    def make():
        function = _native.Function(lambda: function)
        function.itself = function
        return weakref.ref(function)

    made = make()
    gc.collect()
    assert made() is None


def test_a_function_is_planned_again_with_its_new_table(fused):
    tables = {}

    def scaled(x):
        if not tables:
            tables["factors"] = on_device(np.full(1000, 2.0))
        return x * tables["factors"]

    function, runs = planned(scaled)
    for _ in range(2):
        tables.clear()
        assert [float(function(xp.ones(1000))[0]) for _ in range(5)] == [2] * 5
    assert len(runs) == 4


def test_a_long_list_of_arrays_is_planned(mode):
    function, runs = planned(lambda arrays: arrays[0] + arrays[-1])
    for turn in range(4):
        assert (
            function([xp.full(2, turn + at) for at in range(400)]).tolist() == [2 * turn + 399] * 2
        )
    assert len(runs) == 2


def test_a_result_of_a_tuples_subclass_keeps_its_type(mode):
    Size = type("Size", (tuple,), {})
    function, _ = planned(lambda x: Size(x.shape))
    assert [type(function(xp.ones(3))) for _ in range(3)] == [Size] * 3


def test_the_process_ends_while_daemon_threads_are_in_a_host_form():
    run_python(
        """
        import threading, time
        x, started = xp.ones(100_000, device="cpu"), threading.Barrier(3)

        def work():
            started.wait()
            while True:
                xp.sort(x)

        class Slow:
            def __del__(self, sleep=time.sleep):
                sleep(0.1)  # lets the threads ask for the GIL once Python is finalizing

        slow = Slow()
        for _ in range(2):
            threading.Thread(target=work, daemon=True).start()
        started.wait()
        """
    )


def test_an_index_error_belongs_to_a_planned_result_too(fused):
    function, runs = planned(lambda x, indices: x[indices] + 1)
    x = on_device(np.ones(50))
    for _ in range(3):
        assert float(function(x, xp.arange(50)).sum()) == 100
    with pytest.raises(IndexError):
        function(x, xp.arange(50) + 1).tolist()
    assert len(runs) == 2


def doubling(places):
    def rule(x, dtype):
        places.append("rule")
        return Outline(Result(x.shape, dtype))

    def on_host(data, dtype):
        places.append("host")
        return data * 2

    def composed(x, dtype):
        places.append("composed")
        return (x.T * 2).T

    return primitive("double", rule, host=on_host, composed=composed)


def test_a_primitive_runs_where_its_work_belongs(relaxed):
    places = []
    double = doubling(places)
    for shape in [(2, 3)] * 3 + [(100, 100)] * 4 + [(0, 3)]:
        data = np.asfortranarray(sample(shape))
        result = double(xp.asarray(data), np.dtype("float64"))
        assert_same(result, data.astype("float64") * 2)
        assert result.flags.c_contiguous
    assert places == ["rule", *["host"] * 3, "rule", *["composed"] * 2, "rule"]


def test_a_primitive_is_held_to_its_rule(mode):
    wrong = primitive(
        "wrong", lambda x: Outline(Result((3,), x.dtype)), host=lambda x: x, composed=lambda x: x
    )
    with pytest.raises(RuntimeError, match=r"wrong: gave the shape \(2,\)"):
        wrong(xp.ones(2))
    x = xp.ones(3)
    wrong(x)[0] = 5
    assert x.tolist() == [1, 1, 1]


class Log:
    def __init__(self):
        self.events = []

    def computed(self, name, arguments, result):
        self.events.append(name)

    def writing(self, name, arguments, targets):
        self.events.append((name, xp.asnumpy(targets[0] + 0).tolist()))

    def reading(self, array, exposed):
        self.events.append("exposed" if exposed else "read")


def test_an_observer_hears_the_same_with_and_without_a_plan(mode):
    def body(x):
        x[:1] *= x[1] + 1
        return doubling([])(x, x.dtype)

    function, _ = planned(body)
    for _ in range(4):
        x, log = xp.asarray([1.0, 2.0]), Log()
        with grilly.observe(log):
            result = function(x)
            float(result[0, ...])
        assert log.events == ["copy", "add", "multiply", ("assign", [1]), "multiply", "read"]
        function(x)


def test_an_outer_observer_hears_what_an_inner_one_does(mode):
    x, outer, inner = xp.ones(1), Log(), Log()
    grilly.evaluate(x)
    with grilly.observe(outer), grilly.observe(inner):
        x[...] = 2
    assert inner.events == [("assign", [1])]
    assert outer.events == ["add", "read", ("assign", [1])]


def test_views_are_located_in_their_memory(mode):
    x, other = xp.zeros((4, 4), "float32"), xp.arange(16, dtype="float32")
    column = grilly.locate(x.T[1:][2])
    assert column.memory == grilly.locate(x).memory != grilly.locate(other).memory
    assert (column.memory_bytes, column.first_byte) == (64, 12)
    assert column.view_of(other).tolist() == [3, 7, 11, 15]
