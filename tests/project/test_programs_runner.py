"""The runner of other people's programs, on programs of its own making."""

import json
import os

import numpy as np
import pytest
from test_targets import in_process  # noqa: F401

from benchmarks.libraries import Grilly, NumPy
from benchmarks.programs import measures, report, running
from benchmarks.programs.__main__ import main
from benchmarks.programs.running import Runs
from benchmarks.programs.source import PUBLIC, Case, read_table
from benchmarks.results import new_row

WALK = """\
import matplotlib.pyplot as plt
import numpy as np
from numpy.random import default_rng

def main():
    side = 1000
    rounds = 1000
    drawing = True
    figure, axes = plt.subplots()
    field = np.random.randn(side, side) + default_rng().random(side)
    np.random.shuffle(field)
    for turn in range(rounds):
        print("round", turn)
        field += 1
        if drawing or turn == rounds - 1:
            raise SystemExit("drew")
    axes[0].imshow(field)
    return 0

if __name__ == "__main__":
    main()
"""
TABLE = """\
[walk]
file = "walk.py"
function = "main"
results = ["field"]
plots_if = "drawing"
large = { size = 16, steps = 4 }
own = { size = 8, steps = 3 }
set = { side = "size", rounds = "steps" }
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(measures, "settled", lambda run, seconds: run())
    (tmp_path / "walk.py").write_text(WALK)
    (tmp_path / "table.toml").write_text(TABLE)
    return tmp_path


def edit(path, old, new):
    path.write_text(path.read_text().replace(old, new))


def run(folder, *only):
    options = [folder, "--table", folder / "table.toml", "--output", folder, "--scale", 1]
    status = main([*map(str, options), "--profile", "--only", *only])
    rows = json.loads((folder / "programs.json").read_text())["rows"]
    return status, {row["name"]: row for row in rows}


def answer(runs, library):
    runs.once(library)
    return runs.take_answer(library)[0]


def test_every_library_and_run_gets_the_same_draws(fused, folder, capsys):
    (program,) = read_table(folder / "table.toml", folder)
    runs = Runs(program, Case(size=9, steps=2))
    first = answer(runs, NumPy())
    assert first.shape == (9, 9)
    for library in NumPy(), Grilly(strict=False):
        np.testing.assert_array_equal(answer(runs, library), first)
    assert runs.counts["dispatches"] > 0
    assert not capsys.readouterr().out


def test_chosen_cells_of_a_notebook_run_with_its_literals_replaced(tmp_path):
    sources = ["%matplotlib inline\nimport numpy\nn = 3", "1 / 0", "n = n + 1\nx = numpy.ones(n)"]
    cells = [{"cell_type": "code", "source": it.splitlines(keepends=True)} for it in sources]
    (tmp_path / "book.ipynb").write_text(json.dumps({"cells": cells}))
    (tmp_path / "table.toml").write_text(
        "[book]\nfile = 'book.ipynb'\ncells = [0, 2]\nresults = ['x']\nset = { n = '2 * size' }\n"
        "large = { size = 5, steps = 1 }\nown = { size = 1, steps = 1 }"
    )
    (program,) = read_table(tmp_path / "table.toml", tmp_path)
    assert answer(Runs(program, program.large), NumPy()).shape == (11,)


@pytest.mark.usefixtures("fused", "in_process")
def test_warm_measures_are_checked_and_reported(folder, capsys):
    status, rows = run(folder, *(measures.MEASURES.keys() - {"first"}))
    assert status == 0
    assert [row["status"] for row in rows.values()] == ["correct"] * 6
    assert rows["tenfold/walk"]["inputs"] == ["size 51, 4 steps"]
    assert rows["tenfold/walk"]["peak_bytes"]["grilly"] >= 8 * 51**2
    assert next(iter(rows["sweep/walk"]["ratios_by_size"])) == "8"
    printed = capsys.readouterr().out
    assert "us each" in printed and "times as long as the large case" in printed


@pytest.mark.usefixtures("fused", "in_process")
@pytest.mark.parametrize(
    ("old", "new", "status", "note"),
    [
        ("field += 1", "field += len(np.__name__)", "wrong", "off by"),
        ("field += 1", "np.no_such_function(field)", "failed", "no_such_function"),
        ("\n    main()", "\n    pass", "failed", "without results"),
    ],
)
def test_a_bad_program_earns_no_ratio(folder, old, new, status, note):
    edit(folder / "walk.py", old, new)
    exit_status, rows = run(folder, "own")
    row = rows["own/walk"]
    assert (exit_status, row["status"], row["ratios"]) == (1, status, {})
    assert note in row["notes"]["grilly"]


def test_a_first_run_has_a_new_process_and_empty_caches(folder):
    (folder / "walk.py").write_text(
        "import os\nside = 1\nrounds = 1\ndef main():\n"
        f"    caches = [os.environ[name] for name in {running.CACHE_VARIABLES}]\n"
        "    field = [os.getpid(), len(set(caches)), sum(map(len, map(os.listdir, caches)))]\n"
        "main()"
    )
    (program,) = read_table(folder / "table.toml", folder)
    process, caches, files = running.first_run("numpy", program, program.own).answer[0]
    assert process != os.getpid()
    assert (caches, files) == (len(running.CACHE_VARIABLES), 0)


def test_a_name_that_is_never_set_is_refused(folder):
    edit(folder / "walk.py", "rounds = 1000", "rounds = side")
    (program,) = read_table(folder / "table.toml", folder)
    with pytest.raises(ValueError, match="no literal to rounds"):
        program.code(program.own)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("walk.py", "gone.py", "not checked out"),
        ("own =", "small =", "lacks the key 'own'"),
        ("plots_if", "plots", "plots"),
        ("[walk]", "[run]", "no row is named walk"),
    ],
)
def test_a_bad_table_is_named(folder, capsys, old, new, message):
    edit(folder / "table.toml", old, new)
    with pytest.raises(SystemExit, match="2"):
        run(folder, "walk")
    assert message in capsys.readouterr().err.splitlines()[-1]


def test_the_public_table_is_well_formed(tmp_path):
    assert len(read_table(PUBLIC, tmp_path)) == 4


def test_a_sweep_names_the_last_size_that_numpy_wins():
    row = new_row("sweep/walk", "") | {"ratios_by_size": {"8": 1.1, "16": 0.9, "32": 3}}
    assert report._crossing(row).startswith("NumPy last wins at size 16 ")
