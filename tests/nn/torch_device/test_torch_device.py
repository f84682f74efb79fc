"""Importing the device changes PyTorch for the whole process, so its cases run in another."""

import subprocess
import sys
from pathlib import Path

import pytest

from support import run_python

pytest.importorskip("torch")


@pytest.mark.slow
def test_the_cases_pass():
    cases = sorted(map(str, Path(__file__).parent.glob("cases_*.py")))
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *cases]
    finished = subprocess.run(command, capture_output=True, text=True, check=False)
    assert finished.returncode == 0, finished.stdout + finished.stderr


def test_a_pytorch_that_cannot_take_the_device_is_refused():
    run_python(
        """
        import sys, types, pytest
        sys.modules["torch"] = None
        with pytest.raises(ImportError, match=r"needs PyTorch; .*grilly\\[torch\\]"):
            import grilly_nn.torch_device
        torch = sys.modules["torch"] = types.ModuleType("torch")
        for torch.__version__ in ("2.9.1+cpu", "2.14.0.dev1"):
            with pytest.raises(ImportError, match="2.11 to 2.13, not 2"):
                import grilly_nn.torch_device
        torch.__version__ = "2.13.0"
        torch._C = types.SimpleNamespace(_get_privateuse1_backend_name=lambda: "npu")
        with pytest.raises(ImportError, match="already has 'npu'"):
            import grilly_nn.torch_device
        """
    )
