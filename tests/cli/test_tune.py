import contextlib
import dataclasses
import json
import math
import os
import stat
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest

import grilly
import grilly.array as xp
from grilly._cli import _commands, _stopwatch, _tune
from grilly._compiler import cache
from grilly._ops.layers import convolution
from grilly._ops.product import product_tuning, tiling
from grilly._ops.product.product_tuning import TUNING


@pytest.fixture
def device(fused, tmp_path, monkeypatch):
    """The default device, as a new process with an empty cache would find it."""
    settings = dataclasses.replace(cache.settings, cache_folder=str(tmp_path / "cache"))
    monkeypatch.setattr(cache, "settings", settings)
    device = grilly.default_device()
    before = product_tuning.tuning_of(device)
    product_tuning.use(device, TUNING)
    del product_tuning._in_use[device]
    yield device
    product_tuning.use(device, before)


@pytest.fixture
def few_tilings(monkeypatch):
    last = {kind: listed[-1:] for kind, listed in TUNING.tilings.items()}
    monkeypatch.setattr(product_tuning, "TUNING", TUNING._replace(tilings=last))


@pytest.mark.slow
def test_the_command_measures_and_stores(device, few_tilings, tmp_path, capsys):
    assert _commands.main(["tune"]) == 0
    assert "GFLOP/s" in capsys.readouterr().out
    stored = product_tuning.load(device)
    assert stored == product_tuning.tuning_of(device)
    for kind in ("matmul", "convolution"):
        assert stored.tilings[kind] != product_tuning.TUNING.tilings[kind]
    (entry,) = (tmp_path / "cache").glob("*.tuning")
    assert not entry.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO)


def test_the_command_needs_nothing_imported_before_it(fused, tmp_path):
    program = (
        "from grilly._cli import _commands; from grilly._ops.product.product_tuning import TUNING;"
        "TUNING.tilings.update({kind: it[-1:] for kind, it in TUNING.tilings.items()});"
        "raise SystemExit(_commands.main(['tune']))"
    )
    environment = os.environ | {"GRILLY_CACHE_DIR": str(tmp_path), "GRILLY_STRICT": "0"}
    subprocess.run([sys.executable, "-c", program], env=environment, check=True)
    assert len(list(tmp_path.glob("*.tuning"))) == 1


@pytest.mark.parametrize("kind", ["convolution", "cooperative convolution"])
def test_a_convolutions_trial_is_the_work_that_its_rate_assumes(device, monkeypatch, kind):
    trials = []

    def plan_only(x, weight, bias, shape, geometry, transposed):
        products = math.prod(shape) * math.prod(weight.shape[1:])
        _, reading = convolution.readable(x, 1, products, False)
        assert reading == convolution.GATHERED_CHANNELS
        problem = geometry, x.shape, shape, transposed, reading
        trials.append((convolution._plan_convolution(device, x.dtype, *problem), shape, products))

    monkeypatch.setattr(convolution, "convolve", plan_only)
    watch = SimpleNamespace(device=device, seconds=lambda work, kernel: work() or 1.0)
    usable = [one for one in TUNING.tilings[kind] if _tune._as_run(device, kind, one)]
    if not usable:
        pytest.skip("the device has no cooperative matrices")
    for one in usable:
        rate, actual = _tune._rate(watch, kind, one, 3), _tune._as_run(device, kind, one)
        plan, shape, products = trials.pop()
        assert plan.workgroups == 3 * _tune._TURNS
        assert products == plan.workgroups * math.prod(actual[:2]) * plan.arguments["split_depth"]
        assert rate == pytest.approx(products / 3 / product_tuning.CYCLES_PER_SECOND)
        assert shape[-1] >= 32


def test_a_clock_that_drops_between_trials_is_raised_again(device, monkeypatch):
    """A model of a GPU, which slows when a trial compiles and recovers after sustained work."""
    gpu = SimpleNamespace(now=0.0, busy=0.0)

    def wait(device):
        gpu.now += 0.1
        gpu.busy += 0.1

    @contextlib.contextmanager
    def profile(device):
        seconds = 0.01 if gpu.busy > 0.2 else 0.06
        yield SimpleNamespace(events=[SimpleNamespace(kind="kernel", name="", seconds=seconds)])

    monkeypatch.setattr(_stopwatch, "time", SimpleNamespace(perf_counter=lambda: gpu.now))
    monkeypatch.setattr(_stopwatch, "synchronize", wait)
    monkeypatch.setattr(_stopwatch, "profile", profile)
    watch, x = _stopwatch.Stopwatch(device), xp.ones(4)

    def compiles_first():
        if not calls:
            gpu.busy = 0.0
        calls.append(gpu.now)
        return -x

    for _ in range(2):
        calls = []
        assert watch.seconds(compiles_first) == 0.01
    # A clock that has stayed up costs no warming.
    before = gpu.now
    assert (watch.seconds(x.__neg__), gpu.now) == (0.01, before)


def test_stored_figures_change_the_plan(device):
    *others, last = TUNING.tilings["matmul"]
    tilings = TUNING.tilings | {"matmul": (*others, last._replace(products_per_cycle=1e6))}
    product_tuning.store(device, TUNING._replace(multiprocessors=1, tilings=tilings))
    split = tiling.choose_split("matmul", device, np.dtype("float32"), 1, 4096, 4096, 4096)
    assert split.choices["TILE_ROWS"] == last.tile_rows


def test_figures_for_other_tilings_are_not_used(device, monkeypatch):
    product_tuning.store(device, TUNING)
    assert product_tuning.load(device) == TUNING
    reordered = {kind: listed[::-1] for kind, listed in TUNING.tilings.items()}
    monkeypatch.setattr(product_tuning, "TUNING", TUNING._replace(tilings=reordered))
    assert product_tuning.load(device) is None


def test_a_damaged_entry_is_ignored(device, tmp_path):
    product_tuning.store(device, TUNING._replace(multiprocessors=7))
    (entry,) = (tmp_path / "cache").glob("*.tuning")
    constants, rates = json.loads(cache.read(entry.name))
    entry.write_bytes(entry.read_bytes()[:-3])
    assert product_tuning.tuning_of(device) == product_tuning._untuned(device)
    for wrong in (None, [constants, {}], [[0, *constants[1:]], rates], [["7"] * 5, rates]):
        cache.write(entry.name, json.dumps(wrong).encode())
        assert product_tuning.load(device) is None


def test_the_cpu_device_has_nothing_to_tune(monkeypatch, capsys):
    monkeypatch.setattr(grilly._runtime._device, "_default", grilly.Device("cpu"))
    assert _commands.main(["tune"]) == 1
    assert "nothing to tune" in capsys.readouterr().err
