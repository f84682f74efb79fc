"""Eight threads on shared arrays, generators, recordings and parameters."""

import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import grilly
import grilly.array as xp
import grilly_nn as nn
from grilly import _native
from grilly._ops.elementwise.operations import ROWS
from support import running_in

THREADS = 8
ROUNDS = 10


@pytest.fixture(params=["cpu", "relaxed", "fused"], autouse=True)
def switching_often(request):
    """In relaxed mode, small work moves arrays between the host and the device as well."""
    before = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    with running_in(request.param):
        yield
    sys.setswitchinterval(before)


def together(work):
    """The results of `work(0)` to `work(7)`, started at the same moment."""
    start = threading.Barrier(THREADS)

    def run(number):
        start.wait()
        return work(number)

    with ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(run, range(THREADS)))


def test_writes_to_different_elements_are_all_kept():
    shared = xp.zeros(THREADS * 64, dtype="int64")

    def work(number):
        own = xp.arange(number, shared.size, THREADS)
        mask = xp.arange(shared.size) % THREADS == number
        write = [
            lambda turn: shared[number::THREADS].__iadd__(1),
            lambda turn: shared.__setitem__(own, turn),
            lambda turn: shared.__setitem__(mask, turn),
            lambda turn: xp.add.at(shared, own, 1),
            lambda turn: xp.copyto(shared, turn, where=mask),
            lambda turn: xp.putmask(shared, mask, turn),
            lambda turn: xp.add(shared, 1, out=shared, where=mask),
            lambda turn: xp.put(shared, own, turn),
        ][number]
        for turn in range(1, ROUNDS + 1):
            # Lets the others in between any two steps.
            sys.setprofile(lambda frame, event, function: event == "c_return" and time.sleep(0))
            write(turn)
            sys.setprofile(None)
            # This is too large for the host.
            grilly.evaluate(xp.broadcast_to(shared, (16, shared.size)) + 1)
            assert set(shared[number::THREADS].tolist()) == {turn}

    together(work)


def test_a_pending_result_never_sees_a_later_write():
    shared = xp.zeros(5000, dtype="int64")

    def work(number):
        for _ in range(ROUNDS):
            before = shared + 0
            shared.__iadd__(1)
            [earlier], [later] = set(before.tolist()), set((shared + 0).tolist())
            assert earlier < later

    together(work)
    assert set(shared.tolist()) == {THREADS * ROUNDS}


@pytest.mark.filterwarnings("ignore:.*asnumpy")
def test_exports_come_and_go_while_others_compute():
    shared = xp.zeros((THREADS, 5000), dtype="int64")

    def work(number):
        for turn in range(1, ROUNDS + 1):
            if number % 2:
                shared[number] += 1
            else:
                export = np.asarray if number % 4 else np.from_dlpack
                export(shared)[number] += 1
            assert set((shared[number] + 0).tolist()) == {turn}

    together(work)


def test_a_jitted_function_is_shared():
    total = xp.zeros(5000, dtype="int64")

    @grilly.jit
    def step(amount):
        total.__iadd__(amount)
        return amount + 1

    def work(number):
        # Two signatures, so that some threads record while others replay or work eagerly.
        amount = xp.full(5000 if number % 2 else 1, number, dtype="int64")
        for _ in range(ROUNDS):
            assert set(step(amount).tolist()) == {number + 1}
            total.__iadd__(1)

    together(work)
    assert set(total.tolist()) == {ROUNDS * (sum(range(THREADS)) + THREADS)}


def test_a_generator_gives_each_number_to_one_thread():
    shared, alone = xp.random.default_rng(0), xp.random.default_rng(0)
    drawn = together(lambda _: [shared.random(50).tolist() for _ in range(ROUNDS)])
    expected = alone.random(50 * ROUNDS * THREADS).tolist()
    assert sorted(np.ravel(drawn)) == sorted(expected)


def test_a_pending_array_outlives_an_operation_that_lost_the_race_to_a_cache():
    row = ROWS["add"]
    x = xp.arange(5000)
    pending = _native.Operation("add", 2, row.resolve, None)(x, x)
    others = [_native.Operation("subtract", 2, ROWS["subtract"].resolve, None) for _ in range(50)]
    assert not any(other(x, x).any() for other in others)
    assert pending.tolist() == list(range(0, 10_000, 2))


def test_gradients_of_a_shared_parameter_add_up():
    weight = nn.Parameter(nn.ones(5000))

    def work(number):
        for _ in range(ROUNDS):
            with nn.set_grad_enabled(number != 0):
                loss = (weight * float(number)).sum()
            assert loss.requires_grad == (number != 0)
            if number:
                loss.backward()

    together(work)
    assert set(weight.grad.tolist()) == {ROUNDS * sum(range(THREADS))}
