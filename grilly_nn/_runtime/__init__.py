"""What tensors stand on: PyTorch's devices and dtypes, the random state, hooks and the journal."""
