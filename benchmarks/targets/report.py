"""Holding results against the targets."""

import statistics
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from benchmarks import table
from benchmarks.results import Results, Row, best_seconds, write
from benchmarks.targets.goals import CEILINGS, GOALS, HALF_PRODUCTS, SUITES, Goal

COLUMNS = ["Work", "Peer", "Grilly", "Peer's time", "Ratio", "Target", "Verdict", "Of the ceiling"]
METHOD = """\
The ratio is the peer's time over Grilly's: above 1, Grilly is faster. PyTorch is eager unless the
row says otherwise, and its matrix products are cuBLAS's. JAX is jitted.

A share is the least time that the row's bytes or its arithmetic could take, whichever is longer,
over Grilly's time. Bytes count each input and output once. Rows that are bound by the cost of a
call have none."""


class Ceiling(NamedTuple):
    rate: float
    source: str


class Judged(NamedTuple):
    goal: Goal
    rows: list[Row]  # those that have a ratio
    ratio: float | None
    verdict: str


def _is_comparable(results: Results, peer: str) -> bool:
    is_rival = peer == "numpy" or results["libraries"][peer]["on_gpu"]
    return results["on_gpu"] and results["scale"] == 1 and is_rival


def find_ceilings(results: Results, given: Mapping[str, float]) -> dict[str, Ceiling]:
    """Return the given rates, and for the others the highest that any library reached.

    Without a peer on the same kind of device, Grilly would only be measured against itself.
    """
    found = {name: Ceiling(rate, "as given") for name, rate in given.items()}
    for name, (unit, names) in CEILINGS.items():
        reached = [
            Ceiling(
                row["rates"][unit] * row["timings"]["grilly"]["seconds"] / best_seconds(timing),
                f"the highest in this run, {table.LABELS[library]}'s `{row['name']}`",
            )
            for row in results["rows"]
            if row["name"] in names
            and unit in row["rates"]
            and any(results["libraries"][it]["on_gpu"] == results["on_gpu"] for it in row["ratios"])
            for library, timing in row["timings"].items()
        ]
        if reached:
            found.setdefault(name, max(reached))
    return found


def judge(results: Results, goal: Goal) -> Judged:
    """A mean that lacks some of its rows gets no verdict.

    Only NPBench's kernels whose CuPy port fails are left out, since they say nothing of Grilly.
    """
    is_suite = goal.rows in SUITES
    kernels = [it for it in results.get("npbench_rows", ()) if it.startswith(f"{goal.rows}/")]
    names = kernels if is_suite else goal.names
    tried = [row for row in results["rows"] if row["name"] in names]
    rows = [row for row in tried if goal.peer in row["ratios"]]
    failed = [row for row in tried if row["status"] in ("failed", "wrong")]
    if not rows:
        return Judged(goal, [], None, "failed" if failed else "not measured")
    ratios = [row["ratios"][goal.peer] for row in rows]
    ratio = min(ratios) if goal.lowest else statistics.geometric_mean(ratios)
    if failed or len(tried if is_suite else rows) < len(names):
        verdict = "incomplete"
    elif goal.least is None or not _is_comparable(results, goal.peer):
        verdict = "not judged"
    else:
        verdict = "met" if ratio >= goal.least else "missed"
    return Judged(goal, rows, ratio, verdict)


def share(row: Row, arithmetic: str, ceilings: Mapping[str, Ceiling]) -> tuple[float, str] | None:
    """Return the share of the ceiling that binds a row, and that ceiling's name."""
    products = HALF_PRODUCTS if arithmetic == "halves" else 1
    against = {
        "GB/s": ("memory", 1),
        "TFLOP/s": (arithmetic.replace("halves", "float16"), products),
    }
    needs = [(rate * against[unit][1], against[unit][0]) for unit, rate in row["rates"].items()]
    if not needs or any(name not in ceilings for _, name in needs):
        return None
    return max((rate / ceilings[name].rate, name) for rate, name in needs)


def _share_cell(judged: Judged, ceilings: Mapping[str, Ceiling]) -> str:
    shares = [it for row in judged.rows if (it := share(row, judged.goal.arithmetic, ceilings))]
    if not shares or len(shares) < len(judged.rows):
        return ""
    mean = statistics.geometric_mean(part for part, _ in shares)
    return f"{100 * mean:.3g}% ({', '.join(sorted({name for _, name in shares}))})"


def _line(judged: Judged, ceilings: Mapping[str, Ceiling]) -> str:
    goal, rows, ratio, verdict = judged
    work, times = goal.work, ["", ""]
    if rows and len(goal.names) == 1 and goal.rows not in SUITES:
        times = [table.duration(rows[0]["timings"][it]["seconds"]) for it in ("grilly", goal.peer)]
    elif rows and goal.lowest:
        worst = min(rows, key=lambda row: row["ratios"][goal.peer])
        work = f"{work}, the lowest of {len(rows)} (`{worst['name']}`)"
    elif rows:
        presets = sorted({row["inputs"][0] for row in rows if row["group"] in SUITES})
        work = ", ".join([work, *presets, f"geometric mean of {len(rows)}"])
    return table.cells(
        [
            work,
            table.LABELS[goal.peer],
            *times,
            "" if ratio is None else table.rounded(ratio),
            "" if goal.least is None else f"{goal.least:g}",
            f"**{verdict}**" if verdict in ("missed", "failed", "incomplete") else verdict,
            _share_cell(judged, ceilings),
        ]
    )


def goals_table(judged: Sequence[Judged], ceilings: Mapping[str, Ceiling]) -> str:
    lines = [_line(each, ceilings) for each in judged if each.verdict != "not measured"]
    return "\n".join([table.table_head(COLUMNS), *lines])


def markdown(results: Results, judged: Sequence[Judged], ceilings: Mapping[str, Ceiling]) -> str:
    """Return the table of targets, with its conditions and the rows' notes."""
    verdicts = [each.verdict for each in judged if each.goal.least is not None]
    sections = [
        table.conditions(results),
        goals_table(judged, ceilings),
        f"Of {len(verdicts)} targets: "
        + ", ".join(f"{verdicts.count(it)} {it}" for it in dict.fromkeys(verdicts))
        + ".",
        METHOD,
        "\n".join(
            f"- Ceiling of {name}: {table.rounded(rate)} {CEILINGS[name][0]}, {source}."
            for name, (rate, source) in ceilings.items()
        ),
        "\n".join(note for row in results["rows"] for note in table.row_notes(row)),
    ]
    return "\n\n".join(filter(None, sections)) + "\n"


def render(given: Mapping[str, float], results: Results, path: Path, is_last: bool) -> str:
    judged = [judge(results, goal) for goal in GOALS]
    text = markdown(results, judged, find_ceilings(results, given))
    rows = [table.table_row(results, row) for row in results["rows"]]
    every_row = "\n".join(["## Every row\n", table.table_head(table.columns(results)), *rows])
    write(path.with_suffix(".md"), f"{text}\n{every_row}\n")
    if is_last:
        try:
            from benchmarks.chart import save_targets_chart
        except ImportError as error:
            return f"{text}\nNo chart ({error}): install matplotlib and use --report\n"
        marks = [
            (goal.work + ", the lowest" * goal.lowest, goal.peer, ratio, goal.least)
            for goal, _, ratio, _ in judged
        ]
        save_targets_chart(results, marks, path.with_suffix(".png"))
    return text
