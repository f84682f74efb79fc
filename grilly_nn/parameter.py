"""`Parameter` and `Buffer`, under PyTorch's path."""

from grilly_nn._tensor.tensor import Parameter
from grilly_nn.modules._module_tree import Buffer

__all__ = ["Buffer", "Parameter"]
