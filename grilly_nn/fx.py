"""The one name of `torch.fx` that definitions of models use. Nothing here is traced."""

from grilly_nn.jit import script as wrap

__all__ = ["wrap"]
