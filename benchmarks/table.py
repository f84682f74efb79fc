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


def conditions(results: Results) -> str:
    """Return the card, the versions and the command as a list."""
    libraries = ", ".join(
        f"{LABELS[name]} {info['version']}" + ("" if info["on_gpu"] else " (CPU)")
        for name, info in results["libraries"].items()
    )
    lines = [
        *([] if results["on_gpu"] else [f"**{NOT_A_GPU}**", ""]),
        f"- Device: {results['card']}, driver {results['driver']}",
        f"- Libraries: {libraries}",
        *(f"- No {LABELS[name]}: {why}" for name, why in results["unavailable"].items()),
        f"- Command: `{results['command']}`, {results['date']}, scale {results['scale']:.3g}",
    ]
    return "\n".join(lines)


def columns(results: Results) -> list[str]:
    libraries = map(LABELS.__getitem__, results["libraries"])
    return ["Workload", "Inputs", *libraries, "Launches", "Grilly's rate", "Targets", "Answer"]


def heading(results: Results) -> str:
    """Return the conditions of the run, ending with the head of the table."""
    lines = [
        conditions(results),
        "",
        "In brackets is the peer's time over Grilly's: above 1, Grilly is faster.",
        "",
        table_head(columns(results)),
    ]
    return "\n".join(lines)


def table_row(results: Results, row: Row) -> str:
    """Return one line of the table."""
    targets = (
        f"{target['ratio']:g}x {LABELS[name]}: {target['verdict']}"
        for name, target in row["targets"].items()
    )
    return cells(
        [
            row["name"],
            ", ".join(dict.fromkeys(row["inputs"])),
            *(_time_cell(row, name) for name in results["libraries"]),
            launches(row),
            ", ".join(f"{rounded(rate)} {unit}" for unit, rate in row["rates"].items()),
            "; ".join(targets),
            answer(row),
        ]
    )


def answer(row: Row) -> str:
    return "correct" if row["status"] == "correct" else f"**{row['status'].upper()}**"


def launches(row: Row) -> str:
    """Return our launches in a call, or in a step of a program."""
    counts = row["timings"]["grilly"]["counts_per_call"] if "grilly" in row["timings"] else {}
    return rounded(counts["dispatches"] / row.get("steps", 1)) if "dispatches" in counts else ""


def row_notes(row: Row) -> list[str]:
    """Return a list item for each failure or omission in a row."""
    return [
        f"- {row['name']}, {LABELS.get(name, name)}: {note}" for name, note in row["notes"].items()
    ]


def _time_cell(row: Row, name: str) -> str:
    if name not in row["timings"]:
        return "see note" if name in row["notes"] else ""
    ratio = f" ({rounded(row['ratios'][name])}x)" if name in row["ratios"] else ""
    return duration(row["timings"][name]["seconds"]) + ratio


def duration(seconds: float) -> str:
    unit, factor = ("s", 1) if seconds >= 1 else ("ms", 1e3) if seconds >= 1e-3 else ("us", 1e6)
    return f"{rounded(seconds * factor)} {unit}"


def rounded(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def table_head(names: list[str]) -> str:
    return f"{cells(names)}\n{cells(['---'] * len(names))}"


def cells(texts: list[str]) -> str:
    return f"| {' | '.join(texts)} |"
