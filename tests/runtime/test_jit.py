"""grilly.jit: a replay does what the function would have done."""

import collections
import dataclasses
import gc
import threading
import time

import numpy as np
import pytest

import grilly
import grilly.array as xp
from grilly.array import fused as recording
from support import assert_same, counted, counting, on_device, running_in, sample


@pytest.fixture(params=["unfused", "fused", "relaxed"])
def on_gpu(request):
    with running_in(request.param):
        yield


def test_replays_give_new_results_without_running_python(on_gpu):
    def program(xp, x, w):
        hidden = xp.tanh(x @ w) + xp.asarray([2.0, 3.0, 4.0], dtype="float32")
        return xp.sort(hidden, axis=0)[::-1], xp.sum(hidden)

    jitted, runs = counted(lambda x, w: program(xp, x, w))
    data = [(sample((70, 5), seed=seed), sample((5, 3), seed=seed + 9)) for seed in range(4)]
    results = [jitted(xp.asarray(x), w) for x, w in data]
    for result, (x, w) in zip(results, data, strict=True):
        assert_same(result, program(np, x, w), rtol=1e-5)
    assert len(runs) == 1


def test_a_replay_is_one_submission_and_transfers_nothing(fused):
    @grilly.jit
    def many_launches(x):
        for _ in range(300):
            x = x - xp.mean(x)
            grilly.evaluate(x)
        return x

    x = on_device(sample(100))
    many_launches(x)
    many_launches(x)
    grilly.synchronize()
    with counting() as counts:
        many_launches(x)
    assert counts["dispatches"] >= 300
    assert (counts["submissions"], counts["uploads"], counts["downloads"]) == (1, 0, 0)


def test_captured_arrays_are_read_and_written_as_they_are_now(on_gpu):
    total, rate = xp.zeros(4), xp.asarray(1.0)

    @grilly.jit
    def step():
        total[...] += rate * rate[()]

    seen = []
    for value in (1.0, 2.0, 3.0):
        rate[...] = value
        seen.append(total + 0)
        step()
    assert [x.tolist()[0] for x in seen] == [0, 1, 5]
    assert total.tolist() == [14] * 4
    total[1] = 0
    step()
    assert total.tolist() == [23, 9, 23, 23]


def test_an_exported_array_is_kept_in_step(fused):
    total = xp.zeros(3)
    step = grilly.jit(lambda: total.__iadd__(1))
    step()
    shared = np.asarray(total)
    shared[0] = 10
    step()
    assert shared.tolist() == [11, 2, 2]


@pytest.mark.parametrize("make", [xp.asarray, np.array])
def test_writes_reach_the_arguments(on_gpu, make):
    @grilly.jit
    def double(x):
        x *= 2

    for start in (1.0, 5.0):
        x = make([start, 1.0, 7.0])
        double(x[::2])
        assert x.tolist() == [2 * start, 1, 14]


@pytest.mark.parametrize("size", [1, 3, 20_000])
def test_host_data_made_inside_starts_afresh_in_each_replay(on_gpu, size):
    @grilly.jit
    def shifted(x):
        start = xp.asarray(np.arange(size, dtype="float32"))
        start += x
        return start

    for value in (1, 2, 3):
        x = xp.full(size, value, dtype="float32")
        assert_same(shifted(x), np.arange(size, dtype="float32") + value)


def test_other_arrays_never_get_the_memory_of_its_temporaries(fused):
    step = grilly.jit(lambda x: xp.sum(xp.sort(xp.cumulative_sum(x))))
    x = on_device(np.ones(5000))
    step(x)
    bystanders = [on_device(np.full(size, 7.0)) for size in (1, 5000) * 6]
    assert float(step(x)) == 5000 * 5001 / 2
    assert all(bool(xp.all(other == 7)) for other in bystanders)


def test_memory_is_flat_and_comes_back(fused):
    gc.collect()
    x = on_device(sample(10_000))
    before = grilly.memory_allocated()
    step = grilly.jit(lambda x: xp.cumulative_sum(xp.cumulative_sum(x) * 2))
    step(x)
    during = grilly.memory_allocated()
    for _ in range(20):
        step(x)
    assert grilly.memory_allocated() == during > before
    del step
    assert grilly.memory_allocated() == before


def test_each_signature_is_recorded_once(fused):
    jitted, runs = counted(lambda x, scale=1: x * scale)
    calls = [(np.ones(2), 1), (np.ones(3), 1), (np.ones(2, "int8"), 1), (np.ones(2, "int8"), 1.0)]
    calls += [(np.ones(2), 0.0), (np.ones(2), -0.0), (np.ones(2), float("nan"))]
    for x, scale in calls * 2:
        assert_same(jitted(x, scale=scale + 0 if scale != scale else scale), x * scale)
    assert len(runs) == len(calls)


def test_nested_arguments_and_results_keep_their_form(fused):
    Pair = collections.namedtuple("Pair", "low high")

    @dataclasses.dataclass
    class Batch:
        values: object
        label: str

    @grilly.jit
    def bounds(batches):
        batch = batches["first"][0]
        return {
            "pair": Pair(xp.min(batch.values), xp.max(batch.values)),
            "batch": Batch(-batch.values, batch.label),
        }

    for top in (5, 9):
        result = bounds({"first": [Batch(xp.asarray([1, top]), "a")]})
        assert (int(result["pair"].low), int(result["pair"].high)) == (1, top)
        assert (result["batch"].values.tolist(), result["batch"].label) == ([-1, -top], "a")


READS = {
    "float": lambda x: float(x[0]),
    "branch": lambda x: 1 if xp.any(x > 0) else 0,
    "mask": lambda x: x[x > 0],
    "export": lambda x: np.asarray(x),
    "slice": lambda x: x[: xp.argmax(x)],
    "list": lambda x: x.tolist(),
}


@pytest.mark.parametrize("read", READS.values(), ids=READS)
@pytest.mark.parametrize("captured", [False, True])
def test_reading_data_is_an_error_that_names_the_line(on_gpu, read, captured):
    x = xp.asarray([1.0, -2.0])
    jitted = grilly.jit(lambda given: read(x if captured else given))
    with pytest.raises(RuntimeError, match=rf"test_jit.py, line {read.__code__.co_firstlineno} "):
        jitted(x)
    assert not recording.is_recording()
    assert (x + 1).tolist() == [2, -1]


def test_replacing_a_captured_array_comes_to_be_replayed(fused):
    state = {"w": xp.ones(3)}
    step, runs = counted(lambda: state.update(w=state["w"] * 2))
    for _ in range(10):
        step()
    assert (state["w"].tolist(), len(runs)) == ([1024] * 3, 4)


def test_ever_new_python_values_warn(fused):
    jitted = grilly.jit(lambda x, shift: x + shift)
    with pytest.warns(RuntimeWarning, match="`shift` keeps changing"):
        assert [int(jitted(xp.asarray(1), shift)) for shift in range(20)] == list(range(1, 21))


def test_a_written_argument_with_two_names_is_right_or_refused(fused):
    @grilly.jit
    def add_into(target, source):
        target += 1
        return target + source

    x, y = xp.ones(3), xp.ones(3)
    add_into(x, y)
    assert add_into(y, y).tolist() == [4] * 3
    assert add_into(y, y[:]).tolist() == [6] * 3
    with pytest.raises(ValueError, match="`target` shares memory"):
        add_into(y[1:], y[:-1])
    assert y.tolist() == [3] * 3
    assert grilly.jit(xp.subtract)(x[1:], x[:-1]).tolist() == [0, 0]


def test_library_hooks(fused):
    state, calls, setting = {}, [], {"sign": 1}

    @grilly.jit
    def step():
        if not state:
            with recording.unrecorded():
                state["count"] = xp.zeros(1)
        recording.replay_only_while("sign", lambda: setting["sign"])
        recording.on_replay(lambda: calls.append(None))
        state["count"] += setting["sign"]

    for sign in (1, 1, 1, -1, 1):
        setting["sign"] = sign
        step()
    assert (state["count"].tolist(), len(calls)) == ([3], 2)


def test_jitted_functions_nest_and_serve_as_methods(mode):
    class Scaler:
        def __init__(self, factor):
            self.factor = xp.asarray(factor)

        @grilly.jit
        def scale(self, x):
            return x * self.factor

    two, three = Scaler(2), Scaler(3)
    both = grilly.jit(lambda x: three.scale(two.scale(x)))
    assert [int(f(xp.asarray(5))) for f in (both, two.scale, three.scale) * 2] == [30, 10, 15] * 2


def test_another_thread_is_not_recorded(fused):
    other = xp.zeros(2)

    start, done = threading.Lock(), threading.Lock()
    start.acquire(), done.acquire()

    def meddle():
        with start:
            other[...] += 1
            grilly.synchronize()
        done.release()

    thread = threading.Thread(target=meddle)

    @grilly.jit
    def step(x):
        doubled = x * 2
        start.release()
        assert done.acquire(timeout=60)
        return doubled

    thread.start()
    assert [int(step(xp.asarray(value))) for value in (1, 2, 3)] == [2, 4, 6]
    assert other.tolist() == [1, 1]


def test_recordings_of_old_settings_are_dropped(fused):
    setting, x = {"rate": 0}, on_device(sample(10_000))

    @grilly.jit
    def step():
        recording.replay_only_while("rate", lambda: setting["rate"])
        return xp.cumulative_sum(x)

    held = []
    for setting["rate"] in range(12):
        step()
        held.append(grilly.memory_allocated())
    assert held[0] < held[7] == held[-1]


def test_the_collector_and_its_callbacks_are_not_taken_for_the_function(fused):
    def program(x):
        for _ in range(3 * gc.get_threshold()[0]):
            cycle = []
            cycle.append(cycle)
        return x + 1

    def read_clock(phase, details):
        time.perf_counter()

    jitted, runs = counted(program)
    gc.callbacks.append(read_clock)
    try:
        assert [jitted(xp.ones(2)).tolist() for _ in range(3)] == [[2, 2]] * 3
    finally:
        gc.callbacks.remove(read_clock)
    assert len(runs) == 1 and gc.isenabled()
