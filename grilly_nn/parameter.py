"""`Parameter`, under PyTorch's path."""

from grilly_nn._tensor.tensor import Parameter

__all__ = ["Parameter"]
