"""The spiking example and benchmark, run small."""

import re

import numpy as np
import pytest

from benchmarks import snn as benchmark
from examples import fashion_mnist, spiking


@pytest.fixture
def bright_rows(monkeypatch):
    """Pictures whose class is the band that is bright."""
    labels = np.arange(8) % 4
    images = np.random.default_rng(0).integers(30, size=(8, 28, 28), dtype=np.uint8)
    images[np.arange(28) // 7 == labels[:, None]] = 255
    monkeypatch.setattr(fashion_mnist, "load", lambda folder: [(images, labels)] * 2)


@pytest.mark.slow
def test_the_example_learns_and_converts(fused, bright_rows, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(spiking, "RELU_EPOCHS", 30)
    monkeypatch.setattr(spiking, "CONVERTED_STEPS", (64,))
    spiking.main(["--epochs=40", "--channels=8", f"--output={tmp_path}"])
    printed = capsys.readouterr().out
    assert re.search(r"epoch 40: test accuracy 100\.00%", printed)
    assert "T = 64: 100.00%, +0.00 points" in printed
    assert all((tmp_path / f"{part}.png").stat().st_size > 1000 for part in spiking.PARTS)


def test_the_benchmark_checks_its_answer(fused, capsys, monkeypatch):
    monkeypatch.setattr(benchmark, "IMPLEMENTATIONS", ("torch",))
    assert benchmark.main(["--scale=0.001"]) == 0
    assert "| 3x | agrees |" in capsys.readouterr().out
