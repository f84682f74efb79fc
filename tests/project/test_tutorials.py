"""Runs each tutorial as a notebook, and checks what its prose says of its output."""

import math
from pathlib import Path
from types import SimpleNamespace

import jupytext
import numpy as np
import pytest
from matplotlib import pyplot

FOLDER = Path(__file__).parents[2] / "tutorials"


@pytest.fixture
def run(fused, monkeypatch):
    """Gives a tutorial's variables, after checking that it showed this many drawn figures."""
    shown = []

    def show():
        figure = pyplot.gcf()
        figure.canvas.draw()
        shown.append(all(axes.has_data() for axes in figure.axes) and bool(figure.axes))
        pyplot.close(figure)

    def run(name, figures):
        notebook = jupytext.read(FOLDER / name)
        assert notebook.metadata["jupytext"]["text_representation"]["format_name"] == "percent"
        assert notebook.cells[0].cell_type == "markdown"
        variables = {"__name__": "__main__"}
        for number, cell in enumerate(notebook.cells):
            if cell.cell_type == "code":
                exec(compile(cell.source, f"{name}, cell {number}", "exec"), variables)
        assert shown == [True] * figures
        assert pyplot.get_fignums() == []
        return SimpleNamespace(**variables)

    pyplot.switch_backend("agg")
    pyplot.close("all")
    monkeypatch.setattr(pyplot, "show", show)
    yield run
    pyplot.close("all")


def test_every_tutorial_is_listed_and_tested():
    for text in ((FOLDER / "README.md").read_text(), Path(__file__).read_text()):
        assert [path.name for path in FOLDER.glob("*.py") if path.name not in text] == []


def test_getting_started(run):
    it = run("1_getting_started.py", figures=2)
    assert it.difference < 1e-5
    assert (it.before_reading, it.after_reading, it.downloads_in_loop) == (0, 1, 0)
    assert 0.08 < it.energies[-1] / it.energies[0] < 0.12


def test_training_loop(run):
    it = run("2_training_loop.py", figures=2)
    assert len(it.losses) == 50
    assert it.losses[0] == pytest.approx(math.log(10), abs=0.1)
    assert it.losses[-10:].mean() < math.log(10) / 10
    assert 0.87 < it.accuracy < 0.95


def test_spiking_networks(run):
    it = run("3_spiking_networks.py", figures=2)
    assert it.neuron.v_seq[29].item() == pytest.approx(0.8, abs=0.02)
    assert it.spike_times.min() >= 30 and len(set(np.diff(it.spike_times))) == 1
    assert (it.spikes.numpy().sum(0) == 1).all()
    assert it.accuracy > 0.95 and it.reversed_accuracy < 0.05


def test_hypervectors(run):
    it = run("4_hypervectors.py", figures=2)
    assert (it.capital, it.yen_of_peru) == ("Lima", "sol")
    np.testing.assert_allclose(it.similarities, [0.5, 0, 0, 0, 0, 0], atol=0.1)
    small, large = (dict(zip(it.counts, it.recalled[size], strict=True)) for size in (256, 1024))
    assert small[5] == large[15] == 1 and small[199] < 0.1
    assert large[101] == pytest.approx(small[25], abs=0.15)
    assert large[199] == pytest.approx(small[51], abs=0.15)


def test_attention(run):
    it = run("5_attention.py", figures=1)
    assert it.difference < 1e-5
    assert it.accuracy == 1
    np.testing.assert_allclose(it.before, 1 / 8, atol=0.05)
    np.testing.assert_allclose(it.after, np.eye(8)[::-1], atol=0.1)
