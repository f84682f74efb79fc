"""The example in plain NumPy and SciPy, under `grilly run`."""

import os
import re
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from documented import ROOT
from examples import with_scipy


def under_grilly(*arguments):
    done = subprocess.run(
        [sys.executable, "-m", "grilly", "run", "-m", "examples.with_scipy", *arguments],
        cwd=ROOT,
        env=os.environ | {"GRILLY_STRICT": "1"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout, done.stderr[done.stderr.index("  uploads: ") :]


@pytest.mark.slow
def test_it_gives_scipys_results_and_its_loops_move_no_arrays(tmp_path, capsys):
    noise = np.random.default_rng(0).integers(0, 65536, (40, 50)).astype("uint16")
    Image.fromarray(noise).save(tmp_path / "deep.png")
    arguments = [str(tmp_path / "deep.png"), "--side=24", f"--output={tmp_path}"]
    _, few_transfers = under_grilly(*arguments, "--iterations=1")
    printed, transfers = under_grilly(*arguments, "--iterations=6")
    pictures = {it: np.asarray(Image.open(it), float) for it in tmp_path.glob("[pf]*.png")}

    assert with_scipy.main([*arguments, "--iterations=6"]) == 0
    assert printed == capsys.readouterr().out and len(pictures) == 2
    for path, ours in pictures.items():
        assert np.abs(ours - np.asarray(Image.open(path))).mean() < 0.01

    assert transfers == few_transfers
    # The solver reads only whether it has converged.
    downloads = transfers.partition("  downloads: ")[2]
    ((count, size),) = re.findall(r"(\d+), of (\d+) bytes, at with_scipy.py:\d+: cg\(", downloads)
    assert int(size) <= 8 * int(count)


def test_a_missing_photograph(tmp_path, capsys):
    assert with_scipy.main([str(tmp_path / "absent.jpg")]) == 2
    assert "absent.jpg: No such file" in capsys.readouterr().err
