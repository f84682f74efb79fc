"""Results as Markdown."""

from benchmarks.results import Results, Row

LABELS = {"grilly": "Grilly", "numpy": "NumPy", "cupy": "CuPy", "torch": "PyTorch", "jax": "JAX"}
NOT_A_GPU = "Grilly ran on the CPU: these are not a GPU's times."


def markdown(results: Results) -> str:
    """Return the whole report."""
    rows = [table_row(results, row) for row in results["rows"]]
    notes = [note for row in results["rows"] for note in row_notes(row)]
    sections = [heading(results) + "".join(f"\n{row}" for row in rows), "\n".join(notes)]
    return "\n\n".join(filter(None, sections)) + "\n"


def heading(results: Results) -> str:
    """Return the conditions of the run, ending with the head of the table."""
    libraries = ", ".join(
        f"{LABELS[name]} {info['version']}" + ("" if info["on_gpu"] else " (CPU)")
        for name, info in results["libraries"].items()
    )
    columns = ["Workload", "Inputs", *map(LABELS.__getitem__, results["libraries"])]
    columns += ["Grilly's rate", "Targets", "Answer"]
    lines = [
        *([] if results["on_gpu"] else [f"**{NOT_A_GPU}**", ""]),
        f"- Device: {results['card']}, driver {results['driver']}",
        f"- Libraries: {libraries}",
        *(f"- No {LABELS[name]}: {why}" for name, why in results["unavailable"].items()),
        f"- Command: `{results['command']}`, {results['date']}, scale {results['scale']:.3g}",
        "",
        "In brackets is the peer's time over Grilly's: above 1, Grilly is faster.",
        "",
        _cells(columns),
        _cells(["---"] * len(columns)),
    ]
    return "\n".join(lines)


def table_row(results: Results, row: Row) -> str:
    """Return one line of the table."""
    targets = (
        f"{target['ratio']:g}x {LABELS[name]}: {target['verdict']}"
        for name, target in row["targets"].items()
    )
    return _cells(
        [
            row["name"],
            ", ".join(dict.fromkeys(row["inputs"])),
            *(_time_cell(row, name) for name in results["libraries"]),
            ", ".join(f"{_rounded(rate)} {unit}" for unit, rate in row["rates"].items()),
            "; ".join(targets),
            "correct" if row["status"] == "correct" else f"**{row['status'].upper()}**",
        ]
    )


def row_notes(row: Row) -> list[str]:
    """Return a list item for each failure or omission in a row."""
    return [
        f"- {row['name']}, {LABELS.get(name, name)}: {note}" for name, note in row["notes"].items()
    ]


def _time_cell(row: Row, name: str) -> str:
    if name not in row["timings"]:
        return "see note" if name in row["notes"] else ""
    seconds = row["timings"][name]["seconds"]
    unit, factor = ("s", 1) if seconds >= 1 else ("ms", 1e3) if seconds >= 1e-3 else ("us", 1e6)
    ratio = f" ({_rounded(row['ratios'][name])}x)" if name in row["ratios"] else ""
    return f"{_rounded(seconds * factor)} {unit}{ratio}"


def _rounded(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _cells(cells: list[str]) -> str:
    return f"| {' | '.join(cells)} |"
