"""Grilly timed beside NumPy, CuPy, PyTorch and JAX. Run ``python -m benchmarks --help``."""
