"""The programs' results as Markdown."""

from collections.abc import Sequence
from pathlib import Path

from benchmarks import table
from benchmarks.results import Results, Row, write
from benchmarks.targets.goals import program_goals
from benchmarks.targets.report import goals_table, judge

COLUMNS = ["Row", "Case", "Grilly", "Peer", "Ratio", "Launches a step", "Besides", "Answer"]
METHOD = """\
The ratio is the peer's time over Grilly's: above 1, Grilly is faster. A time is that of the whole
program, from its first line until the device has computed its results, and launches include its
set-up. A first run is in a new process with every cache empty; its clock starts once the library
is imported and the device is open. In `large-numpy`, NumPy's time is extrapolated from its first
steps. Memory is the peak that arrays hold on the device, without what a pool keeps spare."""


def _memory(row: Row) -> str:
    peaks = row.get("peak_bytes", {})
    if not {"grilly", "cupy"} <= peaks.keys():
        return ""
    ours, theirs = (table.rounded(peaks[name] / 1e6) for name in ("grilly", "cupy"))
    verdict = ", **more**" if peaks["grilly"] > peaks["cupy"] else ""
    return f"{ours} MB to CuPy's {theirs}{verdict}"


def _with_start(row: Row) -> str:
    totals = {
        name: seconds + row["timings"][name]["seconds"]
        for name, seconds in row.get("start_seconds", {}).items()
    }
    times = ", ".join(f"{table.LABELS[it]} {table.duration(totals[it])}" for it in totals)
    return times and f"with the import and opening the device: {times}"


def _growth(row: Row, rows: Sequence[Row]) -> str:
    measure, _, program = row["name"].partition("/")
    large = next((it for it in rows if it["name"] == f"large/{program}"), None)
    if measure != "tenfold" or large is None or not (large["ratios"] and row["ratios"]):
        return ""
    growth = row["timings"]["grilly"]["seconds"] / large["timings"]["grilly"]["seconds"]
    return f"{table.rounded(growth)} times as long as the large case"


def _crossing(row: Row) -> str:
    if not (ratios := row.get("ratios_by_size")):
        return ""
    lost = [size for size, ratio in ratios.items() if ratio < 1]
    verdict = f"NumPy last wins at size {lost[-1]}" if lost else "NumPy wins at no size"
    return f"{verdict} ({', '.join(f'{it}: {table.rounded(ratios[it])}' for it in ratios)})"


def _line(row: Row, rows: Sequence[Row]) -> str:
    times = {name: table.duration(timing["seconds"]) for name, timing in row["timings"].items()}
    ours = times.pop("grilly", "")
    besides = [_growth(row, rows), _memory(row), _with_start(row), _crossing(row)]
    return table.cells(
        [
            row["name"],
            ", ".join(row["inputs"]),
            ours,
            ", ".join(f"{table.LABELS[name]} {time}" for name, time in times.items()),
            ", ".join(map(table.rounded, row["ratios"].values())),
            table.launches(row),
            "; ".join(filter(None, besides)),
            table.answer(row),
        ]
    )


def render(programs: Sequence[str], results: Results, path: Path, is_last: bool) -> str:
    rows = results["rows"]
    sections = [
        table.conditions(results),
        "\n".join([table.table_head(COLUMNS), *(_line(row, rows) for row in rows)]),
        goals_table([judge(results, goal) for goal in program_goals(programs)], {}),
        METHOD,
        "\n".join(note for row in rows for note in table.row_notes(row)),
    ]
    text = "\n\n".join(filter(None, sections)) + "\n"
    write(path.with_suffix(".md"), text)
    return text
