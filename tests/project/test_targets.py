"""The long runs: targets and scaling must judge rightly and lose nothing, whatever a row does."""

import contextlib
import json
import os
import time
from types import SimpleNamespace

import pytest
from test_npbench_runner import add_kernel

from benchmarks import cpu, scaling, series, training, workloads
from benchmarks.checks import verify
from benchmarks.inputs import Inputs
from benchmarks.libraries import NumPy, PyTorch
from benchmarks.results import Cost, new_row, single_timing
from benchmarks.targets import __main__ as targets, jobs, report
from benchmarks.targets.goals import GOALS, NPBENCH, NPBENCH_ARRAYS, SUITES, SWEEP
from benchmarks.timing import Trial
from benchmarks.worker import Failure, Worker


def measured(name, ours=1.0, rates=None, **peers):
    row = new_row(name, name.partition("/")[0])
    row["status"], row["rates"], row["inputs"] = "correct", rates or {}, ["preset S"]
    row["timings"] = {it: single_timing(time) for it, time in {"grilly": ours, **peers}.items()}
    row["ratios"] = {peer: seconds / ours for peer, seconds in peers.items()}
    return row


def results_of(*rows, **changes):
    library = {"version": "1", "device": "card", "on_gpu": True}
    return {
        "command": "command",
        "date": "today",
        "card": "card",
        "driver": "driver",
        "on_gpu": True,
        "scale": 1,
        "libraries": dict.fromkeys(("grilly", "cupy", "torch", "jax"), library),
        "unavailable": {},
        "rows": list(rows),
    } | changes


def judged(rows, *measurements, **changes):
    goal = next(goal for goal in GOALS if goal.rows == rows)
    return report.judge(results_of(*measurements, **changes), goal)[2:]


class InProcess:
    def call(self, function, *arguments, seconds, strict=True):
        return function(*arguments)

    def stop(self, patience_seconds=0):
        pass


@pytest.fixture
def in_process(monkeypatch):
    monkeypatch.setattr(series, "Worker", InProcess)
    monkeypatch.setattr(series.gc, "freeze", lambda: None)
    monkeypatch.setenv("GRILLY_STRICT", "1")


@pytest.fixture
def pretend(in_process, monkeypatch, tmp_path):
    """Runs the command with made-up rows, on a clock on which each takes a minute."""
    state = SimpleNamespace(now=0, tried=[], broken=set(), driver="driver")

    def row(name, peers, scale, profile=False):
        state.now += 60
        state.tried.append(name)
        if name in state.broken:
            raise state.error
        return measured(name, **dict.fromkeys(peers, 3.0))

    def run(*arguments):
        state.tried.clear()
        return targets.main(["--output", str(tmp_path), *map(str, arguments)])

    monkeypatch.setattr(series, "time", SimpleNamespace(monotonic=lambda: state.now))
    monkeypatch.setattr(series, "_survey", lambda *given: results_of(driver=state.driver))
    monkeypatch.setattr(jobs, "workload_row", row)
    monkeypatch.setattr(jobs, "step_row", row)
    state.run, state.path = run, tmp_path / "targets.json"
    state.saved = lambda: {it["name"]: it for it in json.loads(state.path.read_text())["rows"]}
    return state


def test_every_goal_has_a_row_that_its_peer_runs():
    rows = {workload.name: workload.peers for _, workload in workloads.select()}
    rows |= dict.fromkeys(training.STEPS, ("torch",)) | dict.fromkeys(SUITES, ("cupy",))
    assert all(goal.peer in rows[name] for goal in GOALS for name in goal.names)


def test_verdicts():
    assert judged("add", measured("add", torch=0.95)) == (pytest.approx(0.95), "met")
    assert judged("add", measured("add", torch=0.94))[1] == "missed"
    assert judged("add", measured("add", torch=2), scale=0.5)[1] == "not judged"
    assert judged("add", measured("add", torch=2), on_gpu=False)[1] == "not judged"
    assert judged("add", measured("add")) == (None, "not measured")
    assert judged("add", new_row("add", "")) == (None, "failed")


def test_a_mean_needs_all_its_rows():
    sweep = [measured(name, torch=4.0 ** (at % 2)) for at, name in enumerate(SWEEP)]
    assert judged(SWEEP, *sweep) == (pytest.approx(2), "met")
    assert judged(SWEEP, *sweep[1:])[1] == "incomplete"
    names = ["npbench/a", "npbench/b"]
    first = measured(names[0], cupy=3)
    assert judged(NPBENCH, first, measured(names[1]), npbench_rows=names)[1] == "met"
    assert judged(NPBENCH, first, new_row(names[1], ""), npbench_rows=names)[1] == "incomplete"
    assert judged(NPBENCH, first, npbench_rows=names)[1] == "incomplete"


def test_the_lowest_row_is_named():
    goal = next(goal for goal in GOALS if goal.lowest)
    rows = [measured(name, jax=0.4 if name == "flux" else 2) for name in goal.names]
    text = report.goals_table([report.judge(results_of(*rows), goal)], {})
    assert "the lowest of 8 (`flux`) | JAX |  |  | 0.4 | 0.5 | **missed** |" in text


def test_array_kernels_are_a_suite_of_their_own(fused, in_process, tmp_path, capsys):
    for name in "double", "crc16":
        add_kernel(tmp_path, name, "x *= 2")
    options = ["--only", NPBENCH_ARRAYS, "--npbench", tmp_path, "--output", tmp_path, "--profile"]
    assert targets.main([*map(str, options)]) == 0
    (row,) = json.loads((tmp_path / "targets.json").read_text())["rows"]
    assert (row["name"], row["inputs"]) == ("npbench-arrays/double", ["preset M"])
    assert "1 launches" in capsys.readouterr().out and "us each" in row["profile"]


def test_groups_select_rows():
    assert len(jobs.jobs(None, "S", ["core-idioms", "formula"])) == 9


def test_share_is_of_the_ceiling_that_binds():
    results = results_of(
        measured("add", rates={"GB/s": 1000}, torch=0.5),
        measured("matmul-float16", rates={"TFLOP/s": 100}, torch=0.25),
        measured("matmul-float64", rates={"TFLOP/s": 5}),
    )
    ceilings = report.find_ceilings(results, {"float32": 50})
    rates = {name: ceiling.rate for name, ceiling in ceilings.items()}
    assert rates == {"memory": 2000, "float16": 400, "float32": 50}
    row = measured("any", rates={"GB/s": 1000, "TFLOP/s": 40})
    assert report.share(row, "float32", ceilings) == (0.8, "float32")
    assert report.share(row, "float16", ceilings) == (0.5, "memory")
    assert report.share(row, "float64", ceilings) is None
    assert report.share(measured("any", rates={"TFLOP/s": 40}), "halves", ceilings)[0] == 0.3


def test_worker_outlives_errors_crashes_and_hangs():
    worker = Worker()
    try:
        first = worker.call(os.getpid, seconds=120)
        with pytest.raises(Failure, match="ValueError"):
            worker.call(int, "one", seconds=120)
        assert worker.call(os.getpid, seconds=120) == first != os.getpid()
        with pytest.raises(Failure, match="stopped after"):
            worker.call(time.sleep, 600, seconds=0.1)
        with pytest.raises(ProcessLookupError):
            os.kill(first, 0)
        assert worker.call(os.getenv, "GRILLY_STRICT", seconds=120, strict=False) == "0"
        with pytest.raises(Failure, match="status 7"):
            worker.call(os._exit, 7, seconds=120, strict=False)
    finally:
        worker.stop()


def test_a_run_that_is_cut_short_continues(pretend, capsys):
    pretend.broken, pretend.error = {"sum"}, Failure("stopped")
    assert pretend.run("--seconds", 170) == 1
    assert [row["status"] for row in pretend.saved().values()] == ["correct", "failed", "correct"]
    assert "--resume" in capsys.readouterr().out

    pretend.broken = set()
    assert pretend.run("--resume", pretend.path) == 0
    assert (pretend.tried[0], pretend.tried[-1]) == ("sum-axis-1", "sum")
    text = pretend.path.with_suffix(".md").read_text()
    assert "| elementwise chain | PyTorch | 1 s | 3 s | 3 | 7 | **missed** |" in text
    assert "42 met, 2 missed, 2 not measured" in text
    assert 5_000 < pretend.path.with_suffix(".png").stat().st_size < 100_000
    assert len(json.loads(pretend.path.with_stem("targets-1").read_text())["rows"]) == 3

    pretend.driver = "another"
    assert pretend.run("--resume", pretend.path) == 2
    assert "another" in capsys.readouterr().err
    assert pretend.run("--report", pretend.path, "--ceilings", "memory=4800") == 0
    assert "4,800 GB/s, as given" in capsys.readouterr().out
    assert not pretend.tried


def test_an_interrupted_run_leaves_its_table(pretend):
    pretend.broken, pretend.error = {"sort"}, KeyboardInterrupt()
    with pytest.raises(KeyboardInterrupt):
        pretend.run("--only", "add", "sort")
    assert list(pretend.saved()) == ["add"]
    assert "| 0.95 | met |" in pretend.path.with_suffix(".md").read_text()


@pytest.mark.parametrize("content", ["not json", "[]", "{}"])
def test_a_bad_file_is_not_resumed(pretend, capsys, content):
    pretend.path.write_text(content)
    assert pretend.run("--resume", pretend.path) == 2
    assert "does not hold" in capsys.readouterr().err
    assert pretend.path.read_text() == content


@pytest.mark.parametrize("arguments", [["--only", "npbench"], ["--ceilings", "disk=1"]])
def test_bad_option_is_named(capsys, arguments):
    with pytest.raises(SystemExit, match="2"):
        targets.main(arguments)
    assert arguments[1][:4] in capsys.readouterr().err.splitlines()[-1]


def test_each_kind_of_row_runs(fused, in_process, monkeypatch, tmp_path):
    monkeypatch.setattr(series, "load_peers", lambda names: ([PyTorch()], {"cupy": "left out"}))
    add_kernel(tmp_path, "double", "return x + x")
    rows = ["add", "attention-causal", "mlp-jitted", "npbench"]
    options = ["--only", *rows, "--npbench", tmp_path, "--output", tmp_path, "--scale", 2**-14]
    assert targets.main([*map(str, options)]) == 0
    add, attention, step, kernel = json.loads((tmp_path / "targets.json").read_text())["rows"]
    assert all(row["ratios"]["torch"] > 0 for row in (add, attention, step))
    assert kernel["name"] == "npbench/double"
    flops = 1e12 * step["rates"]["TFLOP/s"] * step["timings"]["grilly"]["seconds"]
    assert flops == pytest.approx(2 * 2 * (2 * 784 * 256 + 3 * 256 * 10))


def test_pytorchs_attention_is_the_definition():
    ((_, workload),) = workloads.select(["attention-causal"])
    inputs = workload.inputs(Inputs(2**-14))
    answers = (Trial(library, workload, inputs).answer() for library in (PyTorch(), NumPy()))
    verify(workload.check, *answers, inputs)


def test_a_graphed_step_is_captured_once_and_then_replayed():
    log, where = [], []

    @contextlib.contextmanager
    def inside(name):
        where.append(name)
        yield
        where.pop()

    cuda = SimpleNamespace(
        Stream=object,
        synchronize=lambda: None,
        stream=lambda stream: inside("side stream"),
        graph=lambda graph, stream: inside("capture"),
        CUDAGraph=lambda: SimpleNamespace(replay=lambda: log.append("replay")),
    )
    step = training.Graphed(cuda, lambda: log.append(where[-1]) or "loss")
    assert [step() for _ in range(5)] == ["loss"] * 5
    assert log == [*["side stream"] * 3, "capture", "replay", "replay"]


@pytest.mark.parametrize(
    ("seconds", "peak_bytes", "verdict"),
    [
        (30, 10**8, "no cliff"),
        (1, 10**7, "no cliff"),
        (70, 10**8, "**cliff: time**"),
        (0.5, 10**8, "**cliff: the smaller size is slower**"),
        (30, 3 * 10**8, "**cliff: memory**"),
    ],
)
def test_cliffs(seconds, peak_bytes, verdict):
    smaller = measured("row") | {"cost": Cost(work=1, data=1, peak_bytes=10**7)}
    larger = measured("row", seconds) | {"cost": Cost(work=32, data=10, peak_bytes=peak_bytes)}
    assert scaling.growth(smaller, larger) == ([seconds, 32, peak_bytes / 10**7, 10], verdict)


def test_scaling_measures_what_fits(fused, in_process, monkeypatch, tmp_path):
    monkeypatch.setattr("grilly.mem_get_info", lambda: (0, 10**7))
    assert scaling.main(["--only", "add", "--scale", "0.001", "--output", str(tmp_path)]) == 0
    tenth, whole, tenfold = json.loads((tmp_path / "scaling.json").read_text())["rows"]
    for row, elements in ((tenth, 2**28 / 10_000), (whole, 2**28 / 1000)):
        assert row["cost"]["peak_bytes"] == pytest.approx(12 * elements, rel=0.05)
    assert tenfold["status"] == "too large"
    assert "| 3.22 MB | " in (tmp_path / "scaling.md").read_text()


def test_rows_for_the_cpu_device_give_numpys_answers(capsys):
    assert cpu.main(["--scale", "0.004", "--rounds", "1"]) == 0
    text = capsys.readouterr().out
    assert "beyond NumPy's" in text
    assert text.count("| not judged |") == len(cpu.WORKLOADS)
