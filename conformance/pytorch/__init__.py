"""Runs the samples of PyTorch's `op_db` and `module_db` against Grilly."""
