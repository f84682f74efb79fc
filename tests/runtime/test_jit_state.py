"""grilly.jit never replays stale Python: a stateful program gives what it gives without it."""

import collections
import contextvars
import cProfile
import ctypes
import dataclasses
import functools
import io
import itertools
import random
import sys
import threading
import time
import types
import warnings

import numpy as np
import pytest

import grilly
import grilly.array as xp
from support import Runs, counted, on_device

pytestmark = pytest.mark.usefixtures("fused")

CALLS = 24
RATE = 1.0
FOLLOWED, PLAIN = [], []


def plain_values(value):
    if type(value) is xp.ndarray or isinstance(value, np.ndarray):
        return value.tolist()
    if isinstance(value, dict):
        return type(value).__name__, [(key, plain_values(it)) for key, it in value.items()]
    if isinstance(value, list | tuple | collections.deque):
        return type(value).__name__, [plain_values(it) for it in value]
    return plain_values(vars(value)) if hasattr(value, "__dict__") else value


def outcome(program, jit):
    """A program yields what it sees. Arrays are read at the end, so none may be reused."""
    return plain_values(list(program(jit)))


def counting_jit(runs):
    def jit(function):
        @functools.wraps(function)
        def body(*arguments, **named):
            runs.note()
            return function(*arguments, **named)

        return grilly.jit(body)

    return jit


def followed(program):
    FOLLOWED.append(program)


def plain(name):
    return lambda program: PLAIN.append(pytest.param(program, name, id=program.__name__))


def inputs():
    return (xp.full(3, float(number)) for number in range(CALLS))


def changing(step, change):
    for number, x in enumerate(inputs()):
        if number % 8 == 7:
            change(float(number))
        yield step(x)


@followed
def assignments_into_arguments(jit):
    @dataclasses.dataclass
    class Record:
        u: object

    @jit
    def step(state, pair, record):
        state["u"] = state["u"] + 1
        state["seen"] = state.pop("x")
        pair.reverse()
        pair[0] += 2
        record.u = record.u + pair[0]
        return state

    state = collections.defaultdict(list, u=xp.zeros(3))
    pair, record = [xp.zeros(3), xp.ones(3)], Record(xp.zeros(3))
    for x in inputs():
        state["x"] = x
        yield step(state, pair, record) is state, state["seen"] is x, state["u"], record.u
    yield pair, state


class Solver:
    damping = 1.0

    def __init__(self):
        self.u, self.v, self.dt, self.unread = xp.zeros(3), xp.zeros(3), 1.0, 0
        self.options = types.SimpleNamespace(deep={"shifts": [0.0]})

    @property
    def shift(self):
        return self.options.deep["shifts"][0]

    def swap(self, x):
        self.v[:] = self.u * self.damping + x * self.dt + self.shift
        self.u, self.v = self.v, self.u
        return self.u + 0


@followed
def swapped_buffers(jit):
    solver, step = Solver(), jit(Solver.swap)
    first = solver.u
    for x in inputs():
        solver.unread += 1
        yield step(solver, x), solver.u is first


@followed
def an_attribute_behind_a_property_of_a_bound_method(jit):
    solver = Solver()
    step = jit(solver.swap)
    for number, x in enumerate(inputs()):
        solver.options.deep["shifts"][0] = float(number > 15)
        yield step(x)


@followed
def attributes_of_classes_and_slots(jit):
    class Base:
        __slots__ = ("last", "rate")
        shift = 0.0

        def __call__(self, x):
            self.last = x * self.rate + self.shift

    class Derived(Base):
        __slots__ = ()

    layer = Derived()
    layer.rate, step = 1.0, jit(layer)
    changes = {5: (layer, "rate"), 10: (Base, "shift"), 15: (Derived, "shift")}
    for number, x in enumerate(inputs()):
        if number in changes:
            setattr(*changes[number], float(number))
        step(x)
        yield layer.last


def scaled(x):
    return x * RATE


@followed
def a_global_of_a_function_that_it_calls(jit):
    globals()["RATE"] = 1.0
    yield from changing(jit(lambda x: scaled(x)), lambda it: globals().update(RATE=it))


@followed
def a_module_s_attribute(jit):
    config = types.ModuleType("config")
    config.rate = 1.0
    yield from changing(jit(lambda x: x * config.rate), lambda it: setattr(config, "rate", it))


@followed
def a_computed_attribute(jit):
    config, key = types.SimpleNamespace(rate_1=1.0), 1
    step = jit(lambda x: x * getattr(config, f"rate_{key}"))
    yield from changing(step, lambda it: setattr(config, "rate_1", it))


@followed
def an_attribute_that_appears(jit):
    config = types.SimpleNamespace()
    step = jit(lambda x: x * getattr(config, "rate", 1.0))
    yield from changing(step, lambda it: setattr(config, "rate", it))


@followed
def defaults_and_partials(jit):
    def shifted(x, shifts, rates=[1.0]):  # noqa: B006
        return x * rates[0] + shifts[0]

    shifts = [0.0]
    step = jit(functools.partial(shifted, shifts=shifts))
    yield from changing(step, lambda it: shifts.__setitem__(0, it))
    yield from changing(step, lambda it: shifted.__defaults__[0].__setitem__(0, it))


@followed
def a_cell_of_a_nested_jitted_function(jit):
    rate, inner = 1.0, grilly.jit(lambda x: x * rate)
    step = jit(lambda x: inner(x) + 1)
    for number, x in enumerate(inputs()):
        rate = float(number // 8)
        yield step(x)


@followed
def a_context_variable_and_a_thread_s_own(jit):
    rate, local = contextvars.ContextVar("rate", default=1.0), threading.local()
    local.shift, step = 0.0, jit(lambda x: x * rate.get() + local.shift)
    yield from changing(step, rate.set)
    results = []

    def work():
        local.shift = 5.0
        rate.set(23.0)
        results.append(step(xp.ones(3)))

    (thread := threading.Thread(target=work)).start()
    thread.join()
    yield results


@followed
def a_counter_that_wraps(jit):
    phase, total = 0, xp.zeros(3)

    @jit
    def step(x):
        nonlocal phase
        phase = (phase + 1) % 3
        total[...] += x if phase else -x

    for x in inputs():
        step(x)
        yield phase, total + 0


@followed
def a_log(jit):
    losses, last = [], types.SimpleNamespace()

    @jit
    def step(x):
        losses.append({"loss": xp.sum(x), "kind": "train"})
        last.doubled = x * 2

    for x in inputs():
        step(x)
        yield last.doubled
    yield losses


@followed
def arrays_that_are_replaced_inside_and_outside(jit):
    weights = [xp.ones(3), (xp.zeros(3), "bias")]

    @jit
    def step():
        nonlocal weights
        weights = [weights[0] + batch, (weights[1][0] - weights[0], "bias")]

    for batch in inputs():  # noqa: B007
        step()
        yield weights


@followed
def a_captured_numpy_array(jit):
    forcing = np.ones(3)
    yield from changing(jit(lambda x: x + forcing * 2 + forcing[0]), forcing.fill)


@followed
def a_captured_array_on_cpu(jit):
    forcing = xp.ones(3, device="cpu")
    yield from changing(jit(lambda x: x + (forcing * 2).to_device(x.device)), forcing.fill)


@followed
def results_inside_objects(jit):
    class Result:
        def __init__(self, y):
            self.y, self.history = y, collections.deque([y + 1], maxlen=2)
            self.table = collections.OrderedDict(grid=np.arange(2.0))

    step = jit(lambda x: types.SimpleNamespace(result=Result(x * 2)))
    for x in inputs():
        made = step(x)
        made.result.table["grid"] += 1
        yield made, made.result.history.maxlen


@followed
def a_dict_of_logs(jit):
    history = collections.defaultdict(list)
    yield from map(jit(lambda x: history["loss"].append(xp.sum(x))), inputs())
    yield history


@followed
def a_cache(jit):
    base = xp.ones(3)
    table = functools.cache(lambda: base * 2)
    yield from changing(jit(lambda x: x + table()), base.fill)


@followed
def a_number_of_ctypes(jit):
    rate = ctypes.c_double(1)
    yield from changing(jit(lambda x: x * rate.value), lambda it: setattr(rate, "value", it))


@plain("keeps its state in compiled code")
def a_pandas_column(jit):
    column = pytest.importorskip("pandas").Series([1.0, 2.0, 3.0])
    step = jit(lambda x: x + xp.asarray(column))
    yield from changing(step, lambda it: column.__setitem__(0, it))


@plain("`count` keeps changing")
def a_counter(jit):
    count = 0

    @jit
    def step(x):
        nonlocal count
        count += 1
        return x * count

    yield from map(step, inputs())


@plain("`history` keeps changing")
def a_list_that_is_read_and_grows(jit):
    history = []
    yield from map(jit(lambda x: history.append(x) or x * len(history)), inputs())


@plain("changes `visits`")
def a_write_to_a_numpy_array(jit):
    visits = np.zeros(3)
    yield from map(jit(lambda x: x + np.add(visits, 1, out=visits)), inputs())
    yield visits


@plain("`random`")
def pythons_random_numbers(jit):
    random.seed(0)
    yield from map(jit(lambda x: x + random.random()), inputs())


@plain("`np.random`")
def numpys_global_random_numbers(jit):
    np.random.seed(0)
    yield from map(jit(lambda x: x + np.random.rand(3)), inputs())


@plain("`rng`")
def a_generator_of_numpys(jit):
    rng = np.random.default_rng(0)
    yield from map(jit(lambda x: x + rng.normal()), inputs())


@plain("iterator `numbers`")
def an_iterator(jit):
    numbers = itertools.count()
    yield from map(jit(lambda x: x + next(numbers)), inputs())


@plain("calls `print`")
def printing(jit):
    def step(x):
        print("step")

    stdout, sys.stdout = sys.stdout, io.StringIO()
    try:
        yield from map(jit(step), inputs())
        yield sys.stdout.getvalue()
    finally:
        sys.stdout = stdout


@plain("calls `perf_counter_ns`")
def the_clock(jit):
    step = jit(lambda x: time.perf_counter_ns())
    yield len(set(map(step, inputs())))


@plain("result holds a function")
def a_closure_as_the_result(jit):
    step = jit(lambda x: (lambda y: lambda: y)(x * 2))
    yield [it() for it in list(map(step, inputs()))]


@pytest.mark.parametrize("program", FOLLOWED)
def test_replays_follow(program):
    runs = Runs()
    assert outcome(program, counting_jit(runs)) == outcome(program, lambda function: function)
    assert len(runs) <= 8


@pytest.mark.parametrize(("program", "name"), PLAIN)
def test_what_cannot_be_replayed_runs_plainly_and_says_why_once(program, name):
    with pytest.warns(RuntimeWarning, match=name) as caught:
        assert outcome(program, grilly.jit) == outcome(program, lambda function: function)
    assert len(caught) == 1


def test_a_memmap_is_read_at_each_call(tmp_path):
    np.save(tmp_path / "a.npy", np.ones(3))
    mapped = np.load(tmp_path / "a.npy", mmap_mode="r")
    step = grilly.jit(lambda x: x + mapped)
    assert [float(step(xp.ones(3))[0]) for _ in range(2)] == [2, 2]
    np.load(tmp_path / "a.npy", mmap_mode="r+")[:] = 5
    assert float(step(xp.ones(3))[0]) == 6


def test_a_counter_keeps_no_recordings():
    x, state = on_device(np.ones(50_000)), types.SimpleNamespace(count=0)

    @grilly.jit
    def step():
        state.count += 1
        return xp.sum(xp.cumulative_sum(x) * state.count)

    float(step())
    before = grilly.memory_allocated()
    for _ in range(10):
        float(step())
    assert grilly.memory_allocated() == before


def test_replays_resume_once_a_variable_settles():
    rate, x = 0, xp.ones(3)
    step, runs = counted(lambda: x * rate)
    with pytest.warns(RuntimeWarning, match="`rate` keeps changing"):
        for number in range(200):
            rate = min(number, 30)
            assert float(step()[0]) == rate
    assert len(runs) < 100


def test_an_argument_that_is_also_captured():
    shared, other = {"u": xp.zeros(3)}, {"u": xp.ones(3)}

    @grilly.jit
    def step(state):
        state["u"] = state["u"] + 1
        return shared["u"]

    assert [float(step(it)[0]) for it in (shared, other, shared, other, shared)] == [1, 1, 2, 2, 3]


def test_assignments_before_an_exception_arrive():
    @grilly.jit
    def step(state):
        state["u"] = state["u"] + 1
        raise KeyError

    state = {"u": xp.zeros(3), "v": (v := xp.zeros(3))}
    with pytest.raises(KeyError):
        step(state)
    assert (state["u"].tolist(), state["v"] is v) == ([1] * 3, True)


def test_arguments_on_cpu_join_the_device_of_the_other_arrays():
    weight = xp.ones(3)
    step, runs = counted(lambda x: x.__iadd__(1).to_device(weight.device) + weight)
    x = xp.zeros(3, device="cpu")
    assert [float(step(x)[0]) for _ in range(4)] == [2, 3, 4, 5]
    assert (x.tolist(), len(runs)) == ([4] * 3, 2)
    alone = grilly.jit(lambda x: x + 1)
    assert [alone(x).device.kind for _ in range(3)] == ["host"] * 3


def test_trapped_errors_are_raised():
    step = grilly.jit(lambda x: 1 / x)
    step(xp.zeros(3))
    with xp.errstate(divide="raise"), pytest.raises(FloatingPointError):
        step(xp.zeros(3))


def test_a_profiler_goes_on_after_a_recording():
    with cProfile.Profile() as profiler:
        grilly.jit(xp.negative)(xp.ones(3))
        scaled(1)
    assert scaled.__code__ in [entry.code for entry in profiler.getstats()]


ARRAYS = ["a", "b", "s.u", "s.v", "d['p']", "s.items[0]", "given['q']"]
NUMBERS = ["k", "s.rate", "d['n']", "host[0]"]
STATEMENTS = [
    "{A} = {B} + {C}",
    "{A} = {B} - x * {N}",
    "{A}[...] = {B} + {N}",
    "{A} += x",
    "{A}, {B} = {B}, {A}",
    "{N} = ({N} + 1) % 2",
    "{N} = 1",
    "if {N} % 2: {A} += 1",
    "log.append({A} + 1)",
    "s.last = [{A} * 2, int({N})]",
]


def random_program(seed, jit):
    rng = random.Random(seed)

    def statement():
        names = dict(zip("ABC", rng.sample(ARRAYS, 3), strict=True), N=rng.choice(NUMBERS))
        return rng.choice(STATEMENTS).format(**names)

    a, b, u, v, p, item, q = (xp.full(2, it) for it in range(7))
    s = types.SimpleNamespace(u=u, v=v, items=[item], rate=2, last=None)
    scope = {"a": a, "b": b, "s": s, "d": {"p": p, "n": 1}, "k": 0, "log": [], "given": {"q": q}}
    scope |= {"host": np.ones(1, "int64"), "__name__": "program"}
    body = [statement() for _ in range(rng.randint(1, 4))]
    lines = ["def step(x, given):", "global a, b, k", *body, f"return {rng.choice(ARRAYS)} + 0"]
    exec("\n    ".join(lines), scope)
    step = jit(scope["step"])
    for number in range(14):
        scope["x"] = xp.full(2, number)
        if rng.random() < 0.2:
            exec(statement(), scope)
        yield step(scope["x"], scope["given"]), scope["s"].last
        yield [plain_values(eval(name, scope)) for name in ARRAYS + NUMBERS]
    yield scope["log"]


@pytest.mark.parametrize("seed", range(60))
def test_random_stateful_programs(seed):
    program = functools.partial(random_program, seed)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "jit: step runs without replays")
        assert outcome(program, grilly.jit) == outcome(program, lambda function: function)
