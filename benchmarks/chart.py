"""Results as a chart of speed relative to each peer."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullFormatter
from PIL import Image

from benchmarks.results import Results
from benchmarks.table import LABELS, NOT_A_GPU

# Colours from Okabe and Ito's palette, which stay distinct with colour blindness.
STYLES = {
    "numpy": ("#0072B2", "o"),
    "cupy": ("#009E73", "s"),
    "torch": ("#D55E00", "D"),
    "jax": ("#CC79A7", "^"),
}


def save_chart(results: Results, path: Path) -> None:
    """Write a PNG with a line for each row and a mark for each peer."""
    rows = results["rows"]
    names = [
        row["name"] + ("" if row["status"] == "correct" else f" ({row['status']})") for row in rows
    ]
    _draw(results, names, [row["ratios"] for row in rows], {}, path)


def save_targets_chart(
    results: Results, marks: Sequence[tuple[str, str, float | None, float | None]], path: Path
) -> None:
    """Write a PNG with a line for each mark: the work, the peer, the ratio and its target."""
    names = [work + ("" if ratio else " (not measured)") for work, _, ratio, _ in marks]
    ratios = [{peer: ratio} if ratio else {} for _, peer, ratio, _ in marks]
    _draw(results, names, ratios, {y: mark[3] for y, mark in enumerate(marks) if mark[3]}, path)


def _draw(
    results: Results,
    names: Sequence[str],
    rows: Sequence[Mapping[str, float]],
    targets: Mapping[int, float],
    path: Path,
) -> None:
    figure = Figure(figsize=(9, 1.9 + 0.26 * len(rows)), dpi=110, layout="constrained")
    axes = figure.subplots()
    axes.set_xscale("log")
    axes.axvline(1, color="black", linewidth=1)

    for name, (colour, marker) in STYLES.items():
        ratios = {y: row[name] for y, row in enumerate(rows) if name in row}
        if ratios:
            label = LABELS[name] + ("" if results["libraries"][name]["on_gpu"] else " (CPU)")
            axes.plot(list(ratios.values()), list(ratios), marker, color=colour, label=label)
    if targets:
        axes.plot(list(targets.values()), list(targets), "k|", markersize=11, label="target")
    if axes.get_legend_handles_labels()[0]:
        figure.legend(loc="outside lower center", ncols=len(STYLES) + 1, frameon=False)

    every_ratio = [1.0, *targets.values(), *(ratio for row in rows for ratio in row.values())]
    axes.set_xlim(min(0.1, min(every_ratio) / 1.5), max(10, max(every_ratio) * 1.5))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda ratio, _: f"{ratio:g}x"))
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.set_xlabel("Peer's time over Grilly's: right of the line, Grilly is faster")
    axes.set_yticks(range(len(rows)), names)
    axes.set_ylim(max(len(rows), 1) - 0.5, -0.5)
    axes.grid(color="0.9")
    scale = "" if results["scale"] == 1 else f", scale {results['scale']:.3g}"
    warning = "" if results["on_gpu"] else f"\n{NOT_A_GPU}"
    axes.set_title(f"Grilly on {results['card']}{scale}{warning}")

    canvas = FigureCanvasAgg(figure)
    canvas.draw()  # type: ignore[no-untyped-call]
    pixels = np.asarray(canvas.buffer_rgba())  # type: ignore[no-untyped-call]
    # A palette keeps the file small enough to commit.
    picture = Image.fromarray(pixels).convert("RGB").quantize(32, Image.Quantize.MAXCOVERAGE)
    picture.save(path, optimize=True)
