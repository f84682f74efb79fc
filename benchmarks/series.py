"""A long series of rows, saved one by one, which can be cut short and continued."""

import argparse
import functools
import gc
import itertools
import json
import math
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from benchmarks import table
from benchmarks.command import load_peers, new_results, refuse
from benchmarks.harness import describe
from benchmarks.inputs import positive_number
from benchmarks.libraries import PEER_LIBRARIES, Grilly, Library
from benchmarks.results import Results, Row, new_row, write
from benchmarks.worker import Failure, Worker

ROW_SECONDS = 90.0
# For loading every library, from a cold disk.
START_SECONDS = 240.0
# The heading and the longest kernels; the JSON file has them all.
PROFILE_LINES = 13
FINISHED = ("correct", "unchecked", "too large")


class Job(NamedTuple):
    name: str
    measure: Callable[[Sequence[str], float], Row]  # from peers and scale; it must be picklable
    peers: Sequence[str] = ()
    strict: bool = True


# From results and the path of their JSON file, writes the report beside it and returns its text.
# The flag is set for the last call, which may take its time.
Render = Callable[[Results, Path, bool], str]


@functools.cache
def loaded(name: str, strict: bool = True) -> Library:
    """Return a library in the worker's process."""
    library = Grilly(strict) if name == "grilly" else PEER_LIBRARIES[name]()
    # Spares the collection after every trial a walk through the libraries' own objects.
    gc.freeze()
    return library


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--only", nargs="+", metavar="NAME", help="rows or groups")
    add("--scale", type=positive_number, metavar="F", help="default: 1; 1/1024 without a GPU")
    add("--output", type=Path, metavar="DIR", help="default: benchmark-results")
    add(
        "--row-seconds",
        type=positive_number,
        default=ROW_SECONDS,
        metavar="S",
        help="stop a row that takes longer (default: %(default)g)",
    )
    add(
        "--seconds",
        type=positive_number,
        default=math.inf,
        metavar="S",
        help="stop measuring after this long, and write the report",
    )
    add("--resume", type=Path, metavar="FILE.json", help="measure only what this run lacks")
    add("--report", type=Path, metavar="FILE.json", help="redraw saved results; run nothing")


def add_profile_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--profile", action="store_true", help="print grilly.profile's table for each row"
    )


def main(
    name: str, command: str, options: argparse.Namespace, jobs: Sequence[Job], render: Render
) -> int:
    """Return 0 if every row was finished, 1 if not, and 2 if the run was impossible."""
    worker = Worker()
    try:
        if options.report:
            results = _read(options.report, render)
            output = options.output or options.report.parent
            output.mkdir(parents=True, exist_ok=True)
            print(render(results, output / options.report.name, True))
            return 0
        path = Path(options.output or "benchmark-results", f"{name}.json")
        return _run(path, command, options, jobs, render, worker)
    except (OSError, Failure) as error:
        return refuse(str(error))
    finally:
        worker.stop(patience_seconds=1)


def _survey(command: str, peers: Sequence[str], scale: float | None) -> Results:
    # The worker has set the mode.
    return new_results(command, Grilly(strict=False), *load_peers(peers), scale)


def _read(path: Path, render: Render) -> Results:
    try:
        results: Results = json.loads(path.read_bytes())
        with tempfile.TemporaryDirectory() as folder:
            render(results, Path(folder, path.name), False)
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise Failure(f"{path} does not hold these results ({describe(error)})") from None
    return results


def _continued(earlier: Results, now: Results) -> Results:
    """Return a run with the rows of an earlier one, if they can be compared with new ones."""

    def conditions(results: Results) -> dict[str, object]:
        common = sorted(earlier["libraries"].keys() & now["libraries"].keys())
        versions = {name: results["libraries"][name] for name in common}
        return {"driver": results["driver"], "scale": results["scale"], **versions}

    for name, value in conditions(earlier).items():
        if value != (found := conditions(now)[name]):
            raise Failure(f"cannot resume: {name} was {value}, and is now {found}")
    now["command"] = f"{earlier['command']}; {now['command']}"
    now["libraries"] = earlier["libraries"] | now["libraries"]
    now["rows"] = earlier["rows"]
    return earlier | now


def _set_aside(path: Path) -> None:
    """Keep an earlier run's figures, from which ``--report`` can redraw the rest."""
    if path.exists():
        names = (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(1))
        path.rename(next(name for name in names if not name.exists()))


def _is_complete(row: Row, peers: Sequence[str]) -> bool:
    return row["status"] in FINISHED and all(peer in row["timings"] for peer in peers)


def _run(
    path: Path,
    command: str,
    options: argparse.Namespace,
    jobs: Sequence[Job],
    render: Render,
    worker: Worker,
) -> int:
    deadline = time.monotonic() + options.seconds
    path.parent.mkdir(parents=True, exist_ok=True)
    earlier = _read(options.resume, render) if options.resume else None
    scale = options.scale or (earlier["scale"] if earlier else None)
    command += "".join(f" {word}" for word in _words(options))
    peers = [peer for peer in PEER_LIBRARIES if any(peer in job.peers for job in jobs)]
    strict = any(job.strict for job in jobs)
    results = worker.call(_survey, command, peers, scale, seconds=START_SECONDS, strict=strict)
    results = _continued(earlier, results) if earlier else results
    _set_aside(path)
    rows = {row["name"]: row for row in results["rows"]}

    def save() -> None:
        results["rows"] = list(rows.values())
        write(path, json.dumps(results, indent=1) + "\n")
        render(results, path, False)

    def peers_of(job: Job) -> list[str]:
        return [peer for peer in job.peers if peer not in results["unavailable"]]

    save()
    waiting = [
        job
        for job in jobs
        if job.name not in rows or not _is_complete(rows[job.name], peers_of(job))
    ]
    # Rows that failed before come last, lest they use up the time again.
    for job in sorted(waiting, key=lambda job: job.name in rows):
        start = time.monotonic()
        if (seconds := min(options.row_seconds, deadline - start)) <= 0:
            break
        try:
            row = worker.call(
                job.measure, peers_of(job), results["scale"], seconds=seconds, strict=job.strict
            )
        except Failure as error:
            if time.monotonic() >= deadline:
                break
            row = new_row(job.name, "")
            row["notes"]["harness"] = str(error)
        row["name"], row["wall_seconds"] = job.name, time.monotonic() - start
        rows[job.name] = row
        save()
        print(_progress(row), flush=True)
        if not _is_complete(row, peers_of(job)):
            # An error can leave a CUDA context or a Vulkan device unusable.
            worker.stop()

    print(f"\n{render(results, path, True)}\nWrote {path} and its report.")
    if left := sum(job.name not in rows for job in jobs):
        print(f"Time ran out with {left} rows to go: add --resume {path}")
    return int(not all(job.name in rows and rows[job.name]["status"] in FINISHED for job in jobs))


def _progress(row: Row) -> str:
    facts = [f"{row['name']}: {row['status']}"]
    if "grilly" in row["timings"]:
        facts.append(table.duration(row["timings"]["grilly"]["seconds"]))
    if launches := table.launches(row):
        facts.append(f"{launches} launches")
    facts += [f"{peer} {ratio:.3g}" for peer, ratio in row["ratios"].items()]
    facts += [f"measured in {row['wall_seconds']:.1f} s", *row["notes"].values()]
    return "\n".join(["; ".join(facts), *row.get("profile", "").splitlines()[:PROFILE_LINES]])


def _words(options: argparse.Namespace) -> list[str]:
    """Return the options that decide what is measured, without the paths of one machine."""
    words = ["--only", *options.only] if options.only else []
    words += ["--scale", str(options.scale)] if options.scale else []
    return words + (["--resume", "FILE.json"] if options.resume else [])
