"""Makes Grilly a device of PyTorch: after this import, `model.to("grilly")` works.

It also adds `torch.grilly`, and the backend of `torch.compile(model, backend="grilly")`.
The import changes PyTorch for the whole process.
"""

from grilly_nn.torch_device import _versions

_versions.check()

from grilly_nn.torch_device import _installation  # noqa: E402
from grilly_nn.torch_device._table import operations  # noqa: E402

_installation.install()

__all__ = ["operations"]
