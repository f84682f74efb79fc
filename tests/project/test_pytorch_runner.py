"""`./dev conformance pytorch` notices each kind of fault."""

import subprocess
import sys
from pathlib import Path

import pytest

PLANTED = """
import sys
import grilly_nn as nn
from conformance.pytorch.runner import main

nn.sin = lambda x, **options: x.sin(**options).mul_(1.0001)
nn.cos = lambda x, **options: x.cos(**options).detach()
nn.flipud = lambda x: x.flip(0).double()
nn.fliplr = lambda x: x.flip(9)
nn.Linear.forward = lambda self, x: x @ self.weight.T
del nn.dstack
names = "sin cos tan flipud fliplr dstack chalf nn.Linear nn.Tanh"
sys.exit(main(["--verbose", "--only", *names.split()]))
"""


@pytest.mark.slow
def test_planted_faults_are_reported():
    root = Path(__file__).parents[2]
    done = subprocess.run([sys.executable, "-c", PLANTED], cwd=root, capture_output=True, text=True)
    verdicts = {
        line.split()[1].rstrip(":"): line.split()[0]
        for line in done.stdout.splitlines()[:-3]
        if not line.startswith(" ")
    }
    assert verdicts == {
        **dict.fromkeys(("sin", "cos", "flipud", "nn.Linear"), "WRONG"),
        "fliplr": "RAISES",
        "dstack": "MISSING",
        "chalf": "missing",
        **dict.fromkeys(("tan", "nn.Tanh"), "pass"),
    }
    assert done.returncode == 1
