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


@pytest.mark.slow
def test_it_prints_the_same_and_its_loops_move_no_arrays(tmp_path, capsys):
    noise = np.random.default_rng(0).integers(0, 65536, (40, 50)).astype("uint16")
    Image.fromarray(noise).save(tmp_path / "deep.png")
    arguments = [str(tmp_path / "deep.png"), "--side=24", "--iterations=6", f"--output={tmp_path}"]
    done = subprocess.run(
        [sys.executable, "-m", "grilly", "run", "-m", "examples.with_scipy", *arguments],
        cwd=ROOT,
        env=os.environ | {"GRILLY_STRICT": "1"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    ours = {
        name: np.asarray(Image.open(tmp_path / name)) for name in ("poisson.png", "filters.png")
    }

    assert with_scipy.main(arguments) == 0
    assert done.stdout == capsys.readouterr().out
    for name, picture in ours.items():
        assert np.abs(picture - np.asarray(Image.open(tmp_path / name), float)).mean() < 0.01

    uploads, downloads = (
        re.findall(r"^ +(\d+), of ([\d,]+) bytes, at with_scipy.py:\d+: (.*)", part, re.MULTILINE)
        for part in done.stderr.split("  downloads: ")
    )
    in_loop = [it for it in uploads + downloads if re.search("gaussian|estimate", it[2])]
    assert [count for count, _, _ in in_loop] == ["1"]  # the weights
    # The solver reads only whether it has converged.
    ((count, size, _),) = (it for it in downloads if it[2].startswith("cg("))
    assert int(size) <= 8 * int(count)


def test_a_missing_photograph(tmp_path, capsys):
    assert with_scipy.main([str(tmp_path / "absent.jpg")]) == 2
    assert "absent.jpg: No such file" in capsys.readouterr().err
