"""`torch.mps`, which says no, so that a script that asks for each make of GPU chooses "cuda"."""

from grilly_nn.cuda import empty_cache, manual_seed, synchronize

__all__ = ["empty_cache", "is_available", "manual_seed", "synchronize"]


def is_available() -> bool:
    """False."""
    return False
