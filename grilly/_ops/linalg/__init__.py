"""Linear algebra. The primitives are in `systems`, `factors`, `spectra` and `norm`, and those
that need SciPy in `for_scipy`.

The other files launch kernels, on non-empty stacks of matrices shaped (batch, rows, columns).
"""
