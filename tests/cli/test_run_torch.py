"""`grilly run --torch`."""

import pytest
from test_run_command import run

RUN_TORCH = ("-m", "grilly", "run", "--torch")


@pytest.fixture(autouse=True)
def on_cpu(monkeypatch):
    monkeypatch.setenv("GRILLY_DEVICE", "cpu")


def test_a_script_trains_where_pytorch_is_not_installed(tmp_path):
    script = """
        import sys
        sys.modules["torch"] = None
        import importlib
        import torch, torch.nn.functional as F, torch.backends.cudnn as cudnn
        import torch._dynamo.config, torch.onnx, torch.nn.parallel
        from torch import nn, optim
        from torch.nn.modules.batchnorm import _BatchNorm
        from torch.utils.data.dataloader import DataLoader
        from model import Net
        cudnn.benchmark = True
        assert importlib.import_module("torch.optim") is optim
        assert issubclass(torch.nn.modules.batchnorm.BatchNorm3d, _BatchNorm)
        torch.manual_seed(0)
        model = torch.compile(Net())
        optimizer = optim.SGD(model.parameters(), lr=0.6)
        samples = [(torch.tensor([x / 8]), torch.tensor([x / 4])) for x in range(8)]
        for x, y in DataLoader(samples * 50, 8, num_workers=2):
            optimizer.zero_grad()
            (loss := F.mse_loss(model(x), y)).backward()
            optimizer.step()
        torch.save(model._orig_mod, "model.pt")
        with torch.serialization.safe_globals([Net]):
            print(torch.__name__, loss.item() < 0.01, type(torch.load("model.pt")).__name__)
        import torch.quantization
    """
    model = """
        from torch.nn import Linear
        class Net(Linear):
            def __init__(self):
                super().__init__(1, 1)
    """
    done = run(tmp_path, {"main.py": script, "model.py": model}, *RUN_TORCH, "main.py")
    assert done.stdout == "grilly_nn True Net\n", done.stderr
    assert "No module named 'grilly_nn.quantization'" in done.stderr


def test_libraries_keep_pytorch_and_their_tensors_cross(tmp_path):
    library = """
        import torch
        def sample():
            return torch.rand(2)
        def doubled(x):
            return torch.mul(x, 2)
    """
    # As torchvision's do, these take only the real tensors.
    transforms = """
        import torch
        class Negate(torch.nn.Module):
            def forward(self, x):
                assert type(x) is torch.Tensor
                return -x
        class Compose(list):
            def __call__(self, x):
                for step in self:
                    x = step(x)
                return x
    """
    script = """
        import torch, library, safetensors.torch
        from torchvision.transforms import Compose, Negate
        assert library.torch.__name__ == "torch"
        drawn = [(torch.manual_seed(1), library.sample().tolist())[1] for _ in range(2)]
        assert drawn[0] == drawn[1]
        assert type(library.sample().to(torch.device("cpu"))) is torch.Tensor
        x = Compose([Negate(), lambda x: torch.cat([x, x]), Negate()])(torch.ones(1))
        safetensors.torch.save_file({"x": x.bfloat16()}, "x.safetensors")
        again = safetensors.torch.load_file("x.safetensors")["x"]
        print(type(again) is torch.Tensor, again.dtype, library.doubled(again).tolist())
        import numpy as np
        from PIL import Image
        assert Image.fromarray(np.zeros((2, 3), np.uint8)).size == (3, 2)
        order = library.torch.arange(3)
        assert order[torch.tensor([2, 0])].tolist() == [2, 0] and len(torch.ones(3)[order]) == 3
        try:
            torch.nn.Module().backbone = library.torch.nn.Linear(1, 1)
        except TypeError as error:
            print(str(error).partition(";")[0])
        Negate()(x.requires_grad_())
    """
    files = {
        "main.py": script,
        "env/site-packages/library.py": library,
        "env/site-packages/torchvision/__init__.py": "",
        "env/site-packages/torchvision/transforms.py": transforms,
    }
    done = run(tmp_path, files, *RUN_TORCH, "main.py")
    assert (
        done.stdout == "True bfloat16 [2.0, 2.0]\nthis Linear is a module of the real PyTorch\n"
    ), done.stderr
    assert "Negate runs on the real PyTorch, through which no gradient flows" in done.stderr


def test_whose_imports_are_redirected(tmp_path):
    script = """
        import sys
        sys.path += ["checkout", "target"]
        import torch, package.part, installed, named, targeted
        print(*(it.torch.__name__ for it in (package.part, named, installed, targeted)))
        import numpy
        assert (numpy.__name__ == "numpy") == (torch.__name__ == "grilly_nn")
    """
    users = "checkout/package/part", "target/targeted", "env/site-packages/installed"
    files = {f"{path}.py": "import torch" for path in (*users, "env/site-packages/named")}
    files |= {"run/main.py": script, "target/a.dist-info/A": ""}
    files["env/site-packages/torch.py"] = "__name__ = 'theirs'"
    done = run(tmp_path, files, *RUN_TORCH, "--keep-numpy", "--own", "named", "run/main.py")
    assert (done.returncode, done.stdout) == (0, "grilly_nn grilly_nn theirs theirs\n"), done.stderr
    assert (
        run(tmp_path, files, "-m", "grilly", "run", "run/main.py").stdout.split() == ["theirs"] * 4
    )
