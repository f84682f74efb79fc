"""The layers that PyTorch does not have."""
