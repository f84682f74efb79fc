"""The benchmark harness: it must time real work and let no wrong answer through."""

import dataclasses
import json
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from benchmarks import checks, command, timing, workloads
from benchmarks.harness import run_row
from benchmarks.inputs import Inputs
from benchmarks.libraries import PEER_LIBRARIES, Grilly, Library, NumPy
from benchmarks.timing import Trial
from benchmarks.workload import Workload, one_pass

ROOT = Path(__file__).parents[2]
SCALE = 2**-14
ROWS = {workload.name: workload for _, workload in workloads.select()}
DOUBLE = Workload("double", lambda xp, x: x + x, lambda make: [make.uniform(64)])


class Fake(Library):
    """NumPy under another name, with a delay or a fault in every call."""

    xp = np
    version = "1"
    driver = "fake"

    def __init__(self, name="grilly", *, on_gpu=True, delay=0.0, fault=None, counts=None):
        self.name, self.on_gpu = name, on_gpu
        self.delay, self.fault, self.counts = delay, fault, counts
        self.calls = self.frees = 0

    def bind(self, workload):
        def call(*arrays):
            self.calls += 1
            time.sleep(self.delay)
            result = workload.function(np, *arrays)
            return self.fault(result) if self.fault else result

        return call

    def free_memory(self):
        self.frees += 1

    def counters(self):
        if self.counts is None:
            return None
        return Counter({name: each * self.calls for name, each in self.counts.items()})


def explode(result):
    raise MemoryError("out of\nmemory")


def run(ours, *peers, scale=1, **changes):
    return run_row(dataclasses.replace(DOUBLE, **changes), "test", ours, peers, scale)


def numpy_answer(workload):
    inputs = workload.inputs(Inputs(SCALE))
    return inputs, Trial(NumPy(), workload, inputs).answer()


@pytest.fixture(autouse=True)
def short_batches(monkeypatch):
    monkeypatch.setattr(timing, "GPU_WARM_UP_SECONDS", 0.02)
    monkeypatch.setattr(timing, "BATCH_SECONDS", 0.001)
    monkeypatch.setattr(timing, "REST_SECONDS", 0.001)


def test_engine_rows_are_right_in_shaders_and_reported(tmp_path):
    arguments = ["--only", "engine", "--peers", "numpy", "--scale", str(SCALE)]
    process = subprocess.run(
        [sys.executable, "-m", "benchmarks", *arguments, "--output", tmp_path],
        cwd=ROOT,
        capture_output=True,
        text=True,
        check=False,
    )
    assert process.returncode == 0, process.stdout + process.stderr
    results = json.loads((tmp_path / "results.json").read_text())
    assert ("not a GPU's times" in process.stdout) != results["on_gpu"]
    rows = {row["name"]: row for row in results["rows"]}
    assert list(rows) == [workload.name for workload in workloads.GROUPS["engine"]]
    for name in ("add", "chain", "dependent-launches"):
        assert rows[name]["timings"]["grilly"]["counts_per_call"]["dispatches"] == 1
    assert rows["sum-to-float"]["timings"]["grilly"]["counts_per_call"]["downloads"] == 1
    assert all(f"| {name} |" in (tmp_path / "results.md").read_text() for name in rows)


@pytest.mark.parametrize("name", ROWS)
def test_check_accepts_the_right_answer_and_rejects_a_damaged_one(name):
    workload = ROWS[name]
    inputs, expected = numpy_answer(workload)
    checks.verify(workload.check, expected, expected, inputs)
    for position, output in enumerate(expected):
        damaged = output.copy()
        if output.dtype.kind not in "biu":
            damaged.flat[-1] += 0.05 * np.abs(output).max()
        else:
            damaged.flat[-20:] ^= True
        actual = [*expected[:position], damaged, *expected[position + 1 :]]
        with pytest.raises(checks.WrongAnswer):
            checks.verify(workload.check, actual, expected, inputs)


@pytest.mark.parametrize(
    ("name", "signs"), [("qr", (-1, -1)), ("eigh-batched", (1, -1)), ("svd", (-1, 1, -1))]
)
def test_factorisations_may_differ_in_sign(name, signs):
    inputs, expected = numpy_answer(ROWS[name])
    flipped = [sign * factor for sign, factor in zip(signs, expected, strict=True)]
    checks.verify(ROWS[name].check, flipped, expected, inputs)


@pytest.mark.parametrize("peer", ["cupy", "torch", "jax"])
def test_installed_peer_computes_what_numpy_does(peer):
    pytest.importorskip(peer)
    library = PEER_LIBRARIES[peer]()
    for _, workload in workloads.select(["engine", "waits", "transfers", "idioms", "formula"]):
        if peer in workload.peers:
            inputs, expected = numpy_answer(workload)
            trial = Trial(library, workload, inputs)
            checks.verify(workload.check, trial.answer(), expected, inputs)
            trial.run_batch(2)


def test_inputs_repeat_and_follow_the_scale():
    first, second = Inputs(0.25), Inputs(0.25)
    assert (first.count(1000), first.side(100), first.prime(96)) == (250, 50, 29)
    assert first.power_of_two(1000) == 256
    values = first.uniform(5, 7)
    np.testing.assert_array_equal(values, second.uniform(5, 7))
    assert not np.array_equal(values, first.uniform(5, 7))


@pytest.mark.parametrize("name", ["stencil", "leapfrog"])
def test_in_place_row_leaves_the_shared_inputs_alone(name):
    inputs, answer = numpy_answer(ROWS[name])
    np.testing.assert_array_equal(inputs, ROWS[name].inputs(Inputs(SCALE)))
    assert not np.array_equal(answer[0], inputs[0])


def test_result_feeds_the_next_call():
    library = Fake()
    workload = dataclasses.replace(DOUBLE, function=lambda xp, x: x + 1, feeds_back=True)
    trial = Trial(library, workload, [np.zeros(1)])
    trial.measure()
    assert trial.answer()[0] == library.calls > 1


def test_ratio_is_the_peers_time_over_ours():
    slow, fast = Fake("torch", delay=0.02), Fake("cupy")
    targets = {"torch": 1.5, "cupy": 1, "jax": 1}
    row = run(Fake(delay=0.002), slow, fast, targets=targets, bytes_moved=one_pass)
    seconds = row["timings"]["grilly"]["seconds"]
    assert seconds >= 0.002
    assert row["ratios"]["torch"] == row["timings"]["torch"]["seconds"] / seconds
    assert row["rates"] == {"GB/s": pytest.approx(512 / seconds / 1e9)}
    verdicts = [target["verdict"] for target in row["targets"].values()]
    assert verdicts == ["met", "missed", "not judged"]


@pytest.mark.parametrize(
    ("our_gpu", "peer_gpu", "scale"), [(False, True, 1), (True, False, 1), (True, True, 0.5)]
)
def test_targets_are_judged_only_between_gpus_at_full_size(our_gpu, peer_gpu, scale):
    peer = Fake("torch", on_gpu=peer_gpu)
    row = run(Fake(on_gpu=our_gpu), peer, scale=scale, targets={"torch": 1})
    assert row["ratios"]["torch"] > 0
    assert row["targets"]["torch"]["verdict"] == "not judged"


@pytest.mark.parametrize(
    "fault",
    [lambda x: x * 1.001, lambda x: x * np.nan, lambda x: x[:-1], lambda x: x.astype(np.float64)],
    ids=["value", "nan", "shape", "dtype"],
)
def test_wrong_answer_earns_no_ratio(fault):
    row = run(Fake(fault=fault), NumPy())
    assert (row["status"], row["ratios"]) == ("wrong", {})


@pytest.mark.parametrize(
    "counts", [{"dispatches": 0}, {"host_ops": 1}, {"fallbacks": 1}], ids=lambda c: next(iter(c))
)
def test_work_outside_shaders_fails_the_row(counts):
    healthy = {"dispatches": 1, "host_ops": 0, "fallbacks": 0}
    assert run(Fake(counts=healthy))["status"] == "correct"
    row = run(Fake(counts=healthy | counts))
    assert row["status"] == "failed"
    assert row["notes"]["grilly"].startswith("NotOnDevice")


def test_failing_peer_is_noted_and_freed():
    broken = Fake("cupy", fault=explode)
    row = run(Fake(), NumPy(), broken, Fake("torch"))
    assert row["status"] == "correct"
    assert row["notes"] == {"cupy": "MemoryError: out of memory"}
    assert set(row["ratios"]) == {"numpy", "torch"}
    assert broken.frees == 1


def test_a_batch_waits_once(monkeypatch):
    library, waits = Fake(), []
    trial = Trial(library, DOUBLE, [np.ones(1)])
    monkeypatch.setattr(library, "wait", lambda result: waits.append(library.calls))
    trial.run_batch(10)
    assert waits == [11]


def test_a_waiting_row_waits_after_every_call(monkeypatch):
    library, waits = Fake(), []
    trial = Trial(library, dataclasses.replace(DOUBLE, waits=True), [np.ones(1)])
    monkeypatch.setattr(library, "wait", lambda result: waits.append(library.calls))
    trial.run_batch(3)
    assert waits[:3] == [2, 3, 4]


@pytest.mark.parametrize(("name", "counter"), [("upload", "uploaded"), ("download", "downloaded")])
def test_each_call_of_a_transfer_moves_the_whole_array(fused, name, counter):
    inputs = ROWS[name].inputs(Inputs(2**-8))
    timed = Trial(Grilly(strict=False), ROWS[name], inputs).measure()
    assert timed["counts_per_call"][f"{counter}_bytes"] >= inputs[0].nbytes


def test_the_long_formula_has_about_500_operations():
    class Counting(np.ndarray):
        def __array_ufunc__(self, ufunc, method, *operands):
            used[ufunc.__name__] += 1
            return ufunc(*map(np.asarray, operands)).view(Counting)

    def where(*operands):
        used["where"] += 1
        return np.where(*operands).view(Counting)

    used = Counter()
    workload = ROWS["riemann-flux"]
    inputs = [array.view(Counting) for array in workload.inputs(Inputs(SCALE))]
    workload.function(SimpleNamespace(**vars(np) | {"where": where}), *inputs)
    assert 480 <= used.total() <= 520
    assert {"divide", "sqrt", "exp", "log"} <= used.keys()


@pytest.mark.parametrize(("ours", "theirs", "ratio"), [(4, 1, 0.25), (2, 2, 0.5), (9, 9, 0.5)])
def test_arithmetic_gets_the_worse_of_two_ratios(monkeypatch, ours, theirs, ratio):
    """Under sustained load we take 4 s and the peer 2 s; the parameters are the times at rest."""
    times = {"grilly": (4, ours), "torch": (2, theirs), "numpy": (1, 1)}
    monkeypatch.setattr(timing, "GPU_WARM_UP_SECONDS", 3)
    monkeypatch.setattr(Trial, "_rested", lambda trial, calls: times[trial._library.name][1])
    run_batch = Trial.run_batch

    def sustained(trial, calls):
        run_batch(trial, calls)
        return times[trial._library.name][0]

    monkeypatch.setattr(Trial, "run_batch", sustained)
    assert run(Fake(), Fake("torch"), flops=one_pass)["ratios"] == {"torch": ratio}


def test_numpy_checks_even_when_it_is_not_timed():
    row = run(Fake())
    assert (row["reference"], list(row["timings"])) == ("numpy", ["grilly"])


def test_gpu_peer_replaces_slow_numpy_as_the_reference():
    peers = [NumPy(), Fake("cupy", fault=explode), Fake("jax", on_gpu=False)]
    assert run(Fake(), *peers, slow_on_numpy=True)["reference"] == "numpy"
    row = run(Fake(), *peers, Fake("torch"), slow_on_numpy=True)
    assert (row["status"], row["reference"]) == ("correct", "torch")
    assert "numpy" not in row["timings"]


def test_slow_numpy_is_called_once(monkeypatch):
    monkeypatch.setattr(timing, "SINGLE_CALL_SECONDS", 0.005)
    library = Fake("numpy", on_gpu=False, delay=0.01)
    assert Trial(library, DOUBLE, [np.ones(1)]).measure()["seconds"] >= 0.01
    assert library.calls == 1


def test_run_outlives_bad_rows_and_saves_as_it_goes(tmp_path, monkeypatch, capsys):
    saved = []

    def inputs_after_peeking(make):
        saved.extend(json.loads((tmp_path / "results.json").read_text())["rows"])
        return [make.uniform(4)]

    rows = [
        dataclasses.replace(DOUBLE, name="broken", function=lambda xp, x: xp.no_such_function(x)),
        dataclasses.replace(DOUBLE, name="random", function=lambda xp, x: np.random.rand(4)),
        dataclasses.replace(DOUBLE, inputs=inputs_after_peeking),
    ]
    monkeypatch.setattr(workloads, "GROUPS", {"test": rows})
    monkeypatch.setattr(command, "Grilly", lambda: Fake(on_gpu=False))
    assert command.main(["--peers", "numpy", "--output", str(tmp_path)]) == 1

    results = json.loads((tmp_path / "results.json").read_text())
    assert [row["status"] for row in results["rows"]] == ["failed", "wrong", "correct"]
    assert saved == results["rows"][:2]
    assert results["scale"] == command.SOFTWARE_SCALE
    for text in (capsys.readouterr().out, (tmp_path / "results.md").read_text()):
        assert "no_such_function" in text
        assert "WRONG" in text
        assert "not a GPU's times" in text


def test_report_redraws_a_full_run_without_running(tmp_path, monkeypatch):
    monkeypatch.setattr(command, "Grilly", Fake)
    assert command.main(["--peers", "numpy", "--scale", str(SCALE), "--output", str(tmp_path)]) == 0
    monkeypatch.setattr(command, "run_row", None)
    again = tmp_path / "again"
    assert command.main(["--report", str(tmp_path / "results.json"), "--output", str(again)]) == 0
    assert (again / "results.md").read_text() == (tmp_path / "results.md").read_text()
    assert 5_000 < (again / "results.png").stat().st_size < 100_000


@pytest.mark.parametrize("content", [None, "not json", "[]", "{}"])
def test_bad_report_file_gets_one_line(tmp_path, capsys, content):
    if content is not None:
        (tmp_path / "bad.json").write_text(content)
    assert command.main(["--report", str(tmp_path / "bad.json")]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert "bad.json" in line


@pytest.mark.parametrize("arguments", [["--only", "ad"], ["--scale", "0.0"], ["--scale", "nan"]])
def test_bad_option_is_named(capsys, arguments):
    with pytest.raises(SystemExit, match="2"):
        command.main(arguments)
    assert f" {arguments[1]}" in capsys.readouterr().err.splitlines()[-1]


def test_names_select_rows_and_groups():
    assert len(ROWS) == len(workloads.select()), "two rows share a name"
    names = [workload.name for _, workload in workloads.select(["algorithms", "add", "sort"])]
    assert names == ["add", *(workload.name for workload in workloads.GROUPS["algorithms"])]
