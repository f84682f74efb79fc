"""`torch.xpu`, which says no as `mps` does."""

from grilly_nn.mps import empty_cache, is_available, manual_seed, synchronize

__all__ = ["empty_cache", "is_available", "manual_seed", "synchronize"]
