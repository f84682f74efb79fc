import json

import numpy as np
import pytest

import grilly
from grilly._compiler import arithmetic
from grilly._compiler.shader import shader
from support import run_python

PROGRAM = """
import json
x = xp.arange(10_000, dtype="float32")
assert float(xp.max(xp.sqrt(x * x) / 3)) == 3333
assert (x.reshape(100, 100)[:10] @ xp.eye(100, dtype="float32"))[3, 4].item() == 304
print(json.dumps(grilly.stats()))
"""


def compilations(folder):
    counts = json.loads(run_python(PROGRAM, GRILLY_CACHE_DIR=folder).stdout)
    assert counts["pipelines"] > 0
    return counts["compilations"]


def test_a_second_process_compiles_no_glsl(tmp_path):
    assert compilations(tmp_path) > 0
    assert compilations(tmp_path) == 0
    assert {path.suffix for path in tmp_path.iterdir()} == {".spv", ".pipeline", ".ledger"}


def test_damaged_entries_are_compiled_again(tmp_path):
    first = compilations(tmp_path)
    for number, path in enumerate(tmp_path.iterdir()):
        data = path.read_bytes()
        path.write_bytes(data[: len(data) // 2] if number % 2 else data[:-1] + b"\xff")
    assert compilations(tmp_path) == first
    assert compilations(tmp_path) == 0


def test_a_cache_that_cannot_be_written_is_no_error(tmp_path):
    (tmp_path / "file").touch()
    assert compilations(tmp_path / "file" / "cache") > 0


@pytest.mark.parametrize("name", ["float32", "float64"])
def test_what_is_known_of_fma_is_what_the_device_does(name):
    device, dtype = grilly.default_device(), np.dtype(name)
    known = arithmetic.fuses_fma(device, dtype, shader)
    assert known == arithmetic.probe_fma(device, dtype, shader)
