"""Linear algebra. The primitives are in `systems`, `factors`, `spectra` and `norm`.

The other files launch kernels, on non-empty stacks of matrices shaped (batch, rows, columns).
"""
