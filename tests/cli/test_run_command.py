"""`grilly run`."""

import os
import subprocess
import sys
import textwrap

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
