"""On a card of 0.2 float64 TFLOP/s, no submission takes a tenth of what a watchdog allows."""

import functools
import sys

import fake_driver
import numpy as np
import pytest
from fake_driver import UNKNOWN, run_with_fake_driver, u32, u64
from slow_card import BYTES_PER_SECOND, FLOPS, SlowCard

import grilly
import grilly.array as xp
from grilly import _native
from grilly._ops.product import matmul
from grilly._ops.rates import rate
from grilly.array import fused as layers
from support import counted

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the loader's stand-in is ELF")

MOST_SECONDS = 0.2


def run_on_slow_card(folder, call):
    """It has no cooperative matrices, and its rates are not yet known."""
    variables = {"GRILLY_DISABLE": "cooperative_matrix,int8_matrix", "GRILLY_CACHE_DIR": folder}
    print(run_with_fake_driver(folder, "test_watchdog", call, **variables).stdout)


def empty(*shape):
    """Its memory is never touched."""
    return xp.empty(shape, dtype="float64")


def check(name, seconds):
    print(f"{name}: {sum(seconds):.1f} s in {len(seconds)}, the longest {max(seconds):.3f} s")
    assert sum(seconds) > 2 * MOST_SECONDS, name
    assert max(seconds) <= MOST_SECONDS, (name, max(seconds))


def long_operations():
    card = SlowCard()
    a, images, filters = empty(8192, 8192), empty(64, 256, 56, 56), empty(256, 256, 3, 3)
    line, signal, square = empty(2**18), empty(2**24), empty(1024, 1024)
    # This card's float32 is 64 times quicker, so it makes the product from 17 of bytes.
    in_float64 = 17 * 2 * 8192**3 * FLOPS["float64"] / FLOPS["float32"]
    check("product of bytes", card.seconds(lambda: a @ a, in_float64, "matmul/residues/tiled"))
    matmul.residues_gain = lambda *sizes: False
    _native.forget_plans()
    cases = {
        "product": (lambda: a @ a, 2 * 8192**3, "matmul/"),
        "convolution": (
            lambda: layers.convolution(images, filters),
            2 * 64 * 54 * 54 * filters.size,
            "convolution/",
        ),
        "correlation": (
            lambda: xp.correlate(signal, line[:8192]),
            2 * signal.size * 8192,
            "statistics/correlate",
        ),
        "broadcast sum": (lambda: (line[:, None] * line).sum(1), 2 * line.size**2, "reduce/"),
        # A sine takes about twenty multiply-adds.
        "fused chain": (lambda: sines(a, 40), 40 * 40 * a.size, "elementwise/"),
        "many short products": (lambda: powers(square), 200 * 2 * 1024**3, "matmul/"),
    }
    for name, (function, flops, path) in cases.items():
        check(name, card.seconds(function, flops, path))
        replayed, runs = counted(function)
        card.run(replayed)
        for _ in range(2):
            check(f"{name}, replayed", card.seconds(replayed, flops, path))
        assert len(runs) == 1

    # Waits only ever add to the probe's times.
    device = grilly.default_device()
    assert _native.measured_rate(device._context, "float64") is not None
    assert 0.05 < 2 * rate(device, "float64") / FLOPS["float64"] <= 1
    assert 0.05 < rate(device, "bytes") / BYTES_PER_SECOND <= 1

    # The test can fail: a card that is believed to be a data centre's gets the product whole.
    for unit in ("float32", "float64", "bytes"):
        _native.set_rate(device._context, unit, 30e12)
    assert max(card.seconds(*cases["product"])) > 5


def sines(x, count):
    for _ in range(count):
        x = xp.sin(x)
    return x


def powers(x):
    y = x
    for _ in range(200):
        y = y @ x
    return y


def test_no_submission_of_a_long_operation_or_its_replay_is_long(tmp_path):
    run_on_slow_card(tmp_path, "long_operations()")


def users_kernel():
    card, workgroups, turns = SlowCard(), 20_000, 0
    spin = grilly.kernel(
        """
        parameters {
            Output<float32> x;
            int turns;
        };

        void main() {
            for (int turn = 0; turn < p.turns; ++turn) {
                store(x, invocation_index(), float(turn));
            }
        }
        """,
        name="spin",
    )

    def delay(dispatch):
        """Only the last quarter of the workgroups have work, so the first ones mislead."""
        busy = dispatch.first + dispatch.count - max(dispatch.first, workgroups * 3 // 4)
        return max(busy, 0) * turns * 1e-9

    card.delays["launch"] = delay
    x = xp.empty(workgroups * 128, dtype="float32")
    replayed = grilly.jit(lambda: spin(x, 150_000))
    # A short launch says nothing of one with a larger argument.
    for turns, call in [(1, None), (150_000, None), (150_000, replayed), (150_000, replayed)]:
        batches = card.run(call or functools.partial(spin, x, turns))
        runs = np.zeros(workgroups, int)
        for _, first, count in (one for batch in batches for one in batch if one.path == "launch"):
            runs[first : first + count] += 1
        assert (runs == 1).all()
        if turns > 1:
            check("a user's kernel", [card.delay_of(batch) for batch in batches])


def test_a_users_kernel_is_bounded_by_what_was_measured_of_it(tmp_path):
    run_on_slow_card(tmp_path, "users_kernel()")


def choose_a_queue():
    graphics, compute, transfer = 1, 2, 4
    # Each with the bits of its timestamps.
    families = [(graphics | compute, 64), (transfer, 64), (compute, 0), (compute | transfer, 64)]
    chosen = []

    def list_families(_, device, count, properties, *rest):
        u32(count).value = len(families)
        for index, (flags, bits) in enumerate(families if properties else ()):
            u32(properties + 24 * index).value, u32(properties + 24 * index + 8).value = flags, bits
        return 0

    def create_device(_, device, info, *rest):
        chosen.append(u32(u64(info + 24).value + 20).value)
        return UNKNOWN

    fake_driver.intercept(
        {"vkGetPhysicalDeviceQueueFamilyProperties": list_families, "vkCreateDevice": create_device}
    )
    with pytest.raises(RuntimeError, match="vkCreateDevice"):
        empty(1)
    assert chosen == [3]


def test_work_stays_off_the_graphics_queue(tmp_path):
    run_with_fake_driver(tmp_path, "test_watchdog", "choose_a_queue()")
