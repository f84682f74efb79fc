"""The rows that are measured for each program. The functions run in the worker's process."""

import functools
import gc
from collections.abc import Callable, Sequence
from typing import NamedTuple

from benchmarks import checks
from benchmarks.checks import Arrays
from benchmarks.harness import noting_failure
from benchmarks.programs.running import Runs, first_run
from benchmarks.programs.source import LEAST_SIZE, LEAST_STEPS, Case, Program
from benchmarks.results import Row, new_row, single_timing
from benchmarks.series import Job, loaded
from benchmarks.timing import SINGLE_CALL_SECONDS, settled

WARM_SECONDS = 0.6
SWEEP_SECONDS = 0.15
# A sweep ends once Grilly is this many times as fast as NumPy.
CLEAR_LEAD = 4


class Task(NamedTuple):
    program: Program
    peer: str
    scale: float
    profile: bool


def _new_row(program: Program, case: Case) -> Row:
    row = new_row(program.name, "programs")
    row["inputs"], row["steps"] = [f"size {case.size}, {case.steps} steps"], case.steps
    return row


def _judge(row: Row, task: Task, answers: dict[str, Arrays]) -> Row:
    """Check our answer against the peer's. Only a right one earns a ratio."""
    if "grilly" in answers:
        row["status"] = "unchecked"
    if len(answers) == 2:
        row["reference"] = task.peer
        try:
            check = checks.close(task.program.tolerance)
            checks.verify(check, answers["grilly"], answers[task.peer], [])
        except checks.WrongAnswer as error:
            row["status"], row["notes"]["grilly"] = "wrong", str(error)
            return row
        ours, theirs = (row["timings"][name]["seconds"] for name in ("grilly", task.peer))
        row["status"], row["ratios"][task.peer] = "correct", theirs / ours
    return row


def _warm(task: Task, case: Case, seconds: float = WARM_SECONDS) -> Row:
    row = _new_row(task.program, case)
    row["peak_bytes"] = {}
    runs = Runs(task.program, case)
    answers = {}
    # Our first run makes the random draws, so that NumPy's can count as a measurement.
    for library in loaded("grilly", strict=False), loaded(task.peer):
        once = functools.partial(runs.once, library)
        with noting_failure(row, library.name):
            first, row["peak_bytes"][library.name] = library.with_peak_bytes(once)
            is_fair = library.name == "numpy" and first >= SINGLE_CALL_SECONDS
            timing = single_timing(first if is_fair else settled(once, seconds), runs.counts)
            row["timings"][library.name] = timing
            answers[library.name] = runs.take_answer(library)
            if task.profile and library.name == "grilly":
                row["profile"] = library.profile(once)
                runs.take_answer(library)
        gc.collect()
        library.free_memory()
    return _judge(row, task, answers)


def large(task: Task) -> Row:
    return _warm(task, task.program.scaled(task.program.large, task.scale))


def own(task: Task) -> Row:
    return _warm(task, task.program.scaled(task.program.own, task.scale))


def tenfold(task: Task) -> Row:
    case = task.program.scaled(task.program.large, task.scale)
    return _warm(task, task.program.scaled(case, 10))


def extrapolated(task: Task) -> Row:
    """The large case beside a peer that would take minutes, and so runs only the first steps."""
    program = task.program
    case = program.scaled(program.large, task.scale)
    ours, peer = loaded("grilly", strict=False), loaded(task.peer)
    one, few = (Runs(program, case._replace(steps=steps)) for steps in (1, LEAST_STEPS))
    one.once(ours)
    few.once(ours)
    answers = {"grilly": few.take_answer(ours)}
    of_one, of_few = one.once(peer), few.once(peer)
    answers[task.peer] = few.take_answer(peer)
    estimate = of_few + max(0, of_few - of_one) * (case.steps - LEAST_STEPS) / (LEAST_STEPS - 1)

    whole = functools.partial(Runs(program, case).once, ours)
    whole()
    row = _new_row(program, case)
    row["timings"]["grilly"] = single_timing(settled(whole, WARM_SECONDS))
    row["timings"][task.peer] = single_timing(estimate)
    return _judge(row, task, answers)


def first(task: Task) -> Row:
    case = task.program.scaled(task.program.large, task.scale)
    row = _new_row(task.program, case)
    row["start_seconds"] = {}
    answers = {}
    for name in "grilly", task.peer:
        with noting_failure(row, name):
            run = first_run(name, task.program, case)
            row["timings"][name] = single_timing(run.seconds, run.counts)
            row["start_seconds"][name], answers[name] = run.start_seconds, run.answer
    return _judge(row, task, answers)


def sweep(task: Task) -> Row:
    """Double the size from an eighth of the author's. The row's own figures are the last size's."""
    program = task.program
    usual, largest = (program.scaled(case, task.scale) for case in (program.own, program.large))
    sizes = [round(usual.size * 2.0**power) for power in range(-3, 16)]
    ratios = {}
    for size in (it for it in sizes if LEAST_SIZE <= it <= max(usual.size, largest.size)):
        steps = usual.steps / 2 * min(1, usual.size / size) ** program.dimensions
        case = Case(size, max(LEAST_STEPS, round(steps)))
        row = _warm(task._replace(profile=False), case, SWEEP_SECONDS)
        if row["status"] != "correct":
            break
        ratios[str(size)] = row["ratios"][task.peer]
        if ratios[str(size)] > CLEAR_LEAD:
            break
    row["ratios_by_size"] = ratios
    return row


# For each, what measures it and its peer.
MEASURES: dict[str, tuple[Callable[[Task], Row], str]] = {
    "large": (large, "cupy"),
    "own": (own, "numpy"),
    "first": (first, "cupy"),
    "tenfold": (tenfold, "cupy"),
    "large-numpy": (extrapolated, "numpy"),
    "own-cupy": (own, "cupy"),
    "sweep": (sweep, "numpy"),
}


def _row(measure: str, program: Program, profile: bool, peers: Sequence[str], scale: float) -> Row:
    # Without CuPy, NumPy checks the answer.
    return MEASURES[measure][0](Task(program, peers[0] if peers else "numpy", scale, profile))


def job(measure: str, program: Program, profile: bool) -> Job:
    # Grilly places the work as it would for a user, so some of it may run on the host.
    run = functools.partial(_row, measure, program, profile)
    return Job(f"{measure}/{program.name}", run, [MEASURES[measure][1]], strict=False)
