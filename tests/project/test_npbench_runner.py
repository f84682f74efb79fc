"""The NPBench runner, on a checkout of its own making."""

import json

import pytest

from benchmarks.libraries import Grilly, NumPy
from benchmarks.npbench.__main__ import main
from benchmarks.npbench.measuring import measure
from benchmarks.npbench.suite import kernels


def add_kernel(checkout, name, body):
    (folder := checkout / "npbench" / "benchmarks" / name).mkdir(parents=True)
    (folder / f"{name}.py").write_text("import numpy as np\ndef make(N): return np.arange(N * 1.0)")
    (folder / f"{name}_numpy.py").write_text(f"import numpy as np\ndef kernel(x):\n    {body}")
    description = {
        "relative_path": name,
        "module_name": name,
        "func_name": "kernel",
        "parameters": {"S": {"N": 9000}, "M": {"N": 10_000}},
        "init": {"func_name": "make", "input_args": ["N"], "output_args": ["x"]},
        "input_args": ["x"],
        "output_args": [],
    }
    (checkout / "bench_info").mkdir(exist_ok=True)
    (checkout / "bench_info" / f"{name}.json").write_text(json.dumps({"benchmark": description}))


def test_right_answers_get_ratios_and_wrong_ones_fail(fused, tmp_path, capsys):
    add_kernel(tmp_path, "right", "return np.sqrt(x)")
    assert main([str(tmp_path), "--preset=S", "--no-cupy"]) == 0
    assert "NumPy: geometric mean" in capsys.readouterr().out
    add_kernel(tmp_path, "wrong", "x *= len(np.__name__)")
    assert main([str(tmp_path), "--preset=S", "--no-cupy", "--validate"]) == 1
    printed = capsys.readouterr().out
    assert "1 of 2 kernels validate" in printed and "does not validate" in printed


@pytest.mark.parametrize(("factor", "reference"), [(2, "cupy"), (3, "numpy")])
def test_numpy_decides_only_if_the_peer_disagrees(fused, tmp_path, factor, reference):
    add_kernel(tmp_path, "double", "x *= 2")
    port = tmp_path / "npbench" / "benchmarks" / "double" / "double_cupy.py"
    port.write_text(f"def kernel(x):\n    x *= {factor}")
    peer = NumPy()
    peer.name = "cupy"
    (kernel,) = kernels(tmp_path)
    row = measure(kernel, [peer, Grilly(strict=False)], kernel.arguments("S"), timed=())
    assert row.reference == reference and "grilly" in row.seconds
    assert (row.ratio("cupy") is None) == (reference == "numpy")


def test_another_folder_is_refused(tmp_path, capsys):
    with pytest.raises(SystemExit):
        main([str(tmp_path)])
    assert "no checkout of NPBench" in capsys.readouterr().err
