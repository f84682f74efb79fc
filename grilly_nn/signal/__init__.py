"""Signal processing, as in `torch.signal`."""

from grilly_nn.signal import windows

__all__ = ["windows"]
