"""`grilly run`."""

import os
import subprocess
import sys
import textwrap

import pytest

from documented import ROOT


def run(folder, files, *command):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(textwrap.dedent(text))
    paths = [str(ROOT), str(folder / "env" / "site-packages")]
    environment = os.environ | {"GRILLY_STRICT": "0", "PYTHONPATH": os.pathsep.join(paths)}
    return subprocess.run(
        [sys.executable, *command], cwd=folder, env=environment, capture_output=True, text=True
    )


GRILLY_RUN = ("-m", "grilly", "run")


def test_only_the_programs_own_imports_are_redirected(tmp_path):
    script = """
        import importlib, sys
        import numpy, numpy.fft, numpy.linalg as la, numpy.testing
        from numpy import *
        from numpy.lib.stride_tricks import sliding_window_view
        import library, sibling
        found = [numpy, la, importlib.import_module("numpy"), __import__("numpy"), sibling.load()]
        print(__name__, sys.argv, *[module.__name__ for module in (*found, library.numpy)])
        x = ones(10_000) * 4
        print(emath.sqrt(x)[0], emath.sqrt(x)[1])
        sys.exit(3)
    """
    files = {
        "main.py": script,
        "sibling.py": "def load():\n    import numpy as np\n    return np",
        "env/site-packages/library.py": "import numpy",
    }
    done = run(tmp_path, files, *GRILLY_RUN, "main.py", "-m", "--help")
    assert done.stdout.splitlines() == [
        "__main__ ['main.py', '-m', '--help'] grilly.array grilly.array.linalg"
        " grilly.array grilly.array grilly.array numpy",
        "2.0 2.0",
    ], done.stderr
    assert done.returncode == 3
    assert "fell back: emath.sqrt, calls: 2" in done.stderr
    assert "downloads: 1, of 80,000 bytes" in done.stderr


def test_a_module(tmp_path):
    files = {
        "tool/__init__.py": "import numpy",
        "tool/__main__.py": "import sys, tool; print(tool.numpy.__name__, sys.argv[1:])",
    }
    done = run(tmp_path, files, *GRILLY_RUN, "-m", "tool", "-x", "1")
    assert (done.returncode, done.stdout) == (0, "grilly.array ['-x', '1']\n"), done.stderr


def test_a_traceback_is_pythons(tmp_path):
    files = {"main.py": "import sibling", "sibling.py": "import numpy\n1 / 0"}
    ours, pythons = run(tmp_path, files, *GRILLY_RUN, "main.py"), run(tmp_path, files, "main.py")
    assert ours.returncode == pythons.returncode == 1
    assert ours.stderr.startswith(pythons.stderr + "grilly: 0 kernel launches")


def test_a_missing_script(tmp_path):
    done = run(tmp_path, {}, *GRILLY_RUN, "absent.py")
    assert done.returncode == 2 and "absent.py" in done.stderr


def test_the_programs_seed_reaches_its_libraries(tmp_path):
    script = """
        import numpy as np
        import library
        np.random.seed(3)
        print(np.random.randn(), library.draw(), np.random.rand(40_000)[-1], library.draw())
    """
    library = "import numpy\ndef draw():\n    return numpy.random.randn()"
    files = {"main.py": script, "env/site-packages/library.py": library}
    ours, numpys = (run(tmp_path, files, *command, "main.py") for command in (GRILLY_RUN, ()))
    assert ours.stdout == numpys.stdout != ""


@pytest.mark.parametrize(
    ("options", "expected"),
    [((), "grilly.scipy"), (("--keep-scipy",), "scipy"), (("--keep-numpy",), "scipy")],
)
def test_scipy_is_redirected_with_numpy(tmp_path, options, expected):
    script = """
        import scipy, scipy.sparse.linalg, scipy.spatial.distance as distance
        from scipy import optimize
        from scipy._lib import _util
        import library
        found = [scipy, scipy.sparse.linalg, distance, optimize, _util, library.scipy]
        print(*[module.__name__ for module in found])
    """
    files = {"main.py": script, "env/site-packages/library.py": "import scipy"}
    done = run(tmp_path, files, *GRILLY_RUN, *options, "main.py")
    ours = [expected + path for path in ("", ".sparse.linalg", ".spatial.distance", ".optimize")]
    assert done.stdout.split() == [*ours, "scipy._lib._util", "scipy"], done.stderr


def test_the_report_names_each_call_that_moved_data(tmp_path):
    script = """\
        import numpy as np
        from scipy import interpolate, optimize
        import library, sibling
        x = np.linspace(0, 1, 200_000)
        for step in range(3):
            é, spline = 1, interpolate.CubicSpline([0, 1], [2, 3])(x + step)
        fit = optimize.isotonic_regression(np.sin(x)[:100_000] * 2)
        print(library.first(x * 5), sibling.total(library.ones()))
    """
    files = {
        "main.py": script,
        "sibling.py": "import numpy as np\ndef total(a):\n    return float(np.array(a).sum())",
        "env/site-packages/library.py": """
            import numpy
            first, ones = lambda x: numpy.asarray(x)[0], lambda: numpy.ones(300_000)
        """,
    }
    done = run(tmp_path, files, *GRILLY_RUN, "main.py")
    assert done.stdout == "0.0 300000.0\n", done.stderr
    report = [line.strip() for line in done.stderr.partition("kernel launches")[2].splitlines()]
    assert report[1:] == [
        "fell back: scipy.optimize.isotonic_regression, calls: 1",
        "uploads: 1, of 2,400,000 bytes",
        "1, of 2,400,000 bytes, at sibling.py:3: np.array(a)",
        "downloads: 6, of 7,200,008 bytes",
        "3, of 4,800,000 bytes, at main.py:6: interpolate.CubicSpline([0, 1], [2, 3])(x + step)",
        "1, of 1,600,000 bytes, at main.py:8: library.first(x * 5)",
        "1, of 800,000 bytes, at main.py:7: optimize.isotonic_regression(np.sin(x)[:100_000] * 2)",
        "1, of 8 bytes, at sibling.py:3: float(np.array(a).sum())",
    ]
